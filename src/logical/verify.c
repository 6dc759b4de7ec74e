/* The verifier, which test builds run after every pass. Slots flow only along a *segment* of the
 * tree: from a leaf, a union or a CTE scan up to the next of those. A join continues its left
 * side's. */
#include "logical/query.h"

typedef struct {
    const sw_query *query;
    size_t *segment_of_slot; /* 0 until it is made. */
    size_t *segment_of_node;
    size_t segment;       /* Of the rows that are being read. */
    size_t right_segment; /* At a join, that of its right side; otherwise the same. */
    bool reads_unknown;
} verifier;

static void check_read(void *user, size_t slot)
{
    verifier *v = user;
    v->reads_unknown |=
        slot >= v->query->slot_count ||
        (v->segment_of_slot[slot] != v->segment && v->segment_of_slot[slot] != v->right_segment);
}

static spill_status verify_inputs(const sw_node *node, spill_error *err)
{
    bool is_leaf =
        node->kind == SW_NODE_SCAN || node->kind == SW_NODE_RANGE || node->kind == SW_NODE_VALUES;
    SW_CHECK(err, node->kind == SW_NODE_UNION_ALL || node->kind == SW_NODE_RESULTS
                      ? node->input_count > 1
                      : node->input_count == (node->kind == SW_NODE_JOIN ? 2 : !is_leaf));
    SW_CHECK(err, node->consumer_count == 1 || node->kind == SW_NODE_CTE);
    bool is_last = !node->consumer || node->consumer->kind == SW_NODE_RESULTS;
    SW_CHECK(err, (node->kind == SW_NODE_RESULT || node->kind == SW_NODE_RESULTS) == is_last);
    for (size_t i = 0; i < node->input_count; i++) {
        SW_CHECK(err, node->inputs[i]->index < node->index);
        SW_CHECK(err, (node->inputs[i]->kind == SW_NODE_CTE) == (node->kind == SW_NODE_CTE_SCAN));
    }
    return SPILL_OK;
}

static spill_status verify_copies(verifier *v, const sw_node *node, spill_error *err)
{
    const sw_slot *slots = v->query->slots;
    for (size_t i = 0; i < node->input_count; i++) {
        sw_slots sources = node->copy.sources[i];
        SW_CHECK(err, sources.count == node->made.count);
        for (size_t c = 0; c < sources.count; c++) {
            SW_CHECK(err, v->segment_of_slot[sources.items[c]] ==
                              v->segment_of_node[node->inputs[i]->index]);
            SW_CHECK(err, sw_type_kind(slots[sources.items[c]].type) ==
                              sw_type_kind(slots[node->made.items[c]].type));
        }
    }
    return SPILL_OK;
}

static void move_slots(verifier *v, size_t from, size_t to)
{
    for (size_t slot = 0; slot < v->query->slot_count; slot++)
        v->segment_of_slot[slot] = v->segment_of_slot[slot] == from ? to : v->segment_of_slot[slot];
}

static spill_status verify_node(verifier *v, const sw_node *node, spill_error *err)
{
    SPILL_TRY(verify_inputs(node, err));
    bool begins_segment = !node->input_count || sw_copies_slots(node);
    v->segment = v->segment_of_node[node->index] =
        begins_segment ? node->index + 1 : v->segment_of_node[node->inputs[0]->index];
    v->right_segment =
        node->kind == SW_NODE_JOIN ? v->segment_of_node[node->inputs[1]->index] : v->segment;
    if (node->kind == SW_NODE_JOIN && sw_gives_pairs(&node->join))
        move_slots(v, v->right_segment, v->segment);
    if (sw_copies_slots(node))
        SPILL_TRY(verify_copies(v, node, err));
    else if (node->kind != SW_NODE_PROJECT)
        sw_visit_reads(node, check_read, v);
    for (size_t i = 0; i < node->made.count; i++) {
        size_t slot = node->made.items[i];
        SW_CHECK(err, slot < v->query->slot_count && !v->segment_of_slot[slot]);
        if (node->kind == SW_NODE_PROJECT) {
            sw_visit_expr_reads(node->exprs[i], check_read, v);
            SW_CHECK(err, sw_type_kind(node->exprs[i]->type) ==
                              sw_type_kind(v->query->slots[slot].type));
        }
        v->segment_of_slot[slot] = v->segment;
    }
    SW_CHECK(err, !v->reads_unknown);
    return SPILL_OK;
}

spill_status sw_verify_query(spill_budget *budget, const sw_query *query, spill_error *err)
{
    size_t *segments =
        spill_zalloc(budget, (query->slot_count + query->node_count) * sizeof *segments, err);
    if (!segments)
        return SPILL_NO_MEMORY;
    verifier v = {.query = query,
                  .segment_of_slot = segments,
                  .segment_of_node = segments + query->slot_count};
    spill_status status = SPILL_OK;
    for (size_t i = 0; i < query->node_count && status == SPILL_OK; i++)
        status = verify_node(&v, query->nodes[i], err);
    spill_free(segments);
    return status;
}
