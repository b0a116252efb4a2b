// Every kind of product, seen as a plain real one.
//
// A complex A is a real M x 2K matrix of its parts, and C a real M x 2N one. B is then the 2K x 2N
// matrix of blocks (re, im; -im, re). A scaled element is the element times its scale. A grouped
// product is a plain one for each group.
#pragma once

#include "lib/base/problem.h"

typedef struct {
    Problem problem;
    Format format;          // of A and B
    const void *at[2];      // A and B
    const float *scales[2]; // theirs, or NULL
    int group;              // whose B is meant; 0 if there are no groups
} Factors;

// The real numbers in an element.
PORTABLE int element_parts(const Problem *problem) {
    return problem->type == TYPE_C64 || problem->type == TYPE_C128 ? 2 : 1;
}

// K and N of the real product.
PORTABLE int64_t real_depth(const Problem *problem) {
    return problem->k * element_parts(problem);
}

PORTABLE int64_t real_width(const Problem *problem) {
    return problem->n * element_parts(problem);
}

// Whether that part is stored with the sign opposite to the one that is multiplied.
PORTABLE bool part_is_conjugated(const Problem *problem, Operand operand, int part) {
    return part && (operand == OPERAND_A ? problem->a_conjugated
                                         : operand == OPERAND_B && problem->b_conjugated);
}

// Where an element of the real A or B comes from.
typedef struct {
    int64_t index; // in parts
    int64_t scale_index;
    bool negated;
} FactorSource;

PORTABLE FactorSource factor_source(const Factors *factors, Operand operand, Position at) {
    const Problem *problem = &factors->problem;
    const bool is_b = operand == OPERAND_B;
    const int parts = element_parts(problem);
    FactorSource source = {0, 0, false};
    int part = 0;
    if (parts == 2) {
        const int across = (int)(at.column & 1), down = is_b ? (int)(at.row & 1) : 0;
        part = across ^ down;
        source.negated = (down && !across) != part_is_conjugated(problem, operand, part);
        at.row >>= is_b;
        at.column >>= 1;
    }
    at.item += is_b ? factors->group : 0;
    source.index =
        matrix_index(problem_matrix(problem, operand), at.item, at.row, at.column) * parts + part;
    if (problem->scaling)
        source.scale_index = problem_scale_index(problem, operand, at);
    return source;
}

PORTABLE double factor_at(const Factors *factors, Operand operand, Position at) {
    const FactorSource source = factor_source(factors, operand, at);
    const double scale =
        factors->problem.scaling ? factors->scales[operand][source.scale_index] : 1;
    return element_load(factors->format, factors->at[operand], source.index) *
           (source.negated ? -scale : scale);
}
