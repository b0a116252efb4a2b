// cuBLASLt's descriptors are read through its own calls, since their insides change.
#include "lib/preload/translate.h"

// Well above the last of any version so far.
enum { OPERATION_ATTRIBUTES = 64, LAYOUT_ATTRIBUTES = 24, ATTRIBUTE_BYTES = 256 };

typedef struct {
    uint32_t type;
    int32_t order, batch;
    uint64_t rows, columns;
    int64_t ld, stride;
} Layout;

typedef struct {
    int32_t compute, scalar, transa, transb, bias_type;
    uint32_t epilogue;
    const void *bias;
} Operation;

typedef struct {
    int id;
    size_t offset, bytes;
} Attribute;

#define ATTRIBUTE(id, Struct, member)                                                              \
    { id, offsetof(Struct, member), sizeof((Struct){0}.member) }

static const Attribute layout_attributes[] = {
    ATTRIBUTE(CUBLASLT_MATRIX_LAYOUT_TYPE, Layout, type),
    ATTRIBUTE(CUBLASLT_MATRIX_LAYOUT_ORDER, Layout, order),
    ATTRIBUTE(CUBLASLT_MATRIX_LAYOUT_ROWS, Layout, rows),
    ATTRIBUTE(CUBLASLT_MATRIX_LAYOUT_COLS, Layout, columns),
    ATTRIBUTE(CUBLASLT_MATRIX_LAYOUT_LD, Layout, ld),
    ATTRIBUTE(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, Layout, batch),
    ATTRIBUTE(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, Layout, stride)};

static const Attribute operation_attributes[] = {
    ATTRIBUTE(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, Operation, compute),
    ATTRIBUTE(CUBLASLT_MATMUL_DESC_SCALE_TYPE, Operation, scalar),
    ATTRIBUTE(CUBLASLT_MATMUL_DESC_TRANSA, Operation, transa),
    ATTRIBUTE(CUBLASLT_MATMUL_DESC_TRANSB, Operation, transb),
    ATTRIBUTE(CUBLASLT_MATMUL_DESC_EPILOGUE, Operation, epilogue),
    ATTRIBUTE(CUBLASLT_MATMUL_DESC_BIAS_POINTER, Operation, bias),
    ATTRIBUTE(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, Operation, bias_type)};

// One of the two kinds of descriptor.
typedef struct {
    const Attribute *known;
    int known_count, id_limit;
    bool is_layout;
} Descriptor;

static const Descriptor layouts = {layout_attributes, COUNT_OF(layout_attributes),
                                   LAYOUT_ATTRIBUTES, true},
                        operations = {operation_attributes, COUNT_OF(operation_attributes),
                                      OPERATION_ATTRIBUTES, false};

// With no value, it only sets `bytes` to the attribute's size.
static bool get(const Cublas *cublas, const Descriptor *kind, void *descriptor, int id, void *value,
                size_t *bytes) {
    return descriptor &&
           !(kind->is_layout
                 ? cublas->cublasLtMatrixLayoutGetAttribute(descriptor, id, value, *bytes, bytes)
                 : cublas->cublasLtMatmulDescGetAttribute(descriptor, id, value, *bytes, bytes));
}

static bool read_known(const Cublas *cublas, const Descriptor *kind, void *descriptor, void *into) {
    for (const Attribute *at = kind->known; at < kind->known + kind->known_count; at++)
        if (!get(cublas, kind, descriptor, at->id, (char *)into + at->offset, &(size_t){at->bytes}))
            return false;
    return true;
}

double lt_volume(const Cublas *cublas, const LtMatmul *matmul) {
    uint64_t rows = 0, columns = 0, n = 0;
    int32_t batch = 0;
    get(cublas, &layouts, matmul->a_layout, CUBLASLT_MATRIX_LAYOUT_ROWS, &rows,
        &(size_t){sizeof rows});
    get(cublas, &layouts, matmul->a_layout, CUBLASLT_MATRIX_LAYOUT_COLS, &columns,
        &(size_t){sizeof columns});
    get(cublas, &layouts, matmul->d_layout, CUBLASLT_MATRIX_LAYOUT_COLS, &n, &(size_t){sizeof n});
    get(cublas, &layouts, matmul->d_layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
        &(size_t){sizeof batch});
    return (double)rows * (double)columns * (double)n * batch;
}

static bool has_default(const Cublas *cublas, const Descriptor *kind, void *descriptor, void *fresh,
                        int id) {
    for (int i = 0; i < kind->known_count; i++)
        if (kind->known[i].id == id)
            return true;
    char value[ATTRIBUTE_BYTES], usual[ATTRIBUTE_BYTES];
    size_t bytes = 0;
    if (!get(cublas, kind, fresh, id, NULL, &bytes))
        return true; // there is no such attribute
    return bytes <= sizeof value && get(cublas, kind, fresh, id, usual, &(size_t){bytes}) &&
           get(cublas, kind, descriptor, id, value, &(size_t){bytes}) &&
           !memcmp(value, usual, bytes);
}

static bool has_defaults(const Cublas *cublas, const Descriptor *kind, void *descriptor,
                         void *fresh) {
    for (int id = 0; id < kind->id_limit; id++)
        if (!has_default(cublas, kind, descriptor, fresh, id))
            return false;
    return true;
}

bool lt_is_plain(const Cublas *cublas, const LtMatmul *matmul) {
    // A later version's may be larger than our header's.
    uint64_t operation[256], layout[256];
    cublasLtMatrixLayout_t all[] = {matmul->a_layout, matmul->b_layout, matmul->c_layout,
                                    matmul->d_layout};
    bool is_plain = !cublas->cublasLtMatmulDescInit_internal((void *)operation, sizeof operation,
                                                             CUBLAS_COMPUTE_32F, CUDA_R_32F) &&
                    !cublas->cublasLtMatrixLayoutInit_internal((void *)layout, sizeof layout,
                                                               CUDA_R_32F, 1, 1, 1) &&
                    has_defaults(cublas, &operations, matmul->operation, operation);
    for (int i = 0; i < COUNT_OF(all); i++)
        is_plain = is_plain && has_defaults(cublas, &layouts, all[i], layout);
    return is_plain;
}

static bool has_shape(const Layout *layout, bool transposed, uint64_t rows, uint64_t columns,
                      int32_t batch) {
    return (layout->order == CUBLASLT_ORDER_COL || layout->order == CUBLASLT_ORDER_ROW) &&
           layout->rows == (transposed ? columns : rows) &&
           layout->columns == (transposed ? rows : columns) && layout->batch == batch;
}

static BlasMatrix blas_matrix(const void *at, const Layout *layout) {
    return (BlasMatrix){at, layout->type, layout->ld, layout->stride};
}

// Our bias has C's type, and an element for each row only if C is stored by columns.
static bool take_epilogue(const Operation *operation, const Layout *d, GemmbenchCall *call) {
    if (operation->epilogue == CUBLASLT_EPILOGUE_DEFAULT)
        return true;
    call->bias = operation->bias;
    call->epilogue = operation->epilogue == CUBLASLT_EPILOGUE_BIAS        ? GEMMBENCH_BIAS
                     : operation->epilogue == CUBLASLT_EPILOGUE_RELU_BIAS ? GEMMBENCH_BIAS_RELU
                     : operation->epilogue == CUBLASLT_EPILOGUE_GELU_BIAS ? GEMMBENCH_BIAS_GELU
                                                                          : GEMMBENCH_NO_EPILOGUE;
    return call->epilogue && call->column_major &&
           (operation->bias_type == -1 || operation->bias_type == (int32_t)d->type);
}

// Scalars that are not on the host cannot be read.
static bool has_host_scalars(const Cublas *cublas, const LtMatmul *matmul) {
    int32_t mode;
    return get(cublas, &operations, matmul->operation, CUBLASLT_MATMUL_DESC_POINTER_MODE, &mode,
               &(size_t){sizeof mode}) &&
           mode == CUBLASLT_POINTER_MODE_HOST;
}

Outcome translate_lt(const Cublas *cublas, const LtMatmul *matmul, GemmbenchCall *call) {
    Operation operation;
    Layout a, b, c, d;
    if (!has_host_scalars(cublas, matmul) ||
        !read_known(cublas, &operations, matmul->operation, &operation) ||
        !read_known(cublas, &layouts, matmul->a_layout, &a) ||
        !read_known(cublas, &layouts, matmul->b_layout, &b) ||
        !read_known(cublas, &layouts, matmul->c_layout, &c) ||
        !read_known(cublas, &layouts, matmul->d_layout, &d))
        return OUTCOME_UNKNOWN;
    const bool turns_a = operation.transa != CUBLAS_OP_N, turns_b = operation.transb != CUBLAS_OP_N;
    const uint64_t m = d.rows, n = d.columns, k = turns_a ? a.rows : a.columns;
    const BlasGemm gemm = {operation.transa,
                           operation.transb,
                           (int64_t)m,
                           (int64_t)n,
                           (int64_t)k,
                           d.batch,
                           matmul->alpha,
                           matmul->beta,
                           blas_matrix(matmul->a, &a),
                           blas_matrix(matmul->b, &b),
                           blas_matrix(matmul->d, &d),
                           operation.compute};
    if (!has_shape(&a, turns_a, m, k, d.batch) || !has_shape(&b, turns_b, k, n, d.batch) ||
        !has_shape(&c, false, m, n, d.batch) || c.type != d.type || c.order != d.order ||
        !has_scalar_type(&gemm, operation.scalar))
        return OUTCOME_UNKNOWN;
    const Outcome outcome = translate_gemm(&gemm, CUBLAS_DEFAULT_MATH, call);
    if (outcome != OUTCOME_OURS)
        return outcome;
    call->stream = matmul->stream;
    call->column_major = d.order == CUBLASLT_ORDER_COL;
    call->a_transposed = turns_a != (a.order != d.order);
    call->b_transposed = turns_b != (b.order != d.order);
    const bool is_in_place =
        matmul->c == matmul->d && c.ld == d.ld && (d.batch == 1 || c.stride == d.stride);
    return (is_in_place || (call->beta == 0 && call->beta_imag == 0)) &&
                   take_epilogue(&operation, &d, call)
               ? OUTCOME_OURS
               : OUTCOME_UNKNOWN;
}
