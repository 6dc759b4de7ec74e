#include "sort/run_writer.h"

/* While it merges, a run has a block in use, one decoding, and one that slices still hold. */
enum { BLOCKS_IN_MERGE = 3, VECTOR_OVERHEAD = 200, RUN_OVERHEAD = 2048 };

typedef struct {
    atomic_uint_fast64_t rows, plain_bytes;
    atomic_size_t largest_block; /* What a decoded record costs the budget. */
} tally;

typedef struct {
    sw_stage stage;
    spill_context *context;
    const sw_run_format *format;
    tally *totals;
} encoder;

static void note_block(tally *totals, size_t bytes, size_t columns)
{
    size_t rounding = spill_min(bytes / 2, columns * SPILL_ALIGNMENT);
    size_t cost = bytes + rounding + columns * VECTOR_OVERHEAD, largest = totals->largest_block;
    while (cost > largest && !atomic_compare_exchange_weak(&totals->largest_block, &largest, cost))
        continue;
}

static spill_status encode(const sw_stage *stage, spill_block *block, size_t worker,
                           spill_block **out, spill_error *err)
{
    const encoder *self = (const encoder *)stage;
    spill_bytes records = {.budget = self->context->budget};
    spill_record_source source = {.rows.block = block, .plain_widths = self->format->plain_widths};
    size_t total = spill_block_bytes(block);
    size_t even_bytes = total / (total / self->format->record_bytes + 1) + 1;
    uint64_t plain_bytes = 0;
    spill_status status = spill_bytes_room(&records, total / 2, err) ? SPILL_OK : SPILL_NO_MEMORY;
    for (; status == SPILL_OK && source.rows.from < block->rows;
         source.rows.from += source.rows.rows) {
        size_t bytes;
        source.rows.rows = spill_block_rows_for(block, source.rows.from, even_bytes, &bytes);
        note_block(self->totals, bytes, block->columns);
        status = spill_encode(self->context->codecs[worker], &source, &records, &plain_bytes, err);
    }
    if (status != SPILL_OK) {
        spill_buffer_release(records.buffer);
        return status;
    }
    self->totals->rows += block->rows;
    self->totals->plain_bytes += plain_bytes;
    *out = spill_block_from_bytes(&records, err);
    return *out ? SPILL_OK : SPILL_NO_MEMORY;
}

static spill_status drain(sw_stream *stream, spill_run *run, spill_error *err)
{
    for (;;) {
        spill_block *records;
        SPILL_TRY(sw_stream_next(stream, &records, err));
        if (!records)
            return spill_run_finish(run, err);
        spill_status status = spill_run_append(run, records->vectors[0].bytes, records->rows, err);
        spill_block_release(records);
        SPILL_TRY(status);
    }
}

spill_status sw_write_run(sw_job *job, sw_source *rows, const sw_run_format *format,
                          sw_sorted_run *out, spill_error *err)
{
    sw_stream *stream;
    SPILL_TRY(sw_stream_create(job, rows, &stream, err));
    tally totals = {0};
    encoder stage = {{.apply = encode}, job->spill, format, &totals};
    sw_stream_add(stream, &stage.stage);
    spill_run *run = NULL;
    spill_status status = spill_run_create(job->spill, job->sizes.io_bytes, &run, err);
    if (status == SPILL_OK)
        status = drain(stream, run, err);
    sw_stream_destroy(stream);
    if (status != SPILL_OK) {
        spill_run_destroy(run);
        return status;
    }
    spill_disk_statistics(job->spill->disk)->bytes_plain += totals.plain_bytes;
    size_t buffers = SPILL_READ_BUFFERS * SW_MERGE_BUFFER_BYTES;
    *out =
        (sw_sorted_run){.run = run,
                        .rows = totals.rows,
                        .memory = BLOCKS_IN_MERGE * totals.largest_block + buffers + RUN_OVERHEAD};
    return SPILL_OK;
}
