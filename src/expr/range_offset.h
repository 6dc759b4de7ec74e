/* expr/range_offset.h: the offset of a RANGE frame on an integer or DECIMAL key. SQL's own sum
 * would round at 38 digits or beside a DOUBLE, and so make peers of keys that differ. */
#ifndef SW_EXPR_RANGE_OFFSET_H
#define SW_EXPR_RANGE_OFFSET_H

#include "column/decimal.h"
#include "column/parse.h"
#include "expr/expr.h"

/* An offset in the key's stored units is `amount` over `unit`. It is negative for PRECEDING. */
typedef struct {
    sw_big amount, unit;
} sw_range_offset;

sw_range_offset sw_range_offset_of(sw_number number, int key_scale, bool is_preceding);

/* In whole units. A fraction of one rounds into the frame. */
sw_big sw_whole_units(sw_range_offset offset, bool is_end);

enum { SW_BOUND_PRECEDES = 1, SW_BOUND_ENDS = 2, SW_BOUND_DESCENDS = 4 };

/* The key that a bound with those flags lies at. The key is a DECIMAL of 38 digits, and the offset
 * any finite number. A result beyond the type is one unit past its edge. */
sw_expr *sw_expr_range_target(sw_builder *b, sw_expr *key, sw_expr *offset, int flags);

#endif
