/* Places the sorts. From the leaves up, it tracks the order in which rows flow, and sorts only
 * where a node needs another.
 *
 * Ties must keep the logical order. The first sort does that by being stable. A later sort needs
 * each row's *position* as its last key, so the rows are numbered before the first. For
 *
 *     SELECT lag(x) OVER (ORDER BY a), lag(x) OVER (ORDER BY b) FROM t
 *
 * that gives: number, sort by a, window, sort by b and position, window. Numbers are added wherever
 * they might be needed, and pruning removes those that no sort reads. */
#include "expr/kernel.h"
#include "optimize/passes.h"
#include "optimize/placer.h"
#include "optimize/top_n.h"
#include "relational/hashed_keys.h"
#include "relational/hashing.h"

enum { MAX_SORTS = 1000, MAX_CALLS = 5000 };

bool sw_place_node(sw_placer *p, sw_placed_rows *r, sw_node model)
{
    return (r->top = sw_node_above(p->builder, p->query, r->top, model)) != NULL;
}

static bool set_position(const sw_placer *p, sw_placed_rows *r, size_t slot)
{
    r->input_count = 1;
    return (r->positions = sw_builder_array(p->builder, 1, sizeof *r->positions)) &&
           sw_add_slot(p->builder, r->positions, slot);
}

static bool add_number(sw_placer *p, sw_placed_rows *r)
{
    return (r->top = sw_number_create(p->builder, p->query, r->top)) &&
           set_position(p, r, r->top->made.items[0]);
}

bool sw_place_numbers(sw_placer *p, sw_placed_rows *r)
{
    SW_ASSERT(r->input_count || r->order.logical);
    return r->input_count || add_number(p, r);
}

bool sw_list_positions(const sw_placer *p, const sw_placed_rows *r, sw_slots *out)
{
    *out = (sw_slots){0};
    for (const sw_slots *input = r->positions; input < r->positions + r->input_count; input++)
        for (size_t i = 0; i < input->count; i++)
            if (!sw_add_slot(p->builder, out, input->items[i]))
                return false;
    return true;
}

bool sw_are_unique(const sw_placed_rows *r, sw_keys keys)
{
    for (size_t i = 0; r->has_unique_keys && i < r->unique_keys.count; i++) {
        size_t found = 0;
        while (found < keys.count && keys.items[found].column != r->unique_keys.items[i].column)
            found++;
        if (found == keys.count)
            return false;
    }
    return r->has_unique_keys;
}

/* Completes the model's keys with the positions, if it is to go by them, and adds it. */
static bool add_sort_node(sw_placer *p, sw_placed_rows *r, sw_node model, bool by_position)
{
    if (++p->sort_count > MAX_SORTS)
        return sw_builder_fail(p->builder, "the query needs more than %d sorts; split it",
                               MAX_SORTS);
    sw_keys keys = model.sort.keys;
    sw_slots positions = {0};
    if (by_position && !sw_list_positions(p, r, &positions))
        return false;
    SW_ASSERT(!by_position || positions.count);
    sw_sort_key *all = sw_builder_array(p->builder, keys.count + positions.count, sizeof *all);
    if (!all)
        return false;
    for (size_t i = 0; i < keys.count; i++)
        all[i] = keys.items[i];
    for (size_t i = 0; i < positions.count; i++) /* Only those of an outer join can be NULL. */
        all[keys.count + i] =
            (sw_sort_key){.column = positions.items[i], .nulls_first = positions.count == 1};
    model.sort.keys = (sw_keys){all, keys.count + positions.count};
    r->order.keys = (sw_keys){all, keys.count};
    return sw_place_node(p, r, model);
}

/* After joins. It leaves the rows without positions. */
static bool restore_order(sw_placer *p, sw_placed_rows *r, sw_sort_node sort)
{
    sort.is_disordered = r->order.is_disordered;
    r->order = (sw_row_order){.ties_logical = true, .logical = true};
    bool is_added =
        add_sort_node(p, r, (sw_node){.kind = SW_NODE_RESTORE_ORDER, .sort = sort}, true);
    r->input_count = 0;
    return is_added;
}

/* Before a sort whose ties matter. If the joins below are likely to keep the order, making sure of
 * that costs less than carrying their positions through the sort. */
static bool prefer_stable_sort(sw_placer *p, sw_placed_rows *r, bool ties_matter)
{
    return !ties_matter || !r->order.is_likely_logical ||
           restore_order(p, r, (sw_sort_node){.limit = SW_NO_LIMIT});
}

/* For a node that takes one slot as its rows' position. Pruning undoes this if none reads that. */
static bool number_in_one_slot(sw_placer *p, sw_placed_rows *r, size_t *out)
{
    sw_slots positions;
    if (!sw_place_numbers(p, r) || !sw_list_positions(p, r, &positions))
        return false;
    SW_ASSERT(positions.count);
    *out = positions.items[0];
    if (positions.count == 1)
        return true;
    if (!r->order.logical) {
        if (!restore_order(p, r, (sw_sort_node){.limit = SW_NO_LIMIT, .serves_number = true}))
            return false;
        r->order = (sw_row_order){0};
    }
    if (!add_number(p, r))
        return false;
    *out = r->top->made.items[0];
    return true;
}

bool sw_place_sort(sw_placer *p, sw_placed_rows *r, sw_keys keys, bool ties_matter, uint64_t limit)
{
    if (!keys.count && r->order.is_disordered && limit == SW_NO_LIMIT)
        return restore_order(p, r, (sw_sort_node){.limit = limit}) && add_number(p, r);
    bool has_no_ties = keys.count && sw_are_unique(r, keys);
    bool by_position = ties_matter && !r->order.logical && !has_no_ties;
    r->order = (sw_row_order){.ties_logical = by_position || r->order.logical || has_no_ties,
                              .logical = !keys.count};
    return add_sort_node(
        p, r, (sw_node){.kind = SW_NODE_SORT, .sort = {.keys = keys, .limit = limit}}, by_position);
}

/* Makes one hashing node of the top node and the sort below it, if each of its results depends
 * only on that sort's keys. Rows then come in no order that can be used. */
static void hash_if_possible(sw_placed_rows *r)
{
    sw_node *node = r->top, *sort = node->inputs[0];
    if (sort->kind != SW_NODE_SORT)
        return;
    sw_keys keys = sort->sort.keys;
    bool is_window = node->kind == SW_NODE_WINDOW;
    if (!keys.count || keys.count > SW_MOST_HASHED_KEYS ||
        (!is_window && node->calls.group_by.count != keys.count))
        return;
    bool numbers = node->made.count == 1 && node->calls.items->function == &sw_occurrence;
    for (size_t i = 0; i < node->made.count; i++)
        if (!(numbers || sw_can_hash(&node->calls.items[i])) ||
            (is_window && node->calls.items[i].partition_keys != keys.count))
            return;
    for (size_t i = 0; i < node->made.count; i++) /* A whole partition is the same in any unit. */
        node->calls.items[i].frame.unit = SW_RANGE;
    node->kind = numbers ? SW_NODE_HASH_NUMBERING : SW_NODE_HASH_AGGREGATE;
    node->inputs[0] = sort->inputs[0];
    node->calls.group_by = keys;
    node->calls.keeps_every_row = is_window;
    r->order = (sw_row_order){0};
}

/* Moves the calls that the present order serves to a node of their own. */
static bool take_served(sw_placer *p, sw_placed_rows *r, sw_node *waiting)
{
    sw_node served = {.kind = SW_NODE_WINDOW};
    size_t left = 0;
    for (size_t i = 0; i < waiting->made.count; i++) {
        sw_window_call call = waiting->calls.items[i];
        if (sw_serves(&r->order, &call)) {
            call.keys = r->order.keys.items;
            if (!sw_add_call(p->builder, &served, &call, waiting->made.items[i]))
                return false;
        } else {
            waiting->calls.items[left] = call;
            waiting->made.items[left++] = waiting->made.items[i];
        }
    }
    waiting->made.count = left;
    return !served.made.count || sw_place_node(p, r, served);
}

static bool place_window(sw_placer *p, sw_placed_rows *r, sw_node *window)
{
    if (window->made.count > MAX_CALLS)
        return sw_builder_fail(p->builder, "a SELECT has more than %d window functions; split it",
                               MAX_CALLS);
    sw_node prefilter = {.kind = SW_NODE_TOP_N_PREFILTER};
    bool is_top_n = sw_find_top_n(window, &prefilter.top_n);
    if (!take_served(p, r, window))
        return false;
    while (window->made.count) {
        bool ties_matter = false;
        sw_keys keys = sw_best_order(window->calls.items, window->made.count, &ties_matter);
        if (!prefer_stable_sort(p, r, ties_matter) || !sw_place_numbers(p, r) ||
            (is_top_n && !sw_place_node(p, r, prefilter)))
            return false;
        bool sorts = keys.count || !r->order.logical;
        if ((sorts && !sw_place_sort(p, r, keys, ties_matter, SW_NO_LIMIT)) ||
            !take_served(p, r, window))
            return false;
        hash_if_possible(r);
    }
    return true;
}

/* A group takes the least position of its rows. Several slots have no such aggregate, but if the
 * group's rows come in logical order it keeps those of the first. */
static bool place_aggregate(sw_placer *p, sw_placed_rows *r, sw_node node)
{
    sw_keys keys = node.calls.group_by;
    bool ties_matter = false;
    for (size_t i = 0; i < node.made.count; i++)
        ties_matter |= sw_call_sees_ties(&node.calls.items[i]);
    if (!prefer_stable_sort(p, r, ties_matter))
        return false;
    bool is_clustered = sw_clusters(&r->order, keys),
         is_settled = is_clustered && sw_settles_ties(&r->order, keys.count);
    bool keeps_positions = r->input_count > 1 && (ties_matter || is_settled);
    size_t position = SW_NONE;
    if (keys.count && !keeps_positions && (r->input_count || !is_settled) &&
        !number_in_one_slot(p, r, &position))
        return false;
    bool sorts = !sw_clusters(&r->order, keys) || (ties_matter && !is_settled);
    if (sorts && !sw_place_sort(p, r, keys, ties_matter, SW_NO_LIMIT))
        return false;
    if (position != SW_NONE &&
        !set_position(p, r, sw_add_group_position(p->builder, p->query, &node, position)))
        return false;
    r->input_count = keys.count ? r->input_count : 0;
    r->order = (sw_row_order){.keys = {r->order.keys.items, keys.count},
                              .ties_logical = true,
                              .logical = r->order.logical || !keys.count};
    r->has_unique_keys = true;
    r->unique_keys = keys;
    if (!sw_place_node(p, r, node))
        return false;
    if (sorts)
        hash_if_possible(r);
    return true;
}

/* LIMIT alone is a sort by no keys: it takes the rows that are logically first. */
static bool place_order_by(sw_placer *p, sw_placed_rows *r, sw_sort_node wanted)
{
    sw_keys keys = wanted.keys;
    bool in_order = keys.count <= r->order.keys.count &&
                    sw_keys_equal(r->order.keys.items, keys.items, keys.count) &&
                    sw_settles_ties(&r->order, keys.count);
    if (!wanted.limit) { /* No rows are in every order. */
        r->order = (sw_row_order){.keys = keys, .ties_logical = true};
        in_order = true;
    }
    uint64_t end = wanted.limit == SW_NO_LIMIT ? SW_NO_LIMIT : wanted.offset + wanted.limit;
    if (!in_order && !keys.count && r->order.is_disordered) {
        in_order = true;
        if (!restore_order(p, r, (sw_sort_node){.limit = end}))
            return false;
    }
    if (!in_order && !(prefer_stable_sort(p, r, true) && sw_place_sort(p, r, keys, true, end)))
        return false;
    r->order.logical = true;
    r->input_count = 0;
    if (!wanted.offset && (!in_order || wanted.limit == SW_NO_LIMIT))
        return true;
    return sw_place_node(
        p, r,
        (sw_node){.kind = SW_NODE_LIMIT, .sort = {.offset = wanted.offset, .limit = wanted.limit}});
}

/* The query's own numbering, for monotonically_increasing_id(). It is then a key of the rows. */
static bool place_number(sw_placer *p, sw_placed_rows *r, const sw_node *node)
{
    if (!r->order.logical && !sw_place_sort(p, r, (sw_keys){0}, true, SW_NO_LIMIT))
        return false;
    if (!set_position(p, r, node->made.items[0]))
        return false;
    if (!r->order.keys.count) {
        sw_sort_key *key = sw_builder_array(p->builder, 1, sizeof *key);
        if (!key)
            return false;
        *key = (sw_sort_key){.column = node->made.items[0], .nulls_first = true};
        r->order = (sw_row_order){.keys = {key, 1}, .ties_logical = true, .logical = true};
    }
    return sw_place_node(p, r, *node);
}

/* The order of its partitions then shows, so it must not depend on which sort came before. */
static bool feeds_renumbering(const sw_node *partition)
{
    const sw_node *node = partition->consumer;
    while (node->kind == SW_NODE_PROJECT)
        node = node->consumer;
    return node->kind == SW_NODE_TABLE_FUNCTION && !node->table_function.function->keeps_rows;
}

static bool place_partition(sw_placer *p, sw_placed_rows *r, const sw_node *node)
{
    sw_order_node wanted = node->order;
    sw_window_call numbering = {.function = sw_window_function_named("row_number"),
                                .keys = wanted.keys.items,
                                .partition_keys = wanted.partition_keys,
                                .order_keys = wanted.keys.count - wanted.partition_keys};
    if (sw_serves(&r->order, &numbering) &&
        (!r->order.keys.items || !feeds_renumbering(node) ||
         sw_keys_equal(r->order.keys.items, wanted.keys.items, wanted.partition_keys)))
        return true;
    return sw_place_numbers(p, r) && sw_place_sort(p, r, wanted.keys, true, SW_NO_LIMIT);
}

/* A function that makes rows of its own starts a new logical order. */
static bool place_table_function(sw_placer *p, sw_placed_rows *r, const sw_node *node)
{
    const sw_table_function *function = node->table_function.function;
    if (!function->keeps_rows) {
        if (!function->keeps_order)
            r->order.keys.count = node->table_function.partition_by.count;
        r->order.ties_logical = r->order.logical = true;
        r->input_count = 0;
        r->has_unique_keys = false;
    }
    return sw_place_node(p, r, *node);
}

/* The rows that come from one row follow their indexes. */
static bool place_explode(sw_placer *p, sw_placed_rows *r, const sw_node *node)
{
    r->has_unique_keys = false;
    if (!r->input_count)
        return sw_place_node(p, r, *node);
    sw_slots *positions = sw_builder_array(p->builder, r->input_count, sizeof *positions),
             last = r->positions[r->input_count - 1];
    if (!positions)
        return false;
    memcpy(positions, r->positions, (r->input_count - 1) * sizeof *positions);
    for (size_t i = 0; i <= last.count; i++)
        if (!sw_add_slot(p->builder, &positions[r->input_count - 1],
                         i < last.count ? last.items[i] : node->made.items[0]))
            return false;
    r->positions = positions;
    return sw_place_node(p, r, *node);
}

/* If every branch is in logical order, so is the union. Otherwise it needs their positions. */
static bool place_union(sw_placer *p, sw_placed_rows *r, sw_node *node)
{
    *r = (sw_placed_rows){.top = node, .order.logical = true};
    for (size_t i = 0; i < node->input_count; i++)
        r->order.logical &= p->results[node->inputs[i]->index].order.logical;
    for (size_t i = 0; i < node->input_count; i++) {
        sw_placed_rows *branch = &p->results[node->inputs[i]->index];
        size_t position;
        if (!r->order.logical && !(number_in_one_slot(p, branch, &position) &&
                                   sw_add_slot(p->builder, &node->copy.sources[i], position)))
            return false;
        node->inputs[i] = branch->top;
    }
    if (r->order.logical)
        return true;
    sw_slot position = {.name = "input position", .type = sw_type_of(SW_BIGINT)};
    node->copy.position = sw_query_add_slot(p->builder, p->query, position);
    return sw_add_slot(p->builder, &node->made, node->copy.position) &&
           set_position(p, r, node->copy.position);
}

/* The rows keep the CTE's order, on this scan's own slots. */
static bool place_cte_scan(sw_placer *p, sw_placed_rows *r, sw_node *node)
{
    sw_sort_key *keys = sw_builder_array(p->builder, r->order.keys.count, sizeof *keys);
    for (size_t k = 0; keys && k < r->order.keys.count; k++) {
        keys[k] = r->order.keys.items[k];
        keys[k].column = sw_cte_scan_slot(p->builder, p->query, node, keys[k].column);
    }
    sw_slots *positions = sw_builder_array(p->builder, 1, sizeof *positions);
    if (!positions || !sw_list_positions(p, r, positions))
        return false;
    for (size_t i = 0; i < positions->count; i++)
        positions->items[i] = sw_cte_scan_slot(p->builder, p->query, node, positions->items[i]);
    r->positions = positions;
    r->input_count = positions->count > 0;
    r->has_unique_keys &= !r->unique_keys.count;
    node->inputs[0] = r->top;
    r->top = node;
    r->order.keys.items = keys;
    return p->builder->status == SPILL_OK;
}

/* `r` comes as the first input's rows, and leaves as the node's. */
static bool place(sw_placer *p, sw_placed_rows *r, sw_node *node)
{
    switch (node->kind) {
    case SW_NODE_SCAN:
        if (!node->scan.source->table->has_positions)
            return true;
        r->order.logical = false;
        return set_position(p, r, node->made.items[sw_position_column(node->scan.source->table)]);
    case SW_NODE_RANGE:
    case SW_NODE_VALUES:
        return true;
    case SW_NODE_WINDOW:
        return place_window(p, r, node);
    case SW_NODE_AGGREGATE:
        return place_aggregate(p, r, *node);
    case SW_NODE_ORDER_BY:
        return place_order_by(p, r, node->sort);
    case SW_NODE_NUMBER:
        return place_number(p, r, node);
    case SW_NODE_PARTITION:
        return place_partition(p, r, node);
    case SW_NODE_TABLE_FUNCTION:
        return place_table_function(p, r, node);
    case SW_NODE_EXPLODE:
        return place_explode(p, r, node);
    case SW_NODE_CLUSTER:
        return sw_clusters(&r->order, node->order.keys) || sw_place_node(p, r, *node);
    case SW_NODE_JOIN:
        return sw_place_join(p, r, node);
    case SW_NODE_UNION_ALL:
        return place_union(p, r, node);
    case SW_NODE_CTE_SCAN:
        return place_cte_scan(p, r, node);
    case SW_NODE_RESULTS:
        for (size_t i = 0; i < node->input_count; i++)
            node->inputs[i] = p->results[node->inputs[i]->index].top;
        r->top = node;
        return true;
    case SW_NODE_FETCH:
        if (!r->order.logical && !sw_place_sort(p, r, (sw_keys){0}, true, SW_NO_LIMIT))
            return false;
        break;
    case SW_NODE_VERIFY_ORDER:
        r->order = (sw_row_order){.keys = node->order.keys, .ties_logical = true, .logical = true};
        break;
    case SW_NODE_PROJECT:
    case SW_NODE_FILTER:
    case SW_NODE_DERIVE:
    case SW_NODE_CTE:
    case SW_NODE_RESULT:
    case SW_NODE_SORT:
    case SW_NODE_RESTORE_ORDER:
    case SW_NODE_LIMIT:
    case SW_NODE_TOP_N_PREFILTER:
    case SW_NODE_HASH_AGGREGATE:
    case SW_NODE_HASH_NUMBERING:
        break;
    }
    return sw_place_node(p, r, *node);
}

/* It builds a new tree, and the old one still tells each node's index and consumer. */
bool sw_place_sorts(sw_builder *b, sw_query *query)
{
    sw_placer p = {.builder = b,
                   .query = query,
                   .results = sw_builder_array(b, query->node_count, sizeof(sw_placed_rows)),
                   .maker_indexes = sw_builder_array(b, query->slot_count, sizeof(size_t))};
    if (!p.results || !p.maker_indexes)
        return false;
    for (size_t i = 0; i < query->node_count; i++)
        for (size_t k = 0; k < query->nodes[i]->made.count; k++)
            p.maker_indexes[query->nodes[i]->made.items[k]] = i;
    for (size_t i = 0; i < query->node_count; i++) {
        sw_node *node = query->nodes[i];
        p.results[i] = node->input_count ? p.results[node->inputs[0]->index]
                                         : (sw_placed_rows){.top = node, .order.logical = true};
        if (!place(&p, &p.results[i], node))
            return false;
    }
    query->root = p.results[query->node_count - 1].top;
    return true;
}
