/* files/walk.h: finding the data files beneath a folder, or those that match a pattern. It passes
 * over what the logs of Spark and Hadoop do not count, and sees no commit half done. */
#ifndef SW_FILES_WALK_H
#define SW_FILES_WALK_H

#include "storage/storage.h"

typedef struct {
    const char *path;
    uint64_t device, inode;
    sw_stamp stamp;
} sw_found_file;

/* Set the arena's budget, and zero the rest. */
typedef struct {
    sw_arena arena;       /* For the paths and tags. */
    sw_found_file *files; /* In no order. Patterns that overlap give a file twice. */
    size_t count, capacity;
} sw_found_files;

/* The path is a pattern unless `is_folder`. Release `*out` even after a failure. */
SPILL_NODISCARD spill_status sw_walk(sw_storage *storage, const char *path, bool is_folder,
                                     sw_found_files *out, spill_error *err);
void sw_found_files_release(sw_found_files *found);

/* A local name may hold any character, so it is a pattern only if nothing has it. */
bool sw_may_be_pattern(const char *path);

/* As `sw_stat`, but a local pattern that cannot be looked up is just missing. */
SPILL_NODISCARD spill_status sw_stat_unless_pattern(sw_storage *storage, const char *path,
                                                    sw_entry *out, spill_error *err);

/* The length of the folders before a pattern's first wildcard or brace. */
size_t sw_pattern_root_length(const char *pattern);

/* Sorts one or more files by path. A path that comes twice, as when patterns overlap, is kept once
 * or refused. Two paths to one file are always refused, since they may differ in their `key=value`
 * folders. */
SPILL_NODISCARD spill_status sw_sort_found_files(sw_found_files *found, bool drops_repeats,
                                                 spill_error *err);

#endif
