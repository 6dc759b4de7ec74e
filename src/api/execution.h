/* api/execution.h: one statement, from SQL to a committed output. It may take more than one
 * attempt: if a text column turns out wider than it was guessed, the query is bound and planned
 * again with the true type. Failures go to the query's error. */
#ifndef SW_API_EXECUTION_H
#define SW_API_EXECUTION_H

#include "api/inputs.h"
#include "distribute/task.h"
#include "optimize/split.h"
#include "physical/plan.h"

typedef struct {
    spillway_query *query; /* NULL once it has ended. */
    spill_error *err;
    size_t cap;
    spill_budget *budget;
    sw_arena arena;   /* For the whole run. */
    sw_arena attempt; /* For one binding and its plan. */
    sw_sql source;    /* Without an arena. */
    sw_script_context context;
    const sw_ast_statement *statement;
    sw_session session;
    sw_catalog catalog;
    sw_unknown_column unknown_column;
    spill_scratch_space scratch;
    sw_storage storage;
    sw_inputs inputs;
    sw_outputs outputs;
    sw_plan plan;
    sw_task task;
    sw_job job;
    sw_reporter *reporter;
    const void *targets; /* For script/write.c. */
    size_t restarts;
    size_t warned_of_row; /* The length that the last warning of long rows gave. */
} sw_execution;

/* For a statement of `text`, which must outlive it. It must then stay where it is, and be ended
 * even after a failure. */
SPILL_NODISCARD spill_status sw_execution_begin(sw_execution *x, sw_reporter *reporter,
                                                const char *text);
SPILL_NODISCARD spill_status sw_execution_parse(sw_execution *x, sw_place place);

/* If `status` is SPILL_BAD_CALL, puts a caret under the place. Returns `status`. */
spill_status sw_execution_locate(sw_execution *x, sw_place place, spill_status status);

/* The second gives only the share of the query that its options or instructions name. */
SPILL_NODISCARD spill_status sw_execution_bind(sw_execution *x, sw_query **out);
SPILL_NODISCARD spill_status sw_execution_bind_task(sw_execution *x, sw_query **out);

/* Only binds, to find mistakes. It gives up, with success, where it would have to open a stream. */
SPILL_NODISCARD spill_status sw_execution_check(sw_execution *x);

/* Frees it all, if that has not been done. `status` is how the run went. */
void sw_execution_end(sw_execution *x, spill_status status);

/* Plans until every column that is read has a type. */
SPILL_NODISCARD spill_status sw_execution_plan(sw_execution *x);

SPILL_NODISCARD spill_status sw_execution_split(sw_execution *x, sw_query **bound, sw_split *out);

/* Finds no steps if the query cannot run in rounds. `*seed` is that of its messages. */
SPILL_NODISCARD spill_status sw_execution_steps(sw_execution *x, sw_steps *out, uint64_t *seed);

/* The same, but that is a failure. */
SPILL_NODISCARD spill_status sw_execution_need_steps(sw_execution *x, sw_steps *out,
                                                     uint64_t *seed);

/* For a stream of the planned query: its columns, and its rows in `plan.rows`. */
const sw_result *sw_execution_columns(const sw_execution *x);
SPILL_NODISCARD spill_status sw_execution_open_stream(sw_execution *x);

/* Opens the outputs, then plans and calls `attempt` until the types hold. */
SPILL_NODISCARD spill_status sw_execution_run(sw_execution *x,
                                              spill_status (*attempt)(sw_execution *x, void *user),
                                              void *user);

/* An attempt that writes each result to its destination, or drops the rows if there is none.
 * `measures` is a bool: whether the plan will be printed. */
SPILL_NODISCARD spill_status sw_execution_write(sw_execution *x, void *measures);

/* Adds the plan's text. Unless it `has_run`, the scans are measured first. */
SPILL_NODISCARD spill_status sw_execution_explain(sw_execution *x, bool has_run, spill_bytes *out);

/* After the last row. */
SPILL_NODISCARD spill_status sw_execution_commit(sw_execution *x);

#endif
