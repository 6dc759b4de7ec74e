/* column/packed.h: arrays, maps and structs as strings, so that sorts, joins and spills need not
 * know them.
 *
 * A nested value is its *items*, one after another: an array's elements, a struct's fields or a
 * map's entries. An item is a tag and what follows it:
 *
 *   NULL      nothing
 *   integer   the fewest bytes that hold it, the highest first. The tag tells its sign and their
 *             number
 *   real      eight bytes
 *   text      its bytes, with 0 and 1 escaped, and then SW_END_TAG
 *   nested    its items, and then SW_END_TAG
 *
 * The bytes of two values of one type compare as Spark orders the values, except that -0.0 lies
 * below 0.0 and that a map's entries count in their order: see `sw_expr_comparable`. Items can be
 * skipped without their type. Only this program makes them, so they are not checked. */
#ifndef SW_COLUMN_PACKED_H
#define SW_COLUMN_PACKED_H

#include "column/arena.h"
#include "column/parse.h"
#include "spill/buffer.h"

enum { SW_END_TAG, SW_NULL_TAG, SW_NESTED_TAG, SW_TEXT_TAG, SW_REAL_TAG, SW_ZERO_TAG = 32 };

/* Bytes being written. The first failure sticks and later calls do nothing, so callers check once.
 * Start with `sw_packer_of`, and release `bytes.buffer` when done. */
typedef struct {
    spill_bytes bytes;
    size_t limit; /* To grow beyond it is a failure, with no message. */
    bool has_failed, is_too_long;
    spill_error *err;
} sw_packer;

static inline sw_packer sw_packer_of(spill_budget *budget, spill_error *err)
{
    return (sw_packer){.bytes.budget = budget, .limit = SIZE_MAX, .err = err};
}

char *sw_packer_grow(sw_packer *p, size_t more);

/* Where `more` bytes can be written; NULL after a failure. The caller adds to `bytes.size`. */
SPILL_INLINE char *sw_packer_room(sw_packer *p, size_t more)
{
    spill_buffer *buffer = p->bytes.buffer;
    return buffer && p->bytes.size + more <= buffer->size ? buffer->data + p->bytes.size
                                                          : sw_packer_grow(p, more);
}

/* What was written from `start` on. It moves when more is written. */
static inline sw_text sw_packed_from(const sw_packer *p, size_t start)
{
    const char *data = p->bytes.buffer ? p->bytes.buffer->data : "";
    return (sw_text){data + start, data + p->bytes.size};
}

/* Completes a vector whose strings hold only their lengths, and lie one after another in the
 * packer. It shares the packer's buffer. */
void sw_point_into_packer(spill_vector *vector, size_t rows, const sw_packer *p);

/* A tag, or any other byte. */
SPILL_INLINE void sw_put_byte(sw_packer *p, int byte)
{
    char *to = sw_packer_room(p, 1);
    if (to) {
        *to = (char)byte;
        p->bytes.size++;
    }
}

/* Items that are packed already, or any other bytes. */
static inline void sw_put_bytes(sw_packer *p, sw_text bytes)
{
    size_t length = sw_text_length(bytes);
    char *to = length ? sw_packer_room(p, length) : NULL;
    if (to) {
        memcpy(to, bytes.at, length);
        p->bytes.size += length;
    }
}

SPILL_INLINE void sw_pack_integer(sw_packer *p, int64_t value)
{
    char *to = sw_packer_room(p, 1 + sizeof value);
    if (!to)
        return;
    unsigned size = (spill_bit_width((uint64_t)(value ^ value >> 63)) + 7) / 8;
    uint64_t bytes = __builtin_bswap64((uint64_t)value << (64 - 8 * size) % 64);
    *to = (char)(value < 0 ? SW_ZERO_TAG - 1 - size : SW_ZERO_TAG + size);
    memcpy(to + 1, &bytes, sizeof bytes);
    p->bytes.size += 1 + size;
}

void sw_pack_wide(sw_packer *p, spill_int128 value);
void sw_pack_real(sw_packer *p, double value);
void sw_pack_text(sw_packer *p, sw_text text);
void sw_pack_nested(sw_packer *p, sw_text items);

/* A value of any type, or NULL. */
SPILL_INLINE void sw_pack_value(sw_packer *p, bool is_nested, const spill_vector *vector,
                                size_t row)
{
    if (spill_is_null(vector, row))
        sw_put_byte(p, SW_NULL_TAG);
    else if (vector->kind == SPILL_INT64)
        sw_pack_integer(p, vector->ints[row]);
    else if (vector->kind == SPILL_STRING)
        (is_nested ? sw_pack_nested : sw_pack_text)(p, sw_text_of(&vector->strings[row]));
    else if (vector->kind == SPILL_DOUBLE)
        sw_pack_real(p, vector->doubles[row]);
    else
        sw_pack_wide(p, vector->wides[row]);
}

/* The value that a text spells, in a type that is not text, binary or nested. False if it spells
 * none. */
bool sw_pack_parsed(sw_packer *p, sw_type type, sw_text text, sw_loss loss);

const char *sw_skip_nested(const char *item);

/* The end of the item. */
SPILL_INLINE const char *sw_skip_item(const char *item)
{
    int tag = (unsigned char)*item;
    if (tag > SW_REAL_TAG)
        return item + 1 + (tag < SW_ZERO_TAG ? SW_ZERO_TAG - 1 - tag : tag - SW_ZERO_TAG);
    return tag == SW_TEXT_TAG     ? item + strlen(item) + 1
           : tag == SW_NESTED_TAG ? sw_skip_nested(item)
                                  : item + (tag == SW_REAL_TAG ? 1 + sizeof(double) : 1);
}

/* Takes the first of some items. False if there is none. */
SPILL_INLINE bool sw_take_item(sw_text *items, sw_text *item)
{
    if (items->at == items->end)
        return false;
    item->at = items->at;
    items->at = item->end = sw_skip_item(item->at);
    return true;
}

size_t sw_count_items(sw_text items);

/* The item with that index, from 0; empty if there are too few. */
sw_text sw_item_at(sw_text items, uint64_t index);

static inline bool sw_is_null_item(sw_text item)
{
    return *item.at == SW_NULL_TAG;
}

/* The items within a nested item. */
static inline sw_text sw_items_in(sw_text item)
{
    SW_ASSERT(*item.at == SW_NESTED_TAG);
    return (sw_text){item.at + 1, item.end - 1};
}

static inline int sw_compare_items(sw_text a, sw_text b)
{
    int order = memcmp(a.at, b.at, spill_min(sw_text_length(a), sw_text_length(b)));
    return order ? order : (a.end - a.at > b.end - b.at) - (a.end - a.at < b.end - b.at);
}

/* A long string borrows from the item, or from the arena if it had escapes. False if memory is
 * short. */
bool sw_unpack(sw_text item, sw_arena *strings, sw_value *out, spill_error *err);

/* The same into a vector that has NULL flags. */
static inline bool sw_unpack_into(sw_text item, sw_arena *strings, spill_vector *out, size_t row,
                                  spill_error *err)
{
    sw_value value;
    bool is_unpacked = sw_unpack(item, strings, &value, err);
    sw_store_value(out, row, &value);
    out->nulls[row] = value.is_null;
    return is_unpacked;
}

#endif
