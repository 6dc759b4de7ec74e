/* format/csv/csv.h: RFC 4180 text with a header line. The two halves of `sw_csv_format`. */
#ifndef SW_CSV_H
#define SW_CSV_H

#include "format/format.h"

SPILL_NODISCARD spill_status sw_csv_open(sw_arena *arena, const sw_read_options *options,
                                         sw_table **out, spill_error *err);
sw_encoder *sw_csv_encoder(sw_arena *arena, const sw_column *columns, size_t count,
                           spill_error *err);

#endif
