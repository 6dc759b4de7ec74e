/* Blocks as CSV. NULL is an empty field, so the empty string is quoted. */
#include "column/print.h"
#include "format/csv/csv.h"

/* After this many rows their length predicts the block's. */
enum { TRIAL_ROWS = 16 };

typedef struct {
    sw_encoder encoder;
    spill_budget *budget;
    const sw_column *columns;
    atomic_uint_fast64_t rows;
} csv_encoder;

static char *put_carefully(char *to, const char *text, size_t length)
{
    bool quoted = !length;
    for (size_t i = 0; i < length; i++)
        quoted |= (text[i] == ',') | (text[i] == '"') | (text[i] == '\n') | (text[i] == '\r');
    if (!quoted)
        return (char *)memcpy(to, text, length) + length;
    *to++ = '"';
    for (size_t i = 0; i < length; i++) {
        *to++ = text[i];
        *to = '"';
        to += text[i] == '"';
    }
    *to++ = '"';
    return to;
}

SPILL_INLINE uint64_t zero_bytes(uint64_t word)
{
    return (word - SPILL_EVERY_BYTE(1)) & ~word;
}

/* Copies by words, into the padding on both sides, and starts again if a byte may need quoting. */
SPILL_INLINE char *put_string(char *to, const spill_string *string)
{
    const char *text = spill_string_data(string);
    size_t length = string->length;
    uint64_t suspect = 0;
    for (size_t at = 0; at < length; at += 8) {
        uint64_t word;
        memcpy(&word, text + at, 8);
        memcpy(to + at, &word, 8);
        uint64_t found = zero_bytes(word ^ SPILL_EVERY_BYTE(',')) |
                         zero_bytes(word ^ SPILL_EVERY_BYTE('"')) |
                         zero_bytes(word & SPILL_EVERY_BYTE(0xF0));
        suspect |= found << (64 - 8 * spill_min(length - at, 8));
    }
    return length && !(suspect & SPILL_EVERY_BYTE(0x80)) ? to + length
                                                         : put_carefully(to, text, length);
}

SPILL_INLINE char *put_value(char *to, sw_type type, const spill_vector *vector, size_t row)
{
    if (spill_is_null(vector, row))
        return to;
    if (vector->kind == SPILL_STRING)
        return put_string(to, &vector->strings[row]);
    if (sw_is_integer(type))
        return sw_print_integer(to, vector->ints[row]);
    return sw_print_value(to, type, vector, row, SW_FLOATS_FOR_OUTPUT);
}

static size_t quoted_length(const spill_string *string)
{
    const char *text = spill_string_data(string);
    size_t quotes = 0;
    for (size_t i = 0; i < string->length; i++)
        quotes += text[i] == '"';
    return string->length + quotes;
}

static size_t row_bound(const spill_block *block, size_t row)
{
    size_t bytes = block->columns * (SW_MAX_PRINTED + 1);
    for (size_t c = 0; c < block->columns; c++)
        if (block->vectors[c].long_bytes)
            bytes += quoted_length(&block->vectors[c].strings[row]);
    return bytes;
}

static spill_status put_rows(const csv_encoder *self, const spill_block *block, spill_bytes *out,
                             spill_error *err)
{
    size_t any_row = block->columns * (SW_MAX_PRINTED + 1), long_bytes = 0;
    for (size_t c = 0; c < block->columns; c++) {
        any_row += 2 * (size_t)block->vectors[c].longest;
        long_bytes += block->vectors[c].long_bytes;
    }
    for (size_t row = 0; row < block->rows; row++) {
        if (!out->buffer || out->size + any_row > out->buffer->size || row == TRIAL_ROWS) {
            size_t average = spill_min(out->size / TRIAL_ROWS,
                                       block->columns * SW_MAX_PRINTED + long_bytes / block->rows);
            size_t rest = row == TRIAL_ROWS ? (average + average / 8) * (block->rows - row) : 0;
            if (!spill_bytes_room(out, row_bound(block, row) + rest, err))
                return SPILL_NO_MEMORY;
        }
        char *to = out->buffer->data + out->size;
        for (size_t c = 0; c < block->columns; c++) {
            to = put_value(to, self->columns[c].type, &block->vectors[c], row);
            *to++ = ',';
        }
        to[-1] = '\n';
        out->size = (size_t)(to - out->buffer->data);
    }
    return SPILL_OK;
}

static spill_status encode(const sw_stage *stage, spill_block *block, size_t worker,
                           spill_block **out, spill_error *err)
{
    (void)worker;
    const csv_encoder *self = (const csv_encoder *)stage;
    spill_bytes text = {.budget = self->budget};
    spill_status status = put_rows(self, block, &text, err);
    if (status != SPILL_OK) {
        spill_buffer_release(text.buffer);
        return status;
    }
    *self->encoder.rows += block->rows;
    *out = spill_block_from_bytes(&text, err);
    return *out ? SPILL_OK : SPILL_NO_MEMORY;
}

sw_encoder *sw_csv_encoder(sw_arena *arena, const sw_column *columns, size_t count,
                           spill_error *err)
{
    size_t room = 0;
    for (size_t c = 0; c < count; c++)
        room += 2 * strlen(columns[c].name) + 4;
    csv_encoder *self = SW_NEW(arena, csv_encoder, 1, err);
    char *header = sw_arena_bytes(arena, room, err), *to = header;
    if (!self || !header)
        return NULL;
    for (size_t c = 0; c < count; c++) {
        to = put_carefully(to, columns[c].name, strlen(columns[c].name));
        *to++ = c + 1 < count ? ',' : '\n';
    }
    sw_stage stage = {.apply = encode, .row_bytes = count * sizeof(spill_string)};
    *self = (csv_encoder){
        {stage, header, (size_t)(to - header), &self->rows}, arena->budget, .columns = columns};
    return &self->encoder;
}
