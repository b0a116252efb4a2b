// Makes a pipeline's launches again, with its arrays wherever they are wanted.
#pragma once

#include "tool/machine/machine.h"
#include "tool/program/module.h"
#include "tool/program/pipeline.h"

typedef struct {
    const Pipeline *pipeline;
    const Machine *machine;
    Module *module;
    uint8_t *image;        // the pipeline's, whose numbers may be changed
    Dim grid;              // if x is not 0, in place of each launch's own
    char *at[ARRAY_LIMIT]; // where each array starts
    void *owned[ARRAY_LIMIT];
    List placed_structures;
} Replayer;

// No array has a place yet, unless it is a variable.
Replayer replayer_open(const Pipeline *pipeline, const Machine *machine, Module *module);
void replayer_close(Replayer *replayer);

// Gives the array zeroed memory of its own, with a margin on either side.
void replayer_allocate(Replayer *replayer, int array, size_t bytes, size_t margin);
void replayer_set(Replayer *replayer, const Number *number, double value);
// Sets that number, unless it is NONE, and those of its name and value in the other launches.
void replayer_set_scale(Replayer *replayer, int number, double value);

// Puts the tables and structs for the arrays' present places on the machine. A run does that too,
// but cannot while a graph is being recorded.
void replayer_prepare(Replayer *replayer);
// Starts the launches. False, with the reason, if one is refused.
bool replayer_run(Replayer *replayer, Reason *why);
