#include "exec/tape.h"

/* A head on spilled rows holds a few blocks, so they are a part of a piece. */
enum { BLOCKS_IN_PIECE = 2, BUFFERS_IN_PIECE = 16 };

spill_status sw_tape_open(sw_tape *tape, sw_job *job, sw_stream *input, size_t columns,
                          int64_t first, double fraction, spill_error *err)
{
    *tape = (sw_tape){job, input, .fraction = fraction};
    spill_store_options options = {
        columns, .first_position = (uint64_t)first,
        .buffer_bytes = spill_min(job->sizes.io_bytes, job->sizes.piece_bytes / BUFFERS_IN_PIECE)};
    return spill_store_create(job->spill, &options, &tape->store, err);
}

void sw_tape_close(sw_tape *tape)
{
    sw_stream_destroy(tape->input);
    spill_store_destroy(tape->store);
    *tape = (sw_tape){0};
}

spill_status sw_tape_append(sw_tape *tape, const spill_block *block, spill_error *err)
{
    const sw_job *job = tape->job;
    spill_store_set_memory(tape->store, sw_job_allowance(job, tape->fraction));
    for (size_t from = 0, rows, bytes; from < block->rows; from += rows) {
        rows = spill_block_rows_for(block, from, job->sizes.piece_bytes / BLOCKS_IN_PIECE, &bytes);
        rows = spill_min(rows, job->sizes.block_rows);
        spill_block *part = spill_block_slice(job->budget, block, from, rows, err);
        spill_status status = part ? spill_store_append(tape->store, part, err) : SPILL_NO_MEMORY;
        spill_block_release(part);
        SPILL_TRY(status);
    }
    return SPILL_OK;
}

spill_status sw_tape_reach(sw_tape *tape, int64_t position, spill_error *err)
{
    while (tape->input && sw_tape_end(tape) <= position) {
        spill_block *block;
        SPILL_TRY(sw_stream_next(tape->input, &block, err));
        if (!block) {
            sw_stream_destroy(tape->input);
            tape->input = NULL;
            break;
        }
        spill_status status = sw_tape_append(tape, block, err);
        spill_block_release(block);
        SPILL_TRY(status);
    }
    return SPILL_OK;
}

spill_status sw_head_open(sw_head *head, sw_tape *tape, size_t column, size_t count,
                          spill_error *err)
{
    *head = (sw_head){.tape = tape};
    size_t *columns = spill_alloc(tape->job->budget, count * sizeof *columns, err);
    if (!columns)
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        columns[i] = column + i;
    spill_status status = spill_cursor_open(tape->store, columns, count, &head->cursor, err);
    spill_free(columns);
    return status;
}

spill_status sw_head_fork(sw_head *head, const sw_head *anchor, spill_error *err)
{
    *head = (sw_head){.tape = anchor->tape};
    return spill_cursor_fork(anchor->cursor, &head->cursor, err);
}

void sw_head_close(sw_head *head)
{
    spill_block_release(head->block);
    spill_cursor_close(head->cursor);
    *head = (sw_head){0};
}

spill_status sw_head_read(sw_head *head, int64_t position, spill_error *err)
{
    spill_block_release(head->block);
    head->block = NULL;
    head->first = head->end = position;
    sw_head_pass(head, position);
    SPILL_TRY(sw_tape_reach(head->tape, position, err));
    if (position >= sw_tape_end(head->tape))
        return SPILL_OK;
    uint64_t first;
    SPILL_TRY(spill_cursor_read(head->cursor, (uint64_t)position, &head->block, &first, err));
    head->first = (int64_t)first;
    head->end = head->first + (int64_t)head->block->rows;
    return SPILL_OK;
}
