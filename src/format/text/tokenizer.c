#include "format/text/tokenizer.h"

#include "column/escape.h"
#include "spill/simd.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIELDS_AT_ONCE = 2048 }; /* 16 KiB of them, which stay in the first-level cache. */

/* The delimiters and line feeds of the 64 bytes from `base` that are still to come. */
typedef struct {
    size_t base;
    uint64_t mask;
} separators;

SPILL_INLINE separators separators_at(const char *text, size_t base, char delimiter)
{
    return (separators){base, spill_find_either(text + base, delimiter, '\n')};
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

uint64_t sw_line_at(sw_tokenizer *t, size_t offset)
{
    if (offset < t->counted)
        t->counted = t->counted_lines = 0;
    t->counted_lines += sw_count_lines(t->chunk->text + t->counted, offset - t->counted);
    t->counted = offset;
    return t->chunk->first_line + t->counted_lines;
}

/* The record at `t->at`, and the number of its fields. */
static sw_text measure_record(const sw_tokenizer *t, size_t *fields)
{
    sw_text rest = {t->chunk->text + t->at, t->chunk->text + t->chunk->size}, field;
    sw_syntax syntax = t->layout->syntax;
    if (syntax.format == SW_JSONL)
        syntax = (sw_syntax){.format = SW_JSONL};
    for (*fields = 1; sw_take_field(&rest, &syntax, &field); ++*fields)
        continue;
    return (sw_text){t->chunk->text + t->at, rest.at};
}

sw_text sw_pass_record(sw_tokenizer *t)
{
    size_t fields;
    sw_text record = measure_record(t, &fields);
    t->at += sw_text_length(record);
    return sw_without_line_end(record);
}

spill_status sw_fail_at(sw_tokenizer *t, size_t offset, const char *format, ...)
{
    enum { PLACE_BYTES = 430 }; /* The file's name, cut to 400, and the line number. */
    char cause[sizeof(spill_error) - PLACE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    spill_error_set(t->err, "%.400s: line %llu, %s", t->layout->name,
                    (unsigned long long)sw_line_at(t, offset), cause);
    t->cause_at = strlen(t->err->message) - strlen(cause);
    return SPILL_BAD_DATA;
}

/* The option that may fix a bad record that has quotes, or "". */
static const char *advise_on_quotes(const sw_syntax *syntax, sw_text record)
{
    size_t length = sw_text_length(record);
    if (!syntax->quote || !memchr(record.at, syntax->quote, length))
        return "";
    if (!syntax->doubles_quotes)
        return "; pass --escape '\"' if the file writes a quote twice, and not after a backslash";
    if (!syntax->escape && memmem(record.at, length, (char[]){'\\', syntax->quote}, 2))
        return "; pass --escape '\\' if a backslash protects a quote";
    return "; pass --quote none if quotes are just text";
}

static spill_status fail_width(sw_tokenizer *t)
{
    const sw_layout *layout = t->layout;
    size_t found, width = layout->width;
    sw_text record = measure_record(t, &found);
    const char *advice =
        layout->syntax.format == SW_HIVE
            ? "name every field in --schema, or keep delimiters and line breaks out of the values"
        : found < width
            ? "add the missing fields, or put a field that holds a line break in double quotes"
            : "put a field that holds the delimiter in double quotes";
    return sw_fail_at(
        t, t->at,
        "column %zu: the row has %zu field%s, but %s %zu; %s%s; --rejects PATH sets such "
        "rows aside, and --skip-lines N passes over a title",
        spill_min(found, width) + 1, found, found == 1 ? "" : "s",
        layout->count == width && layout->header.length ? "the header has" : "the first rows have",
        width, advice, advise_on_quotes(&layout->syntax, record));
}

static spill_status fail_quote(sw_tokenizer *t, size_t start, size_t column, size_t closed)
{
    const char *text = t->chunk->text;
    t->is_fatal = !closed;
    return sw_fail_at(
        t, start, "column %zu: %s%s", column + 1,
        closed ? "text follows the field's closing quote; write a quote inside a quoted field twice"
               : "the quote that opens this field is never closed; close it or remove it",
        advise_on_quotes(&t->layout->syntax,
                         (sw_text){text + start, text + (closed ? closed : t->chunk->size)}));
}

/* Two stray quotes on different lines look like one quoted field. Then a line break and, unless
 * the row comes out too long or too short, a row's worth of delimiters lie between them. */
static spill_status check_stray_quotes(sw_tokenizer *t, size_t start, size_t closed, size_t column)
{
    const char *text = t->chunk->text;
    if (!memchr(text + start, '\n', closed - start))
        return SPILL_OK;
    size_t delimiters = 0;
    for (size_t at = start; at < closed; at++)
        delimiters += text[at] == t->layout->syntax.delimiter;
    t->is_fatal = delimiters + 1 >= t->width;
    if (!t->is_fatal)
        return SPILL_OK;
    return sw_fail_at(t, start,
                      "column %zu: this quote is closed on line %llu, which joins lines that could "
                      "be rows; pass --quote none if quotes are just text, or --quote '\"' if the "
                      "field holds those lines",
                      column + 1, (unsigned long long)sw_line_at(t, closed));
}

/* Sets `*closed` to the offset after the closing quote. */
SPILL_INLINE spill_status take_quoted(sw_tokenizer *t, size_t start, size_t column, size_t *closed)
{
    const sw_syntax *syntax = &t->layout->syntax;
    const char *text = t->chunk->text;
    const char *after = sw_skip_quoted(text + start, text + t->chunk->size, syntax);
    if (!after)
        return fail_quote(t, start, column, 0);
    *closed = (size_t)(after - text);
    return syntax->checks_stray_quotes ? check_stray_quotes(t, start, *closed, column) : SPILL_OK;
}

/* What stays the same through a chunk, apart so that it can live in registers. */
typedef struct {
    const char *text;
    size_t last;
    char delimiter, quote, bare_escape;
    bool is_padded, fills_short_rows;
} constants;

/* Takes the record at `*at`; SPILL_BAD_CALL, with no message, if its width is wrong. `is_plain` is
 * a constant, so text without quotes, escapes or padding has a loop of its own. */
SPILL_INLINE spill_status take_record(sw_tokenizer *t, constants fixed, bool is_plain, size_t *at,
                                      separators *ahead, sw_field *fields)
{
    const char *text = fixed.text;
    size_t start = *at;
    for (size_t column = 0;; column++) {
        size_t closed = 0;
        if (!is_plain && text[start] == fixed.quote && fixed.quote) {
            SPILL_TRY(take_quoted(t, start, column, &closed));
            *ahead = separators_at(text, closed, fixed.delimiter);
        }
        size_t end = next_separator(ahead, text, fixed.delimiter);
        while (!is_plain && sw_is_escaped(text + start, text + end, fixed.bare_escape) &&
               end + 1 < t->chunk->size)
            end = next_separator(ahead, text, fixed.delimiter);
        size_t next = end + 1;
        bool ends_line = text[end] == '\n';
        end -= ends_line && end > start && text[end - 1] == '\r';
        if (closed && end != closed)
            return fail_quote(t, start, column, closed);
        if (ends_line != (column == fixed.last)) {
            if (!ends_line || !fixed.fills_short_rows)
                return SPILL_BAD_CALL;
            for (size_t lacking = column + 1; lacking <= fixed.last; lacking++)
                fields[lacking] = sw_null_field(t);
        }
        fields[column] = (sw_field){(uint32_t)start, (uint32_t)(end - start)};
        start = next;
        if (ends_line)
            break;
        start += !is_plain && fixed.is_padded && text[start] == ' ';
    }
    *at = start;
    return SPILL_OK;
}

/* Passes a line of the wrong width that has nothing in it, and fails on any other. */
static spill_status pass_blank_line(sw_tokenizer *t)
{
    size_t fields;
    sw_text record = measure_record(t, &fields);
    for (const char *at = record.at; at < record.end; at++)
        if (!(*at && strchr(" \t\r\n", *at)) &&
            (*at != t->layout->syntax.delimiter || !t->layout->header.length))
            return fail_width(t);
    t->at += sw_text_length(record);
    return SPILL_OK;
}

SPILL_INLINE spill_status take_records(sw_tokenizer *t, bool is_plain, size_t most)
{
    const sw_syntax *syntax = &t->layout->syntax;
    const constants fixed = {.text = t->chunk->text,
                             .last = t->width - 1,
                             .delimiter = syntax->delimiter,
                             .quote = syntax->quote,
                             .bare_escape = sw_bare_escape(syntax),
                             .is_padded = syntax->is_padded,
                             .fills_short_rows = t->layout->fills_short_rows};
    size_t at = t->at, size = t->chunk->size, rows = t->rows;
    sw_field *fields = t->fields;
    separators ahead = separators_at(fixed.text, at, fixed.delimiter);
    while (at < size && rows < most) {
        spill_status status =
            take_record(t, fixed, is_plain, &at, &ahead, fields + rows * (fixed.last + 1));
        rows += status == SPILL_OK;
        if (status == SPILL_OK)
            continue;
        t->at = at;
        SPILL_TRY(status == SPILL_BAD_CALL ? pass_blank_line(t) : status);
        at = t->at;
        ahead = separators_at(fixed.text, at, fixed.delimiter);
    }
    t->at = at;
    t->rows = rows;
    return SPILL_OK;
}

spill_status sw_tokenize_delimited(sw_tokenizer *t, size_t most)
{
    const sw_syntax *syntax = &t->layout->syntax;
    return t->chunk->has_quotes || syntax->is_padded || sw_bare_escape(syntax)
               ? take_records(t, false, most)
               : take_records(t, true, most);
}

spill_status sw_tokenizer_open(sw_tokenizer *t, spill_budget *budget, const sw_layout *layout,
                               const sw_chunk *chunk, spill_error *err)
{
    size_t width = spill_max(layout->width, 1);
    *t = (sw_tokenizer){.layout = layout,
                        .chunk = chunk,
                        .width = width,
                        .capacity = FIELDS_AT_ONCE / width + 1,
                        .err = err,
                        .is_utf8 = sw_is_utf8((sw_text){chunk->text, chunk->text + chunk->size})};
    t->fields = spill_alloc(budget, t->capacity * width * sizeof *t->fields, err);
    return t->fields ? SPILL_OK : SPILL_NO_MEMORY;
}
