// The options that take lists.
#include "tool/cli/settings.h"

#include "tool/base/watch.h"
#include "tool/cli/bench.h"
#include "tool/measure/builtin.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const size_t item_bytes[AXIS_COUNT] = {[AXIS_TYPE] = sizeof(Type),
                                              [AXIS_LAYOUT] = sizeof(int),
                                              [AXIS_BATCH] = sizeof(uint64_t),
                                              [AXIS_SIZE] = sizeof(Size),
                                              [AXIS_KERNEL] = sizeof(KernelChoice),
                                              [AXIS_TILE] = sizeof(TileChoice),
                                              [AXIS_SUM] = sizeof(Type),
                                              [AXIS_SCALING] = sizeof(Scaling),
                                              [AXIS_GROUPS] = sizeof(Groups)};

Settings settings_copy(const Settings *settings) {
    Settings copy = *settings;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        List *list = &copy.axes[axis];
        const size_t bytes = list->capacity * item_bytes[axis];
        if (list->items)
            list->items = memcpy(allocate(bytes), list->items, bytes);
    }
    return copy;
}

void settings_free(Settings *settings) {
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        free(settings->axes[axis].items);
}

// As with any option, a later list replaces an earlier one.
static List *emptied(Settings *settings, Axis axis) {
    settings->axes[axis].count = 0;
    return &settings->axes[axis];
}

bool set_sizes(Settings *settings, const char *text, Reason *why) {
    settings->size_advice = (Reason){0};
    advise_on_sizes(text, &settings->size_advice);
    return parse_items(text, parse_sizes, emptied(settings, AXIS_SIZE), why);
}

static bool add_type(const char *text, List *types, Reason *why) {
    Type *type = &LIST_ADD(types, Type);
    return parse_type(text, type, why) &&
           (*type != TYPE_FOLD8 || refuse(why, "fold8 is only an output: -d u8 --out fold8"));
}

bool set_types(Settings *settings, const char *text, Reason *why) {
    return parse_items(text, add_type, emptied(settings, AXIS_TYPE), why);
}

static bool add_layout(const char *text, List *layouts, Reason *why) {
    return parse_layout(text, &LIST_ADD(layouts, int), why);
}

bool set_layouts(Settings *settings, const char *text, Reason *why) {
    return parse_items(text, add_layout, emptied(settings, AXIS_LAYOUT), why);
}

static bool add_sum(const char *text, List *types, Reason *why) {
    return parse_type(text, &LIST_ADD(types, Type), why);
}

bool set_sums(Settings *settings, const char *text, Reason *why) {
    return parse_items(text, add_sum, emptied(settings, AXIS_SUM), why);
}

static bool add_scaling(const char *text, List *scalings, Reason *why) {
    return parse_scaling(text, &LIST_ADD(scalings, Scaling), why);
}

bool set_scalings(Settings *settings, const char *text, Reason *why) {
    return parse_items(text, add_scaling, emptied(settings, AXIS_SCALING), why);
}

static bool add_groups(const char *text, List *groups, Reason *why) {
    return parse_groups(text, &LIST_ADD(groups, Groups), why);
}

bool set_groups(Settings *settings, const char *text, Reason *why) {
    return parse_items(text, add_groups, emptied(settings, AXIS_GROUPS), why);
}

static bool add_batch(const char *text, List *batches, Reason *why) {
    return parse_whole(text, 1, SIDE_LIMIT, &LIST_ADD(batches, uint64_t), why);
}

bool set_batches(Settings *settings, const char *text, Reason *why) {
    return parse_items(text, add_batch, emptied(settings, AXIS_BATCH), why);
}

static bool add_tile(const char *text, List *tiles, Reason *why) {
    TileChoice *choice = &LIST_ADD(tiles, TileChoice);
    const int rule = find_name(text, "all best");
    if (rule >= 0) {
        choice->rule = TILE_ALL + rule;
        return true;
    }
    uint64_t sides[3] = {0};
    const int count = parse_sides(text, TILE_SIDE_LIMIT, sides, why);
    choice->tile = (Tile){(int)sides[0], (int)sides[count > 1], (int)sides[2]};
    return count;
}

bool set_tiles(Settings *settings, const char *text, Reason *why) {
    return parse_items(text, add_tile, emptied(settings, AXIS_TILE), why);
}

static bool names_a_file(const char *text, size_t length) {
    const char *dot = memrchr(text, '.', length);
    char ending[8] = "";
    if (dot)
        TEXT_SET(ending, "%.*s", (int)(text + length - dot), dot);
    return find_name(ending, ".cu .cuh .c .cpp .cc .cxx .h .hpp .so .py") >= 0;
}

// The length of FILE in FILE[:entry], or 0. An entry may hold colons of its own.
static size_t path_length(const char *text) {
    for (size_t length = strlen(text); length; length--)
        if ((!text[length] || text[length] == ':') && names_a_file(text, length))
            return length;
    return 0;
}

static bool add_kernel(char *text, List *kernels, Reason *why) {
    KernelChoice choice = {.name = "all", .entry = ""};
    const size_t length = path_length(text);
    if (length) {
        const char *entry = text + length + (text[length] == ':');
        text[length] = '\0';
        if (length >= sizeof((Case){0}.kernel) || strlen(entry) >= sizeof((Case){0}.entry))
            return refuse(why, "the path or the entry of '%.40s...' is too long", text);
        struct stat file;
        if (stat(text, &file) || access(text, R_OK))
            return refuse(why, "cannot read '%.200s': %s", text, strerror(errno));
        if (!S_ISREG(file.st_mode))
            return refuse(why, "'%.200s' is not a regular file", text);
        choice =
            (KernelChoice){lasting_text(text), lasting_text(entry), true, bench_runs_on_cpu(text)};
    } else if (builtin_named(text)) {
        choice.name = builtin_named(text)->name;
    } else if (strcasecmp(text, "all") != 0) {
        return refuse(why, "'%.200s' is not a kernel", text);
    }
    LIST_ADD(kernels, KernelChoice) = choice;
    return true;
}

// Up to the first comma that is outside a template's arguments, as in FILE.cu:gemm<16,4>.
static size_t item_length(const char *text) {
    size_t length = 0;
    bool in_entry = false;
    for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++) {
        in_entry |= text[length] == ':';
        depth += in_entry * ((text[length] == '<') - (text[length] == '>'));
    }
    return length;
}

// A comma may be part of a file's name, so an item that is no kernel is joined to those after it.
bool set_kernels(Settings *settings, const char *text, Reason *why) {
    List *kernels = emptied(settings, AXIS_KERNEL);
    Reason unheard;
    Reason *reason = why;
    for (size_t length = item_length(text);;) {
        char *item = copy_trimmed(text, length);
        const bool added = add_kernel(item, kernels, reason);
        free(item);
        if (!text[length] || (!added && length > sizeof((Case){0}.kernel)))
            return added;
        reason = added ? why : &unheard;
        text += added ? length + 1 : 0;
        length = added ? 0 : length + 1;
        length += item_length(text + length);
    }
}
