/* A query around its SELECTs: WITH, set operations, ORDER BY, LIMIT and OFFSET. Such an operation,
 * VALUES or a query in parentheses becomes the input of a SELECT without a list, which takes the
 * clauses that follow. */
#include "sql/parser.h"

/* A query in further parentheses is followed by what only a query can be. */
bool sw_sees_subquery(const sw_parser *p)
{
    static const char *const followers[] = {
        ")", "ORDER BY", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY", "LIMIT", "OFFSET", NULL};
    sw_parser ahead = *p;
    size_t open = 0;
    while (sw_accept(&ahead, "("))
        open++;
    if (!open || !(sw_sees(&ahead, "SELECT") || sw_sees(&ahead, "WITH") ||
                   sw_sees(&ahead, "FROM") || sw_sees_values(&ahead)))
        return false;
    for (size_t depth = open; open > 1 && ahead.token->kind != SW_TOKEN_END;) {
        depth += (size_t)sw_sees(&ahead, "(") - (size_t)sw_sees(&ahead, ")");
        ahead.token++;
        if (depth < open && !sw_sees_any(&ahead, followers) &&
            !sw_sees_any(&ahead, sw_set_operations))
            return false;
        open = spill_min(open, depth);
    }
    return true;
}

const sw_ast_select *sw_parse_subquery(sw_parser *p, sw_named_query *known)
{
    const sw_ast_select *select = sw_descend(p) ? sw_parse_query_body(p, known) : NULL;
    p->nesting--;
    return select && sw_expect(p, ")") ? select : NULL;
}

bool sw_parse_with(sw_parser *p, sw_named_query **known)
{
    if (!sw_refuse(p, (const char *const[]){"WITH RECURSIVE", NULL},
                   "write the steps out, with UNION ALL"))
        return false;
    if (!sw_accept(p, "WITH"))
        return true;
    do {
        sw_named_query *named = SW_SQL_NEW(p->sql, sw_named_query);
        if (!named || !(named->name = sw_parse_name(p, "a name")) ||
            (!sw_sees_subquery(p) && !sw_parse_column_aliases(p, &named->column_aliases)) ||
            !sw_expect(p, sw_sees(p, "(") ? "(" : "AS (") ||
            !(named->select = sw_parse_subquery(p, *known)))
            return false;
        named->earlier = *known;
        *known = named;
    } while (sw_accept(p, ","));
    return true;
}

/* A SELECT, VALUES, or a query in parentheses, which need no SELECT around them unless they end in
 * clauses of their own. */
static sw_ast_select *parse_branch(sw_parser *p, sw_named_query *known)
{
    sw_ast_select *select = SW_SQL_NEW(p->sql, sw_ast_select);
    if (!select)
        return NULL;
    if (!sw_sees(p, "(")) {
        bool parsed = sw_sees_values(p)
                          ? sw_parse_from(p, known, &select->from)
                          : (!sw_accept(p, "FROM") || sw_parse_from(p, known, &select->from)) &&
                                sw_parse_select(p, known, select);
        return parsed ? select : NULL;
    }
    select->from = (sw_ast_from){.kind = SW_FROM_SUBQUERY, .place = p->token++->place};
    const sw_ast_select *inner = select->from.subquery = sw_parse_subquery(p, known);
    if (!inner)
        return NULL;
    if (!inner->order_by.count && !inner->limit && !inner->offset)
        *select = *inner;
    return select;
}

static bool add_branch(sw_parser *p, sw_ast_from *from, sw_ast_branch branch)
{
    if (from->branch_count == SW_MAX_LIST)
        return sw_sql_fail(p->sql, branch.place, "this union has more than %d branches; split it",
                           SW_MAX_LIST);
    sw_ast_branch *added =
        branch.select ? SW_SQL_PUSH(p->sql, from->branches, from->branch_count) : NULL;
    if (added)
        *added = branch;
    return added;
}

/* Neighbouring branches of the same kind of union make one. */
static bool extends(const sw_ast_from *from, const sw_ast_from *next)
{
    return from->kind == SW_FROM_SET_OPERATION && from->operation == SW_UNION &&
           next->operation == SW_UNION && from->keeps_copies == next->keeps_copies &&
           from->by_name == next->by_name;
}

static bool accept_operation(sw_parser *p, bool intersects, sw_ast_from *out)
{
    *out = (sw_ast_from){.kind = SW_FROM_SET_OPERATION,
                         .operation = intersects            ? SW_INTERSECT
                                      : sw_sees(p, "UNION") ? SW_UNION
                                                            : SW_EXCEPT};
    if (!(intersects ? sw_accept(p, "INTERSECT")
                     : sw_accept(p, "UNION") || sw_accept(p, "EXCEPT") || sw_accept(p, "MINUS")))
        return false;
    out->keeps_copies = !sw_accept(p, "DISTINCT") && sw_accept(p, "ALL");
    out->by_name = out->operation == SW_UNION && sw_accept(p, "BY NAME");
    return true;
}

/* INTERSECT binds more tightly than the others. */
static sw_ast_select *parse_operations(sw_parser *p, sw_named_query *known, bool intersects)
{
    sw_place first = p->token->place;
    sw_ast_select *left = intersects ? parse_branch(p, known) : parse_operations(p, known, true);
    for (sw_ast_from next; left && accept_operation(p, intersects, &next);) {
        if (!extends(&left->from, &next)) {
            sw_ast_select *around = SW_SQL_NEW(p->sql, sw_ast_select);
            next.place = first;
            if (!around || !add_branch(p, &next, (sw_ast_branch){left, first}))
                return NULL;
            around->from = next;
            left = around;
        }
        sw_place place = p->token->place;
        if (!add_branch(p, &left->from,
                        (sw_ast_branch){intersects ? parse_branch(p, known)
                                                   : parse_operations(p, known, true),
                                        place}))
            return NULL;
    }
    return left;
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

static bool parse_limit(sw_parser *p, sw_ast_select *select)
{
    if (!sw_accept(p, "LIMIT ALL") && sw_accept(p, "LIMIT") && !(select->limit = sw_parse_expr(p)))
        return false;
    return !sw_accept(p, "OFFSET") || (select->offset = sw_parse_expr(p)) != NULL;
}

static bool refuse_set_operation(sw_parser *p)
{
    return !sw_sees_any(p, sw_set_operations) ||
           sw_sql_fail(p->sql, p->token->place,
                       "ORDER BY, LIMIT and OFFSET end the whole query; put the branch before "
                       "this in parentheses");
}

bool sw_parse_query_end(sw_parser *p, sw_ast_select *select)
{
    return parse_ordering(p, select) &&
           (select->window_count || sw_parse_named_windows(p, select)) && parse_limit(p, select);
}

const sw_ast_select *sw_parse_query_body(sw_parser *p, sw_named_query *known)
{
    sw_named_query *outer = p->known;
    sw_ast_select *select =
        sw_parse_with(p, &known) ? parse_operations(p, p->known = known, false) : NULL;
    bool parsed = select && sw_parse_query_end(p, select) && refuse_set_operation(p);
    p->known = outer;
    return parsed ? select : NULL;
}
