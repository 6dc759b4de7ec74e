/* support/model.h: the oracle. A table in plain arrays, and window functions computed straight from
 * their definitions, one row and one whole frame at a time. It shares no code with the engine. */
#ifndef TESTS_MODEL_H
#define TESTS_MODEL_H

#include "support/testing.h"

enum { MODEL_MAX_ROWS = 400, MODEL_MAX_KEYS = 3, MODEL_TEXT = 64 };

typedef enum {
    MODEL_INTEGER,
    MODEL_DECIMAL,
    MODEL_REAL,
    MODEL_STRING,
    MODEL_DATE,
    MODEL_TIMESTAMP
} model_type;

typedef struct {
    bool is_null;
    bool is_real;       /* Compare the output as a number, not as text. */
    spill_int128 exact; /* Integers; hundredths of a decimal; seconds of a date or timestamp. */
    double real;
    char text[MODEL_TEXT];
} model_value;

typedef struct {
    const char *name;
    model_type type;
    model_value values[MODEL_MAX_ROWS];
} model_column;

typedef struct {
    const model_column *column;
    bool descending, nulls_first;
} model_key;

typedef struct {
    enum { MODEL_UNBOUNDED, MODEL_CURRENT, MODEL_OFFSET } kind;
    spill_int128 quarters; /* Signed: of a row, of 1, or of a second. */
} model_bound;

typedef struct {
    const char *function;
    const model_column *argument, *fallback; /* Either may be NULL. */
    int64_t n;
    model_key partition[MODEL_MAX_KEYS], order[MODEL_MAX_KEYS];
    size_t partition_count, order_count;
    bool is_range;
    model_bound start, end;
} model_call;

/* Some rows of the table, in their logical order. */
typedef struct {
    size_t rows[MODEL_MAX_ROWS];
    size_t count;
} model_rows;

/* Stable. */
void model_sort(model_rows *rows, const model_key *keys, size_t key_count);

/* Fills `results[row]` for each of the rows. */
void model_evaluate(const model_call *call, const model_rows *rows, model_value *results);

/* `digits` divided by ten to the `scale`. */
model_value model_exact(spill_int128 digits, int scale);

#endif
