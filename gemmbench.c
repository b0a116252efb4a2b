// gemmbench: options become cases, and cases become rows.
#include "lib/base/version.h"
#include "tool/base/notice.h"
#include "tool/cli/about.h"
#include "tool/cli/accelerate.h"
#include "tool/cli/calibrate.h"
#include "tool/cli/cases.h"
#include "tool/cli/options.h"
#include "tool/cli/resolve.h"
#include "tool/cli/run.h"
#include "tool/cli/tally.h"
#include "tool/cli/trace.h"
#include "tool/cli/worker.h"
#include "tool/machine/gpu/gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

// Always one line, whatever the text that it quotes.
static int bad_usage(Reason *why) {
    blank_controls(why->text);
    notice("%s", why->text);
    return EXIT_USAGE;
}

// Someone who watches their own kernel or program being judged wants to read the rows.
static bool open_output(Output *output, const Settings *settings, bool is_own, Reason *why) {
    const bool is_watched = !settings->output_path && isatty(STDOUT_FILENO);
    const bool wants_table = is_own && is_watched && !settings->is_format_given;
    return output_open(output, settings->output_path, wants_table ? REPORT_TABLE : settings->format,
                       settings->resume, why);
}

static bool gather_cases(const Settings *settings, Sweep *sweep, Output *output, Reason *why) {
    return (settings->cases_path ? cases_read(settings, sweep, why)
                                 : sweep_add(sweep, settings, why)) &&
           sweep_check_launch(sweep, why) &&
           open_output(output, settings, sweep_has_user_kernel(sweep), why);
}

// The output comes first, so that a long command is not run in vain.
static bool gather_workload(const Settings *settings, Workload *workload, Sweep *sweep,
                            Output *output, Reason *why) {
    if (settings->tuning.count || settings->common.imitated_arch)
        return refuse(why, "%s: it cannot go with a workload; list the sizes with --size",
                      settings->tuning.count ? "--tune" : "--as");
    if (!workload_check_options(settings, why) || !open_output(output, settings, true, why))
        return false;
    Reason cause;
    const bool read = settings->traces
                          ? trace_command(workload, settings, &cause)
                          : workload_read(workload, settings->workload_path, settings, &cause);
    if (!read || !workload_add_jobs(workload, settings, sweep, &cause))
        return refuse(why, "%s: %s", settings->traces ? "--trace" : "--workload", cause.text);
    return sweep_check_launch(sweep, why);
}

static int benchmark(const Settings *settings) {
    Sweep sweep = {0};
    Workload workload = {0};
    Output output = {.file = STDOUT_FILENO};
    Reason why;
    bool ready = settings->traces || settings->workload_path
                     ? gather_workload(settings, &workload, &sweep, &output, &why)
                     : gather_cases(settings, &sweep, &output, &why);
    if (ready) {
        sweep_keep_shard(&sweep, settings->shard, settings->shard_count);
        ready = jobs_resolve(&sweep.jobs, &why);
    }
    if (ready && *sweep.advice.text)
        notice("%s", sweep.advice.text);
    const int code = ready ? run_jobs(&sweep.jobs, &output) : bad_usage(&why);
    if (ready)
        workload_print_refused(&workload);
    output_close(&output);
    sweep_free(&sweep);
    workload_free(&workload);
    return code;
}

static int act(const Settings *settings, char **argv) {
    const List *kernels = &settings->axes[AXIS_KERNEL];
    gpu_imitate(settings->common.imitated_arch);
    switch (settings->action) {
    case ACTION_RUN:
        for (int i = 0; i < kernels->count; i++)
            bench_suit_libraries(LIST_AT(kernels, KernelChoice, i).name, argv);
        return benchmark(settings);
    case ACTION_ACCELERATE:
        return accelerate_command(settings->command);
    case ACTION_CALIBRATE:
        return calibrate_device(settings);
    case ACTION_INFO:
        return about_device(settings->common.device) ? 0 : EXIT_MACHINE_FAILED;
    case ACTION_LIST:
        about_list();
        break;
    case ACTION_HELP:
        options_print_help();
        break;
    case ACTION_VERSION:
        puts("gemmbench " GEMMBENCH_VERSION);
        break;
    }
    return 0;
}

// Were a standard stream closed, the next file to be opened would get what is meant for it.
static void occupy_standard_streams(void) {
    int file;
    do
        file = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (file >= 0 && file <= STDERR_FILENO);
    close(file);
}

int main(int argc, char **argv) {
    if (argc == 3 && !strcmp(argv[1], "--launch-once"))
        return bench_launch_once(argv[2]);
    occupy_standard_streams();
    setlocale(LC_CTYPE, "C.UTF-8"); // for JSON
    Settings settings = settings_default();
    Reason why;
    const int code =
        options_parse(&settings, argc, argv, false, &why) ? act(&settings, argv) : bad_usage(&why);
    worker_stop();
    settings_free(&settings);
    if (fflush(stdout) || ferror(stdout))
        machine_failed("cannot write to stdout: %s", strerror(errno));
    return code;
}
