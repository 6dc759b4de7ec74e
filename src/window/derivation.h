/* window/derivation.h: the operator for results that the window operator cannot compute a morsel at
 * a time, such as quantiles. Each *derivation* works out new columns from a few input columns,
 * reading as far ahead as it needs. The rows wait on one spool, which all the derivations read, and
 * get their results as those come, in order. */
#ifndef SW_WINDOW_DERIVATION_H
#define SW_WINDOW_DERIVATION_H

#include "exec/spool.h"
#include "function/call.h"

typedef struct sw_derivation sw_derivation;

/* A kind has one of the two functions. Each makes a source of the results, with one row for each of
 * the spool's, and opens its cursors at once. */
typedef struct {
    /* The operator has `sharers` derivations, so each may use that part of a morsel. */
    spill_status (*open)(const sw_derivation *derivation, sw_spool *spool, size_t sharers,
                         sw_source **out, spill_error *err);

    /* One source for all of an operator's derivations whose kinds have this same function. It gives
     * their outputs in the order of the list. */
    spill_status (*open_all)(const sw_derivation *const *derivations, size_t count, sw_spool *spool,
                             sw_source **out, spill_error *err);

    const char *strategy, *holding; /* For the plan. */
    bool sorts;                     /* It may run external sorts. */
    size_t least_bytes;             /* Beside its cursors. */
} sw_derivation_kind;

struct sw_derivation {
    const sw_derivation_kind *kind;
    const sw_window_call *call;
    const size_t *inputs; /* Columns of the operator's input, which the kind describes. */
    size_t input_count;
    size_t outputs;
};

/* The output is the kept columns, and then the outputs of each derivation. */
typedef struct {
    const sw_derivation *derivations;
    size_t count;
    size_t columns; /* Of the input. */
    const size_t *kept;
    size_t kept_count;
} sw_derive_spec;

/* About how many cursors read the spool at once. */
size_t sw_derive_cursors(const sw_derive_spec *spec);

/* Takes over `input`, even on failure, and borrows `spec`. */
SPILL_NODISCARD spill_status sw_derive_create(sw_job *job, sw_stream *input,
                                              const sw_derive_spec *spec, sw_source **out,
                                              spill_error *err);

/* Reads: a value; perhaps a group; a number that no later target is below; a target. Gives the
 * value with the target's number, if it is of the row's group. Values count from 0, without the
 * NULLs if the call ignores them. The last two columns may be NULL. */
extern const sw_derivation_kind sw_fetching;

/* Divides the rows into a few subsequences, on each of which no bound in a calendar steps back: see
 * subsequences.c. Reads: the partition's start; the origin of one bound or of both. Gives: the
 * row's subsequence; then those origins for each subsequence. They are the row's own on its
 * subsequence, and never step back on any. */
extern const sw_derivation_kind sw_monotonic_subsequences;

#endif
