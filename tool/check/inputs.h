// The data of a run. Every element is a function of its position, so the host and the device can
// each make any of it, in any order, and can tell later whether it has changed.
#pragma once

#include "lib/base/problem.h"
#include "tool/base/pattern.h"
#include "tool/check/factors.h"
#include "tool/check/gaps.h"
#include "tool/check/random.h"

// How many k positions of the exact pattern do not cancel, and of the precision pattern are
// nonzero.
#define EXACT_FREE_TERMS 128
#define PRECISION_TERMS 256

// What C holds before a call with beta = 0. An element is unwritten only if both survive.
typedef enum {
    POISON_LOUD,   // NaN, which spreads to any result that reads it; integers: POISON_LOUD_BITS
    POISON_FINITE, // POISON_FINITE_VALUE, which shows what was added to it
} Poison;
#define POISON_LOUD_BITS 0x5A5A5A5A
#define POISON_FINITE_VALUE (-101)

// The user's own A or B, in the problem's type.
typedef struct {
    void *elements; // on the machine that fills operands; NULL: the pattern makes them
    Position steps; // in elements, from one item, row and column to the next
    // Known for tf32 only.
    double largest; // of the finite magnitudes
    bool has_subnormals;
} Given;

typedef struct {
    Problem problem;
    Format in, out;
    Pattern pattern;
    uint64_t seed;
    bool changed_a; // another A of the same kind
    Poison poison;
    int leading_gaps[OPERAND_COUNT]; // before each operand's first element
    Given given[2];                  // A and B
} Inputs;

Inputs inputs_for(const Problem *problem, Pattern pattern, uint64_t seed);

PORTABLE bool inputs_are_given(const Inputs *inputs) {
    return inputs->given[OPERAND_A].elements || inputs->given[OPERAND_B].elements;
}

PORTABLE Format inputs_format(const Inputs *inputs, Operand operand) {
    return operand == OPERAND_C ? inputs->out : inputs->in;
}

// The checker's own patterns have fixed keys, so that their data stays the same as --init grows.
PORTABLE uint64_t pattern_key(Pattern pattern) {
    const unsigned own = PATTERN_COUNT - PATTERN_EXACT, first_own = PATTERN_NONFINITE + 1;
    return pattern >= PATTERN_EXACT ? first_own + (pattern - PATTERN_EXACT)
           : pattern >= first_own   ? pattern + own
                                    : pattern;
}

// Which number of an element is meant.
enum { REAL_PART, IMAGINARY_PART, ITS_SCALE };

PORTABLE uint64_t random_bits(const Inputs *inputs, Operand operand, Position at, int part) {
    const uint64_t stream = (operand == OPERAND_A && inputs->changed_a ? OPERAND_COUNT : operand) +
                            (OPERAND_COUNT + 1) * part;
    const uint64_t key =
        scramble(inputs->seed) + (stream << 56) + (pattern_key(inputs->pattern) << 48);
    return scramble(scramble(key + (uint64_t)at.item) ^
                    ((uint64_t)at.row << 32 | (uint64_t)at.column));
}

// Whether the pattern sets this element of normal data to 0.
PORTABLE bool is_masked(Pattern pattern, Operand operand, Position at, double normal) {
    return operand == OPERAND_A && ((pattern == PATTERN_RELU && normal < 0) ||
                                    (pattern == PATTERN_TRIANGULAR && at.column > at.row));
}

PORTABLE double random_integer(const Inputs *inputs, Operand operand, Position at, uint64_t bits) {
    const Format format = inputs_format(inputs, operand);
    const Pattern pattern = inputs->pattern;
    const double middle = (format.lowest + format.highest) / 2,
                 range = format.highest - format.lowest;
    const double full = format_round(format, (uint32_t)bits);
    switch (pattern) {
    case PATTERN_NORMAL:
    case PATTERN_RELU:
    case PATTERN_TRIANGULAR: {
        const double normal = random_normal(bits);
        return is_masked(pattern, operand, at, normal) ? 0 : rint(middle + normal * range / 8);
    }
    case PATTERN_HEAVY:
        return rint(middle + random_heavy(bits) * range / 32);
    case PATTERN_POSITIVE:
        return full < 0 ? -full - 1 : full;
    case PATTERN_WIDE:
        return trunc(full * power_of_two(-(int)((bits >> 32) % (8ULL * format.bytes))));
    default:
        return full;
    }
}

PORTABLE bool exact_is_narrow(const Inputs *inputs) {
    return inputs->out.bytes < 4 || inputs->in.bytes == 1 || inputs->problem.narrow_sums;
}

// Nonzero whole numbers, small enough that every partial sum is exact. Where C is too narrow to
// hold such sums they are +-1, and the last k positions repeat the first with B's sign reversed:
// those cancel, yet the loss of any one term still shows.
PORTABLE double exact_value(const Inputs *inputs, Operand operand, Position at, int part) {
    // A complex term is as large as four real ones.
    const int64_t k = inputs->problem.k, terms = element_parts(&inputs->problem) == 2 ? 4 * k : k;
    const bool narrow = exact_is_narrow(inputs);
    const bool paired = operand != OPERAND_C && k > EXACT_FREE_TERMS && (narrow || terms > 1 << 22);
    double sign = 1;
    if (paired) {
        int64_t *depth = operand == OPERAND_A ? &at.column : &at.row;
        const int64_t pairs = (k - EXACT_FREE_TERMS + 1) / 2;
        if (*depth >= k - pairs) {
            *depth -= k - pairs;
            sign = operand == OPERAND_B ? -1 : 1;
        }
    }
    const uint64_t bits = random_bits(inputs, operand, at, part);
    const uint64_t sizes = narrow || terms > 1 << 18 ? 1 : terms > 1 << 16 ? 4 : 8;
    return (bits >> 63 ? -sign : sign) * (double)(1 + bits % sizes);
}

// The scale that is stored at `index`, or NaN in a gap. Large and small ones alternate as on a
// chessboard, so neighbours differ by a third or more. An element times its scale fits in an f32.
PORTABLE double scale_value(const Inputs *inputs, Operand operand, int64_t index) {
    const Problem *problem = &inputs->problem;
    Position at;
    if (!locate_in_items(problem_scales(problem, operand), problem_items(problem, operand), index,
                         &at))
        return not_a_number();
    if (problem->storage[operand].shared)
        at.item = 0;
    const int large = (int)((at.item + at.row + at.column) & 1);
    const uint64_t bits = random_bits(inputs, operand, at, ITS_SCALE);
    switch (inputs->pattern) {
    case PATTERN_EXACT:
        return power_of_two(large + 2 * (int)(bits % 3) - 2);
    case PATTERN_ONES:
    case PATTERN_ZEROS:
        return 1;
    case PATTERN_INTS:
    case PATTERN_SEQ:
        return 1 + large;
    default:
        return (1 + (double)(bits >> 46) * power_of_two(-19)) * power_of_two(large - 1);
    }
}

// An element of the exact pattern is divided by its scale, so that the terms are as without scales.
PORTABLE double exact_scale(const Inputs *inputs, Operand operand, Position at) {
    if (!inputs->problem.scaling || operand == OPERAND_C)
        return 1;
    return scale_value(inputs, operand, problem_scale_index(&inputs->problem, operand, at));
}

// Nonzero in a few runs of k, spread over K. They are runs because tensor cores truncate once for
// each instruction: lone terms would suffer that 16 times as often as real data does. No value is
// near 0, so an emulation has no cause to fall back, and is itself what gets judged.
PORTABLE double precision_value(const Inputs *inputs, Operand operand, Position at, uint64_t bits) {
    const int64_t length = 16, used = PRECISION_TERMS / length,
                  runs = CEIL_DIV(inputs->problem.k, length);
    const int64_t run = (operand == OPERAND_A ? at.column : at.row) / length;
    if (operand != OPERAND_C && (run + 1) * used / runs == run * used / runs)
        return 0;
    return copysign(0.25 + 0.75 * random_fraction(bits), random_signed(bits));
}

PORTABLE double wide_value(Format format, uint64_t bits) {
    // f16 stays low enough for its sums to fit in f16.
    const int top = format.exponent_bits >= 8 ? 20 : format.bytes == 2 ? 2 : 7;
    const int bottom = MAX(-20, format_min_exponent(format));
    const int exponent = bottom + (int)(scramble(bits) % (uint64_t)(top - bottom + 1));
    return copysign(1 + random_fraction(bits), random_signed(bits)) * power_of_two(exponent);
}

// The patterns that strain a kernel's range, for A and B.
PORTABLE double hostile_value(const Inputs *inputs, Operand operand, Position at, uint64_t bits) {
    const Format format = inputs->in;
    const bool is_a = operand == OPERAND_A;
    const int64_t k = inputs->problem.k;
    const int min_exponent = format_min_exponent(format);
    const double value = random_signed(bits);
    switch (inputs->pattern) {
    case PATTERN_OUTLIERS:
        if ((is_a ? at.column : at.row) != k / 2)
            return value;
        return is_a ? value * fmin(format.highest, power_of_two(40)) : 0;
    case PATTERN_HUGE:
        return value * (is_a ? 0.99 * format.highest / element_parts(&inputs->problem)
                             : fmax(0.5 / (double)k, power_of_two(min_exponent)));
    case PATTERN_SUBNORMAL:
        return value * power_of_two(is_a ? min_exponent : -min_exponent / 2);
    case PATTERN_GAPS:
        return (is_a ? at.row % 3 == 1 : at.column % 5 == 2) ? 0 : value;
    default:
        if (scramble(bits) % (uint64_t)(8 * k))
            return value;
        return bits & 6 ? copysign(infinity(), value) : not_a_number();
    }
}

PORTABLE double random_real(const Inputs *inputs, Operand operand, Position at, int part,
                            uint64_t bits) {
    switch (inputs->pattern) {
    case PATTERN_UNIFORM:
        return random_signed(bits);
    case PATTERN_NORMAL:
    case PATTERN_RELU:
    case PATTERN_TRIANGULAR: {
        const double normal = random_normal(bits);
        return is_masked(inputs->pattern, operand, at, normal) ? 0 : normal;
    }
    case PATTERN_HEAVY:
        return random_heavy(bits);
    case PATTERN_POSITIVE:
        return random_fraction(bits);
    case PATTERN_WIDE:
        return wide_value(inputs_format(inputs, operand), bits);
    case PATTERN_EXACT:
        return exact_value(inputs, operand, at, part) / exact_scale(inputs, operand, at);
    case PATTERN_PRECISION:
        return precision_value(inputs, operand, at, bits);
    default:
        return operand == OPERAND_C ? random_signed(bits)
                                    : hostile_value(inputs, operand, at, bits);
    }
}

PORTABLE double fixed_value(const Inputs *inputs, Operand operand, Position at, int part) {
    const Matrix stored = problem_matrix(&inputs->problem, operand);
    // Counted along rows and with no gaps, so that every layout has the same product.
    const Matrix matrix = dense_matrix(stored.rows, stored.columns, false);
    const int64_t number = matrix_index(matrix, at.item, at.row, at.column);
    const double value = inputs->pattern == PATTERN_SEQ
                             ? (double)(number * element_parts(&inputs->problem) + part + 1)
                             : inputs->pattern == PATTERN_ONES && part == REAL_PART;
    if (operand == OPERAND_A && inputs->changed_a && at.column == at.row % matrix.columns)
        return value == 2 ? 3 : 2;
    return value;
}

// Whether tf32 inputs are drawn from the values that tf32 holds, so that no rounding is excused.
PORTABLE bool pattern_fits_tf32(Pattern pattern) {
    return pattern >= PATTERN_EXACT ||
           (pattern >= PATTERN_OUTLIERS && pattern <= PATTERN_NONFINITE);
}

// The user's A is changed by reversing its signs, or an integer's bits. That keeps all that makes
// it hard or slow to multiply.
PORTABLE double given_value(const Inputs *inputs, Operand operand, Position at, int part) {
    const Given *given = &inputs->given[operand];
    const int64_t index =
        at.item * given->steps.item + at.row * given->steps.row + at.column * given->steps.column;
    const double value =
        element_load(inputs->in, given->elements, index * element_parts(&inputs->problem) + part);
    if (operand != OPERAND_A || !inputs->changed_a)
        return value;
    return format_is_integer(inputs->in) ? format_round(inputs->in, -value - 1) : -value;
}

// That part of the element before the call, as the mathematics sees it. Given elements can be read
// only on their machine.
PORTABLE double input_value(const Inputs *inputs, Operand operand, Position at, int part) {
    Format format = inputs_format(inputs, operand);
    const Pattern pattern = inputs->pattern;
    if (operand == OPERAND_C && !problem_reads_c(&inputs->problem)) {
        const double loud = format_is_integer(format) ? POISON_LOUD_BITS : not_a_number();
        return format_round(format, inputs->poison == POISON_LOUD ? loud : POISON_FINITE_VALUE);
    }
    if (inputs->problem.storage[operand].shared)
        at.item = 0;
    if (operand != OPERAND_C && inputs->given[operand].elements)
        return given_value(inputs, operand, at, part);
    const uint64_t bits = random_bits(inputs, operand, at, part);
    double value;
    if (pattern == PATTERN_SEQ || pattern == PATTERN_ONES || pattern == PATTERN_ZEROS)
        value = fixed_value(inputs, operand, at, part);
    else if (pattern == PATTERN_INTS)
        value = (double)(bits % 5);
    else if (format_is_integer(format))
        value = random_integer(inputs, operand, at, bits);
    else
        value = random_real(inputs, operand, at, part, bits);
    if (!isfinite(value))
        return format.bytes == 1 ? not_a_number() : value;
    if (inputs->problem.type == TYPE_TF32 && pattern_fits_tf32(pattern))
        format.fraction_bits = 10;
    return format_round(format, fmin(fmax(value, format.lowest), format.highest));
}

PORTABLE double stored_value(const Inputs *inputs, Operand operand, Position at, int part) {
    const double value = input_value(inputs, operand, at, part);
    return part_is_conjugated(&inputs->problem, operand, part) ? -value : value;
}

// The elements and gaps of an operand. The first has the index -leading_gaps.
PORTABLE int64_t input_places(const Inputs *inputs, Operand operand) {
    return inputs->leading_gaps[operand] + problem_span(&inputs->problem, operand);
}

// Fills the element or the gap at `index`.
PORTABLE void input_fill(const Inputs *inputs, Operand operand, void *array, int64_t index) {
    const Format format = inputs_format(inputs, operand);
    const int parts = element_parts(&inputs->problem);
    Position at;
    const bool is_element = locate_element(&inputs->problem, operand, index, &at);
    for (int part = 0; part < parts; part++)
        if (is_element)
            element_store(format, array, index * parts + part,
                          stored_value(inputs, operand, at, part));
        else
            gap_fill(format, array, index * parts + part);
}
