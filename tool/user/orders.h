// The usual orders of a matrix kernel's arguments.
#pragma once

#include "tool/user/args.h"

#define ORDER_LIMIT 12

typedef struct {
    char text[sizeof((UserLaunch){0}.args)]; // as --args takes it
} Order;

// Those that fit the signature and give it different values, the likeliest first. A is always
// before B. With none, it says why.
int usual_orders(const Signature *signature, const Problem *problem, Order orders[ORDER_LIMIT],
                 Reason *why);

// Changes the problem's types to those of the kernel's pointers, where they name a pair of ours.
// `args` may be empty.
void adopt_pointer_types(const Signature *signature, const char *args, Problem *problem);
