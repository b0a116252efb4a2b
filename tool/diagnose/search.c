#include "tool/diagnose/search.h"

#include "tool/base/watch.h"
#include "tool/diagnose/inquiry.h"

// Each death costs a new worker.
#define DEATH_LIMIT 8
#define DEATH_LIMIT_WITHOUT_MARGINS 12
#define HANG_LIMIT 2
#define SAMPLE_LIMIT 512
#define FEWEST_SAMPLES 32
#define SAMPLE_TERMS (1 << 24)
// A correlation that chance does not reach on such a sample.
#define SOME_LIKENESS 0.25
// The closeness of a result that is the product of matrices which are taken amiss.
#define ACCOUNTED_FOR 0.8
#define CLEARLY_CLOSER 0.05

Candidates *search_candidates(void) {
    static Candidates candidates;
    return &candidates;
}

Launch candidate_launch(const Candidate *candidate, const Subject *subject,
                        const Problem *problem) {
    return subject_is_inferred(subject)
               ? tiling_launch(&candidate->tiling, candidate->order.text, problem)
               : subject->launch;
}

void pose(Sandbox *sandbox, Subject *subject, const Problem *problem, const Launch *launch) {
    Case request = checkpoint()->asked;
    Reason why;
    request.problem = subject->problem = *problem;
    subject->launch = *launch;
    if (!workbench_for(sandbox->bench->machine, &request, &why))
        machine_failed("%s", why.text);
    sandbox_refit(sandbox, subject);
}

static bool strays_into_margins(const Sandbox *sandbox) {
    int64_t nearest = 0, count = 0;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        for (int side = 0; side < SIDE_PADDING; side++)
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
        refuse(&trial.why, "C itself is right, but it writes outside its matrices");
    }
    return trial;
}

static Trial try_guard_pages(Sandbox *sandbox, Runner *runner) {
    if (!sandbox->is_open)
        return (Trial){.outcome = TRIAL_PASSED};
    const Trial at_end = try_placed(sandbox, runner, PLACE_AT_END, NAN);
    const Trial at_start = try_placed(sandbox, runner, PLACE_AT_START, POISON_FINITE_VALUE);
    return at_end.outcome == TRIAL_PASSED ? at_start : at_end;
}

void touch_guard_pages(Sandbox *sandbox, Runner *runner) {
    for (Placement placement = PLACE_AT_END; placement <= PLACE_AT_START && sandbox->is_open;
         placement++) {
        sandbox_place(sandbox, placement, margins_of(0));
        checkpoint()->against_guards = true;
        const Trial call = trial_call(sandbox->bench, runner, sandbox->operands);
        if (call.outcome == TRIAL_FAULTED)
            checkpoint_crash(&call.why);
        checkpoint()->against_guards = false;
    }
}

static bool is_hopeless(const Trial *trial) {
    const double limit = checkpoint()->asked.hopeless_seconds;
    return trial->outcome == TRIAL_PASSED && limit > 0 && trial->seconds > limit;
}

static Trial try_launch(Sandbox *sandbox, const Subject *subject) {
    Trial trial = try_placed(sandbox, subject->runner, PLACE_BETWEEN, NAN);
    // Its first call at a size compiles, and does not yet put its result between our margins.
    if ((trial.outcome == TRIAL_PASSED && subject->kind == SUBJECT_PYTHON) || is_hopeless(&trial))
        trial = try_placed(sandbox, subject->runner, PLACE_BETWEEN, NAN);
    if (is_hopeless(&trial)) // twice running, so round_drops() ends its heat
        return trial;
    const double seconds = trial.seconds;
    if (trial.outcome == TRIAL_PASSED && subject->staggered) {
        // That build may need more registers than the launch allows.
        const Trial staggered = try_placed(sandbox, subject->staggered, PLACE_BETWEEN, NAN);
        trial = staggered.outcome == TRIAL_WRONG ? staggered : trial;
    }
    if (trial.outcome == TRIAL_PASSED)
        trial = try_guard_pages(sandbox, subject->runner);
    trial.seconds = trial.seconds > 0 ? fmin(trial.seconds, seconds) : seconds;
    return trial;
}

void attempt_once(Sandbox *sandbox, Subject *subject, const Candidate *candidate,
                  const Problem *problem, Attempt *attempt) {
    if (attempt->ending != ATTEMPT_UNTRIED)
        return;
    const Launch launch = candidate_launch(candidate, subject, problem);
    checkpoint()->pending = attempt;
    pose(sandbox, subject, problem, &launch);
    const Trial trial = try_launch(sandbox, subject);
    checkpoint()->pending = NULL;
    TEXT_SET(attempt->why, "%s", trial.why.text);
    attempt->cause = trial.why.cause;
    attempt->by_host = subject->kind == SUBJECT_FUNCTION || subject->kind == SUBJECT_PYTHON;
    attempt->error = trial.verdict.worst;
    attempt->seconds = trial.seconds;
    attempt->ending = trial.outcome == TRIAL_PASSED    ? ATTEMPT_RIGHT
                      : trial.outcome == TRIAL_REFUSED ? ATTEMPT_REFUSED
                                                       : ATTEMPT_WRONG;
}

static bool have_same_layout(const Problem *left, const Problem *right) {
    return left->column_major == right->column_major &&
           !strcmp(problem_layout(left), problem_layout(right));
}

// Whether an earlier candidate shows that this one would only cost another worker. Within margins
// that hold, an illegal access comes from the block; a misaligned one comes from the sizes.
static bool is_doomed(int index) {
    const Candidate *list = search_candidates()->list, *own = &list[index];
    const bool margins_hold = sandbox_margins_hold(&own->problem);
    for (int i = 0, hangs = 0, deaths = 0; i < index; i++) {
        const Attempt *earlier = &checkpoint()->attempts[i];
        // Each hang takes the whole timeout. If the likeliest launch hangs, the kernel is to blame.
        if (earlier->ending == ATTEMPT_HUNG && (i == 0 || ++hangs == HANG_LIMIT))
            return true;
        // A function that crashed on the survey's equal sides too does so in any order of its
        // sizes.
        if (earlier->ending == ATTEMPT_CRASHED && !own->tiling.block.x &&
            checkpoint()->footprints[0].attempt.ending == ATTEMPT_CRASHED)
            return true;
        deaths += attempt_was_fatal(earlier);
        // A function's assertions may refuse most orders, so each layout gets its likeliest one.
        const bool is_spared =
            !own->tiling.block.x && !have_same_layout(&own->problem, &own[-1].problem);
        if (!is_spared && deaths >= (margins_hold ? DEATH_LIMIT : DEATH_LIMIT_WITHOUT_MARGINS))
            return true;
        const bool same_block = dim_equal(list[i].tiling.block, own->tiling.block) &&
                                list[i].tiling.shared_bytes == own->tiling.shared_bytes;
        const bool same_args = !strcmp(list[i].order.text, own->order.text);
        // A function's own buffers have no margins.
        const bool overran =
            earlier->cause == CAUSE_ILLEGAL_ADDRESS && margins_hold && own->tiling.block.x;
        if ((same_block && (earlier->ending == ATTEMPT_STRAYED || overran)) ||
            (same_args && earlier->cause == CAUSE_MISALIGNED_ADDRESS &&
             problem_equal(&list[i].problem, &own->problem)))
            return true;
    }
    return false;
}

int search_right(Sandbox *sandbox, Subject *subject, int first, int end) {
    for (int i = first; i < end; i++) {
        const Candidate *candidate = &search_candidates()->list[i];
        Attempt *attempt = &checkpoint()->attempts[i];
        if (!is_doomed(i))
            attempt_once(sandbox, subject, candidate, &candidate->problem, attempt);
        if (attempt->ending == ATTEMPT_RIGHT)
            return i;
    }
    return -1;
}

typedef struct {
    int count;
    int64_t indices[SAMPLE_LIMIT];
    double expected[SAMPLE_LIMIT];
} Expectation;

static void expect(const Run *run, Expectation *expectation) {
    const Problem *problem = &run->inputs.problem;
    const int64_t elements = problem_elements(problem, OPERAND_C);
    const int64_t corners[] = {problem->n - 1, elements - problem->n, elements - 1};
    expectation->count = (int)MAX(FEWEST_SAMPLES, MIN(SAMPLE_LIMIT, SAMPLE_TERMS / problem->k));
#pragma omp parallel for if (problem->k > 1024)
    for (int i = 0; i < expectation->count; i++) {
        const int64_t index =
            i < COUNT_OF(corners) ? corners[i] : (int64_t)(scramble(i) % (uint64_t)elements);
        expectation->indices[i] = index;
        expectation->expected[i] = run_predict(run, index, run_sum(run, index));
    }
}

// A kernel that drops terms gets nothing right, but under its own launch comes close.
static double closeness(const Run *run, const Expectation *expectation) {
    double right = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < expectation->count; i++) {
        const double expected = expectation->expected[i],
                     raw = run_got(run, expectation->indices[i]);
        const double got = fabs(raw) < 1e6 ? raw : 0;
        right += values_agree(raw, expected);
        x += got, y += expected;
        xx += got * got, xy += got * expected, yy += expected * expected;
    }
    const double n = expectation->count;
    const double correlation = (n * xy - x * y) / sqrt((n * xx - x * x) * (n * yy - y * y));
    if (right == n)
        return CLOSENESS_EXACT;
    return correlation > SOME_LIKENESS ? right / n + correlation : 0;
}

// A slip in a stride or a layout, or a sum that is carried on, leaves no likeness under any order
// of the sizes, but only under the one that was meant can the result be accounted for.
static bool is_another_product(const Run *run, const Expectation *expectation) {
    static Findings findings;
    const Problem *problem = &run->inputs.problem,
                  *likeliest = &search_candidates()->list[0].problem;
    Suspects written = {0};
    for (int i = 0; i < expectation->count && written.count < suspect_limit(&run->inputs.problem);
         i++) {
        const int64_t index = expectation->indices[i];
        if (run_got(run, index) != run_input(run, OPERAND_C, index))
            written.indices[written.count++] = index;
    }
    const Suspects wrong = run_mismatches(run, &written);
    findings = (Findings){0};
    // A layout that is only a further guess may itself be what is amiss.
    const bool is_likeliest = have_same_layout(problem, likeliest);
    return fits_other_layout(run, &wrong, &findings)
               ? is_likeliest || findings.root == FAULT_WRONG_INDEX
               : is_likeliest && fits_carried_sum(run, &wrong, &findings);
}

// The gentle data and its right result, which candidates with the same problem share.
typedef struct {
    Run run;
    Problem problem;
    Expectation expectation;
} Scorer;

static void score(Sandbox *sandbox, Subject *subject, const Candidate *candidate, Scorer *scorer,
                  Attempt *attempt) {
    const Launch launch = candidate_launch(candidate, subject, &candidate->problem);
    attempt->scored = true;
    pose(sandbox, subject, &candidate->problem, &launch);
    if (!sandbox_takes_runs(sandbox))
        return;
    if (!problem_equal(&scorer->problem, &candidate->problem)) {
        const Inputs inputs = workbench_inputs(sandbox->bench, PASS_EXACT, POISON_FINITE);
        run_free(&scorer->run);
        *scorer = (Scorer){run_create(&inputs), .problem = candidate->problem};
        run_fill_gentle(&scorer->run);
        expect(&scorer->run, &scorer->expectation);
    }
    checkpoint()->pending = attempt;
    if (sandbox_run(sandbox, subject->runner, &scorer->run, margins_of(0)))
        attempt->closeness = closeness(&scorer->run, &scorer->expectation);
    checkpoint()->pending = NULL;
    if (attempt->closeness < ACCOUNTED_FOR &&
        is_another_product(&scorer->run, &scorer->expectation))
        attempt->closeness = ACCOUNTED_FOR;
}

int search_closest(Sandbox *sandbox, Subject *subject) {
    const Candidates *candidates = search_candidates();
    Attempt *attempts = checkpoint()->attempts;
    // With --verify off nothing has been tried, and this is how a launch is picked.
    const Ending wanted =
        checkpoint()->asked.verify == VERIFY_OFF ? ATTEMPT_UNTRIED : ATTEMPT_WRONG;
    if (candidates->faithful == 1 && (wanted == ATTEMPT_UNTRIED || candidates->list[0].is_sure))
        return 0;
    Scorer scorer = {0};
    int closest = 0;
    for (int i = 0;
         i < candidates->faithful && (!i || attempts[closest].closeness < CLOSENESS_EXACT); i++) {
        Attempt *attempt = &attempts[i];
        if (attempt->ending == ATTEMPT_STRAYED)
            attempt->closeness = CLOSENESS_EXACT;
        else if (attempt->ending == wanted && !attempt->scored && !is_doomed(i))
            score(sandbox, subject, &candidates->list[i], &scorer, attempt);
        const double margin = attempt->closeness < CLOSENESS_EXACT ? CLEARLY_CLOSER : 0;
        if (attempt->closeness > attempts[closest].closeness + margin ||
            (attempts[closest].ending == ATTEMPT_REFUSED && attempt->ending != ATTEMPT_REFUSED &&
             attempt->ending != ATTEMPT_UNTRIED))
            closest = i;
    }
    run_free(&scorer.run);
    return closest;
}
