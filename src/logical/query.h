/* logical/query.h: a typed query: its slots, its tables and its tree of nodes.
 * It lives in its builder's arena. Like a builder's, these functions return NULL, false or SW_NONE
 * on failure, and pass such an argument on. */
#ifndef SW_LOGICAL_QUERY_H
#define SW_LOGICAL_QUERY_H

#include "logical/node.h"

typedef struct {
    const char *name;
    sw_type type;
    bool is_input;    /* It is a table's column, unchanged. */
    bool is_detected; /* Its values are a text file's, whose type was found from them. */
} sw_slot;

typedef struct {
    sw_session *session;
    sw_slot *slots;
    size_t slot_count;
    sw_query_table **tables;
    size_t table_count;

    sw_node *root;
    sw_result *results;
    size_t result_count;
    bool has_star;
    bool always_fetches; /* For tests: even where the table is too small or narrow for it to pay. */

    /* Set by `sw_list_nodes`: every node, each after its inputs. Passes loop over these, so a deep
     * tree needs no deep stack. */
    sw_node **nodes;
    size_t node_count;
    size_t nodes_created, listings;

    /* Set by pruning. By slot: one more than the index of the last node that reads it, or 0. */
    size_t *read_until;
} sw_query;

size_t sw_query_add_slot(sw_builder *b, sw_query *query, sw_slot slot);

/* Adds a last column to a RESULT node. */
bool sw_result_add_column(sw_builder *b, sw_node *result, sw_column column, size_t slot);

/* A copy of `model`, whose inputs are set. */
sw_node *sw_node_create(sw_builder *b, sw_query *query, sw_node model);

/* A copy of `model` with that one input. */
sw_node *sw_node_above(sw_builder *b, sw_query *query, sw_node *input, sw_node model);

/* `left` may be NULL, to be set later. */
sw_node *sw_join_node_create(sw_builder *b, sw_query *query, sw_node *left, sw_node *right,
                             sw_join_node join);

sw_node *sw_scan_create(sw_builder *b, sw_query *query, sw_table *table);

/* A CTE_SCAN that as yet copies no slot. */
sw_node *sw_cte_scan_create(sw_builder *b, sw_query *query, sw_node *cte);

/* The slot into which a CTE_SCAN copies `source`. It is added if there is none yet. */
size_t sw_cte_scan_slot(sw_builder *b, sw_query *query, sw_node *scan, size_t source);

/* A NUMBER node above `input`. */
sw_node *sw_number_create(sw_builder *b, sw_query *query, sw_node *input);

/* Has an AGGREGATE give each group the least position of its rows. Returns that slot. */
size_t sw_add_group_position(sw_builder *b, sw_query *query, sw_node *aggregate, size_t position);

/* Gives the consumer of `node`, which has only one, `replacement` as its input instead. */
bool sw_replace_node(const sw_node *node, sw_node *replacement);

/* Call it once the tree has changed. */
bool sw_list_nodes(sw_builder *b, sw_query *query);

/* Whether a node later than this one reads the slot. */
static inline bool sw_is_read_after(const sw_query *query, const sw_node *node, size_t slot)
{
    return query->read_until[slot] > node->index + 1;
}

/* Fails with SPILL_INTERNAL unless each node has the inputs of its kind, each slot is made once,
 * and each is read only where it flows. The nodes must be listed. */
SPILL_NODISCARD spill_status sw_verify_query(spill_budget *budget, const sw_query *query,
                                             spill_error *err);

#endif
