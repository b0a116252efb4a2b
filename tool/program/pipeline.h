// Launches of a program that together may be one product, with all that they are given: the arrays
// that their pointers lead to, the tables and structs on the way there, and their numbers.
#pragma once

#include "tool/program/recording.h"
#include "tool/user/compile.h"

#define ARRAY_LIMIT 12
#define NUMBER_LIMIT 32
#define PARAMETER_LIMIT 64
// Of each parameter and structure in the image.
#define IMAGE_ALIGNMENT 64

// A program, and what it did.
typedef struct {
    const Compiled *compiled;
    const char *source;
    Recording recording;
    bool states_beta; // the user has given --beta
} Program;

typedef struct {
    int first;  // the first launch of its kind
    int launch; // the one whose result the program takes; a warm-up may come before it
    const Signature *kernel;
    size_t at; // of its parameters in the image
} Step;

// A table's rows, each allocated by itself, are pieces of one array. Any other array has one piece.
typedef struct {
    int allocation;
    uint64_t address;
    size_t bytes;
} Piece;

typedef struct {
    char name[64];
    int step, parameter; // where it first appears
    int position;        // among the main step's pointers, or of the array that is made from it
    ValueType type;
    List pieces;
    size_t bytes;
    size_t lead;        // from its start to where the pointer points
    size_t row_bytes;   // where a table or its type gives that; otherwise 0
    const char *symbol; // of a __device__ variable
    bool is_fixed;      // the kernel finds it without being told where
    bool is_untyped;    // so that its type is a guess
    bool is_const, is_changed;
    bool is_zero, is_unset; // all of it, before the first launch
} Array;

// A table or a struct in device memory, or a small variable.
typedef struct {
    int allocation;
    size_t at, bytes; // in the image
} Structure;

// A pointer in the image: into an array, or else to another part of the image.
typedef struct {
    size_t at;
    int array;
    int64_t offset;
} Link;

typedef struct {
    char name[32];
    size_t at; // in the image
    ValueType type;
    double value;
    int step;
    bool is_parameter;
} Number;

// A pointer that leads to no allocation.
typedef struct {
    char name[64]; // empty if there is none
    int launch;
    uint64_t address;
    bool is_nested; // in a table or a struct that was copied to the device
} Stray;

typedef struct {
    const Program *program;
    List steps;
    int main;       // the step that does the arithmetic
    uint8_t *image; // the bytes of all its parameters and structures
    size_t image_bytes;
    List structures, links, numbers;
    Array arrays[ARRAY_LIMIT];
    int array_count;
    Stray stray;

    // The arrays that it begins from, in the order of the parameters, and the one that it ends in.
    int inputs[ARRAY_LIMIT], input_count;
    int output; // NONE if it has no array that it can write
} Pipeline;

// The user's own kernel of that launch, or NULL for a library's.
const Signature *program_kernel(const Program *program, int launch);

bool program_launches(const Program *program, const Signature *kernel);
// One of the user's kernels that it has not launched, or NULL.
const Signature *kernel_not_launched(const Program *program);

// `launches` are the first of their kinds, in order.
Pipeline pipeline_create(const Program *program, const int *launches, int count, int main);
void pipeline_free(Pipeline *pipeline);

const Step *pipeline_step(const Pipeline *pipeline, int index);
// The kernel and the event of the main step.
const Signature *pipeline_kernel(const Pipeline *pipeline);
const Event *pipeline_launch(const Pipeline *pipeline);
int pipeline_first_launch(const Pipeline *pipeline);
int pipeline_last_launch(const Pipeline *pipeline);
// How many of its steps launch the main kernel.
int pipeline_pieces(const Pipeline *pipeline);
// Whether that launch, which is none of its steps, takes its output for an input.
bool pipeline_feeds(const Pipeline *pipeline, int launch);
// The first of its launches that CUDA refused, or NONE.
int pipeline_refusal(const Pipeline *pipeline);
// Whether it lacks a matrix for the stray pointer. One beside three arrays may never be used.
bool pipeline_has_stray(const Pipeline *pipeline);
// Whether one of its inputs is what an earlier kernel made of two others.
bool pipeline_takes_a_result(const Pipeline *pipeline);
// Whether only other kernels name the variable. One that none names may be what its own forgets.
bool is_for_other_kernels(const Pipeline *pipeline, const char *symbol);
// Where each of a step's parameters lies in the image. Counts them.
int step_parameters(const Pipeline *pipeline, const Step *step, size_t at[PARAMETER_LIMIT]);

// --- arrays.c ---

int array_allocation(const Array *array);
int64_t array_elements(const Array *array);
// Between the program's addresses and bytes from the array's start. The first gives NONE if the
// address is not the array's at event `when`. Beyond the array, the second goes on from its end.
int64_t array_offset(const Recording *recording, const Array *array, int when, uint64_t address);
uint64_t array_address(const Array *array, int64_t offset);
// Whether a copy to the host, or the host itself, reads from it between those events.
bool array_is_downloaded(const Recording *recording, const Array *array, int after, int before);

// Settles the inputs and the output.
void pipeline_assign_roles(Pipeline *pipeline);
