// Which layout, and which order of the factors, a program is meant to have.
#pragma once

#include "tool/program/conclusion.h"

// What the program's words allow.
typedef struct {
    bool transposes, column_major, either_order;
    bool is_turned;   // a name or a comment says that they are not all stored by rows
    bool by_columns;  // in so many words
    bool is_one_step; // so that no other kernel does the transposing
} Intent;

Intent intent_of(const Pipeline *pipeline, const Reading *reading);
bool is_as_stated(const Case *request, const Problem *problem);
bool is_intended(const Case *request, Intent intent, const Problem *problem);
// By less than plain words, such as the name of a layer's weights.
bool layout_is_hinted(const Pipeline *pipeline, const Reading *reading);
// On inputs that are not constant.
bool passes_own_check(const Pipeline *pipeline, const Reading *reading);

// Both may change the conclusion's fit, reading and remark.
void weigh_unspoken_layout(const Pipeline *pipeline, const Reading *found, Conclusion *conclusion);
void look_for_exchanged_factors(const Pipeline *pipeline, const Case *request,
                                Conclusion *conclusion);
