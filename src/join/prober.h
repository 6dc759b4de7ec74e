/* join/prober.h: turns probe rows and their tables into morsels of a join's output, in their order.
 *
 * Tasks find each row's candidates, a block ahead of the driver. The driver then divides those
 * among morsels of a bounded size. So a row with a billion matches takes many morsels, on all
 * cores. */
#ifndef SW_JOIN_PROBER_H
#define SW_JOIN_PROBER_H

#include "join/morsel.h"

/* Some probe rows, and a table. Both are retained. */
typedef struct {
    enum {
        SW_WHOLE_ROWS, /* The table has all their matches. */
        SW_ROW_PART,   /* It has some of one row's. */
        SW_ROW_END,    /* That row has no more, and there is no table. */
    } kind;
    spill_segment rows;
    sw_join_table *table;
} sw_probe;

typedef struct sw_probe_source {
    /* Gives at most `max_rows`. At the end it leaves `*out` zeroed. */
    spill_status (*next)(struct sw_probe_source *source, size_t max_rows, sw_probe *out,
                         spill_error *err);
    void (*destroy)(struct sw_probe_source *source);
} sw_probe_source;

/* Takes over `probes`, even on failure. It never gives build rows alone. */
SPILL_NODISCARD spill_status sw_prober_create(sw_job *job, const sw_probe_spec *spec,
                                              sw_probe_source *probes, sw_source **out,
                                              spill_error *err);

/* For a join with a residual condition, where one match suffices: how many of the first rows have
 * one among a few of their many candidates in the table. */
SPILL_NODISCARD spill_status sw_count_matched(const sw_job *job, const sw_probe_spec *spec,
                                              sw_probe probe, size_t *out, spill_error *err);

#endif
