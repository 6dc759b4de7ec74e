/* support/queries.h: whole queries, in the scratch folder. Table `t` is t.csv, and the output
 * out.csv. */
#ifndef TESTS_QUERIES_H
#define TESTS_QUERIES_H

#include "api/query.h"
#include "support/testing.h"

/* Replaces the query that the functions below use. Options are pairs of name and value, then NULL.
 */
spillway_query *new_query(const char *option, ...);

/* Shrinks blocks and allowances so that a few hundred rows spill and take several merge passes. */
void make_tiny(spillway_query *query);

/* Fails the test if the run leaks memory. */
spillway_status run_sql(const char *sql);

void must_run(const char *sql);

/* Those of the last run, one on a line. */
const char *warnings_of_run(void);

/* The output of a run that must succeed, valid until the next. */
const char *output_of(const char *sql);

/* The same without the header and the last line feed. */
const char *rows_of(const char *sql);

/* The message of a run that must end with `status`. */
const char *error_of(const char *sql, spillway_status status);

const char *plan_of(const char *sql);

/* A figure of the last run. */
uint64_t stat_of(const char *key);

typedef struct {
    const char *given, *expected;
} example;

/* Each is what follows SELECT, and the rows that it gives. */
#define assert_selects(examples) check_selects(examples, SPILL_COUNT(examples))
void check_selects(const example *examples, size_t count);

/* Each is a query, and a part of the message with which it fails. */
#define assert_failures(examples, status) check_failures(examples, SPILL_COUNT(examples), status)
void check_failures(const example *examples, size_t count, spillway_status status);

/* A test with a scratch folder and a default query. */
#define with_query(test) cmocka_unit_test_setup_teardown(test, begin_query_test, end_query_test)
int begin_query_test(void **state);
int end_query_test(void **state);

#endif
