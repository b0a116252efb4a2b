// Turns the stacks of a recording into lines of the user's file, with addr2line.
#include "tool/base/list.h"
#include "tool/program/execution.h"
#include "tool/user/draft.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define STACK_FIELD " stack="
#define STACK_LIMIT 512
#define TOOL_SECONDS 4.0

typedef struct {
    const char *text; // to the end of its line
    int length, frames;
    int line; // 0: unknown
} Stack;

static Stack *find_stack(const List *stacks, const char *text) {
    const int length = (int)strcspn(text, "\n");
    for (int i = 0; i < stacks->count; i++) {
        Stack *stack = &LIST_AT(stacks, Stack, i);
        if (stack->length == length && !memcmp(stack->text, text, length))
            return stack;
    }
    return NULL;
}

static List list_stacks(const char *text, const Scratch *scratch) {
    List stacks = {0};
    Blob addresses = {0};
    FILE *stream = draft_open(&addresses);
    while ((text = strstr(text, STACK_FIELD)) && stacks.count < STACK_LIMIT) {
        text += strlen(STACK_FIELD);
        if (find_stack(&stacks, text))
            continue;
        Stack stack = {.text = text, .length = (int)strcspn(text, "\n")};
        // A return address may already belong to the next line.
        for (char *at = (char *)text - 1; at < text + stack.length; stack.frames++) {
            const char *digits = at + 1;
            fprintf(stream, "%" PRIx64 "\n", (uint64_t)strtoull(digits, NULL, 16) - 1);
            at += 1 + strcspn(digits, ",\n");
        }
        LIST_ADD(&stacks, Stack) = stack;
    }
    fclose(stream);
    scratch_write(scratch, ".addresses", addresses.bytes, addresses.size);
    free(addresses.bytes);
    return stacks;
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// Each address is followed by a function and a place, for it and for all that it is inlined into.
// The innermost in the user's file counts, except the stub that bears a kernel's own name.
static void read_lines(char *report, const List *stacks, const char *file) {
    Stack *stack = stacks->items;
    int frames = 0;
    bool after_stub = false;
    for (char *line; (line = strsep(&report, "\n")) && report;) {
        if (!strncmp(line, "0x", 2)) {
            if (frames++ == stack->frames) {
                frames = 1;
                if (++stack == (Stack *)stacks->items + stacks->count)
                    return;
            }
            continue;
        }
        const bool is_stub = strstr(line, "device_stub");
        const char *place = base_name(strsep(&report, "\n"));
        if (is_stub)
            stack->line = 0;
        else if (!after_stub && !stack->line && !strncmp(place, file, strlen(file)) &&
                 place[strlen(file)] == ':')
            stack->line = (int)strtol(place + strlen(file) + 1, NULL, 10);
        after_stub = is_stub;
    }
}

char *recording_with_places(const char *text, const Scratch *scratch, const char *executable,
                            const char *user_path) {
    const char *file = base_name(user_path);
    const List stacks = list_stacks(text, scratch);
    char tool[PATH_MAX];
    if (stacks.count && program_find("addr2line", tool)) {
        const char *const command[] = {tool, "-afi", "-e", executable, "@.addresses", NULL};
        program_wait(scratch_start(scratch, command, ".places", false), TOOL_SECONDS);
        char *report = scratch_read(scratch, ".places").bytes;
        read_lines(report, &stacks, file);
        free(report);
    }
    Blob placed = {0};
    FILE *stream = draft_open(&placed);
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const char *field = memmem(text, end - text, STACK_FIELD, strlen(STACK_FIELD));
        const Stack *stack = field ? find_stack(&stacks, field + strlen(STACK_FIELD)) : NULL;
        fwrite(text, 1, (field ? field : end) - text, stream);
        if (stack && stack->line)
            fprintf(stream, " place=%s:%d", file, stack->line);
        fputc('\n', stream);
    }
    fclose(stream);
    free(stacks.items);
    return placed.bytes;
}
