// What a program's words say of its author's intent. No experiment can tell a B that is meant to be
// transposed from one that is read the wrong way.
#pragma once

#include "lib/base/text.h"

typedef enum {
    TOPIC_TRANSPOSITION,
    TOPIC_COLUMN_MAJOR,
    TOPIC_ADDITION,
    TOPIC_OTHER_WORK,        // in a kernel's name: it does something else than multiply or add
    TOPIC_OTHER_MATHEMATICS, // the product may be fused, sparse or complex
    TOPIC_REARRANGEMENT,     // in a kernel's name: it serves a product, and changes no value
    TOPIC_LEADING_DIMENSION, // in a parameter's name
    TOPIC_OUTPUT,            // in a parameter's name
    TOPIC_ALPHA,
    TOPIC_BETA,
    TOPIC_TF32,
    TOPIC_READS_INPUT, // from a file or from the terminal
    TOPIC_PASSED,      // in what a program prints
    TOPIC_FAILED,
    TOPIC_COUNT
} Topic;

// Whether some line of the text does.
bool mentions(const char *text, Topic topic);

// Negative if the names suggest that `left` is the left factor, as "d_A" and "d_B" do, positive for
// the other way round, and 0 if they suggest nothing.
int order_of_names(const char *left, const char *right);

// Copies argument `index` of the first <<<launch>>> at or after the line. It may come out empty.
void launch_argument(const char *source, int line, int index, char *argument, size_t size);
