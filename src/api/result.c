/* A result as an Arrow stream. The first batch is made before the stream is handed over, since
 * until then a text column may still widen, and the schema with it. */
#include "api/script/script.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    spillway_query *query;
    sw_script script; /* It ends with the rows, to give its memory and disk back at once. */
    struct ArrowSchema schema;
    struct ArrowArray first;
    int failure;
    spill_error error;
} result;

static spillway_status finish(result *self, spill_status status)
{
    if (status == SPILL_OK)
        status = sw_execution_commit(&self->script.execution);
    sw_script_close(&self->script, status);
    spillway_status outcome = sw_conclude(self->query, status);
    self->error = self->query->error;
    self->failure = outcome == SPILLWAY_OK ? 0 : outcome == SPILLWAY_CANCELLED ? ECANCELED : EIO;
    return outcome;
}

static spill_status fetch(result *self, struct ArrowArray *out)
{
    sw_execution *x = &self->script.execution;
    const sw_result *bound = sw_execution_columns(x);
    SPILL_TRY(sw_arrow_batch(x->budget, x->plan.rows, bound->columns, bound->count, out, x->err));
    x->job.counters.rows_out += (uint64_t)out->length;
    return SPILL_OK;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    result *self = stream->private_data;
    return sw_arrow_copy_schema(&self->schema, out, &self->error) == SPILL_OK ? 0 : ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    result *self = stream->private_data;
    *out = self->first;
    self->first.release = NULL;
    if (!out->release && self->script.execution.plan.rows) {
        sw_report_entry(&self->script.reporter);
        spill_status status = fetch(self, out);
        if (out->release)
            sw_report_exit(&self->script.reporter);
        else
            finish(self, status);
    }
    return self->failure;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    const result *self = stream->private_data;
    return *self->error.message ? self->error.message : NULL;
}

static void destroy(result *self)
{
    if (self->script.execution.plan.rows)
        self->query->cancelled = false; /* It was meant for this run. */
    sw_script_close(&self->script, SPILL_OK);
    if (self->first.release)
        self->first.release(&self->first);
    if (self->schema.release)
        self->schema.release(&self->schema);
    spillway_query_destroy(self->query);
    free(self);
}

static void release(struct ArrowArrayStream *stream)
{
    destroy(stream->private_data);
    stream->release = NULL;
}

static spill_status start(sw_execution *x, void *user)
{
    result *self = user;
    const sw_result *bound = sw_execution_columns(x);
    if (self->schema.release)
        self->schema.release(&self->schema);
    SPILL_TRY(
        sw_arrow_schema(bound->columns, bound->count, x->session.zone, &self->schema, x->err));
    SPILL_TRY(sw_execution_open_stream(x));
    return fetch(self, &self->first);
}

static spill_status begin(result *self, const char *sql)
{
    spillway_query *query = self->query;
    if ((query->output && strcmp(query->output, "-") != 0) || query->partition_by)
        return spill_fail(&query->error, SPILL_BAD_CALL,
                          "the options output and partition-by are for files; leave them out, or "
                          "run the query instead of streaming it");
    bool found;
    SPILL_TRY(sw_script_open(&self->script, query, sql, SW_STREAMS));
    SPILL_TRY(sw_script_next_query(&self->script, &found));
    SW_CHECK(&query->error, found);
    return sw_execution_run(&self->script.execution, start, self);
}

spillway_status spillway_query_stream(spillway_query *query, const char *sql,
                                      struct ArrowArrayStream *out)
{
    *out = (struct ArrowArrayStream){0};
    result *self = calloc(1, sizeof *self);
    if (!self)
        return sw_conclude(query, spill_fail_system_memory(&query->error));
    self->query = query;
    query->references++;
    spill_status status = begin(self, sql);
    if (self->first.release)
        sw_report_exit(&self->script.reporter);
    spillway_status outcome =
        self->first.release ? sw_conclude(query, SPILL_OK) : finish(self, status);
    if (outcome == SPILLWAY_OK)
        *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    else
        destroy(self);
    return outcome;
}
