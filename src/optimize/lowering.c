#include "optimize/lowering.h"
#include "holistic/holistic.h"

static void *copy_of(sw_lowering *l, const void *items, size_t size)
{
    void *copy = sw_builder_array(l->builder, 1, size);
    return copy ? memcpy(copy, items, size) : NULL;
}

static size_t new_slot(sw_lowering *l, sw_type type)
{
    if (!l->slot_count)
        l->first_slot = l->query->slot_count;
    SW_ASSERT(l->builder->status != SPILL_OK ||
              l->query->slot_count == l->first_slot + l->slot_count);
    if (!SW_BUILDER_PUSH(l->builder, l->depths, l->slot_count))
        return SW_NONE;
    return sw_query_add_slot(l->builder, l->query,
                             (sw_slot){.name = "a part of a window function", .type = type});
}

/* The others are the input's, or results that no item reads. Accepts SW_NONE. */
static bool is_own_slot(const sw_lowering *l, size_t slot)
{
    return slot >= l->first_slot && slot - l->first_slot < l->slot_count;
}

static size_t depth_of_slot(const sw_lowering *l, size_t slot)
{
    return is_own_slot(l, slot) ? l->depths[slot - l->first_slot] : 0;
}

static size_t depth_of_expr(const sw_lowering *l, const sw_expr *expr)
{
    size_t depth = expr->kind == SW_EXPR_COLUMN ? depth_of_slot(l, expr->slot) : 0;
    for (size_t i = 0; i < expr->arg_count; i++)
        depth = spill_max(depth, depth_of_expr(l, expr->args[i]));
    return depth;
}

/* The item reads its expression and the listed slots. */
static size_t add(sw_lowering *l, sw_lowered item, const size_t *slots, size_t count)
{
    if (l->builder->status != SPILL_OK)
        return SW_NONE;
    item.depth = item.expr ? depth_of_expr(l, item.expr) : 0;
    for (size_t i = 0; i < count; i++)
        item.depth = spill_max(item.depth, depth_of_slot(l, slots[i]));
    size_t outputs = item.derived ? item.derived->output_count : 1;
    for (size_t i = 0; i < outputs && is_own_slot(l, item.slot); i++)
        l->depths[item.slot + i - l->first_slot] = item.depth + !item.expr;
    sw_lowered *added = SW_BUILDER_PUSH(l->builder, l->items, l->count);
    if (added)
        *added = item;
    return added ? item.slot : SW_NONE;
}

sw_expr *sw_lowered_column(sw_lowering *l, size_t slot)
{
    return l->builder->status == SPILL_OK
               ? sw_expr_column(l->builder, slot, l->query->slots[slot].type)
               : NULL;
}

size_t sw_lower_expr(sw_lowering *l, sw_expr *expr, size_t slot)
{
    if (!expr || (expr->kind == SW_EXPR_COLUMN && slot == SW_NONE))
        return expr ? expr->slot : SW_NONE;
    for (size_t i = 0; i < l->count && slot == SW_NONE; i++)
        if (l->items[i].expr && sw_expr_equal(l->items[i].expr, expr))
            return l->items[i].slot;
    return add(l,
               (sw_lowered){.expr = expr, .slot = slot == SW_NONE ? new_slot(l, expr->type) : slot},
               NULL, 0);
}

size_t sw_lower_call(sw_lowering *l, sw_window_call call, size_t slot)
{
    for (size_t i = 0; i < l->count && slot == SW_NONE; i++)
        if (l->items[i].call && sw_calls_equal(l->items[i].call, &call))
            return l->items[i].slot;
    sw_lowered item = {.call = copy_of(l, &call, sizeof call),
                       .slot = slot == SW_NONE ? new_slot(l, call.type) : slot};
    return add(l, item, call.columns, SW_CALL_COLUMNS);
}

size_t sw_lower_derivation(sw_lowering *l, sw_derivation_id id, const sw_window_call *call,
                           const size_t *inputs, size_t input_count, size_t outputs, sw_type first,
                           sw_type rest)
{
    /* Subsequences depend only on their inputs, so calls with the same bounds share them. */
    for (size_t i = 0; i < l->count && id == SW_DERIVE_SUBSEQUENCES; i++) {
        const sw_derived *other = l->items[i].derived;
        if (other && other->id == id && other->inputs.count == input_count &&
            other->output_count == outputs &&
            memcmp(other->inputs.items, inputs, input_count * sizeof *inputs) == 0)
            return l->items[i].slot;
    }
    sw_derived derived = {
        .id = id,
        .call = copy_of(l, call, sizeof *call),
        .inputs = {.items = copy_of(l, inputs, input_count * sizeof *inputs), .count = input_count},
        .output_count = outputs};
    sw_lowered item = {.derived = copy_of(l, &derived, sizeof derived), .slot = new_slot(l, first)};
    for (size_t i = 1; i < outputs; i++)
        new_slot(l, rest);
    return add(l, item, inputs, input_count);
}

/* Computing needs no operator of its own, so it comes first. */
static sw_node *emit_depth(sw_lowering *l, size_t depth, sw_node *top)
{
    sw_builder *b = l->builder;
    sw_node project = {.kind = SW_NODE_PROJECT}, window = {.kind = SW_NODE_WINDOW},
            derive = {.kind = SW_NODE_DERIVE};
    for (const sw_lowered *item = l->items; item < l->items + l->count; item++)
        if (item->depth == depth &&
            !(item->expr   ? sw_add_expr(b, &project, item->expr, item->slot)
              : item->call ? sw_add_call(b, &window, item->call, item->slot)
                           : sw_add_derived(b, &derive, *item->derived, item->slot)))
            return NULL;
    const sw_node *nodes[] = {&project, &window, &derive};
    for (size_t i = 0; i < SPILL_COUNT(nodes); i++)
        if (nodes[i]->made.count)
            top = sw_node_above(b, l->query, top, *nodes[i]);
    return top;
}

sw_node *sw_emit_lowered(sw_lowering *l, sw_node *input)
{
    size_t deepest = 0;
    for (size_t i = 0; i < l->count; i++)
        deepest = spill_max(deepest, l->items[i].depth);
    sw_node *top = l->builder->status == SPILL_OK ? input : NULL;
    for (size_t depth = 0; depth <= deepest && top; depth++)
        top = emit_depth(l, depth, top);
    return top;
}

/* A bound that is not given is UNBOUNDED. */
const sw_frame sw_own_row = {
    .unit = SW_ROWS, .start.kind = SW_CURRENT_ROW, .end.kind = SW_CURRENT_ROW};
const sw_frame sw_peers = {
    .unit = SW_RANGE, .start.kind = SW_CURRENT_ROW, .end.kind = SW_CURRENT_ROW};
const sw_frame sw_rows_so_far = {.unit = SW_ROWS, .end.kind = SW_CURRENT_ROW};
const sw_frame sw_rows_before = {.unit = SW_ROWS, .end = {.kind = SW_OFFSET, .delta = -1}};

sw_window_call sw_auxiliary(const sw_window_call *call, const sw_window_function *function,
                            const sw_frame *frame)
{
    sw_window_call made = sw_call_of(function, sw_type_of(SW_BIGINT));
    made.keys = call->keys;
    made.partition_keys = call->partition_keys;
    made.order_keys = frame && frame->unit == SW_ROWS ? 0 : call->order_keys;
    made.frame = frame ? *frame : call->frame;
    made.is_auxiliary = true;
    made.skips_statistics = call->skips_statistics;
    made.sql = call->sql;
    if (!frame) {
        made.measure = call->measure;
        memcpy(made.origins, call->origins, sizeof made.origins);
    }
    return made;
}

sw_window_call sw_excluding(sw_window_call call, sw_exclusion exclusion)
{
    call.frame.exclusion = exclusion;
    return call;
}

size_t sw_edge_of(sw_lowering *l, const sw_window_call *call, const sw_frame *frame, bool is_end)
{
    return sw_lower_call(
        l,
        sw_excluding(sw_auxiliary(call, is_end ? &sw_frame_end : &sw_frame_start, frame),
                     SW_EXCLUDE_NOTHING),
        SW_NONE);
}

size_t sw_bound_of(sw_lowering *l, const sw_window_call *call, size_t bound)
{
    const sw_frame *frames[] = {
        NULL, call->frame.exclusion == SW_EXCLUDE_ROW ? &sw_own_row : &sw_peers, &sw_own_row};
    return sw_edge_of(l, call, frames[bound / 2], bound % 2);
}
