// Proposes readings, and scores each by how much of the program's sizes and numbers it explains.
#include "tool/program/reading.h"

#include "tool/program/placing.h"
#include "tool/program/source.h"
#include "tool/user/tokens.h"
#include "tool/user/values.h"

#include <stdlib.h>

#define READING_LIMIT 200000
// In elements, between matrices of one array.
#define GAP_LIMIT 256
// As in float4.
#define VECTOR_LANES 4

const Array *reading_array(const Pipeline *pipeline, const Reading *reading, Operand operand) {
    return &pipeline->arrays[reading->places[operand].array];
}

Matrix reading_matrix(const Reading *reading, Operand operand) {
    Matrix matrix = problem_matrix(&reading->problem, operand);
    matrix.ld = reading->places[operand].ld;
    matrix.stride = reading->places[operand].stride;
    return matrix;
}

int64_t reading_index(const Reading *reading, Operand operand, Position at) {
    return reading->places[operand].start +
           matrix_index(reading_matrix(reading, operand), at.item, at.row, at.column);
}

int64_t reading_end(const Reading *reading, Operand operand) {
    const Matrix matrix = reading_matrix(reading, operand);
    const Position last = {reading->problem.batch - 1, matrix.rows - 1, matrix.columns - 1};
    return reading_index(reading, operand, last) + 1;
}

static bool is_size(const Problem *problem, int64_t number) {
    return number == 1 || number == problem->m || number == problem->n || number == problem->k ||
           number == problem->batch || number == problem->m * problem->n;
}

// Each of several launches may be told only its own share of a side, and a kernel that loads
// vectors may be told how many of them make up a side.
static bool is_piece(const Proposer *proposer, int64_t side, int64_t number) {
    return proposer->reading.problem.batch == 1 && number < side &&
           (CEIL_DIV(side, number) <= proposer->pieces || side == number * VECTOR_LANES);
}

static bool is_cut(const Proposer *proposer, int64_t side) {
    for (int i = 0; i < proposer->numbers.sizes.count; i++)
        if (is_piece(proposer, side, proposer->numbers.sizes.values[i]))
            return true;
    return false;
}

static bool is_offset(const Reading *reading, int64_t number) {
    return number == reading->places[OPERAND_B].start || number == reading->places[OPERAND_C].start;
}

static bool is_distance(const Proposer *proposer, int64_t number) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Place place = proposer->reading.places[operand];
        if (number == place.ld || number == place.stride ||
            number == place.ld * proposer->arrays[operand].element_bytes)
            return true;
    }
    return false;
}

// A bias that has the length of C's lines explains the third input, as nothing else does.
static void propose_epilogues(const Proposer *proposer) {
    Reading reading = proposer->reading;
    if (array_elements(&proposer->pipeline->arrays[reading.bias]) !=
        matrix_line_length(reading_matrix(&reading, OPERAND_C)))
        return;
    reading.plausibility += 1;
    reading.problem.epilogue = EPILOGUE_BIAS;
    LIST_ADD(proposer->readings, Reading) = reading;
    reading.plausibility += 0.05;
    reading.problem.epilogue = EPILOGUE_BIAS_RELU;
    if (proposer->may_rectify)
        LIST_ADD(proposer->readings, Reading) = reading;
}

static void propose(Proposer *proposer, double placings) {
    Reading *reading = &proposer->reading;
    const NumberClues *numbers = &proposer->numbers;
    const Problem *problem = &reading->problem;
    const int64_t sides[] = {problem->m, problem->n, problem->op == OP_GEMM ? problem->k : 0};
    reading->plausibility = placings;
    for (int i = 0; i < COUNT_OF(sides); i++)
        reading->plausibility += sizes_have(&numbers->sizes, sides[i])       ? 1
                                 : is_cut(proposer, sides[i])                ? 0.9
                                 : sizes_have(&numbers->constants, sides[i]) ? 0.25
                                                                             : 0;
    reading->unexplained = 0;
    for (int i = 0; i < numbers->sizes.count; i++) {
        const int64_t number = numbers->sizes.values[i];
        if (is_size(problem, number) || is_offset(reading, number) ||
            is_piece(proposer, sides[0], number) || is_piece(proposer, sides[1], number) ||
            is_piece(proposer, sides[2], number))
            continue;
        // Its name does not say so, and a kernel that stops short makes a side look like one.
        if (is_distance(proposer, number))
            reading->plausibility -= 0.5;
        else
            reading->unexplained++;
    }
    // Where all else is equal: no padding, the usual layout, no batch, and the rows named first.
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        reading->plausibility -= 0.06 * (reading->places[operand].ld >
                                         matrix_line_length(reading_matrix(reading, operand)));
    reading->plausibility -=
        reading->unexplained + 0.02 * (problem->batch > 1) +
        0.01 * (problem->a_transposed + problem->b_transposed + problem->column_major) +
        0.001 * (problem->m != numbers->likeliest_rows) +
        0.002 * (problem->m == 1 || problem->n == 1);
    if (proposer->readings->count >= READING_LIMIT)
        return;
    if (reading->bias == NONE)
        LIST_ADD(proposer->readings, Reading) = *reading;
    else
        propose_epilogues(proposer);
}

static void propose_placings(Proposer *proposer, const Placings *const placings[OPERAND_COUNT]) {
    Reading *reading = &proposer->reading;
    const int total = placings[0]->count * placings[1]->count * placings[2]->count;
    for (int combination = 0; combination < total; combination++) {
        double score = 0;
        int exact = 0, declared_or_dense = 0;
        reading->fits = true;
        for (int operand = 0, rest = combination; operand < OPERAND_COUNT; operand++) {
            const Placing placing = placings[operand]->list[rest % placings[operand]->count];
            rest /= placings[operand]->count;
            reading->places[operand].ld = placing.ld;
            reading->places[operand].stride = placing.stride;
            reading->fits &= placing.fits;
            score += placing.score - 0.05 * (placing.stride && placing.stride < placing.ld);
            exact += placing.score >= MEANT;
            declared_or_dense += placing.score >= ROOMY;
        }
        reading->explains_arrays = exact == OPERAND_COUNT || (exact == 2 && reading->is_told);
        // Undeclared padding is only believed of all three alike.
        const bool alike = reading->places[0].ld == reading->places[1].ld &&
                           reading->places[1].ld == reading->places[2].ld;
        if (reading->problem.batch > 1 && !reading->places[OPERAND_A].stride &&
            !reading->places[OPERAND_B].stride)
            continue;
        if (reading->explains_arrays ||
            (reading->is_told && reading->fits && (declared_or_dense == OPERAND_COUNT || alike)))
            propose(proposer, score);
    }
}

static void propose_layouts(Proposer *proposer) {
    Problem *problem = &proposer->reading.problem;
    const int orientations = problem->op == OP_GEMM ? 2 : 1;
    Placings placings[OPERAND_COUNT][2];
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        double best = -INFINITY;
        for (int transposed = 0; transposed < orientations; transposed++) {
            placings[operand][transposed] = placings_for(proposer, operand, transposed);
            best = fmax(best, placings[operand][transposed].best);
        }
        if (best < (proposer->reading.is_told ? TOO_LARGE : MEANT))
            return;
    }
    for (int layout = 0; layout < orientations * orientations * orientations; layout++) {
        const bool a = layout & 1, b = layout & 2, c = layout & 4;
        problem->column_major = c;
        problem->a_transposed = a != c;
        problem->b_transposed = b != c;
        propose_placings(proposer,
                         (const Placings *[]){&placings[0][a], &placings[1][b], &placings[2][c]});
    }
}

static Place dense_place(const Reading *reading, Operand operand, int64_t start, int64_t stride) {
    return (Place){reading->places[operand].array, start,
                   problem_matrix(&reading->problem, operand).ld, stride};
}

// The kernel is told where B and C start in the array, which lets each start on a round address.
static void propose_offsets(Proposer *proposer, const int64_t sizes[OPERAND_COUNT]) {
    Reading *reading = &proposer->reading;
    const SizeSet *numbers = &proposer->numbers.sizes;
    for (int pair = 0; pair < numbers->count * numbers->count; pair++) {
        const int64_t starts[] = {0, numbers->values[pair / numbers->count],
                                  numbers->values[pair % numbers->count],
                                  proposer->arrays[OPERAND_A].capacity};
        bool follow = true;
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
            const int64_t gap = starts[operand + 1] - starts[operand] - sizes[operand];
            follow &= gap >= 0 && gap < GAP_LIMIT;
            reading->places[operand] = dense_place(reading, operand, starts[operand], 0);
        }
        reading->fits = reading->explains_arrays = true;
        if (follow)
            propose(proposer, OPERAND_COUNT * ROOMY);
    }
}

// Operands that share an array follow each other, either whole or item by item.
static void propose_joined(Proposer *proposer) {
    Reading *reading = &proposer->reading;
    const Problem *problem = &reading->problem;
    const int joined = reading->places[OPERAND_C].array == reading->places[OPERAND_A].array ? 3 : 2;
    const int64_t sizes[] = {problem->m * (problem->op == OP_GEMM ? problem->k : problem->n),
                             problem->n * (problem->op == OP_GEMM ? problem->k : problem->m),
                             problem->m * problem->n};
    const int64_t item = sizes[0] + sizes[1] + (joined == 3 ? sizes[2] : 0);
    if ((double)item * (double)problem->batch != (double)proposer->arrays[OPERAND_A].capacity ||
        (joined == 2 && sizes[2] * problem->batch != proposer->arrays[OPERAND_C].capacity)) {
        if (joined == 3 && problem->batch == 1 && reading->is_told)
            propose_offsets(proposer, sizes);
        return;
    }
    reading->fits = reading->explains_arrays = true;
    for (int interleaved = 0; interleaved <= (problem->batch > 1); interleaved++) {
        int64_t start = 0;
        for (int operand = 0; operand < OPERAND_COUNT; operand++) {
            reading->places[operand] =
                dense_place(reading, operand, operand < joined ? start : 0,
                            interleaved && operand < joined ? item : sizes[operand]);
            start += sizes[operand] * (interleaved ? 1 : problem->batch);
        }
        propose(proposer, OPERAND_COUNT * EXACT);
    }
}

// Arrays that are indexed from 1 have a spare first row and column. Only the probe can tell them
// from larger matrices with a fault, so they get no credit for their sizes.
static void propose_one_based(const Proposer *proposer) {
    Proposer shifted = *proposer;
    Reading *reading = &shifted.reading;
    Problem *problem = &reading->problem;
    problem->a_transposed = problem->b_transposed = problem->column_major = false;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Matrix matrix = problem_matrix(problem, operand);
        const ArrayClues *array = &proposer->arrays[operand];
        const int64_t ld = array->row_length ? array->row_length : matrix.columns + 1;
        if (ld <= matrix.columns || array->capacity < (matrix.rows + 1) * ld)
            return;
        reading->places[operand] = (Place){reading->places[operand].array, ld + 1, ld, 0};
    }
    reading->fits = true;
    reading->explains_arrays = false;
    propose(&shifted, ROOMY);
}

static void propose_shape(Proposer *proposer, int64_t m, int64_t n, int64_t k) {
    Reading *reading = &proposer->reading;
    Problem *problem = &reading->problem;
    const NumberClues *numbers = &proposer->numbers;
    const bool multiplies = problem->op == OP_GEMM;
    const int64_t sides[] = {m, n, multiplies ? k : n};
    const double room = 8.0 * (double)MAX(proposer->arrays[0].capacity_in_bytes,
                                          MAX(proposer->arrays[1].capacity_in_bytes,
                                              proposer->arrays[2].capacity_in_bytes));
    if (MAX(m, MAX(n, k)) > SIDE_LIMIT || (double)m * (double)n * (double)problem->batch > room ||
        (double)k * (double)MAX(m, n) > room)
        return;
    *problem = (Problem){.op = problem->op, .m = m, .n = n, .k = k, .batch = problem->batch};
    int given = 0, constant = 0;
    for (int i = 0; i < COUNT_OF(sides); i++) {
        given += sizes_have(&numbers->sizes, sides[i]) || (!multiplies && m == 1 && i == 0);
        constant += sizes_have(&numbers->constants, sides[i]);
    }
    // Constants, which include tiles, count only in a kernel that is given no size.
    reading->is_told =
        problem->batch == 1 && !numbers->sizes.count
            ? constant == COUNT_OF(sides)
            : given == COUNT_OF(sides) &&
                  (problem->batch == 1 || sizes_have(&numbers->sizes, problem->batch));
    if (reading->places[OPERAND_A].array == reading->places[OPERAND_B].array)
        propose_joined(proposer);
    else
        propose_layouts(proposer);
    if (proposer->may_count_from_one && reading->is_told && problem->batch == 1)
        propose_one_based(proposer);
}

static void propose_shapes(Proposer *proposer) {
    Problem *problem = &proposer->reading.problem;
    const SizeSet *batches = &proposer->numbers.batches;
    for (int i = 0; i < (problem->op == OP_GEMM ? batches->count : 1); i++) {
        problem->batch = batches->values[i];
        if (problem->batch > proposer->arrays[OPERAND_C].capacity)
            continue;
        const SizeSet sides =
            possible_sides(proposer->arrays, &proposer->numbers, &proposer->reading);
        for (int m = 0; m < sides.count; m++)
            for (int n = 0; n < sides.count; n++)
                for (int k = 0; k < (problem->op == OP_GEMM ? sides.count : 1); k++)
                    propose_shape(proposer, sides.values[m], sides.values[n],
                                  problem->op == OP_GEMM ? sides.values[k] : 1);
    }
}

// A pointer into the middle of its array marks either a part of it or a slip.
static void propose_arrays(Proposer *proposer, int a, int b, int addend, int bias) {
    const int arrays[] = {a, b, proposer->pipeline->output};
    bool has_lead = false;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        proposer->arrays[operand] = array_clues(proposer->pipeline, arrays[operand]);
        has_lead |= proposer->arrays[operand].lead;
    }
    proposer->reading.addend = addend;
    proposer->reading.bias = bias;
    for (int from_lead = 0; from_lead <= has_lead; from_lead++) {
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            proposer->reading.places[operand] = (Place){
                .array = arrays[operand], .start = from_lead * proposer->arrays[operand].lead};
        propose_shapes(proposer);
    }
}

static bool may_be_bias(const Pipeline *pipeline, const Array *array) {
    return array->type.kind == VALUE_REAL && !array->is_fixed && !array->lead &&
           value_types_equal(array->type, pipeline->arrays[pipeline->output].type) &&
           mentions(pipeline->program->source, TOPIC_BIAS);
}

// One such loop may be the kernel's slip. The host needs two more, to fill a matrix to match.
static bool has_loops_from_one(const char *source) {
    const Tokens tokens = tokens_of_file(source);
    const int count = count_loops_from_one(tokens.list, tokens.list + tokens.count);
    free(tokens.list);
    return count >= 3;
}

void readings_propose(const Pipeline *pipeline, Op op, bool sweep, List *readings) {
    Proposer proposer = {pipeline, number_clues(pipeline), .sweep = sweep, .readings = readings};
    proposer.reading.problem.op = op;
    proposer.has_heads = mentions(pipeline->program->source, TOPIC_HEADS);
    proposer.may_count_from_one = has_loops_from_one(pipeline->program->source);
    proposer.pieces = pipeline_pieces(pipeline);
    proposer.may_rectify = mentions(pipeline->program->source, TOPIC_RELU);
    const int *inputs = pipeline->inputs, count = pipeline->input_count;
    if (count == 0)
        propose_arrays(&proposer, pipeline->output, pipeline->output, NONE, NONE);
    if (count == 1)
        propose_arrays(&proposer, inputs[0], inputs[0], NONE, NONE);
    if (count == 1 && op == OP_ADD)
        propose_arrays(&proposer, pipeline->output, inputs[0], NONE, NONE);
    for (int a = 0; a < count; a++)
        for (int b = a + 1; b < count; b++) {
            propose_arrays(&proposer, inputs[a], inputs[b], NONE, NONE);
            if (count != OPERAND_COUNT || op != OP_GEMM)
                continue;
            const int third = inputs[OPERAND_COUNT - a - b];
            propose_arrays(&proposer, inputs[a], inputs[b], third, NONE);
            if (may_be_bias(pipeline, &pipeline->arrays[third]))
                propose_arrays(&proposer, inputs[a], inputs[b], NONE, third);
        }
}
