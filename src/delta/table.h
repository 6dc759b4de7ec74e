/* delta/table.h: an open table, shared by table.c, which opens it, and the parts of its scan. */
#ifndef SW_DELTA_TABLE_H
#define SW_DELTA_TABLE_H

#include "delta/snapshot.h"

typedef struct {
    sw_table table;
    dl_source source;
    dl_snapshot snapshot;
} dl_table;

/* Whether the column has one value throughout each file, which the log gives. */
static inline bool dl_is_constant(const dl_table *table, size_t column)
{
    return column == sw_file_name_column(&table->table) ||
           table->snapshot.schema.traits[column].is_partition;
}

SPILL_NODISCARD spill_status dl_scan(sw_table *table, sw_job *job, const sw_scan_request *request,
                                     sw_source **out, spill_error *err);
SPILL_NODISCARD spill_status dl_measure(sw_table *table, sw_job *job,
                                        const sw_scan_request *request, sw_scan_extent *out,
                                        spill_error *err);

#endif
