// What --tune and --where ask for: parameters, each with a list of values. A configuration takes
// one value of each, and is known by its number among all combinations.
#pragma once

#include "lib/base/text.h"
#include "tool/base/case.h"

#define PARAMETER_LIMIT 24
#define COMBINATION_LIMIT 1000000
#define EXPRESSION_BYTES 512

// The options whose values may be expressions of the parameters.
typedef enum {
    FORMULA_NONE,
    FORMULA_TILE,
    FORMULA_BLOCK,
    FORMULA_GRID,
    FORMULA_SMEM,
    FORMULA_COUNT
} Formula;

// Its texts and lists are kept for the life of the process.
typedef struct {
    const char *name;
    const char *const *values;
    int count;
} Parameter;

typedef struct {
    Parameter parameters[PARAMETER_LIMIT];
    int count;
    char where[EXPRESSION_BYTES];
    const char *formulas[FORMULA_COUNT]; // NULL where the option is plain or absent
} Tuning;

// A set of parameters, with a bit for each.
typedef uint32_t ParameterSet;

typedef struct {
    const Tuning *tuning; // NULL for a case that is not tuned
    int number;
    ParameterSet macros; // those that reach the kernel as -D does
} Configuration;

// NAME=LIST, which replaces an earlier list of that name.
bool tuning_add_parameter(Tuning *tuning, const char *text, Reason *why);
bool tuning_add_constraint(Tuning *tuning, const char *text, Reason *why);

// Refuses whatever would fail for every configuration.
bool tuning_check(const Tuning *tuning, Reason *why);
int tuning_combinations(const Tuning *tuning);
// The parameters that --tile, --block, --grid and --smem name.
ParameterSet tuning_in_formulas(const Tuning *tuning);

bool configuration_is_allowed(Configuration configuration, const Problem *problem);
// Gives the case its macros, template arguments and launch. False if these cannot be had.
bool configuration_apply(Configuration configuration, Case *request, Reason *why);
const char *configuration_value(Configuration configuration, int parameter);
// Appends each NAME=VALUE, with spaces between.
void configuration_describe(Configuration configuration, char *text, size_t size);
