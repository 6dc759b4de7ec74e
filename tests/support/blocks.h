/* support/blocks.h: a spill context in the scratch folder, and random blocks. */
#ifndef TESTS_BLOCKS_H
#define TESTS_BLOCKS_H

#include "spill/context.h"
#include "support/testing.h"

/* With a budget of 64 MiB. Spills to the working folder unless the options name others. */
spill_context *open_context(spill_options options);

/* Fails the test if memory or disk space is still held. */
void close_context(spill_context *context);

/* Values of one of several shapes: constant, rising, few, extreme, mostly NULL and so on. */
spill_vector random_vector(spill_budget *budget, spill_kind kind, size_t rows);

void assert_same_rows(const spill_vector *a, size_t a_from, const spill_vector *b, size_t b_from,
                      size_t rows);

#endif
