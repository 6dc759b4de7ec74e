#include "files/input.h"

#include "files/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

spill_status sw_input_open(sw_arena *arena, const char *path, sw_read_options options,
                           sw_table **out, spill_error *err)
{
    *out = NULL;
    const sw_format *format;
    SPILL_TRY(sw_input_format(path, &format, err));
    if (strstr(path, "://"))
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s: URLs are not supported; download the file, or pipe it in", path);
    bool is_stdin = strcmp(path, "-") == 0;
    options.name = is_stdin ? "stdin" : path;
    options.descriptor = -1;
    errno = spill_fault(options.faults, SPILL_FAULT_OPEN);
    if (!errno)
        options.descriptor =
            is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC);
    if (options.descriptor < 0 && errno == ENOENT && strpbrk(path, "*?["))
        return spill_fail(err, SPILL_BAD_CALL, "%s: patterns are not supported; name one file",
                          path);
    if (options.descriptor < 0)
        return spill_fail(err, SPILL_IO, "cannot open %s: %s; check the path and its permissions",
                          options.name, strerror(errno));
    struct stat status;
    if (fstat(options.descriptor, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(options.descriptor);
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s is a folder, which is not supported; name one file in it",
                          options.name);
    }
    posix_fadvise(options.descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    return format->open(arena, &options, out, err);
}

static bool identify(const char *path, int standard, struct stat *out)
{
    return (strcmp(path, "-") == 0 ? fstat(standard, out) : stat(path, out)) == 0 &&
           S_ISREG(out->st_mode);
}

bool sw_is_same_file(const char *input, const char *output)
{
    struct stat a, b;
    return identify(input, STDIN_FILENO, &a) && identify(output, STDOUT_FILENO, &b) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
