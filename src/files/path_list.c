/* A table that is given as a list of paths. */
#include "files/listing.h"
#include "format/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool sw_is_missing(const char *path)
{
    return strcmp(path, "-") != 0 && !strpbrk(path, "*?[{") && access(path, F_OK) != 0 &&
           errno == ENOENT;
}

static size_t common_root(const sw_listing *listing)
{
    const char *first = listing->paths[0];
    size_t length = strlen(first);
    for (size_t i = 1; i < listing->count; i++)
        while (strncmp(listing->paths[i], first, length) != 0)
            length--;
    for (bool is_key = true; length && is_key;) {
        while (length && first[length - 1] != '/')
            length--;
        const char *name = length > 1 ? memrchr(first, '/', length - 1) : NULL;
        name = name ? name + 1 : first;
        is_key = memchr(name, '=', (size_t)(first + length - name));
        length -= is_key;
    }
    return length;
}

static spill_status add_files(sw_arena *arena, const sw_listing *more, sw_listing *out,
                              spill_error *err)
{
    struct stat status = {0};
    const char *single = more->is_single ? *more->paths : NULL;
    if (single && stat(single, &status) != 0)
        return sw_fail_open(single, errno, err);
    if (single && !S_ISREG(status.st_mode))
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s is a pipe, which cannot be in a list; give it a table of its own",
                          single);
    for (size_t i = 0; i < more->count && (!single || status.st_size); i++) {
        size_t count = out->count;
        uint64_t *identity = SW_PUSH(arena, out->identities, count, err);
        char **path = identity ? SW_PUSH(arena, out->paths, out->count, err) : NULL;
        if (!path)
            return SPILL_NO_MEMORY;
        *path = more->paths[i];
        *identity = single ? sw_file_identity(AT_FDCWD, single) : more->identities[i];
    }
    out->bytes += more->bytes;
    return SPILL_OK;
}

spill_status sw_list_paths(sw_arena *arena, sw_names paths, const atomic_bool *cancelled,
                           sw_listing *out, spill_error *err)
{
    *out = (sw_listing){0};
    for (size_t i = 0; i < paths.count; i++) {
        sw_listing more;
        SPILL_TRY(sw_list_files(arena, paths.items[i], cancelled, &more, err));
        SPILL_TRY(add_files(arena, &more, out, err));
    }
    sw_names sorted = {SW_NEW(arena, char *, out->count, err), out->count};
    if (!sorted.items || !out->count)
        return sorted.items ? SPILL_OK : SPILL_NO_MEMORY;
    memcpy(sorted.items, out->paths, out->count * sizeof *sorted.items);
    sw_names_sort(&sorted);
    for (size_t i = 1; i < sorted.count; i++)
        if (strcmp(sorted.items[i - 1], sorted.items[i]) == 0)
            return spill_fail(err, SPILL_BAD_CALL,
                              "%s is listed twice, so its rows would count twice; list it once",
                              sorted.items[i]);
    out->root_bytes = common_root(out);
    return SPILL_OK;
}
