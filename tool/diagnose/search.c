#include "tool/diagnose/search.h"

#include "tool/diagnose/checkpoint.h"

// Each death costs a new worker.
#define DEATH_LIMIT 8
#define DEATH_LIMIT_WITHOUT_MARGINS 12
#define HANG_LIMIT 2
#define SAMPLE_COUNT 512
// A correlation that chance does not reach on such a sample.
#define SOME_LIKENESS 0.25
#define CLEARLY_CLOSER 0.05

Launches *search_launches(void) {
    static Launches launches;
    return &launches;
}

void search_use_launch(Subject *subject, int index) {
    subject->launch = search_launches()->list[index];
}

static bool strays_into_margins(const Sandbox *sandbox) {
    int64_t nearest = 0, count = 0;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        for (int side = 0; side < SIDE_COUNT; side++)
            count += sandbox_stray_writes(sandbox, operand, side, &nearest);
    return count > 0;
}

static Trial try_placed(Sandbox *sandbox, Runner *runner, Placement placement, double poison) {
    Margins margins = margins_of(poison);
    margins.shared = LOUD_SHARED;
    sandbox_place(sandbox, placement, margins);
    checkpoint()->against_guards = placement != PLACE_BETWEEN;
    Trial trial = sandbox_trial(sandbox, runner, PASS_EXACT, POISON_LOUD);
    checkpoint()->against_guards = false;

    if (trial.outcome == TRIAL_PASSED && strays_into_margins(sandbox)) {
        trial.outcome = TRIAL_WRONG;
        refuse(&trial.why, "C itself is right");
    }
    return trial;
}

Trial try_guard_pages(Sandbox *sandbox, Runner *runner) {
    if (!sandbox->is_open)
        return (Trial){.outcome = TRIAL_PASSED};
    const Trial at_end = try_placed(sandbox, runner, PLACE_AT_END, NAN);
    const Trial at_start = try_placed(sandbox, runner, PLACE_AT_START, POISON_FINITE_VALUE);
    return at_end.outcome == TRIAL_PASSED ? at_start : at_end;
}

static Trial try_launch(Sandbox *sandbox, const Subject *subject) {
    Trial trial = try_placed(sandbox, subject->runner, PLACE_BETWEEN, NAN);
    if (trial.outcome == TRIAL_PASSED && subject->staggered) {
        // That build may need more registers than the launch allows.
        const Trial staggered = try_placed(sandbox, subject->staggered, PLACE_BETWEEN, NAN);
        trial = staggered.outcome == TRIAL_WRONG ? staggered : trial;
    }
    return trial.outcome == TRIAL_PASSED ? try_guard_pages(sandbox, subject->runner) : trial;
}

// Whether an earlier launch shows that this one would only cost another worker. Within margins that
// hold, an illegal access comes from the block; a misaligned one comes from the sizes.
static bool is_doomed(const Sandbox *sandbox, int index) {
    const Checkpoint *progress = checkpoint();
    if (progress->deaths >= (sandbox->margins_hold ? DEATH_LIMIT : DEATH_LIMIT_WITHOUT_MARGINS))
        return true;
    const UserLaunch *how = &search_launches()->list[index].how;
    for (int i = 0, hangs = 0; i < index; i++) {
        const UserLaunch *earlier = &search_launches()->list[i].how;
        const Ending ending = progress->attempts[i].ending;
        const bool same_block =
            dim_equal(earlier->block, how->block) && earlier->shared_bytes == how->shared_bytes;
        // Each hang takes the whole timeout. If the likeliest launch hangs, the kernel is to blame.
        if (ending == ATTEMPT_HUNG && (i == 0 || ++hangs == HANG_LIMIT))
            return true;
        const Cause cause = progress->attempts[i].cause;
        const bool overran =
            ending == ATTEMPT_CRASHED && sandbox->margins_hold && cause == CAUSE_ILLEGAL_ADDRESS;
        if (same_block && (ending == ATTEMPT_STRAYED || overran))
            return true;
        if (ending == ATTEMPT_CRASHED && cause == CAUSE_MISALIGNED_ADDRESS &&
            !strcmp(earlier->args, how->args))
            return true;
    }
    return false;
}

int search_right(Sandbox *sandbox, Subject *subject, int first, int end) {
    Checkpoint *progress = checkpoint();
    int right = -1;
    for (int i = first; i < end && right < 0; i++) {
        Attempt *attempt = &progress->attempts[i];
        if (attempt->ending != ATTEMPT_UNTRIED || is_doomed(sandbox, i))
            continue;
        progress->trying = i;
        search_use_launch(subject, i);
        const Trial trial = try_launch(sandbox, subject);
        TEXT_SET(attempt->why, "%s", trial.why.text);
        attempt->error = trial.verdict.worst;
        attempt->ending = trial.outcome == TRIAL_PASSED    ? ATTEMPT_RIGHT
                          : trial.outcome == TRIAL_REFUSED ? ATTEMPT_REFUSED
                                                           : ATTEMPT_WRONG;
        right = attempt->ending == ATTEMPT_RIGHT ? i : -1;
    }
    return right;
}

typedef struct {
    int64_t indices[SAMPLE_COUNT];
    double expected[SAMPLE_COUNT];
} Expectation;

static void expect(const Run *run, Expectation *expectation) {
    const Problem *problem = &run->inputs.problem;
    const int64_t elements = problem_elements(problem, OPERAND_C);
    const int64_t corners[] = {problem->n - 1, elements - problem->n, elements - 1};
#pragma omp parallel for if (problem->k > 1024)
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        const int64_t index =
            i < COUNT_OF(corners) ? corners[i] : (int64_t)(scramble(i) % (uint64_t)elements);
        expectation->indices[i] = index;
        expectation->expected[i] = run_predict(run, index, run_sum(run, index));
    }
}

// The share of the sample that is right, and the correlation of all of it: 2 at best. A kernel
// that drops terms gets nothing right, but under its own launch comes close.
static double closeness(const Run *run, const Expectation *expectation) {
    double right = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        const double expected = expectation->expected[i],
                     raw = run_got(run, expectation->indices[i]);
        const double got = fabs(raw) < 1e6 ? raw : 0;
        right += raw == expected;
        x += got, y += expected;
        xx += got * got, xy += got * expected, yy += expected * expected;
    }
    const double n = SAMPLE_COUNT;
    const double correlation = (n * xy - x * y) / sqrt((n * xx - x * x) * (n * yy - y * y));
    if (right == n)
        return 2;
    return correlation > SOME_LIKENESS ? right / n + correlation : 0;
}

int search_closest(Sandbox *sandbox, Subject *subject) {
    Checkpoint *progress = checkpoint();
    const int count = search_launches()->faithful;
    // With --verify off nothing has been tried, and this is how a launch is picked.
    const Ending wanted =
        sandbox->bench->request.verify == VERIFY_OFF ? ATTEMPT_UNTRIED : ATTEMPT_WRONG;
    if (count == 1 || !sandbox_takes_runs(sandbox))
        return 0;
    const Inputs inputs = workbench_inputs(sandbox->bench, PASS_EXACT, POISON_FINITE);
    Run run = run_create(&inputs);
    Expectation expectation;
    run_fill_gentle(&run);
    expect(&run, &expectation);
    int closest = 0;
    for (int i = 0; i < count && progress->attempts[closest].closeness < 2; i++) {
        Attempt *attempt = &progress->attempts[i];
        if (attempt->ending == ATTEMPT_STRAYED) {
            attempt->closeness = 2;
        } else if (attempt->ending == wanted && !is_doomed(sandbox, i)) {
            progress->trying = i;
            search_use_launch(subject, i);
            if (sandbox_run(sandbox, subject->runner, &run, margins_of(0)))
                attempt->closeness = closeness(&run, &expectation);
        }
        const double margin = attempt->closeness < 2 ? CLEARLY_CLOSER : 0;
        if (attempt->closeness > progress->attempts[closest].closeness + margin ||
            (progress->attempts[closest].ending == ATTEMPT_REFUSED &&
             attempt->ending != ATTEMPT_REFUSED && attempt->ending != ATTEMPT_UNTRIED))
            closest = i;
    }
    run_free(&run);
    return closest;
}
