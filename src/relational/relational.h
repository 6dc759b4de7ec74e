/* relational/relational.h: the operators around the windows. */
#ifndef SW_RELATIONAL_H
#define SW_RELATIONAL_H

#include "column/order.h"
#include "exec/table.h"
#include "expr/expr.h"

/* Computes new columns one after another, keeps the rows that pass a condition, and keeps the
 * listed columns. Any of the three may have nothing to do. */
typedef struct {
    sw_stage stage;
    spill_budget *budget;
    const size_t *vector_of_slot; /* The new columns follow the input's. */
    sw_expr *const *computed;
    size_t computed_count;
    const sw_expr *condition; /* May be NULL. */
    const size_t *kept;
    size_t kept_count;
} sw_projection;

/* One that as yet computes and keeps nothing. */
sw_projection sw_projection_of(spill_budget *budget);

/* The order that --sorted-by promises. */
typedef struct {
    const char *input;
    const sw_sort_key *keys;
    const sw_column *columns; /* One for each key. */
    size_t key_count;
} sw_promised_order;

/* These three take over `input`, even on failure. */

/* The first rows. The input is closed as soon as they have passed. */
SPILL_NODISCARD spill_status sw_limit_create(sw_job *job, sw_stream *input, uint64_t limit,
                                             sw_source **out, spill_error *err);

/* Adds a last column that counts the rows. */
SPILL_NODISCARD spill_status sw_numbering_create(sw_job *job, sw_stream *input, sw_source **out,
                                                 spill_error *err);

/* Fails at the first row that breaks the order, which it borrows. */
SPILL_NODISCARD spill_status sw_order_check_create(sw_job *job, sw_stream *input,
                                                   const sw_promised_order *order, sw_source **out,
                                                   spill_error *err);

/* One BIGINT column, `id`, from `start` by `step` and short of `end`. */
sw_table *sw_range_table(sw_arena *arena, int64_t start, int64_t end, int64_t step,
                         spill_error *err);

#endif
