// What compute-sanitizer and ncu print, turned into findings.
#include "tests/unit/check.h"
#include "tool/diagnose/explain.h"
#include "tool/diagnose/sanitizer.h"

static const Problem problem = {
    .type = TYPE_F32, .out = TYPE_F32, .m = 192, .n = 160, .k = 128, .batch = 1, .alpha = 1};
static char text[4096];

#define CHECK_SAYS(words) CHECK_THAT(strstr(text, words), "no \"%s\" in: %s", words, text)

static void test_memcheck(void) {
    CHECK(sanitizer_read_memcheck(
        "========= COMPUTE-SANITIZER\n"
        "operands at 0x7f8e82c00000 0x7f8e82c30000 0x7f8e82c58000\n"
        "========= Invalid __global__ read of size 4 bytes\n"
        "=========     at product(const float *, float *, int)+0xe50 in /my work/mine.cu:13\n"
        "=========     by thread (0,2,0) in block (8,0,0)\n"
        "=========     Access to 0x7f8e82c44200 is out of bounds\n",
        &problem, text, sizeof text));
    CHECK_SAYS("a read at mine.cu:13, by thread (0,2,0) in block (8,0,0), to index 20608 of B");
    CHECK(!sanitizer_read_memcheck("========= ERROR SUMMARY: 0 errors\n", &problem, text,
                                   sizeof text));
    CHECK(!sanitizer_read_memcheck("========= Invalid __global__ re", &problem, text, sizeof text));
}

static void test_racecheck(void) {
    CHECK(sanitizer_read_racecheck(
        "========= Error: Race reported between Write access at mm(float *)+0x1b0 in mine.cu:15\n"
        "=========     and Read access at mm(float *)+0x220 in mine.cu:19 [4096 hazards]\n",
        text, sizeof text));
    CHECK_SAYS("the write at mine.cu:15 and the read at mine.cu:19");
    CHECK(!strchr(text, '['));
    CHECK(sanitizer_read_racecheck(
        "========= Warning: Race reported between Read access at mm(float *)+0x1b0 in mine.cu:7\n"
        "=========     and Write access at mm(float *)+0x220 in mine.cu:8 [64 hazards]\n",
        text, sizeof text));
    CHECK_SAYS("no __syncwarp() separates the read at mine.cu:7 and the write at mine.cu:8");
    CHECK(!sanitizer_read_racecheck("========= RACECHECK SUMMARY: 0 hazards\n", text, sizeof text));
}

// The load counters of one kernel, and the bytes that it stores.
static void explain_kernel(const char *sectors, const char *bytes, int64_t stored) {
    char log[1024];
    TEXT_SET(log,
             "\"0\",\"mm(int, "
             "int)\",\"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum\",\"\",\"1,000\"\n"
             "\"0\",\"mm\",\"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum\",\"sector\",\"%s\"\n"
             "\"0\",\"mm\",\"smsp__sass_data_bytes_mem_global_op_ld.sum\",\"byte\",\"%s\"\n"
             "\"0\",\"mm\",\"smsp__sass_data_bytes_mem_global_op_st.sum\",\"byte\",\"%lld\"\n",
             sectors, bytes, (long long)stored);
    *text = '\0';
    CHECK(explain_counters(log, &problem, text, sizeof text));
}

static void test_counters(void) {
    const int64_t c_bytes = (int64_t)problem_bytes(&problem, OPERAND_C);
    explain_kernel("8500", "36000", c_bytes);
    CHECK_SAYS("8.5 sectors a request and use 13% of each sector: not coalesced");
    CHECK(!strstr(text, "repeated stores"));
    explain_kernel("1000", "4000", problem.k * c_bytes); // a broadcast
    CHECK_SAYS("repeated stores, one for every k");
    CHECK(!strstr(text, "not coalesced"));
    CHECK(!explain_counters("==ERROR== ERR_NVGPUCTRPERM\n", &problem, text, sizeof text));
}

static void test_usage_and_bound(void) {
    const Device device = {
        .arch = 90, .processors = 100, .threads_per_sm = 2048, .shared_bytes_per_sm = 228 << 10};
    *text = '\0';
    explain_usage(&(Usage){"mm", {11, 20, 1}, {256, 1, 1}, 128, 24, 8192, 0, 2}, &device, text,
                  sizeof text);
    CHECK_SAYS("24 bytes of spills");
    CHECK_SAYS("occupancy 25%: 2 blocks an SM, limited by registers");
    CHECK_SAYS("1.10 waves: the last is only 10% full");
    explain_usage(&(Usage){"mm", {40, 1, 1}, {128, 1, 1}, 32, 0, 0, 200000, 1}, &device, text,
                  sizeof text);
    CHECK_SAYS("limited by shared memory");
    CHECK_SAYS("60 of the 100 SMs get no block");

    Result result = {.time_us = 50, .peak_gflops = 60000, .peak_gbps = 3000};
    explain_bound(&problem, &result, text, sizeof text);
    CHECK_SAYS("arithmetic bounds it");
    result.peak_gflops *= 10;
    explain_bound(&problem, &result, text, sizeof text);
    CHECK_SAYS("bandwidth bounds it");
}

int main(void) {
    test_memcheck();
    test_racecheck();
    test_counters();
    test_usage_and_bound();
}
