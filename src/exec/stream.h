/* exec/stream.h: blocks made on all cores and delivered in order.
 *
 * A stream is a source and a chain of stages. The driver *claims* morsels of work from the source,
 * one after another. That step holds all that depends on order, and should be cheap. A worker then
 * *produces* the morsel's block, and passes it through every stage while it is in cache. Morsels
 * may finish in any order, but their blocks are delivered in the order of their claims.
 *
 * Take a CSV scan, a filter and a projection. The scan is the source: a claim cuts the next stretch
 * of text at the end of a record, and producing parses it. The other two are stages. With a depth
 * of 4, the first `sw_stream_next` claims morsels 0 to 3 and waits for 0. The second claims 4 and
 * waits for 1, so the workers always have the next few in hand. If morsel 2 fails, the caller still
 * gets 0 and 1 first.
 *
 * A source that needs its input in order, such as a sort or a window, pulls another stream while it
 * claims. So a plan is a tree of streams, all driven by one thread. */
#ifndef SW_STREAM_H
#define SW_STREAM_H

#include "exec/job.h"

/* Embed each of these four as the first member of its implementation. */

typedef struct sw_work {
    /* On any thread. It may read its source, but only what the driver no longer changes. */
    spill_status (*produce)(struct sw_work *work, spill_block **out, spill_error *err);
    void (*destroy)(struct sw_work *work);
    size_t bytes;    /* Roughly what the block will take. */
    bool is_barrier; /* Nothing more is claimed until every block up to this one is delivered. */
} sw_work;

typedef struct sw_source {
    /* On the driver. Sets `*out` to NULL at the end. `max_rows` keeps the stages within a morsel.
     */
    spill_status (*claim)(struct sw_source *source, size_t max_rows, sw_work **out,
                          spill_error *err);
    void (*destroy)(struct sw_source *source);
} sw_source;

typedef struct sw_stage {
    /* On any thread, and on many at once. `*out` may have no rows. A stage that would make too much
     * of the rows leaves it NULL, and gets them again in parts. */
    spill_status (*apply)(const struct sw_stage *stage, spill_block *block, size_t worker,
                          spill_block **out, spill_error *err);
    /* Of such a stage, for a part that is a single row: makes it whatever its size. It runs on the
     * driver, so that only one is under way. */
    spill_status (*apply_to_row)(const struct sw_stage *stage, spill_block *row, spill_block **out,
                                 spill_error *err);
    size_t row_bytes;    /* The fixed size of the widest row that it makes. */
    sw_profile *profile; /* Counts its time and the rows that it gives. May be NULL. */

    /* Set by the stream. */
    size_t morsel_bytes;
    sw_profile *payer; /* Of its time: `profile`, or else the one current when it was added. */
    struct sw_stage *next;
} sw_stage;

typedef struct sw_watcher {
    /* On the driver, for each block that a stream delivers. */
    void (*see)(struct sw_watcher *watcher, const spill_block *block);
} sw_watcher;

/* Work that is already done. Takes over `block`, even on failure. */
SPILL_NODISCARD spill_status sw_work_of_block(spill_budget *budget, spill_block *block,
                                              sw_work **out, spill_error *err);

/* The same for a block that was being filled, which may be NULL if `status` tells of a failure. */
SPILL_NODISCARD spill_status sw_work_if_filled(spill_budget *budget, spill_block *block,
                                               spill_status status, sw_work **out,
                                               spill_error *err);

/* A barrier without rows. */
SPILL_NODISCARD spill_status sw_work_of_barrier(spill_budget *budget, sw_work **out,
                                                spill_error *err);

/* Hands out work that was being prepared, or destroys it if that failed. */
static inline spill_status sw_work_if_prepared(sw_work *work, spill_status status, sw_work **out)
{
    if (status == SPILL_OK)
        *out = work;
    else
        work->destroy(work);
    return status;
}

/* Hands out a source whose parts were being opened, or destroys it if that failed. */
static inline spill_status sw_source_if_opened(sw_source *source, spill_status status,
                                               sw_source **out)
{
    if (status == SPILL_OK)
        *out = source;
    else
        source->destroy(source);
    return status;
}

typedef struct sw_stream sw_stream;

/* Takes over `source`, even on failure, and destroys it as soon as its last block is delivered.
 * The job's current profile pays for all that the source does. */
SPILL_NODISCARD spill_status sw_stream_create(sw_job *job, sw_source *source, sw_stream **out,
                                              spill_error *err);

/* Accepts NULL. */
void sw_stream_destroy(sw_stream *stream);

/* Borrows the stage. Call it before the first block is pulled. */
void sw_stream_add(sw_stream *stream, sw_stage *stage);

/* Makes the rows that the source produces count as the output of the stream's profile. */
void sw_stream_count_rows(sw_stream *stream);

/* Borrows the watcher. A stream has at most one. */
void sw_stream_watch(sw_stream *stream, sw_watcher *watcher);

/* The next block, which has rows and is the caller's to release; NULL at the end. A failure is
 * reported in its turn, after every block before it. */
SPILL_NODISCARD spill_status sw_stream_next(sw_stream *stream, spill_block **out, spill_error *err);

#endif
