/* A window function and its arguments. */
#include "sql/binder.h"

static int64_t within_reach(int64_t rows)
{
    return rows > SW_FAR ? SW_FAR : rows < -SW_FAR ? -SW_FAR : rows;
}

static bool set_argument(sw_binder *b, const sw_ast *node, sw_expr *argument, sw_type type,
                         sw_window_call *call)
{
    argument = sw_expr_cast(&b->sql->builder, argument, type, SW_CAST);
    if (!argument)
        return sw_sql_locate(b->sql, node->place);
    sw_label(argument, call->sql);
    call->argument_type = type;
    call->argument = sw_slot_of(b, argument);
    return call->argument != SW_NONE;
}

static bool bind_aggregate(sw_binder *b, const sw_ast *node, sw_window_call *call)
{
    bool is_count = call->function->choose == sw_choose_count,
         all_rows = is_count && node->args[0]->kind == SW_AST_STAR;
    sw_expr *argument =
        all_rows ? NULL : (is_count ? sw_bind_expr : sw_bind_comparable)(b, node->args[0]);
    if (all_rows ||
        (argument && is_count && argument->kind == SW_EXPR_CONSTANT && !argument->value.is_null)) {
        call->function = &sw_count_rows;
        call->type = sw_type_of(SW_BIGINT);
        return true;
    }
    sw_aggregate_choice choice;
    if (!argument)
        return false;
    if (!call->function->choose(argument->type, &choice))
        return sw_sql_fail(b->sql, node->args[0]->place, "%s does not take %s; CAST it to a number",
                           node->name, sw_type_name(argument->type).text);
    call->aggregate = choice.aggregate;
    call->type = choice.result_type;
    return set_argument(b, node, argument, choice.argument_type, call);
}

/* The default takes the value's type, as in Spark. */
static bool bind_default(sw_binder *b, const sw_ast *node, sw_window_call *call)
{
    sw_expr *fallback = sw_bind_expr(b, node);
    if (fallback && call->type.id == SW_NULL)
        call->type = fallback->type;
    fallback = sw_expr_cast(&b->sql->builder, fallback, call->type, SW_CAST);
    if (!fallback)
        return sw_sql_locate(b->sql, node->place);
    if (fallback->kind == SW_EXPR_CONSTANT) {
        call->default_value = fallback->value;
        return true;
    }
    call->default_column = sw_slot_of(b, fallback);
    return call->default_column != SW_NONE;
}

static bool bind_value(sw_binder *b, const sw_ast *node, sw_window_call *call)
{
    sw_expr *value = sw_bind_expr(b, node->args[0]);
    if (!value)
        return false;
    call->type = value->type;
    bool shifted = call->function->method == SW_SHIFTED;
    int64_t offset = 1;
    if (node->arg_count > 1 &&
        !sw_bind_integer(b, node->args[1], "the offset", shifted ? INT64_MIN : 1, &offset))
        return false;
    offset = within_reach(offset);
    call->offset = !shifted                                 ? offset - 1
                   : call->function->traits & SW_LOOKS_BACK ? -offset
                                                            : offset;
    return (node->arg_count < 3 || bind_default(b, node->args[2], call)) &&
           set_argument(b, node, value, call->type, call);
}

static bool bind_arguments(sw_binder *b, const sw_ast *node, sw_window_call *call)
{
    if (call->function->method == SW_AGGREGATED)
        return bind_aggregate(b, node, call);
    if (call->function->method != SW_RANKING)
        return bind_value(b, node, call);
    call->type = sw_type_of(call->function->result);
    return !node->arg_count ||
           sw_bind_integer(b, node->args[0], "the number of buckets", 1, &call->offset);
}

static bool bounds_equal(const sw_frame_bound *a, const sw_frame_bound *b)
{
    return a->kind == b->kind && a->delta == b->delta && a->real_delta == b->real_delta;
}

static bool calls_equal(const sw_window_call *a, const sw_window_call *b)
{
    sw_expr x = {.kind = SW_EXPR_CONSTANT, .type = a->type, .value = a->default_value};
    sw_expr y = {.kind = SW_EXPR_CONSTANT, .type = b->type, .value = b->default_value};
    if (a->function != b->function || a->argument != b->argument || a->offset != b->offset ||
        a->default_column != b->default_column || !sw_expr_equal(&x, &y) ||
        a->partition_keys != b->partition_keys || a->order_keys != b->order_keys ||
        a->frame.unit != b->frame.unit || !bounds_equal(&a->frame.start, &b->frame.start) ||
        !bounds_equal(&a->frame.end, &b->frame.end))
        return false;
    return sw_keys_equal(a->keys, b->keys, a->partition_keys + a->order_keys);
}

/* A call that is written twice is computed once. */
static size_t slot_of_call(sw_binder *b, const sw_window_call *call)
{
    sw_step *windows = &b->windows;
    for (size_t i = 0; i < windows->call_count; i++)
        if (calls_equal(&windows->calls[i], call))
            return windows->slots[i];
    size_t *slot = SW_SQL_PUSH(b->sql, windows->slots, b->window_slot_count);
    sw_window_call *added = slot ? SW_SQL_PUSH(b->sql, windows->calls, windows->call_count) : NULL;
    if (!added)
        return SW_NONE;
    *added = *call;
    return *slot = sw_new_slot(b, call->sql, call->type);
}

sw_expr *sw_bind_window_call(sw_binder *b, const sw_ast *node, const sw_window_function *function)
{
    if (!sw_check_arity(b, node, function->min_args, function->max_args))
        return NULL;
    if (!node->over)
        return sw_sql_fail(
            b->sql, node->place,
            "%s needs a window; add OVER (), or OVER (PARTITION BY ... ORDER BY ...)", node->name);
    if (b->forbids_windows)
        return sw_sql_fail(
            b->sql, node->place,
            "a window function cannot stand in %s; use QUALIFY, or compute it in a subquery",
            b->forbids_windows);
    sw_window_call call = {.function = function,
                           .argument = SW_NONE,
                           .default_column = SW_NONE,
                           .default_value = {.wide = 0, .is_null = true},
                           .sql = sw_sql_quote(b->sql, node->place, SW_QUOTED_BYTES)};
    bool outputs_first = b->outputs_first;
    b->outputs_first = false;
    b->forbids_windows = "another window function";
    bool bound = call.sql && bind_arguments(b, node, &call) && sw_bind_window(b, node->over, &call);
    b->forbids_windows = NULL;
    b->outputs_first = outputs_first;
    size_t slot = bound ? slot_of_call(b, &call) : SW_NONE;
    return slot == SW_NONE ? NULL : sw_expr_column(&b->sql->builder, slot, call.type);
}
