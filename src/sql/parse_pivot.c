/* PIVOT and UNPIVOT:
 *
 *     PIVOT (aggregate [[AS] name], ... FOR columns IN (values [[AS] name], ...))
 *     UNPIVOT [INCLUDE NULLS | EXCLUDE NULLS] (names FOR name IN (columns [[AS] name], ...))
 *
 * Several columns, values or names stand in parentheses. */
#include "sql/parser.h"

/* One expression becomes a list of one. */
static sw_ast *parse_list(sw_parser *p, sw_ast *(*parse)(sw_parser *))
{
    sw_ast *node = parse(p);
    return !node || node->kind == SW_AST_ROW
               ? node
               : sw_ast_add(p, sw_ast_make(p, SW_AST_ROW, node->place.start), node);
}

static sw_ast *parse_names(sw_parser *p)
{
    return sw_require_names(p, parse_list(p, sw_parse_primary));
}

static sw_ast *parse_values(sw_parser *p)
{
    return parse_list(p, sw_parse_expr);
}

static bool parse_items(sw_parser *p, sw_ast *(*parse)(sw_parser *), sw_ast_item **items,
                        size_t *count)
{
    do {
        if (*count == SW_MAX_LIST)
            return sw_sql_fail(p->sql, p->token->place,
                               "this list has more than %d members; shorten it", SW_MAX_LIST);
        sw_ast_item *item = SW_SQL_PUSH(p->sql, *items, *count);
        if (!item || !(item->expr = parse(p)) ||
            (!sw_sees(p, "FOR") && !sw_parse_alias(p, &item->alias)))
            return false;
    } while (sw_accept(p, ","));
    return true;
}

bool sw_parse_pivot(sw_parser *p, sw_ast_from *out)
{
    sw_ast_pivot *pivot = out->pivot = SW_SQL_NEW(p->sql, sw_ast_pivot);
    if (!pivot)
        return false;
    bool is_pivot = sw_token_is(p->token++, "PIVOT");
    out->kind = is_pivot ? SW_FROM_PIVOT : SW_FROM_UNPIVOT;
    pivot->includes_nulls = !sw_accept(p, "EXCLUDE NULLS") && sw_accept(p, "INCLUDE NULLS");
    if (!sw_expect(p, "(") ||
        !(is_pivot ? parse_items(p, sw_parse_expr, &pivot->aggregates, &pivot->aggregate_count)
                   : (pivot->value_names = parse_names(p)) != NULL) ||
        !sw_expect(p, "FOR") || !(pivot->columns = parse_names(p)) || !sw_expect(p, "IN ("))
        return false;
    if (sw_sees(p, "SELECT") || sw_sees(p, "ANY )"))
        return sw_sql_fail(p->sql, p->token->place,
                           "the columns must be known before any row is read; list the values");
    return parse_items(p, is_pivot ? parse_values : parse_names, &pivot->members,
                       &pivot->member_count) &&
           sw_expect(p, ")") && sw_expect(p, ")");
}
