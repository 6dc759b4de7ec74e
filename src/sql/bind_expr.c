/* Names and operators. */
#include "column/print.h"
#include "sql/binder.h"

#include <stdio.h>
#include <strings.h>

bool sw_binding_matches(const sw_binding *binding, const sw_ast *node)
{
    if (node->qualifier &&
        (!binding->qualifier || strcasecmp(binding->qualifier, node->qualifier) != 0))
        return false;
    return node->kind == SW_AST_STAR || strcasecmp(binding->name, node->name) == 0;
}

/* The exact spelling wins over another letter case. */
static sw_expr *look_up(const sw_scope *scope, const sw_ast *node, bool *ambiguous)
{
    for (int exact = 1; exact >= 0; exact--) {
        sw_expr *found = NULL;
        for (const sw_binding *binding = scope->items; binding < scope->items + scope->count;
             binding++) {
            if (!sw_binding_matches(binding, node) ||
                (exact && strcmp(binding->name, node->name) != 0))
                continue;
            *ambiguous |= found && !sw_expr_equal(found, binding->expr);
            found = binding->expr;
        }
        if (found)
            return found;
    }
    return NULL;
}

static sw_expr *fail_unknown_column(sw_binder *b, const sw_ast *node)
{
    sw_excerpt name =
        sw_excerpt_of(b->sql->text + node->place.start, node->place.end - node->place.start);
    *b->catalog->unknown_column = node->name;
    if (name.text[0] == '"' && !node->qualifier)
        return sw_sql_fail(b->sql, node->place, "unknown column %s; for a string, write '%s'",
                           name.text, sw_excerpt_of(node->name, strlen(node->name)).text);
    char list[400] = "";
    size_t length = 0, i = 0;
    for (; i < b->inputs.count && length < sizeof list / 2; i++) {
        const char *column = b->inputs.items[i].name;
        length += (size_t)snprintf(list + length, sizeof list - length, "%s`%s`", i ? ", " : "",
                                   sw_excerpt_of(column, strlen(column)).text);
    }
    return sw_sql_fail(b->sql, node->place, "unknown column %s; the input has %s%s", name.text,
                       i ? list : "none", i < b->inputs.count ? ", ..." : "");
}

static bool reads_windows(const sw_binder *b, const sw_expr *expr)
{
    for (size_t i = 0; expr->kind == SW_EXPR_COLUMN && i < b->windows.call_count; i++)
        if (b->windows.slots[i] == expr->slot)
            return true;
    for (size_t i = 0; i < expr->arg_count; i++)
        if (reads_windows(b, expr->args[i]))
            return true;
    return false;
}

static sw_expr *bind_name(sw_binder *b, const sw_ast *node)
{
    bool ambiguous = false;
    sw_expr *found = look_up(b->outputs_first ? &b->outputs : &b->inputs, node, &ambiguous);
    if (!found)
        found = look_up(b->outputs_first ? &b->inputs : &b->outputs, node, &ambiguous);
    if (!found)
        return fail_unknown_column(b, node);
    if (ambiguous)
        return sw_sql_fail(b->sql, node->place,
                           "more than one column is named %s; rename them, as in FROM t AS t(a, b)",
                           node->name);
    if (b->forbids_windows && reads_windows(b, found))
        return sw_sql_fail(
            b->sql, node->place,
            "%s is a window function's result, which cannot stand in %s; compute it in a subquery",
            node->name, b->forbids_windows);
    return found;
}

bool sw_check_arity(sw_binder *b, const sw_ast *call, size_t least, size_t most)
{
    if (call->arg_count >= least && call->arg_count <= most)
        return true;
    size_t limit = call->arg_count < least ? least : most;
    return sw_sql_fail(b->sql, call->place, "%s takes %s%zu argument%s, not %zu", call->name,
                       least == most    ? ""
                       : limit == least ? "at least "
                                        : "at most ",
                       limit, limit == 1 ? "" : "s", call->arg_count);
}

static sw_expr *build(sw_builder *builder, const sw_ast *node, sw_expr **args)
{
    size_t count = node->arg_count;
    switch (node->kind) {
    case SW_AST_NEGATE:
        return sw_expr_negate(builder, args[0]);
    case SW_AST_ARITHMETIC:
        return sw_expr_arithmetic(builder, (sw_arithmetic)node->variant, args[0], args[1]);
    case SW_AST_COMPARE:
        return sw_expr_compare(builder, node->variant, args[0], args[1]);
    case SW_AST_CONCAT:
        return sw_expr_concat(builder, args, count);
    case SW_AST_NOT:
        return sw_expr_not(builder, args[0]);
    case SW_AST_AND:
    case SW_AST_OR:
        return sw_expr_logic(builder, node->kind == SW_AST_AND ? SW_EXPR_AND : SW_EXPR_OR, args,
                             count);
    case SW_AST_IS_NULL:
        return sw_expr_is_null(builder, args[0]);
    case SW_AST_IN:
        return sw_expr_in(builder, args, count);
    case SW_AST_LIKE:
        return sw_expr_like(builder, args[0], args[1], (char)node->variant);
    case SW_AST_RLIKE:
        return sw_expr_rlike(builder, args[0], args[1]);
    case SW_AST_CASE:
        return sw_expr_case(builder, args, count);
    case SW_AST_CAST:
        return sw_expr_cast(builder, args[0], node->type, (sw_cast_mode)node->variant);
    case SW_AST_CALL:
        return sw_scalar_function_named(node->name)->build(builder, args, count);
    default:
        return sw_expr_constant(builder, node->type, node->value);
    }
}

void sw_label(sw_expr *expr, const char *sql)
{
    if (expr->sql || expr->kind == SW_EXPR_COLUMN)
        return;
    expr->sql = sql;
    for (size_t i = 0; i < expr->arg_count; i++)
        sw_label(expr->args[i], sql);
}

static bool check_scalar_call(sw_binder *b, const sw_ast *node)
{
    const sw_scalar_function *function = sw_scalar_function_named(node->name);
    if (!function)
        return sw_sql_fail(b->sql, node->place,
                           "unknown function %s; spillway --help lists the functions", node->name);
    if (node->over)
        return sw_sql_fail(b->sql, node->over->place, "%s is not a window function; remove OVER",
                           node->name);
    return sw_check_arity(b, node, function->min_args, function->max_args);
}

sw_expr *sw_bind_expr(sw_binder *b, const sw_ast *node)
{
    if (node->kind == SW_AST_NAME)
        return bind_name(b, node);
    if (node->kind == SW_AST_STAR)
        return sw_sql_fail(b->sql, node->place,
                           "* stands only in a select list or in count(*); name a column");
    if (node->kind == SW_AST_CALL) {
        const sw_window_function *function = sw_window_function_named(node->name);
        if (function)
            return sw_bind_window_call(b, node, function);
        if (sw_is_input_function(node->name))
            return sw_bind_input_function(b, node);
        if (!check_scalar_call(b, node))
            return NULL;
    }
    /* BETWEEN and CASE repeat an operand, so a short query can hold a vast tree. */
    if (++b->nodes_bound > SW_MAX_EXPR_NODES)
        return sw_sql_fail(b->sql, node->place, "this SELECT has more than %d parts; split it",
                           SW_MAX_EXPR_NODES);
    sw_expr **args = sw_sql_array(b->sql, node->arg_count, sizeof(sw_expr *));
    for (size_t i = 0; args && i < node->arg_count; i++)
        if (!(args[i] = sw_bind_expr(b, node->args[i])))
            return NULL;
    sw_expr *expr = args ? build(&b->sql->builder, node, args) : NULL;
    const char *sql = expr ? sw_sql_quote(b->sql, node->place, SW_QUOTED_BYTES) : NULL;
    if (!sql)
        return sw_sql_locate(b->sql, node->place);
    sw_label(expr, sql);
    return expr;
}

sw_expr *sw_bind_comparable(sw_binder *b, const sw_ast *node)
{
    sw_expr *expr = sw_expr_comparable(&b->sql->builder, sw_bind_expr(b, node));
    return expr ? expr : sw_sql_locate(b->sql, node->place);
}

sw_expr *sw_bind_constant(sw_binder *b, const sw_ast *node, const char *what)
{
    sw_expr *expr = sw_bind_expr(b, node);
    bool *used = expr ? sw_sql_array(b->sql, b->query->slot_count, sizeof *used) : NULL;
    if (!used)
        return NULL;
    sw_expr_mark_slots(expr, used);
    if (memchr(used, true, b->query->slot_count))
        return sw_sql_fail(b->sql, node->place, "%s must be a constant, not depend on a column",
                           what);
    expr = sw_expr_evaluate_now(&b->sql->builder, expr);
    if (!expr)
        return sw_sql_locate(b->sql, node->place);
    return expr->value.is_null ? sw_sql_fail(b->sql, node->place, "%s must not be NULL", what)
                               : expr;
}

bool sw_bind_integer(sw_binder *b, const sw_ast *node, const char *what, int64_t least,
                     int64_t *out)
{
    sw_expr *constant = sw_bind_constant(b, node, what);
    if (!constant)
        return false;
    if (!sw_is_integer(constant->type))
        return sw_sql_fail(b->sql, node->place, "%s must be an integer within BIGINT, not %s", what,
                           sw_type_name(constant->type).text);
    *out = constant->value.integer;
    return *out >= least ||
           sw_sql_fail(b->sql, node->place, "%s must be at least %lld", what, (long long)least);
}
