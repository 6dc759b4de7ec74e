/* support/model_join.h: the oracle for joins and set operations: nested loops over small tables of
 * integers, which give the rows in their logical order. */
#ifndef TESTS_MODEL_JOIN_H
#define TESTS_MODEL_JOIN_H

#include "support/testing.h"

/* A table's columns: its row's number, two keys, and the start and the end of an interval. */
enum { JOIN_ID, JOIN_K, JOIN_S, JOIN_T, JOIN_U, JOIN_COLUMNS };
enum { JOIN_TABLES = 3, JOIN_NULL = -999 };

/* A row of each table. Those of a table that has no part in it are NULL. */
typedef struct {
    int of[JOIN_TABLES][JOIN_COLUMNS];
} joined_row;

typedef struct {
    joined_row *items;
    size_t count;
} joined_rows;

/* `left.column OP right.column + shift`, where "band" is `abs(left - right) <= shift`. */
typedef struct {
    size_t left_table, left_column, right_table, right_column;
    const char *op;
    int shift;
} join_condition;

typedef struct {
    const char *kind; /* As in SQL. */
    size_t table;     /* On its right. */
    join_condition conditions[4];
    size_t count; /* The last one orders an ASOF JOIN. */
    bool is_or;
} join_step;

joined_row null_row(void);
void add_joined_row(joined_rows *rows, joined_row row);
bool join_matches(const join_step *step, const joined_row *left, const joined_row *right);

/* These replace `left`. */
void model_join(joined_rows *left, const joined_rows *right, const join_step *step);

/* On the keys of table 0. A right row takes or cancels the first left row like it that is left. */
void model_set_operation(joined_rows *left, const joined_rows *right, const char *name,
                         bool is_all);

#endif
