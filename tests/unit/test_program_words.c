// What is read into a program's source and its output.
#include "tests/unit/check.h"
#include "tool/program/source.h"

int main(void) {
    static const struct {
        Topic topic;
        bool is_mentioned;
        const char *text;
    } cases[] = {
        {TOPIC_FAILED, true, "Test FAILED"},
        {TOPIC_FAILED, true, "time 3 ms\nMismatch at (0, 0): 1 and 2"},
        {TOPIC_FAILED, true, "Mismatch at index 0"},
        {TOPIC_FAILED, true, "120 of 400 wrong"},
        {TOPIC_FAILED, true, "Results do not match"},
        {TOPIC_FAILED, false, "0 of 400 wrong"},
        {TOPIC_FAILED, false, "mismatches: 0"},
        {TOPIC_FAILED, false, "mismatches=0"},
        {TOPIC_FAILED, false, "wrong elements = 0 / 400"},
        {TOPIC_FAILED, false, "checked 400, 0 mismatches"},
        {TOPIC_FAILED, false, "No mismatches found"},
        {TOPIC_FAILED, false, "largest difference 1e-6"},
        {TOPIC_TRANSPOSITION, true, "// weights are kept as N x K"},
        {TOPIC_TRANSPOSITION, true, "void mm(const float *a, const float *Bt)"},
        {TOPIC_TRANSPOSITION, true, "// C = A * B^T"},
        {TOPIC_TRANSPOSITION, false, "// A is M x N and B is N x K"},
        {TOPIC_TRANSPOSITION, false, "// the tile of A is transposed"},
        {TOPIC_TRANSPOSITION, false, "size_t at = 0;"},
        {TOPIC_COLUMN_MAJOR, true, "// stored column-major"},
        {TOPIC_COLUMN_MAJOR, false, "// cuBLAS is column-major"},
        {TOPIC_TRANSPOSED_PRODUCT, true, "// C = A * B^T"},
        {TOPIC_TRANSPOSED_PRODUCT, true, "// out = alpha * X^T Y"},
        {TOPIC_TRANSPOSED_PRODUCT, false, "// dot products of A and B^T"},
        {TOPIC_TRANSPOSED_PRODUCT, false, "// C^T = A^T B"},
        {TOPIC_STORED_TRANSPOSED, false, "// B is transposed first"},
        {TOPIC_STORED_BY_COLUMNS, false, "// packs B into column-major panels"},
        {TOPIC_ACCUMULATION, true, "// C = A * B + C"},
        {TOPIC_ACCUMULATION, true, "// adds the product to what is there"},
        {TOPIC_ACCUMULATION, false, "// C = A * B"},
        {TOPIC_SIZE_ASSUMPTION, true, "// N is a multiple of 16"},
        {TOPIC_SIZE_ASSUMPTION, false, "// N need not be a multiple of 16"},
        {TOPIC_OTHER_PRODUCT, false, "// its complexity is cubic"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_THAT(mentions(cases[i].text, cases[i].topic) == cases[i].is_mentioned, "%s",
                   cases[i].text);
    CHECK(order_of_names("d_A", "d_B") < 0 && order_of_names("second", "first") > 0);
    CHECK(!order_of_names("w", "x") && !order_of_names("data", "data"));
    return 0;
}
