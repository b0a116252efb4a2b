// The GPU's real clock and what holds it down, from NVML where the driver has it.
#pragma once

#include "tool/machine/machine.h"

// Also puts the driver's own version in the GPU's description.
void sensors_open(void);
void sensors_read(Sensors *sensors);
