/* The clauses that say how a table is stored. Hive's and Spark's all become options of read_files.
 */
#include "sql/parser.h"

#include <strings.h>

bool sw_add_storage_option(sw_parser *p, sw_ast_storage *storage, const char *name,
                           const char *value)
{
    sw_ast_option *option =
        value ? SW_SQL_PUSH(p->sql, storage->options, storage->option_count) : NULL;
    if (option)
        *option = (sw_ast_option){name, value};
    return option;
}

/* `name` is a word such as PARQUET, or the name of a class of Java. */
static bool set_format(sw_parser *p, sw_ast_storage *out, const char *name)
{
    static const struct {
        const char *word, *class_part, *format;
    } formats[] = {{"parquet", "parquet", "parquet"},   {"json", "JsonSerDe", "jsonl"},
                   {"jsonfile", NULL, "jsonl"},         {"textfile", "LazySimpleSerDe", "hive"},
                   {"hive", "TextInputFormat", "hive"}, {"csv", NULL, "csv"}};
    if (name && strcasecmp(name, "delta") == 0) {
        out->read_only_because = "Delta Lake tables are only read; use PARQUET for a new one";
        return out->is_delta = true;
    }
    for (size_t i = 0; name && i < SPILL_COUNT(formats); i++) {
        const char *part = formats[i].class_part, *format = formats[i].format;
        if (strcasecmp(name, formats[i].word) != 0 && !(part && strcasestr(name, part)))
            continue;
        /* A text file holds whatever an earlier SERDE has said. */
        if (strcmp(format, "hive") == 0 && out->option_count)
            return true;
        return sw_add_storage_option(p, out, "format", format) &&
               (strcmp(format, "csv") != 0 || /* Spark's defaults. */
                (sw_add_storage_option(p, out, "delimiter", ",") &&
                 sw_add_storage_option(p, out, "header", "false") &&
                 sw_add_storage_option(p, out, "escape", "\\")));
    }
    return name &&
           sw_sql_fail(p->sql, p->token[-1].place,
                       "the format %s is not supported; use PARQUET, CSV, JSON or TEXTFILE", name);
}

static bool is(const char *key, const char *name)
{
    return strcasecmp(key, name) == 0;
}

/* Most properties only describe a table, but these decide what its rows are. */
static bool take_property(sw_parser *p, sw_ast_storage *out, const char *key, const char *value)
{
    static const char *const options[][2] = {{"field.delim", "delimiter"},
                                             {"escape.delim", "escape"},
                                             {"serialization.null.format", "null"},
                                             {"serialization.encoding", "encoding"},
                                             {"skip.header.line.count", "skip-lines"}};
    for (size_t i = 0; i < SPILL_COUNT(options); i++)
        if (is(key, options[i][0]))
            return sw_add_storage_option(p, out, options[i][1], value);
    out->is_external |= is(key, "external") && is(value, "true");
    out->has_own_separators |=
        ((is(key, "collection.delim") || is(key, "colelction.delim")) && !is(value, "\x02")) ||
        (is(key, "mapkey.delim") && !is(value, "\x03"));
    bool is_refused = (is(key, "skip.footer.line.count") && !is(value, "0")) ||
                      (is(key, "line.delim") && !is(value, "\n")) ||
                      (is(key, "parquet.column.index.access") && is(value, "true")) ||
                      is(key, "timestamp.formats") ||
                      strncasecmp(key, "mapping.", strlen("mapping.")) == 0;
    return !is_refused ||
           sw_sql_fail(p->sql, p->token[-1].place,
                       "this value of %s is not supported; rewrite the files without it", key);
}

static bool take_option(sw_parser *p, sw_ast_storage *out, const char *key, const char *value)
{
    static const char *const tuning[] = {
        "compression",       "codec",        "multiLine",           "mode",
        "maxRecordsPerFile", "storageLevel", "serialization.format"};
    for (size_t i = 0; i < SPILL_COUNT(tuning); i++)
        if (is(key, tuning[i]))
            return true;
    if (is(key, "path"))
        return (out->location = value) != NULL;
    if (is(key, "fileFormat"))
        return set_format(p, out, value);
    if (is(key, "fieldDelim"))
        key = "delimiter";
    if (is(key, "header"))
        value = is(value, "true") ? "true" : is(value, "false") ? "false" : value;
    return strchr(key, '.') ? take_property(p, out, key, value)
                            : sw_add_storage_option(p, out, key, value);
}

/* From after the opening parenthesis: keys and values, perhaps with = between. */
static bool parse_pairs(sw_parser *p, sw_ast_storage *out,
                        bool (*take)(sw_parser *, sw_ast_storage *, const char *, const char *))
{
    do {
        const char *key =
            p->token->kind == SW_TOKEN_STRING ? p->token++->text : sw_parse_dotted_name(p, "a key");
        if (!key)
            return false;
        sw_accept(p, "=");
        if (p->token->kind == SW_TOKEN_END || p->token->kind == SW_TOKEN_SYMBOL)
            return sw_unexpected(p, "a value");
        if (!take(p, out, key, p->token++->text))
            return false;
    } while (sw_accept(p, ","));
    return sw_expect(p, ")");
}

static bool parse_delimited(sw_parser *p, sw_ast_storage *out)
{
    static const char *const clauses[][2] = {{"FIELDS TERMINATED BY", "field.delim"},
                                             {"ESCAPED BY", "escape.delim"},
                                             {"COLLECTION ITEMS TERMINATED BY", "collection.delim"},
                                             {"MAP KEYS TERMINATED BY", "mapkey.delim"},
                                             {"LINES TERMINATED BY", "line.delim"},
                                             {"NULL DEFINED AS", "serialization.null.format"}};
    if (!sw_add_storage_option(p, out, "format", "hive"))
        return false;
    for (size_t i = 0; i < SPILL_COUNT(clauses); i++) {
        if (!sw_accept(p, clauses[i][0]))
            continue;
        const char *value = sw_parse_string(p, "a string");
        if (!value || !take_property(p, out, clauses[i][1], value))
            return false;
    }
    return true;
}

static bool parse_stored_as(sw_parser *p, sw_ast_storage *out)
{
    if (!sw_accept(p, "INPUTFORMAT"))
        return set_format(p, out, sw_parse_name(p, "a format"));
    return set_format(p, out, sw_parse_string(p, "a class's name")) &&
           sw_expect(p, "OUTPUTFORMAT") && sw_parse_string(p, "a class's name");
}

/* From after CLUSTERED BY. Buckets do not change a table's rows, but its readers rely on them. */
static bool parse_buckets(sw_parser *p, sw_ast_storage *out)
{
    out->read_only_because = "it has buckets; remove CLUSTERED BY";
    while (p->token->kind != SW_TOKEN_END && !sw_sees(p, "BUCKETS"))
        p->token++;
    return sw_expect(p, "BUCKETS");
}

bool sw_parse_storage_clause(sw_parser *p, sw_ast_storage *out, bool *found)
{
    *found = true;
    if (sw_accept(p, "USING"))
        return set_format(p, out, sw_parse_dotted_name(p, "a format"));
    if (sw_accept(p, "STORED AS"))
        return parse_stored_as(p, out);
    if (sw_accept(p, "ROW FORMAT DELIMITED"))
        return parse_delimited(p, out);
    if (sw_accept(p, "ROW FORMAT SERDE"))
        return set_format(p, out, sw_parse_string(p, "a class's name"));
    if (sw_accept(p, "LOCATION"))
        return (out->location = sw_parse_string(p, "a path in quotes")) != NULL;
    if (sw_accept(p, "OPTIONS ("))
        return parse_pairs(p, out, take_option);
    if (sw_accept(p, "TBLPROPERTIES (") || sw_accept(p, "WITH SERDEPROPERTIES (") ||
        sw_accept(p, "WITH DBPROPERTIES ("))
        return parse_pairs(p, out, take_property);
    if (sw_accept(p, "CLUSTERED BY"))
        return parse_buckets(p, out);
    *found = false;
    return sw_refuse(p, (const char *const[]){"STORED BY", "SKEWED BY", "CLUSTER BY (", NULL},
                     "remove that clause");
}
