/* function/derivation.h: the results that the window operator cannot compute from a frame's bounds.
 * Each is derived from a few columns, by the operator of window/derivation.h. */
#ifndef SW_FUNCTION_DERIVATION_H
#define SW_FUNCTION_DERIVATION_H

#include "function/call.h"

typedef enum {
    SW_DERIVE_VALUE,        /* `sw_fetching` */
    SW_DERIVE_SUBSEQUENCES, /* `sw_monotonic_subsequences` */
    SW_DERIVE_QUANTILE,     /* `sw_selecting` */
    SW_DERIVE_DISTINCT,     /* `sw_deduplicating` */
    SW_DERIVE_LIST,         /* These five are in paged/frames.h. */
    SW_DERIVE_MODE,
    SW_DERIVE_PICK,
    SW_DERIVE_TOTAL,
    SW_DERIVE_BOUND,
    SW_DERIVE_MATCH, /* `sw_matching`, whose call is that of an `sw_pattern` */
} sw_derivation_id;

enum { SW_MOST_PATTERN_TERMS = 64 };

typedef struct {
    size_t symbol;
    bool repeats; /* Any number of times, 0 included, and as often as it can. Otherwise once. */
} sw_pattern_term;

/* The pattern of a matchpath. */
typedef struct {
    sw_window_call call; /* So that a derivation can point to it. */
    const sw_pattern_term *terms;
    size_t term_count;
} sw_pattern;

#endif
