#include "bench/machine.h"

bool launch_calls(Runner *runner, const Operands *sets, int set_count, int calls, Reason *why) {
    for (int call = 0; call < calls; call++)
        if (!runner->launch(runner, sets[call % set_count], why))
            return false;
    return true;
}
