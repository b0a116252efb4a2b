// The options that say where the operands lie.
#include "tool/cli/settings.h"

#include "lib/base/storage.h"

// Enough to reach every alignment, for the narrowest element too.
#define OFFSET_LIMIT 255

static Storage *stated_storage(Settings *settings, Operand operand) {
    settings->common.stated.storage = true;
    return &settings->common.problem.storage[operand];
}

static bool set_ld(Storage *storage, const char *text, Reason *why) {
    uint64_t ld;
    if (!parse_whole(text, 1, SIDE_LIMIT, &ld, why))
        return false;
    storage->ld = (int64_t)ld;
    return true;
}

static bool set_stride(Storage *storage, const char *text, Reason *why) {
    uint64_t stride;
    if (!parse_whole(text, 0, STRIDE_LIMIT, &stride, why))
        return false;
    storage->stride = (int64_t)stride;
    storage->shared = !stride;
    return true;
}

static bool set_offset(Storage *storage, const char *text, Reason *why) {
    uint64_t offset;
    if (!parse_whole(text, 0, OFFSET_LIMIT, &offset, why))
        return false;
    storage->offset = (int)offset;
    return true;
}

#define OPERAND_SETTER(name, set, operand)                                                         \
    bool name(Settings *settings, const char *text, Reason *why) {                                 \
        return set(stated_storage(settings, operand), text, why);                                  \
    }

OPERAND_SETTER(set_lda, set_ld, OPERAND_A)
OPERAND_SETTER(set_ldb, set_ld, OPERAND_B)
OPERAND_SETTER(set_ldc, set_ld, OPERAND_C)
OPERAND_SETTER(set_stride_a, set_stride, OPERAND_A)
OPERAND_SETTER(set_stride_b, set_stride, OPERAND_B)
OPERAND_SETTER(set_stride_c, set_stride, OPERAND_C)
OPERAND_SETTER(set_offset_a, set_offset, OPERAND_A)
OPERAND_SETTER(set_offset_b, set_offset, OPERAND_B)
OPERAND_SETTER(set_offset_c, set_offset, OPERAND_C)
