/* format/csv/convert.h: one column's fields as values. */
#ifndef SW_CSV_CONVERT_H
#define SW_CSV_CONVERT_H

#include "format/csv/tokenizer.h"

/* Fills `out`, which has NULL flags, from the tokenizer's rows. Strings borrow from the chunk or
 * the arena. A declared type takes any spelling of its values; a detected one only those it would
 * have been detected from. On SPILL_BAD_DATA, `*misfit` is the row that does not fit and `err` is
 * unset. */
SPILL_NODISCARD spill_status sw_csv_convert(const sw_csv_tokenizer *t, size_t column, sw_type type,
                                            bool declared, spill_vector *out, sw_arena *strings,
                                            size_t *misfit, spill_error *err);

#endif
