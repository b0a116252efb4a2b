#include "tool/user/source.h"

#include "tool/base/watch.h"

#include <stdlib.h>

bool source_open(Source *source, const Case *request, Language language, int arch, Reason *why) {
    *source = (Source){.request = request};
    if (!builder_open(&source->builder, request, language, arch, why))
        return false;
    source->saved = tokens_of_file(source->builder.toolchain.source.bytes);
    return true;
}

void source_close(Source *source) {
    outline_free(&source->outline);
    free(source->saved.list);
    free(source->text.bytes);
    builder_close(&source->builder);
}

// In a way that the staggered build would show.
static bool may_race(const Source *source) {
    if (source->builder.toolchain.language != LANGUAGE_CUDA)
        return strstr(source->text.bytes, "#pragma omp parallel");
    return !source_has_kernel(source, true) ||
           outline_mentions(&source->outline,
                            "shared __syncthreads... __barrier... sync cub cutlass");
}

bool source_read(Source *source, Reason *why) {
    Builder *builder = &source->builder;
    if (!builder_read(builder, "", "", why))
        return false;
    outline_free(&source->outline);
    free(source->text.bytes);
    source->text = scratch_read(&builder->toolchain.scratch, HOST_TEXT);
    if (!source->text.bytes)
        machine_failed("%s wrote no output", builder->toolchain.program);
    source->outline = outline_read(
        tokens_of_preprocessed(source->text.bytes, builder->toolchain.shown_path, LINK_PREFIX));
    builder->has_own_headers = strstr(source->text.bytes, LINK_PREFIX);
    builder->cannot_race = !may_race(source);
    *builder->libraries = '\0';
    usual_libraries(&source->outline, builder->toolchain.language, builder->libraries,
                    sizeof builder->libraries);
    return true;
}

bool case_names_entry(const Case *request) {
    return *request->entry && strcmp(request->entry, ENTRY_ALL) != 0;
}

Token last_word(const char *name) {
    const char *end = name + strcspn(name, "<"), *colon = memrchr(name, ':', end - name);
    // A class's template arguments come before its member's name.
    if (strstr(end, ">::"))
        end = name + strlen(name), colon = strrchr(name, ':');
    name = colon ? colon + 1 : name;
    return (Token){name, (int)(end - name), false};
}

bool entry_names(const char *entry, const Definition *definition) {
    const Token word = last_word(entry);
    char name[256] = "";
    tokens_spell(definition->word, definition->name.end, name, sizeof name);
    return token_equal(&word, &(Token){name, (int)strlen(name), false});
}

const Definition *source_find(const Source *source, const char *entry) {
    const Definition *found = NULL;
    for (int i = source->outline.count - 1; i >= 0; i--) {
        const Definition *definition = &source->outline.definitions[i];
        if (!definition->is_device_only && (definition->is_kernel || !found || !found->is_kernel) &&
            entry_names(entry, definition))
            found = definition;
    }
    return found;
}

bool source_has_kernel(const Source *source, bool headers_count) {
    for (int i = 0; i < source->outline.count; i++) {
        const Definition *definition = &source->outline.definitions[i];
        if (definition->is_kernel && (headers_count || !definition->word->in_header))
            return true;
    }
    return false;
}
