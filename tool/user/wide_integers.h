// A function's 64-bit integers are checked as i32: they are widened before a call, and narrowed
// after it.
#pragma once

#include "lib/base/problem.h"
#include "tool/user/signature.h"

// Lets its matrices of 64-bit integers stand for i32.
void signature_admit_wide_integers(Signature *signature);
bool is_wide_integer(ValueType type);
bool signature_has_wide_integers(const Signature *signature);

// Both work in place, on `count` elements.
void integers_widen(void *array, int64_t count);
void integers_narrow(void *array, int64_t count);

// Narrowing would hide a sum that was kept in 32 bits. So among some elements of a wide C, each
// that is wrong only in its upper half has its bit 31 turned over. `old_c` is ours, and narrow.
void expose_lost_bits(const Problem *problem, const ValueType types[OPERAND_COUNT],
                      void *const at[OPERAND_COUNT], const int32_t *old_c);
