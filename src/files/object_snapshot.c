/* A commit's marker is there while its folder is mixed, and _SUCCESS is written just before that
 * goes. So a listing is good if it holds no marker, and if each folder that it may have seen at two
 * moments has, afterwards, neither a marker nor a _SUCCESS that is as new as the listing. */
#include "files/object_snapshot.h"

#include "files/commit_slot.h"
#include "files/object_commit.h"

#include <stdio.h>
#include <string.h>

enum { MOST_LISTINGS = 100, PAUSE_MILLISECONDS = 300 };

typedef struct {
    sw_storage *storage;
    const sw_key_list *keys;
    bool is_writer, is_stale;
    spill_error *err;
} inspection;

/* The folder of a key, with its slash. */
static sw_path folder_of(const sw_key_list *keys, const char *name)
{
    sw_path folder;
    snprintf(folder.text, sizeof folder.text, "%s%s", keys->prefix, name);
    *basename(folder.text) = '\0';
    return folder;
}

static spill_status note_newest(void *newest, const char *rest, const sw_entry *entry,
                                spill_error *err)
{
    (void)err;
    if (!*rest)
        *(int64_t *)newest = entry->modified / INT64_C(1000000000);
    return SPILL_OK;
}

static spill_status check_folder(inspection *i, const char *folder)
{
    bool has_marker;
    int64_t success = 0;
    SPILL_TRY(sw_holds(i->storage, folder, SW_COMMIT_MARKER, &has_marker, i->err));
    if (has_marker) {
        i->is_stale = true;
        return sw_await_object_commit(i->storage, folder, i->is_writer, i->err);
    }
    sw_path path = sw_join(folder, SW_SUCCESS);
    sw_key_page page = {path.text, true, note_newest, .user = &success};
    spill_status status = sw_list_page(i->storage, &page, i->err);
    i->is_stale |= success >= i->keys->date;
    return page.code == SW_HTTP_FORBIDDEN ? SPILL_OK : status;
}

/* Checks the folders that hold `path`, from the one of `shortest` bytes on. */
static spill_status check_folders(inspection *i, sw_path path, size_t shortest)
{
    for (size_t length = strlen(path.text); length >= shortest && !i->is_stale; length--) {
        path.text[length] = '\0';
        if (path.text[length - 1] == '/')
            SPILL_TRY(check_folder(i, path.text));
    }
    return SPILL_OK;
}

static size_t shared_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

static spill_status inspect(inspection *i)
{
    const sw_key_list *keys = i->keys;
    for (const struct sw_key *key = keys->items; key < keys->items + keys->count; key++)
        if (strcmp(basename(key->name), SW_COMMIT_MARKER) == 0) {
            i->is_stale = true;
            return sw_await_object_commit(i->storage, folder_of(keys, key->name).text, i->is_writer,
                                          i->err);
        }
    sw_path root = folder_of(keys, ""), table = root, last = root;
    table.text[strlen(table.text) - 1] = '\0';
    while (sw_leave_partition(table.text))
        ;
    /* One page is of one moment, so the prefix's own folder needs no check if that lists all of it.
     */
    sw_path inner = root;
    if (!keys->page_count && strcmp(root.text, keys->prefix) == 0)
        inner.text[strlen(inner.text) - 1] = '\0';
    SPILL_TRY(check_folders(i, inner, strlen(table.text) + 1));
    for (size_t p = 0; p < keys->page_count; p++) {
        sw_path folder = folder_of(keys, keys->page_ends[p]);
        SPILL_TRY(check_folders(i, folder, shared_length(folder.text, last.text) + 1));
        last = folder;
    }
    return SPILL_OK;
}

spill_status sw_collect_committed_keys(sw_storage *storage, const char *prefix, bool is_writer,
                                       sw_key_list *out, spill_error *err)
{
    for (size_t listings = 0; listings < MOST_LISTINGS; listings++) {
        inspection i = {storage, out, is_writer, .err = err};
        SPILL_TRY(sw_collect_keys(storage, prefix, out, err));
        SPILL_TRY(inspect(&i));
        if (!i.is_stale)
            return SPILL_OK;
        SPILL_TRY(sw_pause(storage, PAUSE_MILLISECONDS, err));
    }
    return spill_fail(err, SPILL_IO,
                      "%s changed each time it was listed; read it while fewer runs write to it",
                      prefix);
}
