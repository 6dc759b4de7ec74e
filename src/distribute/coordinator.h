/* distribute/coordinator.h: plans each round of tasks from the reports of the one before.
 *
 * Rows are first dealt by the hash of a stage's keys, in the hope that no key is hot:
 *
 *     no hot key         SW_RUN_HASHED
 *     a hot key or none  SW_DEAL_BY_RANGE, SW_SUMMARIZE, SW_RUN_RANGE
 *     ...and a frame proves wider than a range: after the summary, SW_DEAL_BY_HASH, SW_RUN_HASHED
 */
#ifndef SW_DISTRIBUTE_COORDINATOR_H
#define SW_DISTRIBUTE_COORDINATOR_H

#include "distribute/message.h"
#include "distribute/steps.h"

/* What lasts from one round to the next. Start with the first two members set. */
typedef struct {
    spillway_round_limits limits;
    uint64_t seed;
    sw_message_header round; /* The last one. Rounds count from 1. */
    sw_digest digest;        /* Of the rows that have reached its step. */
    size_t tasks;            /* Among which that step divides them. */
    bool is_last;
} sw_coordinator;

/* It lives in the builder's arena. */
typedef struct {
    spillway_round round;
    const char *warning; /* May be NULL. */
} sw_planned_round;

SPILL_NODISCARD spill_status sw_plan_round(sw_builder *b, const sw_steps *steps,
                                           sw_coordinator *coordinator,
                                           const spillway_text *reports, size_t report_count,
                                           sw_planned_round *out);

#endif
