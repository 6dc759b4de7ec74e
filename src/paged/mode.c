/* mode. A table counts each value in the frame, and follows the rows that enter and leave. Every
 * new count goes on a heap, whose top is the answer once those that are no longer true have been
 * taken off it. */
#include "paged/method.h"
#include "paged/value_table.h"

typedef struct {
    int64_t count, number;
} claim;

typedef struct {
    sw_paged_source base;
    sw_value_table table;
    sw_paged heap;
    int64_t heap_size;
    int64_t partition_row, partition_number;
    sw_extent counted[SW_MOST_PIECES];
} mode_finder;

static claim *claim_at(mode_finder *m, int64_t index, bool writes)
{
    return (claim *)(void *)sw_paged_at(&m->heap, (uint64_t)index * sizeof(claim), writes);
}

static bool is_better(mode_finder *m, claim a, claim b)
{
    sw_paged_source *self = &m->base;
    if (a.count != b.count)
        return a.count > b.count;
    int order = sw_compare_items(sw_read_value(&self->values, a.number, &self->buffer),
                                 sw_read_value(&self->values, b.number, &self->item));
    return self->call->variant == SW_DESCENDING ? order > 0 : order < 0;
}

static void push(mode_finder *m, claim added)
{
    int64_t at = m->heap_size++;
    if ((uint64_t)at * sizeof added == m->heap.size)
        sw_paged_append(&m->heap, NULL, sizeof added);
    for (claim parent; at && is_better(m, added, parent = *claim_at(m, (at - 1) / 2, false));
         at = (at - 1) / 2)
        *claim_at(m, at, true) = parent;
    *claim_at(m, at, true) = added;
}

static void pop(mode_finder *m)
{
    claim moved = *claim_at(m, --m->heap_size, false);
    int64_t at = 0;
    for (int64_t child; (child = 2 * at + 1) < m->heap_size; at = child) {
        claim best = *claim_at(m, child, false),
              other = child + 1 < m->heap_size ? *claim_at(m, child + 1, false) : best;
        if (is_better(m, other, best)) {
            best = other;
            child++;
        }
        if (!is_better(m, best, moved))
            break;
        *claim_at(m, at, true) = best;
    }
    *claim_at(m, at, true) = moved;
}

static sw_value_entry *entry_of(mode_finder *m, int64_t number)
{
    sw_value_entry *entry = sw_find_value(
        &m->table, sw_read_value(&m->base.values, number, &m->base.buffer), m->partition_number);
    entry->number = entry->number < 0 ? number : entry->number;
    return entry;
}

/* Where no value ever leaves, the best claim is enough. */
static void count(mode_finder *m, int64_t start, int64_t end, int change)
{
    const sw_frame *frame = &m->base.call->frame;
    bool only_grows = frame->start.kind == SW_UNBOUNDED && !frame->exclusion;
    for (; start < end && m->base.pool.status == SPILL_OK; start++) {
        if (start % SW_PAGE == 0 &&
            !sw_pool_check(&m->base.pool,
                           spill_context_poll(m->base.pool.job->spill, &m->base.pool.error)))
            return;
        sw_value_entry *entry = entry_of(m, start);
        claim now = {entry->count += change, entry->number};
        if (only_grows && m->heap_size && !is_better(m, now, *claim_at(m, 0, false)))
            continue;
        m->heap_size = only_grows ? 0 : m->heap_size;
        if (now.count > 0)
            push(m, now);
    }
}

static void solve(sw_paged_source *self, const sw_paged_frame *frame, sw_value *out)
{
    mode_finder *m = (mode_finder *)self;
    if (frame->floor != m->partition_row) {
        m->partition_row = frame->floor;
        m->partition_number = sw_number_of_row(&self->values, frame->floor);
        m->heap_size = 0;
        memset(m->counted, 0, sizeof m->counted);
    }
    for (size_t i = 0; i < frame->count; i++) {
        sw_extent old = m->counted[i], new = m->counted[i] = frame->numbers[i];
        count(m, old.start, sw_least(old.end, new.start), -1);
        count(m, sw_greatest(old.start, new.end), old.end, -1);
        count(m, new.start, sw_least(new.end, old.start), 1);
        count(m, sw_greatest(new.start, old.end), new.end, 1);
    }
    for (; m->heap_size && self->pool.status == SPILL_OK; pop(m)) {
        claim top = *claim_at(m, 0, false);
        if (entry_of(m, top.number)->count != top.count)
            continue;
        sw_unpack_paged(self, sw_read_value(&self->values, top.number, &self->buffer), out);
        return;
    }
}

static bool open(sw_paged_source *self)
{
    mode_finder *m = (mode_finder *)self;
    m->partition_row = -1;
    return sw_value_table_open(&m->table, &self->values) && sw_paged_open(&m->heap, &self->pool);
}

static void close(sw_paged_source *self)
{
    sw_value_table_close(&((mode_finder *)self)->table);
    sw_paged_close(&((mode_finder *)self)->heap);
}

static const sw_paged_method method = {
    .size = sizeof(mode_finder), .open = open, .close = close, .solve = solve};
SW_PAGED_KIND(sw_finding_modes, method, "counts and a heap in pages",
              "holds each partition, may spill");
