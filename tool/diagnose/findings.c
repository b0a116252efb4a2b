#include "tool/diagnose/findings.h"

#include "tool/check/gaps.h"
#include "tool/check/reference.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const char *const fault_names[FAULT_COUNT] = {
    "out-of-bounds", "unwritten", "reads-c",   "race",   "k-range", "transposed",   "wrong-index",
    "stale-sum",     "scaling",   "precision", "launch", "hang",    "writes-input", "transfer"};

bool found(const Findings *findings, Fault fault) {
    return *findings->of[fault].evidence;
}

// Lists those found, the most telling first, and counts them.
static int ranked(const Findings *findings, Fault faults[FAULT_COUNT]) {
    int count = 0;
    if (findings->has_root)
        faults[count++] = findings->root;
    for (Fault fault = 0; fault < FAULT_COUNT; fault++)
        if (found(findings, fault) && !(findings->has_root && fault == findings->root))
            faults[count++] = fault;
    return count;
}

bool found_any(const Findings *findings) {
    Fault faults[FAULT_COUNT];
    return ranked(findings, faults) > 0;
}

#define APPEND_CLAUSE(array, format)                                                               \
    do {                                                                                           \
        char clause[sizeof(array)];                                                                \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(clause, sizeof clause, format, arguments);                                       \
        va_end(arguments);                                                                         \
        TEXT_APPEND(array, "%s%s", *(array) ? "; " : "", clause);                                  \
    } while (0)

void note_evidence(Findings *findings, Fault fault, const char *format, ...) {
    APPEND_CLAUSE(findings->of[fault].evidence, format);
}

void note_cause(Findings *findings, Fault fault, const char *format, ...) {
    APPEND_CLAUSE(findings->of[fault].cause, format);
}

void note_root(Findings *findings, Fault fault) {
    findings->has_root = true;
    findings->root = fault;
}

void findings_record(const Findings *findings, Result *result) {
    Fault faults[FAULT_COUNT];
    const int count = ranked(findings, faults);
    *result->fault = '\0';
    for (int i = 0; i < count; i++)
        TEXT_APPEND(result->fault, "%s%s", i ? "|" : "", fault_names[faults[i]]);
    if (count)
        TEXT_SET(result->detail, "%s", findings->of[faults[0]].evidence);
    if (count && faults[0] != FAULT_LAUNCH && found(findings, FAULT_LAUNCH))
        TEXT_APPEND(result->detail, ": %s", findings->of[FAULT_LAUNCH].evidence);
}

void findings_describe(const Findings *findings, char *text, size_t size) {
    Fault faults[FAULT_COUNT];
    const int count = ranked(findings, faults);
    for (int i = 0; i < count; i++) {
        const Finding *finding = &findings->of[faults[i]];
        text_append(text, size, "\n  %s: %s.", fault_names[faults[i]], finding->evidence);
        if (*finding->place)
            text_append(text, size, "\n    Where: %s.", finding->place);
        // The usual cause of a symptom would mislead once its root is known.
        if (*finding->cause && (i == 0 || !findings->has_root))
            text_append(text, size, "\n    Likely cause: %s.", finding->cause);
    }
}

Name element_name(const Problem *problem, Operand operand, int64_t index) {
    Position at = c_position(problem, index);
    Name name = {{(char)('A' + operand)}};
    if (operand != OPERAND_C && !locate_element(problem, operand, index, &at)) {
        TEXT_APPEND(name.text, "'s padding at index %" PRId64, index);
        return name;
    }
    if (problem->batch > 1)
        TEXT_APPEND(name.text, "[%" PRId64 "]", at.item);
    TEXT_APPEND(name.text, "[%" PRId64 "][%" PRId64 "]", at.row, at.column);
    return name;
}

Name size_name(const Problem *problem) {
    Name name;
    TEXT_SET(name.text, "%" PRId64 "x%" PRId64, problem->m, problem->n);
    if (problem->op == OP_GEMM)
        TEXT_APPEND(name.text, "x%" PRId64, problem->k);
    return name;
}
