/* A streaming sink logs each batch in a file named by its number: the line `v1`, and then a JSON
 * object for each data file, with its URL as `path`. A batch named `N.compact` repeats all the
 * earlier ones, which may then be deleted.
 *
 * A Databricks job puts `_started_ID` in each folder that it writes to, and `-tid-ID-` in its
 * files' names. It commits with `_committed_ID`, which lists the names `added` and `removed`.
 * Markers are cleaned up in time, so a file whose job has none counts. */
#include "files/spark_logs.h"

#include "column/json.h"
#include "files/partition_name.h"
#include "spill/buffer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STARTED "_started_"
#define COMMITTED "_committed_"

typedef struct {
    sw_storage *storage;
    sw_arena *arena;
    const char *folder;
    sw_names added, removed;
    size_t depth; /* Folders between a sink and the last file that was found in it. */
    sw_path path; /* Of the log file that is being read. */
    sw_file file;
    uint64_t offset;
    char buffer[4096];
    sw_text unread; /* Of the buffer. */
    bool has_ended;
    spill_bytes line;
    spill_error *err;
} log_reader;

static spill_status fail_damaged(const log_reader *r)
{
    return spill_fail(r->err, SPILL_BAD_DATA,
                      "%s is damaged or of an unknown version, so the committed files are unknown; "
                      "restore it, or copy the wanted files to another folder",
                      r->path.text);
}

/* Reads up to `stop`, a line feed or EOF, as one line for the JSON scanner. */
static spill_status read_text(log_reader *r, int stop, sw_text *out)
{
    r->line.size = 0;
    while (!r->has_ended) {
        if (r->unread.at == r->unread.end) {
            size_t got;
            SPILL_TRY(sw_file_read(&r->file, r->offset, r->buffer, sizeof r->buffer, &got, r->err));
            r->unread = (sw_text){r->buffer, r->buffer + got};
            r->offset += got;
            r->has_ended = !got;
            continue;
        }
        int c = (unsigned char)*r->unread.at++;
        if (c == stop)
            break;
        SPILL_TRY(spill_bytes_append(&r->line, &(char){(char)(c == '\n' ? ' ' : c)}, 1, r->err));
    }
    SPILL_TRY(spill_bytes_append(&r->line, "\n", 1, r->err));
    const char *start = r->line.buffer->data;
    *out = (sw_text){sw_json_skip_spaces(start), start + r->line.size - 1};
    return SPILL_OK;
}

static bool parse_object(sw_text line, sw_text *object)
{
    *object = (sw_text){line.at, *line.at == '{' ? sw_json_skip_value(line.at, 0) : NULL};
    return object->end && sw_json_skip_spaces(object->end) == line.end;
}

static bool parse_string(sw_text value, sw_path *out)
{
    if (!value.at || *value.at != '"' || sw_text_length(value) > sizeof out->text)
        return false;
    char *end = sw_undo_json_escapes(out->text, (sw_text){value.at + 1, value.end - 1});
    if (end)
        *end = '\0';
    return end && end > out->text;
}

static spill_status read_log_file(log_reader *r, spill_status (*parse)(log_reader *r))
{
    SPILL_TRY(sw_file_open_path(r->storage, r->path.text, NULL, &r->file, r->err));
    r->offset = 0;
    r->unread = (sw_text){0};
    r->has_ended = false;
    r->line = (spill_bytes){.budget = r->arena->budget};
    spill_status status = parse(r);
    spill_buffer_release(r->line.buffer);
    sw_file_close(&r->file);
    return status;
}

/* The end of `path` that has the file's name and up to `depth` folders. */
static const char *tail_of(const char *path, size_t depth)
{
    const char *at = path + strlen(path);
    while (at > path && (at[-1] != '/' || depth--))
        at--;
    return at;
}

/* The log has the URL at which a file was written, and the sink may have moved since. Its place in
 * the sink is its `key=value` folders, less any that the sink's own path ended in. */
static spill_status place_in_sink(log_reader *r, const char *url, const char **out)
{
    size_t keys = 0;
    for (const char *tail; (tail = tail_of(url, keys + 1)) != tail_of(url, keys) &&
                           strcspn(tail, "=") < strcspn(tail, "/");)
        keys++;
    bool found = false;
    for (size_t depth = keys + 1; !found && depth--;) {
        SPILL_TRY(sw_holds(r->storage, r->folder, tail_of(url, depth), &found, r->err));
        r->depth = found ? depth : r->depth;
    }
    *out = tail_of(url, spill_min(keys, r->depth));
    return SPILL_OK;
}

static spill_status parse_batch(log_reader *r)
{
    sw_text line, entry;
    SPILL_TRY(read_text(r, '\n', &line));
    if (!sw_text_equal(sw_text_trim(line), sw_text_from("v1")))
        return fail_damaged(r);
    while (!r->has_ended) {
        SPILL_TRY(read_text(r, '\n', &line));
        if (line.at == line.end)
            continue;
        sw_path url, action;
        if (!parse_object(line, &entry) || !parse_string(sw_json_member(entry, "path"), &url) ||
            !parse_string(sw_json_member(entry, "action"), &action))
            return fail_damaged(r);
        bool is_added = strcmp(action.text, "add") == 0;
        if (!is_added && strcmp(action.text, "delete") != 0)
            return fail_damaged(r);
        url.text[sw_text_length(sw_unescape_name(url.text, sw_text_from(url.text)))] = '\0';
        const char *place;
        SPILL_TRY(place_in_sink(r, url.text, &place));
        SPILL_TRY(sw_names_add(is_added ? &r->added : &r->removed, r->arena, place, r->err));
    }
    return SPILL_OK;
}

static spill_status read_batches(log_reader *r, const char *log)
{
    sw_names names;
    SPILL_TRY(sw_read_folder(r->storage, r->arena, log, &names, r->err));
    int64_t compacted = -1, last = -1;
    for (size_t i = 0; i < names.count; i++) {
        char *end;
        int64_t batch = strtoll(names.items[i], &end, 10);
        bool is_compact = strcmp(end, ".compact") == 0;
        if (!sw_is_digit(*names.items[i]) || (*end && !is_compact) || batch == INT64_MAX)
            continue;
        last = batch > last ? batch : last;
        compacted = is_compact && batch > compacted ? batch : compacted;
    }
    for (int64_t batch = compacted < 0 ? 0 : compacted; batch <= last; batch++) {
        char name[32];
        snprintf(name, sizeof name, "%" PRId64 "%s", batch, batch == compacted ? ".compact" : "");
        r->path = sw_join(log, name);
        if (!sw_names_have(&names, name))
            return spill_fail(r->err, SPILL_BAD_DATA,
                              "%s is missing, so the committed files are unknown; restore it, or "
                              "copy the wanted files to another folder",
                              r->path.text);
        SPILL_TRY(read_log_file(r, parse_batch));
    }
    return SPILL_OK;
}

static void drop_removed(log_reader *r, sw_names *names)
{
    sw_names_sort(&r->removed);
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++)
        if (!sw_names_have(&r->removed, names->items[i]))
            names->items[kept++] = names->items[i];
    names->count = kept;
    sw_names_sort(names);
}

spill_status sw_read_sink_log(sw_storage *storage, sw_arena *arena, const char *sink, sw_names *out,
                              spill_error *err)
{
    log_reader r = {
        .storage = storage, .arena = arena, .folder = sink, .depth = SIZE_MAX, .err = err};
    SPILL_TRY(read_batches(&r, sw_join(sink, SW_SINK_LOG).text));
    drop_removed(&r, &r.added);
    *out = r.added;
    return SPILL_OK;
}

static spill_status parse_names(log_reader *r, sw_text list, sw_names *names)
{
    if (!list.at || *list.at != '[')
        return fail_damaged(r);
    for (sw_text item = {0}; sw_json_next(list, NULL, &item);) {
        sw_path name;
        if (!parse_string(item, &name) || strchr(name.text, '/'))
            return fail_damaged(r);
        SPILL_TRY(sw_names_add(names, r->arena, name.text, r->err));
    }
    return SPILL_OK;
}

static spill_status parse_marker(log_reader *r)
{
    sw_text text, marker;
    SPILL_TRY(read_text(r, EOF, &text));
    if (!parse_object(text, &marker))
        return fail_damaged(r);
    SPILL_TRY(parse_names(r, sw_json_member(marker, "added"), &r->added));
    return parse_names(r, sw_json_member(marker, "removed"), &r->removed);
}

static bool has_marker(const sw_names *names, const char *kind, const char *file)
{
    const char *job = strstr(file, "-tid-");
    if (!job)
        return false;
    job += strlen("-tid-");
    char marker[NAME_MAX + sizeof COMMITTED];
    snprintf(marker, sizeof marker, "%s%.*s", kind, (int)strcspn(job, "-"), job);
    return sw_names_have(names, marker);
}

spill_status sw_apply_commit_markers(sw_storage *storage, sw_arena *arena, const char *folder,
                                     sw_names *names, spill_error *err)
{
    log_reader r = {.storage = storage, .arena = arena, .folder = folder, .err = err};
    bool has_markers = false;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        has_markers |= strncmp(name, STARTED, strlen(STARTED)) == 0;
        if (strncmp(name, COMMITTED, strlen(COMMITTED)) != 0 || strchr(name, '='))
            continue;
        has_markers = true;
        r.path = sw_join(folder, name);
        SPILL_TRY(read_log_file(&r, parse_marker));
    }
    if (!has_markers)
        return SPILL_OK;
    for (size_t i = 0; i < names->count; i++)
        if (!has_marker(names, STARTED, names->items[i]) &&
            !has_marker(names, COMMITTED, names->items[i]))
            SPILL_TRY(sw_names_add(&r.added, arena, names->items[i], err));
    drop_removed(&r, &r.added);
    *names = r.added;
    return SPILL_OK;
}
