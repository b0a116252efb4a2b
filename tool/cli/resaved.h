// A CSV of ours that a spreadsheet has saved again.
#pragma once

#include "lib/base/cache.h"
#include "tool/cli/record.h"

// The same rows with commas, decimal points and our quoting, and without empty rows or empty
// columns at the end. The caller frees it. It is empty if the text has no header that starts as
// ours does.
Blob resaved_restore(Span text);
