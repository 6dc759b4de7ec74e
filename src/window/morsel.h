/* window/morsel.h: some consecutive output rows, with all that a worker needs to compute them. */
#ifndef SW_WINDOW_MORSEL_H
#define SW_WINDOW_MORSEL_H

#include "window/program.h"
#include "window/span.h"

typedef struct {
    int64_t first_start; /* Of the first row's group. */
    int64_t last_end;    /* Of the last row's group, or an earlier position that no bound passes. */
    int64_t *starts, *ends; /* For each row; made on demand. */
} sw_morsel_level;

/* What a call needs to know of rows outside the morsel's block and spans. */
typedef struct {
    int64_t peer_groups;                  /* Begun in the partition before the morsel. */
    spill_buffer *middles[SW_MOST_PARTS]; /* See window/middle.h. */
} sw_carry;

typedef struct {
    sw_work work;
    spill_budget *budget;
    const sw_program *program;
    spill_block *block; /* The current columns, of which the morsel has `rows` from `from`. */
    size_t from, rows;
    int64_t first;
    sw_morsel_level *levels;
    sw_span *spans; /* One for each bound cursor. */
    sw_carry *carries;
    int64_t **bounds; /* Made on demand. */
} sw_morsel;

/* The caller fills in the block and the rest, and destroys it through `work`. */
sw_morsel *sw_morsel_create(spill_budget *budget, const sw_program *program, spill_error *err);

/* The morsel's rows of one of the store's columns. */
static inline spill_vector sw_morsel_column(const sw_morsel *morsel, size_t column)
{
    return spill_vector_view(&morsel->block->vectors[morsel->program->current_index[column]],
                             morsel->from);
}

/* The bits of each row's sides; NULL unless partitions are split among tasks. */
static inline const int64_t *sw_morsel_sides(const sw_morsel *morsel, const sw_window_call *call)
{
    return call->sides == SW_NONE ? NULL : sw_morsel_column(morsel, call->sides).ints;
}

/* What other tasks have of a row's partition on one side, if the call depends on it; else NULL. */
static inline const sw_outside *sw_outside_of(const sw_window_call *call, const int64_t *sides,
                                              size_t row, size_t side)
{
    return sides && sides[row] >> side & 1 ? call->outside[side] : NULL;
}

/* Adds the rows of that side, or its peer groups, to each row's count. */
void sw_count_outside(const sw_morsel *morsel, const sw_window_call *call, size_t side,
                      int64_t *counts);

/* A position for each row, owned by the morsel. NULL with `err` set when memory is short. */
const int64_t *sw_morsel_group_starts(sw_morsel *morsel, size_t level, spill_error *err);
const int64_t *sw_morsel_group_ends(sw_morsel *morsel, size_t level, spill_error *err);
const int64_t *sw_morsel_bound(sw_morsel *morsel, size_t bound, spill_error *err);

/* Fills `out`, which has NULL flags unless the function has a `result` type of its own. */
typedef spill_status sw_evaluator(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                                  spill_error *err);
sw_evaluator sw_row_number, sw_rank, sw_dense_rank, sw_percent_rank, sw_cume_dist, sw_ntile;
sw_evaluator sw_shifted_value, sw_frame_value, sw_frame_size, sw_frame_edge, sw_aggregated;

#endif
