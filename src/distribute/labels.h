/* distribute/labels.h: dealing rows. A row's *label* depends only on its values, so a task that
 * runs again deals it in the same way. The task that gets it is its label modulo the tasks. */
#ifndef SW_DISTRIBUTE_LABELS_H
#define SW_DISTRIBUTE_LABELS_H

#include "logical/query.h"

/* Mixes a column into each row's hash. Values that compare as equal hash alike, on any machine. */
void sw_mix_column(const spill_vector *values, size_t rows, uint64_t *hashes);

/* A hash of the keys, from 0 up to `labels`. */
sw_expr *sw_label_by_hash(sw_builder *b, const sw_query *query, sw_slots keys, size_t labels);

/* How many boundaries are at or before the row. They ascend, have a column for each key, and must
 * outlive the expression. */
sw_expr *sw_label_by_range(sw_builder *b, const sw_query *query, sw_keys keys,
                           const spill_block *boundaries);

#endif
