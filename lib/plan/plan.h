// A launch plan: the steps that compute a problem, as plain data. Making one needs no GPU.
#pragma once

#include "lib/base/device.h"
#include "lib/base/problem.h"
#include "lib/base/text.h"
#include "lib/base/tile.h"
#include "lib/kernels/parameters.h"
#include "lib/plan/profile.h"

// A plan serves any alpha. It depends on beta only by whether that is 0, 1, another real
// number or a complex one.
typedef struct {
    Problem problem; // row-major
    Tile tile;
    const Device *device;
    const CostProfile *profile; // NULL: the shipped one
    const char *defines;        // each setting as NAME=VALUE and a newline; may be NULL
    size_t workspace_limit;     // the device memory left for the plan
    uint64_t *settings_read; // if given, gains a bit for each line of `defines` that is looked up
    // If not 0, another plan already takes this long, and a planner may refuse what is no quicker.
    double seconds_to_beat;
} Request;

static inline const CostProfile *request_profile(const Request *request) {
    return request->profile ? request->profile : &shipped_profile;
}

// The value of `-D name=value`, by which users and sweeps override a planner's choice.
int request_setting(const Request *request, const char *name, int otherwise);
// Whether the setting is absent, or has this value.
bool request_allows(const Request *request, const char *setting, int value);
// Reads a line of `defines`, NAME=VALUE. False if the value is not one whole number.
bool setting_value(const char *line, int *value);

// The time that a plan must stay under to be of any use, which may be infinite.
static inline double request_limit(const Request *request) {
    return request->seconds_to_beat > 0 ? request->seconds_to_beat : INFINITY;
}

typedef enum {
    BUFFER_A,
    BUFFER_B,
    BUFFER_C,
    BUFFER_WORKSPACE,
    BUFFER_BIAS,
    BUFFER_GROUP_ENDS,
    BUFFER_A_SCALES,
    BUFFER_B_SCALES,
    BUFFER_COUNT
} Buffer;

// A place in device memory. Scales start on a multiple of 16 bytes. The workspace starts on a
// multiple of 256 bytes. Of an operand's address, a plan may rely only on the alignment that its
// Storage.offset implies, up to 128 bytes.
typedef struct {
    Buffer buffer;
    size_t offset;
} Address;

// A TMA descriptor, innermost dimension first.
typedef struct {
    Address base;
    Type type;
    int rank;
    uint64_t size[5];
    uint64_t stride_bytes[4]; // of dimensions 1 and up
    uint32_t box[5];
    int swizzle_bytes; // 0, 32, 64 or 128
} TensorMap;

// A member of a kernel's parameters that each call fills in.
typedef struct {
    enum { BINDING_ADDRESS, BINDING_TENSOR_MAP, BINDING_SCALARS } kind; // scalars: those of a Shape
    int offset;
    union {
        Address address;
        TensorMap map;
    };
} Binding;

// One compilation of kernels.cu: its macros, as NAME or NAME=VALUE with spaces between.
typedef struct {
    char macros[768];
} Source;

#define STEP_PARAMETER_BYTES 1536
#define STEP_BINDING_LIMIT 24

typedef struct {
    Source source;
    const char *entry; // an extern "C" __global__ function
    Dim grid, block;
    unsigned cluster;      // blocks along x; 0: no clusters
    unsigned shared_bytes; // dynamic
    // Programmatic dependent launch: it calls await_previous_kernel() before it touches global
    // memory, so it may start while the previous kernel still runs.
    bool dependent_launch;
    _Alignas(16) unsigned char parameters[STEP_PARAMETER_BYTES]; // its one argument
    int binding_count;
    Binding bindings[STEP_BINDING_LIMIT];
} Step;

#define PLAN_STEP_LIMIT 6

// The workspace starts with this many bytes that are zero before the first call. A kernel may
// count in them, and must then leave them zero for the next call.
#define PLAN_COUNTER_BYTES 65536

typedef struct {
    const char *kernel; // whose plan it is
    Tile tile;
    double seconds; // an estimate from a cold cache, launches included: what `auto` compares
    int step_count;
    Step steps[PLAN_STEP_LIMIT];
    size_t workspace_bytes;

    // For an emulation: it does `products` products in `product_type`, which sets its ceiling.
    int products;
    Type product_type;
    // If set, the kernel that took over in a call that left a nonzero word at `fallback_flag`.
    const char *fallback;
    Address fallback_flag;
} Plan;

// A search among ways to plan a problem. Each is planned for `request`, and then offered.
typedef struct {
    Request request; // its `seconds_to_beat` falls as the search goes on
    Plan *best;
    bool found;
} PlanSearch;

// Keeps the better plan: the one whose workspace fits, or else the quicker. True if that is the
// rival.
bool search_offer(PlanSearch *search, const Plan *rival);

// Adds a step that compiles kernels.cu with RUNG_<rung> and the problem's macros (see kernels.cu).
Step *plan_step(Plan *plan, const Problem *problem, const char *rung, const char *entry);
// Takes uninitialised workspace, aligned to 1024 bytes.
Address plan_workspace(Plan *plan, size_t bytes);
// The zeroed start of the workspace.
Address plan_counters(Plan *plan);

void step_define(Step *step, const char *name, int64_t value);
void step_define_tile(Step *step, Tile tile); // TILE_M, TILE_N and TILE_K
// Copies the kernel's struct of parameters. The calls below then name its members by offset.
void step_set_parameters(Step *step, const void *parameters, size_t bytes);
void step_bind(Step *step, size_t offset, Address address);
void step_bind_tensor_map(Step *step, size_t offset, TensorMap map);
// Sets a Shape, whose alpha, beta, bias, groups and scales become those of each call.
void step_bind_shape(Step *step, size_t offset, Shape shape);
// Sets a Gemm, which computes from and into the given buffers.
void step_bind_gemm(Step *step, size_t offset, Shape shape, Address a, Address b, Address c);
// For a kernel that takes just a Gemm, of the user's own operands.
void step_bind_problem(Step *step, const Problem *problem);

static inline Address operand_address(Operand operand) {
    return (Address){(Buffer)operand, 0};
}

Shape shape_of(const Problem *problem);
void shape_set_scalars(Shape *shape, const Problem *problem);

// The largest power of two, up to `limit`, that divides `number`.
int alignment_of(int64_t number, int limit);
// Whether A or B is stored with consecutive k side by side.
bool is_k_major(const Problem *problem, Operand operand);
// The bytes, up to `limit`, that divide the address at which each stored line starts.
int line_start_alignment(const Problem *problem, Operand operand, int limit);
// The same, and the address at which it ends: a load or store that wide stays within a line.
int line_alignment(const Problem *problem, Operand operand, int limit);

// Copies the tiles of a table that fit in `limit`, for Kernel.tiles.
int copy_tiles(const Tile *table, int count, Tile *tiles, int limit);
