/* format/parquet/schema.h: a file's schema as columns of SQL types. */
#ifndef SW_PARQUET_SCHEMA_H
#define SW_PARQUET_SCHEMA_H

#include "format/parquet/thrift.h"

typedef struct {
    sw_column *columns;
    pq_field *fields; /* One for each column. */
    size_t count;
    pq_leaf *leaves;
    size_t leaf_count;
} pq_schema;

/* Parses a list of `count` elements. The schema lives in the arena. */
bool pq_read_schema(pq_input *input, uint64_t count, sw_arena *arena, pq_schema *out);

/* Whether a carried value of one is also a value of the other. */
bool pq_shapes_equal(const pq_field *a, const pq_field *b);

static inline const pq_field *pq_field_of(sw_type carried)
{
    return (const pq_field *)carried.shape;
}

#endif
