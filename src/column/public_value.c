#include "column/public_value.h"

#include "column/decimal.h"
#include "column/utf8.h"

static bool store_text(spillway_text text, sw_type type, spill_string *out)
{
    if (!text.length)
        return true;
    if (!text.data || text.length > SPILL_MAX_STRING ||
        (type.id == SW_VARCHAR && !sw_is_utf8((sw_text){text.data, text.data + text.length})))
        return false;
    *out = spill_string_make(text.data, text.length);
    return true;
}

bool sw_store_public_value(const spillway_value *value, sw_type type, spill_vector *out, size_t row)
{
    if (out->kind >= SPILL_INT128)
        out->wides[row] = 0;
    else
        out->ints[row] = 0;
    if ((out->nulls[row] = value->is_null))
        return true;
    if (out->kind == SPILL_STRING)
        return store_text(value->text, type, &out->strings[row]);
    if (out->kind == SPILL_DOUBLE) {
        out->doubles[row] = type.id == SW_FLOAT ? (float)value->real : value->real;
        return true;
    }
    if (type.id == SW_DECIMAL) {
        spill_int128 digits =
            (spill_int128)((spill_uint128)value->decimal.high << 64 | value->decimal.low);
        return sw_big_store(sw_big_of(digits), type, out, row);
    }
    int64_t integer = type.id == SW_BOOLEAN ? value->integer != 0 : value->integer;
    if (integer > sw_type_max(type) || integer < ~sw_type_max(type))
        return false;
    out->ints[row] = integer;
    return true;
}
