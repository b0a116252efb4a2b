#include "tool/cli/tuning.h"

#include "tool/base/watch.h"
#include "tool/cli/expression.h"
#include "tool/cli/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

// With these, a description of any configuration fits its cell.
#define WORD_LIMIT 40

static const struct {
    const char *option;
    int sides;
    double least, most;
} formulas[FORMULA_COUNT] = {[FORMULA_TILE] = {"tile", 3, 1, TILE_SIDE_LIMIT},
                             [FORMULA_BLOCK] = {"block", 3, 1, INT_MAX},
                             [FORMULA_GRID] = {"grid", 3, 1, INT_MAX},
                             [FORMULA_SMEM] = {"smem", 1, 0, INT_MAX}};

// --- The options ---

static void add_number(List *values, uint64_t number) {
    char text[24];
    TEXT_SET(text, "%" PRIu64, number);
    LIST_ADD(values, const char *) = lasting_text(text);
}

// A number, a range, or a word such as a type's name.
static bool add_values(const char *text, List *values, Reason *why) {
    List numbers = {0};
    uint64_t number;
    bool added = true;
    if (isdigit((unsigned char)*text) && strchr(text, ':'))
        added = parse_range(text, 0, &numbers, why);
    else if (parse_whole(text, 0, INT64_MAX, &number, NULL))
        add_number(values, number);
    else if (strlen(text) <= WORD_LIMIT && strspn(text, NAME_LETTERS ".:+-") == strlen(text))
        LIST_ADD(values, const char *) = lasting_text(text);
    else
        added = refuse(why, "'%.40s' is neither a number nor a word of up to %d letters", text,
                       WORD_LIMIT);
    for (int i = 0; i < numbers.count; i++)
        add_number(values, LIST_AT(&numbers, uint64_t, i));
    free(numbers.items);
    return added && (values->count <= CASE_LIMIT ||
                     refuse(why, "there are more than %d values", CASE_LIMIT));
}

static int compare_places(const void *left, const void *right, void *values) {
    const int a = *(const int *)left, b = *(const int *)right;
    const int order =
        strcmp(LIST_AT((List *)values, const char *, a), LIST_AT((List *)values, const char *, b));
    return order ? order : a - b;
}

// Keeps the first of each, as ranges may overlap.
static void drop_repeats(List *values) {
    const char **texts = values->items;
    int *places = allocate(values->count * sizeof *places), kept = 0;
    for (int i = 0; i < values->count; i++)
        places[i] = i;
    qsort_r(places, values->count, sizeof *places, compare_places, values);
    for (int i = values->count - 1; i > 0; i--)
        if (texts[places[i]] == texts[places[i - 1]])
            texts[places[i]] = NULL;
    for (int i = 0; i < values->count; i++)
        if (texts[i])
            texts[kept++] = texts[i];
    values->count = kept;
    free(places);
}

static bool keep_parameter(Tuning *tuning, const char *name, List *values, Reason *why) {
    drop_repeats(values);
    int at = 0;
    while (at < tuning->count && tuning->parameters[at].name != name)
        at++;
    if (at == PARAMETER_LIMIT)
        return refuse(why, "there are more than %d names, the limit", PARAMETER_LIMIT);
    tuning->parameters[at] = (Parameter){
        name, lasting_copy(values->items, values->count * sizeof(char *)), values->count};
    tuning->count = MAX(tuning->count, at + 1);
    return true;
}

bool tuning_add_parameter(Tuning *tuning, const char *text, Reason *why) {
    text += strspn(text, " ");
    const size_t length = strspn(text, NAME_LETTERS);
    const char *equals = text + length + strspn(text + length, " ");
    if (!length || length > WORD_LIMIT || isdigit((unsigned char)*text) || *equals != '=')
        return refuse(why, "'%.40s' does not start with a name and =", text);
    if (strchr(equals + 1, '='))
        return refuse(why, "'%.40s' has two names; give each a --tune of its own", text);
    char name[WORD_LIMIT + 1];
    TEXT_SET(name, "%.*s", (int)length, text);
    List values = {0};
    const bool added = parse_items(equals + 1, add_values, &values, why) &&
                       keep_parameter(tuning, lasting_text(name), &values, why);
    free(values.items);
    return added;
}

bool tuning_add_constraint(Tuning *tuning, const char *text, Reason *why) {
    char both[2 * EXPRESSION_BYTES];
    if (*tuning->where)
        TEXT_SET(both, "(%s) && (%s)", tuning->where, text);
    else
        TEXT_SET(both, "%s", text);
    TEXT_SET(tuning->where, "%s", both);
    if (!*text)
        return refuse(why, "the expression is empty");
    return strlen(both) < sizeof tuning->where ||
           refuse(why, "the limit for all constraints together is %zu bytes",
                  sizeof tuning->where - 1);
}

// --- Expressions ---

typedef struct {
    Binding list[PARAMETER_LIMIT + 3];
    int count;
} Bindings;

// NaN for a word.
static double number_in(const char *value) {
    double number;
    const int truth = find_name(value, "false true");
    return truth >= 0 ? truth : parse_real(value, &number, NULL) ? number : NAN;
}

const char *configuration_value(Configuration configuration, int parameter) {
    const Parameter *parameters = configuration.tuning->parameters;
    int number = configuration.number;
    for (int later = configuration.tuning->count - 1; later > parameter; later--)
        number /= parameters[later].count;
    return parameters[parameter].values[number % parameters[parameter].count];
}

static Bindings bind(Configuration configuration, const Problem *problem) {
    const Tuning *tuning = configuration.tuning;
    Bindings bindings = {.count = tuning->count + 3};
    for (int i = 0; i < tuning->count; i++)
        bindings.list[i] = (Binding){tuning->parameters[i].name,
                                     .value = number_in(configuration_value(configuration, i))};
    const Binding sides[] = {{"M", .value = (double)problem->m},
                             {"N", .value = (double)problem->n},
                             {"K", .value = (double)problem->k}};
    memcpy(bindings.list + tuning->count, sides, sizeof sides);
    return bindings;
}

// Adds the parameters that the expression names to `used`.
static bool check_expression(const Tuning *tuning, const char *option, const char *text, int sides,
                             ParameterSet *used, Reason *why) {
    Bindings bindings = bind((Configuration){.tuning = tuning}, &(Problem){0});
    double values[3];
    Reason cause;
    if (strlen(text) >= EXPRESSION_BYTES)
        return refuse(why, "--%s: the limit is %d bytes", option, EXPRESSION_BYTES - 1);
    if (!expressions_evaluate(text, bindings.list, bindings.count, values, sides, &cause))
        return refuse(why, "--%s: %s", option, cause.text);
    for (int i = 0; i < tuning->count; i++) {
        const Parameter *parameter = &tuning->parameters[i];
        *used |= (ParameterSet)bindings.list[i].is_used << i;
        for (int value = 0; bindings.list[i].is_used && value < parameter->count; value++)
            if (isnan(number_in(parameter->values[value])))
                return refuse(why, "--%s: it uses %s, whose value %s is not a number", option,
                              parameter->name, parameter->values[value]);
    }
    return true;
}

static bool check_formulas(const Tuning *tuning, ParameterSet *used, Reason *why) {
    for (Formula formula = FORMULA_TILE; formula < FORMULA_COUNT; formula++)
        if (tuning->formulas[formula] &&
            !check_expression(tuning, formulas[formula].option, tuning->formulas[formula],
                              formulas[formula].sides, used, why))
            return false;
    return true;
}

ParameterSet tuning_in_formulas(const Tuning *tuning) {
    ParameterSet used = 0;
    check_formulas(tuning, &used, NULL);
    return used;
}

int tuning_combinations(const Tuning *tuning) {
    int64_t count = 1;
    for (int i = 0; i < tuning->count; i++)
        count = MIN(count * tuning->parameters[i].count, COMBINATION_LIMIT + 1);
    return (int)count;
}

bool tuning_check(const Tuning *tuning, Reason *why) {
    ParameterSet used = 0;
    if (!check_formulas(tuning, &used, why))
        return false;
    if (!tuning->count)
        return !*tuning->where || refuse(why, "--where: it needs --tune");
    if (tuning_combinations(tuning) > COMBINATION_LIMIT)
        return refuse(why, "--tune: the lists have more than %d combinations, the limit",
                      COMBINATION_LIMIT);
    return !*tuning->where || check_expression(tuning, "where", tuning->where, 1, &used, why);
}

bool configuration_is_allowed(Configuration configuration, const Problem *problem) {
    const char *where = configuration.tuning->where;
    if (!*where)
        return true;
    Bindings bindings = bind(configuration, problem);
    double value;
    expressions_evaluate(where, bindings.list, bindings.count, &value, 1, NULL);
    return !isnan(value) && value != 0;
}

// --- From a configuration to a case ---

static bool apply_formula(const Tuning *tuning, Formula formula, Bindings *bindings, Case *request,
                          Reason *why) {
    double sides[3] = {1, 1, 1};
    const int count = expressions_evaluate(tuning->formulas[formula], bindings->list,
                                           bindings->count, sides, formulas[formula].sides, why);
    for (int i = 0; i < count; i++) {
        if (isnan(sides[i]))
            return refuse(why, "--%s divides by zero", formulas[formula].option);
        if (sides[i] < formulas[formula].least || sides[i] > formulas[formula].most)
            return refuse(why, "--%s comes to %.0f, which is not from %.0f to %.0f",
                          formulas[formula].option, sides[i], formulas[formula].least,
                          formulas[formula].most);
    }
    const Dim dim = {(unsigned)sides[0], (unsigned)sides[1], (unsigned)sides[2]};
    if (formula == FORMULA_TILE)
        request->tile = (Tile){(int)dim.x, (int)sides[count > 1], count > 2 ? (int)dim.z : 0};
    else if (formula == FORMULA_SMEM)
        request->launch.shared_bytes = dim.x;
    else
        *(formula == FORMULA_BLOCK ? &request->launch.block : &request->launch.grid) = dim;
    return true;
}

// The kernel's own name is left alone, even if a parameter has it too.
static bool fill_template(Configuration configuration, Case *request, Reason *why) {
    const Tuning *tuning = configuration.tuning;
    char entry[sizeof request->entry + 1];
    const char *at = strchrnul(request->entry, '<');
    TEXT_SET(entry, "%.*s", (int)(at - request->entry), request->entry);
    for (size_t length; *at; at += length) {
        length = MAX(strspn(at, NAME_LETTERS), 1);
        int i = 0;
        while (i < tuning->count && (strlen(tuning->parameters[i].name) != length ||
                                     strncmp(at, tuning->parameters[i].name, length) != 0))
            i++;
        const char *value = i < tuning->count ? configuration_value(configuration, i) : NULL;
        if (value)
            TEXT_APPEND(entry, *value == '-' ? "(%s)" : "%s", value);
        else
            TEXT_APPEND(entry, "%.*s", (int)length, at);
    }
    TEXT_SET(request->entry, "%s", entry);
    return strlen(entry) < sizeof request->entry ||
           refuse(why, "the limit for an entry is %zu bytes", sizeof request->entry - 1);
}

bool configuration_apply(Configuration configuration, Case *request, Reason *why) {
    const Tuning *tuning = configuration.tuning;
    for (int i = 0; i < tuning->count; i++) {
        char macro[2 * WORD_LIMIT + 2];
        TEXT_SET(macro, "%s=%s", tuning->parameters[i].name, configuration_value(configuration, i));
        if (configuration.macros >> i & 1 && !case_define(request, macro, why))
            return false;
    }
    Bindings bindings = bind(configuration, &request->problem);
    for (Formula formula = FORMULA_TILE; formula < FORMULA_COUNT; formula++)
        if (tuning->formulas[formula] && !apply_formula(tuning, formula, &bindings, request, why))
            return false;
    return fill_template(configuration, request, why);
}

void configuration_describe(Configuration configuration, char *text, size_t size) {
    for (int i = 0; i < configuration.tuning->count; i++)
        text_append(text, size, "%s%s=%s", i ? " " : "", configuration.tuning->parameters[i].name,
                    configuration_value(configuration, i));
}
