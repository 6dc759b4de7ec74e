/* The commit protocol, for a file, a folder and a set of partitions.
 *
 * It needs one thing of the file system: that a rename is atomic, and does not replace a folder
 * that is not empty. Locks and clocks only decide when a run stops waiting for another. If they
 * mislead it, the other run fails, and the table stays whole.
 *
 * STAGE. A run writes in a hidden folder of its own, which has a random ID (staging.h). It closes
 * and syncs every file, and checks that all are there. A lone file is anonymous instead, where the
 * file system allows. Another run removes a staging folder only if the owner is provably dead, and
 * renames it first, so a folder that is half removed can never be committed.
 *
 * COMMIT. One rename decides. A file, a new folder, or a folder that can be exchanged with the old
 * one is renamed to the output, and that is all. A rename can take effect and still report an
 * error, as when NFS sends it twice, so after an error the run looks at what became of it.
 *
 * Otherwise the table must change in place (in_place.c): to replace partitions, to append, or since
 * its folder cannot be exchanged, as at a mount point, on NFS or in overlayfs's lower layer.
 *
 *   1. Take the slot. Rename a folder that holds ID/new/ with the staged files, an empty ID/old/
 *      and the empty file ID/pending to TABLE/.spillway-commit. This fails while another commit is
 *      there, so commits take turns.
 *   2. Move the table's _SUCCESS to ID/.
 *   3. Move the files that are replaced to ID/old/, and the new ones into the table, under names
 *      that have the ID in them. Meanwhile rename ID/heartbeat-N every so often.
 *   4. Rename ID/pending to TABLE/_SUCCESS. This decides the commit.
 *   5. Rename ID/ out of the slot, and remove it with the old files.
 *
 * RECOVER (commit_slot.c). A run that fails, or finds the slot's owner dead or silent, renames
 * ID/pending to ID/aborted. Either that or step 4 succeeds, never both. After step 4, only step 5
 * is left. Otherwise it moves the old files back, removes the new ones, puts back _SUCCESS, and
 * does step 5. This can be repeated from any point, by several runs at once. An owner that was only
 * stalled can do no harm when it wakes: each of its moves needs ID/old/ or a file in ID/new/, and
 * recovery has removed those before it ends.
 *
 * READ (snapshot.h). The table is mixed only between steps 2 and 4, or while that is undone, and
 * then it has no _SUCCESS. A reader waits for the slot's owner or fails. It lists the table again
 * if _SUCCESS changed meanwhile, and checks that each file it opens is the one that it listed. */
#include "files/commit.h"

#include "files/commit_slot.h"
#include "files/in_place.h"
#include "format/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define READY "ready"

/* When several runs create one file with plain renames, each retries after a pause that grows by
 * this much times a character of its random ID, so that they fall out of step. */
enum { MAX_ATTEMPTS = 100, BACKOFF_MICROSECONDS = 20 };

static int rename_staged(const sw_staging *staging, const char *from, const char *to,
                         unsigned flags)
{
    int home = sw_staging_home(staging);
    return sw_rename(staging->faults, home, sw_staged(staging, from).text, home,
                     sw_staged(staging, to).text, flags);
}

static int note_staged(void *user, const char *name, bool is_folder)
{
    (void)is_folder;
    *(bool *)user |= strcmp(name, SW_STAGED_DATA) == 0 || strcmp(name, READY) == 0;
    return 0;
}

/* After an error it lists the staging folder, since a lookup may be answered from a cache. It does
 * so twice, since one listing can miss a file that another run is renaming. */
static int rename_to_output(const sw_staging *staging, const char *from, unsigned flags)
{
    int error = sw_rename(staging->faults, staging->parent, sw_staged(staging, from).text,
                          staging->parent, staging->name, flags);
    bool is_staged = false;
    for (int pass = 0; error && !is_staged && pass < 2; pass++) {
        int failure = sw_visit_entries(staging->parent, staging->folder, note_staged, &is_staged);
        if (failure)
            return sw_is_gone(failure) ? error : SW_OUTCOME_UNKNOWN;
    }
    if (!error || is_staged)
        return error;
    return faccessat(staging->parent, staging->name, F_OK, AT_SYMLINK_NOFOLLOW) == 0
               ? 0
               : SW_OUTCOME_UNKNOWN;
}

static bool cannot_exchange(int error)
{
    return sw_is_unsupported(error) || error == EXDEV || error == EBUSY || error == EACCES;
}

/* Both names exist either way, so after an error it looks for where the new _SUCCESS is. */
static int exchange_with_output(const sw_staging *staging)
{
    sw_path data = sw_staged(staging, SW_STAGED_DATA), marker = sw_join(data.text, SW_SUCCESS);
    uint64_t own = sw_file_identity(staging->parent, marker.text);
    int error = sw_rename(staging->faults, staging->parent, data.text, staging->parent,
                          staging->name, RENAME_EXCHANGE);
    if (!error || !own || cannot_exchange(error))
        return error;
    bool has_stayed = sw_file_identity(staging->parent, marker.text) == own;
    bool has_moved =
        sw_file_identity(staging->parent, sw_join(staging->name, SW_SUCCESS).text) == own;
    return has_stayed == has_moved ? SW_OUTCOME_UNKNOWN : has_moved ? 0 : error;
}

static int unready_other_run(void *user, const char *name, bool is_folder)
{
    const sw_staging *staging = user;
    size_t before_id = strlen(staging->folder) - SW_ID_LENGTH;
    if (!is_folder || strncmp(name, staging->folder, before_id) != 0 ||
        strcmp(name, staging->folder) == 0)
        return 0;
    return sw_unless_gone(sw_rename(staging->faults, staging->parent, sw_join(name, READY).text,
                                    staging->parent, sw_join(name, SW_STAGED_DATA).text, 0));
}

/* Creates the output without RENAME_NOREPLACE or links. A run renames its staged file to READY,
 * renames other runs' READY files back, checks that the output is absent, and renames its READY to
 * the output. Another run has either published before that check, or finds its READY gone. */
static int create_by_plain_renames(sw_staging *staging)
{
    int error = ENOENT;
    for (unsigned attempt = 0; sw_is_gone(error) && attempt < MAX_ATTEMPTS; attempt++) {
        usleep(attempt * (unsigned char)sw_unique_part(staging->id)[attempt % SW_ID_PART] *
               BACKOFF_MICROSECONDS);
        SW_TRY_ERRNO(rename_staged(staging, SW_STAGED_DATA, READY, 0));
        SW_TRY_ERRNO(sw_visit_entries(staging->parent, ".", unready_other_run, staging));
        struct stat status;
        if (fstatat(staging->parent, staging->name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            return EEXIST;
        SW_TRY_ERRNO(sw_unless_gone(errno));
        error = rename_to_output(staging, READY, 0);
    }
    return error;
}

int sw_commit_file(const sw_output_options *options, sw_staging *staging)
{
    if (options->mode == SW_OVERWRITE)
        return rename_to_output(staging, SW_STAGED_DATA, 0);
    int error = rename_to_output(staging, SW_STAGED_DATA, RENAME_NOREPLACE);
    if (sw_is_unsupported(error))
        error = sw_link(staging->faults, staging->parent, sw_staged(staging, SW_STAGED_DATA).text,
                        staging->parent, staging->name);
    return sw_is_unsupported(error) ? create_by_plain_renames(staging) : error;
}

spill_status sw_fail_staged(const sw_output_options *options, const sw_staging *staging,
                            const char *action, int error, spill_error *err)
{
    if (!sw_is_gone(error))
        return sw_fail_output(options->path,
                              staging->table >= 0 ? options->path : staging->parent_path, action,
                              error, err);
    return spill_fail(err, SPILL_IO,
                      "cannot %s %s: this run's files were removed, as happens when another run "
                      "replaces the whole folder or finds this one stalled; none of its rows were "
                      "committed, so run it again",
                      action, options->path);
}

/* Tries the renames that a commit needs, on folders of the run's own. */
spill_status sw_prepare_folder(const sw_output_options *options, sw_staging *staging,
                               bool replaces_file, spill_error *err)
{
    static const char *const folders[] = {SW_STAGED_DATA, "probe", "probe/inner"};
    int error = 0;
    for (size_t i = 0; !error && i < SPILL_COUNT(folders); i++)
        error = sw_make_folder(staging->faults, sw_staging_home(staging),
                               sw_staged(staging, folders[i]).text);
    if (error)
        return sw_fail_staged(options, staging, "create", error, err);
    error = rename_staged(staging, SW_STAGED_DATA, "probe", 0) == 0
                ? EOPNOTSUPP
                : rename_staged(staging, "probe", "renamed", 0);
    if (sw_is_unsupported(error) || error == EXDEV)
        return sw_fail_not_atomic(options->path, "its file system cannot rename a folder safely",
                                  "write to another, and copy the result", err);
    for (int swaps = 0; replaces_file && !error && swaps < 2; swaps++)
        error = rename_staged(staging, "renamed", SW_STAGED_DATA, RENAME_EXCHANGE);
    if (sw_is_unsupported(error))
        return sw_fail_not_atomic(options->path,
                                  "its file system cannot exchange a file with a folder",
                                  "remove the file first", err);
    if (!error) /* Removing the staging folder then takes no more descriptors than writing does. */
        error = sw_remove_folder(staging->faults, sw_staging_home(staging),
                                 sw_staged(staging, "renamed/inner").text);
    return error ? sw_fail_staged(options, staging, "create", error, err) : SPILL_OK;
}

spill_status sw_commit_folder(const sw_staged_table *staged, spill_error *err)
{
    const sw_output_options *options = staged->options;
    sw_staging *staging = staged->staging;
    if (staging->table >= 0)
        return sw_commit_in_place(staged, err);
    struct stat old;
    int error = fstatat(staging->parent, staging->name, &old, AT_SYMLINK_NOFOLLOW) == 0
                    ? EEXIST
                    : rename_to_output(staging, SW_STAGED_DATA, 0);
    if (sw_is_taken(error) && options->mode == SW_CREATE)
        return sw_fail_exists(options->path, err);
    /* Only there is it known that no other run adds a file that this one has not read. */
    if (sw_is_taken(error) && (options->mode != SW_OVERWRITE || staged->replaceable))
        return sw_commit_in_place(staged, err);
    if (sw_is_taken(error)) {
        SPILL_TRY(sw_check_table(&staged->rules, staging->parent, staging->name, err));
        error = exchange_with_output(staging);
        if (cannot_exchange(error))
            return sw_commit_in_place(staged, err);
    }
    if (error)
        return sw_fail_staged(options, staging, "create", error, err);
    if (options->sync) /* The output is whole either way, so a failure is not reported. */
        sw_sync_folder(options->faults, staging->parent, ".");
    return SPILL_OK;
}
