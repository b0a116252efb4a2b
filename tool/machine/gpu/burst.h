// Bursts of calls between two CUDA events: the GPU's side of a Machine's timing calls.
#pragma once

#include "tool/machine/machine.h"

#include <cuda_runtime_api.h>

// The calls as a graph, or NULL if the runner cannot be recorded.
cudaGraph_t gpu_record(Runner *runner, const Operands *sets, int set_count, int calls);

Burst *gpu_burst_create(Runner *runner, const Operands *sets, int set_count, int calls,
                        bool replay);
bool gpu_burst_run(Burst *burst, bool cold, double *seconds, Reason *why);
void gpu_burst_destroy(Burst *burst);
