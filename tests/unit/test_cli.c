// The command line's parsers and the reading back of rows, at every edge and every cut.
#include "tests/unit/check.h"
#include "tool/cli/cases.h"
#include "tool/cli/resume.h"

static void test_whole_numbers_end_at_their_limits(void) {
    static const struct {
        const char *text;
        uint64_t most;
        bool fits;
    } table[] = {{"18446744073709551615", UINT64_MAX, true},
                 {"18446744073709551616", UINT64_MAX, false},
                 {"18014398509481984k", UINT64_MAX, false},
                 {"1k", 1024, true},
                 {"1k", 1023, false},
                 {"1M", 1 << 20, true},
                 {"1kk", UINT64_MAX, false},
                 {"k", 9, false},
                 {"", 9, false},
                 {"+1", 9, false},
                 {"-1", UINT64_MAX, false},
                 {"0x1", 9, false}};
    for (int i = 0; i < (int)COUNT_OF(table); i++) {
        uint64_t value;
        Reason why;
        const bool fits = parse_whole(table[i].text, 0, table[i].most, &value, &why);
        CHECK_THAT(fits == table[i].fits && (!fits || value == table[i].most), "%s", table[i].text);
    }
}

static void test_words(void) {
    char line[] = " a\\ b \"c\\\"\\d\" 'e\\'f '' g#h $HOME #i";
    static const char *const expected[] = {"a b", "c\"\\d", "e\\f", "", "g#h", "$HOME"};
    List words = {0};
    Reason why;
    CHECK(split_words(line, &words, &why) && words.count == COUNT_OF(expected));
    for (int i = 0; i < words.count; i++)
        CHECK_THAT(!strcmp(LIST_AT(&words, char *, i), expected[i]), "word %d", i);
    free(words.items);
}

static void append_and_free(char *text, size_t size, char *more) {
    text_append(text, size, "%s", more);
    free(more);
}

static void test_rows_cut_at_every_byte(ReportFormat format) {
    enum { ROWS = 3 };
    const Report report = {.format = format};
    char text[8192] = "";
    size_t ends[ROWS + 1];
    append_and_free(text, sizeof text, report_header(&report));
    ends[0] = strlen(text);
    for (int i = 0; i < ROWS; i++) {
        Row row = {.result = result_blank(), .case_id = UINT64_MAX - i / 2};
        TEXT_SET(row.kernel, "a,\"b\"\n.cu");
        TEXT_SET(row.request.tag, "\n\"status\":\"ok\",");
        append_and_free(text, sizeof text, report_row(&report, &row));
        ends[i + 1] = strlen(text);
    }
    for (size_t size = 1; size <= ends[ROWS]; size++) {
        int rows = ROWS;
        while (rows && ends[rows] > size)
            rows--;
        List finished = {0};
        size_t whole;
        Reason why;
        CHECK_THAT(resume_read(text, size, format, &finished, &whole, &why), "%s", why.text);
        CHECK_THAT(finished.count == rows && whole == (size < ends[0] ? 0 : ends[rows]), "%zu",
                   size);
        for (int i = 0; i < rows; i++) {
            const Finished *row = resume_claim(&finished, UINT64_MAX - i / 2);
            CHECK(row && row->status == STATUS_SKIPPED);
        }
        CHECK(!resume_claim(&finished, UINT64_MAX));
        free(finished.items);
    }
}

int main(void) {
    test_whole_numbers_end_at_their_limits();
    test_words();
    test_rows_cut_at_every_byte(REPORT_CSV);
    test_rows_cut_at_every_byte(REPORT_JSON);
    return 0;
}
