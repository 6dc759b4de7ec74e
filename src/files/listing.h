/* files/listing.h: the files that a path, a folder or a pattern stands for. */
#ifndef SW_FILES_LISTING_H
#define SW_FILES_LISTING_H

#include "format/format.h"

typedef struct {
    char **paths; /* In name order. */
    size_t count;
    uint64_t bytes;       /* Of them all. */
    uint64_t *identities; /* As a file list's. NULL for a single file. */
    bool is_single;       /* The path names one file, or a pipe. */
    size_t root_bytes;    /* Of each path. The `key=value` folders after them are columns. */
} sw_listing;

/* In a folder it passes over files that are hidden, empty or, by Spark's logs, not committed. It
 * fails where the files would give more or fewer rows than the table has. */
SPILL_NODISCARD spill_status sw_list_files(sw_arena *arena, const char *path,
                                           const atomic_bool *cancelled, sw_listing *out,
                                           spill_error *err);

#endif
