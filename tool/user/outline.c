#include "tool/user/outline.h"

#include "tool/base/watch.h"

#include <stdlib.h>

// Words before a bracket that does not hold a function's parameters.
#define NOT_NAMES "__attribute__ __declspec __launch_bounds__ alignas decltype __typeof__ requires"
#define NESTING_LIMIT 32

// The next token, or the one after the brackets that this one opens.
static const Token *step(const Token *token, const char *openings) {
    const Token *last = token_is(token, openings) ? token_closing(token) : token;
    return last + (last->length > 0);
}

static Passage inside(const Token *opening) {
    return (Passage){opening + 1, token_closing(opening)};
}

// CUDA's keywords have become __attribute__((global)) and the like.
static bool has_attribute(Passage head, const char *name) {
    for (const Token *token = head.begin; token + 3 < head.end; token++)
        if (token_is(token, "__attribute__") && token_is(token + 3, name))
            return true;
    return false;
}

// Takes labels and `template <...>` off the head of a declaration.
static Passage take_template(Passage *head) {
    Passage parameters = {0};
    while (head->begin + 1 < head->end && token_is(head->begin, "public private protected"))
        head->begin += 2;
    while (token_is(head->begin, "template") && token_is(head->begin + 1, "<")) {
        parameters = inside(head->begin + 1);
        head->begin = MIN(parameters.end + 1, head->end);
    }
    return parameters;
}

// False if the head is not a function's.
static bool read_function(Passage head, Definition *function) {
    const Token *at = head.begin, *word = NULL;
    for (; at < head.end && !token_is(at, "= operator"); at = step(at, "( [ <"))
        if (token_is_word(at) && token_is(at + 1, "(") && !token_is(at, NOT_NAMES))
            break;
    if (at >= head.end || token_is(at, "="))
        return false;
    word = at;
    const Token *opening = token_find(word + (token_is(word, "operator") ? 2 : 1), head.end, "(");
    if (!opening)
        return false;
    while (at - 3 >= head.begin && token_is(at - 1, ":") && token_is(at - 2, ":"))
        at -= 3;
    function->word = word;
    function->name = (Passage){at, opening};
    function->parameters = inside(opening);
    const Token *keyword = token_find(head.begin, at, "friend");
    if (keyword) {
        function->friend_type = (Passage){keyword + 1, at};
        *function->owner = '\0';
    }
    function->is_kernel = has_attribute(head, "global");
    function->is_device_only = has_attribute(head, "device") && !has_attribute(head, "host");
    return true;
}

static const Token *class_name(Passage head) {
    const Token *name = NULL;
    if (token_find(head.begin, head.end, "enum =") ||
        !token_find(head.begin, head.end, "struct class"))
        return NULL;
    for (const Token *at = head.begin; at < head.end && !token_is(at, ":"); at = step(at, "( [ <"))
        if (token_is_word(at) && !token_is(at, "final struct class typedef " NOT_NAMES))
            name = at;
    return name;
}

static void enter(char scope[SCOPE_LIMIT], const Token *begin, const Token *end) {
    if (*scope && begin < end)
        text_append(scope, SCOPE_LIMIT, "::");
    tokens_spell(begin, end, scope, SCOPE_LIMIT);
}

// Only counts while the outline has no room for definitions.
// NOLINTNEXTLINE(misc-no-recursion): scopes nest
static void read_scope(Outline *outline, Passage scope, const Definition *place, int depth) {
    for (const Token *at = scope.begin; at < scope.end && depth < NESTING_LIMIT;) {
        Passage head = {at, at};
        while (head.end < scope.end && !token_is(head.end, "; {"))
            head.end = step(head.end, "( [");
        if (head.end >= scope.end)
            return;
        at = step(head.end, "{");
        if (token_is(head.end, ";"))
            continue;
        Definition inner = *place;
        const Passage body = inside(head.end), parameters = take_template(&head);
        const Token *keyword = token_find(head.begin, head.end, "namespace"), *name = NULL;
        if (keyword) {
            enter(inner.space, keyword + 1, head.end);
            read_scope(outline, body, &inner, depth + 1);
        } else if (token_is(head.begin, "extern") && head.end == head.begin + 2) {
            read_scope(outline, body, &inner, depth + 1);
        } else if (read_function(head, &inner)) {
            inner.template_parameters = parameters;
            inner.body = body;
            if (outline->definitions)
                outline->definitions[outline->count] = inner;
            outline->count++;
        } else if ((name = class_name(head))) {
            enter(inner.owner, name, name + 1);
            inner.owner_template = parameters.begin ? parameters : inner.owner_template;
            read_scope(outline, body, &inner, depth + 1);
        }
    }
}

static int compare_words(const Token *left, const Token *right) {
    return left->length != right->length ? left->length - right->length
                                         : memcmp(left->text, right->text, left->length);
}

static int compare_definitions(const void *left, const void *right) {
    return compare_words((*(const Definition *const *)left)->word,
                         (*(const Definition *const *)right)->word);
}

Outline outline_read(Tokens tokens) {
    Outline outline = {.tokens = tokens};
    const Passage file = {tokens.list, tokens.list + tokens.count};
    read_scope(&outline, file, &(Definition){0}, 0);
    outline.definitions = allocate(outline.count * sizeof(Definition));
    outline.by_word = allocate(outline.count * sizeof(Definition *));
    outline.count = 0;
    read_scope(&outline, file, &(Definition){0}, 0);
    for (int i = 0; i < outline.count; i++)
        outline.by_word[i] = &outline.definitions[i];
    qsort(outline.by_word, outline.count, sizeof(Definition *), compare_definitions);
    return outline;
}

void outline_free(Outline *outline) {
    free(outline->tokens.list);
    free(outline->definitions);
    free(outline->by_word);
    *outline = (Outline){0};
}

int outline_find(const Outline *outline, const Token *word, const Definition *const **first) {
    int low = 0, count = 0;
    for (int high = outline->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (compare_words(outline->by_word[middle]->word, word) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < outline->count && token_equal(outline->by_word[low + count]->word, word))
        count++;
    *first = outline->by_word + low;
    return count;
}

bool outline_mentions(const Outline *outline, const char *choices) {
    return token_find(outline->tokens.list, outline->tokens.list + outline->tokens.count, choices);
}

bool *outline_reach(const Outline *outline, const Definition *from) {
    bool *reached = allocate(outline->count);
    const Definition **waiting = allocate(outline->count * sizeof(Definition *));
    reached[from - outline->definitions] = true;
    waiting[0] = from;
    for (int left = 1; left > 0;) {
        const Passage body = waiting[--left]->body;
        for (const Token *token = body.begin; token < body.end; token++) {
            // A constructor is called by its class's name and then a variable's.
            if (!token_is_word(token) || !(token_is(token + 1, "( <") || token_is_word(token + 1)))
                continue;
            const Definition *const *named = NULL;
            for (int i = outline_find(outline, token, &named) - 1; i >= 0; i--)
                if (!reached[named[i] - outline->definitions]) {
                    reached[named[i] - outline->definitions] = true;
                    waiting[left++] = named[i];
                }
        }
    }
    free(waiting);
    return reached;
}

bool outline_uses(const Outline *outline, const bool *reached, const Token *name,
                  const char *signs) {
    for (int i = 0; i < outline->count; i++)
        for (const Token *token = outline->definitions[i].body.begin;
             reached[i] && token < outline->definitions[i].body.end; token++)
            if (token_equal(token, name) && (!signs || token_is(token + 1, signs)))
                return true;
    return false;
}

// The last word that is not a keyword, unless it is the only one and so names the type.
static const Token *declared_name(Passage declaration) {
    const Token *name = NULL;
    bool has_type = false;
    for (const Token *at = declaration.begin; at < declaration.end;
         at = token_is(at, NOT_NAMES) ? step(at + 1, "(") : step(at, "[ <")) {
        if (token_is(at, ":"))
            has_type = false, name = NULL;
        if (!token_is_word(at) ||
            token_is(at, "const volatile struct enum register restrict __restrict... " NOT_NAMES))
            continue;
        if (has_type && !token_is(at, "int long short char double unsigned"))
            name = at;
        has_type = true;
    }
    return name;
}

bool next_parameter(Passage *list, Declared *parameter) {
    if (list->begin >= list->end || (list->end == list->begin + 1 && token_is(list->begin, "void")))
        return false;
    const Token *end = list->begin, *equals = NULL;
    for (; end < list->end && !token_is(end, ","); end = step(end, "( [ { <"))
        if (!equals && token_is(end, "="))
            equals = end;
    end = MIN(end, list->end);
    const Passage declaration = {list->begin, equals ? equals : end};
    *parameter = (Declared){declaration, declared_name(declaration), equals != NULL};
    list->begin = MIN(end + 1, list->end);
    return true;
}

int parameter_count(Passage list) {
    int count = 0;
    for (Declared parameter; next_parameter(&list, &parameter);)
        count++;
    return count;
}
