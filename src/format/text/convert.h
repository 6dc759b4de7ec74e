/* format/text/convert.h: one column's fields as values. */
#ifndef SW_TEXT_CONVERT_H
#define SW_TEXT_CONVERT_H

#include "format/text/detect.h"
#include "format/text/tokenizer.h"

typedef struct {
    sw_type type;
    sw_convention convention;
    sw_reading reading; /* What the type was detected from. */
    /* No value has shown the convention yet, so one that depends on it does not fit. */
    bool convention_is_open;
    /* The query prints the values, so 1,234 and 31/01/2024, which print otherwise, do not fit. */
    bool needs_sql_spelling;
    /* By --schema. Any spelling then fits, not only those that the type would be detected from. */
    bool is_declared;
    const sw_used_parts *used; /* Of a nested type. */
    const sw_zone *zone;       /* Of its instants. */
} sw_conversion;

sw_value_kind sw_kind_of_field(const sw_tokenizer *t, sw_field field);

/* Whether it is NULL in a column that is not text. */
bool sw_is_marked_null(const sw_tokenizer *t, sw_field field);

/* Fills `out`, which has NULL flags, from `rows` fields that lie a row apart. Strings borrow from
 * the chunk or the arena. On SPILL_BAD_DATA, `*bad_row` is the row that does not fit, and no
 * message is set. */
SPILL_NODISCARD spill_status sw_convert(const sw_tokenizer *t, const sw_field *fields, size_t rows,
                                        const sw_conversion *conversion, spill_vector *out,
                                        sw_arena *strings, size_t *bad_row);

#endif
