/* optimize/row_order.h: what is known of the order in which rows flow, and what it serves. */
#ifndef SW_OPTIMIZE_ROW_ORDER_H
#define SW_OPTIMIZE_ROW_ORDER_H

#include "logical/node.h"

typedef struct {
    sw_keys keys;
    bool ties_logical; /* Rows that agree on all the keys are in logical order. */
    bool logical;      /* All rows are. */

    /* If not NULL, all rows are in logical order unless some join sets this before the first. */
    bool *is_disordered;
    bool is_likely_logical;
} sw_row_order;

/* Whether rows that agree on the first `key_count` keys are in logical order. */
static inline bool sw_settles_ties(const sw_row_order *order, size_t key_count)
{
    return order->logical || (order->ties_logical && key_count == order->keys.count);
}

/* Whether rows that agree on the keys lie together. Their order and directions do not matter. */
bool sw_clusters(const sw_row_order *order, sw_keys keys);

/* Whether the call can be computed on rows in this order. */
bool sw_serves(const sw_row_order *order, const sw_window_call *call);

/* Among the orders of the calls, the one that serves the most. `*ties_matter` tells whether the
 * order of peers can change the result of any call that it serves. */
sw_keys sw_best_order(const sw_window_call *calls, size_t count, bool *ties_matter);

#endif
