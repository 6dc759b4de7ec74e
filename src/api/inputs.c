#include "api/inputs.h"

#include "column/print.h"
#include "files/input.h"
#include "files/overlap.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that is named by itself stays open, so that replacing it cannot disturb the run. Beyond
 * this many tables it is opened again for each scan, to stay within the limit on descriptors. */
enum { MOST_KEPT_OPEN = 16 };

struct sw_input {
    sw_table *table;
    const sw_named_stream *stream; /* NULL for files. */
    const char *path;
    sw_listing listing;
    struct stat pipe; /* If it is one; otherwise zero. */

    const void *first_option; /* Of its own, which tells it from other uses of the path; or NULL. */
    sw_input_options options;
    sw_read_options reading;
    sw_ast_keys sorted_by;
};

/* `-` and /dev/stdin are one pipe. Opened twice, each table would get some of its rows. */
static struct stat pipe_at(const char *path)
{
    struct stat found;
    bool exists = (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &found) : stat(path, &found)) == 0;
    return exists && !S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode) ? found : (struct stat){0};
}

static bool is_same(const sw_input *a, const sw_input *b)
{
    if (a->stream || b->stream)
        return a->stream == b->stream;
    return strcmp(a->path, b->path) == 0 || (a->pipe.st_mode && a->pipe.st_dev == b->pipe.st_dev &&
                                             a->pipe.st_ino == b->pipe.st_ino);
}

static spill_status open_files(sw_inputs *inputs, sw_input *input, spill_error *err)
{
    SPILL_TRY(sw_refuse_url(input->path, err));
    SPILL_TRY(sw_outputs_check_input(inputs->outputs, input->path, err));
    SPILL_TRY(
        sw_list_files(inputs->arena, input->path, &inputs->query->cancelled, &input->listing, err));
    SPILL_TRY(sw_outputs_check_files(inputs->outputs, &input->listing, err));
    return sw_input_open(inputs->arena, input->path, &input->listing, input->reading,
                         inputs->count <= MOST_KEPT_OPEN, &input->table, err);
}

static spill_status open_stream(sw_inputs *inputs, sw_named_stream *named, sw_table **out,
                                spill_error *err)
{
    if (!named->stream.release)
        return spill_fail(err, SPILL_BAD_CALL,
                          "an earlier run has read the stream of table %s; add a new one",
                          named->name);
    return sw_arrow_open(inputs->arena, named->name, &named->stream, inputs->numbering, out, err);
}

static const char *without_scheme(const char *path)
{
    static const char local[] = "file://";
    size_t length = strlen(local);
    return strncmp(path, local, length) == 0 && path[length] == '/' ? path + length : path;
}

static bool is_option_of(const char *entry, const char *name)
{
    size_t length = sw_table_option_owner(entry);
    return strlen(name) == length && strncasecmp(entry, name, length) == 0;
}

static const void *first_option(const spillway_query *query, const sw_ast_from *from)
{
    for (size_t i = 0; from->kind == SW_FROM_NAME && i < query->table_options.count; i++)
        if (is_option_of(query->table_options.items[i], from->name))
            return query->table_options.items[i];
    return from->options;
}

static spill_status set_own_options(const spillway_query *query, const sw_ast_from *from,
                                    sw_input_options *own, spill_error *err)
{
    *own = sw_input_flags(&query->input);
    for (size_t i = 0; from->kind == SW_FROM_NAME && i < query->table_options.count; i++)
        if (is_option_of(query->table_options.items[i], from->name))
            SPILL_TRY(sw_apply_table_option(own, query->table_options.items[i], err));
    for (size_t i = 0; i < from->option_count; i++)
        SPILL_TRY(sw_set_table_option(own, from->options[i].name, from->options[i].value, err));
    return SPILL_OK;
}

/* The query's options hold wherever the table's own say nothing. */
static spill_status settle_options(const sw_inputs *inputs, const sw_ast_from *from,
                                   sw_input *input, spill_error *err)
{
    SPILL_TRY(set_own_options(inputs->query, from, &input->options, err));
    const sw_text_options *common = &inputs->reading.text;
    input->reading = inputs->reading;
    input->reading.format = input->options.format;
    sw_text_options *text = &input->reading.text;
    *text = input->options.text;
    text->date_format = text->date_format ? text->date_format : common->date_format;
    text->encoding = text->encoding ? text->encoding : common->encoding;
    if (!text->null_count) {
        text->nulls = common->nulls;
        text->null_count = common->null_count;
    }
    sw_sql sql = inputs->source;
    if ((sql.text = input->options.schema)) {
        sw_column *declared = NULL;
        input->reading.declared_count = 0;
        if (!sw_parse_schema(&sql, &declared, &input->reading.declared_count))
            return sw_fail_in_option(&sql, "the table's schema");
        input->reading.declared = declared;
    }
    if ((sql.text = input->options.sorted_by) && !sw_parse_columns(&sql, true, &input->sorted_by))
        return sw_fail_in_option(&sql, "the table's sorted-by");
    return SPILL_OK;
}

spill_status sw_fail_in_option(const sw_sql *sql, const char *option)
{
    spill_error cause = *sql->builder.err;
    return spill_fail(sql->builder.err, sql->builder.status, "%s: %s", option, cause.message);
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
        if (!is_stream && !sw_table_path(query, entry, length) && !is_option_of(entry, "stdin"))
            return spill_fail(err, SPILL_BAD_CALL,
                              "--table-option names the unknown table %.*s; pass --table %.*s=PATH",
                              (int)length, entry, (int)length, entry);
    }
    return SPILL_OK;
}

spill_status sw_inputs_open(sw_inputs *inputs, const sw_ast_from *from, sw_opened_table *out,
                            spill_error *err)
{
    const char *name = from->name;
    bool is_path = from->kind == SW_FROM_PATH;
    size_t length = strlen(name);
    const char *path = is_path ? name : sw_table_path(inputs->query, name, length);
    sw_named_stream *named = is_path ? NULL : sw_table_stream(inputs->query, name, length);
    if (!path && strcasecmp(name, "stdin") == 0)
        path = "-";
    if ((!path && !named) ||
        (inputs->query->tuning.refuses_paths && (is_path || (path && *path == '-'))))
        return spill_fail(
            err, SPILL_BAD_CALL,
            "unknown table %s; pass --table %s=PATH, or write a path in single quotes", name, name);
    sw_input wanted = {.stream = named, .first_option = first_option(inputs->query, from)};
    if (!named) {
        wanted.path = without_scheme(path);
        wanted.pipe = pipe_at(wanted.path);
    }
    for (size_t i = 0; i < inputs->count; i++) {
        const sw_input *known = inputs->items[i];
        if (!known->table || !is_same(known, &wanted))
            continue;
        *out = (sw_opened_table){known->table, known->sorted_by};
        if (known->first_option == wanted.first_option)
            return SPILL_OK;
        if (known->table->is_stream || strcmp(known->path, "-") == 0)
            return spill_fail(err, SPILL_BAD_CALL,
                              "%s can be read only once, and so in only one way; read it in a "
                              "WITH, and use that twice",
                              known->table->description);
    }
    sw_input *input = SW_NEW(inputs->arena, sw_input, 1, err);
    sw_input **added = input ? SW_PUSH(inputs->arena, inputs->items, inputs->count, err) : NULL;
    if (!added)
        return SPILL_NO_MEMORY;
    *(*added = input) = wanted;
    SPILL_TRY(settle_options(inputs, from, input, err));
    SPILL_TRY(named ? open_stream(inputs, named, &input->table, err)
                    : open_files(inputs, input, err));
    *out = (sw_opened_table){input->table, input->sorted_by};
    return SPILL_OK;
}

size_t sw_inputs_stream_number(const sw_inputs *inputs, const sw_table *table)
{
    size_t i = 0;
    while (inputs->items[i]->table != table)
        i++;
    return (size_t)(inputs->items[i]->stream - inputs->query->streams);
}

void sw_inputs_close(sw_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i]->table)
            inputs->items[i]->table->destroy(inputs->items[i]->table);
        sw_free_input_options(&inputs->items[i]->options);
    }
    inputs->count = 0;
}

spill_status sw_inputs_expect(sw_inputs *inputs, sw_unknown_column column, bool *added,
                              spill_error *err)
{
    *added = false;
    for (size_t i = 0; i < inputs->count; i++) {
        sw_table *table = inputs->items[i]->table;
        bool expects = false;
        if (table && table->expect && (!column.table || column.table == table))
            SPILL_TRY(table->expect(table, column.name, &expects, err));
        *added |= expects;
    }
    return SPILL_OK;
}

static const sw_column *column_named(const sw_table *table, const char *name)
{
    for (size_t c = 0; c < table->column_count; c++)
        if (strcasecmp(table->columns[c].name, name) == 0)
            return &table->columns[c];
    return NULL;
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
        if (inputs->items[i]->stream || !table || !applies)
            continue;
        const sw_column *own = column_named(table, declared->name);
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
            sw_type_name(column_named(typed, declared->name)->type).text);
    if (first)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "--schema names the column %s, which %s lacks%s; correct or remove it%s", name.text,
            first->description, inputs->count > 1 && !owner ? ", as does every other table" : "",
            first->is_detected ? ", or pass --no-header if the first line is a row" : "");
    return SPILL_OK;
}

spill_status sw_inputs_check_schema(const sw_inputs *inputs, spill_error *err)
{
    for (size_t i = 0; i < inputs->reading.declared_count; i++)
        SPILL_TRY(check_declared(inputs, NULL, &inputs->reading.declared[i], err));
    for (size_t t = 0; t < inputs->count; t++) {
        const sw_input *input = inputs->items[t];
        for (size_t i = 0; input->options.schema && i < input->reading.declared_count; i++)
            SPILL_TRY(check_declared(inputs, input, &input->reading.declared[i], err));
    }
    return SPILL_OK;
}
