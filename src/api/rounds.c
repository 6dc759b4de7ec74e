/* The public calls that run a query in rounds: see distribute/coordinator.h. */
#include "api/actions.h"

#include "distribute/coordinator.h"

#include <stdlib.h>

enum { MOST_TASKS = 1 << 20 };

/* What the caller is handed lies outside the cap, as a plan's text does. */
struct sw_rounds {
    sw_coordinator coordinator;
    spillway_text instructions[]; /* Their bytes follow. */
};

typedef struct {
    sw_coordinator coordinator; /* A copy, so that a call that fails changes nothing. */
    const spillway_text *reports;
    size_t report_count;
    spillway_round *out;
} request;

static spill_status keep_round(spillway_query *query, const request *r, spillway_round round)
{
    size_t size = sizeof *query->rounds + round.tasks * sizeof *round.instructions;
    for (size_t t = 0; t < round.tasks; t++)
        size += round.instructions[t].length;
    struct sw_rounds *kept = malloc(size);
    if (!kept)
        return spill_fail_system_memory(&query->error);
    kept->coordinator = r->coordinator;
    char *to = (char *)&kept->instructions[round.tasks];
    for (size_t t = 0; t < round.tasks; t++) {
        kept->instructions[t] = (spillway_text){to, round.instructions[t].length};
        to = mempcpy(to, round.instructions[t].data, round.instructions[t].length);
    }
    free(query->rounds);
    query->rounds = kept;
    *r->out = round;
    r->out->instructions = kept->instructions;
    return SPILL_OK;
}

static spill_status plan_round(sw_script *script, void *user)
{
    request *r = user;
    sw_execution *x = &script->execution;
    SPILL_TRY(sw_check_single_query(script));
    sw_steps steps;
    uint64_t seed;
    SPILL_TRY(sw_execution_need_steps(x, &steps, &seed));
    if (r->coordinator.round.round && r->coordinator.seed != seed)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "the first round was of another query; pass the same SQL each time");
    r->coordinator.seed = seed;
    sw_builder b = {.arena = &x->attempt, .session = &x->session, .err = x->err};
    sw_planned_round planned;
    SPILL_TRY(sw_plan_round(&b, &steps, &r->coordinator, r->reports, r->report_count, &planned));
    if (planned.warning)
        sw_report_warning(x->reporter, planned.warning);
    return keep_round(x->query, r, planned.round);
}

static spillway_status refuse(spillway_query *query, const char *cause)
{
    return sw_conclude(query, spill_fail(&query->error, SPILL_BAD_CALL, "%s", cause));
}

spillway_status spillway_query_first_round(spillway_query *query, const char *sql,
                                           const spillway_round_limits *limits,
                                           spillway_round *round)
{
    *round = (spillway_round){0};
    if (!limits->least_tasks || limits->least_tasks > limits->most_tasks ||
        limits->most_tasks > MOST_TASKS)
        return refuse(query, "the least and the most tasks must ascend, from 1 to 1048576");
    return sw_perform(query, sql, SW_DESCRIBES, plan_round,
                      &(request){.coordinator.limits = *limits, .out = round});
}

spillway_status spillway_query_next_round(spillway_query *query, const char *sql,
                                          const spillway_text *reports, size_t count,
                                          spillway_round *round)
{
    *round = (spillway_round){0};
    if (!query->rounds || query->rounds->coordinator.is_last)
        return refuse(query, "there is no next round; begin with spillway_query_first_round, and "
                             "stop at the round that gives the result");
    return sw_perform(query, sql, SW_DESCRIBES, plan_round,
                      &(request){query->rounds->coordinator, reports, count, round});
}

static void release_task(spillway_query *query)
{
    free((char *)query->instructions.data);
    if (query->pieces.release)
        query->pieces.release(&query->pieces);
    query->instructions = (spillway_text){0};
    query->pieces = (struct ArrowArrayStream){0};
}

spillway_status spillway_query_set_task(spillway_query *query, spillway_text instructions,
                                        struct ArrowArrayStream *pieces)
{
    spill_status status = sw_check_idle(query);
    char *copy = status == SPILL_OK ? malloc(instructions.length + 1) : NULL;
    if (!copy) {
        if (pieces && pieces->release)
            pieces->release(pieces);
        return sw_conclude(query,
                           status == SPILL_OK ? spill_fail_system_memory(&query->error) : status);
    }
    release_task(query);
    if (instructions.length)
        memcpy(copy, instructions.data, instructions.length);
    query->instructions = (spillway_text){copy, instructions.length};
    if (pieces) {
        query->pieces = *pieces;
        pieces->release = NULL;
    }
    return sw_conclude(query, SPILL_OK);
}

void sw_release_rounds(spillway_query *query)
{
    release_task(query);
    free(query->rounds);
}
