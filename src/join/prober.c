#include "join/prober.h"

/* Where one match suffices, this many of a row's candidates are tried before all of them are. */
enum { SAMPLED_CANDIDATES = 8 };

/* Up to this many candidates among intervals, a task checks whether all of them overlap. */
enum { CHECKED_CANDIDATES = 16 };

typedef struct prober prober;

typedef struct {
    spill_task task;
    const prober *owner;
    sw_probe probe;
    sw_places *candidates; /* For each row. */
    uint64_t total;
    bool all_overlap;
    spill_status status;
    spill_error err;
} lookup;

struct prober {
    sw_source source;
    sw_job *job;
    const sw_probe_spec *spec;
    sw_probe_source *probes; /* NULL once it has ended. */
    size_t head, tail;       /* The lookups under way, in a ring of the job's depth. */

    /* In the oldest lookup. */
    size_t rows_done;
    enum { WHOLE, SPLITTING, SPLIT_DONE } row_state; /* Of the next row. */
    atomic_bool has_match;                           /* Of a row that is split among morsels. */
    lookup lookups[];
};

static sw_pairs pairs_for(const prober *p, const sw_probe *probe)
{
    return (sw_pairs){.job = p->job,
                      .spec = p->spec,
                      .probe_block = probe->rows.block,
                      .build_block = probe->table ? probe->table->rows : NULL};
}

static sw_join_row probe_row(const lookup *l, size_t index)
{
    return (sw_join_row){l->probe.rows.block->vectors, l->probe.rows.from + index};
}

/* The place of a row's sample, spread evenly over its candidates. */
static uint32_t sampled_place(sw_places candidates, size_t sample)
{
    return candidates.first +
           (uint32_t)((candidates.count - 1) * sample / (SAMPLED_CANDIDATES - 1));
}

/* Leaves only one candidate to each row for which a sample passes. `EXISTS (... AND a.x <> b.x)`
 * then takes linear time on a hot key. */
static spill_status try_samples(lookup *l, sw_pairs *pairs, spill_error *err)
{
    const sw_join_table *table = l->probe.table;
    SPILL_TRY(sw_pairs_open(pairs, l->probe.rows.rows, err));
    for (size_t sample = 0; sample < SAMPLED_CANDIDATES; sample++) {
        pairs->count = 0;
        for (size_t i = 0, most = sw_most_pairs(pairs);
             i < l->probe.rows.rows && pairs->count < most; i++) {
            if (l->candidates[i].count <= SAMPLED_CANDIDATES)
                continue;
            uint32_t row = sw_row_at(table, sampled_place(l->candidates[i], sample));
            if (!sw_ends_before(table->spec, sw_table_row(table, row), probe_row(l, i)))
                sw_add_pair(pairs, l->probe.rows.from + i, row);
        }
        SPILL_TRY(sw_filter_pairs(pairs, err));
        for (size_t i = 0; i < pairs->count; i++) {
            sw_places *own = &l->candidates[pairs->probes[i] - l->probe.rows.from];
            *own = (sw_places){sampled_place(*own, sample), 1};
        }
    }
    return SPILL_OK;
}

spill_status sw_count_matched(const sw_job *job, const sw_probe_spec *spec, sw_probe probe,
                              size_t *out, spill_error *err)
{
    sw_pairs pairs = {.job = job,
                      .spec = spec,
                      .probe_block = probe.rows.block,
                      .build_block = probe.table->rows};
    size_t rows = probe.rows.rows = spill_min(probe.rows.rows, sw_most_pairs(&pairs));
    lookup l = {.probe = probe,
                .candidates = spill_alloc(job->budget, rows * sizeof(sw_places), err)};
    if (!l.candidates)
        return SPILL_NO_MEMORY;
    sw_find_candidates(probe.table, probe.rows, l.candidates);
    for (size_t i = 0; i < rows; i++)
        if (l.candidates[i].count <= SAMPLED_CANDIDATES)
            l.candidates[i].count = 0;
    spill_status status = try_samples(&l, &pairs, err);
    *out = 0;
    while (*out < rows && l.candidates[*out].count == 1)
        ++*out;
    sw_pairs_close(&pairs);
    spill_free(l.candidates);
    return status;
}

/* All the rows of a key match or none does, so only a key's first probe row need visit them. */
static void mark_groups(lookup *l)
{
    const sw_join_table *table = l->probe.table;
    SW_ASSERT(sw_order_column(&table->spec->build) == SW_NO_BOUND);
    for (sw_places *own = l->candidates; own < l->candidates + l->probe.rows.rows;
         own++->count = 0) {
        if (!own->count || table->matched[sw_row_at(table, own->first)])
            continue;
        for (uint32_t i = 0; i < own->count; i++)
            atomic_store_explicit(&table->matched[sw_row_at(table, own->first + i)], true,
                                  memory_order_relaxed);
    }
}

static void look_up(spill_task *task, size_t worker)
{
    (void)worker;
    lookup *l = (lookup *)task;
    const sw_probe_spec *spec = l->owner->spec;
    size_t rows = l->probe.rows.rows;
    sw_find_candidates(l->probe.table, l->probe.rows, l->candidates);
    if (sw_one_match_suffices(spec) && spec->residual) {
        sw_pairs pairs = pairs_for(l->owner, &l->probe);
        l->status = try_samples(l, &pairs, &l->err);
        sw_pairs_close(&pairs);
    } else if (sw_one_match_suffices(spec)) {
        for (size_t i = 0; i < rows; i++)
            l->candidates[i].count = l->candidates[i].count > 0;
    } else if (!spec->gives_pairs && !spec->residual) {
        mark_groups(l);
    }
    uint64_t total = 0;
    for (size_t i = 0; i < rows; i++)
        total += l->candidates[i].count;
    l->total = total;
    l->all_overlap = true;
    for (size_t i = 0; l->probe.table->tree && l->all_overlap && i < rows; i++) {
        sw_places rest = l->candidates[i];
        l->all_overlap =
            rest.count <= 1 ||
            sw_take_overlapping(l->probe.table, probe_row(l, i), &rest, CHECKED_CANDIDATES).count ==
                l->candidates[i].count;
    }
}

static lookup *lookup_at(prober *p, size_t index)
{
    return &p->lookups[index % p->job->sizes.depth];
}

static void drop_oldest(prober *p)
{
    lookup *oldest = lookup_at(p, p->head++);
    spill_pool_abandon(p->job->spill->pool, &oldest->task);
    spill_block_release(oldest->probe.rows.block);
    sw_join_table_release(oldest->probe.table);
    spill_free(oldest->candidates);
    p->rows_done = 0;
}

static spill_status start_lookups(prober *p, size_t max_rows, spill_error *err)
{
    /* One for each thread, since as many morsels are under way beside them. */
    while (p->probes && p->tail - p->head < spill_min(p->job->sizes.threads, p->job->sizes.depth)) {
        lookup *next = lookup_at(p, p->tail);
        *next = (lookup){.task.run = look_up, .owner = p};
        SPILL_TRY(p->probes->next(p->probes, max_rows, &next->probe, err));
        if (!next->probe.rows.block) {
            p->probes->destroy(p->probes);
            p->probes = NULL;
            break;
        }
        p->tail++;
        if (next->probe.kind == SW_ROW_END)
            continue;
        if (!(next->candidates = spill_alloc(
                  p->job->budget, next->probe.rows.rows * sizeof *next->candidates, err)))
            return SPILL_NO_MEMORY;
        spill_pool_submit(p->job->spill->pool, &next->task);
    }
    return SPILL_OK;
}

/* One without rows or candidates, at the next row. */
static sw_join_morsel next_morsel(const prober *p, const lookup *l)
{
    return (sw_join_morsel){.job = p->job,
                            .spec = p->spec,
                            .probes = {l->probe.rows.block, l->probe.rows.from + p->rows_done, 0},
                            .table = l->probe.table};
}

/* Whether a split row is given alone depends on all its morsels, so this waits for them first. */
static spill_status end_split_row(prober *p, const lookup *l, sw_work **out, spill_error *err)
{
    if (p->spec->probe.alone && p->row_state != SPLIT_DONE) {
        p->row_state = SPLIT_DONE;
        return sw_work_of_barrier(p->job->budget, out, err);
    }
    sw_join_morsel m = next_morsel(p, l);
    p->row_state = WHOLE;
    p->rows_done++;
    if (!p->spec->probe.alone)
        return SPILL_OK;
    m.probes.rows = 1;
    m.had_match = atomic_exchange(&p->has_match, false);
    return sw_join_morsel_create(m, out, err);
}

/* Adds as many of the next row's candidates as fit, and leaves the others in `*rest`. */
static void add_candidates(const prober *p, const lookup *l, size_t most, sw_places *rest,
                           sw_join_morsel *m)
{
    sw_join_row row = probe_row(l, p->rows_done);
    while (rest->count && m->pairs < most) {
        sw_places taken = sw_take_overlapping(l->probe.table, row, rest, most - m->pairs);
        m->places[m->count] = taken;
        m->rows[m->count] = (uint32_t)row.index;
        m->count += taken.count > 0;
        m->pairs += taken.count;
    }
}

/* Takes whole rows while they fit. A row that fits no morsel is split, and goes by itself. */
static void fill_morsel(prober *p, lookup *l, size_t most, sw_join_morsel *m)
{
    while (p->row_state == WHOLE && l->probe.kind == SW_WHOLE_ROWS &&
           p->rows_done < l->probe.rows.rows && m->probes.rows < most) {
        size_t count = m->count, pairs = m->pairs;
        sw_places rest = l->candidates[p->rows_done];
        add_candidates(p, l, most, &rest, m);
        if (rest.count) {
            m->count = count;
            m->pairs = pairs;
            break;
        }
        m->probes.rows++;
        p->rows_done++;
    }
    if (m->probes.rows)
        return;
    p->row_state = SPLITTING;
    m->probes.rows = 1;
    m->has_match = &p->has_match;
    add_candidates(p, l, most, &l->candidates[p->rows_done], m);
}

/* Leaves `*out` NULL if it has only passed a row. */
static spill_status deal(prober *p, lookup *l, size_t max_rows, sw_work **out, spill_error *err)
{
    if (l->probe.kind == SW_ROW_END)
        return end_split_row(p, l, out, err);
    bool is_split = p->row_state != WHOLE || l->probe.kind == SW_ROW_PART;
    if (is_split &&
        (!l->candidates[p->rows_done].count || (sw_one_match_suffices(p->spec) && p->has_match))) {
        if (l->probe.kind == SW_WHOLE_ROWS)
            return end_split_row(p, l, out, err);
        p->rows_done++;
        return SPILL_OK;
    }
    sw_pairs shape = pairs_for(p, &l->probe);
    size_t most = spill_min(sw_most_pairs(&shape), max_rows);
    sw_join_morsel m = next_morsel(p, l);
    if (!is_split && !p->rows_done && l->all_overlap &&
        spill_max(l->total, l->probe.rows.rows) <= most) {
        m.count = m.probes.rows = p->rows_done = l->probe.rows.rows;
        m.pairs = l->total;
        m.places = l->candidates;
        l->candidates = NULL;
        return sw_join_morsel_create(m, out, err);
    }
    m.places = spill_alloc(p->job->budget, most * sizeof *m.places, err);
    if (!m.places || !(m.rows = spill_alloc(p->job->budget, most * sizeof *m.rows, err))) {
        spill_free(m.places);
        return SPILL_NO_MEMORY;
    }
    fill_morsel(p, l, most, &m);
    return sw_join_morsel_create(m, out, err);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    prober *p = (prober *)source;
    sw_pairs shape = {.job = p->job, .spec = p->spec};
    while (!*out) {
        SPILL_TRY(start_lookups(p, spill_min(sw_most_pairs(&shape), max_rows), err));
        if (p->head == p->tail)
            return SPILL_OK;
        lookup *oldest = lookup_at(p, p->head);
        spill_pool_wait(p->job->spill->pool, &oldest->task);
        if (oldest->status != SPILL_OK) {
            *err = oldest->err;
            return oldest->status;
        }
        SPILL_TRY(deal(p, oldest, max_rows, out, err));
        if (p->rows_done == oldest->probe.rows.rows)
            drop_oldest(p);
    }
    return SPILL_OK;
}

static void destroy(sw_source *source)
{
    prober *p = (prober *)source;
    while (p->head < p->tail)
        drop_oldest(p);
    if (p->probes)
        p->probes->destroy(p->probes);
    spill_free(p);
}

spill_status sw_prober_create(sw_job *job, const sw_probe_spec *spec, sw_probe_source *probes,
                              sw_source **out, spill_error *err)
{
    prober *p = spill_alloc(job->budget, sizeof *p + job->sizes.depth * sizeof(lookup), err);
    if (!p) {
        probes->destroy(probes);
        return SPILL_NO_MEMORY;
    }
    *p = (prober){
        .source = {.claim = claim, .destroy = destroy}, .job = job, .spec = spec, .probes = probes};
    *out = &p->source;
    return SPILL_OK;
}
