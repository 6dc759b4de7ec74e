#include "physical/row_size.h"

typedef struct {
    sw_watcher watcher;
    sw_row_size_estimate *estimate;
    const sw_operator *op;
    size_t longest_seen;
} input_watcher;

static bool is_string(sw_type type)
{
    return sw_type_kind(type) == SPILL_STRING;
}

static size_t expr_length(const sw_row_size_estimate *e, const sw_expr *expr)
{
    if (expr->kind == SW_EXPR_COLUMN)
        return e->lengths[expr->slot];
    size_t length = 0;
    for (size_t i = 0; is_string(expr->type) && i < expr->arg_count; i++)
        length += expr_length(e, expr->args[i]);
    return spill_min(length, INT32_MAX);
}

static size_t longest_of(const sw_row_size_estimate *e, const size_t *slots, size_t count)
{
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = slots[i] == SW_NONE ? longest : spill_max(longest, e->lengths[slots[i]]);
    return longest;
}

static size_t total_of(const sw_row_size_estimate *e, sw_slots slots)
{
    size_t total = 0;
    for (size_t i = 0; i < slots.count; i++)
        total += e->lengths[slots.items[i]];
    return total;
}

static void note_length(sw_row_size_estimate *e, size_t slot, size_t length)
{
    if (is_string(e->query->slots[slot].type))
        e->lengths[slot] = spill_max(e->lengths[slot], length);
}

/* Notes the lengths of what the operator makes, and returns that of its longest row. */
static size_t follow(sw_row_size_estimate *e, const sw_operator *op)
{
    const sw_node *node = op->node;
    const size_t *made = node->made.items;
    size_t states = 0;
    for (size_t i = 0; i < node->made.count; i++) {
        if (node->kind == SW_NODE_EXPLODE && i)
            note_length(e, made[i], e->lengths[node->explode.list]);
        if (node->kind == SW_NODE_PROJECT)
            note_length(e, made[i], expr_length(e, node->exprs[i]));
        for (size_t k = 0; sw_copies_slots(node) && k < node->input_count; k++)
            note_length(e, made[i], e->lengths[node->copy.sources[k].items[i]]);
        if (sw_has_calls(node)) {
            size_t length = longest_of(e, node->calls.items[i].columns, SW_CALL_COLUMNS);
            note_length(e, made[i], length);
            states += node->calls.items[i].aggregate ? length : 0;
        }
    }
    for (size_t i = 0; node->kind == SW_NODE_DERIVE && i < node->derive.count; i++) {
        const sw_derived *item = &node->derive.items[i];
        for (size_t k = 0; k < item->output_count; k++)
            note_length(e, *made++, longest_of(e, item->inputs.items, item->inputs.count));
    }
    if (sw_has_calls(node) || node->kind == SW_NODE_DERIVE)
        return total_of(e, op->inputs[0]->columns) + total_of(e, node->made) + states;
    return total_of(e, op->columns);
}

/* Follows a block only if its rows are clearly the longest yet, so a few times in a job. */
static void see(sw_watcher *watcher, const spill_block *block)
{
    enum { CLEARLY = 16 }; /* Longer by more than this part. */
    input_watcher *self = (input_watcher *)watcher;
    sw_row_size_estimate *e = self->estimate;
    size_t arrived = spill_block_longest_row(block);
    if (arrived <= self->longest_seen + self->longest_seen / CLEARLY)
        return;
    self->longest_seen = arrived;
    SW_ASSERT(block->columns == self->op->columns.count);
    for (size_t c = 0; c < block->columns; c++)
        note_length(e, self->op->columns.items[c], block->vectors[c].longest);
    size_t expected = total_of(e, self->op->columns);
    for (size_t i = self->op->node->index + 1; i < e->query->node_count; i++)
        if (!e->is_measured[i])
            expected = spill_max(expected, follow(e, e->operators[i]));
    if (expected <= e->longest_row)
        return;
    e->longest_row = expected;
    if (e->on_growth)
        e->on_growth(e->user);
}

spill_status sw_row_size_estimate_open(sw_arena *arena, const sw_query *query,
                                       sw_operator *const *operators, sw_row_size_estimate *out,
                                       spill_error *err)
{
    *out = (sw_row_size_estimate){.query = query,
                                  .operators = operators,
                                  .is_measured = SW_NEW(arena, bool, query->node_count, err),
                                  .lengths = SW_NEW(arena, size_t, query->slot_count, err)};
    if (!out->is_measured || !out->lengths)
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < query->node_count; i++) {
        const sw_node *node = query->nodes[i];
        out->is_measured[i] =
            !node->input_count || node->kind == SW_NODE_FETCH ||
            (operators[i]->class->is_stage && out->is_measured[node->inputs[0]->index]);
        if (!out->is_measured[i] ||
            (node->consumer && operators[node->consumer->index]->class->is_stage))
            continue;
        input_watcher *watcher = SW_NEW(arena, input_watcher, 1, err);
        if (!watcher)
            return SPILL_NO_MEMORY;
        *watcher = (input_watcher){.watcher.see = see, .estimate = out, .op = operators[i]};
        operators[i]->watcher = &watcher->watcher;
    }
    return SPILL_OK;
}
