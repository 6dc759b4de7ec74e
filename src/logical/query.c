#include "logical/query.h"

size_t sw_query_add_slot(sw_builder *b, sw_query *query, sw_slot slot)
{
    sw_slot *added = SW_BUILDER_PUSH(b, query->slots, query->slot_count);
    if (!added)
        return SW_NONE;
    slot.type.zone = slot.type.is_instant ? query->session->zone : NULL;
    *added = slot;
    return query->slot_count - 1;
}

bool sw_result_add_column(sw_builder *b, sw_node *result, sw_column column, size_t slot)
{
    SW_ASSERT(result->kind == SW_NODE_RESULT);
    sw_column *added = SW_BUILDER_PUSH(b, result->output->columns, result->output->count);
    if (added)
        *added = column;
    return added && sw_add_slot(b, &result->result, slot);
}

sw_node *sw_node_create(sw_builder *b, sw_query *query, sw_node model)
{
    sw_node *node = sw_builder_array(b, 1, sizeof *node);
    if (node)
        *node = model;
    query->nodes_created++;
    return node;
}

sw_node *sw_node_above(sw_builder *b, sw_query *query, sw_node *input, sw_node model)
{
    model.inputs = input ? sw_builder_array(b, 1, sizeof(sw_node *)) : NULL;
    if (!model.inputs)
        return NULL;
    model.inputs[0] = input;
    model.input_count = 1;
    return sw_node_create(b, query, model);
}

sw_node *sw_join_node_create(sw_builder *b, sw_query *query, sw_node *left, sw_node *right,
                             sw_join_node join)
{
    sw_node **inputs = right ? sw_builder_array(b, 2, sizeof(sw_node *)) : NULL;
    if (!inputs)
        return NULL;
    inputs[0] = left;
    inputs[1] = right;
    return sw_node_create(
        b, query,
        (sw_node){.kind = SW_NODE_JOIN, .inputs = inputs, .input_count = 2, .join = join});
}

static sw_query_table *entry_for(sw_builder *b, sw_query *query, sw_table *table)
{
    for (size_t i = 0; i < query->table_count; i++)
        if (query->tables[i]->table == table)
            return query->tables[i];
    sw_query_table *entry = sw_builder_array(b, 1, sizeof *entry);
    sw_query_table **added = entry ? SW_BUILDER_PUSH(b, query->tables, query->table_count) : NULL;
    if (!added)
        return NULL;
    entry->table = table;
    return *added = entry;
}

sw_node *sw_scan_create(sw_builder *b, sw_query *query, sw_table *table)
{
    sw_node scan = {.kind = SW_NODE_SCAN, .scan.source = entry_for(b, query, table)};
    if (!scan.scan.source)
        return NULL;
    scan.scan.source->scan_count++;
    for (size_t c = 0; c < table->column_count; c++) {
        sw_slot slot = {table->columns[c].name, table->columns[c].type, .is_input = true};
        slot.is_detected =
            table->is_detected && table->is_detected(table, c, &(const char *){NULL});
        if (!sw_add_slot(b, &scan.made, sw_query_add_slot(b, query, slot)))
            return NULL;
    }
    return sw_node_create(b, query, scan);
}

sw_node *sw_cte_scan_create(sw_builder *b, sw_query *query, sw_node *cte)
{
    sw_copy_node copy = {.sources = sw_builder_array(b, 1, sizeof(sw_slots)), .position = SW_NONE};
    return copy.sources
               ? sw_node_above(b, query, cte, (sw_node){.kind = SW_NODE_CTE_SCAN, .copy = copy})
               : NULL;
}

size_t sw_cte_scan_slot(sw_builder *b, sw_query *query, sw_node *scan, size_t source)
{
    SW_ASSERT(scan->kind == SW_NODE_CTE_SCAN);
    size_t found = sw_find_slot(*scan->copy.sources, source);
    if (found != SW_NONE)
        return scan->made.items[found];
    size_t slot = sw_query_add_slot(b, query, query->slots[source]);
    return sw_add_slot(b, &scan->made, slot) && sw_add_slot(b, scan->copy.sources, source)
               ? slot
               : SW_NONE;
}

sw_node *sw_number_create(sw_builder *b, sw_query *query, sw_node *input)
{
    sw_node number = {.kind = SW_NODE_NUMBER};
    sw_slot slot = {.name = "input position", .type = sw_type_of(SW_BIGINT)};
    return sw_add_slot(b, &number.made, sw_query_add_slot(b, query, slot))
               ? sw_node_above(b, query, input, number)
               : NULL;
}

size_t sw_add_group_position(sw_builder *b, sw_query *query, sw_node *aggregate, size_t position)
{
    sw_window_call least = sw_call_of(sw_window_function_named("min"), sw_type_of(SW_BIGINT));
    sw_aggregate_choice choice = {.args = (sw_expr *[]){sw_expr_column(b, position, least.type)},
                                  .count = 1};
    if (!*choice.args || !sw_choose_min(b, &choice))
        return SW_NONE;
    sw_call_take_choice(&least, &choice);
    least.argument = position;
    least.is_auxiliary = true;
    size_t slot = sw_query_add_slot(
        b, query, (sw_slot){.name = query->slots[position].name, .type = least.type});
    return sw_add_call(b, aggregate, &least, slot) ? slot : SW_NONE;
}

bool sw_replace_node(const sw_node *node, sw_node *replacement)
{
    SW_ASSERT(node->consumer_count == 1);
    if (!replacement)
        return false;
    sw_node **link = node->consumer->inputs;
    while (*link != node)
        link++;
    *link = replacement;
    replacement->consumer = node->consumer;
    return true;
}

static sw_node *enter(sw_node *node, sw_node *consumer, size_t listing)
{
    node->consumer = consumer;
    node->consumer_count = 1;
    node->listing = listing;
    node->inputs_listed = 0;
    return node;
}

/* A depth-first walk that climbs back through `consumer`. */
bool sw_list_nodes(sw_builder *b, sw_query *query)
{
    if (!(query->nodes = sw_builder_array(b, query->nodes_created, sizeof(sw_node *))))
        return false;
    query->node_count = 0;
    size_t listing = ++query->listings;
    for (sw_node *node = enter(query->root, NULL, listing); node;) {
        if (node->inputs_listed == node->input_count) {
            node->index = query->node_count;
            query->nodes[query->node_count++] = node;
            node = node->consumer;
            continue;
        }
        sw_node *input = node->inputs[node->inputs_listed++];
        input->last_consumer = node;
        if (input->listing == listing)
            input->consumer_count++;
        else
            node = enter(input, node, listing);
    }
    return true;
}
