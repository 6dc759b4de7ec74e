#include "support/random_input.h"

#include "support/random_query.h"
#include "support/random_table.h"

#include <time.h>

enum { MOST_DEPTH = 3, MOST_BRANCHES = 4, MOST_VALUES_ROWS = 40 };

/* Of the random columns, as in `random_schema`. */
static const char *const types[RANDOM_COLUMNS] = {
    "INT",    "BIGINT", "DECIMAL(30,2)", "DECIMAL(9,2)", "DOUBLE",
    "BIGINT", "DATE",   "TIMESTAMP",     "VARCHAR",      "BOOLEAN"};

static void print_literal(FILE *sql, const model_column *column, size_t row)
{
    model_value value = column->values[row];
    struct tm fields;
    if (column->type == MODEL_TIMESTAMP && !value.is_null) /* A local time may be two moments. */
        strftime(value.text, sizeof value.text, "%FT%TZ",
                 gmtime_r(&(time_t){(time_t)value.exact}, &fields));
    fprintf(sql, value.is_null ? "CAST(NULL%s AS %s)" : "CAST('%s' AS %s)", value.text,
            types[column - random_columns]);
}

void keep_ids(model_rows *rows, size_t modulus, size_t remainder, bool is_kept)
{
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if ((rows->rows[i] % modulus == remainder) == is_kept)
            rows->rows[kept++] = rows->rows[i];
    rows->count = kept;
}

void random_condition(FILE *sql, const model_column *column, model_rows *rows)
{
    if (!rows->count) {
        fprintf(sql, "%s IS NULL", column->name);
        return;
    }
    size_t other = rows->rows[random_below(rows->count)], kept = 0;
    bool is_range = !column->values[other].is_null && one_in(2);
    /* The optimizer takes a function for something that can fail, and moves it less freely. */
    fprintf(sql, one_in(3) ? "coalesce(%1$s, %1$s) %2$s " : "%1$s %2$s ", column->name,
            is_range ? ">=" : "IS DISTINCT FROM");
    print_literal(sql, column, other);
    for (size_t i = 0; i < rows->count; i++) {
        int order =
            model_compare(&(model_key){column, .nulls_first = true}, 1, rows->rows[i], other);
        if (is_range ? order >= 0 : order != 0)
            rows->rows[kept++] = rows->rows[i];
    }
    rows->count = kept;
}

bool random_order_and_limit(FILE *sql, const char *null_order, model_rows *rows)
{
    model_key keys[MODEL_MAX_KEYS];
    size_t key_count = random_keys(sql, null_order, keys, 2);
    model_sort(rows, keys, key_count);
    size_t limit = SIZE_MAX, offset = 0;
    if (one_in(4))
        fprintf(sql, " LIMIT %zu", limit = random_below(one_in(2) ? 10 : MODEL_MAX_ROWS));
    if (one_in(8))
        fprintf(sql, " OFFSET %zu", offset = random_below(one_in(4) ? MODEL_MAX_ROWS : 10));
    offset = spill_min(offset, rows->count);
    rows->count = spill_min(rows->count - offset, limit);
    memmove(rows->rows, rows->rows + offset, rows->count * sizeof *rows->rows);
    return key_count > 0;
}

/* Every column. By name they are rotated, and `g` may be of a narrower type that a union widens. */
static void print_columns(FILE *sql, bool by_name)
{
    if (!by_name && one_in(2)) {
        fputs("SELECT *", sql);
        return;
    }
    fputs("SELECT id", sql);
    for (size_t i = 0, first = by_name ? random_below(RANDOM_COLUMNS) : 0; i < RANDOM_COLUMNS;
         i++) {
        const char *name = random_columns[(first + i) % RANDOM_COLUMNS].name;
        fprintf(sql, *name == 'g' && one_in(2) ? ", CAST(g AS SMALLINT) AS %s" : ", %s", name);
    }
}

static void print_values(FILE *sql, const model_rows *rows)
{
    fputs("VALUES", sql);
    for (size_t i = 0; i < rows->count; i++) {
        fprintf(sql, "%s (%zuL", i ? "," : "", rows->rows[i]);
        for (size_t c = 0; c < RANDOM_COLUMNS; c++) {
            fputs(", ", sql);
            print_literal(sql, &random_columns[c], rows->rows[i]);
        }
        fputs(")", sql);
    }
    fputs(" AS v(id", sql);
    for (size_t c = 0; c < RANDOM_COLUMNS; c++)
        fprintf(sql, ", %s", random_columns[c].name);
    fputs(")", sql);
}

bool random_input_has_windows = true;

/* Clauses whose results are of no interest, but which leave the rows flowing in another order. */
static void scramble(FILE *sql)
{
    static const char *const ways[] = {
        " QUALIFY row_number() OVER (PARTITION BY g ORDER BY k DESC) > 0",
        " QUALIFY count(*) OVER (PARTITION BY s) > 0", "", ""};
    fputs(random_input_has_windows ? RANDOM_OF(ways) : "", sql);
}

static void random_relation(FILE *sql, const char *null_order, model_rows *rows, size_t depth);

/* Each branch takes the rows with one remainder, from an input of its own or from one WITH. */
static void random_union(FILE *sql, const char *null_order, model_rows *rows, size_t depth)
{
    size_t branches = 2 + random_below(MOST_BRANCHES - 1);
    bool is_shared = one_in(2), by_name = one_in(3);
    if (is_shared) {
        fprintf(sql, "WITH w%zu AS (SELECT * FROM ", depth);
        random_relation(sql, null_order, rows, depth + 1);
        scramble(sql);
        fputs(") ", sql);
    }
    model_rows all = {0};
    for (size_t i = 0; i < branches; i++) {
        model_rows own = *rows;
        fputs(!i ? "(" : by_name ? "\n  UNION ALL BY NAME (" : "\n  UNION ALL (", sql);
        print_columns(sql, by_name && i);
        fputs(" FROM ", sql);
        if (is_shared)
            fprintf(sql, "w%zu", depth);
        else
            random_relation(sql, null_order, &own, depth + 1);
        fprintf(sql, " WHERE id %% %zu = %zu", branches, i);
        keep_ids(&own, branches, i, true);
        scramble(sql);
        if (one_in(4))
            random_order_and_limit(sql, null_order, &own);
        fputs(")", sql);
        memcpy(all.rows + all.count, own.rows, own.count * sizeof *own.rows);
        all.count += own.count;
    }
    *rows = all;
}

/* `rows` come as the whole table's. */
static void random_relation(FILE *sql, const char *null_order, model_rows *rows, size_t depth)
{
    if (depth == MOST_DEPTH || (depth ? !one_in(3) : one_in(2))) {
        if (rows->count && rows->count <= MOST_VALUES_ROWS && one_in(4))
            print_values(sql, rows);
        else
            fputs("t", sql);
        return;
    }
    fputs("(", sql);
    bool is_union = one_in(2);
    if (is_union) {
        random_union(sql, null_order, rows, depth);
    } else {
        fputs("SELECT * FROM ", sql);
        random_relation(sql, null_order, rows, depth + 1);
        scramble(sql);
    }
    if (!is_union || one_in(3))
        random_order_and_limit(sql, null_order, rows);
    fputs(")", sql);
}

void random_input(FILE *sql, const char *null_order, model_rows *rows)
{
    fputs(" FROM ", sql);
    random_relation(sql, null_order, rows, 0);
    if (one_in(5)) {
        fputs(" WHERE id % 3 <> 1", sql);
        keep_ids(rows, 3, 1, false);
    } else if (one_in(6)) {
        fputs(" WHERE ", sql);
        random_condition(sql, &RANDOM_OF(random_columns), rows);
    }
}
