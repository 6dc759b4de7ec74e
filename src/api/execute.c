/* One run, from SQL to a committed output. It may take more than one attempt: if a text column
 * turns out wider than it was guessed, the query is bound and planned again with the true type. */
#include "api/machine.h"
#include "api/report.h"
#include "files/formats.h"
#include "files/input.h"
#include "files/output.h"
#include "plan/plan.h"

#include <stdlib.h>
#include <strings.h>

/* For code, libraries, the main stack and the ring, beyond what is resident at the start. */
#define PROCESS_GROWTH (3 * SPILL_MIB)

typedef struct {
    spillway_query *query;
    spill_error *err;
    size_t cap;
    spill_budget *budget;
    sw_arena arena;   /* For the whole run. */
    sw_arena attempt; /* For one binding and its plan. */
    const sw_ast_select *select;
    const char *sql;
    sw_read_options reading;
    sw_table *input;
    const sw_format *format;
    sw_output *output, *stats;
    sw_plan plan;
    sw_job job;
    sw_reporter reporter;
} execution;

static spill_status refuse_overwriting(const char *input, const char *output, spill_error *err)
{
    if (!output || !sw_is_same_file(input, output))
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_CALL,
                      "%s is an input too, and input is never changed; write to another file",
                      strcmp(output, "-") == 0 ? "standard output" : output);
}

static spill_status check_outputs(const spillway_query *query, const char *input, spill_error *err)
{
    SPILL_TRY(refuse_overwriting(input, query->output, err));
    return refuse_overwriting(input, query->stats_path, err);
}

static spill_status open_table(void *user, const char *name, bool is_path, sw_table **out,
                               spill_error *err)
{
    execution *x = user;
    size_t length = strlen(name);
    const char *path = is_path ? name : sw_table_path(x->query, name, length);
    if (!path && strcasecmp(name, "stdin") == 0)
        path = "-";
    if (!path)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "unknown table %s; pass --table %s=PATH, or write a path in single quotes", name, name);
    if (!x->input) {
        SPILL_TRY(check_outputs(x->query, path, err));
        SPILL_TRY(sw_input_open(&x->arena, path, x->reading, &x->input, err));
    }
    *out = x->input;
    return SPILL_OK;
}

static spill_status parse(execution *x)
{
    sw_sql sql = {.builder = {.arena = &x->arena, .err = x->err}, .text = x->sql};
    x->select = sw_parse_query(&sql);
    if (!x->select || !x->query->schema)
        return sql.builder.status;
    sw_column *declared = NULL;
    sql.text = x->query->schema;
    if (!sw_parse_schema(&sql, &declared, &x->reading.declared_count)) {
        spill_error cause = *x->err;
        return spill_fail(x->err, sql.builder.status, "--schema: %s", cause.message);
    }
    x->reading.declared = declared;
    return SPILL_OK;
}

static void tune(sw_sizes *sizes, const sw_sizes *forced)
{
    sizes->piece_bytes = forced->piece_bytes ? forced->piece_bytes : sizes->piece_bytes;
    sizes->block_rows = forced->block_rows ? forced->block_rows : sizes->block_rows;
    sizes->io_bytes = forced->io_bytes ? forced->io_bytes : sizes->io_bytes;
    sizes->holdable = forced->holdable ? forced->holdable : sizes->holdable;
    sizes->first_position = forced->first_position;
}

static spill_status make_plan(execution *x)
{
    spillway_query *query = x->query;
    spill_context_destroy(x->job.spill);
    x->job = (sw_job){.budget = x->budget};
    x->reporter.output_bytes = 0;
    sw_arena_clear(&x->attempt);
    sw_sql sql = {.builder = {.arena = &x->attempt, .err = x->err}, .text = x->sql};
    sw_query *bound = sw_bind(&sql, x->select, &(sw_catalog){open_table, x, query->null_order});
    if (!bound)
        return sql.builder.status;
    sw_report_doubtful_order(&x->reporter, bound);
    size_t left = spill_budget_limit(x->budget) - spill_budget_used(x->budget);
    sw_resources resources = {left, x->cap - left,
                              query->threads ? query->threads : sw_machine_cores()};
    SPILL_TRY(sw_plan_create(&x->attempt, bound, &resources, &x->plan, x->err));
    tune(&x->plan.sizes, &query->tuning.sizes);
    x->job.sizes = x->plan.sizes;
    spill_options options = {.threads = x->plan.sizes.threads,
                             .disk = {(const char *const *)query->spill_folders.items,
                                      query->spill_folders.count, query->spill_limit,
                                      query->spill_io, sw_report_warning, &x->reporter},
                             .faults = query->tuning.faults,
                             .keep_going = sw_report_progress,
                             .user = &x->reporter};
    return spill_context_create(x->budget, &options, &x->job.spill, x->err);
}

static spill_status revise_types(execution *x, bool *revised, spill_error *err)
{
    *revised = false;
    sw_table *table = x->plan.query->table;
    return table->revise
               ? table->revise(table, &x->job, x->plan.scanned, x->plan.scanned_count, revised, err)
               : SPILL_OK;
}

/* Plans until every column that is read has a type. */
static spill_status prepare(execution *x)
{
    for (bool revised = true; revised;) {
        SPILL_TRY(make_plan(x));
        SPILL_TRY(revise_types(x, &revised, x->err));
    }
    return SPILL_OK;
}

/* The header waits for the first rows, so a failure before them leaves a stream untouched. */
static spill_status copy_out(execution *x, sw_stream *result, const sw_encoder *encoder)
{
    for (bool first = true;; first = false) {
        spill_block *bytes;
        SPILL_TRY(sw_stream_next(result, &bytes, x->err));
        sw_report_output(&x->reporter,
                         (first ? encoder->header_size : 0) + (bytes ? bytes->rows : 0));
        spill_status status =
            first ? sw_output_write(x->output, encoder->header, encoder->header_size, x->err)
                  : SPILL_OK;
        if (!bytes)
            return status;
        if (status == SPILL_OK)
            status = sw_output_write(x->output, bytes->vectors[0].bytes, bytes->rows, x->err);
        spill_block_release(bytes);
        SPILL_TRY(status);
    }
}

static spill_status write_result(execution *x)
{
    const sw_query *bound = x->plan.query;
    sw_encoder *encoder =
        x->format->encoder(&x->attempt, bound->outputs, bound->output_count, x->err);
    if (!encoder)
        return SPILL_NO_MEMORY;
    sw_stream *result;
    SPILL_TRY(sw_plan_open(&x->plan, &x->job, &result, x->err));
    sw_stream_add(result, &encoder->stage);
    spill_status status = copy_out(x, result, encoder);
    sw_stream_destroy(result);
    x->job.counters.rows_out = *encoder->rows;
    return status;
}

static spill_status attempt_until_typed(execution *x)
{
    for (;;) {
        SPILL_TRY(prepare(x));
        spill_status status = write_result(x);
        if (status != SPILL_BAD_DATA || !sw_output_rewind(x->output))
            return status;
        bool revised;
        SPILL_TRY(revise_types(x, &revised, x->err));
        if (!revised)
            return status;
    }
}

static spill_status open_outputs(execution *x)
{
    const spillway_query *query = x->query;
    if (!query->output)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "no output is set; set the option output to a path, or to -");
    for (size_t i = 0; i < query->tables.count; i++)
        SPILL_TRY(check_outputs(query, strchr(query->tables.items[i], '=') + 1, x->err));
    bool is_stream = sw_output_is_stream(query->output);
    if (query->stats_path && !is_stream &&
        (strcmp(query->stats_path, query->output) == 0 ||
         sw_is_same_file(query->output, query->stats_path)))
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "--stats and --output both name %s; give them different files",
                          query->output);
    SPILL_TRY(sw_output_format(query->output, is_stream, &x->format, x->err));
    sw_output_options options = {query->output, query->overwrite, !query->no_sync,
                                 query->tuning.faults, &query->cancelled};
    SPILL_TRY(sw_output_open(x->budget, &options, &x->output, x->err));
    if (!query->stats_path)
        return SPILL_OK;
    return sw_output_open(x->budget, &(sw_output_options){query->stats_path, .overwrite = true},
                          &x->stats, x->err);
}

static spill_status run(execution *x)
{
    SPILL_TRY(open_outputs(x));
    SPILL_TRY(attempt_until_typed(x));
    SPILL_TRY(sw_output_flush(x->output, x->err));
    SPILL_TRY(spill_context_poll(x->job.spill, x->err));
    sw_report_stats(&x->reporter);
    if (x->stats)
        SPILL_TRY(sw_output_write(x->stats, x->query->stats, strlen(x->query->stats), x->err));
    SPILL_TRY(sw_output_commit(x->output, x->err));
    return x->stats ? sw_output_commit(x->stats, x->err) : SPILL_OK;
}

static spill_status explain(execution *x)
{
    SPILL_TRY(prepare(x));
    spill_bytes text = {.budget = x->budget};
    spill_status status = sw_plan_explain(&x->plan, &text, x->err);
    if (status == SPILL_OK) {
        free(x->query->plan);
        x->query->plan = strndup(text.buffer->data, text.size);
        if (!x->query->plan)
            status = spill_fail(x->err, SPILL_NO_MEMORY, "the system has no memory left");
    }
    spill_buffer_release(text.buffer);
    return status;
}

static spill_status open_budget(execution *x)
{
    const spillway_query *query = x->query;
    x->cap = query->memory ? query->memory : spill_max(sw_machine_memory() / 4, SW_MIN_MEMORY);
    size_t reserve = query->whole_process
                         ? spill_min(sw_process_bytes("VmRSS") + PROCESS_GROWTH, x->cap / 2)
                         : 0;
    x->reading = (sw_read_options){
        .overhead = reserve, .faults = query->tuning.faults, .cancelled = &query->cancelled};
    SPILL_TRY(spill_budget_create(x->cap - reserve, query->tuning.faults, &x->budget, x->err));
    x->arena.budget = x->attempt.budget = x->budget;
    return SPILL_OK;
}

static void advise_on_memory(const execution *x)
{
    spill_error cause = *x->err;
    if (strstr(cause.message, "the system refused"))
        spill_error_set(x->err, "%s; set --memory below what the system allows this process",
                        cause.message);
    else if (!strstr(cause.message, "--memory"))
        spill_error_set(
            x->err,
            "%s; the query or its rows are too large for a cap of %s, so try --memory %zuMiB",
            cause.message, spill_describe_size(x->cap).text, 4 * x->cap / SPILL_MIB);
}

spill_status sw_execute(spillway_query *query, const char *sql, bool only_explain)
{
    execution x = {.query = query, .err = &query->error, .sql = sql ? sql : ""};
    x.reporter = (sw_reporter){.query = query, .job = &x.job, .started = sw_seconds_now()};
    SPILL_TRY(open_budget(&x));
    spill_status status = parse(&x);
    if (status == SPILL_OK)
        status = only_explain ? explain(&x) : run(&x);
    if (status == SPILL_NO_MEMORY)
        advise_on_memory(&x);
    sw_output_close(x.output);
    sw_output_close(x.stats);
    spill_context_destroy(x.job.spill);
    if (x.input)
        x.input->destroy(x.input);
    sw_arena_clear(&x.attempt);
    sw_arena_clear(&x.arena);
    query->tuning.leaked = spill_budget_used(x.budget);
    spill_budget_destroy(x.budget);
    return status;
}
