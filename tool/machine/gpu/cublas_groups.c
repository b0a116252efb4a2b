// cuBLAS's ways to a grouped product: its grouped call, or a call for each group. Both need the
// groups' sizes on the host, which a runner learns at its first launch.
#include "tool/base/watch.h"
#include "tool/machine/gpu/context.h"
#include "tool/machine/gpu/cublas_call.h"

#include <stdlib.h>

// A candidate gives every group cuBLASLt's guess of the same rank.
#define RANKS 4
#define PLAIN_RANK (-1)

// A group that has rows.
typedef struct {
    int number;
    int64_t first_row;
    Problem problem;
    Runner *runner;
} Group;

// On the device, the addresses of each group's A, B and C, for one set of operands.
typedef struct AddressTable {
    void *at[OPERAND_COUNT];
    void **addresses;
    struct AddressTable *next;
} AddressTable;

typedef struct {
    CublasCall call;
    int rank;
    int count;
    Group *groups;
    AddressTable *tables;
} GroupedRunner;

// Of the group's first element, from the whole operand's.
static int64_t group_start(const Problem *whole, const Group *group, Operand operand) {
    const Matrix matrix = problem_matrix(whole, operand);
    return operand == OPERAND_B ? matrix_index(matrix, group->number, 0, 0)
                                : matrix_index(matrix, 0, group->first_row, 0);
}

static void list_groups(GroupedRunner *self, const int32_t *ends) {
    const Problem *whole = &self->call.problem;
    self->groups = allocate(whole->groups * sizeof *self->groups);
    for (int number = 0; number < whole->groups; number++) {
        Group group = {number, number ? ends[number - 1] : 0, *whole, NULL};
        group.problem.groups = 0;
        group.problem.m = ends[number] - group.first_row;
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            group.problem.storage[operand] = (Storage){
                .ld = problem_matrix(whole, operand).ld,
                .offset =
                    (int)((whole->storage[operand].offset + group_start(whole, &group, operand)) %
                          256)};
        if (group.problem.m)
            self->groups[self->count++] = group;
    }
}

static Operands group_operands(const Problem *whole, const Group *group, Operands operands) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        operands.at[operand] =
            (char *)operands.at[operand] +
            group_start(whole, group, operand) * type_bytes(problem_type(whole, operand));
    for (Operand operand = 0; whole->scaling && operand < OPERAND_C; operand++)
        operands.scales[operand] +=
            problem_scale_index(whole, operand,
                                operand == OPERAND_A ? (Position){.row = group->first_row}
                                                     : (Position){.item = group->number});
    return operands;
}

// NULL if cuBLAS has none. A group with fewer guesses takes its last.
static Runner *runner_of_rank(const Problem *problem, int rank) {
    Runner *runners[RANKS];
    const int count = rank == PLAIN_RANK ? cublas_plain_runners(problem, runners)
                                         : cublas_lt_runners(problem, rank + 1, runners);
    for (int i = 0; i < count - 1; i++)
        runners[i]->destroy(runners[i]);
    return count ? runners[count - 1] : NULL;
}

static bool launch_each(Runner *runner, Operands operands, Reason *why) {
    GroupedRunner *self = (GroupedRunner *)runner;
    if (!self->groups)
        list_groups(self, operands.host_group_ends);
    for (Group *group = self->groups; group < self->groups + self->count; group++) {
        const Operands own = group_operands(&self->call.problem, group, operands);
        if (!group->runner)
            group->runner = runner_of_rank(&group->problem, self->rank);
        if (!group->runner ||
            ((uintptr_t)own.scales[OPERAND_A] | (uintptr_t)own.scales[OPERAND_B]) % 16)
            return refuse(why, "cuBLAS has no call for group %d", group->number);
        if (!group->runner->launch(group->runner, own, why))
            return false;
    }
    return true;
}

// The grouped call came with CUDA 12.5.
#if CUBLAS_VERSION >= 120500
// The copy must not become part of a call that is being recorded, so it takes a stream of its own.
static void **upload(void *const *addresses, size_t bytes) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaStream_t stream;
    void *copy;
    REQUIRE(cudaThreadExchangeStreamCaptureMode(&mode));
    REQUIRE(cudaMalloc(&copy, bytes));
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    REQUIRE(cudaMemcpyAsync(copy, (const void *)addresses, bytes, cudaMemcpyHostToDevice, stream));
    REQUIRE(cudaStreamSynchronize(stream));
    REQUIRE(cudaStreamDestroy(stream));
    REQUIRE(cudaThreadExchangeStreamCaptureMode(&mode));
    return (void **)copy;
}

static void **addresses_for(GroupedRunner *self, Operands operands) {
    for (const AddressTable *table = self->tables; table; table = table->next)
        if (!memcmp((const void *)table->at, (const void *)operands.at, sizeof table->at))
            return table->addresses;
    void *addresses[OPERAND_COUNT][GROUP_LIMIT] = {{0}};
    for (int i = 0; i < self->count; i++) {
        const Operands own = group_operands(&self->call.problem, &self->groups[i], operands);
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
            addresses[operand][i] = own.at[operand];
    }
    AddressTable *table = allocate(sizeof *table);
    *table = (AddressTable){{operands.at[0], operands.at[1], operands.at[2]},
                            upload(addresses[0], sizeof addresses),
                            self->tables};
    self->tables = table;
    return table->addresses;
}

static bool launch_together(Runner *runner, Operands operands, Reason *why) {
    GroupedRunner *self = (GroupedRunner *)runner;
    const CublasCall *call = &self->call;
    const CublasMatrix a = call->first, b = call->second, c = call->result;
    const CublasScalars scalars = cublas_scalars(call, operands);
    const int scalar_bytes = type_bytes(call->scalar_type);
    if (!self->groups)
        list_groups(self, operands.host_group_ends);
    static struct {
        cublasOperation_t a_operation[GROUP_LIMIT], b_operation[GROUP_LIMIT];
        int m[GROUP_LIMIT], n[GROUP_LIMIT], k[GROUP_LIMIT], items[GROUP_LIMIT];
        int lda[GROUP_LIMIT], ldb[GROUP_LIMIT], ldc[GROUP_LIMIT];
        char alpha[GROUP_LIMIT * sizeof(float)], beta[GROUP_LIMIT * sizeof(float)];
    } each;
    for (ptrdiff_t i = 0; i < self->count; i++) {
        each.a_operation[i] = a.operation;
        each.b_operation[i] = b.operation;
        each.m[i] = (int)call->problem.n;
        each.n[i] = (int)self->groups[i].problem.m;
        each.k[i] = (int)call->problem.k;
        each.items[i] = 1;
        each.lda[i] = (int)a.ld;
        each.ldb[i] = (int)b.ld;
        each.ldc[i] = (int)c.ld;
        memcpy(each.alpha + i * scalar_bytes, scalars.alpha, scalar_bytes);
        memcpy(each.beta + i * scalar_bytes, scalars.beta, scalar_bytes);
    }
    void *(*at)[GROUP_LIMIT] = (void *(*)[GROUP_LIMIT])addresses_for(self, operands);
    return cublas_succeeded(cublas.cublasGemmGroupedBatchedEx(
                                cublas_handle(), each.a_operation, each.b_operation, each.m, each.n,
                                each.k, each.alpha, (const void **)at[a.operand], a.type, each.lda,
                                (const void **)at[b.operand], b.type, each.ldb, each.beta,
                                at[c.operand], c.type, each.ldc, self->count, each.items,
                                call->compute),
                            why);
}

// It cannot see the addresses, and takes for granted that they are aligned as the lines are.
static bool suits_grouped_call(const Problem *problem) {
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++)
        if ((problem->storage[operand].offset | problem->storage[operand].stride) % 8)
            return false;
    return type_bytes(problem->type) == 2 && !problem->a_transposed;
}
#endif

static void destroy(Runner *runner) {
    GroupedRunner *self = (GroupedRunner *)runner;
    for (int i = 0; i < self->count; i++)
        if (self->groups[i].runner)
            self->groups[i].runner->destroy(self->groups[i].runner);
    while (self->tables) {
        AddressTable *table = self->tables;
        self->tables = table->next;
        REQUIRE(cudaFree((void *)table->addresses));
        free(table);
    }
    free(self->groups);
    free(self);
}

static Runner *new_runner(const Problem *problem, bool (*launch)(Runner *, Operands, Reason *),
                          int rank) {
    GroupedRunner *self = allocate(sizeof *self);
    *self = (GroupedRunner){.call = cublas_call(problem), .rank = rank};
    self->call.runner = (Runner){.launch = launch, .destroy = destroy};
    return &self->call.runner;
}

int cublas_grouped_runners(const Problem *problem, Runner **runners) {
    int count = 0;
    for (int rank = PLAIN_RANK; rank < RANKS; rank++)
        runners[count++] = new_runner(problem, launch_each, rank);
#if CUBLAS_VERSION >= 120500
    if (suits_grouped_call(problem))
        runners[count++] = new_runner(problem, launch_together, 0);
#endif
    return count;
}
