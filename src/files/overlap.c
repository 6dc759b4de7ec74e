#include "files/overlap.h"
#include "storage/url.h"

#include <libgen.h>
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
    if (sw_is_s3(input) && sw_is_s3(output))
        return strcmp(sw_after_scheme(input), sw_after_scheme(output)) == 0;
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

static bool key_lies_within(const char *key, const char *folder)
{
    size_t length = strlen(folder);
    length -= length && folder[length - 1] == '/';
    return strncmp(key, folder, length) == 0 && (!key[length] || key[length] == '/');
}

bool sw_lies_within(const char *path, const char *folder)
{
    if (sw_is_url(path) || sw_is_url(folder))
        return sw_is_s3(path) && sw_is_s3(folder) &&
               key_lies_within(sw_after_scheme(path), sw_after_scheme(folder));
    char inner[PATH_MAX], outer[PATH_MAX];
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || !realpath(folder, outer) ||
        !resolve_start(path, inner))
        return false;
    size_t length = strlen(outer);
    return strncmp(inner, outer, length) == 0 &&
           (length == 1 || !inner[length] || inner[length] == '/');
}

/* Whether both have one name in one folder, which tells even where nothing is there yet. */
static bool is_same_entry(const char *a, const char *b)
{
    char folders[2][PATH_MAX], names[2][PATH_MAX];
    for (size_t side = 0; side < 2; side++) {
        snprintf(folders[side], PATH_MAX, "%s", side ? b : a);
        snprintf(names[side], PATH_MAX, "%s", side ? b : a);
    }
    const char *first = dirname(folders[0]), *second = dirname(folders[1]);
    return strcmp(basename(names[0]), basename(names[1])) == 0 && sw_lies_within(first, second) &&
           sw_lies_within(second, first);
}

bool sw_overlap(const char *a, const char *b)
{
    return strcmp(a, b) == 0 || sw_lies_within(a, b) || sw_lies_within(b, a) ||
           sw_is_same_file(a, b) || (!sw_is_url(a) && !sw_is_url(b) && is_same_entry(a, b));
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
    if (scheme < 2 || strncmp(path + scheme, ":/", 2) != 0 || sw_is_url(path) ||
        access(path, F_OK) == 0)
        return SPILL_OK;
    return spill_fail(
        err, SPILL_BAD_CALL,
        "%.*s: URLs of this kind are not supported; use s3://, https://, a local path, or a pipe",
        (int)scheme + 3, path);
}

spill_status sw_refuse_output_url(const char *path, spill_error *err)
{
    if (!sw_is_url(path) || sw_is_s3(path))
        return sw_refuse_url(path, err);
    return spill_fail(err, SPILL_BAD_CALL,
                      "%.600s: https is only read; write to s3:// or to a local path",
                      sw_without_secrets(path).text);
}
