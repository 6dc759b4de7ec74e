/* delta/delta.h: reading a Delta Lake table, as PROTOCOL.md of delta-io/delta specifies it.
 *
 * Opening a table replays its log into a snapshot: the schema, and a list of the live data files
 * that spills. A scan walks that list, skips what the statistics rule out, and hands the rest to
 * the Parquet reader one file at a time. */
#ifndef SW_DELTA_DELTA_H
#define SW_DELTA_DELTA_H

#include "format/format.h"

typedef struct {
    sw_read_options reading;
    sw_as_of as_of;
    spill_options spilling; /* For sorting the log, which happens before the query has a job. */
    bool stays_inside;      /* The log may name no file outside the table's folder. */
} sw_delta_options;

SPILL_NODISCARD spill_status sw_is_delta_table(sw_storage *storage, const char *path, bool *out,
                                               spill_error *err);

/* The table lives in the arena, and borrows the path. Its last column is the file's name. */
SPILL_NODISCARD spill_status sw_delta_open(sw_arena *arena, const char *path,
                                           const sw_delta_options *options, sw_table **out,
                                           spill_error *err);

#endif
