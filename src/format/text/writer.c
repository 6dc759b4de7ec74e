/* Workers print and compress blocks, each as a gzip member or zstd frame of its own, and another
 * task writes them in order. The header waits for the first rows, so a failure before them leaves a
 * stream untouched.
 */
#include "format/encode_queue.h"
#include "format/text/printer.h"
#include "format/text/table.h"
#include "format/write_queue.h"

typedef struct writer writer;

typedef struct {
    sw_encoded_part base;
    writer *owner;
    spill_block *block;
    spill_bytes bytes;
} part;

struct writer {
    sw_writer base;
    sw_job *job;
    sw_write_queue output;
    sw_arena arena;
    sw_printer printer;
    spill_bytes header;

    uint64_t file_size;
    bool file_has_begun;
    sw_encode_queue encoding;
    part parts[];
};

static void print_part(spill_task *task, size_t worker)
{
    part *self = (part *)task;
    writer *w = self->owner;
    sw_compression compression = w->printer.options->compression;
    spill_bytes text = {.budget = w->job->budget};
    self->base.status = sw_print_rows(&w->printer, self->block, compression ? &text : &self->bytes,
                                      &self->base.err);
    spill_block_release(self->block);
    self->block = NULL;
    if (self->base.status == SPILL_OK && compression)
        self->base.status =
            sw_deflate(&w->printer.options->deflaters[worker], compression, SW_TEXT_FILE,
                       text.buffer->data, text.size, &self->bytes, &self->base.err);
    spill_buffer_release(text.buffer);
}

/* Takes over the bytes. */
static spill_status emit(writer *w, spill_bytes *bytes, spill_error *err)
{
    w->file_size += bytes->size;
    SPILL_TRY(sw_write_queue_add_bytes(&w->output, bytes, err));
    return sw_write_queue_run(&w->output, w->encoding.most_bytes, err);
}

static spill_status begin_file(writer *w, spill_error *err)
{
    if (w->file_has_begun)
        return SPILL_OK;
    w->file_has_begun = true;
    spill_bytes header = w->header;
    spill_buffer_retain(header.buffer);
    return emit(w, &header, err);
}

static spill_status end_file(writer *w, spill_error *err)
{
    SPILL_TRY(begin_file(w, err));
    w->file_has_begun = false;
    w->file_size = 0;
    return sw_write_queue_end_file(&w->output, err);
}

static void release_part(sw_encoded_part *base)
{
    part *self = (part *)base;
    spill_block_release(self->block);
    spill_buffer_release(self->bytes.buffer);
}

static spill_status write_part(sw_encoded_part *base, spill_error *err)
{
    part *self = (part *)base;
    writer *w = self->owner;
    uint64_t limit = w->printer.options->max_file_size;
    if (limit && w->file_has_begun && w->file_size + self->bytes.size > limit)
        SPILL_TRY(end_file(w, err));
    SPILL_TRY(begin_file(w, err));
    return emit(w, &self->bytes, err);
}

/* The rows of one part: at most a morsel of values, or an eighth of the file size limit, and at
 * most four times that once printed. */
static size_t rows_for_part(const writer *w, const spill_block *block, size_t from,
                            size_t *input_bytes)
{
    uint64_t limit = w->printer.options->max_file_size;
    size_t bytes = spill_min(w->job->sizes.morsel_bytes, limit ? limit / 8 + 1 : SIZE_MAX);
    size_t rows = spill_block_rows_for(block, from, bytes, input_bytes);
    return spill_min(rows, 4 * bytes / w->printer.row_bytes + 1);
}

static spill_status write_block(sw_writer *base, spill_block *block, spill_error *err)
{
    writer *w = (writer *)base;
    for (size_t from = 0, rows, input_bytes; from < block->rows; from += rows) {
        rows = rows_for_part(w, block, from, &input_bytes);
        SPILL_TRY(sw_encode_queue_make_room(&w->encoding, input_bytes, err));
        part next = {.base = {.task.run = print_part, .input_bytes = input_bytes},
                     .owner = w,
                     .block = spill_block_slice(w->job->budget, block, from, rows, err),
                     .bytes.budget = w->job->budget};
        if (!next.block)
            return SPILL_NO_MEMORY;
        sw_encode_queue_submit(&w->encoding, &next.base);
    }
    return SPILL_OK;
}

static spill_status flush(sw_writer *base, bool writes_all, spill_error *err)
{
    writer *w = (writer *)base;
    SPILL_TRY(sw_encode_queue_drain(&w->encoding, err));
    return writes_all ? sw_write_queue_run(&w->output, 0, err) : SPILL_OK;
}

static size_t held(const sw_writer *base)
{
    return ((const writer *)base)->output.unwritten;
}

static spill_status finish(sw_writer *base, spill_error *err)
{
    SPILL_TRY(flush(base, false, err));
    return end_file((writer *)base, err);
}

static void destroy(sw_writer *base)
{
    writer *w = (writer *)base;
    sw_encode_queue_close(&w->encoding);
    sw_write_queue_close(&w->output);
    spill_buffer_release(w->header.buffer);
    sw_arena_clear(&w->arena);
    spill_free(w);
}

/* A compressed file gets a member even for no header, so that it is valid without rows. */
static spill_status prepare(writer *w, const sw_write_options *options, spill_error *err)
{
    SPILL_TRY(sw_printer_open(&w->printer, &w->arena, options, err));

    sw_text header = w->printer.header.at ? w->printer.header : sw_text_from("");
    return sw_deflate(&options->deflaters[0], options->compression, SW_TEXT_FILE, header.at,
                      sw_text_length(header), &w->header, err);
}

static spill_status create(sw_job *job, const sw_write_options *options, sw_sink *sink,
                           sw_writer **out, spill_error *err)
{
    writer *w = spill_alloc(job->budget, sizeof *w + job->sizes.depth * sizeof(part), err);
    if (!w)
        return SPILL_NO_MEMORY;
    *w = (writer){.base = {.write = write_block,
                           .finish = finish,
                           .flush = flush,
                           .held = held,
                           .destroy = destroy},
                  .job = job,
                  .output = {.pool = job->spill->pool, .sink = sink},
                  .arena.budget = job->budget,
                  .header.budget = job->budget};
    w->encoding = (sw_encode_queue){.pool = job->spill->pool,
                                    .parts = w->parts,
                                    .part_size = sizeof(part),
                                    .capacity = job->sizes.depth,
                                    .most_bytes = job->sizes.depth * job->sizes.morsel_bytes / 2,
                                    .write = write_part,
                                    .release = release_part};
    spill_status status = prepare(w, options, err);
    if (status == SPILL_OK)
        *out = &w->base;
    else
        destroy(&w->base);
    return status;
}

static sw_memory_request memory_request(const sw_write_options *options)
{
    return (sw_memory_request){.per_thread = options->compression ? SW_DEFLATER_BYTES : 0};
}

const sw_format sw_csv_format = {.name = "csv",
                                 .ending = ".csv",
                                 .open = sw_open_text_table,
                                 .create_writer = create,
                                 .writer_memory_request = memory_request};
const sw_format sw_tsv_format = {.name = "tsv",
                                 .ending = ".tsv",
                                 .open = sw_open_text_table,
                                 .create_writer = create,
                                 .writer_memory_request = memory_request};
const sw_format sw_hive_format = {.name = "hive",
                                  .ending = "",
                                  .open = sw_open_text_table,
                                  .create_writer = create,
                                  .writer_memory_request = memory_request};
const sw_format sw_jsonl_format = {.name = "jsonl",
                                   .ending = ".jsonl",
                                   .open = sw_open_text_table,
                                   .create_writer = create,
                                   .writer_memory_request = memory_request,
                                   .needs_unique_names = true};
