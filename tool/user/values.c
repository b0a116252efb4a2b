#include "tool/user/values.h"

ValueType value_type_of(Type type) {
    return (ValueType){.kind = type_is_integer(type) ? VALUE_INTEGER : VALUE_REAL,
                       .bytes = type_bytes(type),
                       .is_signed = type_info(type)->format.lowest < 0,
                       .type = type};
}

bool value_types_equal(ValueType left, ValueType right) {
    return left.kind == right.kind && left.bytes == right.bytes && left.type == right.type;
}

int64_t integer_load(ValueType type, const void *array, int64_t index) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + index * type.bytes, type.bytes);
    const uint64_t sign = type.is_signed ? 1ULL << (8 * type.bytes - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

uint64_t wrapped_result(const Problem *problem, const ValueType *types, void *const *inputs,
                        Position at, int64_t old_c) {
    const Matrix a = problem_matrix(problem, OPERAND_A), b = problem_matrix(problem, OPERAND_B);
    const bool adds = problem->op == OP_ADD;
    uint64_t sum = 0;
    for (int64_t k = 0; k < problem->k; k++) {
        const uint64_t left = integer_load(types[OPERAND_A], inputs[OPERAND_A],
                                           matrix_index(a, at.item, at.row, adds ? at.column : k));
        const uint64_t right = integer_load(types[OPERAND_B], inputs[OPERAND_B],
                                            matrix_index(b, at.item, adds ? at.row : k, at.column));
        sum += adds ? left + right : left * right;
    }
    return sum * (uint64_t)(int64_t)problem->alpha +
           (uint64_t)old_c * (uint64_t)(int64_t)problem->beta;
}

double value_load(ValueType type, const void *array, int64_t index) {
    return type.kind == VALUE_INTEGER ? (double)integer_load(type, array, index)
                                      : element_load(type_info(type.type)->format, array, index);
}

void value_store(ValueType type, void *array, int64_t index, double value) {
    if (type.kind == VALUE_INTEGER)
        memcpy((char *)array + index * type.bytes, &(int64_t){(int64_t)value}, type.bytes);
    else
        element_store(type_info(type.type)->format, array, index, value);
}

static Type nearest_type(ValueType type) {
    if (type.kind != VALUE_INTEGER)
        return type.kind == VALUE_REAL ? type.type : TYPE_COUNT;
    return type.bytes >= 4 ? TYPE_I32 : type.is_signed ? TYPE_I8 : TYPE_U8;
}

bool nearest_types(ValueType in, ValueType out, Type *nearest_in, Type *nearest_out) {
    *nearest_in = nearest_type(in);
    *nearest_out = nearest_type(out);
    if (*nearest_in == TYPE_COUNT || *nearest_out == TYPE_COUNT)
        return false;
    const TypeInfo *info = type_info(*nearest_in);
    if (*nearest_out == info->out || *nearest_out == info->other_out)
        return true;
    // A wider C can be rounded to ours, and a narrow integer is right if its own bits are.
    *nearest_out = info->sum;
    return type_is_integer(info->sum)
               ? out.kind == VALUE_INTEGER || *nearest_in != TYPE_I32
               : out.kind == VALUE_REAL && out.bytes >= type_bytes(info->sum);
}

bool value_type_serves(ValueType type, Type ours) {
    return type.bytes == type_bytes(ours) && (type.kind == VALUE_INTEGER) == type_is_integer(ours);
}

void note_nearest_types(ValueType in, ValueType out, const Problem *problem, char *limits,
                        size_t size) {
    if (!value_type_serves(in, problem->type) || !value_type_serves(out, problem->out))
        text_append(limits, size, "%sits %d-bit inputs and %d-bit C are checked as %s and %s",
                    *limits ? "; " : "", 8 * in.bytes, 8 * out.bytes, type_name(problem->type),
                    type_name(problem->out));
}
