/* logical/join.h: what a JOIN node holds. Input 0 is its left side, and input 1 its right.
 *
 * Its rows' logical order is the left side's, then the right's. Right rows without a partner come
 * last. */
#ifndef SW_LOGICAL_JOIN_H
#define SW_LOGICAL_JOIN_H

#include "column/order.h"
#include "expr/expr.h"

/* The last three give each left row at most once, and none of the right side's slots. */
typedef enum {
    SW_INNER_JOIN,
    SW_LEFT_JOIN,
    SW_RIGHT_JOIN,
    SW_FULL_JOIN,
    SW_SEMI_JOIN,
    SW_ANTI_JOIN,
    SW_MARK_JOIN, /* Every left row. The node makes a slot that tells whether it has a match. */
} sw_join_kind;

/* Constants in a hint for the probe side's scans, which the join sets once it has its table. */
typedef struct {
    sw_expr *is_unknown, *least, *greatest;
} sw_key_range;

typedef struct {
    sw_expr *sides[2];
    bool is_null_safe;
    const sw_expr *source; /* The condition that it comes from. */
    sw_key_range range;    /* Zeroed if there is none. */
} sw_join_key;

/* One side's low is at most the other side's high. */
typedef struct {
    sw_expr *low, *high; /* NULL if there is no such bound. */
    bool is_strict;
    const sw_expr *source;
} sw_join_bound;

typedef struct {
    sw_join_kind kind;
    bool is_asof;
    sw_expr *condition; /* May be NULL. Keys and bounds are later taken out of it. */

    /* Of the inputs that were joined before its right side, how many are written after it. */
    size_t later_inputs;

    /* Set when filters are pushed down. Placing the sorts makes each expression a column. */
    sw_join_key *keys;
    size_t key_count;
    sw_join_bound bounds[2]; /* By the side of the low. */
    bool descends;           /* They compare the other way round. */
    size_t build;            /* The side for the hash table. */
    bool likely_fits;

    /* Set when the sorts are placed. */
    const sw_sort_key *merge_order; /* If the inputs come sorted: each key's direction. */
    bool *is_disordered;            /* If not NULL, the join sets it unless it keeps the order. */
} sw_join_node;

static inline bool sw_gives_pairs(const sw_join_node *join)
{
    return join->kind < SW_SEMI_JOIN;
}

/* Whether it gives the side's rows that have no match. */
static inline bool sw_keeps_unmatched(const sw_join_node *join, size_t side)
{
    return join->kind == SW_FULL_JOIN ||
           (side ? join->kind == SW_RIGHT_JOIN
                 : join->kind == SW_LEFT_JOIN || join->kind > SW_SEMI_JOIN);
}

static inline bool sw_has_bounds(const sw_join_node *join)
{
    return join->bounds[0].low || join->bounds[1].low;
}

/* What a side is sorted by after its keys; NULL if nothing. */
static inline sw_expr *sw_order_of_side(const sw_join_node *join, size_t side)
{
    return join->bounds[side].low ? join->bounds[side].low : join->bounds[!side].high;
}

#endif
