/* files/spark_logs.h: the records that say which of a folder's files Spark committed. */
#ifndef SW_FILES_SPARK_LOGS_H
#define SW_FILES_SPARK_LOGS_H

#include "files/paths.h"

/* The folder in which a streaming sink keeps its log. */
#define SW_SINK_LOG "_spark_metadata"

/* The files that a sink's log lists, as sorted paths within `sink`. Some may be missing. */
SPILL_NODISCARD spill_status sw_read_sink_log(sw_storage *storage, sw_arena *arena,
                                              const char *sink, sw_names *out, spill_error *err);

/* Takes out of a folder's sorted names the files that Databricks' `_started_` and `_committed_`
 * markers show to be uncommitted or replaced, and puts in the committed ones that are missing. */
SPILL_NODISCARD spill_status sw_apply_commit_markers(sw_storage *storage, sw_arena *arena,
                                                     const char *folder, sw_names *names,
                                                     spill_error *err);

#endif
