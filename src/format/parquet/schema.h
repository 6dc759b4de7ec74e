/* format/parquet/schema.h: a file's schema as columns of SQL types. */
#ifndef SW_PARQUET_SCHEMA_H
#define SW_PARQUET_SCHEMA_H

#include "format/parquet/thrift.h"

typedef struct {
    sw_column *columns;
    pq_field *fields; /* One for each column. */
    size_t count;
    pq_element *elements;
    pq_leaf *leaves;
    size_t leaf_count;
} pq_schema;

/* Parses a list of `count` elements. The schema lives in the arena. */
bool pq_read_schema(pq_input *input, uint64_t count, sw_arena *arena, pq_schema *out);

/* The type that Parquet's own annotations give a leaf. The first also tells how to read it. */
sw_type pq_annotated_type(const pq_element *element, pq_conversion *conversion);
sw_type pq_stored_type(const pq_element *element);

/* Searches from column `*next`, and moves that past the match, so a list of names in the schema's
 * order takes linear time. */
pq_field *pq_find_field(const pq_schema *schema, sw_text name, size_t *next);

/* The leaf's hint. A new one has the stored type. NULL if memory is short. */
pq_type_hint *pq_hint_of(pq_reader *reader, sw_arena *arena, pq_schema *schema, size_t leaf);

/* A leaf's type by its hint, unless it is wanted as it is stored. */
sw_type pq_leaf_type(const pq_element *element, bool is_as_stored, pq_conversion *conversion);

/* Once the hints are known, gives columns their final types. Those that --schema declares are read
 * as they are stored. */
bool pq_settle_types(pq_reader *reader, sw_arena *arena, pq_schema *schema);

/* Whether a carried value of one is also a value of the other. */
bool pq_shapes_equal(const sw_shape *one, const sw_shape *other);

static inline const pq_field *pq_field_of(sw_type carried)
{
    return (const pq_field *)carried.shape;
}

/* Whether --schema gives the column a type of its own kind. */
bool pq_is_declared(const sw_column *column, const sw_read_options *options);

#endif
