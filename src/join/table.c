#include "join/table.h"

size_t sw_join_table_row_bytes(const sw_probe_spec *spec)
{
    /* Up to four slots, a group, a place, and the first row of its key while those are made. */
    size_t hashing = spec->key_count ? 6 * sizeof(uint32_t) + sizeof(sw_places) : 0;
    size_t intervals = sw_builds_intervals(spec) ? 3 * sizeof(uint32_t) : 0;
    return hashing + intervals + sizeof(atomic_bool);
}

static spill_status copy_column(spill_budget *budget, const spill_segment *segments, size_t count,
                                size_t column, spill_block *to, spill_error *err)
{
    spill_vector *out = &to->vectors[column];
    bool nullable = false;
    for (size_t s = 0; s < count; s++)
        nullable |= segments[s].block->vectors[column].nulls != NULL;
    SPILL_TRY(spill_vector_create(budget, segments->block->vectors[column].kind, to->rows, nullable,
                                  out, err));
    for (size_t s = 0, at = 0; s < count; at += segments[s++].rows)
        spill_vector_copy(out, at, &segments[s].block->vectors[column], segments[s].from,
                          segments[s].rows);
    return spill_vector_seal(budget, out, to->rows, err);
}

/* Of two rows, the one with the greater high. NULL is the least, and so is a row beyond the last.
 */
static uint32_t higher(const sw_join_table *table, size_t a, size_t b)
{
    const spill_vector *highs = &table->rows->vectors[table->spec->build.high];
    bool b_wins = b < table->rows->rows && !spill_is_null(highs, b) &&
                  (spill_is_null(highs, a) || sw_compare_values(highs, b, highs, a) > 0);
    return (uint32_t)(b_wins ? b : a);
}

static spill_status index_intervals(spill_budget *budget, sw_join_table *table, spill_error *err)
{
    size_t rows = table->rows->rows,
           leaves = table->leaves = (size_t)1 << spill_bit_width(rows - 1);
    if (!(table->reach = spill_alloc(budget, (rows + leaves) * sizeof *table->reach, err)))
        return SPILL_NO_MEMORY;
    for (size_t row = 0; row < rows; row++) {
        bool continues = row && !sw_compare_keys(table->spec, sw_table_row(table, row - 1),
                                                 sw_table_row(table, row));
        table->reach[row] = continues ? higher(table, table->reach[row - 1], row) : (uint32_t)row;
    }
    uint32_t *tree = table->tree = table->reach + rows;
    for (size_t node = leaves - 1; node >= 1; node--)
        tree[node] = 2 * node >= leaves ? higher(table, 2 * node - leaves, 2 * node + 1 - leaves)
                                        : higher(table, tree[2 * node], tree[2 * node + 1]);
    return SPILL_OK;
}

static spill_status fill(spill_budget *budget, sw_join_table *table, const spill_segment *segments,
                         size_t count, spill_error *err)
{
    const sw_probe_spec *spec = table->spec;
    size_t rows = 0;
    for (size_t s = 0; s < count; s++)
        rows += segments[s].rows;
    SW_CHECK(err, rows <= SW_MOST_TABLE_ROWS);
    if (!(table->rows = spill_block_create(budget, rows, spec->build.columns, err)))
        return SPILL_NO_MEMORY;
    if (!rows)
        return SPILL_OK;
    for (size_t c = 0; c < spec->build.columns; c++)
        SPILL_TRY(copy_column(budget, segments, count, c, table->rows, err));
    if (spec->build.alone &&
        !(table->matched = spill_zalloc(budget, rows * sizeof *table->matched, err)))
        return SPILL_NO_MEMORY;
    return sw_builds_intervals(spec) ? index_intervals(budget, table, err) : SPILL_OK;
}

spill_status sw_join_table_create(spill_budget *budget, const sw_probe_spec *spec,
                                  const spill_segment *segments, size_t count, sw_join_table **out,
                                  spill_error *err)
{
    sw_join_table *table = *out = spill_zalloc(budget, sizeof *table, err);
    if (!table)
        return SPILL_NO_MEMORY;
    atomic_init(&table->references, 1);
    table->spec = spec;
    spill_status status = fill(budget, table, segments, count, err);
    if (status != SPILL_OK) {
        sw_join_table_release(table);
        *out = NULL;
    }
    return status;
}

sw_join_table *sw_join_table_retain(sw_join_table *table)
{
    if (table)
        atomic_fetch_add_explicit(&table->references, 1, memory_order_relaxed);
    return table;
}

void sw_join_table_release(sw_join_table *table)
{
    if (!table || atomic_fetch_sub(&table->references, 1) != 1)
        return;
    spill_block_release(table->rows);
    spill_free(table->slots);
    spill_free(table->groups);
    spill_free(table->row_at);
    spill_free(table->reach);
    spill_free(table->matched);
    spill_free(table);
}
