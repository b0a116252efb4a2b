#include "tool/user/compile.h"

#include "lib/base/hash.h"
#include "tool/user/adapter.h"
#include "tool/user/candidates.h"
#include "tool/user/compile_kernels.h"
#include "tool/user/context.h"
#include "tool/user/draft.h"
#include "tool/user/globals.h"
#include "tool/user/rooms.h"
#include "tool/user/wide_integers.h"

#include <stdlib.h>

#define OLDEST_ARCH 75

// With the shared runtime, the errors of the user's CUDA calls are ours to see.
#define LAUNCHER "-shared -O2 -lineinfo -cudart shared -Xcompiler -fPIC"
// All that the function does not need is dropped, so the rest of the file need not link.
#define HIDDEN "-fvisibility=hidden"
#define GPU_FUNCTION                                                                               \
    LAUNCHER "," HIDDEN ",-ffunction-sections,-fno-strict-aliasing -Xlinker "                      \
             "--gc-sections" ADAPTER_LINKING
#define C_FUNCTION                                                                                 \
    "-shared -fPIC " HIDDEN                                                                        \
    " -ffunction-sections -fno-strict-aliasing -Wl,--gc-sections,--no-undefined"
#define CXX_FUNCTION C_FUNCTION " -fno-access-control"

bool case_states_launch(const Case *request) {
    const UserLaunch *launch = &request->launch;
    return *launch->args || launch->block.x || launch->grid_rule != GRID_INFERRED ||
           launch->shared_bytes || request->tile.m;
}

bool case_allows_main(const Case *request) {
    return !case_states_launch(request) && !request->stated.size;
}

// Once is only the header's declaration. The definition may be in any header at all.
static bool defines_launcher(const Source *source) {
    const char *first = strstr(source->text.bytes, "gemmbench_launch(");
    return source_find(source, "gemmbench_launch") ||
           (first && strstr(first + 1, "gemmbench_launch("));
}

static bool compile_launcher(Source *source, Compiled *compiled, Reason *why) {
    static const Recipe recipes[BUILD_COUNT] = {{LAUNCHER, true, false}, {LAUNCHER, true, true}};
    compiled->form = FORM_LAUNCHER;
    return builder_make(&source->builder, recipes, BUILD_COUNT, compiled->images, why);
}

static bool compile_function(Source *source, const Function *function, Compiled *compiled,
                             Reason *why) {
    static const Recipe recipes[][BUILD_COUNT] = {
        [LANGUAGE_CUDA] = {{GPU_FUNCTION, true, false}, {GPU_FUNCTION, true, true}},
        [LANGUAGE_CXX] = {{CXX_FUNCTION " -O3", true, false}, {CXX_FUNCTION " -Og", true, true}},
        [LANGUAGE_C] = {{C_FUNCTION " -O3", true, false}, {C_FUNCTION " -Og", true, true}}};
    const Language language = source->builder.toolchain.language;
    compiled->form = FORM_FUNCTION;
    compiled->signature = function->signature;
    compiled->is_on_cpu = language != LANGUAGE_CUDA || !function->traits.uses_gpu;
    compiled->takes_host_memory = function_takes_host_memory(function);
    if (compiled->takes_host_memory)
        signature_admit_wide_integers(&compiled->signature);
    compiled->leaks = (function->returns >= RETURNS_MATRIX && !function->result.vector_depth &&
                       !function->result.elements) ||
                      signature_has_row_table(&function->signature);
    TEXT_SET(compiled->entry, "%s", function->signature.name);
    note_context(source, &compiled->signature);
    compiled->signature.launches = function->traits.launches;
    compiled->signature.takes_copies = !compiled->is_on_cpu && compiled->takes_host_memory;
    compiled->signature.callers = callers_of(&source->outline, function->definition);
    if (!signature_takes_sizes(&compiled->signature))
        note_constants(&source->outline, function->definition, &compiled->signature);
    else if (compiled->is_on_cpu)
        rooms_reserve(&source->outline, function->definition, &compiled->signature);
    if (compiled->signature.takes_copies)
        TEXT_SET(compiled->remark,
                 "%s takes the host's memory, so its time includes its own allocations and "
                 "copies; -k FILE:NAME times one of its kernels alone",
                 compiled->entry);
    Blob call;
    FILE *stream = draft_open(&call);
    adapter_write(&source->outline, function, language, stream);
    fclose(stream);
    const bool made =
        builder_read(&source->builder, embedded_text(ADAPTER_HEADER), call.bytes, why) &&
        builder_make(&source->builder, recipes[language],
                     compiled->is_on_cpu && language == LANGUAGE_CUDA ? 1 : BUILD_COUNT,
                     compiled->images, why);
    free(call.bytes);
    const Blob image = compiled->images[BUILD_PLAIN];
    if (made && compiled->is_on_cpu &&
        memmem(image.bytes, image.size, UNOPTIMISED_SYMBOL, strlen(UNOPTIMISED_SYMBOL)))
        TEXT_SET(compiled->remark,
                 "%s is timed without optimisation: a function of the file may end without "
                 "returning its value (see -Wreturn-type), and would crash if it were optimised",
                 compiled->entry);
    return made;
}

static bool refuse_without_function(Source *source, const Candidates *found, Reason *why) {
    if (!candidates_file_compiles(source, why))
        return false;
    if (!*found->seen && case_names_entry(source->request) &&
        !source_find(source, source->request->entry))
        return refuse(why, "it has no function \"%s\"", source->request->entry);
    return refuse(why,
                  "it has no function that takes A, B and C, or takes two and returns the third, "
                  "as pointers, arrays, vectors or structs of these. Put the loops in one, or name "
                  "a template's instance with -k 'FILE:name<arguments>'%s%s",
                  *found->seen ? ". It has " : "", found->seen);
}

typedef enum { CHOICE_FAILED, CHOICE_MADE, CHOICE_NONE } Choice;

// With `may_pass`, a file that has no such function is left to be run in another way.
static Choice try_functions(Source *source, bool may_pass, Compiled *compiled, Reason *why) {
    const Case *request = source->request;
    Candidates found;
    bool made = candidates_find(source, &found, why);
    if (may_pass)
        candidates_yield_to_kernel(source, &found);
    const bool is_left = made && !found.count && may_pass;
    if (made && request->part < found.count) {
        compiled->parts = found.count;
        made = compile_function(source, &found.list[request->part], compiled, why);
    } else if (made && !is_left) {
        made = refuse_without_function(source, &found, why);
    }
    free(found.list);
    return is_left ? CHOICE_NONE : made ? CHOICE_MADE : CHOICE_FAILED;
}

// In a file without main(), a function that launches but takes nothing must do all that one would.
static bool stands_for_main(const Source *source, const Definition *definition) {
    return !definition->is_kernel && !definition->is_device_only && !*definition->owner &&
           !definition->template_parameters.begin && definition->name.begin == definition->word &&
           !parameter_count(definition->parameters) &&
           traits_of(&source->outline, definition).launches;
}

// The last host function of the file itself that launches, which is the outermost.
static const Definition *last_launching(const Source *source) {
    for (int i = source->outline.count - 1; i >= 0; i--) {
        const Definition *definition = &source->outline.definitions[i];
        if (!definition->word->in_header && !definition->is_kernel &&
            traits_of(&source->outline, definition).launches)
            return definition;
    }
    return NULL;
}

static bool compile_cuda(Source *source, bool allows_main, Compiled *compiled, Reason *why) {
    const Case *request = source->request;
    const Definition *main = source_find(source, "main");
    const Definition *named =
        case_names_entry(request) ? source_find(source, request->entry) : NULL;
    if (!*request->entry && defines_launcher(source))
        return compile_launcher(source, compiled, why);
    if (named && !named->is_kernel && (main ? named == main : stands_for_main(source, named)))
        return allows_main ? compile_program(source, named, compiled, why)
                           : refuse(why, "%s() chooses its own size and launch", request->entry);
    if (named && !named->is_kernel)
        return try_functions(source, false, compiled, why) == CHOICE_MADE;
    const bool has_kernel = source_has_kernel(source, true);
    if (main && allows_main && (has_kernel || traits_of(&source->outline, main).uses_gpu))
        return compile_program(source, main, compiled, why);

    const Definition *launching = last_launching(source);
    if (!has_kernel ? !case_names_entry(request)
                    : !*request->entry && !case_states_launch(request)) {
        // A kernel can also come from a header that is not the user's.
        const Choice choice = try_functions(source, true, compiled, why);
        if (choice != CHOICE_NONE)
            return choice == CHOICE_MADE;
        if (!main && allows_main && launching && stands_for_main(source, launching))
            return compile_program(source, launching, compiled, why);
    }
    if (!compile_kernel(source, compiled, why))
        return false;
    if (launching && !case_states_launch(request) && (main || !*request->entry))
        TEXT_SET(compiled->remark,
                 "%s is launched by gemmbench, so the file's own launch and copies are not "
                 "judged: %s",
                 compiled->entry,
                 request->stated.size ? "it has no host function that takes device pointers and "
                                        "sizes, and main() is run only if no size is given"
                 : main               ? "main() does not launch it"
                                      : "no host function takes A, B and C");
    return true;
}

static bool compile_plain(Source *source, Compiled *compiled, Reason *why) {
    Toolchain *toolchain = &source->builder.toolchain;
    const Choice choice = try_functions(source, true, compiled, why);
    if (choice != CHOICE_NONE)
        return choice == CHOICE_MADE;
    if (!case_names_entry(source->request) &&
        globals_write_wrapper(&source->outline, toolchain->appendix, sizeof toolchain->appendix) &&
        !source_read(source, why))
        return false;
    return try_functions(source, false, compiled, why) == CHOICE_MADE;
}

static bool compile_source(Source *source, bool allows_main, Compiled *compiled, Reason *why) {
    compiled_free(compiled);
    if (!source_read(source, why))
        return false;
    return source->builder.toolchain.language == LANGUAGE_CUDA
               ? compile_cuda(source, allows_main, compiled, why)
               : compile_plain(source, compiled, why);
}

// Headers are added only to a file that fails without them, since they could clash with its names.
static bool compile_as(const Case *request, Language language, int arch, bool allows_main,
                       Compiled *compiled, Reason *why) {
    Source source;
    if (!source_open(&source, request, language, arch, why))
        return false;
    Builder *builder = &source.builder;
    bool made = compile_source(&source, allows_main, compiled, why);
    if (!made && builder->messages && source.text.bytes) {
        usual_includes(&source.outline, language, request, source.text.bytes, builder->includes,
                       sizeof builder->includes);
        builder->toolchain.is_cxx20 = language != LANGUAGE_C && speaks_cxx20(&source.outline);
        made = (*builder->includes || builder->toolchain.is_cxx20) &&
               compile_source(&source, allows_main, compiled, why);
    }
    compiled->names_tile_depth = strstr(request->defines, "GB_TILE_K") ||
                                 strstr(builder->toolchain.source.bytes, "GB_TILE_K");
    if (!made && builder->messages) {
        free(compiled->messages);
        compiled->messages = builder->messages;
        builder->messages = NULL;
    }
    source_close(&source);
    return made;
}

bool user_compile(const Case *request, int arch, bool allows_main, Compiled *compiled,
                  Reason *why) {
    *compiled = (Compiled){0};
    if (path_ends_in(request->kernel, "so")) {
        compiled->form = FORM_LAUNCHER;
        if (*request->defines)
            TEXT_SET(compiled->remark,
                     "-D has no effect on a shared object, which is already compiled");
        return true;
    }
    const Language language = language_of(request->kernel);
    if (compile_as(request, language, arch, allows_main, compiled, why))
        return true;
    // A header does not say whether it is C or C++.
    Compiled as_c = {0};
    Reason unused;
    const bool is_c = compiled->messages && language == LANGUAGE_CXX &&
                      path_ends_in(request->kernel, "h") &&
                      compile_as(request, LANGUAGE_C, arch, allows_main, &as_c, &unused);
    compiled_free(is_c ? compiled : &as_c);
    if (is_c)
        *compiled = as_c;
    return is_c;
}

void compiled_free(Compiled *compiled) {
    for (Build build = 0; build < BUILD_COUNT; build++)
        free(compiled->images[build].bytes);
    free(compiled->kernels);
    free(compiled->variables);
    free(compiled->executable.bytes);
    free(compiled->messages);
    memset(compiled, 0, sizeof *compiled);
}

static uint64_t hash_file(const Case *request) {
    const Blob file = read_file(request->kernel);
    uint64_t hash = hash_bytes(HASH_START, file.bytes, file.size);
    free(file.bytes);
    Builder builder;
    Reason why;
    if (!path_ends_in(request->kernel, "so") &&
        builder_open(&builder, request, language_of(request->kernel), OLDEST_ARCH, &why)) {
        builder.toolchain.hash = hash;
        builder_read(&builder, "", "", &why);
        hash = builder.hash;
        builder_close(&builder);
    }
    return hash;
}

uint64_t user_source_name(const Case *request) {
    return hash_text(hash_text(hash_text(HASH_START, request->kernel), request->defines),
                     request->includes);
}

uint64_t user_source_hash(const Case *request) {
    // A sweep asks for every case, and preprocessing takes a tenth of a second.
    static struct { uint64_t key, hash; } known[256];
    const uint64_t key = user_source_name(request);
    const int slot = (int)(key % COUNT_OF(known));
    if (known[slot].key != key) {
        Case file = {0};
        TEXT_SET(file.kernel, "%s", request->kernel);
        TEXT_SET(file.defines, "%s", request->defines);
        TEXT_SET(file.includes, "%s", request->includes);
        known[slot].key = key;
        known[slot].hash = hash_file(&file);
    }
    return known[slot].hash;
}
