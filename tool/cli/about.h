// --list and --info.
#pragma once

#include <stdbool.h>

void about_list(void);
// False, after a notice, if there is no such device.
bool about_device(int index);
