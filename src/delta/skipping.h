/* delta/skipping.h: ruling files out by their partition values and the log's statistics. */
#ifndef SW_DELTA_SKIPPING_H
#define SW_DELTA_SKIPPING_H

#include "delta/data_file.h"
#include "expr/bounds.h"

typedef struct {
    const dl_table *table;
    const sw_scan_request *request;
    sw_bounds *bounds;      /* For each of the table's columns. */
    sw_used_parts *columns; /* Those whose statistics the conditions could use. */
    bool uses_stats;
} dl_skipper;

/* It lives in the arena. */
SPILL_NODISCARD spill_status dl_skipper_open(sw_arena *arena, const dl_table *table,
                                             const sw_scan_request *request, dl_skipper *out,
                                             spill_error *err);

/* False only if no row of the file can pass the request's conditions. */
SPILL_NODISCARD spill_status dl_may_match(const dl_skipper *skipper, dl_data_file *file, bool *out,
                                          spill_error *err);

#endif
