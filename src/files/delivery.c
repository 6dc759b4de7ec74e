#include "files/delivery.h"

#include "column/order.h"
#include "column/print.h"
#include "files/part_writers.h"
#include "files/partition_name.h"

#include <limits.h>

enum { ESCAPED_NAME_BYTES = 3 * (NAME_MAX + 1) }; /* Each byte may become %XX. */

typedef struct {
    const sw_target *target;
    const sw_result *result;
    sw_arena arena;
    sw_write_options options; /* With the columns that go in the files. */
    size_t *kept;
    sw_sort_key *keys;
    sw_column *folder_keys;
    sw_writer *writer;     /* Of one file. */
    sw_part_writers parts; /* Of a folder. */
} delivery;

/* The folder of a row. Without a block, that of the static keys. */
static spill_status name_partition(const delivery *d, const spill_block *block, size_t row,
                                   char *path, spill_error *err)
{
    char *to = path;
    for (size_t k = 0; k < (block ? d->result->key_count : d->result->static_count); k++) {
        const sw_column *column = &d->result->columns[d->result->keys[k]];
        const spill_vector *vector =
            block ? &block->vectors[d->result->keys[k]]
                  : (spill_vector[]){sw_value_view(&d->result->static_values[k], column->type)};
        char printed[SW_MAX_PRINTED], name[2 * ESCAPED_NAME_BYTES]; /* The key and the value. */
        sw_text value = {printed, printed};
        if (!spill_is_null(vector, row))
            value = vector->kind == SPILL_STRING
                        ? sw_text_of(&vector->strings[row])
                        : (sw_text){printed,
                                    sw_print_partition_value(printed, column->type, vector, row)};
        size_t length = spill_min(sw_text_length(value), NAME_MAX);
        char *end = stpcpy(name, d->folder_keys[k].name);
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
    sw_writer *writer;
    SPILL_TRY(sw_part_writer_for(&d->parts, partition, &writer, err));
    spill_block *part = spill_block_create(d->arena.budget, rows, d->options.count, err);
    if (!part)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < part->columns; c++)
        part->vectors[c] = spill_vector_slice(&block->vectors[d->kept[c]], block->rows, from, rows);
    spill_status status = writer->write(writer, part, err);
    spill_block_release(part);
    return status;
}

static spill_status write_partitions(delivery *d, const spill_block *block, spill_error *err)
{
    for (size_t from = 0, end; from < block->rows; from = end) {
        end = sw_end_of_run(d->keys, d->result->key_count, block->vectors, from, block->rows);
        SPILL_TRY(write_partition_rows(d, block, from, end - from, err));
    }
    return sw_part_writers_note_block(&d->parts, block, err);
}

static spill_status divide_columns(delivery *d, spill_error *err)
{
    const sw_result *result = d->result;
    sw_column *columns = SW_NEW(&d->arena, sw_column, result->count, err);
    if (!columns || !(d->kept = SW_NEW(&d->arena, size_t, result->count, err)) ||
        !(d->keys = SW_NEW(&d->arena, sw_sort_key, result->key_count, err)) ||
        !(d->folder_keys = SW_NEW(&d->arena, sw_column, result->key_count, err)))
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
        char *escaped = SW_NEW(&d->arena, char, ESCAPED_NAME_BYTES, err);
        if (!escaped)
            return SPILL_NO_MEMORY;
        if (!*name || *name == '.')
            return spill_fail(
                err, SPILL_BAD_CALL,
                "--partition-by: a folder named '%s=' would be hidden; give the column an alias",
                name);
        *sw_escape_name(escaped, (sw_text){name, name + strnlen(name, NAME_MAX)}) = '=';
        d->keys[k].column = c;
        d->folder_keys[k] = (sw_column){escaped, result->columns[c].type};
    }
    return SPILL_OK;
}

/* Within quotes Spark takes a backslash for an escape, and not a quote that is written twice. */
static bool misleads_spark(sw_text value, char delimiter)
{
    bool has_backslash = false, is_quoted = false;
    for (const char *at = value.at; at < value.end; at++) {
        if (*at == '"')
            return true;
        has_backslash |= *at == '\\' && (at + 1 == value.end || at[1] == '\\');
        is_quoted |= *at == delimiter || *at == '\n' || *at == '\r';
    }
    return has_backslash && is_quoted;
}

static spill_status check_for_spark(const delivery *d, const spill_block *block, spill_error *err)
{
    char delimiter = (char)(d->options.delimiter ? d->options.delimiter : ',');
    for (size_t c = 0; c < d->options.count; c++) {
        const spill_vector *vector = &block->vectors[d->kept[c]];
        const sw_column *column = &d->options.columns[c];
        for (size_t row = 0; vector->kind == SPILL_STRING && row < block->rows; row++)
            if (!spill_is_null(vector, row) &&
                misleads_spark(sw_text_of(&vector->strings[row]), delimiter))
                return spill_fail(err, SPILL_BAD_CALL,
                                  "column %s: Spark wrote this table's CSV, and would misread the "
                                  "quote or backslash in '%s'; remove it with replace(), or write "
                                  "to a new table",
                                  sw_excerpt_of(column->name, strlen(column->name)).text,
                                  sw_excerpt_of_value(column->type, vector, row).text);
    }
    return SPILL_OK;
}

static spill_status write_block(delivery *d, spill_block *block, spill_error *err)
{
    if (d->target->folder && sw_folder_joins_spark_csv(d->target->folder) && !d->options.escape)
        SPILL_TRY(check_for_spark(d, block, err));
    return d->target->folder ? write_partitions(d, block, err)
                             : d->writer->write(d->writer, block, err);
}

static spill_status open_writers(delivery *d, sw_job *job, spill_error *err)
{
    const sw_target *target = d->target;
    size_t keys = d->result->key_count;
    if (!(d->options.deflaters = SW_NEW(&d->arena, sw_deflater *, job->sizes.threads, err)))
        return SPILL_NO_MEMORY;
    if (!target->folder)
        return target->format->create_writer(job, &d->options, target->sink, &d->writer, err);
    char partition[PATH_MAX];
    SPILL_TRY(name_partition(d, NULL, 0, partition, err));
    SPILL_TRY(sw_folder_begin(target->folder, &d->options, d->folder_keys, keys, err));
    if (target->clears_static_partition)
        SPILL_TRY(sw_folder_clear_partition(target->folder, partition, err));
    sw_part_writers_open(&d->parts, job, target, &d->options);
    /* Where all rows go to one folder there is a file even for none, which keeps the columns. */
    return keys > d->result->static_count
               ? SPILL_OK
               : sw_part_writer_for(&d->parts, partition, &(sw_writer *){NULL}, err);
}

static spill_status deliver(delivery *d, sw_job *job, sw_stream *rows, spill_error *err)
{
    SPILL_TRY(divide_columns(d, err));
    SPILL_TRY(open_writers(d, job, err));
    for (;;) {
        spill_block *block;
        SPILL_TRY(sw_stream_next(rows, &block, err));
        if (!block)
            return d->writer ? d->writer->finish(d->writer, err)
                             : sw_part_writers_finish(&d->parts, err);
        job->counters.rows_out += block->rows;
        spill_status status = write_block(d, block, err);
        spill_block_release(block);
        SPILL_TRY(status);
    }
}

spill_status sw_deliver(const sw_target *target, sw_job *job, const sw_result *result,
                        sw_stream *rows, spill_error *err)
{
    delivery d = {.target = target,
                  .result = result,
                  .arena.budget = job->budget,
                  .options = *target->options};
    spill_status status = deliver(&d, job, rows, err);
    if (d.writer)
        d.writer->destroy(d.writer);
    sw_part_writers_close(&d.parts);
    for (size_t i = 0; d.options.deflaters && i < job->sizes.threads; i++)
        sw_deflater_destroy(d.options.deflaters[i]);
    sw_arena_clear(&d.arena);
    return status;
}
