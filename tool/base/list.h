// An array that grows. A zeroed List is empty, and free(list.items) disposes of one.
#pragma once

#include <stddef.h>

typedef struct {
    void *items;
    int count, capacity;
} List;

// Adds a zeroed item, and returns it. Earlier items may move.
void *list_grow(List *list, size_t item_bytes);

#define LIST_ADD(list, Item) (*(Item *)list_grow(list, sizeof(Item)))
#define LIST_AT(list, Item, index) (((Item *)(list)->items)[index])
