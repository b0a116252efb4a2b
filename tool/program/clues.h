// What a program's allocations, copies and numbers say of the shapes of its matrices.
#pragma once

#include "tool/program/reading.h"

#define SIZE_SET_LIMIT 48

typedef struct {
    int64_t values[SIZE_SET_LIMIT];
    int count;
} SizeSet;

// Leaves out what is not positive, and what there is no room for.
void sizes_add(SizeSet *sizes, int64_t value);
bool sizes_have(const SizeSet *sizes, int64_t value);

// All in elements.
typedef struct {
    int64_t capacity, lead;
    SizeSet ends;               // of the allocation, of copies, and of what was written
    int64_t capacity_in_bytes;  // the size that was meant, if a sizeof was forgotten
    int64_t width, rows, pitch; // of a two-dimensional copy or allocation; otherwise 0
    bool pitch_binds;           // the data was copied at that pitch
    bool is_padded_by_cuda;     // cudaMallocPitch chose the pitch, and not the program
    int64_t row_length;         // of a table or a two-dimensional type
    int element_bytes;
} ArrayClues;

typedef struct {
    SizeSet sizes, leading_dimensions; // the kernel's numbers, by their names
    SizeSet constants;                 // in its body
    SizeSet batches;
    int64_t likeliest_rows; // the first that is not named like a width
} NumberClues;

ArrayClues array_clues(const Pipeline *pipeline, int index);
NumberClues number_clues(const Pipeline *pipeline);

// The numbers that M, N and K may be, with the reading's operation, batch and starts.
SizeSet possible_sides(const ArrayClues arrays[OPERAND_COUNT], const NumberClues *numbers,
                       const Reading *reading);
// 0 if it has none.
int64_t whole_root(double square);
