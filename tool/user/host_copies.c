#include "tool/user/host_copies.h"

#include "lib/base/hash.h"
#include "tool/base/watch.h"
#include "tool/user/wide_integers.h"

#include <stdlib.h>

// NaN in every real type.
#define MARGIN_BYTE 0xFF

static char *copy_of(const HostCopies *copies, Operand operand) {
    return copies->memory + (2 * operand + 1) * copies->place_bytes;
}

static uint64_t hash_c(const HostCopies *copies) {
    return hash_bytes(HASH_START, copy_of(copies, OPERAND_C), copies->bytes[OPERAND_C]);
}

Operands host_copies_make(HostCopies *copies, const Problem *problem,
                          const ValueType types[OPERAND_COUNT], Operands operands,
                          bool is_checked) {
    HostCopies made = {.machine = copies->machine, .memory = copies->memory};
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        made.types[operand] = types[operand];
        made.bytes[operand] = problem_bytes(problem, operand) << is_wide_integer(types[operand]);
        made.place_bytes = MAX(made.place_bytes, ROUND_UP(made.bytes[operand], 4096));
    }
    const size_t total = (2 * OPERAND_COUNT + 1) * made.place_bytes;
    const bool is_new = made.place_bytes != copies->place_bytes;
    if (is_new) {
        free(made.memory);
        made.memory = allocate(total);
    }
    if (is_new || is_checked)
        memset(made.memory, MARGIN_BYTE, total);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        char *copy = copy_of(&made, operand);
        if (is_new || is_checked) {
            made.machine->copy(copy, operands.at[operand], problem_bytes(problem, operand));
            if (is_wide_integer(types[operand]))
                integers_widen(copy, (int64_t)(made.bytes[operand] / sizeof(int64_t)));
        }
        operands.at[operand] = copy;
    }
    made.c_hash = is_checked ? hash_c(&made) : 0;
    *copies = made;
    return operands;
}

void host_copies_note(HostCopies *copies, const void *to, const void *from, size_t bytes,
                      bool uploads, const char *error) {
    if (error && !*copies->failure)
        TEXT_SET(copies->failure, "a copy of %zu bytes fails: %s", bytes, error);
    copies->uploaded += uploads ? bytes : 0;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const uintptr_t end = (uintptr_t)(operand == OPERAND_C ? to : from);
        if (end - (uintptr_t)copy_of(copies, operand) < copies->bytes[operand])
            copies->moved[operand] += bytes;
    }
}

static void judge_upper_halves(const HostCopies *copies, const Problem *problem, const void *c) {
    void *const at[] = {copy_of(copies, OPERAND_A), copy_of(copies, OPERAND_B),
                        copy_of(copies, OPERAND_C)};
    int32_t *old_c = allocate(problem_bytes(problem, OPERAND_C));
    copies->machine->copy(old_c, c, problem_bytes(problem, OPERAND_C));
    expose_lost_bits(problem, copies->types, at, old_c);
    free(old_c);
}

bool host_copies_return(const HostCopies *copies, const Problem *problem, Operands operands,
                        Reason *why) {
    if (is_wide_integer(copies->types[OPERAND_C]))
        judge_upper_halves(copies, problem, operands.at[OPERAND_C]);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const size_t bytes = copies->bytes[operand];
        unsigned char *copy = (unsigned char *)copy_of(copies, operand);
        if (is_wide_integer(copies->types[operand]))
            integers_narrow(copy, (int64_t)(bytes / sizeof(int64_t)));
        copies->machine->copy(operands.at[operand], copy, problem_bytes(problem, operand));
        const size_t margin = 2 * copies->place_bytes - bytes;
        if (copy[bytes] != MARGIN_BYTE || memcmp(copy + bytes, copy + bytes + 1, margin - 1) != 0) {
            refuse(why, "it writes past the %zu bytes of %c in the host's memory", bytes,
                   'A' + operand);
            why->cause = CAUSE_ILLEGAL_ADDRESS;
            return false;
        }
    }
    return true;
}

void host_copies_judge(const HostCopies *copies, char *text, size_t size) {
    const size_t *moved = copies->moved, *bytes = copies->bytes;
    const bool is_direct = moved[OPERAND_A] || moved[OPERAND_B];
    text_set(text, size, "%s", copies->failure);
    for (Operand operand = 0; operand < OPERAND_COUNT && !*text; operand++) {
        const char name = (char)('A' + operand);
        const char *way = operand == OPERAND_C ? "back from" : "to";
        const bool went_otherwise = operand == OPERAND_C
                                        ? hash_c(copies) != copies->c_hash
                                        : copies->uploaded >= bytes[OPERAND_A] + bytes[OPERAND_B];
        if (moved[operand] && moved[operand] < bytes[operand])
            text_set(text, size, "only %zu of the %zu bytes of %c are copied %s the GPU",
                     moved[operand], bytes[operand], name, way);
        else if (!moved[operand] && is_direct && !went_otherwise)
            text_set(text, size, "%c is never copied %s the GPU", name, way);
    }
}

void host_copies_free(HostCopies *copies) {
    free(copies->memory);
}
