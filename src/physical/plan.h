/* physical/plan.h: an optimized query as a tree of operators that fits the cap. */
#ifndef SW_PHYSICAL_PLAN_H
#define SW_PHYSICAL_PLAN_H

#include "physical/row_size.h"

/* Zeroed, it is closed. */
typedef struct sw_plan {
    const sw_query *query;
    sw_operator **operators; /* By the index of their nodes, so the root is last. */
    size_t most_columns;     /* In any block. */
    sw_sizes sizes;
    sw_row_size_estimate row_size;

    /* While it is open. */
    sw_job *job;
    sw_operator *result;
    sw_stream *rows;
    uint64_t earlier_rows; /* Of the results before. */
} sw_plan;

/* The plan lives in the arena, and `*out` must stay where it is. */
SPILL_NODISCARD spill_status sw_plan_create(sw_arena *arena, const sw_query *query,
                                            const sw_resources *resources, sw_plan *out,
                                            spill_error *err);

/* Sets `rows` to those of one of the query's results, and ends the one before. A plan runs once.
 * Close it even after a failure, and before the job ends. */
SPILL_NODISCARD spill_status sw_plan_open(sw_plan *plan, sw_job *job, size_t result,
                                          spill_error *err);
void sw_plan_close(sw_plan *plan);

/* Counts the files and row groups that each scan will read, for `sw_plan_explain`. */
SPILL_NODISCARD spill_status sw_plan_measure(sw_plan *plan, sw_job *job, spill_error *err);

/* With `has_run`, it adds each operator's figures. */
SPILL_NODISCARD spill_status sw_plan_explain(const sw_plan *plan, bool has_run, spill_bytes *out,
                                             spill_error *err);

/* Those figures as a JSON array, with each operator after its inputs. */
SPILL_NODISCARD spill_status sw_plan_statistics(const sw_plan *plan, spill_bytes *out,
                                                spill_error *err);

/* How far a run has come. A step is an operator that starts a flow of rows, as a scan or a sort
 * does. */
typedef struct {
    double share; /* An estimate, which may fall. Negative while an input's size is unknown. */
    size_t steps, steps_done;
} sw_plan_progress;

sw_plan_progress sw_progress_of(const sw_plan *plan);

#endif
