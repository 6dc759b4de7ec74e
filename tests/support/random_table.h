/* support/random_table.h: a random table, both as a file and for the model. */
#ifndef TESTS_RANDOM_TABLE_H
#define TESTS_RANDOM_TABLE_H

#include "support/model.h"

/* Each of these ends a run of the columns, which begins at the first. */
enum {
    RANDOM_INTEGERS = 2,
    RANDOM_SUMMABLE = 5,
    RANDOM_NUMBERS = 6,
    RANDOM_MEASURABLE = 8,
    RANDOM_COLUMNS = 10
};

extern model_column random_columns[RANDOM_COLUMNS];
extern const char random_schema[];

/* Fills the columns and writes them, after a column `id` that counts from 0, to t.csv.
 * Timestamps are expected in the zone that TZ names. */
void write_random_table(size_t rows);

#endif
