/* Inner joins run in the order in which they are written, unless that makes a cross product which
 * the conditions do not call for. In
 *
 *     FROM a, b, c WHERE a.x = c.x AND b.y = c.y
 *
 * c is joined before b. The conditions only guide the choice: any order gives the same rows. */
#include "optimize/conditions.h"
#include "optimize/passes.h"

/* The inputs of neighbouring inner joins, as they are written. */
typedef struct {
    const sw_rewriter *rewriter;
    sw_node *joins[SW_MOST_JOINED]; /* The one at n has input n on its right. */
    sw_node *inputs[SW_MOST_JOINED];
    size_t count;

    struct link {
        uint64_t inputs; /* A bit for each that a condition reads. */
        bool is_equality;
    } * links;
    size_t link_count;
    uint64_t read;
} chain;

static bool is_inner(const sw_node *node)
{
    return node->kind == SW_NODE_JOIN && node->join.kind == SW_INNER_JOIN && !node->join.is_asof;
}

static void note_input(void *user, size_t slot)
{
    chain *c = user;
    size_t input = 0;
    while (input < c->count && c->inputs[input]->index < c->rewriter->makers[slot]->index)
        input++;
    c->read |= input < c->count ? UINT64_C(1) << input : 0;
}

static bool add_links(chain *c, const sw_expr *condition)
{
    if (!condition)
        return true;
    for (size_t i = 0; condition->kind == SW_EXPR_AND && i < condition->arg_count; i++)
        if (!add_links(c, condition->args[i]))
            return false;
    c->read = 0;
    sw_visit_expr_reads(condition, note_input, c);
    if (condition->kind == SW_EXPR_AND || !(c->read & (c->read - 1)))
        return true;
    struct link *added = SW_BUILDER_PUSH(c->rewriter->builder, c->links, c->link_count);
    if (added)
        *added = (struct link){.inputs = c->read,
                               .is_equality = condition->role == SW_COMPARES &&
                                              (condition->variant & ~SW_NULL_SAFE) == SW_EQUAL};
    return added;
}

/* From the joins, and from the filters above that can reach them. */
static bool find_links(chain *c)
{
    for (const sw_node *node = c->joins[1];; node = node->consumer) {
        if (!add_links(c, node->kind == SW_NODE_JOIN     ? node->join.condition
                          : node->kind == SW_NODE_FILTER ? node->condition
                                                         : NULL))
            return false;
        sw_node_kind next = node->consumer->kind;
        if (next != SW_NODE_FILTER && next != SW_NODE_PROJECT && next != SW_NODE_JOIN)
            return true;
    }
}

/* The first input that an equality connects to those joined, or else any condition. */
static size_t next_input(const chain *c, uint64_t joined)
{
    uint64_t connected = 0, by_equality = 0;
    for (const struct link *link = c->links; link < c->links + c->link_count; link++) {
        uint64_t missing = link->inputs & ~joined;
        if (missing & (missing - 1))
            continue;
        connected |= missing;
        by_equality |= link->is_equality ? missing : 0;
    }
    return (size_t)__builtin_ctzll(by_equality ? by_equality : connected ? connected : ~joined);
}

/* Every condition moves to the last join, from where pushdown takes it to its place. */
static bool gather_conditions(sw_builder *b, const chain *c)
{
    sw_expr *conditions[SW_MOST_JOINED];
    size_t count = 0;
    for (size_t n = 1; n < c->count; n++) {
        conditions[count] = c->joins[n]->join.condition;
        count += conditions[count] != NULL;
        c->joins[n]->join.condition = NULL;
    }
    return !count ||
           (c->joins[c->count - 1]->join.condition = sw_combine(b, SW_EXPR_AND, conditions, count));
}

static bool reorder(const sw_rewriter *r, sw_node *last)
{
    chain c = {.rewriter = r, .count = 1};
    for (const sw_node *node = last; is_inner(node) && c.count < SW_MOST_JOINED;
         node = node->inputs[0])
        c.count++;
    for (size_t n = c.count - 1; n >= 1; n--, last = last->inputs[0]) {
        c.joins[n] = last;
        c.inputs[n] = last->inputs[1];
    }
    c.inputs[0] = last;
    if (!find_links(&c))
        return false;
    bool has_moved = false;
    for (uint64_t n = 1, joined = 1; n < c.count; n++) {
        size_t input = next_input(&c, joined);
        has_moved |= input != n;
        c.joins[n]->inputs[1] = c.inputs[input];
        c.joins[n]->join.later_inputs = (size_t)__builtin_popcountll(joined >> input);
        joined |= UINT64_C(1) << input;
    }
    return !has_moved || gather_conditions(r->builder, &c);
}

bool sw_order_joins(sw_builder *b, sw_query *query)
{
    sw_rewriter r = {0};
    for (size_t i = 0; i < query->node_count; i++) {
        sw_node *node = query->nodes[i];
        bool ends_chain = is_inner(node) && is_inner(node->inputs[0]) &&
                          !(is_inner(node->consumer) && node->consumer->inputs[0] == node);
        if (ends_chain && !((r.builder || sw_rewriter_open(&r, b, query)) && reorder(&r, node)))
            return false;
    }
    return true;
}
