/* A run uploads all its files, but completes none, so nothing shows. Then:
 *
 * 1. It creates the marker, if no other run has. Readers wait while that is there. The run rewrites
 *    it every few seconds, each time only if it is still its own.
 * 2. It checks the folder, and stores the plan: the objects that it will add and remove.
 * 3. The marker says "adding". It removes _SUCCESS, and completes the uploads.
 * 4. The marker says "removing", which decides the commit. It removes the old objects.
 * 5. It writes _SUCCESS, and removes the plan and the marker.
 *
 * A marker that has grown old, by the server's clock, is a dead run's. The next writer takes it
 * over, and by the plan undoes step 3, or goes on from step 4. */
#include "files/object_commit.h"

#include "files/commit_slot.h"
#include "files/paths.h"

#include <stdio.h>
#include <string.h>

enum { BEAT_SECONDS = 2, DEAD_SECONDS = 15, POLL_MILLISECONDS = 200 };

typedef struct {
    bool exists, is_dead;
    char text[64], tag[SW_TAG_BYTES];
} marker;

static spill_status create_request(sw_storage *storage, const char *method, const char *folder,
                                   const char *name, sw_request **out, spill_error *err)
{
    return sw_request_create(storage, method, sw_join(folder, name).text, "", out, err);
}

static spill_status finish_unless_missing(sw_request *request, const char *action, spill_error *err)
{
    SPILL_TRY(sw_request_wait(request, action, err));
    return request->answer.code == SW_HTTP_NOT_FOUND ? SPILL_OK
                                                     : sw_request_finish(request, action, err);
}

/* `body` may be NULL. */
static spill_status send_one(const sw_object_commit *c, const char *method, const char *name,
                             const spill_bytes *body, spill_error *err)
{
    sw_request *request;
    SPILL_TRY(create_request(c->storage, method, c->folder, name, &request, err));
    request->body = body;
    spill_status status = *method == 'P' ? sw_request_finish(request, "write", err)
                                         : finish_unless_missing(request, "remove", err);
    sw_request_destroy(request);
    return status;
}

static spill_status read_marker(sw_storage *storage, const char *folder, marker *out,
                                spill_error *err)
{
    *out = (marker){0};
    sw_request *request;
    SPILL_TRY(create_request(storage, "GET", folder, SW_COMMIT_MARKER, &request, err));
    spill_status status = finish_unless_missing(request, "read", err);
    const sw_answer *answer = &request->answer;
    if ((out->exists = status == SPILL_OK && answer->code == SW_HTTP_OK)) {
        out->is_dead = answer->date - answer->modified > DEAD_SECONDS;
        memcpy(out->tag, answer->tag, sizeof out->tag);
        if (answer->body.size)
            memcpy(out->text, answer->body.buffer->data,
                   spill_min(answer->body.size, sizeof out->text - 1));
    }
    sw_request_destroy(request);
    return status;
}

static bool is_own(const sw_object_commit *c, const marker *found)
{
    return found->exists && strncmp(found->text + strlen("c1 "), c->id, strlen(c->id)) == 0;
}

/* Replaces the marker that has `c->tag`, or with no tag creates one. `*is_written` is false if
 * another run's is there. An attempt whose answer was lost may have changed the tag. */
static spill_status try_marker(sw_object_commit *c, bool *is_written, spill_error *err)
{
    char text[64];
    snprintf(text, sizeof text, "%c%d %s %u\n", c->phase, c->ends_in_success, c->id, c->beats++);
    spill_bytes body = {.budget = c->storage->budget};
    sw_request *request = NULL;
    spill_status status = spill_bytes_append(&body, text, strlen(text), err);
    if (status == SPILL_OK)
        status = create_request(c->storage, "PUT", c->folder, SW_COMMIT_MARKER, &request, err);
    if (status == SPILL_OK) {
        request->body = &body;
        snprintf(request->condition, sizeof request->condition,
                 *c->tag ? "If-Match: %s" : "If-None-Match: *%s", c->tag);
        status = sw_request_finish(request, "write", err);
    }
    long code = request ? request->answer.code : 0;
    if ((*is_written = status == SPILL_OK))
        memcpy(c->tag, request->answer.tag, sizeof c->tag);
    sw_request_destroy(request);
    spill_buffer_release(body.buffer);
    if (*is_written ||
        (code != SW_HTTP_CONDITION_FAILED && (code != SW_HTTP_NOT_FOUND || !*c->tag)))
        return status;
    marker found;
    SPILL_TRY(read_marker(c->storage, c->folder, &found, err));
    if (!is_own(c, &found))
        return SPILL_OK;
    bool has_moved = strcmp(c->tag, found.tag) != 0;
    memcpy(c->tag, found.tag, sizeof c->tag);
    *is_written = strcmp(found.text, text) == 0;
    return *is_written || !has_moved ? SPILL_OK : try_marker(c, is_written, err);
}

static spill_status fail_if_lost(const sw_object_commit *c, spill_error *err)
{
    if (!c->is_lost)
        return SPILL_OK;
    return spill_fail(err, SPILL_IO,
                      "cannot commit %s: this run stalled for so long that another took over; see "
                      "whether its rows are there, and if not run it again",
                      c->folder);
}

static spill_status write_marker(sw_object_commit *c, spill_error *err)
{
    SPILL_TRY(fail_if_lost(c, err));
    bool is_written = false;
    c->is_writing_marker = true;
    c->last_beat = spill_seconds();
    spill_status status = try_marker(c, &is_written, err);
    c->is_writing_marker = false;
    c->is_lost = status == SPILL_OK && !is_written;
    return status == SPILL_OK ? fail_if_lost(c, err) : status;
}

static bool beat_is_due(const sw_object_commit *c)
{
    return *c->tag && !c->is_writing_marker && spill_seconds() - c->last_beat > BEAT_SECONDS;
}

static void keep_alive(void *commit)
{
    if (beat_is_due(commit) && write_marker(commit, &(spill_error){""}) != SPILL_OK)
        ((sw_object_commit *)commit)->last_beat =
            0; /* The next step tries again, and reports it. */
}

/* Call it before each change. */
static spill_status confirm_turn(sw_object_commit *c, spill_error *err)
{
    return beat_is_due(c) ? write_marker(c, err) : fail_if_lost(c, err);
}

static spill_status enter(sw_object_commit *c, sw_commit_phase phase, bool ends_in_success,
                          spill_error *err)
{
    c->phase = phase;
    c->ends_in_success = ends_in_success;
    return write_marker(c, err);
}

/* Removes the plan's objects of that sign, side by side. */
static spill_status remove_planned(sw_object_commit *c, char sign, spill_error *err)
{
    sw_request *running[SW_MOST_IN_FLIGHT] = {0};
    spill_status status = SPILL_OK;
    size_t started = 0;
    for (size_t at = 0, length; at < c->plan.size && status == SPILL_OK; at += length + 1) {
        const char *entry = c->plan.buffer->data + at;
        length = strnlen(entry, c->plan.size - at);
        if (*entry != sign || at + length == c->plan.size)
            continue;
        sw_request **slot = &running[started++ % SPILL_COUNT(running)];
        if (*slot)
            status = finish_unless_missing(*slot, "remove", err);
        sw_request_destroy(*slot);
        *slot = NULL;
        if (status == SPILL_OK)
            status = c->is_lost && sign == '+' ? SPILL_OK : confirm_turn(c, err);
        if (status == SPILL_OK && (status = create_request(c->storage, "DELETE", c->folder,
                                                           entry + 1, slot, err)) == SPILL_OK)
            sw_request_start(*slot);
    }
    for (size_t i = 0; i < SPILL_COUNT(running); i++) {
        if (running[i] && status == SPILL_OK)
            status = finish_unless_missing(running[i], "remove", err);
        sw_request_destroy(running[i]);
    }
    return status;
}

/* Undoes the commit or completes it, as its phase says. */
static spill_status conclude(sw_object_commit *c, spill_error *err)
{
    if (c->phase != SW_CHECKING) {
        SPILL_TRY(remove_planned(c, c->phase == SW_ADDING ? '+' : '-', err));
        SPILL_TRY(confirm_turn(c, err));
        if (c->ends_in_success)
            SPILL_TRY(send_one(c, "PUT", SW_SUCCESS, NULL, err));
    }
    SPILL_TRY(confirm_turn(c, err));
    SPILL_TRY(send_one(c, "DELETE", SW_COMMIT_PLAN, NULL, err));
    c->phase = SW_CHECKING;
    c->plan.size = 0;
    return SPILL_OK;
}

static spill_status take_over(sw_object_commit *c, const marker *dead, spill_error *err)
{
    bool has_changed = *dead->text == SW_ADDING || *dead->text == SW_REMOVING, is_written;
    c->phase = has_changed ? (sw_commit_phase)*dead->text : SW_CHECKING;
    c->ends_in_success = dead->text[1] == '1';
    memcpy(c->tag, dead->tag, sizeof c->tag);
    spill_status status = try_marker(c, &is_written, err);
    if (status != SPILL_OK || !is_written) {
        *c->tag = '\0';
        return status;
    }
    sw_request *request;
    SPILL_TRY(create_request(c->storage, "GET", c->folder, SW_COMMIT_PLAN, &request, err));
    status = finish_unless_missing(request, "read", err);
    const spill_bytes *plan = &request->answer.body;
    if (status == SPILL_OK && request->answer.code == SW_HTTP_OK && plan->size)
        status = spill_bytes_append(&c->plan, plan->buffer->data, plan->size, err);
    sw_request_destroy(request);
    SPILL_TRY(status);
    SPILL_TRY(conclude(c, err));
    return write_marker(c, err);
}

spill_status sw_object_commit_begin(sw_object_commit *c, spill_error *err)
{
    sw_client *client;
    SPILL_TRY(sw_client_of(c->storage, &client, err));
    SPILL_TRY(sw_make_mark(c->id, err));
    c->plan.budget = c->storage->budget;
    for (;;) {
        bool is_written;
        marker found = {0};
        c->phase = SW_CHECKING;
        c->last_beat = spill_seconds();
        sw_client_guard(client, keep_alive, c);
        SPILL_TRY(try_marker(c, &is_written, err));
        if (!is_written)
            SPILL_TRY(read_marker(c->storage, c->folder, &found, err));
        if (found.is_dead)
            SPILL_TRY(take_over(c, &found, err));
        if (*c->tag)
            return SPILL_OK;
        sw_client_guard(client, NULL, NULL);
        SPILL_TRY(sw_pause(c->storage, POLL_MILLISECONDS, err));
    }
}

static spill_status add_to_plan(sw_object_commit *c, const char *sign, const char *name,
                                spill_error *err)
{
    SPILL_TRY(spill_bytes_append(&c->plan, sign, 1, err));
    return spill_bytes_append(&c->plan, name, strlen(name) + 1, err);
}

spill_status sw_object_commit_remove(sw_object_commit *c, const char *name, spill_error *err)
{
    return add_to_plan(c, "-", name, err);
}

/* After a failure it still waits for those that have begun, or one could appear once it is undone.
 */
static spill_status complete_all(sw_object_commit *c, sw_upload *const *uploads, size_t count,
                                 spill_error *err)
{
    spill_status status = send_one(c, "DELETE", SW_SUCCESS, NULL, err);
    for (size_t started = 0, done = 0; done < (status == SPILL_OK ? count : started);) {
        if (status == SPILL_OK && started < count && started - done < SW_MOST_IN_FLIGHT) {
            if ((status = confirm_turn(c, err)) == SPILL_OK)
                status = sw_upload_start_completing(uploads[started], true, err);
            started += status == SPILL_OK;
            continue;
        }
        spill_error later;
        spill_status own =
            sw_upload_complete(uploads[done++], &(bool){false}, status == SPILL_OK ? err : &later);
        status = status == SPILL_OK ? own : status;
    }
    return status;
}

static spill_status fail_unfinished(const sw_object_commit *c, const char *outcome,
                                    spill_status status, spill_error *err)
{
    spill_error cause = *err;
    return spill_fail(err, status, "%.500s. %s, once any job that writes to %.300s has mended it",
                      cause.message, outcome, c->folder);
}

spill_status sw_object_commit_apply(sw_object_commit *c, sw_upload *const *uploads, size_t count,
                                    bool had_success, bool writes_success, spill_error *err)
{
    for (size_t i = 0; i < count; i++)
        SPILL_TRY(add_to_plan(c, "+", sw_upload_path(uploads[i]) + strlen(c->folder), err));
    SPILL_TRY(confirm_turn(c, err));
    SPILL_TRY(send_one(c, "PUT", SW_COMMIT_PLAN, &c->plan, err));
    spill_status status = enter(c, SW_ADDING, had_success, err);
    if (status == SPILL_OK)
        status = complete_all(c, uploads, count, err);
    if (status == SPILL_OK && (status = confirm_turn(c, err)) == SPILL_OK &&
        (status = enter(c, SW_REMOVING, writes_success, err)) != SPILL_OK)
        return fail_unfinished(c, "The table will have either all the old rows or all the new",
                               status, err);
    if (status != SPILL_OK)
        return conclude(c, &(spill_error){""}) == SPILL_OK || c->is_lost
                   ? status
                   : fail_unfinished(c, "The table will be as it was", status, err);
    status = conclude(c, err);
    return status == SPILL_OK ? status
                              : fail_unfinished(c, "The table will have the new rows", status, err);
}

void sw_object_commit_close(sw_object_commit *c)
{
    spill_error ignored; /* A marker that stays is soon taken for a dead run's. */
    if (*c->tag && c->phase == SW_CHECKING && confirm_turn(c, &ignored) == SPILL_OK) {
        *c->tag = '\0';
        c->is_lost = send_one(c, "DELETE", SW_COMMIT_MARKER, NULL, &ignored) != SPILL_OK;
    }
    if (c->storage->client)
        sw_client_guard(c->storage->client, NULL, NULL);
    spill_buffer_release(c->plan.buffer);
}

spill_status sw_await_object_commit(sw_storage *storage, const char *folder, bool is_writer,
                                    spill_error *err)
{
    marker found;
    for (;;) {
        SPILL_TRY(read_marker(storage, folder, &found, err));
        if (!found.exists || found.is_dead)
            break;
        SPILL_TRY(sw_pause(storage, POLL_MILLISECONDS, err));
    }
    if (!found.exists)
        return SPILL_OK;
    if (!is_writer)
        return spill_fail(
            err, SPILL_BAD_DATA,
            "%s may have old and new files mixed, since a run stopped while it committed; run that "
            "job again, or any other that writes there, which mends it",
            folder);
    sw_object_commit commit = {storage, .folder = folder};
    spill_status status = sw_object_commit_begin(&commit, err);
    sw_object_commit_close(&commit);
    return status;
}
