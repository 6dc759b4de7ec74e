#include "format/parquet/row_group_writer.h"

typedef struct pq_column_task {
    spill_task task;
    const pq_group_writer *owner;
    spill_status status;
    spill_error err;
} column_task;

void pq_batches_free(pq_batch *first)
{
    for (pq_batch *next; first; first = next) {
        next = first->next;
        while (first->count)
            spill_block_release(first->segments[--first->count].block);
        spill_free(first);
    }
}

static spill_pool *pool_of(const pq_group_writer *g)
{
    return g->settings->job->spill->pool;
}

static void encode_column(spill_task *task, size_t worker)
{
    (void)worker;
    column_task *self = (column_task *)task;
    const pq_group_writer *g = self->owner;
    const sw_write_options *options = g->settings->options;
    size_t c = (size_t)(self - g->tasks);
    pq_column_writer *column = &g->columns[c];
    pq_encoder encoder = {.budget = g->settings->job->budget,
                          .compression = options->compression,
                          .deflaters = options->deflaters,
                          .defers_pages = g->settings->pending_pages > 0,
                          .dictionary_limit = g->settings->dictionary_limit,
                          .allows_deltas = options->parquet_version == SW_PARQUET_V2,
                          .err = &self->err};
    if (g->encoding)
        self->status =
            pq_write_rows(column, g->encoding->segments, g->encoding->count, c, &encoder);
    for (size_t i = 0; !g->encoding && i < column->leaf_count && self->status == SPILL_OK; i++)
        self->status = pq_end_chunk(&column->chunks[i], &encoder);
}

spill_status pq_group_open(pq_group_writer *g, const pq_group_settings *settings, spill_error *err)
{
    const sw_write_options *options = settings->options;
    spill_budget *budget = settings->job->budget;
    *g = (pq_group_writer){.settings = settings};
    if (!(g->tasks = spill_zalloc(budget, options->count * sizeof *g->tasks, err)) ||
        !(g->columns = spill_alloc(budget, options->count * sizeof *g->columns, err)))
        return SPILL_NO_MEMORY;
    while (g->count < options->count) {
        size_t c = g->count++;
        g->tasks[c] = (column_task){.task.run = encode_column, .owner = g};
        SPILL_TRY(pq_column_writer_open(&g->columns[c], budget, &options->columns[c], err));
    }
    return SPILL_OK;
}

void pq_group_close(pq_group_writer *g)
{
    for (size_t c = 0; c < g->count; c++) {
        spill_pool_abandon(pool_of(g), &g->tasks[c].task);
        for (size_t i = 0; i < g->columns[c].leaf_count; i++)
            pq_abandon_pages(&g->columns[c].chunks[i], pool_of(g));
        pq_column_writer_close(&g->columns[c]);
    }
    pq_batches_free(g->encoding);
    pq_batches_free(g->waiting);
    spill_free(g->tasks);
    spill_free(g->columns);
}

static void start_tasks(pq_group_writer *g)
{
    for (size_t c = 0; c < g->count; c++)
        spill_pool_submit(pool_of(g), &g->tasks[c].task);
}

/* Each chunk may then have `pending` pages still being compressed. */
static spill_status await_tasks(pq_group_writer *g, size_t pending, spill_error *err)
{
    for (column_task *task = g->tasks; task < g->tasks + g->count; task++) {
        spill_pool_wait(pool_of(g), &task->task);
        if (task->status != SPILL_OK) {
            *err = task->err;
            return task->status;
        }
    }
    pq_batches_free(g->encoding);
    g->encoding = NULL;
    g->held = 0;
    for (pq_column_writer *column = g->columns; column < g->columns + g->count; column++) {
        for (size_t i = 0; i < column->leaf_count; i++) {
            SPILL_TRY(pq_compress_pages(&column->chunks[i], pool_of(g), pending, err));
            g->held += pq_chunk_held(&column->chunks[i]);
        }
    }
    return SPILL_OK;
}

static void start_next(pq_group_writer *g)
{
    if (g->encoding || !g->waiting)
        return;
    g->encoding = g->waiting;
    g->waiting = g->encoding->next;
    g->encoding->next = NULL;
    g->waiting_bytes -= g->encoding->bytes;
    start_tasks(g);
}

void pq_group_add(pq_group_writer *g, pq_batch *batch)
{
    *(g->waiting ? &g->last->next : &g->waiting) = batch;
    g->last = batch;
    g->rows += batch->rows;
    g->bytes += batch->bytes;
    g->waiting_bytes += batch->bytes;
    start_next(g);
}

spill_status pq_group_advance(pq_group_writer *g, bool waits, spill_error *err)
{
    if (!g->encoding)
        return SPILL_OK;
    for (size_t c = 0; !waits && c < g->count; c++)
        if (!spill_task_is_done(&g->tasks[c].task))
            return SPILL_OK;
    SPILL_TRY(await_tasks(g, g->settings->pending_pages, err));
    start_next(g);
    return SPILL_OK;
}

spill_status pq_group_end(pq_group_writer *g, spill_error *err)
{
    SW_ASSERT(!g->encoding && !g->waiting);
    SPILL_TRY(await_tasks(g, 0, err));
    start_tasks(g);
    return await_tasks(g, 0, err);
}

void pq_group_reset(pq_group_writer *g)
{
    for (pq_column_writer *column = g->columns; column < g->columns + g->count; column++)
        for (size_t i = 0; i < column->leaf_count; i++)
            pq_chunk_reset(&column->chunks[i]);
    g->held = g->rows = g->bytes = 0;
}
