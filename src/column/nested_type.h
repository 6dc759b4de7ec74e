/* column/nested_type.h: making ARRAY, MAP and STRUCT types. Their parts live in the arena, and
 * borrow their names. A type that would be too deep or too large is SPILL_BAD_DATA. No part may be
 * a carried type. */
#ifndef SW_COLUMN_NESTED_TYPE_H
#define SW_COLUMN_NESTED_TYPE_H

#include "column/arena.h"
#include "column/type.h"

/* In all of one type. */
enum { SW_MAX_TYPE_PARTS = 100000 };

SPILL_NODISCARD spill_status sw_struct_type(sw_arena *arena, const sw_column *fields, size_t count,
                                            sw_type *out, spill_error *err);
SPILL_NODISCARD spill_status sw_array_type(sw_arena *arena, sw_type element, sw_type *out,
                                           spill_error *err);
SPILL_NODISCARD spill_status sw_map_type(sw_arena *arena, sw_type key, sw_type value, sw_type *out,
                                         spill_error *err);

/* Any of the three. A map's one part is a struct of two fields, whatever their names. */
SPILL_NODISCARD spill_status sw_nested_type(sw_arena *arena, sw_type_id id, const sw_column *parts,
                                            size_t count, sw_type *out, spill_error *err);

/* The index of a struct's field; SIZE_MAX if it has none of that name. The exact spelling wins. */
size_t sw_find_field(sw_type type, const char *name);

#endif
