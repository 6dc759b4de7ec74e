/* optimize/placer.h: what the files that place the sorts share. See place_sorts.c. */
#ifndef SW_OPTIMIZE_PLACER_H
#define SW_OPTIMIZE_PLACER_H

#include "logical/query.h"
#include "optimize/row_order.h"

/* The rows that a node gives. */
typedef struct {
    sw_node *top; /* What stands for the node now. NULL after a failure. */
    sw_row_order order;

    /* The slots that give the logical order, with NULLs last: one, or after joins some for each of
     * their inputs. There are none only if the rows are in that order. */
    sw_slots *positions;
    size_t input_count;

    bool has_unique_keys; /* No two rows agree on all of these: */
    sw_keys unique_keys;
} sw_placed_rows;

typedef struct {
    sw_builder *builder;
    sw_query *query;
    sw_placed_rows *results; /* By node. */
    size_t *maker_indexes;   /* By slot, for those that there were at the start. */
    size_t sort_count;
} sw_placer;

bool sw_place_node(sw_placer *p, sw_placed_rows *r, sw_node model);

/* Gives the rows positions, if they have none. */
bool sw_place_numbers(sw_placer *p, sw_placed_rows *r);

/* All the slots of the positions. */
bool sw_list_positions(const sw_placer *p, const sw_placed_rows *r, sw_slots *out);

/* Without keys, it restores the logical order. */
bool sw_place_sort(sw_placer *p, sw_placed_rows *r, sw_keys keys, bool ties_matter, uint64_t limit);

bool sw_are_unique(const sw_placed_rows *r, sw_keys keys);

/* `r` comes as the left side's rows, and leaves as the join's. */
bool sw_place_join(sw_placer *p, sw_placed_rows *r, sw_node *node);

#endif
