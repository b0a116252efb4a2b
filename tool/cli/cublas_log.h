// The lines that cuBLASLt writes under CUBLASLT_LOG_LEVEL=2, for plain cuBLAS calls too.
#pragma once

#include "tool/cli/product.h"

bool log_has_written(const char *line);
// False for a line that is no product. Sizes stay as they were logged, which is in column order
// unless the call chose another or has scales.
bool log_read_product(const char *line, Product *product);
