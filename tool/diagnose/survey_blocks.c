// Tries blocks on a kernel until one shares out C with no gaps and sums every term.
#include "tool/diagnose/surveyor.h"

#define DEATH_LIMIT 6

// Whether every element that a block writes has all its terms.
static bool is_complete(const Surveyor *self, const Measured *measured) {
    const Footprint *one = &measured->one;
    if (self->survey.op == OP_ADD)
        return one->uniform && one->value == PROBE_A + PROBE_B;
    return one->uniform &&
           footprint_terms(one) == (double)(self->is_fixed ? self->shape.n : self->shape.k);
}

// Whether the kernel itself points to the block. One that sizes all by its block suits any.
static bool is_hinted(const Surveyor *self, const Measured *measured) {
    const Signature *signature = &self->subject->signature;
    return block_is_hinted(&self->blocks, measured->tiling.block) ||
           (measured->fits && signature->uses_block_dim && signature->has_dynamic_shared &&
            !self->subject->static_shared);
}

// Whether no other block can do better. To go on could find one so small that it hides a race.
static bool is_settled(const Surveyor *self, const Measured *measured) {
    const Dim block = measured->tiling.block;
    const bool hinted = is_hinted(self, measured), finite = measured->one.finite;
    const bool each_has_an_element = measured->one.count >= (int64_t)block.x * block.y;
    const bool may_need_more =
        self->subject->signature.uses_block_dim && self->subject->uses_shared;
    return measured->fits && (is_complete(self, measured) || (hinted && finite) ||
                              (each_has_an_element && !may_need_more && (hinted || finite)));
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

static Tiling start_tiling(const Surveyor *self, int index) {
    Tiling start =
        plain_tiling(&self->subject->signature, self->blocks.list[index], (Tile){0}, GRID_COLS);
    start.shared_bytes = self->survey.shared_bytes;
    return start;
}

static Measured measure_block(Surveyor *self, int index, bool *acquainted) {
    const bool is_stated = self->asked->launch.block.x;
    if (!*acquainted) {
        const Tiling start = start_tiling(self, index);
        const Footprint one = get_acquainted(self, &start);
        if (!one.count || self->survey.is_sized_by_grid)
            return (Measured){start, .failure = one.attempt};
        *acquainted = true;
        if (self->is_fixed && !is_stated)
            self->blocks = usual_blocks(self->subject, self->shape.n);
    }
    Blocks unused = self->blocks;
    return measure_tiling(&self->prober, self->args, start_tiling(self, index), &self->shape,
                          self->is_fixed, is_stated ? &unused : &self->blocks, index + 1);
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
        if (is_settled(self, &measured) || self->survey.is_sized_by_grid)
            return;
    }
}

static int merit(const Surveyor *self, const Measured *measured) {
    if (!measured->one.count)
        return 0;
    return 1 + is_hinted(self, measured) + 2 * measured->one.finite +
           2 * is_complete(self, measured) + 8 * measured->fits + 16 * is_settled(self, measured);
}

// Whether a failure under that block is the kernel's own.
static bool is_sure(const Surveyor *self, const Measured *measured) {
    const Subject *subject = self->subject;
    if (subject->signature.uses_thread_z && !subject->signature.uses_block_dim)
        return false;
    if (is_hinted(self, measured))
        return true;
    if (!subject->signature.uses_block_dim)
        return measured->fits || is_complete(self, measured);
    return !subject->uses_shared || (measured->fits && measured->one.finite);
}

static void add_tiling(Surveyor *self, const Measured *measured, Tiling tiling) {
    if (self->shape.column_major != self->asked->problem.column_major)
        tiling = tiling_transposed(tiling);
    if (self->survey.count < TILING_LIMIT)
        self->survey.tilings[self->survey.count++] =
            (SurveyedTiling){tiling, is_sure(self, measured)};
}

// Adds the tiling, and those that the probes cannot tell from it.
static void add_tilings(Surveyor *self, const Measured *measured) {
    Tiling tiling = measured->tiling;
    const double terms = footprint_terms(&measured->one);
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

void survey_kernel(Surveyor *self) {
    measure_blocks(self);
    self->survey.tile_side =
        self->subject->signature.uses_thread_y ? (int)self->blocks.hinted[1].x : 0;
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
