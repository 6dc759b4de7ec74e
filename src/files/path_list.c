/* A table that is given as a list of paths. */
#include "files/listing.h"

#include "column/parse.h"
#include "files/overlap.h"
#include "files/walk.h"

#include <errno.h>

spill_status sw_is_missing(sw_storage *storage, const char *path, bool *out, spill_error *err)
{
    sw_entry entry = {.kind = SW_FILE};
    if (strcmp(path, "-") != 0 && *path != '@' && !sw_may_be_pattern(path))
        SPILL_TRY(sw_stat(storage, path, &entry, err));
    *out = !entry.kind;
    return SPILL_OK;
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

static spill_status add_file(sw_arena *arena, char *path, sw_stamp stamp, sw_listing *out,
                             spill_error *err)
{
    size_t count = out->count;
    sw_stamp *added = SW_PUSH(arena, out->stamps, count, err);
    char **name = added ? SW_PUSH(arena, out->paths, out->count, err) : NULL;
    if (!name)
        return SPILL_NO_MEMORY;
    *name = path;
    *added = stamp;
    out->bytes += stamp.size;
    return SPILL_OK;
}

static spill_status add_path(sw_storage *storage, sw_arena *arena, char *path, sw_listing *out,
                             spill_error *err)
{
    sw_entry entry;
    SPILL_TRY(sw_refuse_url(path, err));
    SPILL_TRY(sw_stat(storage, path, &entry, err));
    if (entry.kind == SW_PIPE || entry.kind == SW_DEVICE || strcmp(path, "-") == 0)
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s is a pipe, which cannot be in a list; give it a table of its own",
                          path);
    if (entry.kind == SW_FILE) {
        sw_stamp stamp;
        SPILL_TRY(sw_stamp_of(arena, &entry, &stamp, err));
        return entry.size ? add_file(arena, path, stamp, out, err) : SPILL_OK;
    }
    sw_listing more;
    SPILL_TRY(sw_list_files(storage, arena, path, &more, err));
    if (more.is_single)
        return sw_fail_open(path, ENOENT, err);
    for (size_t i = 0; i < more.count; i++)
        SPILL_TRY(add_file(arena, more.paths[i], more.stamps[i], out, err));
    return SPILL_OK;
}

static spill_status refuse_repeats(sw_storage *storage, sw_arena *temporary,
                                   const sw_listing *listing, spill_error *err)
{
    sw_found_files found = {.files = SW_NEW(temporary, sw_found_file, listing->count, err),
                            .count = listing->count};
    if (!found.files)
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing->paths[i];
        sw_entry entry = {0};
        if (!sw_is_url(path))
            SPILL_TRY(sw_stat(storage, path, &entry, err));
        found.files[i] =
            (sw_found_file){.path = path, .device = entry.device, .inode = entry.inode};
    }
    return sw_sort_found_files(&found, false, err);
}

spill_status sw_list_paths(sw_storage *storage, sw_arena *arena, sw_names paths, sw_listing *out,
                           spill_error *err)
{
    *out = (sw_listing){0};
    for (size_t i = 0, asked = 0; i < paths.count; i++) {
        for (; asked < spill_min(i + SW_EXPECTED_FILES, paths.count); asked++)
            SPILL_TRY(sw_expect_stat(storage, paths.items[asked], err));
        SPILL_TRY(add_path(storage, arena, paths.items[i], out, err));
    }
    if (!out->count)
        return SPILL_OK;
    sw_arena temporary = {.budget = arena->budget};
    spill_status status = refuse_repeats(storage, &temporary, out, err);
    sw_arena_clear(&temporary);
    SPILL_TRY(status);
    SPILL_TRY(sw_hide_secrets(arena, out, err));
    out->root_bytes = common_root(out);
    return SPILL_OK;
}

static spill_status take_lines(sw_arena *arena, const char *list, sw_text text, sw_names *out,
                               spill_error *err)
{
    static const char mark[] = "\xEF\xBB\xBF";
    if (memchr(text.at, '\0', sw_text_length(text)))
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s is not text in UTF-8; save it so, with one path on each line", list);
    text.at += sw_text_length(text) >= strlen(mark) && memcmp(text.at, mark, strlen(mark)) == 0
                   ? strlen(mark)
                   : 0;
    sw_path folder = sw_join("", list);
    *basename(folder.text) = '\0';
    for (const char *end; text.at < text.end; text.at = end + 1) {
        for (end = text.at; end < text.end && *end != '\n' && *end != '\r';)
            end++;
        sw_text line = sw_text_trim((sw_text){text.at, end});
        if (sw_text_length(line) > 1 && line.end[-1] == '"' && sw_text_take(&line, '"'))
            line.end--;
        if (sw_text_length(line) + strlen(folder.text) >= PATH_MAX)
            return sw_fail_open(list, ENAMETOOLONG, err);
        sw_path written = {""};
        memcpy(written.text, line.at, sw_text_length(line));
        const char *path = sw_without_scheme(written.text);
        bool is_relative = *path != '/' && !strstr(path, "://");
        if (*path)
            SPILL_TRY(
                sw_names_add(out, arena, sw_join(is_relative ? folder.text : "", path).text, err));
    }
    return SPILL_OK;
}

spill_status sw_list_from_file(sw_storage *storage, sw_arena *arena, const char *list,
                               sw_listing *out, spill_error *err)
{
    spill_bytes text = {.budget = arena->budget};
    sw_names paths = {0};
    spill_status status = sw_read_whole(storage, list, NULL, &text, err);
    if (status == SPILL_OK)
        status = take_lines(
            arena, list, (sw_text){text.buffer->data, text.buffer->data + text.size}, &paths, err);
    spill_buffer_release(text.buffer);
    return status == SPILL_OK ? sw_list_paths(storage, arena, paths, out, err) : status;
}
