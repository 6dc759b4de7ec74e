/* spillway.h: SQL window queries over files and Arrow streams, inside a hard memory cap.
 *
 *     spillway_query *query = spillway_query_create();
 *     spillway_query_set(query, "table", "t=flights.csv");
 *     spillway_query_set(query, "output", "out.csv");
 *     spillway_query_set(query, "memory", "256MiB");
 *     const char *sql = "SELECT *, rank() OVER (ORDER BY delay) FROM t";
 *     if (spillway_query_run(query, sql) != SPILLWAY_OK)
 *         fprintf(stderr, "%s\n", spillway_query_error(query));
 *     spillway_query_destroy(query);
 *
 * The library never exits, prints or installs a signal handler. Queries share nothing, so several
 * may run at once, each in its own cap; one query is used by one thread at a time.
 *
 * The parts: queries; Arrow streams; splitting a query among machines; rounds; extensions. */
#ifndef SPILLWAY_H
#define SPILLWAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPILLWAY_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Queries ************************************************************************************** */

typedef struct spillway_query spillway_query;

typedef enum {
    SPILLWAY_OK = 0,
    SPILLWAY_FAILED = 1,  /* The data or the machine, or an internal error. */
    SPILLWAY_INVALID = 2, /* The call or the SQL is wrong or unsupported. */
    SPILLWAY_CANCELLED = 3
} spillway_status;

/* Text or other bytes. Not terminated. */
typedef struct {
    const char *data;
    size_t length;
} spillway_text;

/* Valid only during the callback. Later versions may add members at the end. */
typedef struct {
    const char *phase;
    uint64_t rows;   /* In this phase so far. */
    double fraction; /* Of this phase, from 0 to 1; negative if unknown. */
    double seconds;  /* In this phase so far. */
    uint64_t spilled_bytes;
    uint64_t output_bytes; /* Written or about to be: a report always precedes the first. */

    /* Of the whole job. Steps are a statement's scans and sorts, and both count from 1. */
    size_t statement, statements, step, steps;
    double job_fraction; /* It never falls. Negative if unknown. */
    double seconds_left; /* It never rises. Negative if unknown. */
} spillway_progress;

SPILLWAY_API const char *spillway_version(void);

/* The names of the built-in functions, from index 0 and in no order; NULL after the last. A name
 * with several meanings comes more than once. */
SPILLWAY_API const char *spillway_function_name(size_t index);

/* NULL only if the system has no memory left. */
SPILLWAY_API spillway_query *spillway_query_create(void);

/* Accepts NULL. A stream of its result stays valid, and goes on calling the callbacks. */
SPILLWAY_API void spillway_query_destroy(spillway_query *query);

/* Sets an option, and copies `value`. Names and values are those of the command's long flags:
 *
 *     the query  var (adds one), time-zone, double-quotes, load (adds one), warehouse
 *     input      table (adds one), table-option (adds one), input-format, sorted-by
 *     its text   schema, delimiter, quote, escape, header, no-header, skip-lines, empty-rows,
 *                null (adds one), decimal-mark, date-format, encoding, allow-missing-columns,
 *                rejects
 *     output     output, output-format, compression, parquet-version, output-delimiter,
 *                output-null, no-output-header, guard-formulas, partition-by, max-file-size,
 *                overwrite, overwrite-partitions, append, no-sync, keep-order, null-order,
 *                max-rows, stats
 *     resources  memory, threads, spill-dir (adds one), spill-limit, spill-io
 *
 * `typed-var` adds a variable that has a type: NAME:TYPE=VALUE, or NAME:(TYPE=VALUE,...) for a list
 * in IN. In such a VALUE, the characters % , and ) are written as %XX.
 *
 * `table-path` adds one path, as NAME=PATH, to a table that is a list of them. With the flag
 * `keep-session`, what a script sets and defines lasts for later calls on the query, as in a shell.
 *
 * A flag's value is "true" or "false". The cap covers what the query allocates. Set the flag
 * `whole-process` where the process runs nothing else: the cap and `peak_memory_bytes` then cover
 * all its resident memory. */
SPILLWAY_API spillway_status spillway_query_set(spillway_query *query, const char *name,
                                                const char *value);

/* Callbacks run on the thread that runs the query or reads its stream. Progress comes about ten
 * times a second. `should_cancel` is asked between blocks of rows, so it must be quick. */
SPILLWAY_API void spillway_query_on_progress(spillway_query *query,
                                             void (*callback)(void *user,
                                                              const spillway_progress *progress),
                                             void *user);
SPILLWAY_API void spillway_query_on_warning(spillway_query *query,
                                            void (*callback)(void *user, const char *message),
                                            void *user);
SPILLWAY_API void spillway_query_cancel_when(spillway_query *query,
                                             bool (*should_cancel)(void *user), void *user);

/* Runs a query or a script. Statements that give rows write them to the option `output`, which
 * must then be set; "-" is standard output. */
SPILLWAY_API spillway_status spillway_query_run(spillway_query *query, const char *sql);

/* Plans without running. The text lasts until the next call on the query. */
SPILLWAY_API spillway_status spillway_query_explain(spillway_query *query, const char *sql,
                                                    const char **plan);

/* Runs, and then gives the plan with each operator's rows, time, peak memory and bytes spilled. */
SPILLWAY_API spillway_status spillway_query_analyze(spillway_query *query, const char *sql,
                                                    const char **plan);

/* For a shell: whether the text has any statement, and whether the last has its semicolon. */
typedef enum {
    SPILLWAY_SQL_EMPTY,
    SPILLWAY_SQL_UNFINISHED,
    SPILLWAY_SQL_COMPLETE
} spillway_sql_state;
SPILLWAY_API spillway_sql_state spillway_sql_state_of(const char *sql);

/* Stops the run in progress, or else the next one. Safe from any thread and in a signal handler. */
SPILLWAY_API void spillway_query_cancel(spillway_query *query);

/* The place, the cause and the way out of the last failure; empty if there was none. */
SPILLWAY_API const char *spillway_query_error(const spillway_query *query);

/* Whether the last failure was a bug in Spillway: one of its own checks stopped the query, rather
 * than let it give a wrong result. The status of such a failure is SPILLWAY_FAILED. */
SPILLWAY_API bool spillway_query_error_is_internal(const spillway_query *query);

/* The last successful run's figures, as one JSON object; empty before that. */
SPILLWAY_API const char *spillway_query_stats(const spillway_query *query);

/* Arrow streams ******************************************************************************** */

/* Apache Arrow's C data and stream interfaces fix these layouts and the names of their guards. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

/* Makes a stream of record batches the table `name`, which one run can read. The query takes the
 * stream over, even on failure, and calls it only where it runs its callbacks. */
SPILLWAY_API spillway_status spillway_query_add_stream(spillway_query *query, const char *name,
                                                       struct ArrowArrayStream *stream);

/* The same for rows that can be read again, by several statements or runs. Each that reads the
 * table calls `open` for a new stream, which returns 0 or an errno value. */
SPILLWAY_API spillway_status spillway_query_add_source(spillway_query *query, const char *name,
                                                       int (*open)(void *user,
                                                                   struct ArrowArrayStream *out),
                                                       void *user);

/* Runs the query as far as its first rows, and gives the result as a stream, which computes the
 * rest as it is read. In a script, only the last statement may give rows. The option `output` must
 * not name a file.
 *
 * Batches are the caller's: they are outside the cap, and may outlive the stream and the query.
 * `get_next` fails with ECANCELED if the query was cancelled, and otherwise with EIO. The figures
 * are ready once it has reported the end. Until then, or until the stream is released, the query
 * takes no options and runs nothing else. */
SPILLWAY_API spillway_status spillway_query_stream(spillway_query *query, const char *sql,
                                                   struct ArrowArrayStream *result);

/* The schema that such a stream would have. It runs nothing. The caller releases it. */
SPILLWAY_API spillway_status spillway_query_describe(spillway_query *query, const char *sql,
                                                     struct ArrowSchema *schema);

/* Splitting a query among machines ************************************************************* */

/* Says how the rows of an Arrow input can be divided among several runs, as one JSON object that
 * lasts until the next call on the query. Columns are given by their numbers in the input, from 0.
 *
 *     columns          those that the query reads
 *     reads_position   whether the result depends on the values of monotonically_increasing_id()
 *     reads_file_name  whether it calls input_file_name()
 *     obstacle         null, or why one run must get all the rows
 *     keys             rows that agree on these must go to one run; null stands for a computed key
 *     order, limit     the ORDER BY and LIMIT that are left to the caller. Each key of `order` has
 *                      `descending` and `nulls_first`; `limit` may be null
 *     rounds           null, or the `order` and `limit` that are left to a caller who runs the
 *                      query in rounds, as below. It can then ignore `obstacle` and `keys`
 *     tables           each stream that the query reads: its `stream`, by the order in which they
 *                      were added; `broadcast`, if every run must get all its rows; and its own
 *                      first three members and `keys`, which above are those of the first. Rows of
 *                      two streams whose keys agree must go to one run too
 *
 * These options serve those runs:
 *
 *     numbered-input   a flag: after the table's columns, the stream has each row's position in the
 *                      whole input, a BIGINT, then its file's name. Rows may come in any order
 *     task             `keys`: give the columns that are read, the position, the file's name and
 *                      the values of the keys; `part`: give the result, then the keys of `order`;
 *                      `whole`, the default: run the query as it stands
 *     current-time     for current_date and current_timestamp, in microseconds since 1970 */
SPILLWAY_API spillway_status spillway_query_split(spillway_query *query, const char *sql,
                                                  const char **json);

/* Running a query in rounds ******************************************************************** */

/* Rounds spread even one partition over many machines, and windows whose keys differ. One query is
 * the coordinator: it plans each round from the reports of the one before. Each task of a round is
 * another query. All have the same SQL, options and table, with numbered-input; where the table is
 * not read, its stream may be empty. The caller moves bytes between them, and need not look inside.
 *
 * Before the last round, a task's stream has the columns `label`, an INT, and `bytes`. A row whose
 * label is negative is a report. Any other is a *piece* of the rows.
 *
 * A task may run any number of times, if the output of one run is used. If the rows of a piece are
 * not those that an earlier round saw, and the result depends on that, a later round fails. */
typedef enum {
    SPILLWAY_TABLE,        /* Any number of tasks, each with any part of the table. */
    SPILLWAY_ANY_PIECES,   /* Any number of tasks, each with any of the latest pieces. */
    SPILLWAY_DEALT_PIECES, /* Task t gets the latest pieces whose label, modulo `tasks`, is t. */
} spillway_round_input;

/* It lasts until the next call on the coordinator. */
typedef struct {
    spillway_round_input input;
    size_t tasks;                      /* 1 unless pieces are dealt. */
    const spillway_text *instructions; /* For each of those; else one for all. */
    bool gives_pieces, gives_reports;
    bool gives_result; /* And the keys of `order`, as the task `part` does. It is the last round. */
} spillway_round;

typedef struct {
    size_t least_tasks, most_tasks; /* From 1 to 2^20. More rows get more tasks. */
    size_t table_parts;             /* About how many tasks will read the table. */
} spillway_round_limits;

/* Makes the query a coordinator, and plans the first round. */
SPILLWAY_API spillway_status spillway_query_first_round(spillway_query *query, const char *sql,
                                                        const spillway_round_limits *limits,
                                                        spillway_round *round);

/* The reports may come in any order. It warns of each call that one task must run for all the rows,
 * or for all those of a frequent key. */
SPILLWAY_API spillway_status spillway_query_next_round(spillway_query *query, const char *sql,
                                                       const spillway_text *reports, size_t count,
                                                       spillway_round *round);

/* Makes the query a task, for `spillway_query_stream` and `spillway_query_describe`. It copies the
 * instructions, and takes over `pieces` even on failure. That stream's one column has their bytes,
 * and may have empty values too. It is NULL for a task that reads the table. */
SPILLWAY_API spillway_status spillway_query_set_task(spillway_query *query,
                                                     spillway_text instructions,
                                                     struct ArrowArrayStream *pieces);

/* Extensions *********************************************************************************** */

/* An extension states the version that it was built for, and later releases keep loading it. */
#define SPILLWAY_EXTENSION_VERSION 1
#define SPILLWAY_MAX_ARGUMENTS 16
#define SPILLWAY_MAX_AGGREGATE_STATE 256
#define SPILLWAY_MAX_CURSORS 8

/* The digits without the point, in two's complement. */
typedef struct {
    uint64_t low;
    int64_t high;
} spillway_decimal;

typedef struct {
    union {
        /* Integers, BOOLEAN (0 or 1), DATE (days since 1970), and in microseconds TIMESTAMP (since
         * 1970) and INTERVAL. */
        int64_t integer;
        double real;        /* FLOAT and DOUBLE. */
        spillway_text text; /* VARCHAR and BINARY. */
        spillway_decimal decimal;
    };
    bool is_null;
} spillway_value;

/* An aggregate, for any frame and for GROUP BY. Rows with a NULL argument are passed over.
 * States are copied and spilled as bytes, so they own nothing and hold no pointer to an argument.
 * The functions run on many threads at once. */
typedef struct {
    const char *name;
    const char *arguments; /* Their SQL types, such as "DOUBLE, BIGINT", to which they are cast. */
    const char *result;    /* Any type but VARCHAR and BINARY. */
    size_t state_size;
    void (*init)(void *state); /* It arrives zeroed and aligned to 16 bytes. May be NULL. */
    void (*add)(void *state, const spillway_value *arguments);
    /* Adds the state of the rows that follow. It must be associative, but need not commute. */
    void (*combine)(void *state, const void *later);
    /* `result` arrives zeroed. Returns false if the result does not fit, which fails the query. */
    bool (*finish)(const void *state, spillway_value *result);
} spillway_aggregate;

/* Consecutive rows of a partition, whose rows are numbered from 0. */
typedef struct {
    uint64_t first, end;
} spillway_batch;

/* What a table function works with. Once a member has failed, the function should return. */
typedef struct spillway_call spillway_call;
struct spillway_call {
    void *state; /* Zeroed for each partition, and aligned to 16 bytes. */

    /* An argument's value in a row of the batch. Text lasts as long as the batch. */
    spillway_value (*argument)(const spillway_batch *batch, uint64_t row, size_t index);

    /* For a buffered function: moves a cursor, numbered from 0, to the batch that holds `row`. The
     * batch lasts until that cursor is used again. NULL on failure. Moving forwards is cheap;
     * moving back out of the batch may wait for the disk. */
    const spillway_batch *(*read)(spillway_call *call, size_t cursor, uint64_t row);

    /* Adds a row to the result: the kept columns of a row of the batch, then a copy of `values`.
     * A NULL batch stands for the partition's last row so far. False on failure. */
    bool (*emit)(spillway_call *call, const spillway_batch *batch, uint64_t row,
                 const spillway_value *values);

    /* Fails the query with a copy of the message. */
    void (*set_error)(spillway_call *call, const char *message);
};

/* A function from a partition to any number of rows. One call in a query runs on one thread at a
 * time. Its arguments are expressions over the input's columns, so each row has its own. */
typedef struct {
    const char *name;
    const char *arguments; /* As an aggregate's. May be NULL. */
    const char *columns;   /* Those that it adds, such as "n BIGINT, label VARCHAR". May be NULL. */
    bool keeps_columns;    /* The result has all the input's, and not only the partition's. */
    bool keeps_order;      /* It never emits for an earlier row, so later steps need no new sort. */
    size_t state_size;
    /* If set, the function streams: it gets each batch in turn, which lasts for the call.
     * Otherwise it is buffered, and reads the whole partition during `finish`. */
    void (*batch)(spillway_call *call, const spillway_batch *batch);
    void (*finish)(spillway_call *call, uint64_t rows); /* May be NULL if it streams. */
    void (*release)(void *state); /* After each partition, even on failure. May be NULL. */
} spillway_table_function;

/* Its functions hide built-in ones of the same name. */
typedef struct {
    int version; /* SPILLWAY_EXTENSION_VERSION */
    const spillway_aggregate *aggregates;
    size_t aggregate_count;
    const spillway_table_function *table_functions;
    size_t table_function_count;
} spillway_extension;

/* A library for the option `load` defines this, and needs nothing of Spillway's but the header. */
SPILLWAY_API const spillway_extension *spillway_describe_extension(void);

/* The same without a library. The extension must outlive the query and its stream. */
SPILLWAY_API spillway_status spillway_query_add_extension(spillway_query *query,
                                                          const spillway_extension *extension);

#ifdef __cplusplus
}
#endif
#endif
