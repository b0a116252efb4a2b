#include "tool/program/source.h"

#include "tool/user/tokens.h"

#include <ctype.h>
#include <stdlib.h>

#define CALLS_IN_A_LINE 8

int order_of_names(const char *left, const char *right) {
    static const char *const pairs[] = {"ab", "mn", "xy", "pq", "lr", "01", "12"};
    static const char *const words[][2] = {{"first", "second"}, {"left", "right"}};
    for (int i = 0; i < COUNT_OF(words); i++) {
        const int order = (strcasestr(left, words[i][1]) && strcasestr(right, words[i][0])) -
                          (strcasestr(left, words[i][0]) && strcasestr(right, words[i][1]));
        if (order)
            return order;
    }
    while (*left && *left == *right) {
        left++;
        right++;
    }
    if (!*left || !*right || strcmp(left + 1, right + 1) != 0)
        return 0;
    const int first = tolower((uint8_t)*left), second = tolower((uint8_t)*right);
    for (int i = 0; i < COUNT_OF(pairs); i++)
        if (MIN(first, second) == pairs[i][0] && MAX(first, second) == pairs[i][1])
            return first - second;
    return 0;
}

// The first, as in "&h_a[0]" or "h_a.data()".
static Expression leading_word(const char *expression) {
    const Tokens tokens = tokens_of_file(expression);
    const Token *token = tokens.list;
    while (token->length && !token_is_word(token))
        token++;
    Expression word;
    TEXT_SET(word.text, "%.*s", token->length, token->text);
    free(tokens.list);
    return word;
}

typedef bool Kinship(const char *own, const char *other);

// Among the words from `begin` up to `end`.
static bool has_kin(const char *begin, const char *end, const char *name, Kinship *are_kin) {
    const Expression own = leading_word(name);
    const Tokens tokens = tokens_of_file(begin);
    bool has = false;
    for (const Token *token = tokens.list; token->length && token->text < end && !has; token++) {
        Expression word;
        TEXT_SET(word.text, "%.*s", token->length, token->text);
        has = *own.text && token_is_word(token) && are_kin(own.text, word.text);
    }
    free(tokens.list);
    return has;
}

static bool are_factors(const char *own, const char *other) {
    return order_of_names(own, other);
}

bool has_sibling(const char *source, const char *name) {
    return has_kin(source, source + strlen(source), name, are_factors);
}

static bool is_its_result(const char *own, const char *other) {
    size_t same = 0;
    while (own[same] && own[same] == other[same])
        same++;
    const int letter = tolower((uint8_t)own[same]);
    return (letter == 'a' || letter == 'b') && tolower((uint8_t)other[same]) == 'c' &&
           !strcmp(own + same + 1, other + same + 1);
}

bool has_result_for(const char *source, const char *name) {
    const char *main = strstr(source, "main(");
    // A name of one letter would find the kernel's own parameter.
    const bool is_short = strlen(leading_word(name).text) == 1;
    return has_kin(main && is_short ? main : source, source + strlen(source), name, is_its_result);
}

// NULL if it is not known.
static const char *line_of(const char *source, const Event *call) {
    const char *colon = strrchr(call->place, ':');
    for (long line = colon ? strtol(colon + 1, NULL, 10) : 0; source && --line > 0;)
        source = strchr(source, '\n') ? strchr(source, '\n') + 1 : NULL;
    return colon ? source : NULL;
}

static bool are_equal(const char *own, const char *other) {
    return !strcmp(own, other);
}

bool is_named_between(const char *source, const char *name, const Event *first, const Event *last) {
    const char *at = line_of(source, first), *end = line_of(source, last);
    return at && end && has_kin(at + strcspn(at, "\n"), end, name, are_equal);
}

Expression call_argument(const char *source, const Recording *recording, const Event *call,
                         int index) {
    Expression argument = {""}, callee;
    TEXT_SET(callee.text, "%s%s", *call->call ? call->call : ">>>", *call->call ? "(" : "");
    source = line_of(source, call);
    if (!source)
        return argument;
    // A line may hold several such calls, which take turns.
    const char *calls[CALLS_IN_A_LINE], *end = source + strcspn(source, "\n");
    int count = 0, turn = 0;
    for (const char *at = source;
         count < CALLS_IN_A_LINE && (at = strstr(at, callee.text)) && at < end; at++)
        calls[count++] = at;
    for (const Event *event = recording->events; event < call; event++)
        turn += event->kind == call->kind && !strcmp(event->call, call->call) &&
                !strcmp(event->place, call->place);
    int depth = 0;
    for (const char *at = count ? calls[turn % count] : ""; *at && *at != ';'; at++) {
        depth += (*at == '(') - (*at == ')');
        if (!depth && *at == ')')
            break;
        if (depth == 1 && *at == ',')
            index--;
        else if (depth && !index && !isspace((uint8_t)*at) && !strchr("()", *at))
            TEXT_APPEND(argument.text, "%c", *at);
    }
    return argument;
}
