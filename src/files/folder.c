#include "files/folder.h"

#include "files/site.h"
#include "files/table_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beyond this many files, one sync of the file system is quicker than one for each. */
enum { FILES_SYNCED_SINGLY = 64, FIVE_DIGITS = 99999 };

struct sw_folder {
    spill_budget *budget;
    sw_output_options options;
    const char *ending;
    bool merges; /* New partitions go into a folder that exists, and are staged inside it. */
    sw_site site;
    int staging; /* Locked. */
    size_t depth;
    uint64_t files;
    sw_output *file;
    char partition[PATH_MAX];
};

static spill_status fail(const sw_folder *folder, const char *action, int error, spill_error *err)
{
    return sw_fail_output(folder->options.path, folder->site.path, action, error, err);
}

/* Sets errno and returns true if a test wants this operation to fail. */
static bool injected(const sw_folder *folder, spill_fault_site site)
{
    errno = spill_fault(folder->options.faults, site);
    return errno != 0;
}

static spill_status check_old_once(const sw_folder *folder, struct stat *old, spill_error *err)
{
    const sw_site *site = &folder->site;
    if (fstatat(site->folder, site->name, old, AT_SYMLINK_NOFOLLOW) != 0) {
        old->st_mode = 0;
        return errno == ENOENT ? SPILL_OK : fail(folder, "create", errno, err);
    }
    if (S_ISDIR(old->st_mode))
        SPILL_TRY(
            sw_check_table_folder(site->folder, site->name, folder->options.path, NULL, 0, err));
    if (folder->options.overwrite || (folder->merges && S_ISDIR(old->st_mode)))
        return SPILL_OK;
    return sw_fail_exists(folder->options.path, err);
}

/* Another run may replace the folder while it is looked through. */
static spill_status check_old(const sw_folder *folder, struct stat *old, spill_error *err)
{
    for (;;) {
        spill_status status = check_old_once(folder, old, err);
        struct stat now;
        if (status == SPILL_OK || !S_ISDIR(old->st_mode) ||
            fstatat(folder->site.folder, folder->site.name, &now, AT_SYMLINK_NOFOLLOW) != 0 ||
            (now.st_ino == old->st_ino && now.st_ctim.tv_nsec == old->st_ctim.tv_nsec))
            return status;
    }
}

static spill_status stage(sw_folder *folder, spill_error *err)
{
    sw_site *site = &folder->site;
    struct stat old;
    int error = sw_site_open(site, folder->options.path, folder->options.faults);
    if (error)
        return fail(folder, "create", error, err);
    SPILL_TRY(check_old(folder, &old, err));
    folder->merges &= old.st_mode != 0;
    if (folder->merges) {
        char inside[PATH_MAX];
        snprintf(inside, sizeof inside, "%s/partitions", folder->options.path);
        sw_site_close(site);
        error = sw_site_open(site, inside, folder->options.faults);
    }
    if (error || (folder->staging = sw_site_stage(site, true)) < 0)
        return fail(folder, "create", error ? error : errno, err);
    if (S_ISDIR(old.st_mode))
        fchmod(folder->staging, (old.st_mode & 07777) | S_IRWXU);
    return SPILL_OK;
}

spill_status sw_folder_open(spill_budget *budget, const sw_output_options *options,
                            bool replaces_partitions, const char *ending, sw_folder **out,
                            spill_error *err)
{
    *out = NULL;
    sw_folder *folder = spill_alloc(budget, sizeof *folder, err);
    if (!folder)
        return SPILL_NO_MEMORY;
    *folder = (sw_folder){budget, *options, ending, replaces_partitions, .staging = -1};
    folder->options.overwrite &= !replaces_partitions;
    spill_status status = stage(folder, err);
    if (status == SPILL_OK)
        *out = folder;
    else
        sw_folder_close(folder);
    return status;
}

void sw_folder_close(sw_folder *folder)
{
    if (!folder)
        return;
    sw_folder_end_file(folder);
    if (folder->staging >= 0) {
        sw_remove_tree(folder->site.folder, folder->site.staging);
        close(folder->staging);
    }
    sw_site_close(&folder->site);
    spill_free(folder);
}

spill_status sw_folder_begin(sw_folder *folder, const char *const *keys, size_t count,
                             spill_error *err)
{
    sw_folder_end_file(folder);
    DIR *listing = sw_open_listing(folder->staging, ".");
    if (!listing)
        return fail(folder, "create", errno, err);
    for (const char *name; (name = sw_next_name(listing)) != NULL;)
        sw_remove_tree(folder->staging, name);
    closedir(listing);
    folder->files = 0;
    folder->depth = count;
    strcpy(folder->partition, ".");
    return folder->merges ? sw_check_table_folder(folder->site.folder, ".", folder->options.path,
                                                  keys, count, err)
                          : SPILL_OK;
}

spill_status sw_folder_enter(sw_folder *folder, const char *partition, spill_error *err)
{
    snprintf(folder->partition, sizeof folder->partition, "%s", partition);
    for (char *end = folder->partition; *end;) {
        end += 1 + strcspn(end + 1, "/");
        char after = *end;
        *end = '\0';
        if ((injected(folder, SPILL_FAULT_OPEN) ||
             mkdirat(folder->staging, folder->partition, 0777) != 0) &&
            errno != EEXIST)
            return fail(folder, "create a partition of", errno, err);
        *end = after;
    }
    return SPILL_OK;
}

/* Names sort in the order of writing, however many there are. */
spill_status sw_folder_write(sw_folder *folder, const void *data, size_t size, spill_error *err)
{
    if (!folder->file) {
        char name[2 * PATH_MAX];
        unsigned long long number = folder->files++;
        snprintf(name, sizeof name,
                 number <= FIVE_DIGITS ? "%s/part-%05llu%s" : "%s/part-99999_%012llu%s",
                 folder->partition, number, folder->ending);
        SPILL_TRY(sw_output_open_part(folder->budget, &folder->options, folder->staging, name,
                                      &folder->file, err));
    }
    return sw_output_write(folder->file, data, size, err);
}

void sw_folder_end_file(sw_folder *folder)
{
    sw_output_close(folder->file);
    folder->file = NULL;
}

/* 0, or -1 with errno set. Some file systems cannot sync a folder. */
static int sync_tree(int parent, const char *name)
{
    DIR *listing = sw_open_listing(parent, name);
    int result = 0, file = listing ? -1 : openat(parent, name, O_RDONLY | O_CLOEXEC);
    for (const char *inner; listing && !result && (inner = sw_next_name(listing)) != NULL;)
        result = sync_tree(dirfd(listing), inner);
    if (!listing)
        result = file < 0 ? -1 : fsync(file);
    int error = errno;
    if (listing) {
        fsync(dirfd(listing));
        closedir(listing);
    } else if (file >= 0) {
        close(file);
    }
    errno = error;
    return result;
}

spill_status sw_folder_flush(sw_folder *folder, spill_error *err)
{
    SPILL_TRY(sw_output_open_part(folder->budget, &folder->options, folder->staging, "_SUCCESS",
                                  &folder->file, err));
    sw_folder_end_file(folder);
    if (folder->options.sync &&
        (injected(folder, SPILL_FAULT_SYNC) ||
         (folder->files > FILES_SYNCED_SINGLY ? syncfs(folder->staging)
                                              : sync_tree(folder->staging, ".")) != 0))
        return fail(folder, "sync", errno, err);
    return SPILL_OK;
}

/* Gives a folder the name `to`. What had that name, if it `may_replace` any, gets the name `from`.
 * 0, or -1 with errno set. */
static int put_in_place(int from_parent, const char *from, int to_parent, const char *to,
                        bool may_replace)
{
    if (faccessat(to_parent, to, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
        return renameat(from_parent, from, to_parent, to); /* It fails if a table came meanwhile. */
    errno = EEXIST;
    if (!may_replace || renameat2(from_parent, from, to_parent, to, RENAME_EXCHANGE) == 0)
        return may_replace ? 0 : -1;
    /* Without an exchange the old one steps aside first, under a name that no later run removes. */
    char aside[NAME_MAX + 1];
    snprintf(aside, sizeof aside, ".%.200s.replaced-%d", to, (int)getpid());
    if (errno != EINVAL || renameat(to_parent, to, to_parent, aside) != 0)
        return -1;
    int result = renameat(from_parent, from, to_parent, to), error = errno;
    renameat(to_parent, aside, result ? to_parent : from_parent, result ? to : from);
    errno = error;
    return result;
}

/* An exchange within a folder that is being listed could show its entry twice, so each partition
 * leaves its folder first. */
static int replace_partition(const sw_folder *folder, int from, const char *name, int to)
{
    static const char moving[] = ".moving";
    int result = renameat(from, name, folder->staging, moving);
    if (!result)
        result = put_in_place(folder->staging, moving, to, name, true);
    if (!result)
        sw_remove_tree(folder->staging, moving);
    return result;
}

/* 0, or an errno value. */
static int merge(const sw_folder *folder, int from_parent, const char *name, int to_parent,
                 size_t depth)
{
    DIR *from = sw_open_listing(from_parent, name);
    int to = from ? openat(to_parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1,
        error = to < 0 ? errno : 0;
    for (const char *inner; to >= 0 && !error && (inner = sw_next_name(from)) != NULL;) {
        if (!strchr(inner, '='))
            continue;
        if (depth + 1 == folder->depth || faccessat(to, inner, F_OK, 0) != 0)
            error = replace_partition(folder, dirfd(from), inner, to) ? errno : 0;
        else
            error = merge(folder, dirfd(from), inner, to, depth + 1);
    }
    if (to >= 0 && folder->options.sync)
        fsync(to);
    if (to >= 0)
        close(to);
    if (from)
        closedir(from);
    return error;
}

spill_status sw_folder_commit(sw_folder *folder, spill_error *err)
{
    const sw_site *site = &folder->site;
    struct stat old;
    if (!folder->merges) /* The job may have been long. */
        SPILL_TRY(check_old(folder, &old, err));
    int error = injected(folder, SPILL_FAULT_RENAME) ? errno : 0;
    if (!error && folder->merges)
        error = merge(folder, folder->staging, ".", site->folder, 0);
    else if (!error && put_in_place(site->folder, site->staging, site->folder, site->name,
                                    folder->options.overwrite) != 0)
        error = errno;
    if (error == EEXIST || error == ENOTEMPTY)
        return sw_fail_exists(folder->options.path, err);
    if (error)
        return fail(folder, folder->merges ? "replace every partition of" : "create", error, err);
    if (folder->merges)
        renameat(folder->staging, "_SUCCESS", site->folder, "_SUCCESS");
    if (folder->options.sync)
        sw_sync_folder(site->folder, ".");
    return SPILL_OK;
}
