/* The errors for a value that does not fit its column's type, and for a JSON key that is not a
 * column. Where an inference pass would help, they flag the table so that the query starts again.
 * The user sees the message only if it cannot. */
#include "column/escape.h"
#include "column/print.h"
#include "format/text/shape.h"
#include "format/text/table.h"

#include <ctype.h>
#include <stdio.h>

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

spill_status sw_text_fail_late_key(sw_text_table *table, sw_tokenizer *t, sw_text key,
                                   size_t offset)
{
    sw_excerpt name = sw_excerpt_of(key.at, sw_text_length(key));
    table->has_late_key = t->is_fatal = true;
    return sw_fail_at(t, offset,
                      "key %s: the first rows lack it, and %s; add it with --schema '%s%s%s "
                      "VARCHAR', or another type",
                      name.text, why_no_restart(table), quote_for(name.text), name.text,
                      quote_for(name.text));
}

static spill_status fail_shape(sw_text_table *table, sw_tokenizer *t, sw_field field,
                               const sw_column *column, const char *place)
{
    sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
    if (table->knows_all_keys) /* Then its type holds every valid value. */
        return sw_fail_at(t, field.offset, "%s has an invalid escape; correct it", place);
    table->has_late_key = t->is_fatal = true;
    return sw_fail_at(t, field.offset,
                      "%s is not like the first rows, which made the column %s, and %s; give its "
                      "type with --schema, or keep it as JSON with --schema '%s%s%s VARCHAR'",
                      place, sw_type_name(column->type).text, why_no_restart(table),
                      quote_for(name.text), name.text, quote_for(name.text));
}

spill_status sw_text_fail_mismatch(sw_text_table *table, sw_tokenizer *t, sw_field field, size_t c)
{
    const sw_column *column = &table->table.columns[c];
    const sw_conversion *conversion = &table->columns[c].conversion;
    sw_text value = sw_content_of(t, field);
    char place[sizeof(sw_excerpt) * 2 + 64];
    sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
    snprintf(place, sizeof place, "column %zu (%s): '%s'", t->layout->fields[c] + 1, name.text,
             sw_excerpt_of(value.at, sw_text_length(value)).text);
    if (!sw_is_utf8(value) && column->type.id != SW_BINARY)
        return sw_fail_at(t, field.offset, "%s is not UTF-8; " SW_ENCODING_ADVICE, place);
    if (column->type.id == SW_VARCHAR &&
        (table->columns[c].type_is_final || conversion->is_declared))
        return sw_fail_at(t, field.offset, "%s has an invalid escape; correct it", place);
    if (sw_is_nested(column->type) && !conversion->is_declared)
        return fail_shape(table, t, field, column, place);
    sw_type_statistics found = {0};
    sw_type_statistics_add(&found, value, &t->layout->notation,
                           conversion->is_declared ? SW_ANY_VALUE : sw_kind_of_field(t, field));
    bool shows_convention =
        conversion->convention_is_open && column->type.id != SW_VARCHAR &&
        (*found.first_ambiguous.text || sw_type_statistics_needs(&found, SW_COMMA_OR_DAY_FIRST));
    if (conversion->is_declared && !shows_convention)
        return sw_fail_at(t, field.offset,
                          "%s does not fit %s; correct the value, give the column a wider type in "
                          "--schema, or set such rows aside with --rejects PATH",
                          place, sw_type_name(column->type).text);
    table->has_mismatch = t->is_fatal = true;
    if (shows_convention)
        return sw_fail_at(t, field.offset,
                          "%s is not spelled as the first rows are, and %s; pass %s", place,
                          why_no_restart(table),
                          sw_is_datetime(column->type) ? "--date-format" : "--decimal-mark");
    sw_type_statistics_merge(&found, &table->columns[c].statistics);
    const char *quote = quote_for(column->name);
    sw_convention convention = conversion->convention_is_open
                                   ? sw_type_statistics_needs(&found, SW_COMMA_OR_DAY_FIRST)
                                   : conversion->convention;
    spill_error marker = {""};
    if (sw_shape_of(value).kind != SW_FIGURE && column->type.id != SW_VARCHAR)
        spill_error_set(&marker, "--null '%s' if that marks a missing value, or ",
                        sw_excerpt_of(value.at, sw_text_length(value)).text);
    return sw_fail_at(
        t, field.offset,
        "%s is not like the first rows, which %s %s, and %s; pass %s--schema '%s%s%s %s'", place,
        column->type.id == SW_VARCHAR ? "had no value and left the column" : "made the column",
        sw_type_name(column->type).text, why_no_restart(table), marker.message, quote, name.text,
        quote, sw_type_name(sw_reading_type(&found.readings[convention])).text);
}

spill_status sw_text_fail_respelled(const sw_text_table *table, sw_tokenizer *t, sw_field field,
                                    size_t c)
{
    const sw_column *column = &table->table.columns[c];
    sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
    sw_type_text type = sw_type_name(column->type);
    sw_text value = sw_content_of(t, field);
    return sw_fail_at(t, field.offset,
                      "column %s: '%s' is read as a %s, which is spelled otherwise, and the query "
                      "uses it as text; pass --schema '`%s` VARCHAR' for the file's spelling, or "
                      "--schema '`%s` %s' for SQL's",
                      name.text, sw_excerpt_of(value.at, sw_text_length(value)).text, type.text,
                      name.text, name.text, type.text);
}
