/* After Delta's magic number come 32-bit bitmaps in the format of RoaringBitmap/RoaringFormatSpec,
 * each for the rows that share their highest 32 bits. One of those is a cookie, a key and a number
 * of values for each container, perhaps the containers' offsets, and then the containers. */
#include "delta/bitmap.h"

/* In the first layout each bitmap follows its highest bits. In the second, which is older and
 * occurs in both byte orders, it follows its size, and the bitmaps are numbered from 0. */
enum { PORTABLE_MAGIC = 1681511377, NATIVE_MAGIC = 1681511376 };
enum { COOKIE_WITHOUT_RUNS = 12346, COOKIE_WITH_RUNS = 12347 };
enum { CONTAINER_ROWS = 1 << 16, LONGEST_ARRAY = 4096, LEAST_WITH_OFFSETS = 4 };

/* Integers are little-endian. */
static uint64_t load(const char *at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

static uint32_t word_at(const char *words, size_t index)
{
    return (uint32_t)load(words + 2 * index, 2);
}

/* NULL if there are too few, and then none are left. */
static const char *take(sw_text *bytes, uint64_t size)
{
    const char *at = size <= sw_text_length(*bytes) ? bytes->at : NULL;
    bytes->at = at ? at + size : bytes->end;
    return at;
}

/* An array's value, or a run, as the rows from `*from` up to `*end`. */
static void range_at(const dl_container *container, size_t index, uint32_t *from, uint32_t *end)
{
    bool is_run = container->kind == DL_RUNS;
    *from = word_at(container->data, is_run ? 2 * index : index);
    *end = *from + 1 + (is_run ? word_at(container->data, 2 * index + 1) : 0);
}

/* Whether it holds so many rows, each once and in order. */
static bool is_sound(const dl_container *container, uint32_t rows)
{
    uint32_t found = 0;
    for (size_t at = 0; container->kind == DL_BITS && at < CONTAINER_ROWS / 8; at += 8)
        found += (uint32_t)__builtin_popcountll(load(container->data + at, 8));
    for (uint32_t i = 0, passed = 0, from, end; i < container->count; i++, passed = end) {
        range_at(container, i, &from, &end);
        if (from < passed || end > CONTAINER_ROWS)
            return false;
        found += end - from;
    }
    return found == rows;
}

static bool take_container(sw_text *bytes, bool has_runs, uint32_t rows, dl_container *out)
{
    if (has_runs) {
        const char *count = take(bytes, 2);
        out->kind = DL_RUNS;
        out->count = count ? word_at(count, 0) : 0;
        out->data = take(bytes, 4 * (uint64_t)out->count);
    } else if (rows > LONGEST_ARRAY) {
        out->kind = DL_BITS;
        out->data = take(bytes, CONTAINER_ROWS / 8);
    } else {
        out->kind = DL_ARRAY;
        out->count = rows;
        out->data = take(bytes, 2 * (uint64_t)rows);
    }
    return out->data && is_sound(out, rows);
}

static spill_status take_bitmap(sw_arena *arena, sw_text *bytes, uint64_t high_bits, dl_bitmap *out,
                                spill_error *err)
{
    const char *cookie = take(bytes, 4);
    bool has_runs = cookie && word_at(cookie, 0) == COOKIE_WITH_RUNS;
    const char *size = cookie && load(cookie, 4) == COOKIE_WITHOUT_RUNS ? take(bytes, 4) : NULL;
    if (!has_runs && !size)
        return SPILL_BAD_DATA;
    uint64_t count = has_runs ? word_at(cookie, 1) + 1 : load(size, 4);
    const char *run_flags = take(bytes, has_runs ? (count + 7) / 8 : 0),
               *headers = take(bytes, 4 * count);
    if (!run_flags || !headers ||
        !take(bytes, has_runs && count < LEAST_WITH_OFFSETS ? 0 : 4 * count))
        return SPILL_BAD_DATA;
    for (size_t i = 0; i < count; i++) {
        dl_container *added = SW_PUSH(arena, out->containers, out->count, err);
        if (!added)
            return SPILL_NO_MEMORY;
        uint32_t rows = word_at(headers, 2 * i + 1) + 1;
        added->first_row = high_bits << 32 | (uint64_t)word_at(headers, 2 * i) << 16;
        if ((out->count > 1 && added[-1].first_row >= added->first_row) ||
            !take_container(bytes, has_runs && (uint8_t)run_flags[i / 8] >> i % 8 & 1, rows, added))
            return SPILL_BAD_DATA;
        out->rows += rows;
    }
    return SPILL_OK;
}

spill_status dl_parse_bitmap(sw_arena *arena, sw_text bytes, dl_bitmap *out, spill_error *err)
{
    *out = (dl_bitmap){0};
    const char *start = take(&bytes, 4);
    uint32_t magic = start ? (uint32_t)load(start, 4) : 0;
    bool is_portable = magic == PORTABLE_MAGIC,
         is_swapped = __builtin_bswap32(magic) == NATIVE_MAGIC;
    const char *size = take(&bytes, is_portable ? 8 : 4);
    if (!size || !(is_portable || is_swapped || magic == NATIVE_MAGIC))
        return SPILL_BAD_DATA;
    uint64_t count =
        is_swapped ? __builtin_bswap32((uint32_t)load(size, 4)) : load(size, is_portable ? 8 : 4);
    for (uint64_t i = 0; i < count; i++) {
        const char *prefix = take(&bytes, 4);
        if (!prefix)
            return SPILL_BAD_DATA;
        SPILL_TRY(take_bitmap(arena, &bytes, is_portable ? load(prefix, 4) : i, out, err));
    }
    return bytes.at == bytes.end ? SPILL_OK : SPILL_BAD_DATA;
}

/* `flags` are those of the container's rows from `first` up to `last`. */
static bool mark_container(const dl_container *container, uint32_t first, uint32_t last,
                           uint8_t *flags)
{
    bool has_marked = false;
    for (uint32_t row = first; container->kind == DL_BITS && row < last; row++)
        has_marked |= flags[row - first] = (uint8_t)container->data[row / 8] >> row % 8 & 1;
    uint32_t low = 0, from, end;
    for (uint32_t high = container->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        range_at(container, middle, &from, &end);
        if (end <= first)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < container->count; low++) {
        range_at(container, low, &from, &end);
        if (from >= last)
            break;
        from = (uint32_t)spill_max(from, first);
        memset(flags + (from - first), 1, spill_min(end, last) - from);
        has_marked = true;
    }
    return has_marked;
}

bool dl_mark_rows(const dl_bitmap *bitmap, uint64_t first, size_t count, uint8_t *flags)
{
    size_t low = 0;
    for (size_t high = bitmap->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (bitmap->containers[middle].first_row / CONTAINER_ROWS < first / CONTAINER_ROWS)
            low = middle + 1;
        else
            high = middle;
    }
    bool has_marked = false;
    for (; low < bitmap->count && bitmap->containers[low].first_row < first + count; low++) {
        uint64_t base = bitmap->containers[low].first_row, from = spill_max(base, first);
        has_marked |= mark_container(&bitmap->containers[low], (uint32_t)(from - base),
                                     (uint32_t)spill_min(first + count - base, CONTAINER_ROWS),
                                     flags + (from - first));
    }
    return has_marked;
}
