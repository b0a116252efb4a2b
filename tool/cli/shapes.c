#include "tool/cli/shapes.h"

#include "tool/cli/kind_options.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#define CALLS_LIMIT 1000000000000

// The first ones are read here, and the rest by the setter of the option that they stand for.
enum {
    IGNORED = -1,
    M,
    N,
    K,
    SIZE,
    BATCH,
    CALLS,
    TYPE,
    LAYOUT,
    TRANS_A,
    TRANS_B,
    NAME,
    OUT,
    GROUPS,
    SCALES
};

static const struct {
    const char *names; // without any space, dash or underscore
    bool is_whole;
    Setter *set;
} columns[] = {
    [M] = {"m", true, NULL},
    [N] = {"n", true, NULL},
    [K] = {"k", true, NULL},
    [SIZE] = {"size shape mxnxk mnk", false, NULL},
    [BATCH] = {"batch batches batchcount batchsize b", true, NULL},
    [CALLS] = {"calls count callcount ncalls numcalls repeat repeats frequency occurrences", true,
               NULL},
    [TYPE] = {"dtype type datatype precision", false, NULL},
    [LAYOUT] = {"layout trans transpose", false, NULL},
    [TRANS_A] = {"transa transposea at opa", false, NULL},
    [TRANS_B] = {"transb transposeb bt opb", false, NULL},
    [NAME] = {"name tag layer label layername", false, NULL},
    [OUT] = {"out outdtype outtype", false, NULL},
    [GROUPS] = {"groups experts numgroups", false, NULL},
    [SCALES] = {"scales scaling", false, NULL},
    {"order", false, set_order},
    {"epilogue", false, set_epilogue},
    {"alpha", false, set_alpha},
    {"beta", false, set_beta},
    {"lda", true, set_lda},
    {"ldb", true, set_ldb},
    {"ldc", true, set_ldc},
    {"stridea", true, set_stride_a},
    {"strideb", true, set_stride_b},
    {"stridec", true, set_stride_c},
    {"offseta", true, set_offset_a},
    {"offsetb", true, set_offset_b},
    {"offsetc", true, set_offset_c},
};

enum { COLUMN_COUNT = COUNT_OF(columns) };

// A remark in brackets, as in "M (tokens)", is no part of the name.
static int column_named(const char *cell) {
    char name[32] = "";
    for (size_t length = 0; *cell && !strchr("([", *cell) && length + 1 < sizeof name; cell++)
        if (!strchr(" -_#*`", *cell))
            name[length++] = *cell;
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (find_name(name, columns[column].names) >= 0)
            return column;
    return IGNORED;
}

static bool is_header(const Cells *cells) {
    unsigned found = 0;
    for (int i = 0; i < cells->count; i++) {
        const int column = column_named(cells->cells[i]);
        if (isdigit((unsigned char)*cells->cells[i]))
            return false;
        found |= column == IGNORED ? 0 : 1U << column;
    }
    const unsigned sides = 1U << M | 1U << N | 1U << K;
    return (found & sides) == sides || (found & (sides | 1U << SIZE)) == 1U << SIZE;
}

static int place_of(const Shapes *shapes, int column) {
    for (int i = 0; i < shapes->width; i++)
        if (shapes->columns[i] == column)
            return i;
    return -1;
}

static bool take_header(Shapes *shapes, char delimiter, Reason *why) {
    const Cells *cells = &shapes->cells;
    shapes->delimiter = delimiter;
    *shapes->ignored = '\0';
    for (shapes->width = 0; shapes->width < cells->count; shapes->width++) {
        const char *name = cells->cells[shapes->width];
        int column = column_named(name);
        const bool is_repeat = column != IGNORED && place_of(shapes, column) >= 0;
        if (is_repeat && column != NAME)
            return refuse(why, "'%.40s' means the same as an earlier column", name);
        column = is_repeat ? IGNORED : column;
        if (column == IGNORED && *name)
            TEXT_APPEND(shapes->ignored, "%s%s", *shapes->ignored ? ", " : "", name);
        shapes->columns[shapes->width] = column;
    }
    return true;
}

// A table may do without a header if it has nothing but sizes.
static void assume_header(Shapes *shapes, const char *line) {
    line += strspn(line, " \t");
    if (!isdigit((unsigned char)*line) || line[strspn(line, "0123456789kKxX,; \t")])
        return;
    const bool has_size = strpbrk(line, "xX");
    const char *mark = strpbrk(line, ",;\t");
    shapes->delimiter = *(mark ? mark : has_size ? "," : " ");
    shapes->width = has_size ? 1 : 3;
    for (int i = 0; i < shapes->width; i++)
        shapes->columns[i] = has_size ? SIZE : M + i;
}

// With a title's words as cells, any title that has "size" in it would pass for a header.
static char find_header(Shapes *shapes, const char *line) {
    for (const char *delimiter = ",;\t| "; *delimiter; delimiter++)
        if (cells_split(&shapes->cells, line, *delimiter) && is_header(&shapes->cells)) {
            bool knows_all = true;
            for (int i = 0; i < shapes->cells.count; i++)
                knows_all &=
                    column_named(shapes->cells.cells[i]) != IGNORED || !*shapes->cells.cells[i];
            if (*delimiter != ' ' || knows_all)
                return *delimiter;
        }
    return 0;
}

static bool read_size(char *cell, Problem *problem, Reason *why) {
    char *to = cell;
    for (const char *from = cell; *from; from++)
        if (*from != ' ')
            *to++ = *from;
    *to = '\0';
    uint64_t sides[3];
    const int count = parse_sides(cell, SIDE_LIMIT, sides, why);
    if (count == 2)
        return refuse(why, "'%.40s' is not N or MxNxK", cell);
    if (count) {
        problem->m = (int64_t)sides[0];
        problem->n = (int64_t)sides[count / 2];
        problem->k = (int64_t)sides[count - 1];
    }
    return count;
}

static bool read_side(const char *cell, int64_t *side, Reason *why) {
    uint64_t value;
    const bool read = parse_whole(cell, 1, SIDE_LIMIT, &value, why);
    *side = read ? (int64_t)value : 0;
    return read;
}

static bool read_transpose(const char *cell, bool *is_transposed, bool *is_conjugated,
                           Reason *why) {
    const int found = find_name(cell, "n t 0 1 false true no yes");
    *is_conjugated = !strcasecmp(cell, "c");
    *is_transposed = *is_conjugated || found % 2;
    return *is_conjugated || found >= 0 || refuse(why, "'%.40s' is not N, T or C", cell);
}

static void set_groups_of(Product *product, Problem *problem, Groups groups) {
    problem->groups = groups.count;
    product->group_sizes = groups.sizes;
}

// A type that we lack is no mistake in the table: the product is listed as one that cannot run.
static void read_type(const char *cell, Type *type, Product *product) {
    const char *dot = strrchr(cell, '.'); // as in torch.float16
    Reason why;
    if (!parse_type(dot ? dot + 1 : cell, type, &why))
        TEXT_SET(product->refusal, "no kernel takes the type '%.40s'", cell);
}

static bool read_cell(int column, char *cell, Settings *row, Product *product, Reason *why) {
    Problem *problem = &row->common.problem;
    product->stated.layout |= column == LAYOUT || column == TRANS_A || column == TRANS_B;
    switch (column) {
    case M:
    case N:
    case K:
        return read_side(cell,
                         column == M   ? &problem->m
                         : column == N ? &problem->n
                                       : &problem->k,
                         why);
    case SIZE:
        return read_size(cell, problem, why);
    case BATCH:
        product->stated.batch = true;
        return read_side(cell, &problem->batch, why);
    case CALLS:
        return parse_whole(cell, 0, CALLS_LIMIT, &product->calls, why);
    case TYPE:
    case OUT:
        product->stated.type |= column == TYPE;
        read_type(cell, column == TYPE ? &problem->type : &problem->out, product);
        return true;
    case LAYOUT: {
        int layout = 0;
        const bool read = parse_layout(cell, &layout, why);
        layout_apply(layout, problem);
        return read;
    }
    case GROUPS: {
        Groups groups = {0};
        const bool read = parse_groups(cell, &groups, why);
        set_groups_of(product, problem, groups);
        return read;
    }
    case SCALES:
        return parse_scaling(cell, &problem->scaling, why);
    case TRANS_A:
        return read_transpose(cell, &problem->a_transposed, &problem->a_conjugated, why);
    case TRANS_B:
        return read_transpose(cell, &problem->b_transposed, &problem->b_conjugated, why);
    case NAME:
        TEXT_SET(product->name, "%s", cell);
        return true;
    default:
        if (strchr(cell, ','))
            *strchr(cell, ',') = '.';
        return columns[column].set(row, cell, why);
    }
}

// A spreadsheet's total may add up the sizes too.
static bool is_total(const char *cell) {
    char label[16];
    TEXT_SET(label, "%.*s", (int)strcspn(cell, ":"), cell);
    return find_name(label, "total totals subtotal") >= 0 || !strcasecmp(label, "grand total");
}

// A note has words, if anything, where one of the sizes would be.
static bool holds_shape(const Shapes *shapes) {
    int filled = 0;
    for (int i = 0; i < MIN(shapes->cells.count, shapes->width); i++) {
        const char *cell = shapes->cells.cells[i];
        if (is_total(cell))
            return false;
        if (shapes->columns[i] != IGNORED && shapes->columns[i] <= SIZE)
            filled += isdigit((unsigned char)*cell) ? 2 : *cell != '\0';
    }
    return filled > 1;
}

static bool read_row(Shapes *shapes, Product *product, Reason *why) {
    const Cells *cells = &shapes->cells;
    Settings row = *shapes->defaults; // its lists are left alone
    Problem *problem = &row.common.problem;
    problem->out = row.out;
    if (row.axes[AXIS_GROUPS].count)
        set_groups_of(product, problem, LIST_AT(&row.axes[AXIS_GROUPS], Groups, 0));
    if (row.axes[AXIS_SCALING].count)
        problem->scaling = LIST_AT(&row.axes[AXIS_SCALING], Scaling, 0);
    product->calls = 1;
    for (int i = shapes->width; i < cells->count; i++)
        if (*cells->cells[i])
            return refuse(why, "it has %d cells, but the table has %d columns", i + 1,
                          shapes->width);
    for (int i = 0; i < MIN(cells->count, shapes->width); i++) {
        const int column = shapes->columns[i];
        char *cell = cells->cells[i];
        Reason cause;
        if (column == IGNORED || !*cell || (column == SIZE && place_of(shapes, M) >= 0))
            continue;
        if ((columns[column].is_whole &&
             !cell_make_whole(cell, shapes->delimiter == ';', &cause)) ||
            !read_cell(column, cell, &row, product, &cause))
            return refuse(why, "%.*s: %s", (int)strcspn(columns[column].names, " "),
                          columns[column].names, cause.text);
    }
    if (!problem->m || !problem->n || !problem->k)
        return refuse(why, "%s is missing", !problem->m ? "m" : !problem->n ? "n" : "k");
    product->problem = *problem;
    if (*product->refusal) {
        const Product asked = *product;
        *product = (Product){.calls = asked.calls};
        TEXT_SET(product->refusal, "%" PRId64 "x%" PRId64 "x%" PRId64 ": %s", problem->m,
                 problem->n, problem->k, asked.refusal);
    }
    return true;
}

bool shapes_read_line(Shapes *shapes, Lines *lines, Product *product, Reason *why) {
    const char *line = lines->text;
    *product = (Product){0};
    if (!line[strspn(line, " \t-=+:|,;")]) // blank, or a ruled line
        return true;
    const bool is_comment = line[strspn(line, " \t")] == '#';
    const char *words = line + strspn(line, "# ");
    const char delimiter = is_comment && shapes->delimiter
                               ? '\0'
                               : find_header(shapes, is_comment && line[1] == ' ' ? words : line);
    if (delimiter)
        return take_header(shapes, delimiter, why);
    if (is_comment)
        return true;
    if (!shapes->has_started && !shapes->delimiter)
        assume_header(shapes, line);
    shapes->has_started = true;
    if (!shapes->delimiter)
        return true;
    while (!cells_split(&shapes->cells, line, shapes->delimiter))
        if (!lines_continue(lines, why))
            return false;
    return !holds_shape(shapes) || read_row(shapes, product, why);
}
