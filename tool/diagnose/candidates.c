#include "tool/diagnose/candidates.h"

#include "tool/user/hints.h"
#include "tool/user/topics.h"

// What the sides of a shape are multiples of, so that the tiles that we cannot see divide them.
#define KERNEL_UNIT 128
#define HOST_FUNCTION_UNIT 256
#define CPU_FUNCTION_UNIT 64
// A block for all of C, or a single thread, takes only a small problem.
#define LONE_BLOCK_UNIT 8
#define UNIT_LIMIT 1024
#define PROBLEM_LIMIT 20
#define TILING_CHOICE_LIMIT 24

typedef struct {
    int count;
    SurveyedTiling list[TILING_CHOICE_LIMIT];
} Tilings;

typedef struct {
    const Subject *subject;
    const Device *device;
    const Survey *survey;
    UserLaunch stated;
    Tile tile;      // stated
    bool any_shape; // the shape is ours to choose
    int problem_count;
    Problem problems[PROBLEM_LIMIT];
    Candidates *candidates;
} Lister;

int64_t candidate_side_limit(const Candidate *candidate) {
    return candidate->side_limit ? candidate->side_limit : SIDE_LIMIT;
}

void candidate_note_arrays(Candidate *candidate, const Arguments *arguments,
                           const Signature *signature) {
    args_row_lengths(arguments, signature, candidate->row_lengths);
    candidate->side_limit = args_side_limit(arguments, signature);
}

Problem candidate_at(const Candidate *candidate, const int64_t sides[3]) {
    const int64_t limit = candidate_side_limit(candidate);
    Problem problem = candidate->problem;
    problem.m = MIN(sides[candidate->order.ties[0]], limit);
    problem.n = MIN(sides[candidate->order.ties[1]], limit);
    problem.k = problem.op == OP_ADD ? 1 : MIN(sides[candidate->order.ties[2]], limit);
    pad_to_rows(&problem, candidate->row_lengths);
    return problem;
}

Problem candidate_at_home(const Candidate *candidate, int64_t unit) {
    return candidate_at(candidate, (int64_t[]){3 * unit, 4 * unit, 2 * unit});
}

static int64_t common_multiple(int64_t left, int64_t right) {
    int64_t multiple = left;
    while (right && multiple % right)
        multiple += left;
    return multiple;
}

static int64_t unit_for(const Lister *self, const Tiling *tiling) {
    const Signature *signature = &self->subject->signature;
    if (self->subject->kind == SUBJECT_FUNCTION)
        return self->device->is_gpu ? HOST_FUNCTION_UNIT : CPU_FUNCTION_UNIT;
    if (tiling->spread >= SPREAD_ELEMENTS ||
        (!signature->uses_thread_x && !signature->uses_thread_y && !signature->uses_block_x))
        return LONE_BLOCK_UNIT;
    int64_t unit = common_multiple(MAX(tiling->tile.m, 1), tiling->runs_on ? 0 : tiling->tile.n);
    // No kernel has such a tile but by a fault.
    if (unit > UNIT_LIMIT)
        return KERNEL_UNIT;
    while (unit < KERNEL_UNIT)
        unit *= 2;
    return unit;
}

// --- The problems ---

static void add_layouts(Lister *self, Problem problem) {
    const Case *asked = &checkpoint()->asked;
    const Hints hints = hints_read(&self->subject->signature);
    const bool is_open = !*asked->launch.args && !*asked->input_paths[0] &&
                         !asked->stated.storage && problem.op == OP_GEMM;
    const bool may_be_by_columns =
        is_open && !asked->stated.order && !hints.row_major &&
        (hints.column_major || (!self->subject->signature.knows_sizes &&
                                (size_is_open(asked) || self->subject->kind == SUBJECT_FUNCTION)));
    Problem by_columns = problem, layouts[7];
    int count = 0;
    by_columns.column_major = true;
    if (may_be_by_columns && hints.column_major)
        layouts[count++] = by_columns;
    // The layout that it is said to have is the one to blame it under.
    const bool is_turned = hints.is_turned && is_open && size_is_open(asked) &&
                           !asked->stated.layout && !asked->stated.order;
    if (!is_turned)
        layouts[count++] = problem;
    for (int turn = 1; turn < 4 && is_open && !asked->stated.layout; turn++) {
        layouts[count] = problem;
        layouts[count].a_transposed = turn / 2;
        layouts[count].b_transposed = turn % 2;
        count += (hints.a_transposed || turn / 2 == 0) && (hints.b_transposed || turn % 2 == 0);
    }
    if (may_be_by_columns && !hints.column_major)
        layouts[count++] = by_columns;
    // A and B by rows, and C alone by columns.
    if (is_open && !asked->stated.order && !asked->stated.layout &&
        mentions(self->subject->signature.heading, TOPIC_RESULT_BY_COLUMNS)) {
        by_columns.a_transposed = by_columns.b_transposed = true;
        layouts[count++] = by_columns;
    }
    if (!count)
        layouts[count++] = problem;
    for (int i = 0; i < count && self->problem_count < PROBLEM_LIMIT; i++)
        self->problems[self->problem_count++] = layouts[i];
}

// A kernel that drops terms has a K that is larger than the number that it sums.
static void add_fixed_sizes(Lister *self, Problem problem) {
    const Survey *survey = self->survey;
    const int *constants = self->subject->signature.constants;
    int64_t depths[] = {survey->m == survey->n ? survey->n : survey->k, survey->k, survey->k,
                        survey->k};
    for (int i = 0; i < CONSTANT_LIMIT && constants[i] > survey->k; i++) {
        depths[2] = constants[i];
        if (constants[i] != survey->m && constants[i] != survey->n)
            depths[3] = constants[i];
    }
    problem.m = survey->m;
    problem.n = survey->n;
    for (int i = 0; i < COUNT_OF(depths); i++) {
        problem.k = problem.op == OP_ADD ? 1 : depths[i];
        add_layouts(self, problem);
    }
}

static void list_problems(Lister *self) {
    const Case *asked = &checkpoint()->asked;
    Problem problem = asked->problem;
    problem.op = self->survey->op;
    problem.k = problem.op == OP_ADD ? 1 : problem.k;
    if (self->survey->reads_c && size_is_open(asked) && !asked->stated.beta &&
        problem.op == OP_GEMM && !hints_read(&self->subject->signature).overwrites)
        problem.beta = 1;
    if (self->any_shape)
        problem = candidate_at_home(&(Candidate){.order.ties = {0, 1, 2}, .problem = problem},
                                    KERNEL_UNIT);
    (self->survey->n ? add_fixed_sizes : add_layouts)(self, problem);
}

// --- The tilings ---

static void add_tiling(const Lister *self, Tilings *tilings, SurveyedTiling choice) {
    Tiling *tiling = &choice.tiling;
    if (self->stated.grid_rule != GRID_INFERRED) {
        tiling->rule = self->stated.grid_rule;
        tiling->grid = self->stated.grid;
    }
    tiling->tile.k = self->tile.k;
    tiling->shared_bytes = self->stated.shared_bytes;
    if (tilings->count < TILING_CHOICE_LIMIT)
        tilings->list[tilings->count++] = choice;
}

// A kernel is never spread along a y that it does not read: it could still come out right, having
// done all its work many times over.
static void add_plain(const Lister *self, Tilings *tilings, Dim block, Tile tile, bool is_sure) {
    const Signature *signature = &self->subject->signature;
    GridRule first = GRID_COLS, last = GRID_ROWS;
    if (self->stated.grid_rule != GRID_INFERRED)
        first = last = self->stated.grid_rule;
    else if (!signature->uses_block_y)
        first = last = GRID_FLAT;
    for (GridRule rule = first; rule <= last; rule++)
        add_tiling(self, tilings,
                   (SurveyedTiling){plain_tiling(signature, block, tile, rule), is_sure});
}

static void add_usual(const Lister *self, Tilings *tilings) {
    static const int sides[] = {USUAL_SIDE, 32, 8};
    const Subject *subject = self->subject;
    const int side = self->survey->tile_side;
    const bool is_sure = subject->signature.uses_block_dim && !subject->uses_shared;
    if (!subject->signature.uses_thread_y && !subject->signature.uses_block_y)
        add_plain(self, tilings, (Dim){USUAL_SIDE * USUAL_SIDE, 1, 1}, (Tile){0}, is_sure);
    if (side)
        add_plain(self, tilings, (Dim){0}, (Tile){side, side, 0}, true);
    for (int i = 0; i < COUNT_OF(sides); i++)
        add_plain(self, tilings, (Dim){0}, (Tile){sides[i], sides[i], 0}, is_sure);
}

// Whether any block would do for it, each thread having one element.
static bool adapts(const Lister *self, const Tiling *tiling) {
    return self->subject->signature.uses_block_dim && !self->subject->static_shared &&
           tiling->block.y > 1 &&
           tiling->tile.m * tiling->tile.n == (int)(tiling->block.x * tiling->block.y);
}

static Tilings list_tilings(const Lister *self) {
    const Survey *survey = self->survey;
    const Dim block = self->stated.block;
    Tilings tilings = {0};
    if (self->subject->kind == SUBJECT_FUNCTION)
        return (Tilings){1, {{{.tile = function_tile(&checkpoint()->asked)}, true}}};
    for (const SurveyedTiling *found = survey->tilings; found < survey->tilings + survey->count;
         found++) {
        const Tile tile = found->tiling.tile;
        if ((!block.x || (dim_equal(found->tiling.block, block) && !found->tiling.spread)) &&
            (!self->tile.m || (tile.m == self->tile.m && tile.n == self->tile.n)))
            add_tiling(self, &tilings, *found);
    }
    const bool is_measured = tilings.count;
    if (!is_measured && (block.x || self->tile.m))
        add_plain(self, &tilings, block, self->tile, true);
    // A block that divides the sides may be right where another is not.
    else if (!is_measured || (!block.x && !self->tile.m && !self->any_shape &&
                              adapts(self, &tilings.list[0].tiling)))
        add_usual(self, &tilings);
    return tilings;
}

// --- All together ---

static int list_orders(const Lister *self, const Problem *problem, Order orders[ORDER_LIMIT],
                       Reason *why) {
    const Signature *signature = &self->subject->signature;
    if (!*self->stated.args)
        return usual_orders(signature, problem, self->any_shape, orders, why);
    Arguments arguments;
    orders[0] = stated_order(self->stated.args, problem->op);
    return args_parse(self->stated.args, &arguments, why) &&
           args_fit(&arguments, signature, problem, why) &&
           args_describe_storage(&arguments, problem, why);
}

// All orders of the sizes are tried, and only names can give the rest.
static bool arguments_are_sure(const Signature *signature, const Arguments *arguments) {
    const Hints hints = hints_read(signature);
    for (int i = 0; i < arguments->count; i++)
        if (hints.of[i].role == ROLE_UNKNOWN &&
            (arguments->list[i].word > WORD_MN || mentions(signature->fields[i].name, TOPIC_RANGE)))
            return false;
    return !args_use(arguments, WORD_AB);
}

static void add_candidate(const Lister *self, Candidate candidate, Reason *why) {
    Candidates *candidates = self->candidates;
    const Case *asked = &checkpoint()->asked;
    Arguments arguments;
    args_parse(candidate.order.text, &arguments, why);
    const int sizes = self->subject->signature.knows_sizes
                          ? 3
                          : args_sizes(&arguments) + self->survey->is_sized_by_grid;
    if (self->survey->is_sized_by_grid)
        memset(candidate.order.ties, 0, sizeof candidate.order.ties);
    if (candidate.problem.column_major != asked->problem.column_major) {
        // On a square, a column-major product is just B times A, which is more often a slip.
        if (sizes < 2 && !hints_read(&self->subject->signature).column_major)
            return;
        candidate.tiling = self->stated.block.x && self->tile.m
                               ? candidate.tiling
                               : tiling_transposed(candidate.tiling);
    }
    candidate.is_sure &=
        *self->stated.args || arguments_are_sure(&self->subject->signature, &arguments);
    candidate_note_arrays(&candidate, &arguments, &self->subject->signature);
    if (!self->any_shape &&
        !(pad_to_rows(&candidate.problem, candidate.row_lengths) &&
          args_have_room(&arguments, &self->subject->signature, &candidate.problem)) &&
        sizes) {
        refuse(why, "its arrays have a fixed size, which %s does not fit",
               size_name(&candidate.problem).text);
        return;
    }
    if (self->any_shape && sizes && !args_use(&arguments, WORD_LITERAL)) {
        candidate.unit = unit_for(self, &candidate.tiling);
        while (candidate.unit > 1 && 4 * candidate.unit > candidate_side_limit(&candidate))
            candidate.unit /= 2;
        candidate.problem = candidate_at_home(&candidate, candidate.unit);
    } else if (self->any_shape) {
        candidate.problem = candidate_at(
            &candidate, (int64_t[]){asked->problem.m, asked->problem.n, asked->problem.k});
    }
    const Launch launch =
        tiling_launch(&candidate.tiling, candidate.order.text, &candidate.problem);
    for (const Candidate *old = candidates->list; old < candidates->list + candidates->count;
         old++) {
        const Launch other = tiling_launch(&old->tiling, old->order.text, &old->problem);
        if (problem_equal(&old->problem, &candidate.problem) && launch_equal(&other, &launch) &&
            old->tiling.spread == candidate.tiling.spread &&
            old->tiling.slices == candidate.tiling.slices)
            return;
    }
    if (candidates->count < CANDIDATE_LIMIT)
        candidates->list[candidates->count++] = candidate;
}

// The reason is why the first problem has no order, if it has none.
static void add_candidates(const Lister *self, bool contradicted, Reason *why) {
    const Tilings tilings = list_tilings(self);
    for (int p = 0; p < self->problem_count; p++) {
        Order orders[ORDER_LIMIT];
        Reason later;
        const int count = list_orders(self, &self->problems[p], orders, p ? &later : why);
        for (const SurveyedTiling *choice = tilings.list; choice < tilings.list + tilings.count;
             choice++)
            for (int i = 0; i < count; i++)
                if (orders[i].contradicted == contradicted)
                    add_candidate(self,
                                  (Candidate){orders[i], choice->tiling, self->problems[p],
                                              .is_sure = choice->is_sure},
                                  why);
        // If its arrays have no room for the likeliest layout, another would only get it blamed.
        if (count && !self->candidates->count)
            return;
    }
}

// Each changes one thing that the user stated.
static void add_advice(const Lister *asked) {
    const Subject *subject = asked->subject;
    Lister changed[4] = {*asked, *asked, *asked, *asked};
    Reason why;
    if (subject->signature.has_dynamic_shared &&
        subject->static_shared + asked->stated.shared_bytes < AMPLE_SHARED_BYTES)
        changed[0].stated.shared_bytes = AMPLE_SHARED_BYTES - subject->static_shared;
    changed[1].stated.grid_rule = changed[3].stated.grid_rule = GRID_INFERRED;
    *changed[2].stated.args = '\0';
    changed[3].stated.block = (Dim){0};
    changed[3].tile = (Tile){0};
    for (int i = 0; i < COUNT_OF(changed); i++) {
        changed[i].problem_count = 1;
        add_candidates(&changed[i], false, &why);
    }
}

static bool can_be_launched(const Lister *self, const Tilings *tilings, Reason *why) {
    const Signature *signature = &self->subject->signature;
    const Dim block = tilings->list[0].tiling.block;
    if (!self->stated.block.x && (int64_t)block.x * block.y > THREAD_LIMIT)
        return refuse(why,
                      "%dx%d is %lld threads; the limit is %d. If a thread computes several "
                      "elements, give the threads with --block",
                      self->tile.m, self->tile.n, (long long)block.x * block.y, THREAD_LIMIT);
    return !signature->too_large ||
           refuse(why,
                  "%s takes over %d values, or a struct of over %d bytes; launch it from "
                  "gemmbench_launch",
                  signature->name, FIELD_LIMIT, PARAMETER_BYTE_LIMIT);
}

bool list_candidates(const Subject *subject, const Device *device, const Survey *survey,
                     Candidates *candidates, Reason *why) {
    const Case *asked = &checkpoint()->asked;
    Lister self = {subject,
                   device,
                   survey,
                   asked->launch,
                   asked->tile,
                   size_is_open(asked) && !survey->n && asked->launch.grid_rule != GRID_NUMBERS,
                   .candidates = candidates};
    self.stated.shared_bytes = survey->shared_bytes;
    const Tilings tilings = list_tilings(&self);
    if (!can_be_launched(&self, &tilings, why))
        return false;
    list_problems(&self);
    candidates->count = 0;
    Reason cause;
    add_candidates(&self, false, &cause);
    candidates->faithful = candidates->count;
    if (!candidates->count) {
        refuse(why, "%s. The %s is ", cause.text,
               subject->kind == SUBJECT_KERNEL ? "kernel" : "function");
        signature_describe(&subject->signature, why->text, sizeof why->text);
        return false;
    }
    add_candidates(&self, true, &cause);
    candidates->stated = candidates->count;
    add_advice(&self);
    return true;
}
