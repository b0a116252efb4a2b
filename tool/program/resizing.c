// A program's own sizes can hide a kernel that takes one for another. Which of its numbers is which
// side, and how its grid follows them, is not known, so every way is tried, and one right way
// acquits it.
#include "lib/base/clock.h"
#include "tool/program/conclusion.h"
#include "tool/program/source.h"

#include <inttypes.h>
#include <strings.h>

enum { SIDE_M, SIDE_N, SIDE_K, SIDE_COUNT };
enum { ROLE_LIMIT = 9, LARGEST_STEP = 256 };
#define SEARCH_SECONDS 2.0

// Which sides the grid's x and y follow, as bits.
static const int grid_rules[][2] = {{2, 1}, {1, 2}, {3, 0}, {1, 0}, {2, 0}, {0, 0}};

typedef struct {
    Probe *probe;
    const Pipeline *pipeline;
    Reading own;
    int64_t sides[SIDE_COUNT];
    int numbers[ROLE_LIMIT], count; // those that equal a side
    double deadline;
} Search;

void replayer_resize(Replayer *replayer, const Resizing *resizing) {
    const Pipeline *pipeline = replayer->pipeline;
    replayer->grid = resizing->grid;
    for (int i = 0; i < MIN(pipeline->numbers.count, NUMBER_LIMIT) && resizing->grid.x; i++)
        if (resizing->numbers[i] != 0)
            replayer_set(replayer, &LIST_AT(&pipeline->numbers, Number, i), resizing->numbers[i]);
}

static const Number *number_of(const Search *search, int role) {
    return &LIST_AT(&search->pipeline->numbers, Number, search->numbers[role]);
}

static int side_count(const Search *search) {
    return search->own.problem.op == OP_GEMM ? SIDE_COUNT : SIDE_K;
}

static Reading resized(const Search *search, const int64_t sides[SIDE_COUNT]) {
    Reading reading = search->own;
    reading.problem.m = sides[SIDE_M];
    reading.problem.n = sides[SIDE_N];
    reading.problem.k = reading.problem.op == OP_GEMM ? sides[SIDE_K] : 1;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        reading.places[operand].ld = problem_matrix(&reading.problem, operand).ld;
    return reading;
}

static unsigned scaled(const Search *search, uint64_t blocks, int follows, const int64_t *sides) {
    double count = (double)blocks;
    for (int side = SIDE_M; side <= SIDE_N; side++)
        if (follows >> side & 1)
            count = count * (double)sides[side] / (double)search->sides[side];
    return (unsigned)ceil(count - 1e-6);
}

// Way `way` gives each number a side, in base 3. False if that contradicts the program's own sizes,
// or leaves a side to no number.
static bool resizing_for(const Search *search, int way, int rule, const int64_t *sides,
                         Resizing *resizing, double *naming) {
    const Event *launch = pipeline_launch(search->pipeline);
    *resizing = (Resizing){.grid = {scaled(search, launch->grid_x, grid_rules[rule][0], sides),
                                    scaled(search, launch->grid_y, grid_rules[rule][1], sides),
                                    launch->grid_z}};
    int used = 0;
    *naming = 0;
    for (int role = 0; role < search->count; role++, way /= SIDE_COUNT) {
        const int side = way % SIDE_COUNT;
        const Number *number = number_of(search, role);
        if (side >= side_count(search) || number->value != (double)search->sides[side])
            return false;
        used |= mentions(number->name, TOPIC_LEADING_DIMENSION) ? 0 : 1 << side;
        resizing->numbers[search->numbers[role]] = (double)sides[side];
        *naming += !strcasecmp(number->name, (const char *[]){"m", "n", "k"}[side]) +
                   (role == 0 && side == SIDE_M);
    }
    return used == (1 << side_count(search)) - 1 &&
           (launch->grid_y > 1 ? rule < 2 || rule == 5 : true);
}

// Whether some way is right, or time ran out. Otherwise it gives the one that comes closest.
static bool any_way_is_right(Search *search, const int64_t *sides, bool all_ways,
                             Resizing *closest) {
    const Reading reading = resized(search, sides);
    const double elements = (double)problem_elements(&reading.problem, OPERAND_C);
    double best = -INFINITY;
    // Downwards, so that M, N, K comes first.
    for (int way = (int)pow(SIDE_COUNT, search->count) - 1; way >= 0; way--) {
        for (int rule = 0; rule < COUNT_OF(grid_rules); rule++) {
            Resizing resizing;
            double naming = 0;
            if (!resizing_for(search, way, rule, sides, &resizing, &naming))
                continue;
            replayer_resize(&search->probe->replayer, &resizing);
            const double agreement =
                probe_repeat(search->probe) ? probe_agreement(search->probe, &reading) : 0;
            if (agreement == 1 || clock_seconds() > search->deadline)
                return true;
            const double missed = fabs((double)probe_nonzero(search->probe) / elements - 0.97);
            const double score = agreement - floor(missed * 16) / 4 + naming / 16;
            if (score > best)
                *closest = resizing;
            best = fmax(best, score);
        }
        if (!all_ways && best > -INFINITY)
            break;
    }
    return best == -INFINITY;
}

static bool find_sides(Search *search) {
    const Pipeline *pipeline = search->pipeline;
    const Reading *own = &search->own;
    if (pipeline->steps.count > 1 || own->problem.batch > 1 || pipeline->input_count < 2 ||
        own->bias != NONE)
        return false;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Array *array = &pipeline->arrays[own->places[operand].array];
        if (array->row_bytes ||
            own->places[operand].ld != problem_matrix(&own->problem, operand).ld)
            return false;
    }
    for (int i = 0; i < MIN(pipeline->numbers.count, NUMBER_LIMIT); i++) {
        const Number *number = &LIST_AT(&pipeline->numbers, Number, i);
        bool is_side = false;
        for (int side = 0; side < side_count(search); side++)
            is_side |= number->value == (double)search->sides[side];
        if (!is_side || !number_is_size(pipeline, number))
            continue;
        if (search->count == ROLE_LIMIT)
            return false;
        search->numbers[search->count++] = i;
    }
    return search->count;
}

static bool takes_sides_apart(Search *search) {
    if (!find_sides(search))
        return false;
    // Three structs with one `n` each are square by design.
    bool names_differ = false;
    for (int role = 1; role < search->count; role++)
        names_differ |= strcmp(number_of(search, role)->name, number_of(search, 0)->name) != 0;
    return names_differ;
}

// Smaller sizes, since a kernel may have room for its own and no more. The step is the roundest
// that the sides allow, so that a tile which divides them probably divides it.
static int64_t step_for(const Search *search) {
    int64_t step = LARGEST_STEP;
    for (int side = 0; side < side_count(search); side++)
        while (step > 1 &&
               (3 * step > search->sides[side] || (step > 8 && search->sides[side] % step)))
            step /= 2;
    return step;
}

// Two steps are left, which a kernel that loads ahead may need.
static int64_t shortened(int64_t side, int64_t step) {
    return MIN(side, 2 * step + side % step);
}

static Search search_for(const Pipeline *pipeline, const Reading *reading) {
    const Problem *own = &reading->problem;
    return (Search){.pipeline = pipeline, .own = *reading, .sides = {own->m, own->n, own->k}};
}

static void search_shapes(Probe *probe, Conclusion *conclusion) {
    const Problem own = conclusion->reading.problem;
    Search search = search_for(probe->replayer.pipeline, &conclusion->reading);
    search.probe = probe;
    search.deadline = clock_seconds() + SEARCH_SECONDS;
    if (!takes_sides_apart(&search) || MIN(own.m, own.n) < 3 || (own.op == OP_GEMM && own.k < 3))
        return;
    const int64_t step = step_for(&search);
    Resizing closest;
    // It must take the step at all, or a failure says nothing of its sides.
    const int64_t control[] = {own.m - step, own.n - step, own.k - step};
    if (!any_way_is_right(&search, control, false, &closest))
        return;
    const bool has_equal_sides = own.m == own.n || own.m == own.k || own.n == own.k;
    const int64_t unequal[][SIDE_COUNT] = {{own.m - step, own.n, own.k - 2 * step},
                                           {own.m - step, own.n - 2 * step, own.k}};
    // A bound that is too large may do no harm, until that side is the short one.
    const int64_t lopsided[][SIDE_COUNT] = {{shortened(own.m, step), own.n, own.k},
                                            {own.m, shortened(own.n, step), own.k},
                                            {own.m, own.n, shortened(own.k, step)}};
    const int64_t(*shapes)[SIDE_COUNT] = has_equal_sides ? unequal : lopsided;
    for (int i = 0; i < (has_equal_sides ? COUNT_OF(unequal) : side_count(&search)); i++)
        if (!any_way_is_right(&search, shapes[i], true, &closest)) {
            conclusion->fit = FIT_MEANT;
            conclusion->reading = resized(&search, shapes[i]);
            conclusion->resizing = closest;
            TEXT_SET(conclusion->remark, "The program's own size, %" PRId64 "x%" PRId64, own.m,
                     own.n);
            if (own.op == OP_GEMM)
                TEXT_APPEND(conclusion->remark, "x%" PRId64, own.k);
            TEXT_APPEND(conclusion->remark,
                        ", hides this%s. No other order of the kernel's sizes is right either",
                        has_equal_sides ? ", since it has equal sides" : "");
            return;
        }
}

static void restore_sizes(Probe *probe) {
    Replayer *replayer = &probe->replayer;
    memcpy(replayer->image, replayer->pipeline->image, replayer->pipeline->image_bytes);
    replayer_set_scale(replayer, probe->behaviour.alpha, 1);
    replayer->grid = (Dim){0};
}

void try_unequal_sides(Probe *probe, Conclusion *conclusion) {
    search_shapes(probe, conclusion);
    restore_sizes(probe);
}

bool has_round_sizes(const Pipeline *pipeline, const Reading *reading) {
    const Event *launch = pipeline_launch(pipeline);
    Search search = search_for(pipeline, reading);
    bool is_round = false;
    if (!find_sides(&search) || !reading->is_told || reading->unexplained)
        return false;
    for (int side = 0; side < side_count(&search); side++) {
        const uint64_t length = search.sides[side];
        // A launch that has a thread or a block for each needs no bounds check.
        if (length < 2 || length == launch->grid_x || length == launch->grid_y ||
            length == launch->block_x || length == launch->block_y)
            return false;
        is_round |= length % 8 == 0;
    }
    return is_round && launch->grid_x != (uint64_t)(reading->problem.m * reading->problem.n);
}

bool takes_odd_sizes(Probe *probe, const Reading *reading) {
    Search search = search_for(probe->replayer.pipeline, reading);
    find_sides(&search);
    for (int role = 0; role < search.count; role++)
        replayer_set(&probe->replayer, number_of(&search, role),
                     number_of(&search, role)->value - 1);
    const Reading odd = resized(
        &search, (int64_t[]){search.sides[0] - 1, search.sides[1] - 1, search.sides[2] - 1});
    const bool takes = probe_repeat(probe) && probe_agreement(probe, &odd) == 1 &&
                       probe_nonzero(probe) <= odd.problem.m * odd.problem.n;
    restore_sizes(probe);
    return takes;
}
