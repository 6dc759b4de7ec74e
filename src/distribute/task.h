/* distribute/task.h: makes a query the part of it that one task's instructions name. */
#ifndef SW_DISTRIBUTE_TASK_H
#define SW_DISTRIBUTE_TASK_H

#include "distribute/steps.h"
#include "distribute/task_output.h"

/* Zeroed, it is a task that gives the query's own rows. */
typedef struct {
    const sw_task_output_spec *output; /* Through which the rewritten query's rows must go. */
    sw_memory_request memory;          /* What that needs. */
} sw_task;

/* The step that rows have reached after such a round; SW_NONE on failure. */
size_t sw_next_step(sw_builder *b, const sw_steps *steps, const sw_message_header *round);

/* `pieces` is borrowed, and read only if the query runs. */
bool sw_plan_task(sw_builder *b, const sw_steps *steps, uint64_t seed, sw_text instructions,
                  struct ArrowArrayStream *pieces, sw_task *out);

#endif
