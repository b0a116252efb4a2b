#include "tool/diagnose/survey.h"

#include "tool/diagnose/candidates.h"
#include "tool/diagnose/tiles.h"
#include "tool/user/hints.h"
#include "tool/user/orders.h"

// All of a probe's sides are equal, so that their order cannot matter. A kernel's holds three of
// the largest tiles, and no run of threads ends just where a row does.
#define KERNEL_PROBE_SIDE 768
#define FUNCTION_PROBE_SIDE 256
#define SERIAL_PROBE_SIDE 96
#define FIXED_SIDE_LIMIT 8192
#define UNHINTED_FIXED_SIDE 2048
// As much as any GPU gives unasked.
#define AMPLE_SHARED_BYTES ((size_t)48 << 10)
#define DEATH_LIMIT 6

typedef struct {
    const Case *asked;
    const Subject *subject;
    const Device *device;
    Prober prober;
    Problem shape; // the probes' problem, as the kernel sees it
    Order orders[ORDER_LIMIT];
    int order_count;
    const char *args; // under which it writes to C
    bool is_fixed;    // its size is its own
    Blocks blocks;
    int measured_count;
    Measured measured[BLOCK_LIMIT];
    Survey survey;
} Surveyor;

bool size_is_open(const Case *asked) {
    return !asked->stated.size && !asked->stated.storage && !*asked->input_paths[0];
}

static Arguments arguments_of(const char *args) {
    Arguments arguments;
    Reason why;
    args_parse(args, &arguments, &why);
    return arguments;
}

// The side that a constant may stand for: itself, or its root if it counts elements. 0 if neither.
static int64_t side_in(int64_t constant) {
    const int64_t root = llround(sqrt((double)constant));
    return constant <= FIXED_SIDE_LIMIT                          ? constant
           : root * root == constant && root <= FIXED_SIDE_LIMIT ? root
                                                                 : 0;
}

static int64_t largest_side(const Signature *signature) {
    int64_t side = 0;
    for (int i = 0; i < CONSTANT_LIMIT; i++)
        side = MAX(side, side_in(signature->constants[i]));
    for (int i = 0; i < signature->field_count; i++)
        side = MAX(side, side_in(signature->fields[i].row_length));
    return side;
}

static Problem probe_problem(const Surveyor *self, Op op, int64_t side) {
    const Problem *asked = &self->asked->problem;
    return (Problem){op,
                     asked->type,
                     asked->out,
                     .column_major = asked->column_major,
                     .m = side,
                     .n = side,
                     .k = op == OP_ADD ? 1 : side,
                     .batch = 1,
                     .alpha = 1,
                     .epilogue = asked->epilogue};
}

static int64_t probe_side(const Subject *subject, const Device *device) {
    const Signature *signature = &subject->signature;
    if (subject->kind == SUBJECT_FUNCTION)
        return device->is_gpu ? FUNCTION_PROBE_SIDE : FUNCTION_PROBE_SIDE / 2;
    return signature->uses_thread_x || signature->uses_thread_y || signature->uses_block_x
               ? KERNEL_PROBE_SIDE
               : SERIAL_PROBE_SIDE;
}

// Sets the probes up for the operation. False if the signature does not suit it.
static bool suppose(Surveyor *self, Op op) {
    const Case *asked = self->asked;
    const Signature *signature = &self->subject->signature;
    Problem problem = probe_problem(self, op, probe_side(self->subject, self->device));
    Order orders[ORDER_LIMIT] = {stated_order(asked->launch.args, op)};
    const Arguments stated = arguments_of(asked->launch.args);
    Reason why;
    const int count = *asked->launch.args ? args_fit(&stated, signature, &problem, &why)
                                          : usual_orders(signature, &problem, false, orders, &why);
    if (!count)
        return false;
    const Arguments first = arguments_of(orders[0].text);
    const bool takes_sizes = args_sizes(&first) || signature->knows_sizes;
    self->is_fixed = !takes_sizes && size_is_open(asked) && !args_use(&first, WORD_LITERAL);
    if (self->is_fixed) {
        const int64_t side = largest_side(signature);
        problem =
            probe_problem(self, op, side ? MAX(side, FUNCTION_PROBE_SIDE) : UNHINTED_FIXED_SIDE);
        problem.column_major = false;
    } else if (!takes_sizes || args_use(&first, WORD_LITERAL)) {
        problem.m = asked->problem.m;
        problem.n = asked->problem.n;
        problem.k = op == OP_ADD ? 1 : asked->problem.k;
    } else {
        Candidate arrays = {.order.ties = {0, 1, 2}, .problem = problem};
        args_row_lengths(&first, signature, arrays.row_lengths);
        problem = candidate_at(&arrays, (int64_t[]){problem.n, problem.n, problem.n});
    }
    memcpy(self->orders, orders, sizeof orders);
    self->order_count = count;
    self->survey.op = op;
    self->shape = problem;
    prober_set_problem(&self->prober, &problem);
    return true;
}

static Footprint probe_blocks(Surveyor *self, const Tiling *tiling, unsigned x, unsigned y,
                              Probe probe) {
    const Launch launch = probe_launch(tiling, self->args, x, y);
    return footprint_of(&self->prober, &launch, probe);
}

// Finds which pointer is C.
static Footprint first_footprint(Surveyor *self, const Tiling *tiling) {
    Footprint print = {0};
    for (int i = 0; i < self->order_count && !print.count && !attempt_was_fatal(&print.attempt);
         i++) {
        self->args = self->orders[i].text;
        print = probe_blocks(self, tiling, 1, 1, PROBE_PLAIN);
    }
    return print;
}

static bool looks_like_addition(const Surveyor *self, double value) {
    return value == PROBE_A + PROBE_B ||
           (hints_read(&self->subject->signature).adds && fabs(value) <= 2 * PROBE_B);
}

// Given a side, one that wants the number of elements stops within the first row.
static void choose_addition_size(Surveyor *self, const Tiling *tiling) {
    for (int i = 0; i < self->order_count; i++) {
        const Arguments arguments = arguments_of(self->orders[i].text);
        if (args_use(&arguments, WORD_MN)) {
            const unsigned blocks = CEIL_DIV(2 * KERNEL_PROBE_SIDE, MAX(tiling->block.x, 1));
            if (probe_blocks(self, tiling, blocks, 1, PROBE_PLAIN).count <= self->shape.n)
                self->args = self->orders[i].text;
            return;
        }
    }
}

// How far apart the rows of C are, in a kernel whose size is fixed.
static int64_t fixed_pitch(Surveyor *self, const Tiling *tiling, const Footprint *one) {
    const Signature *signature = &self->subject->signature;
    const Arguments arguments = arguments_of(self->args);
    for (int i = 0; i < arguments.count; i++)
        if (arguments.list[i].word == WORD_C && signature->fields[i].row_length)
            return signature->fields[i].row_length;
    // A run of threads takes many blocks to reach the second row.
    for (unsigned blocks = 1; self->survey.op == OP_GEMM && blocks <= FIXED_SIDE_LIMIT;
         blocks *= 4) {
        const Footprint column = probe_blocks(
            self, tiling, blocks, signature->uses_block_y ? MIN(blocks, 2) : 1, PROBE_FIRST_OF_B);
        if (column.second > column.first + 1)
            return column.second - column.first;
        if (column.count != 1 || !signature->uses_block_x)
            break;
    }
    if (one->second_run)
        return one->second_run - one->first;
    const int64_t root = llround(sqrt((double)one->count));
    if (self->subject->kind == SUBJECT_FUNCTION && root * root == one->count)
        return root;
    return largest_side(signature) ? largest_side(signature) : self->shape.n;
}

// Learns all but the tiling, from a block that need not be the right one. Gives its footprint.
static Footprint get_acquainted(Surveyor *self, const Tiling *tiling) {
    Footprint one = first_footprint(self, tiling);
    if (one.count && self->survey.op == OP_GEMM && !self->asked->stated.op &&
        !*self->asked->input_paths[0] && looks_like_addition(self, one.value) &&
        suppose(self, OP_ADD))
        one = first_footprint(self, tiling);
    if (!one.count)
        return one;
    // Where it writes nothing, a filled C stays as it was. So this needs its first element written.
    const Footprint filled = probe_blocks(self, tiling, 1, 1, PROBE_FILLED_C);
    self->survey.reads_c = !one.first && filled.count && isfinite(one.value) &&
                           (isnan(filled.value) || filled.value == one.value + PROBE_OLD_C);
    if (self->survey.op == OP_ADD && self->subject->kind == SUBJECT_KERNEL)
        choose_addition_size(self, tiling);
    if (self->is_fixed)
        self->shape.n = self->prober.pitch = MIN(fixed_pitch(self, tiling, &one), self->shape.m);
    return one;
}

static double terms_in(const Footprint *print) {
    return print->value / (PROBE_A * PROBE_B);
}

// Whether every element that a block writes has all its terms.
static bool is_complete(const Surveyor *self, const Measured *measured) {
    const Footprint *one = &measured->one;
    if (self->survey.op == OP_ADD)
        return one->uniform && one->value == PROBE_A + PROBE_B;
    return one->uniform &&
           terms_in(one) == (double)(self->is_fixed ? self->shape.n : self->shape.k);
}

// Whether no other block can do better.
static bool is_settled(const Surveyor *self, const Measured *measured) {
    const Dim block = measured->tiling.block;
    const bool hinted = block_is_hinted(&self->blocks, block), finite = measured->one.finite;
    const bool each_has_an_element = measured->one.count >= (int64_t)block.x * block.y;
    const bool adapts = self->subject->signature.uses_block_dim;
    return measured->fits &&
           (is_complete(self, measured) ||
            (each_has_an_element &&
             (adapts && self->subject->uses_shared ? hinted && finite : hinted || finite)));
}

static bool is_doomed(const Surveyor *self, Dim block) {
    int deaths = 0;
    for (const Measured *old = self->measured; old < self->measured + self->measured_count; old++) {
        const Dim earlier = old->tiling.block;
        deaths +=
            attempt_was_fatal(&old->failure) + DEATH_LIMIT * (old->failure.ending == ATTEMPT_HUNG);
        if (old->failure.cause == CAUSE_ILLEGAL_ADDRESS && block.x >= earlier.x &&
            block.y >= earlier.y)
            return true;
    }
    return deaths >= DEATH_LIMIT;
}

static Measured measure_block(Surveyor *self, int index, bool *acquainted) {
    const Signature *signature = &self->subject->signature;
    Tiling start = plain_tiling(signature, self->blocks.list[index], (Tile){0}, GRID_COLS);
    start.shared_bytes = self->survey.shared_bytes;
    if (!*acquainted) {
        const Footprint one = get_acquainted(self, &start);
        if (!one.count)
            return (Measured){start, .failure = one.attempt};
        *acquainted = true;
        if (self->is_fixed && !self->asked->launch.block.x) {
            self->blocks = usual_blocks(self->subject, self->shape.n);
            return measure_block(self, index, acquainted);
        }
    }
    Blocks unused = self->blocks;
    return measure_tiling(&self->prober, self->args, start, &self->shape, self->is_fixed,
                          self->asked->launch.block.x ? &unused : &self->blocks, index + 1);
}

static void measure_blocks(Surveyor *self) {
    const UserLaunch *stated = &self->asked->launch;
    const size_t own = self->subject->static_shared;
    const bool infers_shared =
        self->subject->signature.has_dynamic_shared && !stated->shared_bytes && !stated->block.x;
    const unsigned most = (unsigned)(self->device->shared_bytes_per_block - own);
    bool acquainted = false;
    self->blocks =
        stated->block.x ? (Blocks){1, .list = {stated->block}} : usual_blocks(self->subject, 0);
    if (infers_shared)
        self->survey.shared_bytes =
            own < AMPLE_SHARED_BYTES ? (unsigned)(AMPLE_SHARED_BYTES - own) : most;
    for (int i = 0; i < self->blocks.count; i++) {
        if (is_doomed(self, self->blocks.list[i]))
            continue;
        Measured measured = measure_block(self, i, &acquainted);
        if (measured.failure.cause == CAUSE_ILLEGAL_ADDRESS && infers_shared &&
            self->survey.shared_bytes < most) {
            self->survey.shared_bytes = most;
            measured = measure_block(self, i, &acquainted);
        }
        self->measured[self->measured_count++] = measured;
        if (is_settled(self, &measured))
            return;
    }
}

static int merit(const Surveyor *self, const Measured *measured) {
    return !measured->one.count
               ? 0
               : 1 + block_is_hinted(&self->blocks, measured->tiling.block) +
                     2 * measured->one.finite + 4 * measured->fits + 8 * is_settled(self, measured);
}

static void add_tiling(Surveyor *self, const Measured *measured, Tiling tiling) {
    const Subject *subject = self->subject;
    const bool adapts = subject->signature.uses_block_dim;
    const bool is_sure =
        block_is_hinted(&self->blocks, tiling.block) ||
        (measured->fits ? !adapts || measured->one.finite : adapts && !subject->uses_shared);
    if (self->shape.column_major != self->asked->problem.column_major)
        tiling = tiling_transposed(tiling);
    if (self->survey.count < TILING_LIMIT)
        self->survey.tilings[self->survey.count++] =
            (SurveyedTiling){tiling, measured->fits, is_sure};
}

// Adds the tiling, and those that the probes cannot tell from it.
static void add_tilings(Surveyor *self, const Measured *measured) {
    Tiling tiling = measured->tiling;
    const double terms = terms_in(&measured->one);
    if (self->subject->signature.uses_block_z && self->survey.reads_c && measured->fits &&
        terms >= 1 && terms < (double)self->shape.k) {
        Tiling by_depth = tiling, by_count = tiling;
        by_depth.depth = (int)terms;
        by_count.slices = (int)CEIL_DIV(self->shape.k, by_depth.depth);
        add_tiling(self, measured, by_depth);
        add_tiling(self, measured, by_count);
    }
    add_tiling(self, measured, tiling);
    if (tiling.spread == SPREAD_COLUMNS_ROWS) {
        tiling.spread = SPREAD_ROWS_COLUMNS;
        add_tiling(self, measured, tiling);
    }
}

// One that has no bounds check writes as many rows as it is launched for.
static void note_fixed_size(Surveyor *self, const Footprint *print, int64_t rows) {
    Survey *survey = &self->survey;
    const int64_t n = self->shape.n, largest = largest_side(&self->subject->signature);
    const double terms = terms_in(print);
    survey->n = n;
    survey->k = survey->op == OP_ADD                           ? 1
                : terms >= 1 && terms <= (double)self->shape.k ? (int64_t)terms
                                                               : n;
    const bool is_a_side = largest == self->shape.m && largest != n * n &&
                           largest != n * survey->k && largest != survey->k;
    survey->m = rows && (rows < self->shape.m || is_a_side) ? rows : n;
}

static void survey_kernel(Surveyor *self) {
    measure_blocks(self);
    bool taken[BLOCK_LIMIT] = {0};
    for (int place = 0; place < self->measured_count; place++) {
        int best = -1;
        for (int i = 0; i < self->measured_count; i++)
            if (!taken[i] && merit(self, &self->measured[i]) >
                                 (best < 0 ? 0 : merit(self, &self->measured[best])))
                best = i;
        // One that leaves gaps cannot be right, and serves only to describe a fault.
        if (best < 0 || (place && !self->measured[best].fits))
            return;
        const Measured *measured = &self->measured[best];
        taken[best] = true;
        add_tilings(self, measured);
        if (!place && self->is_fixed)
            note_fixed_size(self, &measured->one,
                            measured->fits && !measured->tiling.spread ? measured->rows : 0);
    }
}

static void survey_function(Surveyor *self) {
    const Footprint all = get_acquainted(self, &(Tiling){.tile = function_tile(self->asked)});
    if (all.count && self->is_fixed)
        note_fixed_size(self, &all, all.last / self->shape.n + 1);
}

Survey survey_subject(const Workbench *bench, Subject *subject) {
    const Case *asked = &checkpoint()->asked;
    const UserLaunch *stated = &asked->launch;
    static Surveyor self;
    self = (Surveyor){asked, subject, &bench->machine->device,
                      .survey = {asked->problem.op, .shared_bytes = stated->shared_bytes}};
    const bool is_launched =
        stated->block.x && (asked->tile.m || stated->grid_rule == GRID_NUMBERS);
    if (!subject_is_inferred(subject) || (is_launched && !size_is_open(asked)))
        return self.survey;
    prober_open(&self.prober, bench, subject);
    if (suppose(&self, asked->problem.op) || (!asked->stated.op && suppose(&self, OP_ADD)))
        (subject->kind == SUBJECT_KERNEL ? survey_kernel : survey_function)(&self);
    prober_close(&self.prober);
    return self.survey;
}
