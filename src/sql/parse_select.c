/* SELECT and its clauses. */
#include "sql/parser.h"

#include <strings.h>

/* A subquery named by WITH. Later ones hide earlier ones. */
typedef struct named_query {
    const struct named_query *earlier;
    const char *name;
    sw_ast *column_aliases;
    const sw_ast_select *select;
} named_query;

static const char *const joins[] = {"JOIN",      "INNER JOIN", "CROSS JOIN", "LEFT",
                                    "RIGHT",     "FULL",       "NATURAL",    "SEMI JOIN",
                                    "ANTI JOIN", "LATERAL",    NULL};
static const char *const set_operations[] = {"UNION", "INTERSECT", "EXCEPT", "MINUS", NULL};
static const char *const reshapings[] = {"PIVOT (", "UNPIVOT (", "TABLESAMPLE (", NULL};
static const char *const clauses[] = {"FROM",  "WHERE",  "WINDOW",   "QUALIFY",       "ORDER",
                                      "LIMIT", "OFFSET", "SORT BY",  "DISTRIBUTE BY", "CLUSTER BY",
                                      "ON",    "OVER",   "GROUP BY", "HAVING",        NULL};

static const sw_ast_select *parse_select(sw_parser *p, const named_query *known);

static bool parse_alias(sw_parser *p, const char **out)
{
    if (sw_accept(p, "AS"))
        return (*out = sw_parse_name(p, "a name")) != NULL;
    if (sw_sees_name(p) && !sw_sees_any(p, clauses) && !sw_sees_any(p, joins) &&
        !sw_sees_any(p, set_operations) && !sw_sees_any(p, reshapings))
        *out = p->token++->text;
    return true;
}

/* Adds names, with commas between, to the node and takes the closing parenthesis. */
static sw_ast *parse_names(sw_parser *p, sw_ast *node)
{
    node = node ? sw_parse_arguments(p, node) : NULL;
    for (size_t i = 0; node && i < node->arg_count; i++)
        if (node->args[i]->kind != SW_AST_NAME)
            return sw_sql_fail(p->sql, node->args[i]->place, "expected a column's name");
    return node;
}

static bool parse_column_aliases(sw_parser *p, sw_ast **out)
{
    size_t start = p->token->place.start;
    return !sw_accept(p, "(") ||
           (*out = parse_names(p, sw_ast_make(p, SW_AST_STAR, start))) != NULL;
}

static bool parse_item(sw_parser *p, sw_ast_item *out)
{
    size_t start = p->token->place.start;
    out->expr = sw_accept(p, "*") ? sw_ast_make(p, SW_AST_STAR, start) : sw_parse_expr(p);
    if (!out->expr)
        return false;
    if (out->expr->kind != SW_AST_STAR)
        return parse_alias(p, &out->alias);
    return sw_sees(p, "EXCEPT ( SELECT") || !sw_accept(p, "EXCEPT (") || parse_names(p, out->expr);
}

static const sw_ast_select *parse_subquery(sw_parser *p, const named_query *known)
{
    const sw_ast_select *select = sw_descend(p) ? parse_select(p, known) : NULL;
    p->nesting--;
    return select && sw_expect(p, ")") ? select : NULL;
}

static bool parse_table_name(sw_parser *p, const named_query *known, sw_ast_from *out)
{
    out->kind = SW_FROM_NAME;
    out->name = out->alias = sw_parse_name(p, "a table's name, a quoted path or a subquery");
    while (out->name && sw_accept(p, ".")) {
        out->alias = sw_parse_name(p, "a table's name");
        char *joined =
            out->alias ? sw_sql_array(p->sql, strlen(out->name) + strlen(out->alias) + 2, 1) : NULL;
        if (joined)
            stpcpy(stpcpy(stpcpy(joined, out->name), "."), out->alias);
        out->name = joined;
    }
    while (out->name && known && strcasecmp(known->name, out->name) != 0)
        known = known->earlier;
    if (out->name && known) {
        out->kind = SW_FROM_SUBQUERY;
        out->subquery = known->select;
        out->column_aliases = known->column_aliases;
    }
    return out->name;
}

static bool parse_input(sw_parser *p, const named_query *known, sw_ast_from *out)
{
    static const char *const formats[] = {"parquet .", "csv .", "json .", NULL};
    out->place = p->token->place;
    if (!sw_refuse(p, (const char *const[]){"VALUES (", NULL}, "put the rows in a file"))
        return false;
    bool is_sparks_path = sw_sees_any(p, formats) && p->token[2].kind == SW_TOKEN_QUOTED_NAME;
    p->token += is_sparks_path ? 2 : 0;
    if (sw_accept(p, "(")) {
        out->kind = SW_FROM_SUBQUERY;
        return (out->subquery = parse_subquery(p, known)) != NULL;
    }
    if (p->token->kind == SW_TOKEN_STRING || is_sparks_path) {
        out->kind = SW_FROM_PATH;
        out->name = p->token++->text;
        return true;
    }
    if (p->token->kind == SW_TOKEN_WORD && sw_token_is(p->token + 1, "(")) {
        if (!sw_sees(p, "range"))
            return sw_sql_fail(p->sql, out->place,
                               "unknown table function %s; the only one is range", p->token->text);
        out->kind = SW_FROM_CALL;
        return (out->call = sw_parse_primary(p)) != NULL;
    }
    return parse_table_name(p, known, out);
}

static bool parse_from(sw_parser *p, const named_query *known, sw_ast_from *out)
{
    if (!parse_input(p, known, out) || !parse_alias(p, &out->alias) ||
        !parse_column_aliases(p, &out->column_aliases))
        return false;
    if (!sw_refuse(p, (const char *[]){"LATERAL VIEW", NULL}, "flatten the table first, elsewhere"))
        return false;
    if (sw_sees(p, ",") || sw_sees_any(p, joins))
        return sw_sql_fail(
            p->sql, p->token->place,
            "a join is not supported: a query reads one input; join the tables first, elsewhere");
    return sw_refuse(p, reshapings, "use WHERE, or aggregates with FILTER");
}

static bool parse_windows(sw_parser *p, sw_ast_select *select)
{
    if (!sw_accept(p, "WINDOW"))
        return true;
    do {
        sw_ast_window *window = SW_SQL_PUSH(p->sql, select->windows, select->window_count);
        if (!window || !(window->name = sw_parse_name(p, "a window's name")) ||
            !sw_expect(p, "AS") || !sw_parse_window(p, window))
            return false;
    } while (sw_accept(p, ","));
    return true;
}

static bool parse_clause(sw_parser *p, const char *keyword, sw_ast **out)
{
    return !sw_accept(p, keyword) || (*out = sw_parse_expr(p)) != NULL;
}

static bool parse_with(sw_parser *p, const named_query **known)
{
    if (!sw_refuse(p, (const char *const[]){"WITH RECURSIVE", NULL},
                   "a query reads one input, once"))
        return false;
    if (!sw_accept(p, "WITH"))
        return true;
    do {
        named_query *named = SW_SQL_NEW(p->sql, named_query);
        if (!named || !(named->name = sw_parse_name(p, "a name")) ||
            !parse_column_aliases(p, &named->column_aliases) || !sw_expect(p, "AS (") ||
            !(named->select = parse_subquery(p, *known)))
            return false;
        named->earlier = *known;
        *known = named;
    } while (sw_accept(p, ","));
    return true;
}

static bool parse_items(sw_parser *p, sw_ast_select *select)
{
    if (!sw_refuse(p, (const char *const[]){"VALUES", NULL}, "put the rows in a file") ||
        !sw_refuse(p, (const char *const[]){"INSERT", "CREATE", NULL},
                   "give the SELECT alone, and name the output with -o") ||
        !sw_expect(p, "SELECT") ||
        !sw_refuse(p, (const char *const[]){"DISTINCT ON (", NULL},
                   "use QUALIFY row_number() OVER (PARTITION BY ...) = 1"))
        return false;
    select->is_distinct = sw_accept(p, "DISTINCT");
    if (!sw_sees(p, "ALL ,") && !sw_sees(p, "ALL FROM"))
        sw_accept(p, "ALL");
    do {
        sw_ast_item *item = SW_SQL_PUSH(p->sql, select->items, select->item_count);
        if (!item || !parse_item(p, item))
            return false;
    } while (sw_accept(p, ",") && !sw_sees(p, "FROM") && !sw_sees(p, ")") &&
             p->token->kind != SW_TOKEN_END);
    return true;
}

static bool parse_grouping(sw_parser *p, sw_ast_select *select)
{
    static const char *const sets[] = {"ROLLUP (",    "CUBE (",    "GROUPING SETS",
                                       "WITH ROLLUP", "WITH CUBE", NULL};
    static const char advice[] = "run one query for each set of keys";
    if (sw_accept(p, "GROUP BY") &&
        !(sw_refuse(p, sets, advice) && sw_parse_keys(p, false, &select->group_by) &&
          sw_refuse(p, sets, advice)))
        return false;
    return parse_clause(p, "HAVING", &select->having);
}

/* All rows go to one place, so Hive's SORT BY and CLUSTER BY order them all. */
static bool parse_ordering(sw_parser *p, sw_ast_select *select)
{
    if (sw_accept(p, "DISTRIBUTE BY") && !sw_parse_keys(p, false, &(sw_ast_keys){0}))
        return false;
    bool is_ordered =
        sw_accept(p, "ORDER BY") || sw_accept(p, "SORT BY") || sw_accept(p, "CLUSTER BY");
    return !is_ordered || sw_parse_keys(p, true, &select->order_by);
}

static const sw_ast_select *parse_select(sw_parser *p, const named_query *known)
{
    sw_ast_select *select = SW_SQL_NEW(p->sql, sw_ast_select);
    bool parsed =
        select && parse_with(p, &known) && parse_items(p, select) &&
        (!sw_accept(p, "FROM") || parse_from(p, known, &select->from)) &&
        parse_clause(p, "WHERE", &select->where) && parse_grouping(p, select) &&
        parse_windows(p, select) && parse_clause(p, "QUALIFY", &select->qualify) &&
        parse_windows(p, select) && sw_refuse(p, set_operations, "a query reads one input") &&
        parse_ordering(p, select) && (select->window_count || parse_windows(p, select)) &&
        (sw_accept(p, "LIMIT ALL") || parse_clause(p, "LIMIT", &select->limit)) &&
        sw_refuse(p, (const char *const[]){"OFFSET", NULL}, "use QUALIFY with row_number()") &&
        sw_refuse(p, set_operations, "a query reads one input");
    return parsed ? select : NULL;
}

static bool start(sw_parser *p, sw_sql *sql)
{
    *p = (sw_parser){.sql = sql, .token = sw_tokenize(sql)};
    return p->token;
}

const sw_ast_select *sw_parse_query(sw_sql *sql)
{
    sw_parser p;
    const sw_ast_select *select = start(&p, sql) ? parse_select(&p, NULL) : NULL;
    if (!select)
        return NULL;
    while (sw_accept(&p, ";"))
        continue;
    return p.token->kind == SW_TOKEN_END
               ? select
               : sw_unexpected(&p, "the next clause or the end of the query");
}

bool sw_parse_schema(sw_sql *sql, sw_column **columns, size_t *count)
{
    sw_parser p;
    if (!start(&p, sql))
        return false;
    do {
        sw_column *column = SW_SQL_PUSH(sql, *columns, *count);
        if (!column || !(column->name = sw_parse_name(&p, "a column's name")) ||
            !sw_parse_type(&p, &column->type))
            return false;
    } while (sw_accept(&p, ","));
    return p.token->kind == SW_TOKEN_END || sw_unexpected(&p, "a comma");
}

bool sw_parse_columns(sw_sql *sql, bool ordered, sw_ast_keys *out)
{
    sw_parser p;
    if (!start(&p, sql) || !sw_parse_keys(&p, ordered, out))
        return false;
    for (const sw_ast_key *key = out->items; key < out->items + out->count; key++)
        if (key->expr->kind != SW_AST_NAME)
            return sw_sql_fail(sql, key->expr->place,
                               "expected a column's name; put an unusual one in backticks");
    return p.token->kind == SW_TOKEN_END || sw_unexpected(&p, "a comma");
}
