/* format/csv/tokenizer.h: finds the fields of a chunk, some rows at a time. */
#ifndef SW_CSV_TOKENIZER_H
#define SW_CSV_TOKENIZER_H

#include "column/parse.h"
#include "format/csv/splitter.h"

/* As written, with any quotes. The offset is into the chunk. */
typedef struct {
    uint32_t offset, length;
} sw_csv_field;

typedef struct {
    const sw_csv_chunk *chunk;
    const char *name; /* Of the input. */
    char delimiter;
    size_t columns;
    size_t at;
    sw_csv_field *fields; /* Row after row. */
    size_t rows, capacity;
} sw_csv_tokenizer;

/* The caller frees `fields` with `spill_free`, even after a failure. */
SPILL_NODISCARD spill_status sw_csv_tokenizer_open(sw_csv_tokenizer *t,
                                                   const sw_csv_splitter *source,
                                                   const sw_csv_chunk *chunk, size_t columns,
                                                   spill_error *err);

/* Finds the next rows; none at the end. An empty line is skipped unless there is only one column.
 */
SPILL_NODISCARD spill_status sw_csv_tokenize(sw_csv_tokenizer *t, spill_error *err);

/* The number of fields in the record at `offset`. */
size_t sw_csv_count_fields(const sw_csv_chunk *chunk, size_t offset, char delimiter);

uint64_t sw_csv_line_at(const sw_csv_chunk *chunk, size_t offset);

/* A field without its outer quotes. Doubled quotes are still doubled. */
static inline sw_text sw_csv_content(const char *text, sw_csv_field field)
{
    size_t quoted = field.length && text[field.offset] == '"';
    return (sw_text){text + field.offset + quoted, text + field.offset + field.length - quoted};
}

/* Copies the content of a quoted field, undoing doubled quotes, and returns its length. */
size_t sw_csv_unescape(sw_text content, char *to);

#endif
