/* format/parquet/nested.h: lists, maps and structs, from the levels and values of their leaves. */
#ifndef SW_PARQUET_NESTED_H
#define SW_PARQUET_NESTED_H

#include "format/parquet/column.h"
#include "format/parquet/tree.h"

/* One node of a nested column in one file. It has the same parts as its type. */
typedef struct pq_nesting {
    pq_node_kind kind;
    uint8_t defined; /* The least definition level at which it is not NULL. A list has items above
                        it. */
    uint8_t repeats; /* The repetition level of a list's later items. */
    bool is_read;    /* Otherwise it is NULL throughout. */
    size_t first_leaf, leaf_count; /* Among the column's. */
    size_t lead;                   /* The first of them that is read. */
    struct pq_nesting *parts;
    size_t count;
    spill_kind value_kind; /* Of a leaf, which is read as this flat column: */
    pq_field leaf;
} pq_nesting;

/* Gives a column that is not flat its type and its `nesting`, unless a part of it has no SQL type.
 * It is then still carried. */
bool pq_describe_nested(pq_reader *reader, sw_arena *arena, pq_field *field, bool is_as_stored,
                        sw_type *out);

/* Sets `is_read` and `lead`, for a use of the table's type `wanted`. Returns whether any leaf is
 * read; `needs_leaf` makes it so. */
bool pq_choose_leaves(pq_nesting *part, sw_type own, sw_type wanted, const sw_used_parts *use,
                      bool needs_leaf);

bool pq_is_leaf_read(const pq_field *field, size_t leaf);

/* As `pq_read_column`, into a vector that is made already. */
bool pq_read_nested(pq_column *column, size_t *rows, size_t bytes, spill_vector *out);

/* The type that holds the values of both: a struct has the fields of either. It is `a` itself where
 * that serves. SPILL_BAD_DATA, with no message, if there is none. */
SPILL_NODISCARD spill_status pq_widen_nested(sw_arena *arena, sw_type a, sw_type b, sw_type *out,
                                             spill_error *err);

#endif
