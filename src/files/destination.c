#include "files/destination.h"

#include "column/order.h"
#include "column/print.h"
#include "files/folder.h"
#include "files/formats.h"
#include "files/partition_name.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

struct sw_destination {
    sw_sink sink;
    spill_budget *budget;
    sw_destination_options options;
    const sw_format *format;
    bool is_folder;
    char ending[32];
    sw_output *file;
    sw_folder *folder;
};

static spill_status write_bytes(sw_sink *sink, const void *data, size_t size, spill_error *err)
{
    sw_destination *d = (sw_destination *)sink;
    d->options.before_write(d->options.user, size);
    return d->folder ? sw_folder_write(d->folder, data, size, err)
                     : sw_output_write(d->file, data, size, err);
}

static spill_status end_file(sw_sink *sink, spill_error *err)
{
    (void)err;
    sw_destination *d = (sw_destination *)sink;
    if (d->folder)
        sw_folder_end_file(d->folder);
    return SPILL_OK;
}

static spill_status settle_compression(sw_destination *d, sw_compression by_ending,
                                       spill_error *err)
{
    static const char *const parquet_words[] = {"", ".zstd", ".snappy", ".gz"},
                             *const text_endings[] = {"", ".zst", "", ".gz"};
    sw_write_options *writing = &d->options.writing;
    const char *path = d->options.output.path;
    bool is_parquet = writing->format == SW_PARQUET;
    if (by_ending &&
        (is_parquet || (d->options.names_compression && writing->compression != by_ending)))
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s: the ending names a compression that %s; remove it", path,
                          is_parquet ? "Parquet would have inside, by --compression"
                                     : "--compression contradicts");
    if (!d->options.names_compression)
        writing->compression = is_parquet ? SW_ZSTD : by_ending;
    if (!is_parquet && writing->compression &&
        (writing->compression == SW_SNAPPY || writing->format == SW_TABLE))
        return spill_fail(
            err, SPILL_BAD_CALL,
            "%s output cannot have that compression; write Parquet, or text with gzip or zstd",
            d->format->name);
    snprintf(d->ending, sizeof d->ending, "%s%s%s",
             is_parquet ? parquet_words[writing->compression] : "", d->format->ending,
             is_parquet ? "" : text_endings[writing->compression]);
    return SPILL_OK;
}

static spill_status settle(sw_destination *d, spill_error *err)
{
    sw_write_options *writing = &d->options.writing;
    const char *path = d->options.output.path;
    struct stat status;
    bool is_stream = sw_output_is_stream(path),
         is_terminal = strcmp(path, "-") == 0 && isatty(STDOUT_FILENO);
    d->is_folder = d->options.is_partitioned || writing->max_file_size ||
                   path[strlen(path) - 1] == '/' ||
                   (!is_stream && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
    if (d->options.replaces_partitions && !d->options.is_partitioned)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "--overwrite-partitions needs --partition-by; add that, or use --overwrite");
    if (d->is_folder && (is_stream || writing->format == SW_TABLE))
        return spill_fail(err, SPILL_BAD_CALL,
                          "--partition-by and --max-file-size write a folder of data files; name "
                          "it with -o, in a format other than table");
    sw_ending ending = sw_ending_of(path);
    if (!writing->format && ending.foreign)
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s: %s files are not supported; write Parquet or text", path,
                          ending.foreign);
    if (!writing->format)
        writing->format = ending.format                        ? ending.format
                          : is_terminal && !writing->delimiter ? SW_TABLE
                          : is_stream                          ? SW_CSV
                          : d->is_folder                       ? SW_PARQUET
                                                               : SW_ANY_FORMAT;
    if (!writing->format)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "%s: the ending does not tell the output's format; end the name in .parquet, .csv, "
            ".tsv or .jsonl, or in / for a folder, or pass --output-format",
            path);
    d->format = sw_format_of(writing->format);
    bool is_delimited = writing->format <= SW_HIVE;
    if (!is_delimited &&
        (writing->delimiter || (writing->null_text && writing->format != SW_TABLE)))
        return spill_fail(err, SPILL_BAD_CALL,
                          "--output-delimiter and --output-null are not for %s output; remove "
                          "them, or pass --output-format csv",
                          d->format->name);
    if (writing->guards_formulas && writing->format > SW_TSV)
        return spill_fail(err, SPILL_BAD_CALL,
                          "--guard-formulas is not for %s output; remove it, or pass "
                          "--output-format csv",
                          d->format->name);
    SPILL_TRY(settle_compression(d, ending.compression, err));
    if (is_terminal && (writing->format == SW_PARQUET || writing->compression))
        return spill_fail(
            err, SPILL_BAD_CALL,
            "binary output is not written to a terminal; name a file with -o, or redirect it");
    return SPILL_OK;
}

spill_status sw_destination_create(spill_budget *budget, const sw_destination_options *options,
                                   sw_destination **out, spill_error *err)
{
    sw_destination *d = *out = spill_alloc(budget, sizeof *d, err);
    if (!d)
        return SPILL_NO_MEMORY;
    *d = (sw_destination){{write_bytes, end_file}, budget, .options = *options};
    return settle(d, err);
}

void sw_destination_destroy(sw_destination *d)
{
    if (!d)
        return;
    sw_output_close(d->file);
    sw_folder_close(d->folder);
    spill_free(d);
}

sw_appetite sw_destination_appetite(const sw_destination *d)
{
    return d->format->writer_appetite(&d->options.writing);
}

spill_status sw_destination_check(const sw_destination *d, const sw_result *result,
                                  spill_error *err)
{
    for (const sw_column *column = result->columns; column < result->columns + result->count;
         column++) {
        sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
        if (!d->format->shows_carried_types)
            SPILL_TRY(sw_check_carried(column, d->format->name, err));
        for (const sw_column *earlier = result->columns;
             d->format->needs_unique_names && earlier < column; earlier++)
            if (strcmp(earlier->name, column->name) == 0)
                return spill_fail(
                    err, SPILL_BAD_CALL,
                    "two columns are named %s, which %s output cannot hold; give one an alias, as "
                    "with AS or FROM t AS t(a, b)",
                    name.text, d->format->name);
    }
    return SPILL_OK;
}

spill_status sw_destination_open(sw_destination *d, spill_error *err)
{
    const sw_destination_options *options = &d->options;
    return d->is_folder ? sw_folder_open(d->budget, &options->output, options->replaces_partitions,
                                         d->ending, &d->folder, err)
                        : sw_output_open(d->budget, &options->output, &d->file, err);
}

/* One attempt to write the result. */
typedef struct {
    sw_destination *destination;
    const sw_result *result;
    sw_arena arena;
    sw_write_options options; /* With the columns that go in the files. */
    size_t *kept;
    sw_sort_key *keys;
    const char **key_names;
    sw_writer *writer;
    char partition[PATH_MAX]; /* Empty before the first. */
} delivery;

static spill_status name_partition(const delivery *d, const spill_block *block, size_t row,
                                   char *path, spill_error *err)
{
    char *to = path;
    for (size_t k = 0; k < d->result->key_count; k++) {
        const sw_column *column = &d->result->columns[d->result->keys[k]];
        const spill_vector *vector = &block->vectors[d->result->keys[k]];
        char printed[SW_MAX_PRINTED], name[6 * (NAME_MAX + 1)];
        sw_text value = {printed, printed};
        if (!spill_is_null(vector, row))
            value = vector->kind == SPILL_STRING
                        ? sw_text_of(&vector->strings[row])
                        : (sw_text){printed, sw_print_value(printed, column->type, vector, row,
                                                            SW_FLOATS_FOR_CAST)};
        size_t length = spill_min(sw_text_length(value), NAME_MAX);
        char *end = stpcpy(name, d->key_names[k]);
        end = length ? sw_escape_name(end, (sw_text){value.at, value.at + length})
                     : stpcpy(end, SW_DEFAULT_PARTITION);
        if (end - name > NAME_MAX || end - name + 2 > path + PATH_MAX - NAME_MAX - to)
            return spill_fail(err, SPILL_BAD_DATA,
                              "column %s: the value '%s' is too long for a folder's name; "
                              "partition by something shorter",
                              sw_excerpt_of(column->name, strlen(column->name)).text,
                              sw_excerpt_of(value.at, length).text);
        to = mempcpy(k ? stpcpy(to, "/") : to, name, (size_t)(end - name));
    }
    *to = '\0';
    return SPILL_OK;
}

static spill_status write_partition_rows(delivery *d, const spill_block *block, size_t from,
                                         size_t rows, spill_error *err)
{
    char partition[PATH_MAX];
    SPILL_TRY(name_partition(d, block, from, partition, err));
    if (strcmp(partition, d->partition) != 0) {
        if (*d->partition)
            SPILL_TRY(d->writer->finish(d->writer, err));
        SPILL_TRY(sw_folder_enter(d->destination->folder, partition, err));
        memcpy(d->partition, partition, strlen(partition) + 1);
    }
    spill_block *part = spill_block_create(d->arena.budget, rows, d->options.count, err);
    if (!part)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < part->columns; c++)
        part->vectors[c] = spill_vector_slice(&block->vectors[d->kept[c]], block->rows, from, rows);
    spill_status status = d->writer->write(d->writer, part, err);
    spill_block_release(part);
    return status;
}

/* Rows that agree lie together, so the end of each run is found by bisection. */
static spill_status write_partitions(delivery *d, const spill_block *block, spill_error *err)
{
    for (size_t from = 0, end; from < block->rows; from = end) {
        end = from + 1;
        for (size_t beyond = block->rows; end < beyond;) {
            size_t middle = (end + beyond) / 2;
            if (sw_compare_rows(d->keys, d->result->key_count, block->vectors, from, block->vectors,
                                middle))
                beyond = middle;
            else
                end = middle + 1;
        }
        SPILL_TRY(write_partition_rows(d, block, from, end - from, err));
    }
    return SPILL_OK;
}

static spill_status divide_columns(delivery *d, spill_error *err)
{
    const sw_result *result = d->result;
    sw_column *columns = SW_NEW(&d->arena, sw_column, result->count, err);
    if (!columns || !(d->kept = SW_NEW(&d->arena, size_t, result->count, err)) ||
        !(d->keys = SW_NEW(&d->arena, sw_sort_key, result->key_count, err)) ||
        !(d->key_names = SW_NEW(&d->arena, const char *, result->key_count, err)))
        return SPILL_NO_MEMORY;
    d->options.columns = columns;
    for (size_t c = 0; c < result->count; c++) {
        size_t k = 0;
        while (k < result->key_count && result->keys[k] != c)
            k++;
        if (k == result->key_count) {
            d->kept[d->options.count] = c;
            columns[d->options.count++] = result->columns[c];
            continue;
        }
        const char *name = result->columns[c].name;
        char *escaped = SW_NEW(&d->arena, char, 3 * NAME_MAX + 2, err);
        if (!escaped)
            return SPILL_NO_MEMORY;
        if (!*name || *name == '.')
            return spill_fail(
                err, SPILL_BAD_CALL,
                "--partition-by: a folder named '%s=' would be hidden; give the column an alias",
                name);
        *sw_escape_name(escaped, (sw_text){name, name + strnlen(name, NAME_MAX)}) = '=';
        d->keys[k].column = c;
        d->key_names[k] = escaped;
    }
    return SPILL_OK;
}

static spill_status deliver(delivery *d, sw_job *job, sw_stream *rows, spill_error *err)
{
    sw_destination *destination = d->destination;
    size_t keys = d->result->key_count;
    SPILL_TRY(divide_columns(d, err));
    if (destination->folder)
        SPILL_TRY(sw_folder_begin(destination->folder, d->key_names, keys, err));
    SPILL_TRY(
        destination->format->create_writer(job, &d->options, &destination->sink, &d->writer, err));
    for (;;) {
        spill_block *block;
        SPILL_TRY(sw_stream_next(rows, &block, err));
        if (!block)
            return keys && !*d->partition ? SPILL_OK : d->writer->finish(d->writer, err);
        job->counters.rows_out += block->rows;
        spill_status status =
            keys ? write_partitions(d, block, err) : d->writer->write(d->writer, block, err);
        spill_block_release(block);
        SPILL_TRY(status);
    }
}

spill_status sw_destination_write(sw_destination *destination, sw_job *job, const sw_result *result,
                                  sw_stream *rows, spill_error *err)
{
    delivery d = {destination, result, .arena.budget = job->budget,
                  .options = destination->options.writing};
    spill_status status = deliver(&d, job, rows, err);
    if (d.writer)
        d.writer->destroy(d.writer);
    sw_arena_clear(&d.arena);
    return status;
}

bool sw_destination_rewind(sw_destination *d)
{
    return d->folder || sw_output_rewind(d->file);
}

spill_status sw_destination_flush(sw_destination *d, spill_error *err)
{
    return d->folder ? sw_folder_flush(d->folder, err) : sw_output_flush(d->file, err);
}

spill_status sw_destination_commit(sw_destination *d, spill_error *err)
{
    return d->folder ? sw_folder_commit(d->folder, err) : sw_output_commit(d->file, err);
}
