/* physical/columns.h: from slots to the columns of blocks. A block carries only the slots that a
 * later operator reads. These functions fail as a builder's do. */
#ifndef SW_PHYSICAL_COLUMNS_H
#define SW_PHYSICAL_COLUMNS_H

#include "physical/operator.h"

struct sw_planner {
    sw_builder builder;
    const sw_query *query;
    size_t *column_of;   /* By slot: where it lies in the input of the operator being planned. */
    size_t most_columns; /* In any block so far. */
};

/* Makes `column_of` describe blocks with these columns. */
void sw_locate_columns(sw_planner *planner, sw_slots columns);

size_t *sw_columns_of(sw_planner *planner, sw_slots slots);
sw_sort_key *sw_columns_of_keys(sw_planner *planner, sw_keys keys);

/* The node's calls, with columns in place of slots, and with `keys`. */
sw_window_call *sw_columns_of_calls(sw_planner *planner, const sw_node *node,
                                    const sw_sort_key *keys);
sw_type *sw_types_of(sw_planner *planner, sw_slots slots);
uint8_t *sw_plain_widths_of(sw_planner *planner, sw_slots slots);

/* The operator gives all its input's columns, then those that its node makes. */
bool sw_give_all(sw_planner *planner, sw_operator *op);

/* The same, but only the input's columns that are still needed. Returns where those lie. */
size_t *sw_give_needed(sw_planner *planner, sw_operator *op, size_t *kept_count);

/* Has an operator that is planned give just these of its slots, in this order. */
bool sw_select_columns(sw_planner *planner, sw_operator *op, sw_slots wanted);

/* The same for the slots that are still needed. */
bool sw_drop_unneeded(sw_planner *planner, sw_operator *op);

#endif
