/* The driver joins blocks into a batch, a worker encodes and compresses it, and another task writes
 * the batches in order. The schema waits for the first rows, so a failure before them leaves a
 * stream untouched. After a later failure the stream lacks its end marker. */
#include "format/arrow/export.h"
#include "format/arrow/ipc/encode.h"
#include "format/arrow/ipc/spec.h"
#include "format/arrow/ipc/table.h"
#include "format/encode_queue.h"
#include "format/write_queue.h"

#define BATCH_BYTES (2 * SPILL_MIB)
enum {
    BATCH_COPIES = 4
}; /* Its arrays, which grow by doubling, its message, and one in the queue. */

typedef struct writer writer;

typedef struct {
    sw_encoded_part base;
    writer *owner;
    struct ArrowArray batch;
    ipc_encoded message;
} part;

struct writer {
    sw_writer base;
    sw_job *job;
    const sw_write_options *options;
    sw_write_queue output;
    ar_exporter exporter;

    struct ArrowArray batch; /* Being filled. */
    size_t batch_bytes, batch_goal;

    uint64_t file_size; /* 0 until the file has begun. */
    /* The footer's `ipc_block` for each batch. The earlier ones of a long file are on the disk. */
    spill_bytes blocks;
    spill_scratch earlier_blocks;

    sw_encode_queue encoding;
    part parts[]; /* One for each thread. */
};

static void release_batch(struct ArrowArray *batch)
{
    if (batch->release)
        batch->release(batch);
}

static void encode_part(spill_task *task, size_t worker)
{
    part *self = (part *)task;
    const writer *w = self->owner;
    self->base.status =
        ipc_encode_batch(&self->batch, w->exporter.fields, w->options->compression,
                         &w->options->deflaters[worker], &self->message, &self->base.err);
    release_batch(&self->batch);
}

/* Takes over the bytes, even if `status` says that making them failed. */
static spill_status emit(writer *w, spill_bytes *bytes, spill_status status, spill_error *err)
{
    spill_bytes taken = *bytes;
    *bytes = (spill_bytes){.budget = taken.budget};
    if (status != SPILL_OK) {
        spill_buffer_release(taken.buffer);
        return status;
    }
    w->file_size += taken.size;
    SPILL_TRY(sw_write_queue_add_bytes(&w->output, &taken, err));
    return sw_write_queue_run(&w->output, w->batch_goal, err);
}

static spill_status emit_copy(writer *w, const void *data, size_t size, spill_error *err)
{
    spill_bytes bytes = {.budget = w->job->budget};
    return emit(w, &bytes, spill_bytes_append(&bytes, data, size, err), err);
}

static spill_status begin_file(writer *w, spill_error *err)
{
    static const char magic[IPC_ALIGNMENT] = IPC_MAGIC;
    if (w->file_size)
        return SPILL_OK;
    if (w->options->format == SW_ARROW)
        SPILL_TRY(emit_copy(w, magic, sizeof magic, err));
    spill_bytes bytes = {.budget = w->job->budget};
    return emit(w, &bytes, ipc_encode_schema(&w->exporter.schema, &bytes, err), err);
}

static spill_status note_block(writer *w, ipc_block block, spill_error *err)
{
    if (w->blocks.size >= IPC_STEP_BYTES) {
        if (!w->earlier_blocks.space)
            SPILL_TRY(spill_scratch_open(w->options->scratch, &w->earlier_blocks, err));
        SPILL_TRY(
            spill_scratch_append(&w->earlier_blocks, w->blocks.buffer->data, w->blocks.size, err));
        w->blocks.size = 0;
    }
    return spill_bytes_append(&w->blocks, &block, sizeof block, err);
}

static spill_status emit_footer(writer *w, spill_error *err)
{
    uint64_t start = w->file_size, earlier = w->earlier_blocks.end;
    spill_bytes bytes = {.budget = w->job->budget};
    size_t batches = (earlier + w->blocks.size) / sizeof(ipc_block);
    SPILL_TRY(emit(w, &bytes, ipc_encode_footer(&w->exporter.schema, batches, &bytes, err), err));
    for (uint64_t at = 0; at < earlier; at += IPC_STEP_BYTES) {
        size_t some = spill_min(IPC_STEP_BYTES, earlier - at);
        char *to = spill_bytes_room(&bytes, some, err);
        bytes.size = some;
        SPILL_TRY(emit(
            w, &bytes,
            to ? spill_scratch_read(&w->earlier_blocks, at, to, some, err) : SPILL_NO_MEMORY, err));
    }
    spill_scratch_close(&w->earlier_blocks);
    w->earlier_blocks = (spill_scratch){0};
    SPILL_TRY(emit(w, &w->blocks, SPILL_OK, err));
    if (w->file_size - start > INT32_MAX)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "the result has more batches than an Arrow file can list; pass --max-file-size");
    SPILL_TRY(emit_copy(w, &(uint32_t){(uint32_t)(w->file_size - start)}, sizeof(uint32_t), err));
    return emit_copy(w, IPC_MAGIC, IPC_MAGIC_BYTES, err);
}

static spill_status end_file(writer *w, spill_error *err)
{
    SPILL_TRY(begin_file(w, err));
    SPILL_TRY(
        emit_copy(w, &(ipc_prefix){.continuation = IPC_CONTINUATION}, sizeof(ipc_prefix), err));
    if (w->options->format == SW_ARROW)
        SPILL_TRY(emit_footer(w, err));
    w->file_size = 0;
    return sw_write_queue_end_file(&w->output, err);
}

static void release_part(sw_encoded_part *base)
{
    part *self = (part *)base;
    release_batch(&self->batch);
    spill_buffer_release(self->message.metadata.buffer);
    spill_buffer_release(self->message.body.buffer);
}

static spill_status write_part(sw_encoded_part *base, spill_error *err)
{
    part *self = (part *)base;
    writer *w = self->owner;
    ipc_encoded *message = &self->message;
    uint64_t limit = w->options->max_file_size;
    if (limit && w->file_size && w->file_size + message->metadata.size + message->body.size > limit)
        SPILL_TRY(end_file(w, err));
    SPILL_TRY(begin_file(w, err));
    ipc_block block = {.offset = w->file_size,
                       .metadata_size = (uint32_t)message->metadata.size,
                       .body_size = message->body.size};
    SW_ASSERT(block.offset % IPC_ALIGNMENT == 0);
    if (w->options->format == SW_ARROW)
        SPILL_TRY(note_block(w, block, err));
    SPILL_TRY(emit(w, &message->metadata, SPILL_OK, err));
    return emit(w, &message->body, SPILL_OK, err);
}

static spill_status submit_batch(writer *w, spill_error *err)
{
    if (!w->batch.release)
        return SPILL_OK;
    SPILL_TRY(sw_encode_queue_make_room(&w->encoding, w->batch_bytes, err));
    part next = {.base = {.task.run = encode_part, .input_bytes = w->batch_bytes},
                 .owner = w,
                 .batch = w->batch,
                 .message = {.metadata.budget = w->job->budget, .body.budget = w->job->budget}};
    w->batch = (struct ArrowArray){0};
    w->batch_bytes = 0;
    sw_encode_queue_submit(&w->encoding, &next.base);
    return SPILL_OK;
}

static spill_status write_block(sw_writer *base, spill_block *block, spill_error *err)
{
    writer *w = (writer *)base;
    for (size_t from = 0, rows, bytes; from < block->rows; from += rows) {
        rows = spill_block_rows_for(block, from, w->batch_goal - w->batch_bytes, &bytes);
        spill_block *some = spill_block_slice(w->job->budget, block, from, rows, err);
        if (!some)
            return SPILL_NO_MEMORY;
        spill_status status =
            ar_export_block(&w->exporter, some, w->batch_bytes += bytes, &w->batch, err);
        spill_block_release(some);
        SPILL_TRY(status);
        if (w->batch_bytes >= w->batch_goal)
            SPILL_TRY(submit_batch(w, err));
    }
    return SPILL_OK;
}

static spill_status flush(sw_writer *base, bool writes_all, spill_error *err)
{
    writer *w = (writer *)base;
    if (writes_all)
        SPILL_TRY(submit_batch(w, err));
    SPILL_TRY(sw_encode_queue_drain(&w->encoding, err));
    return writes_all ? sw_write_queue_run(&w->output, 0, err) : SPILL_OK;
}

static size_t held(const sw_writer *base)
{
    const writer *w = (const writer *)base;
    return w->output.unwritten + ar_array_footprint(&w->batch) + 2 * w->encoding.input_bytes;
}

static spill_status finish(sw_writer *base, spill_error *err)
{
    SPILL_TRY(flush(base, true, err));
    return end_file((writer *)base, err);
}

static void destroy(sw_writer *base)
{
    writer *w = (writer *)base;
    sw_encode_queue_close(&w->encoding);
    sw_write_queue_close(&w->output);
    release_batch(&w->batch);
    ar_exporter_close(&w->exporter);
    spill_buffer_release(w->blocks.buffer);
    spill_scratch_close(&w->earlier_blocks);
    spill_free(w);
}

static size_t codec_bytes(const sw_write_options *options)
{
    return options->compression == SW_ZSTD ? SW_DEFLATER_BYTES : 0;
}

/* Each thread has a batch, and the driver another. A file with a size limit has at least eight. */
static size_t choose_batch_bytes(const sw_sizes *sizes, const sw_write_options *options)
{
    size_t spare =
        sizes->writing - spill_min(sizes->writing, sizes->threads * codec_bytes(options));
    size_t bytes = spill_clamp(spare / BATCH_COPIES / (sizes->threads + 1),
                               sizes->morsel_bytes / 4 + 1, BATCH_BYTES);
    return options->max_file_size ? spill_min(bytes, options->max_file_size / 8 + 1) : bytes;
}

static spill_status create(sw_job *job, const sw_write_options *options, sw_sink *sink,
                           sw_writer **out, spill_error *err)
{
    writer *w = spill_alloc(job->budget, sizeof *w + job->sizes.threads * sizeof(part), err);
    if (!w)
        return SPILL_NO_MEMORY;
    *w = (writer){.base = {.write = write_block,
                           .finish = finish,
                           .flush = flush,
                           .held = held,
                           .destroy = destroy},
                  .job = job,
                  .options = options,
                  .output = {.pool = job->spill->pool, .sink = sink},
                  .batch_goal = choose_batch_bytes(&job->sizes, options),
                  .blocks.budget = job->budget};
    w->encoding = (sw_encode_queue){.pool = job->spill->pool,
                                    .parts = w->parts,
                                    .part_size = sizeof(part),
                                    .capacity = job->sizes.threads,
                                    .most_bytes = job->sizes.threads * w->batch_goal,
                                    .write = write_part,
                                    .release = release_part};
    spill_status status =
        ar_exporter_open(&w->exporter, job->budget, options->columns, options->count, err);
    if (status == SPILL_OK)
        *out = &w->base;
    else
        destroy(&w->base);
    return status;
}

static sw_memory_request memory_request(const sw_write_options *options)
{
    return (sw_memory_request){.fixed = BATCH_COPIES * BATCH_BYTES,
                               .per_thread = BATCH_COPIES * BATCH_BYTES + codec_bytes(options)};
}

const sw_format sw_arrow_format = {.name = "arrow",
                                   .ending = ".arrow",
                                   .open = ipc_open_table,
                                   .create_writer = create,
                                   .writer_memory_request = memory_request};
const sw_format sw_arrow_stream_format = {.name = "arrows",
                                          .ending = ".arrows",
                                          .open = ipc_open_table,
                                          .create_writer = create,
                                          .writer_memory_request = memory_request};
