#include "tool/measure/oracle.h"

#include "tool/base/watch.h"

#include <stdlib.h>

// Up to these, the triple loop checks every element in about a tenth of a second.
#define TRIPLE_LOOP_FLOPS 0x1p31
#define TRIPLE_LOOP_ELEMENTS (1 << 22)
// Beyond this K, fewer rows and columns are sampled.
#define LONG_K 65536

bool oracle_next_band(const Workbench *bench, Band *band) {
    const Problem *problem = &bench->request.problem;
    const int64_t done = (band_start(problem, *band) + band_elements(problem, *band)) / problem->n;
    const int64_t room = bench->band_limit / problem->n, item = done / problem->m,
                  row = done % problem->m;
    *band = (Band){item, MIN(MAX(room / problem->m, 1), problem->batch - item), row,
                   MIN(room, problem->m - row)};
    return item < problem->batch;
}

// The triple loop on operands that are on the machine. The sums come from malloc().
static Sums *triple_loop_on_host(const Machine *machine, ReferenceJob job) {
    const size_t a_bytes = problem_bytes(&job.problem, OPERAND_A),
                 b_bytes = problem_bytes(&job.problem, OPERAND_B);
    char *operands = allocate(a_bytes + b_bytes);
    machine->copy(operands, job.a, a_bytes);
    machine->copy(operands + a_bytes, job.b, b_bytes);
    job.a = operands;
    job.b = operands + a_bytes;
    job.sums = allocate(band_elements(&job.problem, job.band) * sizeof(Sums));
    cpu_reference(&job);
    free(operands);
    return job.sums;
}

// Up to `limit` indices: the first, the last, and one at random from each equal stretch between.
static int64_t pick(int64_t first, int64_t count, int64_t limit, int64_t picked[SAMPLE_SIDE]) {
    const int64_t picks = MIN(count, limit), stretch = count / picks;
    for (int64_t i = 0; i < picks; i++)
        picked[i] = first + i * stretch + (int64_t)(scramble(i + count) % stretch);
    picked[0] = first;
    picked[picks - 1] = first + count - 1;
    return picks;
}

static bool sums_agree(const ReferenceJob *job, Sums left, Sums right) {
    if (format_is_integer(job->format))
        return (uint32_t)(int64_t)left.sum == (uint32_t)(int64_t)right.sum;
    if (!isfinite(left.sum) || !isfinite(left.magnitude))
        return left.sum == right.sum || (isnan(left.sum) && isnan(right.sum));
    // The worst case of f64 sums in two orders.
    const double bound = (double)job->problem.k * (0x1p-51 * left.magnitude + 0x1p-1070);
    return fabs(left.sum - right.sum) <= bound && fabs(left.magnitude - right.magnitude) <= bound;
}

static void check_sample(const Machine *machine, const ReferenceJob *job) {
    Sample sample = {.from = *job, .to = *job};
    Problem *small = &sample.to.problem;
    const int64_t side = small->k > LONG_K ? 4 : SAMPLE_SIDE;
    small->a_transposed = small->b_transposed = small->column_major = false;
    memset(small->storage, 0, sizeof small->storage);
    small->batch = pick(job->band.first_item, job->band.items, 3, sample.items);
    small->m = pick(job->band.first_row, job->band.rows, side, sample.rows);
    small->n = pick(0, job->problem.n, side, sample.columns);
    sample.to.band = (Band){0, small->batch, 0, small->m};

    const int64_t count = band_elements(small, sample.to.band);
    const size_t sums_bytes = count * sizeof(Sums), a_bytes = problem_bytes(small, OPERAND_A);
    char *memory = machine->allocate(sums_bytes + a_bytes + problem_bytes(small, OPERAND_B));
    sample.to.sums = (Sums *)memory;
    sample.to.a = memory + sums_bytes;
    sample.to.b = memory + sums_bytes + a_bytes;
    machine->gather(&sample);

    Sums *got = allocate(sums_bytes), *expected = triple_loop_on_host(machine, sample.to);
    machine->copy(got, sample.to.sums, sums_bytes);
    for (int64_t i = 0; i < count; i++)
        if (!sums_agree(job, expected[i], got[i]))
            machine_failed(
                "the GPU's reference gave %.17g where the triple loop gave %.17g; try --verify cpu",
                got[i].sum, expected[i].sum);
    free(got);
    free(expected);
    machine->release(memory);
}

static bool suits_triple_loop(const Problem *problem) {
    int64_t elements = 0;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        elements += MAX(problem_elements(problem, operand), problem_span(problem, operand));
    return problem_flops(problem) <= TRIPLE_LOOP_FLOPS && elements <= TRIPLE_LOOP_ELEMENTS;
}

const Sums *oracle_sums(Workbench *bench, Pass pass, Operands operands, Band band) {
    const Machine *machine = bench->machine;
    const Problem *problem = &bench->request.problem;
    HeldReference *held = &bench->references[pass];
    if (!memcmp(&held->band, &band, sizeof band))
        return held->sums;
    if (!held->sums)
        held->sums = machine->allocate(bench->band_limit * sizeof(Sums));

    const ReferenceJob job = {*problem,
                              type_info(problem->type)->format,
                              operands.at[OPERAND_A],
                              operands.at[OPERAND_B],
                              band,
                              held->sums};
    if (!machine->reference) {
        cpu_reference(&job);
    } else if (bench->request.verify == VERIFY_CPU || suits_triple_loop(problem)) {
        Sums *sums = triple_loop_on_host(machine, job);
        machine->copy(held->sums, sums, band_elements(problem, band) * sizeof(Sums));
        free(sums);
    } else {
        machine->reference(&job);
        check_sample(machine, &job);
    }
    held->band = band;
    return held->sums;
}
