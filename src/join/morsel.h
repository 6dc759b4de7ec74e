/* join/morsel.h: the work that makes one block of a join's output. */
#ifndef SW_JOIN_MORSEL_H
#define SW_JOIN_MORSEL_H

#include "exec/stream.h"
#include "join/pairs.h"

typedef struct {
    sw_work work;
    const sw_job *job;
    const sw_probe_spec *spec;
    spill_segment probes; /* Its block is retained, like the table. */
    sw_join_table *table; /* NULL if there are no candidates. */

    /* The candidates, which overlap: `count` stretches of places, in the order of their rows.
     * `rows` has each one's probe row. If it is NULL, there is one for each probe row. */
    sw_places *places;
    uint32_t *rows;
    size_t count, pairs;

    /* If set, the one probe row has candidates in other morsels too. It is then not given alone
     * here, and a match sets the flag. */
    atomic_bool *has_match;
    bool had_match; /* Those other morsels found one. */
} sw_join_morsel;

/* Takes over `places` and `rows`, even on failure, and retains the block and the table. */
SPILL_NODISCARD spill_status sw_join_morsel_create(sw_join_morsel model, sw_work **out,
                                                   spill_error *err);

#endif
