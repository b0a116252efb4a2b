// --calibrate: has workers time a calibration's experiments, and keeps a profile that wins.
#pragma once

#include "tool/cli/settings.h"

// Gives the exit code.
int calibrate_device(const Settings *settings);
