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
    MODEL_TIMESTAMP,
    MODEL_BOOLEAN
} model_type;

typedef struct {
    bool is_null;
    bool is_real;       /* Compare the output as a number, not as text. */
    spill_int128 exact; /* Integers; hundredths of a decimal; seconds of a date or timestamp. */
    double real, tolerance;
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
    int months, days;      /* Of the calendar, before those. */
    size_t modulus;        /* If not 0, the quarters count once for each of id % modulus. */
} model_bound;

typedef struct {
    const char *function;
    const model_column *argument, *second; /* Either may be NULL. lag's default is the second. */
    int64_t n;                             /* For a quantile and ewma, a percentage. */
    size_t modulus;                        /* If not 0, id % modulus is added to `n`. */
    bool is_distinct, ignores_nulls, descends;
    size_t filter; /* If it is not 0, rows whose id it divides do not count. */
    model_key partition[MODEL_MAX_KEYS], order[MODEL_MAX_KEYS];
    size_t partition_count, order_count;
    enum { MODEL_ROWS, MODEL_RANGE, MODEL_GROUPS } unit;
    model_bound start, end;
    enum { MODEL_NO_OTHERS, MODEL_OWN_ROW, MODEL_GROUP, MODEL_TIES } exclusion;
} model_call;

/* Some rows of the table, in their logical order. */
typedef struct {
    size_t rows[MODEL_MAX_ROWS];
    size_t count;
} model_rows;

static inline bool model_is(const model_call *call, const char *function)
{
    return strcmp(call->function, function) == 0;
}

int model_compare(const model_key *keys, size_t key_count, size_t a, size_t b);
/* Stable. */
void model_sort(model_rows *rows, const model_key *keys, size_t key_count);

/* Fills `results[row]` for each of the rows. */
void model_evaluate(const model_call *call, const model_rows *rows, model_value *results);

/* A list of integers is compared as one number, which aggregate(list, MODEL_DIGEST) gives. */
#define MODEL_DIGEST "1L, (hash, item) -> (31 * hash + item % 1009) % 1000003"

/* Any function that depends only on the frame's rows. */
model_value model_aggregate(const model_call *call, const model_rows *frame);

/* `digits` divided by ten to the `scale`. */
model_value model_exact(spill_int128 digits, int scale);

static inline model_value model_real(double real)
{
    return (model_value){.is_real = true, .real = real};
}

static const model_value model_null = {.is_null = true};

#endif
