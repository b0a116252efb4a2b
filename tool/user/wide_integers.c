#include "tool/user/wide_integers.h"

#include "tool/user/values.h"

#define SAMPLES 256

void signature_admit_wide_integers(Signature *signature) {
    for (Field *field = signature->fields; field < signature->fields + signature->field_count;
         field++)
        if (field->is_pointer && field->scalar.kind == VALUE_INTEGER &&
            field->scalar.bytes == sizeof(int64_t))
            field->scalar.type = TYPE_I32;
}

bool is_wide_integer(ValueType type) {
    return type.type == TYPE_I32 && type.bytes == sizeof(int64_t);
}

bool signature_has_wide_integers(const Signature *signature) {
    for (int i = 0; i < signature->field_count; i++)
        if (is_wide_integer(signature->fields[i].scalar))
            return true;
    return false;
}

void integers_widen(void *array, int64_t count) {
    const ValueType narrow = value_type_of(TYPE_I32);
    for (int64_t i = count - 1; i >= 0; i--)
        ((int64_t *)array)[i] = integer_load(narrow, array, i);
}

void integers_narrow(void *array, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        memmove((int32_t *)array + i, (int64_t *)array + i, sizeof(int32_t));
}

void expose_lost_bits(const Problem *problem, const ValueType types[OPERAND_COUNT],
                      void *const at[OPERAND_COUNT], const int32_t *old_c) {
    const Matrix c = problem_matrix(problem, OPERAND_C);
    const int64_t elements = problem_elements(problem, OPERAND_C);
    uint64_t *results = at[OPERAND_C];
    for (int64_t i = 0; i < elements; i += CEIL_DIV(elements, SAMPLES)) {
        const Position position = matrix_position(c, i);
        const int64_t index = matrix_index(c, position.item, position.row, position.column);
        const uint64_t due = wrapped_result(problem, types, at, position, old_c[index]);
        if (results[index] != due && (uint32_t)results[index] == (uint32_t)due)
            results[index] ^= 1U << 31;
    }
}
