/* support/random_query.h: random tables and window calls, both as text and for the model. */
#ifndef TESTS_RANDOM_QUERY_H
#define TESTS_RANDOM_QUERY_H

#include "support/model.h"

extern const char random_schema[];

/* Fills the model's columns and writes them, after a column `id` that counts from 0, to t.csv. */
void write_random_table(size_t rows);

/* Each prints its SQL. `null_order` is the option's value. */
size_t random_keys(FILE *sql, const char *null_order, model_key *keys, size_t most);

/* `earlier`, which may be NULL, is a call whose keys this one is likely to resemble. */
model_call random_call(FILE *sql, const char *null_order, const model_call *earlier);

#endif
