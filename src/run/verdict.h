/*
 * What a map phase over files came to. A chunk's start was a guess until the spans before it are
 * seen to reach it, so a failure or a finding counts only once its chunk is confirmed that way.
 */
#ifndef RUN_VERDICT_H
#define RUN_VERDICT_H

#include "run/map_files.h"

typedef enum { MAP_DONE, MAP_FAILED, MAP_STOPPED, MAP_AGAIN } map_outcome;

/* Collective. Learns what the ranks found. For MAP_DONE, rank 0 gets the sorted ledger of all. */
map_outcome verdict_reach(file_mapper *reading, bool stopped, ledger *all);

#endif
