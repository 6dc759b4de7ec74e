#include "spill/scan.h"

#include <string.h>

/* Blocks that take more than this part of the budget are not decoded ahead. */
enum { LARGE_BLOCK_PART = 48 };

typedef struct decoding {
    spill_task task;
    struct decoding *next;
    const spill_scan *scan;
    spill_record_header header;
    spill_buffer *record;
    spill_block *block;
    spill_status status;
    spill_error err;
} decoding;

struct spill_scan {
    spill_context *context;
    spill_run *run;
    spill_reader *reader;
    spill_scan_options options;
    uint64_t offset; /* Of the first record not yet queued. */
    decoding *head, *tail;
    size_t queued, ahead;
};

spill_status spill_scan_open(spill_context *context, spill_run *run,
                             const spill_scan_options *options, spill_scan **out, spill_error *err)
{
    *out = NULL;
    spill_scan *scan = spill_alloc(context->budget, sizeof *scan, err);
    if (!scan)
        return SPILL_NO_MEMORY;
    *scan = (spill_scan){.context = context, .run = run, .options = *options};
    spill_status status = spill_reader_open(run, options->buffer_bytes, &scan->reader, err);
    if (status == SPILL_OK)
        *out = scan;
    else
        spill_free(scan);
    return status;
}

static void drop_head(spill_scan *scan)
{
    decoding *job = scan->head;
    spill_pool_abandon(scan->context->pool, &job->task);
    scan->head = job->next;
    scan->queued--;
    spill_buffer_release(job->record);
    spill_block_release(job->block);
    spill_free(job);
}

void spill_scan_close(spill_scan *scan)
{
    if (!scan)
        return;
    while (scan->head)
        drop_head(scan);
    spill_reader_close(scan->reader);
    spill_free(scan);
}

spill_status spill_scan_start(spill_scan *scan, spill_error *err)
{
    return spill_reader_expect(scan->reader, scan->offset, err);
}

static void decode(spill_task *task, size_t worker)
{
    decoding *job = (decoding *)task;
    const spill_scan *scan = job->scan;
    job->status = spill_decode(scan->context->codecs[worker], job->record, scan->options.columns,
                               scan->options.column_count, &job->block, &job->err);
    spill_buffer_release(job->record);
    job->record = NULL;
}

static spill_status read_header(spill_scan *scan, spill_record_header *header, spill_error *err)
{
    uint64_t rest = spill_run_size(scan->run) - scan->offset;
    if (rest < sizeof *header)
        return spill_fail_damaged(err);
    SPILL_TRY(spill_reader_read(scan->reader, scan->offset, header, sizeof *header, err));
    bool plausible = header->size >= sizeof *header && header->size <= rest;
    return plausible ? SPILL_OK : spill_fail_damaged(err);
}

static spill_status queue_next(spill_scan *scan, spill_error *err)
{
    spill_budget *budget = scan->context->budget;
    spill_record_header header;
    SPILL_TRY(read_header(scan, &header, err));
    decoding *job = spill_alloc(budget, sizeof *job, err);
    spill_buffer *record = job ? spill_buffer_create(budget, header.size, err) : NULL;
    spill_status status = SPILL_NO_MEMORY;
    if (record) {
        memcpy(record->data, &header, sizeof header);
        status = spill_reader_read(scan->reader, scan->offset + sizeof header,
                                   record->data + sizeof header, header.size - sizeof header, err);
    }
    if (status != SPILL_OK) {
        spill_buffer_release(record);
        spill_free(job);
        return status;
    }
    *job = (decoding){.task.run = decode, .scan = scan, .header = header, .record = record};
    *(scan->head ? &scan->tail->next : &scan->head) = job;
    scan->tail = job;
    scan->queued++;
    scan->offset += header.size;
    spill_pool_submit(scan->context->pool, &job->task);
    if (scan->options.consume)
        spill_run_discard(scan->run, scan->offset);
    return SPILL_OK;
}

static bool ends_by(const spill_record_header *header, uint64_t position)
{
    return header->position + header->rows <= position;
}

spill_status spill_scan_skip(spill_scan *scan, uint64_t position, uint64_t offset, spill_error *err)
{
    while (scan->head && ends_by(&scan->head->header, position))
        drop_head(scan);
    if (scan->head)
        return SPILL_OK;
    scan->offset = spill_max(scan->offset, offset);
    while (scan->offset < spill_run_size(scan->run)) {
        spill_record_header header;
        SPILL_TRY(read_header(scan, &header, err));
        if (!ends_by(&header, position))
            break;
        scan->offset += header.size;
    }
    return SPILL_OK;
}

spill_status spill_scan_next(spill_scan *scan, spill_block **out, uint64_t *position,
                             spill_error *err)
{
    *out = NULL;
    while (scan->queued <= scan->ahead && scan->offset < spill_run_size(scan->run))
        SPILL_TRY(queue_next(scan, err));
    decoding *job = scan->head;
    if (!job)
        return SPILL_OK;
    spill_pool_wait(scan->context->pool, &job->task);
    if (job->status != SPILL_OK) {
        *err = job->err;
        return job->status;
    }
    *out = spill_block_retain(job->block);
    *position = job->header.position;
    size_t large = spill_budget_limit(scan->context->budget) / LARGE_BLOCK_PART;
    scan->ahead = spill_block_footprint(*out) > large ? 0 : scan->options.ahead;
    drop_head(scan);
    return SPILL_OK;
}
