#include "format/parquet/column_writer.h"

#include "column/calendar.h"
#include "column/decimal.h"
#include "format/parquet/schema.h"

#include <stdlib.h>

enum { INT32_DIGITS = 9 }; /* The specification's largest precision for a DECIMAL in an INT32. */

static void describe_decimal(pq_element *element, sw_type type)
{
    element->annotation.kind = PQ_DECIMAL;
    element->converted_type = PQ_CONVERTED_DECIMAL;
    element->precision = type.precision;
    element->scale = type.scale;
    element->physical = type.precision <= INT32_DIGITS ? PQ_INT32 : PQ_INT64;
    if (sw_type_kind(type) != SPILL_INT128)
        return;
    element->physical = PQ_FIXED;
    /* The fewest bytes that hold every value of the precision, and a sign bit. */
    element->length =
        8 + (int)spill_bit_width((uint64_t)(sw_power_of_ten(type.precision) >> 64)) / 8 + 1;
}

/* Parquet has no unit coarser than milliseconds, and the older annotations are of times in UTC. */
static void describe_time(pq_element *element, sw_type type)
{
    int unit = type.scale ? type.scale / 3 : PQ_MILLIS;
    element->annotation = (pq_annotation){PQ_TIME, unit, .is_utc = type.unit};
    element->physical = unit == PQ_MILLIS ? PQ_INT32 : PQ_INT64;
    if (type.unit && unit != PQ_NANOS)
        element->converted_type =
            unit == PQ_MILLIS ? PQ_CONVERTED_TIME_MILLIS : PQ_CONVERTED_TIME_MICROS;
}

/* Intervals are bare integers, as in Spark and Arrow. */
pq_element pq_element_for(sw_type type)
{
    static const struct {
        int physical, converted_type;
        pq_annotation annotation;
    } forms[] = {
        [SW_NULL] = {PQ_INT32, PQ_ABSENT, {.kind = PQ_ALWAYS_NULL}},
        [SW_BOOLEAN] = {PQ_BOOLEAN, PQ_ABSENT, {0}},
        [SW_TINYINT] = {PQ_INT32, PQ_CONVERTED_INT_8, {PQ_INTEGER, .bits = 8, .is_signed = true}},
        [SW_SMALLINT] = {PQ_INT32,
                         PQ_CONVERTED_INT_8 + 1,
                         {PQ_INTEGER, .bits = 16, .is_signed = true}},
        [SW_INT] = {PQ_INT32, PQ_ABSENT, {0}},
        [SW_BIGINT] = {PQ_INT64, PQ_ABSENT, {0}},
        [SW_FLOAT] = {PQ_FLOAT, PQ_ABSENT, {0}},
        [SW_DOUBLE] = {PQ_DOUBLE, PQ_ABSENT, {0}},
        [SW_DATE] = {PQ_INT32, PQ_CONVERTED_DATE, {.kind = PQ_DATE}},
        [SW_TIMESTAMP] = {PQ_INT64, PQ_ABSENT, {.kind = PQ_TIMESTAMP}},
        [SW_INTERVAL] = {PQ_INT64, PQ_ABSENT, {0}},
        [SW_MONTHS] = {PQ_INT32, PQ_ABSENT, {0}},
        [SW_VARCHAR] = {PQ_BYTE_ARRAY, PQ_CONVERTED_STRING, {.kind = PQ_STRING}},
        [SW_BINARY] = {PQ_BYTE_ARRAY, PQ_ABSENT, {0}},
        [SW_TIME] = {PQ_INT64, PQ_ABSENT, {0}},
        [SW_UUID] = {PQ_FIXED, PQ_ABSENT, {.kind = PQ_UUID}},
        [SW_ARRAY] = {PQ_ABSENT, PQ_CONVERTED_LIST, {.kind = PQ_LIST}},
        [SW_MAP] = {PQ_ABSENT, PQ_CONVERTED_MAP, {.kind = PQ_MAP}},
        [SW_STRUCT] = {PQ_ABSENT, PQ_ABSENT, {0}},
    };
    static const int units[] = {[SW_MICROS] = PQ_MICROS,
                                [SW_MILLIS] = PQ_MILLIS,
                                [SW_NANOS] = PQ_NANOS,
                                [SW_WHOLE_SECONDS] = PQ_MILLIS};
    pq_element element = {.physical = forms[type.id].physical,
                          .length = type.id == SW_UUID ? SW_UUID_BYTES : PQ_ABSENT,
                          .children = type.parts ? (int)type.parts->count : PQ_ABSENT,
                          .converted_type = forms[type.id].converted_type,
                          .scale = PQ_ABSENT,
                          .precision = PQ_ABSENT,
                          .field_id = PQ_ABSENT,
                          .annotation = forms[type.id].annotation};
    if (type.id == SW_DECIMAL)
        describe_decimal(&element, type);
    if (type.id == SW_TIME)
        describe_time(&element, type);
    if (type.id == SW_TIMESTAMP) {
        element.annotation.unit = units[type.unit];
        element.annotation.is_utc = type.is_instant;
        if (type.unit != SW_NANOS) /* The specification wants it on local times too. */
            element.converted_type = type.unit == SW_MICROS ? PQ_CONVERTED_TIMESTAMP_MICROS
                                                            : PQ_CONVERTED_TIMESTAMP_MILLIS;
    }
    return element;
}

/* A zone or a collation follows the values. The rest holds only for the input's own column. */
pq_type_hint pq_hint_for(sw_type type)
{
    sw_origin origin = sw_origin_of(type);
    if (!type.is_unchanged)
        origin = (sw_origin){.zone = origin.zone, .collation = origin.collation};
    if (type.id != SW_INTERVAL)
        origin.ticks = SW_MICROS;
    return (pq_type_hint){type, origin};
}

spill_status pq_column_writer_open(pq_column_writer *column, spill_budget *budget,
                                   const sw_column *source, spill_error *err)
{
    const pq_field *field = source->type.id == SW_CARRIED ? pq_field_of(source->type) : NULL;
    *column = (pq_column_writer){.type = source->type,
                                 .top = field ? *field->elements : pq_element_for(source->type),
                                 .hint = pq_hint_for(source->type)};
    const sw_origin *origin = &column->hint.origin;
    column->top.name = source->name;
    column->top.field_id = origin->has_field_id ? origin->field_id : PQ_ABSENT;
    if (column->top.repetition == PQ_REQUIRED)
        column->top.repetition = PQ_OPTIONAL;
    size_t leaves = sw_leaves_of(source->type);
    column->chunks = spill_zalloc(budget, leaves * sizeof *column->chunks, err);
    if (!column->chunks)
        return SPILL_NO_MEMORY;
    column->leaf_count = leaves;
    if (sw_is_nested(source->type))
        return pq_open_nested_writer(column, budget, err);
    if (!field) {
        column->top.hint = &column->hint;
        *column->chunks = (pq_chunk_writer){.leaf = {.element = &column->top, .max_definition = 1},
                                            .has_statistics = true};
        return SPILL_OK;
    }
    column->beneath = field->elements + 1;
    column->beneath_count = field->element_count - 1;
    for (size_t i = 0; i < leaves; i++) {
        column->chunks[i].leaf = field->leaves[i];
        column->chunks[i].leaf.max_definition += pq_definition_lift(field);
    }
    return SPILL_OK;
}

void pq_column_writer_close(pq_column_writer *column)
{
    for (size_t i = 0; i < column->leaf_count; i++)
        pq_chunk_reset(&column->chunks[i]);
    spill_free(column->chunks);
    spill_free(column->memory);
}

static int compare_words(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

spill_status pq_drop_repeated_ids(spill_budget *budget, pq_column_writer *columns, size_t count,
                                  spill_error *err)
{
    uint64_t *pairs = spill_alloc(budget, count * sizeof *pairs, err); /* An id, then its column. */
    if (!pairs)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < count; c++)
        pairs[c] = (uint64_t)columns[c].top.field_id << 32 | c;
    qsort(pairs, count, sizeof *pairs, compare_words);
    for (size_t i = 1; i < count; i++)
        if (pairs[i] >> 32 == pairs[i - 1] >> 32)
            columns[(uint32_t)pairs[i]].top.field_id = PQ_ABSENT;
    spill_free(pairs);
    return SPILL_OK;
}

SPILL_INLINE size_t keep_values(uint8_t *restrict to, const spill_vector *from, size_t width,
                                size_t rows, uint8_t *restrict definitions)
{
    if (!from->nulls) {
        memcpy(to, from->bytes, rows * width);
        memset(definitions, 1, rows);
        return rows;
    }
    size_t kept = 0;
    for (size_t i = 0; i < rows; i++) {
        memcpy(to + kept * width, from->bytes + i * width, width);
        kept += definitions[i] = !from->nulls[i];
    }
    return kept;
}

void pq_make_plain(const pq_element *leaf, pq_entries *entries, char *spare)
{
    int64_t *words = entries->words;
    sw_type type = leaf->hint->type;
    uint8_t ticks = leaf->hint->origin.ticks;
    if (type.id == SW_TIME) {
        for (size_t i = 0; !type.scale && i < entries->count; i++)
            words[i] *= 1000;
    } else if (type.id == SW_FLOAT) {
        for (size_t i = 0; i < entries->count; i++) {
            float single = (float)*(double *)(void *)&words[i];
            words[i] = *(int32_t *)(void *)&single;
        }
    } else if (leaf->annotation.unit == PQ_MILLIS || ticks == SW_MILLIS) {
        for (size_t i = 0; i < entries->count; i++)
            words[i] = sw_floor_divide(words[i], SW_MICROS_PER_MILLI);
    } else if (ticks != SW_MICROS) { /* The values came in this unit, so they fit it. */
        for (size_t i = 0; i < entries->count; i++)
            words[i] =
                ticks == SW_NANOS ? words[i] * SW_NANOS_PER_MICRO : words[i] / SW_MICROS_PER_SECOND;
    } else if (sw_type_kind(type) == SPILL_INT128) {
        size_t length = (size_t)leaf->length;
        for (size_t i = 0; i < entries->count; i++, spare += sizeof(spill_int128)) {
            uint64_t halves[] = {__builtin_bswap64((uint64_t)words[2 * i + 1]),
                                 __builtin_bswap64((uint64_t)words[2 * i])};
            memcpy(spare, halves, sizeof halves);
            entries->strings[i] = spill_string_make(spare + sizeof halves - length, length);
        }
    }
}

static spill_status write_flat(pq_column_writer *column, const spill_segment *segments,
                               size_t count, size_t index, size_t rows, const pq_encoder *encoder)
{
    size_t width = spill_kind_width(sw_type_kind(column->type));
    size_t spare = column->top.physical == PQ_FIXED ? rows * width : 0;
    uint8_t *values = spill_alloc(encoder->budget, rows * (width + 1) + spare, encoder->err);
    if (!values)
        return SPILL_NO_MEMORY;
    uint8_t *definitions = values + rows * width + spare;
    pq_entries entries = {.words = (int64_t *)(void *)values};
    for (const spill_segment *s = segments; s < segments + count; entries.entries += s++->rows) {
        spill_vector from = spill_vector_view(&s->block->vectors[index], s->from);
        uint8_t *to = values + entries.count * width, *levels = definitions + entries.entries;
        entries.count += width == sizeof(int64_t)
                             ? keep_values(to, &from, sizeof(int64_t), s->rows, levels)
                             : keep_values(to, &from, sizeof(spill_string), s->rows, levels);
    }
    entries.definitions = entries.count < rows ? definitions : NULL;
    pq_make_plain(&column->top, &entries, (char *)values + rows * width);
    spill_status status = pq_add_page(column->chunks, &entries, encoder);
    spill_free(values);
    return status;
}

/* Takes one leaf's entries off the front of a carried value. Without `out->definitions` it only
 * counts them. */
static const char *take_entries(const char *at, const pq_leaf *leaf, pq_entries *out)
{
    size_t width = pq_plain_width(leaf->element);
    uint8_t repetition = 0;
    do {
        uint8_t definition = at ? (uint8_t)*at++ : 0;
        if (out->definitions) {
            out->definitions[out->entries] = definition;
            out->repetitions[out->entries] = repetition;
        }
        out->entries++;
        if (at && definition == leaf->max_definition) {
            uint32_t size = (uint32_t)width;
            if (!width) {
                memcpy(&size, at, sizeof size);
                at += sizeof size;
            }
            if (out->definitions && pq_holds_strings(leaf->element)) {
                out->strings[out->count] = spill_string_make(at, size);
            } else if (out->definitions) {
                int64_t word = 0;
                memcpy(&word, at, size);
                out->words[out->count] = size == sizeof(int32_t) ? (int32_t)word : word;
            }
            out->count++;
            at += size;
        }
        repetition = at && leaf->max_repetition ? (uint8_t)*at++ : 0;
    } while (repetition);
    return at;
}

/* `rests` points into each row's value, or is NULL for a NULL; it is moved past the leaf. */
static spill_status write_leaf(pq_chunk_writer *chunk, const char **rests, size_t rows,
                               const pq_encoder *encoder)
{
    pq_entries counted = {0};
    for (size_t row = 0; row < rows; row++)
        take_entries(rests[row], &chunk->leaf, &counted);
    size_t value_bytes =
        counted.count *
        (pq_holds_strings(chunk->leaf.element) ? sizeof(spill_string) : sizeof(int64_t));
    uint8_t *memory = spill_alloc(encoder->budget, value_bytes + 2 * counted.entries, encoder->err);
    if (!memory)
        return SPILL_NO_MEMORY;
    pq_entries entries = {.repetitions = memory + value_bytes,
                          .definitions = memory + value_bytes + counted.entries,
                          .words = (int64_t *)(void *)memory};
    for (size_t row = 0; row < rows; row++)
        rests[row] = take_entries(rests[row], &chunk->leaf, &entries);
    spill_status status = pq_add_page(chunk, &entries, encoder);
    spill_free(memory);
    return status;
}

static spill_status write_carried(pq_column_writer *column, const spill_segment *segments,
                                  size_t count, size_t index, size_t rows,
                                  const pq_encoder *encoder)
{
    const char **rests = spill_alloc(encoder->budget, rows * sizeof *rests, encoder->err);
    if (!rests)
        return SPILL_NO_MEMORY;
    rows = 0;
    for (const spill_segment *s = segments; s < segments + count; s++) {
        const spill_vector *vector = &s->block->vectors[index];
        for (size_t row = s->from; row < s->from + s->rows; row++)
            rests[rows++] =
                spill_is_null(vector, row) ? NULL : spill_string_data(&vector->strings[row]);
    }
    spill_status status = SPILL_OK;
    for (size_t leaf = 0; leaf < column->leaf_count && status == SPILL_OK; leaf++)
        status = write_leaf(&column->chunks[leaf], rests, rows, encoder);
    spill_free(rests);
    return status;
}

spill_status pq_write_rows(pq_column_writer *column, const spill_segment *segments, size_t count,
                           size_t index, const pq_encoder *encoder)
{
    if (sw_is_nested(column->type))
        return pq_write_nested(column, segments, count, index, encoder);
    size_t rows = 0;
    for (size_t s = 0; s < count; s++)
        rows += segments[s].rows;
    return (column->type.id == SW_CARRIED ? write_carried : write_flat)(column, segments, count,
                                                                        index, rows, encoder);
}
