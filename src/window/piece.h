/* window/piece.h: some consecutive output rows, with all that a worker needs to compute them. */
#ifndef SW_WINDOW_PIECE_H
#define SW_WINDOW_PIECE_H

#include "window/program.h"
#include "window/span.h"

typedef struct {
    int64_t first_start;    /* Of the first row's group. */
    int64_t last_end;       /* Of the last row's, or else beyond every bound that depends on it. */
    int64_t *starts, *ends; /* For each row; made on demand. */
} sw_piece_level;

/* What a call carries over from the rows before and between. */
typedef struct {
    int64_t peer_groups;                  /* Begun in the partition before the piece. */
    spill_buffer *middles[SW_MOST_PARTS]; /* See window/middle.h. */
} sw_carry;

struct sw_piece {
    sw_work work;
    spill_budget *budget;
    const sw_program *program;
    spill_block *block; /* The current columns, of which the piece has `rows` from `from`. */
    size_t from, rows;
    int64_t first;
    sw_piece_level *levels;
    sw_span *spans; /* One for each probe. */
    sw_carry *carries;
    int64_t **bounds; /* Made on demand. */
};

/* The caller fills in the block and the rest, and destroys it through `work`. */
sw_piece *sw_piece_create(spill_budget *budget, const sw_program *program, spill_error *err);

/* The piece's rows of one of the store's columns. */
static inline spill_vector sw_piece_column(const sw_piece *piece, size_t column)
{
    return spill_vector_view(&piece->block->vectors[piece->program->current_index[column]],
                             piece->from);
}

/* A position for each row, owned by the piece. NULL with `err` set when memory is short. */
const int64_t *sw_piece_group_starts(sw_piece *piece, size_t level, spill_error *err);
const int64_t *sw_piece_group_ends(sw_piece *piece, size_t level, spill_error *err);
const int64_t *sw_piece_bound(sw_piece *piece, size_t bound, spill_error *err);

typedef spill_status sw_evaluator(sw_piece *piece, const sw_task *task, spill_vector *out,
                                  spill_error *err);
sw_evaluator sw_row_number, sw_rank, sw_dense_rank, sw_percent_rank, sw_cume_dist, sw_ntile;
sw_evaluator sw_shifted_value, sw_frame_value, sw_frame_size, sw_frame_edge, sw_aggregated;

#endif
