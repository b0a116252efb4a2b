// The `cpu` kernel: the triple loop, one tile of C to a thread at a time. Each step along K widens
// a panel of A and of B to the sum type, so that the inner loop vectorises for any type and layout.
#include "lib/base/kinds.h"
#include "tool/base/simd.h"
#include "tool/base/watch.h"
#include "tool/check/complex_allowance.h"
#include "tool/check/groups.h"
#include "tool/machine/cpu/cpu.h"

#include <stdlib.h>

#define TILE_SIDE_LIMIT 4096

typedef struct {
    Runner runner;
    Problem problem;
    Tile tile; // of the real product
    Format in, out, sum;
} CpuRunner;

// Dense, in the sum type.
typedef struct {
    void *a, *b, *c;
} Panels;

#define DEFINE_MULTIPLY(name, Sum)                                                                 \
    FOR_EACH_VECTOR_UNIT static void name(Panels panels, Tile size) {                              \
        typedef Sum Element;                                                                       \
        const Element *restrict a = panels.a, *restrict b = panels.b;                              \
        Element *restrict c = panels.c;                                                            \
        for (int i = 0; i < size.m; i++)                                                           \
            for (int k = 0; k < size.k; k++)                                                       \
                for (int j = 0; j < size.n; j++)                                                   \
                    c[i * size.n + j] += a[i * size.k + k] * b[k * size.n + j];                    \
    }

DEFINE_MULTIPLY(multiply_f64, double)
DEFINE_MULTIPLY(multiply_f32, float)
DEFINE_MULTIPLY(multiply_i32, uint32_t)

static void load_panel(const CpuRunner *self, const Factors *factors, Operand operand,
                       Position corner, int rows, int columns, void *panel) {
    const Matrix matrix = problem_matrix(&self->problem, operand);
    const int bytes = self->in.bytes;
    const bool is_plain = !problem_kinds(&self->problem);
    for (int64_t i = 0; i < rows; i++) {
        const int64_t start = matrix_index(matrix, corner.item, corner.row + i, corner.column);
        if (is_plain && bytes == self->sum.bytes && !matrix.transposed) {
            memcpy((char *)panel + i * columns * bytes,
                   (const char *)factors->at[operand] + start * bytes, (size_t)columns * bytes);
            continue;
        }
        for (int64_t j = 0; j < columns; j++)
            element_store(
                self->sum, panel, i * columns + j,
                is_plain ? element_load(self->in, factors->at[operand],
                                        start + j * (matrix.transposed ? matrix.ld : 1))
                         : factor_at(factors, operand,
                                     (Position){corner.item, corner.row + i, corner.column + j}));
    }
}

static double finish(const CpuRunner *self, Operands operands, Position at, double value) {
    const Epilogue epilogue = self->problem.epilogue;
    if (epilogue == EPILOGUE_NONE)
        return value;
    return activated(epilogue,
                     value + element_load(self->out, operands.bias,
                                          self->problem.column_major ? at.row : at.column));
}

static void store_result(const CpuRunner *self, Operands operands, Matrix c, Position at,
                         double sum) {
    const int64_t index = matrix_index(c, at.item, at.row, at.column);
    const double old =
        operands.beta != 0 ? element_load(self->out, operands.at[OPERAND_C], index) : 0;
    double value = finish(self, operands, at, operands.alpha * sum + operands.beta * old);
    if (format_is_integer(self->out)) {
        const uint32_t wrapped = (uint32_t)((int64_t)operands.alpha * (int64_t)sum) +
                                 (uint32_t)((int64_t)operands.beta * (int64_t)old);
        value = self->problem.out == TYPE_FOLD8 ? wrapped + (wrapped >> 8) : wrapped;
    }
    element_store(self->out, operands.at[OPERAND_C], index, value);
}

static void store_complex(const CpuRunner *self, Operands operands, Matrix c, Position at,
                          Parts sum) {
    const int64_t index = 2 * matrix_index(c, at.item, at.row, at.column);
    Parts old = {0};
    for (int part = 0; part < 2 && problem_reads_c(&self->problem); part++)
        old.of[part] = element_load(self->out, operands.at[OPERAND_C], index + part);
    for (int part = 0; part < 2; part++)
        element_store(self->out, operands.at[OPERAND_C], index + part,
                      part_of_product(operands.alpha, operands.alpha_imag, sum, part) +
                          part_of_product(operands.beta, operands.beta_imag, old, part));
}

// The rows must all be in the factors' group.
static void compute_rows(const CpuRunner *self, Operands operands, const Factors *factors,
                         Position corner, int rows, Panels panels) {
    const Problem *problem = &self->problem;
    const bool adds = problem->op == OP_ADD;
    const int parts = element_parts(problem);
    Tile size = {rows, (int)MIN(self->tile.n, real_width(problem) - corner.column), 0};
    memset(panels.c, 0, (size_t)size.m * size.n * self->sum.bytes);
    for (int64_t k = 0; !adds && k < real_depth(problem); k += self->tile.k) {
        size.k = (int)MIN(self->tile.k, real_depth(problem) - k);
        load_panel(self, factors, OPERAND_A, (Position){corner.item, corner.row, k}, size.m, size.k,
                   panels.a);
        load_panel(self, factors, OPERAND_B, (Position){corner.item, k, corner.column}, size.k,
                   size.n, panels.b);
        (format_is_integer(self->sum) ? multiply_i32
         : self->sum.bytes == 8       ? multiply_f64
                                      : multiply_f32)(panels, size);
    }
    if (adds) {
        load_panel(self, factors, OPERAND_A, corner, size.m, size.n, panels.a);
        load_panel(self, factors, OPERAND_B, corner, size.m, size.n, panels.c);
    }
    const Matrix c = problem_matrix(problem, OPERAND_C);
    for (int i = 0; i < size.m; i++) {
        for (int j = 0; j < size.n; j += parts) {
            const int index = i * size.n + j;
            const double sum = element_load(self->sum, panels.c, index);
            if (parts == 2)
                store_complex(self, operands, c,
                              (Position){corner.item, corner.row + i, (corner.column + j) / 2},
                              (Parts){{sum, element_load(self->sum, panels.c, index + 1)}});
            else
                store_result(self, operands, c,
                             (Position){corner.item, corner.row + i, corner.column + j},
                             sum + (adds ? element_load(self->sum, panels.a, index) : 0));
        }
    }
}

static void compute_tile(const CpuRunner *self, Operands operands, Position corner, Panels panels) {
    const Problem *problem = &self->problem;
    const Band tile = {corner.item, 1, corner.row, MIN(self->tile.m, problem->m - corner.row)};
    Factors factors = operands_factors(problem, operands);
    for (; factors.group < group_count(problem); factors.group++) {
        const Band band = band_in_group(problem, operands.group_ends, tile, factors.group);
        if (band.rows)
            compute_rows(self, operands, &factors,
                         (Position){corner.item, band.first_row, corner.column}, (int)band.rows,
                         panels);
    }
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    (void)why;
    const CpuRunner *self = (CpuRunner *)runner;
    const Tile tile = self->tile;
    const Matrix tiles = dense_matrix(CEIL_DIV(self->problem.m, tile.m),
                                      CEIL_DIV(real_width(&self->problem), tile.n), false);
    const int64_t count = self->problem.batch * tiles.rows * tiles.columns;
    const size_t bytes = self->sum.bytes;
#pragma omp parallel if (count > 1 && problem_flops(&self->problem) > PARALLEL_THRESHOLD)
    {
        const Panels panels = {allocate(bytes * tile.m * MAX(tile.k, tile.n)),
                               allocate(bytes * tile.k * tile.n),
                               allocate(bytes * tile.m * tile.n)};
#pragma omp for schedule(static)
        for (int64_t index = 0; index < count; index++) {
            const Position at = matrix_position(tiles, index);
            compute_tile(self, operands, (Position){at.item, at.row * tile.m, at.column * tile.n},
                         panels);
        }
        free(panels.a);
        free(panels.b);
        free(panels.c);
    }
    return true;
}

static void destroy(Runner *runner) {
    free(runner);
}

Runner *cpu_runner(const Problem *problem, Tile *tile, Reason *why) {
    *tile = (Tile){tile->m ? tile->m : 64, tile->n ? tile->n : 128,
                   tile->k   ? tile->k
                   : tile->m ? tile->m
                             : 64};
    if (MAX(tile->m, MAX(tile->n, tile->k)) > TILE_SIDE_LIMIT) {
        refuse(why, "a side of the tile is over the limit of %d", TILE_SIDE_LIMIT);
        return NULL;
    }
    CpuRunner *self = allocate(sizeof *self);
    const int parts = element_parts(problem);
    const Tile used = {(int)MIN(tile->m, problem->m), parts * (int)MIN(tile->n, problem->n),
                       parts * (int)MIN(tile->k, problem->k)};
    *self = (CpuRunner){.runner = {.launch = launch, .destroy = destroy},
                        .problem = *problem,
                        .tile = used,
                        .in = type_info(problem->type)->format,
                        .out = type_info(problem->out)->format,
                        .sum = type_info(type_info(problem->type)->sum)->format};
    return &self->runner;
}
