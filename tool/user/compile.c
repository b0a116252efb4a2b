#include "tool/user/compile.h"

#include "lib/base/hash.h"
#include "tool/user/nvcc.h"

#include <stdlib.h>
#include <strings.h>

#define OLDEST_ARCH 75

// The third product of a plain kernel is the PTX that its signature is read from.
enum { PRODUCT_SIGNATURES = BUILD_COUNT, PRODUCT_COUNT };

#define STAGGER " -DGEMMBENCH_STAGGER"
// With the shared runtime, the launcher's errors are ours to see.
#define SHARED_OBJECT "-shared -O2 -lineinfo -cudart shared -Xcompiler -fPIC"
static const char *const kernel_options[PRODUCT_COUNT] = {"-cubin -lineinfo",
                                                          ("-cubin -lineinfo" STAGGER), "-ptx -G"};
static const char *const launcher_options[PRODUCT_COUNT] = {SHARED_OBJECT, SHARED_OBJECT STAGGER};
static const char *const product_names[PRODUCT_COUNT] = {"plain", "staggered", "signatures"};

static bool is_shared_object(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && !strcasecmp(dot, ".so");
}

static bool refuse_with_messages(const Nvcc *nvcc, const char *output, Compiled *compiled,
                                 Reason *why) {
    const char *messages = compiled->messages = nvcc_messages(nvcc, output);
    const char *line = strstr(messages, "error");
    while (line && line > messages && line[-1] != '\n')
        line--;
    line = line ? line : messages;
    return refuse(why, "it does not compile: %.*s", (int)strcspn(line, "\n"), line);
}

// The preprocessor only warns when a file overrides -D, and every row of a sweep would be the same.
static bool macros_hold(const Nvcc *nvcc, const Case *request, const char *output, Reason *why) {
    char names[sizeof request->defines + 64], *rest = NULL;
    TEXT_SET(names, "GB_TILE_M\nGB_TILE_N\nGB_TILE_K\n%s", request->defines);
    char *messages = nvcc_messages(nvcc, output);
    bool hold = true;
    for (char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
        name[strcspn(name, "=(")] = '\0';
        for (const char *at = messages; (at = strstr(at + !!*at, name));) {
            const char *after = at + strlen(name);
            if (strchr("\"'", at[-1]) && *after == at[-1] &&
                memmem(after, strcspn(after, "\n"), "redefined", strlen("redefined")))
                hold = refuse(why,
                              "the file defines %s itself, which would override the option; put "
                              "its #define between #ifndef %s and #endif",
                              name, name);
        }
    }
    free(messages);
    return hold;
}

// The preprocessor's output holds every header, so its hash can never name a stale product.
static bool preprocess(const Nvcc *nvcc, const char *options, const char *output, uint64_t *hash,
                       bool *names_launcher) {
    if (!program_wait(nvcc_start(nvcc, options, output), 0))
        return false;
    const Blob text = scratch_read(&nvcc->scratch, output);
    *hash = hash_bytes(*hash, text.bytes, text.size);
    // Once is only the header's declaration.
    const char *first = text.bytes ? strstr(text.bytes, "gemmbench_launch") : NULL;
    *names_launcher |= first && strstr(first + 1, "gemmbench_launch");
    free(text.bytes);
    return true;
}

static bool hash_sources(const Nvcc *nvcc, uint64_t *hash, bool *is_launcher) {
    *hash = nvcc->hash;
    *is_launcher = false;
    // -E takes the device's view of the file. A launcher's host code counts too.
    return preprocess(nvcc, "-E", "text", hash, is_launcher) &&
           (!*is_launcher ||
            preprocess(nvcc, "-E -Xcompiler -U__CUDA_ARCH__", "text", hash, is_launcher));
}

static bool make_products(const Nvcc *nvcc, const char *const options[PRODUCT_COUNT], uint64_t hash,
                          Blob products[PRODUCT_COUNT], Compiled *compiled, Reason *why) {
    pid_t runs[PRODUCT_COUNT] = {0};
    bool made = true, ran = false;
    for (int i = 0; i < PRODUCT_COUNT && options[i]; i++) {
        if (!cache_load(hash_text(hash, options[i]), &products[i]))
            runs[i] = nvcc_start(nvcc, options[i], product_names[i]);
    }
    for (int i = 0; i < PRODUCT_COUNT; i++) {
        if (runs[i] && program_wait(runs[i], 0))
            products[i] = scratch_read(&nvcc->scratch, product_names[i]);
        ran |= runs[i] != 0;
        if (made && runs[i] && !products[i].bytes && i != BUILD_STAGGERED)
            made = refuse_with_messages(nvcc, product_names[i], compiled, why);
    }
    // A header may have been saved meanwhile. The 0 is stored too, since PTX is read as text.
    uint64_t after = 0;
    bool is_launcher = false;
    if (made && ran && hash_sources(nvcc, &after, &is_launcher) && after == hash)
        for (int i = 0; i < PRODUCT_COUNT; i++)
            if (runs[i] && products[i].bytes)
                cache_store(hash_text(hash, options[i]),
                            (Blob){products[i].bytes, products[i].size + 1});
    return made;
}

static bool choose_kernel(const Case *request, const char *ptx, Signature *chosen, Reason *why) {
    char entry[sizeof chosen->symbol];
    const char *pointed = strstr(ptx, ENTRY_VARIABLE " = ");
    if (pointed)
        pointed += strlen(ENTRY_VARIABLE " = ");
    TEXT_SET(entry, "%.*s", pointed ? (int)strcspn(pointed, ";") : (int)strlen(request->entry),
             pointed ? pointed : request->entry);

    Signature *signatures = NULL;
    const int count = signatures_read(ptx, &signatures);
    int matches = 0;
    for (int i = 0; i < count; i++)
        if (!*entry || signature_matches(&signatures[i], entry)) {
            *chosen = signatures[i];
            matches++;
        }
    if (count < 0)
        refuse(why, "this nvcc's debug information, which gives the parameters, is unreadable");
    else if (count == 0)
        refuse(why, "it has no __global__ function, or only templates that nothing instantiates: "
                    "give their arguments, as in -k 'FILE.cu:name<float,16>'");
    else if (matches == 0)
        refuse(why, "it has no kernel \"%s\" (a template needs its <arguments>); it has", entry);
    else
        refuse(why, "it has %d kernels; pick one with -k FILE.cu:NAME from", count);
    for (int i = 0; i < count; i++) {
        bool overloaded = false;
        for (int other = 0; other < count; other++)
            overloaded |= other != i && !strcmp(signatures[other].name, signatures[i].name);
        TEXT_APPEND(why->text, "%s %s", i ? "," : "",
                    overloaded ? signatures[i].symbol : signatures[i].name);
    }
    free(signatures);
    return matches == 1;
}

static bool compile_source(const Nvcc *nvcc, const Case *request, Compiled *compiled, Reason *why) {
    uint64_t hash = 0;
    if (!hash_sources(nvcc, &hash, &compiled->is_launcher))
        return refuse_with_messages(nvcc, "text", compiled, why);
    compiled->is_launcher &= !*request->entry;
    Blob products[PRODUCT_COUNT] = {0};
    const bool made =
        macros_hold(nvcc, request, "text", why) &&
        make_products(nvcc, compiled->is_launcher ? launcher_options : kernel_options, hash,
                      products, compiled, why) &&
        (compiled->is_launcher ||
         choose_kernel(request, products[PRODUCT_SIGNATURES].bytes, &compiled->signature, why));
    memcpy(compiled->images, products, sizeof compiled->images);
    free(products[PRODUCT_SIGNATURES].bytes);
    return made;
}

bool user_compile(const Case *request, int arch, Compiled *compiled, Reason *why) {
    *compiled = (Compiled){.is_launcher = is_shared_object(request->kernel)};
    if (compiled->is_launcher)
        return true;
    Nvcc nvcc;
    if (!nvcc_open(&nvcc, request, arch, why))
        return false;
    const bool made = compile_source(&nvcc, request, compiled, why);
    nvcc_close(&nvcc);
    return made;
}

void compiled_free(Compiled *compiled) {
    for (Build build = 0; build < BUILD_COUNT; build++)
        free(compiled->images[build].bytes);
    free(compiled->messages);
    *compiled = (Compiled){0};
}

static uint64_t hash_file(const Case *request) {
    const Blob file = read_file(request->kernel);
    uint64_t hash = hash_bytes(HASH_START, file.bytes, file.size);
    free(file.bytes);
    Nvcc nvcc;
    Reason why;
    bool is_launcher = false;
    if (!is_shared_object(request->kernel) && nvcc_open(&nvcc, request, OLDEST_ARCH, &why)) {
        nvcc.hash = hash;
        hash_sources(&nvcc, &hash, &is_launcher);
        nvcc_close(&nvcc);
    }
    return hash;
}

uint64_t user_source_hash(const Case *request) {
    // A sweep asks for every case, and preprocessing takes a tenth of a second.
    static struct { uint64_t key, hash; } known[256];
    const uint64_t key = hash_text(hash_text(HASH_START, request->kernel), request->defines);
    const int slot = (int)(key % COUNT_OF(known));
    if (known[slot].key != key) {
        Case file = {0};
        TEXT_SET(file.kernel, "%s", request->kernel);
        TEXT_SET(file.defines, "%s", request->defines);
        known[slot].key = key;
        known[slot].hash = hash_file(&file);
    }
    return known[slot].hash;
}
