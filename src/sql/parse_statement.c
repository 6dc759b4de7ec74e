/* Statements: which kind one is, INSERT, and the short ones. */
#include "sql/parser.h"

enum { MOST_TARGETS = 200 }; /* Each holds a few descriptors until all are committed. */

sw_ast_output *sw_add_output(sw_parser *p, sw_ast_statement *statement)
{
    sw_ast_output *output = SW_SQL_PUSH(p->sql, statement->outputs, statement->output_count);
    if (output)
        output->place = p->token->place;
    return output;
}

/* From after PARTITION and its parenthesis. */
static bool parse_partitions(sw_parser *p, sw_ast_output *out)
{
    do {
        sw_ast_partition *partition = SW_SQL_PUSH(p->sql, out->partitions, out->partition_count);
        if (!partition)
            return false;
        partition->place = p->token->place;
        if (!(partition->name = sw_parse_name(p, "a partition column's name")) ||
            (sw_accept(p, "=") && !(partition->value = sw_parse_expr(p))))
            return false;
    } while (sw_accept(p, ","));
    return sw_expect(p, ")");
}

static bool parse_directory(sw_parser *p, sw_ast_output *out)
{
    out->target = SW_TO_DIRECTORY;
    if (p->token->kind == SW_TOKEN_STRING)
        out->storage.location = p->token++->text;
    if (!sw_add_storage_option(p, &out->storage, "format", "hive"))
        return false;
    for (bool found = true; found;)
        if (!sw_parse_storage_clause(p, &out->storage, &found))
            return false;
    return out->storage.location || sw_unexpected(p, "the directory's path, in quotes");
}

/* From INSERT up to its query. */
static sw_ast_output *parse_target(sw_parser *p, sw_ast_statement *statement)
{
    bool overwrites = sw_accept(p, "INSERT OVERWRITE");
    if (!overwrites && !(sw_expect(p, "INSERT") && sw_expect(p, "INTO")))
        return NULL;
    bool is_directory =
        overwrites && (sw_accept(p, "LOCAL DIRECTORY") || sw_accept(p, "DIRECTORY"));
    sw_accept(p, "TABLE");
    sw_ast_output *out = sw_add_output(p, statement);
    if (!out)
        return NULL;
    statement->kind = SW_STATEMENT_INSERT;
    out->overwrites = overwrites;
    if (is_directory)
        return parse_directory(p, out) ? out : NULL;
    out->target = SW_TO_TABLE;
    bool is_parsed = sw_parse_table_name(p, "a table's name", &out->table) &&
                     (!sw_accept(p, "PARTITION (") || parse_partitions(p, out)) &&
                     sw_refuse(p, (const char *const[]){"IF NOT EXISTS", "REPLACE WHERE", NULL},
                               "use INSERT OVERWRITE with PARTITION") &&
                     ((out->by_name = sw_accept(p, "BY NAME")) || sw_sees_subquery(p) ||
                      sw_parse_column_aliases(p, &out->column_names));
    return is_parsed ? out : NULL;
}

/* From after Hive's FROM. Several INSERTs share its rows as they would those of a WITH. */
static bool parse_inserts(sw_parser *p, sw_named_query *known, const sw_ast_from *from,
                          sw_ast_statement *out)
{
    sw_named_query *common = SW_SQL_NEW(p->sql, sw_named_query);
    sw_ast_select *holder = common ? SW_SQL_NEW(p->sql, sw_ast_select) : NULL;
    if (!holder)
        return false;
    holder->from = *from;
    *common = (sw_named_query){.name = "the common FROM", .select = holder, .is_common_from = true};
    do {
        sw_ast_output *output = parse_target(p, out);
        sw_ast_select *select = output ? SW_SQL_NEW(p->sql, sw_ast_select) : NULL;
        if (!select)
            return false;
        select->from = (sw_ast_from){
            .kind = SW_FROM_SUBQUERY, .place = from->place, .subquery = holder, .named = common};
        common->uses++;
        output->select = select;
        if (!sw_parse_select(p, known, select) || !sw_parse_query_end(p, select))
            return false;
    } while (sw_sees(p, "INSERT") && out->output_count < MOST_TARGETS);
    return !sw_sees(p, "INSERT") ||
           sw_sql_fail(p->sql, p->token->place, "this statement has more than %d INSERTs; split it",
                       MOST_TARGETS);
}

/* Whether the statement's FROM comes before an INSERT, and not before a SELECT. */
static bool sees_common_from(const sw_parser *p)
{
    for (sw_parser ahead = *p; sw_sees(p, "FROM") && ahead.token->kind != SW_TOKEN_END;
         ahead.token++)
        if (sw_sees(&ahead, "INSERT INTO") || sw_sees(&ahead, "INSERT OVERWRITE"))
            return true;
    return false;
}

static bool parse_query_or_insert(sw_parser *p, sw_ast_statement *out)
{
    if (!sw_parse_with(p, &p->known))
        return false;
    sw_ast_from from = {0};
    if (sees_common_from(p))
        return sw_accept(p, "FROM") && sw_parse_from(p, p->known, &from) &&
               parse_inserts(p, p->known, &from, out);
    sw_ast_output *output = sw_sees(p, "INSERT") ? parse_target(p, out) : sw_add_output(p, out);
    return output && (output->select = sw_parse_query_body(p, p->known));
}

static bool parse_drop(sw_parser *p, sw_statement_kind kind, sw_ast_statement *out)
{
    out->kind = kind;
    out->is_conditional = sw_accept(p, "IF EXISTS");
    sw_ast_output *subject = sw_add_output(p, out);
    if (!subject || !sw_parse_table_name(p, "a name", &subject->table))
        return false;
    sw_accept(p, "PURGE");
    return true;
}

static bool parse_describe(sw_parser *p, sw_ast_statement *out)
{
    static const char *const queries[] = {"SELECT", "WITH", "FROM", "VALUES", "(", NULL};
    static const char *const noise[] = {"TABLE", "QUERY", "EXTENDED", "FORMATTED", NULL};
    while (sw_sees_any(p, noise) && p->token[1].kind != SW_TOKEN_END)
        p->token++;
    out->kind = SW_STATEMENT_DESCRIBE;
    sw_ast_output *output = sw_add_output(p, out);
    if (output && sw_sees_any(p, queries))
        return (output->select = sw_parse_query_body(p, NULL)) != NULL;
    sw_ast_select *all = output ? SW_SQL_NEW(p->sql, sw_ast_select) : NULL;
    return all && (output->select = all) && sw_parse_input(p, NULL, &all->from);
}

static bool parse_show(sw_parser *p, sw_statement_kind kind, sw_ast_statement *out)
{
    out->kind = kind;
    out->catalog = p->sql->settings.catalog;
    out->database = p->sql->settings.database;
    if (kind == SW_STATEMENT_SHOW_TABLES && (sw_accept(p, "IN") || sw_accept(p, "FROM")) &&
        !sw_parse_database_name(p, &out->catalog, &out->database))
        return false;
    bool has_pattern = sw_accept(p, "LIKE") || p->token->kind == SW_TOKEN_STRING;
    return !has_pattern || (out->value = sw_parse_string(p, "a pattern in quotes"));
}

/* A word that begins another statement shows that a semicolon is missing. */
static bool skip_rest(sw_parser *p, sw_ast_statement *out)
{
    static const char *const others[] = {"SELECT", "INSERT", "CREATE", "DROP",
                                         "ALTER",  "SET",    "USE",    NULL};
    out->kind = SW_STATEMENT_IGNORED;
    while (p->token->kind != SW_TOKEN_END && !sw_sees_any(p, others))
        p->token++;
    return true;
}

/* Partitions are found by their folders, so adding one in its usual place changes nothing. */
static bool parse_alter(sw_parser *p, sw_place start, sw_ast_statement *out)
{
    static const char *const harmless[] = {"ADD PARTITION", "ADD IF NOT EXISTS PARTITION",
                                           "RECOVER PARTITIONS", NULL};
    if (!sw_parse_dotted_name(p, "a table's name"))
        return false;
    bool is_harmless = sw_sees_any(p, harmless);
    for (sw_parser ahead = *p; ahead.token->kind != SW_TOKEN_END; ahead.token++)
        is_harmless &= !(sw_sees(&ahead, "LOCATION") && ahead.token[1].kind == SW_TOKEN_STRING);
    return is_harmless
               ? skip_rest(p, out)
               : sw_sql_fail(
                     p->sql, start,
                     "this ALTER TABLE is not supported; declare the table with CREATE TABLE, or "
                     "rewrite it with INSERT OVERWRITE") != NULL;
}

static bool refuse_statement(sw_parser *p)
{
    static const char *const changes[] = {"MERGE", "UPDATE", "DELETE", "TRUNCATE",
                                          "LOAD",  "COPY",   NULL};
    static const char *const others[] = {
        "ALTER",   "DROP DATABASE", "DROP SCHEMA", "DROP",   "SHOW",   "RESET", "DECLARE",
        "EXECUTE", "BEGIN",         "COMMIT",      "GRANT",  "REVOKE", "CALL",  "OPTIMIZE",
        "VACUUM",  "RESTORE",       "IMPORT",      "EXPORT", "SOURCE", "DFS",   NULL};
    return sw_refuse(p, changes, "rewrite the table or its partitions with INSERT OVERWRITE") &&
           sw_refuse(p, others, "remove this statement");
}

static bool parse_any(sw_parser *p, sw_ast_statement *out)
{
    static const char *const ignored[] = {"ANALYZE TABLE",
                                          "MSCK",
                                          "REPAIR TABLE",
                                          "REFRESH",
                                          "UNCACHE",
                                          "CLEAR CACHE",
                                          "COMMENT ON",
                                          "DROP TEMPORARY FUNCTION",
                                          NULL};
    sw_place start = p->token->place;
    if (sw_accept(p, "CREATE"))
        return sw_parse_create(p, out);
    if (sw_accept(p, "CACHE TABLE") || sw_accept(p, "CACHE LAZY TABLE"))
        return sw_parse_cached_view(p, out);
    if (sw_accept(p, "DROP TABLE"))
        return parse_drop(p, SW_STATEMENT_DROP_TABLE, out);
    if (sw_accept(p, "DROP VIEW"))
        return parse_drop(p, SW_STATEMENT_DROP_VIEW, out);
    if (sw_accept(p, "DESCRIBE") || sw_accept(p, "DESC"))
        return parse_describe(p, out);
    if (sw_accept(p, "SHOW TABLES"))
        return parse_show(p, SW_STATEMENT_SHOW_TABLES, out);
    if (sw_accept(p, "SHOW DATABASES") || sw_accept(p, "SHOW SCHEMAS"))
        return parse_show(p, SW_STATEMENT_SHOW_DATABASES, out);
    if (sw_accept(p, "ALTER TABLE"))
        return parse_alter(p, start, out);
    if (sw_accept(p, "USE DATABASE") || sw_accept(p, "USE SCHEMA") || sw_accept(p, "USE")) {
        out->kind = SW_STATEMENT_USE;
        return sw_parse_database_name(p, &out->catalog, &out->database);
    }
    const char *phrase = sw_sees_any(p, ignored);
    if (phrase)
        return sw_accept(p, phrase) && skip_rest(p, out);
    return refuse_statement(p) && parse_query_or_insert(p, out);
}

bool sw_parse_statement_body(sw_parser *p, sw_ast_statement *out)
{
    static const char *const levels[] = {"EXTENDED", "FORMATTED", "COST", "CODEGEN", NULL};
    if (sw_accept(p, "EXPLAIN")) {
        out->explanation = sw_accept(p, "ANALYZE") ? SW_ANALYZED : SW_EXPLAINED;
        p->token += sw_sees_any(p, levels) != NULL;
    }
    sw_place start = p->token->place;
    if (!parse_any(p, out))
        return false;
    bool has_plan = out->kind <= SW_STATEMENT_CREATE_TABLE && out->outputs->select;
    if (out->explanation && !has_plan)
        return sw_sql_fail(p->sql, start,
                           "only a query, an INSERT or CREATE TABLE AS has a plan; remove EXPLAIN");
    return p->token->kind == SW_TOKEN_END ||
           sw_unexpected(p, has_plan ? "the next clause or the end of the query" : "a semicolon");
}
