/* Blocks as Arrow batches. Blocks are joined, since readers pay for each batch. */
#include "format/arrow/export.h"

#include "format/arrow/arrow.h"
#include "format/arrow/nested.h"

#define BATCH_BYTES (2 * SPILL_MIB)
enum { BATCH_ROWS = 1 << 17 };

static bool start_column(ar_allocator memory, sw_type type, const ar_field *field,
                         struct ArrowArray *array)
{
    if (field->schema)
        return ar_start_nested(memory, field, array);
    bool is_string = type.id == SW_VARCHAR || type.id == SW_BINARY;
    if (!ar_array_init(memory, array, type.id == SW_NULL ? 0 : 2 + is_string, 0))
        return false;
    int32_t *first_offset = is_string ? ar_extend(array, 1, sizeof *first_offset) : NULL;
    if (first_offset)
        *first_offset = 0;
    return first_offset || !is_string;
}

SPILL_INLINE bool add_narrowed(const int64_t *values, size_t rows, size_t width,
                               struct ArrowArray *array)
{
    char *to = ar_extend(array, 1, rows * width);
    for (size_t row = 0; to && row < rows; row++)
        memcpy(to + row * width, &values[row], width);
    return to;
}

static bool add_longs(const int64_t *values, size_t rows, int64_t step, struct ArrowArray *array)
{
    int64_t *to = ar_extend(array, 1, rows * sizeof *to);
    if (to)
        memcpy(to, values, rows * sizeof *to);
    for (size_t row = 0; to && step > 1 && row < rows; row++)
        to[row] /= step;
    return to;
}

static bool add_floats(const double *values, size_t rows, struct ArrowArray *array)
{
    float *to = ar_extend(array, 1, rows * sizeof *to);
    for (size_t row = 0; to && row < rows; row++)
        to[row] = (float)values[row];
    return to;
}

static bool add_decimals(const spill_vector *vector, size_t rows, struct ArrowArray *array)
{
    spill_int128 *to = ar_extend(array, 1, rows * sizeof *to);
    for (size_t row = 0; to && row < rows; row++)
        to[row] = sw_exact_at(vector, row);
    return to;
}

static bool add_booleans(const int64_t *values, size_t rows, struct ArrowArray *array)
{
    if (!ar_add_bits(array, 1, false, NULL, rows))
        return false;
    uint8_t *bits = (uint8_t *)array->buffers[1];
    for (size_t row = 0, at = (size_t)array->length; row < rows; row++, at++)
        bits[at / 8] |= (uint8_t)((values[row] != 0) << at % 8);
    return true;
}

static bool add_strings(const spill_string *strings, size_t rows, struct ArrowArray *array)
{
    size_t start = ar_buffer_size(array, 2), end = start;
    int32_t *ends = ar_extend(array, 1, rows * sizeof *ends);
    for (size_t row = 0; ends && row < rows; row++)
        ends[row] = (int32_t)(end += strings[row].length);
    char *to = ends ? ar_extend(array, 2, end - start) : NULL;
    for (const spill_string *string = strings; to && string < strings + rows; string++) {
        if (spill_string_is_long(string))
            memcpy(to, string->pointer, string->length);
        else
            memcpy(to, string->bytes, SPILL_SHORT_STRING);
        to += string->length;
    }
    return to;
}

static bool add_uuids(const spill_string *strings, size_t rows, struct ArrowArray *array)
{
    char *to = ar_extend(array, 1, rows * SW_UUID_BYTES);
    for (size_t row = 0; to && row < rows; row++)
        memcpy(to + row * SW_UUID_BYTES,
               strings[row].length ? strings[row].pointer : (const char *)&strings[row],
               SW_UUID_BYTES);
    return to;
}

static bool add_values(sw_type type, const spill_vector *vector, size_t rows,
                       struct ArrowArray *array)
{
    switch (type.id) {
    case SW_BOOLEAN:
        return add_booleans(vector->ints, rows, array);
    case SW_TINYINT:
        return add_narrowed(vector->ints, rows, 1, array);
    case SW_SMALLINT:
        return add_narrowed(vector->ints, rows, 2, array);
    case SW_INT:
    case SW_DATE:
    case SW_MONTHS:
        return add_narrowed(vector->ints, rows, 4, array);
    case SW_TIME:
        return type.scale < 6 ? add_narrowed(vector->ints, rows, 4, array)
                              : add_longs(vector->ints, rows, 1, array);
    case SW_UUID:
        return add_uuids(vector->strings, rows, array);
    case SW_FLOAT:
        return add_floats(vector->doubles, rows, array);
    case SW_DECIMAL:
        return add_decimals(vector, rows, array);
    case SW_VARCHAR:
    case SW_BINARY:
        return add_strings(vector->strings, rows, array);
    default:
        return add_longs(vector->ints, rows, type.id == SW_TIMESTAMP ? sw_timestamp_step(type) : 1,
                         array);
    }
}

static bool add_column(ar_exporter *e, size_t c, const spill_vector *vector, size_t rows,
                       struct ArrowArray *array)
{
    sw_type type = e->columns[c].type;
    if (type.id == SW_NULL) {
        array->null_count = array->length += (int64_t)rows;
        return true;
    }
    if (!e->fields[c].schema)
        return add_values(type, vector, rows, array) && ar_end_rows(array, vector->nulls, rows);
    bool is_added = ar_unpack(&e->fields[c], type.id == SW_CARRIED, vector, rows, &e->strings,
                              array, &e->memory_error);
    sw_arena_clear(&e->strings);
    return is_added;
}

static bool add_block(ar_exporter *e, const spill_block *block, struct ArrowArray *batch)
{
    bool is_first = !batch->release,
         is_added = !is_first || ar_array_init(e->memory, batch, 1, e->count);
    for (size_t c = 0; is_added && c < e->count; c++)
        is_added = (!is_first || start_column(e->memory, e->columns[c].type, &e->fields[c],
                                              batch->children[c])) &&
                   add_column(e, c, &block->vectors[c], block->rows, batch->children[c]);
    batch->length += (int64_t)block->rows;
    return is_added;
}

/* Offsets have 32 bits, which one long value and the rest of its batch might exceed. */
static spill_status check_size(const spill_block *block, size_t bytes, spill_error *err)
{
    for (size_t c = 0; bytes > INT32_MAX && c < block->columns; c++)
        if (block->vectors[c].kind == SPILL_STRING &&
            block->vectors[c].long_bytes > INT32_MAX - 8 * BATCH_BYTES)
            return spill_fail(err, SPILL_BAD_DATA,
                              "a value of about 2 GiB is too long for an Arrow batch; write the "
                              "result as Parquet");
    return SPILL_OK;
}

static spill_status find_fields(ar_exporter *e, spill_error *err)
{
    if (!(e->fields = SW_NEW(&e->arena, ar_field, e->count, err)))
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < e->count; c++) {
        if (e->columns[c].type.id < SW_ARRAY)
            continue;
        if (!e->schema.release)
            SPILL_TRY(sw_arrow_schema(e->columns, e->count, NULL, &e->schema, err));
        SPILL_TRY(ar_parse_field(&e->arena, e->schema.children[c], e->columns[c].name,
                                 &e->fields[c], err));
    }
    return SPILL_OK;
}

spill_status ar_exporter_open(ar_exporter *exporter, spill_budget *budget, const sw_column *columns,
                              size_t count, spill_error *err)
{
    *exporter = (ar_exporter){.columns = columns,
                              .count = count,
                              .arena.budget = budget,
                              .strings.budget = budget,
                              .memory = {.budget = budget, .err = &exporter->memory_error}};
    SPILL_TRY(ar_file_schema(budget, columns, count, &exporter->schema, err));
    return find_fields(exporter, err);
}

void ar_exporter_close(ar_exporter *exporter)
{
    if (exporter->schema.release)
        exporter->schema.release(&exporter->schema);
    sw_arena_clear(&exporter->arena);
}

spill_status ar_export_block(ar_exporter *exporter, const spill_block *block, size_t bytes,
                             struct ArrowArray *batch, spill_error *err)
{
    SPILL_TRY(check_size(block, bytes, err));
    if (add_block(exporter, block, batch))
        return SPILL_OK;
    if (!*exporter->memory_error.message)
        return spill_fail_system_memory(err);
    *err = exporter->memory_error;
    return SPILL_NO_MEMORY;
}

spill_status sw_arrow_batch(spill_budget *budget, sw_stream *rows, const sw_column *columns,
                            size_t count, struct ArrowArray *out, spill_error *err)
{
    *out = (struct ArrowArray){0};
    ar_exporter e = {
        .columns = columns, .count = count, .arena.budget = budget, .strings.budget = budget};
    spill_status status = find_fields(&e, err);
    for (size_t bytes = 0; status == SPILL_OK && bytes < BATCH_BYTES && out->length < BATCH_ROWS;) {
        spill_block *block;
        if ((status = sw_stream_next(rows, &block, err)) != SPILL_OK || !block)
            break;
        status = ar_export_block(&e, block, bytes += spill_block_bytes(block), out, err);
        spill_block_release(block);
    }
    if (status != SPILL_OK && out->release)
        out->release(out);
    ar_exporter_close(&e);
    return status;
}
