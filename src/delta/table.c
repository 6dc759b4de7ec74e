/* Opening a table. */
#include "delta/table.h"

#include "delta/history.h"

#include <inttypes.h>
#include <stdio.h>

/* The log is replayed before the query is planned, on the driver alone. Of the memory that is free
 * then, the sorts and the Parquet reader each take one part in so many. */
enum { SORT_PARTS = 3, READER_PARTS = 8 };
#define MORSEL_BYTES (256 * SPILL_KIB)
#define IO_BYTES (64 * SPILL_KIB)
enum { BLOCK_ROWS = 1024 };

spill_status sw_is_delta_table(sw_storage *storage, const char *path, bool *out, spill_error *err)
{
    *out = false;
    bool has_folders =
        *path && strcmp(path, "-") != 0 && strncmp(path, "https:", strlen("https:")) != 0;
    return has_folders ? sw_holds(storage, path, DL_LOG_FOLDER "/", out, err) : SPILL_OK;
}

static spill_status open_job(spill_budget *budget, spill_options options, sw_job *out,
                             spill_error *err)
{
    size_t left = spill_budget_limit(budget) - spill_budget_used(budget);
    *out = (sw_job){.budget = budget,
                    .sizes = {.threads = 1,
                              .depth = 1,
                              .morsel_bytes = MORSEL_BYTES,
                              .block_rows = BLOCK_ROWS,
                              .io_bytes = IO_BYTES,
                              .operator_memory = left / SORT_PARTS,
                              .reading = left / READER_PARTS}};
    options.threads = 1;
    options.reservation_limit = out->sizes.operator_memory;
    return spill_context_create(budget, &options, &out->spill, err);
}

static spill_status load(sw_arena *arena, dl_table *self, dl_listing *listing, sw_job *job,
                         spill_error *err)
{
    sw_as_of as_of = self->source.options.as_of;
    SW_ASSERT(as_of.kind != SW_AS_OF_VERSION || as_of.value >= 0);
    int64_t version = as_of.kind == SW_AS_OF_VERSION ? as_of.value : DL_LATEST;
    SPILL_TRY(open_job(arena->budget, self->source.options.spilling, job, err));
    if (as_of.kind == SW_AS_OF_TIMESTAMP)
        SPILL_TRY(dl_version_at(listing, job, as_of.value, &version, err));
    dl_segment segment;
    SPILL_TRY(dl_find_segment(listing, version, &segment, err));
    return dl_replay(arena, &self->source, job, &segment, &self->snapshot, err);
}

static void destroy(sw_table *table)
{
    dl_records_close(&((dl_table *)table)->snapshot.files.adds);
}

static spill_status describe(sw_arena *arena, dl_table *self, const char *path, spill_error *err)
{
    const dl_schema *schema = &self->snapshot.schema;
    size_t size = strlen(path) + sizeof " at version 9223372036854775807";
    char *description = sw_arena_bytes(arena, size, err);
    if (!description)
        return SPILL_NO_MEMORY;
    snprintf(description, size, "%s at version %" PRId64, path, self->snapshot.version);
    schema->columns[schema->count] = (sw_column){"input_file_name()", sw_type_of(SW_VARCHAR)};
    self->table = (sw_table){.description = description,
                             .columns = schema->columns,
                             .column_count = schema->count + 1,
                             .has_file_names = true,
                             .memory_request = pq_memory_request(),
                             .stored_bytes = self->snapshot.files.bytes,
                             .scan = dl_scan,
                             .measure = dl_measure,
                             .destroy = destroy};
    return SPILL_OK;
}

spill_status sw_delta_open(sw_arena *arena, const char *path, const sw_delta_options *options,
                           sw_table **out, spill_error *err)
{
    *out = NULL;
    dl_table *self = SW_NEW(arena, dl_table, 1, err);
    if (!self)
        return SPILL_NO_MEMORY;
    self->source = (dl_source){path, *options};
    self->source.options.reading.has_stored_types = true;
    dl_listing listing;
    sw_job job = {0};
    spill_status status = dl_listing_open(arena->budget, &self->source, &listing, err);
    if (status == SPILL_OK)
        status = load(arena, self, &listing, &job, err);
    spill_context_destroy(job.spill);
    dl_listing_close(&listing);
    if (status == SPILL_OK)
        status = describe(arena, self, path, err);
    if (status == SPILL_OK)
        *out = &self->table;
    else
        destroy(&self->table);
    return status;
}
