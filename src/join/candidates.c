/* Finds the places of a probe row's candidates: those with its keys, narrowed to its bounds.
 *
 * The rows of a key ascend by their lows, so those that start after the probe row are a suffix.
 * If their highs ascend too, those that end before it are a prefix. Intervals' highs need not, so
 * there the prefix ends where the greatest high so far reaches the probe row. Among the rest, a
 * tree of greatest highs leads from one that overlaps to the next, so the others cost nothing. */
#include "join/table.h"

/* The first row from `from` on whose keys are at least the probe row's, or with `above` greater.
 * It is likely to be near, so the steps start small. */
static size_t seek_keys(const sw_join_table *table, size_t from, sw_join_row probe, int above)
{
    size_t end = table->rows->rows;
    for (size_t step = 1; from < end; step *= 2) {
        size_t tried = from + spill_min(step, (end - from + 1) / 2) - 1;
        if (sw_compare_keys(table->spec, sw_table_row(table, tried), probe) < above)
            from = tried + 1;
        else
            end = tried;
        step = spill_min(step, SW_MOST_TABLE_ROWS);
    }
    return from;
}

static void merge_keys(const sw_join_table *table, spill_segment probes, sw_places *out)
{
    size_t first = 0, end = 0;
    for (size_t i = 0; i < probes.rows; i++) {
        sw_join_row probe = {probes.block->vectors, probes.from + i};
        if (first == end || sw_compare_keys(table->spec, sw_table_row(table, first), probe)) {
            first = seek_keys(table, end, probe, 0);
            end = seek_keys(table, first, probe, 1);
        }
        out[i] = (sw_places){(uint32_t)first,
                             sw_has_null_key(table->spec, probe) ? 0 : (uint32_t)(end - first)};
    }
}

static sw_places narrow(const sw_join_table *table, sw_join_row probe, sw_places group)
{
    const sw_probe_spec *spec = table->spec;
    if (!group.count || !sw_probe_may_match(spec, probe))
        return (sw_places){0};
    uint32_t first = group.first, end = group.first + group.count;
    for (uint32_t low = first; low < end;) {
        uint32_t middle = (low + end) / 2;
        bool is_after = sw_starts_after(spec, sw_table_row(table, middle), probe);
        end = is_after ? middle : end;
        low = is_after ? low : middle + 1;
    }
    if (spec->is_asof)
        return (sw_places){end - 1, end > first};
    for (uint32_t high = end; spec->build.high != SW_NO_BOUND && first < high;) {
        uint32_t middle = (first + high) / 2,
                 highest = table->reach ? table->reach[middle] : middle;
        bool is_before = sw_ends_before(spec, sw_table_row(table, highest), probe);
        first = is_before ? middle + 1 : first;
        high = is_before ? high : middle;
    }
    return (sw_places){first, end - first};
}

void sw_find_candidates(const sw_join_table *table, spill_segment probes, sw_places *out)
{
    if (table->slots)
        sw_find_key_groups(table, probes, out);
    else
        merge_keys(table, probes, out);
    if (sw_order_column(&table->spec->build) == SW_NO_BOUND)
        return;
    for (size_t i = 0; i < probes.rows; i++)
        out[i] = narrow(table, (sw_join_row){probes.block->vectors, probes.from + i}, out[i]);
}

/* Whether some row under the node reaches the probe row. */
static bool reaches(const sw_join_table *table, size_t node, sw_join_row probe)
{
    size_t row = node >= table->leaves ? node - table->leaves : table->tree[node];
    return row < table->rows->rows && !sw_ends_before(table->spec, sw_table_row(table, row), probe);
}

/* The first such row from `from` on, or SIZE_MAX. */
static size_t next_reaching(const sw_join_table *table, size_t from, sw_join_row probe)
{
    size_t node = table->leaves + from;
    while (!reaches(table, node, probe)) {
        while (node % 2)
            node /= 2;
        if (!node)
            return SIZE_MAX;
        node++;
    }
    while (node < table->leaves)
        node = 2 * node + !reaches(table, 2 * node, probe);
    return node - table->leaves;
}

sw_places sw_take_overlapping(const sw_join_table *table, sw_join_row probe, sw_places *candidates,
                              size_t most)
{
    if (!candidates->count)
        return (sw_places){0};
    size_t end = candidates->first + candidates->count;
    size_t first = table->tree ? spill_min(next_reaching(table, candidates->first, probe), end)
                               : candidates->first;
    size_t limit = spill_min(first + most, end), after = table->tree ? first : limit;
    while (after < limit && reaches(table, table->leaves + after, probe))
        after++;
    *candidates = (sw_places){(uint32_t)after, (uint32_t)(end - after)};
    return (sw_places){(uint32_t)first, (uint32_t)(after - first)};
}
