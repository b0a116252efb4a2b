// C = beta C and the epilogue: what BLAS makes of a product whose K or alpha is 0. It is not on the
// ladder.
#pragma once

#include "lib/plan/kernel.h"

extern const Kernel scale_kernel;
