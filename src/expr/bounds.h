/* expr/bounds.h: whether a condition can be true of rows that are known only by their bounds.
 * It decides which files and row groups need not be read. */
#ifndef SW_BOUNDS_H
#define SW_BOUNDS_H

#include "expr/expr.h"

/* What is known of one column. Zeroed, it is nothing. */
typedef struct {
    sw_type type;
    sw_value least, greatest; /* Neither need occur, and NaN is not among them. */
    bool has_range;
    bool is_constant; /* Every row is `least`, which may be NULL. */
    bool has_no_null, has_no_nan;
} sw_bounds;

/* False only if no row can pass all the conditions. `bounds` are those of the first `count` slots.
 */
SPILL_NODISCARD spill_status sw_conditions_may_hold(spill_budget *budget,
                                                    const sw_expr *const *conditions,
                                                    size_t condition_count, const sw_bounds *bounds,
                                                    size_t count, bool *out, spill_error *err);

#endif
