/* A run holds a lock on the file `lock` in its staging folder. A free lock proves that the run is
 * dead only to those who would have seen it held, and many network mounts keep locks to themselves.
 * So the ID names its lock domain: 0 on a local disk, and otherwise this mount since this boot. */
#include "files/staging.h"

#include "spill/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#define LOCK "lock"

enum {
    MAX_ATTEMPTS = 100
}; /* To create the folder, which a sweep may remove before it is locked. */

/* If the boot cannot be told, it is a domain that no other run is in. */
static int find_lock_domain(int folder, uint64_t *out)
{
    *out = 0;
    if (sw_is_on_local_disk(folder))
        return 0;
    char boot[64];
    struct stat status;
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, boot, sizeof boot);
    if (file >= 0)
        close(file);
    if (size <= 0 || fstat(folder, &status) != 0)
        return getentropy(out, sizeof *out) == 0 ? 0 : errno;
    *out = XXH3_64bits_withSeed(boot, (size_t)size, status.st_dev);
    return 0;
}

static bool shares_locks(int folder, const char *id)
{
    uint64_t domain;
    return find_lock_domain(folder, &domain) == 0 && strtoull(id, NULL, 16) == domain;
}

/* EWOULDBLOCK if the owner holds it. Otherwise the owner cannot take it until `*out` is closed. */
static int try_lock(int home, const char *folder, int *out)
{
    *out = openat(home, sw_join(folder, LOCK).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return *out >= 0 && flock(*out, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
}

sw_owner_state sw_owner_state_of(int table, const char *id)
{
    if (!shares_locks(table, id))
        return SW_OWNER_UNKNOWN;
    char folder[NAME_MAX + 1];
    snprintf(folder, sizeof folder, SW_STAGING_MARK "%s", id);
    int lock, error = sw_unless_gone(try_lock(table, folder, &lock));
    if (lock >= 0)
        close(lock);
    return !error ? SW_OWNER_DEAD : error == EWOULDBLOCK ? SW_OWNER_ALIVE : SW_OWNER_UNKNOWN;
}

static sw_path trash_name(const char *folder, const char *id)
{
    sw_path name; /* A commit and its staging folder have one ID, and may both be trash. */
    snprintf(name.text, sizeof name.text, "%s" SW_STAGING_MARK "%s" SW_TRASH,
             strchr(folder, '/') ? ".commit" : "", id);
    return name;
}

int sw_discard(spill_faults *faults, int home, const char *path, const char *id)
{
    sw_path trash = trash_name(path, id);
    int error = sw_rename(faults, home, path, home, trash.text, 0);
    if (error && error != EXDEV)
        return error;
    sw_remove_tree(faults, home, error ? path : trash.text);
    return error && faccessat(home, path, F_OK, 0) == 0 ? ENOTEMPTY : 0;
}

/* The ID in the name of a staging folder or of trash; NULL for any other name. */
static const char *id_in(const char *name, bool *is_trash)
{
    size_t length = strlen(name), mark = strlen(SW_STAGING_MARK);
    *is_trash =
        length > strlen(SW_TRASH) && strcmp(name + length - strlen(SW_TRASH), SW_TRASH) == 0;
    length -= *is_trash ? strlen(SW_TRASH) : 0;
    if (*name != '.' || length < mark + SW_ID_LENGTH)
        return NULL;
    const char *id = name + length - SW_ID_LENGTH;
    return strncmp(id - mark, SW_STAGING_MARK, mark) == 0 &&
                   strspn(id, "0123456789abcdef-") == SW_ID_LENGTH
               ? id
               : NULL;
}

typedef struct {
    spill_faults *faults;
    int folder;
} sweep;

static int remove_if_left(void *user, const char *name, bool is_folder)
{
    const sweep *s = user;
    bool is_trash;
    const char *id = is_folder ? id_in(name, &is_trash) : NULL;
    if (id && is_trash)
        sw_remove_tree(s->faults, s->folder, name);
    if (!id || is_trash || !shares_locks(s->folder, id))
        return 0;
    sw_path trash = trash_name(name, id);
    int lock, error = try_lock(s->folder, name, &lock);
    if (error == ENOENT) /* It is still empty. If its owner lives, it makes another. */
        sw_remove_folder(s->faults, s->folder, name);
    if (!error)
        error = sw_rename(s->faults, s->folder, name, s->folder, trash.text, 0);
    if (lock >= 0)
        close(lock);              /* First, since a network mount keeps an open file's name. */
    if (!error || error == EXDEV) /* As in `sw_discard`. */
        sw_remove_tree(s->faults, s->folder, error ? name : trash.text);
    return 0;
}

void sw_remove_leftovers(spill_faults *faults, int folder)
{
    sw_visit_entries(folder, ".", remove_if_left, &(sweep){faults, folder});
}

int sw_staging_open(sw_staging *staging, const sw_output_options *options, struct stat *old)
{
    *old = (struct stat){0};
    *staging = (sw_staging){.faults = options->faults, .parent = -1, .table = -1, .lock = -1};
    const char *path = options->path;
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    char given[PATH_MAX];
    if (snprintf(given, sizeof given, "%s%.*s", memchr(path, '/', length) ? "" : "./", (int)length,
                 path) >= PATH_MAX - 1)
        return ENAMETOOLONG;
    struct stat status;
    if (lstat(given, &status) != 0 || S_ISREG(status.st_mode) ||
        !realpath(given, staging->parent_path))
        memcpy(staging->parent_path, given, sizeof given);
    char *slash = strrchr(staging->parent_path, '/');
    if (slash == staging->parent_path) /* The root keeps its slash. */
        slash = memmove(slash + 1, slash, strlen(slash) + 1);
    *slash = '\0';
    staging->name = slash + 1;
    SW_TRY_ERRNO(spill_fault(staging->faults, SPILL_FAULT_OPEN));
    SW_TRY_ERRNO(sw_open_folder(AT_FDCWD, staging->parent_path, &staging->parent));
    sw_remove_leftovers(staging->faults, staging->parent);
    return fstatat(staging->parent, staging->name, old, AT_SYMLINK_NOFOLLOW) == 0
               ? 0
               : sw_unless_gone(errno);
}

int sw_staging_home(const sw_staging *staging)
{
    return staging->table >= 0 ? staging->table : staging->parent;
}

sw_path sw_staged(const sw_staging *staging, const char *path)
{
    SW_ASSERT(*staging->folder);
    return sw_join(staging->folder, path);
}

static void name_folder(sw_staging *staging)
{
    bool is_beside = staging->table < 0;
    snprintf(staging->folder, sizeof staging->folder, "%s%.200s" SW_STAGING_MARK "%s",
             is_beside ? "." : "", is_beside ? staging->name : "", staging->id);
}

/* Until the lock is held, another run may take the folder for a leftover. That gives EAGAIN. */
static int create_locked(sw_staging *staging)
{
    int home = sw_staging_home(staging);
    uint64_t domain, unique;
    SW_TRY_ERRNO(find_lock_domain(home, &domain));
    if (getentropy(&unique, sizeof unique) != 0)
        return errno;
    snprintf(staging->id, sizeof staging->id, "%016" PRIx64 "-%016" PRIx64, domain, unique);
    name_folder(staging);
    SW_TRY_ERRNO(sw_make_folder(staging->faults, home, staging->folder));
    sw_path path = sw_staged(staging, LOCK);
    int lock = openat(home, path.text, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (lock < 0) {
        int error = errno;
        unlinkat(home, staging->folder, AT_REMOVEDIR);
        return sw_is_gone(error) ? EAGAIN : error;
    }
    while (flock(lock, LOCK_EX) != 0 && errno == EINTR) /* Without locks, no run seems dead. */
        ;
    if (faccessat(home, path.text, F_OK, 0) != 0 && sw_is_gone(errno)) {
        close(lock);
        return EAGAIN;
    }
    staging->lock = lock;
    return 0;
}

int sw_staging_create(sw_staging *staging, bool is_inside)
{
    SW_ASSERT(staging->lock < 0 && staging->table < 0);
    if (is_inside)
        SW_TRY_ERRNO(sw_open_folder(staging->parent, staging->name, &staging->table));
    int error = EAGAIN;
    for (size_t attempt = 0; error == EAGAIN && attempt < MAX_ATTEMPTS; attempt++)
        error = create_locked(staging);
    return error;
}

int sw_staging_move_inside(sw_staging *staging)
{
    if (staging->table >= 0) /* The output may have been replaced, with the staging folder in it. */
        return faccessat(staging->parent, sw_join(staging->name, staging->folder).text, F_OK, 0) ==
                       0
                   ? 0
                   : errno;
    sw_path beside = sw_join("", staging->folder);
    SW_TRY_ERRNO(sw_open_folder(staging->parent, staging->name, &staging->table));
    name_folder(staging);
    int error = sw_rename(staging->faults, staging->parent, beside.text, staging->table,
                          staging->folder, 0);
    if (error) {
        close(staging->table);
        staging->table = -1;
        name_folder(staging);
    }
    return error;
}

void sw_staging_close(sw_staging *staging)
{
    int home = sw_staging_home(staging);
    if (staging->lock >= 0) {
        close(staging->lock);
        if (sw_discard(staging->faults, home, staging->folder, staging->id) != 0)
            sw_remove_tree(staging->faults, home, staging->folder);
    }
    if (staging->table >= 0)
        close(staging->table);
    if (staging->parent >= 0)
        close(staging->parent);
    staging->parent = staging->table = staging->lock = -1;
}

spill_status sw_fail_output(const char *path, const char *folder, const char *action, int error,
                            spill_error *err)
{
    if (error == ECANCELED)
        return spill_fail(err, SPILL_CANCELLED, "cancelled");
    if (error == SW_OUTCOME_UNKNOWN)
        return spill_fail(err, SPILL_IO,
                          "cannot tell whether %s was committed, since its file system reported an "
                          "error at the last step; it has all of this run's rows or none, so look "
                          "for them before you run it again",
                          path);
    bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return spill_fail(err, SPILL_IO, "cannot %s %s: %s; %s the folder %s, or choose another",
                      action, path, strerror(error), full ? "free some space in" : "check",
                      *folder ? folder : "that holds it");
}

spill_status sw_fail_exists(const char *path, spill_error *err)
{
    return spill_fail(err, SPILL_BAD_CALL, "%s exists already; pass --overwrite to replace it",
                      path);
}

spill_status sw_fail_not_atomic(const char *path, const char *cause, const char *advice,
                                spill_error *err)
{
    return spill_fail(err, SPILL_IO, "%s cannot be written all or nothing, since %s; %s", path,
                      cause, advice);
}

spill_status sw_stat_output(const sw_output_options *options, const char *path, sw_entry *out,
                            spill_error *err)
{
    if (!options->existing || strcmp(path, options->path) != 0)
        return sw_stat(options->storage, path, out, err);
    *out = *options->existing;
    return SPILL_OK;
}
