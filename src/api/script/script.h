/* api/script/script.h: one public call's SQL, which is one statement or many.
 *
 * All are parsed and checked before any runs. That pass applies SET, USE and the definitions to the
 * environment, since they change how later text reads, and then puts the environment back. The
 * statements then run one at a time, each as an execution of its own, in the whole cap. */
#ifndef SW_API_SCRIPT_SCRIPT_H
#define SW_API_SCRIPT_SCRIPT_H

#include "api/execution.h"

typedef enum {
    SW_RUNS,
    SW_ANALYZES,
    SW_STREAMS,   /* This and the next take the rows of the last statement, and of no other. */
    SW_DESCRIBES, /* This and the next change no file. */
    SW_EXPLAINS,
} sw_purpose;

typedef struct {
    spillway_query *query; /* NULL once it is closed. */
    sw_purpose purpose;
    bool is_checking;
    sw_reporter reporter;
    sw_execution execution; /* Of the current statement. */

    bool has_text;
    size_t start; /* Of the script, in the environment's text. */
    sw_place place;
    size_t number, count; /* Statements count from 1. */
    const sw_definition *first_definitions;
    sw_script_state before; /* The current statement, which changes nothing if it fails. */

    sw_names kept_places; /* Of the external tables that it declares anywhere. */
    spill_error changed;  /* The tables that it has changed so far, for a message. */
    spill_bytes answer;   /* A query that gives the rows of DESCRIBE, SHOW or EXPLAIN. */
    bool answers_plan;
} sw_script;

/* Checks all the statements. It must then stay where it is, and be closed even after a failure. */
SPILL_NODISCARD spill_status sw_script_open(sw_script *script, spillway_query *query,
                                            const char *sql, sw_purpose purpose);

/* Ends any statement, and runs the next ones up to one that gives rows. That one is left parsed in
 * `execution`, for the caller to run. */
SPILL_NODISCARD spill_status sw_script_next_query(sw_script *script, bool *found);

/* After a failure, it adds to the message which statements were done. */
void sw_script_close(sw_script *script, spill_status status);

/* Plans or runs the current statement, whose outputs are added, as the purpose and any EXPLAIN ask.
 * It does not commit. Sets `*has_run`. */
SPILL_NODISCARD spill_status sw_script_execute(
    sw_script *script, spill_status (*attempt)(sw_execution *x, void *measures), bool *has_run);

/* Adds a text to the query's answer, and releases it. */
SPILL_NODISCARD spill_status sw_add_answer(spillway_query *query, spill_bytes *text,
                                           spill_status status);

#endif
