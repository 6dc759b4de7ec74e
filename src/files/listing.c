#include "files/listing.h"

#include "files/formats.h"
#include "files/walk.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const sw_found_file *)a)->path, ((const sw_found_file *)b)->path);
}

static int compare_inodes(const void *left, const void *right)
{
    const sw_found_file *a = left, *b = right;
    return a->device != b->device ? (a->device < b->device ? -1 : 1)
           : a->inode != b->inode ? (a->inode < b->inode ? -1 : 1)
                                  : compare_paths(a, b);
}

spill_status sw_sort_found_files(sw_found_files *found, bool drops_repeats, spill_error *err)
{
    qsort(found->files, found->count, sizeof *found->files, compare_inodes);
    size_t kept = 1;
    for (const sw_found_file *file = found->files + 1; file < found->files + found->count; file++) {
        const sw_found_file *last = &found->files[kept - 1];
        bool is_repeat = compare_paths(file, last) == 0;
        if (is_repeat && drops_repeats)
            continue;
        if (is_repeat)
            return spill_fail(err, SPILL_BAD_CALL,
                              "%s is listed twice, so its rows would count twice; list it once",
                              sw_without_secrets(file->path).text);
        if (file->inode && file->inode == last->inode && file->device == last->device)
            return spill_fail(err, SPILL_BAD_DATA,
                              "%s and %s are one file, whose rows would count twice; remove the "
                              "link, or leave one out with a pattern or a list",
                              last->path, file->path);
        found->files[kept++] = *file;
    }
    found->count = kept;
    qsort(found->files, found->count, sizeof *found->files, compare_paths);
    return SPILL_OK;
}

/* Beside a.csv, a.csv.gz, a.csv.bak and a.csv~ are copies, but a.csv.1 is a rotated log. */
static spill_status refuse_copies(const sw_found_files *found, spill_error *err)
{
    const sw_found_file *end = found->files + found->count;
    for (const sw_found_file *file = found->files; file < end; file++) {
        size_t length = strlen(file->path);
        for (const sw_found_file *next = file + 1; sw_ending_of(file->path).format && next < end &&
                                                   strncmp(next->path, file->path, length) == 0;
             next++) {
            const char *more = next->path + length;
            if (!strchr(more, '/') &&
                (*more == '~' || (*more == '.' && isalpha((unsigned char)more[1]))))
                return spill_fail(err, SPILL_BAD_DATA,
                                  "%s looks like a copy of %s, whose rows would count twice; "
                                  "remove or rename one, or leave it out with a pattern",
                                  next->path, file->path);
        }
    }
    return SPILL_OK;
}

static spill_status hand_over(sw_found_files *found, sw_arena *arena, sw_listing *out,
                              spill_error *err)
{
    if (found->count) {
        SPILL_TRY(sw_sort_found_files(found, true, err));
        SPILL_TRY(refuse_copies(found, err));
    }
    if (!(out->paths = SW_NEW(arena, char *, found->count, err)) ||
        !(out->stamps = SW_NEW(arena, sw_stamp, found->count, err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < found->count; i++) {
        const char *path = found->files[i].path;
        if (!(out->paths[i] = sw_arena_text(arena, path, strlen(path), err)))
            return SPILL_NO_MEMORY;
        sw_stamp *stamp = &out->stamps[i];
        *stamp = found->files[i].stamp;
        if (stamp->tag && !(stamp->tag = sw_arena_text(arena, stamp->tag, strlen(stamp->tag), err)))
            return SPILL_NO_MEMORY;
        out->bytes += stamp->size;
    }
    out->count = found->count;
    return SPILL_OK;
}

static spill_status list_single(sw_arena *arena, const char *path, const sw_entry *entry,
                                sw_listing *out, spill_error *err)
{
    out->is_single = true;
    out->bytes = entry->size;
    if (sw_is_url(path)) {
        if (!entry->kind)
            return sw_fail_open(path, ENOENT, err);
        if (!(out->stamps = SW_NEW(arena, sw_stamp, 1, err)))
            return SPILL_NO_MEMORY;
        SPILL_TRY(sw_stamp_of(arena, entry, out->stamps, err));
    }
    char **only = SW_PUSH(arena, out->paths, out->count, err);
    if (!only || !(*only = sw_arena_text(arena, path, strlen(path), err)))
        return SPILL_NO_MEMORY;
    SPILL_TRY(sw_hide_secrets(arena, out, err));
    out->root_bytes = strlen(*only);
    return SPILL_OK;
}

spill_status sw_hide_secrets(sw_arena *arena, sw_listing *listing, spill_error *err)
{
    for (size_t i = 0; i < listing->count; i++) {
        char **path = &listing->paths[i];
        if (!sw_is_url(*path) || sw_is_s3(*path))
            continue;
        sw_url shown = sw_without_secrets(*path);
        listing->stamps[i].address = *path;
        if (!(*path = sw_arena_text(arena, shown.text, strlen(shown.text), err)))
            return SPILL_NO_MEMORY;
    }
    return SPILL_OK;
}

spill_status sw_list_files(sw_storage *storage, sw_arena *arena, const char *path, sw_listing *out,
                           spill_error *err)
{
    *out = (sw_listing){.root_bytes = strlen(path)};
    if (out->root_bytes >= PATH_MAX)
        return sw_fail_open(sw_without_secrets(path).text, ENAMETOOLONG, err);
    sw_entry entry;
    SPILL_TRY(sw_stat_unless_pattern(storage, path, &entry, err));
    if (entry.kind ? entry.kind != SW_FOLDER : !sw_may_be_pattern(path))
        return list_single(arena, path, &entry, out, err);
    if (!entry.kind)
        out->root_bytes = sw_pattern_root_length(path);
    sw_found_files found = {.arena.budget = arena->budget};
    spill_status status = sw_walk(storage, path, entry.kind, &found, err);
    if (status == SPILL_OK)
        status = hand_over(&found, arena, out, err);
    sw_found_files_release(&found);
    return status;
}
