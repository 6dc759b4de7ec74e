#include "format/arrow/array.h"

/* So that no index overflows when it is multiplied by a width. */
#define MAX_SLOTS (INT64_C(1) << 56)

static bool has_buffers(const ar_field *field, const struct ArrowArray *array)
{
    int64_t count = (int64_t)ar_buffer_count(field->layout);
    if (field->layout == AR_NULLS) /* Some producers give it an unused one. */
        return true;
    if ((field->layout == AR_VIEW ? array->n_buffers < count : array->n_buffers != count) ||
        (count && !array->buffers))
        return false;
    int64_t needed = field->layout == AR_VARIABLE || field->layout == AR_VIEW ? 2
                     : field->layout == AR_FIXED && !field->width             ? 1
                                                                              : count;
    for (int64_t i = !ar_is_union(field); i < needed && array->length; i++)
        if (!array->buffers[i])
            return false;
    return true;
}

bool ar_is_well_formed(const ar_field *field, const struct ArrowArray *array, size_t rows)
{
    if (!array || array->length < (int64_t)rows || array->length > MAX_SLOTS || array->offset < 0 ||
        array->offset > MAX_SLOTS || !has_buffers(field, array))
        return false;
    if (field->layout == AR_DICTIONARY)
        return ar_is_well_formed(field->children, array->dictionary, 0);
    if (array->n_children != (int64_t)field->child_count || (array->n_children && !array->children))
        return false;
    size_t slots = array->length ? (size_t)(array->offset + array->length) : 0, needed = 0;
    if (field->layout == AR_STRUCT || field->layout == AR_SPARSE_UNION)
        needed = slots;
    else if (field->layout == AR_FIXED_LIST &&
             (__builtin_mul_overflow(slots, field->width, &needed) || needed > MAX_SLOTS))
        return false;
    for (size_t i = 0; i < field->child_count; i++)
        if (!ar_is_well_formed(&field->children[i], array->children[i], needed))
            return false;
    return true;
}

/* UINT64_MAX if no run reaches the place. */
static uint64_t find_run(ar_slot place)
{
    ar_slot ends = ar_child(place, 0, 0);
    size_t low = 0, count = (size_t)ends.array->length;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ar_integer(ends.array->buffers[1], ends.at + middle, ends.field->width, false) >
            (int64_t)place.at)
            high = middle;
        else
            low = middle + 1;
    }
    return low < count ? low : UINT64_MAX;
}

ar_presence ar_follow(ar_slot *place)
{
    for (;;) {
        const ar_field *field = place->field;
        const void *validity = ar_validity(field, place->array);
        if (field->layout == AR_NULLS || (validity && !ar_bit(validity, place->at)))
            return AR_ABSENT;
        if (!ar_is_encoded(field))
            return AR_PRESENT;
        uint64_t row = field->layout == AR_RUNS
                           ? find_run(*place)
                           : (uint64_t)ar_integer(place->array->buffers[1], place->at, field->width,
                                                  field->is_unsigned);
        *place = ar_child(*place, field->child_count - 1, row);
        if (row >= (uint64_t)place->array->length)
            return AR_DAMAGED;
    }
}

bool ar_items(ar_slot place, size_t lists, ar_slot *first, size_t *count)
{
    const void *const *buffers = place.array->buffers;
    size_t width = place.field->width, start = place.at * width;
    *count = lists * width;
    if (place.field->layout != AR_FIXED_LIST) {
        start = (size_t)ar_integer(buffers[1], place.at, width, false);
        *count = place.field->layout == AR_LIST
                     ? (size_t)ar_integer(buffers[1], place.at + lists, width, false) - start
                     : (size_t)ar_integer(buffers[2], place.at, width, false);
    }
    *first = ar_child(place, 0, start);
    size_t length = (size_t)first->array->length;
    return !*count || (start <= length && *count <= length - start);
}

bool ar_choose(ar_slot *place, size_t *child)
{
    const void *const *buffers = place->array->buffers;
    int64_t id = ar_integer(buffers[0], place->at, 1, false);
    if (id < 0 || place->field->child_of_id[id] < 0)
        return false;
    *child = (uint8_t)place->field->child_of_id[id];
    size_t row = place->field->layout == AR_SPARSE_UNION
                     ? place->at
                     : (size_t)ar_integer(buffers[1], place->at, 4, false);
    *place = ar_child(*place, *child, row);
    return row < (size_t)place->array->length;
}

/* About what a packed value of variable length takes beside its content. */
enum { PREFIX_BYTES = 1 + sizeof(uint32_t) };

/* For layouts whose neighbouring values may lie anywhere. */
static size_t estimate_one(ar_slot place)
{
    size_t count;
    if (ar_follow(&place) != AR_PRESENT)
        return 1;
    if (ar_is_union(place.field))
        return ar_choose(&place, &count) ? 2 + ar_estimate_bytes(place, 1) : 0;
    if (place.field->layout == AR_LIST_VIEW)
        return ar_items(place, 1, &place, &count) ? PREFIX_BYTES + ar_estimate_bytes(place, count)
                                                  : 0;
    return ar_estimate_bytes(place, 1);
}

size_t ar_estimate_bytes(ar_slot first, size_t count)
{
    const ar_field *field = first.field;
    size_t bytes = count, items;
    switch (count ? field->layout : AR_NULLS) {
    case AR_NULLS:
    case AR_BITS:
        return 2 * count;
    case AR_FIXED:
        return count * (field->width + 1);
    case AR_VARIABLE:
        return PREFIX_BYTES * count +
               (size_t)ar_integer(first.array->buffers[1], first.at + count, field->width, false) -
               (size_t)ar_integer(first.array->buffers[1], first.at, field->width, false);
    case AR_VIEW:
        for (size_t i = 0; i < count; i++)
            bytes += 4 + (size_t)ar_integer(first.array->buffers[1], 4 * (first.at + i), 4, true);
        return bytes;
    case AR_LIST:
    case AR_FIXED_LIST:
        return ar_items(first, count, &first, &items)
                   ? PREFIX_BYTES * count + ar_estimate_bytes(first, items)
                   : 0;
    case AR_STRUCT:
        for (size_t c = 0; c < field->child_count; c++)
            bytes += ar_estimate_bytes(ar_child(first, c, first.at), count);
        return bytes;
    default:
        for (size_t i = 0; i < count; i++, first.at++)
            bytes += estimate_one(first);
        return bytes;
    }
}
