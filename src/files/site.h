/* files/site.h: where an output will appear, and the hidden name beside it under which it is made.
 * Whoever uses such a name holds a lock on it, so a later run can tell one that was left by
 * `kill -9`, and removes it. */
#ifndef SW_FILES_SITE_H
#define SW_FILES_SITE_H

#include "spill/fault.h"

#include <dirent.h>
#include <limits.h>

#define SW_STAGING_MARK ".spillway-"

typedef struct {
    int folder;       /* -1 while it is closed. */
    const char *name; /* Within the folder. */
    char staging[NAME_MAX + 1];
    char path[PATH_MAX]; /* Of the folder, with a last link resolved. */
} sw_site;

/* Returns an errno value. Close the site even after a failure. */
int sw_site_open(sw_site *site, const char *path, spill_faults *faults);
void sw_site_close(sw_site *site);

/* Makes a file or a folder under the hidden name, and locks it. Its descriptor, or -1 with errno.
 */
int sw_site_stage(const sw_site *site, bool is_folder);

/* For an output that is whole either way, so a failure is ignored. */
void sw_sync_folder(int folder, const char *name);

/* Follows no link. NULL, with errno set, if `name` is not a folder. */
DIR *sw_open_listing(int folder, const char *name);

/* The next name but `.` and `..`; NULL at the end. */
const char *sw_next_name(DIR *listing);

/* A file, or a folder with all in it. Follows no link. */
void sw_remove_tree(int folder, const char *name);

#endif
