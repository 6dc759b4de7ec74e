/* The options with which each table is read, and their checks. */
#include "api/input.h"

#include "column/print.h"

#include <strings.h>

static bool has_owner(const char *entry, const char *name)
{
    size_t length = sw_table_option_owner(entry);
    return name && strlen(name) == length && strncasecmp(entry, name, length) == 0;
}

bool sw_is_option_of(const char *entry, sw_table_name name)
{
    size_t prefix = strlen("default.");
    bool has_default =
        sw_table_option_owner(entry) > prefix && strncasecmp(entry, "default.", prefix) == 0;
    return has_owner(entry, name.written) ||
           has_owner(entry + (has_default ? prefix : 0), name.qualified);
}

const char *sw_first_option_of(const spillway_query *query, sw_table_name name)
{
    for (size_t i = 0; i < query->table_options.count; i++)
        if (sw_is_option_of(query->table_options.items[i], name))
            return query->table_options.items[i];
    return NULL;
}

static spill_status set_own_options(const spillway_query *query, const sw_ast_option *written,
                                    size_t count, sw_input *input, spill_error *err)
{
    sw_input_options *own = &input->options;
    for (size_t i = 0; i < count; i++)
        SPILL_TRY(sw_set_table_option(own, written[i].name, written[i].value, err));
    for (size_t i = 0; i < query->table_options.count; i++)
        if (sw_is_option_of(query->table_options.items[i], input->place.name))
            SPILL_TRY(sw_apply_table_option(own, query->table_options.items[i], err));
    return SPILL_OK;
}

static void inherit_strings(sw_text_options *text, const sw_text_options *common)
{
    text->date_format = text->date_format ? text->date_format : common->date_format;
    text->encoding = text->encoding ? text->encoding : common->encoding;
    if (!text->null_count) {
        text->nulls = common->nulls;
        text->null_count = common->null_count;
    }
}

/* Fields go to declared columns by position, as in Spark, so a header is only a line to skip. */
static spill_status declare_columns(sw_arena *arena, sw_read_options *reading,
                                    sw_table_schema schema, bool has_format, spill_error *err)
{
    sw_column *columns = SW_NEW(arena, sw_column, schema.count, err);
    if (!columns)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < schema.count; c++) /* Text holds any value as text. */
        columns[c] = (sw_column){schema.columns[c].name, schema.columns[c].type.id == SW_NULL
                                                             ? sw_type_of(SW_VARCHAR)
                                                             : schema.columns[c].type};
    reading->declared = columns;
    reading->declared_count = schema.count;
    reading->declares_table = true;
    sw_text_options *text = &reading->text;
    if (has_format && text->has_header) {
        text->skipped_lines++;
        text->has_header = false;
        text->no_header = text->skips_lines = true;
    }
    return SPILL_OK;
}

spill_status sw_settle_options(const sw_inputs *inputs, const sw_ast_option *written, size_t count,
                               sw_input *input, spill_error *err)
{
    const sw_definition *definition = input->place.definition;
    bool stands_alone =
        input->place.source != SW_NOWHERE && count; /* A statement gave its format. */
    input->options = stands_alone ? (sw_input_options){0} : sw_input_flags(&inputs->query->input);
    SPILL_TRY(set_own_options(inputs->query, written, count, input, err));
    input->reading = inputs->reading;
    input->reading.format = input->options.format;
    input->reading.text = input->options.text;
    if (stands_alone)
        input->reading.declared_count = 0;
    else
        inherit_strings(&input->reading.text, &inputs->reading.text);
    sw_sql sql = inputs->source;
    if ((sql.text = input->options.schema)) {
        sw_column *declared = NULL;
        input->reading.declared_count = 0;
        if (!sw_parse_schema(&sql, &declared, &input->reading.declared_count))
            return sw_fail_in_option(&sql, "the table's schema");
        input->reading.declared = declared;
    }
    if (definition && definition->schema.count)
        SPILL_TRY(
            declare_columns(inputs->arena, &input->reading, definition->schema, stands_alone, err));
    if ((sql.text = input->options.sorted_by) && !sw_parse_columns(&sql, true, &input->sorted_by))
        return sw_fail_in_option(&sql, "the table's sorted-by");
    return SPILL_OK;
}

spill_status sw_fail_in_option(const sw_sql *sql, const char *option)
{
    spill_error cause = *sql->builder.err;
    return spill_fail(sql->builder.err, sql->builder.status, "%s: %s", option, cause.message);
}

bool sw_is_option_of_given_table(const spillway_query *query, const char *entry)
{
    size_t length = sw_table_option_owner(entry);
    return sw_table_stream(query, entry, length) || sw_table_path(query, entry, length) ||
           sw_first_table_path(query, entry, length) || has_owner(entry, "stdin");
}

spill_status sw_inputs_check_options(const sw_inputs *inputs, spill_error *err)
{
    const spillway_query *query = inputs->query;
    for (size_t i = 0; i < query->table_options.count; i++) {
        const char *entry = query->table_options.items[i];
        size_t length = sw_table_option_owner(entry);
        bool is_stream = sw_table_stream(query, entry, length);
        if (is_stream && strncasecmp(entry + length, ".sorted", strlen(".sorted")) != 0)
            return spill_fail(
                err, SPILL_BAD_CALL,
                "table %.*s is an Arrow stream, whose only option is sorted-by; remove %s",
                (int)length, entry, entry);
        if (!query->warehouse && !sw_is_option_of_given_table(query, entry))
            return spill_fail(err, SPILL_BAD_CALL,
                              "--table-option names the unknown table %.*s; pass --table %.*s=PATH",
                              (int)length, entry, (int)length, entry);
    }
    return SPILL_OK;
}

static bool is_as_declared(sw_type own, sw_type declared)
{
    return own.id == declared.id && own.precision == declared.precision &&
           own.scale == declared.scale &&
           (own.id != SW_TIMESTAMP || declared.unit == SW_MICROS || own.unit == declared.unit);
}

/* Parquet has its own types, which --schema may repeat but not change. `owner` is the table whose
 * own schema this is, or NULL. */
static spill_status check_declared(const sw_inputs *inputs, const sw_input *owner,
                                   const sw_column *declared, spill_error *err)
{
    const sw_table *first = NULL, *typed = NULL;
    for (size_t i = 0; i < inputs->count; i++) {
        const sw_table *table = inputs->items[i]->table;
        bool applies = owner ? inputs->items[i] == owner : !inputs->items[i]->options.schema;
        if (inputs->items[i]->place.stream || inputs->items[i]->reading.declares_table || !table ||
            !applies)
            continue;
        const sw_column *own = sw_table_column(table, declared->name);
        if (own && (table->is_detected || is_as_declared(own->type, declared->type)))
            return SPILL_OK;
        first = first ? first : table;
        typed = own ? table : typed;
    }
    sw_excerpt name = sw_excerpt_of(declared->name, strlen(declared->name));
    if (typed)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "--schema is for text, and %s has the column %s as %s; use CAST in the query",
            typed->description, name.text,
            sw_type_name(sw_table_column(typed, declared->name)->type).text);
    if (first)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "--schema names the column %s, which %s lacks%s; correct or remove it%s", name.text,
            first->description, inputs->count > 1 && !owner ? ", as does every other table" : "",
            first->is_detected ? ", or pass --no-header if the first line is a row" : "");
    return SPILL_OK;
}

spill_status sw_inputs_check_schema(const sw_inputs *inputs, bool is_lenient, spill_error *err)
{
    for (size_t i = 0; i < inputs->reading.declared_count && !is_lenient; i++)
        SPILL_TRY(check_declared(inputs, NULL, &inputs->reading.declared[i], err));
    for (size_t t = 0; t < inputs->count; t++) {
        const sw_input *input = inputs->items[t];
        for (size_t i = 0; input->options.schema && i < input->reading.declared_count; i++)
            SPILL_TRY(check_declared(inputs, input, &input->reading.declared[i], err));
    }
    return SPILL_OK;
}
