#include "distribute/steps.h"

#include "distribute/carried_calls.h"
#include "optimize/split.h"

typedef struct {
    sw_builder *builder;
    sw_steps *steps;
    size_t position;
    size_t joins_until;       /* The nodes before this index join the last step. */
    const sw_node *partition; /* The last one, if nothing but windows reads its order. */
} finder;

static sw_keys keys_of(const sw_window_call *call)
{
    return (sw_keys){call->keys, call->partition_keys + call->order_keys};
}

static size_t count_shared(const sw_query *query, sw_keys keys, sw_keys others)
{
    size_t shared = 0;
    for (size_t k = 0; k < keys.count; k++)
        shared += sw_is_among_keys(query, keys.items[k].column, others);
    return shared;
}

static sw_keys partition_keys_of(const sw_step *step)
{
    return (sw_keys){step->keys.items, step->partition_keys};
}

/* Work that cannot be cut off from the last step leaves it only the keys that they share. */
static bool join_last_step(const finder *f, sw_keys keys)
{
    sw_step *step = &f->steps->items[f->steps->count - 1];
    sw_sort_key *kept = sw_builder_array(f->builder, step->partition_keys, sizeof *kept);
    size_t count = 0;
    for (size_t k = 0; kept && k < step->partition_keys; k++)
        if (sw_is_among_keys(f->steps->query, step->keys.items[k].column, keys))
            kept[count++] = step->keys.items[k];
    step->keys = (sw_keys){kept, count};
    step->partition_keys = count;
    if (!step->obstacle)
        step->obstacle = "a later list, generator or table function depends on its order";
    return kept;
}

static bool add_step(finder *f, const sw_node *node, sw_step step)
{
    if (node->index < f->joins_until)
        return join_last_step(f, partition_keys_of(&step));
    sw_step *added = SW_BUILDER_PUSH(f->builder, f->steps->items, f->steps->count);
    if (added) {
        *added = step;
        added->first_node = node->index;
        added->position = f->position;
    }
    return added;
}

/* Whether rows in the order of `leader` serve the call, and have its partitions. */
static bool follows(const sw_query *query, const sw_window_call *call, const sw_window_call *leader)
{
    size_t keys = call->partition_keys;
    bool needs_all_keys = sw_call_sees_ties(call) || sw_counts_peer_groups(call);
    return keys == leader->partition_keys &&
           (needs_all_keys ? call->order_keys == leader->order_keys
                           : call->order_keys <= leader->order_keys) &&
           sw_keys_equal(call->keys + keys, leader->keys + keys, call->order_keys) &&
           count_shared(query, (sw_keys){call->keys, keys}, (sw_keys){leader->keys, keys}) ==
               keys &&
           count_shared(query, (sw_keys){leader->keys, keys}, (sw_keys){call->keys, keys}) == keys;
}

/* Of the calls without a step: one that can stay in the last step's stage, with the most keys. */
static const sw_window_call *next_leader(const sw_steps *steps, const sw_node *window)
{
    sw_keys last = steps->count ? partition_keys_of(&steps->items[steps->count - 1]) : (sw_keys){0};
    const sw_window_call *best = NULL;
    bool best_stays = false;
    for (size_t i = 0; i < window->made.count; i++) {
        const sw_window_call *call = &window->calls.items[i];
        if (steps->step_of_slot[window->made.items[i]] != SW_NONE)
            continue;
        bool stays = count_shared(steps->query, (sw_keys){call->keys, call->partition_keys}, last);
        if (!best || (stays == best_stays ? keys_of(call).count > keys_of(best).count : stays)) {
            best = call;
            best_stays = stays;
        }
    }
    return best;
}

static void add_call(sw_step *step, const sw_window_call *call)
{
    if (sw_sees_peers(call))
        step->cut_keys = spill_min(step->cut_keys, keys_of(call).count);
    if (!step->obstacle && (step->obstacle = sw_carry_obstacle(call)))
        step->name = call->sql;
}

static bool add_window(finder *f, const sw_node *window)
{
    sw_steps *steps = f->steps;
    for (const sw_window_call *leader; (leader = next_leader(steps, window));) {
        sw_step step = {.keys = keys_of(leader),
                        .partition_keys = leader->partition_keys,
                        .name = leader->sql,
                        .window = window,
                        .cut_keys = keys_of(leader).count + 1};
        for (size_t i = 0; i < window->made.count; i++) {
            size_t *own = &steps->step_of_slot[window->made.items[i]];
            if (*own == SW_NONE && follows(steps->query, &window->calls.items[i], leader)) {
                *own = steps->count - (window->index < f->joins_until);
                add_call(&step, &window->calls.items[i]);
            }
        }
        /* sessionize compares the positions that two calls give, so its sort must stay with them.
         */
        bool keeps_sort = f->partition && f->partition->order.keys.items == leader->keys;
        if (!add_step(f, keeps_sort ? f->partition : window, step))
            return false;
        f->partition = NULL;
    }
    return true;
}

/* A table function's step lasts as long as nodes read the order of its partitions. */
static bool add_partition(finder *f, const sw_node *partition)
{
    const sw_query *query = f->steps->query;
    size_t end = 0;
    for (const sw_node *node = partition->consumer; node && node->kind != SW_NODE_PARTITION;
         node = node->consumer) {
        bool is_function = node->kind == SW_NODE_TABLE_FUNCTION;
        if (is_function && !node->table_function.function->keeps_rows)
            end = query->node_count;
        else if (is_function || node->kind == SW_NODE_DERIVE)
            end = spill_max(end, node->index + 1);
    }
    f->partition = end ? NULL : partition;
    sw_step step = {.keys = partition->order.keys,
                    .partition_keys = partition->order.partition_keys,
                    .name = "a table function",
                    .obstacle = "it takes each partition whole"};
    bool is_added = !end || add_step(f, partition, step);
    f->joins_until = spill_max(f->joins_until, end);
    return is_added;
}

static bool add_aggregate(finder *f, sw_node *node)
{
    sw_keys keys = node->calls.group_by;
    sw_step step = {.keys = keys,
                    .partition_keys = keys.count,
                    .name = keys.count ? NULL : "an aggregate",
                    .obstacle = "it has no GROUP BY"};
    if (!add_step(f, node, step))
        return false;
    if (!keys.count)
        f->joins_until = SIZE_MAX;
    else if (node->index >= f->joins_until)
        f->position = sw_add_group_position(f->builder, f->steps->query, node, f->position);
    return f->position != SW_NONE;
}

bool sw_find_steps(sw_builder *b, sw_query *query, sw_steps *out)
{
    const sw_node *scan = query->nodes[0];
    *out =
        (sw_steps){query, .step_of_slot = sw_builder_array(b, query->slot_count, sizeof(size_t))};
    if (!out->step_of_slot)
        return false;
    memset(out->step_of_slot, 0xFF, query->slot_count * sizeof(size_t));
    finder f = {b, out, .position = scan->made.items[sw_position_column(scan->scan.source->table)]};
    bool has_window = false;
    for (size_t n = 0; n < query->node_count; n++) {
        sw_node *node = query->nodes[n];
        /* After these, no one slot gives the logical order. */
        if (node->kind == SW_NODE_EXPLODE || node->kind == SW_NODE_ORDER_BY)
            f.joins_until = SIZE_MAX;
        if (f.joins_until && !out->count)
            return true;
        has_window |= node->kind == SW_NODE_WINDOW;
        if ((node->kind == SW_NODE_WINDOW && !add_window(&f, node)) ||
            (node->kind == SW_NODE_PARTITION && !add_partition(&f, node)) ||
            (node->kind == SW_NODE_AGGREGATE && !add_aggregate(&f, node)))
            return false;
    }
    out->count = has_window ? out->count : 0;
    return true;
}

size_t sw_end_of_stage(sw_builder *b, const sw_steps *steps, size_t first, sw_slots *shared)
{
    *shared = (sw_slots){0};
    for (size_t k = 0; k < steps->items[first].partition_keys; k++)
        if (!sw_add_slot(b, shared, steps->items[first].keys.items[k].column))
            return SW_NONE;
    size_t end = first + 1;
    for (; end < steps->count; end++) {
        size_t kept = 0;
        for (size_t k = 0; k < shared->count; k++)
            if (sw_is_among_keys(steps->query, shared->items[k],
                                 partition_keys_of(&steps->items[end])))
                shared->items[kept++] = shared->items[k];
        if (!kept)
            break;
        shared->count = kept;
    }
    return end;
}

bool sw_part_of_node(sw_builder *b, const sw_steps *steps, const sw_node *node, size_t first,
                     size_t end, sw_node *out)
{
    bool is_window = node->kind == SW_NODE_WINDOW;
    *out = is_window ? (sw_node){.kind = SW_NODE_WINDOW} : *node;
    for (size_t i = 0; is_window && i < node->made.count; i++) {
        size_t slot = node->made.items[i], step = steps->step_of_slot[slot];
        if (step >= first && step < end && !sw_add_call(b, out, &node->calls.items[i], slot))
            return false;
    }
    return true;
}

static void mark(void *is_read, size_t slot)
{
    ((bool *)is_read)[slot] = true;
}

bool sw_slots_entering(sw_builder *b, const sw_steps *steps, size_t step, sw_slots *out)
{
    const sw_query *query = steps->query;
    const sw_step *own = &steps->items[step];
    bool *is_needed = sw_builder_array(b, query->slot_count, sizeof *is_needed);
    if (!is_needed)
        return false;
    for (size_t n = query->node_count; n-- > own->first_node;) {
        sw_node part;
        if (!sw_part_of_node(b, steps, query->nodes[n], step, steps->count, &part))
            return false;
        sw_visit_reads(&part, mark, is_needed);
        for (size_t i = 0; i < part.made.count; i++)
            is_needed[part.made.items[i]] = false;
    }
    *out = (sw_slots){0};
    for (size_t slot = 0; slot < query->slot_count; slot++)
        if (is_needed[slot] && slot != own->position && !sw_add_slot(b, out, slot))
            return false;
    return sw_add_slot(b, out, own->position);
}

sw_node *sw_copy_steps(sw_builder *b, const sw_steps *steps, sw_node *input, size_t first,
                       size_t end, const sw_node *instead, size_t instead_count)
{
    sw_query *query = steps->query;
    size_t last = end < steps->count ? steps->items[end].first_node : query->node_count;
    sw_node *top = input ? input : query->nodes[0];
    for (size_t n = input ? steps->items[first].first_node : 1;
         top && n <= last && n < query->node_count; n++) {
        sw_node part;
        if (!sw_part_of_node(b, steps, query->nodes[n], first, end, &part))
            return NULL;
        bool is_replaced = instead && query->nodes[n] == steps->items[first].window;
        for (size_t i = 0; is_replaced && i < instead_count; i++)
            top = sw_node_above(b, query, top, instead[i]);
        if (!is_replaced && (part.kind == SW_NODE_WINDOW ? part.made.count > 0 : n < last))
            top = sw_node_above(b, query, top, part);
    }
    return top;
}
