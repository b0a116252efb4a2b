// Finds the products among a program's launches.
#pragma once

#include "tool/program/conclusion.h"

#define PART_LIMIT 32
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

// What one row judges.
typedef struct {
    List launches; // as pipeline_create() takes them
    int main;
    Conclusion conclusion;
} Part;

typedef struct {
    Part parts[PART_LIMIT];
    int count;
} Survey;

typedef struct {
    const Program *program;
    const Case *request;
    const Machine *machine;
    Module *module;
    Studies *studies;
} Surveyor;

// A part for each kernel that does a product, or may: of its launches, one that is wrong if there
// is any, and otherwise the largest.
void survey_program(const Surveyor *surveyor, Survey *survey);
void survey_free(Survey *survey);

Pipeline part_pipeline(const Program *program, const Part *part);
