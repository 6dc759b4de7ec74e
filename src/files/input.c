/* Opening a table of files: its format, and its columns, those of `key=value` folders included. */
#include "files/input.h"

#include "files/formats.h"
#include "files/input_table.h"
#include "format/file.h"

#include <strings.h>

/* A key takes the place of a file's column of the same name, as in Spark. If only some files lie
 * under it, the column keeps its stored type. */
static spill_status list_columns(sw_input_table *self, spill_error *err)
{
    size_t count = self->own->column_count, most = count + self->partitions.count + 1;
    sw_column *columns = self->table.columns = SW_NEW(self->arena, sw_column, most, err);
    self->sources = SW_NEW(self->arena, sw_column_source, most, err);
    if (!columns || !self->sources)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < count; c++) {
        columns[c] = self->own->columns[c];
        self->sources[c] = (sw_column_source){SW_NO_KEY, .is_stored = true};
    }
    for (size_t k = 0; k < self->partitions.count; k++) {
        size_t c = 0;
        while (c < count && strcasecmp(columns[c].name, self->partitions.keys[k].name) != 0)
            c++;
        bool is_stored = c < count && self->partitions.values[k].files != self->files.count;
        if (!is_stored || columns[c].type.id == SW_NULL)
            columns[c] = self->partitions.keys[k];
        self->sources[c] = (sw_column_source){k, is_stored};
        count += c == count;
    }
    columns[count] = (sw_column){"input_file_name()", sw_type_of(SW_VARCHAR)};
    self->sources[count] = (sw_column_source){.key = SW_FILE_NAME};
    self->table.column_count = count + 1;
    return SPILL_OK;
}

static spill_status revise(sw_table *table, sw_job *job, const sw_scan_request *request,
                           bool *revised, spill_error *err)
{
    sw_input_table *self = (sw_input_table *)table;
    SPILL_TRY(sw_input_revise(self, job, request, revised, err));
    return *revised ? list_columns(self, err) : SPILL_OK;
}

static bool is_detected(const sw_table *table, size_t column, const char **figure)
{
    const sw_input_table *self = (const sw_input_table *)table;
    *figure = NULL;
    return self->sources[column].is_stored && self->own->is_detected(self->own, column, figure);
}

static spill_status expect(sw_table *table, const char *name, bool *added, spill_error *err)
{
    sw_input_table *self = (sw_input_table *)table;
    SPILL_TRY(self->own->expect(self->own, name, added, err));
    return *added ? list_columns(self, err) : SPILL_OK;
}

static size_t text_bytes(const sw_table *table, size_t column)
{
    const sw_input_table *self = (const sw_input_table *)table;
    return self->sources[column].is_stored ? self->own->text_bytes(self->own, column) : 0;
}

static void destroy(sw_table *table)
{
    sw_input_table *self = (sw_input_table *)table;
    if (self->own)
        self->own->destroy(self->own);
    sw_file_close(&self->files.kept);
}

/* The first file's format, if its first bytes show a binary one. A single input stays open. */
static spill_status peek(sw_input_table *self, const sw_read_options *options, bool is_single,
                         sw_format_id *binary, spill_error *err)
{
    sw_file_list *files = &self->files;
    sw_file first;
    size_t size = 0;
    SPILL_TRY(sw_file_open(options, 0, &first, err));
    spill_status status = SPILL_OK;
    for (size_t got = 1; got && size < sizeof files->peeked && status == SPILL_OK; size += got) {
        got = 0;
        status = sw_file_read(&first, first.start + size, files->peeked + size,
                              sizeof files->peeked - size, &got, err);
    }
    *binary = sw_starts_as_parquet(files->peeked, size)  ? SW_PARQUET
              : !sw_starts_as_arrow(files->peeked, size) ? SW_ANY_FORMAT
              : *files->peeked == 'A'                    ? SW_ARROW
                                                         : SW_ARROW_STREAM;
    files->peeked_size = first.seekable ? 0 : size;
    if (is_single)
        files->kept = first;
    else
        sw_file_close(&first);
    return status;
}

static spill_status find_format(sw_input_table *self, const sw_read_options *options,
                                bool is_single, sw_format_id *out, spill_error *err)
{
    sw_file_list *files = &self->files;
    sw_format_id binary = SW_ANY_FORMAT;
    if (is_single && sw_ending_of(files->paths[0]).format == SW_PARQUET)
        SPILL_TRY(sw_expect_files(options, 0, NULL, true, err)); /* The footer comes meanwhile. */
    if (files->count && !sw_ending_of(files->paths[0]).foreign)
        SPILL_TRY(peek(self, options, is_single, &binary, err));
    for (size_t i = 0; i < files->count; i++) {
        sw_ending ending = sw_ending_of(files->paths[i]);
        if (ending.foreign)
            return spill_fail(err, SPILL_BAD_CALL,
                              "%s: %s files are not supported; convert it to Parquet or to text, "
                              "which may be compressed with gzip or zstd",
                              files->paths[i], ending.foreign);
        files->formats[i] =
            !ending.format && sw_is_hive_name(basename(files->paths[i])) ? SW_HIVE : ending.format;
        if (!binary && (ending.format == SW_PARQUET || sw_is_arrow(ending.format)))
            binary = ending.format;
    }
    *out = options->format ? options->format : binary ? binary : SW_CSV;
    return SPILL_OK;
}

/* Scans then open the file by its name, and fail if another has taken that. */
static spill_status let_go_of_file(sw_input_table *self, spill_error *err)
{
    sw_file_list *files = &self->files;
    if (!files->kept.class || !files->kept.seekable || files->kept.is_remote ||
        strcmp(*files->paths, "-") == 0)
        return SPILL_OK;
    sw_stamp *stamp = SW_NEW(self->arena, sw_stamp, 1, err);
    if (!stamp)
        return SPILL_NO_MEMORY;
    stamp->identity = sw_identity_of_open(&files->kept);
    files->stamps = stamp;
    sw_file_close(&files->kept);
    return SPILL_OK;
}

static spill_status describe(sw_input_table *self, const sw_listing *listing,
                             sw_read_options *options, spill_error *err)
{
    sw_file_list *files = options->files = &self->files;
    files->formats = SW_NEW(self->arena, sw_format_id, files->count, err);
    if (!files->formats)
        return SPILL_NO_MEMORY;
    if (!files->count && !options->declared_count)
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s holds no file with data, so its columns are unknown; check the path, "
                          "or name them with --schema",
                          files->description);
    sw_format_id format;
    SPILL_TRY(find_format(self, options, listing->is_single, &format, err));
    SPILL_TRY(sw_find_partitions(self->arena, listing, options, &self->partitions, err));
    options->folder_keys = self->partitions.keys;
    options->folder_key_count = self->partitions.count;
    if (options->declares_table && files->count && (format == SW_PARQUET || sw_is_arrow(format)))
        options->declared_count = 0;
    files->written_as.format = format;
    SPILL_TRY(
        sw_format_of(files->count ? format : SW_CSV)->open(self->arena, options, &self->own, err));
    self->table = (sw_table){.description = files->description,
                             .has_file_names = true,
                             .is_stream = self->own->is_stream,
                             .is_read_once = self->own->is_read_once,
                             .memory_request = self->own->memory_request,
                             .stored_bytes = listing->bytes,
                             .rereadable_rows = self->own->rereadable_rows,
                             .text_bytes = text_bytes,
                             .scan = sw_input_scan,
                             .measure = sw_input_measure,
                             .revise = self->own->revise ? revise : NULL,
                             .is_detected = self->own->is_detected ? is_detected : NULL,
                             .expect = self->own->expect ? expect : NULL,
                             .destroy = destroy};
    return list_columns(self, err);
}

spill_status sw_input_open(sw_arena *arena, const char *path, const sw_listing *listing,
                           sw_read_options options, bool stays_open, sw_table **out,
                           spill_error *err)
{
    *out = NULL;
    sw_input_table *self = SW_NEW(arena, sw_input_table, 1, err);
    if (!self)
        return SPILL_NO_MEMORY;
    self->arena = arena;
    self->allows_missing_columns = options.text.allows_missing_columns;
    self->files =
        (sw_file_list){strcmp(path, "-") == 0 ? "stdin"
                       : listing->is_single   ? *listing->paths
                                              : path,
                       listing->paths, .count = listing->count, .stamps = listing->stamps};
    spill_status status = describe(self, listing, &options, err);
    if (status == SPILL_OK && !stays_open)
        status = let_go_of_file(self, err);
    if (status == SPILL_OK)
        *out = &self->table;
    else
        destroy(&self->table);
    return status;
}

sw_input_layout sw_layout_of_input(const sw_table *table)
{
    const sw_input_table *self = (const sw_input_table *)table;
    return (sw_input_layout){&self->files, self->partitions.keys, self->partitions.count};
}
