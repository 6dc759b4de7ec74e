/* Replacing a file takes a rename, so the new one briefly has its site's hidden name; where the
 * file system has no anonymous files it has that name throughout. */
#include "files/output.h"

#include "files/site.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* When the output must be synced, writing back starts every so often, not all at the end. */
#define WRITE_BACK_BYTES (16 * SPILL_MIB)

struct sw_output {
    sw_output_options options;
    int descriptor;
    bool is_stream, is_staged;
    uint64_t size, written_back;
    sw_site site;
};

/* The open descriptor that the path stands for, or -1. Opening such a path anew would give it an
 * offset of its own, and the two would overwrite each other. */
static int descriptor_named(const char *path)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    for (size_t i = 0; i < SPILL_COUNT(folders); i++) {
        if (strncmp(path, folders[i], strlen(folders[i])) != 0)
            continue;
        char *end;
        const char *digits = path + strlen(folders[i]);
        unsigned long number = strtoul(digits, &end, 10);
        return end > digits && !*end && number <= INT_MAX ? (int)number : -1;
    }
    return -1;
}

bool sw_output_is_stream(const char *path)
{
    struct stat status;
    return descriptor_named(path) >= 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

spill_status sw_fail_output(const char *path, const char *folder, const char *action, int error,
                            spill_error *err)
{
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

static spill_status fail(const sw_output *output, const char *action, int error, spill_error *err)
{
    const char *path = output->options.path;
    if (!output->is_stream)
        return sw_fail_output(path, output->site.path, action, error, err);
    return spill_fail(err, SPILL_IO, "cannot %s %s: %s", action,
                      strcmp(path, "-") == 0 ? "standard output" : path, strerror(error));
}

/* Sets errno and returns true if a test wants this operation to fail. */
static bool injected(const sw_output *output, spill_fault_site site)
{
    errno = spill_fault(output->options.faults, site);
    return errno != 0;
}

static spill_status open_file(sw_output *output, spill_error *err)
{
    int error = sw_site_open(&output->site, output->options.path, output->options.faults);
    if (error)
        return fail(output, "create", error, err);
    struct stat old;
    bool exists = fstatat(output->site.folder, output->site.name, &old, AT_SYMLINK_NOFOLLOW) == 0;
    if (!exists && errno != ENOENT)
        return fail(output, "create", errno, err);
    if (exists && S_ISDIR(old.st_mode))
        return spill_fail(err, SPILL_BAD_CALL, "%s is a folder; name a file", output->options.path);
    if (exists && !output->options.overwrite)
        return sw_fail_exists(output->options.path, err);
    if (access("/proc/self/fd", X_OK) == 0) /* An anonymous file gets its name through there. */
        output->descriptor =
            openat(output->site.folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (output->descriptor < 0) {
        output->descriptor = sw_site_stage(&output->site, false);
        output->is_staged = output->descriptor >= 0;
    }
    if (output->descriptor < 0)
        return fail(output, "create", errno, err);
    flock(output->descriptor, LOCK_EX | LOCK_NB);
    if (exists && S_ISREG(old.st_mode))
        fchmod(output->descriptor, old.st_mode & 0777);
    return SPILL_OK;
}

static spill_status open_stream(sw_output *output, spill_error *err)
{
    const char *path = output->options.path;
    int inherited = descriptor_named(path);
    output->descriptor =
        inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, 3) : open(path, O_WRONLY | O_CLOEXEC);
    return output->descriptor < 0 ? fail(output, "open", errno, err) : SPILL_OK;
}

static spill_status open_part(sw_output *output, int folder, const char *name, spill_error *err)
{
    if (!injected(output, SPILL_FAULT_OPEN))
        output->descriptor = openat(folder, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    return output->descriptor < 0 ? fail(output, "create a file of", errno, err) : SPILL_OK;
}

spill_status sw_output_open_part(spill_budget *budget, const sw_output_options *options, int folder,
                                 const char *name, sw_output **out, spill_error *err)
{
    *out = NULL;
    sw_output *output = spill_alloc(budget, sizeof *output, err);
    if (!output)
        return SPILL_NO_MEMORY;
    *output = (sw_output){*options, .descriptor = -1, .site.folder = -1,
                          .is_stream = !name && sw_output_is_stream(options->path)};
    spill_status status = name                ? open_part(output, folder, name, err)
                          : output->is_stream ? open_stream(output, err)
                                              : open_file(output, err);
    if (status == SPILL_OK)
        *out = output;
    else
        sw_output_close(output);
    return status;
}

spill_status sw_output_open(spill_budget *budget, const sw_output_options *options, sw_output **out,
                            spill_error *err)
{
    return sw_output_open_part(budget, options, -1, NULL, out, err);
}

void sw_output_close(sw_output *output)
{
    if (!output)
        return;
    if (output->is_staged)
        unlinkat(output->site.folder, output->site.staging, 0);
    if (output->descriptor >= 0)
        close(output->descriptor);
    sw_site_close(&output->site);
    spill_free(output);
}

spill_status sw_output_write(sw_output *output, const void *data, size_t size, spill_error *err)
{
    for (size_t done = 0; done < size;) {
        if (output->options.cancelled && *output->options.cancelled)
            return spill_fail(err, SPILL_CANCELLED, "cancelled");
        size_t step = spill_fault_transfer(output->options.faults, size - done);
        ssize_t written = injected(output, SPILL_FAULT_WRITE)
                              ? -1
                              : write(output->descriptor, (const char *)data + done, step);
        if (written < 0 && errno == EAGAIN) /* Whoever shares the pipe has made it non-blocking. */
            poll(&(struct pollfd){.fd = output->descriptor, .events = POLLOUT}, 1, 100);
        else if (written < 0 && errno != EINTR)
            return fail(output, "write", errno, err);
        done += written > 0 ? (size_t)written : 0;
    }
    output->size += size;
    if (output->options.sync && !output->is_stream &&
        output->size - output->written_back >= WRITE_BACK_BYTES) {
        sync_file_range(output->descriptor, (off_t)output->written_back, 0, SYNC_FILE_RANGE_WRITE);
        output->written_back = output->size;
    }
    return SPILL_OK;
}

bool sw_output_rewind(sw_output *output)
{
    if (output->size && (output->is_stream || ftruncate(output->descriptor, 0) != 0 ||
                         lseek(output->descriptor, 0, SEEK_SET) != 0))
        return false;
    output->size = output->written_back = 0;
    return true;
}

spill_status sw_output_flush(sw_output *output, spill_error *err)
{
    if (output->is_stream || !output->options.sync)
        return SPILL_OK;
    return injected(output, SPILL_FAULT_SYNC) || fsync(output->descriptor) != 0
               ? fail(output, "sync", errno, err)
               : SPILL_OK;
}

static int link_as(const sw_output *output, const char *name)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    return linkat(AT_FDCWD, self, output->site.folder, name, AT_SYMLINK_FOLLOW);
}

/* 0, or -1 with errno set. Without `overwrite` it fails if the name was taken meanwhile. */
static int publish(sw_output *output)
{
    int folder = output->site.folder;
    if (!output->is_staged) {
        int linked = link_as(output, output->site.name);
        if (linked == 0 || errno != EEXIST || !output->options.overwrite)
            return linked;
        if (link_as(output, output->site.staging) != 0)
            return -1;
        output->is_staged = true;
    }
    int renamed = renameat2(folder, output->site.staging, folder, output->site.name,
                            output->options.overwrite ? 0 : RENAME_NOREPLACE);
    if (renamed != 0 &&
        errno == EINVAL) /* The file system lacks the flag; a link cannot replace either. */
        return linkat(folder, output->site.staging, folder, output->site.name, 0);
    output->is_staged = renamed != 0;
    return renamed;
}

spill_status sw_output_commit(sw_output *output, spill_error *err)
{
    if (output->is_stream)
        return SPILL_OK;
    if (injected(output, SPILL_FAULT_RENAME) || publish(output) != 0)
        return errno == EEXIST ? sw_fail_exists(output->options.path, err)
                               : fail(output, "create", errno, err);
    if (output->options.sync)
        sw_sync_folder(output->site.folder, ".");
    return SPILL_OK;
}
