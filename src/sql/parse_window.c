/* Sort keys, and what stands after OVER. */
#include "sql/parser.h"

static bool add_key(sw_parser *p, sw_ast_key key, sw_ast_keys *out)
{
    if (out->count == SW_MAX_LIST)
        return sw_sql_fail(p->sql, key.expr->place, "this list has more than %d keys; shorten it",
                           SW_MAX_LIST);
    if (key.expr->untyped_text || (key.expr->is_variable && key.expr->type.id == SW_VARCHAR))
        return sw_sql_fail(p->sql, key.expr->place,
                           "a variable is one value, never a column's name or position, so as a "
                           "key it would do nothing; write the key in the query");
    sw_prefer_name(key.expr);
    sw_ast_key *added = SW_SQL_PUSH(p->sql, out->items, out->count);
    if (added)
        *added = key;
    return added;
}

/* Several in parentheses share what follows them. */
bool sw_parse_key(sw_parser *p, bool ordered, sw_ast_keys *out)
{
    sw_ast *written = sw_parse_expr(p);
    if (!written)
        return false;
    sw_ast_key key = {.descending = ordered && !sw_accept(p, "ASC") && sw_accept(p, "DESC")};
    if (ordered && sw_accept(p, "NULLS FIRST"))
        key.nulls = SW_NULLS_FIRST;
    else if (ordered && sw_accept(p, "NULLS LAST"))
        key.nulls = SW_NULLS_LAST;
    bool is_list = written->kind == SW_AST_ROW;
    for (size_t i = 0; i < (is_list ? written->arg_count : 1); i++) {
        key.expr = is_list ? written->args[i] : written;
        if (!add_key(p, key, out))
            return false;
    }
    return true;
}

bool sw_parse_keys(sw_parser *p, bool ordered, sw_ast_keys *out)
{
    do {
        if (!sw_parse_key(p, ordered, out))
            return false;
    } while (sw_accept(p, ","));
    return true;
}

bool sw_accept_partitioning(sw_parser *p)
{
    return sw_accept(p, "PARTITION BY") || sw_accept(p, "DISTRIBUTE BY") ||
           sw_accept(p, "CLUSTER BY");
}

static bool parse_bound(sw_parser *p, bool is_end, sw_ast_bound *out)
{
    out->kind = SW_CURRENT_ROW;
    if (sw_accept(p, "CURRENT ROW"))
        return true;
    out->kind = SW_UNBOUNDED;
    if (sw_accept(p, "UNBOUNDED"))
        return sw_expect(p, is_end ? "FOLLOWING" : "PRECEDING");
    out->kind = SW_OFFSET;
    out->offset = sw_parse_expr(p);
    if (!out->offset)
        return false;
    out->preceding = sw_accept(p, "PRECEDING");
    return out->preceding || sw_accept(p, "FOLLOWING") ||
           sw_unexpected(p, "PRECEDING or FOLLOWING");
}

static bool parse_exclusion(sw_parser *p, sw_exclusion *out)
{
    static const char *const exclusions[] = {"NO OTHERS", "CURRENT ROW", "GROUP", "TIES"};
    for (*out = 0; *out < SPILL_COUNT(exclusions); ++*out)
        if (sw_accept(p, exclusions[*out]))
            return true;
    return sw_unexpected(p, "CURRENT ROW, GROUP, TIES or NO OTHERS");
}

static bool parse_frame(sw_parser *p, sw_ast_window *out)
{
    out->unit = sw_sees(p, "ROWS") ? SW_ROWS : sw_sees(p, "GROUPS") ? SW_GROUPS : SW_RANGE;
    out->has_frame = sw_accept(p, "ROWS") || sw_accept(p, "RANGE") || sw_accept(p, "GROUPS");
    if (!out->has_frame)
        return true;
    bool between = sw_accept(p, "BETWEEN");
    out->end.kind = SW_CURRENT_ROW;
    if (!parse_bound(p, false, &out->start) ||
        (between && !(sw_expect(p, "AND") && parse_bound(p, true, &out->end))))
        return false;
    return !sw_accept(p, "EXCLUDE") || parse_exclusion(p, &out->exclusion);
}

bool sw_parse_window(sw_parser *p, sw_ast_window *out)
{
    static const char *const clauses[] = {"PARTITION", "DISTRIBUTE BY", "CLUSTER BY",
                                          "ORDER",     "SORT BY",       "ROWS",
                                          "RANGE",     "GROUPS",        NULL};
    out->place = p->token->place;
    if (!sw_accept(p, "(")) {
        out->base = sw_parse_name(p, "( or a window's name");
        return out->base;
    }
    if (sw_sees_name(p) && !sw_sees_any(p, clauses))
        out->base = sw_name_in(p->token++);
    if (sw_accept_partitioning(p) && !sw_parse_keys(p, false, &out->partition_by))
        return false;
    if ((sw_accept(p, "ORDER BY") || sw_accept(p, "SORT BY")) &&
        !sw_parse_keys(p, true, &out->order_by))
        return false;
    return parse_frame(p, out) &&
           (sw_accept(p, ")") ||
            sw_unexpected(p, out->has_frame ? ")"
                                            : "PARTITION BY, ORDER BY, ROWS, RANGE, GROUPS or )"));
}
