/* delta/log_file.h: the actions in one file of a log. A file of any size takes constant memory. */
#ifndef SW_DELTA_LOG_FILE_H
#define SW_DELTA_LOG_FILE_H

#include "delta/actions.h"
#include "delta/location.h"

/* Embed it as the first member. */
typedef struct dl_action_reader {
    const dl_source *source;
    sw_job *job;
    sw_type type;   /* From `dl_actions_type`. */
    unsigned kinds; /* A bit for each kind that is wanted. */
    spill_status (*visit)(struct dl_action_reader *reader, dl_action_kind kind, sw_text fields,
                          spill_error *err);
} dl_action_reader;

/* The file is JSON if its name says so, and otherwise Parquet. */
SPILL_NODISCARD spill_status dl_read_actions(dl_action_reader *reader, const char *path,
                                             uint64_t size, spill_error *err);

/* A commit's inCommitTimestamp, in milliseconds; -1 if it has none. */
SPILL_NODISCARD spill_status dl_read_commit_time(const dl_source *source, const char *path,
                                                 uint64_t size, int64_t *out, spill_error *err);

#endif
