/* optimize/lowering.h: the expressions, calls and derivations that one WINDOW is rewritten into.
 * They may be added in any order, and come out so that each follows those whose results it reads,
 * with as many as possible sharing a node. Like a builder's, these functions pass on a failure as
 * NULL or SW_NONE, so they can nest unchecked. */
#ifndef SW_OPTIMIZE_LOWERING_H
#define SW_OPTIMIZE_LOWERING_H

#include "logical/query.h"

/* Exactly one of the three pointers is set. */
typedef struct {
    sw_expr *expr;
    const sw_window_call *call;
    const sw_derived *derived;
    size_t slot;  /* The first that it fills. */
    size_t depth; /* The operators that must come before it. */
} sw_lowered;

typedef struct {
    sw_builder *builder;
    sw_query *query;
    sw_lowered *items;
    size_t count;

    /* The slots that it has added, and for each the least depth of an item that reads it. */
    size_t first_slot, slot_count;
    size_t *depths;
} sw_lowering;

sw_expr *sw_lowered_column(sw_lowering *l, size_t slot);

/* These two fill `slot`. If that is SW_NONE they return one, which they reuse where they can. */
size_t sw_lower_expr(sw_lowering *l, sw_expr *expr, size_t slot);
size_t sw_lower_call(sw_lowering *l, sw_window_call call, size_t slot);

/* Returns the first of `outputs` consecutive slots. It has the type `first`, and the others `rest`.
 */
size_t sw_lower_derivation(sw_lowering *l, sw_derivation_id id, const sw_window_call *call,
                           const size_t *inputs, size_t input_count, size_t outputs, sw_type first,
                           sw_type rest);

extern const sw_frame sw_own_row, sw_peers, sw_rows_so_far, sw_rows_before;

/* Another function on the call's window, with its frame if `frame` is NULL. */
sw_window_call sw_auxiliary(const sw_window_call *call, const sw_window_function *function,
                            const sw_frame *frame);
sw_window_call sw_excluding(sw_window_call call, sw_exclusion exclusion);

/* The slot with the position of a frame's start or end, and that of one of the bounds in
 * holistic/holistic.h. */
size_t sw_edge_of(sw_lowering *l, const sw_window_call *call, const sw_frame *frame, bool is_end);
size_t sw_bound_of(sw_lowering *l, const sw_window_call *call, size_t bound);

/* For a call that paged/frames.h computes. */
sw_expr *sw_lower_paged(sw_lowering *l, const sw_window_call *call);

/* Builds the nodes above `input`, and returns the topmost. */
sw_node *sw_emit_lowered(sw_lowering *l, sw_node *input);

#endif
