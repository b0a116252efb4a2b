#include "tool/machine/machine.h"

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
