/* A query can be split by the keys that all its windows, groups and table functions partition by.
 * In a tree without branches, the list of nodes is the order in which rows flow. For any other,
 * see optimize/shard.c. */
#include "optimize/split.h"

#include "logical/printer.h"
#include "optimize/passes.h"
#include "optimize/shard.h"

static const sw_expr *expr_of(const sw_query *query, size_t slot)
{
    for (size_t n = 0; n < query->node_count; n++) {
        const sw_node *node = query->nodes[n];
        size_t index = node->kind == SW_NODE_PROJECT ? sw_find_slot(node->made, slot) : SW_NONE;
        if (index != SW_NONE)
            return node->exprs[index];
    }
    return NULL;
}

bool sw_is_among_keys(const sw_query *query, size_t slot, sw_keys keys)
{
    const sw_expr *expr = expr_of(query, slot);
    for (const sw_sort_key *key = keys.items; key < keys.items + keys.count; key++) {
        const sw_expr *other = expr_of(query, key->column);
        if (key->column == slot || (expr && other && sw_expr_equal(expr, other)))
            return true;
    }
    return false;
}

/* The first set of keys is the candidates, and each later one strikes some out. */
static void share_keys(sw_builder *b, const sw_query *query, const sw_node *node, sw_keys keys,
                       sw_split *split)
{
    if (!split->keyed_rows) {
        split->keyed_rows = node->inputs[0];
        for (size_t k = 0; k < keys.count; k++)
            sw_add_slot(b, &split->keys, keys.items[k].column);
    }
    size_t kept = 0;
    for (size_t k = 0; k < split->keys.count; k++)
        if (sw_is_among_keys(query, split->keys.items[k], keys))
            split->keys.items[kept++] = split->keys.items[k];
    if (!(split->keys.count = kept) && !split->obstacle)
        split->obstacle = "its windows, groups and table functions share no partition key";
}

static void note_keys(sw_builder *b, const sw_query *query, const sw_node *node, sw_split *split)
{
    for (size_t i = 0; node->kind == SW_NODE_WINDOW && i < node->made.count; i++) {
        const sw_window_call *call = &node->calls.items[i];
        share_keys(b, query, node, (sw_keys){call->keys, call->partition_keys}, split);
    }
    if (node->kind == SW_NODE_AGGREGATE)
        share_keys(b, query, node, node->calls.group_by, split);
    if (node->kind == SW_NODE_PARTITION)
        share_keys(b, query, node, (sw_keys){node->order.keys.items, node->order.partition_keys},
                   split);
}

static void note_order(const sw_node *node, bool *is_renumbered, sw_split *split)
{
    bool sorts = node->kind == SW_NODE_ORDER_BY, is_ordering = sorts && !node->sort.serves_lists;
    if (split->ordering && node->kind != SW_NODE_PROJECT && node->kind != SW_NODE_RESULT)
        split->order_obstacle = "it goes on after an ORDER BY or a LIMIT";
    else if (node->kind == SW_NODE_NUMBER || (is_ordering && *is_renumbered))
        split->order_obstacle =
            "it depends on the order of all the rows after a table function, a generator or a list";
    else if (node->kind == SW_NODE_VERIFY_ORDER || node->kind == SW_NODE_CLUSTER)
        split->order_obstacle = "it has the option sorted-by or partition-by";
    else if (is_ordering && node->sort.offset)
        split->order_obstacle = "it has an OFFSET";
    else if (is_ordering)
        split->ordering = node;
    *is_renumbered |=
        (sorts && !is_ordering) || node->kind == SW_NODE_EXPLODE ||
        (node->kind == SW_NODE_TABLE_FUNCTION && !node->table_function.function->keeps_rows);
}

static bool split_chain(sw_builder *b, sw_query *query, sw_split *split)
{
    bool is_renumbered = false;
    for (size_t n = 0; n < query->node_count && !split->order_obstacle; n++) {
        note_keys(b, query, query->nodes[n], split);
        note_order(query->nodes[n], &is_renumbered, split);
    }
    split->obstacle = split->obstacle ? split->obstacle : split->order_obstacle;
    sw_slots *columns = &split->sources->keys;
    columns->items = sw_builder_array(b, split->keys.count, sizeof(size_t));
    for (size_t k = 0; columns->items && k < split->keys.count; k++)
        columns->items[columns->count++] =
            sw_find_slot(query->nodes[0]->made, split->keys.items[k]);
    return b->status == SPILL_OK;
}

static bool split_tree(sw_builder *b, sw_query *query, sw_split *split)
{
    return sw_run_pass(b, query, sw_order_joins) && sw_run_pass(b, query, sw_push_filters) &&
           sw_find_shards(b, query, split);
}

spill_status sw_find_split(sw_arena *arena, sw_query *query, sw_split *out, spill_error *err)
{
    sw_builder b = {.arena = arena, .session = query->session, .err = err};
    *out = (sw_split){.sources = sw_builder_array(&b, query->table_count, sizeof *out->sources)};
    if (!out->sources || !sw_run_pass(&b, query, sw_share_scans) ||
        !sw_run_pass(&b, query, sw_prune) || !sw_run_pass(&b, query, sw_find_readers))
        return b.status;
    for (size_t t = 0; t < query->table_count; t++)
        if (query->tables[t]->table->has_positions)
            out->sources[out->source_count++].table = query->tables[t];
    for (size_t n = 0; n < query->node_count; n++)
        out->has_branches |= query->nodes[n]->input_count > 1 || sw_copies_slots(query->nodes[n]);
    /* Pruning may have removed the only use of a table. */
    out->has_branches |= out->source_count > 1 || query->nodes[0]->kind != SW_NODE_SCAN;
    if (!out->source_count || !(out->has_branches ? split_tree : split_chain)(&b, query, out))
        return b.status;
    for (size_t t = 0; out->obstacle && t < out->source_count; t++)
        out->sources[t] = (sw_split_source){.table = out->sources[t].table};
    return SPILL_OK;
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void print_ordering(sw_printer *p, const sw_split *split, const sw_node *node)
{
    sw_print(p, "\"order\": [");
    for (size_t k = 0; node && k <= node->sort.keys.count + split->has_branches; k++) {
        sw_sort_key key = k < node->sort.keys.count ? node->sort.keys.items[k]
                                                    : (sw_sort_key){.nulls_first = true};
        sw_print(p, "%s{\"descending\": %s, \"nulls_first\": %s}", k ? ", " : "",
                 truth(key.descending), truth(key.nulls_first));
    }
    if (node && node->sort.limit != SW_NO_LIMIT)
        sw_print(p, "], \"limit\": %llu", (unsigned long long)node->sort.limit);
    else
        sw_print(p, "], \"limit\": null");
}

static bool is_read(const sw_query_table *source, size_t column)
{
    return sw_find_slot((sw_slots){(size_t *)source->request.columns, source->request.count},
                        column) != SW_NONE;
}

static void print_source(sw_printer *p, const sw_split_source *source)
{
    const sw_query_table *table = source->table;
    size_t position = sw_position_column(table->table);
    sw_print(p, "\"columns\": [");
    for (size_t i = 0; i < table->request.count && table->request.columns[i] < position; i++)
        sw_print(p, "%s%zu", i ? ", " : "", table->request.columns[i]);
    sw_print(p, "], \"reads_position\": %s, \"reads_file_name\": %s, \"keys\": [",
             truth(is_read(table, position)),
             truth(is_read(table, sw_file_name_column(table->table))));
    for (size_t k = 0; k < source->keys.count; k++) {
        sw_print(p, "%s", k ? ", " : "");
        if (source->keys.items[k] != SW_NONE)
            sw_print(p, "%zu", source->keys.items[k]);
        else
            sw_print(p, "null");
    }
    sw_print(p, "]");
}

spill_status sw_print_split(const sw_query *query, const sw_split *split, spill_bytes *out,
                            spill_error *err)
{
    sw_printer p = {.query = query, .out = out, .err = err};
    sw_print(&p, "{");
    print_source(&p, split->sources);
    const char *quote = split->obstacle ? "\"" : "";
    sw_print(&p, ", \"obstacle\": %s%s%s, ", quote, split->obstacle ? split->obstacle : "null",
             quote);
    print_ordering(&p, split, split->obstacle ? NULL : split->ordering);
    sw_print(&p, ", \"rounds\": %s", split->has_rounds ? "{" : "null");
    if (split->has_rounds) {
        print_ordering(&p, split, split->ordering);
        sw_print(&p, "}");
    }
    for (size_t t = 0; t < split->source_count; t++) {
        const sw_split_source *source = &split->sources[t];
        sw_print(&p, "%s{\"stream\": %zu, \"broadcast\": %s, ", t ? ", " : ", \"tables\": [",
                 source->stream, truth(source->is_replicated));
        print_source(&p, source);
        sw_print(&p, "}%s", t + 1 == split->source_count ? "]" : "");
    }
    sw_print(&p, "}\n");
    return p.status;
}

static void add_output(sw_builder *b, sw_query *query, size_t slot)
{
    const sw_slot *column = &query->slots[slot];
    sw_result_add_column(b, query->root,
                         (sw_column){column->name, sw_result_type(column->type, false)}, slot);
}

spill_status sw_narrow_to_keys(sw_arena *arena, sw_query *query, const sw_split *split,
                               spill_error *err)
{
    sw_builder b = {.arena = arena, .session = query->session, .err = err};
    sw_node *scan = query->nodes[0];
    query->root->inputs[0] = split->keyed_rows ? split->keyed_rows : scan;
    query->root->result.count = query->results->count = 0;
    for (size_t c = 0; c < scan->made.count; c++)
        if (query->read_until[scan->made.items[c]] ||
            c >= sw_position_column(split->sources->table->table))
            add_output(&b, query, scan->made.items[c]);
    for (size_t k = 0; k < split->keys.count; k++)
        add_output(&b, query, split->keys.items[k]);
    sw_list_nodes(&b, query);
    return b.status;
}

/* The position in the first input, as a slot of the node's. A run numbers only its own joined rows,
 * but it has all that come from one row of that input. */
static size_t first_position(sw_builder *b, sw_query *query, sw_node *top)
{
    size_t count = 1;
    for (const sw_node *node = top; node->input_count; node = node->inputs[0])
        count++;
    sw_node **path = sw_builder_array(b, count, sizeof(sw_node *));
    if (!path)
        return SW_NONE;
    for (size_t i = 0; i < count; i++)
        path[i] = i ? path[i - 1]->inputs[0] : top;
    const sw_node *scan = path[count - 1];
    size_t slot = scan->made.items[sw_position_column(scan->scan.source->table)];
    while (count-- && slot != SW_NONE) {
        if (path[count]->kind == SW_NODE_AGGREGATE)
            slot = sw_add_group_position(b, query, path[count], slot);
        else if (path[count]->kind == SW_NODE_CTE_SCAN)
            slot = sw_cte_scan_slot(b, query, path[count], slot);
    }
    return slot;
}

/* With a limit the node stays, since no run need give more rows than that. */
spill_status sw_leave_ordering(sw_arena *arena, sw_query *query, bool has_branches,
                               spill_error *err)
{
    sw_builder b = {.arena = arena, .session = query->session, .err = err};
    const sw_node *node = query->root;
    while (node->kind != SW_NODE_ORDER_BY)
        node = node->inputs[0];
    for (size_t k = 0; k < node->sort.keys.count; k++)
        add_output(&b, query, node->sort.keys.items[k].column);
    size_t first = has_branches ? first_position(&b, query, node->inputs[0]) : SW_NONE;
    if (first != SW_NONE)
        add_output(&b, query, first);
    add_output(&b, query, node->sort.position);
    if (node->sort.limit == SW_NO_LIMIT)
        sw_replace_node(node, node->inputs[0]);
    sw_list_nodes(&b, query);
    return b.status;
}
