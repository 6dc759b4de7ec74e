/* Every commit replaces _SUCCESS, and one that is undone moves it and so changes its ctime. For a
 * table that has none, the folder's own ctime is the only sign. That also changes whenever a file
 * lands there, so it is heeded just a few times, unless a commit has been seen. */
#include "files/snapshot.h"

#include "files/commit_slot.h"
#include "spill/hash.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { RESTARTS_FOR_ANY_CHANGE = 2 };

struct sw_folder_version {
    sw_folder_version *next;
    const char *path;
    uint64_t of_success, of_folder;
};

/* 0 if the entry is missing. It asks a network mount's server, not its cache. */
static uint64_t version_of(const char *path)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_INO | STATX_CTIME, &status) != 0)
        return 0;
    uint64_t seconds = spill_hash_word(status.stx_ino, (uint64_t)status.stx_ctime.tv_sec << 32);
    return spill_hash_word(seconds, status.stx_ctime.tv_nsec);
}

static void read_versions(sw_folder_version *folder)
{
    folder->of_folder = version_of(folder->path);
    folder->of_success = version_of(sw_join(folder->path, SW_SUCCESS).text);
}

spill_status sw_snapshot_add(sw_snapshot *snapshot, const char *folder, spill_error *err)
{
    if (sw_is_url(folder)) /* See files/object_snapshot.h. */
        return SPILL_OK;
    sw_folder_version *added = SW_NEW(&snapshot->arena, sw_folder_version, 1, err);
    if (!added || !(added->path = sw_arena_text(&snapshot->arena, folder, strlen(folder), err)))
        return SPILL_NO_MEMORY;
    int error = 0;
    for (bool has_waited = true; has_waited && !error;) {
        has_waited = false;
        read_versions(added);
        error = sw_await_whole_table(folder, snapshot->storage->cancelled, &has_waited);
        snapshot->has_met_commit |= has_waited;
    }
    if (error == ECANCELED)
        return spill_fail(err, SPILL_CANCELLED, "cancelled");
    if (error == EBUSY)
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s has old and new files mixed, since a run stopped while it committed; "
                          "run that job again, or any other that writes there, which mends it",
                          folder);
    if (error)
        return sw_fail_open(folder, error, err);
    added->next = snapshot->folders;
    snapshot->folders = added;
    return SPILL_OK;
}

static bool has_changed(sw_snapshot *snapshot, const sw_folder_version *then, bool has_failed)
{
    bool has_waited = false;
    int error = sw_await_whole_table(then->path, snapshot->storage->cancelled, &has_waited);
    sw_folder_version now = {.path = then->path};
    read_versions(&now);
    if (error || has_waited || now.of_success != then->of_success)
        return snapshot->has_met_commit = true;
    return (has_failed || !now.of_success) && now.of_folder != then->of_folder &&
           (snapshot->has_met_commit || snapshot->restarts < RESTARTS_FOR_ANY_CHANGE);
}

bool sw_snapshot_end(sw_snapshot *snapshot, bool has_failed)
{
    const sw_folder_version *folder = snapshot->folders;
    while (folder && !has_changed(snapshot, folder, has_failed))
        folder = folder->next;
    bool is_stale = folder;
    snapshot->restarts += is_stale;
    snapshot->folders = NULL;
    sw_arena_clear(&snapshot->arena);
    return is_stale;
}
