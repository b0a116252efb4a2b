#include "lib/base/kinds.h"

// Beyond this K, no inputs keep every sum exact in f16, so a kernel could not be checked.
#define NARROW_SUM_LIMIT 131072

unsigned problem_kinds(const Problem *problem) {
    return (type_is_complex(problem->type) ? KIND_COMPLEX : 0) |
           (problem->groups ? KIND_GROUPED : 0) | (problem->scaling ? KIND_SCALED : 0);
}

const char *kinds_name(unsigned kinds) {
    return kinds & KIND_COMPLEX ? "complex" : kinds & KIND_GROUPED ? "grouped" : "scaled";
}

static bool check_type(const Problem *problem, Reason *why) {
    const char *name = type_name(problem->type);
    if ((problem->a_conjugated || problem->b_conjugated) && !type_is_complex(problem->type))
        return refuse(why, "a conjugate transpose needs c64 or c128, not %s", name);
    if (problem->groups && (type_bytes(problem->type) > 2 || problem->out == TYPE_FOLD8))
        return refuse(why, "groups need f16, bf16, e4m3, i8 or u8, not %s",
                      problem->out == TYPE_FOLD8 ? "fold8" : name);
    if (problem->scaling && problem->type != TYPE_E4M3)
        return refuse(why, "scales need e4m3, not %s", name);
    if (problem->narrow_sums && (problem->type != TYPE_F16 || problem->op == OP_ADD))
        return refuse(why, "sums in f16 need a product of f16, not %s",
                      problem->op == OP_ADD ? "an addition" : name);
    if (problem->narrow_sums && problem->k > NARROW_SUM_LIMIT)
        return refuse(why, "with sums in f16, K may be at most %d", NARROW_SUM_LIMIT);
    return true;
}

bool kinds_check(const Problem *problem, Reason *why) {
    if (problem->groups < 0 || problem->groups > GROUP_LIMIT)
        return refuse(why, "there are %d groups; the limit is %d", problem->groups, GROUP_LIMIT);
    if (!check_type(problem, why))
        return false;
    const unsigned kinds = problem_kinds(problem);
    const char *name = kinds_name(kinds);
    if (kinds && problem->op == OP_ADD)
        return refuse(why, "an addition cannot be %s", name);
    if (problem->epilogue && kinds & (KIND_COMPLEX | KIND_GROUPED))
        return refuse(why, "a %s product takes no epilogue", name);
    if (kinds & (KIND_GROUPED | KIND_SCALED) && (problem->batch > 1 || problem->column_major))
        return refuse(why, "a %s product cannot be %s", name,
                      problem->column_major ? "column-major" : "a batch");
    return true;
}
