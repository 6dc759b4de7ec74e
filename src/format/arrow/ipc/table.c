/* The table has every column of every file, and widens their types as for Parquet. */
#include "format/arrow/ipc/table.h"

#include "format/parquet/nested.h"

/* SPILL_BAD_DATA, with no message, if no type holds both. */
static spill_status widen(sw_arena *arena, sw_type a, sw_type b, sw_type *out, spill_error *err)
{
    *out = a.id == SW_NULL ? b : a;
    if (a.id == SW_NULL || b.id == SW_NULL)
        return SPILL_OK;
    bool is_same_shape = sw_shapes_equal(a.shape, b.shape);
    if (a.id == SW_CARRIED || b.id == SW_CARRIED)
        return a.id == b.id && is_same_shape ? SPILL_OK : SPILL_BAD_DATA;
    SPILL_TRY(pq_widen_nested(arena, a, b, out, err));
    if (!is_same_shape) /* One file's Arrow type might not hold the other's values. */
        out->shape = NULL;
    out->origin = sw_origin_of(b).has_own_order ? b.origin : a.origin;
    return SPILL_OK;
}

static spill_status merge_column(sw_arena *arena, ipc_table *self, size_t c, sw_type found,
                                 const char *file, spill_error *err)
{
    sw_column *column = &self->table.columns[c];
    sw_type_source *source = &self->type_sources[c];
    sw_type wider;
    if (column->type.id == SW_NULL)
        source->first_file = file;
    spill_status status = widen(arena, column->type, found, &wider, err);
    if (status == SPILL_OK)
        column->type = wider;
    return status == SPILL_BAD_DATA ? sw_note_conflict(arena, source, column, found, file, err)
                                    : status;
}

static spill_status add_layout(sw_arena *arena, ipc_table *self, ipc_file *file, const char *path,
                               spill_error *err)
{
    sw_table *table = &self->table;
    ipc_layout *layout = SW_NEW(arena, ipc_layout, 1, err);
    if (!layout)
        return SPILL_NO_MEMORY;
    const ipc_schema *schema = &layout->schema;
    SPILL_TRY(ipc_read_schema(&file->reader, &file->schema.metadata, file->schema.header, arena,
                              &layout->schema));
    if (!(layout->places = SW_NEW(arena, size_t, schema->count, err)))
        return SPILL_NO_MEMORY;
    SPILL_TRY(sw_match_columns(arena->budget, table, schema->columns, schema->count, layout->places,
                               err));
    for (size_t i = 0; i < schema->count; i++) {
        if (layout->places[i] == SW_NO_COLUMN) {
            size_t count = layout->places[i] = table->column_count;
            if (!SW_PUSH(arena, self->type_sources, count, err) ||
                !SW_PUSH(arena, table->columns, table->column_count, err))
                return SPILL_NO_MEMORY;
            table->columns[layout->places[i]] =
                (sw_column){schema->columns[i].name, sw_type_of(SW_NULL)};
        }
        SPILL_TRY(merge_column(arena, self, layout->places[i], schema->columns[i].type, path, err));
    }
    layout->next = self->layouts;
    self->layouts = layout;
    return SPILL_OK;
}

/* Most files share a schema, so one is kept only if it is new. */
static spill_status find_layout(sw_arena *arena, ipc_table *self, ipc_file *file, size_t index,
                                spill_error *err)
{
    const ipc_layout *layout = self->layouts;
    ipc_schema schema = {0};
    if (layout)
        SPILL_TRY(ipc_read_schema(&file->reader, &file->schema.metadata, file->schema.header,
                                  &file->arena, &schema));
    while (layout && !ipc_schemas_equal(&layout->schema, &schema))
        layout = layout->next;
    if (!layout)
        SPILL_TRY(add_layout(arena, self, file, self->options.files->paths[index], err));
    self->layout_of_file[index] = layout ? layout : self->layouts;
    return SPILL_OK;
}

static spill_status add_file(sw_arena *arena, ipc_table *self, size_t index, spill_error *err)
{
    const sw_file_list *files = self->options.files;
    SPILL_TRY(sw_expect_files(&self->options, index, NULL, files->formats[index] != SW_ARROW_STREAM,
                              err));
    ipc_file *file;
    spill_status status = ipc_file_open(arena->budget, &self->options, index, &file, err);
    if (status == SPILL_OK)
        status = find_layout(arena, self, file, index, err);
    if (status == SPILL_OK && !file->file.seekable && files->count == 1) {
        self->pipe = file;
        self->table.is_stream = self->table.is_read_once = true;
    } else {
        ipc_file_close(file);
    }
    return status;
}

static spill_status add_files(sw_arena *arena, ipc_table *self, spill_error *err)
{
    const sw_file_list *files = self->options.files;
    if (!(self->layout_of_file = SW_NEW(arena, const ipc_layout *, files->count, err)) ||
        !(self->failures = SW_NEW(arena, sw_failure, files->count, err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < files->count; i++)
        SPILL_TRY(
            sw_defer_failure(files, arena, add_file(arena, self, i, err), &self->failures[i], err));
    if (self->table.column_count)
        return SPILL_OK;
    SPILL_TRY(sw_check_files(files, NULL, self->failures, err));
    return spill_fail(err, SPILL_BAD_DATA, "%s has no columns", self->table.description);
}

static void destroy(sw_table *table)
{
    ipc_file_close(((ipc_table *)table)->pipe);
}

spill_status ipc_open_table(sw_arena *arena, const sw_read_options *options, sw_table **out,
                            spill_error *err)
{
    *out = NULL;
    ipc_table *self = SW_NEW(arena, ipc_table, 1, err);
    if (!self)
        return SPILL_NO_MEMORY;
    /* The request is for decompressed batches, which otherwise go to the disk. */
    self->table =
        (sw_table){.description = options->files->description,
                   .memory_request = {.fixed = 8 * SPILL_MIB, .per_column = 4 * SPILL_MIB},
                   .scan = ipc_scan,
                   .destroy = destroy};
    self->options = *options;
    spill_status status = add_files(arena, self, err);
    if (status == SPILL_OK)
        *out = &self->table;
    else
        destroy(&self->table);
    return status;
}
