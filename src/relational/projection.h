/* relational/projection.h: a stage that computes new columns one after another, keeps the rows that
 * pass a condition, and keeps the listed columns. Any of the three may have nothing to do. */
#ifndef SW_PROJECTION_H
#define SW_PROJECTION_H

#include "exec/stream.h"
#include "expr/expr.h"

typedef struct {
    sw_stage stage;
    spill_budget *budget;
    const size_t *vector_of_slot; /* From `first_slot` on. The new columns follow the input's. */
    size_t first_slot;
    sw_expr *const *computed;
    size_t computed_count;
    const sw_expr *condition; /* May be NULL. */
    bool is_lenient;          /* If the condition fails on a block, all its rows pass. */
    const size_t *kept;
    size_t kept_count;
} sw_projection;

/* One that as yet computes and keeps nothing. */
sw_projection sw_projection_of(spill_budget *budget);

#endif
