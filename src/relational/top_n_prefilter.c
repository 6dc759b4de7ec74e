/* A row's *score* is a number that falls as its first order key rises. Each partition key has a
 * heap of its N best scores, then its number of rows. A row is dropped if its score is below them
 * all.
 *
 * Rows that survive wait on a spool, and are filtered again at the end: in a time-ordered log, each
 * row is its key's latest when it is read. If the table fills up first, the spool is emptied then,
 * and later rows are filtered only once. */
#include "relational/top_n_prefilter.h"

#include "exec/spool.h"
#include "relational/key_lookup.h"

/* A full table is tested on so many rows at a time. It is given up if more than one in KEPT_PARTS
 * survives, since the lookups then cost more than sorting the dropped rows would. */
enum { TRIAL_ROWS = 1 << 20, KEPT_PARTS = 3 };

typedef struct {
    sw_source source;
    sw_job *job;
    const sw_top_n_prefilter *spec;
    enum {
        SPOOLING,
        REPLAYING,
        FILTERING,
        DRAINING, /* The table is given up, but some blocks are still in it. */
        PASSING,
    } phase;
    bool are_scores_known; /* Those of rows from the spool. It changes only while no task runs. */
    sw_slicer input, replay;
    sw_key_lookup *lookup;
    sw_spool waiting;
    sw_cursor cursor;
    size_t tested, survivors; /* In the present trial. */
} top_n_prefilter;

static void replace_worst(uint64_t *heap, size_t size, uint64_t score)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (heap[child] >= score)
            break;
        heap[at] = heap[child];
    }
    heap[at] = score;
}

static void add_score(const sw_top_n_prefilter *spec, uint64_t *heap, uint64_t score)
{
    for (size_t i = 0; spec->is_dense && i < spec->places; i++)
        if (heap[i] == score)
            return;
    replace_worst(heap, spec->places, score);
}

static uint64_t visit(const void *user, const sw_key_batch *shared)
{
    const top_n_prefilter *t = user;
    const sw_key_batch batch = *shared;
    const sw_top_n_prefilter spec = *t->spec;
    const sw_sort_key key = spec.keys[spec.partition_keys];
    const spill_vector values = batch.block->vectors[key.column];
    bool is_new = !t->are_scores_known;
    uint64_t largest = 0;
    for (size_t i = 0; i < batch.count; i++) {
        uint64_t score = ~sw_lead_of(&key, &values, batch.rows[i]), *heap = batch.payloads[i];
        batch.results[i] = heap && score < *heap ? SW_ROW_DROPPED : 0;
        if (!heap || !is_new)
            continue;
        largest = spill_max(largest, ++heap[spec.places]);
        if (spec.places == 1)
            *heap = score > *heap ? score : *heap;
        else if (score > *heap)
            add_score(&spec, heap, score);
    }
    return largest;
}

static spill_status spool_survivors(top_n_prefilter *t, spill_error *err)
{
    for (sw_looked_up next = {.rows = 1}; next.rows;) {
        SPILL_TRY(sw_key_lookup_next(t->lookup, sw_key_lookup_is_full(t->lookup) ? NULL : &t->input,
                                     &next, err));
        spill_status status = next.kept ? sw_spool_append(&t->waiting, next.kept, err) : SPILL_OK;
        spill_block_release(next.kept);
        SPILL_TRY(status);
    }
    t->phase = REPLAYING;
    t->are_scores_known = true;
    SPILL_TRY(sw_replay(&t->cursor, 0, sw_spool_end(&t->waiting), false, &t->replay.input, err));
    sw_cursor_close(&t->cursor);
    return SPILL_OK;
}

static void note_trial(top_n_prefilter *t, const sw_looked_up *block)
{
    t->tested += block->rows;
    t->survivors += block->kept ? block->kept->rows : 0;
    if (t->tested < TRIAL_ROWS)
        return;
    t->phase = t->survivors > t->tested / KEPT_PARTS ? DRAINING : FILTERING;
    t->tested = t->survivors = 0;
}

/* Leaves `*out` NULL if no row of the block survives, or if the phase has ended. */
static spill_status filter_block(top_n_prefilter *t, spill_block **out, spill_error *err)
{
    sw_slicer *input = t->phase == REPLAYING   ? &t->replay
                       : t->phase == FILTERING ? &t->input
                                               : NULL;
    sw_looked_up next;
    SPILL_TRY(sw_key_lookup_next(t->lookup, input, &next, err));
    *out = next.kept;
    if (next.rows && t->phase == FILTERING) {
        note_trial(t, &next);
    } else if (!next.rows && t->phase == REPLAYING) {
        t->phase = FILTERING;
        t->are_scores_known = false;
    } else if (!next.rows) {
        t->phase = PASSING;
        sw_key_lookup_destroy(t->lookup);
        t->lookup = NULL;
    }
    return SPILL_OK;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    (void)max_rows; /* Only a sort follows. */
    top_n_prefilter *t = (top_n_prefilter *)source;
    if (t->phase == SPOOLING)
        SPILL_TRY(spool_survivors(t, err));
    spill_block *block = NULL;
    while (!block && t->phase != PASSING)
        SPILL_TRY(filter_block(t, &block, err));
    if (!block)
        SPILL_TRY(sw_slicer_next(&t->input, SIZE_MAX, &block, err));
    return block ? sw_work_of_block(t->job->budget, block, out, err) : SPILL_OK;
}

static void destroy(sw_source *source)
{
    top_n_prefilter *t = (top_n_prefilter *)source;
    sw_key_lookup_destroy(t->lookup);
    sw_slicer_close(&t->replay);
    sw_cursor_close(&t->cursor);
    sw_spool_close(&t->waiting);
    sw_slicer_close(&t->input);
    spill_free(t);
}

spill_status sw_top_n_prefilter_create(sw_job *job, sw_stream *input,
                                       const sw_top_n_prefilter *prefilter, sw_source **out,
                                       spill_error *err)
{
    SW_ASSERT(prefilter->places &&
              prefilter->places <= (prefilter->is_dense ? SW_MOST_DENSE_PLACES : SW_MOST_PLACES));
    top_n_prefilter *t = spill_alloc(job->budget, sizeof *t, err);
    if (!t) {
        sw_stream_destroy(input);
        return SPILL_NO_MEMORY;
    }
    *t = (top_n_prefilter){.source = {.claim = claim, .destroy = destroy},
                           .job = job,
                           .spec = prefilter,
                           .input = {.budget = job->budget, .input = input},
                           .replay.budget = job->budget};
    /* The sort that follows pins nothing until this table is gone, so it needs no share. */
    sw_lookup_options options = {.keys = prefilter->keys,
                                 .key_count = prefilter->partition_keys,
                                 .payload_words = prefilter->places + 1,
                                 .visit = visit,
                                 .user = t,
                                 .most_useful = SW_MOST_KEYS_WORTH_FINDING,
                                 .takes_all_memory = true,
                                 .may_index = true};
    spill_status status = sw_key_lookup_create(job, options, &t->lookup, err);
    if (status == SPILL_OK)
        status = sw_spool_open_buffer(&t->waiting, &t->cursor, job, prefilter->columns, err);
    return sw_source_if_opened(&t->source, status, out);
}
