#include "lib/api/call.h"

#include "lib/base/scalars.h"
#include "lib/base/storage.h"
#include "lib/plan/scale.h"

#include <inttypes.h>

_Static_assert((int)GEMMBENCH_C128 == TYPE_C128 && (int)GEMMBENCH_FOLD8 == TYPE_FOLD8 &&
                   (int)GEMMBENCH_BLOCK_SCALES == SCALING_BLOCK &&
                   (int)GEMMBENCH_E4M3 == TYPE_E4M3 && (int)GEMMBENCH_ADD == OP_ADD &&
                   (int)GEMMBENCH_BIAS_GELU == EPILOGUE_BIAS_GELU,
               "the public enums follow ours");

// No plan relies on more.
#define ALIGNMENT_LIMIT 128
#define WORKSPACE_ALIGNMENT 256
#define SCALE_ALIGNMENT 16
// No GPU can address more, and planners can count that many bytes.
#define FOOTPRINT_LIMIT 0x1p48

extern const Kernel auto_kernel;

size_t usual_workspace_limit(const Device *device) {
    return device->memory_bytes / 3;
}

Tile tile_exchanged(Tile tile, bool exchanged) {
    return exchanged ? (Tile){tile.n, tile.m, tile.k} : tile;
}

void work_to_row_major(Work *work) {
    if (!work->problem.column_major)
        return;
    void *a = work->operands[OPERAND_A];
    work->operands[OPERAND_A] = work->operands[OPERAND_B];
    work->operands[OPERAND_B] = a;
    work->tile = tile_exchanged(work->tile, true);
    work->problem = problem_in_row_major(&work->problem);
}

GemmbenchCall call_of_work(const Work *work) {
    const Problem *problem = &work->problem;
    const Matrix a = problem_matrix(problem, OPERAND_A), b = problem_matrix(problem, OPERAND_B),
                 c = problem_matrix(problem, OPERAND_C);
    return (GemmbenchCall){.op = (GemmbenchOp)problem->op,
                           .type = (GemmbenchType)problem->type,
                           .out = (GemmbenchType)problem->out,
                           .a_transposed = problem->a_transposed,
                           .b_transposed = problem->b_transposed,
                           .m = problem->m,
                           .n = problem->n,
                           .k = problem->k,
                           .batch = problem->batch,
                           .lda = a.ld,
                           .ldb = b.ld,
                           .ldc = c.ld,
                           .alpha = problem->alpha,
                           .beta = problem->beta,
                           .a = work->operands[OPERAND_A],
                           .b = work->operands[OPERAND_B],
                           .c = work->operands[OPERAND_C],
                           .tile_m = work->tile.m,
                           .tile_n = work->tile.n,
                           .tile_k = work->tile.k,
                           .stream = work->stream,
                           .workspace = work->workspace,
                           .workspace_bytes = work->workspace_limit,
                           .stride_a = a.stride,
                           .stride_b = b.stride,
                           .stride_c = c.stride,
                           .column_major = problem->column_major,
                           .epilogue = (GemmbenchEpilogue)problem->epilogue,
                           .bias = work->bias,
                           .a_conjugated = problem->a_conjugated,
                           .b_conjugated = problem->b_conjugated,
                           .alpha_imag = problem->alpha_imag,
                           .beta_imag = problem->beta_imag,
                           .groups = problem->groups,
                           .scaling = (GemmbenchScaling)problem->scaling,
                           .group_ends = work->group_ends,
                           .a_scales = work->scales[OPERAND_A],
                           .b_scales = work->scales[OPERAND_B]};
}

static bool take_types(const GemmbenchCall *call, Problem *problem, Reason *why) {
    if ((unsigned)call->op > GEMMBENCH_ADD)
        return refuse(why, "op is %d, which is no GemmbenchOp", (int)call->op);
    if ((unsigned)call->type > GEMMBENCH_C128 || call->type == GEMMBENCH_FOLD8)
        return refuse(why, "type is %d, which is no type of A and B", (int)call->type);
    if ((unsigned)call->out > GEMMBENCH_C128)
        return refuse(why, "out is %d, which is no GemmbenchType", (int)call->out);
    problem->op = (Op)call->op;
    problem->type = (Type)call->type;
    // tf32 is stored as f32.
    problem->out =
        call->type == GEMMBENCH_TF32 && call->out == GEMMBENCH_F32 ? TYPE_TF32 : (Type)call->out;
    const TypeInfo *type = type_info(problem->type);
    if (problem->op == OP_ADD && problem->type == TYPE_E4M3)
        return refuse(why, "type is e4m3, which cannot be added");
    const Type other_out = problem->op == OP_ADD ? type->out : type->other_out;
    if (problem->out == type->out || problem->out == other_out)
        return true;
    refuse(why, "out is %s, but %s gives %s", type_name(problem->out), type->name,
           type_name(type->out));
    if (other_out != type->out)
        TEXT_APPEND(why->text, " or %s", type_name(other_out));
    return false;
}

static bool check_ranges(const GemmbenchCall *call, Reason *why) {
    static const char *const names[] = {"m",   "n",   "k",      "batch",  "lda",
                                        "ldb", "ldc", "tile_m", "tile_n", "tile_k"};
    const int64_t values[] = {call->m,   call->n,   call->k,      call->batch,  call->lda,
                              call->ldb, call->ldc, call->tile_m, call->tile_n, call->tile_k};
    for (int i = 0; i < COUNT_OF(values); i++)
        if (values[i] < 0 || values[i] > SIDE_LIMIT)
            return refuse(why, "%s is %" PRId64 "; it must be from 0 to %d", names[i], values[i],
                          SIDE_LIMIT);
    for (int i = 0; i < COUNT_OF(call->reserved); i++)
        if (call->reserved[i])
            return refuse(why, "reserved is not zero: the call was not cleared, or is for a later "
                               "version of the library");
    return true;
}

static bool check_pointer(const char *name, const void *pointer, Type type, bool launched,
                          Reason *why) {
    if (launched && !pointer)
        return refuse(why, "%s is NULL", name);
    return !((uintptr_t)pointer & (type_bytes(type) - 1)) ||
           refuse(why, "%s is %p, which is not aligned for %s", name, pointer, type_name(type));
}

static bool take_epilogue(const GemmbenchCall *call, Problem *problem, Reason *why) {
    if ((unsigned)call->epilogue > GEMMBENCH_BIAS_GELU)
        return refuse(why, "epilogue is %d, which is no GemmbenchEpilogue", (int)call->epilogue);
    problem->epilogue = (Epilogue)call->epilogue;
    return !problem->epilogue || (problem->op == OP_GEMM && !type_is_integer(problem->type)) ||
           refuse(why, "epilogue is set, but only a product of floating-point types takes one");
}

static bool take_kinds(const GemmbenchCall *call, Problem *problem, Reason *why) {
    if ((unsigned)call->scaling > GEMMBENCH_BLOCK_SCALES)
        return refuse(why, "scaling is %d, which is no GemmbenchScaling", (int)call->scaling);
    problem->a_conjugated = call->a_conjugated;
    problem->b_conjugated = call->b_conjugated;
    problem->groups = call->groups;
    problem->scaling = (Scaling)call->scaling;
    return kinds_check(problem, why);
}

static bool check_scales(const char *name, const float *scales, bool launched, Reason *why) {
    return check_pointer(name, scales, TYPE_F32, launched, why) &&
           (!((uintptr_t)scales % SCALE_ALIGNMENT) ||
            refuse(why, "%s is %p, which is not aligned to %d bytes", name, (const void *)scales,
                   SCALE_ALIGNMENT));
}

static bool take_arrays(const GemmbenchCall *call, bool launched, Work *work, Reason *why) {
    work->group_ends = call->group_ends;
    work->scales[OPERAND_A] = call->a_scales;
    work->scales[OPERAND_B] = call->b_scales;
    return (!call->groups ||
            check_pointer("group_ends", call->group_ends, TYPE_I32, launched, why)) &&
           (!call->scaling || (check_scales("a_scales", call->a_scales, launched, why) &&
                               check_scales("b_scales", call->b_scales, launched, why)));
}

// What is dense is left at zero, so that one problem has one plan however it was stated.
static bool take_operand(Work *work, Operand operand, const void *pointer, int64_t ld,
                         int64_t stride, bool launched, Reason *why) {
    static const char *const names[OPERAND_COUNT] = {"a", "b", "c"};
    Problem *problem = &work->problem;
    Storage *storage = &problem->storage[operand];
    const Type type = problem_type(problem, operand);
    if (!check_pointer(names[operand], pointer, type, launched, why))
        return false;
    const int alignment = alignment_of((intptr_t)pointer | ALIGNMENT_LIMIT, ALIGNMENT_LIMIT);
    work->operands[operand] = (void *)pointer;
    storage->offset = alignment % ALIGNMENT_LIMIT / type_bytes(type);
    if (ld != problem_matrix(problem, operand).ld)
        storage->ld = ld;
    if (problem_items(problem, operand) > 1 && stride != problem_matrix(problem, operand).stride) {
        storage->stride = stride;
        storage->shared = !stride;
    }
    return true;
}

static bool take_factors(const GemmbenchCall *call, bool launched, Work *work, Reason *why) {
    Problem *problem = &work->problem;
    problem->a_transposed = call->a_transposed;
    problem->b_transposed = call->b_transposed;
    problem->k = problem->op == OP_ADD ? 1 : call->k;
    work->tile = (Tile){call->tile_m, call->tile_n, call->tile_k};
    if (launched && call->c && (call->c == call->a || call->c == call->b))
        return refuse(why, "c is the same as %c, but C must not overlap A or B",
                      call->c == call->a ? 'a' : 'b');
    return take_operand(work, OPERAND_A, call->a, call->lda, call->stride_a, launched, why) &&
           take_operand(work, OPERAND_B, call->b, call->ldb, call->stride_b, launched, why) &&
           take_arrays(call, launched, work, why);
}

static void take_workspace(const GemmbenchCall *call, const Device *device, Work *work) {
    const size_t skipped = -(uintptr_t)call->workspace % WORKSPACE_ALIGNMENT;
    if (!call->workspace) {
        work->workspace_limit =
            call->workspace_bytes ? call->workspace_bytes : usual_workspace_limit(device);
    } else if (skipped < call->workspace_bytes) {
        work->workspace = (char *)call->workspace + skipped;
        work->workspace_limit = call->workspace_bytes - skipped;
    }
}

bool call_to_work(const GemmbenchCall *call, const Device *device, bool launched, Work *work,
                  Reason *why) {
    *work = (Work){.problem = {.column_major = call->column_major,
                               .m = call->m,
                               .n = call->n,
                               .k = 1,
                               .batch = call->batch,
                               .alpha = call->alpha,
                               .beta = call->beta,
                               .alpha_imag = call->alpha_imag,
                               .beta_imag = call->beta_imag},
                   .bias = call->bias,
                   .stream = call->stream};
    Problem *problem = &work->problem;
    if (!take_types(call, problem, why) || !take_epilogue(call, problem, why) ||
        !check_ranges(call, why) || !take_kinds(call, problem, why) || !scalars_check(problem, why))
        return false;
    // As in BLAS, A and B are then not looked at.
    const bool only_scales =
        problem->op == OP_GEMM && (!call->k || (call->alpha == 0 && call->alpha_imag == 0));
    const bool keeps_c = call->beta == 1 && call->beta_imag == 0 && !call->epilogue;
    if (!call->m || !call->n || !call->batch || (only_scales && keeps_c))
        return true;
    if (only_scales) {
        problem->alpha = problem->alpha_imag = 0;
        problem->groups = 0;
        problem->scaling = SCALING_NONE;
    }
    if ((!only_scales && !take_factors(call, launched, work, why)) ||
        !take_operand(work, OPERAND_C, call->c, call->ldc, call->stride_c, launched, why) ||
        (call->epilogue && !check_pointer("bias", call->bias, problem->out, launched, why)) ||
        !storage_check(problem, why))
        return false;
    if (problem_footprint(problem) > FOOTPRINT_LIMIT)
        return refuse(why, "m, n, k, batch and the strides make operands of %.3g bytes",
                      problem_footprint(problem));
    work->kernel = only_scales ? &scale_kernel : &auto_kernel;
    take_workspace(call, device, work);
    work_to_row_major(work);
    return true;
}
