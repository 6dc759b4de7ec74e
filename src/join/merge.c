/* A small table slides along the build side. It *covers* a probe row if no later build row can
 * match that, and such rows go to the prober together. At the first row that is not covered, the
 * table drops the rows that are *passed*, which no later probe row can match, and takes in more.
 *
 * If too few are passed, the row has more candidates than memory should hold, as under a hot key.
 * It then meets the table, and after that the later build rows a block at a time. Those wait on a
 * spool for the next such row. Each visit costs what the row's candidates do, so the time follows
 * the output. Passed intervals on the spool would spoil that, so it is rewritten without them. */
#include "join/merge.h"

#include "exec/slicer.h"
#include "exec/spool.h"

enum { TABLES_IN_MORSEL = 2 };

typedef struct {
    sw_probe_source source;
    sw_job *job;
    const sw_probe_spec *spec;
    sw_slicer input;
    spill_block *block; /* Of probe rows, of which those before `from` are done. */
    size_t from;

    sw_join_table *table;
    sw_spool spools[2], *later; /* The build rows after the table's. One spool is in use. */
    sw_cursor anchor;           /* Keeps them, from `position` on. */
    int64_t position;
    bool has_all; /* There are none. */

    /* While a row meets the later rows. */
    sw_cursor visitor;
    int64_t visited;
    uint64_t passed_rows; /* Among those. */
} merger;

/* The rows of the next table. Their blocks are retained. */
typedef struct {
    spill_segment *items;
    size_t count, capacity, bytes;
} segments;

static sw_join_row current_row(const merger *m)
{
    return (sw_join_row){m->block->vectors, m->from};
}

static bool lies_after(const sw_probe_spec *spec, sw_join_row build, sw_join_row probe)
{
    int order = sw_compare_keys(spec, build, probe);
    return order ? order > 0 : sw_starts_after(spec, build, probe);
}

static bool is_covered(const merger *m, sw_join_row probe)
{
    const sw_probe_spec *spec = m->spec;
    size_t rows = m->table->rows->rows;
    if (m->has_all || !sw_probe_may_match(spec, probe))
        return true;
    if (!rows)
        return false;
    sw_join_row last = sw_table_row(m->table, rows - 1);
    if (lies_after(spec, last, probe))
        return true;
    sw_join_row highest =
        m->table->reach ? sw_table_row(m->table, m->table->reach[rows - 1]) : last;
    return sw_one_match_suffices(spec) && !spec->residual && !sw_compare_keys(spec, last, probe) &&
           !sw_ends_before(spec, highest, probe);
}

/* The first of the rows from `low` up to `high` that does not come before `other`, by its keys and
 * with `by_start` by its low too. */
static size_t seek(const sw_probe_spec *spec, const spill_block *block, size_t low, size_t high,
                   sw_join_row other, bool by_start)
{
    while (low < high) {
        sw_join_row middle = {block->vectors, (low + high) / 2};
        if (by_start ? lies_after(spec, middle, other) : sw_compare_keys(spec, middle, other) >= 0)
            high = middle.index;
        else
            low = middle.index + 1;
    }
    return low;
}

static size_t count_covered(const merger *m)
{
    size_t rows = m->table->rows->rows, end = m->has_all ? m->block->rows : m->from;
    if (rows)
        end = seek(m->spec, m->block, end, m->block->rows, sw_table_row(m->table, rows - 1), false);
    while (end < m->block->rows && is_covered(m, (sw_join_row){m->block->vectors, end}))
        end++;
    return end - m->from;
}

static spill_status without_ended(const merger *m, spill_block **block, spill_error *err)
{
    spill_block *all = *block;
    *block = NULL;
    uint8_t *flags = spill_zalloc(m->job->budget, all->rows, err);
    sw_join_row row = {all->vectors, 0}, probe = current_row(m);
    for (; flags && row.index < all->rows && !sw_compare_keys(m->spec, row, probe); row.index++)
        flags[row.index] = sw_ends_before(m->spec, row, probe);
    spill_status status =
        flags ? spill_block_without(m->job->budget, all, flags, block, err) : SPILL_NO_MEMORY;
    spill_free(flags);
    spill_block_release(all);
    return status;
}

/* The block's rows from `from` on that the current probe row has not passed; NULL if there are
 * none. The caller releases them, even after a failure. */
static spill_status unpassed_rows(const merger *m, const spill_block *block, size_t from,
                                  spill_block **out, spill_error *err)
{
    *out = NULL;
    size_t first = seek(m->spec, block, from, block->rows, current_row(m), false);
    if (m->spec->is_asof) /* Only the last of those that overlap can still match. */
        first =
            spill_max(seek(m->spec, block, first, block->rows, current_row(m), true), first + 1) -
            1;
    if (first >= block->rows)
        return SPILL_OK;
    if (!(*out = spill_block_slice(m->job->budget, block, first, block->rows - first, err)))
        return SPILL_NO_MEMORY;
    if (m->spec->build.high != SW_NO_BOUND)
        SPILL_TRY(without_ended(m, out, err));
    if (!(*out)->rows) {
        spill_block_release(*out);
        *out = NULL;
    }
    return SPILL_OK;
}

static spill_status add_unpassed(const merger *m, const spill_block *block, size_t from,
                                 segments *list, spill_error *err)
{
    SPILL_TRY(spill_reserve(m->job->budget, &list->items, &list->capacity, list->count + 1,
                            sizeof *list->items, err));
    spill_block *rows;
    spill_status status = unpassed_rows(m, block, from, &rows, err);
    if (rows) {
        list->items[list->count++] = (spill_segment){rows, 0, rows->rows};
        /* A few rows keep their whole block alive, until the table has copied them. */
        list->bytes +=
            spill_block_bytes(list->count == 1 && block == m->table->rows ? rows : block);
    }
    return status;
}

static void clear(segments *list)
{
    while (list->count)
        spill_block_release(list->items[--list->count].block);
    spill_free(list->items);
}

static spill_status take_in_rows(merger *m, size_t most_bytes, segments *list, spill_error *err)
{
    sw_cursor *cursor = &m->anchor;
    do {
        SPILL_TRY(sw_cursor_seek(cursor, m->position, err));
        if ((m->has_all = !cursor->block))
            break;
        SPILL_TRY(add_unpassed(m, cursor->block, (size_t)(m->position - cursor->first), list, err));
        m->position = cursor->end;
    } while (list->bytes < most_bytes);
    return SPILL_OK;
}

/* Sets `*is_stuck` if too few rows are passed for the table to take in more. */
static spill_status slide(merger *m, segments *list, bool *is_stuck, spill_error *err)
{
    size_t most_bytes = m->job->sizes.morsel_bytes / TABLES_IN_MORSEL;
    SPILL_TRY(add_unpassed(m, m->table->rows, 0, list, err));
    *is_stuck = !m->spec->is_asof && list->count && list->bytes >= most_bytes / 2;
    if (*is_stuck && list->items->rows == m->table->rows->rows)
        return SPILL_OK;
    if (!*is_stuck)
        SPILL_TRY(take_in_rows(m, most_bytes, list, err));
    sw_join_table_release(m->table);
    return sw_join_table_create(m->job->budget, m->spec, list->items, list->count, &m->table, err);
}

static spill_status copy_unpassed(merger *m, sw_spool *to, spill_error *err)
{
    for (; m->position < sw_spool_end(m->later); m->position = m->anchor.end) {
        SPILL_TRY(sw_cursor_seek(&m->anchor, m->position, err));
        spill_block *rows;
        spill_status status = unpassed_rows(m, m->anchor.block, 0, &rows, err);
        if (status == SPILL_OK && rows)
            status = sw_spool_append(to, rows, err);
        spill_block_release(rows);
        SPILL_TRY(status);
    }
    return SPILL_OK;
}

static spill_status rewrite_spool(merger *m, spill_error *err)
{
    sw_spool *old = m->later, *fresh = &m->spools[old == m->spools];
    size_t columns = m->spec->build.columns;
    SPILL_TRY(sw_spool_open(fresh, m->job, NULL, columns, 0, err));
    SPILL_TRY(sw_cursor_open(&m->visitor, fresh, 0, columns, err));
    SPILL_TRY(copy_unpassed(m, fresh, err));
    fresh->input = old->input;
    old->input = NULL;
    sw_cursor_close(&m->anchor);
    sw_spool_close(old);
    m->later = fresh;
    m->anchor = m->visitor;
    m->visitor = (sw_cursor){0};
    m->position = 0;
    return SPILL_OK;
}

static sw_probe probe_of(const merger *m, int kind, size_t rows, sw_join_table *table)
{
    return (sw_probe){
        .kind = kind, .rows = {spill_block_retain(m->block), m->from, rows}, .table = table};
}

static spill_status end_visit(merger *m, sw_probe *out, spill_error *err)
{
    sw_cursor_close(&m->visitor);
    if (2 * m->passed_rows > (uint64_t)(sw_spool_end(m->later) - m->position))
        SPILL_TRY(rewrite_spool(m, err));
    *out = probe_of(m, SW_ROW_END, 1, NULL);
    m->from++;
    return SPILL_OK;
}

/* Leaves `*out` zeroed if all of the next block is passed. */
static spill_status visit_block(merger *m, sw_probe *out, spill_error *err)
{
    SPILL_TRY(sw_cursor_seek(&m->visitor, m->visited, err));
    const spill_block *block = m->visitor.block;
    if (!block || lies_after(m->spec, (sw_join_row){block->vectors, 0}, current_row(m)))
        return end_visit(m, out, err);
    SW_ASSERT(m->visited == m->visitor.first);
    m->visited = m->visitor.end;
    spill_block *rows;
    sw_join_table *table = NULL;
    spill_status status = unpassed_rows(m, block, 0, &rows, err);
    m->passed_rows += block->rows - (rows ? rows->rows : 0);
    if (status == SPILL_OK && rows)
        status = sw_join_table_create(m->job->budget, m->spec,
                                      &(spill_segment){rows, 0, rows->rows}, 1, &table, err);
    spill_block_release(rows);
    if (table)
        *out = probe_of(m, SW_ROW_PART, 1, table);
    return status;
}

/* Returns whether there are any. */
static bool give_rows(merger *m, size_t count, sw_probe *out)
{
    if (count)
        *out = probe_of(m, SW_WHOLE_ROWS, count, sw_join_table_retain(m->table));
    m->from += count;
    return count;
}

/* Leaves `*out` zeroed if it has only moved the table. */
static spill_status advance(merger *m, sw_probe *out, spill_error *err)
{
    if (give_rows(m, count_covered(m), out))
        return SPILL_OK;
    segments list = {0};
    bool is_stuck = false;
    spill_status status = slide(m, &list, &is_stuck, err);
    clear(&list);
    if (status != SPILL_OK || !is_stuck)
        return status;
    size_t matched = 0; /* Such rows need not meet the later ones. */
    sw_probe rest = {.rows = {m->block, m->from, m->block->rows - m->from}, .table = m->table};
    if (sw_one_match_suffices(m->spec) && m->spec->residual)
        SPILL_TRY(sw_count_matched(m->job, m->spec, rest, &matched, err));
    if (give_rows(m, matched, out))
        return SPILL_OK;
    SPILL_TRY(sw_cursor_fork(&m->visitor, &m->anchor, err));
    m->visited = m->position;
    m->passed_rows = 0;
    *out = probe_of(m, SW_ROW_PART, 1, sw_join_table_retain(m->table));
    return SPILL_OK;
}

static spill_status next(sw_probe_source *source, size_t max_rows, sw_probe *out, spill_error *err)
{
    merger *m = (merger *)source;
    while (!out->rows.block) {
        SPILL_TRY(spill_context_poll(m->job->spill, err));
        if (!m->block || m->from == m->block->rows) {
            spill_block_release(m->block);
            m->from = 0;
            SPILL_TRY(sw_slicer_next(&m->input, max_rows, &m->block, err));
            if (!m->block)
                break;
        }
        SPILL_TRY(m->visitor.spool ? visit_block(m, out, err) : advance(m, out, err));
    }
    return SPILL_OK;
}

static void destroy(sw_probe_source *source)
{
    merger *m = (merger *)source;
    sw_slicer_close(&m->input);
    spill_block_release(m->block);
    sw_join_table_release(m->table);
    sw_cursor_close(&m->visitor);
    sw_cursor_close(&m->anchor);
    sw_spool_close(&m->spools[0]);
    sw_spool_close(&m->spools[1]);
    spill_free(m);
}

static spill_status open_parts(merger *m, sw_stream *build, bool builds_first, spill_error *err)
{
    size_t columns = m->spec->build.columns;
    SPILL_TRY(sw_spool_open(m->later, m->job, build, columns, 0, err));
    SPILL_TRY(sw_cursor_open(&m->anchor, m->later, 0, columns, err));
    SPILL_TRY(sw_join_table_create(m->job->budget, m->spec, NULL, 0, &m->table, err));
    return builds_first ? sw_spool_reach(m->later, 0, err) : SPILL_OK;
}

spill_status sw_merge_join_create(sw_job *job, const sw_probe_spec *spec, sw_stream *probe,
                                  sw_stream *build, bool builds_first, sw_source **out,
                                  spill_error *err)
{
    SW_ASSERT(!spec->build.alone);
    merger *m = spill_alloc(job->budget, sizeof *m, err);
    if (!m) {
        sw_stream_destroy(probe);
        sw_stream_destroy(build);
        return SPILL_NO_MEMORY;
    }
    *m = (merger){.source = {.next = next, .destroy = destroy},
                  .job = job,
                  .spec = spec,
                  .input = {.budget = job->budget, .input = probe},
                  .later = m->spools};
    spill_status status = open_parts(m, build, builds_first, err);
    if (status == SPILL_OK)
        return sw_prober_create(job, spec, &m->source, out, err);
    destroy(&m->source);
    return status;
}
