#include "files/listing.h"

#include "files/partition_name.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DEPTH = 64, MAX_BRACES = 16 };
#define WILDCARDS "*?[{"

typedef struct {
    sw_arena *arena;
    sw_listing *out;
    const atomic_bool *cancelled;
    bool has_match;
    size_t depth, braces;
    char path[PATH_MAX];
    spill_error *err;
} walker;

static spill_status fail_open(const char *path, int error, spill_error *err)
{
    return spill_fail(err, SPILL_IO, "cannot open %s: %s; check the path and its permissions", path,
                      strerror(error));
}

static bool has_entry(const char *folder, const char *name)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

static bool has_iceberg_metadata(const char *folder)
{
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/metadata", folder);
    DIR *listing = opendir(path);
    bool found = false;
    for (struct dirent *entry; listing && !found && (entry = readdir(listing)) != NULL;)
        found = strstr(entry->d_name, ".metadata.json") ||
                strcmp(entry->d_name, "version-hint.text") == 0;
    if (listing)
        closedir(listing);
    return found;
}

static bool is_acid_name(const char *name)
{
    static const char *const patterns[] = {"base_[0-9][0-9][0-9][0-9][0-9][0-9][0-9]*",
                                           "delta_[0-9]*_[0-9]*", "delete_delta_[0-9]*_[0-9]*"};
    for (size_t i = 0; i < SPILL_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0 &&
            strspn(name + strcspn(name, "0123456789"), "0123456789") >= 7)
            return true;
    return false;
}

static spill_status refuse_managed(const char *folder, spill_error *err)
{
    const char *kind = has_entry(folder, "_delta_log") ? "a Delta Lake"
                       : has_entry(folder, ".hoodie")  ? "a Hudi"
                       : has_iceberg_metadata(folder)  ? "an Iceberg"
                       : is_acid_name(basename(folder)) || has_entry(folder, "_orc_acid_version")
                           ? "part of a Hive ACID"
                           : NULL;
    if (!kind)
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_CALL,
                      "%s is %s table, which is not supported: its files hold rows that were "
                      "deleted or replaced; export "
                      "it as plain Parquet first",
                      folder, kind);
}

/* The root may be a partition of such a table, or Iceberg's folder of data. */
static spill_status refuse_managed_above(const char *root, spill_error *err)
{
    char path[PATH_MAX];
    if (!realpath(*root ? root : ".", path))
        return SPILL_OK;
    for (;;) {
        SPILL_TRY(refuse_managed(path, err));
        char *name = basename(path);
        if (name == path + 1 || (!strchr(name, '=') && strcmp(name, "data") != 0))
            return SPILL_OK;
        name[-1] = '\0';
    }
}

static spill_status add_file(walker *w)
{
    char **added = SW_PUSH(w->arena, w->out->paths, w->out->count, w->err);
    return added && (*added = sw_arena_text(w->arena, w->path, strlen(w->path), w->err))
               ? SPILL_OK
               : SPILL_NO_MEMORY;
}

static spill_status walk(walker *w, const char *pattern);

static spill_status descend(walker *w, const char *name, size_t length, const char *pattern)
{
    size_t before = strlen(w->path);
    bool has_slash = !before || w->path[before - 1] == '/';
    if (before + length + 2 > sizeof w->path || w->depth == MAX_DEPTH)
        return fail_open(w->path, w->depth == MAX_DEPTH ? ELOOP : ENAMETOOLONG, w->err);
    snprintf(w->path + before, sizeof w->path - before, "%s%.*s", has_slash ? "" : "/", (int)length,
             name);
    w->depth++;
    spill_status status = walk(w, pattern);
    w->depth--;
    w->path[before] = '\0';
    return status;
}

/* Goes on with `rest` in each entry of the folder whose name matches. */
static spill_status walk_entries(walker *w, const char *folder, const char *wanted,
                                 const char *rest)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return fail_open(folder, errno, w->err);
    spill_status status = SPILL_OK;
    for (struct dirent *entry; status == SPILL_OK && (errno = 0, entry = readdir(listing)) != NULL;)
        if (is_acid_name(entry->d_name) || /* It may delete the rows of the files beside it. */
            (!sw_is_hidden_name(entry->d_name) && fnmatch(wanted, entry->d_name, 0) == 0))
            status = descend(w, entry->d_name, strlen(entry->d_name), rest);
    if (status == SPILL_OK && errno)
        status = fail_open(folder, errno, w->err);
    closedir(listing);
    return status;
}

static spill_status walk_folder(walker *w, const char *pattern)
{
    const char *folder = *w->path ? w->path : ".";
    SPILL_TRY(refuse_managed(folder, w->err));
    size_t length = strcspn(pattern, "/");
    const char *rest = pattern + length + strspn(pattern + length, "/");
    char wanted[NAME_MAX + 1];
    snprintf(wanted, sizeof wanted, "%.*s", (int)length, pattern);
    if (!*pattern || (strcmp(wanted, "**") == 0 && !*rest))
        return walk_entries(w, folder, "*", "");
    if (strcmp(wanted, "**") == 0) {
        SPILL_TRY(walk_folder(w, rest));
        return walk_entries(w, folder, "*", pattern);
    }
    if (!strpbrk(wanted, WILDCARDS) || has_entry(folder, wanted))
        return has_entry(folder, wanted) ? descend(w, wanted, strlen(wanted), rest) : SPILL_OK;
    return walk_entries(w, folder, wanted, rest);
}

/* Adds what matches `pattern` beneath the current path, or all of it if the pattern is empty. */
static spill_status walk(walker *w, const char *pattern)
{
    if (w->cancelled && *w->cancelled)
        return spill_fail(w->err, SPILL_CANCELLED, "cancelled");
    struct stat status;
    if (stat(*w->path ? w->path : ".", &status) != 0)
        return fail_open(w->path, errno, w->err);
    w->has_match |= !*pattern;
    if (S_ISDIR(status.st_mode))
        return walk_folder(w, pattern);
    return !*pattern && S_ISREG(status.st_mode) && status.st_size ? add_file(w) : SPILL_OK;
}

/* The innermost {a,b} becomes one pattern for each choice. */
static spill_status walk_choices(walker *w, const char *pattern)
{
    const char *close = strchr(pattern, '}');
    const char *open = close ? memrchr(pattern, '{', (size_t)(close - pattern)) : NULL;
    if (!open || w->braces == MAX_BRACES)
        return walk(w, pattern);
    w->braces++;
    for (const char *choice = open + 1; choice <= close; choice += strcspn(choice, ",}") + 1) {
        char chosen[PATH_MAX];
        snprintf(chosen, sizeof chosen, "%.*s%.*s%s", (int)(open - pattern), pattern,
                 (int)strcspn(choice, ",}"), choice, close + 1);
        SPILL_TRY(walk_choices(w, chosen));
    }
    w->braces--;
    return SPILL_OK;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_paths(sw_listing *listing)
{
    if (!listing->count)
        return;
    qsort(listing->paths, listing->count, sizeof *listing->paths, compare_paths);
    size_t kept = 1;
    for (size_t i = 1; i < listing->count; i++)
        if (strcmp(listing->paths[i], listing->paths[kept - 1]) != 0)
            listing->paths[kept++] = listing->paths[i];
    listing->count = kept;
}

spill_status sw_list_files(sw_arena *arena, const char *path, const atomic_bool *cancelled,
                           sw_listing *out, spill_error *err)
{
    *out = (sw_listing){.root_bytes = strlen(path)};
    if (out->root_bytes >= PATH_MAX)
        return fail_open(path, ENAMETOOLONG, err);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    out->is_single =
        strcmp(path, "-") == 0 || (exists ? !S_ISDIR(status.st_mode) : !strpbrk(path, WILDCARDS));
    if (!exists && !out->is_single)
        for (out->root_bytes = strcspn(path, WILDCARDS);
             out->root_bytes && path[out->root_bytes - 1] != '/';)
            out->root_bytes--;
    walker w = {arena, out, cancelled, .err = err};
    memcpy(w.path, path, out->root_bytes);
    if (out->is_single)
        return add_file(&w);
    SPILL_TRY(refuse_managed_above(w.path, err));
    SPILL_TRY(walk_choices(&w, path + out->root_bytes));
    if (!w.has_match)
        return spill_fail(err, SPILL_IO, "no file matches %s; check the pattern", path);
    sort_paths(out);
    return SPILL_OK;
}
