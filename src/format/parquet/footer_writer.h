/* format/parquet/footer_writer.h: the parts of a footer, in Thrift. */
#ifndef SW_PARQUET_FOOTER_WRITER_H
#define SW_PARQUET_FOOTER_WRITER_H

#include "format/parquet/column_writer.h"

typedef struct {
    const pq_column_writer *columns;
    size_t count;
    sw_compression compression;
    spill_bytes arrow_schema, spark_schema;
} pq_layout;

/* A footer is its start, each row group, and its end. */
void pq_put_footer_start(thrift_writer *writer, const pq_layout *layout, uint64_t rows,
                         uint64_t groups);

/* The columns' chunks have ended, and lie one after another from `offset`. */
void pq_put_row_group(thrift_writer *writer, const pq_layout *layout,
                      const pq_column_writer *columns, uint64_t offset, uint64_t rows);

/* With the writer that put the start. */
void pq_put_footer_end(thrift_writer *writer, const pq_layout *layout);

#endif
