/* optimize/pushdown.h: what push_filters.c shares with push_into_joins.c. */
#ifndef SW_OPTIMIZE_PUSHDOWN_H
#define SW_OPTIMIZE_PUSHDOWN_H

#include "optimize/conditions.h"

typedef struct {
    sw_expr *expr;
    const sw_node *filter; /* That it came from. NULL in a hint. */
    bool is_lenient;       /* A copy of one that stays above. It passes the rows if it fails. */
    bool is_set_late;      /* A hint whose constants a join sets while the query runs. */
} sw_conjunct;

/* The last is evaluated first. */
typedef struct {
    sw_conjunct *items;
    size_t count;
} sw_conjuncts;

bool sw_add_conjunct(sw_builder *b, sw_conjuncts *list, sw_conjunct item);

/* Adds the parts of an AND. */
bool sw_split_conjuncts(sw_builder *b, const sw_node *filter, sw_expr *expr, sw_conjuncts *list);

/* Divides the join's own condition, and those that arrive from above, among its inputs, its keys
 * and bounds, and `stopped`. That gets those that stay above it, first to last. `sizes` are by
 * node.
 */
bool sw_push_into_join(sw_rewriter *r, sw_query *query, sw_node *node, const uint64_t *sizes,
                       sw_conjuncts arriving, sw_conjuncts *inputs[2], sw_conjuncts *stopped);

/* By node: about how many bytes of files its rows stand for. NULL on failure. */
uint64_t *sw_estimate_sizes(sw_builder *b, const sw_query *query);

#endif
