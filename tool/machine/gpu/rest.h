// Rests the GPU under a kernel that draws next to no power. Left idle, many cards would lower
// their clocks; and the kernel sees whether other processes take turns on the GPU.
#pragma once

// Gives the seconds that others took meanwhile.
double gpu_rest(double seconds);
