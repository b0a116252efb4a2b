// Finds the products among a program's launches.
#pragma once

#include "tool/program/study.h"

#define PART_LIMIT 32

typedef struct {
    Part parts[PART_LIMIT];
    int count;
} Survey;

// A part for each kernel that does a product, or may: of its launches, one that is wrong if there
// is any, and otherwise the largest.
void survey_program(const Surveyor *surveyor, Survey *survey);
void survey_free(Survey *survey);
