/* format/parquet/mapping.h: finding the columns of a table in one of its files. */
#ifndef SW_PARQUET_MAPPING_H
#define SW_PARQUET_MAPPING_H

#include "format/parquet/feed.h"
#include "format/parquet/row_group_reader.h"

/* Both fill in one source, which starts zeroed, for each of the request's columns. A feed has a
 * schema of its own. A listed table's was widened from its files', so one that no longer fits has
 * changed. */
SPILL_NODISCARD spill_status pq_map_columns(const pq_feed *feed, const sw_scan_request *request,
                                            pq_file *file, pq_source_column *out, spill_error *err);
SPILL_NODISCARD spill_status pq_match_columns(const sw_table *table, const sw_scan_request *request,
                                              pq_file *file, pq_source_column *out,
                                              spill_error *err);

#endif
