#include "storage/keys.h"

#include "storage/profile.h"
#include "storage/xml.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOT "ListBucketResult"

typedef struct {
    sw_key_page *page;
    bool is_escaped, is_truncated, has_visitor_failed;
    char key[SW_LONGEST_KEY + 1];
    sw_entry entry;
} page_reader;

static spill_status visit_key(page_reader *r, bool is_folder, spill_error *err)
{
    const char *prefix = sw_key_of(r->page->prefix);
    if (!*r->key || strncmp(r->key, prefix, strlen(prefix)) != 0 || (!is_folder && !r->entry.kind))
        return SPILL_BAD_DATA;
    sw_entry entry = is_folder ? (sw_entry){.kind = SW_FOLDER} : r->entry;
    spill_status status = r->page->visit(r->page->user, r->key + strlen(prefix), &entry, err);
    r->has_visitor_failed = status != SPILL_OK;
    r->entry = (sw_entry){0};
    *r->key = '\0';
    return status;
}

static spill_status take_element(void *user, const char *name, char *text, spill_error *err)
{
    page_reader *r = user;
    if (strcmp(name, "Key") == 0 || strcmp(name, "Prefix") == 0) {
        if (r->is_escaped)
            sw_url_unescape(text);
        snprintf(r->key, sizeof r->key, "%s", strlen(text) < sizeof r->key ? text : "");
    } else if (strcmp(name, "Size") == 0) {
        r->entry.kind = SW_FILE;
        r->entry.size = strtoull(text, NULL, 10);
    } else if (strcmp(name, "ETag") == 0) {
        snprintf(r->entry.tag, sizeof r->entry.tag, "%s", text);
    } else if (strcmp(name, "LastModified") == 0) {
        r->entry.modified = sw_parse_iso_time(text);
    } else if (strcmp(name, "IsTruncated") == 0) {
        r->is_truncated = strcmp(text, "true") == 0;
    } else if (strcmp(name, "NextContinuationToken") == 0 && strlen(text) < sizeof r->page->token) {
        memcpy(r->page->token, text, strlen(text) + 1);
    } else if (strcmp(name, "Contents") == 0 || strcmp(name, "CommonPrefixes") == 0) {
        return visit_key(r, strcmp(name, "Contents") != 0, err);
    }
    return SPILL_OK;
}

spill_status sw_read_page(const spill_bytes *xml, sw_key_page *page, spill_error *err)
{
    char encoding[8], before[sizeof page->token];
    memcpy(before, page->token, sizeof before);
    *page->token = '\0';
    page_reader r = {page, sw_xml_value(xml, ROOT, "EncodingType", encoding, sizeof encoding),
                     .entry = {0}};
    spill_status status = sw_read_xml(xml, ROOT, take_element, &r, err);
    if (!r.is_truncated)
        *page->token = '\0';
    if (status == SPILL_OK && r.is_truncated && (!*page->token || strcmp(page->token, before) == 0))
        status = SPILL_BAD_DATA;
    if (status == SPILL_BAD_DATA && !r.has_visitor_failed)
        *err->message = '\0';
    return status;
}

spill_status sw_list_page(sw_storage *storage, sw_key_page *page, spill_error *err)
{
    const char *key = sw_key_of(page->prefix);
    if (strlen(key) > SW_LONGEST_KEY)
        return SPILL_OK;
    char bucket[SW_LONGEST_URL], query[2 * SW_LONGEST_URL + 128];
    snprintf(bucket, sizeof bucket, "%.*s", (int)(key - page->prefix), page->prefix);
    snprintf(query, sizeof query, "%s%s%s%sencoding-type=url&list-type=2&max-keys=%u&prefix=%s",
             *page->token ? "continuation-token=" : "", sw_url_escape(page->token, false).text,
             *page->token ? "&" : "", page->is_shallow ? "delimiter=%2F&" : "",
             page->most_keys ? page->most_keys : 1000, sw_url_escape(key, false).text);
    sw_request *request;
    SPILL_TRY(sw_request_create(storage, "GET", bucket, query, &request, err));
    request->shown = page->prefix;
    spill_status status = sw_request_finish(request, "list", err);
    if (status != SPILL_CANCELLED) {
        page->code = request->answer.code;
        page->date = request->answer.date;
    }
    if (status == SPILL_OK)
        status = sw_read_page(&request->answer.body, page, err);
    if (status == SPILL_BAD_DATA && !*err->message)
        status = sw_fail_answer(request, "list", err);
    sw_request_destroy(request);
    return status;
}

spill_status sw_list_keys(sw_storage *storage, const char *prefix, bool is_shallow,
                          sw_name_visitor *visit, void *user, spill_error *err)
{
    sw_key_page page = {prefix, is_shallow, visit, .user = user};
    do
        SPILL_TRY(sw_list_page(storage, &page, err));
    while (*page.token);
    return SPILL_OK;
}

static spill_status add_key(void *user, const char *name, const sw_entry *entry, spill_error *err)
{
    sw_key_list *keys = user;
    struct sw_key *key = SW_PUSH(&keys->arena, keys->items, keys->count, err);
    if (!key)
        return SPILL_NO_MEMORY;
    *key = (struct sw_key){sw_arena_text(&keys->arena, name, strlen(name), err),
                           sw_arena_text(&keys->arena, entry->tag, strlen(entry->tag), err),
                           entry->size, entry->modified};
    return key->name && key->tag ? SPILL_OK : SPILL_NO_MEMORY;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct sw_key *)a)->name, ((const struct sw_key *)b)->name);
}

spill_status sw_collect_keys(sw_storage *storage, const char *prefix, sw_key_list *keys,
                             spill_error *err)
{
    sw_arena_clear(&keys->arena);
    *keys = (sw_key_list){.arena = keys->arena};
    if (!(keys->prefix = sw_arena_text(&keys->arena, prefix, strlen(prefix), err)))
        return SPILL_NO_MEMORY;
    sw_key_page page = {prefix, false, add_key, .user = keys};
    do {
        SPILL_TRY(sw_list_page(storage, &page, err));
        keys->date = keys->date ? keys->date : page.date;
        if (!*page.token || !keys->count)
            continue;
        const char **end = SW_PUSH(&keys->arena, keys->page_ends, keys->page_count, err);
        if (!end)
            return SPILL_NO_MEMORY;
        *end = keys->items[keys->count - 1].name;
    } while (*page.token);
    if (keys->count) /* Not every store sorts them. */
        qsort(keys->items, keys->count, sizeof *keys->items, compare_keys);
    return SPILL_OK;
}

size_t sw_find_key(const sw_key_list *keys, const char *name)
{
    size_t low = 0;
    for (size_t high = keys->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(keys->items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

sw_entry sw_entry_of_key(const struct sw_key *key)
{
    sw_entry entry = {.kind = SW_FILE, .size = key->size, .modified = key->modified};
    snprintf(entry.tag, sizeof entry.tag, "%s", key->tag);
    return entry;
}
