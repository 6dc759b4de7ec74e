/* The names that count begin with a version of 20 digits, and go on with one of:
 *
 *   .json                                      a commit
 *   .checkpoint.parquet                        a checkpoint in one file
 *   .checkpoint.0000000002.0000000003.parquet  the second of a checkpoint's three parts
 *   .checkpoint.UUID.json or .parquet          a V2 checkpoint
 *
 * Checksums and compacted commits only repeat what those hold. */
#include "delta/listing.h"

#include "column/order.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { VERSION_DIGITS = 20, PART_DIGITS = 10, UUID_LENGTH = 36, NANOS_PER_MILLI = 1000000 };

sw_path dl_log_path(const dl_source *source, const char *name)
{
    return sw_join(sw_join(source->root, DL_LOG_FOLDER).text, name);
}

sw_path dl_commit_path(const dl_source *source, int64_t version)
{
    char name[VERSION_DIGITS + sizeof ".json"];
    snprintf(name, sizeof name, "%020" PRId64 ".json", version);
    return dl_log_path(source, name);
}

/* Takes exactly so many digits, and the dot after them. */
static bool take_number(const char **at, size_t digits, uint64_t *out)
{
    if (strspn(*at, "0123456789") != digits || (*at)[digits] != '.')
        return false;
    *out = strtoull(*at, NULL, 10);
    *at += digits + 1;
    return *out < INT64_MAX;
}

/* `at` is what follows ".checkpoint." */
static bool parse_checkpoint(const char *at, dl_checkpoint_file *out)
{
    out->part = out->parts = 1;
    if (strspn(at, "0123456789abcdefABCDEF-") == UUID_LENGTH)
        return strcmp(at + UUID_LENGTH, ".json") == 0 || strcmp(at + UUID_LENGTH, ".parquet") == 0;
    if (sw_is_digit(*at) &&
        !(take_number(&at, PART_DIGITS, &out->part) && take_number(&at, PART_DIGITS, &out->parts)))
        return false;
    return strcmp(at, "parquet") == 0 && out->part >= 1 && out->part <= out->parts;
}

static spill_status note_name(void *user, const char *name, const sw_entry *entry, spill_error *err)
{
    dl_listing *self = user;
    spill_budget *budget = self->names.budget;
    const char *at = name;
    uint64_t version, size = entry ? entry->size : DL_UNKNOWN_SIZE;
    if (!take_number(&at, VERSION_DIGITS, &version))
        return SPILL_OK;
    if (strcmp(at, "json") == 0) {
        SPILL_TRY(spill_reserve(budget, &self->commits, &self->commit_capacity,
                                self->commit_count + 1, sizeof *self->commits, err));
        self->commits[self->commit_count++] =
            (dl_commit){.version = (int64_t)version,
                        .size = size,
                        .modified = entry ? entry->modified / NANOS_PER_MILLI : 0};
        return SPILL_OK;
    }
    dl_checkpoint_file file = {.version = (int64_t)version, .size = size};
    if (strncmp(at, "checkpoint.", strlen("checkpoint.")) != 0 ||
        !parse_checkpoint(at + strlen("checkpoint."), &file))
        return SPILL_OK;
    if (!(file.name = sw_arena_text(&self->names, name, strlen(name), err)))
        return SPILL_NO_MEMORY;
    SPILL_TRY(spill_reserve(budget, &self->checkpoints, &self->checkpoint_capacity,
                            self->checkpoint_count + 1, sizeof file, err));
    self->checkpoints[self->checkpoint_count++] = file;
    return SPILL_OK;
}

static int compare_commits(const void *a, const void *b)
{
    return SW_COMPARE(((const dl_commit *)a)->version, ((const dl_commit *)b)->version);
}

/* The parts of one checkpoint end up side by side, and in order. */
static int compare_checkpoints(const void *left, const void *right)
{
    const dl_checkpoint_file *a = left, *b = right;
    return a->version != b->version ? SW_COMPARE(a->version, b->version)
           : a->parts != b->parts   ? SW_COMPARE(a->parts, b->parts)
                                    : strcmp(a->name, b->name);
}

spill_status dl_listing_open(spill_budget *budget, const dl_source *source, dl_listing *out,
                             spill_error *err)
{
    *out = (dl_listing){.source = source, .names.budget = budget};
    SPILL_TRY(sw_list(source->options.reading.storage, sw_join(source->root, DL_LOG_FOLDER).text,
                      note_name, out, err));
    if (out->commit_count)
        qsort(out->commits, out->commit_count, sizeof *out->commits, compare_commits);
    if (out->checkpoint_count)
        qsort(out->checkpoints, out->checkpoint_count, sizeof *out->checkpoints,
              compare_checkpoints);
    return SPILL_OK;
}

void dl_listing_close(dl_listing *listing)
{
    spill_free(listing->commits);
    spill_free(listing->checkpoints);
    sw_arena_clear(&listing->names);
}

spill_status dl_stat_commit(const dl_source *source, dl_commit *commit, spill_error *err)
{
    if (commit->size != DL_UNKNOWN_SIZE)
        return SPILL_OK;
    sw_path path = dl_commit_path(source, commit->version);
    sw_entry entry;
    SPILL_TRY(sw_stat(source->options.reading.storage, path.text, &entry, err));
    if (!entry.kind)
        return sw_fail_replaced(path.text, err);
    commit->size = entry.size;
    commit->modified = entry.modified / NANOS_PER_MILLI;
    return SPILL_OK;
}

/* Whether the file at `last` ends a checkpoint that has all its parts, none of them empty. */
static spill_status is_complete(dl_listing *self, size_t last, bool *out, spill_error *err)
{
    dl_checkpoint_file *end = &self->checkpoints[last];
    *out = end->parts <= last + 1;
    for (size_t back = 0; *out && back < end->parts; back++) {
        dl_checkpoint_file *file = end - back;
        if (file->size == DL_UNKNOWN_SIZE) {
            sw_entry entry;
            SPILL_TRY(sw_stat(self->source->options.reading.storage,
                              dl_log_path(self->source, file->name).text, &entry, err));
            file->size = entry.size;
        }
        *out = file->version == end->version && file->parts == end->parts &&
               file->part == end->parts - back && file->size > 0;
    }
    return SPILL_OK;
}

/* Finds the last complete one up to a version. */
static spill_status find_checkpoint(dl_listing *self, int64_t version, dl_segment *out,
                                    spill_error *err)
{
    *out = (dl_segment){.version = -1};
    for (size_t i = self->checkpoint_count; i-- > 0 && !out->parts;) {
        const dl_checkpoint_file *last = &self->checkpoints[i];
        bool is_usable = false;
        if (last->version <= version)
            SPILL_TRY(is_complete(self, i, &is_usable, err));
        if (is_usable)
            *out = (dl_segment){.version = last->version,
                                .checkpoint = last + 1 - last->parts,
                                .parts = last->parts};
    }
    return SPILL_OK;
}

static spill_status fail_gap(const dl_listing *self, int64_t wanted, int64_t missing,
                             spill_error *err)
{
    return spill_fail(err, SPILL_BAD_DATA,
                      "version %" PRId64 " of the Delta Lake table %s cannot be read, since %s is "
                      "missing and no checkpoint replaces it; if the log was cleaned up, read a "
                      "later version, and otherwise restore that file",
                      wanted, self->source->root, dl_commit_path(self->source, missing).text);
}

spill_status dl_find_segment(dl_listing *self, int64_t version, dl_segment *out, spill_error *err)
{
    SPILL_TRY(find_checkpoint(self, INT64_MAX, out, err));
    int64_t latest = out->version;
    if (self->commit_count && self->commits[self->commit_count - 1].version > latest)
        latest = self->commits[self->commit_count - 1].version;
    if (latest < 0)
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s has a " DL_LOG_FOLDER
                          " without commits, so it is no Delta Lake table "
                          "yet; wait for its writer, or restore the log",
                          self->source->root);
    if (version > latest)
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s has no version %" PRId64 "; choose one up to %" PRId64 ", its latest",
                          self->source->root, version, latest);
    version = version == DL_LATEST ? latest : version;
    SPILL_TRY(find_checkpoint(self, version, out, err));
    size_t first = 0;
    while (first < self->commit_count && self->commits[first].version <= out->version)
        first++;
    out->commits = self->commits + first;
    for (; out->version < version; out->version++, out->commit_count++)
        if (first + out->commit_count == self->commit_count ||
            out->commits[out->commit_count].version != out->version + 1)
            return fail_gap(self, version, out->version + 1, err);
    return SPILL_OK;
}
