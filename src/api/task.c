/* The part of an execution that knows of tasks: dividing a query, and binding one share of it. */
#include "api/execution.h"

#include "format/format.h"
#include "optimize/passes.h"

spill_status sw_execution_split(sw_execution *x, sw_query **bound, sw_split *out)
{
    SPILL_TRY(sw_execution_bind(x, bound));
    SPILL_TRY(sw_find_split(&x->attempt, *bound, out, x->err));
    for (size_t t = 0; t < out->source_count; t++)
        out->sources[t].stream = sw_inputs_stream_number(&x->inputs, out->sources[t].table->table);
    if (!out->source_count)
        return spill_fail(
            x->err, SPILL_BAD_CALL,
            "only a query over an Arrow stream can be split; name that table in FROM%s",
            x->inputs.numbering == SW_UNNUMBERED ? ", and set numbered-input" : "");
    return SPILL_OK;
}

static sw_builder builder_of(sw_execution *x)
{
    return (sw_builder){.arena = &x->attempt, .session = &x->session, .err = x->err};
}

/* No task that reads the table sees how later steps use its columns. */
static spill_status check_uses(sw_builder *b, sw_query *query)
{
    if (!sw_run_pass(b, query, sw_find_column_uses) || !sw_run_pass(b, query, sw_find_used_parts) ||
        !sw_run_pass(b, query, sw_find_readers))
        return b->status;
    const sw_query_table *source = query->nodes[0]->scan.source;
    return sw_check_order(source->table, &source->request, b->err);
}

spill_status sw_execution_steps(sw_execution *x, sw_steps *out, uint64_t *seed)
{
    *out = (sw_steps){0};
    sw_query *query;
    sw_split split;
    SPILL_TRY(sw_execution_split(x, &query, &split));
    if (split.has_branches || split.order_obstacle)
        return SPILL_OK;
    sw_builder b = builder_of(x);
    SPILL_TRY(check_uses(&b, query));
    SPILL_TRY(sw_execution_bind(x, &query));
    if (split.ordering)
        SPILL_TRY(sw_leave_ordering(&x->attempt, query, false, x->err));
    if (!sw_run_pass(&b, query, sw_prune))
        return b.status;
    *seed = sw_message_seed(x->source.text, query);
    return sw_find_steps(&b, query, out) ? SPILL_OK : b.status;
}

spill_status sw_execution_need_steps(sw_execution *x, sw_steps *out, uint64_t *seed)
{
    bool is_query = x->statement->kind == SW_STATEMENT_QUERY;
    if (is_query)
        SPILL_TRY(sw_execution_steps(x, out, seed));
    return is_query && out->count
               ? SPILL_OK
               : spill_fail(x->err, SPILL_BAD_CALL,
                            "this query does not run in rounds; divide it by the keys that "
                            "spillway_query_split gives");
}

static spill_status bind_round_task(sw_execution *x, sw_query **out)
{
    sw_steps steps;
    uint64_t seed;
    SPILL_TRY(sw_execution_need_steps(x, &steps, &seed));
    sw_builder b = builder_of(x);
    spillway_text own = x->query->instructions;
    *out = steps.query;
    return sw_plan_task(&b, &steps, seed, (sw_text){own.data, own.data + own.length},
                        &x->query->pieces, &x->task)
               ? SPILL_OK
               : b.status;
}

spill_status sw_execution_bind_task(sw_execution *x, sw_query **out)
{
    if (x->query->instructions.data)
        return bind_round_task(x, out);
    if (x->query->task == SW_WHOLE_QUERY || x->statement->kind != SW_STATEMENT_QUERY)
        return sw_execution_bind(x, out);
    sw_split split;
    SPILL_TRY(sw_execution_split(x, out, &split));
    if (split.obstacle)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "the query cannot be split, since %s; set task to whole", split.obstacle);
    if (x->query->task == SW_TASK_KEYS && split.has_branches)
        return spill_fail(
            x->err, SPILL_BAD_CALL,
            "the query has no computed keys; split its rows by the columns that are given");
    if (x->query->task == SW_TASK_KEYS)
        return sw_narrow_to_keys(&x->attempt, *out, &split, x->err);
    SPILL_TRY(sw_execution_bind(x, out));
    return split.ordering ? sw_leave_ordering(&x->attempt, *out, split.has_branches, x->err)
                          : SPILL_OK;
}

const sw_result *sw_execution_columns(const sw_execution *x)
{
    return x->task.output ? &sw_task_output_columns : x->plan.query->results;
}

spill_status sw_execution_open_stream(sw_execution *x)
{
    SPILL_TRY(sw_plan_open(&x->plan, &x->job, 0, x->err));
    if (!x->task.output)
        return SPILL_OK;
    sw_stream *rows = x->plan.rows;
    x->plan.rows = NULL;
    return sw_task_output_open(&x->job, rows, x->task.output, &x->plan.rows, x->err);
}
