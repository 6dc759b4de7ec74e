/* Frames whose offsets come from a column. Each bound gets a column of its own, which
 * optimize/lower_paged.c turns into positions. */
#include "expr/nested.h"
#include "expr/range_offset.h"
#include "sql/binder.h"

sw_expr *sw_bind_row_offset(sw_binder *b, const sw_ast *node, const char *what)
{
    sw_builder *builder = &b->sql->builder;
    sw_expr *offset = sw_bind_expr(b, node);
    if (offset && !sw_is_integer(offset->type) && offset->type.id != SW_NULL)
        return sw_sql_fail(b->sql, node->place, "%s must be an integer within BIGINT, not %s", what,
                           sw_type_name(offset->type).text);
    sw_ast *args[] = {sw_bound_node(b, offset, node->place),
                      sw_bound_node(b, sw_expr_integer(builder, SW_BIGINT, SW_FAR), node->place)};
    return args[0] && args[1]
               ? sw_bind_body(b, node, "CASE WHEN a > b THEN b WHEN a < -b THEN -b ELSE a END",
                              args, 2)
               : NULL;
}

static sw_expr *required(sw_binder *b, sw_expr *offset, const sw_ast *node)
{
    sw_ast *bound = sw_bound_node(b, offset, node->place);
    return bound ? sw_bind_body(b, node,
                                "coalesce(a, raise_error('the offset of a frame is NULL; give it a "
                                "value with coalesce'))",
                                &bound, 1)
                 : NULL;
}

static sw_expr *finite_offset(sw_binder *b, sw_expr *offset, const sw_ast *node)
{
    if (!offset || !sw_is_floating(offset->type))
        return offset;
    sw_ast *bound = sw_bound_node(b, offset, node->place);
    return bound
               ? sw_bind_body(b, node,
                              "CASE WHEN abs(a) < double('Infinity') THEN a ELSE raise_error('the "
                              "offset of a frame is not finite; give it a number with least') END",
                              &bound, 1)
               : NULL;
}

/* As with a constant, the offset is rounded to a FLOAT unless it lies beyond them all. */
#define FLOAT_OFFSET "if(abs(float(b)) < double('Infinity'), double(float(b)), double(b))"

static sw_expr *move_float(sw_binder *b, const sw_ast *node, sw_expr *key, sw_expr *offset,
                           bool subtracts)
{
    sw_ast *args[] = {sw_bound_node(b, key, node->place), sw_bound_node(b, offset, node->place)};
    const char *body =
        subtracts ? "float(double(a) - " FLOAT_OFFSET ")" : "float(double(a) + " FLOAT_OFFSET ")";
    return args[0] && args[1] ? sw_bind_body(b, node, body, args, 2) : NULL;
}

/* The key that the bound lies at. */
static sw_expr *target_of(sw_binder *b, const sw_ast_bound *bound, bool is_end,
                          const sw_sort_key *order, sw_expr *key)
{
    sw_builder *builder = &b->sql->builder;
    bool varies;
    if (!sw_offset_varies(b, bound->offset, &varies))
        return NULL;
    sw_expr *offset = varies ? required(b, sw_bind_expr(b, bound->offset), bound->offset)
                             : sw_bind_constant(b, bound->offset, "a frame's offset");
    if (offset && !(sw_is_numeric(key->type)
                        ? sw_is_numeric(offset->type)
                        : (sw_is_datetime(key->type) && sw_is_interval(offset->type)) ||
                              (key->type.id == SW_DATE && sw_is_integer(offset->type)) ||
                              (sw_is_interval(key->type) && key->type.id == offset->type.id)))
        return sw_fail_range_offset(b, bound, key->type, offset->type);
    offset = finite_offset(b, offset, bound->offset);
    if (key->type.id == SW_DECIMAL)
        return sw_expr_range_target(builder, key, offset,
                                    (bound->preceding ? SW_BOUND_PRECEDES : 0) |
                                        (is_end ? SW_BOUND_ENDS : 0) |
                                        (order->descending ? SW_BOUND_DESCENDS : 0));
    bool subtracts = bound->preceding != order->descending;
    if (key->type.id == SW_FLOAT)
        return move_float(b, bound->offset, key, offset, subtracts);
    if (offset && key->type.id == SW_DATE && offset->type.id == SW_INTERVAL) /* No clock changes. */
        key = sw_expr_cast(builder, key, sw_type_of(SW_TIMESTAMP), SW_CAST);
    return sw_expr_arithmetic(builder, subtracts ? SW_SUBTRACT : SW_ADD, key, offset);
}

static bool bind_range(sw_binder *b, const sw_ast_bound *const bounds[2], sw_window_call *call)
{
    sw_builder *builder = &b->sql->builder;
    const sw_sort_key *order = &call->keys[call->partition_keys];
    sw_type type = call->range_key_type;
    sw_expr *key = sw_expr_column(builder, order->column, type);
    if (sw_is_integer(type) || type.id == SW_DECIMAL)
        key = sw_expr_cast(builder, key, sw_decimal_type(SW_MAX_DIGITS, type.scale), SW_CAST);
    sw_expr *values[3] = {key, key, key};
    size_t *slots[] = {&call->origins[0], &call->origins[1], &call->measure};
    for (size_t i = 0; key && i < 2; i++)
        if (bounds[i]->offset && !(values[i] = target_of(b, bounds[i], i, order, key)))
            return false;
    if (!sw_unify(builder, values, 3))
        return false;
    for (size_t i = 0; i < 3; i++) {
        sw_expr *value = sw_expr_without_negative_zero(builder, values[i]);
        if (!value ||
            ((i == 2 || bounds[i]->offset) && (*slots[i] = sw_slot_of(b, value)) == SW_NONE))
            return false;
    }
    return true;
}

bool sw_bind_varying_frame(sw_binder *b, const sw_ast_window *window, sw_window_call *call)
{
    const sw_ast_bound *bounds[] = {&window->start, &window->end};
    call->frame.start = (sw_frame_bound){.kind = bounds[0]->kind, .varies = bounds[0]->offset};
    call->frame.end = (sw_frame_bound){.kind = bounds[1]->kind, .varies = bounds[1]->offset};
    if (window->unit == SW_RANGE)
        return bind_range(b, bounds, call) || sw_sql_locate(b->sql, window->place);
    for (size_t i = 0; i < 2; i++) {
        const sw_ast *node = bounds[i]->offset;
        sw_expr *rows =
            node ? required(b,
                            sw_bind_row_offset(b, node,
                                               window->unit == SW_ROWS ? "a ROWS offset"
                                                                       : "a GROUPS offset"),
                            node)
                 : NULL;
        rows = bounds[i]->preceding ? sw_expr_negate(&b->sql->builder, rows) : rows;
        if (node && (!rows || (call->origins[i] = sw_slot_of(b, rows)) == SW_NONE))
            return false;
    }
    return true;
}
