"""Programs for the tests are made by editing those in this folder. These are the usual edits."""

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
ELEMENTWISE = SQUARE | {"] = sum;": "] = a[row * n + col] * b[row * n + col];"}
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
IN_VECTORS = {SIZES: "M = 70, N = 40, K = 36", "M, N, K);": "M, N / 4, K / 4);"} | {
    "int n, int k) {": "int n4, int k4) { int n = 4 * n4, k = 4 * k4;"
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

STRIDED = {"int k) {": "int k, int lda, int ldb, int ldc) {", "row * k": "row * lda"} | {
    "i * n": "i * ldb",
    "row * n": "row * ldc",
}
STREAMS = before("dim3 block", "cudaStream_t s[3]; for (auto &one : s) cudaStreamCreate(&one);\n")
PANELS_OF_K = {
    LAUNCH: "cudaMemset(d_c, 0, c_bytes); for (int i = 0; i < 3; i++) "
    "multiply<<<grid, block, 0, s[0]>>>(d_a + 12 * i, d_b + 12 * i * N, d_c, M, N, 12, K, N, N);"
}
SCALED_PANELS = {
    "int ldc) {": "int ldc, real beta) {",
    "] = sum;": "] = sum + beta * c[row * ldc + col];",
    "12, K, N, N);": "12, K, N, N, i ? 1 : 0.5);",
}
# E = (A B) D
CHAIN = {
    COPY_C: "multiply<<<grid, block>>>(d_c, d_d, d_e, M, N, N);\n" + COPY_C.replace("d_c", "d_e"),
    "dim3 block": "real *d_d, *d_e; cudaMalloc(&d_d, N * N * 4); cudaMalloc(&d_e, c_bytes);\n"
    "cudaMemset(d_d, 1, N * N * 4); dim3 block",
}
HOST_DOUBLES = {
    "real *a = (real *)malloc(a_bytes)": "static double a[M * K], b[K * N], c[M * N]; //"
}
ZEROED_HOST = {"malloc(a_bytes)": "calloc(1, a_bytes)", "malloc(b_bytes)": "calloc(1, b_bytes)"}
UPLOADS_C = before(
    "dim3 block",
    "for (int i = 0; i < M * N; i++) c[i] = i % 3;\n"
    "cudaMemcpy(d_c, c, c_bytes, cudaMemcpyHostToDevice);\n",
)
BIAS = {
    "int k) {": "int k, const real *bias) {",
    "] = sum;": "] = sum + bias[col];",
    "dim3 block": "real *d_bias; cudaMalloc(&d_bias, N * 4); cudaMemset(d_bias, 1, N * 4);\n"
    "dim3 block",
    "M, N, K);": "M, N, K, d_bias);",
}
RECTIFIED = {"= sum + bias[col];": "= fmaxf(sum + bias[col], 0); // ReLU"}
# The GPU holds ten rows of A and C at a time.
IN_PIECES = {
    "&d_a, a_bytes": "&d_a, 10 * K * 4",
    "&d_c, c_bytes": "&d_c, 10 * N * 4",
    "cudaMemcpy(d_a, a, a_bytes, cudaMemcpyHostToDevice);": "",
    LAUNCH: "for (int top = 0; top + 10 <= M; top += 10) {\n"
    "cudaMemcpy(d_a, a + top * K, 10 * K * 4, cudaMemcpyHostToDevice);\n"
    + LAUNCH.replace("M,", "10,"),
    COPY_C: "cudaMemcpy(c + top * N, d_c, 10 * N * 4, cudaMemcpyDeviceToHost); }",
}
# Row 0 and column 0 of each array are spare.
FROM_ONE = {
    "M * K *": "(M + 1) * (K + 1) *",
    "K * N *": "(K + 1) * (N + 1) *",
    "M * N *": "(M + 1) * (N + 1) *",
    "i = 0; i < k; i++": "i = 1; i <= k; i++",
    "a[row * k + i] * b[i * n + col]": "a[(row + 1) * (k + 1) + i] * b[i * (n + 1) + col + 1]",
    "c[row * n + col]": "c[(row + 1) * (n + 1) + col + 1]",
}
FILLS_FROM_ONE = {
    "i = 0; i < M * K; i++": "i = 1; i <= M * (K + 1) + K; i++",
    "i = 0; i < K * N; i++": "i = 1; i <= K * (N + 1) + N; i++",
}
WEIGHTS = B_BY_ROWS | {"const real *b": "const real *weight", "* b[": "* weight["}

CAPTURED = {
    LAUNCH: "cudaStream_t s; cudaGraph_t g; cudaGraphExec_t e; cudaStreamCreate(&s); "
    "cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);"
    + LAUNCH.replace("block>", "block, 0, s>")
    + "cudaStreamEndCapture(s, &g); cudaGraphInstantiate(&e, g, 0); cudaGraphLaunch(e, s);"
}
