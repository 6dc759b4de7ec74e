/* files/snapshot.h: whether a listing shows one version of each table that it passed through.
 * files/commit.c describes the writers' side. */
#ifndef SW_FILES_SNAPSHOT_H
#define SW_FILES_SNAPSHOT_H

#include "column/arena.h"
#include "storage/storage.h"

typedef struct sw_folder_version sw_folder_version;

/* Start with only the first two set. */
typedef struct {
    sw_arena arena;
    sw_storage *storage;
    sw_folder_version *folders; /* A list. */
    size_t restarts;
    bool has_met_commit;
} sw_snapshot;

/* Call it before a folder, or anything beneath it, is listed. It waits for a commit that has the
 * folder's files mixed, and fails if that commit has stopped. */
SPILL_NODISCARD spill_status sw_snapshot_add(sw_snapshot *snapshot, const char *folder,
                                             spill_error *err);

/* Whether the listing must be made again, since a folder has changed. If it `has_failed`, any
 * change may be the cause. This forgets the folders, and frees their memory. */
bool sw_snapshot_end(sw_snapshot *snapshot, bool has_failed);

#endif
