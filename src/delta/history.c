/* A commit's time is when its file was modified, or a millisecond after the commit before it if
 * that is later. From the version at which a table turns on in-commit timestamps, each commit holds
 * its own time instead, and those ascend. */
#include "delta/history.h"

#include "column/calendar.h"
#include "column/print.h"
#include "delta/log_file.h"
#include "delta/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>

/* The commit that a search ends at, and its time in milliseconds. */
typedef struct {
    size_t index;
    int64_t time;
} found_commit;

static spill_status own_time_of(dl_listing *listing, size_t index, int64_t *out, spill_error *err)
{
    dl_commit *commit = &listing->commits[index];
    SPILL_TRY(dl_stat_commit(listing->source, commit, err));
    return dl_read_commit_time(listing->source,
                               dl_commit_path(listing->source, commit->version).text, commit->size,
                               out, err);
}

/* The index of the first commit whose own time counts; the number of commits if there is none. */
static spill_status find_first_timed(dl_listing *listing, sw_job *job, sw_arena *arena, size_t *out,
                                     spill_error *err)
{
    int64_t time;
    *out = listing->commit_count;
    SPILL_TRY(own_time_of(listing, listing->commit_count - 1, &time, err));
    if (time < 0)
        return SPILL_OK;
    dl_segment latest;
    sw_text configuration, enabled, since;
    SPILL_TRY(dl_find_segment(listing, DL_LATEST, &latest, err));
    SPILL_TRY(dl_read_configuration(arena, listing->source, job, &latest, &configuration, err));
    SPILL_TRY(dl_look_up(arena, configuration, "delta.enableInCommitTimestamps", &enabled, err));
    SPILL_TRY(
        dl_look_up(arena, configuration, "delta.inCommitTimestampEnablementVersion", &since, err));
    int64_t version = since.at ? strtoll(since.at, NULL, 10) : 0;
    while (enabled.at && sw_text_is(enabled, "true") && *out &&
           listing->commits[*out - 1].version >= version)
        --*out;
    return SPILL_OK;
}

/* Both searches give the last commit up to the time, or else the first that they were given. */

static spill_status search_files(dl_listing *listing, size_t end, int64_t time, found_commit *out,
                                 spill_error *err)
{
    for (size_t i = 0; i < end; i++) {
        SPILL_TRY(dl_stat_commit(listing->source, &listing->commits[i], err));
        int64_t own = listing->commits[i].modified;
        own = i && own <= out->time ? out->time + 1 : own;
        if (i && own > time)
            break;
        *out = (found_commit){i, own};
    }
    return SPILL_OK;
}

static spill_status search_timed(dl_listing *listing, size_t first, int64_t time, found_commit *out,
                                 spill_error *err)
{
    for (size_t low = first, high = listing->commit_count; low < high;) {
        size_t middle = (low + high) / 2;
        int64_t own;
        SPILL_TRY(own_time_of(listing, middle, &own, err));
        if (own < 0)
            return dl_fail_damaged(
                dl_commit_path(listing->source, listing->commits[middle].version).text, err,
                "it lacks its inCommitTimestamp");
        if (own <= time || middle == first)
            *out = (found_commit){middle, own};
        if (own <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return SPILL_OK;
}

static spill_status fail_outside(const dl_listing *listing, found_commit nearest, bool is_late,
                                 spill_error *err)
{
    char time[SW_MAX_PRINTED + 1];
    *sw_print_timestamp(time, sw_saturate((spill_int128)nearest.time * SW_MICROS_PER_MILLI)) = '\0';
    return spill_fail(err, SPILL_BAD_CALL,
                      "the timestamp is %s commit in the log of %s, which was made at %s UTC; "
                      "choose %s one, or write VERSION AS OF %" PRId64,
                      is_late ? "after the latest" : "before the first", listing->source->root,
                      time, is_late ? "an earlier" : "a later",
                      listing->commits[nearest.index].version);
}

spill_status dl_version_at(dl_listing *listing, sw_job *job, int64_t instant, int64_t *out,
                           spill_error *err)
{
    if (!listing->commit_count)
        return spill_fail(err, SPILL_BAD_DATA,
                          "the log of %s has no commit to tell the time by; use VERSION AS OF",
                          listing->source->root);
    sw_arena arena = {.budget = job->budget};
    size_t first_timed;
    spill_status status = find_first_timed(listing, job, &arena, &first_timed, err);
    sw_arena_clear(&arena);
    SPILL_TRY(status);
    int64_t time = sw_floor_divide(instant, SW_MICROS_PER_MILLI);
    found_commit found = {.time = INT64_MAX};
    SPILL_TRY(search_timed(listing, first_timed, time, &found, err));
    if (found.time > time)
        SPILL_TRY(search_files(listing, first_timed, time, &found, err));
    if (found.time > time || (found.time < time && found.index + 1 == listing->commit_count))
        return fail_outside(listing, found, found.time < time, err);
    *out = listing->commits[found.index].version;
    return SPILL_OK;
}
