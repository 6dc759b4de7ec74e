#include "files/output.h"

#include "files/commit.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* When the output must be synced, writing back starts every so often, not all at the end. */
#define WRITE_BACK_BYTES (16 * SPILL_MIB)

enum { POLL_MILLISECONDS = 100 }; /* How long a full pipe can delay a cancellation. */

struct sw_output {
    sw_output_options options;
    int descriptor;
    enum { STREAM, PART, ANONYMOUS_FILE, STAGED_FILE, OBJECT } kind;
    sw_upload *upload; /* On S3, in place of the descriptor. */
    uint64_t size, written_back;
    sw_staging staging;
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

static bool is_file(const sw_output *output)
{
    return output->kind == ANONYMOUS_FILE || output->kind == STAGED_FILE;
}

static spill_status fail(const sw_output *output, const char *action, int error, spill_error *err)
{
    const char *path = output->options.path;
    if (output->kind != STREAM)
        return sw_fail_staged(&output->options, &output->staging, action, error, err);
    return spill_fail(err, SPILL_IO, "cannot %s %s: %s", action,
                      strcmp(path, "-") == 0 ? "standard output" : path, strerror(error));
}

/* Sets errno and returns true if a test wants this operation to fail. */
static bool injected(const sw_output *output, spill_fault_site site)
{
    errno = spill_fault(output->options.faults, site);
    return errno != 0;
}

spill_status sw_check_replaceable(const sw_output_options *options, const sw_staging *staging,
                                  const struct stat *old, spill_error *err)
{
    if (sw_is_mount_point(staging->parent, staging->name))
        return sw_fail_not_atomic(options->path, "the file itself is a mount point",
                                  "mount its folder instead, or redirect standard output to it",
                                  err);
    if (sw_is_kept_by_sticky_bit(staging->parent, ".", old->st_uid))
        return sw_fail_output(options->path, staging->parent_path, "replace", EPERM, err);
    return SPILL_OK;
}

/* An anonymous file gets its name through /proc. */
static int link_as(const sw_output *output, spill_faults *faults, const char *name)
{
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    return sw_link(faults, AT_FDCWD, self, output->staging.parent, name);
}

/* Linking it to a name that is taken shows that it could be linked. */
static bool open_anonymous(sw_output *output)
{
    output->descriptor =
        openat(output->staging.parent, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (output->descriptor >= 0 && link_as(output, NULL, ".") != EEXIST) {
        close(output->descriptor);
        output->descriptor = -1;
    }
    return output->descriptor >= 0;
}

/* The file is renamed while it is empty, to show that it can be. */
static spill_status open_staged(sw_output *output, spill_error *err)
{
    sw_staging *staging = &output->staging;
    output->kind = STAGED_FILE;
    int error = sw_staging_create(staging, false);
    if (error)
        return sw_fail_output(output->options.path, staging->parent_path, "create", error, err);
    sw_path probe = sw_staged(staging, "probe"), data = sw_staged(staging, SW_STAGED_DATA);
    if ((error = sw_make_empty_file(staging->faults, staging->parent, probe.text)) != 0)
        return fail(output, "create", error, err);
    error = sw_rename(staging->faults, staging->parent, probe.text, staging->parent, data.text, 0);
    if (sw_is_unsupported(error))
        return sw_fail_not_atomic(output->options.path, "its file system cannot rename a file",
                                  "write to another, or redirect standard output to it", err);
    if (!error &&
        (output->descriptor = openat(staging->parent, data.text, O_WRONLY | O_CLOEXEC)) < 0)
        error = errno;
    return error ? fail(output, "create", error, err) : SPILL_OK;
}

static spill_status open_file(sw_output *output, spill_error *err)
{
    const sw_output_options *options = &output->options;
    sw_staging *staging = &output->staging;
    SW_ASSERT(options->mode == SW_CREATE || options->mode == SW_OVERWRITE);
    struct stat old;
    int error = sw_staging_open(staging, options, &old);
    if (error)
        return sw_fail_output(options->path, staging->parent_path, "create", error, err);
    if (S_ISDIR(old.st_mode))
        return spill_fail(err, SPILL_BAD_CALL, "%s is a folder; name a file", options->path);
    if (old.st_mode && options->mode == SW_CREATE)
        return sw_fail_exists(options->path, err);
    if (old.st_mode)
        SPILL_TRY(sw_check_replaceable(options, staging, &old, err));
    if (!open_anonymous(output))
        SPILL_TRY(open_staged(output, err));
    if (S_ISREG(old.st_mode))
        fchmod(output->descriptor, old.st_mode & ACCESSPERMS);
    return SPILL_OK;
}

static spill_status open_stream(sw_output *output, spill_error *err)
{
    const char *path = output->options.path;
    int inherited = descriptor_named(path);
    output->descriptor = inherited >= 0 ? fcntl(inherited, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                        : open(path, O_WRONLY | O_CLOEXEC);
    return output->descriptor < 0 ? fail(output, "open", errno, err) : SPILL_OK;
}

static spill_status open_object(sw_output *output, spill_error *err)
{
    const sw_output_options *options = &output->options;
    sw_entry old;
    SPILL_TRY(sw_stat_output(options, options->path, &old, err));
    if (old.kind == SW_FOLDER)
        return spill_fail(err, SPILL_BAD_CALL, "%s is a folder; name a file", options->path);
    if (old.kind && options->mode == SW_CREATE)
        return sw_fail_exists(options->path, err);
    SPILL_TRY(sw_upload_open(options->storage, options->path, &output->upload, err));
    return sw_upload_confirm(output->upload, err);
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
    *output = (sw_output){.options = *options,
                          .descriptor = -1,
                          .kind = name                                 ? PART
                                  : sw_is_url(options->path)           ? OBJECT
                                  : sw_output_is_stream(options->path) ? STREAM
                                                                       : ANONYMOUS_FILE};
    spill_status status = name                     ? open_part(output, folder, name, err)
                          : output->kind == OBJECT ? open_object(output, err)
                          : output->kind == STREAM ? open_stream(output, err)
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

spill_status sw_output_open_upload(spill_budget *budget, const sw_output_options *options,
                                   sw_upload *upload, sw_output **out, spill_error *err)
{
    if (!(*out = spill_alloc(budget, sizeof **out, err)))
        return SPILL_NO_MEMORY;
    **out = (sw_output){*options, -1, PART, .upload = upload};
    return SPILL_OK;
}

void sw_output_close(sw_output *output)
{
    if (!output)
        return;
    if (output->kind == OBJECT)
        sw_upload_close(output->upload);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (is_file(output))
        sw_staging_close(&output->staging);
    spill_free(output);
}

spill_status sw_output_write(sw_output *output, const void *data, size_t size, spill_error *err)
{
    if (output->upload) {
        output->size += size;
        return sw_upload_write(output->upload, data, size, err);
    }
    for (size_t done = 0; done < size;) {
        if (output->options.cancelled && *output->options.cancelled)
            return spill_fail(err, SPILL_CANCELLED, "cancelled");
        size_t step = spill_fault_transfer(output->options.faults, size - done);
        ssize_t written = injected(output, SPILL_FAULT_WRITE)
                              ? -1
                              : write(output->descriptor, (const char *)data + done, step);
        if (written < 0 && errno == EAGAIN) /* Whoever shares the pipe has made it non-blocking. */
            poll(&(struct pollfd){.fd = output->descriptor, .events = POLLOUT}, 1,
                 POLL_MILLISECONDS);
        else if (written < 0 && errno != EINTR)
            return fail(output, "write", errno, err);
        done += written > 0 ? (size_t)written : 0;
    }
    output->size += size;
    if (output->options.sync && output->kind != STREAM &&
        output->size - output->written_back >= WRITE_BACK_BYTES) {
        sync_file_range(output->descriptor, (off_t)output->written_back, 0, SYNC_FILE_RANGE_WRITE);
        output->written_back = output->size;
    }
    return SPILL_OK;
}

bool sw_output_rewind(sw_output *output)
{
    if (output->kind == OBJECT && output->size) {
        sw_upload_close(output->upload);
        output->size = 0;
        return sw_upload_open(output->options.storage, output->options.path, &output->upload,
                              &(spill_error){""}) == SPILL_OK;
    }
    if (output->size && (output->kind == STREAM || ftruncate(output->descriptor, 0) != 0 ||
                         lseek(output->descriptor, 0, SEEK_SET) != 0))
        return false;
    output->size = output->written_back = 0;
    return true;
}

/* An anonymous file must stay open, but closing a copy of its descriptor reports the same errors.
 */
static int close_written(sw_output *output)
{
    int closing = output->descriptor;
    if (output->kind != ANONYMOUS_FILE)
        output->descriptor = -1;
    else if ((closing = fcntl(closing, F_DUPFD_CLOEXEC, 0)) < 0)
        return errno;
    return sw_close_written(output->options.faults, closing);
}

spill_status sw_output_flush(sw_output *output, spill_error *err)
{
    if (output->upload) {
        SPILL_TRY(sw_upload_end(output->upload, err));
        return output->kind == PART ? SPILL_OK : sw_settle_uploads(output->options.storage, err);
    }
    if (is_file(output) && output->options.sync &&
        (injected(output, SPILL_FAULT_SYNC) || fsync(output->descriptor) != 0))
        return fail(output, "sync", errno, err);
    int error = close_written(output);
    if (error)
        return fail(output, "write", error, err);
    if (output->kind != STAGED_FILE)
        return SPILL_OK;
    struct stat staged;
    sw_path path = sw_staged(&output->staging, SW_STAGED_DATA);
    if (fstatat(output->staging.parent, path.text, &staged, 0) != 0)
        return fail(output, "write", errno, err);
    return (uint64_t)staged.st_size == output->size ? SPILL_OK : fail(output, "write", EIO, err);
}

/* A link cannot replace a file, so an anonymous file that must do so is staged first. */
static int publish(sw_output *output)
{
    sw_staging *staging = &output->staging;
    if (output->kind == ANONYMOUS_FILE) {
        int error = link_as(output, staging->faults, staging->name);
        if (error != EEXIST || output->options.mode == SW_CREATE)
            return error;
        SW_TRY_ERRNO(sw_staging_create(staging, false));
        SW_TRY_ERRNO(link_as(output, staging->faults, sw_staged(staging, SW_STAGED_DATA).text));
    }
    return sw_commit_file(&output->options, staging);
}

static void do_nothing(void *user)
{
    (void)user;
}

/* Once it has been asked for, a cancellation could not tell whether the object will appear. */
static spill_status commit_object(const sw_output *output, spill_error *err)
{
    sw_client *client = output->options.storage->client;
    bool is_taken;
    SPILL_TRY(sw_upload_start_completing(output->upload, output->options.mode != SW_CREATE, err));
    sw_client_guard(client, do_nothing, NULL);
    spill_status status = sw_upload_complete(output->upload, &is_taken, err);
    sw_client_guard(client, NULL, NULL);
    return is_taken ? sw_fail_exists(output->options.path, err) : status;
}

spill_status sw_output_commit(sw_output *output, spill_error *err)
{
    if (output->kind == OBJECT)
        return commit_object(output, err);
    if (!is_file(output))
        return SPILL_OK;
    int error = publish(output);
    if (error)
        return error == EEXIST ? sw_fail_exists(output->options.path, err)
                               : fail(output, "create", error, err);
    if (output->options.sync) /* The output is whole either way, so a failure is not reported. */
        sw_sync_folder(output->options.faults, output->staging.parent, ".");
    return SPILL_OK;
}
