#include "files/folder.h"

#include "files/commit.h"
#include "files/commit_slot.h"
#include "files/compatibility.h"
#include "files/managed.h"
#include "files/object_folder.h"
#include "files/part_names.h"
#include "files/spark_logs.h"
#include "storage/upload.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beyond this many files, one sync of a local disk is quicker than one for each. */
enum { FILES_SYNCED_SINGLY = 64 };

struct sw_folder {
    sw_arena arena; /* For the keys and the columns. */
    sw_output_options options;
    sw_staging staging;
    sw_staged_table staged;
    sw_file_set first_files; /* The table's when the run began, if it replaces any. */
    sw_kept_files kept;
    uint64_t bytes;
    sw_object_folder *objects; /* On S3, in place of the staging. */
};

/* One staged folder, as it is checked and synced. */
typedef struct {
    const sw_folder *folder;
    const char *path;
    bool syncs;
    uint64_t files, bytes;
} tally;

static spill_status fail(const sw_folder *folder, const char *action, int error, spill_error *err)
{
    return sw_fail_staged(&folder->options, &folder->staging, action, error, err);
}

static sw_path staged_path(const sw_folder *folder, const char *path)
{
    return sw_join(sw_staged(&folder->staging, SW_STAGED_DATA).text, path);
}

static bool keeps_old_files(const sw_folder *folder)
{
    return folder->options.mode == SW_OVERWRITE_PARTITIONS || folder->options.mode == SW_APPEND;
}

static spill_status clear_slot(const sw_folder *folder, const char *table, spill_error *err)
{
    int error = sw_clear_slot(&folder->options, AT_FDCWD, table);
    return error ? sw_fail_output(table, sw_join(table, SW_SLOT).text,
                                  "end an earlier run's commit to", error, err)
                 : SPILL_OK;
}

/* The output may be a partition. A log above it would not list the new files, and undoing a commit
 * there would bring old ones back. */
static spill_status check_above(const sw_folder *folder, spill_error *err)
{
    char path[PATH_MAX];
    if (!strchr(folder->staging.name, '=') || !realpath(folder->staging.parent_path, path))
        return SPILL_OK;
    do {
        SPILL_TRY(sw_refuse_managed(folder->options.storage, path, err));
        if (sw_has_entry(path, SW_SINK_LOG))
            return sw_fail_sink(path, err);
        SPILL_TRY(clear_slot(folder, path, err));
    } while (sw_leave_partition(path));
    return SPILL_OK;
}

static spill_status recover(const sw_folder *folder, spill_error *err)
{
    const sw_staging *staging = &folder->staging;
    SW_ASSERT(staging->name);
    SPILL_TRY(check_above(folder, err));
    SPILL_TRY(clear_slot(folder, sw_join(staging->parent_path, staging->name).text, err));
    int table;
    if (sw_open_folder(staging->parent, staging->name, &table) == 0) {
        sw_remove_leftovers(staging->faults, table);
        close(table);
    }
    return SPILL_OK;
}

static spill_status check_old(sw_folder *folder, const struct stat *old, spill_error *err)
{
    const sw_staging *staging = &folder->staging;
    const char *path = folder->options.path;
    if (!S_ISDIR(old->st_mode) && keeps_old_files(folder))
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s is a file, and only a folder can be added to; name a folder", path);
    sw_table_rules rules = folder->staged.rules;
    if (folder->options.mode != SW_APPEND)
        rules.found = &folder->first_files;
    SPILL_TRY(sw_check_table(&rules, staging->parent, staging->name, err));
    if (folder->options.mode == SW_CREATE)
        return sw_fail_exists(path, err);
    return S_ISDIR(old->st_mode) ? SPILL_OK
                                 : sw_check_replaceable(&folder->options, staging, old, err);
}

/* Files are staged inside a table that will stay, so they get its group and default permissions. */
static spill_status stage(sw_folder *folder, spill_error *err)
{
    sw_staging *staging = &folder->staging;
    struct stat old;
    int error = sw_staging_open(staging, &folder->options, &old);
    if (error)
        return sw_fail_output(folder->options.path, staging->parent_path, "create", error, err);
    SPILL_TRY(recover(folder, err));
    if (old.st_mode)
        SPILL_TRY(check_old(folder, &old, err));
    bool is_inside = S_ISDIR(old.st_mode) && (keeps_old_files(folder) ||
                                              sw_is_mount_point(staging->parent, staging->name) ||
                                              faccessat(staging->parent, ".", W_OK, 0) != 0);
    if ((error = sw_staging_create(staging, is_inside)) != 0)
        return sw_fail_output(folder->options.path,
                              is_inside ? folder->options.path : staging->parent_path, "create",
                              error, err);
    SPILL_TRY(
        sw_prepare_folder(&folder->options, staging, old.st_mode && !S_ISDIR(old.st_mode), err));
    if (S_ISDIR(old.st_mode))
        fchmodat(sw_staging_home(staging), staged_path(folder, "").text,
                 (old.st_mode & ALLPERMS) | S_IRWXU, 0);
    return SPILL_OK;
}

spill_status sw_folder_open(spill_budget *budget, const sw_output_options *options,
                            sw_format_id format, const char *ending, sw_folder **out,
                            spill_error *err)
{
    *out = NULL;
    sw_folder *folder = spill_alloc(budget, sizeof *folder, err);
    if (!folder)
        return SPILL_NO_MEMORY;
    *folder = (sw_folder){
        .arena.budget = budget,
        .options = *options,
        .staged = {.options = &folder->options,
                   .staging = &folder->staging,
                   .rules = {.options = &folder->options, .format = format, .kept = &folder->kept},
                   .ending = ending},
        .first_files.budget = budget};
    spill_status status =
        sw_is_url(options->path)
            ? sw_object_folder_open(&folder->staged, &folder->first_files, &folder->objects, err)
            : stage(folder, err);
    if (status == SPILL_OK)
        *out = folder;
    else
        sw_folder_close(folder);
    return status;
}

void sw_folder_close(sw_folder *folder)
{
    if (!folder)
        return;
    if (sw_is_url(folder->options.path))
        sw_object_folder_close(folder->objects);
    else
        sw_staging_close(&folder->staging);
    sw_arena_clear(&folder->arena);
    spill_free(folder->first_files.hashes);
    spill_free(folder);
}

static int remove_staged(void *user, const char *name, bool is_folder)
{
    (void)is_folder;
    const sw_folder *folder = user;
    sw_remove_tree(folder->options.faults, sw_staging_home(&folder->staging),
                   staged_path(folder, name).text);
    return 0;
}

/* The commit checks the table against them again. */
static spill_status keep_columns(sw_folder *folder, sw_write_options *writing,
                                 const sw_column *keys, size_t count, spill_error *err)
{
    sw_arena_clear(&folder->arena);
    folder->staged.rules.cleared = NULL;
    sw_column *copies = SW_NEW(&folder->arena, sw_column, count + writing->count, err);
    if (!copies)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < count + writing->count; c++) {
        copies[c] = c < count ? keys[c] : writing->columns[c - count];
        const char *name = copies[c].name;
        if (!(copies[c].name = sw_arena_text(&folder->arena, name, strlen(name), err)))
            return SPILL_NO_MEMORY;
    }
    folder->staged.rules.keys = copies;
    folder->staged.rules.key_count = count;
    writing->columns = copies + count;
    folder->staged.new_files =
        (sw_new_files){.arena = &folder->arena, .writing = *writing, .columns = copies + count};
    return SPILL_OK;
}

spill_status sw_folder_begin(sw_folder *folder, sw_write_options *writing, const sw_column *keys,
                             size_t count, spill_error *err)
{
    if (count >= SW_MAX_FOLDER_DEPTH)
        return spill_fail(err, SPILL_BAD_CALL,
                          "--partition-by names %zu columns, and the limit is %d; name fewer",
                          count, SW_MAX_FOLDER_DEPTH - 1);

    int error = folder->objects
                    ? 0
                    : sw_visit_entries(sw_staging_home(&folder->staging),
                                       staged_path(folder, "").text, remove_staged, folder);
    if (error)
        return fail(folder, "create", error, err);
    folder->staged.files = folder->bytes = 0;
    folder->staged.key_count = count;

    if (keeps_old_files(folder))
        SPILL_TRY(keep_columns(folder, writing, keys, count, err));
    if (folder->objects)
        return sw_object_folder_begin(folder->objects, err);
    if (!keeps_old_files(folder))
        return SPILL_OK;
    return sw_check_compatible(&folder->staged.new_files, &folder->staged.rules,
                               folder->staging.parent, folder->staging.name, err);
}

spill_status sw_folder_clear_partition(sw_folder *folder, const char *partition, spill_error *err)
{
    SW_ASSERT(folder->options.mode == SW_OVERWRITE_PARTITIONS && *partition);
    sw_path path = sw_join(".", partition);
    folder->staged.rules.cleared = sw_arena_text(&folder->arena, path.text, strlen(path.text), err);
    return folder->staged.rules.cleared ? SPILL_OK : SPILL_NO_MEMORY;
}

bool sw_folder_joins_spark_csv(const sw_folder *folder)
{
    return folder->kept.has_spark_csv;
}

spill_status sw_folder_add_partition(sw_folder *folder, const char *partition, spill_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", partition);
    for (char *end = path; *end && !folder->objects;) {
        end += 1 + strcspn(end + 1, "/");
        char after = *end;
        *end = '\0';
        int error = sw_make_folder(folder->options.faults, sw_staging_home(&folder->staging),
                                   staged_path(folder, path).text);
        if (error)
            return fail(folder, "create a partition of", error, err);
        *end = after;
    }
    return SPILL_OK;
}

/* Inside a table, a file gets its ending only at the commit, so `**` patterns miss it until then.
 */
spill_status sw_folder_add_file(sw_folder *folder, const char *partition, sw_output **out,
                                spill_error *err)
{
    if (folder->objects)
        return sw_object_folder_add_file(folder->objects, partition, out, err);
    bool is_inside = folder->staging.table >= 0;
    sw_path name = sw_part_name(&(sw_part_series){.prefix = {is_inside ? '.' : '\0'}},
                                folder->staged.files++, "", is_inside ? "" : folder->staged.ending);
    sw_path path = staged_path(folder, sw_join(partition, name.text).text);
    return sw_output_open_part(folder->arena.budget, &folder->options,
                               sw_staging_home(&folder->staging), path.text, out, err);
}

void sw_folder_count_bytes(sw_folder *folder, size_t size)
{
    folder->bytes += size;
}

static int sync_file(spill_faults *faults, int folder, const char *path, int (*sync)(int))
{
    SW_TRY_ERRNO(spill_fault(faults, SPILL_FAULT_SYNC));
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    int error = sync(file) == 0 ? 0 : errno;
    close(file);
    return error;
}

static int tally_entry(void *user, const char *name, bool is_folder)
{
    tally *t = user;
    spill_faults *faults = t->folder->options.faults;
    int home = sw_staging_home(&t->folder->staging);
    sw_path path = sw_join(t->path, name);
    if (is_folder) {
        const char *outer = t->path;
        t->path = path.text;
        int error = sw_visit_entries(home, path.text, tally_entry, t);
        t->path = outer;
        return error || !t->syncs ? error : sw_sync_folder(faults, home, path.text);
    }
    struct stat status;
    if (fstatat(home, path.text, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno;
    t->files++;
    t->bytes += (uint64_t)status.st_size;
    return t->syncs ? sync_file(faults, home, path.text, fsync) : 0;
}

spill_status sw_folder_flush(sw_folder *folder, spill_error *err)
{
    if (folder->objects)
        return sw_settle_uploads(folder->options.storage, err);

    spill_faults *faults = folder->options.faults;
    int home = sw_staging_home(&folder->staging);
    int error = sw_make_empty_file(faults, home, staged_path(folder, SW_SUCCESS).text);
    if (error)
        return fail(folder, "create", error, err);
    bool syncs_disk = folder->options.sync && folder->staged.files > FILES_SYNCED_SINGLY &&
                      sw_is_on_local_disk(home);
    tally found = {.folder = folder,
                   .path = folder->staging.folder,
                   .syncs = folder->options.sync && !syncs_disk};
    error = tally_entry(&found, SW_STAGED_DATA, true);
    if (!error && syncs_disk)
        error = sync_file(faults, home, folder->staging.folder, syncfs);
    if (error)
        return fail(folder, folder->options.sync ? "sync" : "check", error, err);
    if (found.files == folder->staged.files + 1 && found.bytes == folder->bytes)
        return SPILL_OK;
    return spill_fail(err, SPILL_IO,
                      "cannot commit %s: its files in %s are not as they were written; see that "
                      "nothing else changes that folder, and run it again",
                      folder->options.path, folder->staging.folder);
}

spill_status sw_folder_commit(sw_folder *folder, bool may_read_table, spill_error *err)
{
    folder->staged.replaceable = may_read_table ? &folder->first_files : NULL;
    if (folder->objects)
        return sw_object_folder_commit(folder->objects, false, err);
    SPILL_TRY(recover(folder, err)); /* The job may have been long. */
    return sw_commit_folder(&folder->staged, err);
}

spill_status sw_folder_remove(spill_budget *budget, const sw_output_options *options,
                              spill_error *err)
{
    SW_ASSERT(options->mode == SW_OVERWRITE);
    sw_folder *folder;
    SPILL_TRY(sw_folder_open(budget, options, SW_PARQUET, "", &folder, err));
    spill_status status = sw_folder_flush(folder, err);
    if (status == SPILL_OK)
        status = folder->objects ? sw_object_folder_commit(folder->objects, true, err)
                                 : sw_folder_commit(folder, false, err);
    sw_folder_close(folder);
    /* The table is gone either way. Another run may have begun a new one there. */
    if (status == SPILL_OK && !sw_is_url(options->path) &&
        unlink(sw_join(options->path, SW_SUCCESS).text) == 0)
        rmdir(options->path);
    return status;
}
