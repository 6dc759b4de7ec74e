#include "exec/spool.h"

/* A cursor on spilled rows holds a few blocks and read buffers, so each is a part of a morsel. */
enum { BLOCKS_IN_MORSEL = 2, BUFFERS_IN_MORSEL = 16 };

/* If there are many readers, one buffer of each adds up to this many morsels. Each has two, and
 * operators plan six morsels for their cursors. */
enum { BUFFER_MORSELS = 3 };

spill_status sw_spool_open_with(sw_spool *spool, sw_job *job, sw_stream *input,
                                sw_spool_options options, spill_error *err)
{
    const sw_sizes *sizes = &job->sizes;
    size_t columns = spill_max(options.columns, 1);
    *spool = (sw_spool){
        .job = job, .input = input, .store_columns = columns, .block_rows = sizes->block_rows};
    if (options.block_rows)
        spool->block_rows = spill_min(options.block_rows, sizes->block_rows);
    if (options.stores)
        spool->store_columns = (columns - 1) / spill_min(options.stores, SW_MOST_STORES) + 1;
    size_t stores = (columns - 1) / spool->store_columns + 1;
    /* A store that writes has twice a reader's buffers. */
    size_t buffers = spill_max(BUFFERS_IN_MORSEL, (options.readers + 2 * stores) / BUFFER_MORSELS);
    size_t buffer_bytes =
        options.buffer_bytes ? options.buffer_bytes : sizes->morsel_bytes / buffers;
    for (size_t s = 0; s < stores; spool->store_count = ++s) {
        size_t column = s * spool->store_columns;
        spill_store_options store = {
            .columns = spill_min(options.columns - column, spool->store_columns),
            .plain_widths = options.plain_widths ? options.plain_widths + column : NULL,
            .first_position = (uint64_t)options.first,
            .buffer_bytes = spill_min(sizes->io_bytes, buffer_bytes)};
        spill_status status = spill_store_create(job->spill, &store, &spool->stores[s], err);
        if (status != SPILL_OK) {
            sw_spool_close(spool);
            return status;
        }
    }
    return SPILL_OK;
}

spill_status sw_spool_open(sw_spool *spool, sw_job *job, sw_stream *input, size_t columns,
                           int64_t first, spill_error *err)
{
    return sw_spool_open_with(spool, job, input,
                              (sw_spool_options){.columns = columns, .first = first}, err);
}

void sw_spool_close(sw_spool *spool)
{
    sw_stream_destroy(spool->input);
    for (size_t s = 0; s < spool->store_count; s++)
        spill_store_destroy(spool->stores[s]);
    *spool = (sw_spool){0};
}

spill_status sw_spool_append_rows(sw_spool *spool, const spill_block *block, size_t from,
                                  size_t rows, spill_error *err)
{
    for (size_t s = 0, first = 0; s < spool->store_count; s++, first += spool->store_columns) {
        spill_block *part = spill_block_create(
            spool->job->budget, rows, spill_min(block->columns - first, spool->store_columns), err);
        if (!part)
            return SPILL_NO_MEMORY;
        for (size_t c = 0; c < part->columns; c++)
            part->vectors[c] =
                spill_vector_slice(&block->vectors[first + c], block->rows, from, rows);
        spill_status status = spill_store_append(spool->stores[s], part, err);
        spill_block_release(part);
        SPILL_TRY(status);
    }
    return SPILL_OK;
}

spill_status sw_spool_append(sw_spool *spool, const spill_block *block, spill_error *err)
{
    size_t most_bytes = spool->job->sizes.morsel_bytes / BLOCKS_IN_MORSEL;
    for (size_t from = 0, rows, bytes; from < block->rows; from += rows) {
        rows = spill_min(spill_block_rows_for(block, from, most_bytes, &bytes), spool->block_rows);
        SPILL_TRY(sw_spool_append_rows(spool, block, from, rows, err));
    }
    return SPILL_OK;
}

static spill_status pull(sw_spool *spool, spill_error *err)
{
    spill_block *block;
    SPILL_TRY(sw_stream_next(spool->input, &block, err));
    if (!block) {
        sw_stream_destroy(spool->input);
        spool->input = NULL;
        return SPILL_OK;
    }
    spill_status status = sw_spool_append(spool, block, err);
    spill_block_release(block);
    return status;
}

spill_status sw_spool_reach(sw_spool *spool, int64_t position, spill_error *err)
{
    while (spool->input && sw_spool_end(spool) <= position) {
        if (spool->status != SPILL_OK) {
            *err = spool->error;
            return spool->status;
        }
        spool->status = pull(spool, &spool->error);
    }
    return SPILL_OK;
}

spill_status sw_spool_open_buffer(sw_spool *spool, sw_cursor *cursor, sw_job *job, size_t columns,
                                  spill_error *err)
{
    sw_spool_options options = {.columns = columns, .buffer_bytes = job->sizes.io_bytes};
    SPILL_TRY(sw_spool_open_with(spool, job, NULL, options, err));
    return sw_cursor_open(cursor, spool, 0, columns, err);
}
