#include "join/morsel.h"

static void list_candidates(const sw_join_morsel *m, sw_pairs *pairs)
{
    uint32_t *restrict probes = pairs->probes, *restrict builds = pairs->builds;
    size_t count = 0;
    for (size_t i = 0; i < m->count; i++) {
        uint32_t row = m->rows ? m->rows[i] : (uint32_t)(m->probes.from + i);
        for (sw_places left = m->places[i]; left.count; left.count--) {
            probes[count] = row;
            builds[count++] = sw_row_at(m->table, left.first++);
        }
    }
    pairs->count = count;
}

static void note_matches(const sw_join_morsel *m, const sw_pairs *matches)
{
    if (m->has_match && matches->count)
        *m->has_match = true;
    SW_ASSERT(m->table || !m->spec->build.alone);
    for (size_t i = 0; m->spec->build.alone && i < matches->count; i++)
        if (!atomic_load_explicit(&m->table->matched[matches->builds[i]], memory_order_relaxed))
            atomic_store_explicit(&m->table->matched[matches->builds[i]], true,
                                  memory_order_relaxed);
}

/* Lists each probe row's pairs, or the row alone. One that has a match gets any build row. */
static void add_lone_rows(const sw_join_morsel *m, const sw_pairs *matches, sw_pairs *out)
{
    const sw_probe_spec *spec = m->spec;
    size_t next = 0;
    for (size_t row = m->probes.from; row < m->probes.from + m->probes.rows; row++) {
        bool is_matched = m->had_match;
        for (; next < matches->count && matches->probes[next] == row; next++) {
            is_matched = true;
            if (spec->gives_pairs)
                sw_add_pair(out, row, matches->builds[next]);
        }
        if (spec->probe.alone & (is_matched ? SW_GIVES_MATCHED : SW_GIVES_UNMATCHED))
            sw_add_pair(out, row, is_matched ? 0 : SW_NO_ROW);
    }
}

static spill_status join_rows(const sw_join_morsel *m, sw_pairs *matches, sw_pairs *given,
                              spill_block **out, spill_error *err)
{
    SPILL_TRY(sw_pairs_open(matches, m->pairs, err));
    list_candidates(m, matches);
    SW_ASSERT(matches->count == m->pairs);
    SPILL_TRY(sw_filter_pairs(matches, err));
    note_matches(m, matches);
    if (!m->spec->probe.alone || m->has_match)
        return sw_block_of_pairs(m->spec->gives_pairs ? matches : given, out, err);
    SPILL_TRY(sw_pairs_open(given, matches->count + m->probes.rows, err));
    add_lone_rows(m, matches, given);
    return sw_block_of_pairs(given, out, err);
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    const sw_join_morsel *m = (sw_join_morsel *)work;
    sw_pairs matches = {.job = m->job,
                        .spec = m->spec,
                        .probe_block = m->probes.block,
                        .build_block = m->table ? m->table->rows : NULL};
    sw_pairs given = matches;
    spill_status status = join_rows(m, &matches, &given, out, err);
    sw_pairs_close(&matches);
    sw_pairs_close(&given);
    return status;
}

static void destroy(sw_work *work)
{
    sw_join_morsel *m = (sw_join_morsel *)work;
    spill_block_release(m->probes.block);
    sw_join_table_release(m->table);
    spill_free(m->places);
    spill_free(m->rows);
    spill_free(m);
}

spill_status sw_join_morsel_create(sw_join_morsel model, sw_work **out, spill_error *err)
{
    sw_join_morsel *m = spill_alloc(model.job->budget, sizeof *m, err);
    if (!m) {
        spill_free(model.places);
        spill_free(model.rows);
        return SPILL_NO_MEMORY;
    }
    *m = model;
    m->work =
        (sw_work){.produce = produce, .destroy = destroy, .bytes = model.job->sizes.morsel_bytes};
    spill_block_retain(m->probes.block);
    sw_join_table_retain(m->table);
    *out = &m->work;
    return SPILL_OK;
}
