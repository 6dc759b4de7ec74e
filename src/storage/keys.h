/* storage/keys.h: S3's listings. It has no folders, only keys with slashes in them. */
#ifndef SW_STORAGE_KEYS_H
#define SW_STORAGE_KEYS_H

#include "storage/request.h"

/* One of a run of requests for the keys that begin with a prefix. Start with the first four set. */
typedef struct {
    const char *prefix; /* A URL. */
    bool is_shallow;    /* Keys with a further slash come as one folder, whose name ends with it. */
    sw_name_visitor *visit; /* It gets what follows the prefix. */
    void *user;
    unsigned most_keys; /* 0 for as many as the server likes. */

    char token[2048]; /* Empty after the last page. */
    long code;
    int64_t date; /* By the server's clock, in seconds. */
} sw_key_page;

SPILL_NODISCARD spill_status sw_list_page(sw_storage *storage, sw_key_page *page, spill_error *err);

/* SPILL_BAD_DATA, with no message, if it is no listing of that prefix. */
SPILL_NODISCARD spill_status sw_read_page(const spill_bytes *xml, sw_key_page *page,
                                          spill_error *err);

/* All the pages. */
SPILL_NODISCARD spill_status sw_list_keys(sw_storage *storage, const char *prefix, bool is_shallow,
                                          sw_name_visitor *visit, void *user, spill_error *err);

/* Keys in the order of their bytes. Start with only the arena's budget set, and clear that when
 * done. */
typedef struct sw_key_list {
    sw_arena arena;
    const char *prefix;
    struct sw_key {
        const char *name, *tag; /* The first is what follows the prefix. */
        uint64_t size;
        int64_t modified;
    } * items;
    size_t count;
    const char **page_ends; /* The last name of each page but the last. */
    size_t page_count;
    int64_t date; /* Of the first page. */
} sw_key_list;

/* It forgets those that it had. */
SPILL_NODISCARD spill_status sw_collect_keys(sw_storage *storage, const char *prefix,
                                             sw_key_list *keys, spill_error *err);

/* The index of the first key that is not before `name`. */
size_t sw_find_key(const sw_key_list *keys, const char *name);

sw_entry sw_entry_of_key(const struct sw_key *key);

#endif
