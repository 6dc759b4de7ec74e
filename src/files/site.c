#include "files/site.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

DIR *sw_open_listing(int folder, const char *name)
{
    int descriptor = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!listing && descriptor >= 0)
        close(descriptor);
    return listing;
}

const char *sw_next_name(DIR *listing)
{
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

void sw_remove_tree(int folder, const char *name)
{
    bool is_gone = unlinkat(folder, name, 0) == 0 || unlinkat(folder, name, AT_REMOVEDIR) == 0;
    DIR *listing = is_gone ? NULL : sw_open_listing(folder, name);
    if (!listing)
        return;
    for (const char *inner; (inner = sw_next_name(listing)) != NULL;)
        sw_remove_tree(dirfd(listing), inner);
    closedir(listing);
    unlinkat(folder, name, AT_REMOVEDIR);
}

void sw_sync_folder(int folder, const char *name)
{
    int descriptor = openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static void remove_leftovers(const sw_site *site, size_t prefix_length)
{
    DIR *listing = sw_open_listing(site->folder, ".");
    for (const char *name; listing && (name = sw_next_name(listing)) != NULL;) {
        if (strncmp(name, site->staging, prefix_length) != 0)
            continue;
        int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
        int leftover = openat(site->folder, name, O_WRONLY | flags);
        if (leftover < 0)
            leftover = openat(site->folder, name, O_RDONLY | O_DIRECTORY | flags);
        struct stat locked, named; /* The name may have passed to a new one meanwhile. */
        if (leftover >= 0 && flock(leftover, LOCK_EX | LOCK_NB) == 0 &&
            fstat(leftover, &locked) == 0 &&
            fstatat(site->folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
            locked.st_ino == named.st_ino)
            sw_remove_tree(site->folder, name);
        if (leftover >= 0)
            close(leftover);
    }
    if (listing)
        closedir(listing);
}

int sw_site_open(sw_site *site, const char *path, spill_faults *faults)
{
    site->folder = -1;
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    char given[PATH_MAX];
    if (snprintf(given, sizeof given, "%s%.*s", memchr(path, '/', length) ? "" : "./", (int)length,
                 path) >= PATH_MAX - 1)
        return ENAMETOOLONG;
    struct stat status;
    if (lstat(given, &status) != 0 || S_ISREG(status.st_mode) || !realpath(given, site->path))
        memcpy(site->path, given, sizeof given);
    char *slash = strrchr(site->path, '/');
    if (slash == site->path) /* The root keeps its slash. */
        slash = memmove(slash + 1, slash, strlen(slash) + 1);
    *slash = '\0';
    site->name = slash + 1;
    errno = spill_fault(faults, SPILL_FAULT_OPEN);
    if (errno || (site->folder = open(site->path, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        return errno;
    size_t prefix = (size_t)snprintf(site->staging, sizeof site->staging, ".%.200s" SW_STAGING_MARK,
                                     site->name);
    remove_leftovers(site, prefix);
    snprintf(site->staging + prefix, sizeof site->staging - prefix, "%d-%d", (int)getpid(),
             site->folder);
    return 0;
}

/* Until it is locked another run may take it for a leftover, and it must then be made again. */
int sw_site_stage(const sw_site *site, bool is_folder)
{
    for (;;) {
        if (is_folder && mkdirat(site->folder, site->staging, 0777) != 0)
            return -1;
        int flags = is_folder ? O_RDONLY | O_DIRECTORY : O_CREAT | O_EXCL | O_WRONLY;
        int staged = openat(site->folder, site->staging, flags | O_CLOEXEC, 0666), error = errno;
        if (staged >= 0) {
            flock(staged, LOCK_EX);
            if (faccessat(site->folder, site->staging, F_OK, 0) == 0 || errno != ENOENT)
                return staged;
            close(staged);
        } else if (!is_folder || error != ENOENT) {
            if (is_folder)
                unlinkat(site->folder, site->staging, AT_REMOVEDIR);
            errno = error;
            return -1;
        }
    }
}

void sw_site_close(sw_site *site)
{
    if (site->folder >= 0)
        close(site->folder);
    site->folder = -1;
}
