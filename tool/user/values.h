// Values of a user's own types, which include integers that gemmbench has no name for.
#pragma once

#include "lib/base/problem.h"
#include "tool/user/signature.h"

ValueType value_type_of(Type type);
bool value_types_equal(ValueType left, ValueType right);

double value_load(ValueType type, const void *array, int64_t index);
// Integers wrap.
void value_store(ValueType type, void *array, int64_t index, double value);
// Exact for all 64 bits.
int64_t integer_load(ValueType type, const void *array, int64_t index);
// The element of C that is due from integers, modulo 2^64. Only A's and B's types and addresses
// are used.
uint64_t wrapped_result(const Problem *problem, const ValueType *types, void *const *inputs,
                        Position at, int64_t old_c);

// Our types that are nearest to those of the inputs and of C. False if there are none.
bool nearest_types(ValueType in, ValueType out, Type *nearest_in, Type *nearest_out);
// Whether an array of `type` can be used as one of `ours`.
bool value_type_serves(ValueType type, Type ours);
// Adds to a row's limits, if those types are not the problem's.
void note_nearest_types(ValueType in, ValueType out, const Problem *problem, char *limits,
                        size_t size);
