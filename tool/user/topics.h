// What a user's words say of their intent. No experiment can tell a B that is meant to be
// transposed from one that is read the wrong way.
#pragma once

#include "lib/base/text.h"
#include "tool/user/tokens.h"

typedef enum {
    TOPIC_TRANSPOSITION,
    TOPIC_ROW_PRODUCTS, // work that is usually a transposed product
    TOPIC_COLUMN_MAJOR,
    TOPIC_TRANSPOSED_PRODUCT, // as a formula
    TOPIC_STORED_TRANSPOSED,  // in so many words, as is the next
    TOPIC_STORED_BY_COLUMNS,
    TOPIC_MIXED_ORDERS, // so that what is said of columns may be about something else
    TOPIC_ACCUMULATION, // in prose: the product is to be added to C
    TOPIC_CLEARING,     // C may be zeroed by someone else
    TOPIC_ASSIGNMENT,   // C = A B, in so many words
    TOPIC_SIZE_ASSUMPTION,
    TOPIC_SUBTRACTION,
    TOPIC_PLAIN_LAYOUT,
    TOPIC_HEADS,
    TOPIC_ERROR_CHECK,
    TOPIC_ATOMICS,
    TOPIC_PADDING,
    TOPIC_RANDOM_VALUES,
    TOPIC_TIMING,
    TOPIC_BIAS,
    TOPIC_RELU,
    TOPIC_RECTIFIER,        // a name in code: a ReLU, or a call that may compute one
    TOPIC_OTHER_EPILOGUE,   // than a bias and a ReLU
    TOPIC_REVERSED_PRODUCT, // B A
    TOPIC_ADDITION,
    TOPIC_OTHER_WORK,        // in a kernel's name: it does something else than multiply or add
    TOPIC_ELEMENTWISE,       // a product of like elements, or one with a thread for each element
    TOPIC_NONLINEAR,         // something may be applied to the product
    TOPIC_OTHER_PRODUCT,     // it may be packed, triangular, sparse or complex
    TOPIC_REARRANGEMENT,     // in a kernel's name: it serves a product, and changes no value
    TOPIC_LEADING_DIMENSION, // in a parameter's name
    TOPIC_OUTPUT,            // in a parameter's name
    TOPIC_WIDTH,             // in a parameter's name
    TOPIC_SIDE,              // a member's name
    TOPIC_TILE,              // a parameter's whole name
    TOPIC_TURNED_COPY,       // a name such as h_At
    TOPIC_OTHER_RESULT,      // in a function's name or heading: it is not meant to give A B
    TOPIC_RESULT_BY_COLUMNS,
    TOPIC_MODULUS, // a divisor's whole name, or its digits
    TOPIC_ONE_BASED,
    TOPIC_FAST_ALGORITHM, // one with fewer multiplications
    TOPIC_VECTOR,         // in a parameter's name
    TOPIC_RANGE,          // in a parameter's name, as is the next
    TOPIC_LAYER_SIZE,
    TOPIC_ALPHA,
    TOPIC_BETA,
    TOPIC_TF32,
    TOPIC_TEXTURE,
    TOPIC_READS_INPUT, // from a file or from the terminal
    TOPIC_PASSED,      // in what a program prints
    TOPIC_FAILED,
    TOPIC_COUNT
} Topic;

// Whether some line of the text does.
bool mentions(const char *text, Topic topic);
// Whether some name among the tokens, or in the source, does.
bool words_mention(const Token *begin, const Token *end, Topic topic);
bool code_mentions(const char *source, Topic topic);
// The source's comments and quoted texts, from malloc().
char *prose_of(const char *source);
