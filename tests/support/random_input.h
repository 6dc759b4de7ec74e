/* support/random_input.h: the random clauses around a query's calls. Each prints its SQL, and does
 * the same to the model's rows. `null_order` is the option's value. */
#ifndef TESTS_RANDOM_INPUT_H
#define TESTS_RANDOM_INPUT_H

#include "support/model.h"

/* FROM and perhaps WHERE: the table, subqueries, unions, VALUES and a WITH that is used several
 * times. No row comes twice, so a result can be looked up by its id. */
void random_input(FILE *sql, const char *null_order, model_rows *rows);

/* A list follows the order of earlier windows, which the model does not. */
extern bool random_input_has_windows;

/* Perhaps ORDER BY, LIMIT and OFFSET. Returns whether there is an ORDER BY. */
bool random_order_and_limit(FILE *sql, const char *null_order, model_rows *rows);

/* A condition on the column, which the optimizer may move below a window or a grouping. */
void random_condition(FILE *sql, const model_column *column, model_rows *rows);

/* Keeps the rows for which `id % modulus = remainder` is `is_kept`. */
void keep_ids(model_rows *rows, size_t modulus, size_t remainder, bool is_kept);

#endif
