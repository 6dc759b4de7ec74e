/* Arrow streams in and out. tests/python tries every Arrow type against pyarrow. */
#include "support/queries.h"

#include <errno.h>
#include <pthread.h>

static const char every_type[] = "SELECT id, id % 3 = 0 b, CAST(id % 99 - 50 AS TINYINT) i8, "
                                 "CAST(-id AS SMALLINT) i16, nullif(CAST(id AS "
                                 "INT), 7) i32, CAST(id / 4 AS FLOAT) f, id / 3 g, CAST(-id / 8 AS "
                                 "DECIMAL(9,3)) d, CAST(id AS DECIMAL(30,2)) "
                                 "* 99 w, date_add(DATE '1969-12-01', CAST(id AS INT)) day, "
                                 "timestamp(id * 9999) ts, id * INTERVAL 1 HOUR "
                                 "span, INTERVAL 14 MONTHS m, if(id % 5 = 0, NULL, lpad('é', "
                                 "CAST(id % 30 AS INT), 'x')) s, CAST('b' || id AS "
                                 "BINARY) bytes, NULL nothing FROM range(500)";

static spillway_query *streaming_query(void)
{
    spillway_query *query = must(spillway_query_create());
    assert_int_equal(spillway_query_set(query, "memory", "32MiB"), SPILLWAY_OK);
    assert_int_equal(spillway_query_set(query, "spill-dir", "."), SPILLWAY_OK);
    return query;
}

static struct ArrowArrayStream stream_from(spillway_query *query, const char *sql)
{
    struct ArrowArrayStream stream;
    if (spillway_query_stream(query, sql, &stream) != SPILLWAY_OK)
        fail_msg("%s", spillway_query_error(query));
    return stream;
}

/* The stream outlives its query. */
static struct ArrowArrayStream stream_of(const char *sql)
{
    spillway_query *query = streaming_query();
    struct ArrowArrayStream stream = stream_from(query, sql);
    spillway_query_destroy(query);
    return stream;
}

static spillway_query *with_table(spillway_query *query, struct ArrowArrayStream stream)
{
    assert_int_equal(spillway_query_add_stream(query, "s", &stream), SPILLWAY_OK);
    return query;
}

static void every_flat_type_goes_out_and_in(void **state)
{
    (void)state;
    char *expected = must(strdup(output_of(every_type)));
    for (int is_tiny = 0; is_tiny < 2; is_tiny++) {
        spillway_query *producer = streaming_query(), *consumer = new_query(NULL);
        if (is_tiny) {
            make_tiny(producer);
            make_tiny(consumer);
        }
        with_table(consumer, stream_from(producer, every_type));
        assert_string_equal(output_of("SELECT * FROM S ORDER BY -i16"), expected);
        assert_contains(spillway_query_stats(producer), "\"rows_out\": 500");
        assert_int_equal(producer->tuning.leaked, 0);
        spillway_query_destroy(producer);
    }
    free(expected);
}

static void a_stream_is_read_by_one_run(void **state)
{
    (void)state;
    spillway_query *query = with_table(new_query(NULL), stream_of("SELECT * FROM range(5)"));
    assert_contains(plan_of("SELECT * FROM s"), "BIGINT");
    struct ArrowArrayStream second = stream_of("SELECT 7 id");
    assert_int_equal(spillway_query_add_stream(query, "s", &second), SPILLWAY_INVALID);
    assert_null(second.release);
    assert_string_equal(rows_of("SELECT count(*) FROM s"), "5");
    assert_contains(error_of("SELECT * FROM s", SPILLWAY_INVALID), "an earlier run has read");
    with_table(query, stream_of("SELECT 7 id"));
    assert_string_equal(rows_of("SELECT * FROM s"), "7");
}

static void batches_outlive_their_stream_and_the_query_waits_for_it(void **state)
{
    (void)state;
    spillway_query *query = streaming_query();
    struct ArrowArrayStream stream = stream_from(query, "SELECT * FROM range(1000000000000)"),
                            other;
    struct ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(spillway_query_set(query, "threads", "1"), SPILLWAY_INVALID);
    assert_int_equal(spillway_query_stream(query, "SELECT 1", &other), SPILLWAY_INVALID);
    assert_contains(spillway_query_error(query), "the query is running");
    stream.release(&stream);
    assert_int_equal(query->tuning.leaked, 0);
    assert_int_equal(spillway_query_set(query, "threads", "1"), SPILLWAY_OK);
    spillway_query_destroy(query);

    struct ArrowArray column = *batch.children[0]; /* A reader may move a child out. */
    batch.children[0]->release = NULL;
    batch.release(&batch);
    assert_int_equal(((const int64_t *)column.buffers[1])[column.length - 1], column.length - 1);
    column.release(&column);
}

/* Returns the error, and counts the rows. */
static int drain(struct ArrowArrayStream *stream, int64_t *rows)
{
    for (;;) {
        struct ArrowArray batch;
        int code = stream->get_next(stream, &batch);
        if (code || !batch.release)
            return code;
        *rows += batch.length;
        batch.release(&batch);
    }
}

static bool read_flag(void *flag)
{
    return *(bool *)flag;
}

static void a_late_failure_or_a_cancellation_ends_the_stream(void **state)
{
    (void)state;
    int64_t rows = 0;
    static const char overflowing[] = "SELECT id + 9223372036854000000 x FROM range(9000000)";
    struct ArrowArrayStream stream = stream_of(overflowing);
    assert_int_equal(drain(&stream, &rows), EIO);
    assert_int_equal(drain(&stream, &rows), EIO);
    assert_contains(stream.get_last_error(&stream), "BIGINT");
    stream.release(&stream);
    with_table(new_query(NULL), stream_of(overflowing));
    assert_contains(error_of("SELECT max(x) FROM s", SPILLWAY_FAILED),
                    "table s: its stream failed");

    bool stops = false;
    spillway_query *query = streaming_query();
    spillway_query_cancel_when(query, read_flag, &stops);
    stream = stream_from(query, "SELECT * FROM range(1000000000000)");
    stops = true;
    assert_int_equal(drain(&stream, &rows), ECANCELED);
    stream.release(&stream);
    assert_int_equal(spillway_query_stream(query, "SELECT 1", &stream), SPILLWAY_CANCELLED);
    spillway_query_destroy(query);
}

static void a_column_widens_before_the_schema_is_given(void **state)
{
    (void)state;
    FILE *file = must(fopen("t.csv", "w"));
    fputs("x\n", file);
    for (int i = 0; i < 900000; i++)
        fprintf(file, "%d\n", i);
    fputs("late\n", file);
    fclose(file);
    struct ArrowArrayStream stream = stream_of("SELECT x FROM 't.csv' ORDER BY length(x)");
    struct ArrowSchema schema;
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    stream.release(&stream);
    assert_string_equal(schema.children[0]->format, "u");
    schema.release(&schema);
}

typedef struct {
    struct ArrowArrayStream stream;
    int64_t rows, sum;
    bool has_ended;
} reading;

static void *read_one_batch(void *user)
{
    reading *r = user;
    struct ArrowArray batch;
    if ((r->has_ended = r->stream.get_next(&r->stream, &batch) || !batch.release))
        return NULL;
    for (int64_t i = 0; i < batch.length; i++)
        r->sum += ((const int64_t *)batch.children[0]->buffers[1])[i] == ++r->rows;
    batch.release(&batch);
    return NULL;
}

static void queries_run_at_once_and_move_between_threads(void **state)
{
    (void)state;
    enum { QUERIES = 3, ROWS = 2500000 };
    reading readings[QUERIES];
    for (size_t i = 0; i < QUERIES; i++)
        readings[i] = (reading){
            .stream = stream_of(text_of(
                "SELECT rank() OVER (ORDER BY id * 7919 %% 10000019), id FROM range(%d)", ROWS))};
    for (bool goes_on = true; goes_on;) {
        pthread_t threads[QUERIES];
        goes_on = false;
        for (size_t i = 0; i < QUERIES; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, read_one_batch, &readings[i]), 0);
        for (size_t i = 0; i < QUERIES; i++) {
            pthread_join(threads[i], NULL);
            goes_on |= !readings[i].has_ended;
        }
    }
    for (size_t i = 0; i < QUERIES; i++) {
        assert_int_equal(readings[i].sum, ROWS);
        readings[i].stream.release(&readings[i].stream);
    }
}

/* A stream of one batch with one column, all of it borrowed. */
typedef struct {
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    bool is_given;
} made_up;

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    made_up *own = stream->private_data;
    *out = (struct ArrowSchema){"+s", .n_children = 1, .children = &own->schema,
                                .release = release_schema};
    return 0;
}

static int give_batch(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const void *no_validity;
    made_up *own = stream->private_data;
    *out = (struct ArrowArray){
        2, 0, 0, 1, 1, &no_validity, &own->array, .release = own->is_given ? NULL : release_array};
    own->is_given = true;
    return 0;
}

static struct ArrowArrayStream made_up_stream(struct ArrowSchema *schema, struct ArrowArray *array)
{
    static made_up own;
    own = (made_up){schema, array, false};
    schema->name = "x";
    return (struct ArrowArrayStream){give_schema, give_batch, NULL, release_stream, &own};
}

static void assert_refused(struct ArrowSchema schema, struct ArrowArray array, const char *message)
{
    with_table(new_query("output-format", "table", NULL), made_up_stream(&schema, &array));
    assert_contains(error_of("SELECT * FROM s", SPILLWAY_FAILED), message);
}

#define BUFFERS(...)                                                                       \
    .n_buffers = SPILL_COUNT(((const void *[]){__VA_ARGS__})), .buffers = (const void *[]) \
    {                                                                                      \
        __VA_ARGS__                                                                        \
    }
#define CHILD(type, child)                         \
    .n_children = 1, .children = (struct type *[]) \
    {                                              \
        child                                      \
    }

static void a_malformed_batch_is_refused(void **state)
{
    (void)state;
    static const int32_t falling[] = {0, 2, 1}, rising[] = {0, 1, 3},
                         views[] = {0, 0, 0, 0, 20, 0, 0, 5};
    static const int64_t sizes[] = {24, INT64_MAX};
    struct ArrowSchema ints = {.format = "i"};
    struct ArrowArray two = {2, BUFFERS(NULL, falling)};
    assert_refused((struct ArrowSchema){.format = "?"}, two, "column x: the Arrow type '?'");
    assert_refused((struct ArrowSchema){.format = "+l"}, two, "malformed");
    assert_refused((struct ArrowSchema){.format = "d:9"}, two, "malformed");
    assert_refused((struct ArrowSchema){.format = "u"}, two, "does not match the stream's schema");
    assert_refused(ints, (struct ArrowArray){1, BUFFERS(NULL, falling)}, "does not match");
    assert_refused(ints, (struct ArrowArray){2, BUFFERS(NULL, NULL)}, "does not match");
    assert_refused((struct ArrowSchema){.format = "u"},
                   (struct ArrowArray){2, BUFFERS(NULL, falling, "ab")},
                   "row 2, column x: an offset");
    assert_refused((struct ArrowSchema){.format = "u"},
                   (struct ArrowArray){2, BUFFERS(NULL, rising, "a\xff!")},
                   "row 2, column x: the string is not UTF-8");
    assert_refused((struct ArrowSchema){.format = "vz"},
                   (struct ArrowArray){2, BUFFERS(NULL, views, views, sizes)},
                   "row 2, column x: an offset");
    assert_refused((struct ArrowSchema){"i", .dictionary = &ints},
                   (struct ArrowArray){2, BUFFERS(NULL, falling), .dictionary = &two}, "row 2");
    assert_refused((struct ArrowSchema){"+l", CHILD(ArrowSchema, &ints)},
                   (struct ArrowArray){2, BUFFERS(NULL, rising), CHILD(ArrowArray, &two)}, "row 2");
    assert_refused((struct ArrowSchema){.format = "d:2,0,64"},
                   (struct ArrowArray){2, BUFFERS(NULL, sizes)}, "more digits");
    assert_refused((struct ArrowSchema){.format = "tss:"},
                   (struct ArrowArray){2, BUFFERS(NULL, sizes)}, "beyond 64 bits");
}

static void unaligned_sliced_lists_are_read(void **state)
{
    (void)state;
    _Alignas(8) char items[1 + 4 * sizeof(int64_t)];
    memcpy(items + 1, (int64_t[]){9, 10, 20, 30}, sizeof items - 1);
    struct ArrowSchema longs = {.format = "l"}, lists = {"+l", CHILD(ArrowSchema, &longs)};
    struct ArrowArray values = {3, -1, 1, BUFFERS(NULL, items + 1)};
    struct ArrowArray array = {2, -1, 1, BUFFERS("\x03", ((int32_t[]){0, 1, 3, 3})),
                               CHILD(ArrowArray, &values)};
    spillway_query *query = with_table(streaming_query(), made_up_stream(&lists, &array));
    struct ArrowArrayStream stream =
        stream_from(query, "SELECT x FROM s ORDER BY -monotonically_increasing_id()");
    struct ArrowArray batch;
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    const struct ArrowArray *out = batch.children[0];
    assert_int_equal(*(const uint8_t *)out->buffers[0] & 3, 2);
    assert_memory_equal(out->buffers[1], ((int32_t[]){0, 0, 2}), 3 * sizeof(int32_t));
    assert_memory_equal(out->children[0]->buffers[1], ((int64_t[]){20, 30}), 2 * sizeof(int64_t));
    batch.release(&batch);
    stream.release(&stream);
    spillway_query_destroy(query);
    with_table(new_query(NULL), made_up_stream(&lists, &array));
    assert_string_equal(output_of("SELECT * FROM s"), "x\n\"[20,30]\"\n\n");
    new_query(NULL);
}

static void a_failed_allocation_ends_cleanly(void **state)
{
    (void)state;
    size_t failures = 0;
    for (bool has_failed = true; has_failed; failures++) {
        spill_faults faults = {.site = SPILL_FAULT_ALLOCATE, .spared = failures, .error = ENOMEM};
        spillway_query *query = with_table(streaming_query(), stream_of(every_type));
        query->tuning.faults = &faults;
        struct ArrowArrayStream stream;
        int64_t rows = 0;
        has_failed =
            spillway_query_stream(query, "SELECT * FROM s ORDER BY s", &stream) != SPILLWAY_OK ||
            drain(&stream, &rows);
        assert_true(has_failed ? strstr(spillway_query_error(query), "memory") != NULL
                               : rows == 500);
        has_failed |= faults.seen > failures;
        if (stream.release)
            stream.release(&stream);
        assert_int_equal(query->tuning.leaked, 0);
        spillway_query_destroy(query);
    }
    assert_true(failures > 30);
}

static void a_split_names_the_shared_keys_and_what_is_left(void **state)
{
    (void)state;
    static const example examples[] = {
        {"SELECT rank() OVER (PARTITION BY a, b ORDER BY c), sum(c) OVER (PARTITION BY b) FROM s",
         "{\"columns\": [0, 1, 2], \"reads_position\": false, \"reads_file_name\": false, "
         "\"keys\": [1], \"obstacle\": null, \"order\": [], \"limit\": null"},
        {"SELECT * FROM s JOIN s AS r USING (c, a) LEFT JOIN s AS q ON q.a = s.a", "\"keys\": [0]"},
        {"SELECT * FROM s JOIN s AS r ON s.a = r.b", "no column is a key"},
        {"SELECT count(*) FROM s LEFT JOIN s AS r ON s.a = r.a GROUP BY r.a", "no column is a key"},
        {"SELECT * FROM s RIGHT JOIN range(3) ON a = id", "no column is a key"},
        {"SELECT count(*) FROM s GROUP BY a + 1", "\"keys\": [null]"},
        {"SELECT monotonically_increasing_id() FROM s",
         "\"columns\": [], \"reads_position\": true"},
        {"SELECT a FROM s ORDER BY b DESC LIMIT 3",
         "\"order\": [{\"descending\": true, \"nulls_first\": false}, {\"descending\": false, "
         "\"nulls_first\": "
         "true}], \"limit\": 3"},
        {"SELECT * FROM sessionize(TABLE(s) PARTITION BY c ORDER BY a, 1)", "\"keys\": [2]"},
        {"SELECT sum(a) OVER (PARTITION BY b), sum(a) OVER (PARTITION BY c) FROM s",
         "share no partition key"},
        {"SELECT sum(a) OVER (PARTITION BY b) FROM (SELECT * FROM s LIMIT 2)",
         "after an ORDER BY or a LIMIT"}};
    spillway_query *query = with_table(streaming_query(), stream_of("SELECT 1 a, 2 b, 3 c"));
    const char *json;
    for (const example *e = examples; e < examples + SPILL_COUNT(examples); e++) {
        assert_int_equal(spillway_query_split(query, e->given, &json), SPILLWAY_OK);
        assert_contains(json, e->expected);
    }
    assert_int_equal(spillway_query_split(query, "SELECT * FROM range(3)", &json),
                     SPILLWAY_INVALID);
    spillway_query_destroy(query);
}

static void numbered_rows_give_one_answer_in_any_order(void **state)
{
    (void)state;
    static const char sql[] =
        "SELECT k, x, lag(x) OVER (PARTITION BY k ORDER BY x %% 2), first(x) OVER (PARTITION BY "
        "k), monotonically_increasing_id() FROM %s ORDER BY k";
    static const char rows[] = "SELECT id % 3 k, id * 37 % 101 x, id, '' f FROM range(300)";
    char *expected = must(strdup(rows_of(text_of(sql, text_of("(%s)", rows)))));
    make_tiny(with_table(new_query("numbered-input", "true", NULL),
                         stream_of(text_of("%s ORDER BY id * 53 %% 307", rows))));
    assert_string_equal(rows_of(text_of(sql, "s")), expected);
    free(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_query(every_flat_type_goes_out_and_in),
        with_query(a_stream_is_read_by_one_run),
        with_query(batches_outlive_their_stream_and_the_query_waits_for_it),
        with_query(a_late_failure_or_a_cancellation_ends_the_stream),
        with_query(a_column_widens_before_the_schema_is_given),
        with_query(queries_run_at_once_and_move_between_threads),
        with_query(a_malformed_batch_is_refused),
        with_query(unaligned_sliced_lists_are_read),
        with_query(a_failed_allocation_ends_cleanly),
        with_query(a_split_names_the_shared_keys_and_what_is_left),
        with_query(numbered_rows_give_one_answer_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
