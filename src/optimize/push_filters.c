/* Filter pushdown. Each filter is split at its ANDs into *conjuncts*, which move down the tree
 * until a node stops them, and there become a filter again. In
 *
 *     SELECT * FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY x) AS r FROM t)
 *     WHERE r = 1 AND k = 7
 *
 * `r = 1` stops above the window that makes r. `k = 7` keeps or drops whole partitions, so it goes
 * below the window, and the scan gets it too, to skip folders and row groups.
 *
 * Moving must not make a query fail. In `WHERE r = 1 AND 10 / k > 1`, the division would meet rows
 * that `r = 1` was to remove, so it stays. It still goes down as a *hint*: a copy that filters
 * nothing, but lets the scan skip rows. A scan reads the rows for which a hint fails. */
#include "optimize/passes.h"
#include "optimize/pushdown.h"

/* What each scan of a CTE wants of it. */
typedef struct {
    sw_conjuncts *items;
    size_t count;
} cte_conditions;

typedef struct {
    sw_builder *builder;
    sw_query *query;
    sw_rewriter rewriter;
    sw_conjuncts *arriving; /* By node. */
    cte_conditions *ctes;   /* By node. */
    uint64_t *sizes;        /* By node. */
} pusher;

bool sw_add_conjunct(sw_builder *b, sw_conjuncts *list, sw_conjunct item)
{
    sw_conjunct *added = SW_BUILDER_PUSH(b, list->items, list->count);
    if (added)
        *added = item;
    return added;
}

/* BETWEEN stays whole: its two comparisons have one text. */
bool sw_split_conjuncts(sw_builder *b, const sw_node *filter, sw_expr *expr, sw_conjuncts *list)
{
    if (expr->kind != SW_EXPR_AND || (expr->sql && expr->args[0]->sql == expr->sql))
        return sw_add_conjunct(
            b, list,
            (sw_conjunct){.expr = expr,
                          .filter = filter,
                          .is_lenient = filter->kind == SW_NODE_FILTER && filter->is_lenient});
    for (size_t i = expr->arg_count; i-- > 0;)
        if (!sw_split_conjuncts(b, filter, expr->args[i], list))
            return false;
    return true;
}

static bool follows_partitions(const pusher *p, const sw_node *window, const sw_expr *expr)
{
    for (size_t i = 0; i < window->made.count; i++) {
        const sw_window_call *call = &window->calls.items[i];
        if (!sw_follows_keys(&p->rewriter, expr, (sw_keys){call->keys, call->partition_keys}))
            return false;
    }
    return true;
}

static bool reads_any(const sw_expr *expr, sw_slots slots)
{
    bool found = expr->kind == SW_EXPR_COLUMN && sw_find_slot(slots, expr->slot) != SW_NONE;
    for (size_t i = 0; !found && i < expr->arg_count; i++)
        found = reads_any(expr->args[i], slots);
    return found;
}

/* The condition on one of the node's inputs, or NULL if removing rows there would change those that
 * pass. Clears `*may_filter` if only a hint may go there. */
static sw_expr *below(pusher *p, const sw_node *node, size_t input, sw_expr *expr, bool *may_filter)
{
    switch (node->kind) {
    case SW_NODE_PROJECT:
        *may_filter &= sw_is_cheap_to_inline(&p->rewriter, node, expr);
        return sw_rewrite_below(&p->rewriter, node, input, expr);
    case SW_NODE_UNION_ALL:
        return sw_rewrite_below(&p->rewriter, node, input, expr);
    case SW_NODE_SCAN:
    case SW_NODE_CTE_SCAN:
        *may_filter = false;
        return sw_rewrite_below(&p->rewriter, node, input, expr);
    case SW_NODE_WINDOW:
        return follows_partitions(p, node, expr) ? expr : NULL;
    case SW_NODE_EXPLODE: /* It drops rows, so a condition that can fail stays above. */
        *may_filter &= node->explode.is_outer || !sw_can_fail(expr);
        return reads_any(expr, node->made) ? NULL : expr;
    case SW_NODE_AGGREGATE:
        return !node->calls.always_has_row &&
                       sw_follows_keys(&p->rewriter, expr, node->calls.group_by)
                   ? expr
                   : NULL;
    case SW_NODE_ORDER_BY:
        return node->sort.limit == SW_NO_LIMIT && !node->sort.offset ? expr : NULL;
    case SW_NODE_VERIFY_ORDER: /* It checks every row that is read. */
        *may_filter = false;
        return expr;
    case SW_NODE_FILTER:
    case SW_NODE_PARTITION:
    case SW_NODE_CLUSTER:
    case SW_NODE_CTE:
    case SW_NODE_RESULT:
        return expr;
    case SW_NODE_RESULTS:
    case SW_NODE_RANGE:
    case SW_NODE_VALUES:
    case SW_NODE_NUMBER:
    case SW_NODE_FETCH:
    case SW_NODE_DERIVE:
    case SW_NODE_TABLE_FUNCTION:
    case SW_NODE_JOIN:
    case SW_NODE_SORT:
    case SW_NODE_RESTORE_ORDER:
    case SW_NODE_LIMIT:
    case SW_NODE_TOP_N_PREFILTER:
    case SW_NODE_HASH_AGGREGATE:
    case SW_NODE_HASH_NUMBERING:
        break;
    }
    return NULL;
}

/* Puts the conjuncts, first to last, above the node: one filter for each that they came from. */
static bool place(pusher *p, sw_node *node, sw_conjuncts stopped)
{
    sw_node *top = node;
    for (size_t i = 0; i < stopped.count && top;) {
        sw_expr **parts = NULL;
        size_t count = 0;
        sw_conjunct first = stopped.items[i];
        for (; i < stopped.count && stopped.items[i].filter == first.filter &&
               stopped.items[i].is_lenient == first.is_lenient;
             i++) {
            if (!SW_BUILDER_PUSH(p->builder, parts, count))
                return false;
            parts[count - 1] = stopped.items[i].expr;
        }
        sw_node filter = {.kind = SW_NODE_FILTER,
                          .condition = sw_combine(p->builder, SW_EXPR_AND, parts, count),
                          .is_lenient = first.is_lenient};
        top = filter.condition ? sw_node_above(p->builder, p->query, top, filter) : NULL;
    }
    return !stopped.count || sw_replace_node(node, top);
}

/* Rewrites the list for one input, in place, and adds to `stopped` what cannot filter there. */
static bool descend(pusher *p, const sw_node *node, size_t input, sw_conjuncts *list,
                    sw_conjuncts *stopped)
{
    for (size_t i = list->count; i-- > 0;) {
        sw_conjunct *item = &list->items[i];
        bool may_filter = item->filter;
        bool is_too_late =
            item->is_set_late && node->kind == SW_NODE_CTE_SCAN; /* It may have begun. */
        sw_expr *moved = is_too_late ? NULL : below(p, node, input, item->expr, &may_filter);
        may_filter =
            may_filter && moved && (item->is_lenient || !(stopped->count && sw_can_fail(moved)));
        if (item->filter && !may_filter && !sw_add_conjunct(p->builder, stopped, *item))
            return false;
        item->expr = moved;
        item->filter = may_filter ? item->filter : NULL;
    }
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].expr)
            list->items[kept++] = list->items[i];
    list->count = kept;
    return p->builder->status == SPILL_OK;
}

/* If any branch cannot take every conjunct, all stay above the union too. */
static bool push_into_branches(pusher *p, sw_node *node, sw_conjuncts list)
{
    bool any_stopped = false;
    for (size_t input = 0; input < node->input_count; input++) {
        sw_conjuncts *own = &p->arriving[node->inputs[input]->index], stopped = {0};
        for (size_t i = 0; i < list.count; i++)
            if (!sw_add_conjunct(p->builder, own, list.items[i]))
                return false;
        if (!descend(p, node, input, own, &stopped))
            return false;
        any_stopped |= stopped.count > 0;
    }
    sw_conjuncts stopped = {0};
    for (size_t i = list.count; any_stopped && i-- > 0;)
        if (list.items[i].filter && !sw_add_conjunct(p->builder, &stopped, list.items[i]))
            return false;
    return place(p, node, stopped);
}

/* The conjuncts that read just `slot`, or all if that is SW_NONE, first to last. */
static sw_expr **exprs_of(pusher *p, sw_conjuncts list, size_t slot, size_t *count)
{
    sw_expr **exprs = sw_builder_array(p->builder, list.count, sizeof(sw_expr *));
    *count = 0;
    for (size_t i = list.count; exprs && i-- > 0;)
        if (slot == SW_NONE || sw_only_slot(list.items[i].expr) == slot)
            exprs[(*count)++] = list.items[i].expr;
    return exprs;
}

static bool tell_scan(pusher *p, sw_node *scan, sw_conjuncts list)
{
    sw_scan_request *request = &scan->scan.request;
    request->conditions = (const sw_expr **)exprs_of(p, list, SW_NONE, &request->condition_count);
    return request->conditions;
}

/* The OR of what each scan wants of the slot, or of all slots. NULL if one wants every row. */
static sw_expr *wanted_by_any(pusher *p, cte_conditions scans, size_t slot)
{
    sw_expr **choices = sw_builder_array(p->builder, scans.count, sizeof(sw_expr *));
    for (size_t i = 0, count; choices && i < scans.count; i++) {
        sw_expr **parts = exprs_of(p, scans.items[i], slot, &count);
        if (!count || !(choices[i] = sw_combine(p->builder, SW_EXPR_AND, parts, count)))
            return NULL;
    }
    return choices ? sw_combine(p->builder, SW_EXPR_OR, choices, scans.count) : NULL;
}

/* A CTE need give only the rows that some scan wants. For `k = 1 AND x > 3` and `k = 2`, that OR
 * cannot pass a window on k, so the OR for each single column goes too: `k = 1 OR k = 2`. */
static bool tell_cte(pusher *p, const sw_node *cte, sw_conjuncts list)
{
    cte_conditions *scans = &p->ctes[cte->index];
    if (!SW_BUILDER_PUSH(p->builder, scans->items, scans->count))
        return false;
    scans->items[scans->count - 1] = list;
    if (scans->count < cte->consumer_count)
        return true;
    size_t nodes = 0;
    for (size_t i = 0; i < scans->count; i++)
        for (size_t k = 0; k < scans->items[i].count; k++)
            nodes += scans->items[i].items[k].expr->nodes;
    sw_conjuncts *arriving = &p->arriving[cte->index];
    sw_expr *any = nodes <= SW_MOST_COMBINED_NODES ? wanted_by_any(p, *scans, SW_NONE) : NULL;
    if (any)
        sw_add_conjunct(p->builder, arriving,
                        (sw_conjunct){.expr = any, .filter = sw_can_fail(any) ? NULL : cte});
    for (size_t i = 0; any && i < list.count; i++) {
        size_t slot = sw_only_slot(list.items[i].expr);
        sw_expr *hint = slot == SW_NONE ? NULL : wanted_by_any(p, *scans, slot);
        if (hint)
            sw_add_conjunct(p->builder, arriving, (sw_conjunct){.expr = hint});
    }
    return p->builder->status == SPILL_OK;
}

/* As in a union's branch whose constant is not the one that the query asks for. */
static bool rules_out_all(pusher *p, sw_conjuncts list)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].filter && sw_is_never_true(p->builder, list.items[i].expr))
            return true;
    return false;
}

static bool push_through(pusher *p, sw_node *node)
{
    sw_conjuncts list = p->arriving[node->index], stopped = {0};
    bool is_empty =
        node->kind != SW_NODE_CTE && node->kind != SW_NODE_FILTER && rules_out_all(p, list);
    if (is_empty) { /* A LIMIT 0 takes the place of the filters, and nothing below it runs. */
        sw_node *limit = sw_node_above(
            p->builder, p->query, node,
            (sw_node){.kind = SW_NODE_ORDER_BY, .sort = {.limit = 0, .position = SW_NONE}});
        if (!sw_replace_node(node, limit))
            return false;
        node->consumer = limit;
        for (size_t i = 0; i < list.count; i++)
            list.items[i].filter = NULL;
    }
    if (node->kind == SW_NODE_UNION_ALL)
        return push_into_branches(p, node, list);
    if (node->kind == SW_NODE_JOIN) {
        sw_conjuncts *inputs[] = {&p->arriving[node->inputs[0]->index],
                                  &p->arriving[node->inputs[1]->index]};
        return sw_push_into_join(&p->rewriter, p->query, node, p->sizes, list, inputs, &stopped) &&
               place(p, node, stopped);
    }
    if (node->kind == SW_NODE_FILTER) {
        if (!sw_split_conjuncts(p->builder, node, node->condition, &list))
            return false;
        sw_replace_node(node, node->inputs[0]);
    } else if (!descend(p, node, 0, &list, &stopped) || !place(p, node, stopped)) {
        return false;
    }
    if (node->kind == SW_NODE_SCAN)
        return tell_scan(p, node, list);
    if (node->kind == SW_NODE_CTE_SCAN)
        return tell_cte(p, node->inputs[0], list);
    if (node->input_count)
        p->arriving[node->inputs[0]->index] = list;
    return true;
}

bool sw_push_filters(sw_builder *b, sw_query *query)
{
    pusher p = {.builder = b,
                .query = query,
                .arriving = sw_builder_array(b, query->node_count, sizeof(sw_conjuncts)),
                .ctes = sw_builder_array(b, query->node_count, sizeof(cte_conditions)),
                .sizes = sw_estimate_sizes(b, query)};
    if (!p.arriving || !p.sizes || !p.ctes || !sw_rewriter_open(&p.rewriter, b, query))
        return false;
    for (size_t i = query->node_count; i-- > 0;)
        if (!push_through(&p, query->nodes[i]))
            return false;
    return true;
}
