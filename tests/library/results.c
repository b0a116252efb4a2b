// On a GPU: calls as users make them give what the triple loop does, and touch nothing else.
#include "tests/library/products.h"

// Every operand lies in a buffer of this many elements.
enum { ELEMENTS = 1 << 17 };

typedef struct {
    Format format;
    char *on_host, *on_gpu;
} Array;

// Small whole numbers, whose sums are exact in every type.
static Array array_make(GemmbenchType type, bool of_nan) {
    Array array = {.format = type_info((Type)type)->format};
    const size_t bytes = (size_t)ELEMENTS * array.format.bytes;
    array.on_host = malloc(bytes);
    CHECK(array.on_host);
    for (int i = 0; i < ELEMENTS; i++)
        element_store(array.format, array.on_host, i, of_nan ? NAN : (double)(lrand48() % 3));
    CUDA(cudaMalloc((void **)&array.on_gpu, bytes));
    CUDA(cudaMemcpy(array.on_gpu, array.on_host, bytes, cudaMemcpyDefault));
    return array;
}

static void array_free(Array array) {
    free(array.on_host);
    CUDA(cudaFree(array.on_gpu));
}

static int64_t place(bool by_columns, int64_t ld, int64_t row, int64_t column) {
    return by_columns ? column * ld + row : row * ld + column;
}

static void multiply_on_host(const GemmbenchCall *call, Array a, Array b, Array c, Array bias,
                             int offset) {
    const bool a_by_columns = call->a_transposed != call->column_major,
               b_by_columns = call->b_transposed != call->column_major;
    for (int64_t i = 0; i < call->batch * call->m * call->n; i++) {
        const int64_t item = i / call->n / call->m, row = i / call->n % call->m,
                      column = i % call->n;
        double sum = 0;
        for (int64_t k = 0; k < call->k; k++)
            sum += element_load(a.format, a.on_host,
                                offset + item * call->stride_a +
                                    place(a_by_columns, call->lda, row, k)) *
                   element_load(b.format, b.on_host,
                                offset + item * call->stride_b +
                                    place(b_by_columns, call->ldb, k, column));
        const int64_t at =
            offset + item * call->stride_c + place(call->column_major, call->ldc, row, column);
        const double old = call->beta != 0 ? element_load(c.format, c.on_host, at) : 0;
        double result = call->alpha * sum + call->beta * old;
        if (call->epilogue)
            result += element_load(bias.format, bias.on_host,
                                   offset + (call->column_major ? row : column));
        element_store(c.format, c.on_host, at,
                      call->epilogue == GEMMBENCH_BIAS_RELU ? fmax(result, 0) : result);
    }
}

static void check(GemmbenchContext *context, GemmbenchCall call, int offset, int number) {
    const Array a = array_make(call.type, false), b = array_make(call.type, false),
                bias = array_make(call.out, false),
                c = array_make(call.out, call.beta == 0 && call.out != GEMMBENCH_I32);
    if (call.k && call.alpha != 0) {
        call.a = a.on_gpu + (size_t)offset * a.format.bytes;
        call.b = b.on_gpu + (size_t)offset * b.format.bytes;
    }
    call.c = c.on_gpu + (size_t)offset * c.format.bytes;
    call.bias = bias.on_gpu + (size_t)offset * c.format.bytes;
    run_call(context, &call);
    multiply_on_host(&call, a, b, c, bias, offset);
    const size_t bytes = (size_t)ELEMENTS * c.format.bytes;
    char *got = malloc(bytes);
    CHECK(got);
    CUDA(cudaMemcpy(got, c.on_gpu, bytes, cudaMemcpyDefault));
    CHECK_THAT(!memcmp(got, c.on_host, bytes), "call %d is wrong at offset %d", number, offset);
    free(got);
    array_free(a);
    array_free(b);
    array_free(c);
    array_free(bias);
}

int main(void) {
    // The later ones leave out A and B.
    static const struct {
        GemmbenchType type;
        int m, k, batch;
        double alpha, beta;
        GemmbenchEpilogue epilogue;
    } kinds[] = {{GEMMBENCH_F32, 136, 72, 1, 1, 0, 0},
                 {GEMMBENCH_BF16, 136, 72, 3, 2, 1, 0},
                 {GEMMBENCH_F64, 136, 72, 2, 1, 0, 0},
                 {GEMMBENCH_I8, 136, 72, 1, 1, 1, 0},
                 {GEMMBENCH_F16, 136, 72, 3, 2, 0, 0},
                 {GEMMBENCH_F32, 136, 72, 2, 1, 2, GEMMBENCH_BIAS},
                 {GEMMBENCH_F16, 136, 72, 2, 1, -60, GEMMBENCH_BIAS_RELU},
                 {GEMMBENCH_BF16, 136, 0, 2, 1, 0, 0},
                 {GEMMBENCH_I8, 136, 0, 1, 1, 3, 0},
                 {GEMMBENCH_F64, 136, 72, 3, 0, 2, 0},
                 {GEMMBENCH_F16, 136, 72, 1, 0, 0, 0},
                 {GEMMBENCH_F32, 136, 72, 2, 0, 1, GEMMBENCH_BIAS},
                 {GEMMBENCH_F32, 0, 0, 1, 1, 0, 0}};
    GemmbenchContext *context = new_context();
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        const GemmbenchType type = kinds[i].type;
        const int64_t ld = i % 3 ? 144 : 137;
        GemmbenchCall call = {.type = type,
                              .out = (GemmbenchType)type_info((Type)type)->out,
                              .a_transposed = i / 2 % 2,
                              .b_transposed = i % 3 == 1,
                              .m = kinds[i].m,
                              .n = 100,
                              .k = kinds[i].k,
                              .batch = kinds[i].batch,
                              .lda = ld,
                              .ldb = ld,
                              .ldc = ld,
                              .alpha = kinds[i].alpha,
                              .beta = kinds[i].beta,
                              .workspace_bytes = i == 4,
                              .stride_a = ld * ld,
                              .stride_b = i == 2 ? 0 : ld * ld,
                              .stride_c = ld * ld,
                              .column_major = i % 2,
                              .epilogue = kinds[i].epilogue};
        // One problem at two alignments must not be given one plan.
        check(context, call, 0, i);
        check(context, call, 1, i);
        // Nor at two kinds of beta.
        if (call.beta == 1) {
            call.beta = 2;
            check(context, call, 0, i);
        }
    }
    gemmbench_destroy(context);
    return 0;
}
