/* format/csv/table.h: an open CSV input, shared by table.c, which types it, and scan.c, which reads
 * it. */
#ifndef SW_CSV_TABLE_H
#define SW_CSV_TABLE_H

#include "format/csv/detect.h"
#include "format/csv/tokenizer.h"

typedef struct {
    sw_evidence evidence;
    bool declared;
    bool
        settled; /* Its type cannot change: it is declared or text, or every value has been seen. */
} sw_csv_column;

typedef struct {
    sw_table table;
    sw_read_options input;
    sw_csv_splitter first_row; /* A bookmark. */
    sw_csv_column *columns;
    atomic_bool misfit; /* A scan met a value that a wider type would hold. */
} sw_csv_table;

/* Adds the chunk's values in the listed columns to `evidence`, which has one entry for each. */
SPILL_NODISCARD spill_status sw_csv_observe(const sw_csv_table *table, const sw_csv_chunk *chunk,
                                            const size_t *columns, size_t count,
                                            sw_evidence *evidence, spill_error *err);

SPILL_NODISCARD spill_status sw_csv_scan(sw_table *table, sw_job *job, const size_t *columns,
                                         size_t count, sw_source **out, spill_error *err);

/* Reads the whole input on all cores, and fills `evidence` as `sw_csv_observe` does. */
SPILL_NODISCARD spill_status sw_csv_survey(sw_csv_table *table, sw_job *job, const size_t *columns,
                                           size_t count, sw_evidence *evidence, spill_error *err);

#endif
