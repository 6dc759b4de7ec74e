/* support/rounds.h: a host that runs a query in rounds, through the public header. Its tasks run
 * one after another, some of them twice, and get their pieces in a random order. */
#ifndef TESTS_ROUNDS_H
#define TESTS_ROUNDS_H

#include "support/queries.h"

typedef struct {
    int label;
    char *bytes;
    size_t size;
} host_piece;

typedef struct rounds_host {
    const char *table;          /* What follows FROM to give the rows of `t`. */
    const char *const *options; /* Pairs of name and value, then NULL. The table gets them too. */
    spillway_round_limits limits;
    void (*prepare)(spillway_query *query); /* For the coordinator and each task. May be NULL. */
    void (*before_round)(struct rounds_host *host); /* It may change the pieces. May be NULL. */

    host_piece *pieces;
    size_t piece_count;

    size_t rounds;
    size_t summaries;       /* Rounds that gave only reports. */
    size_t rows, most_rows; /* That the last round read, and one of its tasks. */
    size_t empty_tasks;     /* Of the last round. */
    char warnings[2048], error[1100];
    char *output; /* As CSV. The caller frees it. */
} rounds_host;

/* Fails the test if a run leaks memory. */
spillway_status run_in_rounds(rounds_host *host, const char *sql);

#endif
