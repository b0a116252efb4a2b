// Hypotheses about where the kernel takes its elements from, and where it puts them.
#include "tool/diagnose/inquiry.h"

#include <inttypes.h>

// How a kernel may address one matrix.
typedef struct {
    Operand source;
    bool transposed;
    int64_t pitch, item_step;
} Access;

typedef struct {
    Access of[OPERAND_COUNT];
} Layout;

#define ACCESS_LIMIT 24
// Beyond this, only one matrix at a time is supposed to be mistaken.
#define LONGEST_COMBINED_SUM (1 << 14)

static Access right_access(const Problem *problem, Operand operand) {
    const Matrix matrix = problem_matrix(problem, operand);
    return (Access){operand, matrix.transposed, matrix.ld, matrix.stride};
}

// The right one comes first, then its plain transpose.
static int possible_accesses(const Problem *problem, Operand operand, Access *accesses) {
    const Access right = right_access(problem, operand);
    const Matrix matrix = problem_matrix(problem, operand);
    const int64_t pitches[] = {right.pitch,
                               matrix_lines(matrix),
                               problem->m,
                               problem->n,
                               problem->k,
                               problem_matrix(problem, (operand + 1) % OPERAND_COUNT).ld,
                               problem_matrix(problem, (operand + 2) % OPERAND_COUNT).ld};
    int count = 0;
    for (int i = 0; i < COUNT_OF(pitches); i++) {
        bool repeated = false;
        for (int earlier = 0; earlier < i; earlier++)
            repeated |= pitches[earlier] == pitches[i];
        for (int flip = 0; flip < 2 && !repeated; flip++)
            accesses[count++] =
                (Access){operand, right.transposed != flip, pitches[i], right.item_step};
    }
    if (operand == OPERAND_C)
        return count;
    accesses[count] = right;
    accesses[count++].source = operand == OPERAND_A ? OPERAND_B : OPERAND_A;
    for (Operand other = 0; other <= OPERAND_COUNT + 1 && problem->batch > 1; other++) {
        accesses[count] = right;
        accesses[count].item_step = other == OPERAND_COUNT ? 0
                                    : other > OPERAND_COUNT
                                        ? matrix.rows * matrix.columns
                                        : right_access(problem, other).item_step;
        count += accesses[count].item_step != right.item_step;
    }
    return count;
}

static double load(const Run *run, Access access, int64_t item, int64_t row, int64_t column) {
    return run_input(run, access.source,
                     item * access.item_step + (access.transposed ? column * access.pitch + row
                                                                  : row * access.pitch + column));
}

static double sum_under(const Run *run, const Layout *layout, Position at) {
    const Access a = layout->of[OPERAND_A], b = layout->of[OPERAND_B];
    if (run->inputs.problem.op == OP_ADD)
        return load(run, a, at.item, at.row, at.column) + load(run, b, at.item, at.row, at.column);
    double sum = 0;
    for (int64_t k = 0; k < run->inputs.problem.k; k++)
        sum = run_add_product(run, sum, load(run, a, at.item, at.row, k),
                              load(run, b, at.item, k, at.column));
    return sum;
}

// With too short a pitch, several elements land on one place, and any of them may come last.
static bool explains(const Run *run, const Layout *layout, int64_t index) {
    const Problem *problem = &run->inputs.problem;
    const Access c = layout->of[OPERAND_C];
    const int64_t lines = c.transposed ? problem->n : problem->m;
    const int64_t length = c.transposed ? problem->m : problem->n;
    const Position own = c_position(problem, index);
    const int64_t item = own.item,
                  offset = matrix_index(problem_matrix(problem, OPERAND_C), 0, own.row, own.column);
    int64_t line = MIN(offset / c.pitch, lines - 1);
    for (int tries = 0; tries < 8 && line >= 0 && offset - line * c.pitch < length;
         tries++, line--) {
        const int64_t along = offset - line * c.pitch;
        const Position at = {item, c.transposed ? along : line, c.transposed ? line : along};
        if (run_holds(run, index, sum_under(run, layout, at)))
            return true;
    }
    return false;
}

static const char *side_name(const Problem *problem, int64_t size) {
    static const char *const names[] = {"K", "N", "M", "lda", "ldb", "ldc"};
    const int64_t sizes[] = {problem->k, problem->n, problem->m,
                             problem_matrix(problem, OPERAND_A).ld,
                             problem_matrix(problem, OPERAND_B).ld};
    int i = 0;
    while (i < COUNT_OF(sizes) && sizes[i] != size)
        i++;
    return names[i];
}

// The whole matrix that lies the way that the access goes.
static Matrix taken_as(const Problem *problem, Operand operand, Access access) {
    const Matrix matrix = problem_matrix(problem, operand);
    return access.transposed == matrix.transposed
               ? matrix
               : dense_matrix(matrix.rows, matrix.columns, access.transposed);
}

// Notes how one matrix is mistaken.
static void describe_access(const Problem *problem, Operand operand, Access access, Fault fault,
                            Findings *findings) {
    const Access right = right_access(problem, operand);
    const Matrix taken = taken_as(problem, operand, access);
    const char name = (char)('A' + operand);
    if (access.source != operand)
        note_evidence(findings, fault, "it reads %c where it needs %c", 'A' + access.source, name);
    if (access.item_step != right.item_step)
        note_evidence(findings, fault,
                      "the batch's matrices %c are taken %" PRId64 " elements apart, not %" PRId64,
                      name, access.item_step, right.item_step);
    if (access.transposed != right.transposed && operand == OPERAND_C)
        note_evidence(findings, fault, "C holds the transpose of the result");
    else if (access.transposed != right.transposed)
        note_evidence(findings, fault, "%c is read as its transpose", name);
    if (access.pitch != taken.ld)
        note_evidence(findings, fault,
                      "the %s of %c are taken %" PRId64 " elements apart (%s), not %" PRId64
                      " (%s)",
                      access.transposed ? "columns" : "rows", name, access.pitch,
                      side_name(problem, access.pitch), taken.ld, side_name(problem, taken.ld));
}

static void describe_layout(const Problem *problem, const Layout *layout, Findings *findings) {
    int flips = 0;
    bool dense = true; // every matrix is addressed as some whole matrix of its shape
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Access access = layout->of[operand], right = right_access(problem, operand);
        const Matrix taken = taken_as(problem, operand, access);
        flips += access.transposed != right.transposed;
        dense &= access.pitch == taken.ld && access.item_step == right.item_step;
    }
    const Access a = layout->of[OPERAND_A], b = layout->of[OPERAND_B];
    const bool swapped = a.source == OPERAND_B && b.source == OPERAND_A;
    // Where all three are turned, the order is meant, and the slip is in a stride.
    const bool in_other_order = flips == OPERAND_COUNT && !dense && !swapped;
    const Fault fault =
        (flips && !in_other_order) || swapped ? FAULT_TRANSPOSED : FAULT_WRONG_INDEX;
    if (in_other_order) {
        Problem turned = *problem;
        turned.column_major = !problem->column_major;
        memset(turned.storage, 0, sizeof turned.storage);
        note_evidence(findings, fault, "the matrices are taken as %s-major",
                      turned.column_major ? "column" : "row");
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            describe_access(&turned, operand, layout->of[operand], fault, findings);
        note_cause(findings, fault, "the wrong size in that index or leading dimension");
    } else if (swapped || (dense && flips == OPERAND_COUNT)) {
        const bool square = problem->m == problem->n && problem->n == problem->k;
        note_evidence(findings, fault, "%s",
                      square || swapped       ? "the result is B x A, not A x B"
                      : problem->column_major ? "all three matrices are taken as row-major"
                                              : "all three matrices are taken as column-major");
        note_cause(findings, fault,
                   "A and B have changed places, or the kernel is %s-major, which comes to the "
                   "same; for such a kernel give --order %s",
                   problem->column_major ? "row" : "column", problem->column_major ? "row" : "col");
    } else {
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            describe_access(problem, operand, layout->of[operand], fault, findings);
        if (flips && dense && layout->of[OPERAND_C].transposed == problem->column_major)
            note_cause(
                findings, fault,
                "row and column are swapped in that index; if it is meant, give --layout %c%c",
                a.transposed != problem->column_major ? 't' : 'n',
                b.transposed != problem->column_major ? 't' : 'n');
        else
            note_cause(
                findings, fault, "%s",
                flips ? "row and column are swapped in that index"
                      : "the wrong size or pointer in that index, which square test matrices hide");
    }
    note_root(findings, fault);
}

bool fits_other_layout(const Run *run, const Suspects *wrong, Findings *findings) {
    // Any layout that leads out of a matrix would explain sums of nothing.
    int empty = 0;
    while (empty < wrong->count && run_holds(run, wrong->indices[empty], 0))
        empty++;
    if (empty == wrong->count)
        return false;
    const Problem *problem = &run->inputs.problem;
    Access accesses[OPERAND_COUNT][ACCESS_LIMIT];
    int counts[OPERAND_COUNT];
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        counts[operand] = possible_accesses(problem, operand, accesses[operand]);
    // The fewest mistakes first.
    for (int mistakes = 1; mistakes <= (problem->k > LONGEST_COMBINED_SUM ? 1 : OPERAND_COUNT) &&
                           suspects_suffice(wrong, problem);
         mistakes++)
        for (int guess = 0; guess < counts[0] * counts[1] * counts[2]; guess++) {
            const int a = guess % counts[0], b = guess / counts[0] % counts[1];
            const int c = guess / counts[0] / counts[1];
            const Layout layout = {{accesses[0][a], accesses[1][b], accesses[2][c]}};
            int fits = 0;
            if ((a > 0) + (b > 0) + (c > 0) != mistakes)
                continue;
            while (fits < wrong->count && explains(run, &layout, wrong->indices[fits]))
                fits++;
            if (fits == wrong->count) {
                describe_layout(problem, &layout, findings);
                return true;
            }
        }
    return false;
}

// Fills one operand with ones at position k of every sum, and zeros elsewhere.
static void select_term(const Run *run, Operand operand, int64_t k) {
    const Problem *problem = &run->inputs.problem;
    const Matrix matrix = problem_matrix(problem, operand);
    const bool is_a = operand == OPERAND_A;
    run_fill_constant(run, operand, 0);
    for (int64_t item = 0; item < problem->batch && problem->op == OP_GEMM; item++)
        for (int64_t line = 0; line < (is_a ? matrix.rows : matrix.columns); line++)
            element_store(run->inputs.in, run->at[operand],
                          matrix_index(matrix, item, is_a ? line : k, is_a ? k : line), 1);
}

// Learns which element of `traced` enters term k of each suspect, by filling it with the digits of
// its own indices. The index is negative unless exactly one does.
static void trace(Inquiry *inquiry, const Suspects *suspects, Operand traced, int64_t k,
                  int64_t indices[SUSPECT_LIMIT]) {
    const Run *probe = &inquiry->probe;
    const double alpha = probe->inputs.problem.alpha;
    const int64_t count = problem_span(inquiry->problem, traced);
    const int bits = probe->inputs.in.bytes == 1 ? 4 : 8;
    select_term(probe, traced == OPERAND_A ? OPERAND_B : OPERAND_A, k);
    run_fill_constant(probe, OPERAND_C, 0);
    run_fill_constant(probe, traced, 1);
    inquiry_probe(inquiry, 0);
    for (int i = 0; i < suspects->count; i++)
        indices[i] = values_agree(run_got(probe, suspects->indices[i]), alpha) ? 0 : -1;
    for (int shift = 0; (count - 1) >> shift; shift += bits) {
#pragma omp parallel for if (count > 1 << 18)
        for (int64_t i = 0; i < count; i++)
            element_store(probe->inputs.in, probe->at[traced], i, (i >> shift) % (1 << bits));
        inquiry_probe(inquiry, 0);
        for (int i = 0; i < suspects->count; i++) {
            const double got = run_got(probe, suspects->indices[i]) / alpha, digit = rint(got);
            const bool sound =
                indices[i] >= 0 && values_agree(got, digit) && digit >= 0 && digit < 1 << bits;
            indices[i] = sound ? indices[i] + ((int64_t)digit << shift) : -1;
        }
    }
}

// The index in `operand` of the factor of term k in that element of C.
static int64_t due_factor(const Problem *problem, Operand operand, int64_t element, int64_t k) {
    Position at = c_position(problem, element);
    if (problem->op == OP_GEMM)
        *(operand == OPERAND_A ? &at.column : &at.row) = k;
    return matrix_index(problem_matrix(problem, operand), at.item, at.row, at.column);
}

bool traces_wrong_factor(Inquiry *inquiry, const Suspects *wrong) {
    const Problem *problem = inquiry->problem;
    // Past the first tile, and not at the start of one.
    const int64_t k = MIN(problem->k / 2 | 1, problem->k - 1);
    for (int operand = OPERAND_B; operand >= OPERAND_A; operand--) {
        int64_t indices[SUSPECT_LIMIT];
        int misled = 0, first = 0;
        trace(inquiry, wrong, operand, k, indices);
        for (int i = 0; i < wrong->count; i++)
            if (indices[i] >= 0 && indices[i] < problem_span(problem, operand) &&
                indices[i] != due_factor(problem, operand, wrong->indices[i], k) && !misled++)
                first = i;
        // A slip leaves some factors where they belong, such as those on a tile's diagonal.
        if (!misled || 2 * misled < wrong->count)
            continue;
        const int64_t element = wrong->indices[first];
        note_evidence(
            inquiry->findings, FAULT_WRONG_INDEX, "in %s, %s takes the place of %s",
            element_name(problem, OPERAND_C, element).text,
            element_name(problem, operand, indices[first]).text,
            element_name(problem, operand, due_factor(problem, operand, element, k)).text);
        note_cause(inquiry->findings, FAULT_WRONG_INDEX,
                   "a slip in an index, into a matrix or a shared tile: x for y, or a missing "
                   "offset. The two positions show which coordinate is off");
        return true;
    }
    return false;
}
