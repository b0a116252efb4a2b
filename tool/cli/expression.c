#include "tool/cli/expression.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    const char *at;
    Binding *bindings;
    int binding_count;
    bool has_sides; // so an x may follow a name or a number directly
    bool failed;
    Reason *why;
} Parser;

typedef enum {
    LEVEL_CHOICE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_EQUALITY,
    LEVEL_ORDER,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY
} Level;

typedef enum {
    OR,
    AND,
    EQUAL,
    UNEQUAL,
    LEFT,
    RIGHT,
    AT_MOST,
    AT_LEAST,
    LESS,
    MORE,
    PLUS,
    MINUS,
    TIMES,
    OVER,
    MODULO
} Operation;

typedef struct {
    const char *sign;
    Level level;
    Operation operation;
} Operator;

// Each comes before any that it starts with.
static const Operator operators[] = {
    {"||", LEVEL_OR, OR},          {"or", LEVEL_OR, OR},          {"&&", LEVEL_AND, AND},
    {"and", LEVEL_AND, AND},       {"==", LEVEL_EQUALITY, EQUAL}, {"!=", LEVEL_EQUALITY, UNEQUAL},
    {"<<", LEVEL_SHIFT, LEFT},     {">>", LEVEL_SHIFT, RIGHT},    {"<=", LEVEL_ORDER, AT_MOST},
    {">=", LEVEL_ORDER, AT_LEAST}, {"<", LEVEL_ORDER, LESS},      {">", LEVEL_ORDER, MORE},
    {"+", LEVEL_SUM, PLUS},        {"-", LEVEL_SUM, MINUS},       {"*", LEVEL_PRODUCT, TIMES},
    {"//", LEVEL_PRODUCT, OVER},   {"/", LEVEL_PRODUCT, OVER},    {"%", LEVEL_PRODUCT, MODULO}};

static double apply(Operation operation, double left, double right) {
    if (operation == OR && !isnan(left) && left != 0)
        return 1;
    if (operation == AND && left == 0)
        return 0;
    if (isnan(left) || isnan(right) || (operation >= OVER && right == 0))
        return NAN;
    const double results[] = {[OR] = right != 0,           [AND] = right != 0,
                              [EQUAL] = left == right,     [UNEQUAL] = left != right,
                              [LEFT] = left * exp2(right), [RIGHT] = floor(left / exp2(right)),
                              [AT_MOST] = left <= right,   [AT_LEAST] = left >= right,
                              [LESS] = (left < right),     [MORE] = (left > right),
                              [PLUS] = left + right,       [MINUS] = left - right,
                              [TIMES] = left * right,      [OVER] = trunc(left / right),
                              [MODULO] = fmod(left, right)};
    return results[operation];
}

static bool ends_word(const Parser *parser, const char *at) {
    return !strspn(at, NAME_LETTERS) || (parser->has_sides && tolower((unsigned char)*at) == 'x');
}

// Skips any blanks before it.
static bool is_next(Parser *parser, const char *sign) {
    parser->at += strspn(parser->at, " \t");
    const size_t length = strlen(sign);
    return !strncmp(parser->at, sign, length) &&
           !(isalpha((unsigned char)*sign) && strspn(parser->at + length, NAME_LETTERS));
}

static bool take(Parser *parser, const char *sign) {
    const bool found = is_next(parser, sign);
    parser->at += found ? strlen(sign) : 0;
    return found;
}

// Only the first failure is told, and nothing is read after it.
static double fail(Parser *parser, const char *wanted) {
    const int word = (int)strspn(parser->at, NAME_LETTERS);
    if (parser->failed)
        return NAN;
    if (!wanted)
        refuse(parser->why, "'%.*s' is not M, N, K or a name that --tune gives", word, parser->at);
    else if (*parser->at)
        refuse(parser->why, "%s is missing before '%.40s'", wanted, parser->at);
    else
        refuse(parser->why, "%s is missing at the end", wanted);
    parser->failed = true;
    parser->at = "";
    return NAN;
}

static void expect(Parser *parser, const char *sign, const char *name) {
    if (!take(parser, sign))
        fail(parser, name);
}

static double read_number(Parser *parser) {
    double value = 0;
    for (; isdigit((unsigned char)*parser->at); parser->at++)
        value = 10 * value + (*parser->at - '0');
    const bool has_suffix = *parser->at == 'k' && ends_word(parser, parser->at + 1);
    parser->at += has_suffix;
    return has_suffix ? 1024 * value : value;
}

// The longest name that fits, since a name may hold an x of its own.
static double read_name(Parser *parser) {
    Binding *found = NULL;
    size_t longest = 0;
    for (Binding *each = parser->bindings; each < parser->bindings + parser->binding_count;
         each++) {
        const size_t length = strlen(each->name);
        if (length > longest && !strncmp(parser->at, each->name, length) &&
            ends_word(parser, parser->at + length))
            found = each, longest = length;
    }
    if (!found)
        return fail(parser, strspn(parser->at, NAME_LETTERS) ? NULL : "a value");
    parser->at += longest;
    found->is_used = true;
    return found->value;
}

// NOLINTBEGIN(misc-no-recursion): the depth is bounded by the length of an option's value
static double read_expression(Parser *parser, Level level);

static double read_extreme(Parser *parser, Operation beats) {
    expect(parser, "(", "a bracket");
    double best = read_expression(parser, LEVEL_CHOICE);
    while (take(parser, ",")) {
        const double other = read_expression(parser, LEVEL_CHOICE);
        best = isnan(other) || apply(beats, other, best) == 1 ? other : best;
    }
    expect(parser, ")", "a closing bracket");
    return best;
}

static double read_operand(Parser *parser) {
    if (take(parser, "-"))
        return -read_operand(parser);
    if (take(parser, "!"))
        return apply(EQUAL, read_operand(parser), 0);
    if (take(parser, "not"))
        return apply(EQUAL, read_expression(parser, LEVEL_EQUALITY), 0);
    if (take(parser, "min"))
        return read_extreme(parser, LESS);
    if (take(parser, "max"))
        return read_extreme(parser, MORE);
    if (!take(parser, "("))
        return isdigit((unsigned char)*parser->at) ? read_number(parser) : read_name(parser);
    const double value = read_expression(parser, LEVEL_CHOICE);
    expect(parser, ")", "a closing bracket");
    return value;
}

static const Operator *take_operator(Parser *parser, Level level) {
    for (const Operator *each = operators; each < operators + COUNT_OF(operators); each++)
        if (is_next(parser, each->sign))
            return each->level == level && take(parser, each->sign) ? each : NULL;
    return NULL;
}

static double read_expression(Parser *parser, Level level) {
    if (level == LEVEL_UNARY)
        return read_operand(parser);
    double value = read_expression(parser, level + 1);
    if (level == LEVEL_CHOICE && take(parser, "?")) {
        const double if_true = read_expression(parser, LEVEL_CHOICE);
        expect(parser, ":", "a colon");
        const double if_false = read_expression(parser, LEVEL_CHOICE);
        return isnan(value) ? NAN : value != 0 ? if_true : if_false;
    }
    const bool chains = level == LEVEL_EQUALITY || level == LEVEL_ORDER;
    double last = value, chain = 1;
    for (const Operator *found; (found = take_operator(parser, level));) {
        const double right = read_expression(parser, level + 1);
        if (chains)
            value = chain = apply(AND, chain, apply(found->operation, last, right));
        else
            value = apply(found->operation, value, right);
        last = right;
    }
    return value;
}
// NOLINTEND(misc-no-recursion)

int expressions_evaluate(const char *text, Binding *bindings, int binding_count, double *values,
                         int most, Reason *why) {
    Parser parser = {text, bindings, binding_count, .has_sides = most > 1, .why = why};
    int count = 0;
    for (bool more = true; more;) {
        values[count++] = read_expression(&parser, LEVEL_CHOICE);
        more = count < most && tolower((unsigned char)*parser.at) == 'x';
        parser.at += more;
    }
    if (*parser.at)
        fail(&parser, "an operator");
    return parser.failed ? 0 : count;
}
