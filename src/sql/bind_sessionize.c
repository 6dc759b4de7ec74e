/* A row begins a session if it is the first of the frame that reaches back by the gap, and its
 * session is the count of such rows so far. So a gap is measured exactly as RANGE measures. */
#include "sql/binder.h"

static bool bind_gap(sw_binder *b, sw_ast *gap, sw_window_call *call)
{
    call->order_keys = 1;
    sw_type key = call->range_key_type =
        b->query->slots[call->keys[call->partition_keys].column].type;
    const sw_expr *length = sw_bind_constant(b, gap, "the gap");
    if (!length)
        return false;
    bool suits =
        sw_is_numeric(length->type)
            ? sw_is_numeric(key) || key.id == SW_DATE
            : sw_is_interval(length->type) && (sw_is_datetime(key) || key.id == length->type.id);
    if (!suits && key.id != SW_NULL)
        return sw_sql_fail(b->sql, gap->place,
                           "sessionize cannot measure its first ORDER BY key, of type %s, by %s; "
                           "use an INTERVAL for dates and timestamps, or a number for numbers",
                           sw_type_name(key).text, sw_type_name(length->type).text);
    sw_ast_window window = {.has_frame = true,
                            .unit = SW_RANGE,
                            .start = {SW_OFFSET, gap, .preceding = true},
                            .end.kind = SW_CURRENT_ROW};
    if (!sw_bind_frame(b, &window, call))
        return false;
    const sw_frame_bound *start = &call->frame.start;
    if (start->varies) /* See `set_delta`. */
        return sw_sql_fail(
            b->sql, gap->place,
            "the gap is too large for a key of type %s; CAST the key to fewer places",
            sw_type_name(key).text);
    return (start->delta <= 0 && start->real_delta <= 0 && start->months <= 0 &&
            start->days <= 0) ||
           sw_sql_fail(b->sql, gap->place, "the gap must not be negative");
}

bool sw_bind_sessionize(sw_binder *b, const sw_ast *call)
{
    if (!sw_check_arity(b, call, 1, 1))
        return false;
    if (b->lost_first_order_key) /* So there are no gaps. */
        return sw_bind_constant(b, call->args[0], "the gap") &&
               sw_add_binding(b, &b->inputs, "session",
                              sw_expr_integer(&b->sql->builder, SW_BIGINT, 1));
    if (!b->table_keys.order_keys)
        return sw_sql_fail(b->sql, call->place,
                           "sessionize needs the rows' times; add ORDER BY after its table");
    sw_window_call own = sw_call_on_table_keys(b, &sw_frame_start), recent = own;
    own.frame.start.kind = SW_CURRENT_ROW;
    size_t edges = bind_gap(b, call->args[0], &recent)
                       ? sw_add_window_node(b, (sw_window_call[]){own, recent}, 2)
                       : SW_NONE;
    if (edges == SW_NONE)
        return false;

    sw_builder *builder = &b->sql->builder;
    sw_expr *begins = sw_expr_compare(builder, SW_EQUAL, sw_expr_column(builder, edges, own.type),
                                      sw_expr_column(builder, edges + 1, own.type));
    sw_aggregate_choice choice = {&begins, .count = 1};
    sw_window_call count = sw_call_on_table_keys(b, sw_window_function_named("count_if"));
    if (!begins || !sw_choose_count_if(builder, &choice) ||
        (count.argument = sw_slot_of(b, choice.argument)) == SW_NONE)
        return false;
    sw_call_take_choice(&count, &choice);
    count.is_auxiliary = false;
    size_t session = sw_add_window_node(b, &count, 1);
    return session != SW_NONE &&
           sw_add_binding(b, &b->inputs, "session", sw_expr_column(builder, session, count.type));
}
