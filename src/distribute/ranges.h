/* distribute/ranges.h: a step whose rows are dealt by ranges of its keys, as its three rounds and
 * the coordinator must all see it. */
#ifndef SW_DISTRIBUTE_RANGES_H
#define SW_DISTRIBUTE_RANGES_H

#include "distribute/edge.h"
#include "distribute/steps.h"

typedef struct {
    sw_carried_calls calls;
    sw_slots edge_slots; /* In the columns of an edge's rows. */
    sw_edge_spec spec;
} sw_ranged_step;

/* The keys that a boundary has. */
bool sw_cut_keys(sw_builder *b, const sw_step *step, sw_keys *out);

/* The same keys, with the place of each one's slot in `columns`. NULL on failure. */
sw_sort_key *sw_keys_within(sw_builder *b, sw_keys keys, sw_slots columns);

/* For the instructions' step, which has no obstacle. NULL on failure. */
sw_ranged_step *sw_plan_ranges(sw_builder *b, const sw_steps *steps,
                               const sw_message_header *instructions);

/* Two empty edges, which the builder's arena clears. NULL on failure. */
sw_edge *sw_new_edges(sw_builder *b, const sw_ranged_step *ranged);

#endif
