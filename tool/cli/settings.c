// The options that take one value.
#include "tool/cli/settings.h"

#include "tool/user/args.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#define DAY_SECONDS 86400

Settings settings_default(void) {
    return (Settings){
        .common = {.problem = {.alpha = 1}, .device = DEVICE_DEFAULT, .seed = 1, .seconds = 0.25},
        .out = TYPE_COUNT,
        .shard_count = 1};
}

static bool refuse_name(const char *text, Reason *why) {
    return refuse(why, "'%.40s' is unknown", text);
}

// Sets an enum whose values have these names, in order.
#define SET_NAMED(field, text, names, why)                                                         \
    (find_name(text, names) < 0 ? refuse_name(text, why) : ((field) = find_name(text, names), true))

static bool set_text(char *field, size_t size, const char *text, Reason *why) {
    text_set(field, size, "%s", text);
    return strlen(text) < size || refuse(why, "the limit is %zu bytes", size - 1);
}

static bool set_real(double *field, const char *text, double least, double most, Reason *why) {
    return parse_real(text, field, why) &&
           ((*field >= least && *field <= most) ||
            refuse(why, "%.40s is not from %g to %g", text, least, most));
}

bool set_out(Settings *settings, const char *text, Reason *why) {
    return parse_type(text, &settings->out, why) ||
           refuse(why, "'%.40s' is not a type (for a file, use --output)", text);
}

bool set_alpha(Settings *settings, const char *text, Reason *why) {
    settings->common.stated.alpha = true;
    Problem *problem = &settings->common.problem;
    return parse_complex(text, &problem->alpha, &problem->alpha_imag, why) &&
           (problem->alpha != 0 || problem->alpha_imag != 0 ||
            refuse(why, "0 leaves no product to check or time"));
}

bool set_beta(Settings *settings, const char *text, Reason *why) {
    settings->common.stated.beta = true;
    Problem *problem = &settings->common.problem;
    return parse_complex(text, &problem->beta, &problem->beta_imag, why);
}

bool set_op(Settings *settings, const char *text, Reason *why) {
    settings->common.stated.op = true;
    return SET_NAMED(settings->common.problem.op, text, "gemm add", why);
}

bool set_epilogue(Settings *settings, const char *text, Reason *why) {
    Epilogue *epilogue = &settings->common.problem.epilogue;
    settings->common.stated.epilogue = true;
    for (*epilogue = EPILOGUE_BIAS_GELU; *epilogue > EPILOGUE_NONE; --*epilogue)
        if (!strcasecmp(text, epilogue_name(*epilogue)))
            return true;
    return !strcasecmp(text, "none") || refuse_name(text, why);
}

bool set_order(Settings *settings, const char *text, Reason *why) {
    settings->common.stated.order = true;
    return SET_NAMED(settings->common.problem.column_major, text, "row col", why);
}

bool set_init(Settings *settings, const char *text, Reason *why) {
    Pattern *init = &settings->common.init;
    for (*init = 0; *init < PATTERN_INIT_COUNT; ++*init)
        if (!strcasecmp(text, pattern_name(*init)))
            return true;
    return refuse_name(text, why);
}

bool set_seed(Settings *settings, const char *text, Reason *why) {
    return parse_whole(text, 0, UINT64_MAX, &settings->common.seed, why);
}

bool set_verify(Settings *settings, const char *text, Reason *why) {
    return SET_NAMED(settings->common.verify, text, "auto cpu off", why);
}

bool set_seconds(Settings *settings, const char *text, Reason *why) {
    settings->is_seconds_given = true;
    return set_real(&settings->common.seconds, text, 0, DAY_SECONDS, why);
}

bool set_cache(Settings *settings, const char *text, Reason *why) {
    return SET_NAMED(settings->common.cache, text, "cold warm", why);
}

bool set_power(Settings *settings, const char *text, Reason *why) {
    return SET_NAMED(settings->common.power, text, "burst sustained", why);
}

bool set_timeout(Settings *settings, const char *text, Reason *why) {
    return set_real(&settings->common.timeout, text, 1e-3, DAY_SECONDS, why);
}

bool set_peak(Settings *settings, const char *text, Reason *why) {
    return set_real(&settings->common.peak_gflops, text, 1e-3, 1e12, why);
}

bool set_device(Settings *settings, const char *text, Reason *why) {
    const int named = find_name(text, "cpu gpu");
    uint64_t index = 0;
    if (named < 0 && !parse_whole(text, 0, 1023, &index, why))
        return false;
    settings->common.device = named == 0 ? DEVICE_CPU : (int)index;
    return true;
}

bool set_as(Settings *settings, const char *text, Reason *why) {
    const char *number = text + (strncasecmp(text, "sm", 2) ? 0 : text[2] == '_' ? 3 : 2);
    if (find_name(number, "75 80 86 89") < 0)
        return refuse_name(text, why);
    Case *common = &settings->common;
    common->imitated_arch = (int)strtol(number, NULL, 10);
    common->device = common->device == DEVICE_DEFAULT ? 0 : common->device;
    return true;
}

bool set_tag(Settings *settings, const char *text, Reason *why) {
    return set_text(settings->common.tag, sizeof settings->common.tag, text, why);
}

bool set_shard(Settings *settings, const char *text, Reason *why) {
    const char *slash = strchr(text, '/');
    if (!slash)
        return refuse(why, "'%.40s' has no slash", text);
    char index[48];
    TEXT_SET(index, "%.*s", (int)(slash - text), text);
    return parse_whole(slash + 1, 1, INT_MAX, &settings->shard_count, why) &&
           parse_whole(index, 0, settings->shard_count - 1, &settings->shard, why);
}

bool set_format(Settings *settings, const char *text, Reason *why) {
    settings->is_format_given = true;
    return SET_NAMED(settings->format, text, "csv table json", why);
}

static bool set_path(const char **field, const char *text, Reason *why) {
    *field = text;
    return *text || refuse(why, "the name is empty");
}

bool set_cases(Settings *settings, const char *text, Reason *why) {
    return set_path(&settings->cases_path, text, why);
}

bool set_workload(Settings *settings, const char *text, Reason *why) {
    return set_path(&settings->workload_path, text, why);
}

bool set_output(Settings *settings, const char *text, Reason *why) {
    settings->output_path = NULL;
    return !strcmp(text, "-") || set_path(&settings->output_path, text, why);
}

bool set_args(Settings *settings, const char *text, Reason *why) {
    UserLaunch *launch = &settings->common.launch;
    Arguments parsed;
    return set_text(launch->args, sizeof launch->args, text, why) && args_parse(text, &parsed, why);
}

static bool set_dim(Dim *dim, const char *text, Reason *why) {
    uint64_t sides[3] = {1, 1, 1};
    const int count = parse_sides(text, INT_MAX, sides, why);
    *dim = (Dim){sides[0], sides[1], sides[2]};
    return count;
}

bool set_block(Settings *settings, const char *text, Reason *why) {
    return set_dim(&settings->common.launch.block, text, why);
}

bool set_grid(Settings *settings, const char *text, Reason *why) {
    UserLaunch *launch = &settings->common.launch;
    const int named = find_name(text, "cols rows flat");
    launch->grid_rule = named < 0 ? GRID_NUMBERS : GRID_COLS + named;
    launch->grid = (Dim){0};
    return named >= 0 || set_dim(&launch->grid, text, why);
}

bool set_smem(Settings *settings, const char *text, Reason *why) {
    uint64_t bytes;
    if (!parse_whole(text, 0, INT_MAX, &bytes, why))
        return false;
    settings->common.launch.shared_bytes = bytes;
    return true;
}

// So that a line of cases can override the command line without the compiler seeing both.
static void forget_define(char *defines, const char *name, size_t length) {
    for (char *line = defines; *line;) {
        char *next = strchr(line, '\n') + 1;
        if (!strncmp(line, name, length) && line[length] == '=')
            memmove(line, next, strlen(next) + 1);
        else
            line = next;
    }
}

bool case_define(Case *request, const char *text, Reason *why) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    if (!length || isdigit((unsigned char)*text) || (text[length] && text[length] != '='))
        return refuse(why, "'%.40s' does not start with a macro's name", text);
    if (strpbrk(text, "\r\n"))
        return refuse(why, "a macro cannot hold a line break");
    char *defines = request->defines;
    const size_t size = sizeof request->defines;
    const char *ending = text[length] ? "\n" : "=1\n";
    forget_define(defines, text, length);
    if (strlen(defines) + strlen(text) + strlen(ending) >= size)
        return refuse(why, "the limit for all macros together is %zu bytes", size - 1);
    text_append(defines, size, "%s%s", text, ending);
    return true;
}

bool set_define(Settings *settings, const char *text, Reason *why) {
    return case_define(&settings->common, text, why);
}

bool set_tune(Settings *settings, const char *text, Reason *why) {
    return tuning_add_parameter(&settings->tuning, text, why);
}

bool set_where(Settings *settings, const char *text, Reason *why) {
    return tuning_add_constraint(&settings->tuning, text, why);
}

bool set_include(Settings *settings, const char *text, Reason *why) {
    char *includes = settings->common.includes;
    const size_t size = sizeof settings->common.includes;
    struct stat folder;
    if (stat(text, &folder))
        return refuse(why, "cannot read '%.200s': %s", text, strerror(errno));
    if (!S_ISDIR(folder.st_mode))
        return refuse(why, "'%.200s' is not a folder", text);
    if (strpbrk(text, "\r\n"))
        return refuse(why, "a folder's name cannot hold a line break");
    if (strlen(includes) + strlen(text) + 1 >= size)
        return refuse(why, "the limit for all folders together is %zu bytes", size - 1);
    text_append(includes, size, "%s\n", text);
    return true;
}

bool set_arguments(Settings *settings, int count, char **words, Reason *why) {
    if ((settings->traces && !settings->cases_path) || settings->action == ACTION_ACCELERATE) {
        settings->command = count ? words : NULL;
        return true;
    }
    Case *common = &settings->common;
    memset(common->arguments, 0, sizeof common->arguments);
    common->argument_count = count;
    size_t used = 0;
    for (int i = 0; i < count; i++) {
        const size_t bytes = strlen(words[i]) + 1;
        if (used + bytes > sizeof common->arguments)
            return refuse(why, "the words after -- pass their limit of %zu bytes",
                          sizeof common->arguments - 1);
        memcpy(common->arguments + used, words[i], bytes);
        used += bytes;
    }
    return true;
}
