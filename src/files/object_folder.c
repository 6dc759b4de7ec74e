#include "files/object_folder.h"

#include "files/commit_slot.h"
#include "files/managed.h"
#include "files/object_commit.h"
#include "files/object_snapshot.h"
#include "files/part_names.h"
#include "files/partition_name.h"
#include "files/spark_logs.h"

#include <stdio.h>

struct sw_object_folder {
    sw_staged_table *staged;
    sw_storage *storage;
    sw_path path; /* It ends with a slash. */
    char id[SW_MARK_BYTES];
    sw_key_list keys;
    sw_arena arena;      /* For what follows. */
    sw_names partitions; /* Of the new files, each as `./k=1`. */
    sw_upload **uploads;
    size_t count;
};

/* The folder of an object as this run would spell it, in the form `./k=1`. */
static sw_path own_partition(const sw_table_rules *rules, const char *name)
{
    sw_path path = {"."};
    const char *slash;
    for (size_t depth = 0; (slash = strchr(name, '/')); name = slash + 1, depth++) {
        sw_path part;
        snprintf(part.text, sizeof part.text, "%.*s", (int)(slash - name), name);
        path = sw_join(path.text, rules->keys && depth < rules->key_count
                                      ? sw_own_spelling(&rules->keys[depth], part.text).text
                                      : part.text);
    }
    return path;
}

static bool is_replaced(const sw_object_folder *folder, const sw_table_rules *rules,
                        const char *name)
{
    if (rules->options->mode != SW_OVERWRITE_PARTITIONS)
        return rules->options->mode != SW_APPEND;
    sw_path partition = own_partition(rules, name);
    return sw_is_beneath(partition.text, rules->cleared) ||
           sw_names_have(&folder->partitions, partition.text);
}

static bool has_key(const sw_key_list *keys, const char *name)
{
    size_t index = sw_find_key(keys, name);
    return index < keys->count && strcmp(keys->items[index].name, name) == 0;
}

/* With a commit, it also plans what goes. Until then, any partition may be one that is replaced. */
static spill_status check_object(sw_object_folder *folder, const sw_table_rules *rules,
                                 const struct sw_key *key, sw_object_commit *commit,
                                 spill_error *err)
{
    const sw_output_options *options = rules->options;
    const char *name = key->name;
    if (strcmp(name, SW_COMMIT_MARKER) == 0 || strcmp(name, SW_COMMIT_PLAN) == 0)
        return SPILL_OK;
    bool goes = is_replaced(folder, rules, name),
         stays = !goes && (commit || options->mode == SW_APPEND);
    sw_path path = sw_join(".", name);
    sw_entry entry = sw_entry_of_key(key);
    sw_object_kind kind;
    SPILL_TRY(sw_check_object(rules, path.text, &entry, stays, has_key(&folder->keys, SW_SUCCESS),
                              &kind, err));
    if (options->mode == SW_CREATE && *name)
        return sw_fail_exists(options->path, err);
    if (!commit || kind == SW_OBJECT_LEFT_ALONE || strcmp(name, SW_SUCCESS) == 0 ||
        (!goes && strcmp(name, SW_PARQUET_SUMMARY) != 0))
        return SPILL_OK;
    const sw_file_set *replaceable = folder->staged->replaceable;
    if (kind == SW_OBJECT_DATA && replaceable && !sw_file_set_has(replaceable, path.text))
        return spill_fail(err, SPILL_IO,
                          "cannot commit %s: another run added %s after this one began, and its "
                          "rows would be lost; run this job again",
                          options->path, name);
    return sw_object_commit_remove(commit, name, err);
}

static spill_status check_table(sw_object_folder *folder, const sw_table_rules *rules,
                                sw_object_commit *commit, spill_error *err)
{
    *rules->kept = (sw_kept_files){0};
    for (size_t i = 0; i < folder->keys.count; i++)
        SPILL_TRY(check_object(folder, rules, &folder->keys.items[i], commit, err));
    if (rules->found)
        sw_file_set_sort(rules->found);
    return folder->staged->new_files.arena ? sw_check_sample(&folder->staged->new_files, rules, err)
                                           : SPILL_OK;
}

/* The output may be a partition, and a log above it would not list the new files. */
static spill_status check_place(const sw_object_folder *folder, spill_error *err)
{
    sw_path path = folder->path;
    path.text[strlen(path.text) - 1] = '\0';
    bool is_sink = false;
    sw_entry entry;
    SPILL_TRY(sw_stat_output(folder->staged->options, path.text, &entry, err));
    if (entry.kind == SW_FILE && entry.size)
        return spill_fail(
            err, SPILL_BAD_CALL,
            "%s is a file, which a folder cannot replace there; remove it, or write somewhere else",
            path.text);
    while (!is_sink && sw_leave_partition(path.text)) {
        SPILL_TRY(sw_refuse_managed(folder->storage, path.text, err));
        SPILL_TRY(sw_holds(folder->storage, path.text, SW_SINK_LOG, &is_sink, err));
    }
    return is_sink ? sw_fail_sink(path.text, err) : SPILL_OK;
}

spill_status sw_object_folder_open(sw_staged_table *staged, sw_file_set *first_files,
                                   sw_object_folder **out, spill_error *err)
{
    sw_storage *storage = staged->options->storage;
    sw_object_folder *folder = *out = spill_alloc(storage->budget, sizeof *folder, err);
    if (!folder)
        return SPILL_NO_MEMORY;
    *folder =
        (sw_object_folder){staged, storage, sw_join(staged->options->path, ""),
                           .keys.arena.budget = storage->budget, .arena.budget = storage->budget};
    SPILL_TRY(sw_make_mark(folder->id, err));
    SPILL_TRY(check_place(folder, err));
    SPILL_TRY(sw_collect_committed_keys(storage, folder->path.text, true, &folder->keys, err));
    storage->held_keys = &folder->keys;
    spill_status status = sw_refuse_managed(storage, folder->path.text, err);
    storage->held_keys = NULL;
    sw_table_rules rules = staged->rules;
    rules.found = staged->options->mode == SW_APPEND ? NULL : first_files;
    return status == SPILL_OK ? check_table(folder, &rules, NULL, err) : status;
}

static void forget_files(sw_object_folder *folder)
{
    while (folder->count)
        sw_upload_close(folder->uploads[--folder->count]);
    sw_arena_clear(&folder->arena);
    folder->uploads = NULL;
    folder->partitions = (sw_names){0};
}

void sw_object_folder_close(sw_object_folder *folder)
{
    if (!folder)
        return;
    forget_files(folder);
    sw_arena_clear(&folder->keys.arena);
    spill_free(folder);
}

spill_status sw_object_folder_begin(sw_object_folder *folder, spill_error *err)
{
    forget_files(folder);
    return check_table(folder, &folder->staged->rules, NULL, err);
}

/* The name of the last data file that the partition had when the run began; empty if it had none.
 */
static const char *last_name_in(const sw_key_list *keys, const char *partition)
{
    sw_path start = sw_join(partition, ""), end = sw_join(partition, "\xFF");
    for (size_t i = sw_find_key(keys, end.text), first = sw_find_key(keys, start.text); i > first;
         i--) {
        const char *name = keys->items[i - 1].name + strlen(start.text);
        if (*name && !sw_is_hidden_name(name) && !strchr(name, '/'))
            return name;
    }
    return "";
}

spill_status sw_object_folder_add_file(sw_object_folder *folder, const char *partition,
                                       sw_output **out, spill_error *err)
{
    sw_staged_table *staged = folder->staged;
    sw_part_series series = sw_series_after(
        staged->options->mode == SW_APPEND ? last_name_in(&folder->keys, partition) : "");
    sw_path name =
        sw_join(partition, sw_part_name(&series, staged->files++, folder->id, staged->ending).text);
    SPILL_TRY(sw_names_add(&folder->partitions, &folder->arena,
                           *partition ? sw_join(".", partition).text : ".", err));
    sw_upload **added =
        sw_arena_push(&folder->arena, &folder->uploads, &folder->count, sizeof(sw_upload *), err);
    if (!added)
        return SPILL_NO_MEMORY;
    SPILL_TRY(
        sw_upload_open(folder->storage, sw_join(folder->path.text, name.text).text, added, err));
    return sw_output_open_upload(folder->storage->budget, staged->options, *added, out, err);
}

static spill_status commit_in_turn(sw_object_folder *folder, sw_object_commit *commit,
                                   bool is_dropped, spill_error *err)
{
    SPILL_TRY(sw_object_commit_begin(commit, err));
    SPILL_TRY(sw_collect_keys(folder->storage, folder->path.text, &folder->keys, err));
    sw_table_rules rules = folder->staged->rules;
    rules.new_files = folder->path.text;
    sw_names_sort(&folder->partitions);
    SPILL_TRY(check_table(folder, &rules, commit, err));
    return sw_object_commit_apply(commit, folder->uploads, folder->count,
                                  has_key(&folder->keys, SW_SUCCESS), !is_dropped, err);
}

spill_status sw_object_folder_commit(sw_object_folder *folder, bool is_dropped, spill_error *err)
{
    sw_object_commit commit = {folder->storage, .folder = folder->path.text};
    spill_status status = commit_in_turn(folder, &commit, is_dropped, err);
    sw_object_commit_close(&commit);
    return status;
}
