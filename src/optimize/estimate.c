/* Sizes from which a join chooses its build side. They are the files' own, and no filter or group
 * is taken to make them smaller unless it is sure to. */
#include "optimize/pushdown.h"

enum { ROW_BYTES = 16 }; /* For rows that no file holds. */

/* Of a pipe or a stream. Sums stop here too. */
#define UNKNOWN_BYTES (UINT64_C(1) << 62)

static uint64_t bytes_of_rows(spill_int128 rows)
{
    return rows <= 0                          ? 0
           : rows < UNKNOWN_BYTES / ROW_BYTES ? (uint64_t)rows * ROW_BYTES
                                              : UNKNOWN_BYTES;
}

static uint64_t estimate(const sw_node *node, const uint64_t *sizes)
{
    uint64_t total = 0;
    for (size_t i = 0; i < node->input_count; i++)
        total = spill_min(total + sizes[node->inputs[i]->index], UNKNOWN_BYTES);
    if (node->kind == SW_NODE_SCAN) {
        const sw_table *table = node->scan.source->table;
        return table->is_stream ? UNKNOWN_BYTES : table->stored_bytes;
    }
    if (node->kind == SW_NODE_RANGE)
        return bytes_of_rows(((spill_int128)node->range.end - node->range.start) /
                             node->range.step);
    if (node->kind == SW_NODE_VALUES)
        return bytes_of_rows(node->values.row_count);
    if (node->kind == SW_NODE_AGGREGATE && !node->calls.group_by.count)
        return bytes_of_rows(1);
    if (node->kind == SW_NODE_ORDER_BY)
        return spill_min(total, bytes_of_rows(node->sort.limit));
    return node->kind == SW_NODE_JOIN && !sw_gives_pairs(&node->join)
               ? sizes[node->inputs[0]->index]
               : total;
}

uint64_t *sw_estimate_sizes(sw_builder *b, const sw_query *query)
{
    uint64_t *sizes = sw_builder_array(b, query->node_count, sizeof *sizes);
    for (size_t i = 0; sizes && i < query->node_count; i++)
        sizes[i] = estimate(query->nodes[i], sizes);
    return sizes;
}
