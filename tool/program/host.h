// Judges the host's part of a program, from its recording.
#pragma once

#include "tool/diagnose/findings.h"
#include "tool/program/conclusion.h"
#include "tool/program/traffic.h"

// Notes what the host does wrong around a pipeline. Without a reading, that is only what is wrong
// whatever the pipeline is for.
void judge_host(const Pipeline *pipeline, const Conclusion *conclusion, const Device *device,
                Findings *findings);

// Notes what goes wrong in a program that has no product to judge.
void judge_host_alone(const Program *program, Findings *findings);

// --- For the files that do the judging. ---

// Sets where the fault lies, and makes the first such fault the root.
void blame(Findings *findings, Fault fault, const Event *event);

// transfers.c
void judge_transfers(const Pipeline *pipeline, const Conclusion *conclusion, Findings *findings);
// `whither` is "to the GPU" or "back".
void note_short_copy(const Traffic *traffic, const Event *copy, int64_t bytes, const char *whither,
                     Findings *findings);

// downloads.c
void judge_downloads(const Traffic all[OPERAND_COUNT], Findings *findings);
// Whether anything reads the result after the pipeline: the host, a copy or another kernel.
bool result_is_used(const Pipeline *pipeline);

// Whether its result goes unused, while the next product takes one of its inputs again.
bool is_passed_over(const Pipeline *pipeline);

// Whether anything but its allocation and copies out of it ever names it.
bool is_ever_used(const Recording *recording, int allocation);

// host_arrays.c
void judge_host_arrays(const Traffic all[OPERAND_COUNT], Findings *findings);

// contents.c
void judge_contents(const Traffic all[OPERAND_COUNT], const Behaviour *behaviour,
                    Findings *findings);

// waits.c
void judge_waits(const Traffic all[OPERAND_COUNT], Findings *findings);

// panels.c
void judge_panels(const Traffic *a, const Traffic *c, Findings *findings);
