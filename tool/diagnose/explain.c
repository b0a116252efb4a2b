#include "tool/diagnose/explain.h"

#include "tool/base/notice.h"
#include "tool/diagnose/replay.h"

#include <stdlib.h>

#define USAGE_LIMIT 12
#define PROFILE_SECONDS 60
#define WARP_SIZE 32
#define SECTOR_BYTES 32
#define REGISTERS_PER_SM 65536

static const char *occupancy_limit(const Usage *usage, const Device *device, int warps) {
    const size_t blocks = usage->blocks_per_sm + 1;
    const size_t shared = (size_t)usage->static_shared + usage->dynamic_shared;
    if (blocks * warps * WARP_SIZE > (size_t)device->threads_per_sm)
        return "threads";
    // From sm_80 on, each block takes another KiB.
    if (shared && blocks * (shared + (device->arch >= 80 ? 1024 : 0)) > device->shared_bytes_per_sm)
        return "shared memory";
    // A quarter of the registers serves each quarter of the warps.
    const int warps_that_fit =
        REGISTERS_PER_SM / 4 / (ROUND_UP(MAX(usage->registers, 1), 8) * WARP_SIZE) * 4;
    return blocks * warps > (size_t)warps_that_fit ? "registers" : "the number of blocks";
}

void explain_usage(const Usage *usage, const Device *device, char *text, size_t size) {
    const int threads = (int)(usage->block.x * usage->block.y * usage->block.z);
    const int warps = CEIL_DIV(threads, WARP_SIZE);
    const double blocks = (double)usage->grid.x * usage->grid.y * usage->grid.z;
    text_append(text, size, "\n  %s: %.0f blocks of %d threads", usage->name, blocks, threads);
    text_append(text, size, "\n    %d registers a thread, ", usage->registers);
    if (usage->local_bytes)
        text_append(text, size, "%d bytes of spills and stack in local memory", usage->local_bytes);
    else
        text_append(text, size, "no spills");
    text_append(text, size, "; %d bytes of shared memory a block",
                usage->static_shared + usage->dynamic_shared);
    if (!usage->blocks_per_sm)
        return;
    const double waves = blocks / usage->blocks_per_sm / device->processors;
    text_append(text, size, "\n    occupancy %.0f%%: %d block%s an SM, limited by %s",
                100.0 * usage->blocks_per_sm * warps * WARP_SIZE / device->threads_per_sm,
                usage->blocks_per_sm, usage->blocks_per_sm > 1 ? "s" : "",
                occupancy_limit(usage, device, warps));
    text_append(text, size, "\n    %.2f waves", waves);
    if (blocks < 0.9 * device->processors)
        text_append(text, size, ": %.0f of the %d SMs get no block", device->processors - blocks,
                    device->processors);
    else if (waves > 1 && waves / ceil(waves) < 0.85)
        text_append(text, size, ": the last is only %.0f%% full", 100 * (waves - floor(waves)));
}

void explain_bound(const Problem *problem, const Result *result, char *text, size_t size) {
    const double intensity = problem_flops(problem) / problem_traffic(problem);
    const double balance = result->peak_gflops / result->peak_gbps;
    text_append(text, size, "\n  The problem has %.3g operations a byte", intensity);
    if (!isfinite(balance)) {
        text_append(text, size, "; without both peaks of this device, its bound is unknown");
        return;
    }
    text_append(
        text, size,
        " and the GPU's balance is %.3g, so %s bounds it; the kernel reaches %.3g%% of that "
        "bound",
        balance, intensity > balance ? "arithmetic" : "bandwidth", result->pct_roofline);
    if (result->time_us < 10 && result->pct_roofline < 50)
        text_append(text, size, "\n  A call this short is mostly latency: try a larger --size");
}

typedef enum {
    LOAD_REQUESTS,
    LOAD_SECTORS,
    LOAD_BYTES,
    STORE_REQUESTS,
    STORE_SECTORS,
    STORE_BYTES,
    ATOMIC_REQUESTS,
    REDUCTION_REQUESTS,
    SHARED_WAVEFRONTS,
    LOAD_CONFLICTS,
    STORE_CONFLICTS,
    MEMORY_BYTES,
    COUNTER_COUNT
} Counter;

static const char *const counter_names[COUNTER_COUNT] = {
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "smsp__sass_data_bytes_mem_global_op_ld.sum",
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "smsp__sass_data_bytes_mem_global_op_st.sum",
    "l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum",
    "l1tex__t_requests_pipe_lsu_mem_global_op_red.sum",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
    "dram__bytes.sum",
};

// Over all kernels. Each has a line that ends "NAME","UNIT","VALUE"; NaN if none does.
static double counter_total(const char *log, const char *name) {
    double total = NAN;
    for (const char *at = log; (at = strstr(at, name)); at++) {
        const char *value = at + strlen(name), *end = value + strcspn(value, "\n");
        if (*value != '"')
            continue;
        value = memrchr(value, '"', end - value - 1);
        char digits[64] = "", *rest = NULL;
        for (; value && ++value < end;)
            if (*value != ',')
                TEXT_APPEND(digits, "%c", *value);
        const double number = strtod(digits, &rest);
        total = rest == digits ? total : (isnan(total) ? 0 : total) + number;
    }
    return total;
}

static void explain_coalescing(const char *kind, const double *counters, char *text, size_t size) {
    const double requests = counters[LOAD_REQUESTS], sectors = counters[LOAD_SECTORS];
    const double use = fmin(1, counters[LOAD_BYTES] / (sectors * SECTOR_BYTES));
    if (!(requests > 0 && sectors > 0 && counters[LOAD_BYTES] > 0))
        return;
    // A broadcast also uses little of its sector, but takes only one.
    text_append(text, size,
                "\n  Global %s take %.3g sectors a request and use %.0f%% of each sector%s", kind,
                sectors / requests, 100 * use,
                use < 0.45 && sectors / requests > 4
                    ? ": not coalesced. Neighbouring threads (threadIdx.x) should take "
                      "neighbouring addresses"
                    : "");
}

bool explain_counters(const char *log, const Problem *problem, char *text, size_t size) {
    double counters[COUNTER_COUNT];
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        counters[counter] = counter_total(log, counter_names[counter]);
    if (isnan(counters[LOAD_REQUESTS]))
        return false;
    explain_coalescing("loads", counters, text, size);
    explain_coalescing("stores", counters + STORE_REQUESTS, text, size);

    const double stores = counters[STORE_BYTES] / (double)problem_bytes(problem, OPERAND_C);
    const double atomics = (counters[ATOMIC_REQUESTS] + counters[REDUCTION_REQUESTS]) * WARP_SIZE /
                           (double)problem_elements(problem, OPERAND_C);
    if (stores > 0)
        text_append(text, size, "\n  Global stores per element of C: %.4g", stores);
    if (stores >= 4)
        text_append(
            text, size, ". %s",
            fabs(stores / (double)problem->k - 1) < 0.1
                ? "These are repeated stores, one for every k: sum in a register and store once"
                : "These are repeated stores, unless a workspace takes them");
    if (atomics >= 1)
        text_append(text, size, "\n  Global atomics per element of C: about %.3g", atomics);

    const double conflicts =
        (counters[LOAD_CONFLICTS] + counters[STORE_CONFLICTS]) / counters[SHARED_WAVEFRONTS];
    if (isfinite(conflicts))
        text_append(text, size, "\n  Bank conflicts take %.0f%% of the shared-memory cycles%s",
                    100 * conflicts, conflicts > 0.25 ? ": pad or swizzle the tiles" : "");
    // Less than the least is usual, since stores linger in the cache.
    if (counters[MEMORY_BYTES] > 1.25 * problem_traffic(problem))
        text_append(text, size, "\n  Memory traffic is %.3g times the least that the problem needs",
                    counters[MEMORY_BYTES] / problem_traffic(problem));
    return true;
}

// The cause is often in the second line.
static void describe_failure(const char *log, char *text, size_t size) {
    text_append(text, size, "\n  Nsight Compute gave no counters.");
    for (int line = 0; line < 2 && (log = strstr(log, "==ERROR== ")); line++) {
        log += strlen("==ERROR== ");
        text_append(text, size, " %.*s", (int)strcspn(log, "\n"), log);
    }
}

static void profile(const Workbench *bench, const Subject *subject, char *text, size_t size) {
    char metrics[1024] = "";
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        TEXT_APPEND(metrics, "%s%s", counter ? "," : "", counter_names[counter]);
    const char *const tool[] = {"ncu",
                                "--clock-control",
                                "none",
                                "--profile-from-start",
                                "off",
                                "--target-processes",
                                "application-only",
                                "--csv",
                                "--print-units",
                                "base",
                                "--metrics",
                                metrics,
                                NULL};
    char *log = replay_under(tool, bench, subject, false, PROFILE_SECONDS);

    if (!log)
        text_append(text, size,
                    "\n  With Nsight Compute (ncu) on PATH, this would also show "
                    "coalescing, repeated stores and bank conflicts");
    else if (!explain_counters(log, &bench->request.problem, text, size))
        describe_failure(log, text, size);
    free(log);
}

void explain(Workbench *bench, const Subject *subject, const Result *result) {
    const Case *request = &bench->request;
    const Device *device = &bench->machine->device;
    char text[8000];
    TEXT_SET(text, "%s takes %.4g us", request->kernel, result->time_us);
    Usage usages[USAGE_LIMIT];
    const int count =
        device->is_gpu ? gpu_usage(subject->runner, bench->sets[0], usages, USAGE_LIMIT) : 0;
    if (count == 1 && *subject->kernel_name)
        TEXT_SET(usages[0].name, "%s", subject->kernel_name);
    for (int i = 0; i < count; i++)
        explain_usage(&usages[i], device, text, sizeof text);
    if (!count && device->is_gpu)
        TEXT_APPEND(
            text, "\n  Its launches cannot be recorded as a graph, so their resources are unknown");
    explain_bound(&request->problem, result, text, sizeof text);
    if (device->is_gpu)
        profile(bench, subject, text, sizeof text);
    notice("%s", text);
}
