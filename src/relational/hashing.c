/* A key's payload is its number of rows, then each call's state. The rows that will be output wait
 * on a spool, each with its key's id: its number, above its partition. */
#include "relational/hashing.h"

#include "exec/spool.h"
#include "relational/key_lookup.h"

/* Once the table outgrows the cache, sorting is faster. */
#define MOST_TABLE_BYTES (64 * SPILL_MIB)
enum { MOST_USEFUL_KEYS = 1 << 19 };

struct sw_hash_aggregation {
    sw_source diverting, rejoining;
    size_t references;
    sw_job *job;
    const sw_hashing *spec;
    sw_slicer input;
    sw_stream *sorted;
    sw_key_lookup *lookup; /* NULL once the results are made. */
    unsigned partition_bits;
    sw_spool waiting;
    sw_cursor cursor;
    int64_t replayed;
    spill_block *results; /* A row for each key, partition after partition. */
    uint32_t first_results[SW_MOST_PARTITIONS];
    spill_reservation results_memory;
};

typedef struct {
    sw_work work;
    const sw_hash_aggregation *owner;
    spill_segment rows;
} replay;

bool sw_can_hash(const sw_window_call *call)
{
    const sw_frame *frame = &call->frame;
    return !call->order_keys && !call->is_distinct && call->sides == SW_NONE && !frame->exclusion &&
           frame->start.kind == SW_UNBOUNDED && frame->end.kind == SW_UNBOUNDED &&
           (call->function == &sw_count_rows ||
            (call->aggregate && !call->aggregate->holds_string));
}

static size_t state_words(const sw_window_call *call)
{
    if (call->argument == SW_NONE) /* It counts rows. */
        return 0;
    return (call->aggregate->state_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* The rows' values of a column, in `room`. */
static spill_vector values_of(const spill_vector *column, const uint32_t *rows, size_t count,
                              spill_int128 *room, uint8_t *nulls)
{
    if (rows[count - 1] - *rows == count - 1)
        return spill_vector_view(column, *rows);
    spill_vector values = {
        .kind = column->kind, .wides = room, .nulls = column->nulls ? nulls : NULL};
    if (column->kind >= SPILL_INT128)
        for (size_t i = 0; i < count; i++)
            values.wides[i] = column->wides[rows[i]];
    else
        for (size_t i = 0; i < count; i++)
            values.ints[i] = column->ints[rows[i]];
    for (size_t i = 0; values.nulls && i < count; i++)
        nulls[i] = column->nulls[rows[i]];
    return values;
}

static void add_rows(const sw_grouping *spec, const spill_block *block, const uint32_t *rows,
                     uint64_t *const *payloads, size_t count)
{
    spill_int128 room[SW_KEY_BATCH];
    uint8_t nulls[SW_KEY_BATCH];
    for (size_t c = 0, offset = 1; c < spec->call_count; offset += state_words(&spec->calls[c++])) {
        const sw_window_call *call = &spec->calls[c];
        if (call->argument == SW_NONE)
            continue;
        spill_vector values = values_of(&block->vectors[call->argument], rows, count, room, nulls);
        call->aggregate->scatter(call->aggregate, payloads, offset, &values, count);
    }
}

static void add_partial(const sw_grouping *spec, uint64_t *payload, const uint64_t *partial)
{
    for (size_t c = 0, offset = 1; c < spec->call_count; offset += state_words(&spec->calls[c++])) {
        const sw_aggregate *aggregate = spec->calls[c].aggregate;
        if (spec->calls[c].argument == SW_NONE)
            continue;
        sw_state state, later;
        memcpy(&state, payload + offset, aggregate->state_bytes);
        memcpy(&later, partial + offset, aggregate->state_bytes);
        aggregate->combine(&state, &later);
        memcpy(payload + offset, &state, aggregate->state_bytes);
    }
}

/* A row that will be output gets its key's id. */
static uint64_t visit(const void *user, const sw_key_batch *shared)
{
    const sw_hash_aggregation *h = user;
    const sw_key_batch batch = *shared;
    const sw_grouping *spec = &h->spec->aggregates;
    bool keeps_all = h->spec->keeps_every_row;
    uint32_t rows[SW_KEY_BATCH];
    size_t found = 0, bits = h->partition_bits;
    for (size_t i = 0; i < batch.count; i++) {
        uint64_t *payload = batch.payloads[i];
        if (!payload) {
            batch.results[i] = SW_ROW_LEFT_OVER;
            continue;
        }
        int64_t id = (int64_t)((size_t)batch.numbers[i] << bits | batch.partition);
        batch.results[i] = keeps_all || !*payload ? id : SW_ROW_DROPPED;
        if (batch.partials) {
            *payload += *batch.partials[i];
            add_partial(spec, payload, batch.partials[i]);
        } else {
            ++*payload;
            rows[found] = batch.rows[i];
            batch.payloads[found++] = payload;
        }
    }
    if (found)
        add_rows(spec, batch.block, rows, batch.payloads, found);
    return 0;
}

static spill_status divert(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    (void)max_rows; /* Only a sort follows. */
    sw_hash_aggregation *h = (sw_hash_aggregation *)source;
    for (;;) {
        sw_looked_up next;
        SPILL_TRY(sw_key_lookup_next(h->lookup, &h->input, &next, err));
        spill_status status = next.kept ? sw_spool_append(&h->waiting, next.kept, err) : SPILL_OK;
        spill_block_release(next.kept);
        if (next.left_over || status != SPILL_OK)
            return sw_work_if_filled(h->job->budget, next.left_over, status, out, err);
        if (!next.rows)
            return SPILL_OK;
    }
}

typedef struct {
    spill_task task;
    const sw_hash_aggregation *owner;
    const sw_key_table *table;
    size_t first_result;
    uint64_t most_rows;
    const sw_window_call *overflowed;
} finishing;

static void finish_partition(spill_task *task, size_t worker)
{
    (void)worker;
    finishing *self = (finishing *)task;
    const sw_grouping *spec = &self->owner->spec->aggregates;
    const sw_key_table *table = self->table;
    for (size_t c = 0, offset = 1; c < spec->call_count; offset += state_words(&spec->calls[c++])) {
        const sw_window_call *call = &spec->calls[c];
        sw_finishing how = sw_finishing_of(call);
        for (size_t number = 0; number < table->count; number++) {
            const uint64_t *payload = sw_key_entry(table, number) + table->layout->words;
            self->most_rows = spill_max(self->most_rows, *payload);
            sw_state state;
            memcpy(&state, payload + (call->argument == SW_NONE ? 0 : offset),
                   call->aggregate->state_bytes);
            spill_vector result =
                spill_vector_view(&self->owner->results->vectors[c], self->first_result + number);
            if (!call->aggregate->finish(&state, 1, &how, &result)) {
                self->overflowed = call;
                return;
            }
        }
    }
}

static spill_status create_results(sw_hash_aggregation *h, size_t keys, spill_error *err)
{
    const sw_grouping *spec = &h->spec->aggregates;
    spill_reservation_open_pinned(&h->results_memory, h->job->spill);
    SPILL_TRY(spill_reservation_resize(&h->results_memory,
                                       keys * spec->call_count * SW_RESULT_BYTES, err));
    if (!(h->results = spill_block_create(h->job->budget, keys, spec->call_count, err)))
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < spec->call_count; c++)
        SPILL_TRY(spill_vector_create(h->job->budget, sw_type_kind(spec->calls[c].type), keys, true,
                                      &h->results->vectors[c], err));
    return SPILL_OK;
}

static spill_status finish(sw_hash_aggregation *h, spill_error *err)
{
    size_t partitions, keys = 0;
    const sw_key_table *tables = sw_key_lookup_tables(h->lookup, &partitions);
    for (size_t p = 0; p < partitions; keys += tables[p++].count)
        h->first_results[p] = (uint32_t)keys;
    SPILL_TRY(create_results(h, keys, err));
    finishing tasks[SW_MOST_PARTITIONS];
    for (size_t p = 0; p < partitions; p++) {
        tasks[p] = (finishing){.task.run = finish_partition,
                               .owner = h,
                               .table = &tables[p],
                               .first_result = h->first_results[p]};
        spill_pool_submit(h->job->spill->pool, &tasks[p].task);
    }
    const sw_window_call *overflowed = NULL;
    uint64_t *record = &h->job->counters.largest_partition_rows;
    for (size_t p = 0; p < partitions; p++) {
        spill_pool_wait(h->job->spill->pool, &tasks[p].task);
        overflowed = overflowed ? overflowed : tasks[p].overflowed;
        *record = spill_max(*record, h->spec->keeps_every_row ? tasks[p].most_rows : 0);
    }
    if (overflowed)
        return sw_fail_aggregate(overflowed->sql, overflowed->type, err);
    for (size_t c = 0; c < h->results->columns; c++)
        SPILL_TRY(spill_vector_seal(h->job->budget, &h->results->vectors[c], keys, err));
    sw_key_lookup_destroy(h->lookup);
    h->lookup = NULL;
    return SPILL_OK;
}

static spill_status attach_results(sw_work *work, spill_block **out, spill_error *err)
{
    spill_segment rows = ((replay *)work)->rows;
    const sw_hash_aggregation *h = ((replay *)work)->owner;
    size_t kept = rows.block->columns - 1;
    *out = spill_block_create(h->job->budget, rows.rows, kept + h->results->columns, err);
    uint32_t *numbers = *out ? spill_alloc(h->job->budget, rows.rows * sizeof *numbers, err) : NULL;
    if (!numbers)
        return SPILL_NO_MEMORY;
    const int64_t *ids = rows.block->vectors[kept].ints + rows.from;
    for (size_t i = 0, bits = h->partition_bits; i < rows.rows; i++)
        numbers[i] = h->first_results[ids[i] & ((1 << bits) - 1)] + (uint32_t)(ids[i] >> bits);
    for (size_t c = 0; c < kept; c++)
        (*out)->vectors[c] =
            spill_vector_slice(&rows.block->vectors[c], rows.block->rows, rows.from, rows.rows);
    spill_status status = SPILL_OK;
    for (size_t c = 0; c < h->results->columns && status == SPILL_OK; c++)
        status = spill_vector_gather(h->job->budget, &h->results->vectors[c], numbers, rows.rows,
                                     &(*out)->vectors[kept + c], err);
    spill_free(numbers);
    return status;
}

static void destroy_replay(sw_work *work)
{
    spill_block_release(((replay *)work)->rows.block);
    spill_free(work);
}

static sw_hash_aggregation *aggregation_of(sw_source *rejoining)
{
    return (sw_hash_aggregation *)(void *)((char *)rejoining -
                                           offsetof(sw_hash_aggregation, rejoining));
}

static spill_status rejoin(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    sw_hash_aggregation *h = aggregation_of(source);
    sw_job *job = h->job;
    if (h->sorted) {
        spill_block *block;
        SPILL_TRY(sw_stream_next(h->sorted, &block, err));
        if (block)
            return sw_work_of_block(job->budget, block, out, err);
        sw_stream_destroy(h->sorted);
        h->sorted = NULL;
        SPILL_TRY(finish(h, err));
    }
    SPILL_TRY(sw_cursor_seek(&h->cursor, h->replayed, err));
    if (!h->cursor.block)
        return SPILL_OK;
    replay *next = spill_alloc(job->budget, sizeof *next, err);
    if (!next)
        return SPILL_NO_MEMORY;
    size_t most = spill_min(
        max_rows, job->sizes.morsel_bytes / (SW_RESULT_BYTES * h->results->columns + 1) + 1);
    *next = (replay){.work = {.produce = attach_results,
                              .destroy = destroy_replay,
                              .bytes = spill_block_bytes(h->cursor.block)},
                     .owner = h,
                     .rows = {.block = spill_block_retain(h->cursor.block),
                              .from = (size_t)(h->replayed - h->cursor.first),
                              .rows = spill_min((size_t)(h->cursor.end - h->replayed), most)}};
    uint64_t done = (uint64_t)(h->replayed += (int64_t)next->rows.rows);
    job->phase = (sw_phase){
        .name = "totals", .rows = done, .done = done, .total = (uint64_t)sw_spool_end(&h->waiting)};
    *out = &next->work;
    return SPILL_OK;
}

static void release(sw_hash_aggregation *h)
{
    if (--h->references)
        return;
    spill_block_release(h->results);
    spill_reservation_close(&h->results_memory);
    sw_cursor_close(&h->cursor);
    sw_spool_close(&h->waiting);
    sw_key_lookup_destroy(h->lookup);
    spill_free(h);
}

static void end_diverting(sw_source *source)
{
    sw_slicer_close(&((sw_hash_aggregation *)source)->input);
    release((sw_hash_aggregation *)source);
}

static void end_rejoining(sw_source *source)
{
    sw_stream_destroy(aggregation_of(source)->sorted);
    release(aggregation_of(source));
}

static spill_status open_parts(sw_hash_aggregation *h, spill_error *err)
{
    const sw_grouping *spec = &h->spec->aggregates;
    sw_lookup_options options = {.keys = spec->keys,
                                 .key_count = spec->key_count,
                                 .payload_words = 1,
                                 .visit = visit,
                                 .user = h,
                                 .most_bytes = MOST_TABLE_BYTES,
                                 .most_useful = MOST_USEFUL_KEYS,
                                 .takes_partials = true,
                                 .keeps_first = !h->spec->keeps_every_row,
                                 .kept = spec->kept,
                                 .kept_count = spec->kept_count,
                                 .adds_values = true};
    for (size_t c = 0; c < spec->call_count; c++)
        options.payload_words += state_words(&spec->calls[c]);
    SPILL_TRY(sw_key_lookup_create(h->job, options, &h->lookup, err));
    size_t partitions;
    sw_key_lookup_tables(h->lookup, &partitions);
    h->partition_bits = (unsigned)__builtin_ctzll(partitions);
    return sw_spool_open_buffer(&h->waiting, &h->cursor, h->job, spec->kept_count + 1, err);
}

spill_status sw_hashing_divert(sw_job *job, sw_stream *input, const sw_hashing *hashing,
                               sw_hash_aggregation **aggregation, sw_source **out, spill_error *err)
{
    sw_hash_aggregation *h = *aggregation = spill_alloc(job->budget, sizeof *h, err);
    if (!h) {
        sw_stream_destroy(input);
        return SPILL_NO_MEMORY;
    }
    *h = (sw_hash_aggregation){.diverting = {.claim = divert, .destroy = end_diverting},
                               .rejoining = {.claim = rejoin, .destroy = end_rejoining},
                               .references = 1,
                               .job = job,
                               .spec = hashing,
                               .input = {.budget = job->budget, .input = input}};
    return sw_source_if_opened(&h->diverting, open_parts(h, err), out);
}

sw_source *sw_hashing_rejoin(sw_hash_aggregation *aggregation, sw_stream *input)
{
    SW_ASSERT(aggregation->references == 1 && !aggregation->sorted);
    aggregation->references++;
    aggregation->sorted = input;
    return &aggregation->rejoining;
}
