#pragma once

// The f32 scales by which elements of A and B are multiplied: one for each row of A and each column
// of B, or one for each 1 x SCALE_BLOCK of A and each SCALE_BLOCK x SCALE_BLOCK of B.
typedef enum { SCALING_NONE, SCALING_ROW, SCALING_BLOCK } Scaling;
#define SCALE_BLOCK 128
