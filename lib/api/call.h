// Translates between the public description of a product and the runtime's. It needs no GPU.
#pragma once

#include "include/gemmbench.h"
#include "lib/runtime/runtime.h"

// Fills in all but the defines, with no kernel where there is nothing to do. False, with a reason
// that names the member, if one is wrong. Pointers may be NULL unless the call is to be `launched`.
bool call_to_work(const GemmbenchCall *call, const Device *device, bool launched, Work *work,
                  Reason *why);
GemmbenchCall call_of_work(const Work *work);

// Exchanges the operands and the tile of a column-major problem, as problem_in_row_major() asks.
void work_to_row_major(Work *work);
// A tile of C in the other order, if `exchanged`.
Tile tile_exchanged(Tile tile, bool exchanged);

// The most workspace that a call takes unless it says otherwise.
size_t usual_workspace_limit(const Device *device);
