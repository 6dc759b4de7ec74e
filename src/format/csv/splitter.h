/* format/csv/splitter.h: reads text and cuts it into chunks of whole records, which workers can
 * then parse apart. It looks only at quotes and line ends. */
#ifndef SW_CSV_SPLITTER_H
#define SW_CSV_SPLITTER_H

#include "format/format.h"

/* Whole records; the last byte is a line feed. SPILL_PADDING more bytes can be read after it. */
typedef struct {
    spill_buffer *buffer; /* Holds the text. NULL at the end of the input. */
    const char *text;
    size_t size;
    uint64_t first_line;
    size_t lines;
    bool has_quotes;
} sw_csv_chunk;

typedef struct {
    spill_budget *budget;
    const sw_read_options *input;
    char delimiter;
    bool seekable;
    uint64_t size;   /* Of a seekable input when it was opened. */
    uint64_t offset; /* Of the next byte to read. */
    bool ended;
    size_t max_record;
    spill_buffer *buffer;
    uint64_t buffer_offset; /* Where in the input it begins. */
    size_t start, end;      /* What is left in it. */
    uint64_t line;
} sw_csv_splitter;

/* Reads `first_bytes`, skips a byte order mark, and refuses what is plainly not this kind of text.
 */
SPILL_NODISCARD spill_status sw_csv_splitter_open(sw_csv_splitter *splitter, spill_budget *budget,
                                                  const sw_read_options *input, size_t first_bytes,
                                                  spill_error *err);

/* A splitter that goes on from here, and takes the buffer. The first stays behind as a bookmark,
 * from which a seekable input can be read again. */
sw_csv_splitter sw_csv_splitter_fork(sw_csv_splitter *bookmark);

/* A chunk that ends with the record in which it reaches about `bytes` or `lines`. The caller
 * releases its buffer. */
SPILL_NODISCARD spill_status sw_csv_split(sw_csv_splitter *splitter, size_t bytes, size_t lines,
                                          sw_csv_chunk *out, spill_error *err);

/* The byte after the quote that closes the field opened at `at`; NULL if the text ends first. */
static inline const char *sw_csv_skip_quoted(const char *at, const char *end)
{
    do {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
        if (!at || ++at == end)
            return NULL;
    } while (*at == '"');
    return at;
}

size_t sw_count_lines(const char *text, size_t size);

#endif
