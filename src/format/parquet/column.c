#include "format/parquet/column.h"

#include "format/parquet/convert.h"
#include "format/parquet/legacy_calendar.h"
#include "format/parquet/nested.h"
#include "spill/string_dictionary.h"

/* Strings go to the string dictionary if each is in this many rows of the row group, on average. */
enum { LEAST_ROWS_PER_SHARED_STRING = 3 };

/* A vector being filled. While `heap` grows, long strings hold their offsets in it. */
typedef struct {
    pq_column *column;
    spill_vector *out;
    size_t rows, wanted, byte_limit;
    spill_bytes heap;
    bool has_nulls;
} vector_builder;

static void release_dictionary(pq_column *column)
{
    spill_vector_release(&column->dictionary);
    pq_page_budget_give(column->reader->page_budget, column->dictionary_charge);
    column->dictionary_charge = 0;
    column->dictionary_was_tried = false;
}

void pq_column_close(pq_column *column)
{
    spill_free(column->converted);
    column->converted = NULL;
    release_dictionary(column);
    for (size_t leaf = 0; leaf < column->field->leaf_count; leaf++)
        pq_chunk_close(&column->chunks[leaf]);
}

static void count_string(spill_vector *vector, size_t length)
{
    length = length > SPILL_SHORT_STRING ? length : 0;
    vector->long_bytes += length;
    vector->longest = (uint32_t)spill_max(vector->longest, length);
}

bool pq_take_converted(pq_reader *reader, const pq_field *field, pq_values *values,
                       spill_vector *out, size_t at, size_t count)
{
    for (size_t some; count; count -= some, at += some) {
        some = values->width ? count : 1;
        sw_text value = {0};
        const uint8_t *plain = values->width                   ? pq_take_fixed(values, &some)
                               : pq_take_value(values, &value) ? (const uint8_t *)value.at
                                                               : NULL;
        if (!plain ||
            !pq_convert(reader, field, plain, values->width ? values->width : sw_text_length(value),
                        some, out, at))
            return false;
    }
    return true;
}

static bool convert_dictionary(pq_column *column)
{
    pq_reader *reader = column->reader;
    pq_dictionary *raw = &column->chunks->values.dictionary;
    spill_vector *out = &column->dictionary;
    spill_kind kind = sw_type_kind(column->type);
    size_t charge = raw->count * spill_kind_width(kind);
    column->dictionary_was_tried = true;
    if ((kind == SPILL_STRING && !raw->page.buffer) ||
        !pq_page_budget_take(reader->page_budget, charge))
        return true;
    column->dictionary_charge = charge;
    pq_values entries = {.reader = reader, .element = column->field->elements};
    bool is_ok = pq_check(reader, spill_vector_create(reader->page_budget->budget, kind, raw->count,
                                                      false, out, reader->err)) &&
                 pq_values_begin(&entries, PQ_PLAIN, raw->page.extent);
    if (is_ok && kind != SPILL_STRING)
        is_ok = pq_take_converted(reader, column->field, &entries, out, 0, raw->count);
    for (size_t i = 0; kind == SPILL_STRING && is_ok && i < raw->count; i++) {
        sw_text value;
        if ((is_ok = pq_take_value(&entries, &value))) {
            out->strings[i] = spill_string_make_padded(value.at, sw_text_length(value));
            count_string(out, sw_text_length(value));
        }
    }
    pq_values_close(&entries);
    bool is_shared =
        is_ok && out->long_bytes && raw->count <= column->rows / LEAST_ROWS_PER_SHARED_STRING &&
        spill_string_dictionary_intern(spill_budget_string_dictionary(reader->page_budget->budget),
                                       out->strings, raw->count);
    if (out->long_bytes && !is_shared)
        out->heap = spill_buffer_retain(raw->page.buffer);
    else
        pq_body_release(reader->page_budget, &raw->page);
    return is_ok;
}

static bool take_from_dictionary(vector_builder *f, size_t count)
{
    uint32_t indices[PQ_STEP];
    const spill_vector *dictionary = &f->column->dictionary;
    if (!pq_take_indices(&f->column->chunks->values, indices, count))
        return false;
    if (spill_kind_width(dictionary->kind) == sizeof(int64_t)) {
        int64_t *restrict to = f->out->ints + f->rows;
        const int64_t *restrict from = dictionary->ints;
        for (size_t i = 0; i < count; i++)
            to[i] = from[indices[i]];
        return true;
    }
    spill_string *restrict to = f->out->strings + f->rows;
    const spill_string *restrict from = dictionary->strings;
    for (size_t i = 0; i < count; i++)
        to[i] = from[indices[i]];
    spill_vector sizes = *f->out;
    for (size_t i = 0; dictionary->long_bytes && i < count; i++)
        count_string(&sizes, to[i].length);
    *f->out = sizes;
    return true;
}

/* Moves `present` values from the front of `count` rows to the rows that are not NULL. */
SPILL_INLINE void spread(uint8_t *values, size_t width, const uint8_t *nulls, size_t count,
                         size_t present)
{
    for (size_t row = count; row-- > present;) {
        uint64_t words[2], keep = (uint64_t)nulls[row] - 1;
        present -= !nulls[row];
        memcpy(words, values + present * width, width);
        for (size_t i = 0; i < width / sizeof *words; i++)
            words[i] &= keep;
        memcpy(values + row * width, words, width);
    }
}

/* Sets the NULL flags of the next `count` entries, and returns how many have values. */
static size_t flag_nulls(vector_builder *f, size_t count)
{
    const pq_chunk *chunk = f->column->chunks;
    if (chunk->all_have_values && !f->has_nulls)
        return count;
    if (!f->has_nulls)
        memset(f->out->nulls, 0, f->rows);
    f->has_nulls = true;
    const uint8_t *restrict levels = chunk->definitions + chunk->at;
    uint8_t *restrict nulls = f->out->nulls + f->rows;
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        nulls[i] = !levels[i];
        present += levels[i];
    }
    return present;
}

static bool add_values(vector_builder *f, size_t count)
{
    pq_column *column = f->column;
    size_t present = flag_nulls(f, count), width = spill_kind_width(f->out->kind);
    if (!(column->dictionary.values
              ? take_from_dictionary(f, present)
              : pq_take_converted(column->reader, column->field, &column->chunks->values, f->out,
                                  f->rows, present)))
        return false;
    if (present < count && width == sizeof(int64_t))
        spread(f->out->bytes + f->rows * width, sizeof(int64_t), f->out->nulls + f->rows, count,
               present);
    else if (present < count)
        spread(f->out->bytes + f->rows * width, sizeof(spill_string), f->out->nulls + f->rows,
               count, present);
    f->rows += count;
    column->chunks->at += count;
    return true;
}

/* When the heap must grow, it is sized for the rows still to come as well, at the average length so
 * far plus an eighth, once there are enough rows for an average. */
static uint8_t *heap_room(vector_builder *f, size_t size)
{
    spill_bytes *heap = &f->heap;
    if (heap->buffer && heap->size + size <= heap->buffer->size)
        return (uint8_t *)heap->buffer->data + heap->size;
    enum { ENOUGH_ROWS = 16 };
    size_t expected = (heap->size + size) * (f->wanted - f->rows) / (f->rows + 1);
    expected =
        spill_min(expected + expected / 8, f->byte_limit - spill_min(heap->size, f->byte_limit));
    return pq_bytes_room(f->column->reader, heap, size + (f->rows >= ENOUGH_ROWS ? expected : 0));
}

/* Makes the heap's bytes from `start` on the next row. */
static void end_string(vector_builder *f, size_t start)
{
    size_t length = f->heap.size - start;
    spill_string *string = &f->out->strings[f->rows++];
    *string = spill_string_make_padded(f->heap.buffer->data + start, length);
    count_string(f->out, length);
    if (length > SPILL_SHORT_STRING)
        string->tail = start;
    else
        f->heap.size = start;
}

/* Takes up to `count` rows whose values lie whole in the page's buffer, and copies all their bytes
 * at once, lengths included. */
static bool add_buffered_strings(vector_builder *f, const uint8_t *nulls, size_t count)
{
    pq_input *plain = f->column->chunks->values.plain;
    const char *bytes = (const char *)plain->at;
    size_t taken = 0, buffered = pq_buffered(plain), room = f->byte_limit - f->heap.size;
    size_t row = f->rows, offset = f->heap.size;
    spill_vector out = *f->out;
    for (size_t end = row + count; row < end && taken < room; row++) {
        uint32_t length;
        memcpy(&length, bytes + taken, sizeof length);
        if (nulls && nulls[row]) {
            out.strings[row] = (spill_string){0};
            continue;
        }
        if (length > UINT16_MAX || taken + sizeof length + length > buffered)
            break;
        taken += sizeof length;
        spill_string string = spill_string_make_padded(bytes + taken, length);
        string.tail = length > SPILL_SHORT_STRING ? offset + taken : string.tail;
        out.strings[row] = string;
        count_string(&out, length);
        taken += length;
    }
    plain->at += taken;
    f->column->chunks->at += row - f->rows;
    f->rows = row;
    if (out.long_bytes == f->out->long_bytes)
        return true;
    *f->out = out;
    uint8_t *to = heap_room(f, taken);
    if (to)
        f->heap.size += (size_t)((uint8_t *)mempcpy(to, bytes, taken) - to);
    return to;
}

static bool add_string(vector_builder *f)
{
    pq_chunk *chunk = f->column->chunks;
    sw_text value;
    if (!pq_take_value(&chunk->values, &value))
        return false;
    chunk->at++;
    size_t length = sw_text_length(value);
    if (length <= SPILL_SHORT_STRING) {
        f->out->strings[f->rows++] = spill_string_make_padded(value.at, length);
        return true;
    }
    uint8_t *to = heap_room(f, length);
    if (!to)
        return false;
    memcpy(to, value.at, length);
    f->heap.size += length;
    end_string(f, f->heap.size - length);
    return true;
}

static bool add_strings(vector_builder *f, size_t count)
{
    pq_chunk *chunk = f->column->chunks;
    const uint8_t *nulls = flag_nulls(f, count) == count ? NULL : f->out->nulls;
    for (size_t end = f->rows + count; f->rows < end && f->heap.size < f->byte_limit;) {
        size_t before = f->rows;
        if (!chunk->values.width && !add_buffered_strings(f, nulls, end - f->rows))
            return false;
        if (f->rows > before)
            continue;
        if (nulls && nulls[f->rows]) {
            f->out->strings[f->rows++] = (spill_string){0};
            chunk->at++;
        } else if (!add_string(f)) {
            return false;
        }
    }
    return true;
}

static bool fill_flat(vector_builder *f)
{
    pq_column *column = f->column;
    pq_chunk *chunk = column->chunks;
    while (f->rows < f->wanted && spill_max(f->out->long_bytes, f->heap.size) < f->byte_limit) {
        if (!pq_chunk_prepare(chunk))
            return false;
        if (!chunk->dictionary_is_loaded && column->dictionary_was_tried)
            release_dictionary(column);
        if (chunk->dictionary_is_loaded && !column->dictionary_was_tried &&
            !convert_dictionary(column))
            return false;
        const spill_vector *dictionary = &column->dictionary;
        bool copies = f->out->kind == SPILL_STRING && !dictionary->values;
        if (f->out->long_bytes &&
            (f->out->heap != dictionary->heap || copies != (f->heap.size > 0)))
            break; /* A vector's strings have one heap. */
        if (!f->out->long_bytes) {
            spill_buffer_release(f->out->heap);
            f->out->heap = spill_buffer_retain(dictionary->heap);
        }
        size_t count = spill_min(f->wanted - f->rows, chunk->count - chunk->at);
        if (dictionary->longest)
            count = spill_min(count, f->byte_limit / dictionary->longest + 1);
        if (!(copies ? add_strings(f, count) : add_values(f, count)))
            return false;
    }
    return true;
}

/* Appends one row's entries of one leaf. */
static bool add_entries(vector_builder *f, pq_chunk *chunk, uint8_t lift, size_t start)
{
    const pq_leaf *leaf = chunk->leaf;
    if (!pq_chunk_prepare(chunk))
        return false;
    if (leaf->max_repetition && chunk->repetitions[chunk->at])
        return pq_damaged(f->column->reader, "a list begins in the middle of a row");
    for (uint8_t next = 1; next;) {
        uint8_t level = chunk->definitions[chunk->at++];
        sw_text value = {0};
        if (level == leaf->max_definition && !pq_take_value(&chunk->values, &value))
            return false;
        uint32_t size = value.at ? (uint32_t)sw_text_length(value) : 0;
        uint8_t *first = heap_room(f, size + sizeof size + 2), *to = first;
        if (!to || !pq_check_length(f->column->reader, f->heap.size - start))
            return false;
        *to++ = level + lift;
        if (value.at && !chunk->values.width)
            to = mempcpy(to, &size, sizeof size);
        if (value.at)
            to = mempcpy(to, value.at, size);
        if (value.at && leaf->calendar != PQ_GREGORIAN &&
            !pq_rebase_plain(f->column->reader, leaf, to - size))
            return false;
        next = 0;
        if (leaf->max_repetition && !pq_chunk_has_ended(chunk)) {
            if (!pq_chunk_prepare(chunk))
                return false;
            next = chunk->repetitions[chunk->at];
        }
        *to = next;
        f->heap.size += (size_t)(to - first) + (leaf->max_repetition > 0);
    }
    return true;
}

static bool fill_carried(vector_builder *f)
{
    const pq_field *field = f->column->field;
    f->has_nulls = true;
    while (f->rows < f->wanted && f->heap.size < f->byte_limit) {
        size_t start = f->heap.size;
        for (size_t leaf = 0; leaf < field->leaf_count; leaf++)
            if (!add_entries(f, &f->column->chunks[leaf], pq_definition_lift(field), start))
                return false;
        if (!f->heap.buffer)
            return pq_damaged(f->column->reader, "it has no entries");
        bool is_null = field->elements->repetition == PQ_OPTIONAL && !f->heap.buffer->data[start];
        f->out->nulls[f->rows] = is_null;
        if (is_null)
            f->heap.size = start;
        end_string(f, start);
    }
    return true;
}

static void resolve_string_pointers(vector_builder *f)
{
    spill_vector *out = f->out;
    if (out->heap) { /* The vector is charged its rows' share of the dictionary. */
        out->footprint += spill_charged(out->heap) * f->rows / f->column->rows;
        return;
    }
    if (!f->heap.size)
        return;
    out->heap = spill_buffer_retain(f->heap.buffer);
    out->footprint += spill_charged(out->heap);
    for (spill_string *string = out->strings; string < out->strings + f->rows; string++)
        if (spill_string_is_long(string))
            string->pointer = out->heap->data + string->tail;
}

bool pq_read_column(pq_column *column, size_t *rows, size_t bytes, spill_vector *out)
{
    pq_reader *reader = column->reader;
    SW_ASSERT(*rows > 0);
    bool is_carried = column->type.id == SW_CARRIED;
    if (!pq_check(reader, spill_vector_create(reader->page_budget->budget,
                                              sw_type_kind(column->type), *rows,
                                              is_carried || column->field->nesting ||
                                                  column->field->leaves->max_definition,
                                              out, reader->err)))
        return false;
    if (column->field->nesting)
        return pq_read_nested(column, rows, spill_max(bytes, 1), out);
    vector_builder f = {
        .column = column, .out = out, .wanted = *rows, .byte_limit = spill_max(bytes, 1)};
    bool filled = is_carried ? fill_carried(&f) : fill_flat(&f);
    if (filled)
        resolve_string_pointers(&f);
    spill_buffer_release(f.heap.buffer);
    if (!f.has_nulls || !memchr(out->nulls, 1, f.rows))
        out->nulls = NULL;
    *rows = f.rows;
    return filled;
}
