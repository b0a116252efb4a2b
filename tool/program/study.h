// Works out what some launches compute, once, however many workers that takes.
#pragma once

#include "tool/program/conclusion.h"

#define STUDY_LIMIT 256

// The experiments so far. It lies in memory that outlives a worker, since one of them may end it.
typedef struct {
    struct {
        uint64_t key;
        Conclusion conclusion;
    } list[STUDY_LIMIT];
    int count;
    bool is_probing;
} Studies;

// Launches that may be one product, and so one row.
typedef struct {
    List launches; // as pipeline_create() takes them
    int main;
    Conclusion conclusion;
} Part;

typedef struct {
    const Program *program;
    const Case *request;
    const Machine *machine;
    Module *module;
    Studies *studies;
} Surveyor;

Part part_of(const int *launches, int count);
Pipeline part_pipeline(const Program *program, const Part *part);

// Sets the part's conclusion. If an experiment ends the worker, what was known before it stands.
Fit study(const Surveyor *surveyor, Part *part, bool sweep);
bool host_is_at_fault(const Surveyor *surveyor, const Pipeline *pipeline,
                      const Conclusion *conclusion);
