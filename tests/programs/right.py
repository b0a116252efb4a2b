"""Programs that must not be blamed."""

from .edits import (
    ACCUMULATES,
    ADDITION,
    B_BY_ROWS,
    BATCH,
    BIAS,
    BY_COLUMNS,
    CHUNKS_OF_K,
    CLEARS,
    COPY_B,
    COPY_C,
    ELEMENTWISE,
    FILLS_FROM_ONE,
    FROM_ONE,
    GRID_Z,
    IN_PIECES,
    IN_VECTORS,
    ITEM,
    LAUNCH,
    ONE_ALLOCATION,
    OWN,
    PADDED,
    PANELS_OF_K,
    RECTIFIED,
    SCALED_PANELS,
    SCALES,
    SECOND,
    SIZES,
    SPLITS_K,
    SQUARE,
    STREAMS,
    STRIDED,
    SWEEP,
    THEN_SECOND,
    TRANSPOSES,
    UPLOADS_C,
    Variant,
    before,
    kernel,
    plain,
)

AS_BYTES = {
    "(float *a, size_t pa, float *b, size_t pb, float *c": (
        "(char *a, size_t pa, char *b, size_t pb, char *c"
    ),
    "float *da": "char *da",
}

RIGHT = {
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
    "sides_in_vectors": plain(IN_VECTORS, cells="m=70 n=40 k=36 batch=1"),
    "one_side_in_vectors": plain(
        SQUARE,
        {"int m, int n, int k) {": "int n4) { int m = 4 * n4, n = m, k = m;"},
        {"M, N, K);": "N / 4);"},
        cells="m=48 n=48 k=48 batch=1",
    ),
    "depth_in_tiles": plain(
        {SIZES: "M = 64, N = 32, K = 48", "M, N, K);": "M, N, K / 16);"},
        {"int k) {": "int tiles) { int k = 16 * tiles;"},
        cells="m=64 n=32 k=48 batch=1",
    ),
    "depth_in_rounded_tiles": plain(
        {"M, N, K);": "M, N, K, (K + 15) / 16);", "int k) {": "int k, int tiles) {"},
        {"i < k;": "i < k && i < 16 * tiles;"},
        cells=OWN,
    ),
    "long_long": plain({"float real": "long long real"}, cells="dtype=i32", says="64-bit"),
    "from_one": plain(FROM_ONE, FILLS_FROM_ONE, cells=OWN + " lda=37"),
    "offsets_into_one_array": plain(
        ONE_ALLOCATION,
        {
            "const real *a, const real *b, real *c,": "real *a, int b_at, int c_at,",
            "real sum = 0;": "real sum = 0, *b = a + b_at, *c = a + c_at;",
            "(d_a, d_b, d_c,": "(d_a, M * K, M * K + K * N,",
        },
        cells=OWN,
    ),
    "offsets_with_gaps": plain(
        ONE_ALLOCATION,
        {
            "a_bytes + b_bytes + c_bytes": "(4416 + 3520) * 4",
            "d_a + M * K;": "d_a + 2560;",
            "d_b + K * N;": "d_a + 4416;",
            "const real *a, const real *b, real *c,": "real *a, int b_at, int c_at,",
            "real sum = 0;": "real sum = 0, *b = a + b_at, *c = a + c_at;",
            "(d_a, d_b, d_c,": "(d_a, 2560, 4416,",
        },
        cells=OWN,
    ),
    "padded_by_kernels": plain(
        kernel(
            "grow(real *to, const real *from, int rows, int cols) { int i = blockIdx.x, "
            "j = threadIdx.x; to[i * blockDim.x + j] = i < rows && j < cols ? from[i*cols+j] : 0; }"
        ),
        {
            "&d_c, c_bytes": "&d_c, 80 * 64 * 4",
            "dim3 block": "real *p, *q; cudaMalloc(&p, 80 * 48 * 4); cudaMalloc(&q, 48 * 64 * 4);\n"
            "grow<<<80, 48>>>(p, d_a, M, K); grow<<<48, 64>>>(q, d_b, K, N); dim3 block",
            "(d_a, d_b, d_c, M, N, K)": "(p, q, d_c, 80, 64, 48)",
            "(c, d_c, c_bytes": "2D(c, N * 4, d_c, 64 * 4, N * 4, M",
        },
    ),
    "chain_in_one_allocation": plain(
        ONE_ALLOCATION,
        {
            "b_bytes + c_bytes": "b_bytes + 2 * c_bytes + N * N * 4",
            "d_c = d_b + K * N;": "real *d_d = d_b + K * N; cudaMemset(d_d, 1, N * N * 4);\n"
            "d_c = d_d + N * N;",
            COPY_C: "multiply<<<grid, block>>>(d_c, d_d, d_c + M * N, M, N, N);\n"
            + COPY_C.replace("d_c", "d_c + M * N"),
        },
    ),
    "short": plain({"float real": "short real"}, says="16-bit"),
    "unsigned": plain({"float real": "unsigned real"}, cells="dtype=i32"),
    "addition": plain(ADDITION, cells="op=add m=70 n=50"),
    "by_columns": plain(
        BY_COLUMNS, before("typedef", "// Column-major.\n"), cells=OWN + " order=col"
    ),
    "b_transposed": plain(B_BY_ROWS, before("typedef", "// B is transposed.\n"), cells="layout=nt"),
    "b_unspoken": plain(B_BY_ROWS, verdict="skipped", says="--layout nt"),
    "scales": plain(SCALES, CLEARS, {"N, K);": "N, K, 2, 0.5);"}, cells="alpha=2 beta=0.5"),
    "beta_zero": plain(SCALES, CLEARS, {"N, K);": "N, K, 1, 0);"}, cells="beta=0", says="no NaN"),
    "batch": plain(BATCH, GRID_Z, before("real sum", ITEM), cells=OWN + " batch=3"),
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
    "splits_k": plain(SPLITS_K, GRID_Z, cells=OWN + " parts=1"),
    "two_kernels": plain(kernel(SECOND), THEN_SECOND, cells="parts=2"),
    "warm_up": plain(before(LAUNCH, "multiply<<<1, 1>>>(d_a, d_b, d_c, M, N, K);"), cells=OWN),
    "timing_loop": plain(
        {LAUNCH: "for (int i = 0; i < 20; i++)" + LAUNCH, COPY_C: ""}, says="not seen to read C"
    ),
    "sweep": plain(SQUARE, SWEEP, cells="m=48"),
    "benchmark_of_zeros": plain({"rand() % 7": "0", "rand() % 5": "0"}),
    "timed_once_and_not_read": plain(
        {
            COPY_C: "// Its time elapsed.",
            ", *c = (real *)malloc(c_bytes)": "",
            "(double)c[0]": "0.0",
        },
        says="not seen to read C",
    ),
    "one_staging_array": plain(
        SQUARE,
        {
            "*b = (real *)malloc(b_bytes)": "*b = a",
            "(c, d_c": "(b, d_c",
            "*c = (real": "*z = (real",
        },
        {COPY_B: "a[0] = 9;" + COPY_B + "a[0] = 0;", "(double)c[0]": "0.0"},
    ),
    "host_array_freed_and_reused": plain(
        before("dim3 block", "free(a); a = (real *)calloc(1, a_bytes); a[0] = 1;\n"),
        {"(double)c[0]": "a[argc] + c[0]"},
    ),
    "panels_of_k": plain(STRIDED, ACCUMULATES, STREAMS, PANELS_OF_K, cells=OWN),
    "scaled_panels": plain(STRIDED, STREAMS, PANELS_OF_K, SCALED_PANELS, cells=OWN + " beta=0.5"),
    "power": plain(
        SQUARE,
        {LAUNCH: "for (int i = 0; i < 3; i++) {" + LAUNCH + "std::swap(d_b, d_c); }"},
        {"(c, d_c": "(c, d_b", "#include <cstdio>": "#include <cstdio>\n#include <utility>"},
    ),
    "both_orders": plain(
        SQUARE, {COPY_C: COPY_C + LAUNCH.replace("d_a, d_b", "d_b, d_a") + COPY_C}
    ),
    "subtracts": plain({"] = sum;": "] -= sum; // C -= A B"}, UPLOADS_C, cells="alpha=-1 beta=1"),
    "corner_downloaded": plain({"(c, d_c, c_bytes": "2D(c, 40, d_c, N * 4, 40, 10"}),
    "heads_side_by_side": plain(
        STRIDED,
        {"M * K": "M * 2 * K", "K * N": "2 * K * N", "M * N": "M * 2 * N"},
        {
            LAUNCH: "for (int head = 0; head < 2; head++) multiply<<<grid, block>>>"
            "(d_a + head * K, d_b + head * K * N, d_c + head * N, M, N, K, 2 * K, N, 2 * N);"
        },
        cells=OWN + " batch=2",
    ),
    "one_block": plain(
        {SIZES: "M = 16, N = 16, K = 16", "blockIdx.y * blockDim.y + ": ""},
        {"blockIdx.x * blockDim.x + ": ""},
        says="C up to 1024 elements",
    ),
    "in_pieces": plain(IN_PIECES, cells="m=10"),
    "adds_to_given_c": plain(ACCUMULATES, UPLOADS_C, before("typedef", "// C += A B\n")),
    "bias": plain(BIAS, cells=OWN + " epilogue=bias"),
    "bias_rectified": plain(BIAS, RECTIFIED, cells=OWN + " epilogue=bias-relu"),
    "bias_then_sigmoid": plain(
        BIAS,
        {"= sum + bias[col];": "= 1 / (1 + expf(-sum - bias[col])); // sigmoid"},
        verdict="skipped",
    ),
    # As through a texture, whose handle means nothing in the replay.
    "b_out_of_sight": plain(
        {
            "const real *b, real *c, int m, int n, int k) {": "unsigned long long b, real *c) {"
            "const int m = M, n = N, k = K;",
            "b[i * n + col]": "0",
            "(d_a, d_b, d_c, M, N, K)": "(d_a, 1, d_c)",
        },
        verdict="skipped",
    ),
    "rectified": plain({"= sum;": "= sum > 0 ? sum : 0; // ReLU"}, verdict="skipped"),
    "own_check_fails": plain({"return 0": 'puts("FAILED")'}, verdict="skipped", says="too strict"),
    "one_element_downloaded": plain({"d_c, c_bytes, cuda": "d_c + 5, 4, cuda"}),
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
    "factors_reversed_on_purpose": plain(
        SQUARE, {"(d_a, d_b, d_c": "(d_b, d_a, d_c"}, before("typedef", "// C = B * A\n")
    ),
    "staged_accumulates": plain(
        {"float real": "long long real"}, ACCUMULATES, CLEARS, cells="beta=1"
    ),
    "round_sizes_only": plain(
        SQUARE, {"i < k": "i < k / 16 * 16"}, cells="m=48", says="as round as"
    ),
    "rows_padded": plain(
        {
            "row >= m || ": "",
            "&d_a, a_bytes": "&d_a, 80 * K * 4",
            "&d_c, c_bytes": "&d_c, 80 * N * 4",
        },
        cells="m=80",
    ),
    "scores": plain(B_BY_ROWS, {"multiply": "scores"}, cells="layout=nt"),
    "long_own_check": plain(before("return 0", "for (volatile int i = 0; !i;) {}")),
    "accumulates": plain(ACCUMULATES, CLEARS, cells="beta=1", says="adds to C"),
    "needs_arguments": plain(
        before("size_t a_bytes", "if (argc < 2) return 2;"), verdict="skipped", says="status 2"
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
    "padded": plain(PADDED, cells="m=80 n=64 k=48"),
    "chunks_of_k": plain(ACCUMULATES, CLEARS, CHUNKS_OF_K, cells=OWN),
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
    "elementwise_by_name": plain(ELEMENTWISE, {"multiply": "mul_elementwise"}, verdict="skipped"),
    "elementwise_by_comment": plain(
        ELEMENTWISE, before("__global__", "// The element-wise product\n"), verdict="skipped"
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
    "pitched": Variant("pitched", {}, "ok", "m=60 lda=128"),
    "pitched_and_told_only_k": Variant(
        "pitched",
        {
            "&pa, width, n": "&pa, width, 40",
            "&pb, width": "&pb, 200",
            "&pc, width, n": "&pc, 200, 40",
            "a.data(), width, width, n": "a.data(), width, width, 40",
            "b.data(), width, width": "b.data(), 200, 200",
            "<<<n, n>>>": "<<<40, 50>>>",
            "width, dc, pc, width, n": "200, dc, pc, 200, 40",
        },
        "ok",
        "m=40 n=50 k=60",
    ),
    "pitched_bytes_typed_by_copies": Variant(
        "pitched", AS_BYTES | {"sizeof(float)": "8", "float": "double"}, "ok", "dtype=f64 m=60"
    ),
    "pitched_bytes": Variant(
        "pitched",
        AS_BYTES,
        "ok",
        "dtype=f32 m=60",
    ),
    "tables": Variant("tables", {}, "ok", "dtype=i32 m=20 n=28 k=12"),
    "variables": Variant("variables", {}, "ok", "m=48 n=48 k=48"),
    "variables_beside_a_helper": Variant(
        "variables",
        {
            "__constant__ float right[SIDE][SIDE];": "__device__ float right[SIDE][SIDE], "
            "staged[SIDE][SIDE];",
            "float host": "__global__ void bring() { right[blockIdx.x][threadIdx.x] = "
            "staged[blockIdx.x][threadIdx.x]; }\n"
            "__global__ void peek() { result[0][0] += 0; }\nfloat host",
            "(right, host, sizeof host);": "(staged, host, sizeof host); bring<<<SIDE, SIDE>>>();",
            "cudaMemcpyFromSymbol": "peek<<<1, 1>>>(); cudaMemcpyFromSymbol",
        },
        "ok",
        "m=48 n=48 k=48 parts=1",
    ),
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
    "streams": Variant("streams", {}, "ok", "m=64 n=40 k=24 batch=1"),
}
