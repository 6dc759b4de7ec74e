/* A table function's input and keys, and the functions that run in the operator of ptf/function.h.
 * sessionize and matchpath are made of windows and derivations instead. */
#include "sql/binder.h"
#include "sql/suggest.h"

#include <strings.h>

static const sw_table_function noop = {.name = "noop",
                                       .kind = SW_NOOP,
                                       .keeps_columns = true,
                                       .keeps_order = true,
                                       .keeps_rows = true};
static const sw_table_function noop_streaming = {.name = "noopstreaming",
                                                 .kind = SW_NOOP_STREAMING,
                                                 .keeps_columns = true,
                                                 .keeps_order = true,
                                                 .keeps_rows = true};

static const struct {
    const char *name;
    const sw_table_function *function;
    bool (*bind)(sw_binder *b, const sw_ast *call);
} built_in[] = {
    {"noop", .function = &noop},
    {"noopstreaming", .function = &noop_streaming},
    {"noopwithmap", .function = &noop},
    {"noopwithmapstreaming", .function = &noop_streaming},
    {"sessionize", .bind = sw_bind_sessionize},
    {"matchpath", .bind = sw_bind_matchpath},
};

sw_window_call sw_call_on_table_keys(const sw_binder *b, const sw_window_function *function)
{
    sw_window_call call = sw_call_of(function, sw_type_of(SW_BIGINT));
    call.keys = b->table_keys.keys;
    call.partition_keys = b->table_keys.partition_keys;
    call.order_keys = b->table_keys.order_keys;
    call.frame = (sw_frame){SW_ROWS, .end.kind = SW_CURRENT_ROW};
    call.sql = b->table_keys.sql;
    call.is_auxiliary = true;
    return call;
}

size_t sw_add_window_node(sw_binder *b, const sw_window_call *calls, size_t count)
{
    sw_node window = {.kind = SW_NODE_WINDOW};
    for (const sw_window_call *call = calls; call < calls + count; call++)
        if (!sw_add_call(&b->sql->builder, &window, call, sw_new_slot(b, call->sql, call->type)))
            return SW_NONE;
    return sw_add_node(b, window) ? b->query->slot_count - count : SW_NONE;
}

static bool bind_keys(sw_binder *b, const sw_ast_window *keys)
{
    sw_ast_window leading = *keys;
    leading.order_by.count = spill_min(leading.order_by.count, 1);
    if (!sw_bind_window(b, &leading, &b->table_keys))
        return false;
    b->lost_first_order_key = b->table_keys.order_keys < leading.order_by.count;
    return sw_bind_window(b, keys, &b->table_keys);
}

/* A call that names no keys keeps those of the call inside it. */
static bool order_input(sw_binder *b, const sw_ast_from *from)
{
    sw_window_call *keys = &b->table_keys;
    keys->function = sw_window_function_named("row_number");
    return (!from->keys || bind_keys(b, from->keys)) &&
           (keys->sql = sw_sql_quote(b->sql, from->call->place, SW_QUOTED_BYTES)) &&
           sw_add_node(
               b, (sw_node){.kind = SW_NODE_PARTITION,
                            .order = {.keys = {keys->keys, keys->partition_keys + keys->order_keys},
                                      .partition_keys = keys->partition_keys}});
}

static size_t *bind_arguments(sw_binder *b, const sw_ast *call, const sw_table_function *function)
{
    size_t count = function->argument_count, *slots = sw_sql_array(b->sql, count, sizeof *slots);
    if (!slots || !sw_check_arity(b, call, count, count))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        sw_expr *argument = sw_expr_cast(&b->sql->builder, sw_bind_expr(b, call->args[i]),
                                         function->argument_types[i], SW_CAST);
        if (!argument)
            return sw_sql_locate(b->sql, call->args[i]->place);
        if ((slots[i] = sw_slot_of(b, argument)) == SW_NONE)
            return NULL;
    }
    return slots;
}

/* A key that is a column keeps its name, and any other is named by its text. */
static bool keep_only_keys(sw_binder *b)
{
    sw_scope inputs = b->inputs;
    b->inputs = (sw_scope){0};
    for (size_t k = 0; k < b->table_keys.partition_keys; k++) {
        size_t slot = b->table_keys.keys[k].column;
        sw_slot key = b->query->slots[slot];
        for (size_t i = inputs.count; i-- > 0;)
            if (inputs.items[i].expr->kind == SW_EXPR_COLUMN && inputs.items[i].expr->slot == slot)
                key.name = inputs.items[i].name;
        if (!sw_add_input(b, key.name, slot))
            return false;
    }
    return true;
}

static bool bind_operator(sw_binder *b, const sw_ast *call, const sw_table_function *function)
{
    sw_node node = {
        .kind = SW_NODE_TABLE_FUNCTION,
        .table_function = {
            .function = function,
            .partition_by = {b->table_keys.keys, b->table_keys.partition_keys},
            .arguments = {bind_arguments(b, call, function), function->argument_count}}};
    if (!node.table_function.arguments.items || (!function->keeps_columns && !keep_only_keys(b)))
        return false;
    for (size_t i = 0; i < function->added_count; i++) {
        const sw_column *added = &function->added[i];
        size_t slot = sw_new_slot(b, added->name, added->type);
        if (!sw_add_slot(&b->sql->builder, &node.made, slot) || !sw_add_input(b, added->name, slot))
            return false;
    }
    b->rows.window_order.count = 0;
    return sw_add_node(b, node) && (function->keeps_rows || sw_number_rows(b));
}

static bool fail_unknown(sw_binder *b, const sw_ast *call)
{
    sw_suggestion near = {.wanted = call->name};
    for (size_t i = 0; i < SPILL_COUNT(built_in); i++)
        sw_consider(&near, built_in[i].name);
    for (size_t i = 0; i < b->catalog->loaded.table_function_count; i++)
        sw_consider(&near, b->catalog->loaded.table_functions[i].name);
    if (near.best)
        return sw_sql_fail(b->sql, call->place, "unknown table function %s; did you mean %s?",
                           call->name, near.best);
    return sw_sql_fail(b->sql, call->place,
                       "unknown table function %s; there are noop, noopstreaming, sessionize and "
                       "matchpath, and --load adds others",
                       call->name);
}

bool sw_bind_table_function(sw_binder *b, const sw_ast_from *from)
{
    const sw_ast *call = from->call;
    const sw_table_function *function = sw_find_table_function(&b->catalog->loaded, call->name);
    bool (*bind)(sw_binder *, const sw_ast *) = NULL;
    for (size_t i = 0; i < SPILL_COUNT(built_in) && !function && !bind; i++) {
        if (strcasecmp(built_in[i].name, call->name) == 0) {
            function = built_in[i].function;
            bind = built_in[i].bind;
        }
    }
    if (!function && !bind)
        return fail_unknown(b, call);
    return sw_bind_from(b, from->input) && order_input(b, from) &&
           (function ? bind_operator(b, call, function) : bind(b, call));
}
