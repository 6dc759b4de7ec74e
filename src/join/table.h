/* join/table.h: build rows in memory, as one block, and the means to find a probe row's candidates
 * among them. Once made, any thread may use it.
 *
 * Rows have *places*, in which those with equal keys lie together. If the join has bounds, or the
 * table is not hashed, the rows must come sorted, and each row's place is its index. */
#ifndef SW_JOIN_TABLE_H
#define SW_JOIN_TABLE_H

#include "join/spec.h"

enum { SW_MOST_TABLE_ROWS = 1 << 30 };

typedef struct {
    uint32_t first, count;
} sw_places;

typedef struct {
    atomic_size_t references;
    const sw_probe_spec *spec;
    spill_block *rows;

    /* Of a hashed table. A slot is 0, or one more than the first row that has its key. */
    uint32_t *slots;
    size_t slot_count;
    bool is_indexed; /* One integer key, less `least_key`, is its slot's index. */
    int64_t least_key;
    sw_places *groups; /* By that first row. NULL if no key repeats. */
    uint32_t *row_at;  /* By place. NULL if that is the row. */

    /* Of a table of intervals. Each entry is the row with the greatest high... */
    uint32_t *reach; /* ...among those with its keys, up to this place, */
    uint32_t *tree;  /* ...and under this node of a binary tree whose root is 1. */
    size_t leaves;

    atomic_bool *matched; /* By row, if build rows are given alone. */
} sw_join_table;

/* The most that a hashed table takes for each row, beside the row. */
size_t sw_join_table_row_bytes(const sw_probe_spec *spec);

/* Copies the rows of the segments, of which there may be none. */
SPILL_NODISCARD spill_status sw_join_table_create(spill_budget *budget, const sw_probe_spec *spec,
                                                  const spill_segment *segments, size_t count,
                                                  sw_join_table **out, spill_error *err);

/* Before it is shared: has it serve probe rows that come in any order. */
SPILL_NODISCARD spill_status sw_join_table_hash(spill_budget *budget, sw_join_table *table,
                                                spill_error *err);

/* Both accept NULL. */
sw_join_table *sw_join_table_retain(sw_join_table *table);
void sw_join_table_release(sw_join_table *table);

static inline sw_join_row sw_table_row(const sw_join_table *table, size_t row)
{
    return (sw_join_row){table->rows->vectors, row};
}

/* Gives each probe row the places that hold all its matches. The first of them overlaps it, and
 * unless the table holds intervals so do the rest. The rows ascend if the table is not hashed. */
void sw_find_candidates(const sw_join_table *table, spill_segment probes, sw_places *out);

/* Takes off the front of a probe row's candidates the next neighbours that all overlap it, up to
 * `most` of them. There are none at the end. */
sw_places sw_take_overlapping(const sw_join_table *table, sw_join_row probe, sw_places *candidates,
                              size_t most);

/* The part of `sw_find_candidates` that goes by the keys, in a hashed table. */
void sw_find_key_groups(const sw_join_table *table, spill_segment probes, sw_places *out);

#endif
