/* spillway.h: SQL window queries over files, inside a hard memory cap.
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
 * may run at once, each in its own cap; one query is used by one thread at a time. */
#ifndef SPILLWAY_H
#define SPILLWAY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spillway_query spillway_query;

typedef enum {
    SPILLWAY_OK = 0,
    SPILLWAY_FAILED = 1,  /* The data or the machine. */
    SPILLWAY_INVALID = 2, /* The call or the SQL is wrong or unsupported. */
    SPILLWAY_CANCELLED = 3
} spillway_status;

/* Valid only during the callback. Later versions may add members at the end. */
typedef struct {
    const char *phase;
    uint64_t rows;   /* In this phase so far. */
    double fraction; /* Of this phase, from 0 to 1; negative if unknown. */
    double seconds;  /* In this phase so far. */
    uint64_t spilled_bytes;
    uint64_t output_bytes; /* Written or about to be: a report always precedes the first. */
} spillway_progress;

const char *spillway_version(void);

/* NULL only if the system has no memory left. */
spillway_query *spillway_query_create(void);

/* Accepts NULL. */
void spillway_query_destroy(spillway_query *query);

/* Sets an option, and copies `value`. Names and values are those of the command's long flags:
 *
 *     the query  var (adds one), time-zone
 *     input      table (adds one), input-format, sorted-by
 *     its text   schema, delimiter, no-header, skip-lines, empty-rows, null, decimal-mark,
 *                date-format, encoding, rejects
 *     output     output, output-format, compression, output-delimiter, output-null,
 *                no-output-header, partition-by, max-file-size, overwrite, overwrite-partitions,
 *                no-sync, keep-order, null-order, stats
 *     resources  memory, threads, spill-dir (adds one), spill-limit, spill-io
 *
 * A flag's value is "true" or "false". `output` must be set; "-" is standard output. The cap covers
 * what the query allocates. Set the flag `whole-process` where the process runs nothing else: the
 * cap and `peak_memory_bytes` then cover all its resident memory. */
spillway_status spillway_query_set(spillway_query *query, const char *name, const char *value);

/* Callbacks run on the thread that runs the query: progress about ten times a second. */
void spillway_query_on_progress(spillway_query *query,
                                void (*callback)(void *user, const spillway_progress *progress),
                                void *user);
void spillway_query_on_warning(spillway_query *query,
                               void (*callback)(void *user, const char *message), void *user);

spillway_status spillway_query_run(spillway_query *query, const char *sql);

/* Plans without running. The text lasts until the next call on the query. */
spillway_status spillway_query_explain(spillway_query *query, const char *sql, const char **plan);

/* Stops the run in progress, or else the next one. Safe from any thread and in a signal handler. */
void spillway_query_cancel(spillway_query *query);

/* The place, the cause and the way out of the last failure; empty if there was none. */
const char *spillway_query_error(const spillway_query *query);

/* The last successful run's figures, as one JSON object; empty before that. */
const char *spillway_query_stats(const spillway_query *query);

#ifdef __cplusplus
}
#endif

#endif
