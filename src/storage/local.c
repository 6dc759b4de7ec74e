/* The local disk, pipes and devices. */
#include "storage/class.h"

#include "spill/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STALL_MILLISECONDS = 100 }; /* How long a silent pipe can delay a cancellation. */

/* Inode numbers are reused, and on mounts that keep no time of birth they may not even last. */
uint64_t sw_file_identity(int folder, const char *path)
{
    struct statx status;
    if (statx(folder, path, AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
              STATX_INO | STATX_BTIME | STATX_SIZE | STATX_MTIME, &status) != 0)
        return 0;
    bool has_birth = status.stx_mask & STATX_BTIME;
    struct statx_timestamp time = has_birth ? status.stx_btime : status.stx_mtime;
    return spill_hash_word(spill_hash_word(0, has_birth ? status.stx_ino : status.stx_size),
                           (uint64_t)time.tv_sec << 30 | time.tv_nsec);
}

uint64_t sw_identity_of_open(const sw_file *file)
{
    SW_ASSERT(!file->is_remote);
    return sw_file_identity(file->descriptor, "");
}

uint64_t sw_file_version(const sw_file *file)
{
    struct stat status;
    if (!file->class || file->is_remote || !file->seekable || fstat(file->descriptor, &status) != 0)
        return 0;
    return spill_hash_word(spill_hash_word(0, (uint64_t)status.st_size),
                           (uint64_t)status.st_mtim.tv_sec << 30 |
                               (uint64_t)status.st_mtim.tv_nsec);
}

static spill_status stat_path(sw_storage *storage, const char *path, sw_entry *out,
                              spill_error *err)
{
    (void)storage;
    struct stat status;
    bool is_stdin = strcmp(path, "-") == 0;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : lstat(path, &status)) != 0)
        return errno == ENOENT || errno == ENOTDIR ? SPILL_OK : sw_fail_open(path, errno, err);
    if ((out->is_link = S_ISLNK(status.st_mode)) && stat(path, &status) != 0)
        return sw_fail_open(path, errno, err);
    out->kind = S_ISREG(status.st_mode)    ? SW_FILE
                : S_ISDIR(status.st_mode)  ? SW_FOLDER
                : S_ISFIFO(status.st_mode) ? SW_PIPE
                                           : SW_DEVICE;
    out->size = (uint64_t)status.st_size;
    out->identity = out->kind == SW_FILE && !is_stdin ? sw_file_identity(AT_FDCWD, path) : 0;
    out->device = status.st_dev;
    out->inode = status.st_ino;
    out->modified = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    return SPILL_OK;
}

static spill_status holds(sw_storage *storage, const char *path, bool *out, spill_error *err)
{
    (void)storage, (void)err;
    *out = access(path, F_OK) == 0;
    return SPILL_OK;
}

static spill_status list(sw_storage *storage, const char *folder, sw_name_visitor *visit,
                         void *user, spill_error *err)
{
    (void)storage;
    DIR *listing = opendir(*folder ? folder : ".");
    if (!listing)
        return sw_fail_open(folder, errno, err);
    spill_status status = SPILL_OK;
    for (struct dirent *entry; status == SPILL_OK && (errno = 0, entry = readdir(listing)) != NULL;)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            status = visit(user, entry->d_name, NULL, err);
    if (status == SPILL_OK && errno)
        status = sw_fail_open(folder, errno, err);
    closedir(listing);
    return status;
}

static void close_file(sw_file *file)
{
    close(file->descriptor);
}

/* Without a path, it copies the descriptor. 0 or an errno value. */
static int open_descriptor(const char *path, int descriptor, sw_file *out)
{
    int error = spill_fault(out->storage->faults, SPILL_FAULT_OPEN);
    if (error)
        return error;
    out->descriptor = path ? open(path, O_RDONLY | O_CLOEXEC)
                           : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (out->descriptor < 0)
        return errno;
    struct stat status;
    off_t offset = lseek(out->descriptor, 0, SEEK_CUR);
    out->seekable = offset >= 0 && fstat(out->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (out->seekable) {
        out->start = (uint64_t)offset;
        out->size = spill_max((uint64_t)status.st_size, out->start);
        posix_fadvise(out->descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    }
    return 0;
}

static spill_status open_file(const char *path, const sw_stamp *stamp, sw_file *out,
                              spill_error *err)
{
    uint64_t identity = stamp ? stamp->identity : 0;
    int error = open_descriptor(strcmp(path, "-") == 0 ? NULL : path, STDIN_FILENO, out);
    if (error)
        return identity && error == ENOENT ? sw_fail_replaced(path, err)
                                           : sw_fail_open(out->name, error, err);
    if (!identity || sw_identity_of_open(out) == identity)
        return SPILL_OK;
    close_file(out);
    return sw_fail_replaced(path, err);
}

static spill_status reopen(const sw_file *file, sw_file *out, spill_error *err)
{
    int error = open_descriptor(NULL, file->descriptor, out);
    return error ? sw_fail_open(file->name, error, err) : SPILL_OK;
}

static spill_status read_some(const sw_file *file, uint64_t offset, void *to, size_t capacity,
                              size_t *got, spill_error *err)
{
    const sw_storage *storage = file->storage;
    for (;;) {
        /* A pipe may stay silent for long, and the job must still hear that it is cancelled. */
        if (storage->cancelled && *storage->cancelled)
            return spill_fail(err, SPILL_CANCELLED, "cancelled");
        struct pollfd wanted = {.fd = file->descriptor, .events = POLLIN};
        int ready = file->seekable ? 1 : poll(&wanted, 1, STALL_MILLISECONDS);
        if (ready == 0 || (ready < 0 && errno == EINTR)) {
            if (storage->on_stall)
                storage->on_stall(storage->user);
            continue;
        }
        errno = spill_fault(storage->faults, SPILL_FAULT_READ);
        ssize_t moved = errno            ? -1
                        : file->seekable ? pread(file->descriptor, to, capacity, (off_t)offset)
                                         : read(file->descriptor, to, capacity);
        if (moved < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        *got = moved > 0 ? (size_t)moved : 0;
        if (moved < 0 || (!moved && offset < file->size))
            return sw_fail_read(file->name, moved ? errno : -1, err);
        return SPILL_OK;
    }
}

static spill_status read_at(const sw_file *file, uint64_t offset, void *to, size_t size,
                            spill_error *err)
{
    int error = spill_read_at(file->descriptor, file->storage->faults, offset, to, size);
    return error ? sw_fail_read(file->name, error, err) : SPILL_OK;
}

const sw_storage_class sw_local_storage = {.stat = stat_path,
                                           .holds = holds,
                                           .list = list,
                                           .open = open_file,
                                           .reopen = reopen,
                                           .close = close_file,
                                           .read = read_some,
                                           .read_at = read_at};
