/* files/table_files.h: whether a folder holds only what a job writes for a table, so that changing
 * it loses nothing else, and whether new files would suit it. */
#ifndef SW_FILES_TABLE_FILES_H
#define SW_FILES_TABLE_FILES_H

#include "files/staging.h"
#include "format/format.h"

/* Hashes of data files' paths within a table, each as `./k=1/name`. Start with only `budget` set,
 * and free `hashes` when done. */
typedef struct {
    spill_budget *budget;
    uint64_t *hashes;
    size_t count, capacity;
} sw_file_set;

/* It must have been sorted since the last was added. */
bool sw_file_set_has(const sw_file_set *set, const char *path);

void sw_file_set_sort(sw_file_set *set);

#define SW_PARQUET_SUMMARY "_metadata"

/* Of the data files that will stay and are not empty. Start with it zeroed. */
typedef struct {
    sw_path newest; /* Empty if there is none. */
    struct timespec modified;
    bool has_spark_csv;
} sw_kept_files;

typedef struct {
    const sw_output_options *options;
    sw_format_id format; /* Of the new files. Files that stay must have it too. */

    /* If not NULL, the table's folders must be just these. Each name is escaped, and has its `=`.
     */
    const sw_column *keys;
    size_t key_count;

    /* The path from the table to the staged files, or NULL. Until it is set, any partition may be
     * one that --overwrite-partitions replaces. */
    const char *new_files;

    const char *cleared; /* A partition that goes whole, as `./k=1`; or NULL. */

    sw_kept_files *kept;           /* If not NULL, it is filled in. */
    sw_file_set *found;            /* If not NULL, it gets the table's data files. */
    int (*keep_alive)(void *user); /* If not NULL, it is called for each entry. */
    void *user;
} sw_table_rules;

/* Passes a `path` that is missing or is a file. */
SPILL_NODISCARD spill_status sw_check_table(const sw_table_rules *rules, int folder,
                                            const char *path, spill_error *err);

typedef enum { SW_OBJECT_LEFT_ALONE, SW_OBJECT_MARKER, SW_OBJECT_DATA } sw_object_kind;

/* The same for one object of a table on S3, whose `path` begins with `./`. */
SPILL_NODISCARD spill_status sw_check_object(const sw_table_rules *rules, const char *path,
                                             const sw_entry *entry, bool stays, bool has_success,
                                             sw_object_kind *out, spill_error *err);

/* For a write into a streaming sink. */
spill_status sw_fail_sink(const char *folder, spill_error *err);

/* Whether a commit in place never moves it: it is hidden, and not one of the table's markers. */
bool sw_is_left_alone(const char *name);

/* For messages: `path`, which is `.` or begins with `./`, joined to the table's. */
sw_path sw_shown_path(const char *table, const char *path);

/* Whether `path` is `folder` or lies beneath it, by their text. False if either is NULL. */
bool sw_is_beneath(const char *path, const char *folder);

#endif
