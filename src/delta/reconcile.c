/* Two external sorts do the work, and their rows only point to the actions.
 *
 * The first brings the changes of each path together, oldest first. An add makes its action the
 * path's live one. A remove ends that only if it names the same deletion vector, since a DELETE
 * adds the path with a new vector and removes it with the old one, in either order.
 *
 * The second orders the live files by their path's first add, so a DELETE moves no rows. A
 * checkpoint does not record that order: its files go by modification time, then by path. */
#include "delta/reconcile.h"

#include "sort/sort.h"

#include <xxhash.h>

enum { BATCH_ROWS = 512 };
enum { NO_ADD = -1 };
#define IN_COMMIT INT64_MAX /* In place of a time. It sorts after the checkpoint's. */

/* What precedes the action's fields in a record. */
typedef struct {
    int64_t time;
    int64_t kind;
} change;

/* The columns of the two sorts. OFFSET is that of an add's record, or NO_ADD. */
enum { OFFSET, TIME, VECTOR_ID, PATH, CHANGE_COLUMNS };
enum { FIRST_OFFSET = TIME + 1, LIVE_COLUMNS };

spill_status dl_note_change(dl_records *changes, dl_action_kind kind, bool is_from_checkpoint,
                            sw_text fields, spill_error *err)
{
    SW_ASSERT(kind == DL_ADD || (kind == DL_REMOVE && !is_from_checkpoint));
    change head = {.time = IN_COMMIT, .kind = kind};
    if (is_from_checkpoint) {
        int64_t modified = dl_integer_field(fields, DL_MODIFIED, 0);
        head.time = modified - (modified == IN_COMMIT);
    }
    return dl_records_add(changes, (sw_text){(char *)&head, (char *)(&head + 1)}, fields, err);
}

static spill_status read_change(const dl_records *changes, dl_record_cursor *cursor, change *head,
                                sw_text *fields, spill_error *err)
{
    SPILL_TRY(dl_records_read(changes, cursor, fields, err));
    memcpy(head, fields->at, sizeof *head);
    fields->at += sizeof *head;
    return SPILL_OK;
}

/* The first three fields of its descriptor identify a vector. Their hash only has to tell apart the
 * vectors of one path. */
static int64_t vector_id(sw_text fields)
{
    sw_text vector = dl_vector_of(fields);
    if (!vector.at)
        return 0;
    return (int64_t)XXH3_64bits(vector.at,
                                (size_t)(sw_item_at(vector, DL_VECTOR_OFFSET).end - vector.at));
}

/* A block with room for a batch, and no rows yet. The caller releases it, even after a failure. */
static spill_status create_batch(spill_budget *budget, size_t columns, spill_block **out,
                                 spill_error *err)
{
    if (!(*out = spill_block_create(budget, 0, columns, err)))
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < columns; c++)
        SPILL_TRY(spill_vector_create(budget, c == PATH ? SPILL_STRING : SPILL_INT64, BATCH_ROWS,
                                      false, &(*out)->vectors[c], err));
    return SPILL_OK;
}

typedef struct {
    sw_source source;
    const dl_source *table;
    spill_budget *budget;
    const dl_records *changes;
    dl_record_cursor cursor;
} change_source;

static spill_status fill_changes(change_source *self, sw_arena *paths, spill_block *block,
                                 spill_error *err)
{
    spill_vector *columns = block->vectors;
    while (block->rows < BATCH_ROWS && self->cursor.offset < dl_records_end(self->changes)) {
        int64_t offset = (int64_t)self->cursor.offset;
        change head;
        sw_text fields, uri;
        const char *path;
        SPILL_TRY(read_change(self->changes, &self->cursor, &head, &fields, err));
        SPILL_TRY(dl_text(paths, dl_field(fields, DL_PATH), &uri, err));
        SPILL_TRY(dl_resolve(paths, self->table, self->table->root, uri, &path, err));
        size_t row = block->rows++;
        columns[OFFSET].ints[row] = head.kind == DL_ADD ? offset : NO_ADD;
        columns[TIME].ints[row] = head.time;
        columns[VECTOR_ID].ints[row] = vector_id(fields);
        columns[PATH].strings[row] = spill_string_make(path, strlen(path));
    }
    return spill_vector_seal(self->budget, &columns[PATH], block->rows, err);
}

static spill_status claim_changes(sw_source *source, size_t max_rows, sw_work **out,
                                  spill_error *err)
{
    (void)max_rows; /* The stream has no stages. */
    change_source *self = (change_source *)source;
    if (self->cursor.offset == dl_records_end(self->changes))
        return SPILL_OK;
    sw_arena paths = {.budget = self->budget};
    spill_block *block;
    spill_status status = create_batch(self->budget, CHANGE_COLUMNS, &block, err);
    if (status == SPILL_OK)
        status = fill_changes(self, &paths, block, err);
    sw_arena_clear(&paths);
    return sw_work_if_filled(self->budget, block, status, out, err);
}

typedef struct {
    sw_source source;
    spill_budget *budget;
    sw_stream *input; /* The changes, by path. */
    spill_block *block;
    size_t row;
    bool has_ended;

    /* The path whose changes are being applied. */
    spill_bytes path;
    bool was_added;
    int64_t live[LIVE_COLUMNS], vector_id;
} live_source;

static void end_path(live_source *self, spill_block *out)
{
    if (self->was_added && self->live[OFFSET] != NO_ADD) {
        for (size_t c = 0; c < LIVE_COLUMNS; c++)
            out->vectors[c].ints[out->rows] = self->live[c];
        out->rows++;
    }
    self->was_added = false;
}

static spill_status apply_change(live_source *self, const spill_vector *columns, size_t row,
                                 spill_block *out, spill_error *err)
{
    sw_text path = sw_text_of(&columns[PATH].strings[row]);
    if (self->path.size != sw_text_length(path) ||
        memcmp(self->path.buffer->data, path.at, self->path.size) != 0) {
        end_path(self, out);
        self->path.size = 0;
        SPILL_TRY(spill_bytes_append(&self->path, path.at, sw_text_length(path), err));
    }
    int64_t offset = columns[OFFSET].ints[row], id = columns[VECTOR_ID].ints[row];
    if (offset != NO_ADD && !self->was_added) {
        self->was_added = true;
        self->live[TIME] = columns[TIME].ints[row];
        self->live[FIRST_OFFSET] = self->live[TIME] == IN_COMMIT ? offset : 0;
    }
    if (offset != NO_ADD || id == self->vector_id) {
        self->live[OFFSET] = offset;
        self->vector_id = id;
    }
    return SPILL_OK;
}

static spill_status fill_live(live_source *self, spill_block *out, spill_error *err)
{
    while (out->rows < BATCH_ROWS && !self->has_ended) {
        if (self->block && self->row < self->block->rows) {
            SPILL_TRY(apply_change(self, self->block->vectors, self->row++, out, err));
            continue;
        }
        spill_block_release(self->block);
        self->block = NULL;
        self->row = 0;
        SPILL_TRY(sw_stream_next(self->input, &self->block, err));
        if ((self->has_ended = !self->block))
            end_path(self, out);
    }
    return SPILL_OK;
}

static spill_status claim_live(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    (void)max_rows;
    live_source *self = (live_source *)source;
    if (self->has_ended)
        return SPILL_OK;
    spill_block *block;
    spill_status status = create_batch(self->budget, LIVE_COLUMNS, &block, err);
    if (status == SPILL_OK)
        status = fill_live(self, block, err);
    return sw_work_if_filled(self->budget, block, status, out, err);
}

/* Both sources belong to `dl_reconcile`. */
static void leave_source(sw_source *source)
{
    (void)source;
}

static spill_status sort(sw_job *job, sw_source *rows, const sw_sort_spec *spec, sw_stream **out,
                         spill_error *err)
{
    sw_stream *input;
    sw_source *sorted;
    SPILL_TRY(sw_stream_create(job, rows, &input, err));
    SPILL_TRY(sw_sort_create(job, input, spec, &sorted, err));
    return sw_stream_create(job, sorted, out, err);
}

static spill_status copy_adds(const dl_records *changes, dl_record_cursor *cursor,
                              const spill_block *live, dl_file_list *out, spill_error *err)
{
    for (size_t row = 0; row < live->rows; row++) {
        change head;
        sw_text fields;
        cursor->offset = (uint64_t)live->vectors[OFFSET].ints[row];
        SPILL_TRY(read_change(changes, cursor, &head, &fields, err));
        SPILL_TRY(dl_records_add(&out->adds, sw_text_from(""), fields, err));
        out->count++;
        out->bytes += (uint64_t)dl_integer_field(fields, DL_SIZE, 0);
    }
    return SPILL_OK;
}

spill_status dl_reconcile(const dl_source *source, sw_job *job, const dl_records *changes,
                          dl_file_list *out, spill_error *err)
{
    static const sw_sort_key path_keys[] = {{.column = PATH}, {.column = TIME}},
                             age_keys[] = {{.column = TIME}, {.column = FIRST_OFFSET}};
    static const sw_sort_spec
        by_path = {.ordering = {.keys = path_keys, .key_count = 2, .limit = UINT64_MAX},
                   .columns = CHANGE_COLUMNS},
        by_age = {.ordering = {.keys = age_keys, .key_count = 2, .limit = UINT64_MAX},
                  .columns = LIVE_COLUMNS};
    change_source all = {.source = {claim_changes, leave_source},
                         .table = source,
                         .budget = job->budget,
                         .changes = changes,
                         .cursor.window.budget = job->budget};
    live_source live = {
        .source = {claim_live, leave_source}, .budget = job->budget, .path.budget = job->budget};
    dl_record_cursor cursor = {.window.budget = job->budget};
    sw_stream *ordered = NULL;
    spill_status status = sort(job, &all.source, &by_path, &live.input, err);
    if (status == SPILL_OK)
        status = sort(job, &live.source, &by_age, &ordered, err);
    for (spill_block *block; status == SPILL_OK &&
                             (status = sw_stream_next(ordered, &block, err)) == SPILL_OK &&
                             block;) {
        status = copy_adds(changes, &cursor, block, out, err);
        spill_block_release(block);
    }
    sw_stream_destroy(ordered);
    spill_block_release(live.block);
    sw_stream_destroy(live.input);
    spill_buffer_release(live.path.buffer);
    spill_buffer_release(all.cursor.window.buffer);
    spill_buffer_release(cursor.window.buffer);
    return status;
}
