// Where a kernel that cannot be trusted is run: each operand lies between poisoned margins, wide
// enough that a mistaken index seldom crashes, and beyond those are guard pages.
#pragma once

#include "tool/diagnose/run.h"
#include "tool/machine/gpu/probe.h"
#include "tool/measure/trial.h"
#include "tool/user/subject.h"

// Guard pages come in steps of a page, so an operand touches only one at a time.
typedef enum { PLACE_BETWEEN, PLACE_AT_END, PLACE_AT_START } Placement;

// The margins, and the padding between an operand's lines and items.
enum { SIDE_BEFORE, SIDE_AFTER, SIDE_PADDING, SIDE_COUNT };

// What the nearest part of each margin holds. NaN stands for a large number among integers.
typedef struct {
    double of[OPERAND_COUNT][SIDE_COUNT];
    uint64_t shared; // and what a GPU's shared memory holds at the launch
} Margins;

// NaN in every floating-point type.
#define LOUD_SHARED UINT64_MAX

// With zeros in shared memory.
Margins margins_of(double value);

typedef struct {
    Workbench *bench;
    Problem problem;      // that it was opened for
    bool is_open;         // false: there was no room, and the workbench's own operands stand in
    bool joined;          // B lies straight after A, for the argument AB
    size_t end_alignment; // of an operand that is placed at the end
    Span spans[OPERAND_COUNT];
    Operands operands;
    Margins margins;
    // Unless this is 0, sandbox_run() fills the bias with it, and takes it off the result again.
    double even_bias;
} Sandbox;

Sandbox sandbox_open(Workbench *bench, const Subject *subject);
void sandbox_close(Sandbox *sandbox);
// Opens it again, unless it suits the workbench's problem and the subject's launch as it is.
void sandbox_refit(Sandbox *sandbox, const Subject *subject);

// Whether no order of the problem's sizes can reach beyond its margins.
bool sandbox_margins_hold(const Problem *problem);

// Moves the operands, whose contents are lost, and poisons their margins.
void sandbox_place(Sandbox *sandbox, Placement placement, Margins margins);

// Counts the elements of a margin that have changed, and gives the nearest one's distance from the
// operand, from 0.
int64_t sandbox_stray_writes(const Sandbox *sandbox, Operand operand, int side, int64_t *nearest);

// After sandbox_run(): counts the places in the padding that have changed, and gives the first.
int64_t sandbox_padding_writes(const Sandbox *sandbox, Operand operand, int64_t *first);

// Both end the worker if the call crashes; see checkpoint_crash().
Trial sandbox_trial(const Sandbox *sandbox, Runner *runner, Pass pass, Poison poison);
// Calls the runner on the run's matrices, between margins. False if the launch is refused.
bool sandbox_run(Sandbox *sandbox, Runner *runner, const Run *run, Margins margins);

// Whether the sandbox is open, and the problem plain and small enough for sandbox_run() to be
// quick.
bool sandbox_takes_runs(const Sandbox *sandbox);
