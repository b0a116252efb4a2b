// Every kernel compiles for every architecture that it claims.
#include "tests/unit/check.h"

#ifdef CUDA_HOME

#include "lib/plan/scale.h"
#include "lib/runtime/unit.h"
#include "tests/unit/devices.h"
#include "tool/machine/gpu/embedded.h"
#include "tool/machine/gpu/own_kernels.h"

#include <ctype.h>

// AddressSanitizer more than doubles NVRTC's time, so only the ordinary build compiles every plan.
#ifdef __SANITIZE_ADDRESS__
enum { JOB_STRIDE = 25 };
#else
enum { JOB_STRIDE = 1 };
#endif

typedef struct {
    const Unit *unit;
    Source source;
    int arch;
    bool must_not_spill;
} Job;

static Unit kernels, own_kernels;
static Job jobs[4096];
static int job_count;

static void add_job(const Unit *unit, const Source *source, int arch) {
    for (int i = 0; i < job_count; i++)
        if (jobs[i].arch == arch && !strcmp(jobs[i].source.macros, source->macros))
            return;
    CHECK(job_count < COUNT_OF(jobs));
    jobs[job_count++] = (Job){unit, *source, arch, strstr(source->macros, "RUNG_WGMMA")};
}

static bool add_with_tile(const Kernel *kernel, const Device *device, Problem problem, Tile tile) {
    const Request request = {.problem = problem,
                             .tile = tile,
                             .device = device,
                             .workspace_limit = device->memory_bytes};
    Plan plan;
    if (!kernel_plan(kernel, &request, &plan, &(Reason){0}))
        return false;
    for (int step = 0; step < plan.step_count; step++)
        add_job(&kernels, &plan.steps[step].source, device->arch);
    return true;
}

static bool add_problem(const Kernel *kernel, const Device *device, Problem problem) {
    return add_with_tile(kernel, device, problem, (Tile){0});
}

static void add_groups_and_scales(const Kernel *kernel, const Device *device) {
    Problem problem = {.type = TYPE_F16,
                       .out = TYPE_F16,
                       .m = 4096,
                       .n = 1024,
                       .k = 1024,
                       .batch = 1,
                       .alpha = 1,
                       .groups = 8};
    CHECK(add_problem(kernel, device, problem));
    problem.type = TYPE_E4M3;
    problem.out = TYPE_BF16;
    problem.b_transposed = true;
    problem.scaling = SCALING_BLOCK;
    CHECK(add_problem(kernel, device, problem));
    problem.groups = 0;
    problem.scaling = SCALING_ROW;
    CHECK(add_problem(kernel, device, problem));
}

// Each thread loads about 30 misaligned chunks, all in one k-step.
static void add_lone_step(const Device *device) {
    CHECK(add_with_tile(kernel_named("skinny"), device,
                        (Problem){.type = TYPE_F16,
                                  .out = TYPE_F16,
                                  .a_transposed = true,
                                  .b_transposed = true,
                                  .m = 11,
                                  .n = 1461,
                                  .k = 199,
                                  .batch = 45,
                                  .alpha = 1},
                        (Tile){16, 64, 199}));
    CHECK(strstr(jobs[job_count - 1].source.macros, "TILE_K=199"));
    CHECK(strstr(jobs[job_count - 1].source.macros, " THREADS=64 "));
    jobs[job_count - 1].must_not_spill = true;
}

// Plans the first of some unlike shapes that the kernel accepts. `turn` varies all else.
static bool add_plan(const Kernel *kernel, const Device *device, Type type, int turn) {
    static const int64_t shapes[][4] = {
        {2048, 2048, 2048, 1}, {1001, 999, 1003, 1}, {3, 4097, 4099, 1}, {7, 5, 9, 1000}};
    for (int i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const int64_t *shape = shapes[(turn + i) % COUNT_OF(shapes)];
        const bool adds = i >= COUNT_OF(shapes) && !type_is_complex(type);
        const Problem problem = {.op = adds ? OP_ADD : OP_GEMM,
                                 .type = type,
                                 .out = turn % 3 || adds ? type_info(type)->out
                                                         : type_info(type)->other_out,
                                 .a_transposed = turn / 2 % 2,
                                 .b_transposed = turn / 4 % 2,
                                 .m = shape[0],
                                 .n = shape[1],
                                 .k = adds ? 1 : shape[2],
                                 .batch = shape[3],
                                 .alpha = 1,
                                 .beta = !adds && turn % 3 == 1};
        if (add_problem(kernel, device, problem))
            return true;
    }
    return false;
}

// Every type where the kernels are tuned and on the oldest GPU, and a third of them elsewhere.
static void add_kernel(const Kernel *kernel, const Device *device, int turn) {
    const int stride = device->arch == 90 || device->arch == MAX(kernel->first_arch, 75) ? 1 : 3;
    bool planned = false;
    for (int start = turn; !planned && start < turn + stride; start++)
        for (int type = start % stride; type < TYPE_COUNT; type += stride)
            planned |= type != TYPE_FOLD8 && add_plan(kernel, device, type, turn + type);
    CHECK_THAT(planned, "%s plans nothing for sm_%d", kernel->name, device->arch);
    if (kernel->kinds & KIND_SCALED && kernel->first_arch && stride == 1)
        add_groups_and_scales(kernel, device);
}

static void compile(const Job *job) {
    Blob cubin;
    char *log;
    Reason why;
    const bool compiled =
        unit_compile(job->unit, &job->source, (Target){job->arch, false}, &cubin, &log, &why);
    CHECK_THAT(compiled && !strstr(log, "warning") && !strstr(log, "Performance Loss"),
               "sm_%d %s:\n%s", job->arch, job->source.macros, log);
    // A few scalars may spill, but never sums.
    const char *frame = strstr(log, " bytes stack frame");
    while (frame && isdigit(frame[-1]))
        frame--;
    if (job->must_not_spill)
        CHECK_THAT(frame && strtol(frame, NULL, 10) <= 48, "%s spills:\n%s", job->source.macros,
                   log);
    free(cubin.bytes);
    free(log);
}

int main(void) {
    kernels = unit_of_kernels();
    own_kernels = unit_of(embedded_count, embedded_names, embedded_texts);
    for (int i = 0; i < COUNT_OF(test_archs); i++) {
        const Device device = test_device(test_archs[i]);
        if (!unit_suits(&device, &(Reason){0}))
            continue;
        add_job(&kernels, &(Source){"RUNG_PROBE"}, device.arch);
        for (OwnKernel own = 0; own < OWN_KERNEL_COUNT; own++) {
            const Source source = own_kernel_source(own);
            add_job(&own_kernels, &source, device.arch);
        }
        add_kernel(&scale_kernel, &device, i);
        if (device.arch == 90)
            add_lone_step(&device);
        for (int k = 0; k < kernel_count(); k++) {
            const Kernel *kernel = kernel_at(k);
            if (kernel->plan && kernel->runs_on == RUNS_ON_GPU &&
                (kernel_suits(kernel, &device, OP_GEMM) || kernel_suits(kernel, &device, OP_ADD)))
                add_kernel(kernel, &device, i + k);
        }
    }
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < job_count; i += JOB_STRIDE)
        compile(&jobs[i]);
    printf("compiled %d of %d kernels\n", CEIL_DIV(job_count, JOB_STRIDE), job_count);
    return 0;
}

#else

int main(void) {
    skip_test("built without the CUDA Toolkit");
}

#endif
