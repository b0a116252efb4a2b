// What the checker stands on: its number formats, the triple loop, and references made in bands.
#include "tests/unit/check.h"
#include "tool/machine/cpu/cpu.h"
#include "tool/measure/oracle.h"
#include "tool/measure/statistics.h"
#include "tool/measure/trial.h"

typedef union {
    uint64_t room;
    uint16_t bits;
} Element;

static void test_every_narrow_value_survives(void) {
    const Type types[] = {TYPE_F16, TYPE_BF16, TYPE_E4M3, TYPE_I8, TYPE_U8};
    for (int t = 0; t < COUNT_OF(types); t++) {
        const Format format = type_info(types[t])->format;
        for (int bits = 0; bits < 1 << 8 * format.bytes; bits++) {
            Element original = {.bits = (uint16_t)bits}, copy = {0};
            const double value = element_load(format, &original, 0);
            element_store(format, &copy, 0, value);
            CHECK_THAT(isnan(value) ? isnan(element_load(format, &copy, 0))
                                    : copy.bits == original.bits,
                       "%s %x", type_name(types[t]), bits);
        }
    }
}

static void test_known_values(void) {
    static const struct {
        Type type;
        int bits;
        double value;
    } known[] = {{TYPE_F16, 0x3C00, 1},
                 {TYPE_F16, 0x0001, 0x1p-24},
                 {TYPE_F16, 0x3C00, 1 + 0x1p-11},
                 {TYPE_F16, 0x3C02, 1 + 0x3p-11},
                 {TYPE_F16, 0x7BFF, 65519},
                 {TYPE_F16, 0x7C00, 65520},
                 {TYPE_BF16, 0xC049, -3.140625},
                 {TYPE_E4M3, 0x7E, 448},
                 {TYPE_E4M3, 0x01, 0x1p-9},
                 {TYPE_I8, 0x80, 128},
                 {TYPE_U8, 0xFF, -1}};
    for (int i = 0; i < COUNT_OF(known); i++) {
        Element element = {0};
        element_store(type_info(known[i].type)->format, &element, 0, known[i].value);
        CHECK_THAT(element.bits == known[i].bits, "row %d gave %x", i, element.bits);
    }
}

static Sums dot(Type type, const void *a, const void *b, int64_t k) {
    Sums sums;
    const Problem problem = {.type = type, .out = type, .m = 1, .n = 1, .k = k, .batch = 1};
    cpu_reference(
        &(ReferenceJob){{.problem = problem, .format = type_info(type)->format, .at = {a, b}},
                        {0, 1, 0, 1},
                        &sums,
                        false});
    return sums;
}

static void test_triple_loop(void) {
    const Sums cancelling = dot(TYPE_F64, (double[]){1e20, 3, -1e20}, (double[]){1, 1, 1}, 3);
    CHECK(cancelling.sum == 3 && cancelling.magnitude == 2e20);
    CHECK(dot(TYPE_F64, (double[]){1 + 0x1p-30, -1}, (double[]){1 - 0x1p-30, 1}, 2).sum ==
          -0x1p-60);
    CHECK(dot(TYPE_F64, (double[]){INFINITY, 1}, (double[]){2, 1}, 2).sum == INFINITY);
    CHECK(dot(TYPE_I32, (int32_t[]){INT32_MAX, 65536}, (int32_t[]){2, 65536}, 2).sum == 0xFFFFFFFE);
}

static void test_bands(int64_t rows_at_once) {
    const Problem problem = {.type = TYPE_I8,
                             .out = TYPE_I32,
                             .a_transposed = true,
                             .m = 7,
                             .n = 5,
                             .k = 9,
                             .batch = 5,
                             .alpha = 1};
    Reason why;
    Workbench *bench =
        workbench_for(cpu_machine(), &(Case){.problem = problem, .seed = rows_at_once}, &why);
    CHECK(bench);
    bench->band_limit = rows_at_once * problem.n;
    bench->references[PASS_EXACT].room = 17 * problem.n;
    int64_t covered = 0;
    for (Band band = {0}; oracle_next_band(bench, &band); covered += band_elements(&problem, band))
        CHECK(band_start(&problem, band) == covered &&
              band_elements(&problem, band) <= bench->band_limit);
    CHECK(covered == problem_elements(&problem, OPERAND_C));

    Runner *runner = cpu_runner(&problem, &(Tile){0}, &why);
    CHECK(trial_run(bench, runner, bench->sets[0], PASS_EXACT, POISON_LOUD).outcome ==
          TRIAL_PASSED);
    ((int32_t *)bench->sets[0].at[OPERAND_C])[covered - 1] ^= 1;
    CHECK(trial_judge(bench, bench->sets[0], PASS_EXACT).verdict.first_wrong == covered - 1);
    runner->destroy(runner);
}

static int64_t rows_made;

static void counting_reference(const ReferenceJob *job) {
    rows_made += job->band.rows;
    cpu_reference(job);
}

static void gather_zeros(const Sample *sample) {
    const Problem *problem = &sample->to.factors.problem;
    memset(sample->to.sums, 0, band_bytes(problem, sample->to.band));
    for (Operand operand = OPERAND_A; operand <= OPERAND_B; operand++)
        memset((void *)sample->to.factors.at[operand], 0, problem_bytes(problem, operand));
}

// Only the bands for which there is no room are made again. Their edges fall within groups.
static void test_kept_bands(void) {
    static Machine machine;
    machine = *cpu_machine();
    machine.reference = counting_reference;
    machine.gather = gather_zeros;
    // Its padding makes it too large for the triple loop.
    const Case request = {.problem = {.type = TYPE_I8,
                                      .out = TYPE_I32,
                                      .m = 10,
                                      .n = 3,
                                      .k = 4,
                                      .batch = 1,
                                      .alpha = 1,
                                      .groups = 3,
                                      .storage[OPERAND_A].ld = 1 << 19},
                          .group_sizes = {4, 0, 6},
                          .cache = CACHE_WARM};
    Reason why;
    Workbench *bench = workbench_for(&machine, &request, &why);
    CHECK(bench && bench->references[PASS_EXACT].room == 30);
    bench->band_limit = 9;
    bench->references[PASS_EXACT].room = 20;
    Runner *runner = cpu_runner(&request.problem, &(Tile){0}, &why);
    CHECK(trial_run(bench, runner, bench->sets[0], PASS_EXACT, POISON_LOUD).outcome ==
              TRIAL_PASSED &&
          rows_made == 10);
    CHECK(trial_judge(bench, bench->sets[0], PASS_EXACT).outcome == TRIAL_PASSED &&
          rows_made == 14);
    runner->destroy(runner);
}

int main(void) {
    test_every_narrow_value_survives();
    test_known_values();
    test_triple_loop();
    for (int rows = 1; rows < 24; rows += 2)
        test_bands(rows);
    test_kept_bands();
    CHECK(median((double[]){9, 1, 3, 2}, 4) == 2.5);
    CHECK(spread_pct((double[]){12, 8, 1000, 10, 1}, 5) == 20);
    return 0;
}
