/* delta/listing.h: the files in a table's _delta_log, and which of them make up a version.
 * _last_checkpoint only saves part of a listing and may be stale, so it is not read. */
#ifndef SW_DELTA_LISTING_H
#define SW_DELTA_LISTING_H

#include "delta/location.h"
#include "files/paths.h"

#define DL_UNKNOWN_SIZE UINT64_MAX

typedef struct {
    int64_t version;
    uint64_t size;    /* DL_UNKNOWN_SIZE until something needs it. */
    int64_t modified; /* In milliseconds. It is known if the size is. */
} dl_commit;

/* One file of a checkpoint. */
typedef struct {
    int64_t version;
    uint64_t part, parts; /* From 1. */
    uint64_t size;
    const char *name;
} dl_checkpoint_file;

typedef struct {
    const dl_source *source;
    sw_arena names;
    dl_commit *commits; /* Both arrays ascend by version. */
    size_t commit_count, commit_capacity;
    dl_checkpoint_file *checkpoints;
    size_t checkpoint_count, checkpoint_capacity;
} dl_listing;

/* What to replay for one version. It points into the listing. */
typedef struct {
    int64_t version;
    const dl_checkpoint_file *checkpoint;
    size_t parts; /* 0 without a checkpoint. */
    const dl_commit *commits;
    size_t commit_count;
} dl_segment;

/* Close the listing even after a failure. */
SPILL_NODISCARD spill_status dl_listing_open(spill_budget *budget, const dl_source *source,
                                             dl_listing *out, spill_error *err);
void dl_listing_close(dl_listing *listing);

#define DL_LATEST (-1)

SPILL_NODISCARD spill_status dl_find_segment(dl_listing *listing, int64_t version, dl_segment *out,
                                             spill_error *err);

sw_path dl_log_path(const dl_source *source, const char *name);
sw_path dl_commit_path(const dl_source *source, int64_t version);

/* Makes the commit's size and time known. */
SPILL_NODISCARD spill_status dl_stat_commit(const dl_source *source, dl_commit *commit,
                                            spill_error *err);

#endif
