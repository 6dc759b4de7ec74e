#include "window/range.h"

#include "window/program.h"

/* About 1.28e38: beyond every key, which has at most 38 digits, and within 128 bits. Targets are
 * clamped to it. An end bound adds 1 to its target, so NULLs lie 2 further out. */
#define EDGE ((spill_int128)3 << 125)
#define NULL_ORDINAL (EDGE + 2)

spill_int128 sw_range_ordinal(const sw_range *range, const spill_vector *keys, size_t row)
{
    if (spill_is_null(keys, row))
        return range->key.nulls_first ? -NULL_ORDINAL : NULL_ORDINAL;
    spill_int128 value =
        keys->kind == SPILL_DOUBLE ? sw_double_ordinal(keys->doubles[row]) : sw_exact_at(keys, row);
    return range->key.descending ? -value : value;
}

spill_int128 sw_range_target(const sw_range *range, const spill_vector *keys, size_t row)
{
    spill_int128 target = sw_range_ordinal(range, keys, row);
    if (spill_is_null(keys, row))
        return target + range->is_end;
    if (keys->kind == SPILL_DOUBLE) {
        double moved =
            keys->doubles[row] + (range->key.descending ? -range->real_delta : range->real_delta);
        target = sw_double_ordinal(range->is_single ? (float)moved : moved);
        return (range->key.descending ? -target : target) + range->is_end;
    }
    if (range->delta == SW_BEYOND_KEYS || range->delta == -SW_BEYOND_KEYS ||
        __builtin_add_overflow(target, range->delta, &target))
        target = range->delta < 0 ? -EDGE : EDGE;
    return (target < -EDGE ? -EDGE : target > EDGE ? EDGE : target) + range->is_end;
}

/* 64-bit keys with no NULLs, in 64-bit arithmetic. False, with nothing done, if that overflows. */
static bool plain_bounds(const sw_range *range, const int64_t *current, size_t rows,
                         const sw_stretch *keys, const int64_t *starts, const int64_t *ends,
                         int64_t *out)
{
    const int64_t flip = range->key.descending ? -1 : 0, *values = keys->values.ints;
    const int64_t first = keys->first, last = keys->end;
    if (range->delta <= -SW_FAR || range->delta >= SW_FAR)
        return false;
    uint64_t large = 0; /* Whether any key's magnitude reaches 2^62. */
    for (size_t i = 0; i < rows; i++)
        large |= ((uint64_t)current[i] + 2 * SW_FAR) >> 63;
    if (large)
        return false;
    int64_t position = first, delta = (int64_t)range->delta + range->is_end;
    for (size_t i = 0; i < rows; i++) {
        int64_t target = (current[i] ^ flip) + delta, limit = sw_least(ends[i], last);
        position = sw_greatest(position, starts[i]);
        while (position < limit && (values[position - first] ^ flip) < target)
            position++;
        out[i] = position;
    }
    return true;
}

void sw_range_bounds(const sw_range *range, const spill_vector *current, size_t rows,
                     const sw_stretch *keys, const int64_t *partition_starts,
                     const int64_t *partition_ends, int64_t *out)
{
    if (current->kind == SPILL_INT64 && !current->nulls && !keys->values.nulls &&
        plain_bounds(range, current->ints, rows, keys, partition_starts, partition_ends, out))
        return;
    int64_t position = keys->first;
    for (size_t i = 0; i < rows; i++) {
        spill_int128 target = sw_range_target(range, current, i);
        int64_t limit = sw_least(partition_ends[i], keys->end);
        position = sw_greatest(position, partition_starts[i]);
        while (position < limit &&
               sw_range_ordinal(range, &keys->values, (size_t)(position - keys->first)) < target)
            position++;
        out[i] = position;
    }
}
