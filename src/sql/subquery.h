/* sql/subquery.h: what bind_subquery.c shares with bind_correlation.c.
 *
 * A subquery in an expression becomes a join with the rows of its SELECT, the *outer* rows. The
 * parts of its WHERE that read those are its *correlation*, and become the join's condition. */
#ifndef SW_SQL_SUBQUERY_H
#define SW_SQL_SUBQUERY_H

#include "sql/binder.h"

struct sw_correlation {
    const sw_ast *node;
    size_t first_slot; /* Those of the outer rows come before it. */
    sw_expr **conditions;
    size_t condition_count;
    bool has_folded_random; /* Without FROM, `rand()` is bound as a constant. */

    enum {
        SW_UNCORRELATED,
        SW_BY_KEYS,     /* All are equalities. Groups and limits then apply to each key's rows. */
        SW_BY_ROWS,     /* Any condition, on a subquery that only filters and computes. */
        SW_BY_OUTER_ROW /* Any condition, on aggregates. They are computed after the join. */
    } method;
    sw_slots keys;   /* The subquery's groups and limits go by these too. */
    sw_node *bottom; /* Of the last method: the node that is to take the outer rows. */

    /* The subquery aggregates without GROUP BY, so it has one row even where the join finds none.
     * Its select list and its HAVING are then computed after the join. */
    bool has_one_row;
    sw_expr *having;
};

/* Joins the subquery's rows to the outer rows, numbered, which are still to come. Each of those
 * keeps a row at least. Their number is the one key, and the binder's `aggregate_filter` tells a
 * match. */
bool sw_join_to_outer_rows(sw_binder *inner);

#endif
