// What a program's source calls the things that it was recorded to use.
#pragma once

#include "lib/base/text.h"
#include "tool/program/recording.h"
#include "tool/user/topics.h"

// Negative if the names suggest that `left` is the left factor, as "d_A" and "d_B" do, positive for
// the other way round, and 0 if they suggest nothing.
int order_of_names(const char *left, const char *right);

// Whether the source has a word that differs from the name as "h_b" does from "h_a".
bool has_sibling(const char *source, const char *name);

// Or as "h_c" does.
bool has_result_for(const char *source, const char *name);

// Whether the name stands in a line between those of two recorded calls.
bool is_named_between(const char *source, const char *name, const Event *first, const Event *last);

typedef struct {
    char text[64];
} Expression;

// Argument `index` of a recorded call or launch, as the source has it but without spaces or
// parentheses. It may come out empty.
Expression call_argument(const char *source, const Recording *recording, const Event *call,
                         int index);
