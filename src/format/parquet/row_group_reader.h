/* format/parquet/row_group_reader.h: one row group being read. Each column has a column reader: a
 * task that decodes a few vectors ahead, on any thread. The driver joins their vectors into blocks.
 */
#ifndef SW_PARQUET_ROW_GROUP_READER_H
#define SW_PARQUET_ROW_GROUP_READER_H

#include "expr/bounds.h"
#include "format/parquet/table.h"

typedef struct pq_row_group_reader pq_row_group_reader;

/* Where one of the columns that are read lies in a file. */
typedef struct {
    const pq_field *field; /* NULL if the file lacks the column, or holds only NULLs in it. */
    sw_type type;          /* In the file. */
    sw_type wanted;
    const sw_expr *cast; /* To the wanted type, of slot 0; NULL if no value would change. */
} pq_source_column;

/* What the row-group readers of a scan share. */
typedef struct {
    sw_job *job;
    pq_page_budget page_budget;
    size_t count;        /* Of columns. */
    size_t block_rows;   /* Vectors end at multiples of this, so that the columns stay in step. */
    size_t vector_bytes; /* Of long strings. */
    size_t vectors_ahead;
} pq_scan_settings;

/* Parses the file's next row group. It borrows the file and the columns. Destroy it even after a
 * failure. */
SPILL_NODISCARD spill_status pq_row_group_reader_create(pq_scan_settings *settings, pq_file *file,
                                                        const pq_source_column *columns,
                                                        pq_row_group_reader **out,
                                                        spill_error *err);

/* Accepts NULL. */
void pq_row_group_reader_destroy(pq_row_group_reader *self);

uint64_t pq_row_group_reader_rows(const pq_row_group_reader *self);
uint64_t pq_row_group_reader_rows_left(const pq_row_group_reader *self);

/* No less than its pages take in memory. */
size_t pq_row_group_reader_bytes(const pq_row_group_reader *self);

/* Valid as long as the reader. */
sw_bounds pq_row_group_reader_bounds(const pq_row_group_reader *self, size_t column);

/* Has a remote file begin to fetch its chunks, unless it has. Adds their size to `*bytes`. */
SPILL_NODISCARD spill_status pq_row_group_reader_fetch(pq_row_group_reader *self, uint64_t *bytes,
                                                       spill_error *err);

void pq_row_group_reader_start(pq_row_group_reader *self);

/* NULL at the end. */
SPILL_NODISCARD spill_status pq_row_group_reader_next(pq_row_group_reader *self, spill_block **out,
                                                      spill_error *err);

#endif
