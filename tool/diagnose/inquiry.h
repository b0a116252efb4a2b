// Finds a kernel's faults by experiment. These are the parts of one inquiry, and what they share.
#pragma once

#include "tool/diagnose/findings.h"
#include "tool/diagnose/sandbox.h"
#include "tool/user/subject.h"

// What has been seen of an element of C.
enum {
    MARK_WRONG = 1,     // in the base run
    MARK_UNSTEADY = 2,  // it differs between runs on the same data
    MARK_UNWRITTEN = 4, // both poisons survive
    MARK_READS_C = 8,   // it depends on what C held
    MARK_STRAYS = 16,   // it depends on what the margins hold
    MARK_UNSET = 32,    // it depends on what shared memory held
};

typedef struct {
    Sandbox *sandbox;
    const Subject *subject;
    const Problem *problem;
    Findings *findings;
    int64_t elements; // of C
    Run base;         // the checker's data, with zeros in the margins and, if beta is 0, in C
    Run probe;        // whatever the current experiment needs
    uint8_t *marks;
    double deadline; // on clock_seconds()
} Inquiry;

// The whole inquiry into a subject that gave the wrong result `failure`. It may find nothing.
void inquire(Sandbox *sandbox, const Subject *subject, const Trial *failure, Findings *findings);

// Runs the subject on the probe.
void inquiry_probe(Inquiry *inquiry, double margin);
// Counts the elements that have any of `marks` and none of `without`.
int64_t inquiry_count(const Inquiry *inquiry, int marks, int without);
// Some of those, spread over C.
Suspects inquiry_suspects(const Inquiry *inquiry, int marks, int without);

// --- symptoms.c: what the result depends on besides A and B. Each follows the base run. ---

void look_for_changed_inputs(Inquiry *inquiry); // straight after it
void look_for_leftovers(Inquiry *inquiry);
void look_for_race(Inquiry *inquiry, double seconds);
void look_for_old_c(Inquiry *inquiry);
void look_for_strays(Inquiry *inquiry);
void look_for_unset_shared(Inquiry *inquiry);

// --- coverage.c: where in C the trouble lies. ---

void describe_unwritten(const Inquiry *inquiry);
void draw_map(const Inquiry *inquiry);
// Notes the likely cause of a stray access.
void suggest_stray_cause(const Subject *subject, const Problem *problem, Findings *findings);

// --- Hypotheses, held against the elements that a run got wrong. Each says whether it fits. ---

// layout.c
bool fits_other_layout(const Run *run, const Suspects *wrong, Findings *findings);
bool traces_wrong_factor(Inquiry *inquiry, const Suspects *wrong);
// terms.c
bool fits_other_scales(const Run *run, const Suspects *wrong, Findings *findings);
bool fits_other_signs(const Run *run, const Suspects *wrong, Findings *findings);
bool fits_skipped_negatives(const Run *run, const Suspects *wrong, Findings *findings);
bool fits_carried_sum(const Run *run, const Suspects *wrong, Findings *findings);
bool fits_some_terms(const Run *run, const Suspects *wrong, Findings *findings);
// precision.c: for a kernel that is right on gentle data.
bool fits_lower_precision(const Run *run, const Suspects *wrong, Findings *findings);
bool errors_are_small(const Run *run, const Suspects *wrong);

typedef enum { COUNT_RIGHT, COUNT_WRONG, COUNT_MEANINGLESS } TermCount;

// terms.c: counts the terms of each sum by running on all ones.
TermCount count_terms(Inquiry *inquiry, const Suspects *suspects, double *terms, int64_t *element);
bool right_on_constants(Inquiry *inquiry, const Suspects *suspects);
void describe_term_count(const Inquiry *inquiry, double terms, int64_t element);
