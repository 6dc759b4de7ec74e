/* format/parquet/row_group_writer.h: encodes one row group after another, in memory.
 * Rows come in batches. One task for each column turns a batch into a page, and later batches wait
 * their turn. Only the driver calls. */
#ifndef SW_PARQUET_ROW_GROUP_WRITER_H
#define SW_PARQUET_ROW_GROUP_WRITER_H

#include "format/parquet/column_writer.h"

enum { PQ_MOST_SEGMENTS = 64 };

typedef struct pq_batch {
    struct pq_batch *next;
    size_t count, rows, bytes;
    spill_segment segments[PQ_MOST_SEGMENTS]; /* Their blocks are retained. */
} pq_batch;

/* Frees a list. */
void pq_batches_free(pq_batch *first);

typedef struct {
    sw_job *job;
    const sw_write_options *options;
    size_t dictionary_limit;
    size_t pending_pages; /* Of each chunk, that tasks of their own may still be compressing. */
} pq_group_settings;

/* Zeroed, it is closed. Once open it must stay where it is. */
typedef struct {
    const pq_group_settings *settings;
    pq_column_writer *columns;
    struct pq_column_task *tasks;
    size_t count;

    pq_batch *encoding; /* The tasks'. If they find none, they end their chunks. */
    pq_batch *waiting, *last;
    size_t waiting_bytes;
    size_t held;        /* By the chunks, when their tasks last ended. */
    size_t rows, bytes; /* Of all the group's batches. */
} pq_group_writer;

/* Borrows the settings. Close it even after a failure. */
SPILL_NODISCARD spill_status pq_group_open(pq_group_writer *group,
                                           const pq_group_settings *settings, spill_error *err);
void pq_group_close(pq_group_writer *group);

/* Takes over the batch. */
void pq_group_add(pq_group_writer *group, pq_batch *batch);

/* If the batch being encoded is done, or once it is if `waits`, starts the next. */
SPILL_NODISCARD spill_status pq_group_advance(pq_group_writer *group, bool waits, spill_error *err);

/* With no batch left: ends the chunks. Their pages are then the caller's to take. */
SPILL_NODISCARD spill_status pq_group_end(pq_group_writer *group, spill_error *err);

/* Makes it ready for the next row group. */
void pq_group_reset(pq_group_writer *group);

#endif
