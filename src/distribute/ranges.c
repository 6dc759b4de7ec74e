#include "distribute/ranges.h"

bool sw_cut_keys(sw_builder *b, const sw_step *step, sw_keys *out)
{
    sw_sort_key *keys = sw_builder_array(b, step->cut_keys, sizeof *keys);
    for (size_t k = 0; keys && k < step->cut_keys; k++)
        keys[k] =
            k < step->keys.count ? step->keys.items[k] : (sw_sort_key){.column = step->position};
    *out = (sw_keys){keys, step->cut_keys};
    return keys;
}

sw_sort_key *sw_keys_within(sw_builder *b, sw_keys keys, sw_slots columns)
{
    sw_sort_key *found = sw_builder_array(b, keys.count, sizeof *found);
    for (size_t k = 0; found && k < keys.count; k++) {
        found[k] = keys.items[k];
        found[k].column = sw_find_slot(columns, keys.items[k].column);
        SW_ASSERT(found[k].column != SW_NONE);
    }
    return found;
}

typedef struct {
    sw_builder *builder;
    sw_slots *slots;
} collector;

static void collect(void *user, size_t slot)
{
    const collector *c = user;
    if (sw_find_slot(*c->slots, slot) == SW_NONE)
        sw_add_slot(c->builder, c->slots, slot);
}

sw_ranged_step *sw_plan_ranges(sw_builder *b, const sw_steps *steps,
                               const sw_message_header *instructions)
{
    const sw_step *step = &steps->items[instructions->step];
    SW_ASSERT(step->window && !step->obstacle);
    sw_ranged_step *ranged = sw_builder_array(b, 1, sizeof *ranged);
    sw_node window;
    if (!ranged ||
        !sw_part_of_node(b, steps, step->window, instructions->step, instructions->step + 1,
                         &window) ||
        !sw_carry_calls(b, steps->query, &window, &ranged->calls))
        return NULL;
    const sw_node *carried = &ranged->calls.window;
    collector slots = {b, &ranged->edge_slots};
    collect(&slots, step->position);
    sw_visit_reads(&ranged->calls.arguments, collect, &slots);
    sw_visit_reads(carried, collect, &slots);
    sw_window_call *calls = sw_builder_array(b, carried->made.count, sizeof *calls);
    if (b->status != SPILL_OK)
        return NULL;
    for (size_t i = 0; i < carried->made.count; i++) {
        calls[i] = carried->calls.items[i];
        calls[i].argument = sw_find_slot(ranged->edge_slots, calls[i].argument);
    }
    ranged->spec = (sw_edge_spec){.budget = b->arena->budget,
                                  .keys = sw_keys_within(b, step->keys, ranged->edge_slots),
                                  .partition_keys = step->partition_keys,
                                  .key_count = step->keys.count,
                                  .calls = calls,
                                  .call_count = carried->made.count,
                                  .counts_peer_groups = ranged->calls.counts_peer_groups,
                                  .needs_order = ranged->calls.needs_order,
                                  .most_rows = instructions->overlap_rows,
                                  .most_bytes = instructions->overlap_bytes};
    for (size_t side = 0; side < SW_SIDES; side++) {
        sw_reach *reach = &ranged->spec.reaches[side];
        *reach = ranged->calls.reaches[side];
        reach->range.key.column = sw_find_slot(ranged->edge_slots, reach->range.key.column);
    }
    return ranged->spec.keys ? ranged : NULL;
}

static void clear_edges(void *edges)
{
    for (size_t side = 0; side < SW_SIDES; side++)
        sw_edge_clear((sw_edge *)edges + side);
}

sw_edge *sw_new_edges(sw_builder *b, const sw_ranged_step *ranged)
{
    sw_edge *edges = sw_builder_array(b, SW_SIDES, sizeof *edges);
    for (size_t side = 0; edges && side < SW_SIDES; side++)
        edges[side] = (sw_edge){&ranged->spec, .side = side};
    return edges && sw_builder_check(b, sw_arena_own(b->arena, edges, clear_edges, b->err)) ? edges
                                                                                            : NULL;
}
