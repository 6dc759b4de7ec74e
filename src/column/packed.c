#include "column/packed.h"

#include <math.h>

#include "column/order.h"

/* In text, a byte of 0 or 1 is this and then the byte plus one, which keeps their order. */
enum { ESCAPE = 1 };

char *sw_packer_grow(sw_packer *p, size_t more)
{
    p->is_too_long |= !p->has_failed && p->bytes.size + more > p->limit;
    char *room = p->has_failed || p->is_too_long ? NULL : spill_bytes_room(&p->bytes, more, p->err);
    p->has_failed = !room;
    return room;
}

void sw_point_into_packer(spill_vector *vector, size_t rows, const sw_packer *p)
{
    SW_ASSERT(!p->has_failed && !vector->heap);
    const char *at = sw_packed_from(p, 0).at;
    for (spill_string *string = vector->strings; string < vector->strings + rows;
         at += string++->length)
        *string = string->length ? spill_string_make_padded(at, string->length) : (spill_string){0};
    spill_vector_measure(vector, rows);
    if (vector->nulls && !memchr(vector->nulls, 1, rows))
        vector->nulls = NULL;
    if (!vector->long_bytes)
        return;
    vector->heap = spill_buffer_retain(p->bytes.buffer);
    vector->footprint += spill_charged(vector->heap);
}

void sw_pack_wide(sw_packer *p, spill_int128 value)
{
    unsigned size = 0;
    for (spill_int128 rest = value ^ value >> 127; rest; rest >>= 8)
        size++;
    sw_put_byte(p, (int)(value < 0 ? SW_ZERO_TAG - 1 - size : SW_ZERO_TAG + size));
    while (size--)
        sw_put_byte(p, (uint8_t)(value >> 8 * size));
}

void sw_pack_real(sw_packer *p, double value)
{
    uint64_t bits;
    memcpy(&bits, &(double){isnan(value) ? NAN : value}, sizeof bits);
    bits = __builtin_bswap64(bits & SW_SIGN_BIT ? ~bits : bits | SW_SIGN_BIT);
    char *to = sw_packer_room(p, 1 + sizeof bits);
    if (!to)
        return;
    *to = SW_REAL_TAG;
    memcpy(to + 1, &bits, sizeof bits);
    p->bytes.size += 1 + sizeof bits;
}

static uint64_t low_bytes(uint64_t word)
{
    return (word - SPILL_EVERY_BYTE(ESCAPE + 1)) & ~word & SPILL_EVERY_BYTE(0x80);
}

/* Copies the text, and returns whether it needs no escape. */
static bool copy_if_plain(char *to, const char *from, size_t length)
{
    uint64_t found = 0, word;
    if (length < sizeof word) {
        for (size_t i = 0; i < length; i++)
            found |= (uint8_t)(to[i] = from[i]) <= ESCAPE;
        return !found;
    }
    for (size_t at = 0; at < length; at += sizeof word) {
        at = spill_min(at, length - sizeof word);
        memcpy(&word, from + at, sizeof word);
        memcpy(to + at, &word, sizeof word);
        found |= low_bytes(word);
    }
    return !found;
}

void sw_pack_text(sw_packer *p, sw_text text)
{
    size_t length = sw_text_length(text);
    char *to = sw_packer_room(p, length + 2);
    if (!to)
        return;
    *to = SW_TEXT_TAG;
    if (copy_if_plain(to + 1, text.at, length)) {
        to[length + 1] = SW_END_TAG;
        p->bytes.size += length + 2;
        return;
    }
    for (const char *at = text.at; at < text.end; at++)
        length += (uint8_t)*at <= ESCAPE;
    if (!(to = sw_packer_room(p, length + 2)))
        return;
    for (*to++ = SW_TEXT_TAG; text.at < text.end; text.at++) {
        bool is_escaped = (uint8_t)*text.at <= ESCAPE;
        *to = ESCAPE;
        to += is_escaped;
        *to++ = (char)(*text.at + is_escaped);
    }
    *to = SW_END_TAG;
    p->bytes.size += length + 2;
}

void sw_pack_nested(sw_packer *p, sw_text items)
{
    sw_put_byte(p, SW_NESTED_TAG);
    sw_put_bytes(p, items);
    sw_put_byte(p, SW_END_TAG);
}

bool sw_pack_parsed(sw_packer *p, sw_type type, sw_text text, sw_loss loss)
{
    char uuid[SW_UUID_BYTES];
    sw_value value = {.string = spill_string_make(memset(uuid, 0, sizeof uuid), sizeof uuid)};
    spill_vector slot = sw_value_view(&value, type);
    if (!(type.id == SW_UUID ? sw_parse_uuid(text, uuid)
                             : sw_parse_value(text, type, loss, &slot, 0)))
        return false;
    sw_pack_value(p, false, &slot, 0);
    return true;
}

const char *sw_skip_nested(const char *item)
{
    for (item++; *item != SW_END_TAG;)
        item = sw_skip_item(item);
    return item + 1;
}

size_t sw_count_items(sw_text items)
{
    size_t count = 0;
    for (; items.at < items.end; items.at = sw_skip_item(items.at))
        count++;
    return count;
}

sw_text sw_item_at(sw_text items, uint64_t index)
{
    for (; index && items.at < items.end; index--)
        items.at = sw_skip_item(items.at);
    return (sw_text){items.at, items.at < items.end ? sw_skip_item(items.at) : items.at};
}

static bool unpack_text(sw_text text, sw_arena *strings, spill_string *out, spill_error *err)
{
    if (memchr(text.at, ESCAPE, sw_text_length(text))) {
        char *plain = sw_arena_bytes(strings, sw_text_length(text), err), *to = plain;
        if (!plain)
            return false;
        for (; text.at < text.end; text.at++)
            *to++ = (char)(*text.at == ESCAPE ? *++text.at - 1 : *text.at);
        text = (sw_text){plain, to};
    }
    *out = spill_string_make(text.at, sw_text_length(text));
    return true;
}

bool sw_unpack(sw_text item, sw_arena *strings, sw_value *out, spill_error *err)
{
    int tag = (unsigned char)*item.at++;
    *out = (sw_value){.wide = 0, .is_null = tag == SW_NULL_TAG};
    if (tag == SW_TEXT_TAG)
        return unpack_text((sw_text){item.at, item.end - 1}, strings, &out->string, err);
    if (tag == SW_NESTED_TAG) {
        out->string = spill_string_make(item.at, sw_text_length(item) - 1);
    } else if (tag == SW_REAL_TAG) {
        uint64_t bits;
        memcpy(&bits, item.at, sizeof bits);
        bits = __builtin_bswap64(bits);
        out->integer = (int64_t)(bits & SW_SIGN_BIT ? bits ^ SW_SIGN_BIT : ~bits);
    } else if (tag != SW_NULL_TAG) {
        spill_uint128 bits = tag < SW_ZERO_TAG ? ~(spill_uint128)0 : 0;
        while (item.at < item.end)
            bits = bits << 8 | (uint8_t)*item.at++;
        out->wide = (spill_int128)bits;
    }
    return true;
}
