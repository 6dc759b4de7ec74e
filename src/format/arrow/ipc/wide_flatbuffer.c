#include "format/arrow/ipc/wide_flatbuffer.h"

enum { WORD = 4, VTABLE_HEADER = 2, MAX_FIELDS = 8 };

/* `fb_scalar` checks the vtable, and tells by its fallback whether the field is absent. */
uint64_t fb_long(fb_reader *reader, size_t table, size_t field)
{
    if (fb_scalar(reader, table, field, 1, UINT32_MAX) == UINT32_MAX || reader->is_damaged)
        return 0;
    int32_t distance;
    uint16_t place;
    uint64_t value = 0;
    memcpy(&distance, reader->bytes + table, sizeof distance);
    size_t entry = table - (size_t)distance + (VTABLE_HEADER + field) * sizeof place;
    memcpy(&place, reader->bytes + entry, sizeof place);
    if (table + place + sizeof value > reader->size)
        reader->is_damaged = true;
    else
        memcpy(&value, reader->bytes + table + place, sizeof value);
    return value;
}

fb_structs fb_structs_of(fb_reader *reader, size_t table, size_t field, size_t item_size)
{
    SW_ASSERT(item_size >= WORD);
    size_t vector = fb_object(reader, table, field), count = fb_length(reader, vector);
    reader->is_damaged |= count && count * item_size > reader->size - vector - WORD;
    if (!count || reader->is_damaged)
        return (fb_structs){0};
    return (fb_structs){
        .next = reader->bytes + vector + WORD, .count = count, .item_size = item_size};
}

bool fb_take(fb_structs *items, void *out)
{
    if (!items->count)
        return false;
    memcpy(out, items->next, items->item_size);
    items->next += items->item_size;
    items->count--;
    return true;
}

void fb_align(fb_builder *builder, size_t remainder)
{
    SW_ASSERT(remainder == 0 || remainder == WORD);
    if (builder->out.size % sizeof(int64_t) != remainder)
        fb_put_word(builder, 0);
}

static void put_padded(fb_builder *builder, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += WORD) {
        uint32_t word = 0;
        memcpy(&word, (const char *)bytes + at, spill_min(WORD, size - at));
        fb_put_word(builder, word);
    }
}

size_t fb_put_wide_table(fb_builder *builder, size_t link, const int64_t *fields, size_t count)
{
    SW_ASSERT(count <= MAX_FIELDS);
    uint16_t vtable[VTABLE_HEADER + MAX_FIELDS] = {
        (uint16_t)((VTABLE_HEADER + count) * sizeof *vtable), (uint16_t)fb_wide_slot(0, count)};
    for (size_t i = 0; i < count; i++)
        vtable[VTABLE_HEADER + i] = fields[i] == FB_NONE ? 0 : (uint16_t)fb_wide_slot(0, i);
    size_t start = builder->out.size;
    put_padded(builder, vtable, vtable[0]);
    fb_align(builder, WORD);
    size_t table = fb_put_word(builder, (uint32_t)(builder->out.size - start));
    fb_set_word(builder, link, (uint32_t)(table - link));
    put_padded(builder, fields, count * sizeof *fields);
    return table;
}

void fb_put_items(fb_builder *builder, size_t link, size_t count, const void *items, size_t size)
{
    fb_align(builder, WORD);
    size_t vector = fb_put_word(builder, (uint32_t)count);
    fb_set_word(builder, link, (uint32_t)(vector - link));
    put_padded(builder, items, size);
}

void fb_put_text(fb_builder *builder, size_t link, sw_text text)
{
    size_t length = sw_text_length(text);
    fb_put_items(builder, link, length, text.at, length);
    if (length % WORD == 0) /* Otherwise the padding terminates it. */
        fb_put_word(builder, 0);
}
