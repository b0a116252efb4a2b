#include "tool/diagnose/shapes.h"

#include "tool/diagnose/inquiry.h"
#include "tool/diagnose/provision.h"
#include "tool/user/hints.h"
#include "tool/user/topics.h"

#include <inttypes.h>

// A problem grows towards the default size only while a call is expected to take less.
#define SLOW_SECONDS 0.6
// For a function whose tiles, which we cannot see, are not powers of two.
#define ROUND_UNIT 120
#define PADDING 64
#define BATCH 3

typedef struct {
    Sandbox *sandbox;
    Subject *subject;
    const Candidate *candidate;
    int64_t unit;
    int made; // attempts so far
    Shapes shapes;
} Tour;

static Attempt *next_attempt(Tour *tour) {
    tour->made = MIN(tour->made + 1, SHAPE_LIMIT);
    return &checkpoint()->shapes[tour->made - 1];
}

static const Attempt *attempt_at(Tour *tour, Problem problem) {
    Attempt *attempt = next_attempt(tour);
    attempt_once(tour->sandbox, tour->subject, tour->candidate, &problem, attempt);
    return attempt;
}

static bool is_right_at(Tour *tour, Problem problem) {
    return attempt_at(tour, problem)->ending == ATTEMPT_RIGHT;
}

// False, with the failure, if it is wrong on a problem that it must get right.
static bool require(Tour *tour, Problem problem) {
    const Attempt *attempt = attempt_at(tour, problem);
    if (attempt->ending != ATTEMPT_RIGHT)
        tour->shapes = (Shapes){problem, .failure = attempt};
    return attempt->ending == ATTEMPT_RIGHT;
}

static void add_limit(Tour *tour, const char *limit) {
    TEXT_APPEND(tour->shapes.limits, "%s%s", *tour->shapes.limits ? "; " : "", limit);
}

static bool finds_other_unit(Tour *tour, const Attempt *first) {
    const bool on_gpu = tour->sandbox->bench->machine->device.is_gpu;
    const int64_t units[] = {on_gpu ? 2 * ROUND_UNIT : ROUND_UNIT, 2 * tour->unit};
    // On a GPU each crash costs seconds, and a tile that does not divide stays within the margins.
    if (tour->subject->kind != SUBJECT_FUNCTION || first->ending == ATTEMPT_HUNG ||
        (on_gpu && first->ending == ATTEMPT_CRASHED && first->cause == CAUSE_ILLEGAL_ADDRESS))
        return false;
    for (int i = 0; i < (on_gpu ? 1 : COUNT_OF(units)); i++)
        // Sides that are cut down to its rows of a fixed length would all be equal.
        if (4 * units[i] <= candidate_side_limit(tour->candidate) &&
            is_right_at(tour, candidate_at_home(tour->candidate, units[i]))) {
            tour->unit = units[i];
            return true;
        }
    return false;
}

// It is right on that problem with the usual scales.
static bool takes_scales(Tour *tour, Problem scaled) {
    const bool takes = require(tour, scaled);
    tour->shapes.fails_by_scales = !takes;
    return takes;
}

// A parameter that is named for a scale, a leading dimension or the batch promises that it works.
static bool keeps_its_promises(Tour *tour, Problem problem) {
    const Signature *signature = &tour->subject->signature;
    const Stated stated = checkpoint()->asked.stated;
    const Hints hints = hints_read(signature);
    Problem scaled = problem, padded = problem, batched = problem;
    Arguments arguments;
    Reason why;
    args_parse(tour->candidate->order.text, &arguments, &why);
    int lds = 0;
    for (int i = 0; i < arguments.count; i++) {
        const Word word = arguments.list[i].word;
        const Role role = hints.of[i].role;
        if (role == ROLE_ALPHA && word == WORD_ALPHA && !stated.alpha)
            scaled.alpha = 2;
        if (role == ROLE_BETA && word == WORD_BETA && !stated.beta)
            scaled.beta = -2;
        if (role == ROLE_BATCH && !stated.batch && !hints.has_weights &&
            (signature->is_host || signature->uses_block_z))
            batched.batch = BATCH;
        if (role != ROLE_UNKNOWN && word >= WORD_LDA && word <= WORD_PITCH_C)
            lds |= 1 << (word - WORD_LDA) % OPERAND_COUNT;
    }
    for (Operand operand = 0; operand < OPERAND_COUNT && lds == (1 << OPERAND_COUNT) - 1; operand++)
        padded.storage[operand].ld =
            problem_matrix(&problem, operand).ld + (int64_t)(operand + 1) * PADDING;
    return problem.op != OP_GEMM ||
           ((problem_equal(&scaled, &problem) || takes_scales(tour, scaled)) &&
            (problem_equal(&padded, &problem) || require(tour, padded)) &&
            (problem_equal(&batched, &problem) || require(tour, batched)));
}

// A program's alpha of 1 or beta of 0 hides what its kernel does with them.
static void try_other_scales(Tour *tour) {
    const Problem *own = &tour->candidate->problem;
    Problem scaled = *own;
    if (tour->subject->takes_alpha && own->alpha == 1)
        scaled.alpha = 2;
    if (tour->subject->takes_beta && (own->beta == 0 || own->beta == 1))
        scaled.beta = -2;
    if (!problem_equal(&scaled, own))
        takes_scales(tour, scaled);
}

// --- Limits ---

static const int64_t odd_parts[3] = {5, 3, 7};

static Problem beyond_whole_tiles(const Tour *tour, const int64_t extra[3]) {
    const int64_t unit = tour->unit;
    return candidate_at(tour->candidate,
                        (int64_t[]){2 * unit + extra[0], 3 * unit + extra[1], 2 * unit + extra[2]});
}

// What that side must be a multiple of.
static int64_t multiple_needed(Tour *tour, int side) {
    static const int primes[] = {2, 3, 5};
    int64_t multiple = tour->unit, extra[3] = {0};
    extra[side] = odd_parts[side];
    if (is_right_at(tour, beyond_whole_tiles(tour, extra)))
        return 1;
    // From the largest down, since a failure may cost a worker.
    for (int i = 0; i < COUNT_OF(primes); i++)
        for (; multiple % primes[i] == 0 && multiple > primes[i]; multiple /= primes[i]) {
            extra[side] = multiple / primes[i];
            if (!is_right_at(tour, beyond_whole_tiles(tour, extra)))
                break;
        }
    return multiple;
}

static void find_multiples(Tour *tour) {
    const int *ties = tour->candidate->order.ties;
    const int count = tour->candidate->problem.op == OP_ADD ? 2 : 3;
    int64_t multiples[3] = {0};
    bool all_equal = true;
    char text[128] = "";
    for (int side = 0; side < count; side++) {
        int64_t *multiple = &multiples[ties[side]];
        *multiple = *multiple ? *multiple : multiple_needed(tour, ties[side]);
        all_equal &= *multiple == multiples[ties[0]];
        if (*multiple > 1)
            TEXT_APPEND(text, *text ? ", %c of %" PRId64 : "%c a multiple of %" PRId64, "MNK"[side],
                        *multiple);
    }
    // If no side fails alone, only whole tiles are known to work.
    if (all_equal)
        TEXT_SET(text, "multiples of %" PRId64, *text ? multiples[ties[0]] : tour->unit);
    add_limit(tour, text);
}

// Notes the most telling fault on that problem, in a line. False if that is no limit.
static bool give_reason(Tour *tour, Problem problem, const Attempt *attempt) {
    static Findings findings;
    Attempt *inquiry = next_attempt(tour);
    if (inquiry->ending == ATTEMPT_UNTRIED) {
        const Launch launch = candidate_launch(tour->candidate, tour->subject, &problem);
        bool is_fault = false;
        findings = (Findings){0};
        checkpoint()->pending = inquiry;
        if (attempt->ending != ATTEMPT_WRONG) {
            attempt_describe(attempt, &findings);
        } else {
            pose(tour->sandbox, tour->subject, &problem, &launch);
            if (sandbox_takes_runs(tour->sandbox)) {
                inquire(tour->sandbox, tour->subject, &(Trial){TRIAL_WRONG, .pass = PASS_EXACT},
                        &findings);
                is_fault = provides_for_odd_sizes(tour->sandbox, tour->subject, &findings);
            }
        }
        checkpoint()->pending = NULL;
        Result line = {0};
        findings_record(&findings, &line);
        const char *evidence = *line.detail ? line.detail : attempt->why;
        TEXT_SET(inquiry->why, "%.*s", (int)strcspn(evidence, ";"), evidence);
        inquiry->ending = is_fault ? ATTEMPT_WRONG : ATTEMPT_RIGHT;
    }
    TEXT_SET(tour->shapes.reason, "at %s, %s", size_name(&problem).text, inquiry->why);
    return inquiry->ending != ATTEMPT_WRONG;
}

// A function's kernel that is right with spare blocks was written for any size, so a grid that is
// rounded down is a fault and no limit.
static bool has_short_grid(Tour *tour) {
    if (tour->subject->kind != SUBJECT_FUNCTION || !tour->sandbox->bench->machine->device.is_gpu)
        return false;
    const Problem problem = beyond_whole_tiles(tour, (int64_t[]){odd_parts[0], odd_parts[1], 0});
    const Attempt *own = attempt_at(tour, problem);
    tour->subject->spare_blocks = true;
    const bool is_short = own->ending == ATTEMPT_WRONG && is_right_at(tour, problem);
    tour->subject->spare_blocks = false;
    if (is_short)
        tour->shapes = (Shapes){problem, .failure = own, .grid_is_short = true};
    return is_short;
}

// Code that is right with one more on each side was written for any size.
static bool takes_some_remainders(Tour *tour) {
    return subject_is_inferred(tour->subject) &&
           !mentions(tour->subject->signature.comments, TOPIC_SIZE_ASSUMPTION) &&
           is_right_at(tour, beyond_whole_tiles(tour, (int64_t[]){1, 1, 1}));
}

// Code for the remainder of a side promises that the side can have any length. On a GPU, a crash
// may only show that its wide loads need aligned rows.
static bool takes_promised_remainders(Tour *tour) {
    const Signature *signature = &tour->subject->signature;
    Arguments arguments;
    Reason why;
    args_parse(tour->candidate->order.text, &arguments, &why);
    for (int i = 0; i < arguments.count; i++) {
        const int side = (int)arguments.list[i].word - WORD_M;
        if (side < 0 || side >= 3 || !signature->fields[i].handles_remainder ||
            mentions(signature->comments, TOPIC_SIZE_ASSUMPTION))
            continue;
        int64_t extra[3] = {0};
        extra[side] = odd_parts[side];
        const Problem problem = beyond_whole_tiles(tour, extra);
        const Attempt *attempt = attempt_at(tour, problem);
        if (attempt->ending == ATTEMPT_WRONG ||
            (attempt_was_fatal(attempt) && !tour->sandbox->bench->machine->device.is_gpu)) {
            tour->shapes = (Shapes){problem, .failure = attempt};
            return false;
        }
    }
    return true;
}

// False, with the failure, if what it gets wrong is no limit.
static bool find_limits(Tour *tour) {
    const Problem odd = beyond_whole_tiles(tour, odd_parts);
    const Attempt *attempt = attempt_at(tour, odd);
    // Its code for the remainders must keep them too.
    if (attempt->ending == ATTEMPT_RIGHT)
        return keeps_its_promises(tour, odd);
    if (attempt->ending == ATTEMPT_WRONG && has_short_grid(tour))
        return false;
    // With no barrier to wait at, a loop that never ends is no assumption about sizes.
    const bool spins = attempt->ending == ATTEMPT_HUNG && tour->subject->kind == SUBJECT_FUNCTION &&
                       !tour->sandbox->bench->machine->device.is_gpu;
    if (spins || !give_reason(tour, odd, attempt) ||
        (attempt->ending == ATTEMPT_WRONG && takes_some_remainders(tour))) {
        tour->shapes = (Shapes){odd, .failure = attempt};
        return false;
    }
    if (!takes_promised_remainders(tour))
        return false;
    find_multiples(tour);
    return true;
}

// --- The size to time ---

static Problem cube(const Tour *tour, int64_t side) {
    return candidate_at(tour->candidate, (int64_t[]){side, side, side});
}

// A size at which it is refused or crashes is a limit, as a fixed buffer or a thread for each
// column sets. A wrong result is a fault at any size.
static void choose_size(Tour *tour) {
    if (tour->subject->keeps_size) {
        if (require(tour, checkpoint()->asked.problem))
            tour->shapes.problem = checkpoint()->asked.problem;
        return;
    }
    const int64_t longest = candidate_side_limit(tour->candidate),
                  asked = MIN(checkpoint()->asked.problem.n, longest);
    const int64_t wanted = *tour->shapes.limits ? MAX(asked / tour->unit, 1) * tour->unit : asked;
    const double power = tour->candidate->problem.op == OP_ADD ? 2 : 3;
    int64_t right = 0, too_large = 0;
    for (int64_t side = MIN(4 * tour->unit, wanted); side > right && side != too_large;) {
        const Problem problem = cube(tour, side);
        const Attempt *attempt = attempt_at(tour, problem);
        if (attempt->ending == ATTEMPT_RIGHT) {
            right = side;
            const double sides_in_time =
                pow(SLOW_SECONDS / attempt->seconds, 1 / power) * (double)side;
            side = !too_large && sides_in_time >= (double)wanted ? wanted
                   : sides_in_time >= 2.0 * (double)side         ? MIN(2 * side, wanted)
                                                                 : side;
        } else if (right &&
                   (attempt->ending == ATTEMPT_REFUSED || attempt->ending == ATTEMPT_CRASHED)) {
            too_large = side;
            side = MIN(2 * right, too_large);
            if (!*tour->shapes.reason || side == too_large)
                TEXT_SET(tour->shapes.reason, "at %s, %s", size_name(&problem).text, attempt->why);
        } else {
            tour->shapes = (Shapes){problem, .failure = attempt};
            return;
        }
    }
    tour->shapes.problem = cube(tour, right);
    char limit[64];
    TEXT_SET(limit, "sizes up to %" PRId64, too_large ? right : longest);
    if (too_large || longest < SIDE_LIMIT)
        add_limit(tour, limit);
}

Shapes try_shapes(Sandbox *sandbox, Subject *subject, const Candidate *candidate,
                  const Attempt *first) {
    Tour tour = {sandbox, subject, candidate, candidate->unit,
                 .shapes.problem = candidate->problem};
    if (first->ending != ATTEMPT_RIGHT && !(tour.unit && finds_other_unit(&tour, first)))
        return (Shapes){candidate->problem, .failure = first};
    if (!tour.unit) {
        try_other_scales(&tour);
        return tour.shapes;
    }
    // With the first shape, this has each side both above and below each other.
    const Problem second =
        candidate_at(candidate, (int64_t[]){3 * tour.unit, 2 * tour.unit, 4 * tour.unit});
    // Blocks that race for an element show it best where the GPU holds them all at once.
    const Problem smallest =
        candidate_at(candidate, (int64_t[]){tour.unit, tour.unit, 4 * tour.unit});
    if (require(&tour, second) && require(&tour, smallest) && keeps_its_promises(&tour, second) &&
        find_limits(&tour))
        choose_size(&tour);
    return tour.shapes;
}
