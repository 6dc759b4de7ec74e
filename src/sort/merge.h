/* sort/merge.h: merging sorted runs on all cores.
 * The driver only cuts the runs into slices, each holding all rows between two keys. Workers sort
 * the slices independently, so even one giant partition is merged in parallel. */
#ifndef SW_MERGE_H
#define SW_MERGE_H

#include "sort/slice.h"
#include "spill/run.h"

/* Sorted rows: one block in memory, or a run of records on disk. */
typedef struct {
    spill_block *block;
    spill_run *run;
    uint64_t rows;
    size_t memory; /* The least that merging it takes. */
} sw_sorted_run;

/* The least size of each read buffer of a run on disk. */
#define SW_MERGE_BUFFER_BYTES (8 * SPILL_KIB)

/* Releases what the run holds and leaves it empty. */
void sw_sorted_run_clear(sw_sorted_run *run);

/* Takes over the runs, even on failure, and leaves them empty. Ties keep their order. What `memory`
 * leaves beyond their needs goes to reading ahead. */
SPILL_NODISCARD spill_status sw_merge_create(sw_job *job, const sw_ordering *ordering,
                                             sw_sorted_run *runs, size_t count, size_t memory,
                                             sw_source **out, spill_error *err);

#endif
