/* Rows gather into a batch. While the driver gathers the next, tasks encode it: see
 * row_group_writer.h. A row group ends when its compressed pages have used up the allowance.
 * Another task then writes them, and frees them as fast as the next group's come.
 *
 * If the columns are too few for the threads, further tasks compress the pages. Where memory can
 * hold their rows, several row groups are also encoded at once, and written in order. */
#include "format/parquet/embedded_writer.h"
#include "format/parquet/footer_writer.h"
#include "format/parquet/row_group_writer.h"

#define MAX_GROUP_BYTES (128 * SPILL_MIB)
#define MAX_DICTIONARY_BYTES (4 * SPILL_MIB)
#define FOOTER_STEP (64 * SPILL_KIB)  /* Read back from the scratch file at once. */
#define ENCODER_BYTES (4 * SPILL_KIB) /* A leaf's state, first page and part of a footer. */
#define FOOTER_IN_MEMORY (128 * SPILL_KIB)
enum { GROUP_ROWS = 1 << 20, PAGE_ROWS = 1 << 15 };

/* An upper bound on what a leaf adds to a file beside its values: page headers, levels and its
 * part of the footer. */
enum { LEAF_OVERHEAD = 400 };

/* One part in this many of the allowance lets a row group begin while the last is written. */
enum { OVERLAP_PARTS = 8 };

/* With fewer columns than this for each thread, pages are compressed by tasks of their own. Those
 * that wait for that take at most one part in so many of a row group's memory. */
enum { COLUMNS_PER_THREAD = 4, PENDING_PARTS = 4 };

/* A batch aims at this much for each column, since pages of this size compress well. */
#define PAGE_BYTES (128 * SPILL_KIB)

/* A row group that is encoded beside others takes rows up to this size for each column. */
#define SHARED_CHUNK_BYTES (16 * SPILL_MIB)

typedef struct {
    sw_writer base;
    sw_job *job;
    const sw_write_options *options;
    sw_write_queue output;

    pq_layout layout;
    pq_group_settings settings;
    size_t batch_bytes, allowance, group_bytes, overhead;

    pq_batch *gathering;   /* NULL while it has no rows. */
    pq_group_writer *ring; /* Of row groups. The newest takes rows, and the older ones are full. */
    size_t ring_size, oldest, newest; /* The last two only rise. */
    uint64_t file_rows, file_groups, file_size;

    spill_bytes groups; /* The footer's row groups, after those in `older_groups`. */
    spill_scratch older_groups;
} writer;

static pq_group_writer *group_at(const writer *w, size_t index)
{
    return &w->ring[index % w->ring_size];
}

static size_t held_by_groups(const writer *w)
{
    size_t bytes = 0;
    for (size_t i = w->oldest; i <= w->newest; i++)
        bytes += group_at(w, i)->held + group_at(w, i)->waiting_bytes;
    return bytes;
}

static spill_status advance_groups(writer *w, spill_error *err)
{
    for (size_t i = w->oldest; i <= w->newest; i++)
        SPILL_TRY(pq_group_advance(group_at(w, i), false, err));
    return SPILL_OK;
}

/* Waits until the group has encoded all its batches, and keeps the others going meanwhile. */
static spill_status await_group(writer *w, pq_group_writer *group, spill_error *err)
{
    while (group->encoding) {
        SPILL_TRY(pq_group_advance(group, true, err));
        SPILL_TRY(advance_groups(w, err));
    }
    return SPILL_OK;
}

static spill_status emit(writer *w, const void *data, size_t size, spill_error *err)
{
    w->file_size += size;
    spill_bytes copy = {.budget = w->job->budget};
    SPILL_TRY(spill_bytes_append(&copy, data, size, err));
    return sw_write_queue_add_bytes(&w->output, &copy, err);
}

static spill_status emit_magic(writer *w, spill_error *err)
{
    return emit(w, "PAR1", 4, err);
}

static spill_status note_group(writer *w, const pq_group_writer *group, spill_error *err)
{
    thrift_writer footer = {.out = &w->groups, .err = err};
    pq_put_row_group(&footer, &w->layout, group->columns, w->file_size, group->rows);
    if (footer.status != SPILL_OK ||
        w->groups.size < spill_max(FOOTER_IN_MEMORY, w->group_bytes / 16))
        return footer.status;
    if (!w->older_groups.space)
        SPILL_TRY(spill_scratch_open(w->options->scratch, &w->older_groups, err));
    size_t size = w->groups.size;
    w->groups.size = 0;
    return spill_scratch_append(&w->older_groups, w->groups.buffer->data, size, err);
}

static spill_status write_group(writer *w, pq_group_writer *group, spill_error *err)
{
    if (!group->rows)
        return SPILL_OK;
    SPILL_TRY(await_group(w, group, err));
    SPILL_TRY(pq_group_end(group, err));
    if (!w->file_size)
        SPILL_TRY(emit_magic(w, err));
    SPILL_TRY(note_group(w, group, err));
    for (pq_column_writer *column = group->columns; column < group->columns + group->count;
         column++) {
        for (pq_chunk_writer *chunk = column->chunks; chunk < column->chunks + column->leaf_count;
             chunk++) {
            sw_write_item *pages = chunk->pages;
            chunk->pages = NULL;
            w->file_size += chunk->packed_size;
            SPILL_TRY(sw_write_queue_add(&w->output, pages, err));
        }
    }
    w->file_rows += group->rows;
    w->file_groups++;
    pq_group_reset(group);
    return sw_write_queue_run(&w->output, w->allowance, err);
}

static spill_status write_all_groups(writer *w, spill_error *err)
{
    for (; w->oldest < w->newest; w->oldest++)
        SPILL_TRY(write_group(w, group_at(w, w->oldest), err));
    return write_group(w, group_at(w, w->newest), err);
}

static spill_status emit_groups(writer *w, spill_error *err)
{
    spill_scratch *older = &w->older_groups;
    for (uint64_t at = 0, some; at < older->end; at += some) {
        char step[FOOTER_STEP];
        some = spill_min(older->end - at, sizeof step);
        SPILL_TRY(spill_scratch_read(older, at, step, some, err));
        SPILL_TRY(emit(w, step, some, err));
        SPILL_TRY(sw_write_queue_run(&w->output, 0, err));
    }
    spill_scratch_close(older);
    return w->groups.size ? emit(w, w->groups.buffer->data, w->groups.size, err) : SPILL_OK;
}

static spill_status emit_footer(writer *w, spill_bytes *part, spill_error *err)
{
    uint64_t start = w->file_size;
    thrift_writer footer = {.out = part, .err = err};
    pq_put_footer_start(&footer, &w->layout, w->file_rows, w->file_groups);
    size_t before_groups = part->size;
    pq_put_footer_end(&footer, &w->layout);
    SPILL_TRY(footer.status);
    SPILL_TRY(emit(w, part->buffer->data, before_groups, err));
    SPILL_TRY(emit_groups(w, err));
    SPILL_TRY(emit(w, part->buffer->data + before_groups, part->size - before_groups, err));
    if (w->file_size - start > INT32_MAX)
        return spill_fail(err, SPILL_BAD_DATA,
                          "the output has more row groups than one Parquet footer can list; pass "
                          "--max-file-size, or raise --memory so that they are larger");
    return emit(w, &(uint32_t){(uint32_t)(w->file_size - start)}, sizeof(uint32_t), err);
}

static spill_status end_file(writer *w, spill_error *err)
{
    SPILL_TRY(write_all_groups(w, err));
    if (!w->file_size)
        SPILL_TRY(emit_magic(w, err));
    spill_bytes part = {.budget = w->job->budget};
    spill_status status = emit_footer(w, &part, err);
    spill_buffer_release(part.buffer);
    SPILL_TRY(status);
    SPILL_TRY(emit_magic(w, err));
    w->file_size = w->file_rows = w->file_groups = w->groups.size = 0;
    return sw_write_queue_end_file(&w->output, err);
}

/* Under a limit on its size, a file has one row group at a time, whose tasks are idle here. */
static bool might_overfill_file(const writer *w)
{
    const pq_group_writer *group = w->ring;
    uint64_t size = w->file_size + w->older_groups.end + w->groups.size + w->overhead;
    for (const pq_column_writer *column = group->columns; column < group->columns + group->count;
         column++)
        for (size_t i = 0; i < column->leaf_count; i++)
            size += pq_chunk_size(&column->chunks[i]);
    /* Encoding can make a batch larger, so allow half as much again. */
    uint64_t added = w->gathering->bytes + w->gathering->bytes / 2;
    return w->file_rows + group->rows && size + added > w->options->max_file_size;
}

/* Beside others, a group goes by its rows' plain size, so that its end does not depend on timing.
 */
static bool is_full(const writer *w, const pq_group_writer *group)
{
    size_t bytes =
        spill_max(group->held + group->waiting_bytes, w->ring_size > 1 ? group->bytes : 0);
    return bytes >= w->group_bytes || group->rows + w->gathering->rows > GROUP_ROWS;
}

/* Leaves the newest row group with room for the gathered batch. */
static spill_status make_room(writer *w, spill_error *err)
{
    SPILL_TRY(w->ring_size == 1 ? await_group(w, w->ring, err) : advance_groups(w, err));
    if (w->options->max_file_size && might_overfill_file(w))
        return end_file(w, err);
    if (is_full(w, group_at(w, w->newest))) {
        if (w->newest - w->oldest + 1 == w->ring_size) {
            SPILL_TRY(write_group(w, group_at(w, w->oldest), err));
            w->oldest++;
        }
        w->newest++;
    }
    for (; w->oldest < w->newest && !group_at(w, w->oldest)->encoding; w->oldest++)
        SPILL_TRY(write_group(w, group_at(w, w->oldest), err));
    return sw_write_queue_run(&w->output, w->allowance - spill_min(held_by_groups(w), w->allowance),
                              err);
}

static spill_status encode_batch(writer *w, spill_error *err)
{
    if (!w->gathering)
        return SPILL_OK;
    SPILL_TRY(make_room(w, err));
    pq_group_add(group_at(w, w->newest), w->gathering);
    w->gathering = NULL;
    return SPILL_OK;
}

static spill_status write_block(sw_writer *base, spill_block *block, spill_error *err)
{
    writer *w = (writer *)base;
    for (size_t from = 0, rows, bytes; from < block->rows; from += rows) {
        if (!w->gathering && !(w->gathering = spill_zalloc(w->job->budget, sizeof(pq_batch), err)))
            return SPILL_NO_MEMORY;
        pq_batch *b = w->gathering;
        size_t fitting = spill_block_rows_for(block, from, w->batch_bytes - b->bytes, &bytes);
        rows = spill_min(fitting, PAGE_ROWS - b->rows);
        b->segments[b->count++] = (spill_segment){spill_block_retain(block), from, rows};
        b->rows += rows;
        b->bytes += bytes;
        if (b->bytes >= w->batch_bytes || b->rows == PAGE_ROWS || b->count == PQ_MOST_SEGMENTS)
            SPILL_TRY(encode_batch(w, err));
    }
    return SPILL_OK;
}

static spill_status flush(sw_writer *base, bool writes_all, spill_error *err)
{
    writer *w = (writer *)base;
    SPILL_TRY(encode_batch(w, err));
    for (size_t i = w->oldest; i <= w->newest; i++)
        SPILL_TRY(await_group(w, group_at(w, i), err));
    if (!writes_all)
        return SPILL_OK;
    SPILL_TRY(write_all_groups(w, err));
    return sw_write_queue_run(&w->output, 0, err);
}

static size_t held(const sw_writer *base)
{
    const writer *w = (const writer *)base;
    return held_by_groups(w) + w->output.unwritten + w->groups.size +
           w->ring_size * w->layout.count * ENCODER_BYTES;
}

static spill_status finish(sw_writer *base, spill_error *err)
{
    SPILL_TRY(flush(base, false, err));
    return end_file((writer *)base, err);
}

static void destroy(sw_writer *base)
{
    writer *w = (writer *)base;
    for (size_t i = 0; w->ring && i < w->ring_size; i++)
        pq_group_close(&w->ring[i]);
    pq_batches_free(w->gathering);
    spill_scratch_close(&w->older_groups);
    spill_buffer_release(w->layout.arrow_schema.buffer);
    spill_buffer_release(w->layout.spark_schema.buffer);
    spill_buffer_release(w->groups.buffer);
    sw_write_queue_close(&w->output);

    spill_free(w->ring);
    spill_free(w);
}

static spill_status describe_columns(writer *w, spill_error *err)
{
    pq_layout *layout = &w->layout;
    layout->arrow_schema.budget = layout->spark_schema.budget = w->job->budget;
    SPILL_TRY(pq_drop_repeated_ids(w->job->budget, w->ring->columns, layout->count, err));
    SPILL_TRY(pq_put_arrow_schema(w->ring->columns, layout->count, &layout->arrow_schema, err));
    SPILL_TRY(pq_put_spark_schema(w->ring->columns, layout->count, &layout->spark_schema, err));
    w->overhead += layout->arrow_schema.size + layout->spark_schema.size + sizeof PQ_ARROW_KEY +
                   sizeof PQ_SPARK_KEY;
    return SPILL_OK;
}

/* The row groups get the writer's memory, less at most a third for zstd. */
static void divide_memory(writer *w)
{
    const sw_write_options *options = w->options;
    const sw_sizes *sizes = &w->job->sizes;
    size_t codecs = options->compression == SW_ZSTD ? sizes->threads * SW_DEFLATER_BYTES : 0;
    w->allowance = sizes->writing - spill_min(codecs, sizes->writing / 3);
    size_t for_groups = w->allowance - w->allowance / OVERLAP_PARTS,
           columns = spill_max(options->count, 1);
    size_t shared_bytes = spill_min(columns * SHARED_CHUNK_BYTES, MAX_GROUP_BYTES);
    w->ring_size =
        options->max_file_size
            ? 1
            : spill_max(spill_min(sizes->threads / columns, for_groups / shared_bytes), 1);
    w->group_bytes = spill_min(for_groups / w->ring_size, MAX_GROUP_BYTES);
    w->batch_bytes = spill_min(spill_max(SPILL_MIB, columns * PAGE_BYTES),
                               sizes->morsel_bytes * sizes->depth / 2);
    /* A file ends only between batches, so a batch must be a small part of one, and its
     * size known. */
    if (options->max_file_size)
        w->batch_bytes = spill_min(w->batch_bytes, options->max_file_size / 8 + 1);
    else if (options->compression && sizes->threads > 1 &&
             columns < COLUMNS_PER_THREAD * sizes->threads)
        w->settings.pending_pages =
            spill_min(sizes->threads, w->group_bytes / PENDING_PARTS / w->batch_bytes);
}

static spill_status open_groups(writer *w, spill_error *err)
{
    const sw_write_options *options = w->options;
    divide_memory(w);
    if (!(w->ring = spill_zalloc(w->job->budget, w->ring_size * sizeof *w->ring, err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < w->ring_size; i++)
        SPILL_TRY(pq_group_open(&w->ring[i], &w->settings, err));
    size_t leaves = 0;
    for (size_t c = 0; c < options->count; c++) {
        size_t own = w->ring->columns[c].leaf_count;
        leaves += own;
        w->overhead += own * (LEAF_OVERHEAD + 2 * strlen(options->columns[c].name));
    }
    /* A dictionary gets one leaf's share, but no more than half and no less than an eighth. */
    w->settings.dictionary_limit =
        spill_min(w->group_bytes / spill_clamp(leaves, 2, 8), MAX_DICTIONARY_BYTES);
    w->layout = (pq_layout){
        .columns = w->ring->columns, .count = options->count, .compression = options->compression};
    return describe_columns(w, err);
}

static spill_status create(sw_job *job, const sw_write_options *options, sw_sink *sink,
                           sw_writer **out, spill_error *err)
{
    writer *w = spill_alloc(job->budget, sizeof *w, err);
    if (!w)
        return SPILL_NO_MEMORY;
    *w = (writer){.base = {.write = write_block,
                           .finish = finish,
                           .flush = flush,
                           .held = held,
                           .destroy = destroy},
                  .job = job,
                  .options = options,
                  .settings = {.job = job, .options = options},
                  .output = {.pool = job->spill->pool, .sink = sink},
                  .groups.budget = job->budget};
    spill_status status = open_groups(w, err);
    if (status == SPILL_OK)
        *out = &w->base;
    else
        destroy(&w->base);
    return status;
}

static sw_memory_request memory_request(const sw_write_options *options)
{
    (void)options;
    return (sw_memory_request){.per_column = 6 * SPILL_MIB,
                               .per_thread = SW_DEFLATER_BYTES,
                               .per_spare_thread = SHARED_CHUNK_BYTES + SHARED_CHUNK_BYTES / 2,
                               .least_per_leaf = ENCODER_BYTES};
}

const sw_format sw_parquet_format = {.name = "parquet",
                                     .ending = ".parquet",
                                     .open = pq_open_table,
                                     .create_writer = create,
                                     .writer_memory_request = memory_request,
                                     .needs_unique_names = true};
