/* plan/split.h: dealing one query's rows to several runs, as `spillway_query_split` describes. */
#ifndef SW_PLAN_SPLIT_H
#define SW_PLAN_SPLIT_H

#include "sql/query.h"

typedef struct {
    const size_t *is_read; /* By slot; 0 if it is not. */
    const char *obstacle;  /* NULL if there is none. */
    size_t *keys;          /* Their slots, which the steps before `first_keyed` fill. */
    size_t key_count, first_keyed;
    const sw_step *ordering; /* The ORDER BY or LIMIT that is left to the caller, if any. */
} sw_split;

/* Prunes the query, whose table has positions. */
SPILL_NODISCARD spill_status sw_find_split(sw_arena *arena, sw_query *query, sw_split *out,
                                           spill_error *err);

SPILL_NODISCARD spill_status sw_print_split(const sw_query *query, const sw_split *split,
                                            spill_bytes *out, spill_error *err);

/* Makes that same query the task `keys`. */
SPILL_NODISCARD spill_status sw_narrow_to_keys(sw_arena *arena, sw_query *query,
                                               const sw_split *split, spill_error *err);

/* Makes a new binding of a query whose split has an ordering the task `part`. */
SPILL_NODISCARD spill_status sw_leave_ordering(sw_arena *arena, sw_query *query, spill_error *err);

#endif
