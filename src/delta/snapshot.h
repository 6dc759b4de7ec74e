/* delta/snapshot.h: a table as it is at one version. */
#ifndef SW_DELTA_SNAPSHOT_H
#define SW_DELTA_SNAPSHOT_H

#include "delta/listing.h"
#include "delta/reconcile.h"
#include "delta/schema.h"

typedef struct {
    int64_t version;
    dl_schema schema;
    dl_file_list files;
} dl_snapshot;

/* The schema goes in the arena. Close the list of files even after a failure. */
SPILL_NODISCARD spill_status dl_replay(sw_arena *arena, const dl_source *source, sw_job *job,
                                       const dl_segment *segment, dl_snapshot *out,
                                       spill_error *err);

/* Only the entries of the table's configuration, which go in the arena. */
SPILL_NODISCARD spill_status dl_read_configuration(sw_arena *arena, const dl_source *source,
                                                   sw_job *job, const dl_segment *segment,
                                                   sw_text *out, spill_error *err);

#endif
