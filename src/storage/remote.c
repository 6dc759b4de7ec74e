/* The storage class of URLs: what is at a path, and in a folder. */
#include "storage/class.h"
#include "storage/download.h"
#include "storage/keys.h"

#include <stdio.h>
#include <string.h>

static sw_url as_folder(const char *path)
{
    sw_url folder;
    snprintf(folder.text, sizeof folder.text, "%s%s", path,
             path[strlen(path) - 1] == '/' ? "" : "/");
    return folder;
}

/* What follows the prefix of the listing that is held; NULL if that does not cover the path. */
static const char *within_held(const sw_storage *storage, const char *path)
{
    const sw_key_list *keys = storage->held_keys;
    return keys && strncmp(path, keys->prefix, strlen(keys->prefix)) == 0
               ? path + strlen(keys->prefix)
               : NULL;
}

static bool begins_with(const sw_key_list *keys, size_t index, const char *start)
{
    return index < keys->count && strncmp(keys->items[index].name, start, strlen(start)) == 0;
}

static spill_status note_any(void *found, const char *name, const sw_entry *entry, spill_error *err)
{
    (void)name, (void)entry, (void)err;
    *(bool *)found = true;
    return SPILL_OK;
}

static spill_status stat_folder(sw_storage *storage, const char *path, sw_entry *out,
                                spill_error *err)
{
    sw_url folder = as_folder(path);
    const char *held = within_held(storage, folder.text);
    bool found =
        held && begins_with(storage->held_keys, sw_find_key(storage->held_keys, held), held);
    sw_key_page page = {folder.text, true, note_any, &found, .most_keys = 1};
    for (bool asks = !held; asks; asks = !found && *page.token)
        SPILL_TRY(sw_list_page(storage, &page, err));
    if (found || !*sw_key_of(path))
        *out = (sw_entry){.kind = SW_FOLDER};
    return SPILL_OK;
}

/* It asks for one byte, since the answer to HEAD has no body to say what is wrong. */
static spill_status ask_about(sw_storage *storage, const char *path, sw_request **out,
                              spill_error *err)
{
    SPILL_TRY(sw_request_create(storage, "GET", path, "", out, err));
    (*out)->size = 1;
    sw_request_start(*out);
    return SPILL_OK;
}

spill_status sw_expect_stat(sw_storage *storage, const char *path, spill_error *err)
{
    if (!sw_is_url(path) || path[strlen(path) - 1] == '/')
        return SPILL_OK;
    sw_request **slot = &storage->expected_stats[storage->expected_count++ % SW_EXPECTED_FILES];
    sw_request_destroy(*slot);
    return ask_about(storage, path, slot, err);
}

static spill_status stat_object(sw_storage *storage, const char *path, sw_entry *out, long *code,
                                spill_error *err)
{
    sw_request *request = NULL;
    for (sw_request **slot = storage->expected_stats;
         !request && slot < storage->expected_stats + SW_EXPECTED_FILES; slot++)
        if (*slot && strcmp((*slot)->path, path) == 0) {
            request = *slot;
            *slot = NULL;
        }
    if (!request)
        SPILL_TRY(ask_about(storage, path, &request, err));
    const sw_answer *answer = &request->answer;
    spill_status status = sw_request_wait(request, "open", err);
    *code = status == SPILL_OK ? answer->code : 0;
    bool is_missing =
        *code == SW_HTTP_NOT_FOUND && sw_is_s3(path) && strcmp(answer->error, "NoSuchBucket") != 0;
    if (status == SPILL_OK && !is_missing &&
        *code != SW_HTTP_BAD_RANGE) /* That is for an empty one. */
        status = sw_request_finish(request, "open", err);
    if (status == SPILL_OK && !is_missing) {
        *out = (sw_entry){.kind = SW_FILE,
                          .size = *code == SW_HTTP_BAD_RANGE ? 0 : answer->whole_size,
                          .modified = answer->modified * INT64_C(1000000000)};
        memcpy(out->tag, answer->tag, sizeof out->tag);
    }
    sw_request_destroy(request);
    bool lacks_ranges =
        *code == SW_HTTP_OK ? out->size || !sw_is_s3(path) : *code == SW_HTTP_PARTIAL && !out->size;
    return status == SPILL_OK && lacks_ranges ? sw_download_whole(storage, path, out, err) : status;
}

/* Some programs mark a folder with an empty object of its name. */
static spill_status stat_url(sw_storage *storage, const char *path, sw_entry *out, spill_error *err)
{
    long code = 0;
    if (!sw_is_s3(path))
        return stat_object(storage, path, out, &code, err);
    const char *held = within_held(storage, path);
    bool may_be_file = *sw_key_of(path) && path[strlen(path) - 1] != '/';
    spill_status status = SPILL_OK;
    if (may_be_file && held) {
        const sw_key_list *keys = storage->held_keys;
        size_t index = sw_find_key(keys, held);
        if (index < keys->count && strcmp(keys->items[index].name, held) == 0)
            *out = sw_entry_of_key(&keys->items[index]);
    } else if (may_be_file && !within_held(storage, as_folder(path).text)) {
        status = stat_object(storage, path, out, &code, err);
    }
    if (status == SPILL_OK)
        return out->size ? SPILL_OK : stat_folder(storage, path, out, err);
    /* A policy may allow only what lies beneath the path. */
    bool is_folder = code == SW_HTTP_FORBIDDEN &&
                     stat_folder(storage, path, out, &(spill_error){""}) == SPILL_OK && out->kind;
    return is_folder ? SPILL_OK : status;
}

static spill_status note_exact(void *found, const char *rest, const sw_entry *entry,
                               spill_error *err)
{
    (void)entry, (void)err;
    *(bool *)found |= !*rest || strcmp(rest, "/") == 0;
    return SPILL_OK;
}

static spill_status holds_url(sw_storage *storage, const char *path, bool *out, spill_error *err)
{
    if (!sw_is_s3(path))
        return SPILL_OK;
    if (within_held(storage, path) || path[strlen(path) - 1] == '/') {
        sw_entry entry = {0};
        SPILL_TRY(stat_url(storage, path, &entry, err));
        *out = entry.kind;
        return SPILL_OK;
    }
    sw_key_page page = {path, true, note_exact, .user = out};
    spill_status status;
    do
        status = sw_list_page(storage, &page, err);
    while (status == SPILL_OK && *page.token && !*out);
    return page.code == SW_HTTP_FORBIDDEN ? SPILL_OK : status;
}

typedef struct {
    sw_name_visitor *visit;
    void *user;
    const char *skipped; /* The start of names to pass over; or NULL. */
} visitor;

/* `rest` is a key without its folder's prefix. The folder itself may have a key. */
static spill_status visit_name(void *user, const char *rest, const sw_entry *entry,
                               spill_error *err)
{
    const visitor *v = user;
    char name[SW_LONGEST_KEY + 1];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(rest, "/"), rest);
    bool is_skipped = v->skipped && strncmp(name, v->skipped, strlen(v->skipped)) == 0;
    return *name && !is_skipped
               ? v->visit(v->user, name, strchr(rest, '/') ? &(sw_entry){.kind = SW_FOLDER} : entry,
                          err)
               : SPILL_OK;
}

/* Visits the held keys that begin with `start`. `before` is what their names have before the prefix
 * ends. */
static spill_status list_held(const sw_key_list *keys, const char *start, const char *before,
                              visitor v, spill_error *err)
{
    for (size_t i = sw_find_key(keys, start); begins_with(keys, i, start);) {
        const char *name = keys->items[i].name, *slash = strchr(name + strlen(start), '/');
        char rest[2 * SW_LONGEST_KEY + 1];
        snprintf(rest, sizeof rest, "%s%s", before, name + strlen(start));
        sw_entry entry = sw_entry_of_key(&keys->items[i++]);
        SPILL_TRY(visit_name(&v, rest, &entry, err));
        while (slash && i < keys->count &&
               strncmp(keys->items[i].name, name, (size_t)(slash + 1 - name)) == 0)
            i++;
    }
    return SPILL_OK;
}

static spill_status list_url(sw_storage *storage, const char *path, sw_name_visitor *visit,
                             void *user, spill_error *err)
{
    if (!sw_is_s3(path))
        return spill_fail(err, SPILL_BAD_CALL,
                          "%.600s cannot be listed, since https has only files; name them in a "
                          "list, with -t t=@list.txt",
                          sw_without_secrets(path).text);
    sw_url folder = as_folder(path);
    visitor v = {visit, .user = user};
    const sw_key_list *keys = storage->held_keys;
    const char *held = within_held(storage, folder.text);
    if (held)
        return list_held(keys, held, "", v, err);
    /* The held listing may cover some of the folder's names, as for the pattern `part-*`. */
    size_t length = strlen(folder.text);
    if (keys && strncmp(keys->prefix, folder.text, length) == 0 &&
        !strchr(keys->prefix + length, '/')) {
        SPILL_TRY(list_held(keys, "", keys->prefix + length, v, err));
        v.skipped = keys->prefix + length;
    }
    return sw_list_keys(storage, folder.text, true, visit_name, &v, err);
}

const sw_storage_class sw_remote_storage = {stat_url,          holds_url,         list_url,
                                            sw_object_open,    sw_object_reopen,  sw_object_close,
                                            sw_object_read,    sw_object_read_at, sw_object_fetch,
                                            sw_object_release, sw_object_expect};
