/* SELECT and its clauses. */
#include "sql/parser.h"

static bool parse_item(sw_parser *p, sw_ast_item *out)
{
    size_t start = p->token->place.start;
    out->expr = sw_accept(p, "*") ? sw_ast_make(p, SW_AST_STAR, start) : sw_parse_expr(p);
    if (!out->expr)
        return false;
    if (sw_sees(p, "AS (") && sw_accept(p, "AS"))
        return sw_parse_column_aliases(p, &out->column_aliases);
    if (out->expr->kind != SW_AST_STAR)
        return sw_parse_alias(p, &out->alias);
    return sw_sees(p, "EXCEPT ( SELECT") || !sw_accept(p, "EXCEPT (") ||
           sw_parse_names(p, out->expr);
}

bool sw_parse_named_windows(sw_parser *p, sw_ast_select *select)
{
    if (!sw_accept(p, "WINDOW"))
        return true;
    do {
        if (select->window_count == SW_MAX_LIST)
            return sw_sql_fail(p->sql, p->token->place,
                               "this clause names more than %d windows; shorten it", SW_MAX_LIST);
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

bool sw_parse_select_items(sw_parser *p, sw_ast_select *select)
{
    do {
        sw_ast_item *item = SW_SQL_PUSH(p->sql, select->items, select->item_count);
        if (!item || !parse_item(p, item))
            return false;
    } while (sw_accept(p, ",") && !sw_sees(p, "FROM") && !sw_sees(p, ")") &&
             p->token->kind != SW_TOKEN_END);
    return true;
}

static bool parse_items(sw_parser *p, sw_ast_select *select)
{
    if (!sw_expect(p, "SELECT") ||
        !sw_refuse(p, (const char *const[]){"DISTINCT ON (", NULL},
                   "use QUALIFY row_number() OVER (PARTITION BY ...) = 1"))
        return false;
    select->is_distinct = sw_accept(p, "DISTINCT");
    if (!sw_sees(p, "ALL ,") && !sw_sees(p, "ALL FROM"))
        sw_accept(p, "ALL");
    return sw_parse_select_items(p, select);
}

static bool parse_grouping(sw_parser *p, sw_ast_select *select)
{
    return (!sw_accept(p, "GROUP BY") || sw_parse_group_by(p, select)) &&
           parse_clause(p, "HAVING", &select->having);
}

static bool parse_input(sw_parser *p, sw_named_query *known, sw_ast_from *from)
{
    if (from->kind != SW_FROM_NOTHING)
        return !sw_sees(p, "LATERAL VIEW") || sw_parse_from_rest(p, known, from);
    return !sw_accept(p, "FROM") || sw_parse_from(p, known, from);
}

bool sw_parse_select(sw_parser *p, sw_named_query *known, sw_ast_select *out)
{
    return parse_items(p, out) && parse_input(p, known, &out->from) &&
           parse_clause(p, "WHERE", &out->where) && parse_grouping(p, out) &&
           sw_parse_named_windows(p, out) && parse_clause(p, "QUALIFY", &out->qualify) &&
           sw_parse_named_windows(p, out);
}
