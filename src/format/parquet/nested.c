/* Assembles nested values. Each leaf has one entry for each of its values, and one for each NULL or
 * empty list above it. So the first leaf beneath a node tells by its next entry's definition level
 * whether the node is NULL or empty, and by its repetition level whether a list goes on. */
#include "format/parquet/nested.h"

#include "column/packed.h"
#include "format/parquet/convert.h"

enum { BATCH = 64 };

/* A leaf's next values, where they are not strings. */
typedef struct pq_converted {
    size_t at, count;
    spill_int128 values[BATCH];
} converted;

typedef struct {
    pq_column *column;
    sw_packer out;
    size_t longest_row;
    size_t most; /* The size of `out` at which the present row is too long. */
} assembler;

static bool damaged(const assembler *a)
{
    return pq_damaged(a->column->reader, "the levels of a nested column disagree");
}

/* Converts values from the chunk's present entry on, which has one. */
static bool convert_more(assembler *a, const pq_nesting *part, pq_chunk *chunk, converted *ready)
{
    size_t count = 0;
    for (size_t i = chunk->at, end = spill_min(chunk->count, i + BATCH); i < end; i++)
        count += chunk->definitions[i] == part->defined;
    ready->at = 0;
    ready->count = count;
    return pq_take_converted(a->column->reader, &part->leaf, &chunk->values,
                             &(spill_vector){.kind = part->value_kind, .values = ready->values}, 0,
                             count);
}

SPILL_INLINE bool add_value(assembler *a, const pq_nesting *part, pq_chunk *chunk)
{
    converted *ready = &a->column->converted[part->first_leaf];
    if (part->value_kind == SPILL_STRING) {
        sw_text text;
        if (!pq_take_value(&chunk->values, &text))
            return false;
        sw_pack_text(&a->out, text);
    } else {
        if (ready->at == ready->count && !convert_more(a, part, chunk, ready))
            return false;
        sw_pack_value(&a->out, false,
                      &(spill_vector){.kind = part->value_kind, .values = ready->values},
                      ready->at++);
    }
    chunk->at++;
    return true;
}

/* Passes the entry that each leaf beneath the node has for its being NULL or empty. */
static bool skip_entries(assembler *a, const pq_nesting *part, uint8_t level)
{
    for (size_t i = 0; i < part->count; i++)
        if (part->parts[i].is_read && !skip_entries(a, &part->parts[i], level))
            return false;
    pq_chunk *chunk = &a->column->chunks[part->first_leaf];
    return part->count ||
           (pq_chunk_prepare(chunk) && (chunk->definitions[chunk->at++] == level || damaged(a)));
}

static bool add_items(assembler *a, const pq_nesting *part, pq_chunk *lead);

/* `least` is the level of the node's parent. */
SPILL_INLINE bool add_item(assembler *a, const pq_nesting *part, uint8_t least)
{
    pq_chunk *lead = &a->column->chunks[part->lead];
    if (part->is_read && !pq_chunk_prepare(lead))
        return false;
    uint8_t level = lead->definitions[lead->at % PQ_STEP];
    if (!part->is_read || level < part->defined) {
        sw_put_byte(&a->out, SW_NULL_TAG);
        return !part->is_read || (level < least ? damaged(a) : skip_entries(a, part, level));
    }
    if (!part->count)
        return add_value(a, part, lead);
    sw_put_byte(&a->out, SW_NESTED_TAG);
    bool is_added = add_items(a, part, lead);
    sw_put_byte(&a->out, SW_END_TAG);
    return is_added;
}

/* Of a node that is not NULL. */
static bool add_items(assembler *a, const pq_nesting *part, pq_chunk *lead)
{
    if (part->kind == PQ_STRUCT_NODE) {
        for (size_t i = 0; i < part->count; i++)
            if (!add_item(a, &part->parts[i], part->defined))
                return false;
        return true;
    }
    if (lead->definitions[lead->at] == part->defined)
        return skip_entries(a, part, part->defined);
    do {
        if (!add_item(a, part->parts, part->defined + 1) || a->out.has_failed ||
            a->out.bytes.size > a->most)
            return false;
        if (pq_chunk_has_ended(lead))
            return true;
        if (!pq_chunk_prepare(lead))
            return false;
    } while (lead->repetitions[lead->at] == part->repeats);
    return true;
}

static bool add_row(assembler *a, spill_vector *out, size_t row)
{
    const pq_field *field = a->column->field;
    const pq_nesting *top = field->nesting;
    for (pq_chunk *chunk = a->column->chunks; chunk < a->column->chunks + field->leaf_count;
         chunk++)
        if (chunk->leaf && chunk->leaf->max_repetition &&
            (!pq_chunk_prepare(chunk) || chunk->repetitions[chunk->at]))
            return pq_damaged(a->column->reader, "a list begins in the middle of a row");
    pq_chunk *lead = &a->column->chunks[top->lead];
    size_t start = a->out.bytes.size;
    a->most = start + a->longest_row;
    if (!pq_chunk_prepare(lead))
        return false;
    out->nulls[row] = lead->definitions[lead->at] < top->defined;
    bool is_added = out->nulls[row] ? skip_entries(a, top, 0) : add_items(a, top, lead);
    out->strings[row].length = (uint32_t)(a->out.bytes.size - start);
    if (a->out.has_failed)
        return pq_check(a->column->reader, SPILL_NO_MEMORY);
    return (a->out.bytes.size <= a->most ||
            pq_check_length(a->column->reader, a->out.bytes.size - start)) &&
           is_added;
}

bool pq_read_nested(pq_column *column, size_t *rows, size_t bytes, spill_vector *out)
{
    enum { ENOUGH_ROWS = 32 }; /* To size the heap by. */
    pq_reader *reader = column->reader;
    spill_budget *budget = reader->page_budget->budget;
    if (!column->converted &&
        !(column->converted =
              spill_zalloc(budget, column->field->leaf_count * sizeof(converted), reader->err)))
        return pq_check(reader, SPILL_NO_MEMORY);
    assembler a = {.column = column,
                   .out = sw_packer_of(budget, reader->err),
                   .longest_row = sw_longest_row(budget)};
    bool is_read = true;
    size_t row = 0;
    for (; is_read && row < *rows && a.out.bytes.size < bytes; row++) {
        if (row == ENOUGH_ROWS)
            sw_packer_room(&a.out,
                           spill_min(a.out.bytes.size * *rows / row * 9 / 8, bytes + bytes / 16));
        is_read = add_row(&a, out, row);
    }
    if (is_read)
        sw_point_into_packer(out, *rows = row, &a.out);
    spill_buffer_release(a.out.bytes.buffer);
    return is_read;
}
