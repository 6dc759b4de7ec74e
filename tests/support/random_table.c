#include "support/random_table.h"

#include <math.h>
#include <time.h>

enum { DAY = 86400 };

const char random_schema[] =
    "g INT, k BIGINT, m DECIMAL(30,2), p DECIMAL(9,2), x DOUBLE, e BIGINT, "
    "d DATE, ts TIMESTAMP, s VARCHAR, b BOOLEAN";

/* `e` holds extremes, so it is never summed. */
model_column random_columns[] = {
    {.name = "g", .type = MODEL_INTEGER}, {.name = "k", .type = MODEL_INTEGER},
    {.name = "m", .type = MODEL_DECIMAL}, {.name = "p", .type = MODEL_DECIMAL},
    {.name = "x", .type = MODEL_REAL},    {.name = "e", .type = MODEL_INTEGER},
    {.name = "d", .type = MODEL_DATE},    {.name = "ts", .type = MODEL_TIMESTAMP},
    {.name = "s", .type = MODEL_STRING},  {.name = "b", .type = MODEL_BOOLEAN}};

/* Moments lie round the end of a month and the two changes of Los Angeles' clocks. */
static model_value random_moment(model_type type, int64_t step, size_t distinct)
{
    static const int64_t origins[] = {1699174800, 1710064800, 1711843200, 1709164800};
    int64_t stride = distinct > 100 ? 7 * 3600 : distinct > 20 ? 100 * 60 : 25 * 60;
    int64_t near = RANDOM_OF(origins) + (one_in(2) ? 0 : one_in(2) ? DAY : -DAY);
    model_value value = {.exact = type == MODEL_DATE ? (step + 19780) * DAY
                                                     : near + step * stride + (step & 1)};
    struct tm fields;
    (type == MODEL_DATE ? gmtime_r : localtime_r)(&(time_t){(time_t)value.exact}, &fields);
    strftime(value.text, sizeof value.text, type == MODEL_DATE ? "%F" : "%F %T", &fields);
    return value;
}

static model_value random_value(const model_column *column, size_t distinct)
{
    static const double specials[] = {NAN, INFINITY, -INFINITY, -0.0};
    static const char *const prefixes[] = {"", "a", "a long prefix that many share, \"quoted\"\n",
                                           "\xC3\xA9"};
    int64_t step = (int64_t)random_below(distinct) - (int64_t)distinct / 3;
    model_value value = {0};
    switch (column->type) {
    case MODEL_INTEGER:
        if (*column->name == 'e')
            return model_exact(step < 0 ? INT64_MIN - (step + 1) : INT64_MAX - step, 0);
        return model_exact(*column->name == 'g' ? step % 4 : step, 0);
    case MODEL_DECIMAL:
        return model_exact(
            step * 37 + (*column->name == 'm' ? (spill_int128)(step % 2) * INT64_MAX * 1000 : 0),
            2);
    case MODEL_REAL: /* Quarters, so that sums are exact in any order. */
        value = (model_value){.is_real = true,
                              .real = one_in(60) ? RANDOM_OF(specials) : (double)step / 4};
        snprintf(value.text, sizeof value.text, "%.2f", value.real);
        return value;
    case MODEL_STRING:
        snprintf(value.text, sizeof value.text, "%s%.0d", prefixes[step & 3], (int)step / 4);
        return value;
    case MODEL_BOOLEAN:
        value.exact = step > 0;
        snprintf(value.text, sizeof value.text, "%s", value.exact ? "true" : "false");
        return value;
    default:
        return random_moment(column->type, step, distinct);
    }
}

static void write_field(FILE *file, model_type type, model_value value)
{
    struct tm fields;
    if (type == MODEL_TIMESTAMP && !value.is_null) /* A local time can stand for two moments. */
        strftime(value.text, sizeof value.text, "%FT%TZ",
                 gmtime_r(&(time_t){(time_t)value.exact}, &fields));
    bool quoted = !value.is_null && (type == MODEL_STRING || one_in(20));
    fputs(quoted ? ",\"" : ",", file);
    for (const char *c = value.text; *c; c++)
        fprintf(file, *c == '"' ? "\"%c" : "%c", *c);
    if (quoted)
        fputc('"', file);
}

void write_random_table(size_t rows)
{
    static const size_t distincts[] = {1, 3, 12, 60, 1000}, null_percents[] = {0, 0, 15, 90};
    FILE *file = must(fopen("t.csv", "w"));
    fputs("id", file);
    for (model_column *column = random_columns; column < random_columns + RANDOM_COLUMNS;
         column++) {
        size_t distinct = RANDOM_OF(distincts), null_percent = RANDOM_OF(null_percents);
        for (size_t row = 0; row < rows; row++)
            column->values[row] = random_below(100) < null_percent ? (model_value){.is_null = true}
                                                                   : random_value(column, distinct);
        fprintf(file, ",%s", column->name);
    }
    for (size_t row = 0; row < rows; row++) {
        fprintf(file, "\n%zu", row);
        for (size_t c = 0; c < RANDOM_COLUMNS; c++)
            write_field(file, random_columns[c].type, random_columns[c].values[row]);
    }
    assert_int_equal(fclose(file), 0);
}
