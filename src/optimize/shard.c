/* Each column of each stream is tried as the key: first together with the columns of other streams
 * that joins and unions equate with it, then alone. A choice works if every operator finds the rows
 * that it must compare in one run. The choice that shards the most streams wins, and other keys
 * that work for those streams are added to spread the rows better. */
#include "optimize/shard.h"

/* What a slot says about the run that its row is in. */
typedef enum { UNRELATED, DECIDES_UNLESS_NULL, DECIDES } relation;

typedef struct {
    const sw_query *query;
    sw_split *split;
    const sw_node **scans; /* By source. */
    size_t *classes;       /* By slot: a forest, whose trees are the slots that are equated. */

    /* The choice that is being tried. */
    bool *is_sharded; /* By source. */
    size_t *keys;     /* By source: a column's number, or SW_NONE. */

    /* What follows from it. */
    bool *has_shards;    /* By node. */
    relation *relations; /* By slot. */
    const sw_node *ordering;
} sharder;

/* Integers of any width hash alike. */
static size_t plain_slot(const sw_expr *expr)
{
    while (expr->kind == SW_EXPR_RETYPE && sw_is_integer(expr->type) &&
           sw_is_integer(expr->args[0]->type))
        expr = expr->args[0];
    return expr->kind == SW_EXPR_COLUMN ? expr->slot : SW_NONE;
}

static size_t class_of(const sharder *s, size_t slot)
{
    while (s->classes[slot] != slot)
        slot = s->classes[slot] = s->classes[s->classes[slot]];
    return slot;
}

static void equate(const sharder *s, size_t a, size_t b)
{
    if (a != SW_NONE && b != SW_NONE)
        s->classes[class_of(s, a)] = class_of(s, b);
}

static void find_classes(const sharder *s, const sw_node *node)
{
    for (size_t k = 0; node->kind == SW_NODE_JOIN && k < node->join.key_count; k++)
        equate(s, plain_slot(node->join.keys[k].sides[0]), plain_slot(node->join.keys[k].sides[1]));
    for (size_t i = 0; i < node->made.count; i++) {
        if (node->kind == SW_NODE_PROJECT)
            equate(s, node->made.items[i], plain_slot(node->exprs[i]));
        for (size_t input = 0; sw_copies_slots(node) && input < node->input_count; input++)
            equate(s, node->made.items[i], node->copy.sources[input].items[i]);
    }
}

/* Following a choice up the tree *************************************************************** */

static relation relation_of(const sharder *s, size_t slot)
{
    return slot == SW_NONE ? UNRELATED : s->relations[slot];
}

static bool has_key(const sharder *s, const sw_sort_key *keys, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (s->relations[keys[k].column] == DECIDES)
            return true;
    return false;
}

/* An outer join puts NULLs into these nodes' slots in every run. */
static void allow_nulls(const sharder *s, size_t first_node, size_t end_node)
{
    for (size_t n = first_node; n < end_node; n++) {
        sw_slots made = s->query->nodes[n]->made;
        for (size_t i = 0; i < made.count; i++)
            if (s->relations[made.items[i]] == DECIDES)
                s->relations[made.items[i]] = DECIDES_UNLESS_NULL;
    }
}

static bool decides(const sharder *s, const sw_join_key *key, size_t side)
{
    return relation_of(s, plain_slot(key->sides[side])) >=
           (key->is_null_safe ? DECIDES : DECIDES_UNLESS_NULL);
}

static bool follow_join(const sharder *s, const sw_node *node)
{
    const sw_join_node *join = &node->join;
    bool left = s->has_shards[node->inputs[0]->index],
         right = s->has_shards[node->inputs[1]->index];
    bool is_inner = join->kind == SW_INNER_JOIN, partners_meet = false;
    for (size_t k = 0; k < join->key_count; k++)
        partners_meet |= decides(s, &join->keys[k], 0) && decides(s, &join->keys[k], 1);
    for (const sw_join_key *key = join->keys; is_inner && key < join->keys + join->key_count;
         key++) {
        size_t a = plain_slot(key->sides[0]), b = plain_slot(key->sides[1]);
        if (a != SW_NONE && b != SW_NONE && (decides(s, key, 0) || decides(s, key, 1)))
            s->relations[a] = s->relations[b] = DECIDES;
    }
    size_t first_on_right = node->inputs[0]->index + 1;
    if (sw_keeps_unmatched(join, 1))
        allow_nulls(s, 0, first_on_right);
    if (sw_gives_pairs(join) && sw_keeps_unmatched(join, 0))
        allow_nulls(s, first_on_right, node->index);
    if (left && right)
        return partners_meet;
    /* A replicated row may have its partner in another run. */
    return left ? !sw_keeps_unmatched(join, 1)
                : !join->is_asof && (is_inner || join->kind == SW_RIGHT_JOIN);
}

static bool follow_copy(const sharder *s, const sw_node *node)
{
    for (size_t input = 0; input < node->input_count; input++) {
        if (!s->has_shards[node->inputs[input]->index])
            return false;
        for (size_t i = 0; i < node->made.count; i++) {
            relation *made = &s->relations[node->made.items[i]];
            relation source = relation_of(s, node->copy.sources[input].items[i]);
            *made = input && *made < source ? *made : source;
        }
    }
    return true;
}

/* Whether a node with sharded input gives, over all runs, the rows that one run would. */
static bool follow(sharder *s, const sw_node *node)
{
    if (s->ordering && node->kind != SW_NODE_PROJECT && node->kind != SW_NODE_RESULT)
        return false;
    switch (node->kind) {
    case SW_NODE_PROJECT:
        for (size_t i = 0; i < node->made.count; i++)
            s->relations[node->made.items[i]] = relation_of(s, plain_slot(node->exprs[i]));
        return true;
    case SW_NODE_WINDOW:
        for (size_t i = 0; i < node->made.count; i++)
            if (!has_key(s, node->calls.items[i].keys, node->calls.items[i].partition_keys))
                return false;
        return true;
    case SW_NODE_AGGREGATE:
        return has_key(s, node->calls.group_by.items, node->calls.group_by.count);
    case SW_NODE_PARTITION:
        return has_key(s, node->order.keys.items, node->order.partition_keys);
    case SW_NODE_JOIN:
        return follow_join(s, node);
    case SW_NODE_UNION_ALL:
    case SW_NODE_CTE_SCAN:
        return follow_copy(s, node);
    case SW_NODE_ORDER_BY:
        s->ordering = node;
        return !node->sort.offset;
    default:
        return node->kind == SW_NODE_FILTER || node->kind == SW_NODE_CTE ||
               node->kind == SW_NODE_EXPLODE || node->kind == SW_NODE_TABLE_FUNCTION ||
               node->kind == SW_NODE_RESULT;
    }
}

/* Ties in an ORDER BY are settled by the position in the first input: see `sw_leave_ordering`. */
static bool is_led_by_shard(const sharder *s, const sw_node *node)
{
    while (node->input_count && node->kind != SW_NODE_UNION_ALL &&
           node->kind != SW_NODE_TABLE_FUNCTION && node->kind != SW_NODE_EXPLODE &&
           !(node->kind == SW_NODE_JOIN && sw_keeps_unmatched(&node->join, 1)))
        node = node->inputs[0];
    return !node->input_count && s->has_shards[node->index];
}

static bool works(sharder *s)
{
    const sw_query *query = s->query;
    memset(s->has_shards, 0, query->node_count * sizeof *s->has_shards);
    memset(s->relations, 0, query->slot_count * sizeof *s->relations);
    s->ordering = NULL;
    for (size_t t = 0; t < s->split->source_count; t++) {
        if (s->is_sharded[t])
            s->has_shards[s->scans[t]->index] = true;
        if (s->keys[t] != SW_NONE)
            s->relations[s->scans[t]->made.items[s->keys[t]]] = DECIDES;
    }
    for (size_t n = 0; n < query->node_count; n++) {
        const sw_node *node = query->nodes[n];
        for (size_t input = 0; input < node->input_count; input++)
            s->has_shards[n] |= s->has_shards[node->inputs[input]->index];
        if (node->input_count && s->has_shards[n] && !follow(s, node))
            return false;
    }
    return !s->ordering || is_led_by_shard(s, s->ordering);
}

/* Choosing ************************************************************************************* */

static size_t column_in_class(const sharder *s, size_t source, size_t slot)
{
    const sw_query_table *table = s->split->sources[source].table;
    for (size_t i = 0; s->scans[source] && i < table->request.count; i++) {
        size_t column = table->request.columns[i];
        if (column < sw_position_column(table->table) &&
            class_of(s, s->scans[source]->made.items[column]) == class_of(s, slot))
            return column;
    }
    return SW_NONE;
}

static bool try_choice(sw_builder *b, sharder *s, size_t first, size_t column, bool with_others)
{
    sw_split_source *sources = s->split->sources;
    size_t count = s->split->source_count, sharded = 0, best = 0;
    bool is_same = true;
    for (size_t t = 0; t < count; t++) {
        s->keys[t] = t == first    ? column
                     : with_others ? column_in_class(s, t, s->scans[first]->made.items[column])
                                   : SW_NONE;
        s->is_sharded[t] = t == first || s->keys[t] != SW_NONE;
        sharded += s->is_sharded[t];
        best += !sources[t].is_replicated;
        is_same &= s->is_sharded[t] != sources[t].is_replicated;
    }
    /* Rows that may go anywhere are best left where they are. */
    bool adds_key = is_same && sources[first].keys.count &&
                    sw_find_slot(sources[first].keys, column) == SW_NONE;
    if ((sharded <= best && !adds_key) || !works(s))
        return true;
    s->split->ordering = s->ordering;
    for (size_t t = 0; t < count; t++) {
        sources[t].is_replicated = !s->is_sharded[t];
        if (!adds_key)
            sources[t].keys = (sw_slots){0};
        if (s->keys[t] != SW_NONE && !sw_add_slot(b, &sources[t].keys, s->keys[t]))
            return false;
    }
    return true;
}

static bool try_source(sw_builder *b, sharder *s, size_t source)
{
    const sw_query_table *table = s->split->sources[source].table;
    if (!try_choice(b, s, source, SW_NONE, false))
        return false;
    for (size_t i = 0; i < table->request.count; i++) {
        size_t column = table->request.columns[i];
        if (column < sw_position_column(table->table) &&
            !(try_choice(b, s, source, column, true) && try_choice(b, s, source, column, false)))
            return false;
    }
    return true;
}

bool sw_find_shards(sw_builder *b, const sw_query *query, sw_split *split)
{
    size_t count = split->source_count;
    sharder s = {.query = query,
                 .split = split,
                 .scans = sw_builder_array(b, count, sizeof(sw_node *)),
                 .classes = sw_builder_array(b, query->slot_count, sizeof(size_t)),
                 .is_sharded = sw_builder_array(b, count, sizeof(bool)),
                 .keys = sw_builder_array(b, count, sizeof(size_t)),
                 .has_shards = sw_builder_array(b, query->node_count, sizeof(bool)),
                 .relations = sw_builder_array(b, query->slot_count, sizeof(relation))};
    if (b->status != SPILL_OK)
        return false;
    for (size_t slot = 0; slot < query->slot_count; slot++)
        s.classes[slot] = slot;
    for (size_t n = 0; n < query->node_count; n++) {
        const sw_node *node = query->nodes[n];
        find_classes(&s, node);
        for (size_t t = 0; node->kind == SW_NODE_SCAN && t < count; t++)
            if (split->sources[t].table == node->scan.source)
                s.scans[t] = node;
    }
    for (size_t t = 0; t < count; t++)
        split->sources[t].is_replicated = true;
    for (size_t t = 0; t < count; t++)
        if (s.scans[t] && !try_source(b, &s, t))
            return false;
    split->obstacle = "no column is a key of all its joins, windows and groups, or its ORDER BY "
                      "needs all the rows";
    for (size_t t = 0; t < count; t++)
        if (!split->sources[t].is_replicated)
            split->obstacle = NULL;
    return true;
}
