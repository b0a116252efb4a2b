#include "tool/user/candidates.h"

#include "tool/user/adapter.h"
#include "tool/user/draft.h"
#include "tool/user/ptx.h"

#include <stdlib.h>

#define CANDIDATE_LIMIT 128
// Linking settles the references in debug information. Start-up files could add units to it.
#define DESCRIBED "-gdwarf-4 -shared -fPIC -nostdlib"

// Of a header's functions, templates are a library's and not the user's.
static bool is_worth_asking(const Definition *definition, const Case *request, bool in_header) {
    if (case_names_entry(request))
        return entry_names(request->entry, definition);
    const bool may_be_member = *definition->owner || definition->name.begin != definition->word;
    return definition->word->in_header == in_header && !token_is(definition->word, "main") &&
           !(in_header && (definition->template_parameters.begin || may_be_member)) &&
           parameter_count(definition->parameters) + may_be_member >= 2 &&
           purpose_of(definition, request->problem.op) != PURPOSE_OTHER;
}

static void note_seen(const Definition *definition, Candidates *found) {
    TEXT_APPEND(found->seen, "%s", *found->seen ? ", " : "");
    tokens_spell(definition->name.begin, definition->parameters.end + 1, found->seen,
                 sizeof found->seen);
}

// Beside kernels, a function that launches none is only a reference to compare them with.
static void gather(const Source *source, bool in_header, Candidates *found) {
    const Outline *outline = &source->outline;
    const Case *request = source->request;
    const bool must_launch = !case_names_entry(request) && source_has_kernel(source, true);
    for (int i = 0; i < outline->count && found->count < CANDIDATE_LIMIT; i++) {
        const Definition *definition = &outline->definitions[i];
        Function *function = &found->list[found->count];
        if (!is_worth_asking(definition, request, in_header))
            continue;
        if (function_name(outline, definition, request, function))
            found->count += function->traits.launches || !must_launch;
        else if (!definition->is_kernel && !definition->is_device_only)
            note_seen(definition, found);
    }
}

// A wrapper that takes `void *` has its types only in the kernel that it launches.
static void type_void_pointers(const char *ptx, Signature *wrapper) {
    Signature *kernels = NULL;
    const int count = ptx_kernels(ptx, &kernels);
    const Signature *kernel = kernels;
    while (kernel < kernels + count && signature_pointers(kernel) != signature_pointers(wrapper))
        kernel++;
    for (int i = 0, next = 0; i < wrapper->field_count && kernel < kernels + count; i++) {
        if (!wrapper->fields[i].is_pointer)
            continue;
        while (!kernel->fields[next].is_pointer)
            next++;
        if (strstr(wrapper->fields[i].type_name, "void *"))
            wrapper->fields[i].scalar = kernel->fields[next].scalar;
        next++;
    }
    free(kernels);
}

// Asks the compiler for the types of some functions, and sets `readable` for each.
static bool ask(Source *source, Function *functions, int count, bool *readable, Reason *why) {
    static const Recipe recipes[] = {
        [LANGUAGE_CUDA] = {.options = "-ptx -G"},
        [LANGUAGE_CXX] = {.options = DESCRIBED " -fno-access-control -fno-use-cxa-atexit"},
        [LANGUAGE_C] = {.options = DESCRIBED}};
    Builder *builder = &source->builder;
    const Language language = builder->toolchain.language;
    Blob declarations, product = {0};
    FILE *stream = draft_open(&declarations);
    for (int i = 0; i < count; i++)
        function_declare(&source->outline, &functions[i], language, i, stream);
    fclose(stream);
    const bool made =
        builder_read(builder, embedded_text(ADAPTER_HEADER), declarations.bytes, why) &&
        builder_make(builder, &recipes[language], 1, &product, why);
    Dwarf dwarf = {0};
    const bool read = made && (language == LANGUAGE_CUDA ? dwarf_read_ptx(product.bytes, &dwarf)
                                                         : dwarf_read_elf(product, &dwarf));
    for (int i = 0; i < count; i++) {
        readable[i] = read && function_read(&dwarf, i, &functions[i]);
        if (readable[i] && language == LANGUAGE_CUDA)
            type_void_pointers(product.bytes, &functions[i].signature);
    }
    dwarf_free(&dwarf);
    free(product.bytes);
    free(declarations.bytes);
    return made;
}

bool candidates_file_compiles(Source *source, Reason *why) {
    return ask(source, NULL, 0, NULL, why);
}

static void keep(Candidates *found, const bool *kept) {
    int count = 0;
    for (int i = 0; i < found->count; i++)
        if (kept[i])
            memmove(&found->list[count++], &found->list[i], sizeof(Function));
    found->count = count;
}

static bool keep_those_with_matrices(Source *source, Candidates *found, Reason *why) {
    const Case *request = source->request;
    bool kept[CANDIDATE_LIMIT] = {0};
    if (found->count && !ask(source, found->list, found->count, kept, why)) {
        // Either the file is at fault, or the way in which we named one of its functions.
        if (case_names_entry(request) || !candidates_file_compiles(source, why))
            return false;
        for (int i = 0; i < found->count && found->count > 1; i++)
            ask(source, &found->list[i], 1, &kept[i], why);
    }
    for (int i = 0; i < found->count; i++) {
        const int least = case_names_entry(request) && *request->launch.args ? 2 : OPERAND_COUNT;
        kept[i] &= signature_pointers(&found->list[i].signature) >= least;
        if (!kept[i])
            note_seen(found->list[i].definition, found);
    }
    keep(found, kept);
    return true;
}

static void prefer(Candidates *found, Op op, Purpose least) {
    bool kept[CANDIDATE_LIMIT] = {0}, any = false;
    for (int i = 0; i < found->count; i++)
        any |= kept[i] = purpose_of(found->list[i].definition, op) >= least;
    if (any)
        keep(found, kept);
}

static bool has_selector(const Signature *signature) {
    for (const Field *field = signature->fields; field < signature->fields + signature->field_count;
         field++)
        if (!field->is_pointer &&
            name_has_word(field->name, "kernel version variant algo mode which impl method choice"))
            return true;
    return false;
}

// Of two where one calls the other, the outer one is what the user has, unless it only picks one.
// And on the CPU, one that calls a whole product and does not name it, such as a matrix power, is
// some other computation.
static void keep_the_outermost(const Outline *outline, Op op, Candidates *found) {
    bool kept[CANDIDATE_LIMIT], any = false;
    memset(kept, true, sizeof kept);
    for (int outer = 0; outer < found->count; outer++) {
        const Function *caller = &found->list[outer];
        bool *reached = outline_reach(outline, caller->definition);
        for (int inner = 0; inner < found->count; inner++) {
            const Function *called = &found->list[inner];
            if (!reached[called->definition - outline->definitions] ||
                token_equal(called->definition->word, caller->definition->word))
                continue;
            const bool builds_on_it =
                !caller->traits.uses_gpu &&
                purpose_of(caller->definition, op) < purpose_of(called->definition, op) &&
                called->signature.field_count <= caller->signature.field_count;
            kept[builds_on_it || has_selector(&caller->signature) ? outer : inner] = false;
        }
        free(reached);
    }
    for (int i = 0; i < found->count; i++)
        any |= kept[i];
    if (any)
        keep(found, kept);
}

bool candidates_find(Source *source, Candidates *found, Reason *why) {
    const Case *request = source->request;
    *found = (Candidates){.list = allocate(CANDIDATE_LIMIT * sizeof(Function))};
    const int rounds = case_names_entry(request) || source_has_kernel(source, false) ? 1 : 2;
    for (int round = 0; round < rounds && !found->count; round++) {
        gather(source, round == 1, found);
        if (!keep_those_with_matrices(source, found, why))
            return false;
    }
    if (!*request->entry) {
        const Op op = request->problem.op;
        prefer(found, op, PURPOSE_UNKNOWN);
        keep_the_outermost(&source->outline, op, found);
        // A function that launches is the user's own launch of a kernel, whatever its name.
        if (!source_has_kernel(source, true))
            prefer(found, op, PURPOSE_OPERATION);
    }
    return true;
}

// A program's main() is left out for the sake of timing its kernel, and not its copies, at another
// size. And a wrapper that fixes the size cannot follow --size.
void candidates_yield_to_kernel(const Source *source, Candidates *found) {
    bool kept[CANDIDATE_LIMIT] = {0};
    for (int i = 0; i < found->count; i++) {
        const Function *function = &found->list[i];
        kept[i] = !function->traits.launches ||
                  !((function_takes_host_memory(function) && source_find(source, "main")) ||
                    (source->request->stated.size && !signature_takes_sizes(&function->signature)));
    }
    keep(found, kept);
}
