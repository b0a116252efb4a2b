"""Programs with a fault."""

from .edits import (
    ACCUMULATES,
    ADDITION,
    B_BY_ROWS,
    BATCH,
    BIAS,
    BY_COLUMNS,
    CHAIN,
    CHUNKS_OF_K,
    CLEARS,
    COPY_B,
    COPY_C,
    FROM_ONE,
    GRID_Z,
    HOST_DOUBLES,
    IN_PIECES,
    IN_VECTORS,
    ITEM,
    LAUNCH,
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
    WEIGHTS,
    ZEROED_HOST,
    Variant,
    before,
    kernel,
    plain,
)

WRONG = {
    "last_vector_lost": plain(
        IN_VECTORS, {"i < k;": "i < k - 4;"}, verdict="k-range", cells="m=70 n=40 k=36 batch=1"
    ),
    "named_normal": plain({"multiply": "normal_kernel", "sum +=": "sum ="}, verdict="k-range"),
    "named_for_its_reduction": plain(
        {"multiply": "multiply_and_reduce", "sum +=": "sum ="}, verdict="k-range"
    ),
    "named_rowwise": plain(
        SQUARE, {"multiply": "multiplyRowwise", "sum +=": "sum ="}, verdict="k-range"
    ),
    "named_elementwise_but_sums": plain(
        SQUARE,
        {"multiply": "multiply_elementwise", "i = 0; i < k": "i = k / 2; i < k"},
        verdict="k-range",
    ),
    "named_elementwise_but_sizes_differ": plain(
        {"multiply": "multiply_elementwise", "sum +=": "sum ="}, verdict="k-range"
    ),
    "short_misses_a_term": plain(
        {"float real": "short real", "i = 0; i < k": "i = 1; i < k"}, verdict="k-range"
    ),
    "subtraction": plain(
        ADDITION,
        {"col] + b[": "col] - b[", "multiply": "add"},
        verdict="scaling|wrong-index",
        cells="op=add",
    ),
    "only_the_kernel_counts_from_one": plain(
        {old: new for old, new in FROM_ONE.items() if not old.endswith("*")},
        verdict="out-of-bounds",
    ),
    "weights_and_a_short_grid": plain(
        WEIGHTS, {"(N + 15) / 16": "N / 16"}, verdict="unwritten", cells="layout=nt"
    ),
    "weights_and_a_lost_term": plain(
        WEIGHTS, {"i = 0; i < k": "i = 1; i < k"}, verdict="k-range", cells="layout=nt"
    ),
    "k_bounded_by_m": plain(
        {"i < k; i++": "i < k && i < m; i++"}, verdict="k-range", says="70x50x36, hides this"
    ),
    "b_misread": plain(B_BY_ROWS, SQUARE, verdict="transposed"),
    "factors_exchanged": plain(
        SQUARE,
        {"(d_a, d_b, d_c": "(d_b, d_a, d_c"},
        verdict="transposed|wrong-index",
        says="takes d_b for the left",
    ),
    "beta_of_nothing": plain(SCALES, {"N, K);": "N, K, 1, 1);"}, verdict="reads-c"),
    "batch_forgets_b": plain(
        BATCH,
        GRID_Z,
        before("real sum", ITEM.replace("b += ", "")),
        verdict="wrong-index",
        cells="batch=3",
    ),
    "transposes_badly": plain(
        B_BY_ROWS, TRANSPOSES, {"blockIdx.x * N +": "blockIdx.x * K +"}, verdict="wrong-index"
    ),
    "transposes_badly_by_another_name": plain(
        B_BY_ROWS,
        TRANSPOSES,
        {"blockIdx.x * N +": "blockIdx.x * K +", "transpose": "flip"},
        before("typedef", "// B is transposed first.\n"),
        verdict="wrong-index",
    ),
    "splits_k_badly": plain(SPLITS_K, GRID_Z, {" + w[i + 2 * M * N]": ""}, verdict="k-range"),
    "second_is_wrong": plain(
        kernel(SECOND.replace("i < K", "i < K - 1")), THEN_SECOND, verdict="k-range"
    ),
    "sweep_fails_once": plain(
        SQUARE, SWEEP, {"i < k": "i < k / 16 * 16"}, verdict="k-range", cells="m=20"
    ),
    "one_row_downloaded": plain({"d_c, c_bytes, cuda": "d_c, N * 4, cuda"}, verdict="transfer"),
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
    "factors_exchanged_earlier": plain(
        SQUARE,
        {"(d_a, d_b, d_c": "(x, y, d_c", "dim3 block": "real *x = d_b, *y = d_a; dim3 block"},
        verdict="transposed",
    ),
    "batch_not_launched": plain(
        BATCH, before("real sum", ITEM), verdict="unwritten|launch", cells="batch=3"
    ),
    "host_array_too_small": plain(
        {"malloc(c_bytes)": "malloc(c_bytes - 4)"}, verdict="transfer", says="overruns the host"
    ),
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
    "b_has_the_size_of_c": plain(
        {
            SIZES: "M = 64, N = 40, K = 100",
            "b_bytes = K * N": "b_bytes = M * N",
            "i < K * N": "i < M * N",
        },
        verdict="out-of-bounds",
        cells="m=64 n=40 k=100",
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
    "never_cleared": plain(ACCUMULATES, verdict="reads-c"),
    "cleared_once": plain(ACCUMULATES, CLEARS, {LAUNCH: LAUNCH + LAUNCH}, verdict="reads-c"),
    "narrow_sum": plain(
        {"float real": "long long real", "real sum": "int sum"}, verdict="precision"
    ),
    "b_named_transposed": plain(
        {"*b, real *c, int": "*b_t, real *c, int", "b[i * n": "b_t[i * n"},
        verdict="transposed|wrong-index",
    ),
    "wrong_lda": plain(
        {"int k) {": "int k, int lda) {", "row * k": "row * lda", "N, K);": "N, K, N);"},
        verdict="out-of-bounds|wrong-index",
        cells=OWN,
    ),
    "padding_not_cleared": plain(
        PADDED, {"cudaMemset(d_a, 0, 80 * 48 * 4);": ""}, verdict="transfer"
    ),
    "chunk_left_out": plain(
        ACCUMULATES, CLEARS, CHUNKS_OF_K, {"at < K": "at + 16 <= K"}, verdict="k-range"
    ),
    "multiplies_in_place": plain(
        SQUARE, {"d_b, d_c, M": "d_b, d_a, M", "(c, d_c": "(c, d_a"}, verdict="race"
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
    "managed_no_wait": Variant(
        "managed", {"cudaDeviceSynchronize();": ""}, "transfer", says=".cu:36"
    ),
    "filled_after_the_copy": plain(
        {"a[i] = rand() % 7;": "a[i] = 0;"},
        before("dim3 block", "for (int i = 0; i < M * K; i++) a[i] = 1;\n"),
        {"(double)c[0]": "a[argc] + c[0]"},
        verdict="transfer",
        says="only after the copy",
    ),
    "changed_after_the_copy": plain(
        before("dim3 block", "for (int i = 0; i < K * N; i++) b[i] *= 2;\n"),
        {"(double)c[0]": "b[argc] + c[0]"},
        verdict="transfer",
        says="gets the old values",
    ),
    "host_doubles": plain(HOST_DOUBLES, verdict="transfer", says="host's array is f64"),
    "host_result_of_ints": plain(
        {", *c = (real *)malloc(c_bytes)": "; int c[M][N]", "c[0]": "c[0][0]"},
        verdict="transfer",
        says="C (c) as f32, but the host's array is i32",
    ),
    "stack_array_too_small": plain(
        {", *c = (real *)malloc(c_bytes)": "; real c[M * N - 1]"},
        verdict="transfer",
        says="overruns",
    ),
    "input_cleared": plain(
        before("dim3 block", "cudaMemset(d_b, 0, b_bytes);"),
        verdict="transfer",
        says="in place of C",
    ),
    "zeros_half_filled": plain(
        ZEROED_HOST, {"i < K * N": "i < K * K"}, verdict="transfer", says="first 1296 of the 1800"
    ),
    "result_cleared": plain(
        before(COPY_C, "cudaMemset(d_c, 0, c_bytes);"), verdict="transfer", says="overwritten after"
    ),
    "result_into_input": plain(
        SQUARE, {"(c, d_c": "(a, d_c"}, verdict="transfer", says="back into a"
    ),
    "flat_copy_into_padding": plain(
        PADDED, {"2D(d_a, 48 * 4, a, K * 4, K * 4, M": "(d_a, a, a_bytes"}, verdict="transfer"
    ),
    "adds_to_leftovers": plain(ACCUMULATES, UPLOADS_C, verdict="reads-c", says="other values"),
    "pieces_from_one_place": plain(
        IN_PIECES, {"a + top * K": "a"}, verdict="transfer", says="overlap"
    ),
    "pieces_stop_short": plain(
        IN_PIECES, {"M = 70": "M = 75"}, verdict="unwritten", says="stop short"
    ),
    "pieces_overwrite": plain(
        IN_PIECES,
        {"10, N, K);": "10, N, K); } { int top = 0;"},
        verdict="transfer",
        says="only the last",
    ),
    "panels_race": plain(
        STRIDED, ACCUMULATES, STREAMS, PANELS_OF_K, {"s[0]": "s[i]"}, verdict="race"
    ),
    "every_panel_scaled": plain(
        STRIDED,
        STREAMS,
        PANELS_OF_K,
        SCALED_PANELS,
        {"i ? 1 : ": "", "%g": "ok %g"},
        verdict="scaling",
        cells=OWN,
    ),
    "panels_overwrite": plain(
        STRIDED,
        STREAMS,
        PANELS_OF_K,
        SCALED_PANELS,
        {"i ? 1 : 0.5": "0"},
        verdict="k-range",
        cells=OWN,
    ),
    "chain_begins_wrong": plain(
        CHAIN, {"block>>>(d_a": "dim3(16, 8)>>>(d_a"}, verdict="unwritten|launch", cells=OWN
    ),
    "chain_passed_over": plain(
        SQUARE, CHAIN, {"(d_c, d_d": "(d_a, d_d"}, verdict="transfer", says="nothing uses"
    ),
    "b_against_its_comment": plain(
        B_BY_ROWS, before("typedef", "// B is K x N.\n"), verdict="transposed"
    ),
    "strips_to_one_place": Variant("streams", {"(c + row * N,": "(c,"}, "transfer", says="overlap"),
    "strip_on_the_other_stream": Variant(
        "streams",
        {"DeviceToHost, stream)": "DeviceToHost, streams[0])"},
        "transfer",
        says="before the kernel has ended",
    ),
    "b_said_to_be_transposed": plain(
        before("typedef", "// C = A * B^T\n"), verdict="transposed|wrong-index", cells="layout=nt"
    ),
    "said_to_be_by_columns": plain(
        before("__global__", "// All are column-major.\n"),
        verdict="transposed|wrong-index",
        cells="order=col",
    ),
    "alpha_of_one_hides": plain(
        SCALES,
        CLEARS,
        {
            "N, K);": "N, K, 1, 0);",
            "alpha * sum + beta * c[row * n + col]": "alpha * (sum + beta * c[row * n + col])",
        },
        verdict="scaling",
    ),
    "scales_exchanged": plain(
        SCALES,
        CLEARS,
        {"N, K);": "N, K, beta, alpha);", "size_t c_": "real alpha = 2, beta = 3; size_t c_"},
        verdict="scaling",
    ),
    "columns_of_no_terms": plain({"sum += a": "if (col < k) sum += a"}, verdict="k-range"),
    "bias_never_copied": plain(BIAS, {"cudaMemset(d_bias, 1, N * 4);": ""}, verdict="transfer"),
    "bias_by_row": plain(BIAS, RECTIFIED, {"bias[col]": "bias[row % n]"}, verdict="wrong-index"),
    "bias_misses_a_term": plain(
        BIAS, RECTIFIED, {"i = 0; i < k": "i = 1; i < k"}, verdict="k-range"
    ),
    "managed_late_wait": Variant(
        "managed", before("cudaDeviceSync", 'printf("%g", *c.data);'), "transfer"
    ),
    "pitch_ignored": Variant("pitched", {"db, pb, dc": "db, width, dc"}, "wrong-index"),
    "pitched_flat_copy": Variant(
        "pitched", {"2D(db, pb, b.data(), width, width, n": "(db, b.data(), width * n"}, "transfer"
    ),
    "pitch_on_the_host": Variant("pitched", {"c.data(), width": "c.data(), pc"}, "transfer"),
    "table_stops_short": Variant(
        "tables", {"<<<M, N>>>": "<<<M, K>>>"}, "unwritten|launch", "n=28"
    ),
    "table_of_host_rows": Variant(
        "tables",
        {"cudaMalloc(&rows[i], length * sizeof(int));": "rows[i] = values; continue;"},
        "transfer",
    ),
    "variable_not_copied": Variant(
        "variables", {"cudaMemcpyToSymbol(right, host, sizeof host);": ""}, "transfer"
    ),
    "variable_forgotten": Variant(
        "variables", {"right[i][col]": "left[i][col]", "__constant__": "__device__"}, "wrong-index"
    ),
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
