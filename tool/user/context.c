#include "tool/user/context.h"

#include "tool/user/draft.h"
#include "tool/user/topics.h"

#include <stdlib.h>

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

static bool reaches_topic(const Outline *outline, const Definition *definition, Topic topic) {
    bool *reached = outline_reach(outline, definition), does = false;
    for (int i = 0; i < outline->count && !does; i++)
        does = reached[i] &&
               words_mention(outline->definitions[i].word, outline->definitions[i].body.end, topic);
    free(reached);
    return does;
}

// As in `sum > 0 ? sum : 0` or `if (sum < 0)`.
static bool tests_a_sign(Passage body) {
    for (const Token *token = body.begin; token < body.end; token++)
        if (token_is(token, "< >") && token_is(token + 1, "0") && token_is(token + 2, "? ) ."))
            return true;
    return false;
}

// The one that code with a parameter for a bias is likely to have. None if it is not one of ours.
static Epilogue likely_epilogue(const Outline *outline, const Definition *definition) {
    if (reaches_topic(outline, definition, TOPIC_OTHER_EPILOGUE))
        return EPILOGUE_NONE;
    return reaches_topic(outline, definition, TOPIC_RECTIFIER) || tests_a_sign(definition->body)
               ? EPILOGUE_BIAS_RELU
               : EPILOGUE_BIAS;
}

// As in `for (; k < K; k++)` or `while (k < K)` after `k += 4`, or `for (k = whole; k < K; k++)`.
static bool has_remainder_loop(Passage body, const char *size) {
    for (const Token *loop = body.begin; (loop = token_find(loop, body.end, "for while")); loop++) {
        const Token *end = token_closing(loop + 1), *start_end = token_find(loop, end, ";"),
                    *counter = start_end ? start_end + 1 : loop + 2;
        if (end - counter < 3 || !token_is(counter + 1, "<") || !token_is(counter + 2, size) ||
            !token_is(counter + 3, "; )") || token_find(counter, end, "="))
            continue;
        if (token_find(loop, counter, "=")) {
            if (!token_is(counter - 2, "0... 1") || !token_is(counter - 3, "="))
                return true;
            continue;
        }
        for (const Token *earlier = body.begin; earlier < loop; earlier++)
            if (token_equal(earlier, counter) && token_is(earlier + 1, "+") &&
                token_is(earlier + 2, "="))
                return true;
    }
    return false;
}

// As in `extra = M % workers;`, where a test of the remainder might only refuse it.
static bool keeps_remainder(Passage body, const char *size) {
    for (const Token *token = body.begin; token + 4 < body.end; token++)
        if (token_is(token, "=") && token_is_word(token - 1) && token_is(token + 1, size) &&
            token_is(token + 2, "%") && token_is(token + 4, "; ,"))
            return true;
    return false;
}

void note_context(const Source *source, Signature *signature) {
    const Definition *definition = source_find(source, signature->name);
    note_comments(source->builder.toolchain.source.bytes, source->saved, signature);
    if (!definition)
        return;
    signature->uses_tf32 = asks_for_tf32(&source->outline, definition);
    for (Field *field = signature->fields; field < signature->fields + signature->field_count;
         field++) {
        field->handles_remainder =
            !field->in_struct && (has_remainder_loop(definition->body, field->name) ||
                                  keeps_remainder(definition->body, field->name));
        if (field->is_pointer && mentions(field->name, TOPIC_BIAS))
            signature->epilogue = likely_epilogue(&source->outline, definition);
    }
}
