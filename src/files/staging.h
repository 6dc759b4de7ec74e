/* files/staging.h: where an output will appear, and the hidden folder in which one run makes it.
 * The folder is `.NAME.spillway-ID` beside the output, or `.spillway-ID` inside an output folder.
 * files/commit.c describes the protocol. Functions that return an int give 0 or an errno value. */
#ifndef SW_FILES_STAGING_H
#define SW_FILES_STAGING_H

#include "files/entries.h"
#include "files/paths.h"

#include <sys/stat.h>

#define SW_STAGING_MARK ".spillway-"
#define SW_TRASH ".trash"     /* After the mark and an ID. */
#define SW_STAGED_DATA "data" /* The output's name within the staging folder. */

/* An ID is hexadecimal: the lock domain, a hyphen, and a random part. */
enum { SW_ID_PART = 16, SW_ID_LENGTH = 2 * SW_ID_PART + 1 };

/* What becomes of an output that exists. The last two are for folders. */
typedef enum { SW_CREATE, SW_OVERWRITE, SW_OVERWRITE_PARTITIONS, SW_APPEND } sw_write_mode;

typedef struct {
    const char *path; /* Borrowed. `-` is standard output. */
    sw_write_mode mode;
    bool sync;
    sw_storage *storage;
    spill_faults *faults;
    const atomic_bool *cancelled; /* Checked while waiting. May be NULL. */
    const sw_entry *existing;     /* What was found at the path. NULL if nobody has looked. */
} sw_output_options;

/* As `sw_stat`, but it does not ask again about the output's own path, which on S3 takes up to two
 * requests. */
SPILL_NODISCARD spill_status sw_stat_output(const sw_output_options *options, const char *path,
                                            sw_entry *out, spill_error *err);

typedef struct {
    spill_faults *faults;
    int parent;                 /* The folder that holds the output. */
    const char *name;           /* The output's, there. */
    char parent_path[PATH_MAX]; /* A link that the output's path ended in is resolved. */

    int table; /* The output, if the staging folder is inside it; otherwise -1. */
    int lock;  /* -1 until the staging folder is made. */
    char id[SW_ID_LENGTH + 1];
    char folder[NAME_MAX + 1];
} sw_staging;

/* Finds the output's place, and removes what dead runs left beside it. `*old` gets what is there
 * now, with a mode of 0 if nothing is. The staging must then stay where it is, and be closed even
 * after a failure. */
int sw_staging_open(sw_staging *staging, const sw_output_options *options, struct stat *old);

/* Makes the staging folder. */
int sw_staging_create(sw_staging *staging, bool is_inside);

/* Moves the staging folder inside the output, unless it is there. */
int sw_staging_move_inside(sw_staging *staging);

/* Removes the staging folder, with all that is still in it. */
void sw_staging_close(sw_staging *staging);

/* The folder that holds the staging folder, and the path from there to something staged. */
int sw_staging_home(const sw_staging *staging);
sw_path sw_staged(const sw_staging *staging, const char *path);

/* The part of an ID that no other run has. */
static inline const char *sw_unique_part(const char *id)
{
    return id + SW_ID_PART + 1;
}

/* Removes from a folder the staging folders of runs that are provably dead, and any trash. */
void sw_remove_leftovers(spill_faults *faults, int folder);

/* Renames a folder into `home` as trash, which any run may remove, and removes it. A folder in
 * overlayfs's lower layer cannot be renamed, but has no owner left, so it is removed where it is.
 */
int sw_discard(spill_faults *faults, int home, const char *path, const char *id);

typedef enum { SW_OWNER_UNKNOWN, SW_OWNER_ALIVE, SW_OWNER_DEAD } sw_owner_state;

/* What is known of the run that staged inside `table` under this ID. */
sw_owner_state sw_owner_state_of(int table, const char *id);

/* The errors that files and folders share. `folder` holds `path`, and may be empty. */
spill_status sw_fail_output(const char *path, const char *folder, const char *action, int error,
                            spill_error *err);
spill_status sw_fail_exists(const char *path, spill_error *err);
spill_status sw_fail_not_atomic(const char *path, const char *cause, const char *advice,
                                spill_error *err);

#endif
