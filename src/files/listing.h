/* files/listing.h: the files that a path, a folder or a pattern stands for. */
#ifndef SW_FILES_LISTING_H
#define SW_FILES_LISTING_H

#include "files/paths.h"
#include "format/format.h"

typedef struct {
    char **paths; /* In name order. */
    size_t count;
    uint64_t bytes;    /* Of them all. */
    sw_stamp *stamps;  /* As a file list's. NULL for a single local file. */
    bool is_single;    /* The path names one file, or a pipe. */
    size_t root_bytes; /* Of each path. The `key=value` folders after them are columns. */
} sw_listing;

/* In a folder it passes over files that are hidden, empty or, by Spark's logs, not committed. It
 * fails where the files would give more or fewer rows than the table has. */
SPILL_NODISCARD spill_status sw_list_files(sw_storage *storage, sw_arena *arena, const char *path,
                                           sw_listing *out, spill_error *err);

/* The files of each path in turn. All their `key=value` folders are columns, but for those above a
 * plain folder that they share. */
SPILL_NODISCARD spill_status sw_list_paths(sw_storage *storage, sw_arena *arena, sw_names paths,
                                           sw_listing *out, spill_error *err);

/* The same for the paths in a text file, one on each line. Relative ones start from its folder. */
SPILL_NODISCARD spill_status sw_list_from_file(sw_storage *storage, sw_arena *arena,
                                               const char *list, sw_listing *out, spill_error *err);

/* Leaves the passwords and signatures of https URLs only in their stamps. */
SPILL_NODISCARD spill_status sw_hide_secrets(sw_arena *arena, sw_listing *listing,
                                             spill_error *err);

/* Whether nothing is there, and the path is no pattern either. */
SPILL_NODISCARD spill_status sw_is_missing(sw_storage *storage, const char *path, bool *out,
                                           spill_error *err);

#endif
