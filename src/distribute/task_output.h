/* distribute/task_output.h: what a task gives before the last round: rows of a label and some
 * bytes.
 *
 * A *piece* is a label and a record of spill/codec.h, whose rows all have that label. The record's
 * `position` is the sum for their digest. A report comes last, with the label SW_REPORT_LABEL. */
#ifndef SW_DISTRIBUTE_TASK_OUTPUT_H
#define SW_DISTRIBUTE_TASK_OUTPUT_H

#include "distribute/edge.h"
#include "distribute/sample.h"

enum { SW_REPORT_LABEL = -1 };

/* What a task's sample may take. */
#define SW_SAMPLE_BYTES (1 * SPILL_MIB)

/* Two edges, and the report of them while it grows. */
enum { SW_EDGES_HELD = 4 };

extern const sw_result sw_task_output_columns;

typedef struct {
    sw_message_header instructions;
    uint64_t seed;

    /* If set, only the rows' edges are given, and they are sorted if those need it. Otherwise the
     * rows end with their label, by which each block is sorted. */
    const sw_edge_spec *edges;
    const sw_sampled_columns *sampled; /* If set, it reports a sample. */
    const sw_digest *rows_read;        /* For the report of the edges. */
} sw_task_output_spec;

/* Takes over `rows`, even on failure, and borrows `spec`. */
SPILL_NODISCARD spill_status sw_task_output_open(sw_job *job, sw_stream *rows,
                                                 const sw_task_output_spec *spec, sw_stream **out,
                                                 spill_error *err);

#endif
