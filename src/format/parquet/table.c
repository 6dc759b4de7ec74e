/* The table has every column of every file, in the order in which they first appear. */
#include "format/parquet/table.h"

#include "expr/expr.h"
#include "format/parquet/feed.h"
#include "format/parquet/nested.h"
#include "format/spark_type.h"

#define COPY_BYTES (256 * SPILL_KIB)
#define DECODER_BYTES (14 * SPILL_KIB) /* A leaf's state, with the smallest windows. */
#define FOOTER_ALLOWANCE (512 * SPILL_KIB)
enum { MOST_MEASURED_LEAVES = 1000 }; /* A table with more is wide whatever its text. */

spill_status pq_file_open(const pq_table *table, pq_page_budget *page_budget, size_t index,
                          sw_arena *arena, pq_file *out, spill_error *err)
{
    *out = (pq_file){.arena.budget = page_budget->budget};
    SPILL_TRY(sw_file_open(&table->options, index, &out->file, err));
    return pq_file_read_footer(out, &table->piped, page_budget, arena, err);
}

spill_status pq_file_read_footer(pq_file *self, const spill_scratch *piped,
                                 pq_page_budget *page_budget, sw_arena *arena, spill_error *err)
{
    const sw_file *file = &self->file;
    pq_extent whole = {.file = file, .offset = file->start, .size = file->size - file->start};
    if (piped && piped->space)
        whole = (pq_extent){.scratch = piped, .size = piped->end};
    pq_footer_open(&self->footer,
                   (pq_reader){.page_budget = page_budget, .file = file->name, .err = err}, whole,
                   arena ? arena : &self->arena);
    return self->footer.reader.status;
}

void pq_file_close(pq_file *file)
{
    pq_footer_close(&file->footer);
    sw_file_close(&file->file); /* Its name may lie in the arena. */
    sw_arena_clear(&file->arena);
}

bool pq_widen(sw_type a, sw_type b, sw_type *out)
{
    *out = a;
    if (a.id == SW_CARRIED && b.id == SW_CARRIED)
        return pq_shapes_equal(a.shape, b.shape);
    if (!sw_common_type(a, b, out) ||
        (out->id == SW_UUID && (a.id == SW_VARCHAR || b.id == SW_VARCHAR)))
        return false;
    sw_type lesser = a.id <= b.id ? a : b;
    if (lesser.id == SW_NULL || sw_is_floating(lesser) || sw_type_kind(lesser) == SPILL_STRING)
        return lesser.id == SW_NULL || sw_type_kind(a) == sw_type_kind(b);
    if (a.id == SW_VARCHAR || b.id == SW_VARCHAR)
        return false;
    return sw_is_floating(*out) ? lesser.id <= SW_INT : out->scale >= spill_max(a.scale, b.scale);
}

static spill_status add_column(sw_arena *arena, pq_table *self, const sw_column *column,
                               spill_error *err)
{
    size_t count = self->table.column_count;
    const char *name = sw_arena_text(arena, column->name, strlen(column->name), err);
    if (!name || !SW_PUSH(arena, self->origins, count, err) ||
        !SW_PUSH(arena, self->table.columns, self->table.column_count, err))
        return SPILL_NO_MEMORY;
    self->table.columns[count - 1] = (sw_column){name, sw_type_of(SW_NULL)};
    return SPILL_OK;
}

static bool keep_text(sw_arena *arena, const char **kept, const char *found, spill_error *err)
{
    return *kept || !found || (*kept = sw_arena_text(arena, found, strlen(found), err));
}

/* A collation or an order of its own holds if any file has it, since it can make a query fail. A
 * field id or a unit is kept only if all the files agree. */
static spill_status merge_origin(sw_arena *arena, sw_origin *merged, bool is_first, sw_type type,
                                 const pq_element *element, spill_error *err)
{
    sw_origin found = sw_origin_of(type);
    int field_id = element->field_id;
    if (type.id == SW_NULL && !is_first)
        return SPILL_OK;
    merged->has_field_id = field_id != PQ_ABSENT &&
                           (is_first || (merged->has_field_id && merged->field_id == field_id));
    merged->field_id = field_id;
    merged->ticks = is_first || merged->ticks == found.ticks ? found.ticks : SW_MICROS;
    merged->char_length = (uint32_t)spill_max(merged->char_length, found.char_length);
    merged->has_own_order |= found.has_own_order;
    merged->is_unsigned |= element->annotation.kind == PQ_INTEGER && !element->annotation.is_signed;
    return keep_text(arena, &merged->zone, found.zone, err) &&
                   keep_text(arena, &merged->collation, found.collation, err)
               ? SPILL_OK
               : SPILL_NO_MEMORY;
}

/* Damage is left for the scan to report, which may skip this file. */
static spill_status measure_text(pq_table *self, pq_file *file, const size_t *places,
                                 spill_error *err)
{
    pq_footer *footer = &file->footer;
    const pq_schema *schema = &footer->schema;
    pq_chunk_metadata *chunks = SW_NEW(&file->arena, pq_chunk_metadata, schema->leaf_count, err);
    pq_chunk_metadata **wanted =
        chunks ? SW_NEW(&file->arena, pq_chunk_metadata *, schema->leaf_count, err) : NULL;
    if (!wanted)
        return SPILL_NO_MEMORY;
    for (size_t leaf = 0; leaf < schema->leaf_count; leaf++)
        wanted[leaf] = &chunks[leaf];
    uint64_t rows;
    if (!pq_next_group(footer, wanted, &rows))
        return footer->reader.status == SPILL_BAD_DATA ? SPILL_OK : footer->reader.status;
    for (size_t i = 0; rows && i < schema->count; i++) {
        const pq_field *field = &schema->fields[i];
        uint64_t bytes = 0;
        for (size_t leaf = 0; leaf < field->leaf_count; leaf++)
            bytes += chunks[field->first_leaf + leaf].plain_size;
        bool has_text = sw_type_kind(schema->columns[i].type) == SPILL_STRING &&
                        bytes / rows > sizeof(spill_string);
        self->origins[places[i]].text_bytes = has_text ? bytes / rows : 0;
    }
    self->has_measured_text = rows > 0;
    return SPILL_OK;
}

/* A carried or nested type points into its file's schema. So unless `schema_lasts`, this stops at a
 * new one and sets `*needs_schema`, and the caller parses the schema again into the table's arena.
 */
static spill_status merge_columns(sw_arena *arena, pq_table *self, pq_file *file, bool schema_lasts,
                                  bool *needs_schema, spill_error *err)
{
    const pq_schema *schema = &file->footer.schema;
    size_t *places = SW_NEW(&file->arena, size_t, schema->count, err);
    if (!places)
        return SPILL_NO_MEMORY;
    SPILL_TRY(
        sw_match_columns(arena->budget, &self->table, schema->columns, schema->count, places, err));
    self->most_leaves = spill_max(self->most_leaves, schema->leaf_count - schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        size_t c = places[i] == SW_NO_COLUMN ? self->table.column_count : places[i];
        if (places[i] == SW_NO_COLUMN)
            SPILL_TRY(add_column(arena, self, &schema->columns[i], err));
        places[i] = c;
        sw_type found = schema->columns[i].type, *type = &self->table.columns[c].type, wider;
        spill_status widening =
            pq_widen_nested(schema_lasts ? arena : &file->arena, *type, found, &wider, err);
        if (widening == SPILL_NO_MEMORY)
            return widening;
        *needs_schema = !schema_lasts && widening == SPILL_OK &&
                        (wider.shape != type->shape || wider.parts != type->parts);
        if (*needs_schema)
            return SPILL_OK;
        if (type->id == SW_NULL)
            self->origins[c].source.first_file = file->file.name;
        SPILL_TRY(merge_origin(arena, &self->origins[c].merged, type->id == SW_NULL, found,
                               schema->fields[i].elements, err));
        /* Nanoseconds cannot hold the year 9999 of another file, so --schema may cut them. */
        bool cuts = type->id == SW_TIMESTAMP && found.id == SW_TIMESTAMP &&
                    type->unit != found.unit && pq_is_declared(&schema->columns[i], &self->options);
        if (widening == SPILL_OK) {
            *type = wider;
            type->unit = cuts ? SW_MICROS : type->unit;
        } else {
            SPILL_TRY(sw_note_conflict(arena, &self->origins[c].source, &self->table.columns[c],
                                       found, file->file.name, err));
        }
    }
    bool measures = !self->has_measured_text && file->footer.groups_left &&
                    schema->leaf_count <= MOST_MEASURED_LEAVES;
    return measures ? measure_text(self, file, places, err) : SPILL_OK;
}

/* A file's schema is kept only if the table takes a carried or nested type from it. */
static spill_status add_file(sw_arena *arena, pq_table *self, pq_page_budget *page_budget,
                             size_t index, spill_error *err)
{
    spill_status status = sw_expect_files(&self->options, index, NULL, true, err);
    for (bool again = true, keeps = false; again && status == SPILL_OK; keeps = true) {
        pq_file file;
        again = false;
        status = pq_file_open(self, page_budget, index, keeps ? arena : NULL, &file, err);
        self->table.rereadable_rows += keeps ? 0 : file.footer.rows;
        self->file_rows[index] = file.footer.rows;
        self->file_versions[index] = sw_file_version(&file.file);
        if (status == SPILL_OK)
            status = merge_columns(arena, self, &file, keeps, &again, err);
        pq_file_close(&file);
    }
    return status;
}

static spill_status add_files(sw_arena *arena, pq_table *self, spill_error *err)
{
    pq_page_budget page_budget;
    pq_page_budget_open(&page_budget, arena->budget, &self->options, FOOTER_ALLOWANCE, 1);
    spill_status status = SPILL_OK;
    const sw_file_list *files = self->options.files;
    for (size_t i = 0; i < files->count && status == SPILL_OK; i++) {
        status = self->options.cancelled && *self->options.cancelled
                     ? spill_fail(err, SPILL_CANCELLED, "cancelled")
                     : add_file(arena, self, &page_budget, i, err);
        status = sw_defer_failure(files, arena, status, &self->failures[i], err);
    }
    pq_page_budget_close(&page_budget);
    if (status != SPILL_OK || self->table.column_count)
        return status;
    SPILL_TRY(sw_check_files(files, NULL, self->failures, err));
    return spill_fail(err, SPILL_BAD_DATA, "%s has no columns", self->table.description);
}

/* The footer comes last, so what arrives through a pipe is kept in a scratch file. */
static spill_status keep_pipe(spill_budget *budget, pq_table *self, const sw_file *pipe,
                              spill_error *err)
{
    const sw_file_list *files = self->options.files;
    SPILL_TRY(spill_scratch_open(self->options.scratch, &self->piped, err));
    char *bytes = spill_alloc(budget, COPY_BYTES, err);
    spill_status status =
        bytes ? spill_scratch_append(&self->piped, files->peeked, files->peeked_size, err)
              : SPILL_NO_MEMORY;
    for (size_t got = 1; got && status == SPILL_OK;) {
        status = sw_file_read(pipe, 0, bytes, COPY_BYTES, &got, err);
        if (status == SPILL_OK)
            status = spill_scratch_append(&self->piped, bytes, got, err);
    }
    spill_free(bytes);
    return status;
}

static spill_status describe(sw_arena *arena, pq_table *self, spill_error *err)
{
    self->file_rows = SW_NEW(arena, uint64_t, self->options.files->count, err);
    self->file_versions = SW_NEW(arena, uint64_t, self->options.files->count, err);
    self->failures = SW_NEW(arena, sw_failure, self->options.files->count, err);
    if (!self->file_rows || !self->file_versions || !self->failures)
        return SPILL_NO_MEMORY;
    if (self->options.files->kept.class) {
        sw_file only;
        SPILL_TRY(sw_file_open(&self->options, 0, &only, err));
        spill_status status = only.seekable ? SPILL_OK : keep_pipe(arena->budget, self, &only, err);
        sw_file_close(&only);
        SPILL_TRY(status);
    }
    SPILL_TRY(add_files(arena, self, err));
    for (size_t c = 0; c < self->table.column_count; c++) {
        sw_type *type = &self->table.columns[c].type;
        type->origin = &self->origins[c].merged;
        if (type->id != SW_VARCHAR) /* Some file has it as another type. */
            self->origins[c].merged.collation = NULL;
        SPILL_TRY(sw_guard_collation(arena, type, err));
    }
    return SPILL_OK;
}

static size_t text_bytes(const sw_table *table, size_t column)
{
    return ((const pq_table *)table)->origins[column].text_bytes;
}

static void destroy(sw_table *table)
{
    spill_scratch_close(&((pq_table *)table)->piped);
}

sw_memory_request pq_memory_request(void)
{
    return (sw_memory_request){
        .per_column = 8 * SPILL_MIB, .per_thread = 16 * SPILL_MIB, .least_per_leaf = DECODER_BYTES};
}

spill_status pq_open_table(sw_arena *arena, const sw_read_options *options, sw_table **out,
                           spill_error *err)
{
    *out = NULL;
    pq_table *self = SW_NEW(arena, pq_table, 1, err);
    if (!self)
        return SPILL_NO_MEMORY;
    self->table = (sw_table){.description = options->files->description,
                             .memory_request = pq_memory_request(),
                             .text_bytes = text_bytes,
                             .scan = pq_scan,
                             .measure = pq_measure,
                             .destroy = destroy};
    self->options = *options;
    spill_status status = describe(arena, self, err);
    if (status == SPILL_OK)
        *out = &self->table;
    else
        destroy(&self->table);
    return status;
}
