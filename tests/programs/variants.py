"""Programs for the tests, each made by editing one of those in this folder.

`variants.py FOLDER` writes them all there, with a manifest for scripts/verdicts.py.
"""

import csv
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Variant(NamedTuple):
    base: str
    edits: dict
    verdict: str  # "ok", "skipped" or every acceptable first fault
    cells: str = ""  # what its last row must hold, as in "m=70 layout=nt"
    says: str = ""  # somewhere on stderr or in a row

    def write(self, path):
        text = (HERE / f"{self.base}.cu").read_text()
        for old, new in self.edits.items():
            assert old in text, old
            text = text.replace(old, new)
        path.write_text(text)
        return path

    @property
    def status(self):
        return self.verdict if self.verdict in ("ok", "skipped") else "wrong"


def plain(*edits, verdict="ok", cells="", says=""):
    return Variant("plain", {k: v for edit in edits for k, v in edit.items()}, verdict, cells, says)


def before(text, addition):
    return {text: addition + text}


def kernel(source):
    return before("int main(", f"__global__ void {source}\n")


LAUNCH = "multiply<<<grid, block>>>(d_a, d_b, d_c, M, N, K);"
COPY_B = "cudaMemcpy(d_b, b, b_bytes, cudaMemcpyHostToDevice);"
COPY_C = "cudaMemcpy(c, d_c, c_bytes, cudaMemcpyDeviceToHost);"
SIZES = "M = 70, N = 50, K = 36"
OWN = "m=70 n=50 k=36"
SQUARE = {SIZES: "M = 48, N = 48, K = 48"}
ACCUMULATES = {"] = sum;": "] += sum;"}
CLEARS = before("dim3 block", "cudaMemset(d_c, 0, c_bytes);\n")
B_BY_ROWS = {"b[i * n + col]": "b[col * k + i]"}
BY_COLUMNS = {"a[row * k + i] * b[i * n + col]": "a[i * m + row] * b[col * k + i]"} | {
    "c[row * n + col]": "c[col * m + row]"
}
ADDITION = {SIZES: "M = 70, N = 50, K = 0", "M * K": "M * N", "K * N": "M * N"} | {
    "sum = 0": "sum = a[row * n + col] + b[row * n + col]"
}
SCALES = {"int k) {": "int k, real alpha, real beta) {"} | {
    "] = sum;": "] = alpha * sum + beta * c[row * n + col];"
}
BATCH = {"M * K": "3 * M * K", "K * N": "3 * K * N", "M * N": "3 * M * N"}
ITEM = "a += blockIdx.z * m * k, b += blockIdx.z * k * n, c += blockIdx.z * m * n;"
GRID_Z = {"(M + 15) / 16)": "(M + 15) / 16, 3)"}
TRANSPOSES = kernel(
    "transpose(const real *in, real *out) { out[threadIdx.x * K + blockIdx.x] = "
    "in[blockIdx.x * N + threadIdx.x]; }"
) | {
    LAUNCH: "real *t; cudaMalloc(&t, b_bytes); transpose<<<K, N>>>(d_b, t);\n"
    + LAUNCH.replace("d_b", "t")
}
SPLITS_K = {
    "i = 0; i < k; i++": "i = blockIdx.z; i < k; i += 3",
    "c[row * n + col]": "c[(blockIdx.z * m + row) * n + col]",
    LAUNCH: "real *w; cudaMalloc(&w, 3 * c_bytes);\n"
    + LAUNCH.replace("d_c", "w")
    + "reduce<<<M, N>>>(w, d_c);",
} | kernel(
    "reduce(const real *w, real *c) { int i = blockIdx.x * N + threadIdx.x; "
    "c[i] = w[i] + w[i + M * N] + w[i + 2 * M * N]; }"
)
ONE_ALLOCATION = {
    "cudaMalloc(&d_a, a_bytes);": "cudaMalloc(&d_a, a_bytes + b_bytes + c_bytes);",
    "cudaMalloc(&d_b, b_bytes);": "d_b = d_a + M * K;",
    "cudaMalloc(&d_c, c_bytes);": "d_c = d_b + K * N;",
}
SECOND = (
    "second(const real *a, const real *b, real *c) { real s = 0; for (int i = 0; i < K; i++) "
    "s += a[blockIdx.x * K + i] * b[i * N + threadIdx.x]; c[blockIdx.x * N + threadIdx.x] = s; }"
)
THEN_SECOND = {COPY_C: COPY_C + "second<<<M, N>>>(d_a, d_b, d_c);" + COPY_C}
SWEEP = {
    LAUNCH: "for (int s : {20, 32, 48}) { " + LAUNCH.replace("M, N, K", "s, s, s") + COPY_C + "}"
}

PADDED = {
    "cudaMalloc(&d_a, a_bytes);": "cudaMalloc(&d_a, 80 * 48 * 4); cudaMemset(d_a, 0, 80 * 48 * 4);",
    "cudaMalloc(&d_b, b_bytes);": "cudaMalloc(&d_b, 48 * 64 * 4); cudaMemset(d_b, 0, 48 * 64 * 4);",
    "&d_c, c_bytes": "&d_c, 80 * 64 * 4",
    "(d_a, a, a_bytes": "2D(d_a, 48 * 4, a, K * 4, K * 4, M",
    "(d_b, b, b_bytes": "2D(d_b, 64 * 4, b, N * 4, N * 4, K",
    "(c, d_c, c_bytes": "2D(c, N * 4, d_c, 64 * 4, N * 4, M",
    "M, N, K);": "80, 64, 48);",
}
CHUNKS_OF_K = {
    "int k) {": "int k, int from) {",
    "i = 0; i < k; i++": "i = from; i < min(k, from + 16); i++",
    LAUNCH: "for (int at = 0; at < K; at += 16)" + LAUNCH.replace("K)", "K, at)"),
}

CAPTURED = {
    LAUNCH: "cudaStream_t s; cudaGraph_t g; cudaGraphExec_t e; cudaStreamCreate(&s); "
    "cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);"
    + LAUNCH.replace("block>", "block, 0, s>")
    + "cudaStreamEndCapture(s, &g); cudaGraphInstantiate(&e, g, 0); cudaGraphLaunch(e, s);"
}

VARIANTS = {
    "plain": plain(cells=OWN + " dtype=f32 block=16x16 grid=4x5"),
    "square": plain(SQUARE, cells="m=48 n=48 k=48 limits="),
    "vector": plain({SIZES: "M = 70, N = 1, K = 36"}, cells="m=70 n=1 k=36"),
    "tiny": plain({SIZES: "M = 2, N = 2, K = 3"}, cells="m=2 n=2 k=3"),
    "b_first": plain(
        {
            "*a, const real *b": "*w, const real *x",
            "a[row * k + i] * b[i * n + col]": "x[row * k + i] * w[i * n + col]",
            "(d_a, d_b, d_c": "(d_b, d_a, d_c",
        },
        cells=OWN + " order=row",
    ),
    "long_long": plain({"float real": "long long real"}, cells="dtype=i32", says="64-bit"),
    "short": plain({"float real": "short real"}, says="16-bit"),
    "short_misses_a_term": plain(
        {"float real": "short real", "i = 0; i < k": "i = 1; i < k"}, verdict="k-range"
    ),
    "unsigned": plain({"float real": "unsigned real"}, cells="dtype=i32"),
    "addition": plain(ADDITION, cells="op=add m=70 n=50"),
    "subtraction": plain(
        ADDITION,
        {"col] + b[": "col] - b[", "multiply": "add"},
        verdict="scaling|wrong-index",
        cells="op=add",
    ),
    "by_columns": plain(
        BY_COLUMNS, before("typedef", "// Column-major.\n"), cells=OWN + " order=col"
    ),
    "b_transposed": plain(B_BY_ROWS, before("typedef", "// B is transposed.\n"), cells="layout=nt"),
    "b_unspoken": plain(B_BY_ROWS, verdict="skipped", says="--layout nt"),
    "b_misread": plain(B_BY_ROWS, SQUARE, verdict="transposed"),
    "factors_exchanged": plain(
        SQUARE,
        {"(d_a, d_b, d_c": "(d_b, d_a, d_c"},
        verdict="transposed|wrong-index",
        says="takes d_b for the left",
    ),
    "scales": plain(SCALES, CLEARS, {"N, K);": "N, K, 2, 0.5);"}, cells="alpha=2 beta=0.5"),
    "beta_zero": plain(SCALES, CLEARS, {"N, K);": "N, K, 1, 0);"}, cells="beta=0", says="no NaN"),
    "beta_of_nothing": plain(SCALES, {"N, K);": "N, K, 1, 1);"}, verdict="reads-c"),
    "batch": plain(BATCH, GRID_Z, before("real sum", ITEM), cells=OWN + " batch=3"),
    "batch_forgets_b": plain(
        BATCH,
        GRID_Z,
        before("real sum", ITEM.replace("b += ", "")),
        verdict="wrong-index",
        cells="batch=3",
    ),
    "batch_in_a_loop": plain(
        BATCH,
        {
            LAUNCH: "for (int i = 0; i < 3; i++) multiply<<<grid, block>>>"
            "(d_a + i * K * M, d_b + i * N * K, d_c + i * N * M, M, N, K);"
        },
        cells=OWN + " batch=3",
    ),
    "leading_dimensions": plain(
        {
            "int k) {": "int k, int lda) {",
            "row * k": "row * lda",
            "M * K": "M * 40",
            "N, K);": "N, K, 40);",
        },
        cells=OWN + " lda=40",
    ),
    "corner": plain(
        SQUARE,
        {
            "row * k": "row * 48",
            "i * n": "i * 48",
            "row * n": "row * 48",
            "M, N, K);": "30, 30, 30);",
        },
        cells="m=30 ldc=48",
    ),
    "one_allocation": plain(ONE_ALLOCATION, cells=OWN),
    "one_pointer": plain(
        ONE_ALLOCATION,
        {"const real *a, const real *b, real *c": "real *a", "d_a, d_b, d_c, M": "d_a, M"},
        before("real sum", "real *b = a + m * k, *c = b + k * n;"),
        cells=OWN,
    ),
    "transposes_first": plain(B_BY_ROWS, TRANSPOSES, cells=OWN + " layout=nn parts=1"),
    "transposes_badly": plain(
        B_BY_ROWS, TRANSPOSES, {"blockIdx.x * N +": "blockIdx.x * K +"}, verdict="wrong-index"
    ),
    "splits_k": plain(SPLITS_K, GRID_Z, cells=OWN + " parts=1"),
    "splits_k_badly": plain(SPLITS_K, GRID_Z, {" + w[i + 2 * M * N]": ""}, verdict="k-range"),
    "two_kernels": plain(kernel(SECOND), THEN_SECOND, cells="parts=2"),
    "second_is_wrong": plain(
        kernel(SECOND.replace("i < K", "i < K - 1")), THEN_SECOND, verdict="k-range"
    ),
    "warm_up": plain(before(LAUNCH, "multiply<<<1, 1>>>(d_a, d_b, d_c, M, N, K);"), cells=OWN),
    "timing_loop": plain(
        {LAUNCH: "for (int i = 0; i < 20; i++)" + LAUNCH, COPY_C: ""}, says="not seen to read C"
    ),
    "sweep": plain(SQUARE, SWEEP, cells="m=48"),
    "sweep_fails_once": plain(
        SQUARE, SWEEP, {"i < k": "i < k / 16 * 16"}, verdict="k-range", cells="m=20"
    ),
    "rectified": plain({"= sum;": "= sum > 0 ? sum : 0; // ReLU"}, verdict="skipped"),
    "own_check_fails": plain({"return 0": 'puts("FAILED")'}, verdict="skipped", says="too strict"),
    "one_row_downloaded": plain({"d_c, c_bytes, cuda": "d_c, N * 4, cuda"}, verdict="transfer"),
    "one_element_downloaded": plain({"d_c, c_bytes, cuda": "d_c + 5, 4, cuda"}),
    "never_launched": plain({LAUNCH: ""}, verdict="launch"),
    "second_not_downloaded": plain(
        kernel(SECOND),
        {
            COPY_C: COPY_C
            + "real *e; cudaMalloc(&e, c_bytes); second<<<M, N>>>(d_a, d_b, e);"
            + COPY_C
        },
        verdict="transfer",
    ),
    "table_of_items": plain(
        GRID_Z,
        {
            "const real *a, const real *b, real *c": "real **as, real **bs, real **cs",
            "real sum": "real *a = as[blockIdx.z], *b = bs[blockIdx.z], *c = cs[blockIdx.z], sum",
            LAUNCH: "real *h[9], **d; for (int i = 0; i < 9; i++) { "
            "size_t bytes = i < 3 ? a_bytes : "
            "i < 6 ? b_bytes : c_bytes; cudaMalloc(&h[i], bytes); cudaMemset(h[i], 1, bytes); } "
            "cudaMalloc(&d, sizeof h); cudaMemcpy(d, h, sizeof h, cudaMemcpyHostToDevice); "
            "multiply<<<grid, block>>>(d, d + 3, d + 6, M, N, K);",
            COPY_C: "for (int i = 6; i < 9; i++)" + COPY_C.replace("d_c", "h[i]"),
        },
        cells=OWN + " batch=3",
    ),
    "factors_exchanged_earlier": plain(
        SQUARE,
        {"(d_a, d_b, d_c": "(x, y, d_c", "dim3 block": "real *x = d_b, *y = d_a; dim3 block"},
        verdict="transposed",
    ),
    "factors_reversed_on_purpose": plain(
        SQUARE, {"(d_a, d_b, d_c": "(d_b, d_a, d_c"}, before("typedef", "// C = B * A\n")
    ),
    "staged_accumulates": plain(
        {"float real": "long long real"}, ACCUMULATES, CLEARS, cells="beta=1"
    ),
    "round_sizes_only": plain(
        SQUARE, {"i < k": "i < k / 16 * 16"}, cells="m=48", says="as round as"
    ),
    "batch_not_launched": plain(
        BATCH, before("real sum", ITEM), verdict="unwritten|launch", cells="batch=3"
    ),
    "rows_padded": plain(
        {
            "row >= m || ": "",
            "&d_a, a_bytes": "&d_a, 80 * K * 4",
            "&d_c, c_bytes": "&d_c, 80 * N * 4",
        },
        cells="m=80",
    ),
    "host_array_too_small": plain(
        {"malloc(c_bytes)": "malloc(c_bytes - 4)"}, verdict="transfer", says="overruns the host"
    ),
    "scores": plain(B_BY_ROWS, {"multiply": "scores"}, cells="layout=nt"),
    "by_columns_wrong_ld": plain(
        BY_COLUMNS,
        before("typedef", "// Column-major.\n"),
        {"col * k": "col * m"},
        verdict="wrong-index|out-of-bounds",
        cells="order=col",
    ),
    "address_of_pointer": plain(
        {SIZES: "M = 7, N = 5, K = 6", "(d_b, b,": "(d_b, &b,"},
        verdict="transfer",
        says="address of a pointer",
    ),
    "long_own_check": plain(before("return 0", "for (volatile int i = 0; !i;) {}")),
    "square_hides_stride": plain(
        SQUARE, {"i * n": "i * k"}, verdict="wrong-index|out-of-bounds", says="own size, 48x48x48"
    ),
    "wrong_bound": plain({"col >= n": "col >= k"}, verdict="unwritten", cells=OWN),
    "sizes_exchanged": plain(
        {"M, N, K);": "M, K, N);"}, cells=OWN, verdict="out-of-bounds|unwritten|wrong-index"
    ),
    "size_repeated": plain({"M, N, K);": "M, K, K);"}, verdict="unwritten|wrong-index", cells=OWN),
    "short_grid": plain({"(M + 15) / 16": "M / 16"}, verdict="unwritten|launch", cells=OWN),
    "empty_grid": plain({"(M + 15) / 16": "M / 128"}, verdict="launch", says="no blocks"),
    "large_block": plain({"block(16, 16)": "block(64, 64)"}, verdict="launch", says=".cu:34"),
    "short_allocation": plain(
        {"&d_c, c_bytes": "&d_c, a_bytes"}, verdict="out-of-bounds", says=".cu:30"
    ),
    "short_upload": plain(
        {"b, b_bytes, cuda": "b, K * N, cuda"}, verdict="transfer", says="sizeof"
    ),
    "short_download": plain({"d_c, c_bytes, cuda": "d_c, M * N, cuda"}, verdict="transfer"),
    "no_upload": plain({COPY_B: ""}, verdict="transfer", says="B (b) has never been written"),
    "no_download": plain({COPY_C: ""}, verdict="transfer", says="never copied back"),
    "input_downloaded": plain({"c, d_c, c_bytes": "c, d_b, b_bytes"}, verdict="transfer"),
    "wrong_direction": plain(
        {"c_bytes, cudaMemcpyDeviceToHost": "c_bytes, cudaMemcpyHostToDevice"},
        verdict="transfer",
        says=".cu:35",
    ),
    "host_pointer": plain({"(d_a, d_b, d_c": "(d_a, b, d_c"}, verdict="transfer"),
    "same_input_twice": plain(SQUARE, {"(d_a, d_b, d_c": "(d_a, d_a, d_c"}, verdict="transfer"),
    "freed_early": plain(before(COPY_C, "cudaFree(d_c);"), verdict="transfer"),
    "half_filled": plain({"i < K * N": "i < K * K"}, verdict="transfer", says="host memory"),
    "accumulates": plain(ACCUMULATES, CLEARS, cells="beta=1", says="adds to C"),
    "never_cleared": plain(ACCUMULATES, verdict="reads-c"),
    "cleared_once": plain(ACCUMULATES, CLEARS, {LAUNCH: LAUNCH + LAUNCH}, verdict="reads-c"),
    "needs_arguments": plain(
        before("size_t a_bytes", "if (argc < 2) return 2;"), verdict="skipped", says="status 2"
    ),
    "narrow_sum": plain(
        {"float real": "long long real", "real sum": "int sum"}, verdict="precision"
    ),
    "halves": plain(
        {
            "typedef float": "#include <cuda_fp16.h>\ntypedef half",
            "real sum": "float sum",
            "a[row * k + i] * b[i * n + col]": "float(a[row * k + i]) * float(b[i * n + col])",
            "(double)c": "(float)c",
        },
        cells="dtype=f16 out=f16",
    ),
    "b_named_transposed": plain(
        {"*b, real *c, int": "*b_t, real *c, int", "b[i * n": "b_t[i * n"},
        verdict="transposed|wrong-index",
    ),
    "by_columns_padded": plain(
        BY_COLUMNS,
        {
            "int k) {": "int k, int lda) {",
            "i * m": "i * lda",
            "M * K": "80 * K",
            "N, K);": "N, K, 80);",
        },
        cells=OWN + " order=col lda=80",
    ),
    "wrong_lda": plain(
        {"int k) {": "int k, int lda) {", "row * k": "row * lda", "N, K);": "N, K, N);"},
        verdict="out-of-bounds|wrong-index",
        cells=OWN,
    ),
    "padded": plain(PADDED, cells="m=80 n=64 k=48"),
    "padding_not_cleared": plain(
        PADDED, {"cudaMemset(d_a, 0, 80 * 48 * 4);": ""}, verdict="transfer"
    ),
    "chunks_of_k": plain(ACCUMULATES, CLEARS, CHUNKS_OF_K, cells=OWN),
    "chunk_left_out": plain(
        ACCUMULATES, CLEARS, CHUNKS_OF_K, {"at < K": "at + 16 <= K"}, verdict="k-range"
    ),
    "bands_of_rows": plain(
        {
            "int k) {": "int k, int top) {",
            "row = ": "row = top + ",
            LAUNCH: "for (int top = 0; top < M; top += 32) multiply<<<dim3(4, 2), block>>>"
            "(d_a, d_b, d_c, M, N, K, top);",
        },
        cells=OWN,
    ),
    "edge_kernel": plain(
        kernel(SECOND.replace("blockIdx.x", "(64 + blockIdx.x)")),
        {"(M + 15) / 16": "M / 16", LAUNCH: LAUNCH + "second<<<6, N>>>(d_a, d_b, d_c);"},
        cells=OWN + " parts=1",
    ),
    "then_compared": plain(
        kernel(
            "largest(const real *x, const real *y, real *gap, int n) { *gap = x[n - 1] - y[0]; }"
        ),
        before(
            "printf",
            "real *e, *g; cudaMalloc(&e, c_bytes); cudaMalloc(&g, 4); "
            "cudaMemset(e, 1, c_bytes); largest<<<1, 1>>>(d_c, e, g, M * N);",
        ),
        cells=OWN + " parts=1",
    ),
    "then_summed": plain(
        kernel("checksum(const real *x, real *s) { *s = x[0] + x[1]; }"),
        {
            COPY_C: "real *s; cudaMalloc(&s, 4); checksum<<<1, 1>>>(d_c, s); "
            "cudaMemcpy(c, s, 4, cudaMemcpyDeviceToHost);"
        },
        says="checksum, which follows",
    ),
    "padding_relied_on": plain(
        PADDED,
        {
            "int k) {": "int k, int lda, int ldb) {",
            "i < k": "i < lda",
            "row * k": "row * lda",
            "i * n": "i * ldb",
            "row * n": "row * ldb",
            "80, 64, 48);": "M, N, K, 48, 64);",
        },
        cells="m=70 n=50 k=48",
    ),
    "kernel_clears": plain(
        ACCUMULATES,
        kernel("zero(real *c) { c[blockIdx.x * N + threadIdx.x] = 0; }"),
        before(LAUNCH, "zero<<<M, N>>>(d_c);"),
        cells="beta=1 parts=1",
    ),
    "kernel_sets_all": plain(
        kernel(
            "prepare(real *a, real *b, real *c) { int i = blockIdx.x; "
            "a[i % (M * K)] = b[i % (K * N)] = i; c[i] = 0; }"
        ),
        before(LAUNCH, "prepare<<<M * N, 1>>>(d_a, d_b, d_c);"),
        {COPY_B: "", "cudaMemcpy(d_a,": "// "},
        cells=OWN + " parts=1",
    ),
    "separate_addend": plain(
        SCALES,
        {
            "real beta)": "real beta, const real *old)",
            "beta * c": "beta * old",
            LAUNCH: "real *d_old; cudaMalloc(&d_old, c_bytes); "
            "cudaMemset(d_old, 1, c_bytes); multiply<<<grid, block>>>"
            "(d_a, d_b, d_c, M, N, K, 1, 2, d_old);",
        },
        cells=OWN + " beta=2",
    ),
    "adds_in_place": plain(
        ADDITION,
        {
            "const real *a, const real *b, real *c": "real *a, const real *b",
            "c[row * n + col] =": "a[row * n + col] =",
            "d_b, d_c, M": "d_b, M",
            "(c, d_c": "(c, d_a",
        },
        cells="op=add m=70",
    ),
    "multiplies_in_place": plain(
        SQUARE, {"d_b, d_c, M": "d_b, d_a, M", "(c, d_c": "(c, d_a"}, verdict="race"
    ),
    "sizes_in_memory": plain(
        {
            "int m, int n, int k) {": "int *s) { int m = s[0], n = s[1], k = s[2];",
            LAUNCH: "int s[] = {M, N, K}, *d; cudaMalloc(&d, 12); "
            "cudaMemcpy(d, s, 12, cudaMemcpyHostToDevice); " + LAUNCH.replace("M, N, K", "d"),
        },
        cells=OWN,
    ),
    "fixed_alpha": plain(
        {"= sum;": "= ALPHA * sum;", "typedef": "#define ALPHA 2\ntypedef"},
        verdict="skipped",
        says="alpha is fixed",
    ),
    "no_shared_size": plain(
        before("real sum", "extern __shared__ real tile[]; tile[0] = 1;"),
        {"sum = 0": "sum = tile[0]"},
        verdict="launch",
    ),
    "same_source_twice": plain(SQUARE, {"(d_b, b,": "(d_b, a,"}, verdict="transfer"),
    "pinned_result_overwritten": plain(
        before(LAUNCH, "cudaMallocHost(&c, c_bytes);"),
        {"d_b, d_c, M": "d_b, c, M"},
        verdict="transfer",
    ),
    "sizeof_forgotten": plain(
        SQUARE,
        {
            "&d_a, a_bytes": "&d_a, M * K",
            "&d_b, b_bytes": "&d_b, K * N",
            "&d_c, c_bytes": "&d_c, M * N",
        },
        verdict="out-of-bounds",
        cells="m=48",
    ),
    "staging_reused": Variant(
        "streams", before("cudaEventRecord", "b[500] = 0;"), "transfer", says="overwrites B"
    ),
    "managed": Variant("managed", {}, "ok", "dtype=f64 m=40 n=56 k=24 parts=1"),
    "managed_square": Variant("managed", {"m = 40, n = 56": "m = 24, n = 24"}, "ok", "m=24"),
    "managed_with_strides": Variant(
        "managed",
        {
            "m = 40, n = 56": "m = 24, n = 24",
            "rows, cols;": "rows, cols, stride;",
            "{rows, cols}": "{rows, cols, cols}",
            "row * left.cols": "row * left.stride",
            "i * right.cols": "i * right.stride",
        },
        "ok",
        "m=24",
    ),
    "managed_no_wait": Variant(
        "managed", {"cudaDeviceSynchronize();": ""}, "transfer", says=".cu:34"
    ),
    "managed_late_wait": Variant(
        "managed", before("cudaDeviceSync", 'printf("%g", *c.data);'), "transfer"
    ),
    "pitched": Variant("pitched", {}, "ok", "m=60 lda=128"),
    "pitched_bytes": Variant(
        "pitched",
        {
            "(float *a, size_t pa, float *b, size_t pb, float *c": (
                "(char *a, size_t pa, char *b, size_t pb, char *c"
            ),
            "float *da": "char *da",
        },
        "ok",
        "dtype=f32 m=60",
    ),
    "pitch_ignored": Variant("pitched", {"db, pb, dc": "db, width, dc"}, "wrong-index"),
    "pitched_flat_copy": Variant(
        "pitched", {"2D(db, pb, b.data(), width, width, n": "(db, b.data(), width * n"}, "transfer"
    ),
    "pitch_on_the_host": Variant("pitched", {"c.data(), width": "c.data(), pc"}, "transfer"),
    "tables": Variant("tables", {}, "ok", "dtype=i32 m=20 n=28 k=12"),
    "table_stops_short": Variant(
        "tables", {"<<<M, N>>>": "<<<M, K>>>"}, "unwritten|launch", "n=28"
    ),
    "table_of_host_rows": Variant(
        "tables",
        {"cudaMalloc(&rows[i], length * sizeof(int));": "rows[i] = values; continue;"},
        "transfer",
    ),
    "variables": Variant("variables", {}, "ok", "m=48 n=48 k=48"),
    "variables_for_two": Variant(
        "variables",
        {
            "result[SIDE][SIDE];": "result[SIDE][SIDE], other[SIDE][SIDE];",
            "float host": "__global__ void add() { int r = blockIdx.x, c = threadIdx.x; "
            "other[r][c] = left[r][c] + right[r][c]; }\nfloat host",
            "cudaMemcpyFromSymbol": "add<<<SIDE, SIDE>>>(); "
            "cudaMemcpyFromSymbol(host, other, sizeof host);"
            "cudaMemcpyFromSymbol",
        },
        "ok",
        "op=add parts=2",
    ),
    "variables_set_by_a_kernel": Variant(
        "variables",
        {
            "__constant__": "__device__",
            "float host": "__global__ void prepare() { left[blockIdx.x][threadIdx.x] = 1; "
            "right[blockIdx.x][threadIdx.x] = 2; }\nfloat host",
            "cudaMemcpyToSymbol(left, host, sizeof host);": "prepare<<<SIDE, SIDE>>>();",
            "cudaMemcpyToSymbol(right, host, sizeof host);": "",
        },
        "ok",
        "m=48 parts=1",
    ),
    "variables_larger_than_needed": Variant(
        "variables",
        {
            "i < SIDE": "i < 37",
            "<<<SIDE, SIDE>>>": "<<<37, 37>>>",
            "multiply() {": "multiply(int n) {",
            ">>>()": ">>>(37)",
        },
        "ok",
        "m=37",
    ),
    "variable_not_copied": Variant(
        "variables", {"cudaMemcpyToSymbol(right, host, sizeof host);": ""}, "transfer"
    ),
    "streams": Variant("streams", {}, "ok", "m=64 n=40 k=24 batch=1"),
    "strip_misplaced": Variant(
        "streams", {"dc + row * N, N": "dc + row * K, N"}, "unwritten|wrong-index"
    ),
    "stream_starts_early": Variant(
        "streams",
        {"cudaStreamWaitEvent(streams[1], b_is_there);": ""},
        "transfer",
        says="may start before B",
    ),
    "stream_not_awaited": Variant(
        "streams", {"cudaStreamSynchronize(streams[1]);": ""}, "transfer", says="asynchronous copy"
    ),
}
# These need more of CUDA than the simulator has.
GPU_VARIANTS = {
    "against_cublas": plain(
        before("#include <cstdio>", "#include <cublas_v2.h>\n"),
        before(
            "printf",
            "cublasHandle_t h; cublasCreate(&h); real one = 1, zero = 0; cublasSgemm(h, "
            "CUBLAS_OP_N, CUBLAS_OP_N, N, M, K, &one, d_b, N, d_a, K, &zero, d_c, N);" + COPY_C,
        ),
        cells=OWN + " parts=1",
    ),
    "captured": plain(CAPTURED, cells=OWN),
    "captured_never_cleared": plain(CAPTURED, ACCUMULATES, verdict="reads-c"),
    "registered": plain(
        {
            "cudaMalloc(&d_c, c_bytes);": "cudaHostRegister(c, c_bytes, "
            "cudaHostRegisterMapped); cudaHostGetDevicePointer(&d_c, c, 0);",
            COPY_C: "cudaDeviceSynchronize();",
        },
        cells=OWN,
    ),
    "managed_variables": Variant(
        "variables",
        {
            "__device__": "__managed__",
            "cudaMemcpyToSymbol(left, host, sizeof host);": "left[1][1] = 1;",
            "cudaMemcpyFromSymbol(host, result, sizeof host);": "cudaDeviceSynchronize();",
        },
        "ok",
        "m=48",
    ),
    "device_pointer_on_host": plain({"(double)c[0]": "(double)d_c[0]"}, verdict="transfer"),
    "wild_index": plain(
        {"c[row * n + col]": "c[(size_t)row * n * 100000000 + col]"},
        verdict="out-of-bounds",
        says=".cu:15",
    ),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "manifest.csv").open("w", newline="") as manifest:
        writer = csv.writer(manifest)
        writer.writerow(["file", "status", "fault"])
        for name, variant in (VARIANTS | GPU_VARIANTS).items():
            file = variant.write(folder / f"{name}.cu")
            writer.writerow([file.name, variant.status, variant.verdict])
