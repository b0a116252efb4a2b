// What a line of options asks for.
#pragma once

#include "report.h"
#include "tool/cli/kind_options.h"
#include "tool/cli/sizes.h"
#include "tool/cli/tuning.h"

// GPU 0, or the CPU where there is none.
#define DEVICE_DEFAULT (-2)
#define TILE_SIDE_LIMIT 65536

typedef enum { TILE_GIVEN, TILE_ALL, TILE_BEST } TileRule;

typedef struct {
    TileRule rule;
    Tile tile;
} TileChoice;

// Its texts are kept for the life of the process.
typedef struct {
    const char *name; // a built-in kernel's, "all", or a user's path
    const char *entry;
    bool is_user_kernel;
    bool is_cpu_file; // plain C or C++
} KernelChoice;

// The lists that multiply into a sweep, from the slowest to vary to the fastest. A problem's
// kernels and tiles come together because they share its reference.
typedef enum {
    AXIS_TYPE,    // of Type
    AXIS_SUM,     // of Type
    AXIS_SCALING, // of Scaling
    AXIS_LAYOUT,  // of int, from parse_layout()
    AXIS_GROUPS,  // of Groups
    AXIS_BATCH,   // of uint64_t
    AXIS_SIZE,    // of Size
    AXIS_KERNEL,  // of KernelChoice
    AXIS_TILE,    // of TileChoice
    AXIS_COUNT
} Axis;

typedef struct {
    List axes[AXIS_COUNT]; // an empty one stands for its default
    Case common;           // all that the axes do not set
    Type out;              // TYPE_COUNT: each type's usual one
    Tuning tuning;
    uint64_t input_hashes[2];
    Reason size_advice; // empty unless --size looks like a slip

    // The rest is for the whole run, and so is not allowed in a file of cases.
    enum {
        ACTION_RUN,
        ACTION_ACCELERATE,
        ACTION_CALIBRATE,
        ACTION_LIST,
        ACTION_INFO,
        ACTION_HELP,
        ACTION_VERSION
    } action;
    const char *cases_path, *workload_path, *output_path;
    bool traces;
    char **command; // for --trace or --accelerate, ending in NULL
    bool resume, is_format_given, is_seconds_given, starts_neutral;
    ReportFormat format;
    uint64_t shard, shard_count;
} Settings;

Settings settings_default(void);
// A copy with lists of its own.
Settings settings_copy(const Settings *settings);
void settings_free(Settings *settings);

// One for each option that takes more than a line to read.
typedef bool Setter(Settings *settings, const char *text, Reason *why);
Setter set_sizes, set_kernels, set_tiles, set_types, set_layouts, set_batches;
Setter set_as, set_tune, set_where, set_sums, set_scalings, set_groups;
Setter set_out, set_alpha, set_beta, set_op, set_init, set_seed, set_verify, set_seconds;
Setter set_cache, set_timeout, set_peak, set_device, set_tag, set_shard, set_format;
Setter set_cases, set_output, set_args, set_block, set_grid, set_smem, set_define;
Setter set_epilogue, set_order, set_power, set_include, set_workload, set_input_a, set_input_b;
Setter set_lda, set_ldb, set_ldc, set_stride_a, set_stride_b, set_stride_c;
Setter set_offset_a, set_offset_b, set_offset_c;

// Adds NAME or NAME=VALUE to the case's macros, in place of any of that name.
bool case_define(Case *request, const char *text, Reason *why);

// The words after `--`.
bool set_arguments(Settings *settings, int count, char **words, Reason *why);
