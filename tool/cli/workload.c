#include "tool/cli/workload.h"

#include "tool/base/notice.h"
#include "tool/base/watch.h"
#include "tool/cli/cublas_log.h"
#include "tool/cli/kind_options.h"
#include "tool/cli/shapes.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

typedef struct {
    Workload *workload;
    Shapes shapes;
} Reading;

bool workload_check_options(const Settings *settings, Reason *why) {
    const List *axes = settings->axes, *tiles = &axes[AXIS_TILE];
    const char *option = settings->traces ? "--trace" : "--workload";
    const char *rival = settings->traces && settings->workload_path ? "--workload"
                        : settings->cases_path                      ? "--cases"
                        : axes[AXIS_SIZE].count                     ? "--size"
                        : settings->common.problem.op == OP_ADD     ? "--op add"
                        : *settings->common.input_paths[OPERAND_A]  ? "--input-a"
                        : *settings->common.input_paths[OPERAND_B]  ? "--input-b"
                                                                    : NULL;
    if (rival)
        return refuse(why, "%s: it gives the products, so it cannot go with %s", option, rival);
    if (axes[AXIS_LAYOUT].count > 1 || axes[AXIS_BATCH].count > 1 || axes[AXIS_GROUPS].count > 1 ||
        axes[AXIS_SCALING].count > 1 || axes[AXIS_SUM].count > 1 || tiles->count > 1 ||
        (tiles->count && LIST_AT(tiles, TileChoice, 0).rule == TILE_ALL))
        return refuse(why, "%s: its totals leave room for lists of kernels and types only", option);
    return !settings->traces || settings->command ||
           refuse(why, "--trace: it needs a command, as in --trace -- python3 train.py");
}

typedef struct {
    double problem[17], storage[OPERAND_COUNT][4];
} Key;

static Key key_of(const Product *product) {
    const Problem *p = &product->problem;
    Key key = {.problem = {(double)p->m, (double)p->n, (double)p->k, (double)p->batch, p->type,
                           p->out, layout_of(p), p->column_major, p->alpha, p->beta, p->alpha_imag,
                           p->beta_imag, p->groups, p->scaling, p->narrow_sums, p->epilogue,
                           product->stated.type}};
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const Storage storage = p->storage[operand];
        const double fields[] = {(double)storage.ld, (double)storage.stride, storage.shared,
                                 storage.offset};
        memcpy(key.storage[operand], fields, sizeof fields);
    }
    return key;
}

// Any order will do for the tree, so long as equal products are equal in it.
static int compare_products(const void *left, const void *right) {
    const Product *a = left, *b = right;
    const Key keys[] = {key_of(a), key_of(b)};
    int order = memcmp((const char *)&keys[0], (const char *)&keys[1], sizeof(Key));
    order = order ? order : !a->group_sizes - !b->group_sizes;
    if (!order && a->group_sizes)
        order = memcmp(a->group_sizes, b->group_sizes, a->problem.groups * sizeof *a->group_sizes);
    order = order ? order : strcmp(a->left_out, b->left_out);
    return order ? order : strcmp(a->refusal, b->refusal);
}

static void merge_names(Product *into, const char *name) {
    if (strstr(into->name, name) || strstr(into->name, ", ..."))
        return;
    const bool fits = strlen(into->name) + strlen(name) + strlen(", , ...") < sizeof into->name;
    TEXT_APPEND(into->name, "%s%s", *into->name ? ", " : "", fits || !*into->name ? name : "...");
}

static bool add_product(Workload *workload, const Product *product, Reason *why) {
    Product **found = tfind(product, &workload->tree, compare_products);
    if (found) {
        (*found)->calls += product->calls;
        merge_names(*found, product->name);
        return true;
    }
    if (workload->products.count == CASE_LIMIT)
        return refuse(why, "there are more than %d different products, the limit", CASE_LIMIT);
    Product *kept = memcpy(allocate(sizeof *product), product, sizeof *product);
    LIST_ADD(&workload->products, Product *) = kept;
    if (!tsearch(kept, &workload->tree, compare_products))
        machine_failed("out of host memory");
    return true;
}

// So that an empty cell and one that spells the default out make the same product.
static void fill_in(Product *product, const Settings *defaults) {
    const List *axes = defaults->axes;
    Problem *problem = &product->problem;
    if (!product->stated.batch)
        problem->batch =
            axes[AXIS_BATCH].count ? (int64_t)LIST_AT(&axes[AXIS_BATCH], uint64_t, 0) : 1;
    if (!product->stated.layout && axes[AXIS_LAYOUT].count)
        layout_apply(LIST_AT(&axes[AXIS_LAYOUT], int, 0), problem);
    if (!product->stated.type && axes[AXIS_TYPE].count <= 1) {
        problem->type = axes[AXIS_TYPE].count ? LIST_AT(&axes[AXIS_TYPE], Type, 0)
                        : problem->scaling    ? TYPE_E4M3
                        : axes[AXIS_SUM].count && LIST_AT(&axes[AXIS_SUM], Type, 0) == TYPE_F16
                            ? TYPE_F16
                            : TYPE_F32;
        product->stated.type = true;
    }
}

// A log may lie among all else that its program printed.
static bool take_line(Lines *lines, void *context, Reason *why) {
    Reading *reading = context;
    Workload *workload = reading->workload;
    Product product;
    workload->is_log = workload->is_log || log_has_written(lines->text);
    if (workload->is_log)
        return !log_read_product(lines->text, &product) || add_product(workload, &product, why);
    if (!shapes_read_line(&reading->shapes, lines, &product, why))
        return false;
    fill_in(&product, reading->shapes.defaults);
    return !product.calls || add_product(workload, &product, why);
}

bool workload_read(Workload *workload, const char *path, const Settings *defaults, Reason *why) {
    Reading *reading = allocate(sizeof *reading);
    reading->workload = workload;
    reading->shapes.defaults = defaults;
    const bool read = lines_read(path, take_line, reading, why);
    TEXT_SET(workload->ignored, "%s", reading->shapes.ignored);
    free(reading);
    return read;
}

#define ONLY(Item, ...) ((List){.items = (Item[]){__VA_ARGS__}, .count = 1})

static bool add_jobs(const Product *product, bool is_logged, const Settings *defaults, Sweep *sweep,
                     Reason *why) {
    const Problem *problem = &product->problem;
    const List type = ONLY(Type, problem->type);
    Settings settings = *defaults; // it borrows its lists
    settings.common.problem = *problem;
    settings.out = problem->out;
    settings.axes[AXIS_TYPE] = product->stated.type ? type : defaults->axes[AXIS_TYPE];
    settings.axes[AXIS_SIZE] = ONLY(Size, {3, {problem->m, problem->n, problem->k}});
    settings.axes[AXIS_BATCH] = ONLY(uint64_t, problem->batch);
    settings.axes[AXIS_LAYOUT] = ONLY(int, layout_of(problem));
    settings.axes[AXIS_GROUPS] = ONLY(Groups, {problem->groups, product->group_sizes});
    settings.axes[AXIS_SCALING] = ONLY(Scaling, problem->scaling);
    if (is_logged)
        settings.axes[AXIS_SUM] = (List){0};
    Stated *stated = &settings.common.stated;
    stated->op = stated->alpha = stated->beta = stated->order = stated->storage = true;
    if (*product->name)
        TEXT_SET(settings.common.tag, "%s", product->name);
    const int first = sweep->jobs.count;
    if (!sweep_add(sweep, &settings, why)) {
        sweep->jobs.count = first;
        return false;
    }
    for (int i = first; i < sweep->jobs.count; i++) {
        Job *job = &LIST_AT(&sweep->jobs, Job, i);
        job->calls = product->calls;
        job->left_out = *product->left_out ? product->left_out : NULL;
        job->is_one_of_types = !product->stated.type;
    }
    return true;
}

static void advise(const Workload *workload, const Settings *defaults, Reason *advice) {
    const Stated stated = defaults->common.stated;
    const List *axes = defaults->axes;
    if (*workload->ignored)
        TEXT_SET(advice->text, "these columns of the table are ignored: %s", workload->ignored);
    if (workload->is_log &&
        (axes[AXIS_TYPE].count || axes[AXIS_LAYOUT].count || axes[AXIS_BATCH].count ||
         axes[AXIS_GROUPS].count || axes[AXIS_SCALING].count || axes[AXIS_SUM].count ||
         defaults->out != TYPE_COUNT || stated.alpha || stated.beta || stated.order ||
         stated.storage || defaults->common.problem.epilogue))
        TEXT_SET(advice->text,
                 "a log describes its products in full, so the options for their "
                 "type, layout, batch, groups, scales, epilogue and storage are ignored");
    blank_controls(advice->text);
}

bool workload_add_jobs(Workload *workload, const Settings *defaults, Sweep *sweep, Reason *why) {
    const List *products = &workload->products;
    if (!products->count)
        return refuse(why, "no product was found; it takes a table with columns m, n and k, or a "
                           "log made with CUBLASLT_LOG_LEVEL=2");
    const double each = (double)MAX(defaults->axes[AXIS_KERNEL].count, 1) *
                        (workload->is_log ? 1 : MAX(defaults->axes[AXIS_TYPE].count, 1));
    if (!sweep_has_room(&sweep->jobs, each * products->count, why))
        return false;
    for (int i = 0; i < products->count; i++) {
        Product *product = LIST_AT(products, Product *, i);
        const Problem *problem = &product->problem;
        Reason cause;
        if (!*product->refusal && !add_jobs(product, workload->is_log, defaults, sweep, &cause))
            TEXT_SET(product->refusal, "%" PRId64 "x%" PRId64 "x%" PRId64 ": %s", problem->m,
                     problem->n, problem->k, cause.text);
        blank_controls(product->refusal);
    }
    advise(workload, defaults, &sweep->advice);
    return sweep->jobs.count || refuse(why, "none of its %d products can run; the first is %s",
                                       products->count, LIST_AT(products, Product *, 0)->refusal);
}

void workload_print_refused(const Workload *workload) {
    const char *heading = "\nThese cannot run, so they have no row and are in no total:\n";
    for (int i = 0; i < workload->products.count; i++) {
        const Product *product = LIST_AT(&workload->products, Product *, i);
        if (!*product->refusal)
            continue;
        fprintf(stderr, "%s  %s (calls: %" PRIu64 ")\n", heading, product->refusal, product->calls);
        heading = "";
    }
}

void workload_free(Workload *workload) {
    tdestroy(workload->tree, free);
    free(workload->products.items);
}
