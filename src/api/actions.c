/* What a query does within one call: run to a file, explain, describe and split. */
#include "api/execution.h"
#include "column/utf8.h"

#include <stdlib.h>

static spillway_status perform(spillway_query *query, const char *sql,
                               spill_status (*action)(sw_execution *x, void *out), void *out)
{
    sw_execution x;
    spill_status status = sw_execution_begin(&x, query, sql);
    if (status == SPILL_OK)
        status = action(&x, out);
    sw_execution_end(&x, status);
    return sw_conclude(query, status);
}

static spill_status write_result(sw_execution *x, void *unused)
{
    (void)unused;
    const sw_query *bound = x->plan.query;
    sw_result result = {bound->outputs, bound->output_count, bound->partition_columns,
                        x->catalog.partition_by.count};
    sw_stream *rows;
    SPILL_TRY(sw_destination_check(x->outputs.destination, &result, x->err));
    SPILL_TRY(sw_plan_open(&x->plan, &x->job, &rows, x->err));
    spill_status status =
        sw_destination_write(x->outputs.destination, &x->job, &result, rows, x->err);
    sw_stream_destroy(rows);
    return status;
}

static spill_status run(sw_execution *x, void *unused)
{
    if (!x->query->output)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "no output is set; set the option output to a path, or to -");
    SPILL_TRY(sw_execution_run(x, write_result, unused));
    return sw_execution_commit(x);
}

/* Takes over text that was being printed. */
static spill_status answer(sw_execution *x, spill_bytes *text, spill_status status,
                           const char **out)
{
    if (status == SPILL_OK) {
        free(x->query->answer);
        size_t room = 4 * text->size + 1;
        if ((*out = x->query->answer = malloc(room)))
            sw_copy_harmless(x->query->answer, room,
                             (sw_text){text->buffer->data, text->buffer->data + text->size});
        else
            status = spill_fail_system_memory(x->err);
    }
    spill_buffer_release(text->buffer);
    return status;
}

static spill_status explain(sw_execution *x, void *out)
{
    SPILL_TRY(sw_execution_plan(x));
    spill_bytes text = {.budget = x->budget};
    return answer(x, &text, sw_plan_explain(&x->plan, &text, x->err), out);
}

static spill_status describe(sw_execution *x, void *out)
{
    SPILL_TRY(sw_execution_plan(x));
    const sw_query *bound = x->plan.query;
    return sw_arrow_schema(bound->outputs, bound->output_count, x->session.zone, out, x->err);
}

static spill_status split(sw_execution *x, void *out)
{
    if (x->numbering == SW_UNNUMBERED)
        x->numbering = SW_PLANNED_NUMBERED;
    sw_query *bound;
    sw_split found;
    SPILL_TRY(sw_execution_split(x, &bound, &found));
    spill_bytes text = {.budget = x->budget};
    return answer(x, &text, sw_print_split(bound, &found, &text, x->err), out);
}

spillway_status spillway_query_run(spillway_query *query, const char *sql)
{
    return perform(query, sql, run, NULL);
}

spillway_status spillway_query_explain(spillway_query *query, const char *sql, const char **plan)
{
    *plan = NULL;
    return perform(query, sql, explain, (void *)plan);
}

spillway_status spillway_query_describe(spillway_query *query, const char *sql,
                                        struct ArrowSchema *schema)
{
    *schema = (struct ArrowSchema){0};
    return perform(query, sql, describe, schema);
}

spillway_status spillway_query_split(spillway_query *query, const char *sql, const char **json)
{
    *json = NULL;
    return perform(query, sql, split, (void *)json);
}
