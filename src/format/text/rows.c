/* Parses a chunk, on any thread: drops the lines that are not data, then converts the fields. */
#include "format/text/table.h"

typedef struct {
    sw_tokenizer tokenizer;
    const sw_text_morsel *morsel;
    bool is_observing;
    sw_arena strings;
} parser;

static spill_status refuse_key(sw_tokenizer *t, sw_text key, size_t offset)
{
    return sw_text_fail_late_key(((parser *)t)->morsel->table, t, key, offset);
}

static spill_status fail_mismatch(parser *p, sw_field field, size_t c)
{
    return sw_text_fail_mismatch(p->morsel->table, &p->tokenizer, field, c);
}

/* Whether the row has nothing but delimiters. With one column that is any blank line, which is how
 * NULL is written, so only those that end the file count. */
static bool is_empty_row(const sw_tokenizer *t, const sw_field *row)
{
    for (size_t c = 0; c < t->width; c++)
        if (row[c].length)
            return false;
    const char *rest = t->chunk->text + row->offset, *end = t->chunk->text + t->chunk->size;
    while (t->width == 1 && rest < end && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    return t->width > 1 || (t->chunk->is_last && rest == end);
}

static spill_status fail_empty_row(sw_tokenizer *t, const sw_field *row)
{
    t->is_fatal = true;
    return sw_fail_at(t, row->offset,
                      "the row is empty, unlike the first rows; pass --empty-rows skip if such "
                      "lines are only spacing, or --empty-rows keep if they are rows of NULLs");
}

/* Sets `*keeps` to false for an empty row that is only spacing, and for a repeated header. */
static spill_status filter_row(parser *p, const sw_field *row, bool *keeps)
{
    sw_tokenizer *t = &p->tokenizer;
    const sw_text_table *table = p->morsel->table;
    const sw_header *header = &t->layout->header;
    const sw_field *last = &row[t->width - 1];
    sw_text record = {t->chunk->text + row->offset, t->chunk->text + last->offset + last->length};
    *keeps = true;
    if (!row->length && t->layout->skips_empty_rows)
        *keeps = t->width > 1 && !is_empty_row(t, row);
    else if (!row->length && table->refuses_empty_rows && is_empty_row(t, row))
        return fail_empty_row(t, row);
    if (!sw_may_repeat_header(header, record) || (t->width == 1 && !header->is_certain) ||
        !sw_repeats_header(header, record))
        return SPILL_OK;
    *keeps = false;
    return header->is_certain
               ? SPILL_OK
               : sw_fail_at(t, row->offset,
                            "the row repeats the header; remove it, set it aside with --rejects "
                            "PATH, or read it with --skip-lines 1 --no-header");
}

/* Drops the rows from `first` on that are not data. */
static spill_status drop_rows(parser *p, size_t first)
{
    sw_tokenizer *t = &p->tokenizer;
    size_t width = t->width, kept = first;
    for (size_t row = first; row < t->rows; row++) {
        bool keeps;
        SPILL_TRY(filter_row(p, t->fields + row * width, &keeps));
        if (keeps && kept++ < row)
            memcpy(t->fields + (kept - 1) * width, t->fields + row * width,
                   width * sizeof(sw_field));
    }
    t->rows = kept;
    return SPILL_OK;
}

/* The fields after a row's last column must be empty. */
static spill_status check_spare_fields(sw_tokenizer *t, size_t first)
{
    size_t width = t->width, count = t->layout->count;
    for (sw_field *row = t->fields + first * width;
         count < width && row < t->fields + t->rows * width; row += width)
        for (size_t c = count; c < width; c++)
            if (sw_text_length(sw_text_trim(sw_content_of(t, row[c]))))
                return sw_fail_at(t, row[c].offset,
                                  "column %zu: a value stands after the last named column; name "
                                  "that column in the header, or "
                                  "put a field that holds the delimiter in double quotes",
                                  c + 1);
    return SPILL_OK;
}

/* In CSV a marker in quotes is text, unless its column is not. */
static void mark_nulls(sw_tokenizer *t, size_t first, const char *marker)
{
    char quote = t->layout->syntax.format == SW_JSONL ? '"' : '\0';
    sw_text wanted = sw_text_from(marker);
    for (sw_field *field = t->fields + first * t->width; field < t->fields + t->rows * t->width;
         field++)
        if (sw_text_equal(sw_field_content(t->chunk->text, *field, quote), wanted))
            *field = sw_null_field(t);
}

static spill_status add_rows(parser *p, size_t most)
{
    sw_tokenizer *t = &p->tokenizer;
    size_t first = t->rows;
    if (t->layout->syntax.format == SW_JSONL) {
        SPILL_TRY(sw_tokenize_json(t, most));
    } else {
        SPILL_TRY(sw_tokenize_delimited(t, most));
        SPILL_TRY(drop_rows(p, first));
        SPILL_TRY(check_spare_fields(t, first));
    }
    if (t->layout->syntax.format == SW_HIVE || sw_bare_escape(&t->layout->syntax) == '\\')
        mark_nulls(t, first, "\\N");
    for (size_t i = 0; i < t->layout->notation.null_count; i++)
        mark_nulls(t, first, t->layout->notation.nulls[i]);
    return SPILL_OK;
}

static spill_status try_value(parser *p, const sw_field *field, const sw_conversion *conversion)
{
    sw_value value = {.wide = 0, .is_null = true};
    spill_vector slot = sw_value_view(&value, conversion->type);
    size_t bad_row;
    return sw_convert(&p->tokenizer, field, 1, conversion, &slot, &p->strings, &bad_row);
}

/* Every column is checked, read or not, so that the query does not decide which rows are rejected.
 * While types are being found, either convention will do. */
static spill_status check_row(parser *p, const sw_field *row)
{
    const sw_tokenizer *t = &p->tokenizer;
    const sw_text_table *table = p->morsel->table;
    for (size_t c = 0; c < table->table.column_count; c++) {
        sw_conversion conversion = table->columns[c].conversion;
        if (t->layout->fields[c] == SW_NO_COLUMN)
            continue;
        const sw_field *field = &row[t->layout->fields[c]];
        if (!conversion.is_declared)
            conversion.type = sw_type_of(SW_VARCHAR);
        bool is_lenient = p->is_observing || conversion.convention_is_open;
        conversion.convention_is_open = false;
        spill_status status = try_value(p, field, &conversion);
        conversion.convention = !conversion.convention;
        if (status == SPILL_BAD_DATA && is_lenient)
            status = try_value(p, field, &conversion);
        if (status == SPILL_BAD_DATA && !conversion.is_declared)
            return sw_fail_at(&p->tokenizer, field->offset,
                              "column %zu: the text is not UTF-8, or has an invalid escape",
                              t->layout->fields[c] + 1);
        SPILL_TRY(status == SPILL_BAD_DATA ? fail_mismatch(p, *field, c) : status);
    }
    return SPILL_OK;
}

/* Takes the next record, or adds it to the rejects. */
static spill_status take_or_reject_record(parser *p)
{
    sw_tokenizer *t = &p->tokenizer;
    size_t start = t->at, before = t->rows;
    spill_status status = add_rows(p, before + 1);
    if (status == SPILL_OK && t->rows > before)
        status = check_row(p, t->fields + before * t->width);
    if (status != SPILL_BAD_DATA || t->is_fatal)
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
    return p->morsel->rejects
               ? sw_reject(p->morsel->rejects, t->layout->name, line, cause, record, t->err)
               : SPILL_OK;
}

/* Leaves no rows at the end of the chunk. */
static spill_status next_rows(parser *p)
{
    sw_tokenizer *t = &p->tokenizer;
    bool has_rejects = p->morsel->table->options.rejects;
    for (t->rows = 0; t->at < t->chunk->size && (has_rejects ? t->rows < t->capacity : !t->rows);)
        SPILL_TRY(has_rejects ? take_or_reject_record(p) : add_rows(p, t->capacity));
    return SPILL_OK;
}

static spill_status open_parser(parser *p, const sw_text_morsel *morsel, bool is_observing,
                                spill_error *err)
{
    const sw_text_table *table = morsel->table;
    *p = (parser){
        .morsel = morsel, .is_observing = is_observing, .strings.budget = table->arena->budget};
    spill_status status =
        sw_tokenizer_open(&p->tokenizer, p->strings.budget, morsel->layout, morsel->chunk, err);
    p->tokenizer.table = &table->table;
    p->tokenizer.on_unknown_key = !is_observing && !table->knows_all_keys ? refuse_key : NULL;
    p->tokenizer.wants_every_key = morsel->wants_every_column;
    return status;
}

static spill_status close_parser(parser *p, spill_status status)
{
    spill_free(p->tokenizer.fields);
    sw_arena_clear(&p->strings);
    return status;
}

static void sample_field(const sw_tokenizer *t, const sw_field *row, size_t place,
                         sw_column_sample *sample)
{
    sw_field field = row[place];
    bool is_absent = t->layout->syntax.format == SW_JSONL && !field.offset;
    sample->is_absent |= is_absent;
    sample->is_present |= !is_absent;
    sample->has_gaps |= !field.length && !is_empty_row(t, row);
    sw_count_shape(&sample->shapes, sw_content_of(t, field));
}

static void observe_column(const parser *p, size_t c, sw_type_statistics *statistics,
                           sw_column_sample *sample)
{
    const sw_tokenizer *t = &p->tokenizer;
    const sw_text_column *column = &p->morsel->table->columns[c];
    size_t place = t->layout->fields[c];
    bool is_declared = column->conversion.is_declared;
    for (size_t row = 0; place != SW_NO_COLUMN && row < t->rows; row++) {
        sw_field field = t->fields[row * t->width + place];
        sw_value_kind kind = is_declared ? SW_ANY_VALUE : sw_kind_of_field(t, field);
        /* In Hive text an empty field is a string, as two quotes are in CSV. */
        bool is_empty_string =
            t->layout->syntax.format == SW_HIVE && field.offset != sw_null_field(t).offset;
        if (sample)
            sample_field(t, t->fields + row * t->width, place, sample);
        if ((field.length || is_empty_string) && !column->type_is_final &&
            (is_declared || !sw_type_statistics_is_plain_text(statistics)))
            sw_type_statistics_add(statistics, sw_content_of(t, field), &t->layout->notation, kind);
    }
}

spill_status sw_text_observe(const sw_text_morsel *morsel, sw_type_statistics *statistics,
                             sw_column_sample *samples, spill_error *err)
{
    parser p;
    spill_status status = open_parser(&p, morsel, true, err);
    while (status == SPILL_OK && (status = next_rows(&p)) == SPILL_OK && p.tokenizer.rows)
        for (size_t i = 0; i < morsel->count; i++)
            observe_column(&p, morsel->columns[i], &statistics[i], samples ? &samples[i] : NULL);
    return close_parser(&p, status);
}

spill_status sw_text_fail_first_value(const sw_text_morsel *morsel, spill_error *err)
{
    parser p;
    const sw_tokenizer *t = &p.tokenizer;
    spill_status status = open_parser(&p, morsel, true, err);
    while (status == SPILL_OK && (status = next_rows(&p)) == SPILL_OK && t->rows) {
        for (size_t row = 0; row < t->rows && status == SPILL_OK; row++) {
            sw_field field = t->fields[row * t->width + t->layout->fields[*morsel->columns]];
            if (!sw_is_null_marker(sw_content_of(t, field)))
                status = fail_mismatch(&p, field, *morsel->columns);
        }
    }
    return close_parser(&p, status);
}

static spill_status convert_column(parser *p, size_t c, spill_vector out)
{
    const sw_tokenizer *t = &p->tokenizer;
    size_t place = t->layout->fields[c], bad_row = 0;
    SW_ASSERT(out.nulls);
    if (place == SW_NO_COLUMN) {
        memset(out.values, 0, t->rows * spill_kind_width(out.kind));
        memset(out.nulls, 1, t->rows);
        return SPILL_OK;
    }
    const sw_text_table *table = p->morsel->table;
    sw_conversion conversion = table->columns[c].conversion;
    bool is_specified = conversion.is_declared ||
                        (sw_is_datetime(conversion.type) ? t->layout->notation.date_format != NULL
                                                         : table->options.text.decimal_mark != 0);
    conversion.needs_sql_spelling = p->morsel->uses[c].is_printed && !is_specified;
    conversion.used = p->morsel->uses[c].parts;
    conversion.zone = table->options.zone;
    spill_status status =
        sw_convert(t, t->fields + place, t->rows, &conversion, &out, &p->strings, &bad_row);
    if (status != SPILL_BAD_DATA)
        return status;
    const sw_field *field = &t->fields[bad_row * t->width + place];
    if (conversion.needs_sql_spelling && !sw_is_nested(conversion.type) &&
        try_value(p, field, &table->columns[c].conversion) == SPILL_OK)
        return sw_text_fail_respelled(table, &p->tokenizer, *field, c);
    return fail_mismatch(p, *field, c);
}

static spill_status parse_rows(parser *p, spill_block *block, spill_error *err)
{
    const sw_text_morsel *morsel = p->morsel;
    const sw_column *columns = morsel->table->table.columns;
    for (size_t i = 0; i < morsel->count; i++)
        SPILL_TRY(spill_vector_create(p->strings.budget,
                                      sw_type_kind(columns[morsel->columns[i]].type),
                                      morsel->chunk->lines, true, &block->vectors[i], err));
    for (;; block->rows += p->tokenizer.rows) {
        SPILL_TRY(next_rows(p));
        if (!p->tokenizer.rows)
            break;
        for (size_t i = 0; i < morsel->count; i++)
            SPILL_TRY(convert_column(p, morsel->columns[i],
                                     spill_vector_view(&block->vectors[i], block->rows)));
    }
    for (size_t i = 0; i < morsel->count; i++)
        SPILL_TRY(spill_vector_seal(p->strings.budget, &block->vectors[i], block->rows, err));
    return SPILL_OK;
}

spill_status sw_text_parse(const sw_text_morsel *morsel, spill_block *block, spill_error *err)
{
    parser p;
    spill_status status = open_parser(&p, morsel, false, err);
    return close_parser(&p, status == SPILL_OK ? parse_rows(&p, block, err) : status);
}
