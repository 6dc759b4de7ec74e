/* format/parquet/mapping.h: finding the columns of a feed's table in one of its files. */
#ifndef SW_PARQUET_MAPPING_H
#define SW_PARQUET_MAPPING_H

#include "format/parquet/feed.h"
#include "format/parquet/row_group_reader.h"

/* Fills in one source, which starts zeroed, for each of the request's columns. */
SPILL_NODISCARD spill_status pq_map_columns(const pq_feed *feed, const sw_scan_request *request,
                                            pq_file *file, pq_source_column *out, spill_error *err);

#endif
