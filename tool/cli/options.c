#include "tool/cli/options.h"

#include "tool/measure/builtin.h"

#include <getopt.h>
#include <stdio.h>

// Options with no letter are told apart by their place in the table, counted from here.
#define FIRST_LONG_CODE 256
#define HELP_INDENT 24
#define HELP_WIDTH 80

typedef struct {
    const char *name;
    const char *value; // its name in --help; NULL for a flag
    Setter *set;
    const char *meaning;
    const char *accepts;   // for --help and for errors, after the names from `choices`
    const char *otherwise; // the default
    void (*choices)(char *text, size_t size);
    const char *heading; // starts a section of --help
    Formula formula;     // under --tune, a value that `set` refuses is kept as this
    char letter;
    bool for_whole_run;
} Option;

#define FLAG_SETTER(name, field, value)                                                            \
    static bool name(Settings *settings, const char *text, Reason *why) {                          \
        (void)text, (void)why;                                                                     \
        settings->field = value;                                                                   \
        return true;                                                                               \
    }

FLAG_SETTER(set_print, common.print, true)
FLAG_SETTER(set_explain, common.explain, true)
FLAG_SETTER(set_trace, traces, true)
FLAG_SETTER(set_accelerate, action, ACTION_ACCELERATE)
FLAG_SETTER(set_calibrate, action, ACTION_CALIBRATE)
FLAG_SETTER(set_neutral, starts_neutral, true)
FLAG_SETTER(set_resume, resume, true)
FLAG_SETTER(set_list, action, ACTION_LIST)
FLAG_SETTER(set_info, action, ACTION_INFO)
FLAG_SETTER(set_help, action, ACTION_HELP)
FLAG_SETTER(set_version, action, ACTION_VERSION)

static void kernel_names(char *text, size_t size) {
    for (int i = 0; i < builtin_count(); i++)
        text_append(text, size, "%s, ", builtin_at(i)->name);
}

static void type_names(char *text, size_t size) {
    for (Type type = 0; type < TYPE_COUNT; type++)
        if (type != TYPE_FOLD8)
            text_append(text, size, "%s%s", type ? ", " : "", type_name(type));
}

static void init_names(char *text, size_t size) {
    for (Pattern init = 0; init < PATTERN_INIT_COUNT; init++)
        text_append(text, size, "%s%s", init ? ", " : "", pattern_name(init));
}

#define OPTION(long_name, short_name, value_name, setter, ...)                                     \
    {                                                                                              \
        .name = long_name, .letter = short_name, .value = value_name, .set = setter,               \
        .meaning = __VA_ARGS__                                                                     \
    }

static const Option options[] = {
    OPTION("size", 's', "LIST", set_sizes, "the problem's sides, where 4k is 4096",
           "N, MxNxK (MxN for add), FIRST:LAST:STEP, FIRST:LAST:xFACTOR, or sides with a list in "
           "braces, as in '{1,16}x4kx4k'",
           "4096; on the CPU, 512", .heading = "What to run"),
    OPTION("kernel", 'k', "LIST", set_kernels, "what computes it",
           "all, or your own FILE, FILE:entry or FILE:all, where FILE ends in .cu, .cuh, .c, .cpp, "
           ".cc, .cxx, .h, .hpp, .so or .py",
           "auto, or tiled if --tile gives a size on a GPU", kernel_names),
    OPTION("tile", 't', "LIST", set_tiles, "the part of C that one block computes",
           "T, MxN, MxNxK, all (the kernel's sensible ones), best (the fastest of those)",
           "the kernel's choice", .formula = FORMULA_TILE),
    OPTION("dtype", 'd', "LIST", set_types, "the type of A and B", "",
           "f32; f16 with --sum f16; e4m3 with --scales", type_names),
    OPTION("out", 0, "TYPE", set_out, "the type of C",
           "f32 (for f16, bf16, e4m3), fold8 (for u8: each sum folded into a byte)",
           "as the input; bf16 for e4m3; i32 for i8 and u8"),
    OPTION("layout", 'l', "LIST", set_layouts,
           "whether A and B are stored as they are (n), transposed (t) or, if complex, also "
           "conjugated (c)",
           "nn, nt, tn, tt, nc, cn, tc, ct, cc", "nn"),
    OPTION("batch", 'b', "LIST", set_batches, "how many products", NULL, "1"),
    OPTION("groups", 0, "LIST", set_groups, "divide A's rows into groups, each with its own B",
           "none, a number of uneven groups, or each one's rows, as in 317+2528+0+96", "none"),
    OPTION("scales", 0, "LIST", set_scalings, "f32 scales for e4m3",
           "none, row (for each row of A and column of B), block (for 1x128 of A and 128x128 of B)",
           "none"),
    OPTION("sum", 0, "LIST", set_sums, "the type in which an f16 kernel may accumulate", "f32, f16",
           "f32"),
    OPTION("alpha", 0, "X", set_alpha, "alpha in C = alpha A B + beta C, such as 0.5 or 1+2i", NULL,
           "1"),
    OPTION("beta", 0, "X", set_beta, "beta, where 0 leaves C unread", NULL, "0"),
    OPTION("epilogue", 0, "NAME", set_epilogue, "a bias that is then added, and an activation",
           "none, bias, bias-relu, bias-gelu", "none"),
    OPTION("op", 0, "NAME", set_op, "the product, or C = A + B", "gemm, add", "gemm"),
    OPTION("device", 0, "N|cpu", set_device, "where to run", "a GPU's index, cpu",
           "GPU 0; with no GPU, the CPU"),

    OPTION("order", 0, "NAME", set_order, "whether A, B and C are stored by rows or by columns",
           "row, col", "row", .heading = "Where the matrices lie, in elements"),
    OPTION("lda", 0, "N", set_lda, "the leading dimension of A", NULL, "no padding"),
    OPTION("ldb", 0, "N", set_ldb, "the leading dimension of B", NULL, "no padding"),
    OPTION("ldc", 0, "N", set_ldc, "the leading dimension of C", NULL, "no padding"),
    OPTION("stride-a", 0, "N", set_stride_a,
           "the step from one A of a batch to the next, where 0 shares one A", NULL, "no gap"),
    OPTION("stride-b", 0, "N", set_stride_b, "the same for B", NULL, "no gap"),
    OPTION("stride-c", 0, "N", set_stride_c, "the same for C, whose items may not overlap", NULL,
           "no gap"),
    OPTION("offset-a", 0, "N", set_offset_a,
           "how far A starts past an address that is a multiple of 256 bytes", NULL, "0"),
    OPTION("offset-b", 0, "N", set_offset_b, "the same for B", NULL, "0"),
    OPTION("offset-c", 0, "N", set_offset_c, "the same for C", NULL, "0"),

    OPTION("init", 0, "NAME", set_init, "the data that is timed", "", "uniform", init_names,
           .heading = "Checking and timing"),
    OPTION("input-a", 0, "FILE", set_input_a,
           "your own A, as a NumPy .npy file, which gives its size, type, layout and batch"),
    OPTION("input-b", 0, "FILE", set_input_b, "the same for B"),
    OPTION("seed", 0, "N", set_seed, "the seed of the data", NULL, "1"),
    OPTION("verify", 0, "NAME", set_verify, "the reference that results are checked against",
           "auto, cpu (the triple loop at any size), off", "auto"),
    OPTION("seconds", 0, "S", set_seconds,
           "the time spent measuring a case, with at least three samples; 0 only checks, with "
           "rough times",
           NULL, "0.25"),
    OPTION("cache", 0, "NAME", set_cache, "the state of the cache before each call", "cold, warm",
           "cold"),
    OPTION("power", 0, "NAME", set_power,
           "whether a GPU is timed in short bursts after a rest, or held at its power limit",
           "burst, sustained", "burst"),
    OPTION("timeout", 0, "S", set_timeout, "the seconds that one launch may take", NULL,
           "3, plus the work at 1 GFLOP/s"),
    OPTION("peak", 0, "GFLOPS", set_peak, "the rate that pct_peak is a share of", NULL,
           "the device's own"),
    OPTION("print", 0, NULL, set_print, "show small matrices on stderr"),
    OPTION("explain", 0, NULL, set_explain, "say on stderr what limits the kernel"),
    OPTION("tag", 0, "TEXT", set_tag, "a label for the tag column"),

    OPTION(
        "args", 0, "TEXT", set_args, "the kernel's parameters, in order",
        "A, B, C, M, N, K, lda, stride_a, alpha, beta, batch, bias, tile_m, numbers, structs such "
        "as {A,M,K}, and more that docs/faults.md lists",
        "inferred", .heading = "Your own kernel"),
    OPTION("block", 0, "SHAPE", set_block, "the threads of a block", "X, XxY, XxYxZ",
           "the tile, or inferred", .formula = FORMULA_BLOCK),
    OPTION("grid", 0, "RULE", set_grid, "how blocks cover C",
           "cols (x runs along columns), rows, flat, X, XxY, XxYxZ", "inferred",
           .formula = FORMULA_GRID),
    OPTION("smem", 0, "BYTES", set_smem, "dynamic shared memory", NULL, "inferred; 0 with --block",
           .formula = FORMULA_SMEM),
    OPTION("define", 'D', "MACRO", set_define,
           "a macro for your kernel or a setting of a built-in one, as often as needed",
           "NAME, NAME=VALUE"),
    OPTION("include", 'I', "DIR", set_include,
           "a folder that holds your file's headers, as often as needed"),

    OPTION("tune", 0, "SPEC", set_tune,
           "search the values of a macro, template argument, Python keyword or setting; repeat it "
           "for each name, and use the names in --tile, --block, --grid and --smem",
           "NAME=LIST, as in BM=64,128 or TM=4:16:x2", .heading = "Tuning"),
    OPTION("where", 0, "EXPR", set_where,
           "a condition that a configuration must meet, as often as needed",
           "an expression of the tuned names, M, N and K, as in 'BM*BN/(TM*TN)<=1024'"),

    OPTION("cases", 0, "FILE", set_cases,
           "run each line of FILE as options, with the command line as defaults; - is stdin",
           .heading = "The whole run", .for_whole_run = true),
    OPTION("workload", 0, "FILE", set_workload,
           "run the products of a cuBLASLt log or a table of shapes, and add up what they cost; - "
           "is stdin",
           .for_whole_run = true),
    OPTION("trace", 0, NULL, set_trace,
           "run the command that follows --, and take its cuBLAS products as the workload",
           .for_whole_run = true),
    OPTION("accelerate", 0, NULL, set_accelerate,
           "run the command that follows --, with our kernels in place of cuBLAS's where they are "
           "faster",
           .for_whole_run = true),
    OPTION("calibrate", 0, NULL, set_calibrate,
           "fit the cost models to this GPU, in 240 seconds unless --seconds says otherwise, and "
           "keep the result if it chooses faster kernels",
           .for_whole_run = true),
    OPTION("neutral", 0, NULL, set_neutral,
           "start --calibrate from round numbers, and not from the costs of an H100",
           .for_whole_run = true),
    OPTION("as", 0, "ARCH", set_as,
           "plan and compile as for that GPU, and run the PTX on this one; it checks results but "
           "reports no speed",
           "sm_75, sm_80, sm_86, sm_89", .for_whole_run = true),
    OPTION("shard", 0, "I/N", set_shard, "run every Nth problem, starting with the Ith",
           "I/N, with I from 0 to N-1", "0/1", .for_whole_run = true),
    OPTION("output", 'o', "FILE", set_output, "write the rows to a new or empty file", NULL,
           "stdout", .for_whole_run = true),
    OPTION("resume", 0, NULL, set_resume, "add to the --output file the cases that it lacks",
           .for_whole_run = true),
    OPTION("format", 0, "NAME", set_format, "the form of the rows",
           "csv, table, json (one object per line)",
           "csv; on a terminal, table for your own kernel or workload", .for_whole_run = true),
    OPTION("list", 0, NULL, set_list, "list the kernels, types and kinds of data",
           .for_whole_run = true),
    OPTION("info", 0, NULL, set_info, "describe the device and its peaks", .for_whole_run = true),
    OPTION("help", 'h', NULL, set_help, "show the options", .for_whole_run = true),
    OPTION("version", 0, NULL, set_version, "show the version", .for_whole_run = true),
};

enum { OPTION_COUNT = COUNT_OF(options) };

static void append_accepted(const Option *option, const char *lead, char *text, size_t size) {
    if (!option->accepts)
        return;
    text_append(text, size, "%s", lead);
    if (option->choices)
        option->choices(text, size);
    text_append(text, size, "%s", option->accepts);
}

static const Option *option_of(int code) {
    for (int i = 0; i < OPTION_COUNT; i++)
        if (code == FIRST_LONG_CODE + i || (code && code == options[i].letter))
            return &options[i];
    return NULL;
}

static int next_code(int count, char **words) {
    struct option longs[OPTION_COUNT + 1] = {0};
    char letters[2 * OPTION_COUNT + 3] = "+:";
    for (int i = 0; i < OPTION_COUNT; i++) {
        const Option *option = &options[i];
        longs[i] = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, FIRST_LONG_CODE + i};
        if (option->letter)
            TEXT_APPEND(letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    return getopt_long(count, words, letters, longs, NULL);
}

static bool refuse_value(const Option *option, Reason cause, Reason *why) {
    refuse(why, "--%s: %s", option->name, cause.text);
    append_accepted(option, "; it takes ", why->text, sizeof why->text);
    return false;
}

// Whether a value may be an expression is known only once --tune has had its chance to follow.
// `unless_tuned` takes the refusal that would then be due.
static bool apply(const Option *option, Settings *settings, Reason *unless_tuned, Reason *why) {
    Reason cause;
    const bool is_plain = option->set(settings, optarg, &cause);
    if (!option->formula)
        return is_plain || refuse_value(option, cause, why);
    settings->tuning.formulas[option->formula] = is_plain ? NULL : lasting_text(optarg);
    if (!is_plain && option->formula == FORMULA_TILE)
        settings->axes[AXIS_TILE].count = 0;
    if (!is_plain && !*unless_tuned->text)
        refuse_value(option, cause, unless_tuned);
    return true;
}

static bool suits_calibration(const Option *option) {
    return option->set == set_calibrate || option->set == set_neutral ||
           option->set == set_device || option->set == set_seconds;
}

// `other` is an option that was given and is none of --calibrate's, or NULL.
static bool check_calibration(const Settings *settings, const Option *other, Reason *why) {
    if (settings->action == ACTION_CALIBRATE && other)
        return refuse(why, "--calibrate: it cannot go with --%s", other->name);
    if (settings->action == ACTION_RUN && settings->starts_neutral)
        return refuse(why, "--neutral: it needs --calibrate");
    return true;
}

bool options_parse(Settings *settings, int count, char **words, bool is_case_line, Reason *why) {
    Reason unless_tuned = {0};
    optind = 0; // restarts getopt
    const Option *last = NULL, *not_for_calibration = NULL;
    int at = 1;
    for (int code; (code = next_code(count, words)) != -1; at = optind) {
        const bool misused = code == '?' || code == ':';
        const Option *option = option_of(misused ? optopt : code);
        if (!option)
            return refuse(why, "'%.40s' is not an option; --help lists them", words[at]);
        if (misused)
            return refuse_value(option,
                                code == ':' ? (Reason){.text = "the value is missing"}
                                            : (Reason){.text = "it takes no value"},
                                why);
        if (is_case_line && option->for_whole_run)
            return refuse(why, "--%s is for the whole run: give it on the command line",
                          option->name);
        if (!apply(option, settings, &unless_tuned, why))
            return false;
        if (last && (last->set == set_accelerate) != (option->set == set_accelerate))
            return refuse(why, "--accelerate: it takes no other option");
        last = option;
        not_for_calibration = suits_calibration(option) ? not_for_calibration : option;
    }
    if (!check_calibration(settings, not_for_calibration, why))
        return false;
    if (*unless_tuned.text && !settings->tuning.count && (is_case_line || !settings->cases_path))
        return refuse(why, "%s", unless_tuned.text);
    if (at < count && !strcmp(words[at], "--"))
        return set_arguments(settings, count - optind, words + optind, why);
    if (optind < count && last && last->set == set_sizes && strchr(words[optind], 'x'))
        return refuse(why,
                      "'%.80s' belongs to no option; join sizes with commas, and quote braces to "
                      "keep them from the shell, as in -s '{1,16}x4kx4k'",
                      words[optind]);
    if (optind < count)
        return refuse(why,
                      "'%.80s' belongs to no option; write options as in -s 512,1024 -k mine.cu",
                      words[optind]);
    return true;
}

// Continues a line that has reached `column`.
static void print_wrapped(const char *text, int column) {
    while (*text) {
        int length = (int)strlen(text);
        if (length > HELP_WIDTH - HELP_INDENT)
            for (length = HELP_WIDTH - HELP_INDENT; text[length] != ' ';)
                length--;
        printf("%*s%.*s\n", HELP_INDENT - column, "", length, text);
        text += length + (text[length] == ' ');
        column = 0;
    }
}

static void print_option(const Option *option) {
    if (option->heading)
        printf("\n%s:\n", option->heading);
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s %s", option->name, option->value ? option->value : "");
    char text[1024];
    TEXT_SET(text, "%s", option->meaning);
    append_accepted(option, ": ", text, sizeof text);
    if (option->otherwise)
        TEXT_APPEND(text, " (default: %s)", option->otherwise);
    print_wrapped(text, column);
}

void options_print_help(void) {
    puts("Usage: gemmbench [OPTION]... [-- ARGUMENT...]\n"
         "   or: gemmbench [OPTION]... --trace -- COMMAND...\n"
         "   or: gemmbench --accelerate -- COMMAND...\n"
         "   or: gemmbench --calibrate [--device N] [--seconds S] [--neutral]\n"
         "Checks matrix-multiply kernels, and times them against cuBLAS and the peak.\n"
         "A LIST is separated by commas. Lists multiply into a sweep, a row for each case.\n"
         "If your file has a main(), it is run, with the ARGUMENTs.");
    for (int i = 0; i < OPTION_COUNT; i++)
        print_option(&options[i]);
    puts("\nExamples:\n"
         "  gemmbench -k mine.cu\n"
         "  gemmbench -k all --format table\n"
         "  gemmbench -s 256:8k:x2 -d f32,bf16 -o sizes.csv\n"
         "  gemmbench -s 2048 -k tiled -t 8,16,32\n"
         "  gemmbench -s 1000 -k mine.cu --explain\n"
         "  gemmbench -k mine.cu --tune BM=64,128 --tune TM=4:16:x2\n"
         "  gemmbench --trace -o step.csv -- python3 train.py\n"
         "\nExit status:\n"
         "  0  all is well\n"
         "  1  a kernel was wrong, crashed or hung\n"
         "  2  bad usage, or no case could run as asked\n"
         "  3  the machine failed: no GPU for a GPU kernel, no memory, a failed write");
}
