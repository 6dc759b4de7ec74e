#include "format/parquet/row_group_reader.h"

#include "expr/evaluate.h"
#include "format/parquet/column.h"
#include "format/parquet/convert.h"
#include "format/parquet/nested.h"

enum { MOST_AHEAD = 8 }; /* Vectors that a column reader decodes in one task. */

typedef struct {
    spill_vector vectors[MOST_AHEAD];
    size_t rows[MOST_AHEAD];
    size_t count;
} batch;

typedef struct {
    spill_task task;
    const pq_scan_settings *settings;
    const pq_source_column *source;
    pq_reader reader;
    spill_error err;
    pq_column column;
    uint64_t decoded;
    batch filling; /* While the task is pending, it owns this and the members above. */

    batch ready;
    size_t at, used; /* The next vector of `ready`, and how many of its rows were taken. */
} column_reader;

struct pq_row_group_reader {
    pq_scan_settings *settings;
    const sw_file *file;
    uint64_t rows, delivered;
    size_t bytes;
    uint64_t fetched_bytes;
    column_reader columns[];
};

static bool read_vector(column_reader *s, size_t *rows, spill_vector *out)
{
    if (!s->source->cast)
        return pq_read_column(&s->column, rows, s->settings->vector_bytes, out);
    spill_vector narrow = {0};
    *out = narrow; /* It still points to an earlier batch, and is released even after a failure. */
    if (pq_read_column(&s->column, rows, s->settings->vector_bytes, &narrow))
        pq_check(&s->reader, sw_widen_vector(s->settings->page_budget.budget, s->source->cast,
                                             &narrow, *rows, out, &s->err));
    spill_vector_release(&narrow);
    return s->reader.status == SPILL_OK;
}

static void decode(spill_task *task, size_t worker)
{
    (void)worker;
    column_reader *s = (column_reader *)task;
    const pq_scan_settings *settings = s->settings;
    batch *b = &s->filling;
    while (b->count < spill_min(settings->vectors_ahead, MOST_AHEAD) &&
           s->decoded < s->column.rows) {
        size_t *rows = &b->rows[b->count];
        *rows = spill_min(settings->block_rows - s->decoded % settings->block_rows,
                          s->column.rows - s->decoded);
        if (!read_vector(s, rows, &b->vectors[b->count++]))
            return;
        s->decoded += *rows;
    }
    if (s->decoded < s->column.rows)
        return;
    for (size_t leaf = 0; leaf < s->source->field->leaf_count; leaf++)
        if (!pq_chunk_has_ended(&s->column.chunks[leaf]))
            pq_damaged(&s->reader, "it has more rows than its row group");
    pq_column_close(&s->column);
}

static spill_status open_column_reader(pq_row_group_reader *self, column_reader *s,
                                       const pq_file *file, pq_chunk_metadata **chunks,
                                       spill_error *err)
{
    const pq_field *field = s->source->field;
    s->task.run = decode;
    s->settings = self->settings;
    s->reader = (pq_reader){.page_budget = &self->settings->page_budget,
                            .file = file->file.name,
                            .column = field->elements->name,
                            .err = &s->err};
    s->column = (pq_column){.reader = &s->reader,
                            .field = field,
                            .type = s->source->type,
                            .chunks = spill_zalloc(self->settings->page_budget.budget,
                                                   field->leaf_count * sizeof(pq_chunk), err)};
    if (!s->column.chunks)
        return SPILL_NO_MEMORY;
    for (size_t leaf = 0; leaf < field->leaf_count; leaf++)
        if (pq_is_leaf_read(field, leaf))
            chunks[field->first_leaf + leaf] = &s->column.chunks[leaf].metadata;
    return SPILL_OK;
}

spill_status pq_row_group_reader_create(pq_scan_settings *settings, pq_file *file,
                                        const pq_source_column *columns, pq_row_group_reader **out,
                                        spill_error *err)
{
    spill_budget *budget = settings->page_budget.budget;
    pq_footer *footer = &file->footer;
    pq_row_group_reader *self = *out =
        spill_zalloc(budget, sizeof *self + settings->count * sizeof(column_reader), err);
    pq_chunk_metadata **chunks =
        self ? spill_zalloc(budget, footer->schema.leaf_count * sizeof *chunks, err) : NULL;
    if (self) {
        self->settings = settings;
        self->file = &file->file;
    }
    spill_status status = chunks ? SPILL_OK : SPILL_NO_MEMORY;
    for (size_t c = 0; c < settings->count && status == SPILL_OK; c++) {
        self->columns[c].source = &columns[c];
        if (columns[c].field)
            status = open_column_reader(self, &self->columns[c], file, chunks, err);
    }
    footer->reader.err = err;
    if (status == SPILL_OK && !pq_next_group(footer, chunks, &self->rows))
        status = footer->reader.status;
    for (size_t leaf = 0; status == SPILL_OK && leaf < footer->schema.leaf_count; leaf++)
        if (chunks[leaf])
            self->bytes += sizeof(column_reader) + sizeof(pq_chunk) + chunks[leaf]->plain_size +
                           chunks[leaf]->packed_size;
    spill_free(chunks);
    return status;
}

static void clear(batch *b)
{
    while (b->count)
        spill_vector_release(&b->vectors[--b->count]);
}

void pq_row_group_reader_destroy(pq_row_group_reader *self)
{
    for (size_t c = 0; self && c < self->settings->count; c++) {
        column_reader *s = &self->columns[c];
        if (!s->column.chunks)
            continue;
        spill_pool_abandon(self->settings->job->spill->pool, &s->task);
        pq_column_close(&s->column);
        spill_free(s->column.chunks);
        clear(&s->filling);
        clear(&s->ready);
    }
    if (self)
        sw_file_release(self->file, self);
    spill_free(self);
}

uint64_t pq_row_group_reader_rows(const pq_row_group_reader *self)
{
    return self->rows;
}

uint64_t pq_row_group_reader_rows_left(const pq_row_group_reader *self)
{
    return self->rows - self->delivered;
}

size_t pq_row_group_reader_bytes(const pq_row_group_reader *self)
{
    return self->bytes;
}

sw_bounds pq_row_group_reader_bounds(const pq_row_group_reader *self, size_t column)
{
    const column_reader *s = &self->columns[column];
    const pq_source_column *source = s->source;
    if (!source->field)
        return (sw_bounds){
            .type = source->wanted, .least = {.wide = 0, .is_null = true}, .is_constant = true};
    if (source->cast || source->type.id == SW_CARRIED || source->field->nesting ||
        s->column.chunks->metadata.is_encrypted)
        return (sw_bounds){.type = source->wanted};
    return pq_bounds_of(&s->reader, source->field, source->wanted, &s->column.chunks->metadata);
}

/* Old writers left a dictionary's header out of its chunk's size. */
enum { UNCOUNTED_BYTES = 100 };
#define SMALL_GAP (16 * SPILL_KIB) /* It costs less than another request. */

spill_status pq_row_group_reader_fetch(pq_row_group_reader *self, uint64_t *bytes, spill_error *err)
{
    uint64_t from = 0, end = 0;
    bool has_fetched = self->fetched_bytes;
    for (column_reader *s = self->columns;
         !has_fetched && s < self->columns + self->settings->count; s++) {
        const pq_field *field = s->source->field;
        for (size_t leaf = 0; field && leaf < field->leaf_count; leaf++) {
            pq_chunk_metadata *chunk = &s->column.chunks[leaf].metadata;
            if (!pq_is_leaf_read(field, leaf))
                continue;
            pq_extent *pages = &chunk->pages; /* Nothing then reads beyond what is fetched. */
            pages->size = spill_min(pages->size,
                                    spill_min(chunk->packed_size, pages->size) + UNCOUNTED_BYTES);
            if (pages->offset < from || pages->offset > end + SMALL_GAP || from == end) {
                SPILL_TRY(sw_file_fetch(self->file, from, end - from, self, err));
                from = end = pages->offset;
            }
            end = spill_max(end, pages->offset + pages->size);
            self->fetched_bytes += pages->size;
        }
    }
    *bytes += self->fetched_bytes;
    return sw_file_fetch(self->file, from, end - from, self, err);
}

void pq_row_group_reader_start(pq_row_group_reader *self)
{
    for (column_reader *s = self->columns; s < self->columns + self->settings->count; s++) {
        const pq_field *field = s->source->field;
        for (size_t leaf = 0; field && leaf < field->leaf_count; leaf++)
            if (pq_is_leaf_read(field, leaf))
                pq_chunk_open(&s->column.chunks[leaf], &s->reader, &field->leaves[leaf]);
        s->column.rows = self->rows;
        if (field)
            spill_pool_submit(self->settings->job->spill->pool, &s->task);
    }
}

static spill_status take_next_batch(column_reader *s, spill_pool *pool, spill_error *err)
{
    spill_pool_wait(pool, &s->task);
    if (s->reader.status != SPILL_OK) {
        *err = s->err;
        return s->reader.status;
    }
    s->ready = s->filling;
    s->filling.count = s->at = 0;
    if (s->decoded < s->column.rows)
        spill_pool_submit(pool, &s->task);
    return SPILL_OK;
}

static spill_status take_slice(column_reader *s, spill_budget *budget, size_t rows,
                               spill_vector *out, spill_error *err)
{
    if (!s->source->field)
        return sw_vector_of_constant(budget, &(sw_value){.wide = 0, .is_null = true},
                                     s->source->wanted, rows, out, err);
    spill_vector *vector = &s->ready.vectors[s->at];
    SW_ASSERT(s->at < s->ready.count && s->used + rows <= s->ready.rows[s->at]);
    *out = spill_vector_slice(vector, s->ready.rows[s->at], s->used, rows);
    s->used += rows;
    if (s->used == s->ready.rows[s->at]) {
        spill_vector_release(vector);
        s->used = 0;
        s->at++;
    }
    return SPILL_OK;
}

spill_status pq_row_group_reader_next(pq_row_group_reader *self, spill_block **out,
                                      spill_error *err)
{
    const pq_scan_settings *settings = self->settings;
    *out = NULL;
    size_t rows = spill_min(self->rows - self->delivered, settings->block_rows);
    if (!rows)
        return SPILL_OK;
    for (column_reader *s = self->columns; s < self->columns + settings->count; s++) {
        if (!s->source->field)
            continue;
        if (s->at == s->ready.count)
            SPILL_TRY(take_next_batch(s, settings->job->spill->pool, err));
        rows = spill_min(rows, s->ready.rows[s->at] - s->used);
    }
    spill_block *block =
        spill_block_create(settings->page_budget.budget, rows, settings->count, err);
    spill_status status = block ? SPILL_OK : SPILL_NO_MEMORY;
    for (size_t c = 0; c < settings->count && status == SPILL_OK; c++)
        status = take_slice(&self->columns[c], settings->page_budget.budget, rows,
                            &block->vectors[c], err);
    self->delivered += rows;
    if (status == SPILL_OK)
        *out = block;
    else
        spill_block_release(block);
    return status;
}
