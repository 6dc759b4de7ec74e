/* A chunk's rows: which of them count, and their values. On any thread. */
#include "column/print.h"
#include "format/text/escape.h"
#include "format/text/table.h"

#include <ctype.h>
#include <stdio.h>

typedef struct {
    sw_tokenizer tokenizer;
    const sw_text_piece *piece;
    sw_text null_text;
    bool is_observing;
    sw_arena strings;
} parser;

static const char *quote_for(const char *name)
{
    bool plain = !isdigit((unsigned char)*name);
    for (; *name; name++)
        plain &= isalnum((unsigned char)*name) || *name == '_';
    return plain ? "" : "`";
}

static const char *why_no_restart(const sw_text_table *table)
{
    return table->is_pipe ? "a pipe cannot be read again" : "rows are already written";
}

static spill_status refuse_key(sw_tokenizer *t, sw_text key, size_t offset)
{
    sw_text_table *table = ((parser *)t)->piece->table;
    sw_excerpt name = sw_excerpt_of(key.at, sw_text_length(key));
    table->late_key = t->cannot_go_on = true;
    return sw_fail_at(t, offset,
                      "key %s: the first rows lack it, and %s; add it with --schema '%s%s%s "
                      "VARCHAR', or another type",
                      name.text, why_no_restart(table), quote_for(name.text), name.text,
                      quote_for(name.text));
}

static sw_text content_of(const sw_tokenizer *t, sw_field field)
{
    return sw_field_content(t->chunk->text, field, t->layout->syntax.format != SW_HIVE);
}

static spill_status fail_misfit(parser *p, sw_field field, size_t c)
{
    sw_tokenizer *t = &p->tokenizer;
    sw_text_table *table = p->piece->table;
    const sw_column *column = &table->table.columns[c];
    const sw_conversion *conversion = &table->columns[c].conversion;
    sw_text value = content_of(t, field);
    char place[sizeof(sw_excerpt) * 2 + 64];
    sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
    snprintf(place, sizeof place, "column %zu (%s): '%s'", t->layout->fields[c] + 1, name.text,
             sw_excerpt_of(value.at, sw_text_length(value)).text);
    if (!sw_is_utf8(value) && column->type.id != SW_BINARY)
        return sw_fail_at(t, field.offset, "%s is not UTF-8; " SW_ENCODING_ADVICE, place);
    if (column->type.id == SW_VARCHAR && (table->columns[c].is_settled || conversion->is_declared))
        return sw_fail_at(t, field.offset, "%s has an invalid escape; correct it", place);
    sw_evidence found = {0};
    sw_evidence_add(&found, value, &t->layout->notation,
                    conversion->is_declared ? SW_ANY_VALUE : sw_kind_of_field(t, field));
    bool shows_convention =
        conversion->is_open &&
        (*found.first_doubt.text || sw_evidence_needs(&found, SW_COMMA_OR_DAY_FIRST));
    if (conversion->is_declared && !shows_convention)
        return sw_fail_at(t, field.offset,
                          "%s does not fit %s; correct the value, give the column a wider type in "
                          "--schema, or set such rows aside with --rejects PATH",
                          place, sw_type_name(column->type).text);
    table->misfit = t->cannot_go_on = true;
    if (shows_convention)
        return sw_fail_at(t, field.offset,
                          "%s is not spelled as the first rows are, and %s; pass %s", place,
                          why_no_restart(table),
                          sw_is_datetime(column->type) ? "--date-format" : "--decimal-mark");
    sw_evidence_merge(&found, &table->columns[c].evidence);
    const char *quote = quote_for(column->name);
    return sw_fail_at(t, field.offset,
                      "%s is not like the first rows, which made the column %s, and %s; pass "
                      "--schema '%s%s%s %s'",
                      place, sw_type_name(column->type).text, why_no_restart(table), quote,
                      name.text, quote,
                      sw_type_name(sw_reading_type(&found.readings[conversion->convention])).text);
}

static bool is_empty_row(const sw_field *row, size_t width)
{
    size_t c = 0;
    while (c < width && !row[c].length)
        c++;
    return c == width;
}

/* Drops the empty rows from `first` on, marks NULLs, and checks the fields that are no columns. */
static spill_status tidy_rows(parser *p, size_t first)
{
    sw_tokenizer *t = &p->tokenizer;
    const sw_layout *layout = t->layout;
    size_t width = t->width, kept = first;
    bool skips = p->piece->table->skips_empty_rows && width > 1;
    for (size_t row = first; skips && row < t->rows; row++) {
        if (is_empty_row(t->fields + row * width, width))
            p->piece->table->met_empty_rows = true;
        else if (kept++ < row)
            memcpy(t->fields + (kept - 1) * width, t->fields + row * width,
                   width * sizeof(sw_field));
    }
    t->rows = skips ? kept : t->rows;
    sw_field *end = t->fields + t->rows * width;
    for (sw_field *row = t->fields + first * width; layout->count < width && row < end;
         row += width)
        for (size_t c = layout->count; c < width; c++)
            if (sw_text_length(sw_text_trim(content_of(t, row[c]))))
                return sw_fail_at(t, row[c].offset,
                                  "column %zu: a value stands after the last named column; name "
                                  "that column in the header, or "
                                  "put a field that holds the delimiter in double quotes",
                                  c + 1);
    for (sw_field *field = t->fields + first * width; p->null_text.at && field < end; field++)
        if (sw_text_equal(sw_field_content(t->chunk->text, *field, false), p->null_text))
            *field = sw_null_field(t);
    return SPILL_OK;
}

static spill_status add_rows(parser *p, size_t most)
{
    sw_tokenizer *t = &p->tokenizer;
    size_t first = t->rows;
    if (t->layout->syntax.format == SW_JSONL)
        return sw_tokenize_json(t, most);
    SPILL_TRY(sw_tokenize_delimited(t, most));
    return tidy_rows(p, first);
}

static spill_status try_value(parser *p, const sw_field *field, const sw_conversion *conversion)
{
    sw_value value = {.wide = 0, .is_null = true};
    spill_vector slot = sw_value_view(&value, conversion->type);
    size_t misfit;
    return sw_convert(&p->tokenizer, field, 1, conversion, &slot, &p->strings, &misfit);
}

/* Every column is checked, read or not, so that the query does not decide which rows are rejected.
 * While types are being found, either convention will do. */
static spill_status check_row(parser *p, const sw_field *row)
{
    const sw_tokenizer *t = &p->tokenizer;
    const sw_text_table *table = p->piece->table;
    for (size_t c = 0; c < table->table.column_count; c++) {
        sw_conversion conversion = table->columns[c].conversion;
        if (t->layout->fields[c] == SW_NO_COLUMN)
            continue;
        const sw_field *field = &row[t->layout->fields[c]];
        if (!conversion.is_declared)
            conversion.type = sw_type_of(SW_VARCHAR);
        bool is_lenient = p->is_observing || conversion.is_open;
        conversion.is_open = false;
        spill_status status = try_value(p, field, &conversion);
        conversion.convention = !conversion.convention;
        if (status == SPILL_BAD_DATA && is_lenient)
            status = try_value(p, field, &conversion);
        if (status == SPILL_BAD_DATA && !conversion.is_declared)
            return sw_fail_at(&p->tokenizer, field->offset,
                              "column %zu: the text is not UTF-8, or has an invalid escape",
                              t->layout->fields[c] + 1);
        SPILL_TRY(status == SPILL_BAD_DATA ? fail_misfit(p, *field, c) : status);
    }
    return SPILL_OK;
}

/* Takes the next record, or sets it aside. */
static spill_status sift_record(parser *p)
{
    sw_tokenizer *t = &p->tokenizer;
    size_t start = t->at, before = t->rows;
    spill_status status = add_rows(p, before + 1);
    if (status == SPILL_OK && t->rows > before)
        status = check_row(p, t->fields + before * t->width);
    if (status != SPILL_BAD_DATA || t->cannot_go_on)
        return status;
    if (t->rows > before) { /* It was passed, perhaps after blank lines. */
        size_t end = t->at;
        for (t->at = start; t->at < end; sw_pass_record(t))
            start = t->at;
        t->at = start;
    }
    t->rows = before;
    uint64_t line = sw_line_at(t, t->at);
    spill_error reason = *t->err;
    char *cause = reason.message + t->cause_at, *advice = strstr(cause, "; ");
    if (advice)
        *advice = '\0';
    sw_text record = sw_pass_record(t);
    return p->piece->rejects
               ? sw_reject(p->piece->rejects, t->layout->name, line, cause, record, t->err)
               : SPILL_OK;
}

/* Leaves no rows at the end of the chunk. */
static spill_status next_rows(parser *p)
{
    sw_tokenizer *t = &p->tokenizer;
    bool sifts = p->piece->table->options.rejects;
    for (t->rows = 0; t->at < t->chunk->size && (sifts ? t->rows < t->capacity : !t->rows);)
        SPILL_TRY(sifts ? sift_record(p) : add_rows(p, t->capacity));
    return SPILL_OK;
}

static spill_status open_parser(parser *p, const sw_text_piece *piece, bool is_observing,
                                spill_error *err)
{
    const sw_text_table *table = piece->table;
    const char *null_text = table->options.text.null_text;
    if (!null_text && piece->layout->syntax.format == SW_HIVE)
        null_text = "\\N";
    *p = (parser){
        .piece = piece, .is_observing = is_observing, .strings.budget = table->arena->budget};
    if (null_text)
        p->null_text = sw_text_from(null_text);
    spill_status status =
        sw_tokenizer_open(&p->tokenizer, p->strings.budget, piece->layout, piece->chunk, err);
    p->tokenizer.table = &table->table;
    p->tokenizer.meet_key = piece->wants_every_column && !table->knows_all_keys ? refuse_key : NULL;
    return status;
}

static spill_status close_parser(parser *p, spill_status status)
{
    spill_free(p->tokenizer.fields);
    sw_arena_clear(&p->strings);
    return status;
}

static void observe_column(const parser *p, size_t c, sw_evidence *evidence, bool *has_gaps)
{
    const sw_tokenizer *t = &p->tokenizer;
    const sw_text_column *column = &p->piece->table->columns[c];
    size_t place = t->layout->fields[c];
    bool is_declared = column->conversion.is_declared;
    for (size_t row = 0; place != SW_NO_COLUMN && row < t->rows; row++) {
        sw_field field = t->fields[row * t->width + place];
        sw_value_kind kind = is_declared ? SW_ANY_VALUE : sw_kind_of_field(t, field);
        /* In Hive text an empty field is a string, as two quotes are in CSV. */
        bool is_empty_string =
            t->layout->syntax.format == SW_HIVE && field.offset != sw_null_field(t).offset;
        if (has_gaps && !field.length && !is_empty_row(t->fields + row * t->width, t->width))
            *has_gaps = true;
        if ((field.length || is_empty_string) && !column->is_settled &&
            (is_declared || !sw_evidence_is_plain_text(evidence)))
            sw_evidence_add(evidence, content_of(t, field), &t->layout->notation, kind);
    }
}

spill_status sw_text_observe(const sw_text_piece *piece, sw_evidence *evidence, bool *has_gaps,
                             spill_error *err)
{
    parser p;
    spill_status status = open_parser(&p, piece, true, err);
    while (status == SPILL_OK && (status = next_rows(&p)) == SPILL_OK && p.tokenizer.rows)
        for (size_t i = 0; i < piece->count; i++)
            observe_column(&p, piece->columns[i], &evidence[i], has_gaps ? &has_gaps[i] : NULL);
    return close_parser(&p, status);
}

spill_status sw_text_fail_first_value(const sw_text_piece *piece, spill_error *err)
{
    parser p;
    const sw_tokenizer *t = &p.tokenizer;
    spill_status status = open_parser(&p, piece, true, err);
    while (status == SPILL_OK && (status = next_rows(&p)) == SPILL_OK && t->rows) {
        for (size_t row = 0; row < t->rows && status == SPILL_OK; row++) {
            sw_field field = t->fields[row * t->width + t->layout->fields[*piece->columns]];
            if (!sw_is_null_marker(content_of(t, field)))
                status = fail_misfit(&p, field, *piece->columns);
        }
    }
    return close_parser(&p, status);
}

static spill_status convert_column(parser *p, size_t c, spill_vector out)
{
    const sw_tokenizer *t = &p->tokenizer;
    size_t place = t->layout->fields[c], misfit = 0;
    if (place == SW_NO_COLUMN) {
        memset(out.values, 0, t->rows * spill_kind_width(out.kind));
        memset(out.nulls, 1, t->rows);
        return SPILL_OK;
    }
    spill_status status =
        sw_convert(t, t->fields + place, t->rows, &p->piece->table->columns[c].conversion, &out,
                   &p->strings, &misfit);
    return status == SPILL_BAD_DATA ? fail_misfit(p, t->fields[misfit * t->width + place], c)
                                    : status;
}

static spill_status parse_rows(parser *p, spill_block *block, spill_error *err)
{
    const sw_text_piece *piece = p->piece;
    const sw_column *columns = piece->table->table.columns;
    for (size_t i = 0; i < piece->count; i++)
        SPILL_TRY(spill_vector_create(p->strings.budget,
                                      sw_type_kind(columns[piece->columns[i]].type),
                                      piece->chunk->lines, true, &block->vectors[i], err));
    for (;; block->rows += p->tokenizer.rows) {
        SPILL_TRY(next_rows(p));
        if (!p->tokenizer.rows)
            break;
        for (size_t i = 0; i < piece->count; i++)
            SPILL_TRY(convert_column(p, piece->columns[i],
                                     spill_vector_view(&block->vectors[i], block->rows)));
    }
    for (size_t i = 0; i < piece->count; i++)
        SPILL_TRY(spill_vector_seal(p->strings.budget, &block->vectors[i], block->rows, err));
    return SPILL_OK;
}

spill_status sw_text_parse(const sw_text_piece *piece, spill_block *block, spill_error *err)
{
    parser p;
    spill_status status = open_parser(&p, piece, false, err);
    return close_parser(&p, status == SPILL_OK ? parse_rows(&p, block, err) : status);
}
