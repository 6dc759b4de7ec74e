/* files/paths.h: small tools for paths, and for sets of them. */
#ifndef SW_FILES_PATHS_H
#define SW_FILES_PATHS_H

#include "column/arena.h"
#include "storage/storage.h"

#include <limits.h>

enum { SW_MAX_FOLDER_DEPTH = 64 };

/* Has room for a name more than the kernel accepts, so it refuses a path that is too long. */
typedef struct {
    char text[PATH_MAX + NAME_MAX + 1];
} sw_path;

/* An empty `folder` is the working one. */
sw_path sw_join(const char *folder, const char *name);

bool sw_has_entry(const char *folder, const char *name);

/* Cuts a last `key=value` folder off an absolute path. False if it does not end in one. */
bool sw_leave_partition(char *path);

/* Makes the folders above the path that are missing. */
SPILL_NODISCARD spill_status sw_make_parents(const char *path, spill_error *err);

/* Start with it zeroed. The names live in an arena. */
typedef struct {
    char **items;
    size_t count;
} sw_names;

SPILL_NODISCARD spill_status sw_names_add(sw_names *names, sw_arena *arena, const char *name,
                                          spill_error *err);
void sw_names_sort(sw_names *names);

/* The names must be sorted. */
bool sw_names_have(const sw_names *names, const char *name);

/* All the names in a folder but `.` and `..`, sorted. */
SPILL_NODISCARD spill_status sw_read_folder(sw_storage *storage, sw_arena *arena,
                                            const char *folder, sw_names *out, spill_error *err);

/* A local path, from one that may be a `file:` URL. */
const char *sw_without_scheme(const char *path);

#endif
