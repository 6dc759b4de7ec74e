/* The hash table over a join table's keys: open addressing with linear probing, a third full.
 * Keys are compared where they lie, in the table's columns. */
#include "join/table.h"

#include "relational/hashed_keys.h"

enum { BATCH = 256 };            /* The slots of this many rows are fetched together. */
enum { MOST_SLOTS_PER_ROW = 4 }; /* Integers are their own indexes if that takes no more. */

/* Gives each row the first slot to try; for an integer outside the indexed range, `slot_count`. */
static void locate(const sw_join_table *table, spill_segment rows, uint64_t *restrict slots)
{
    const sw_probe_spec *spec = table->spec;
    if (table->is_indexed) {
        const int64_t *keys = rows.block->vectors->ints + rows.from;
        for (size_t i = 0; i < rows.rows; i++)
            slots[i] = spill_min((uint64_t)keys[i] - (uint64_t)table->least_key, table->slot_count);
    } else {
        sw_key_layout layout = sw_key_layout_of(rows.block, spec->keys,
                                                spill_min(spec->key_count, SW_MOST_HASHED_KEYS), 0);
        sw_hash_keys(&layout, rows, slots);
        for (size_t i = 0; i < rows.rows; i++)
            slots[i] = (slots[i] >> 32) * table->slot_count >> 32;
    }
    for (size_t i = 0; i < rows.rows; i++)
        __builtin_prefetch(&table->slots[slots[i]]);
}

SPILL_INLINE bool has_keys(const sw_join_table *table, size_t row, sw_join_row wanted)
{
    for (size_t k = 0; k < table->spec->key_count; k++) {
        const spill_vector *own = &table->rows->vectors[k], *other = &wanted.vectors[k];
        if (spill_is_null(own, row) != spill_is_null(other, wanted.index) ||
            (own->kind == SPILL_STRING
                 ? !spill_string_equal(&own->strings[row], &other->strings[wanted.index])
                 : sw_compare_values(own, row, other, wanted.index) != 0))
            return false;
    }
    return true;
}

/* The slot that has the row's keys, or the free one where they belong. */
SPILL_INLINE uint32_t *find_slot(const sw_join_table *table, size_t slot, sw_join_row row)
{
    while (!table->is_indexed && table->slots[slot] &&
           !has_keys(table, table->slots[slot] - 1, row))
        slot = slot + 1 == table->slot_count ? 0 : slot + 1;
    return &table->slots[slot];
}

static void choose_slots(sw_join_table *table)
{
    const spill_vector *key = table->rows->vectors;
    size_t rows = table->rows->rows;
    table->slot_count = 3 * rows;
    if (table->spec->key_count != 1 || key->kind != SPILL_INT64 || *table->spec->null_safe)
        return;
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t row = 0; row < rows; row++) {
        least = key->ints[row] < least && !spill_is_null(key, row) ? key->ints[row] : least;
        greatest =
            key->ints[row] > greatest && !spill_is_null(key, row) ? key->ints[row] : greatest;
    }
    uint64_t span = (uint64_t)greatest - (uint64_t)least;
    if (least > greatest || span >= MOST_SLOTS_PER_ROW * rows)
        return;
    table->is_indexed = true;
    table->least_key = least;
    table->slot_count = span + 1;
}

/* Gives each row the first row that has its keys, or UINT32_MAX if it can match nothing. Returns
 * whether any key repeats. */
static bool insert_rows(sw_join_table *table, uint32_t *firsts)
{
    bool repeats = false;
    uint64_t slots[BATCH];
    for (spill_segment rows = {.block = table->rows}; rows.from < table->rows->rows;
         rows.from += rows.rows) {
        rows.rows = spill_min(table->rows->rows - rows.from, BATCH);
        locate(table, rows, slots);
        for (size_t i = 0; i < rows.rows; i++) {
            sw_join_row row = sw_table_row(table, rows.from + i);
            firsts[row.index] = UINT32_MAX;
            if (sw_has_null_key(table->spec, row))
                continue;
            uint32_t *slot = find_slot(table, slots[i], row);
            repeats |= *slot != 0;
            *slot = *slot ? *slot : (uint32_t)row.index + 1;
            firsts[row.index] = *slot - 1;
        }
    }
    return repeats;
}

/* A stable counting sort of the rows by their keys' first rows. Sorted rows stay where they are. */
static spill_status group_rows(spill_budget *budget, sw_join_table *table, const uint32_t *firsts,
                               spill_error *err)
{
    uint32_t rows = (uint32_t)table->rows->rows;
    sw_places *groups = table->groups = spill_zalloc(budget, rows * sizeof *groups, err);
    if (!groups)
        return SPILL_NO_MEMORY;
    for (uint32_t row = 0; row < rows; row++) {
        groups[row].first = row;
        if (firsts[row] != UINT32_MAX)
            groups[firsts[row]].count++;
    }
    if (sw_order_column(&table->spec->build) != SW_NO_BOUND)
        return SPILL_OK;
    if (!(table->row_at = spill_alloc(budget, rows * sizeof *table->row_at, err)))
        return SPILL_NO_MEMORY;
    for (uint32_t row = 0, end = 0; row < rows; row++)
        groups[row].first = end += groups[row].count;
    for (uint32_t row = rows; row-- > 0;)
        if (firsts[row] != UINT32_MAX)
            table->row_at[--groups[firsts[row]].first] = row;
    return SPILL_OK;
}

spill_status sw_join_table_hash(spill_budget *budget, sw_join_table *table, spill_error *err)
{
    size_t rows = table->rows->rows;
    if (!rows || !table->spec->key_count)
        return SPILL_OK;
    choose_slots(table);
    table->slots = spill_zalloc(budget, (table->slot_count + 1) * sizeof *table->slots, err);
    uint32_t *firsts = table->slots ? spill_alloc(budget, rows * sizeof *firsts, err) : NULL;
    if (!firsts)
        return SPILL_NO_MEMORY;
    spill_status status =
        insert_rows(table, firsts) ? group_rows(budget, table, firsts, err) : SPILL_OK;
    spill_free(firsts);
    return status;
}

void sw_find_key_groups(const sw_join_table *table, spill_segment probes, sw_places *out)
{
    const spill_vector *key = table->rows->vectors;
    bool has_nulls = false;
    for (size_t k = 0; k < table->spec->key_count; k++)
        has_nulls |= probes.block->vectors[k].nulls != NULL;
    uint64_t slots[BATCH];
    for (size_t end = probes.from + probes.rows; probes.from < end; probes.from += probes.rows) {
        probes.rows = spill_min(end - probes.from, BATCH);
        locate(table, probes, slots);
        for (size_t i = 0; !table->is_indexed && i < probes.rows; i++)
            __builtin_prefetch(key->bytes + table->slots[slots[i]] * spill_kind_width(key->kind));
        for (size_t i = 0; i < probes.rows; i++) {
            sw_join_row row = {probes.block->vectors, probes.from + i};
            uint32_t found = has_nulls && sw_has_null_key(table->spec, row)
                                 ? 0
                                 : *find_slot(table, slots[i], row);
            *out++ = found && table->groups ? table->groups[found - 1]
                                            : (sw_places){found - 1, found != 0};
        }
    }
}
