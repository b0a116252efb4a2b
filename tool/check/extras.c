#include "tool/check/extras.h"

#include "tool/base/simd.h"
#include "tool/base/watch.h"
#include "tool/check/epilogue.h"

Type extra_type(const Problem *problem, Extra extra) {
    return extra == EXTRA_BIAS ? problem->out : extra == EXTRA_GROUP_ENDS ? TYPE_I32 : TYPE_F32;
}

static Operand scaled_operand(Extra extra) {
    return extra == EXTRA_A_SCALES ? OPERAND_A : OPERAND_B;
}

size_t extra_bytes(const Problem *problem, Extra extra) {
    if (extra == EXTRA_A_SCALES || extra == EXTRA_B_SCALES)
        return problem_scale_bytes(problem, scaled_operand(extra));
    return (size_t)(extra == EXTRA_BIAS ? bias_length(problem) : problem->groups) *
           type_bytes(extra_type(problem, extra));
}

void *extra_contents(const Inputs *inputs, const int32_t *group_ends, Extra extra) {
    const Format format = type_info(extra_type(&inputs->problem, extra))->format;
    const size_t bytes = extra_bytes(&inputs->problem, extra);
    const int64_t count = (int64_t)bytes / format.bytes;
    void *contents = allocate(bytes);
#pragma omp parallel for if (count > PARALLEL_THRESHOLD)
    for (int64_t i = 0; i < count; i++)
        element_store(format, contents, i,
                      extra == EXTRA_BIAS         ? bias_element(inputs, i)
                      : extra == EXTRA_GROUP_ENDS ? group_ends[i]
                                                  : scale_value(inputs, scaled_operand(extra), i));
    return contents;
}

int64_t extra_differences(const Problem *problem, Extra extra, const char *left,
                          const char *right) {
    const size_t size = type_bytes(extra_type(problem, extra)), bytes = extra_bytes(problem, extra);
    if (!memcmp(left, right, bytes))
        return 0;
    int64_t count = 0;
    for (size_t at = 0; at < bytes; at += size)
        count += memcmp(left + at, right + at, size) != 0;
    return count;
}
