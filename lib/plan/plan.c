#include "lib/plan/plan.h"

#include <assert.h>
#include <stdlib.h>

static const char *next_line(const char *line) {
    return strchr(line, '\n') + 1;
}

bool setting_value(const char *line, int *value) {
    char *end;
    *value = (int)strtol(strchr(line, '=') + 1, &end, 0);
    return *end == '\n';
}

int request_setting(const Request *request, const char *name, int otherwise) {
    const size_t length = strlen(name);
    uint64_t bit = 1;
    for (const char *line = request->defines; line && *line; line = next_line(line), bit <<= 1) {
        int value;
        if (strncmp(line, name, length) != 0 || line[length] != '=' || !setting_value(line, &value))
            continue;
        otherwise = value;
        if (request->settings_read)
            *request->settings_read |= bit;
    }
    return otherwise;
}

bool request_allows(const Request *request, const char *setting, int value) {
    return request_setting(request, setting, value) == value;
}

bool search_offer(PlanSearch *search, const Plan *rival) {
    const size_t limit = search->request.workspace_limit;
    const bool fits = rival->workspace_bytes <= limit;
    if (search->found &&
        (fits == (search->best->workspace_bytes <= limit) ? rival->seconds >= search->best->seconds
                                                          : !fits))
        return false;
    *search->best = *rival;
    search->found = true;
    if (fits)
        search->request.seconds_to_beat = fmin(rival->seconds, request_limit(&search->request));
    return true;
}

Step *plan_step(Plan *plan, const Problem *problem, const char *rung, const char *entry) {
    assert(plan->step_count < PLAN_STEP_LIMIT);
    Step *step = &plan->steps[plan->step_count++];
    *step = (Step){.entry = entry, .grid = {1, 1, 1}, .block = {1, 1, 1}};
    TEXT_SET(step->source.macros, "RUNG_%s IN_TYPE=%s OUT_TYPE=%s", rung, type_name(problem->type),
             type_name(problem->out));
    step_define(step, "A_TRANSPOSED", problem->a_transposed);
    step_define(step, "B_TRANSPOSED", problem->b_transposed);
    step_define(step, "READS_C", problem_reads_c(problem));
    if (problem->a_conjugated)
        step_define(step, "A_CONJUGATED", 1);
    if (problem->b_conjugated)
        step_define(step, "B_CONJUGATED", 1);
    if (problem->groups)
        step_define(step, "GROUPED", 1);
    if (problem->scaling)
        step_define(step, "SCALING", problem->scaling);
    if (problem->epilogue)
        step_define(step, "EPILOGUE", problem->epilogue);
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

void step_set_parameters(Step *step, const void *parameters, size_t bytes) {
    assert(bytes <= sizeof step->parameters);
    memcpy(step->parameters, parameters, bytes);
}

static void add_binding(Step *step, Binding binding) {
    assert(step->binding_count < STEP_BINDING_LIMIT);
    step->bindings[step->binding_count++] = binding;
}

void step_bind(Step *step, size_t offset, Address address) {
    add_binding(step, (Binding){BINDING_ADDRESS, (int)offset, .address = address});
}

void step_bind_tensor_map(Step *step, size_t offset, TensorMap map) {
    add_binding(step, (Binding){BINDING_TENSOR_MAP, (int)offset, .map = map});
}

void step_bind_shape(Step *step, size_t offset, Shape shape) {
    memcpy(step->parameters + offset, &shape, sizeof shape);
    step_bind(step, offset + offsetof(Shape, bias), (Address){BUFFER_BIAS, 0});
    if (shape.groups)
        step_bind(step, offset + offsetof(Shape, group_ends), (Address){BUFFER_GROUP_ENDS, 0});
    if (shape.a_scale_strides.ld) {
        step_bind(step, offset + offsetof(Shape, a_scales), (Address){BUFFER_A_SCALES, 0});
        step_bind(step, offset + offsetof(Shape, b_scales), (Address){BUFFER_B_SCALES, 0});
    }
    add_binding(step, (Binding){.kind = BINDING_SCALARS, .offset = (int)offset});
}

void step_bind_gemm(Step *step, size_t offset, Shape shape, Address a, Address b, Address c) {
    step_bind(step, offset + offsetof(Gemm, a), a);
    step_bind(step, offset + offsetof(Gemm, b), b);
    step_bind(step, offset + offsetof(Gemm, c), c);
    step_bind_shape(step, offset + offsetof(Gemm, shape), shape);
}

void step_bind_problem(Step *step, const Problem *problem) {
    step_bind_gemm(step, 0, shape_of(problem), operand_address(OPERAND_A),
                   operand_address(OPERAND_B), operand_address(OPERAND_C));
}

void shape_set_scalars(Shape *shape, const Problem *problem) {
    const Format format = type_info(type_info(problem->type)->sum)->format;
    element_store(format, &shape->alpha, 0, problem->alpha);
    element_store(format, &shape->beta, 0, problem->beta);
    if (type_is_complex(problem->type)) {
        element_store(format, &shape->alpha_imag, 0, problem->alpha_imag);
        element_store(format, &shape->beta_imag, 0, problem->beta_imag);
    }
}

static Strides strides_of(Matrix matrix) {
    return (Strides){(int)matrix.ld, matrix.stride};
}

Shape shape_of(const Problem *problem) {
    Shape shape = {.m = (int)problem->m,
                   .n = (int)problem->n,
                   .k = (int)problem->k,
                   .batch = (int)problem->batch,
                   .a = strides_of(problem_matrix(problem, OPERAND_A)),
                   .b = strides_of(problem_matrix(problem, OPERAND_B)),
                   .c = strides_of(problem_matrix(problem, OPERAND_C)),
                   .groups = problem->groups};
    if (problem->scaling) {
        shape.a_scale_strides = strides_of(problem_scales(problem, OPERAND_A));
        shape.b_scale_strides = strides_of(problem_scales(problem, OPERAND_B));
    }
    shape_set_scalars(&shape, problem);
    return shape;
}

int alignment_of(int64_t number, int limit) {
    return (int)MIN(number & -number, limit);
}

bool is_k_major(const Problem *problem, Operand operand) {
    return operand == OPERAND_A ? !problem->a_transposed : problem->b_transposed;
}

int line_start_alignment(const Problem *problem, Operand operand, int limit) {
    const Matrix matrix = problem_matrix(problem, operand);
    const int64_t steps = problem->storage[operand].offset | matrix.ld |
                          (problem_items(problem, operand) > 1 ? matrix.stride : 0);
    return alignment_of((steps & -steps) * type_bytes(problem_type(problem, operand)), limit);
}

int line_alignment(const Problem *problem, Operand operand, int limit) {
    const int64_t length = matrix_line_length(problem_matrix(problem, operand));
    return alignment_of(length * type_bytes(problem_type(problem, operand)),
                        line_start_alignment(problem, operand, limit));
}

int copy_tiles(const Tile *table, int count, Tile *tiles, int limit) {
    count = MIN(count, limit);
    memcpy(tiles, table, count * sizeof *tiles);
    return count;
}
