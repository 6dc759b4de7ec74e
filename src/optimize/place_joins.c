/* The order of a join's rows.
 *
 * A join decides while it runs whether to hash or to merge, so it promises no order. Its rows then
 * have the positions of both sides. A hash join on the right side does keep the logical order, and
 * tells a RESTORE_ORDER above whether it did.
 *
 * If a window above wants the rows by the join's keys, or both sides come so anyway, the join
 * always merges. It then keeps the left side's order, which is chosen to serve that window. */
#include "optimize/placer.h"

enum { CALLS_TRIED = 64 };

/* Replaces the expression with a column of the rows. */
static bool compute(sw_placer *p, sw_placed_rows *r, sw_expr **expr, const sw_expr *source)
{
    while (*expr && (*expr)->kind == SW_EXPR_RETYPE)
        *expr = (*expr)->args[0];
    if (!*expr || (*expr)->kind == SW_EXPR_COLUMN)
        return true;
    sw_node *top = r->top;
    for (size_t i = 0; top->kind == SW_NODE_PROJECT && i < top->made.count; i++)
        if (sw_expr_equal(top->exprs[i], *expr))
            return (*expr = sw_expr_column(p->builder, top->made.items[i], (*expr)->type));
    const char *name = (*expr)->sql ? (*expr)->sql : source->sql ? source->sql : "a key of a join";
    size_t slot =
        sw_query_add_slot(p->builder, p->query, (sw_slot){.name = name, .type = (*expr)->type});
    return (top->kind == SW_NODE_PROJECT ||
            sw_place_node(p, r, (sw_node){.kind = SW_NODE_PROJECT})) &&
           sw_add_expr(p->builder, r->top, *expr, slot) &&
           (*expr = sw_expr_column(p->builder, slot, (*expr)->type));
}

static bool prepare_side(sw_placer *p, sw_placed_rows *r, sw_join_node *join, size_t side)
{
    for (sw_join_key *key = join->keys; key < join->keys + join->key_count; key++)
        if (!compute(p, r, &key->sides[side], key->source))
            return false;
    return compute(p, r, &join->bounds[side].low, join->bounds[side].source) &&
           compute(p, r, &join->bounds[!side].high, join->bounds[!side].source) &&
           sw_place_numbers(p, r);
}

/* The side's keys in the directions of `like`, if that is not NULL, and then its bound. */
static sw_keys keys_of_side(const sw_placer *p, const sw_join_node *join, size_t side,
                            const sw_sort_key *like)
{
    sw_sort_key *keys = sw_builder_array(p->builder, join->key_count + 1, sizeof *keys);
    if (!keys)
        return (sw_keys){0};
    for (size_t k = 0; k < join->key_count; k++) {
        keys[k] = like ? like[k] : (sw_sort_key){0};
        keys[k].column = join->keys[k].sides[side]->slot;
    }
    const sw_expr *bound = sw_order_of_side(join, side);
    if (bound)
        keys[join->key_count] = (sw_sort_key){.column = bound->slot, .descending = join->descends};
    return (sw_keys){keys, join->key_count + (bound != NULL)};
}

static bool stands_for_key(const sw_join_node *join, const sw_join_key *key, size_t slot)
{
    return key->sides[0]->slot == slot ||
           (join->kind == SW_INNER_JOIN && key->sides[1]->slot == slot);
}

/* Whether a merge can give its rows in this order. If so, the join's keys are now in it too. */
static bool can_merge_in(const sw_placer *p, sw_node *node, sw_keys wanted)
{
    sw_join_node *join = &node->join;
    const sw_expr *bound = join->is_asof ? join->bounds[1].high : join->bounds[0].low;
    const sw_sort_key *next = wanted.items + join->key_count;
    if (!wanted.count || wanted.count < join->key_count + (bound != NULL) ||
        (!join->key_count && !bound) ||
        (bound && (next->column != bound->slot || next->descending != join->descends)))
        return false;
    for (next += bound != NULL; next < wanted.items + wanted.count; next++)
        if (p->maker_indexes[next->column] > node->inputs[0]->index)
            return false;
    for (size_t k = 0; k < join->key_count; k++) {
        size_t found = k;
        while (found < join->key_count &&
               !stands_for_key(join, &join->keys[found], wanted.items[k].column))
            found++;
        if (found == join->key_count)
            return false;
        sw_join_key key = join->keys[found];
        join->keys[found] = join->keys[k];
        join->keys[k] = key;
    }
    return true;
}

static bool is_sorted_by(const sw_placed_rows *r, sw_keys keys)
{
    return keys.count <= r->order.keys.count &&
           sw_keys_equal(r->order.keys.items, keys.items, keys.count);
}

/* The order in which to merge; it has no keys if the join should decide while it runs. */
static sw_keys choose_merge_order(const sw_placer *p, sw_node *node, const sw_placed_rows *sides)
{
    if (sw_keeps_unmatched(&node->join, 1))
        return (sw_keys){0};
    const sw_node *above = node->consumer;
    while (above->kind == SW_NODE_PROJECT || above->kind == SW_NODE_FILTER)
        above = above->consumer;
    for (size_t i = 0;
         above->kind == SW_NODE_WINDOW && i < spill_min(above->made.count, CALLS_TRIED); i++) {
        const sw_window_call *call = &above->calls.items[i];
        sw_keys wanted = {call->keys, call->partition_keys + call->order_keys};
        if (call->order_keys && can_merge_in(p, node, wanted))
            return wanted;
    }
    sw_keys present = sides[0].order.keys;
    bool are_sorted =
        can_merge_in(p, node,
                     (sw_keys){present.items,
                               spill_min(present.count,
                                         node->join.key_count +
                                             (node->join.is_asof || node->join.bounds[0].low))}) &&
        is_sorted_by(&sides[1], keys_of_side(p, &node->join, 1, present.items));
    return are_sorted ? present : (sw_keys){0};
}

static bool sort_side(sw_placer *p, sw_placed_rows *r, sw_keys keys, bool ties_matter)
{
    if (is_sorted_by(r, keys) && (!ties_matter || sw_settles_ties(&r->order, keys.count)))
        return true;
    return sw_place_sort(p, r, keys, ties_matter, SW_NO_LIMIT);
}

/* `follows_right` is whether one left row's matches come in the right side's order. */
static bool sort_for_merge(sw_placer *p, sw_join_node *join, sw_keys wanted, bool follows_right,
                           sw_placed_rows *sides, sw_row_order *out)
{
    sw_sort_key *left = sw_builder_array(p->builder, wanted.count, sizeof *left);
    for (size_t k = 0; left && k < wanted.count; k++) {
        left[k] = wanted.items[k];
        left[k].column = k < join->key_count ? join->keys[k].sides[0]->slot : left[k].column;
    }
    join->merge_order = wanted.items;
    sw_keys right = keys_of_side(p, join, 1, wanted.items);
    *out = (sw_row_order){.keys = wanted, .ties_logical = follows_right};
    return left && right.items && sort_side(p, &sides[0], (sw_keys){left, wanted.count}, true) &&
           sort_side(p, &sides[1], right, sw_gives_pairs(join));
}

/* Without keys or bounds, a merge sorts nothing, and so it keeps the left side's order too. */
static bool note_order(sw_placer *p, sw_join_node *join, bool follows_right,
                       const sw_row_order *left, sw_row_order *out)
{
    *out = (sw_row_order){0};
    if (!join->build)
        return true;
    if (!join->key_count && !sw_has_bounds(join) && !sw_keeps_unmatched(join, 1)) {
        *out = follows_right ? *left : (sw_row_order){.keys = left->keys};
        return true;
    }
    if (!follows_right || !(left->logical || left->is_disordered))
        return true;
    out->is_likely_logical = join->likely_fits && (left->logical || left->is_likely_logical);
    out->is_disordered = join->is_disordered =
        left->logical ? sw_builder_array(p->builder, 1, sizeof(bool)) : left->is_disordered;
    return out->is_disordered;
}

/* The right side's positions go where that side is written. */
static bool join_positions(sw_placer *p, sw_placed_rows *r, const sw_placed_rows *right,
                           bool are_needed, size_t later_inputs)
{
    sw_slots *positions = sw_builder_array(p->builder, r->input_count + 1, sizeof *positions);
    if (!positions)
        return false;
    SW_ASSERT(later_inputs < r->input_count);
    size_t at = r->input_count - later_inputs;
    for (size_t i = 0; i < r->input_count; i++)
        positions[i + (i >= at)] = r->positions[i];
    r->positions = positions;
    r->input_count++;
    return !are_needed || sw_list_positions(p, right, &positions[at]);
}

/* Whether a later join of the same chain must find each input's positions. */
static bool is_in_reordered_chain(const sw_node *node)
{
    for (; node->kind == SW_NODE_JOIN || node->kind == SW_NODE_FILTER; node = node->consumer)
        if (node->kind == SW_NODE_JOIN && node->join.later_inputs)
            return true;
    return false;
}

bool sw_place_join(sw_placer *p, sw_placed_rows *r, sw_node *node)
{
    sw_join_node *join = &node->join;
    sw_placed_rows sides[] = {*r, p->results[node->inputs[1]->index]};
    if (!prepare_side(p, &sides[0], join, 0) || !prepare_side(p, &sides[1], join, 1))
        return false;
    sw_keys right_keys = {keys_of_side(p, join, 1, NULL).items, join->key_count};
    if (!right_keys.items)
        return false;
    bool is_single =
        !join->later_inputs && !sw_keeps_unmatched(join, 1) &&
        (!sw_gives_pairs(join) || join->is_asof || sw_are_unique(&sides[1], right_keys));
    bool follows_right = is_single || (!sw_has_bounds(join) && !join->later_inputs);
    sw_keys merged = choose_merge_order(p, node, sides);
    sw_row_order order;
    if (!merged.count && join->is_asof &&
        !sides[1].order.logical && /* The last of a tie matches. */
        !sw_place_sort(p, &sides[1], (sw_keys){0}, true, SW_NO_LIMIT))
        return false;
    if (!(merged.count ? sort_for_merge(p, join, merged, follows_right, sides, &order)
                       : note_order(p, join, is_single || (follows_right && sides[1].order.logical),
                                    &sides[0].order, &order)))
        return false;
    *r = sides[0];
    r->order = order;
    r->has_unique_keys &= is_single;
    if (order.logical && !is_in_reordered_chain(node))
        r->input_count = 0;
    else if (!join_positions(p, r, &sides[1], !is_single, join->later_inputs))
        return false;
    sw_node model = *node;
    if (!(model.inputs = sw_builder_array(p->builder, 2, sizeof(sw_node *))))
        return false;
    model.inputs[0] = sides[0].top;
    model.inputs[1] = sides[1].top;
    return (r->top = sw_node_create(p->builder, p->query, model));
}
