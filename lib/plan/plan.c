#include "lib/plan/plan.h"

#include <assert.h>
#include <stdlib.h>

static const char *next_line(const char *line) {
    return strchr(line, '\n') + 1;
}

int request_setting(const Request *request, const char *name, int otherwise) {
    const size_t length = strlen(name);
    uint64_t bit = 1;
    for (const char *line = request->defines; line && *line; line = next_line(line), bit <<= 1) {
        if (strncmp(line, name, length) != 0 || line[length] != '=')
            continue;
        otherwise = (int)strtol(line + length + 1, NULL, 0);
        if (request->settings_read)
            *request->settings_read |= bit;
    }
    return otherwise;
}

bool request_allows(const Request *request, const char *setting, int value) {
    return request_setting(request, setting, value) == value;
}

bool plan_beats(const Request *request, const Plan *rival, const Plan *holder) {
    const bool fits = rival->workspace_bytes <= request->workspace_limit;
    return fits == (holder->workspace_bytes <= request->workspace_limit)
               ? rival->seconds < holder->seconds
               : fits;
}

Step *plan_step(Plan *plan, const Problem *problem, const char *rung, const char *entry) {
    assert(plan->step_count < PLAN_STEP_LIMIT);
    Step *step = &plan->steps[plan->step_count++];
    *step = (Step){.entry = entry, .grid = {1, 1, 1}, .block = {1, 1, 1}};
    TEXT_SET(step->source.macros, "RUNG_%s IN_TYPE=%s OUT_TYPE=%s", rung, type_name(problem->type),
             type_name(problem->out));
    step_define(step, "A_TRANSPOSED", problem->a_transposed);
    step_define(step, "B_TRANSPOSED", problem->b_transposed);
    step_define(step, "READS_C", problem->beta != 0);
    return step;
}

Address plan_counters(Plan *plan) {
    plan->workspace_bytes = MAX(plan->workspace_bytes, PLAN_COUNTER_BYTES);
    return (Address){BUFFER_WORKSPACE, 0};
}

Address plan_workspace(Plan *plan, size_t bytes) {
    const Address address = {BUFFER_WORKSPACE, MAX(plan->workspace_bytes, PLAN_COUNTER_BYTES)};
    plan->workspace_bytes = address.offset + ROUND_UP(bytes, 1024);
    return address;
}

void step_define(Step *step, const char *name, int64_t value) {
    TEXT_APPEND(step->source.macros, " %s=%lld", name, (long long)value);
    assert(strlen(step->source.macros) + 1 < sizeof step->source.macros);
}

void step_define_tile(Step *step, Tile tile) {
    step_define(step, "TILE_M", tile.m);
    step_define(step, "TILE_N", tile.n);
    step_define(step, "TILE_K", tile.k);
}

static Arg *next_arg(Step *step) {
    assert(step->arg_count < STEP_ARG_LIMIT);
    return &step->args[step->arg_count++];
}

void step_pass(Step *step, const void *value, size_t bytes) {
    Arg *arg = next_arg(step);
    assert(bytes <= sizeof arg->value);
    arg->kind = ARG_VALUE;
    memcpy(arg->value, value, bytes);
}

void step_pass_address(Step *step, Address address) {
    *next_arg(step) = (Arg){.kind = ARG_ADDRESS, .address = address};
}

void step_pass_tensor_map(Step *step, TensorMap map) {
    *next_arg(step) = (Arg){.kind = ARG_TENSOR_MAP, .map = map};
}

void shape_set_scales(Shape *shape, Type sum, double alpha, double beta) {
    element_store(type_info(sum)->format, &shape->alpha, 0, alpha);
    element_store(type_info(sum)->format, &shape->beta, 0, beta);
}

void step_pass_shape(Step *step, const Problem *problem) {
    Shape shape = {.m = (int)problem->m,
                   .n = (int)problem->n,
                   .k = (int)problem->k,
                   .batch = (int)problem->batch};
    shape_set_scales(&shape, type_info(problem->type)->sum, problem->alpha, problem->beta);
    step_pass(step, &shape, sizeof shape);
    step->args[step->arg_count - 1].is_shape = true;
}

void step_pass_problem(Step *step, const Problem *problem) {
    for (Buffer buffer = BUFFER_A; buffer <= BUFFER_C; buffer++)
        step_pass_address(step, (Address){buffer, 0});
    step_pass_shape(step, problem);
}

int alignment_of(int64_t number, int limit) {
    return (int)MIN(number & -number, limit);
}

bool is_k_major(const Problem *problem, Operand operand) {
    return operand == OPERAND_A ? !problem->a_transposed : problem->b_transposed;
}

int64_t row_bytes_of(const Problem *problem, Operand operand) {
    return problem_matrix(problem, operand).ld * type_bytes(problem_type(problem, operand));
}

int row_alignment(const Problem *problem, Operand operand) {
    return alignment_of(row_bytes_of(problem, operand), 16);
}

int copy_tiles(const Tile *table, int count, Tile *tiles, int limit) {
    count = MIN(count, limit);
    memcpy(tiles, table, count * sizeof *tiles);
    return count;
}
