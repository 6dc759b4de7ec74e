/* format/parquet/column.h: one column of one row group, as vectors. */
#ifndef SW_PARQUET_COLUMN_H
#define SW_PARQUET_COLUMN_H

#include "format/parquet/chunk.h"

/* Set the first five members, and zero the rest. */
typedef struct {
    pq_reader *reader;
    const pq_field *field;
    sw_type type;
    pq_chunk *chunks; /* One for each leaf, already open. */
    uint64_t rows;    /* Of the row group. */

    /* The dictionary as values of the type, while it is in use and if there is room. Vectors point
     * into its strings, so equal strings stay one string until rows are copied. */
    spill_vector dictionary;
    size_t dictionary_charge;
    bool dictionary_was_tried;

    struct pq_converted *converted; /* For each leaf of a nested column. */
} pq_column;

/* Reads from one to `*rows` rows, and stops early once their long strings take about `bytes`. The
 * caller releases the vector, even after a failure. */
bool pq_read_column(pq_column *column, size_t *rows, size_t bytes, spill_vector *out);

/* Takes `count` values of the field that are not strings, into `out` from row `at`. */
bool pq_take_converted(pq_reader *reader, const pq_field *field, pq_values *values,
                       spill_vector *out, size_t at, size_t count);

/* Closes its chunks too. */
void pq_column_close(pq_column *column);

#endif
