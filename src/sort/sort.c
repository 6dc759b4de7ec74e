#include "sort/sort.h"

#include "sort/chunker.h"
#include "sort/compaction.h"
#include "sort/run_writer.h"

/* With a limit, chunks are merged in memory so that only the best rows stay. That copies those
 * rows, so it waits until they are a small part of all, and until there are enough chunks to be
 * worth it. */
enum { PRUNED_PARTS = 4, CHUNKS_TO_PRUNE = 32 };

/* A merge compacts its chunks once it has handed on one part in this many, and a morsel at least.
 * Sooner would copy the same rows too often. */
enum { CONSUMED_PARTS = 4 };

/* A merge that spills chunks frees at least one part in this many of the job's limit, which bounds
 * the number of runs that it adds. */
enum { LEAST_SPILLED_PARTS = 8 };

/* What a run's reads can put to use, in requests: its buffers, and as much for decoding ahead. */
enum { READ_AHEAD_REQUESTS = 2 * SPILL_READ_BUFFERS };

typedef struct {
    sw_source source;
    sw_job *job;
    sw_profile *profile;
    const sw_sort_spec *spec;
    sw_stream *input; /* Of chunks. NULL once it has ended. */
    sw_source *merge; /* The final one. It takes over all the runs. */

    sw_sorted_run *runs; /* In input order: those on disk, then the chunks. */
    size_t count, capacity, on_disk;
    uint64_t chunk_rows;
    spill_reservation chunks;  /* Here or in the merge. */
    spill_reservation reading; /* Pinned, for reading runs from disk. */
    uint64_t merged_rows;      /* Of the final merge. */
} sorter;

static size_t memory_of(const sw_sorted_run *runs, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += runs[i].memory;
    return total;
}

static uint64_t rows_of(const sw_sorted_run *runs, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += runs[i].rows;
    return total;
}

static size_t merge_share(const sorter *s)
{
    return spill_reservation_share(&s->reading);
}

/* What a merge should get for these runs on disk: their needs, and reading ahead if `room` allows.
 */
static size_t reading_memory(const sorter *s, const sw_sorted_run *runs, size_t count, size_t room)
{
    size_t needed = memory_of(runs, count);
    size_t useful = needed + count * READ_AHEAD_REQUESTS * s->job->sizes.io_bytes;
    return spill_clamp(room, needed, useful);
}

/* Replaces `count` neighbours with one run on disk. Only neighbours merge, so ties hold. */
static spill_status merge_to_disk(sorter *s, size_t first, size_t count, size_t memory,
                                  spill_error *err)
{
    sw_run_format format = {
        .record_bytes = sw_record_bytes(s->job, s->spec->columns, s->on_disk, merge_share(s)),
        .plain_widths = s->spec->plain_widths};
    sw_ordering ordering = s->spec->ordering;
    ordering.borrows_strings = true;
    sw_source *merge;
    SPILL_TRY(sw_merge_create(s->job, &ordering, s->runs + first, count, memory, &merge, err));
    SPILL_TRY(sw_write_run(s->job, merge, &format, &s->runs[first], err));
    s->count -= count - 1;
    memmove(s->runs + first + 1, s->runs + first + count, (s->count - first - 1) * sizeof *s->runs);
    return SPILL_OK;
}

/* Merges the oldest chunks, as many as hold `bytes`, into a run on disk. */
static spill_status spill_chunks(sorter *s, size_t bytes, spill_error *err)
{
    size_t count = 0, freed = 0;
    while (s->on_disk + count < s->count && freed < bytes)
        freed += s->runs[s->on_disk + count++].memory;
    if (!count)
        return SPILL_OK;
    SPILL_TRY(merge_to_disk(s, s->on_disk, count, 0, err));
    s->on_disk++;
    s->chunk_rows = rows_of(s->runs + s->on_disk, s->count - s->on_disk);
    spill_reservation_set(&s->chunks, s->chunks.held - freed);
    return SPILL_OK;
}

/* Takes over the block, even on failure. */
static spill_status hold_chunk(sorter *s, spill_block *block, spill_error *err)
{
    if (spill_reserve(s->job->budget, &s->runs, &s->capacity, s->count + 1, sizeof *s->runs, err) !=
        SPILL_OK) {
        spill_block_release(block);
        return SPILL_NO_MEMORY;
    }
    sw_sorted_run chunk = s->runs[s->count++] = sw_chunk_of(block);
    s->chunk_rows += chunk.rows;
    spill_reservation_set(&s->chunks, s->chunks.held + chunk.memory);
    return SPILL_OK;
}

/* Adds the stream's next block as a chunk; `*added` is false at its end. */
static spill_status add_chunk(sorter *s, sw_stream *from, bool *added, spill_error *err)
{
    spill_block *block;
    SPILL_TRY(sw_stream_next(from, &block, err)); /* The sort may be shrunk meanwhile. */
    *added = block != NULL;
    return block ? hold_chunk(s, block, err) : SPILL_OK;
}

static bool can_prune(const sorter *s)
{
    return s->chunk_rows && s->chunk_rows / PRUNED_PARTS >= s->spec->ordering.limit;
}

static spill_status prune_chunks(sorter *s, spill_error *err)
{
    sw_source *merge;
    sw_stream *best;
    SPILL_TRY(sw_merge_create(s->job, &s->spec->ordering, s->runs + s->on_disk,
                              s->count - s->on_disk, 0, &merge, err));
    s->count = s->on_disk;
    s->chunk_rows = 0;
    spill_reservation_set(&s->chunks, 0);
    SPILL_TRY(sw_stream_create(s->job, merge, &best, err));
    spill_status status = SPILL_OK;
    for (bool added = true; added && status == SPILL_OK;)
        status = add_chunk(s, best, &added, err);
    sw_stream_destroy(best);
    return status;
}

/* Memory is short by now, so only a morsel of best rows can be copied. Otherwise every chunk goes,
 * since longer runs are cheaper to merge. */
static spill_status shrink_while_filling(sorter *s, size_t target, spill_error *err)
{
    if (can_prune(s) &&
        s->chunks.held / s->chunk_rows * s->spec->ordering.limit <= s->job->sizes.morsel_bytes)
        SPILL_TRY(prune_chunks(s, err));
    return s->chunks.held > target ? spill_chunks(s, SIZE_MAX, err) : SPILL_OK;
}

/* Takes the unread rows of the chunks out of the merge, copies them or spills the oldest, and puts
 * them back. */
static spill_status shrink_while_merging(sorter *s, size_t target, spill_error *err)
{
    size_t held = s->chunks.held, unread = spill_min(sw_merge_unread_bytes(s->merge), held);
    size_t worthwhile = spill_max(held / CONSUMED_PARTS, s->job->sizes.morsel_bytes);
    bool compacts = held - unread > worthwhile && unread <= target;
    if (!compacts && held <= target)
        return SPILL_OK;
    SW_ASSERT(!s->count && !s->on_disk);
    SPILL_TRY(sw_merge_take_chunks(s->merge, s->runs, &s->count, err));
    size_t least = s->job->spill->memory.limit / LEAST_SPILLED_PARTS;
    SPILL_TRY(compacts ? sw_compact_chunks(s->job, s->runs, s->count, err)
                       : spill_chunks(s, spill_max(held - target, least), err));
    size_t room = merge_share(s) - spill_min(s->reading.held, merge_share(s));
    size_t memory = reading_memory(s, s->runs, s->on_disk, room);
    spill_reservation_set(&s->reading, s->reading.held + memory);
    s->job->counters.merge_passes += s->on_disk && s->reading.held == memory;
    sw_merge_add(s->merge, s->runs, s->count, memory);
    s->count = s->on_disk = 0;
    spill_reservation_set(&s->chunks, sw_merge_chunk_bytes(s->merge));
    return SPILL_OK;
}

static spill_status shrink(void *holder, size_t target, spill_error *err)
{
    sorter *s = holder;
    sw_profile *asker = sw_job_enter(s->job, s->profile);
    spill_status status =
        s->merge ? shrink_while_merging(s, target, err) : shrink_while_filling(s, target, err);
    sw_job_enter(s->job, asker);
    return status;
}

static spill_status take_input(sorter *s, spill_error *err)
{
    const spill_memory_manager *memory = &s->job->spill->memory;
    for (bool added = true; added;) {
        SPILL_TRY(add_chunk(s, s->input, &added, err));
        SPILL_TRY(spill_context_poll(s->job->spill, err)); /* A shrink may have failed. */
        /* Pruning must come while there is still room for the rows that it copies. */
        bool is_last_chance =
            memory->shrinkable + memory->pinned + s->chunks.held / PRUNED_PARTS > memory->limit;
        if (can_prune(s) && (s->count - s->on_disk >= CHUNKS_TO_PRUNE || is_last_chance))
            SPILL_TRY(prune_chunks(s, err));
        SPILL_TRY(spill_reclaim(s->job->spill, err));
    }
    sw_stream_destroy(s->input);
    s->input = NULL;
    return SPILL_OK;
}

static bool fits_final_merge(const sorter *s)
{
    return s->on_disk <= 2 || memory_of(s->runs, s->on_disk) <= merge_share(s);
}

/* Merges groups of runs from the front, and stops as soon as the rest can go in the final merge. */
static spill_status merge_pass(sorter *s, spill_error *err)
{
    SW_ASSERT(s->count == s->on_disk);
    size_t share = merge_share(s);
    s->job->counters.merge_passes++;
    s->job->phase = (sw_phase){.name = "merging runs", .total = rows_of(s->runs, s->count)};
    for (size_t first = 0; first + 1 < s->count && !fits_final_merge(s); first++) {
        size_t excess = memory_of(s->runs, s->count) - share + s->runs[first].memory;
        size_t count = 2, needed = memory_of(s->runs + first, count);
        while (first + count < s->count && needed < excess &&
               needed + s->runs[first + count].memory <= share)
            needed += s->runs[first + count++].memory;
        size_t memory = reading_memory(s, s->runs + first, count, share);
        SPILL_TRY(spill_reservation_resize(&s->reading, memory, err));
        s->on_disk -= count - 1;
        SPILL_TRY(merge_to_disk(s, first, count, memory, err));
        s->job->phase.rows = s->job->phase.done += s->runs[first].rows;
        share = merge_share(s); /* Shrinking another sort may have pinned more. */
    }
    return SPILL_OK;
}

static spill_status start_final_merge(sorter *s, spill_error *err)
{
    sw_job *job = s->job;
    /* Chunks that stay may have to become runs later, so they stay only if there is room for more.
     */
    if (memory_of(s->runs, s->on_disk) > merge_share(s) / 2)
        SPILL_TRY(spill_chunks(s, SIZE_MAX, err));
    while (!fits_final_merge(s))
        SPILL_TRY(merge_pass(s, err));
    job->counters.sorts += s->count > 0;
    job->counters.merge_passes += s->on_disk > 0;
    s->merged_rows = rows_of(s->runs, s->count);
    job->phase = (sw_phase){.name = "merging", .total = s->merged_rows};
    size_t memory = reading_memory(s, s->runs, s->on_disk, merge_share(s));
    SPILL_TRY(sw_merge_create(job, &s->spec->ordering, s->runs, s->count, memory, &s->merge, err));
    s->count = s->on_disk = 0;
    return spill_reservation_resize(&s->reading, memory, err);
}

static spill_status claim_slice(sorter *s, size_t max_rows, sw_work **out, spill_error *err)
{
    if (!s->merge) {
        SPILL_TRY(take_input(s, err));
        SPILL_TRY(start_final_merge(s, err));
    }
    SPILL_TRY(s->merge->claim(s->merge, max_rows, out, err));
    uint64_t done = sw_merge_rows_done(s->merge);
    if (*out)
        sw_job_set_phase(
            s->job,
            (sw_phase){.name = "merging", .rows = done, .done = done, .total = s->merged_rows});
    return SPILL_OK;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    sorter *s = (sorter *)source;
    spill_status status = claim_slice(s, max_rows, out, err);
    /* A sort that has failed or ended must not be shrunk, so it reports that it holds nothing. */
    spill_reservation_set(&s->chunks,
                          status == SPILL_OK && *out ? sw_merge_chunk_bytes(s->merge) : 0);
    return status;
}

static void destroy(sw_source *source)
{
    sorter *s = (sorter *)source;
    sw_stream_destroy(s->input);
    if (s->merge)
        s->merge->destroy(s->merge);
    for (size_t i = 0; i < s->count; i++)
        sw_sorted_run_clear(&s->runs[i]);
    spill_reservation_close(&s->chunks);
    spill_reservation_close(&s->reading);
    spill_free(s->runs);
    spill_free(s);
}

spill_status sw_sort_of_chunks(sw_job *job, spill_block *first, sw_stream *chunks,
                               const sw_sort_spec *spec, sw_source **out, spill_error *err)
{
    sorter *s = spill_alloc(job->budget, sizeof *s, err);
    if (!s) {
        spill_block_release(first);
        sw_stream_destroy(chunks);
        return SPILL_NO_MEMORY;
    }
    *s = (sorter){.source = {.claim = claim, .destroy = destroy},
                  .job = job,
                  .profile = job->profile,
                  .spec = spec,
                  .input = chunks};
    spill_reservation_open(&s->chunks, job->spill, shrink, s);
    spill_reservation_open_pinned(&s->reading, job->spill);
    return sw_source_if_opened(&s->source, first ? hold_chunk(s, first, err) : SPILL_OK, out);
}

spill_status sw_sort_create(sw_job *job, sw_stream *input, const sw_sort_spec *spec,
                            sw_source **out, spill_error *err)
{
    sw_stream *chunks;
    SPILL_TRY(sw_chunker_create(job, input, &spec->ordering, spec->columns, &chunks, err));
    return sw_sort_of_chunks(job, NULL, chunks, spec, out, err);
}
