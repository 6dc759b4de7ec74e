/* optimize/join_keys.h: finds the keys and the bounds in a join's conditions. */
#ifndef SW_OPTIMIZE_JOIN_KEYS_H
#define SW_OPTIMIZE_JOIN_KEYS_H

#include "optimize/conditions.h"

/* What an expression reads. */
enum { SW_READS_LEFT = 1, SW_READS_RIGHT = 2, SW_READS_BOTH = 3, SW_READS_MARK = 4 };

/* While the join's inputs are as they were listed. */
unsigned sw_sides_read(const sw_rewriter *r, const sw_node *join, const sw_expr *expr);

/* Takes what it can from conditions that read both sides. Sets to NULL those that the keys and the
 * bounds then say in full. */
bool sw_find_join_keys(const sw_rewriter *r, sw_node *join, sw_expr **conditions, size_t count);

/* Has the side's rows match only where the condition, which reads no other side, is true. */
bool sw_add_condition_key(sw_builder *b, sw_join_node *join, size_t side, sw_expr *condition);

#endif
