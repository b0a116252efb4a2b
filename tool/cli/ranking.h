// How a contest of --tune ends: its fastest configurations, and the command that repeats the
// winner.
#pragma once

#include "tool/cli/job.h"

#define RANKING_LENGTH 10

typedef struct {
    const Job *job;
    Status status;
    Round round;
    bool is_dropped;
    double time_us, vs_cublas;
    Problem problem; // as a user's file has settled it
} Standing;

// It starts zeroed.
typedef struct {
    Standing best[RANKING_LENGTH + 1]; // finals before heats, and then the fastest first
    int length;
    const Job *any;
    int statuses[STATUS_SKIPPED + 1], dropped;
} Ranking;

void ranking_add(Ranking *ranking, Standing standing);
// To stderr.
void ranking_print(const Ranking *ranking);
