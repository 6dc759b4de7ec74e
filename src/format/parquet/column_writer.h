/* format/parquet/column_writer.h: one column of SQL values as Parquet leaves. */
#ifndef SW_PARQUET_COLUMN_WRITER_H
#define SW_PARQUET_COLUMN_WRITER_H

#include "format/parquet/chunk_writer.h"
#include "format/parquet/tree.h"

typedef struct {
    sw_type type;
    pq_element top;            /* With the column's name, and never REQUIRED. */
    pq_type_hint hint;         /* Of `top`, unless the type is carried. */
    const pq_element *beneath; /* The rest of a nested or carried type's elements. */
    void *memory;              /* Of a nested type's elements and their hints. */
    size_t beneath_count;
    pq_chunk_writer *chunks;
    size_t leaf_count;
} pq_column_writer;

/* What the footer will say of a column of this type. */
pq_type_hint pq_hint_for(sw_type type);

/* An element with no name, for a type that is not carried. */
pq_element pq_element_for(sw_type type);

/* Turns a vector's values into plain ones for the leaf, in place. A wide decimal's bytes go to
 * `spare`, which has 16 for each. */
void pq_make_plain(const pq_element *leaf, pq_entries *entries, char *spare);

/* The column must then stay where it is. Close it even after a failure. */
SPILL_NODISCARD spill_status pq_column_writer_open(pq_column_writer *column, spill_budget *budget,
                                                   const sw_column *source, spill_error *err);
void pq_column_writer_close(pq_column_writer *column);

/* Takes its id from each column that repeats an earlier one's. */
SPILL_NODISCARD spill_status pq_drop_repeated_ids(spill_budget *budget, pq_column_writer *columns,
                                                  size_t count, spill_error *err);

static inline pq_node pq_node_of(const pq_column_writer *column)
{
    return (pq_node){.element = &column->top, .beneath = column->beneath, .is_item = false};
}

/* Adds one page to each leaf, from vector `index` of the segments. */
SPILL_NODISCARD spill_status pq_write_rows(pq_column_writer *column, const spill_segment *segments,
                                           size_t count, size_t index, const pq_encoder *encoder);

/* The parts of that and of `pq_column_writer_open` for a nested type, in nested_writer.c. */
SPILL_NODISCARD spill_status pq_open_nested_writer(pq_column_writer *column, spill_budget *budget,
                                                   spill_error *err);
SPILL_NODISCARD spill_status pq_write_nested(pq_column_writer *column,
                                             const spill_segment *segments, size_t count,
                                             size_t index, const pq_encoder *encoder);

#endif
