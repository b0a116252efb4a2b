#include "tool/base/list.h"

#include "tool/base/watch.h"

#include <stdlib.h>

void *list_grow(List *list, size_t item_bytes) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 8;
        void *larger = allocate(list->capacity * item_bytes);
        if (list->items)
            memcpy(larger, list->items, list->count * item_bytes);
        free(list->items);
        list->items = larger;
    }
    return memset((char *)list->items + item_bytes * list->count++, 0, item_bytes);
}
