/* ptf/matching.h: where matchpath's pattern matches. */
#ifndef SW_PTF_MATCHING_H
#define SW_PTF_MATCHING_H

#include "window/derivation.h"

enum { SW_MOST_PATTERN_TERMS = 64 };

typedef struct {
    size_t symbol;
    bool repeats; /* Any number of times, 0 included, and as often as it can. Otherwise once. */
} sw_pattern_term;

typedef struct {
    sw_window_call call; /* So that a derivation can point to it. */
    const sw_pattern_term *terms;
    size_t term_count;
} sw_pattern;

/* Reads: the row's number in its partition, from 1; a condition for each symbol. Gives: the row's
 * number in the input, from 0; the size of the match that starts there, or NULL. */
extern const sw_derivation_kind sw_matching;

#endif
