/* support/random_query.h: random calls on the random table, both as text and for the model. */
#ifndef TESTS_RANDOM_QUERY_H
#define TESTS_RANDOM_QUERY_H

#include "support/model.h"

/* Each prints its SQL. `null_order` is the option's value. */
size_t random_keys(FILE *sql, const char *null_order, model_key *keys, size_t most);

/* `earlier`, which may be NULL, is a call whose keys this one is likely to resemble. */
model_call random_call(FILE *sql, const char *null_order, const model_call *earlier);

/* Without OVER. Its frame is the whole partition, whose keys the caller sets. */
model_call random_aggregate(FILE *sql);

#endif
