/* A function's arguments, and the clauses that may follow them. */
#include "function/call.h"
#include "sql/function_names.h"
#include "sql/parser.h"

#include <strings.h>

/* x -> or (x, y) -> */
static bool sees_lambda(const sw_parser *p)
{
    sw_parser ahead = *p;
    bool is_list = sw_accept(&ahead, "(");
    do {
        if (!sw_sees_name(&ahead))
            return false;
        ahead.token++;
    } while (is_list && sw_accept(&ahead, ","));
    return (!is_list || sw_accept(&ahead, ")")) && sw_sees(&ahead, "- >");
}

static sw_ast *parse_lambda(sw_parser *p)
{
    sw_ast *node = sw_ast_make(p, SW_AST_LAMBDA, p->token->place.start);
    for (; node && !sw_accept(p, "- >"); p->token++) {
        sw_ast *parameter =
            sw_sees_name(p) ? sw_ast_make(p, SW_AST_NAME, p->token->place.start) : NULL;
        if (parameter)
            parameter->name = sw_name_in(p->token);
        node = sw_sees_name(p) ? sw_ast_add(p, node, parameter) : node;
    }
    return node ? sw_ast_add(p, node, sw_parse_expr(p)) : NULL;
}

/* Spark's generators may name their one argument. */
static sw_ast *parse_argument(sw_parser *p, const sw_ast *owner)
{
    if (owner->kind != SW_AST_CALL && owner->kind != SW_AST_ROW)
        return sw_parse_expr(p);
    if (!sw_accept(p, "collection = >"))
        sw_accept(p, "input = >");
    if (sw_accept(p, "*"))
        return sw_ast_make(p, SW_AST_STAR, p->token[-1].place.start);
    sw_ast *node = sees_lambda(p) ? parse_lambda(p) : sw_parse_expr(p);
    bool takes_alias = owner->kind == SW_AST_ROW || strcasecmp(owner->name, "struct") == 0;
    return node && takes_alias && !sw_parse_alias(p, &node->alias) ? NULL : node;
}

sw_ast *sw_parse_arguments(sw_parser *p, sw_ast *node)
{
    do
        node = node ? sw_ast_add(p, node, parse_argument(p, node)) : NULL;
    while (node && sw_accept(p, ","));
    if (!node)
        return NULL;
    if (node->kind == SW_AST_CALL && !sw_accept(p, "RESPECT NULLS"))
        node->ignores_nulls = sw_accept(p, "IGNORE NULLS");
    if (node->kind == SW_AST_CALL && sw_makes_list(node->name) && sw_accept(p, "ORDER BY") &&
        !sw_parse_keys(p, true, &node->within))
        return NULL;
    if (!sw_refuse(p, (const char *const[]){"ORDER BY", NULL},
                   "order the rows in OVER, or in a subquery"))
        return NULL;
    if (!sw_accept(p, ")"))
        return sw_unexpected(p, "a comma or )");
    node->place.end = p->token[-1].place.end;
    return node;
}

/* extract(field FROM x), or a call whose first argument is a unit. */
static sw_ast *parse_field_first(sw_parser *p, sw_ast *node)
{
    const sw_token *field = p->token;
    p->token += 2;
    sw_ast *name = sw_ast_make(p, SW_AST_LITERAL, field->place.start);
    if (name) {
        name->type = sw_type_of(SW_VARCHAR);
        name->value.string = spill_string_make(field->text, field->length);
    }
    return sw_parse_arguments(p, sw_ast_add(p, node, name));
}

/* trim([BOTH | LEADING | TRAILING] [characters] FROM text), substring(text FROM start [FOR
 * length]), or either with commas. */
static sw_ast *parse_worded(sw_parser *p, sw_ast *node)
{
    if (strcasecmp(node->name, "trim") == 0 &&
        !sw_token_is(p->token + (p->token->kind != SW_TOKEN_END), ")")) {
        node->name = sw_accept(p, "LEADING")    ? "ltrim"
                     : sw_accept(p, "TRAILING") ? "rtrim"
                                                : node->name;
        sw_accept(p, "BOTH");
        sw_accept(p, "FROM");
    }
    do
        node = sw_ast_add(p, node, sw_parse_expr(p));
    while (node && (sw_accept(p, ",") || sw_accept(p, node->arg_count == 1 ? "FROM" : "FOR")));
    return node && sw_expect(p, ")") ? node : NULL;
}

/* position(text IN text), or overlay(text PLACING text FROM start [FOR length]), or either with
 * commas. */
static sw_ast *parse_placed(sw_parser *p, sw_ast *node)
{
    static const char *const words[] = {",", "IN", "PLACING", "FROM", "FOR", NULL};
    do
        node = sw_ast_add(p, node, sw_parse_comparison(p));
    while (node && sw_sees_any(p, words) && p->token++);
    return node && sw_expect(p, ")") ? node : NULL;
}

/* With three arguments, dateadd and datediff are the functions of timestamps. */
static bool takes_unit(const sw_parser *p, sw_ast *node)
{
    static const char *const names[][2] = {
        {"dateadd", "timestampadd"},      {"date_add", "timestampadd"},
        {"datediff", "timestampdiff"},    {"date_diff", "timestampdiff"},
        {"timestampadd", "timestampadd"}, {"timestampdiff", "timestampdiff"},
        {"timediff", "timestampdiff"}};
    size_t found = 0;
    while (found < SPILL_COUNT(names) && strcasecmp(node->name, names[found][0]) != 0)
        found++;
    if (found == SPILL_COUNT(names) || p->token->kind == SW_TOKEN_END ||
        !sw_token_is(p->token + 1, ","))
        return false;
    sw_parser rest = *p;
    rest.token += 2;
    for (size_t depth = 1; depth && rest.token->kind != SW_TOKEN_END; rest.token++) {
        if (depth == 1 && sw_sees(&rest, ","))
            return (node->name = names[found][1]) != NULL;
        depth += (size_t)sw_sees(&rest, "(") - (size_t)sw_sees(&rest, ")");
    }
    return false;
}

static sw_ast *parse_parentheses(sw_parser *p, sw_ast *node)
{
    if (sw_accept(p, ")"))
        return node;
    if (strcasecmp(node->name, "extract") == 0 && p->token->kind != SW_TOKEN_END &&
        sw_token_is(p->token + 1, "FROM"))
        return parse_field_first(p, node);
    if (takes_unit(p, node))
        return parse_field_first(p, node);
    if (strcasecmp(node->name, "trim") == 0 || strcasecmp(node->name, "substr") == 0 ||
        strcasecmp(node->name, "substring") == 0)
        return parse_worded(p, node);
    if (strcasecmp(node->name, "position") == 0 || strcasecmp(node->name, "overlay") == 0)
        return parse_placed(p, node);
    node->is_distinct = sw_accept(p, "DISTINCT");
    if (!sw_sees(p, "ALL )") && !sw_sees(p, "ALL ,"))
        sw_accept(p, "ALL");

    return sw_parse_arguments(p, node);
}

static bool parse_within(sw_parser *p, sw_ast *node)
{
    return sw_expect(p, "( ORDER BY") && sw_parse_keys(p, true, &node->within) && sw_expect(p, ")");
}

/* In `lag(abs(x) IGNORE NULLS)` the clause is lag's. Only first and last take it without OVER. */
static bool leaves_nulls_clause(sw_parser *p, const sw_ast *node)
{
    if (!sw_sees(p, "IGNORE NULLS )"))
        return false;
    const sw_window_function *function = sw_window_function_named(node->name);
    return !function || function->choose != sw_choose_edge;
}

static bool list_call(sw_parser *p, const sw_ast *node)
{
    sw_script_context *context = p->context;
    if (!context || !context->lists_names || p->view)
        return true;
    const sw_ast **added = SW_SQL_PUSH(p->sql, context->calls, context->call_count);
    if (added)
        *added = node;
    return added;
}

sw_ast *sw_parse_call(sw_parser *p, sw_ast *node)
{
    node->kind = SW_AST_CALL;
    if (!parse_parentheses(p, node) || !list_call(p, node) ||
        (sw_accept(p, "WITHIN GROUP") && !parse_within(p, node)))
        return NULL;
    if (sw_accept(p, "FILTER (") &&
        !(sw_expect(p, "WHERE") && (node->filter = sw_parse_expr(p)) && sw_expect(p, ")")))
        return NULL;
    if (!leaves_nulls_clause(p, node) && !sw_accept(p, "RESPECT NULLS"))
        node->ignores_nulls |= sw_accept(p, "IGNORE NULLS");
    if (sw_accept(p, "OVER") &&
        !((node->over = SW_SQL_NEW(p->sql, sw_ast_window)) && sw_parse_window(p, node->over)))
        return NULL;
    node->place.end = p->token[-1].place.end;
    return node;
}
