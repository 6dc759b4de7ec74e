/* The owner's side of a commit in place. The steps are numbered as at the top of commit.c. */
#include "files/in_place.h"

#include "files/commit_slot.h"
#include "files/compatibility.h"
#include "files/part_names.h"
#include "files/partition_name.h"
#include "format/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const sw_staged_table *staged;
    spill_faults *faults;
    int table, own; /* `own` is the commit's folder in the slot. */
    uint64_t heartbeat, placed;
    int64_t last_heartbeat;
    bool is_in_doubt;
    sw_path conflict; /* A file that may not be replaced; empty if none was met. */
    sw_path last_placed, failed_folder; /* Within the table; empty if there is none. */
} commit;

/* One folder, by its path within the table and within the old and the new files. */
typedef struct {
    commit *c;
    const char *path;
    size_t depth;
    const char *own_path; /* As this run spells it. Set only while other spellings are retired. */
} level;

/* The new files of one folder. */
typedef struct {
    const level *at;
    char last_name[NAME_MAX + 1]; /* Of the files that stay there. */
    uint64_t least_number;        /* Of the staged files. */
    sw_part_series series;
} placement;

static sw_path heartbeat_name(uint64_t count)
{
    sw_path name;
    snprintf(name.text, sizeof name.text, SW_HEARTBEAT "%" PRIu64, count);
    return name;
}

/* Shows waiting runs that this one is at work, and notices if one has given up on it. */
static int keep_alive(void *user)
{
    commit *c = user;
    const atomic_bool *cancelled = c->staged->options->cancelled;
    if (cancelled && *cancelled)
        return ECANCELED;
    int64_t now = sw_milliseconds_now();
    if (now - c->last_heartbeat < SW_HEARTBEAT_MILLISECONDS)
        return 0;
    c->last_heartbeat = now;
    c->heartbeat++;
    SW_TRY_ERRNO(sw_rename(NULL, c->own, heartbeat_name(c->heartbeat - 1).text, c->own,
                           heartbeat_name(c->heartbeat).text, 0));
    return faccessat(c->own, SW_PENDING, F_OK, 0) == 0 ? 0 : errno;
}

static int sync_folder(commit *c, int folder, const char *path)
{
    SW_TRY_ERRNO(keep_alive(c));
    return c->staged->options->sync ? sw_sync_folder(c->faults, folder, path) : 0;
}

/* Step 1. */
static int take_slot(const sw_staged_table *staged)
{
    const sw_staging *staging = staged->staging;
    spill_faults *faults = staging->faults;
    int table = staging->table;
    sw_path slot = sw_staged(staging, "commit"), own = sw_join(slot.text, staging->id);
    sw_path new_files = sw_join(own.text, SW_NEW_FILES);
    SW_TRY_ERRNO(sw_make_folder(faults, table, slot.text));
    SW_TRY_ERRNO(sw_make_folder(faults, table, own.text));
    SW_TRY_ERRNO(sw_make_folder(faults, table, sw_join(own.text, SW_OLD_FILES).text));
    SW_TRY_ERRNO(sw_make_empty_file(faults, table, sw_join(own.text, heartbeat_name(0).text).text));
    SW_TRY_ERRNO(sw_rename(faults, table, sw_staged(staging, SW_STAGED_DATA).text, table,
                           new_files.text, 0));
    SW_TRY_ERRNO(sw_rename(faults, table, sw_join(new_files.text, SW_SUCCESS).text, table,
                           sw_join(own.text, SW_PENDING).text, 0));
    if (staged->options->sync) {
        SW_TRY_ERRNO(sw_sync_folder(faults, table, own.text));
        SW_TRY_ERRNO(sw_sync_folder(faults, table, slot.text));
    }
    for (;;) {
        int error = sw_rename(faults, table, slot.text, table, SW_SLOT, 0);
        if (!sw_is_taken(error))
            return error;
        SW_TRY_ERRNO(sw_clear_slot(staged->options, table, "."));
    }
}

/* Notes which of the table's folders refused a change, for the message. */
static int in_folder(const level *at, int error)
{
    if (sw_unless_gone(error))
        at->c->failed_folder = sw_join("", at->path);
    return error;
}

static int retire_file(const level *at, const char *name)
{
    commit *c = at->c;
    sw_path path = sw_join(at->path, name);
    return in_folder(at, sw_rename(c->faults, c->table, path.text, c->own,
                                   sw_join(SW_OLD_FILES, path.text).text, 0));
}

/* A run that had the partition as its whole output may have left a commit there. */
static int enter_partition(const level *at)
{
    commit *c = at->c;
    SW_TRY_ERRNO(keep_alive(c));
    SW_TRY_ERRNO(sw_clear_slot(c->staged->options, c->table, at->path));
    return sw_make_folder(c->faults, c->own, sw_join(SW_OLD_FILES, at->path).text);
}

static int retire_entry(void *user, const char *name, bool is_folder)
{
    const level *at = user;
    commit *c = at->c;
    sw_path path = sw_join(at->path, name);
    SW_TRY_ERRNO(keep_alive(c));
    if (sw_is_left_alone(name))
        return 0;
    if (is_folder) {
        level inner = {.c = c, .path = path.text, .depth = at->depth + 1};
        SW_TRY_ERRNO(enter_partition(&inner));
        return sw_visit_entries(c->table, path.text, retire_entry, &inner);
    }
    const sw_file_set *replaceable = c->staged->replaceable;
    if (replaceable && !sw_is_hidden_name(name) && !sw_file_set_has(replaceable, path.text)) {
        c->conflict = path;
        return EBUSY;
    }
    return retire_file(at, name);
}

static bool is_staged(const commit *c, const char *path)
{
    return faccessat(c->own, sw_join(SW_NEW_FILES, path).text, F_OK, 0) == 0;
}

/* Other programs spell a value otherwise, as in `k=New%20York` or `k=01`, so a partition that is
 * replaced may lie in several folders. This also empties the one that is cleared. */
static int retire_other_spellings(void *user, const char *name, bool is_folder)
{
    const level *at = user;
    commit *c = at->c;
    SW_TRY_ERRNO(keep_alive(c));
    if (!is_folder || sw_is_hidden_name(name))
        return 0;
    sw_path path = sw_join(at->path, name);
    sw_path own =
        sw_join(at->own_path, sw_own_spelling(&c->staged->rules.keys[at->depth], name).text);
    level inner = {.c = c, .path = path.text, .depth = at->depth + 1, .own_path = own.text};
    const char *cleared = c->staged->rules.cleared;
    bool is_leaf = inner.depth == c->staged->key_count || sw_is_beneath(own.text, cleared);
    if (!sw_is_beneath(cleared, own.text) &&
        ((is_leaf && strcmp(path.text, own.text) == 0) || !is_staged(c, own.text)))
        return 0;
    SW_TRY_ERRNO(enter_partition(&inner));
    return sw_visit_entries(c->table, path.text, is_leaf ? retire_entry : retire_other_spellings,
                            &inner);
}

/* A staged folder takes the table's name for its value, so that no value gets a second folder. */
static int adopt_spelling(void *user, const char *name, bool is_folder)
{
    const level *at = user;
    commit *c = at->c;
    SW_TRY_ERRNO(keep_alive(c));
    sw_path path = sw_join(at->path, name);
    sw_path own = sw_join(at->path, sw_own_spelling(&c->staged->rules.keys[at->depth], name).text);
    if (!is_folder || strcmp(path.text, own.text) == 0 || !is_staged(c, own.text) ||
        faccessat(c->table, own.text, F_OK, 0) == 0)
        return 0;
    return sw_rename(c->faults, c->own, sw_join(SW_NEW_FILES, own.text).text, c->own,
                     sw_join(SW_NEW_FILES, path.text).text, 0);
}

static int note_last_name(void *user, const char *name, bool is_folder)
{
    placement *p = user;
    if (!is_folder && !sw_is_hidden_name(name) && strcmp(name, p->last_name) > 0)
        snprintf(p->last_name, sizeof p->last_name, "%s", name);
    return 0;
}

static int note_least_number(void *user, const char *name, bool is_folder)
{
    (void)is_folder;
    placement *p = user;
    p->least_number = spill_min(p->least_number, sw_part_number(name));
    return 0;
}

static int place_file(void *user, const char *name, bool is_folder)
{
    (void)is_folder;
    const placement *p = user;
    commit *c = p->at->c;
    SW_TRY_ERRNO(keep_alive(c));
    sw_path from = sw_join(SW_NEW_FILES, sw_join(p->at->path, name).text);
    sw_path to = sw_part_name(&p->series, sw_part_number(name) - p->least_number,
                              sw_unique_part(c->staged->staging->id), c->staged->ending);
    c->placed++;
    c->last_placed = sw_join(p->at->path, to.text);
    return in_folder(p->at,
                     sw_rename(c->faults, c->own, from.text, c->table, c->last_placed.text, 0));
}

static int place_folder(level *at);

static int place_partition(void *user, const char *name, bool is_folder)
{
    (void)is_folder;
    const level *at = user;
    sw_path path = sw_join(at->path, name);
    level inner = {.c = at->c, .path = path.text, .depth = at->depth + 1};
    SW_TRY_ERRNO(enter_partition(&inner));
    SW_TRY_ERRNO(in_folder(at, sw_make_folder(at->c->faults, at->c->table, path.text)));
    return place_folder(&inner);
}

/* A partition's old files leave just before its new ones come, which keeps the gap short for other
 * programs' readers. */
static int place_folder(level *at)
{
    commit *c = at->c;
    sw_path staged = sw_join(SW_NEW_FILES, at->path);
    if (at->depth < c->staged->key_count) {
        if (c->staged->rules.keys)
            SW_TRY_ERRNO(sw_visit_entries(c->table, at->path, adopt_spelling, at));
        return sw_visit_entries(c->own, staged.text, place_partition, at);
    }
    if (c->staged->options->mode == SW_OVERWRITE_PARTITIONS)
        SW_TRY_ERRNO(sw_visit_entries(c->table, at->path, retire_entry, at));
    placement p = {.at = at, .least_number = UINT64_MAX};
    SW_TRY_ERRNO(sw_visit_entries(c->table, at->path, note_last_name, &p));
    SW_TRY_ERRNO(sw_visit_entries(c->own, staged.text, note_least_number, &p));
    p.series = sw_series_after(p.last_name);
    return sw_visit_entries(c->own, staged.text, place_file, &p);
}

/* The old files' folders mirror all the table's folders that have changed. */
static int sync_entry(void *user, const char *name, bool is_folder)
{
    const level *at = user;
    if (!is_folder)
        return 0;
    sw_path path = sw_join(at->path, name);
    SW_TRY_ERRNO(sw_visit_entries(at->c->own, sw_join(SW_OLD_FILES, path.text).text, sync_entry,
                                  &(level){.c = at->c, .path = path.text, .depth = at->depth + 1}));
    return sync_folder(at->c, at->c->table, path.text);
}

/* Step 4. If another run has ended the commit, a new file that is still there shows its outcome. */
static int decide(commit *c)
{
    SW_ASSERT(c->placed == c->staged->files);
    int error = sw_rename(c->faults, c->own, SW_PENDING, c->table, SW_SUCCESS, 0);
    if (!error)
        return 0;
    const char *id = c->staged->staging->id;
    error = sw_find_outcome(c->faults, c->table, id, error);
    bool has_stayed = error == SW_OUTCOME_UNKNOWN && c->placed &&
                      sw_end_commit(c->staged->options, c->table, id) == 0 &&
                      sw_file_identity(c->table, c->last_placed.text);
    return has_stayed ? 0 : error;
}

/* Steps 2 to 4. */
static int change_table(commit *c)
{
    const sw_output_options *options = c->staged->options;
    level top = {.c = c, .path = ".", .own_path = "."};
    SW_TRY_ERRNO(sw_unless_gone(sw_rename(c->faults, c->table, SW_SUCCESS, c->own, SW_SUCCESS, 0)));
    SW_TRY_ERRNO(sync_folder(c, c->table, "."));
    if (options->mode == SW_OVERWRITE)
        SW_TRY_ERRNO(sw_visit_entries(c->table, ".", retire_entry, &top));
    else /* Parquet's summary of the files would be out of date. */
        SW_TRY_ERRNO(sw_unless_gone(retire_file(&top, SW_PARQUET_SUMMARY)));
    if (options->mode == SW_OVERWRITE_PARTITIONS)
        SW_TRY_ERRNO(sw_visit_entries(c->table, ".", retire_other_spellings, &top));
    SW_TRY_ERRNO(place_folder(&top));
    if (c->placed != c->staged->files)
        return ENOENT;
    if (options->sync)
        SW_TRY_ERRNO(sync_entry(&(level){.c = c, .path = ""}, ".", true));
    return decide(c);
}

/* The table is checked again, since only now can no other run change it. */
static spill_status check_and_change(commit *c, spill_error *err)
{
    const sw_staged_table *staged = c->staged;
    const char *shown = staged->options->path;
    sw_path own = sw_join(SW_SLOT, staged->staging->id),
            new_files = sw_join(own.text, SW_NEW_FILES);
    int error = sw_open_folder(c->table, own.text, &c->own);
    if (!error) {
        sw_table_rules rules = staged->rules;
        rules.keep_alive = keep_alive;
        rules.user = c;
        rules.new_files = staged->files ? new_files.text : NULL;
        SPILL_TRY(sw_check_compatible(&staged->new_files, &rules, c->table, ".", err));
        error = change_table(c);
        c->is_in_doubt = error == SW_OUTCOME_UNKNOWN;
    }
    if (*c->conflict.text)
        return spill_fail(err, SPILL_IO,
                          "%s was added after this run began, so replacing its "
                          "folder could lose those rows; nothing was changed, so run it again",
                          sw_shown_path(shown, c->conflict.text).text);
    if (*c->failed_folder.text)
        return sw_fail_output(shown, sw_shown_path(shown, c->failed_folder.text).text, "commit to",
                              error, err);
    return error ? sw_fail_staged(staged->options, staged->staging, "commit to", error, err)
                 : SPILL_OK;
}

spill_status sw_commit_in_place(const sw_staged_table *staged, spill_error *err)
{
    sw_staging *staging = staged->staging;
    int error = sw_staging_move_inside(staging);
    if (!error)
        error = take_slot(staged);
    if (error && staging->table >= 0) /* It may have taken the slot all the same. */
        sw_end_commit(staged->options, staging->table, staging->id);
    if (error)
        return sw_fail_staged(staged->options, staging, "commit to", error, err);
    commit c = {.staged = staged,
                .faults = staging->faults,
                .table = staging->table,
                .own = -1,
                .last_heartbeat = sw_milliseconds_now()};
    spill_status status = check_and_change(&c, err);
    if (c.own >= 0)
        close(c.own);
    /* Step 5. If it fails after a commit, the table is whole, and the next run tidies it. */
    if (sw_end_commit(staged->options, staging->table, staging->id) == 0 || status == SPILL_OK)
        return status;
    if (c.is_in_doubt)
        return status;
    spill_error cause = *err;
    return spill_fail(err, status,
                      "%s. The change could not be undone either; the next run to %s will undo it",
                      cause.message, staged->options->path);
}
