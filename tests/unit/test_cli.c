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

// Gives the size of the text without the line's end.
static size_t append_line(char *text, size_t size, char *line, const char *line_end) {
    if (*line)
        text_append(text, size, "%.*s%s", (int)strlen(line) - 1, line, line_end);
    free(line);
    return *text ? strlen(text) - strlen(line_end) : 0;
}

static void test_rows_cut_at_every_byte(ReportFormat format, const char *line_end) {
    enum { ROWS = 3 };
    char text[8192] = "";
    size_t ends[ROWS + 1] = {append_line(text, sizeof text, report_header(format), line_end)};
    for (int i = 0; i < ROWS; i++) {
        Row row = {.result = result_blank(), .case_id = UINT64_MAX - i / 2};
        TEXT_SET(row.kernel, "a,\"b\"\n.cu");
        TEXT_SET(row.request.tag, "\n\"status\":\"ok\"},\\");
        TEXT_SET(row.request.includes, "a,row\n");
        ends[i + 1] = append_line(text, sizeof text, report_row(format, &row), line_end);
    }
    for (size_t size = MAX(ends[0], 1); size <= strlen(text); size++) {
        int rows = ROWS;
        while (rows && ends[rows] > size)
            rows--;
        Earlier earlier;
        Reason why;
        CHECK_THAT(resume_read(text, size, format, &earlier, &why), "%zu: %s", size, why.text);
        const size_t whole = ends[rows] ? MIN(ends[rows] + strlen(line_end), size) : 0;
        CHECK_THAT(earlier.rows.count == rows && earlier.whole == whole, "%zu", size);
        for (int i = 0; i < rows; i++) {
            const Finished *row = resume_claim(&earlier, UINT64_MAX - i / 2);
            CHECK(row && row->status == STATUS_SKIPPED && !row->next);
        }
        CHECK(!resume_claim(&earlier, UINT64_MAX));
        resume_free(&earlier);
    }
}

int main(void) {
    test_whole_numbers_end_at_their_limits();
    test_words();
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    for (int i = 0; i < (int)COUNT_OF(line_ends); i++) {
        test_rows_cut_at_every_byte(REPORT_CSV, line_ends[i]);
        test_rows_cut_at_every_byte(REPORT_JSON, line_ends[i]);
    }
    return 0;
}
