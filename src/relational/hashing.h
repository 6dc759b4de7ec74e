/* relational/hashing.h: aggregates over whole groups or partitions, without sorting their rows.
 *
 * It stands on both sides of a sort and the operator that follows it. The first half takes out the
 * rows of as many keys as fit a hash table, and lets the others go on to the sort. The second adds
 * its results after the operator's. So many keys cost about what they would without it. */
#ifndef SW_HASHING_H
#define SW_HASHING_H

#include "relational/grouping.h"

typedef struct {
    sw_grouping aggregates;
    bool keeps_every_row; /* As a window does. */
} sw_hashing;

typedef struct sw_hasher sw_hasher;

/* Whether the call's results depend only on its partition, and its state is of fixed size. */
bool sw_can_hash(const sw_window_call *call);

/* Both take over `input`, even on failure. The first borrows `hashing`, and gives a hasher that
 * lives as long as its source. The second keeps that alive for as long as it needs it. */
SPILL_NODISCARD spill_status sw_hashing_divert(sw_job *job, sw_stream *input,
                                               const sw_hashing *hashing, sw_hasher **hasher,
                                               sw_source **out, spill_error *err);
sw_source *sw_hashing_rejoin(sw_hasher *hasher, sw_stream *input);

#endif
