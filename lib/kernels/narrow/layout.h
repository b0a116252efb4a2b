// The rules that `skinny` and `tiny` share with their planner: how a window lies in shared memory,
// and how workers read it. Sizes are in elements.
//
// A window is the part of an operand that a block holds in shared memory: some items of the batch,
// some lines of each (rows as stored), and a run of each line. Every element keeps its place within
// a 16-byte chunk, since the window's pitches equal the operand's modulo a chunk. So a window moves
// in whole, aligned chunks however it is aligned, and misalignment costs shared memory alone.
#pragma once

#include "lib/base/portable.h"

// An operand in global memory.
typedef struct {
    int bytes; // of an element
    int64_t length, ld, stride;
    int base_align;  // of its first element, up to a 32-byte sector
    bool is_written; // or else only read
} Stream;

// What moves as one unbroken segment of a window.
typedef enum { SEGMENT_LINE, SEGMENT_ITEM, SEGMENT_WINDOW } Segment;

typedef struct {
    int bytes, chunk;
    int items, lines, run; // `lines` counts one item's
    int align;             // every line starts on a multiple of this, up to a chunk
    bool is_in_chunks;     // every line also ends with a chunk, even at the operand's edge
    bool is_in_sectors;    // lines start on multiples of 32 bytes, and whole ones end so
    int gap_limit;         // the widest gap between lines or items that moves along with them

    int pitch, item_pitch;
    // Against bank conflicts, a swizzle above 0 permutes the chunks of an aligned line: copies into
    // padded lines are slower.
    int swizzle;
    // Elements keep their place within this many. Loads from the L2 are half as fast again if that
    // is a sector.
    int grain;
    Segment segment;
    int segments, segment_length;
    int segment_chunks,
        segment_pieces; // pieces of `align` elements, for chunks it only partly fills
    int space;
} WindowLayout;

// The largest power of two that divides `number`, up to `limit`, which is one too.
RULE int shared_power(int64_t number, int limit) {
    return (int)((number | limit) & -(number | limit));
}

// The most chunks that `length` elements can touch.
RULE int chunks_touched(WindowLayout window, int length) {
    return (length + 2 * window.chunk - window.align - 1) * window.bytes >> 4;
}

// The least number from `least` up that equals `step` modulo `grain`.
RULE int congruent(int least, int64_t step, int grain) {
    return least + (int)((step - least) & (grain - 1));
}

// All of a window's layout that does not depend on its pitch. One item serves for a shared operand.
// Reading through a small gap costs less than starting another misaligned segment.
RULE WindowLayout window_over(Stream stream, bool skips_gaps, int items, int lines, int run) {
    WindowLayout window = {0};
    const int64_t steps = stream.ld | stream.stride | stream.base_align | run;
    window.bytes = stream.bytes;
    window.chunk = 16 / stream.bytes;
    window.items = stream.stride ? items : 1;
    window.lines = lines;
    window.run = run;
    window.align = shared_power(steps | (stream.is_written ? stream.length : 0), window.chunk);
    window.is_in_chunks = shared_power(steps | stream.length, window.chunk) == window.chunk;
    window.is_in_sectors =
        window.align == window.chunk && shared_power(steps, 2 * window.chunk) > window.chunk;
    window.gap_limit = skips_gaps || window.is_in_chunks ? 0 : window.chunk;
    return window;
}

// Whether whole lines may move as one segment.
RULE bool lines_may_join(Stream stream, WindowLayout window) {
    return window.run == stream.length && stream.ld <= stream.length + window.gap_limit;
}

// The least pitch at which no two lines share a chunk, and each keeps its place in a sector.
RULE int pitch_apart(Stream stream, WindowLayout window) {
    return congruent(chunks_touched(window, window.run) * window.chunk, stream.ld,
                     2 * window.chunk);
}

// Completes the layout. The pitch is the leading dimension of lines that join, or else
// pitch_apart() and some chunks more.
RULE WindowLayout window_with(Stream stream, WindowLayout window, int pitch, int swizzle) {
    const int chunk = window.chunk, item_length = (window.lines - 1) * pitch + window.run;
    const int64_t gap = stream.stride - (int64_t)window.lines * pitch;
    window.pitch = pitch;
    window.swizzle = swizzle;
    window.grain = swizzle || (pitch - stream.ld) & chunk ? chunk : 2 * chunk;
    if (swizzle || pitch != stream.ld || !lines_may_join(stream, window)) {
        window.segment = SEGMENT_LINE;
        window.item_pitch = congruent(window.lines * pitch, stream.stride, window.grain);
        window.segments = window.items * window.lines;
        window.segment_length = window.run;
    } else if (window.items > 1 && gap > window.gap_limit) {
        window.segment = SEGMENT_ITEM;
        window.item_pitch =
            congruent(chunks_touched(window, item_length) * chunk, stream.stride, window.grain);
        window.segments = window.items;
        window.segment_length = item_length;
    } else {
        window.segment = SEGMENT_WINDOW;
        window.item_pitch = window.items > 1 ? (int)stream.stride : 0;
        window.segments = 1;
        window.segment_length = (window.items - 1) * window.item_pitch + item_length;
    }
    window.segment_chunks = chunks_touched(window, window.segment_length);
    window.segment_pieces = 0;
    if (stream.is_written && window.align < chunk) {
        // A short segment is little but its two ends.
        window.segment_pieces = MIN(window.segment_length, 2 * chunk) / window.align;
        window.segment_chunks *= window.segment_length > 2 * chunk;
    }
    // A misaligned window starts late, and its last word is read with the next.
    const int used = (window.items - 1) * window.item_pitch + window.lines * pitch +
                     (window.is_in_sectors ? 0 : 3 * chunk);
    window.space = (used + 8 * chunk - 1) & -8 * chunk;
    return window;
}

// A block's shared memory, in bytes from its start.
typedef struct {
    int b, stage; // a stage is a window of A, and from `b` one of B
    int staged;   // the copies of C's window
    int scratch;  // 16 bytes for each warp, if they measure the range of f32
    int bias, bytes;
} SharedLayout;

// C is staged over the stages, unless some workers may still be reading them.
RULE SharedLayout shared_layout(bool keeps_stages, int stages, WindowLayout a, WindowLayout b,
                                int staged_bytes, int measuring_threads, int bias_bytes) {
    SharedLayout shared = {0};
    shared.b = a.space * a.bytes;
    shared.stage = shared.b + b.space * b.bytes;
    shared.staged = keeps_stages ? stages * shared.stage : 0;
    shared.scratch = MAX(stages * shared.stage, shared.staged + staged_bytes);
    shared.bias = shared.scratch + measuring_threads / 2;
    shared.bytes = shared.bias + bias_bytes;
    return shared;
}

// A swizzle permutes chunks within this many elements.
RULE int swizzle_span(int pitch, int chunk) {
    return shared_power(pitch, 8 * chunk);
}

// What a swizzle above 0 takes the exclusive or of a line's columns with.
RULE int swizzle_key(int line, int swizzle, int chunk, int span) {
    return (2 * line >> (swizzle - 1)) * chunk & (span - 1);
}

// ldmatrix transposes pairs of bytes, which leaves a lane two neighbouring sides of a warp's
// `part`.
RULE bool sides_interleave(WindowLayout window, bool k_major, int part) {
    return window.align == 16 && !k_major && part % 16 == 0;
}

// Whether a warp reads its fragments with ldmatrix.
RULE bool reads_matrices(WindowLayout window, bool k_major, int part) {
    return sides_interleave(window, k_major, part) ||
           (window.align == window.chunk && (k_major ? window.chunk >= 4 : window.chunk == 8));
}

// The elements of one load by a thread that takes `part` sides, and `slice` of K, at once.
RULE int thread_load_width(WindowLayout window, bool k_major, int part, int slice) {
    return shared_power(k_major ? slice : part, window.align);
}

// How many workers that share elements of C add them up by shuffles: the threads of one warp. Each
// such group then stages a copy of the tile.
RULE int merged_workers(bool tensor, int ways_across, int ways_k) {
    return tensor ? 1 : MAX(MIN(32 / ways_across, ways_k), 1);
}

// Whether a tile is staged as C's own elements, with nothing left to add, and not as sums.
RULE bool stages_results(int copies, int splits, bool reads_c) {
    return copies * splits == 1 && !reads_c;
}

// How many k-steps are loaded ahead. A stage that is used again must stay free while it is read.
RULE int steps_ahead(int64_t steps, int stages) {
    return stages - (steps > stages);
}
