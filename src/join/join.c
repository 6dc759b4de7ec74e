#include "join/join.h"

#include "exec/slicer.h"
#include "exec/spool.h"
#include "join/merge.h"

/* A table takes at most one part in this many of the memory that can be pinned. The rest is for
 * the copy that it is made from, and then for the probe side's operators. */
enum { TABLE_PARTS = 2 };

/* A spool, and a cursor that keeps its rows. */
typedef struct {
    sw_spool spool;
    sw_cursor anchor;
} kept_rows;

typedef struct {
    sw_source source;
    sw_job *job;
    const sw_join_spec *spec;
    enum { STARTING, PROBING, GIVING_BUILD_ROWS, MERGING, ENDED } phase;
    sw_source *current; /* A prober, or NULL. */
    bool is_draining;   /* It has no more work, but its morsels may still read it. */
    kept_rows collected;

    /* Of the hash join. */
    spill_reservation memory; /* Pinned. */
    sw_join_table *table;
    sw_probe_source probes;
    sw_slicer probe_input;
    size_t build_rows_done;

    /* Of the merges. */
    size_t merges_started;
    kept_rows sorted[2]; /* Only if there are two. */
} join;

/* Takes over the stream, even on failure. */
static spill_status keep(const join *j, size_t input, sw_stream *rows, kept_rows *out,
                         spill_error *err)
{
    size_t columns = j->spec->sorts[input].columns;
    SPILL_TRY(sw_spool_open(&out->spool, j->job, rows, columns, 0, err));
    return sw_cursor_open(&out->anchor, &out->spool, 0, columns, err);
}

static void let_go(kept_rows *kept)
{
    sw_cursor_close(&kept->anchor);
    sw_spool_close(&kept->spool);
}

/* Replaces the stream. It is NULL after a failure. */
static spill_status sort_rows(const join *j, size_t input, sw_stream **rows, spill_error *err)
{
    const sw_sort_spec *spec = &j->spec->sorts[input];
    if (j->spec->is_sorted || !spec->ordering.key_count)
        return SPILL_OK;
    sw_stream *unsorted = *rows;
    *rows = NULL;
    sw_source *source;
    SPILL_TRY(sw_sort_create(j->job, unsorted, spec, &source, err));
    return sw_stream_create(j->job, source, rows, err);
}

static spill_status open_input(const join *j, size_t input, bool sorts, sw_stream **out,
                               spill_error *err)
{
    SPILL_TRY(j->spec->open_input(j->spec->user, input, j->job, out, err));
    return sorts ? sort_rows(j, input, out, err) : SPILL_OK;
}

static bool has_bounds(const join *j)
{
    return sw_order_column(&j->spec->hash.build) != SW_NO_BOUND;
}

/* Spools the build side until it ends, or outgrows the table's share. `*bytes` is then its size as
 * a table, or SIZE_MAX. */
static spill_status collect(join *j, size_t *bytes, spill_error *err)
{
    size_t input = j->spec->hashed_input, row_bytes = sw_join_table_row_bytes(&j->spec->hash);
    sw_spool *spool = &j->collected.spool;
    sw_stream *rows;
    SPILL_TRY(open_input(j, input, has_bounds(j), &rows, err));
    SPILL_TRY(keep(j, input, rows, &j->collected, err));
    for (*bytes = 0; *bytes <= spill_reservation_available(&j->memory) / TABLE_PARTS &&
                     sw_spool_end(spool) <= SW_MOST_TABLE_ROWS;) {
        spill_block *block;
        SPILL_TRY(sw_stream_next(spool->input, &block, err));
        if (!block)
            return SPILL_OK;
        *bytes += spill_max(spill_block_bytes(block), spill_block_footprint(block)) +
                  block->rows * row_bytes;
        spill_status status = sw_spool_append(spool, block, err);
        spill_block_release(block);
        SPILL_TRY(status);
    }
    *bytes = SIZE_MAX;
    return SPILL_OK;
}

static spill_status read_collected(join *j, spill_segment **list, size_t *count, spill_error *err)
{
    sw_cursor *cursor = &j->collected.anchor;
    for (size_t capacity = 0; cursor->end < sw_spool_end(cursor->spool); ++*count) {
        SPILL_TRY(spill_reserve(j->job->budget, list, &capacity, *count + 1, sizeof **list, err));
        SPILL_TRY(sw_cursor_read(cursor, cursor->end, err));
        (*list)[*count] =
            (spill_segment){spill_block_retain(cursor->block), 0, cursor->block->rows};
    }
    return SPILL_OK;
}

static spill_status make_table(join *j, size_t bytes, spill_error *err)
{
    SPILL_TRY(spill_reservation_resize(&j->memory, bytes, err));
    spill_segment *list = NULL;
    size_t count = 0;
    spill_status status = read_collected(j, &list, &count, err);
    let_go(&j->collected);
    if (status == SPILL_OK) /* Until the copy is made, the rows are there twice. */
        status = spill_reservation_resize(&j->memory, 2 * bytes, err);
    if (status == SPILL_OK)
        status = sw_join_table_create(j->job->budget, &j->spec->hash, list, count, &j->table, err);
    while (count)
        spill_block_release(list[--count].block);
    spill_free(list);
    SPILL_TRY(status);
    spill_reservation_set(&j->memory,
                          spill_block_footprint(j->table->rows) +
                              j->table->rows->rows * sw_join_table_row_bytes(&j->spec->hash));
    return sw_join_table_hash(j->job->budget, j->table, err);
}

static join *owner_of(sw_probe_source *probes)
{
    return (join *)(void *)((char *)probes - offsetof(join, probes));
}

static spill_status next_probe(sw_probe_source *probes, size_t max_rows, sw_probe *out,
                               spill_error *err)
{
    join *j = owner_of(probes);
    spill_block *block;
    SPILL_TRY(sw_slicer_next(&j->probe_input, max_rows, &block, err));
    if (block)
        *out = (sw_probe){.rows = {block, 0, block->rows}, .table = sw_join_table_retain(j->table)};
    return SPILL_OK;
}

static void end_probes(sw_probe_source *probes)
{
    sw_slicer_close(&owner_of(probes)->probe_input);
}

static spill_status start_probing(join *j, spill_error *err)
{
    const sw_probe_spec *spec = &j->spec->hash;
    j->spec->on_decision(j->spec->user, j->table->rows);
    j->phase = PROBING;
    if (!j->table->rows->rows && !(spec->probe.alone & SW_GIVES_UNMATCHED))
        return SPILL_OK;
    j->probes = (sw_probe_source){.next = next_probe, .destroy = end_probes};
    j->probe_input.budget = j->job->budget;
    SPILL_TRY(open_input(j, !j->spec->hashed_input, false, &j->probe_input.input, err));
    return sw_prober_create(j->job, spec, &j->probes, &j->current, err);
}

static spill_status give_build_rows(join *j, size_t max_rows, sw_work **out, spill_error *err)
{
    const sw_probe_spec *spec = &j->spec->hash;
    sw_pairs pairs = {.job = j->job, .spec = spec, .build_block = j->table->rows};
    size_t most = spill_min(sw_most_pairs(&pairs), max_rows), rows = j->table->rows->rows;
    SPILL_TRY(sw_pairs_open(&pairs, most, err));
    for (; j->build_rows_done < rows && pairs.count < most; j->build_rows_done++) {
        bool is_matched = j->table->matched[j->build_rows_done];
        if (spec->build.alone & (is_matched ? SW_GIVES_MATCHED : SW_GIVES_UNMATCHED))
            sw_add_pair(&pairs, is_matched ? 0 : SW_NO_ROW, j->build_rows_done);
    }
    j->phase = j->build_rows_done < rows ? GIVING_BUILD_ROWS : ENDED;
    spill_block *block;
    spill_status status = sw_block_of_pairs(&pairs, &block, err);
    sw_pairs_close(&pairs);
    return sw_work_if_filled(j->job->budget, block, status, out, err);
}

/* Takes over the streams, which are by input. The collected side is pulled first, so that its
 * operators have ended before the other side's begin. */
static spill_status start_merge(join *j, sw_stream *const *rows, spill_error *err)
{
    size_t build = j->spec->merged_input ^ j->merges_started;
    return sw_merge_join_create(j->job, &j->spec->merges[j->merges_started++], rows[!build],
                                rows[build], build == j->spec->hashed_input, &j->current, err);
}

static spill_status merge_kept_rows(join *j, spill_error *err)
{
    sw_stream *rows[2] = {0};
    spill_status status = SPILL_OK;
    for (size_t i = 0; i < 2 && status == SPILL_OK; i++) {
        status = sw_replay(&j->sorted[i].anchor, 0, INT64_MAX, false, &rows[i], err);
        if (j->merges_started)
            sw_cursor_close(&j->sorted[i].anchor);
    }
    if (status == SPILL_OK)
        return start_merge(j, rows, err);
    sw_stream_destroy(rows[0]);
    return status;
}

/* Leaves in `rows` what the caller must still destroy. */
static spill_status open_sorted(join *j, sw_stream **rows, spill_error *err)
{
    size_t first = j->spec->hashed_input;
    if (j->spec->is_sorted) {
        SPILL_TRY(open_input(j, first, false, &rows[first], err));
    } else {
        if (!j->spec->sorts[first].ordering.key_count) /* No sort will read it to its end. */
            SPILL_TRY(sw_spool_reach(&j->collected.spool, INT64_MAX, err));
        SPILL_TRY(sw_replay(&j->collected.anchor, 0, INT64_MAX, false, &rows[first], err));
        sw_cursor_close(&j->collected.anchor);
        if (!has_bounds(j))
            SPILL_TRY(sort_rows(j, first, &rows[first], err));
    }
    SPILL_TRY(open_input(j, !first, true, &rows[!first], err));
    for (size_t i = 0; j->spec->merge_count > 1 && i < 2; i++) {
        sw_stream *taken = rows[i];
        rows[i] = NULL;
        SPILL_TRY(keep(j, i, taken, &j->sorted[i], err));
    }
    return SPILL_OK;
}

static spill_status start_merging(join *j, spill_error *err)
{
    spill_reservation_close(&j->memory);
    j->spec->on_decision(j->spec->user, NULL);
    j->phase = MERGING;
    sw_stream *rows[2] = {0};
    spill_status status = open_sorted(j, rows, err);
    if (status == SPILL_OK)
        return j->spec->merge_count > 1 ? merge_kept_rows(j, err) : start_merge(j, rows, err);
    sw_stream_destroy(rows[0]);
    sw_stream_destroy(rows[1]);
    return status;
}

static spill_status start(join *j, spill_error *err)
{
    size_t bytes = SIZE_MAX;
    if (!j->spec->is_sorted)
        SPILL_TRY(collect(j, &bytes, err));
    if (bytes == SIZE_MAX)
        return start_merging(j, err);
    SPILL_TRY(make_table(j, bytes, err));
    return start_probing(j, err);
}

/* Once the prober, if any, has no more work and its morsels are done. */
static spill_status go_on(join *j, spill_error *err)
{
    if (j->phase == STARTING)
        return start(j, err);
    if (j->phase == MERGING && j->merges_started < j->spec->merge_count)
        return merge_kept_rows(j, err);
    j->phase = j->phase == PROBING && j->spec->hash.build.alone ? GIVING_BUILD_ROWS : ENDED;
    return SPILL_OK;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    join *j = (join *)source;
    while (j->phase != ENDED) {
        if (j->phase == GIVING_BUILD_ROWS)
            return give_build_rows(j, max_rows, out, err);
        if (j->current && !j->is_draining) {
            SPILL_TRY(j->current->claim(j->current, max_rows, out, err));
            j->is_draining = !*out;
            return *out ? SPILL_OK : sw_work_of_barrier(j->job->budget, out, err);
        }
        if (j->current)
            j->current->destroy(j->current);
        j->current = NULL;
        j->is_draining = false;
        SPILL_TRY(go_on(j, err));
    }
    return SPILL_OK;
}

static void destroy(sw_source *source)
{
    join *j = (join *)source;
    if (j->current)
        j->current->destroy(j->current);
    sw_slicer_close(&j->probe_input);
    let_go(&j->sorted[0]);
    let_go(&j->sorted[1]);
    let_go(&j->collected);
    sw_join_table_release(j->table);
    spill_reservation_close(&j->memory);
    spill_free(j);
}

spill_status sw_join_create(sw_job *job, const sw_join_spec *spec, sw_source **out,
                            spill_error *err)
{
    join *j = spill_alloc(job->budget, sizeof *j, err);
    if (!j)
        return SPILL_NO_MEMORY;
    *j = (join){.source = {.claim = claim, .destroy = destroy}, .job = job, .spec = spec};
    spill_reservation_open_pinned(&j->memory, job->spill);
    *out = &j->source;
    return SPILL_OK;
}
