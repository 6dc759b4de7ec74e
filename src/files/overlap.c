#include "files/overlap.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* The longest start of the path that exists, with its links resolved. */
static bool resolve_start(const char *path, char *out)
{
    char start[PATH_MAX];
    snprintf(start, sizeof start, "%s%s", *path == '/' ? "" : "./", path);
    for (char *slash; !realpath(start, out); *slash = '\0')
        if (!(slash = strrchr(start, '/')))
            return false;
    return true;
}

bool sw_lies_within(const char *path, const char *folder)
{
    char inner[PATH_MAX], outer[PATH_MAX];
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || !realpath(folder, outer) ||
        !resolve_start(path, inner))
        return false;
    size_t length = strlen(outer);
    return strncmp(inner, outer, length) == 0 &&
           (length == 1 || !inner[length] || inner[length] == '/');
}

spill_status sw_refuse_overlap(const char *input, const char *output, spill_error *err)
{
    if (!output)
        return SPILL_OK;
    bool is_stdout = strcmp(output, "-") == 0;
    const char *relation = sw_is_same_file(input, output) ? "is an input too"
                           : is_stdout                    ? NULL
                           : sw_lies_within(strcmp(input, "-") == 0 ? "/dev/stdin" : input, output)
                               ? "is or holds an input"
                           : sw_lies_within(output, input) ? "lies in an input's folder"
                                                           : NULL;
    if (!relation)
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_CALL,
                      "%s %s, and input is never changed; write somewhere else",
                      is_stdout ? "standard output" : output, relation);
}

spill_status sw_refuse_url(const char *path, spill_error *err)
{
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");
    if (scheme < 2 || strncmp(path + scheme, ":/", 2) != 0 || access(path, F_OK) == 0)
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_CALL,
                      "%s: URLs are not supported; use a local path, a mounted one, or a pipe",
                      path);
}
