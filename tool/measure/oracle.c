#include "tool/measure/oracle.h"

#include "tool/base/watch.h"
#include "tool/check/checker.h"
#include "tool/check/groups.h"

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

static void triple_loop(const ReferenceJob *job, const int32_t *group_ends) {
    for (int group = 0; group < group_count(&job->factors.problem); group++) {
        const ReferenceJob part = job_in_group(job, group_ends, group);
        if (part.band.rows)
            cpu_reference(&part);
    }
}

// The triple loop on factors that are on the machine. The sums come from malloc().
static Sums *triple_loop_on_host(const Workbench *bench, ReferenceJob job) {
    Factors *factors = &job.factors;
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        factors->at[operand] = machine_download(bench->machine, factors->at[operand],
                                                problem_bytes(&factors->problem, operand));
        factors->scales[operand] =
            machine_download(bench->machine, factors->scales[operand],
                             problem_scale_bytes(&factors->problem, operand));
    }
    job.sums = allocate(band_bytes(&factors->problem, job.band));
    triple_loop(&job, bench->group_ends);
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        free((void *)factors->at[operand]);
        free((void *)factors->scales[operand]);
    }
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

bool oracle_sums_agree(const ReferenceJob *job, Sums expected, Sums got) {
    if (format_is_integer(job->factors.format))
        return (uint32_t)(int64_t)expected.sum == (uint32_t)(int64_t)got.sum;
    if (!isfinite(expected.sum) || !isfinite(expected.magnitude))
        return expected.sum == got.sum || (isnan(expected.sum) && isnan(got.sum));
    // The worst cases of two f64 sums, or of paired f32 sums, whose magnitude is a plain one.
    const double count = (double)real_depth(&job->factors.problem);
    const bool in_f64 = job->factors.format.bytes == 8;
    const double lost = count * (in_f64 ? 0x1p-1070 : 0x1p-200);
    const double share =
        count * 0x1p-51 + (in_f64 ? 0 : 0x1p-35 + fmin(count, REFERENCE_SLICE_LIMIT) * 0x1p-42);
    return fabs(expected.sum - got.sum) <=
               (job->is_whole ? 0 : share * expected.magnitude + lost) &&
           fabs(expected.magnitude - got.magnitude) <=
               (in_f64 ? share : 0x1p-12) * expected.magnitude + lost;
}

static void check_sample(const Workbench *bench, const ReferenceJob *job) {
    const Machine *machine = bench->machine;
    const Problem *problem = &job->factors.problem;
    const Type type = problem->scaling ? TYPE_F32 : type_part(problem->type);
    Sample sample = {.from = *job, .to.factors.format = type_info(type)->format};
    Problem *small = &sample.to.factors.problem;
    *small = (Problem){.op = problem->op, .type = type, .out = type, .k = real_depth(problem)};
    const int64_t side = small->k > LONG_K ? 4 : SAMPLE_SIDE;
    small->batch = pick(job->band.first_item, job->band.items, 3, sample.items);
    small->m = pick(job->band.first_row, job->band.rows, side, sample.rows);
    small->n = pick(0, real_width(problem), side, sample.columns);
    sample.to.band = (Band){0, small->batch, 0, small->m};

    const int64_t count = band_elements(small, sample.to.band);
    const size_t sums_bytes = count * sizeof(Sums), a_bytes = problem_bytes(small, OPERAND_A);
    char *memory = machine->allocate(sums_bytes + a_bytes + problem_bytes(small, OPERAND_B));
    sample.to.sums = (Sums *)memory;
    sample.to.factors.at[OPERAND_A] = memory + sums_bytes;
    sample.to.factors.at[OPERAND_B] = memory + sums_bytes + a_bytes;
    machine->gather(&sample);

    Sums *expected = triple_loop_on_host(bench, sample.to);
    Sums *got = machine_download(machine, sample.to.sums, sums_bytes);
    for (int64_t i = 0; i < count; i++)
        if (!oracle_sums_agree(job, expected[i], got[i]))
            machine_failed(
                "the GPU's reference gave %.17g where the triple loop gave %.17g; try --verify cpu",
                got[i].sum, expected[i].sum);
    free(got);
    free(expected);
    machine->release(memory);
}

static bool has_row(Band band, int64_t row) {
    return row >= band.first_row && row < band.first_row + band.rows;
}

// Of several groups, those that have the band's first, middle and last rows are sampled.
static void reference_on_machine(const Workbench *bench, const ReferenceJob *job) {
    const int64_t first = job->band.first_row, last = first + job->band.rows - 1;
    for (int group = 0; group < group_count(&job->factors.problem); group++) {
        const ReferenceJob part = job_in_group(job, bench->group_ends, group);
        if (part.band.rows)
            bench->machine->reference(&part);
        if (has_row(part.band, first) || has_row(part.band, (first + last) / 2) ||
            has_row(part.band, last))
            check_sample(bench, &part);
    }
}

static bool suits_triple_loop(const Problem *problem) {
    int64_t elements = 0;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        elements += MAX(problem_elements(problem, operand), problem_span(problem, operand));
    return problem_flops(problem) <= TRIPLE_LOOP_FLOPS && elements <= TRIPLE_LOOP_ELEMENTS;
}

Sums *oracle_sums_on_host(const Workbench *bench, Operands operands, Band band) {
    return triple_loop_on_host(
        bench, (ReferenceJob){.factors = operands_factors(&bench->request.problem, operands),
                              .band = band});
}

static void make_reference(const Workbench *bench, const ReferenceJob *job) {
    const Problem *problem = &job->factors.problem;
    if (!bench->machine->reference) {
        triple_loop(job, bench->group_ends);
    } else if (bench->request.verify == VERIFY_CPU || suits_triple_loop(problem)) {
        Sums *sums = triple_loop_on_host(bench, *job);
        bench->machine->copy(job->sums, sums, band_bytes(problem, job->band));
        free(sums);
    } else {
        reference_on_machine(bench, job);
    }
}

const Sums *oracle_sums(Workbench *bench, Pass pass, Operands operands, Band band) {
    const Problem *problem = &bench->request.problem;
    const int parts = element_parts(problem);
    HeldReference *held = &bench->references[pass];
    const int64_t start = band_start(problem, band), end = start + band_elements(problem, band);
    const bool is_kept = end <= held->room;
    Sums **memory = is_kept ? &held->sums : &bench->passing_band;
    if (!*memory)
        *memory = bench->machine->allocate((is_kept ? held->room : bench->band_limit) * parts *
                                           sizeof(Sums));
    Sums *sums = *memory + (is_kept ? start * parts : 0);
    if (end > held->made)
        make_reference(bench, &(ReferenceJob){operands_factors(problem, operands), band, sums,
                                              pass == PASS_EXACT});
    if (is_kept && start == held->made)
        held->made = end;
    return sums;
}
