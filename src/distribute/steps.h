/* distribute/steps.h: where a query without branches can be cut, to move its rows between tasks.
 *
 * A *step* is work that needs rows together: the window calls of one SELECT that share an order, a
 * grouping or a table function. A *stage* is the consecutive steps that one task runs, with all
 * that lies between them and the next step. */
#ifndef SW_DISTRIBUTE_STEPS_H
#define SW_DISTRIBUTE_STEPS_H

#include "logical/query.h"

typedef struct {
    size_t first_node; /* Its index. Several steps may begin at one WINDOW. */
    size_t position;   /* The slot that numbers the rows there. */
    sw_keys keys;      /* The partition's, and then the order's. */
    size_t partition_keys;
    const char *name; /* For messages. */

    const sw_node *window; /* NULL unless it is window calls. */
    const char *obstacle;  /* Why one task must have each of its partitions; or NULL. */

    /* Rows that agree on this many of the keys stay together. One more than all stands for the
     * position, and so for any cut. */
    size_t cut_keys;
} sw_step;

typedef struct {
    sw_query *query;
    sw_step *items;
    size_t count;
    size_t *step_of_slot; /* For the results of window calls. */
} sw_steps;

/* The query is pruned, and leaves no order to its root. Finds no steps unless one is a window. */
bool sw_find_steps(sw_builder *b, sw_query *query, sw_steps *out);

/* The stage that begins with a step goes on while the steps share a partition key. Returns the step
 * after it, and sets `*shared` to those keys. SW_NONE on failure. */
size_t sw_end_of_stage(sw_builder *b, const sw_steps *steps, size_t first, sw_slots *shared);

/* The slots that rows have when they reach a step and still need, with their position last. */
bool sw_slots_entering(sw_builder *b, const sw_steps *steps, size_t step, sw_slots *out);

/* Sets `*out` to the node, or to a WINDOW's calls from one step up to another. */
bool sw_part_of_node(sw_builder *b, const sw_steps *steps, const sw_node *node, size_t first,
                     size_t end, sw_node *out);

/* The nodes from one step up to another, above `input`. If that is NULL, they begin with the
 * query's own scan. If `end` is the number of steps, they end with its root. `instead` is NULL, or
 * the nodes that stand for the first step's WINDOW. */
sw_node *sw_copy_steps(sw_builder *b, const sw_steps *steps, sw_node *input, size_t first,
                       size_t end, const sw_node *instead, size_t instead_count);

#endif
