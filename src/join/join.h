/* join/join.h: a join of two inputs, inside the cap whatever their sizes.
 *
 * It collects the build side on a spool. If that ends while it fits the join's share of memory, it
 * becomes a hash table, and the probe side streams past it. Otherwise both sides are sorted and
 * merged. A merge can give only its probe rows alone, so for a FULL JOIN it runs once more, the
 * other way round. */
#ifndef SW_JOIN_H
#define SW_JOIN_H

#include "join/spec.h"
#include "sort/sort.h"

typedef struct {
    bool is_sorted;      /* Both inputs are, so it merges them at once. */
    size_t hashed_input; /* The build side of the hash join... */
    size_t merged_input; /* ...and of the first merge. */
    sw_probe_spec hash, merges[2];
    size_t merge_count;
    sw_sort_spec sorts[2]; /* By input. */

    /* Each input is opened when its rows are needed, if they are. */
    spill_status (*open_input)(void *user, size_t input, sw_job *job, sw_stream **out,
                               spill_error *err);
    /* Called before the first row: with the build side's rows, before the probe side is opened, or
     * with NULL if they did not fit. They last as long as the join. */
    void (*on_decision)(void *user, const spill_block *build_rows);
    void *user;
} sw_join_spec;

/* Borrows the spec. */
SPILL_NODISCARD spill_status sw_join_create(sw_job *job, const sw_join_spec *spec, sw_source **out,
                                            spill_error *err);

#endif
