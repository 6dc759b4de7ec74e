/* format/arrow/ipc/wide_flatbuffer.h: what Arrow's messages need beyond the FlatBuffers of a
 * schema: fields of 64 bits, and vectors of structs. Other readers check that these lie on
 * multiples of 8. */
#ifndef SW_IPC_WIDE_FLATBUFFER_H
#define SW_IPC_WIDE_FLATBUFFER_H

#include "format/parquet/flatbuffer.h"

/* 0 if it is absent. */
uint64_t fb_long(fb_reader *reader, size_t table, size_t field);

/* What is left of a vector of structs or numbers. */
typedef struct {
    const char *next;
    size_t count, item_size;
} fb_structs;

fb_structs fb_structs_of(fb_reader *reader, size_t table, size_t field, size_t item_size);

/* False at the end. */
bool fb_take(fb_structs *items, void *out);

/* In place of a field's value: it has its default. A field that will be a link is given as 0. */
#define FB_NONE INT64_MIN

/* Every field takes eight bytes, whatever its width. */
size_t fb_put_wide_table(fb_builder *builder, size_t link, const int64_t *fields, size_t count);

static inline size_t fb_wide_slot(size_t table, size_t field)
{
    return table + sizeof(uint32_t) + field * sizeof(int64_t);
}

/* A vector of `count` items, or a string. `size` bytes of it are put now, and zeros up to a word.
 */
void fb_put_items(fb_builder *builder, size_t link, size_t count, const void *items, size_t size);

/* A string that may hold any bytes. */
void fb_put_text(fb_builder *builder, size_t link, sw_text text);

/* Pads until the size leaves this remainder when divided by 8. */
void fb_align(fb_builder *builder, size_t remainder);

#endif
