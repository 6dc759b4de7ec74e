/* column/public_value.h: values as extensions see them. */
#ifndef SW_PUBLIC_VALUE_H
#define SW_PUBLIC_VALUE_H

#include "column/type.h"

#include <spillway.h>

/* Text borrows from the vector. */
static inline spillway_value sw_public_value(sw_type_id id, const spill_vector *vector, size_t row)
{
    spillway_value value = {.is_null = spill_is_null(vector, row)};
    if (vector->kind == SPILL_STRING) {
        const spill_string *string = &vector->strings[row];
        value.text = (spillway_text){spill_string_data(string), string->length};
    } else if (id == SW_DECIMAL) {
        spill_int128 digits = sw_exact_at(vector, row);
        value.decimal = (spillway_decimal){(uint64_t)digits, (int64_t)(digits >> 64)};
    } else {
        value.integer = vector->ints[row];
    }
    return value;
}

/* `out` has NULL flags, and a long string borrows the text. False, with zero stored, if the value
 * is not one of the type's. */
bool sw_store_public_value(const spillway_value *value, sw_type type, spill_vector *out,
                           size_t row);

#endif
