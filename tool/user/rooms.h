// An array of a fixed size may have more room than its matrix needs, and a function may clear or
// copy all of it. Such a function is given a copy of the matrix with that much room.
#pragma once

#include "tool/user/traits.h"

struct GemmbenchMatrix;

// Sets `room_bytes` for the pointers of a function that takes sizes.
void rooms_reserve(const Outline *outline, const Definition *function, Signature *signature);

// From malloc(): the field's whole struct or array, with nothing set yet.
unsigned char *room_create(const Field *field, bool is_checked);
// Where in it the matrix lies.
char *room_matrix(unsigned char *room, const Field *field);
void room_load(unsigned char *room, const Field *field, const struct GemmbenchMatrix *from);
// False if something has been written beyond the room.
bool room_store(unsigned char *room, const Field *field, const struct GemmbenchMatrix *to,
                bool is_checked);
