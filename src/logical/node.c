#include "logical/node.h"

bool sw_add_slot(sw_builder *b, sw_slots *slots, size_t slot)
{
    size_t *added = slot == SW_NONE ? NULL : SW_BUILDER_PUSH(b, slots->items, slots->count);
    if (added)
        *added = slot;
    return added;
}

bool sw_add_expr(sw_builder *b, sw_node *project, sw_expr *expr, size_t slot)
{
    SW_ASSERT(project->kind == SW_NODE_PROJECT);
    size_t count = project->made.count;
    sw_expr **added = SW_BUILDER_PUSH(b, project->exprs, count);
    if (added)
        *added = expr;
    return added && sw_add_slot(b, &project->made, slot);
}

bool sw_add_call(sw_builder *b, sw_node *node, const sw_window_call *call, size_t slot)
{
    SW_ASSERT(sw_has_calls(node));
    size_t count = node->made.count;
    sw_window_call *added = SW_BUILDER_PUSH(b, node->calls.items, count);
    if (added)
        *added = *call;
    return added && sw_add_slot(b, &node->made, slot);
}

bool sw_add_derived(sw_builder *b, sw_node *derive, sw_derived derived, size_t first_slot)
{
    SW_ASSERT(derive->kind == SW_NODE_DERIVE && derived.output_count > 0);
    sw_derived *added = SW_BUILDER_PUSH(b, derive->derive.items, derive->derive.count);
    if (!added)
        return false;
    *added = derived;
    for (size_t i = 0; i < derived.output_count; i++)
        if (!sw_add_slot(b, &derive->made, first_slot + i))
            return false;
    return true;
}

size_t sw_find_slot(sw_slots slots, size_t slot)
{
    for (size_t i = 0; i < slots.count; i++)
        if (slots.items[i] == slot)
            return i;
    return SW_NONE;
}

void sw_visit_expr_reads(const sw_expr *expr, sw_slot_visitor *visit, void *user)
{
    if (expr->kind == SW_EXPR_COLUMN)
        visit(user, expr->slot);
    for (size_t i = 0; i < expr->arg_count; i++)
        sw_visit_expr_reads(expr->args[i], visit, user);
}

static void visit_slots(sw_slots slots, sw_slot_visitor *visit, void *user)
{
    for (size_t i = 0; i < slots.count; i++)
        visit(user, slots.items[i]);
}

static void visit_keys(sw_keys keys, sw_slot_visitor *visit, void *user)
{
    for (size_t k = 0; k < keys.count; k++)
        visit(user, keys.items[k].column);
}

static void visit_calls(const sw_node *node, sw_slot_visitor *visit, void *user)
{
    visit_keys(node->calls.group_by, visit, user);
    for (size_t i = 0; i < node->made.count; i++) {
        const sw_window_call *call = &node->calls.items[i];
        visit_keys((sw_keys){call->keys, call->partition_keys + call->order_keys}, visit, user);
        for (size_t c = 0; c < SW_CALL_COLUMNS; c++)
            if (call->columns[c] != SW_NONE)
                visit(user, call->columns[c]);
    }
}

static void visit_join(const sw_join_node *join, sw_slot_visitor *visit, void *user)
{
    if (join->condition)
        sw_visit_expr_reads(join->condition, visit, user);
    for (size_t side = 0; side < 2; side++) {
        for (size_t k = 0; k < join->key_count; k++)
            sw_visit_expr_reads(join->keys[k].sides[side], visit, user);
        if (join->bounds[side].low) {
            sw_visit_expr_reads(join->bounds[side].low, visit, user);
            sw_visit_expr_reads(join->bounds[side].high, visit, user);
        }
    }
}

void sw_visit_reads(const sw_node *node, sw_slot_visitor *visit, void *user)
{
    switch (node->kind) {
    case SW_NODE_PROJECT:
        for (size_t i = 0; i < node->made.count; i++)
            sw_visit_expr_reads(node->exprs[i], visit, user);
        break;
    case SW_NODE_FILTER:
        sw_visit_expr_reads(node->condition, visit, user);
        break;
    case SW_NODE_JOIN:
        visit_join(&node->join, visit, user);
        break;
    case SW_NODE_WINDOW:
    case SW_NODE_AGGREGATE:
    case SW_NODE_HASH_AGGREGATE:
    case SW_NODE_HASH_NUMBERING:
        visit_calls(node, visit, user);
        break;
    case SW_NODE_VERIFY_ORDER:
    case SW_NODE_PARTITION:
    case SW_NODE_CLUSTER:
        visit_keys(node->order.keys, visit, user);
        break;
    case SW_NODE_ORDER_BY:
    case SW_NODE_SORT:
    case SW_NODE_RESTORE_ORDER:
        visit_keys(node->sort.keys, visit, user);
        break;
    case SW_NODE_TOP_N_PREFILTER:
        visit_keys(node->top_n.keys, visit, user);
        break;
    case SW_NODE_DERIVE:
        for (size_t i = 0; i < node->derive.count; i++)
            visit_slots(node->derive.items[i].inputs, visit, user);
        break;
    case SW_NODE_EXPLODE:
        visit(user, node->explode.count);
        if (node->explode.list != SW_NONE)
            visit(user, node->explode.list);
        break;
    case SW_NODE_TABLE_FUNCTION:
        visit_keys(node->table_function.partition_by, visit, user);
        visit_slots(node->table_function.arguments, visit, user);
        break;
    case SW_NODE_UNION_ALL:
    case SW_NODE_CTE_SCAN:
        for (size_t i = 0; i < node->input_count; i++)
            visit_slots(node->copy.sources[i], visit, user);
        break;
    case SW_NODE_FETCH:
        visit(user, node->scan.position);
        break;
    case SW_NODE_RESULT:
        visit_slots(node->result, visit, user);
        break;
    case SW_NODE_SCAN:
    case SW_NODE_RANGE:
    case SW_NODE_VALUES:
    case SW_NODE_NUMBER:
    case SW_NODE_RESULTS:
    case SW_NODE_CTE:
    case SW_NODE_LIMIT:
        break;
    }
}

void sw_widen_slot_range(void *user, size_t slot)
{
    sw_slot_range *range = user;
    range->least = spill_min(range->least, slot);
    range->greatest = spill_max(range->greatest, slot);
}
