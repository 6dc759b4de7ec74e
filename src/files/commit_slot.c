/* Several runs may end one commit at once, and any may stall at any point. So each step here finds
 * its file by a name that has the commit's ID in it, and does nothing if that is gone. */
#include "files/commit_slot.h"

#include "spill/pool.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How long to wait for an owner's next heartbeat, in milliseconds. An owner that holds its lock is
 * alive, only slow, so it gets much longer. */
enum { READER_TIMEOUT = 2000, UNKNOWN_OWNER_TIMEOUT = 10000, LIVE_OWNER_TIMEOUT = 120000 };
enum { POLL_MILLISECONDS = 5 };
enum { MAX_PASSES = 1000 }; /* Bounds the retries of a step that another run keeps disturbing. */

typedef struct {
    char id[NAME_MAX + 1]; /* Empty if the slot is free. */
    bool is_pending, is_aborted, has_old_success;
    uint64_t heartbeat;
} commit_state;

/* One folder of a commit that is being ended. */
typedef struct {
    const sw_output_options *options;
    int table, commit;
    const char *id;
    const char *path; /* Within the table, and within the commit's old and new files. */
} cleanup;

int64_t sw_milliseconds_now(void)
{
    return (int64_t)(spill_nanoseconds() / 1000000);
}

static int note_id(void *user, const char *name, bool is_folder)
{
    if (!is_folder || strlen(name) != SW_ID_LENGTH)
        return EUCLEAN;
    memcpy(((commit_state *)user)->id, name, SW_ID_LENGTH + 1);
    return 0;
}

static int note_marker(void *user, const char *name, bool is_folder)
{
    (void)is_folder;
    commit_state *state = user;
    state->is_pending |= strcmp(name, SW_PENDING) == 0;
    state->is_aborted |= strcmp(name, SW_ABORTED) == 0;
    state->has_old_success |= strcmp(name, SW_SUCCESS) == 0;
    if (strncmp(name, SW_HEARTBEAT, strlen(SW_HEARTBEAT)) == 0)
        state->heartbeat = strtoull(name + strlen(SW_HEARTBEAT), NULL, 10);
    return 0;
}

/* It lists the folder, since a network mount may answer a lookup from its cache. A listing can
 * miss both names of a file that is being renamed, but a second listing then has the new one. */
static int read_markers(int folder, const char *path, commit_state *state)
{
    for (int pass = 0; pass < 2 && !state->is_pending && !state->is_aborted; pass++)
        SW_TRY_ERRNO(sw_visit_entries(folder, path, note_marker, state));
    return 0;
}

static int read_slot(int table, commit_state *state)
{
    for (size_t pass = 0; pass < MAX_PASSES; pass++) {
        *state = (commit_state){0};
        SW_TRY_ERRNO(sw_unless_gone(sw_visit_entries(table, SW_SLOT, note_id, state)));
        int error = *state->id ? read_markers(table, sw_join(SW_SLOT, state->id).text, state) : 0;
        if (!sw_is_gone(error))
            return error;
    }
    return ESTALE;
}

static int visit(cleanup e, const char *inner, int folder, const char *top,
                 sw_entry_visitor *action)
{
    sw_path path = sw_join(e.path, inner);
    e.path = path.text;
    return sw_unless_gone(sw_visit_entries(folder, sw_join(top, e.path).text, action, &e));
}

static int sync_table_folder(const cleanup *e, const char *path)
{
    return e->options->sync ? sw_unless_gone(sw_sync_folder(e->options->faults, e->table, path))
                            : 0;
}

static int restore_entry(void *user, const char *name, bool is_folder);

/* Once a folder of old files is removed, the owner can move nothing more into it. The table's
 * folder is needed only if a file must go back there, so a full disk does not stop this. */
static int restore_folder(const cleanup *e, const char *name)
{
    sw_path path = sw_join(e->path, name);
    sw_path old = sw_join(SW_OLD_FILES, strcmp(path.text, ".") == 0 ? "" : path.text);
    int error = ENOTEMPTY;
    for (size_t pass = 0; sw_is_taken(error) && pass < MAX_PASSES; pass++) {
        if (pass)
            SW_TRY_ERRNO(sw_make_folder(e->options->faults, e->table, path.text));
        SW_TRY_ERRNO(visit(*e, name, e->commit, SW_OLD_FILES, restore_entry));
        SW_TRY_ERRNO(sync_table_folder(e, path.text));
        error = sw_unless_gone(sw_remove_folder(e->options->faults, e->commit, old.text));
    }
    return error;
}

static int restore_entry(void *user, const char *name, bool is_folder)
{
    const cleanup *e = user;
    if (is_folder)
        return restore_folder(e, name);
    sw_path path = sw_join(e->path, name);
    return sw_unless_gone(sw_rename(e->options->faults, e->commit,
                                    sw_join(SW_OLD_FILES, path.text).text, e->table, path.text, 0));
}

static int remove_if_placed(void *user, const char *name, bool is_folder)
{
    const cleanup *e = user;
    if (is_folder || !strstr(name, sw_unique_part(e->id)))
        return 0;
    return sw_unless_gone(
        sw_remove_file(e->options->faults, e->table, sw_join(e->path, name).text));
}

/* The staged files go first, so that the owner can place no more of them. */
static int withdraw_entry(void *user, const char *name, bool is_folder)
{
    const cleanup *e = user;
    sw_path path = sw_join(e->path, name);
    if (!is_folder)
        return sw_unless_gone(
            sw_remove_file(e->options->faults, e->commit, sw_join(SW_NEW_FILES, path.text).text));
    SW_TRY_ERRNO(visit(*e, name, e->commit, SW_NEW_FILES, withdraw_entry));
    SW_TRY_ERRNO(visit(*e, name, e->table, "", remove_if_placed));
    return sw_remove_folder(e->options->faults, e->table, path.text) == 0
               ? 0
               : sync_table_folder(e, path.text);
}

static int roll_back(cleanup *e)
{
    SW_TRY_ERRNO(restore_folder(e, "."));
    SW_TRY_ERRNO(withdraw_entry(e, ".", true));
    return sw_unless_gone(
        sw_rename(e->options->faults, e->commit, SW_SUCCESS, e->table, SW_SUCCESS, 0));
}

/* Removes the table's folders that the commit has left empty. */
static int prune_entry(void *user, const char *name, bool is_folder)
{
    const cleanup *e = user;
    if (!is_folder)
        return 0;
    SW_TRY_ERRNO(visit(*e, name, e->commit, SW_OLD_FILES, prune_entry));
    sw_remove_folder(e->options->faults, e->table, sw_join(e->path, name).text);
    return 0;
}

static int complete(cleanup *e)
{
    SW_TRY_ERRNO(sw_unless_gone(
        sw_rename(e->options->faults, e->commit, SW_PENDING, e->commit, SW_ABORTED, 0)));
    commit_state state = {0};
    SW_TRY_ERRNO(read_markers(e->commit, ".", &state));
    if (state.is_pending)
        return EBUSY;
    SW_TRY_ERRNO(state.is_aborted ? roll_back(e) : prune_entry(e, ".", true));
    return sync_table_folder(e, "."); /* The outcome must last before the old files go. */
}

int sw_end_commit(const sw_output_options *options, int table, const char *id)
{
    sw_path path = sw_join(SW_SLOT, id);
    cleanup e = {.options = options, .table = table, .id = id, .path = ""};
    int error = sw_open_folder(table, path.text, &e.commit);
    if (!error) {
        error = complete(&e);
        close(e.commit);
    }
    if (!error)
        error = sw_discard(options->faults, table, path.text, id);
    sw_remove_folder(options->faults, table, SW_SLOT);
    return sw_unless_gone(error);
}

int sw_find_outcome(spill_faults *faults, int table, const char *id, int error)
{
    sw_path path = sw_join(SW_SLOT, id);
    if (sw_rename(faults, table, sw_join(path.text, SW_PENDING).text, table,
                  sw_join(path.text, SW_ABORTED).text, 0) == 0)
        return error;
    commit_state state = {0};
    if (read_markers(table, path.text, &state) != 0)
        return SW_OUTCOME_UNKNOWN;
    if (state.is_pending || state.is_aborted)
        return error;
    /* Trash loses its markers too, so the commit must still be in the slot. */
    return read_slot(table, &state) == 0 && strcmp(state.id, id) == 0 ? 0 : SW_OUTCOME_UNKNOWN;
}

typedef struct {
    commit_state last;
    int64_t since;
    bool is_owner_dead;
} heartbeat_watch;

/* For how many milliseconds the slot has had this commit at this heartbeat. */
static int64_t time_since_heartbeat(heartbeat_watch *w, const commit_state *state)
{
    int64_t now = sw_milliseconds_now();
    if (strcmp(w->last.id, state->id) != 0 || w->last.heartbeat != state->heartbeat)
        *w = (heartbeat_watch){.last = *state, .since = now};
    return now - w->since;
}

static int pause_unless(const atomic_bool *cancelled)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_MILLISECONDS * 1000000}, NULL);
    return cancelled && *cancelled ? ECANCELED : 0;
}

static int clear_slot(const sw_output_options *options, int table)
{
    for (heartbeat_watch w = {0};;) {
        commit_state state;
        SW_TRY_ERRNO(read_slot(table, &state));
        if (!*state.id) {
            unlinkat(table, SW_SLOT, AT_REMOVEDIR);
            return 0;
        }
        sw_owner_state owner = sw_owner_state_of(table, state.id);
        int64_t timeout = owner == SW_OWNER_ALIVE ? LIVE_OWNER_TIMEOUT : UNKNOWN_OWNER_TIMEOUT;
        if (time_since_heartbeat(&w, &state) > timeout || owner == SW_OWNER_DEAD)
            SW_TRY_ERRNO(sw_end_commit(options, table, state.id));
        SW_TRY_ERRNO(pause_unless(options->cancelled));
    }
}

int sw_clear_slot(const sw_output_options *options, int folder, const char *path)
{
    int table, error = sw_open_folder(folder, path, &table);
    if (error)
        return error == ENOTDIR ? 0 : sw_unless_gone(error);
    error = clear_slot(options, table);
    close(table);
    return error;
}

/* While the commit holds the old _SUCCESS, one in the table is another program's. */
static bool is_mixed(int table, const commit_state *state)
{
    return (state->is_pending || state->is_aborted) &&
           (state->has_old_success || faccessat(table, SW_SUCCESS, F_OK, 0) != 0);
}

static int await_whole_table(int table, const atomic_bool *cancelled, bool *has_waited)
{
    for (heartbeat_watch w = {0};; *has_waited = true) {
        commit_state state;
        SW_TRY_ERRNO(read_slot(table, &state));
        if (!is_mixed(table, &state))
            return 0;
        /* An owner that has just finished looks dead too, so the slot is read once more. */
        if (time_since_heartbeat(&w, &state) > READER_TIMEOUT || w.is_owner_dead)
            return EBUSY;
        w.is_owner_dead = sw_owner_state_of(table, state.id) == SW_OWNER_DEAD;
        SW_TRY_ERRNO(pause_unless(cancelled));
    }
}

int sw_await_whole_table(const char *path, const atomic_bool *cancelled, bool *has_waited)
{
    int table;
    SW_TRY_ERRNO(sw_open_folder(AT_FDCWD, path, &table));
    int error = await_whole_table(table, cancelled, has_waited);
    close(table);
    return error;
}
