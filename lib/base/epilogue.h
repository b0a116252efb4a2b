#pragma once

// What follows alpha A B + beta C, before it is rounded to C's type. The bias has C's type, and
// runs along a stored line of C: one element for each column, or for each row in column-major
// order. GELU is the approximation by tanh. All this is as cuBLASLt has it.
typedef enum { EPILOGUE_NONE, EPILOGUE_BIAS, EPILOGUE_BIAS_RELU, EPILOGUE_BIAS_GELU } Epilogue;
