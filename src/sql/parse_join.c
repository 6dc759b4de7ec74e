/* Joins, in a list with commas too. They bind from left to right, as in Spark. */
#include "sql/parser.h"

/* Longer phrases stand before those that they begin with. */
static const struct {
    const char *phrase;
    sw_join_kind kind;
} join_words[] = {
    {"JOIN", SW_INNER_JOIN},
    {"INNER JOIN", SW_INNER_JOIN},
    {"CROSS JOIN", SW_INNER_JOIN},
    {"LEFT JOIN", SW_LEFT_JOIN},
    {"LEFT OUTER JOIN", SW_LEFT_JOIN},
    {"RIGHT JOIN", SW_RIGHT_JOIN},
    {"RIGHT OUTER JOIN", SW_RIGHT_JOIN},
    {"FULL JOIN", SW_FULL_JOIN},
    {"FULL OUTER JOIN", SW_FULL_JOIN},
    {"SEMI JOIN", SW_SEMI_JOIN},
    {"LEFT SEMI JOIN", SW_SEMI_JOIN},
    {"ANTI JOIN", SW_ANTI_JOIN},
    {"LEFT ANTI JOIN", SW_ANTI_JOIN},
};

bool sw_sees_join(const sw_parser *p)
{
    static const char *const firsts[] = {"JOIN",       "INNER JOIN", "CROSS JOIN", "LEFT",
                                         "RIGHT",      "FULL",       "NATURAL",    "SEMI JOIN",
                                         "ANTI JOIN",  "ASOF JOIN",  "ASOF LEFT",  "ASOF INNER",
                                         "ASOF RIGHT", "ASOF FULL",  NULL};
    return sw_sees_any(p, firsts);
}

static bool parse_kind(sw_parser *p, sw_ast_join *join)
{
    if (sw_accept(p, ","))
        return true;
    sw_place place = p->token->place;
    join->is_natural = sw_accept(p, "NATURAL");
    join->is_asof = !join->is_natural && sw_accept(p, "ASOF");
    size_t found = 0;
    while (found < SPILL_COUNT(join_words) && !sw_accept(p, join_words[found].phrase))
        found++;
    if (found == SPILL_COUNT(join_words))
        return sw_unexpected(p, "a join, such as LEFT JOIN");
    join->kind = join_words[found].kind;
    return !join->is_asof || join->kind <= SW_LEFT_JOIN ||
           sw_sql_fail(p->sql, place,
                       "this kind of ASOF JOIN is not supported; use ASOF JOIN or ASOF LEFT JOIN");
}

static bool parse_condition(sw_parser *p, sw_ast_join *join)
{
    size_t start = p->token->place.start;
    if (!join->is_natural && sw_accept(p, "ON"))
        return (join->on = sw_parse_expr(p)) != NULL;
    if (!join->is_natural && sw_accept(p, "USING ("))
        return (join->using_names = sw_parse_names(p, sw_ast_make(p, SW_AST_STAR, start))) != NULL;
    return !join->is_asof || sw_unexpected(p, "ON or USING");
}

/* A generator is joined to each row that it reads, so it takes no condition. */
static bool parse_joined_generator(sw_parser *p, const sw_ast_join *join, sw_ast_from *out)
{
    out->is_outer = join->kind == SW_LEFT_JOIN;
    if (!sw_parse_generator(p, out) || !sw_parse_alias(p, &out->alias) ||
        !sw_parse_column_aliases(p, &out->column_aliases))
        return false;
    sw_accept(p, "ON TRUE");
    return (join->kind <= SW_LEFT_JOIN && !join->is_asof && !join->is_natural &&
            !sw_sees(p, "ON") && !sw_sees(p, "USING")) ||
           sw_sql_fail(p->sql, out->place,
                       "a generator is joined by a comma, JOIN or LEFT JOIN, with no condition; "
                       "use WHERE, or put it in a subquery");
}

bool sw_parse_join(sw_parser *p, sw_named_query *known, sw_ast_from *out)
{
    bool is_comma = sw_sees(p, ",");
    sw_ast_join *join = out->join = SW_SQL_NEW(p->sql, sw_ast_join);
    out->kind = SW_FROM_JOIN;
    if (!join || !parse_kind(p, join))
        return false;
    if (sw_sees_generator(p))
        return parse_joined_generator(p, join, out);
    return sw_refuse(p, (const char *const[]){"LATERAL", NULL},
                     "use a join with ON, an ASOF JOIN, or a subquery in the select list") &&
           sw_parse_aliased_input(p, known, &join->right) && (is_comma || parse_condition(p, join));
}
