#include "tool/user/function_runner.h"

#include "tool/base/watch.h"
#include "tool/user/adapter.h"
#include "tool/user/args.h"

#define GEMMBENCH_TYPES_ONLY
#include "tool/user/adapter.cuh"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// Around each copy on the host. It is NaN in every real type.
#define MARGIN_BYTE 0xFF

typedef struct {
    Runner runner;
    const Subject *subject;
    void *library;
    void (*call)(struct GemmbenchArguments *arguments);
    bool is_checked, is_muted;

    const Machine *distant;
    char *copies;      // a margin, then each operand in a place of that size and another margin
    size_t copy_bytes; // of each of those
} FunctionRunner;

static char *copy_of(const FunctionRunner *self, Operand operand) {
    return self->copies + (2 * operand + 1) * self->copy_bytes;
}

// Our own copying must not be timed, so a call that is not checked gets what the last one left.
static void bring_to_host(FunctionRunner *self, Operands *operands) {
    const Problem *problem = &self->subject->problem;
    size_t largest = 0;
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        largest = MAX(largest, ROUND_UP(problem_bytes(problem, operand), 4096));
    const size_t total = (2 * OPERAND_COUNT + 1) * largest;
    const bool is_fresh = self->is_checked || largest != self->copy_bytes;
    if (largest != self->copy_bytes) {
        free(self->copies);
        self->copies = allocate(total);
        self->copy_bytes = largest;
    }
    if (is_fresh)
        memset(self->copies, MARGIN_BYTE, total);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        if (is_fresh)
            self->distant->copy(copy_of(self, operand), operands->at[operand],
                                problem_bytes(problem, operand));
        operands->at[operand] = copy_of(self, operand);
    }
}

static bool send_back(const FunctionRunner *self, Operands operands, Reason *why) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        const size_t bytes = problem_bytes(&self->subject->problem, operand);
        const unsigned char *copy = (unsigned char *)copy_of(self, operand);
        self->distant->copy(operands.at[operand], copy, bytes);
        for (size_t beyond = bytes; beyond < 2 * self->copy_bytes; beyond++)
            if (copy[beyond] != MARGIN_BYTE)
                return refuse(why, "it writes past the %zu bytes of %c in the host's memory", bytes,
                              'A' + operand);
    }
    return true;
}

static struct GemmbenchMatrix describe(const Problem *problem, Operand operand, char *at) {
    const Matrix matrix = problem_matrix(problem, operand);
    const int bytes = type_bytes(problem_type(problem, operand));
    return (struct GemmbenchMatrix){at, matrix_lines(matrix) * problem->batch,
                                    matrix_line_length(matrix) * bytes, matrix.ld * bytes,
                                    (long long)problem_bytes(problem, operand)};
}

static char **row_table(const struct GemmbenchMatrix *matrix) {
    char **rows = allocate(matrix->lines * sizeof *rows);
    for (long long line = 0; line < matrix->lines; line++)
        rows[line] = matrix->at + line * matrix->step;
    return rows;
}

static bool call(const FunctionRunner *self, const Arguments *arguments, Operands operands,
                 Reason *why) {
    const Subject *subject = self->subject;
    Problem problem = subject->problem;
    problem.alpha = operands.alpha;
    problem.beta = operands.beta;
    Parameters parameters = {0};
    _Alignas(16) unsigned char spare[PARAMETER_BYTE_LIMIT] = {0};
    unsigned char *values[FIELD_LIMIT + 1] = {[SPARE_SLOT] = spare};
    struct GemmbenchMatrix matrices[FIELD_LIMIT] = {0};
    char **tables[FIELD_LIMIT] = {0};
    args_pack(arguments, &subject->signature, &problem, subject->launch.tile, operands.at,
              &parameters);
    for (int i = 0; i < arguments->count; i++) {
        const Field *field = &subject->signature.fields[i];
        const Word word = arguments->list[i].word;
        values[field->parameter] = parameters.values[field->parameter];
        if (word > WORD_C)
            continue;
        matrices[i] = describe(&problem, (Operand)word, operands.at[word]);
        if (field->has_row_table) {
            tables[i] = row_table(&matrices[i]);
            memcpy(values[field->parameter] + field->offset, &tables[i], sizeof tables[i]);
        }
    }
    struct GemmbenchArguments given = {values, matrices, self->is_checked, ""};
    self->call(&given);
    for (int i = 0; i < arguments->count; i++)
        free(tables[i]);
    return !*given.failure || refuse(why, "%s", given.failure);
}

// What it prints is seen once, not for each of thousands of calls.
static void mute(FunctionRunner *self) {
    fflush(stdout);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
    self->is_muted = true;
}

static bool launch(Runner *runner, Operands operands, Reason *why) {
    FunctionRunner *self = (FunctionRunner *)runner;
    Arguments arguments;
    if (!args_parse(self->subject->launch.how.args, &arguments, why))
        return false;
    if (args_use(&arguments, WORD_AB))
        return refuse(why, "AB is for kernels; a host function takes A and B apart");
    Operands given = operands;
    if (self->distant)
        bring_to_host(self, &given);
    const bool called = call(self, &arguments, given, why);
    if (!self->is_muted)
        mute(self);
    return called && (!self->distant || !self->is_checked || send_back(self, operands, why));
}

static void arrange(Runner *runner, Operands operands, bool undo) {
    (void)operands;
    ((FunctionRunner *)runner)->is_checked = !undo;
}

static void destroy(Runner *runner) {
    FunctionRunner *self = (FunctionRunner *)runner;
    dlclose(self->library);
    // A worker's stdout is its stderr.
    if (self->is_muted) {
        fflush(stdout);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    free(self->copies);
    free(self);
}

Runner *function_runner(const char *path, const Subject *subject, const Machine *distant,
                        Reason *why) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        const char *error = dlerror();
        refuse(why, "it does not load: %s",
               strncmp(error, path, strlen(path)) ? error : error + strlen(path) + strlen(": "));
        return NULL;
    }
    FunctionRunner *self = allocate(sizeof *self);
    // It may wait for the GPU or allocate, which a graph's recording does not allow.
    *self = (FunctionRunner){
        .runner = {.launch = launch, .arrange = arrange, .destroy = destroy, .unrecordable = true},
        .subject = subject,
        .library = library,
        .distant = distant};
    *(void **)&self->call = dlsym(library, ADAPTER_SYMBOL);
    return &self->runner;
}
