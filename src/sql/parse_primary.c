/* The operands of operators: names, calls, CASE, CAST and parentheses. */
#include "sql/parser.h"

/* Any other keyword may name a column. */
static const char *const never_names[] = {"SELECT", "FROM", "WHERE", "AND",      "OR",       "WHEN",
                                          "THEN",   "ELSE", "AS",    "ORDER BY", "GROUP BY", NULL};

static sw_ast *parse_when(sw_parser *p, sw_ast *subject)
{
    sw_ast *condition = sw_parse_expr(p);
    if (!subject || !condition)
        return condition;
    sw_ast *equality = sw_ast_make(p, SW_AST_COMPARE, condition->place.start);
    if (equality)
        equality->variant = SW_EQUAL;
    return sw_ast_add(p, sw_ast_add(p, equality, subject), condition);
}

static sw_ast *parse_case(sw_parser *p, size_t start)
{
    sw_ast *subject = NULL;
    if (!sw_sees(p, "WHEN") && !(subject = sw_parse_expr(p)))
        return NULL;
    sw_ast *node = sw_expect(p, "WHEN") ? sw_ast_make(p, SW_AST_CASE, start) : NULL;
    do {
        node = node ? sw_ast_add(p, node, parse_when(p, subject)) : NULL;
        node = node && sw_expect(p, "THEN") ? sw_ast_add(p, node, sw_parse_expr(p)) : NULL;
    } while (node && sw_accept(p, "WHEN"));
    if (!node)
        return NULL;
    bool has_else = sw_accept(p, "ELSE");
    sw_ast *otherwise = has_else ? sw_parse_expr(p) : sw_ast_make(p, SW_AST_LITERAL, start);
    if (!otherwise || !sw_expect(p, "END"))
        return NULL;
    otherwise->value.is_null |= !has_else;
    return sw_ast_add(p, node, otherwise);
}

static sw_ast *parse_cast(sw_parser *p, size_t start, sw_cast_mode mode)
{
    sw_ast *operand = sw_parse_expr(p);
    sw_type type;
    if (!operand || !sw_expect(p, "AS") || !sw_parse_type(p, &type) || !sw_expect(p, ")"))
        return NULL;
    sw_ast *node = sw_ast_add(p, sw_ast_make(p, SW_AST_CAST, start), operand);
    if (node) {
        node->type = type;
        node->variant = (int)mode;
    }
    return node;
}

static bool extend_path(sw_parser *p, sw_ast *node, const char *name)
{
    const char **added = name ? SW_SQL_PUSH(p->sql, node->path, node->path_count) : NULL;
    if (added)
        *added = name;
    return added;
}

/* The binder tells which of several names are tables, a column and its fields. */
static sw_ast *parse_name_or_call(sw_parser *p)
{
    const sw_token *first = p->token++;
    sw_ast *node = sw_ast_make(p, SW_AST_NAME, first->place.start);
    if (!node)
        return NULL;
    node->name = sw_name_in(first);
    if (sw_accept(p, "("))
        return sw_parse_call(p, node);
    if (sw_sees(p, ".") && !extend_path(p, node, node->name))
        return NULL;
    while (node->kind == SW_AST_NAME && sw_accept(p, ".")) {
        node->qualifier = node->name;
        if (sw_accept(p, "*"))
            node->kind = SW_AST_STAR;
        else if (node->path_count > SW_MAX_EXPR_DEPTH / 4)
            return sw_unexpected(p, "the end of this name");
        else if (!extend_path(p, node, node->name = sw_parse_name(p, "a column's name")))
            return NULL;
    }
    node->place.end = p->token[-1].place.end;
    return node;
}

sw_ast *sw_parse_subquery_node(sw_parser *p, sw_ast_kind kind, size_t start)
{
    const sw_ast_select *subquery = sw_expect(p, "(") ? sw_parse_subquery(p, p->known) : NULL;
    sw_ast *node = subquery ? sw_ast_make(p, kind, start) : NULL;
    if (node)
        node->subquery = subquery;
    return node;
}

static sw_ast *parse_whole(sw_parser *p)
{
    size_t start = p->token->place.start;
    if (p->token->kind == SW_TOKEN_LIST)
        return sw_sql_fail(p->sql, p->token->place,
                           "this variable is a list, which can only stand in IN (...)");
    if (p->token->as_name && (sw_token_is(p->token + 1, ".") || sw_token_is(p->token + 1, "(")))
        return parse_name_or_call(p);
    if (sw_sees_literal(p))
        return sw_parse_literal(p);
    sw_parser after = *p;
    bool is_exists = sw_accept(&after, "EXISTS");
    if (sw_sees_subquery(&after)) {
        p->token = after.token;
        return sw_parse_subquery_node(p, is_exists ? SW_AST_EXISTS : SW_AST_SUBQUERY, start);
    }
    if (sw_sees(p, "SELECT") && sw_token_is(p->token - 1, "("))
        return sw_sql_fail(p->sql, p->token->place,
                           "a subquery needs parentheses of its own here; in place of ANY, SOME or "
                           "ALL, use IN, EXISTS, min or max");
    if (sw_accept(p, "(")) {
        sw_ast *inner = sw_parse_expr(p);
        if (inner && sw_sees(p, "AS") && !sw_parse_alias(p, &inner->alias))
            return NULL;
        if (inner && sw_accept(p, ","))
            return sw_parse_arguments(p, sw_ast_add(p, sw_ast_make(p, SW_AST_ROW, start), inner));
        if (!inner || !sw_expect(p, ")"))
            return NULL;
        inner->place = (sw_place){start, p->token[-1].place.end};
        return inner;
    }

    if (sw_accept(p, "IDENTIFIER (")) {
        const char *name = sw_parse_identifier(p);
        sw_ast *node = name ? sw_ast_make(p, SW_AST_NAME, start) : NULL;
        if (node)
            node->name = name;
        return node;
    }
    if (sw_accept(p, "CAST ("))
        return parse_cast(p, start, SW_CAST);
    if (sw_accept(p, "TRY_CAST ("))
        return parse_cast(p, start, SW_TRY_CAST);
    if (sw_accept(p, "CASE"))
        return parse_case(p, start);
    if (!sw_sees_name(p) || sw_sees_any(p, never_names))
        return sw_unexpected(p, "an expression");
    return parse_name_or_call(p);
}

sw_ast *sw_parse_primary(sw_parser *p)
{
    size_t start = p->token->place.start;
    sw_ast *node = parse_whole(p);
    while (node && (sw_sees(p, "[") || sw_sees(p, "."))) {
        bool is_element = sw_token_is(p->token++, "[");
        node =
            sw_ast_add(p, sw_ast_make(p, is_element ? SW_AST_ELEMENT : SW_AST_FIELD, start), node);
        if (!node || !(is_element ? sw_ast_add(p, node, sw_parse_expr(p)) && sw_expect(p, "]")
                                  : (node->name = sw_parse_name(p, "a field's name")) != NULL))
            return NULL;
        node->place.end = p->token[-1].place.end;
    }
    return node;
}
