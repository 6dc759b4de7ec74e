/* delta/schema.h: what a table's protocol and metadata say: its columns, and how to find them. */
#ifndef SW_DELTA_SCHEMA_H
#define SW_DELTA_SCHEMA_H

#include "format/parquet/feed.h"

#include "column/parse.h"

/* Statistics of later columns are not used. Writers keep them for the first 32 by default. */
enum { DL_MOST_STATS_COLUMNS = 256 };

/* The fields of a file's statistics. The last three have one field for each column. */
enum { DL_ROWS, DL_LEAST, DL_GREATEST, DL_NULLS, DL_STATS_FIELDS };

typedef struct {
    bool is_partition;
    bool was_widened; /* Older files have it as a narrower type. */
} dl_column_traits;

typedef struct {
    /* Each array has a spare item at its end, for the file's name. */
    sw_column *columns;
    pq_mapping *mappings; /* Their names are those that the log uses too. */
    dl_column_traits *traits;
    size_t count;
    sw_type stats;
} dl_schema;

/* Takes the fields of the two actions. It refuses any reader feature that is not supported. */
SPILL_NODISCARD spill_status dl_read_schema(sw_arena *arena, const char *table, sw_text protocol,
                                            sw_text metadata, dl_schema *out, spill_error *err);

/* Whether the log's least and greatest values of the type are used. */
static inline bool dl_has_bounds(sw_type type)
{
    return type.id >= SW_BOOLEAN && type.id <= SW_VARCHAR;
}

#endif
