// A pipeline as a Runner, for the checks, the timing and the diagnosis.
#pragma once

#include "tool/measure/workbench.h"
#include "tool/program/conclusion.h"

// The problem as the runner takes it, with the storage of the operands that it uses in place.
Problem runner_problem(const Pipeline *pipeline, const Conclusion *conclusion);
// Whether some operand is copied to where the kernel expects it, and so is always the same memory.
bool runner_stages(const Pipeline *pipeline, const Conclusion *conclusion);

// It takes over the module. The pipeline must outlast it.
Runner *pipeline_runner(const Pipeline *pipeline, const Conclusion *conclusion, Module *module,
                        const Workbench *bench);

// As Subject.cut_short.
void pipeline_runner_cut_short(Runner *runner, int barriers);
