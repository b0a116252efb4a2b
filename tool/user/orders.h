// The usual orders of a matrix kernel's arguments.
#pragma once

#include "tool/user/args.h"

#define ORDER_LIMIT 24

typedef struct {
    char text[sizeof((UserLaunch){0}.args)]; // as --args takes it
    // For M, N and K: which of the three it must equal. A kernel that takes fewer sizes ties some.
    int ties[3];
    bool contradicted; // by the parameters' own names
} Order;

// Those that fit the signature and give it different values: the likeliest first, the contradicted
// last. With `any_shape`, the problem's sides are only an example. With none, it says why.
int usual_orders(const Signature *signature, const Problem *problem, bool any_shape,
                 Order orders[ORDER_LIMIT], Reason *why);

// The order that the user has given.
Order stated_order(const char *args, Op op);

// Changes the problem's types to those of the kernel's pointers, where they name a pair of ours.
// `args` may be empty.
void adopt_pointer_types(const Signature *signature, const char *args, Problem *problem);
