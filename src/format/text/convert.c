/* Each common type has a quick parser for its usual spelling. Whatever that declines goes through
 * the general parsers. */
#include "format/text/convert.h"

#include "column/escape.h"
#include "column/json_value.h"
#include "column/nested_text.h"
#include "format/text/quick_parse.h"

sw_value_kind sw_kind_of_field(const sw_tokenizer *t, sw_field field)
{
    return t->layout->syntax.format != SW_JSONL  ? SW_ANY_VALUE
           : t->chunk->text[field.offset] == '"' ? SW_JSON_STRING
                                                 : SW_JSON_BARE;
}

bool sw_is_marked_null(const sw_tokenizer *t, sw_field field)
{
    sw_text value = sw_text_trim(sw_content_of(t, field));
    return sw_is_null_marker(value) || sw_is_named_null(value, &t->layout->notation);
}

static bool convert_slowly(const sw_tokenizer *t, sw_field field, const sw_conversion *conversion,
                           spill_vector *out, size_t row)
{
    const sw_notation *notation = &t->layout->notation;
    sw_type type = conversion->type;
    sw_value_kind kind = sw_kind_of_field(t, field);
    const sw_text written = sw_text_trim(sw_content_of(t, field));
    sw_text value = written;
    if (type.id != SW_NULL && (sw_is_null_marker(value) || sw_is_named_null(value, notation) ||
                               (!sw_is_numeric(type) && sw_text_is(value, "nan")))) {
        sw_exact_set(out, row, 0);
        out->nulls[row] = 1;
        return true;
    }
    sw_type_statistics statistics = {0};
    if (!conversion->is_declared || conversion->convention_is_open)
        sw_type_statistics_add(&statistics, value, notation,
                               conversion->is_declared ? SW_ANY_VALUE : kind);
    const sw_reading *reading = &statistics.readings[conversion->convention];
    if ((conversion->convention_is_open && *statistics.first_ambiguous.text) ||
        (!conversion->is_declared && !sw_reading_fits(reading, type, &conversion->reading)))
        return false;
    sw_spelling spelling;
    double special;
    if (sw_is_datetime(type) &&
        sw_respell_date(value, notation, conversion->convention, &spelling)) {
        if (spelling.guesses_century)
            return false;
        value = spelling.text;
    } else if (sw_is_numeric(type) && !sw_parse_special_float(value, &special)) {
        if (!sw_respell_number(value, notation, conversion->convention, &spelling))
            return false;
        value = spelling.text;
    }
    return (!conversion->needs_sql_spelling || sw_text_equal(value, written)) &&
           sw_parse_value(value, type, SW_REFUSE_LOSS, out, row);
}

/* `quick` is a constant, so each type gets a loop of its own. Returns the rows converted. */
SPILL_INLINE size_t convert_values(const sw_tokenizer *t, const sw_field *field, size_t rows,
                                   const sw_conversion *conversion, spill_vector out,
                                   sw_type_id quick)
{
    const char *text = t->chunk->text,
               mark = t->layout->notation.decimal_marks[conversion->convention];
    const int64_t most = quick == SW_INT ? sw_type_max(conversion->type) : 0;
    const timestamp_rules rules = {.takes_z =
                                       conversion->type.is_instant || conversion->is_declared,
                                   .takes_bare = !conversion->type.zone,
                                   .counts_nanos = sw_counts_nanos(conversion->type)};
    /* In JSON, a number in quotes is a string. */
    const char quote =
        (char)(t->layout->syntax.format == SW_JSONL && quick < SW_DATE ? 0
                                                                       : t->layout->syntax.quote);
    const bool has_named_nulls = t->layout->notation.null_count;
    for (size_t row = 0, stride = t->width; row < rows; row++, field += stride) {
        out.nulls[row] = !field->length;
        if (!field->length) {
            sw_exact_set(&out, row, 0);
            continue;
        }
        sw_text value = sw_field_content(text, *field, quote);
        size_t length = sw_text_length(value);
        bool done = has_named_nulls && sw_is_named_null(value, &t->layout->notation) ? false
                    : quick == SW_BIGINT ? quick_integer(value.at, length, &out, row)
                    : quick == SW_DOUBLE ? quick_double(value.at, length, mark, &out, row)
                    : quick == SW_DATE   ? quick_date(value.at, length, &out, row)
                    : quick == SW_TIMESTAMP
                        ? quick_timestamp(value.at, length, rules, &out, row)
                        : quick == SW_INT && quick_integer(value.at, length, &out, row) &&
                              out.ints[row] <= most && out.ints[row] >= ~most;
        spill_vector copy = out; /* So that `out` itself can stay in registers. */
        if (!done && !convert_slowly(t, *field, conversion, &copy, row))
            return row;
    }
    return rows;
}

/* BINARY is in base64, except in CSV. */
static spill_status unescape(const sw_tokenizer *t, sw_text value, bool is_binary,
                             sw_arena *strings, spill_string *out)
{
    const sw_syntax *syntax = &t->layout->syntax;
    sw_format_id format = syntax->format;
    char *plain = sw_arena_bytes(strings, sw_text_length(value), t->err);
    if (!plain)
        return SPILL_NO_MEMORY;
    if (format == SW_JSONL)
        value = (sw_text){plain, sw_undo_json_escapes(plain, value)};
    else if (syntax->quote)
        value = (sw_text){plain, sw_undo_quoting(plain, value, syntax->quote, syntax->escape)};
    else if (syntax->escape)
        value = (sw_text){plain, sw_undo_bare_escapes(plain, value, syntax->escape)};
    if (value.end && is_binary && format != SW_CSV)
        value = (sw_text){plain, sw_undo_base64(plain, value)};
    if (!value.end)
        return SPILL_BAD_DATA;
    *out = spill_string_make(value.at, sw_text_length(value));
    return SPILL_OK;
}

static spill_status convert_strings(const sw_tokenizer *t, const sw_field *field, size_t rows,
                                    bool is_binary, spill_vector out, sw_arena *strings,
                                    size_t *bad_row)
{
    const char *text = t->chunk->text;
    const sw_syntax syntax = t->layout->syntax;
    bool is_hive = syntax.format == SW_HIVE, is_encoded = is_binary && syntax.format != SW_CSV;
    bool checks_utf8 = !is_binary && !t->is_utf8, escapes_all = sw_bare_escape(&syntax);
    for (size_t row = 0, stride = t->width, null_offset = sw_null_field(t).offset; row < rows;
         row++, field += stride) {
        sw_text value = sw_field_content(text, *field, syntax.quote);
        size_t length = sw_text_length(value);
        out.nulls[row] = !field->length && (!is_hive || field->offset == null_offset);
        out.strings[row] = spill_string_make_padded(value.at, length);
        spill_status status = checks_utf8 && !sw_is_utf8(value) ? SPILL_BAD_DATA : SPILL_OK;
        bool has_escapes = (length < field->length || escapes_all) &&
                           ((syntax.doubles_quotes && memchr(value.at, syntax.quote, length)) ||
                            (syntax.escape && memchr(value.at, syntax.escape, length)));
        if (status == SPILL_OK && (is_encoded || has_escapes))
            status = unescape(t, value, is_binary, strings, &out.strings[row]);
        if (status != SPILL_OK) {
            *bad_row = row;
            return status;
        }
    }
    return SPILL_OK;
}

/* Outside JSON Lines and Hive text, a nested value is a string of JSON. */
static spill_status pack_field(const sw_tokenizer *t, const sw_field *field,
                               const sw_conversion *conversion, sw_arena *strings, sw_packer *out)
{
    const sw_syntax *syntax = &t->layout->syntax;
    sw_text text = sw_field_content(t->chunk->text, *field, 0);
    if (conversion->type.id == SW_UUID)
        return sw_pack_parsed(out, conversion->type, sw_content_of(t, *field), SW_REFUSE_LOSS)
                   ? SPILL_OK
                   : SPILL_BAD_DATA;
    if (syntax->format == SW_HIVE) {
        sw_put_byte(out, SW_NESTED_TAG);
        SPILL_TRY(sw_read_hive_text(out, conversion->type, text, syntax->escape, conversion->zone));
        sw_put_byte(out, SW_END_TAG);
        return SPILL_OK;
    }
    if (syntax->format != SW_JSONL) {
        sw_value value = {.wide = 0, .is_null = true};
        size_t bad_row;
        SPILL_TRY(convert_strings(t, field, 1, false, sw_value_view(&value, conversion->type),
                                  strings, &bad_row));
        size_t length = value.string.length;
        char *copy = sw_arena_bytes(strings, length + 1 + SPILL_PADDING, t->err);
        if (!copy)
            return SPILL_NO_MEMORY;
        text = sw_json_document(memcpy(copy, spill_string_data(&value.string), length), length);
        if (!text.end || sw_json_skip_spaces(text.end) != copy + length)
            return SPILL_BAD_DATA;
    }
    sw_json_rules rules = {conversion->is_declared ? SW_JSON_DECLARED : SW_JSON_DETECTED,
                           .zone = conversion->zone};
    return sw_pack_json(out, conversion->type, conversion->used, text, &rules);
}

static spill_status convert_packed(const sw_tokenizer *t, const sw_field *field,
                                   const sw_conversion *conversion, sw_packer *packer,
                                   spill_vector out, sw_arena *strings)
{
    bool is_hive_list = t->layout->syntax.format == SW_HIVE && sw_is_nested(conversion->type);
    *out.strings = (spill_string){0};
    *out.nulls = is_hive_list ? !field->length && field->offset == sw_null_field(t).offset
                              : !field->length || sw_is_marked_null(t, *field);
    if (*out.nulls)
        return SPILL_OK;
    packer->bytes.size = 0;
    SPILL_TRY(pack_field(t, field, conversion, strings, packer));
    sw_text item = sw_packed_from(packer, 0);
    char *kept =
        packer->has_failed ? NULL : sw_arena_text(strings, item.at, sw_text_length(item), t->err);
    return kept && sw_unpack_into((sw_text){kept, kept + sw_text_length(item)}, strings, &out, 0,
                                  t->err)
               ? SPILL_OK
               : SPILL_NO_MEMORY;
}

spill_status sw_convert(const sw_tokenizer *t, const sw_field *fields, size_t rows,
                        const sw_conversion *conversion, spill_vector *out, sw_arena *strings,
                        size_t *bad_row)
{
    sw_type type = conversion->type;
    SW_ASSERT(out->nulls && out->kind == sw_type_kind(type));
    bool has_standard_dates = !t->layout->notation.date_format;
    if (sw_is_nested(type) || type.id == SW_UUID) {
        sw_packer packer = sw_packer_of(strings->budget, t->err);
        spill_status status = SPILL_OK;
        for (size_t row = 0; row < rows && status == SPILL_OK; row++) {
            *bad_row = row;
            status = convert_packed(t, fields + row * t->width, conversion, &packer,
                                    spill_vector_view(out, row), strings);
        }
        spill_buffer_release(packer.bytes.buffer);
        return status;
    }
    if (out->kind == SPILL_STRING)
        return convert_strings(t, fields, rows, type.id == SW_BINARY, *out, strings, bad_row);
    if (type.id == SW_BIGINT)
        *bad_row = convert_values(t, fields, rows, conversion, *out, SW_BIGINT);
    else if (sw_is_integer(type))
        *bad_row = convert_values(t, fields, rows, conversion, *out, SW_INT);
    else if (type.id == SW_DOUBLE &&
             (!conversion->needs_sql_spelling ||
              t->layout->notation.decimal_marks[conversion->convention] == '.'))
        *bad_row = convert_values(t, fields, rows, conversion, *out, SW_DOUBLE);
    else if (type.id == SW_DATE && has_standard_dates)
        *bad_row = convert_values(t, fields, rows, conversion, *out, SW_DATE);
    else if (type.id == SW_TIMESTAMP && has_standard_dates && sw_timestamp_step(type) == 1)
        *bad_row = convert_values(t, fields, rows, conversion, *out, SW_TIMESTAMP);
    else
        *bad_row = convert_values(t, fields, rows, conversion, *out, SW_NULL);
    return *bad_row < rows ? SPILL_BAD_DATA : SPILL_OK;
}
