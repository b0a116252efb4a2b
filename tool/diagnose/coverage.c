// Where in C the trouble lies, and what the launch has to do with that.
#include "tool/diagnose/inquiry.h"

#include <inttypes.h>

enum { MAP_ROWS = 8, MAP_COLUMNS = 32 };

typedef struct {
    int64_t count;
    Position first, last;
} Box;

static int64_t box_size(const Box *box) {
    return (box->last.item - box->first.item + 1) * (box->last.row - box->first.row + 1) *
           (box->last.column - box->first.column + 1);
}

static Box bounding_box(const Inquiry *inquiry, bool unwritten) {
    const Problem *problem = inquiry->problem;
    Box box = {0, {problem->batch, problem->m, problem->n}, {0, 0, 0}};
    const uint8_t *mark = inquiry->marks;
    for (int64_t item = 0; item < problem->batch; item++)
        for (int64_t row = 0; row < problem->m; row++)
            for (int64_t column = 0; column < problem->n; column++) {
                if (!(*mark++ & MARK_UNWRITTEN) == unwritten)
                    continue;
                box.count++;
                box.first = (Position){MIN(box.first.item, item), MIN(box.first.row, row),
                                       MIN(box.first.column, column)};
                box.last = (Position){item, MAX(box.last.row, row), MAX(box.last.column, column)};
            }
    return box;
}

// Such as "rows 0-63 and columns 0-63", leaving out the sides that it spans.
static void describe_box(const Box *box, const Problem *problem, char *text, size_t size) {
    const struct {
        const char *name;
        int64_t first, last, size;
    } sides[] = {{"batch item", box->first.item, box->last.item, problem->batch},
                 {"row", box->first.row, box->last.row, problem->m},
                 {"column", box->first.column, box->last.column, problem->n}};
    *text = '\0';
    for (int i = 0; i < COUNT_OF(sides); i++) {
        const bool several = sides[i].last > sides[i].first;
        if (sides[i].last - sides[i].first + 1 == sides[i].size)
            continue;
        text_append(text, size, "%s%s%s %" PRId64, *text ? " and " : "", sides[i].name,
                    several ? "s" : "", sides[i].first);
        if (several)
            text_append(text, size, "-%" PRId64, sides[i].last);
    }
}

// What the grid would cover with a tile for each block, x running along rows or along columns.
typedef struct {
    int64_t rows, columns;
    Dim needed;
} Cover;

static Cover grid_cover(const Launch *launch, const Problem *problem, bool x_is_row) {
    const Dim grid = launch->how.grid, block = launch->how.block;
    Tile tile = launch->tile;
    if (tile.m * tile.n == (int)(block.x * block.y) && block.y > 1)
        tile = x_is_row ? (Tile){block.x, block.y, 0} : (Tile){block.y, block.x, 0};
    const unsigned down = CEIL_DIV(problem->m, tile.m), across = CEIL_DIV(problem->n, tile.n);
    return (Cover){(int64_t)tile.m * (x_is_row ? grid.x : grid.y),
                   (int64_t)tile.n * (x_is_row ? grid.y : grid.x),
                   {x_is_row ? down : across, x_is_row ? across : down, grid.z}};
}

static void suspect_grid(const Inquiry *inquiry, const Box *written) {
    const Launch *launch = &inquiry->subject->launch;
    const Problem *problem = inquiry->problem;
    for (int x_is_row = 0; x_is_row < 2 && launch->how.block.x; x_is_row++) {
        const Cover cover = grid_cover(launch, problem, x_is_row);
        if (MIN(cover.rows, problem->m) != written->last.row + 1 ||
            MIN(cover.columns, problem->n) != written->last.column + 1 ||
            (cover.rows >= problem->m && cover.columns >= problem->n))
            continue;
        char grid[48] = "", block[48] = "", needed[48] = "";
        dim_describe(launch->how.grid, grid, sizeof grid);
        dim_describe(launch->how.block, block, sizeof block);
        dim_describe(cover.needed, needed, sizeof needed);
        TEXT_SET(inquiry->findings->short_grid,
                 "the %s grid of %s blocks covers %" PRId64 "x%" PRId64 "%s; it needs %s", grid,
                 block, cover.rows, cover.columns,
                 x_is_row ? ", as the kernel takes x for the row" : "", needed);
        return;
    }
}

static const char *corner_cause(const Box *written, const Problem *problem, Tile tile) {
    const int64_t rows = written->last.row + 1, columns = written->last.column + 1;
    const bool short_rows = rows < problem->m, short_columns = columns < problem->n;
    if (!short_rows && !short_columns)
        return written->last.item ? "a bounds check or a loop over the batch that stops short"
                                  : "the kernel ignores the batch, which is on the grid's z";
    if ((short_rows && rows == problem->m - 1) || (short_columns && columns == problem->n - 1))
        return "a bounds check or a loop that stops one short";
    if ((short_rows && (rows == problem->n || rows == problem->k)) ||
        (short_columns && (columns == problem->m || columns == problem->k)))
        return "a bounds check against the wrong one of M, N and K";
    if ((short_rows && rows == tile.m) || (short_columns && columns == tile.n))
        return "blockIdx is missing from the row or the column, so all blocks compute the same "
               "tile";
    return "a block's offset, a bounds check or a count of tiles that falls short of the edge";
}

void describe_unwritten(const Inquiry *inquiry) {
    const Problem *problem = inquiry->problem;
    Findings *findings = inquiry->findings;
    const Box written = bounding_box(inquiry, false), unwritten = bounding_box(inquiry, true);
    char result[64], where[160];
    TEXT_SET(result, "the %" PRId64 "x%" PRId64 " result", problem->m, problem->n);
    if (!written.count) {
        note_evidence(findings, FAULT_UNWRITTEN, "nothing of %s was written", result);
        note_cause(findings, FAULT_UNWRITTEN,
                   "the store is missing or goes elsewhere, or a bounds check stops every thread");
    } else if (written.count == box_size(&written) && !written.first.row && !written.first.column) {
        describe_box(&written, problem, where, sizeof where);
        note_evidence(findings, FAULT_UNWRITTEN, "only %s of %s %s written", where, result,
                      strpbrk(where, "-") || strstr(where, " and ") ? "were" : "was");
        suspect_grid(inquiry, &written);
        note_cause(findings, FAULT_UNWRITTEN, "%s",
                   corner_cause(&written, problem, inquiry->subject->launch.tile));
    } else {
        describe_box(&unwritten, problem, where, sizeof where);
        note_evidence(findings, FAULT_UNWRITTEN,
                      "%" PRId64 " of the %" PRId64 " elements of C were never written%s%s",
                      unwritten.count, inquiry->elements,
                      !*where                                   ? ""
                      : unwritten.count == box_size(&unwritten) ? ": all of "
                                                                : ", within ",
                      where);
        note_cause(findings, FAULT_UNWRITTEN,
                   "the rule from a thread to its elements leaves gaps: check each thread's and "
                   "block's offset, and the conditions around the store");
    }
}

void suggest_stray_cause(const Subject *subject, const Problem *problem, Findings *findings) {
    const Launch *launch = &subject->launch;
    if (*findings->of[FAULT_OUT_OF_BOUNDS].cause)
        return;
    if (found(findings, FAULT_K_RANGE))
        note_cause(findings, FAULT_OUT_OF_BOUNDS, "the loop over k runs past K");
    else if (found(findings, FAULT_UNWRITTEN))
        note_cause(findings, FAULT_OUT_OF_BOUNDS,
                   "the row or the column is miscalculated, so the threads work beside the matrix");
    else if (subject->kind == SUBJECT_KERNEL &&
             (problem->m % launch->tile.m || problem->n % launch->tile.n))
        note_cause(
            findings, FAULT_OUT_OF_BOUNDS,
            "tiles of %dx%d overhang the %" PRId64 "x%" PRId64
            " result and a load or store lacks its bounds check, or a loop runs one step too far",
            launch->tile.m, launch->tile.n, problem->m, problem->n);
    else
        note_cause(findings, FAULT_OUT_OF_BOUNDS,
                   "a load or store lacks its bounds check, or an index is too large");
}

// A function's tiles cannot be seen, and are supposed to be of the largest usual size.
static bool only_edge_tiles_are_wrong(const Inquiry *inquiry) {
    const Problem *problem = inquiry->problem;
    const Tile tile =
        inquiry->subject->launch.how.block.x ? inquiry->subject->launch.tile : (Tile){32, 32, 0};
    if (!tile.m || tile.m > problem->m || tile.n > problem->n)
        return false;
    for (int64_t line = 0; line < problem->batch * problem->m; line++)
        for (int64_t column = 0; column < problem->n / tile.n * tile.n; column++)
            if (line % problem->m < problem->m / tile.m * tile.m &&
                inquiry->marks[line * problem->n + column])
                return false;
    return true;
}

// A missing barrier would strike every tile alike, so it is not the cause.
static void blame_edge_tiles(const Inquiry *inquiry) {
    Findings *findings = inquiry->findings;
    if (!inquiry->subject->uses_shared || inquiry->subject->kind == SUBJECT_BUILTIN ||
        found(findings, FAULT_UNWRITTEN) || found(findings, FAULT_OUT_OF_BOUNDS) ||
        !only_edge_tiles_are_wrong(inquiry))
        return;
    findings->only_edges = true;
    for (Fault fault = 0; fault < FAULT_COUNT; fault++)
        *findings->of[fault].cause = '\0';
    TEXT_SET(
        findings->map,
        "\n  Only the partial tiles at the edges are wrong. Their spare threads must not "
        "return early or skip the loop: they too fill the shared tiles and reach every barrier.");
}

void draw_map(const Inquiry *inquiry) {
    const Problem *problem = inquiry->problem;
    const int64_t height = CEIL_DIV(problem->m, MAP_ROWS),
                  width = CEIL_DIV(problem->n, MAP_COLUMNS);
    struct {
        int64_t all, bad, unwritten;
    } cells[MAP_ROWS][MAP_COLUMNS] = {0};
    int64_t first = 0;
    while (first < inquiry->elements && !inquiry->marks[first])
        first++;
    if (first == inquiry->elements)
        return;
    const int64_t item = first / (problem->m * problem->n);
    const uint8_t *mark = inquiry->marks + item * problem->m * problem->n;
    for (int64_t row = 0; row < problem->m; row++)
        for (int64_t column = 0; column < problem->n; column++, mark++) {
            cells[row / height][column / width].all++;
            cells[row / height][column / width].bad += *mark != 0;
            cells[row / height][column / width].unwritten += (*mark & MARK_UNWRITTEN) != 0;
        }
    Findings *findings = inquiry->findings;
    blame_edge_tiles(inquiry);
    TEXT_APPEND(findings->map, "\n  Map of C");
    if (problem->batch > 1)
        TEXT_APPEND(findings->map, "[%" PRId64 "]", item);
    TEXT_APPEND(findings->map,
                ", %" PRId64 "x%" PRId64
                " elements to a character (. right, x partly wrong, # mostly wrong, o unwritten):",
                height, width);
    for (int row = 0; row < MAP_ROWS && cells[row][0].all; row++) {
        TEXT_APPEND(findings->map, "\n    ");
        for (int column = 0; column < MAP_COLUMNS && cells[row][column].all; column++) {
            const int64_t all = cells[row][column].all, bad = cells[row][column].bad;
            TEXT_APPEND(findings->map, "%c",
                        !bad                                  ? '.'
                        : cells[row][column].unwritten == all ? 'o'
                        : 2 * bad > all                       ? '#'
                                                              : 'x');
        }
    }
}
