/* From the root down: a node drops what it makes that no later node reads, and then marks what the
 * rest of it reads. A node that only adds columns, and has none left, goes. */
#include "optimize/passes.h"

static void mark(void *is_read, size_t slot)
{
    ((bool *)is_read)[slot] = true;
}

/* Moves what the node makes at index `from` to index `to`. */
static void move_made(sw_node *node, size_t from, size_t to)
{
    node->made.items[to] = node->made.items[from];
    if (node->kind == SW_NODE_PROJECT)
        node->exprs[to] = node->exprs[from];
    else if (node->kind == SW_NODE_VALUES)
        node->values.columns[to] = node->values.columns[from];
    else if (sw_has_calls(node))
        node->calls.items[to] = node->calls.items[from];
    for (size_t i = 0; sw_copies_slots(node) && i < node->input_count; i++)
        node->copy.sources[i].items[to] = node->copy.sources[i].items[from];
}

static void drop_unread(sw_node *node, const bool *is_read)
{
    size_t kept = 0;
    for (size_t i = 0; i < node->made.count; i++)
        if (is_read[node->made.items[i]])
            move_made(node, i, kept++);
    node->made.count = kept;
    for (size_t i = 0; sw_copies_slots(node) && i < node->input_count; i++)
        node->copy.sources[i].count = kept;
}

/* A derivation gives all its outputs or none. */
static void drop_unread_derivations(sw_node *node, const bool *is_read)
{
    size_t kept = 0, slots_kept = 0;
    const size_t *outputs = node->made.items;
    for (size_t i = 0; i < node->derive.count; i++) {
        sw_derived item = node->derive.items[i];
        bool is_needed = false;
        for (size_t k = 0; k < item.output_count; k++)
            is_needed |= is_read[outputs[k]];
        if (is_needed) {
            memmove(node->made.items + slots_kept, outputs, item.output_count * sizeof *outputs);
            slots_kept += item.output_count;
            node->derive.items[kept++] = item;
        }
        outputs += item.output_count;
    }
    node->derive.count = kept;
    node->made.count = slots_kept;
}

/* Returns whether the node is still needed. */
static bool prune_node(sw_node *node, bool *is_read)
{
    switch (node->kind) {
    case SW_NODE_PROJECT:
        for (size_t i = node->made.count; i-- > 0;) /* Each may read those before it. */
            if (is_read[node->made.items[i]])
                sw_visit_expr_reads(node->exprs[i], mark, is_read);
        /* fall through */
    case SW_NODE_WINDOW:
    case SW_NODE_NUMBER:
        drop_unread(node, is_read);
        return node->made.count;
    case SW_NODE_DERIVE:
        drop_unread_derivations(node, is_read);
        return node->made.count;
    case SW_NODE_RESTORE_ORDER:
        return !node->sort.serves_number || node->consumer->kind == SW_NODE_NUMBER;
    case SW_NODE_JOIN:
    case SW_NODE_RANGE:
    case SW_NODE_VALUES:
    case SW_NODE_AGGREGATE:
    case SW_NODE_HASH_AGGREGATE:
    case SW_NODE_HASH_NUMBERING:
    case SW_NODE_UNION_ALL:
    case SW_NODE_CTE_SCAN:
        drop_unread(node, is_read);
        break;
    case SW_NODE_SCAN: /* It keeps a slot for each column, and its request lists those read. */
    case SW_NODE_FETCH:
    case SW_NODE_FILTER:
    case SW_NODE_VERIFY_ORDER:
    case SW_NODE_EXPLODE:
    case SW_NODE_TABLE_FUNCTION:
    case SW_NODE_CTE:
    case SW_NODE_RESULT:
    case SW_NODE_RESULTS:
    case SW_NODE_ORDER_BY:
    case SW_NODE_PARTITION:
    case SW_NODE_CLUSTER:
    case SW_NODE_SORT:
    case SW_NODE_LIMIT:
    case SW_NODE_TOP_N_PREFILTER:
        break;
    }
    return true;
}

bool sw_prune(sw_builder *b, sw_query *query)
{
    bool *is_read = sw_builder_array(b, query->slot_count, sizeof *is_read);
    for (size_t i = query->node_count; is_read && i-- > 0;) {
        sw_node *node = query->nodes[i];
        if (prune_node(node, is_read))
            sw_visit_reads(node, mark, is_read);
        else
            sw_replace_node(node, node->inputs[0]);
    }
    return is_read;
}
