/* Scanning a table. It feeds the Parquet reader the files that WHERE does not rule out. To the rows
 * that come back it adds the constant columns, and it drops the deleted ones. */
#include "delta/deletion_vector.h"
#include "delta/skipping.h"
#include "expr/evaluate.h"

typedef struct scan scan;

typedef struct {
    pq_feed feed;
    scan *owner;
} file_feed;

struct scan {
    sw_source source;
    sw_job *job;
    sw_arena arena;
    const dl_table *table;
    const sw_scan_request *request;
    sw_scan_request stored; /* Its columns that the files hold. */
    file_feed feed;
    sw_source *parquet;

    dl_skipper skipper;
    dl_record_cursor cursor;
    dl_data_file *queue[SW_EXPECTED_FILES]; /* The next files to read. */
    size_t queued;
    uint64_t files_read;

    /* Of the file whose rows are being delivered. */
    uint64_t list_offset;
    dl_vector_reader vectors;
    sw_arena deleted_arena;
    dl_bitmap deleted;
};

/* A block of which some rows are deleted. */
typedef struct {
    sw_work work;
    spill_budget *budget;
    spill_block *block;
    uint8_t is_deleted[];
} morsel;

/* Queues the next file, unless it is ruled out. */
static spill_status consider_file(scan *s, spill_error *err)
{
    dl_data_file *file;
    bool is_wanted = false;
    spill_status status = dl_next_data_file(s->table, s->request, &s->cursor, &file, err);
    if (status == SPILL_OK)
        status = dl_may_match(&s->skipper, file, &is_wanted, err);
    if (status != SPILL_OK || !is_wanted) {
        dl_free_data_file(file);
        return status;
    }
    s->queue[s->queued++] = file;
    SPILL_TRY(dl_check_location(&s->table->source, file->path, err));
    return sw_expect_file(s->feed.feed.options->storage, file->path,
                          &(sw_stamp){.size = file->size}, true, err);
}

static spill_status next_file(pq_feed *feed, sw_arena *arena, pq_fed_file *out, spill_error *err)
{
    scan *s = ((file_feed *)feed)->owner;
    size_t wanted = sw_is_url(s->table->source.root) ? SW_EXPECTED_FILES : 1;
    while (s->queued < wanted &&
           s->cursor.offset < dl_records_end(&s->table->snapshot.files.adds)) {
        SPILL_TRY(spill_context_poll(s->job->spill, err));
        SPILL_TRY(consider_file(s, err));
    }
    if (!s->queued)
        return SPILL_OK;
    dl_data_file *file = *s->queue;
    memmove(s->queue, s->queue + 1, --s->queued * sizeof(dl_data_file *));
    s->files_read++;
    SPILL_TRY(sw_arena_own(arena, file, dl_free_data_file, err));
    *out = (pq_fed_file){.path = file->path, .stamp.size = file->size, .user = file};
    return SPILL_OK;
}

/* Only one file's deletion vector is in memory at a time. */
static spill_status enter_file(scan *s, const dl_data_file *file, spill_error *err)
{
    s->feed.feed.done = s->list_offset = file->list_offset;
    sw_arena_clear(&s->deleted_arena);
    s->deleted = (dl_bitmap){0};
    sw_text descriptor = dl_vector_of(file->add);
    return descriptor.at ? dl_read_vector(&s->vectors, &s->deleted_arena, file->path, descriptor,
                                          &s->deleted, err)
                         : SPILL_OK;
}

static spill_status fill_block(const scan *s, const dl_data_file *file, const spill_block *stored,
                               spill_block *out, spill_error *err)
{
    for (size_t i = 0, taken = 0; i < out->columns; i++) {
        size_t c = s->request->columns[i];
        if (dl_is_constant(s->table, c))
            SPILL_TRY(sw_vector_of_constant(s->job->budget, &file->constants[i],
                                            s->table->table.columns[c].type, out->rows,
                                            &out->vectors[i], err));
        else
            out->vectors[i] = spill_vector_share(&stored->vectors[taken++]);
    }
    return SPILL_OK;
}

static spill_status drop_deleted(sw_work *work, spill_block **out, spill_error *err)
{
    const morsel *self = (morsel *)work;
    return spill_block_without(self->budget, self->block, self->is_deleted, out, err);
}

static void destroy_morsel(sw_work *work)
{
    spill_block_release(((morsel *)work)->block);
    spill_free(work);
}

/* Takes over the block, even on failure. */
static spill_status make_morsel(const scan *s, uint64_t first_row, spill_block *block,
                                sw_work **out, spill_error *err)
{
    spill_budget *budget = s->job->budget;
    morsel *self = spill_zalloc(budget, sizeof *self + block->rows, err);
    if (!self || !dl_mark_rows(&s->deleted, first_row, block->rows, self->is_deleted)) {
        spill_status status = self ? SPILL_OK : SPILL_NO_MEMORY;
        spill_free(self);
        return sw_work_if_filled(budget, block, status, out, err);
    }
    self->work = (sw_work){
        .produce = drop_deleted, .destroy = destroy_morsel, .bytes = spill_block_bytes(block)};
    self->budget = budget;
    self->block = block;
    *out = &self->work;
    return SPILL_OK;
}

static spill_status deliver(pq_feed *feed, void *user, uint64_t first_row, spill_block *stored,
                            sw_work **out, spill_error *err)
{
    scan *s = ((file_feed *)feed)->owner;
    const dl_data_file *file = user;
    spill_block *block = spill_block_create(s->job->budget, stored->rows, s->request->count, err);
    spill_status status = block ? fill_block(s, file, stored, block, err) : SPILL_NO_MEMORY;
    spill_block_release(stored);
    if (status == SPILL_OK && file->list_offset != s->list_offset)
        status = enter_file(s, file, err);
    return status == SPILL_OK && s->deleted.rows
               ? make_morsel(s, first_row, block, out, err)
               : sw_work_if_filled(s->job->budget, block, status, out, err);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    enum { CONSTANT_BYTES = 64 };
    scan *s = (scan *)source;
    size_t constants = s->request->count - s->stored.count;
    if (constants)
        max_rows =
            spill_min(max_rows, s->job->sizes.morsel_bytes / (constants * CONSTANT_BYTES) + 1);
    return s->parquet->claim(s->parquet, max_rows, out, err);
}

static void destroy(sw_source *source)
{
    scan *s = (scan *)source;
    if (s->parquet)
        s->parquet->destroy(s->parquet);
    while (s->queued)
        dl_free_data_file(s->queue[--s->queued]);
    sw_file_close(&s->vectors.file);
    spill_buffer_release(s->cursor.window.buffer);
    sw_arena_clear(&s->deleted_arena);
    sw_arena_clear(&s->arena);
    spill_free(s);
}

static scan *create_scan(const dl_table *table, sw_job *job, const sw_scan_request *request,
                         spill_error *err)
{
    scan *s = spill_alloc(job->budget, sizeof *s, err);
    if (s)
        *s = (scan){.source = {claim, destroy},
                    .job = job,
                    .arena.budget = job->budget,
                    .table = table,
                    .request = request,
                    .stored = *request,
                    .feed = {.feed = {.options = &table->source.options.reading,
                                      .table = &table->table,
                                      .mappings = table->snapshot.schema.mappings,
                                      .total = dl_records_end(&table->snapshot.files.adds),
                                      .next = next_file,
                                      .fail_missing = dl_fail_missing,
                                      .deliver = deliver},
                             .owner = s},
                    .cursor.window.budget = job->budget,
                    .list_offset = UINT64_MAX,
                    .vectors.source = &table->source,
                    .deleted_arena.budget = job->budget};
    return s;
}

static spill_status prepare(scan *s, spill_error *err)
{
    size_t *columns = SW_NEW(&s->arena, size_t, s->request->count, err);
    if (!columns)
        return SPILL_NO_MEMORY;
    s->stored.columns = columns;
    s->stored.count = 0;
    for (const size_t *c = s->request->columns; c < s->request->columns + s->request->count; c++) {
        if (!dl_is_constant(s->table, *c)) {
            columns[s->stored.count++] = *c;
            s->feed.feed.leaves += sw_leaves_of(s->table->table.columns[*c].type);
        }
    }
    return dl_skipper_open(&s->arena, s->table, s->request, &s->skipper, err);
}

spill_status dl_scan(sw_table *table, sw_job *job, const sw_scan_request *request, sw_source **out,
                     spill_error *err)
{
    scan *s = create_scan((dl_table *)table, job, request, err);
    if (!s)
        return SPILL_NO_MEMORY;
    spill_status status = prepare(s, err);
    if (status == SPILL_OK)
        status = pq_scan_feed(&s->feed.feed, job, &s->stored, &s->parquet, err);
    return sw_source_if_opened(&s->source, status, out);
}

spill_status dl_measure(sw_table *table, sw_job *job, const sw_scan_request *request,
                        sw_scan_extent *out, spill_error *err)
{
    scan *s = create_scan((dl_table *)table, job, request, err);
    if (!s)
        return SPILL_NO_MEMORY;
    spill_status status = prepare(s, err);
    if (status == SPILL_OK)
        status = pq_measure_feed(&s->feed.feed, job, &s->stored, out, err);
    out->files += s->table->snapshot.files.count;
    out->files_read += s->files_read;
    destroy(&s->source);
    return status;
}
