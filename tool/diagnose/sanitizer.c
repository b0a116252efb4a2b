#include "tool/diagnose/sanitizer.h"

#include "tool/diagnose/replay.h"

#include <inttypes.h>
#include <stdlib.h>

// A line number is a courtesy, and worth only so long a wait.
#define TOOL_SECONDS 4.0
// One block that is cut short is quick, so the tool is slow only on a busy machine. There the
// fault must get the same name as on an idle one.
#define BRIEF_TOOL_SECONDS 10.0

static int line_length(const char *line) {
    return (int)strcspn(line, "\n");
}

static const char *find_in_line(const char *line, const char *text) {
    return memmem(line, line_length(line), text, strlen(text));
}

// A line ends "... in /folder/file.cu:14", perhaps with " [n hazards]" after that.
static void append_source_line(const char *line, char *place, size_t size) {
    const char *file = find_in_line(line, " in ");
    if (!file) {
        text_append(place, size, "at an unknown line");
        return;
    }
    const char *hazards = find_in_line(file, " ["),
               *end = hazards ? hazards : file + line_length(file);
    const char *slash = memrchr(file, '/', end - file);
    file = slash ? slash + 1 : file + strlen(" in ");
    text_append(place, size, "at %.*s", (int)(end - file), file);
}

// Names the address by the operand that it lies nearest to.
static void append_address(const char *log, uint64_t address, const Problem *problem, char *place,
                           size_t size) {
    const char *list = strstr(log, REPLAY_ADDRESSES);
    char *next = list ? (char *)list + strlen(REPLAY_ADDRESSES) : NULL;
    int64_t least = INT64_MAX, index = 0;
    Operand nearest = OPERAND_A;
    for (Operand operand = 0; operand < OPERAND_COUNT && next; operand++) {
        const int64_t offset = (int64_t)(address - strtoull(next, &next, 16));
        const int64_t bytes = (int64_t)problem_bytes(problem, operand);
        // Overruns are far more common than underruns.
        const int64_t gap = offset < 0 ? -offset * 16 : MAX(offset - bytes, 0);
        if (gap < least && gap <= bytes) {
            least = gap;
            nearest = operand;
            index = offset / type_bytes(problem_type(problem, operand));
        }
    }
    if (least < INT64_MAX)
        text_append(place, size, ", to index %" PRId64 " of %c, which has %" PRId64 " elements",
                    index, 'A' + nearest, problem_span(problem, nearest));
}

bool sanitizer_read_memcheck(const char *log, const Problem *problem, char *place, size_t size) {
    const char *error = strstr(log, "= Invalid __");
    const char *at = error ? strstr(error, " at ") : NULL;
    const char *thread = at ? strstr(at, "by thread") : NULL;
    if (!thread)
        return false;
    const bool global = find_in_line(error, "__global__");
    text_set(place, size, "a %s%s ",
             global                              ? ""
             : find_in_line(error, "__shared__") ? "shared-memory "
                                                 : "local-memory ",
             find_in_line(error, " read ") ? "read" : "write");
    append_source_line(at, place, size);
    text_append(place, size, ", %.*s", line_length(thread), thread);
    const char *address = strstr(thread, "0x");
    if (global && address)
        append_address(log, strtoull(address, NULL, 16), problem, place, size);
    return true;
}

bool sanitizer_read_racecheck(const char *log, char *place, size_t size) {
    // The tool only warns of a race within a warp.
    const char *across_warps = strstr(log, "Error: Race reported between ");
    const char *first = across_warps ? across_warps : strstr(log, "Race reported between ");
    const char *second = first ? strstr(first + line_length(first), " and ") : NULL;
    if (!second)
        return false;
    const char *const accesses[] = {first, second};
    *place = '\0';
    for (int i = 0; i < COUNT_OF(accesses); i++) {
        text_append(place, size, "%sthe %s ",
                    i              ? " and "
                    : across_warps ? "no barrier separates "
                                   : "no __syncwarp() separates ",
                    find_in_line(accesses[i], "Write access") ? "write" : "read");
        append_source_line(accesses[i], place, size);
    }
    return true;
}

static bool locate(Fault fault, const Workbench *bench, const Subject *subject,
                   Checkpoint *progress) {
    const bool race = fault == FAULT_RACE;
    const char *const tool[] = {"compute-sanitizer",
                                "--tool",
                                race ? "racecheck" : "memcheck",
                                "--target-processes",
                                "application-only",
                                "--report-api-errors",
                                "no",
                                "--show-backtrace",
                                "no",
                                "--print-limit",
                                "8",
                                NULL};
    const bool brief = race && subject->cut_short;
    char *log =
        replay_under(tool, bench, subject, brief, brief ? BRIEF_TOOL_SECONDS : TOOL_SECONDS);
    Finding *finding = &progress->findings.of[fault];
    const bool located =
        log && (race ? sanitizer_read_racecheck(log, finding->place, sizeof finding->place)
                     : sanitizer_read_memcheck(log, &bench->request.problem, finding->place,
                                               sizeof finding->place));
    free(log);
    return located;
}

// A race can go the same way in every run, and then looks like a wrong, lost or stale term.
static bool may_hide_a_race(const Findings *findings) {
    for (Fault fault = 0; fault < FAULT_COUNT; fault++)
        if (found(findings, fault) && fault != FAULT_WRONG_INDEX && fault != FAULT_K_RANGE &&
            fault != FAULT_STALE_SUM)
            return false;
    return true;
}

void sanitizer_locate(const Workbench *bench, const Subject *subject, Checkpoint *progress) {
    Findings *findings = &progress->findings;
    if (found(findings, FAULT_OUT_OF_BOUNDS)) {
        locate(FAULT_OUT_OF_BOUNDS, bench, subject, progress);
    } else if (progress->crashed) {
        if (locate(FAULT_OUT_OF_BOUNDS, bench, subject, progress))
            note_evidence(findings, FAULT_OUT_OF_BOUNDS,
                          "compute-sanitizer finds an invalid access");
    } else if (!subject->uses_shared || findings->has_root || findings->only_edges) {
        return;
    } else if (found(findings, FAULT_RACE)) {
        locate(FAULT_RACE, bench, subject, progress);
    } else if (may_hide_a_race(findings) && locate(FAULT_RACE, bench, subject, progress) &&
               strstr(findings->of[FAULT_RACE].place, "the read ")) {
        note_evidence(findings, FAULT_RACE, "compute-sanitizer finds a race in shared memory");
        note_root(findings, FAULT_RACE);
    }
}
