/* format/text/json_shape.h: the type of a key of JSON Lines whose values are arrays or objects.
 *
 * Objects make a STRUCT, with the fields in the order in which they first appear. Numbers get their
 * types as a column's do, and strings are text. Where no type would give the values back, the part
 * is text that holds their JSON: for values of different kinds, objects that are all empty or that
 * repeat a key, and beyond the limits. */
#ifndef SW_TEXT_JSON_SHAPE_H
#define SW_TEXT_JSON_SHAPE_H

#include "column/arena.h"
#include "format/text/detect.h"

enum { SW_MOST_JSON_FIELDS = 1000 }; /* Of one struct. */
enum { SW_MOST_JSON_PARTS = 10000 }; /* Of one column. */

/* What has been seen at one place in the values. Zeroed, it is nothing. */
typedef struct sw_json_shape {
    bool has_objects, has_arrays, has_strings, has_scalars;
    bool has_json_in_strings; /* Such as "12", which could not be told from 12 in text. */
    bool is_irregular;
    struct sw_json_details *details;
} sw_json_shape;

SPILL_NODISCARD spill_status sw_observe_json(sw_arena *arena, sw_json_shape *shape, sw_text json,
                                             spill_error *err);

/* `is_complete` tells whether all values have been seen. */
SPILL_NODISCARD spill_status sw_json_shape_type(sw_arena *arena, const sw_json_shape *shape,
                                                bool is_complete, sw_type *out, spill_error *err);

#endif
