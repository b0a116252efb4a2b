#include "tool/diagnose/provision.h"

#include "tool/user/topics.h"

// Whether no sum of ones looks as if its last tile were dropped or overrun, or were not made at
// all.
static bool counts_the_last_terms(Sandbox *sandbox, const Subject *subject) {
    const Inputs inputs = workbench_inputs(sandbox->bench, PASS_EXACT, POISON_FINITE);
    const Problem *problem = &inputs.problem;
    // A narrow C would round the count.
    if (problem->epilogue || inputs.out.bytes < 4)
        return false;
    Run run = run_create(&inputs);
    run_fill_constant(&run, OPERAND_A, 1);
    run_fill_constant(&run, OPERAND_B, 1);
    bool counts = sandbox_run(sandbox, subject->runner, &run, margins_of(1));
    const double due = run_sum(&run, 0);
    for (int64_t i = 0; i < problem_elements(problem, OPERAND_C) && counts; i++) {
        const double terms = run_got(&run, i) / problem->alpha;
        counts = terms == due || (terms > 0 && terms < due / 2);
    }
    run_free(&run);
    return counts;
}

bool provides_for_odd_sizes(Sandbox *sandbox, const Subject *subject, const Findings *findings) {
    if (mentions(subject->signature.comments, TOPIC_SIZE_ASSUMPTION) ||
        found(findings, FAULT_UNWRITTEN))
        return false;
    // Threads that overhang a line race with those of the next.
    if (findings->writes_outside)
        return findings->guards_lines && subject->kind == SUBJECT_KERNEL;
    if (!found(findings, FAULT_OUT_OF_BOUNDS) &&
        (found(findings, FAULT_RACE) || found(findings, FAULT_STALE_SUM)))
        return true;
    return *findings->example && counts_the_last_terms(sandbox, subject);
}
