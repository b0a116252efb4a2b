#include "tool/user/compile_kernels.h"

#include "tool/user/context.h"
#include "tool/user/draft.h"
#include "tool/user/ptx.h"
#include "tool/user/traits.h"

#include <stdlib.h>

// The copy points this variable at a kernel that has template arguments, which instantiates it.
#define ENTRY_VARIABLE "gemmbench_entry"

enum { PRODUCT_PTX = BUILD_COUNT, PRODUCT_EXECUTABLE, PRODUCT_COUNT };

static const Recipe recipes[PRODUCT_COUNT] = {
    [BUILD_PLAIN] = {.options = "-cubin -lineinfo"},
    [BUILD_STAGGERED] = {.options = "-cubin -lineinfo", .is_staggered = true},
    [PRODUCT_PTX] = {.options = "-ptx -G"},
    // Each of its CUDA calls can be traced to a source line by the return addresses.
    [PRODUCT_EXECUTABLE] = {.options =
                                "-lineinfo -O2 -DGEMMBENCH_WATCHED -Xcompiler -g1,"
                                "-fno-omit-frame-pointer,-fno-optimize-sibling-calls,-no-pie",
                            .links = true}};

// `entry` becomes a symbol where it has template arguments.
static bool make(Source *source, const char *after, char *entry, size_t entry_size,
                 Compiled *compiled, Reason *why) {
    Blob text, products[PRODUCT_COUNT] = {0};
    FILE *stream = draft_open(&text);
    fputs(after, stream);
    if (strchr(entry, '<'))
        fprintf(stream, "__device__ auto " ENTRY_VARIABLE " = &%s;\n", entry);
    fclose(stream);
    const int count = compiled->form == FORM_PROGRAM ? PRODUCT_COUNT : PRODUCT_EXECUTABLE;
    bool made = builder_read(&source->builder, "", text.bytes, why) &&
                builder_make(&source->builder, recipes, count, products, why);
    free(text.bytes);
    memcpy(compiled->images, products, sizeof compiled->images);
    compiled->executable = products[PRODUCT_EXECUTABLE];
    const char *ptx = products[PRODUCT_PTX].bytes;
    if (made) {
        compiled->kernel_count = ptx_kernels(ptx, &compiled->kernels);
        compiled->variable_count = ptx_variables(ptx, &compiled->variables);
        const char *pointed = strstr(ptx, ENTRY_VARIABLE " = ");
        if (pointed) {
            pointed += strlen(ENTRY_VARIABLE " = ");
            text_set(entry, entry_size, "%.*s", (int)strcspn(pointed, ";"), pointed);
        }
    }
    free(products[PRODUCT_PTX].bytes);
    if (compiled->kernel_count < 0)
        return refuse(why, "this nvcc's debug information, which gives the parameters, is "
                           "unreadable");
    return made;
}

static const char *unique_name(const Compiled *compiled, const Signature *kernel) {
    for (const Signature *other = compiled->kernels;
         other < compiled->kernels + compiled->kernel_count; other++)
        if (other != kernel && !strcmp(other->name, kernel->name))
            return kernel->symbol;
    return kernel->name;
}

// Ends the reason with the kernels. A list that does not fit is among the messages, whole.
static bool refuse_with_list(const Case *request, Compiled *compiled, Reason *why) {
    const size_t room = sizeof why->text - sizeof " and 100000 more, which stderr lists";
    int listed = 0, left = 0;
    Blob text;
    FILE *list = draft_open(&text);
    for (int i = 0; i < compiled->kernel_count; i++) {
        if (is_thrust_or_cub(compiled->kernels[i].symbol))
            continue;
        const char *name = unique_name(compiled, &compiled->kernels[i]);
        fprintf(list, "%s:%s\n", request->kernel, name);
        if (left || strlen(why->text) + strlen(", ") + strlen(name) > room)
            left++;
        else
            TEXT_APPEND(why->text, "%s %s", listed++ ? "," : "", name);
    }
    fclose(list);
    if (left) {
        TEXT_APPEND(why->text, " and %d more, which stderr lists", left);
        compiled->messages = text.bytes;
    } else {
        free(text.bytes);
    }
    return false;
}

// Counts the kernels that the entry matches, if it is not empty, and that have so many pointers.
// Chooses the one of that number.
static int select_kernels(Compiled *compiled, const char *entry, int pointers, int number) {
    int count = 0;
    for (int i = 0; i < compiled->kernel_count; i++) {
        const Signature *kernel = &compiled->kernels[i];
        if ((*entry ? signature_matches(kernel, entry) : !is_thrust_or_cub(kernel->symbol)) &&
            signature_pointers(kernel) >= pointers && count++ == number) {
            compiled->signature = *kernel;
            TEXT_SET(compiled->entry, "%s", unique_name(compiled, kernel));
        }
    }
    return count;
}

// Kernels that fill or transpose a matrix have too few pointers to be meant.
static bool choose(const Source *source, const char *entry, Compiled *compiled, Reason *why) {
    const Case *request = source->request;
    const bool takes_all = *request->entry && !case_names_entry(request);
    int count = 0;
    for (int pointers = *entry ? 0 : OPERAND_COUNT; pointers >= 0 && !count; pointers--)
        count = select_kernels(compiled, entry, pointers, takes_all ? request->part : 0);
    if (takes_all ? request->part < count : count == 1) {
        compiled->parts = count;
        note_context(source, &compiled->signature);
        return true;
    }
    if (!select_kernels(compiled, "", 0, -1))
        return refuse(why, "it has no __global__ function, or only templates that nothing "
                           "instantiates: give their arguments, as in -k 'FILE:name<float,16>'");
    if (!count)
        refuse(why, "it has no kernel \"%s\" (a template needs its <arguments>); it has", entry);
    else
        refuse(why, "it has %d kernels; run each with -k FILE:all, or one with -k FILE:NAME from",
               select_kernels(compiled, "", 0, -1));
    return refuse_with_list(request, compiled, why);
}

// The kernel that is meant, with template arguments of our own, if nothing else instantiates it.
static bool guess_instance(const Source *source, char *entry, size_t size) {
    const Definition *meant = NULL;
    for (int i = 0; i < source->outline.count; i++) {
        const Definition *definition = &source->outline.definitions[i];
        if (definition->is_kernel && (*entry ? entry_names(entry, definition)
                                             : !definition->word->in_header &&
                                                   parameter_count(definition->parameters) >= 3)) {
            if (meant)
                return false;
            meant = definition;
        }
    }
    if (!meant || !meant->template_parameters.begin)
        return false;
    char name[256];
    TEXT_SET(name, "%s::", meant->space);
    tokens_spell(meant->name.begin, meant->name.end, name, sizeof name);
    const bool guessed = guess_template_arguments(meant->template_parameters, (Passage){0},
                                                  source->request, name, sizeof name);
    if (guessed)
        text_set(entry, size, "%s", name);
    return guessed;
}

bool compile_kernel(Source *source, Compiled *compiled, Reason *why) {
    char entry[sizeof compiled->signature.symbol];
    TEXT_SET(entry, "%s", case_names_entry(source->request) ? source->request->entry : "");
    compiled->form = FORM_KERNEL;
    if (!make(source, "", entry, sizeof entry, compiled, why))
        return false;
    if (!select_kernels(compiled, entry, 0, -1) && guess_instance(source, entry, sizeof entry)) {
        compiled_free(compiled);
        if (!make(source, "", entry, sizeof entry, compiled, why))
            return false;
    }
    return choose(source, entry, compiled, why);
}

bool compile_program(Source *source, const Definition *start, Compiled *compiled, Reason *why) {
    const Case *request = source->request;
    char entry[sizeof compiled->signature.symbol] = "", main[512] = "";
    const bool names_kernel = *request->entry && !entry_names(request->entry, start);
    if (names_kernel && case_names_entry(request))
        TEXT_SET(entry, "%s", request->entry);
    if (!token_is(start->word, "main"))
        TEXT_SET(main, "int main() { %s::%.*s(); }\n", start->space, start->word->length,
                 start->word->text);
    compiled->form = FORM_PROGRAM;
    if (!make(source, main, entry, sizeof entry, compiled, why))
        return false;
    for (int i = 0; i < compiled->kernel_count; i++)
        if (!is_thrust_or_cub(compiled->kernels[i].symbol))
            note_context(source, &compiled->kernels[i]);
    return !names_kernel || choose(source, entry, compiled, why);
}
