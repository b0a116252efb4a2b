// The GPU's reference must agree with the triple loop in every element, on every kind of data.
#include "tests/unit/check.h"
#include "tool/check/groups.h"
#include "tool/machine/gpu/gpu.h"
#include "tool/measure/oracle.h"

static const Machine *machine;
static double worst_share; // of the magnitude, by which a paired sum was off

static void compare_references(const Workbench *bench, Operands operands, bool is_whole,
                               const char *data) {
    const Problem *problem = &bench->request.problem;
    const Band band = {0, problem->batch, 0, problem->m};
    const size_t bytes = band_bytes(problem, band);
    const ReferenceJob job = {operands_factors(problem, operands), band, machine->allocate(bytes),
                              is_whole};
    for (int group = 0; group < group_count(problem); group++) {
        const ReferenceJob part = job_in_group(&job, bench->group_ends, group);
        if (part.band.rows)
            machine->reference(&part);
    }
    Sums *got = machine_download(machine, job.sums, bytes),
         *right = oracle_sums_on_host(bench, operands, band);
    for (size_t i = 0; i < bytes / sizeof(Sums); i++) {
        CHECK_THAT(oracle_sums_agree(&job, right[i], got[i]),
                   "%s %s, K = %ld, %s: sum %zu is %a of %a, not %a of %a",
                   type_name(problem->type), problem_layout(problem), problem->k, data, i,
                   got[i].sum, got[i].magnitude, right[i].sum, right[i].magnitude);
        if (job.factors.format.bytes < 8 && right[i].magnitude > 0x1p-150 &&
            isfinite(right[i].magnitude))
            worst_share = fmax(worst_share, fabs(got[i].sum - right[i].sum) / right[i].magnitude);
    }
    free(got);
    free(right);
    machine->release(job.sums);
}

// Each row of A and column of B has a size of its own, from anywhere in f32's range. Most elements
// are 0 and a few are anything at all, so that huge ones meet zeros and infinite ones meet tiny
// ones.
static void fill_whole_range(const Problem *problem, Operands operands) {
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        const Matrix matrix = problem_matrix(problem, operand);
        float *values = malloc(problem_bytes(problem, operand));
        CHECK(values);
        for (int64_t i = 0; i < problem_elements(problem, operand); i++) {
            const Position at = matrix_position(matrix, i);
            const uint64_t bits = scramble(2 * i + operand),
                           line = operand == OPERAND_A ? at.row : ~at.column;
            const int exponent = (int)(scramble(bits % 31 ? line : bits) % 277) - 149;
            values[i] = bits % 499 == 0 ? INFINITY
                        : bits % 3      ? 0
                                        : (float)ldexp(random_signed(bits), exponent);
        }
        machine->copy(operands.at[operand], values, problem_bytes(problem, operand));
        free(values);
    }
}

static void test_problem(Problem problem) {
    problem.out = type_info(problem.type)->out;
    problem.alpha = 1;
    Reason why;
    const Workbench *bench =
        workbench_for(machine, &(Case){.problem = problem, .cache = CACHE_WARM, .seed = 1}, &why);
    CHECK_THAT(bench, "%s", why.text);
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        const Inputs inputs = inputs_for(&problem, pattern, 1);
        compare_references(bench, workbench_fill(bench, &inputs, bench->sets[0]),
                           pattern == PATTERN_EXACT, pattern_name(pattern));
    }
    if (problem.type == TYPE_F32) {
        fill_whole_range(&problem, bench->sets[0]);
        compare_references(bench, bench->sets[0], false, "the whole range");
    }
}

int main(void) {
    Reason why;
    machine = gpu_machine(0, &why);
    if (!machine)
        skip_test(why.text);
    for (Type type = 0; type < TYPE_COUNT; type++) {
        if (type == TYPE_FOLD8 || type == TYPE_TF32)
            continue;
        const bool is_complex = type_is_complex(type);
        test_problem((Problem){.type = type, .m = 67, .n = 70, .k = 37, .batch = 2});
        test_problem((Problem){.type = type,
                               .m = 5,
                               .n = 6,
                               .k = 2500,
                               .batch = 1,
                               .a_transposed = true,
                               .b_transposed = true,
                               .a_conjugated = is_complex,
                               .b_conjugated = is_complex});
    }
    test_problem((Problem){.type = TYPE_F32, .m = 200, .n = 200, .k = 4, .batch = 1});
    test_problem((Problem){.type = TYPE_F32, .m = 2, .n = 2, .k = 140000, .batch = 1});
    for (Scaling scaling = SCALING_ROW; scaling <= SCALING_BLOCK; scaling++)
        for (int transposed = 0; transposed < 2; transposed++)
            test_problem((Problem){.type = TYPE_E4M3,
                                   .m = 70,
                                   .n = 140,
                                   .k = 270,
                                   .batch = 1,
                                   .a_transposed = transposed,
                                   .b_transposed = transposed,
                                   .groups = 2 * transposed,
                                   .scaling = scaling});
    printf("A paired sum was off by at most 2^%.1f of its magnitude.\n", log2(worst_share));
    return 0;
}
