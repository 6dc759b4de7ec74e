#include "files/table_files.h"

#include "column/print.h"
#include "files/formats.h"
#include "files/site.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *shown;
    const char *const *keys;
    size_t count;
    spill_error *err;
} inspection;

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static bool is_marker(const char *name)
{
    static const char *const patterns[] = {"_SUCCESS",   "_metadata",    "_common_metadata",
                                           "_started_*", "_committed_*", ".*.crc",
                                           "*_$folder$", ".DS_Store"};
    return matches_any(name, patterns, SPILL_COUNT(patterns));
}

/* A text file with a name of its own counts only where the folder is plainly a table's. */
static bool is_data(const char *name, bool is_in_table)
{
    static const char *const patterns[] = {"part-[0-9]*", "part-[mr]-[0-9]*", "data_[0-9]*.*"};
    sw_format_id format = sw_ending_of(name).format;
    return matches_any(name, patterns, SPILL_COUNT(patterns)) || sw_is_hive_name(name) ||
           format == SW_PARQUET || (format && is_in_table);
}

static spill_status refuse(const inspection *i, const char *name, bool is_misplaced)
{
    sw_excerpt entry = sw_excerpt_of(name, strlen(name));
    if (is_misplaced)
        return spill_fail(
            i->err, SPILL_BAD_CALL,
            "%s holds %s, so it is not partitioned as --partition-by says; "
            "name its own columns in their order, or replace all of it with --overwrite",
            i->shown, entry.text);
    return spill_fail(i->err, SPILL_BAD_CALL,
                      "%s holds %s, which is not a table's file, so the folder is never "
                      "replaced; move that away, or write somewhere else",
                      i->shown, entry.text);
}

static spill_status inspect(const inspection *i, int parent, const char *name, size_t depth);

static spill_status inspect_entry(const inspection *i, int folder, const char *name, size_t depth,
                                  bool is_in_table)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (*name == '.' && strstr(name, SW_STAGING_MARK)))
        return SPILL_OK;
    if (S_ISDIR(status.st_mode) && strchr(name, '=')) {
        if (i->keys &&
            (depth == i->count || strncmp(name, i->keys[depth], strlen(i->keys[depth])) != 0))
            return refuse(i, name, true);
        return inspect(i, folder, name, depth + 1);
    }
    if (S_ISREG(status.st_mode) && is_marker(name))
        return SPILL_OK;
    if (!S_ISREG(status.st_mode) || !is_data(name, is_in_table))
        return refuse(i, name, false);
    return i->keys && depth < i->count ? refuse(i, name, true) : SPILL_OK;
}

static spill_status inspect(const inspection *i, int parent, const char *name, size_t depth)
{
    DIR *listing = sw_open_listing(parent, name);
    if (!listing)
        return spill_fail(i->err, SPILL_IO, "cannot list %s: %s; check its permissions", i->shown,
                          strerror(errno));
    bool is_in_table = depth || faccessat(dirfd(listing), "_SUCCESS", F_OK, 0) == 0;
    spill_status status = SPILL_OK;
    for (const char *entry; status == SPILL_OK && (entry = sw_next_name(listing)) != NULL;)
        status = inspect_entry(i, dirfd(listing), entry, depth, is_in_table);
    closedir(listing);
    return status;
}

spill_status sw_check_table_folder(int parent, const char *name, const char *shown,
                                   const char *const *keys, size_t count, spill_error *err)
{
    return inspect(&(inspection){shown, keys, count, err}, parent, name, 0);
}
