/* format/arrow/nested.h: Arrow's nested values as packed ones (column/packed.h), and back.
 * A carried value is one item in the same form, whose leaves are their raw bytes. A union is its
 * choice and its value. Dictionaries and runs are decoded on the way in. */
#ifndef SW_ARROW_NESTED_H
#define SW_ARROW_NESTED_H

#include "column/packed.h"
#include "format/arrow/array.h"
#include "format/arrow/builder.h"

#define AR_DAMAGE "an offset or an index points outside its array; check what produced the stream"
#define AR_NOT_UTF8 "the string is not UTF-8; give the column a binary type"

/* These return what is wrong with the value, or NULL. */

/* Appends a value that is not NULL. */
const char *ar_pack(ar_slot place, bool is_carried, sw_packer *out);

/* From the number that the field stores to its type's. */
const char *ar_scale(const ar_field *field, int64_t *value);
const char *ar_decimal(ar_slot place, spill_int128 *out);

/* These return false if memory is short. The array must be released even then, unless it is marked
 * as released. `err` is set only if `strings` could not grow. */
bool ar_start_nested(ar_allocator memory, const ar_field *field, struct ArrowArray *array);
bool ar_add_null(const ar_field *field, struct ArrowArray *array);
bool ar_unpack(const ar_field *field, bool is_carried, const spill_vector *vector, size_t rows,
               sw_arena *strings, struct ArrowArray *array, spill_error *err);

#endif
