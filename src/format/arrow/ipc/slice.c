#include "format/arrow/ipc/slice.h"

#include "format/arrow/builder.h"
#include "format/arrow/nested.h"

#define OUTSIDE "an offset or an index points outside its array"

enum { VALIDITY, VALUES, DATA, SIZES = DATA, DATA_SIZE }; /* The buffers of most layouts. */
enum { UNION_IDS, UNION_OFFSETS };
enum { BITS_AT_ONCE = 512 };

static uint64_t saturating_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static spill_status spend(ipc_slicer *s, uint64_t bytes)
{
    s->used += bytes;
    return s->used > s->limit ? SPILL_NO_MEMORY : SPILL_OK;
}

/* A negative number becomes one that is beyond any array. */
static spill_status load(const ipc_slicer *s, const ipc_extent *buffer, uint64_t at, size_t width,
                         bool is_unsigned, uint64_t *out)
{
    char bytes[sizeof *out];
    SPILL_TRY(ipc_read(s->reader, buffer, at * width, bytes, width));
    *out = (uint64_t)ar_integer(bytes, 0, width, is_unsigned);
    return SPILL_OK;
}

static spill_status add_number(ipc_slicer *s, struct ArrowArray *to, size_t buffer, uint64_t number,
                               size_t width)
{
    SPILL_TRY(spend(s, width));
    void *added = ar_extend(to, buffer, width);
    if (added)
        memcpy(added, &number, width);
    return added ? SPILL_OK : SPILL_NO_MEMORY;
}

static spill_status add_bytes(ipc_slicer *s, const ipc_extent *from, uint64_t offset, uint64_t size,
                              struct ArrowArray *to, size_t buffer)
{
    if (!ipc_holds(from, offset, size))
        return ipc_damaged(s->reader, OUTSIDE);
    SPILL_TRY(spend(s, size));
    void *added = ar_extend(to, buffer, size);
    return added ? ipc_read(s->reader, from, offset, added, size) : SPILL_NO_MEMORY;
}

/* Copies items of one buffer as they are. `out`, which may be NULL, gets their new place. */
static spill_status add_items(ipc_slicer *s, const ipc_array *from, size_t buffer, uint64_t first,
                              uint64_t count, size_t width, struct ArrowArray *to, char **out)
{
    size_t before = ar_buffer_size(to, buffer);
    SPILL_TRY(add_bytes(s, &from->buffers[buffer], saturating_product(first, width),
                        saturating_product(count, width), to, buffer));
    if (out)
        *out = (char *)to->buffers[buffer] + before;
    return SPILL_OK;
}

/* Gives a flag for each bit: 1 where it is clear. */
static spill_status load_clear_bits(const ipc_slicer *s, const ipc_extent *buffer, uint64_t first,
                                    size_t count, uint8_t *out)
{
    SW_ASSERT(count <= BITS_AT_ONCE);
    uint8_t bits[BITS_AT_ONCE / 8 + 1];
    SPILL_TRY(ipc_read(s->reader, buffer, first / 8, bits, (first % 8 + count + 7) / 8));
    for (size_t i = 0; i < count; i++)
        out[i] = !ar_bit(bits, first % 8 + i);
    return SPILL_OK;
}

/* Lengthens the array, and copies which rows are NULL, and the values of booleans. */
static spill_status add_rows(const ipc_slicer *s, const ipc_array *from, uint64_t first,
                             uint64_t count, struct ArrowArray *to)
{
    uint8_t flags[BITS_AT_ONCE];
    for (uint64_t at = first; at < first + count; at += BITS_AT_ONCE) {
        size_t some = spill_min(BITS_AT_ONCE, first + count - at);
        if (from->field->layout == AR_BITS) {
            SPILL_TRY(load_clear_bits(s, &from->buffers[VALUES], at, some, flags));
            if (!ar_add_bits(to, VALUES, true, flags, some))
                return SPILL_NO_MEMORY;
        }
        if (from->has_nulls)
            SPILL_TRY(load_clear_bits(s, &from->buffers[VALIDITY], at, some, flags));
        if (!ar_end_rows(to, from->has_nulls ? flags : NULL, some))
            return SPILL_NO_MEMORY;
    }
    return SPILL_OK;
}

/* Of one of the last `count` rows. Such a row's view or offset may hold anything. */
static bool is_null(const struct ArrowArray *array, uint64_t count, uint64_t row)
{
    return array->null_count &&
           !ar_bit(array->buffers[VALIDITY], (size_t)array->length - count + row);
}

/* Strings and lists: their offsets move to where the content will lie. */
static spill_status copy_ranges(ipc_slicer *s, const ipc_array *from, uint64_t first,
                                uint64_t count, struct ArrowArray *to)
{
    size_t width = from->field->width;
    bool is_list = from->field->layout == AR_LIST;
    uint64_t base = is_list ? (uint64_t)to->children[0]->length : ar_buffer_size(to, DATA), start;
    char *ends;
    SPILL_TRY(load(s, &from->buffers[VALUES], first, width, false, &start));
    SPILL_TRY(add_items(s, from, VALUES, first + 1, count, width, to, &ends));
    uint64_t end = start;
    for (size_t row = 0; row < count; row++) {
        uint64_t next = (uint64_t)ar_integer(ends, row, width, false), moved = next - start + base;
        if (next < end)
            return ipc_damaged(s->reader, "its offsets do not ascend");
        end = next;
        if (width == sizeof(int32_t))
            memcpy(ends + row * width, &moved, sizeof(int32_t));
        else
            memcpy(ends + row * width, &moved, sizeof(int64_t));
    }
    return is_list ? ipc_copy_rows(s, from->children, start, end - start, to->children[0])
                   : add_bytes(s, &from->buffers[DATA], start, end - start, to, DATA);
}

/* The long values are gathered in one buffer. */
static spill_status copy_views(ipc_slicer *s, const ipc_array *from, uint64_t first, uint64_t count,
                               struct ArrowArray *to)
{
    char *views;
    SPILL_TRY(add_items(s, from, VALUES, first, count, AR_VIEW_BYTES, to, &views));
    for (size_t row = 0; row < count; row++) {
        struct {
            uint32_t length, first_bytes, buffer, start;
        } view = {0};
        if (!is_null(to, count, row))
            memcpy(&view, views + row * sizeof view, sizeof view);
        if (view.length > AR_INLINE_BYTES) {
            size_t start = ar_buffer_size(to, DATA);
            if (view.buffer >= from->buffer_count - DATA)
                return ipc_damaged(s->reader, OUTSIDE);
            SPILL_TRY(add_bytes(s, &from->buffers[DATA + view.buffer], view.start, view.length, to,
                                DATA));
            view.buffer = 0;
            view.start = (uint32_t)start;
        }
        memcpy(views + row * sizeof view, &view, sizeof view);
    }
    *(uint64_t *)to->buffers[DATA_SIZE] = ar_buffer_size(to, DATA);
    return SPILL_OK;
}

static spill_status copy_list_views(ipc_slicer *s, const ipc_array *from, uint64_t first,
                                    uint64_t count, struct ArrowArray *to)
{
    size_t width = from->field->width;
    for (uint64_t row = 0; row < count; row++) {
        uint64_t start = 0, size = 0;
        if (!is_null(to, count, row)) {
            SPILL_TRY(load(s, &from->buffers[VALUES], first + row, width, false, &start));
            SPILL_TRY(load(s, &from->buffers[SIZES], first + row, width, false, &size));
        }
        SPILL_TRY(add_number(s, to, VALUES, (uint64_t)to->children[0]->length, width));
        SPILL_TRY(add_number(s, to, SIZES, size, width));
        SPILL_TRY(ipc_copy_rows(s, from->children, start, size, to->children[0]));
    }
    return SPILL_OK;
}

static spill_status copy_dense_union(ipc_slicer *s, const ipc_array *from, uint64_t first,
                                     uint64_t count, struct ArrowArray *to)
{
    char *ids;
    SPILL_TRY(add_items(s, from, UNION_IDS, first, count, 1, to, &ids));
    for (uint64_t row = 0; row < count; row++) {
        uint8_t id = (uint8_t)ids[row];
        if (id >= AR_UNION_IDS || from->field->child_of_id[id] < 0)
            return ipc_damaged(s->reader, "a union has a value of none of its types");
        size_t child = (uint8_t)from->field->child_of_id[id], width = from->field->width;
        uint64_t offset;
        SPILL_TRY(load(s, &from->buffers[UNION_OFFSETS], first + row, width, false, &offset));
        SPILL_TRY(add_number(s, to, UNION_OFFSETS, (uint64_t)to->children[child]->length, width));
        SPILL_TRY(ipc_copy_rows(s, &from->children[child], offset, 1, to->children[child]));
    }
    return SPILL_OK;
}

static spill_status copy_entry(ipc_slicer *s, const ipc_dictionary *dictionary, uint64_t index,
                               struct ArrowArray *to)
{
    if (index >= dictionary->length)
        return ipc_damaged(s->reader, "an index points outside its dictionary");
    size_t low = 0;
    for (size_t high = dictionary->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(dictionary->parts[middle].first <= index ? &low : &high) = middle;
    }
    const ipc_dictionary_part *part = &dictionary->parts[low];
    return ipc_copy_rows(s, &part->values, index - part->first, 1, to);
}

static spill_status decode_indexes(ipc_slicer *s, const ipc_array *from, uint64_t first,
                                   uint64_t count, struct ArrowArray *to)
{
    const ar_field *field = from->field;
    for (uint64_t at = first; at < first + count; at++) {
        uint64_t valid_bits = UINT8_MAX, index;
        if (from->has_nulls)
            SPILL_TRY(load(s, &from->buffers[VALIDITY], at / 8, 1, true, &valid_bits));
        if (valid_bits >> at % 8 & 1) {
            SPILL_TRY(
                load(s, &from->buffers[VALUES], at, field->width, field->is_unsigned, &index));
            SPILL_TRY(copy_entry(s, from->dictionary, index, to));
        } else {
            SPILL_TRY(spend(s, ar_decoded(field)->width));
            if (!ar_add_null(field, to))
                return SPILL_NO_MEMORY;
        }
    }
    return SPILL_OK;
}

static spill_status decode_runs(ipc_slicer *s, const ipc_array *from, uint64_t first,
                                uint64_t count, struct ArrowArray *to)
{
    const ipc_array *ends = &from->children[0], *values = &from->children[1];
    uint64_t run = 0, end;
    for (uint64_t high = ends->length; run < high;) {
        uint64_t middle = (run + high) / 2;
        SPILL_TRY(load(s, &ends->buffers[VALUES], middle, ends->field->width, false, &end));
        if (end > first)
            high = middle;
        else
            run = middle + 1;
    }
    for (uint64_t at = first; at < first + count; run++) {
        if (run >= ends->length)
            return ipc_damaged(s->reader, "its runs end before its rows do");
        SPILL_TRY(load(s, &ends->buffers[VALUES], run, ends->field->width, false, &end));
        if (end <= at || end > INT64_MAX)
            return ipc_damaged(s->reader, "its runs do not ascend");
        for (; at < spill_min(end, first + count); at++)
            SPILL_TRY(ipc_copy_rows(s, values, run, 1, to));
    }
    return SPILL_OK;
}

static spill_status copy_values(ipc_slicer *s, const ipc_array *from, uint64_t first,
                                uint64_t count, struct ArrowArray *to)
{
    const ar_field *field = from->field;
    switch (field->layout) {
    case AR_FIXED:
        return add_items(s, from, VALUES, first, count, field->width, to, NULL);
    case AR_VARIABLE:
    case AR_LIST:
        return copy_ranges(s, from, first, count, to);
    case AR_VIEW:
        return copy_views(s, from, first, count, to);
    case AR_LIST_VIEW:
        return copy_list_views(s, from, first, count, to);
    case AR_FIXED_LIST:
        return ipc_copy_rows(s, from->children, saturating_product(first, field->width),
                             saturating_product(count, field->width), to->children[0]);
    case AR_DENSE_UNION:
        return copy_dense_union(s, from, first, count, to);
    case AR_SPARSE_UNION:
        SPILL_TRY(add_items(s, from, UNION_IDS, first, count, 1, to, NULL));
        break;
    default:
        SW_ASSERT(field->layout == AR_STRUCT || field->layout == AR_BITS);
    }
    for (size_t i = 0; i < field->child_count; i++)
        SPILL_TRY(ipc_copy_rows(s, &from->children[i], first, count, to->children[i]));
    return SPILL_OK;
}

spill_status ipc_copy_rows(ipc_slicer *slicer, const ipc_array *from, uint64_t first,
                           uint64_t count, struct ArrowArray *to)
{
    if (!count)
        return SPILL_OK;
    if (first > from->length || count > from->length - first)
        return ipc_damaged(slicer->reader, OUTSIDE);
    SPILL_TRY(
        spend(slicer, count)); /* Even a value that is stored in no bytes takes one when read. */
    if (from->field->layout == AR_DICTIONARY)
        return decode_indexes(slicer, from, first, count, to);
    if (from->field->layout == AR_RUNS)
        return decode_runs(slicer, from, first, count, to);
    if (from->field->layout == AR_NULLS) {
        to->null_count = to->length += (int64_t)count;
        return SPILL_OK;
    }
    SPILL_TRY(add_rows(slicer, from, first, count, to));
    return copy_values(slicer, from, first, count, to);
}
