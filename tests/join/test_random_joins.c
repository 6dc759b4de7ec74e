/* Seeded random joins, subqueries and set operations against the naive model, row for row.
 * SPILLWAY_SEEDS=FIRST:COUNT runs other seeds. */
#include "support/model_join.h"
#include "support/queries.h"

static const char *const column_names[] = {"id", "k", "s", "t", "u"};
static joined_rows tables[JOIN_TABLES];

/* `s` is text, in the order of its number. */
static void print_value(FILE *out, size_t column, int value)
{
    if (value != JOIN_NULL)
        fprintf(out, column == JOIN_S ? "a longer string %d" : "%d", value);
}

static int or_null(size_t value)
{
    return one_in(9) ? JOIN_NULL : (int)value;
}

static void write_table(size_t t, size_t most_rows)
{
    size_t count = random_below(one_in(9) ? 3 : most_rows), keys = 1 + random_below(30);
    size_t first_key = one_in(4) ? random_below(10) : 0, longest = one_in(2) ? 4 : 40;
    bool has_hot_key = one_in(3), ascends = one_in(4);
    FILE *file = must(fopen(text_of("%c.csv", (int)('a' + t)), "w"));
    fputs("id,k,s,t,u\n", file);
    for (size_t id = 0; id < count; id++) {
        joined_row row = null_row();
        size_t start = ascends ? id / 2 : random_below(40);
        size_t key = has_hot_key && !one_in(3)
                         ? 1
                         : first_key + (ascends ? id * keys / count : random_below(keys));
        int values[] = {(int)id, or_null(key), or_null(random_below(3)), or_null(start),
                        or_null(start + random_below(longest))};
        memcpy(row.of[t], values, sizeof values);
        add_joined_row(&tables[t], row);
        for (size_t c = 0; c < JOIN_COLUMNS; c++) {
            print_value(file, c, values[c]);
            fputc(c + 1 < JOIN_COLUMNS ? ',' : '\n', file);
        }
    }
    fclose(file);
}

static void add_condition(join_step *step, size_t left, size_t left_column, const char *op,
                          size_t right_column, int shift)
{
    step->conditions[step->count++] =
        (join_condition){left, left_column, step->table, right_column, op, shift};
}

static join_step random_step(const char *kind, size_t left, size_t table)
{
    static const char *const orders[] = {"<", "<=", ">", ">="};
    join_step step = {.kind = kind, .table = table};
    if (!one_in(5))
        add_condition(&step, left, JOIN_K, one_in(4) ? "<=>" : "=", JOIN_K, one_in(8));
    if (one_in(4))
        add_condition(&step, left, JOIN_S, one_in(3) ? "<=>" : "=", JOIN_S, 0);
    bool is_asof = strstr(kind, "ASOF");
    switch (is_asof ? 0 : random_below(10)) {
    case 0:
        add_condition(&step, left, JOIN_T, RANDOM_OF(orders), JOIN_T, 0);
        break;
    case 1:
    case 2: /* A point in an interval, or two intervals that overlap. */
        add_condition(&step, left, one_in(2) ? JOIN_T : JOIN_U, orders[2 + one_in(2)], JOIN_T, 0);
        add_condition(&step, left, JOIN_T, orders[one_in(2)], JOIN_U, one_in(3));
        break;
    case 3:
        add_condition(&step, left, JOIN_T, "band", JOIN_T, (int)random_below(5));
        break;
    case 4:
        add_condition(&step, left, JOIN_T, "<>", JOIN_U, 0);
        break;
    case 5: /* On one side only. */
        add_condition(&step, table, JOIN_T, "<", JOIN_U, -1);
        if (one_in(2))
            step.conditions[step.count - 1].left_table =
                step.conditions[step.count - 1].right_table = left;
        break;
    default:
        break;
    }
    step.is_or = !is_asof && step.count > 1 && one_in(10);
    return step;
}

static void print_conditions(FILE *sql, const join_step *step)
{
    fputs(step->count ? "" : "true", sql);
    for (const join_condition *c = step->conditions; c < step->conditions + step->count; c++) {
        fputs(c == step->conditions ? "" : step->is_or ? " OR " : " AND ", sql);
        const char *left =
            text_of("%c.%s", (int)('a' + c->left_table), column_names[c->left_column]);
        const char *right =
            text_of("%c.%s", (int)('a' + c->right_table), column_names[c->right_column]);
        if (strcmp(c->op, "band") == 0)
            fprintf(sql, "abs(%s - %s) <= %d", left, right, c->shift);
        else if (c->shift)
            fprintf(sql, "%s %s %s + %d", left, c->op, right, c->shift);
        else
            fprintf(sql, "%s %s %s", left, c->op, right);
    }
}

static void keep_late_rows(FILE *sql, joined_rows *rows, size_t table)
{
    bool keeps_nulls = one_in(2);
    fprintf(sql, keeps_nulls ? " WHERE coalesce(%c.t, 99) > 9" : " WHERE %c.t > 9",
            (int)('a' + table));
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        int value = rows->items[i].of[table][JOIN_T];
        if (value == JOIN_NULL ? keeps_nulls : value > 9)
            rows->items[kept++] = rows->items[i];
    }
    rows->count = kept;
}

/* The window's ties show the order of the joined rows. */
static void make_join(FILE *sql, FILE *expected, size_t table_count)
{
    static const char *const kinds[] = {"INNER", "INNER", "LEFT", "RIGHT",    "FULL",
                                        "SEMI",  "ANTI",  "ASOF", "ASOF LEFT"};
    join_step steps[JOIN_TABLES] = {0};
    bool is_seen[JOIN_TABLES] = {true};
    for (size_t t = 1; t < table_count; t++) {
        steps[t] = random_step(RANDOM_OF(kinds), is_seen[t - 1] && one_in(2) ? t - 1 : 0, t);
        is_seen[t] = !strstr("SEMI ANTI", steps[t].kind);
    }
    size_t some = random_below(table_count), key_table = is_seen[some] ? some : 0;
    bool has_window = one_in(2);
    fputs("SELECT a.s", sql);
    for (size_t t = 0; t < table_count; t++)
        if (is_seen[t])
            fprintf(sql, ", %c.id", (int)('a' + t));
    if (has_window)
        fprintf(sql, ", row_number() OVER (PARTITION BY %c.k ORDER BY a.t)",
                (int)('a' + key_table));
    fputs(" FROM a", sql);
    joined_rows *rows = &tables[0];
    for (size_t t = 1; t < table_count; t++) {
        fprintf(sql, " %s JOIN %c ON ", steps[t].kind, (int)('a' + t));
        print_conditions(sql, &steps[t]);
        model_join(rows, &tables[t], &steps[t]);
    }
    some = random_below(table_count);
    if (is_seen[some] && one_in(2))
        keep_late_rows(sql, rows, some);
    for (size_t i = 0; i < rows->count; i++) {
        const joined_row *row = &rows->items[i];
        print_value(expected, JOIN_S, row->of[0][JOIN_S]);
        for (size_t t = 0; t < table_count; t++) {
            fputs(is_seen[t] ? "," : "", expected);
            print_value(expected, JOIN_ID, row->of[t][JOIN_ID]);
        }
        size_t place = 0;
        for (size_t j = 0; has_window && j < rows->count; j++)
            place += rows->items[j].of[key_table][JOIN_K] == row->of[key_table][JOIN_K] &&
                     rows->items[j].of[0][JOIN_T] < row->of[0][JOIN_T] + (j <= i);
        fputs(has_window ? text_of(",%zu\n", place) : "\n", expected);
    }
}

static void make_subqueries(FILE *sql, FILE *expected)
{
    join_step step = random_step("SEMI", 0, 1);
    static const char *const starts[] = {"SELECT id, EXISTS (SELECT 1", "), u NOT IN (SELECT b.t",
                                         "), (SELECT count(*)"};
    for (size_t i = 0; i < SPILL_COUNT(starts); i++) {
        fprintf(sql, "%s FROM b WHERE ", starts[i]);
        print_conditions(sql, &step);
    }
    fputs(") FROM a", sql);
    for (size_t i = 0; i < tables[0].count; i++) {
        const joined_row *row = &tables[0].items[i];
        size_t count = 0;
        bool is_in = false, is_unknown = false;
        for (size_t r = 0; r < tables[1].count; r++) {
            if (!join_matches(&step, row, &tables[1].items[r]))
                continue;
            int own = row->of[0][JOIN_U], other = tables[1].items[r].of[1][JOIN_T];
            count++;
            is_in |= own == other && own != JOIN_NULL;
            is_unknown |= own == JOIN_NULL || other == JOIN_NULL;
        }
        fprintf(expected, "%zu,%s,%s,%zu\n", i, count ? "true" : "false",
                is_in        ? "false"
                : is_unknown ? ""
                             : "true",
                count);
    }
}

static void make_set_operation(FILE *sql, FILE *expected)
{
    static const char *const names[] = {"UNION", "INTERSECT", "EXCEPT"};
    const char *name = RANDOM_OF(names);
    bool is_all = one_in(2);
    fprintf(sql, "SELECT k, s FROM a %s %s SELECT k, s FROM b", name, is_all ? "ALL" : "");
    for (size_t r = 0; r < tables[1].count; r++)
        memcpy(tables[1].items[r].of[0], tables[1].items[r].of[1], sizeof(int[JOIN_COLUMNS]));
    model_set_operation(&tables[0], &tables[1], name, is_all);
    for (size_t i = 0; i < tables[0].count; i++) {
        print_value(expected, JOIN_K, tables[0].items[i].of[0][JOIN_K]);
        fputc(',', expected);
        print_value(expected, JOIN_S, tables[0].items[i].of[0][JOIN_S]);
        fputc('\n', expected);
    }
}

/* Parquet has statistics, by which a join skips rows. */
static void configure(void)
{
    static const char *const threads[] = {"1", "2", "4"};
    static const size_t morsels[] = {300, 1500, 8000}, block_rows[] = {1, 2, 5, 16, 64},
                        operator_memories[] = {1, 3000, 20000, 200000, 2000000};
    static const uint64_t origins[] = {0, (UINT64_C(1) << 31) - 30, (UINT64_C(1) << 32) - 30};
    static const char *const schemas[] = {"id INT, k BIGINT, s STRING, t INT, u INT",
                                          "id INT, k INT, s STRING, t BIGINT, u INT"};
    if (one_in(3)) {
        new_query("schema", schemas[0], "output", "a.parquet", NULL);
        must_run("SELECT * FROM 'a.csv'");
        assert_int_equal(rename("a.parquet", "a.csv"), 0);
    }
    spillway_query *query =
        new_query("table", "a=a.csv", "table", "b=b.csv", "table", "c=c.csv", "schema",
                  RANDOM_OF(schemas), "table-option", text_of("a.schema=%s", schemas[0]), "threads",
                  RANDOM_OF(threads), "spill-io", "sync", "keep-order", "true", NULL);
    if (!one_in(8))
        query->tuning.sizes = (sw_sizes){.morsel_bytes = RANDOM_OF(morsels),
                                         .block_rows = RANDOM_OF(block_rows),
                                         .io_bytes = 4096,
                                         .operator_memory = RANDOM_OF(operator_memories),
                                         .first_position = RANDOM_OF(origins)};
    query->tuning.always_fetches = one_in(2);
}

static void check_seed(uint64_t seed)
{
    seed_random(seed);
    size_t table_count = one_in(3) ? 3 : 2, sizes[2];
    for (size_t t = 0; t < JOIN_TABLES; t++)
        write_table(t, table_count == 3 ? 25 : 90);
    char *sql, *expected;
    FILE *sql_file = must(open_memstream(&sql, &sizes[0])),
         *rows = must(open_memstream(&expected, &sizes[1]));
    if (one_in(10))
        make_set_operation(sql_file, rows);
    else if (one_in(8))
        make_subqueries(sql_file, rows);
    else
        make_join(sql_file, rows, table_count);
    fclose(sql_file);
    fclose(rows);
    configure();
    const char *output = (char *)must(strchr(output_of(sql), '\n')) + 1;
    size_t same = 0;
    while (output[same] && output[same] == expected[same])
        same++;
    if (output[same] != expected[same])
        fail_msg("seed %llu: byte %zu begins\n%.80s\nand not\n%.80s\n%s", (unsigned long long)seed,
                 same, output + same, expected + same, sql);
    free(sql);
    free(expected);
    for (size_t t = 0; t < JOIN_TABLES; t++) {
        free(tables[t].items);
        tables[t] = (joined_rows){0};
    }
}

static void random_joins_agree_with_the_model(void **state)
{
    (void)state;
    char *seeds = getenv("SPILLWAY_SEEDS");
    uint64_t first = seeds ? strtoull(seeds, &seeds, 10) : 0, spilled = 0;
    uint64_t count = seeds && *seeds ? strtoull(seeds + 1, NULL, 10) : 1200;
    for (uint64_t seed = first; seed < first + count; seed++) {
        check_seed(seed);
        spilled += stat_of("spill_runs") > 0;
    }
    assert_true(spilled >= count / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {with_query(random_joins_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
