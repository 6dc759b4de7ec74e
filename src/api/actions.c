/* What a query does within one call: run, explain, analyze, describe and split. */
#include "api/actions.h"

#include "format/arrow/arrow.h"

spillway_status sw_perform(spillway_query *query, const char *sql, sw_purpose purpose,
                           spill_status (*action)(sw_script *script, void *out), void *out)
{
    sw_script script;
    spill_status status = sw_script_open(&script, query, sql, purpose);
    for (bool found = true; found && status == SPILL_OK;) {
        status = sw_script_next_query(&script, &found);
        if (found && status == SPILL_OK)
            status = action(&script, out);
    }
    sw_script_close(&script, status);
    return sw_conclude(query, status);
}

/* A plan goes to a stream as plain lines. */
static spill_status write_rows(sw_script *script, void *unused)
{
    (void)unused;
    sw_execution *x = &script->execution;
    if (x->query->output)
        SPILL_TRY(sw_outputs_add_own(&x->outputs, script->answers_plan ? SW_HIVE : SW_ANY_FORMAT,
                                     x->err));
    bool has_run;
    SPILL_TRY(sw_script_execute(script, sw_execution_write, &has_run));
    return has_run ? sw_execution_commit(x) : SPILL_OK;
}

static spill_status describe(sw_script *script, void *out)
{
    sw_execution *x = &script->execution;
    SPILL_TRY(sw_execution_plan(x));
    const sw_result *result = sw_execution_columns(x);
    return sw_arrow_schema(result->columns, result->count, x->session.zone, out, x->err);
}

spill_status sw_check_single_query(const sw_script *script)
{
    return script->count > 1 || script->answer.size
               ? spill_fail(script->execution.err, SPILL_BAD_CALL,
                            "only a single query can be split; write the others as WITH")
               : SPILL_OK;
}

static spill_status split(sw_script *script, void *unused)
{
    (void)unused;
    sw_execution *x = &script->execution;
    SPILL_TRY(sw_check_single_query(script));
    if (x->inputs.numbering == SW_UNNUMBERED)
        x->inputs.numbering = SW_PLANNED_NUMBERED;
    sw_steps steps;
    SPILL_TRY(sw_execution_steps(x, &steps, &(uint64_t){0}));
    sw_query *bound;
    sw_split found;
    SPILL_TRY(sw_execution_split(x, &bound, &found));
    found.has_rounds = steps.count > 0;
    spill_bytes text = {.budget = x->budget};
    return sw_add_answer(x->query, &text, sw_print_split(bound, &found, &text, x->err));
}

static spillway_status give_answer(const spillway_query *query, spillway_status status,
                                   const char **out)
{
    *out = status != SPILLWAY_OK ? NULL : query->answer ? query->answer : "";
    return status;
}

spillway_status spillway_query_run(spillway_query *query, const char *sql)
{
    return sw_perform(query, sql, SW_RUNS, write_rows, NULL);
}

spillway_status spillway_query_explain(spillway_query *query, const char *sql, const char **plan)
{
    return give_answer(query, sw_perform(query, sql, SW_EXPLAINS, write_rows, NULL), plan);
}

spillway_status spillway_query_analyze(spillway_query *query, const char *sql, const char **plan)
{
    return give_answer(query, sw_perform(query, sql, SW_ANALYZES, write_rows, NULL), plan);
}

spillway_status spillway_query_describe(spillway_query *query, const char *sql,
                                        struct ArrowSchema *schema)
{
    *schema = (struct ArrowSchema){0};
    return sw_perform(query, sql, SW_DESCRIBES, describe, schema);
}

spillway_status spillway_query_split(spillway_query *query, const char *sql, const char **json)
{
    return give_answer(query, sw_perform(query, sql, SW_DESCRIBES, split, NULL), json);
}
