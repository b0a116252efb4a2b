#include "tool/user/source.h"

#include "tool/user/draft.h"
#include "tool/user/topics.h"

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

// Without its template arguments and its namespace.
static Token last_word(const char *name) {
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

static bool is_same_but_for_spaces(const char *text, Token word) {
    for (const char *at = word.text; at < word.text + word.length; at++) {
        text += strspn(text, " ");
        if (*at != ' ' && *at != *text++)
            return false;
    }
    return !*text;
}

// From its name to its closing brace. Both are the empty token if the file does not define it.
static Passage saved_definition(Tokens saved, const char *name) {
    const Token word = last_word(name), *token = saved.list;
    for (; token->length; token++) {
        const Token *opening = token + 1 + (token_is(token, "operator") && token[1].length);
        char spelt[256] = "";
        tokens_spell(token, opening, spelt, sizeof spelt);
        if (!token_is(opening, "(") || !is_same_but_for_spaces(spelt, word))
            continue;
        const Token *body = token_closing(opening);
        body += body->length > 0;
        while (token_is(body, "const noexcept override final"))
            body++;
        if (token_is(body, "{"))
            return (Passage){token, token_closing(body)};
    }
    return (Passage){token, token};
}

// The token that the comment above a definition comes before, or else one where it cannot be.
static const Token *head_of(Tokens saved, const Token *name) {
    const Token *head = name;
    while (
        head > saved.list && head->length && !token_is(head - 1, "; } #") &&
        !memchr(head[-1].text + head[-1].length, '/', head->text - head[-1].text - head[-1].length))
        head--;
    return head;
}

// An index is taken modulo a size or a tile, and never modulo one of these.
static bool takes_remainders(Passage body) {
    for (const Token *token = body.begin; token < body.end; token++) {
        const Token *divisor = token + 1 + token_is(token + 1, "=");
        char word[64];
        TEXT_SET(word, "%.*s", divisor->length, divisor->text);
        if (token_is(token, "%") && mentions(word, TOPIC_MODULUS))
            return true;
    }
    return false;
}

// Counters that start at 1 may also index arrays that start at 0, by taking 1 off.
static bool indexes_from_one(Passage body) {
    for (const Token *token = body.begin; token < body.end; token++)
        if (token_is(token, "-") && token_is(token + 1, "1"))
            return false;
    return count_loops_from_one(body.begin, body.end);
}

static void note_unused(Passage definition, Signature *signature) {
    for (Field *field = signature->fields; field < signature->fields + signature->field_count;
         field++) {
        const Token *declared = token_find(definition.begin, definition.end, field->name);
        field->is_unused =
            declared && !field->in_struct && !token_find(declared + 1, definition.end, field->name);
    }
}

void note_comments(const char *start, Tokens saved, Signature *signature) {
    const Passage definition = saved_definition(saved, signature->name);
    const Token *head = head_of(saved, definition.begin);
    Blob text;
    FILE *comments = draft_open(&text);
    tokens_write_comments(start, saved.list, definition.end, comments);
    fclose(comments);
    TEXT_SET(signature->comments, "%s",
             text.bytes + text.size - MIN(text.size, sizeof signature->comments - 1));
    free(text.bytes);
    const char *gap = head > saved.list ? head[-1].text + head[-1].length : start;
    TEXT_SET(signature->heading, "%.*s", head->length ? (int)(head->text - gap) : 0, gap);
    note_unused(definition, signature);
    signature->may_abort = token_find(saved.list, saved.list + saved.count, "assert abort");
    signature->takes_remainders = takes_remainders(definition);
    signature->counts_from_one =
        mentions(signature->comments, TOPIC_ONE_BASED) && indexes_from_one(definition);
}

static bool has_part(const Token *begin, const Token *end, const char *part) {
    for (const Token *token = begin; token < end; token++)
        if (memmem(token->text, token->length, part, strlen(part)))
            return true;
    return false;
}

// Its fragments' types may be declared anywhere in the file.
static bool asks_for_tf32(const Outline *outline, const Definition *definition) {
    const Tokens all = outline->tokens;
    const bool file_has_it = has_part(all.list, all.list + all.count, "tf32");
    bool *reached = outline_reach(outline, definition), asks = false;
    for (int i = 0; i < outline->count; i++) {
        const Passage body = outline->definitions[i].body;
        asks |= reached[i] && (has_part(body.begin, body.end, "_TF32") ||
                               (file_has_it && has_part(body.begin, body.end, "mma")));
    }
    free(reached);
    return asks;
}

void source_note_intent(const Source *source, Signature *signature) {
    const Definition *definition = source_find(source, signature->name);
    signature->uses_tf32 = definition && asks_for_tf32(&source->outline, definition);
    note_comments(source->builder.toolchain.source.bytes, source->saved, signature);
}
