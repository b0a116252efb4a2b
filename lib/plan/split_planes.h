// For `split`: products whose results go to planes of the workspace, and the steps that make C of
// them.
#pragma once

#include "lib/plan/wgmma.h"

// It has a plane for each item of the packed operands.
Product product_into_planes(const Request *request, Packed packed, Plan *plan);

// For residues: adds the product of the magnitudes, and the step that rebuilds C.
bool plan_rebuild(const Request *request, const Product *product, Plan *plan, Reason *why);

// For the 3M method: adds the step that combines its three products.
void plan_combine(const Request *request, const Product *product, Plan *plan);
