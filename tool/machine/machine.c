#include "tool/machine/machine.h"

#include "tool/base/watch.h"

static bool is_vacated;

void machine_vacate(const Machine *machine) {
    if (!is_vacated)
        machine->vacate();
    is_vacated = true;
}

bool machine_is_vacated(void) {
    return is_vacated;
}

void *machine_download(const Machine *machine, const void *from, size_t bytes) {
    if (!bytes)
        return NULL;
    void *copy = allocate(bytes);
    machine->copy(copy, from, bytes);
    return copy;
}

Factors operands_factors(const Problem *problem, Operands operands) {
    return (Factors){.problem = *problem,
                     .format = type_info(problem->type)->format,
                     .at = {operands.at[OPERAND_A], operands.at[OPERAND_B]},
                     .scales = {operands.scales[OPERAND_A], operands.scales[OPERAND_B]}};
}

Operands operands_with_scalars(const Problem *problem, Operands operands) {
    operands.alpha = problem->alpha;
    operands.beta = problem->beta;
    operands.alpha_imag = problem->alpha_imag;
    operands.beta_imag = problem->beta_imag;
    return operands;
}

GemmbenchCall call_with_operands(GemmbenchCall call, Operands operands) {
    call.a = operands.at[OPERAND_A];
    call.b = operands.at[OPERAND_B];
    call.c = operands.at[OPERAND_C];
    call.bias = operands.bias;
    call.a_scales = operands.scales[OPERAND_A];
    call.b_scales = operands.scales[OPERAND_B];
    call.group_ends = operands.group_ends;
    call.alpha = operands.alpha;
    call.beta = operands.beta;
    call.alpha_imag = operands.alpha_imag;
    call.beta_imag = operands.beta_imag;
    return call;
}

void runner_arrange(Runner *runner, Operands operands, bool undo) {
    if (runner->arrange)
        runner->arrange(runner, operands, undo);
}

bool launch_calls(Runner *runner, const Operands *sets, int set_count, int calls, Reason *why) {
    for (int call = 0; call < calls; call++)
        if (!runner->launch(runner, sets[call % set_count], why))
            return false;
    return true;
}
