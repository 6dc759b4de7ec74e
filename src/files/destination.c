#include "files/destination.h"

#include "column/print.h"
#include "files/alias.h"
#include "files/formats.h"
#include "files/overlap.h"

#include <stdio.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Spark's files of CSV end so, by which readers know to expect its escapes, and no header. */
#define SPARK_CSV_MARK "-c000"

struct sw_destination {
    sw_sink sink;
    spill_budget *budget;
    sw_destination_options options;
    sw_entry existing;
    const sw_format *format;
    bool is_folder;
    char ending[32];
    sw_output *file;
    sw_folder *folder;
};

static spill_status expect_bytes(sw_sink *sink, size_t size, spill_error *err)
{
    sw_destination *d = (sw_destination *)sink;
    if (d->options.before_write)
        d->options.before_write(d->options.user, size);
    (void)err;
    return SPILL_OK;
}

static spill_status write_bytes(sw_sink *sink, const void *data, size_t size, spill_error *err)
{
    return sw_output_write(((sw_destination *)sink)->file, data, size, err);
}

/* The one file is flushed later, with the run's other outputs. */
static spill_status end_file(sw_sink *sink, spill_error *err)
{
    (void)sink;
    (void)err;
    return SPILL_OK;
}

/* Arrow's buffers are compressed one by one, so the file's name does not show it. */
static spill_status resolve_arrow_compression(sw_destination *d, sw_compression by_ending,
                                              spill_error *err)
{
    sw_compression compression = d->options.writing.compression;
    if (by_ending)
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s: the ending names a compression that Arrow would have inside, by "
                          "--compression; remove it",
                          d->options.output.path);
    if (compression && compression != SW_LZ4 && compression != SW_ZSTD)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "Arrow output cannot have that compression; pass --compression lz4, zstd or none");
    snprintf(d->ending, sizeof d->ending, "%s", d->format->ending);
    return SPILL_OK;
}

static spill_status resolve_compression(sw_destination *d, sw_compression by_ending,
                                        spill_error *err)
{
    static const char *const parquet_words[] = {"", ".zstd", ".snappy", ".gz"},
                             *const text_endings[] = {"", ".zst", "", ".gz"};
    sw_write_options *writing = &d->options.writing;
    const char *path = d->options.output.path;
    if (sw_is_arrow(writing->format))
        return resolve_arrow_compression(d, by_ending, err);
    if (writing->compression == SW_LZ4)
        return spill_fail(err, SPILL_BAD_CALL,
                          "only Arrow output can be compressed with lz4; pass --compression zstd");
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
             is_parquet                                     ? parquet_words[writing->compression]
             : writing->format == SW_CSV && writing->escape ? SPARK_CSV_MARK
                                                            : "",
             d->format->ending, is_parquet ? "" : text_endings[writing->compression]);
    return SPILL_OK;
}

static spill_status resolve_kind(sw_destination *d, spill_error *err)
{
    const sw_write_options *writing = &d->options.writing;
    const char *path = d->options.output.path;
    sw_write_mode mode = d->options.output.mode;
    bool is_stream = sw_output_is_stream(path);
    spill_status status =
        is_stream ? SPILL_OK : sw_stat_output(&d->options.output, path, &d->existing, err);
    if (status != SPILL_OK && sw_is_url(path)) /* Opening a local one says more. */
        return status;
    d->options.output.existing = status == SPILL_OK ? &d->existing : NULL;
    d->is_folder = d->options.is_folder || d->options.is_partitioned || writing->max_file_size ||
                   path[strlen(path) - 1] == '/' || d->existing.kind == SW_FOLDER ||
                   (!is_stream && mode == SW_APPEND && !sw_ending_of(path).format);
    if (mode == SW_OVERWRITE_PARTITIONS && !d->options.is_partitioned)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "--overwrite-partitions needs --partition-by; add that, or use --overwrite");
    if (mode == SW_APPEND && !d->is_folder)
        return spill_fail(err, SPILL_BAD_CALL,
                          "--append adds files to a folder; name one with -o, ending in /");
    if (d->is_folder && (is_stream || writing->format == SW_TABLE))
        return spill_fail(err, SPILL_BAD_CALL,
                          "--partition-by and --max-file-size write a folder of data files; name "
                          "it with -o, in a format other than table");
    return SPILL_OK;
}

static size_t screen_width(void)
{
    enum { USUAL_WIDTH = 80 };
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

static spill_status resolve_options(sw_destination *d, spill_error *err)
{
    SPILL_TRY(resolve_kind(d, err));
    sw_write_options *writing = &d->options.writing;
    const char *path = d->options.output.path;
    bool is_stream = sw_output_is_stream(path),
         is_terminal = strcmp(path, "-") == 0 && isatty(STDOUT_FILENO);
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
            ".tsv, .jsonl or .arrow, or in / for a folder, or pass --output-format",
            path);
    if (writing->format == SW_ARROW &&
        (ending.format == SW_ARROW_STREAM || (is_stream && !ending.format)))
        writing->format = SW_ARROW_STREAM;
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
    SPILL_TRY(resolve_compression(d, ending.compression, err));
    if (is_terminal && writing->format == SW_TABLE)
        writing->screen_width = screen_width();
    if (is_terminal &&
        (writing->format == SW_PARQUET || sw_is_arrow(writing->format) || writing->compression))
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
    *d = (sw_destination){.sink = {.expect = expect_bytes,
                                   .write = write_bytes,
                                   .end_file = end_file,
                                   .is_stream = sw_output_is_stream(options->output.path)},
                          .budget = budget,
                          .options = *options};
    return resolve_options(d, err);
}

void sw_destination_destroy(sw_destination *d)
{
    if (!d)
        return;
    sw_output_close(d->file);
    sw_folder_close(d->folder);
    spill_free(d);
}

bool sw_destination_is_stream(const sw_destination *d)
{
    return d->sink.is_stream;
}

sw_memory_request sw_destination_memory_request(const sw_destination *d)
{
    return d->format->writer_memory_request(&d->options.writing);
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

/* Nothing shows where a pipe's rows come from, so they may be the table's. */
static bool may_come_from(const char *input, const char *table)
{
    const char *path = strcmp(input, "-") == 0 ? "/dev/stdin" : input;
    struct stat status;
    return (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) ||
           sw_lies_within(path, table) || sw_lies_within(table, path);
}

static bool may_replace_input(const sw_destination *d)
{
    sw_write_mode mode = d->options.output.mode;
    return mode == SW_OVERWRITE_PARTITIONS || (mode == SW_OVERWRITE && d->options.is_table);
}

spill_status sw_destination_check_input(sw_destination *d, const char *input, spill_error *err)
{
    const sw_output_options *output = &d->options.output;
    if (!d->options.is_table && (output->mode == SW_CREATE || output->mode == SW_OVERWRITE))
        return sw_refuse_overlap(input, output->path, err);
    if (may_replace_input(d) && !d->options.may_read_output)
        d->options.may_read_output = may_come_from(input, output->path);
    return SPILL_OK;
}

spill_status sw_destination_check_files(sw_destination *d, const sw_listing *input,
                                        spill_error *err)
{
    const sw_output_options *output = &d->options.output;
    if (may_replace_input(d) && !d->options.may_read_output)
        d->options.may_read_output = sw_holds_by_alias(output->path, input);
    if (output->mode != SW_OVERWRITE || d->options.is_table || sw_output_is_stream(output->path) ||
        !sw_holds_by_alias(output->path, input))
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_CALL,
                      "%s is or holds an input, which is read through another mount, and input is "
                      "never changed; write somewhere else",
                      output->path);
}

spill_status sw_destination_open(sw_destination *d, spill_error *err)
{
    const sw_destination_options *options = &d->options;
    return d->is_folder ? sw_folder_open(d->budget, &options->output, options->writing.format,
                                         d->ending, &d->folder, err)
                        : sw_output_open(d->budget, &options->output, &d->file, err);
}

spill_status sw_destination_write(sw_destination *destination, sw_job *job, const sw_result *result,
                                  sw_stream *rows, spill_error *err)
{
    sw_target target = {.format = destination->format,
                        .options = &destination->options.writing,
                        .sink = &destination->sink,
                        .folder = destination->folder,
                        .clears_static_partition = destination->options.clears_static_partition};
    return sw_deliver(&target, job, result, rows, err);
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
    return d->folder ? sw_folder_commit(d->folder,
                                        d->options.may_read_output && may_replace_input(d), err)
                     : sw_output_commit(d->file, err);
}
