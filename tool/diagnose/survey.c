#include "tool/diagnose/survey.h"

#include "tool/diagnose/candidates.h"
#include "tool/diagnose/surveyor.h"
#include "tool/user/hints.h"
#include "tool/user/orders.h"

// All of a probe's sides are equal, so that their order cannot matter. A kernel's holds three of
// the largest tiles, and no run of threads ends just where a row does.
#define KERNEL_PROBE_SIDE 768
#define FUNCTION_PROBE_SIDE 256
#define SERIAL_PROBE_SIDE 96
#define FIXED_SIDE_LIMIT 8192
#define UNHINTED_FIXED_SIDE 4096
// A constant that is no larger is taken for a tile.
#define LARGEST_TILE_CONSTANT 32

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
        candidate_note_arrays(&arrays, &first, signature);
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
    // Four threads cannot overlap in a tiny matrix, as those of a larger block would.
    if (signature->uses_thread_y && !self->subject->uses_shared) {
        const Tiling four = plain_tiling(signature, (Dim){2, 2, 1}, (Tile){0}, GRID_COLS);
        const Footprint corner = probe_blocks(self, &four, 1, 1, PROBE_PLAIN);
        if (corner.count == 4 && !corner.first &&
            (corner.last == 3 || corner.second_run == corner.last - 1))
            return corner.last - 1;
    }
    // A run of threads takes many blocks to reach the second row.
    for (unsigned blocks = 1; self->survey.op == OP_GEMM && blocks <= FIXED_SIDE_LIMIT;
         blocks *= 4) {
        const Footprint rows = probe_blocks(
            self, tiling, blocks, signature->uses_block_y ? MIN(blocks, 2) : 1, PROBE_VARIED_B);
        if (rows.period)
            return rows.period;
        if (!rows.count || !signature->uses_block_x || rows.last > 2 * self->shape.n)
            break;
    }
    if (one->second_run)
        return one->second_run - one->first;
    const int64_t root = llround(sqrt((double)one->count));
    if (self->subject->kind == SUBJECT_FUNCTION && root * root == one->count)
        return root;
    return largest_side(signature) ? largest_side(signature) : self->shape.n;
}

static bool takes_size_from_grid(Surveyor *self, const Tiling *tiling, const Footprint *one) {
    const Signature *signature = &self->subject->signature;
    return signature->uses_grid_dim && signature->uses_block_y &&
           largest_side(signature) <= LARGEST_TILE_CONSTANT &&
           probe_blocks(self, tiling, 2, 2, PROBE_PLAIN).count == 4 * one->count;
}

Footprint get_acquainted(Surveyor *self, const Tiling *tiling) {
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
    if (self->is_fixed && takes_size_from_grid(self, tiling, &one))
        self->survey.is_sized_by_grid = true;
    else if (self->is_fixed)
        self->shape.n = self->prober.pitch = MIN(fixed_pitch(self, tiling, &one), self->shape.m);
    return one;
}

// One that has no bounds check writes as many rows as it is launched for.
void note_fixed_size(Surveyor *self, const Footprint *print, int64_t rows) {
    Survey *survey = &self->survey;
    const int64_t n = self->shape.n, largest = largest_side(&self->subject->signature);
    const double terms = footprint_terms(print);
    survey->n = n;
    survey->k = survey->op == OP_ADD                           ? 1
                : terms >= 1 && terms <= (double)self->shape.k ? (int64_t)terms
                                                               : n;
    const bool is_a_side = largest == self->shape.m && largest != n * n &&
                           largest != n * survey->k && largest != survey->k;
    survey->m = rows && (rows < self->shape.m || is_a_side) ? rows : n;
}

// Three structs that hold their own elements fit only one product, unless they have room to spare.
static void heed_element_counts(Surveyor *self, int64_t written) {
    const Arguments arguments = arguments_of(self->args);
    double counts[OPERAND_COUNT] = {0};
    for (int i = 0; i < arguments.count; i++)
        if (arguments.list[i].word < WORD_AB)
            counts[arguments.list[i].word] = self->subject->signature.fields[i].elements;
    const double k = sqrt(counts[OPERAND_A] * counts[OPERAND_B] / counts[OPERAND_C]);
    if (self->survey.op != OP_GEMM || (double)written < counts[OPERAND_C] || !(k >= 1) ||
        fmod(k, 1) != 0 || fmod(counts[OPERAND_A], k) != 0 || fmod(counts[OPERAND_B], k) != 0)
        return;
    self->survey.m = (int64_t)(counts[OPERAND_A] / k);
    self->survey.n = (int64_t)(counts[OPERAND_B] / k);
    self->survey.k = (int64_t)k;
}

static void survey_function(Surveyor *self) {
    const Footprint all = get_acquainted(self, &(Tiling){.tile = function_tile(self->asked)});
    if (!all.count || !self->is_fixed)
        return;
    note_fixed_size(self, &all, all.last / self->shape.n + 1);
    heed_element_counts(self, all.count);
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
