/* format/parquet/table.h: Parquet files as one table, shared by table.c, which finds its columns,
 * and scan.c, which reads it. */
#ifndef SW_PARQUET_TABLE_H
#define SW_PARQUET_TABLE_H

#include "format/parquet/footer.h"

typedef struct {
    sw_type_source source;
    sw_origin merged;  /* What all the files say of it. */
    size_t text_bytes; /* On average, in the first row group that has any. */
} pq_column_origin;

typedef struct {
    sw_table table;
    sw_read_options options;
    pq_column_origin *origins;
    sw_failure *failures;
    uint64_t *file_rows, *file_versions;
    bool has_measured_text;
    size_t most_leaves;  /* In any file, beyond one for each column. */
    spill_scratch piped; /* The whole input, if it came through a pipe. */
} pq_table;

typedef struct {
    sw_file file;
    sw_arena arena;
    pq_footer footer;
} pq_file;

/* The schema goes in `arena`, or in the file's own if that is NULL. Close it even after a failure.
 */
SPILL_NODISCARD spill_status pq_file_open(const pq_table *table, pq_page_budget *page_budget,
                                          size_t index, sw_arena *arena, pq_file *out,
                                          spill_error *err);
void pq_file_close(pq_file *file);

/* The second half of opening, once `self->file` is open. `piped` may be NULL. */
SPILL_NODISCARD spill_status pq_file_read_footer(pq_file *self, const spill_scratch *piped,
                                                 pq_page_budget *page_budget, sw_arena *arena,
                                                 spill_error *err);

/* The narrowest type that holds every value of both. False if there is none. */
bool pq_widen(sw_type a, sw_type b, sw_type *out);

SPILL_NODISCARD spill_status pq_scan(sw_table *table, sw_job *job, const sw_scan_request *request,
                                     sw_source **out, spill_error *err);
SPILL_NODISCARD spill_status pq_measure(sw_table *table, sw_job *job,
                                        const sw_scan_request *request, sw_scan_extent *out,
                                        spill_error *err);

#endif
