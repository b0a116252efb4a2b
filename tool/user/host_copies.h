// Copies of the operands in the host's memory, for a function that takes them to the GPU itself or
// has wider integers than ours.
#pragma once

#include "tool/machine/machine.h"
#include "tool/user/signature.h"

typedef struct {
    const Machine *machine; // where the operands lie
    char *memory;           // a margin, then each operand in a place of that size, and a margin
    size_t place_bytes;
    size_t bytes[OPERAND_COUNT];
    ValueType types[OPERAND_COUNT];

    // What the function's own cudaMemcpy() calls have done since the copies were made.
    size_t moved[OPERAND_COUNT]; // out of A and B, and into C
    size_t uploaded;             // from anywhere
    char failure[128];
    uint64_t c_hash; // of C before the call
} HostCopies;

// Gives the copies' addresses. They are brought up to date only if `is_checked`, or if they are
// new, since our own copying must not be timed.
Operands host_copies_make(HostCopies *copies, const Problem *problem,
                          const ValueType types[OPERAND_COUNT], Operands operands, bool is_checked);
// `error` is NULL if it succeeded.
void host_copies_note(HostCopies *copies, const void *to, const void *from, size_t bytes,
                      bool uploads, const char *error);
// False, with the reason, if the function wrote beyond one of them.
bool host_copies_return(const HostCopies *copies, const Problem *problem, Operands operands,
                        Reason *why);
// Sets the text to what was amiss with the function's own copying, or to nothing. That explains a
// wrong result, but is no fault by itself: the data may have gone by another way.
void host_copies_judge(const HostCopies *copies, char *text, size_t size);
void host_copies_free(HostCopies *copies);
