/* optimize/split.h: dividing one query's rows among several runs, as `spillway_query_split`
 * describes. */
#ifndef SW_OPTIMIZE_SPLIT_H
#define SW_OPTIMIZE_SPLIT_H

#include "logical/query.h"

/* A table that has positions. */
typedef struct {
    const sw_query_table *table;
    size_t stream; /* Its number, which the caller sets for printing. */
    bool is_replicated;
    sw_slots keys; /* Columns' numbers. SW_NONE stands for a computed key. */
} sw_split_source;

typedef struct {
    sw_split_source *sources;
    size_t source_count;
    const char *obstacle;    /* NULL if there is none. */
    const sw_node *ordering; /* The ORDER_BY that is left to the caller, if any. */
    bool has_branches;
    const char *order_obstacle; /* Without branches: one that other keys would not remove. */
    bool has_rounds;            /* The caller sets it for printing. */

    /* Without branches, keys may be computed. */
    sw_slots keys;
    sw_node *keyed_rows; /* The input of the first node with keys. It has those slots. */
} sw_split;

/* Whether a key has the slot's values, in a query without branches. */
bool sw_is_among_keys(const sw_query *query, size_t slot, sw_keys keys);

/* Prunes the query. */
SPILL_NODISCARD spill_status sw_find_split(sw_arena *arena, sw_query *query, sw_split *out,
                                           spill_error *err);

SPILL_NODISCARD spill_status sw_print_split(const sw_query *query, const sw_split *split,
                                            spill_bytes *out, spill_error *err);

/* Makes that same query the task `keys`. */
SPILL_NODISCARD spill_status sw_narrow_to_keys(sw_arena *arena, sw_query *query,
                                               const sw_split *split, spill_error *err);

/* Makes a new binding of a query whose split has an ordering the task `part`. */
SPILL_NODISCARD spill_status sw_leave_ordering(sw_arena *arena, sw_query *query, bool has_branches,
                                               spill_error *err);

#endif
