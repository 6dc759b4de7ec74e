#include "format/text/tokenizer.h"

#include "format/text/escape.h"
#include "spill/simd.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIELDS_AT_ONCE = 2048 };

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

/* The offset after the closing quote; 0 if there is none. */
static size_t skip_quoted(const sw_chunk *chunk, size_t start)
{
    const char *after = sw_skip_quoted(chunk->text + start, chunk->text + chunk->size);
    return after ? (size_t)(after - chunk->text) : 0;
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
        syntax.delimiter = '\0';
    for (*fields = 1; sw_take_field(&rest, syntax, &field); ++*fields)
        continue;
    return (sw_text){t->chunk->text + t->at, rest.at};
}

sw_text sw_pass_record(sw_tokenizer *t)
{
    size_t fields;
    sw_text record = measure_record(t, &fields);
    t->at += sw_text_length(record);
    record.end -= record.at < record.end && record.end[-1] == '\n';
    record.end -= record.at < record.end && record.end[-1] == '\r';
    return record;
}

spill_status sw_fail_at(sw_tokenizer *t, size_t offset, const char *format, ...)
{
    char cause[sizeof(spill_error) / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    spill_error_set(t->err, "%.400s: line %llu, %s", t->layout->name,
                    (unsigned long long)sw_line_at(t, offset), cause);
    t->cause_at = strlen(t->err->message) - strlen(cause);
    return SPILL_BAD_DATA;
}

static spill_status fail_width(sw_tokenizer *t)
{
    size_t found, width = t->layout->width;
    measure_record(t, &found);
    const char *advice =
        found < width
            ? "add the missing fields, or put a field that holds a line break in double quotes"
            : "put a field that holds the delimiter in double quotes";
    if (t->layout->syntax.format == SW_HIVE)
        advice = "Hive text cannot hold its delimiter or a line break in a field";
    return sw_fail_at(
        t, t->at,
        "column %zu: the row has %zu field%s, but %s %zu; %s; --rejects PATH sets such "
        "rows aside, and --skip-lines N passes over a title",
        spill_min(found, width) + 1, found, found == 1 ? "" : "s",
        t->layout->count == width && t->layout->has_header ? "the header has"
                                                           : "the first rows have",
        width, advice);
}

static spill_status fail_quote(sw_tokenizer *t, size_t start, size_t column, bool closed)
{
    t->cannot_go_on = !closed;
    return sw_fail_at(
        t, start, "column %zu: %s", column + 1,
        closed ? "text follows the field's closing quote; write a quote inside a quoted field twice"
               : "the quote that opens this field is never closed; close it or remove it");
}

/* What stays the same through a chunk, apart so that it can live in registers. */
typedef struct {
    const char *text;
    size_t last;
    char delimiter;
    bool is_padded;
} constants;

/* Takes the record at `*at`; SPILL_BAD_CALL, with no message, if its width is wrong. `is_plain` is
 * a constant, so text without quotes or padding has a loop of its own. */
SPILL_INLINE spill_status take_record(sw_tokenizer *t, constants fixed, bool is_plain, size_t *at,
                                      separators *ahead, sw_field *fields)
{
    const char *text = fixed.text;
    size_t start = *at;
    for (size_t column = 0;; column++) {
        size_t closed = 0;
        if (!is_plain && text[start] == '"') {
            closed = skip_quoted(t->chunk, start);
            if (!closed)
                return fail_quote(t, start, column, false);
            *ahead = separators_at(text, closed, fixed.delimiter);
        }
        size_t end = next_separator(ahead, text, fixed.delimiter), next = end + 1;
        bool ends_line = text[end] == '\n';
        end -= ends_line && end > start && text[end - 1] == '\r';
        if (closed && end != closed)
            return fail_quote(t, start, column, true);
        if (ends_line != (column == fixed.last))
            return SPILL_BAD_CALL;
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
        if (!strchr(" \t\r\n", *at) &&
            (*at != t->layout->syntax.delimiter || !t->layout->has_header))
            return fail_width(t);
    t->at += sw_text_length(record);
    return SPILL_OK;
}

SPILL_INLINE spill_status take_records(sw_tokenizer *t, bool is_plain, size_t most)
{
    const sw_syntax *syntax = &t->layout->syntax;
    const constants fixed = {t->chunk->text, t->width - 1, syntax->delimiter, syntax->is_padded};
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
    return t->chunk->has_quotes || t->layout->syntax.is_padded ? take_records(t, false, most)
                                                               : take_records(t, true, most);
}

spill_status sw_tokenizer_open(sw_tokenizer *t, spill_budget *budget, const sw_layout *layout,
                               const sw_chunk *chunk, spill_error *err)
{
    size_t width = spill_max(layout->width, 1);
    *t = (sw_tokenizer){
        layout,     chunk,
        width,      .capacity = FIELDS_AT_ONCE / width + 1,
        .err = err, .is_utf8 = sw_is_utf8((sw_text){chunk->text, chunk->text + chunk->size})};
    t->fields = spill_alloc(budget, t->capacity * width * sizeof *t->fields, err);
    return t->fields ? SPILL_OK : SPILL_NO_MEMORY;
}
