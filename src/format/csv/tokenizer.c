#include "format/csv/tokenizer.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { FIELDS_AT_ONCE = 2048 };

/* The delimiters and line feeds of the 64 bytes from `base` that are still to come. */
typedef struct {
    size_t base;
    uint64_t mask;
} separators;

SPILL_INLINE separators separators_at(const char *text, size_t base, char delimiter)
{
    uint64_t mask = 0;
#ifdef __SSE2__
    for (size_t i = 0; i < 64; i += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(text + base + i));
        __m128i found = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(delimiter)),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')));
        mask |= (uint64_t)(unsigned)_mm_movemask_epi8(found) << i;
    }
#else
    for (size_t i = 0; i < 64; i++)
        mask |= (uint64_t)(text[base + i] == delimiter || text[base + i] == '\n') << i;
#endif
    return (separators){base, mask};
}

/* The chunk's last byte is a line feed, so there is always a next one. */
SPILL_INLINE size_t next_separator(separators *s, const char *text, char delimiter)
{
    while (!s->mask)
        *s = separators_at(text, s->base + 64, delimiter);
    size_t at = s->base + (size_t)__builtin_ctzll(s->mask);
    s->mask &= s->mask - 1;
    return at;
}

/* The offset after the closing quote; 0 if there is none. */
static size_t skip_quoted(const sw_csv_chunk *chunk, size_t start)
{
    const char *after = sw_csv_skip_quoted(chunk->text + start, chunk->text + chunk->size);
    return after ? (size_t)(after - chunk->text) : 0;
}

uint64_t sw_csv_line_at(const sw_csv_chunk *chunk, size_t offset)
{
    return chunk->first_line + sw_count_lines(chunk->text, offset);
}

size_t sw_csv_count_fields(const sw_csv_chunk *chunk, size_t offset, char delimiter)
{
    for (size_t count = 1;; count++, offset++) {
        if (chunk->text[offset] == '"' && !(offset = skip_quoted(chunk, offset)))
            return count;
        while (chunk->text[offset] != delimiter && chunk->text[offset] != '\n')
            offset++;
        if (chunk->text[offset] == '\n')
            return count;
    }
}

size_t sw_csv_unescape(sw_text content, char *to)
{
    size_t length = 0;
    for (; content.at < content.end; content.at += 1 + (*content.at == '"'))
        to[length++] = *content.at;
    return length;
}

static spill_status fail_width(const sw_csv_tokenizer *t, size_t record, spill_error *err)
{
    size_t found = sw_csv_count_fields(t->chunk, record, t->delimiter);
    return spill_fail(
        err, SPILL_BAD_DATA,
        "%s: line %llu, column %zu: the row has %zu field%s, but the header has %zu; %s", t->name,
        (unsigned long long)sw_csv_line_at(t->chunk, record), spill_min(found, t->columns) + 1,
        found, found == 1 ? "" : "s", t->columns,
        found > t->columns
            ? "put a field that holds a comma in double quotes, and make the header the first line"
            : "add the missing fields, or put a field that holds a line break in double quotes");
}

static spill_status fail_quote(const sw_csv_tokenizer *t, size_t start, size_t column, bool closed,
                               spill_error *err)
{
    return spill_fail(
        err, SPILL_BAD_DATA, "%s: line %llu, column %zu: %s", t->name,
        (unsigned long long)sw_csv_line_at(t->chunk, start), column + 1,
        closed ? "text follows the field's closing quote; write a quote inside a quoted field twice"
               : "the quote that opens this field is never closed; close it or remove it");
}

/* Takes the record at `*at`. `has_quotes` is a constant, so plain text has a loop of its own. */
SPILL_INLINE spill_status take_record(const sw_csv_tokenizer *t, bool has_quotes, size_t *at,
                                      separators *ahead, sw_csv_field *fields, spill_error *err)
{
    const char *text = t->chunk->text, delimiter = t->delimiter;
    size_t start = *at, last = t->columns - 1;
    for (size_t column = 0;; column++) {
        size_t closed = 0;
        if (has_quotes && text[start] == '"') {
            closed = skip_quoted(t->chunk, start);
            if (!closed)
                return fail_quote(t, start, column, false, err);
            *ahead = separators_at(text, closed, delimiter);
        }
        size_t end = next_separator(ahead, text, delimiter), next = end + 1;
        bool ends_line = text[end] == '\n';
        end -= ends_line && end > start && text[end - 1] == '\r';
        if (closed && end != closed)
            return fail_quote(t, start, column, true, err);
        if (ends_line != (column == last))
            return fail_width(t, *at, err);
        fields[column] = (sw_csv_field){(uint32_t)start, (uint32_t)(end - start)};
        start = next;
        if (ends_line)
            break;
    }
    *at = start;
    return SPILL_OK;
}

SPILL_INLINE spill_status take_records(sw_csv_tokenizer *t, bool has_quotes, spill_error *err)
{
    const sw_csv_tokenizer fixed = *t;
    const char *text = t->chunk->text;
    size_t at = t->at, size = t->chunk->size, rows = 0;
    separators ahead = separators_at(text, at, t->delimiter);
    while (at < size && rows < fixed.capacity) {
        if (fixed.columns > 1 && text[at + (text[at] == '\r')] == '\n')
            at = next_separator(&ahead, text, fixed.delimiter) + 1;
        else
            SPILL_TRY(take_record(&fixed, has_quotes, &at, &ahead,
                                  fixed.fields + rows++ * fixed.columns, err));
    }
    t->at = at;
    t->rows = rows;
    return SPILL_OK;
}

spill_status sw_csv_tokenize(sw_csv_tokenizer *t, spill_error *err)
{
    return t->chunk->has_quotes ? take_records(t, true, err) : take_records(t, false, err);
}

spill_status sw_csv_tokenizer_open(sw_csv_tokenizer *t, const sw_csv_splitter *source,
                                   const sw_csv_chunk *chunk, size_t columns, spill_error *err)
{
    *t = (sw_csv_tokenizer){chunk, source->input->name, source->delimiter, columns,
                            .capacity = FIELDS_AT_ONCE / columns + 1};
    t->fields = spill_alloc(source->budget, t->capacity * columns * sizeof *t->fields, err);
    return t->fields ? SPILL_OK : SPILL_NO_MEMORY;
}
