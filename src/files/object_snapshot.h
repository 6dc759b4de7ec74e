/* files/object_snapshot.h: a listing of S3 that shows one version of each table in it. */
#ifndef SW_FILES_OBJECT_SNAPSHOT_H
#define SW_FILES_OBJECT_SNAPSHOT_H

#include "storage/keys.h"

/* As `sw_collect_keys`. It waits for commits, within the prefix or above it, as
 * `sw_await_object_commit` does. */
SPILL_NODISCARD spill_status sw_collect_committed_keys(sw_storage *storage, const char *prefix,
                                                       bool is_writer, sw_key_list *out,
                                                       spill_error *err);

#endif
