/* sort/permutation.h: the stable order of some rows, by any keys. Thread-safe. */
#ifndef SW_PERMUTATION_H
#define SW_PERMUTATION_H

#include "column/order.h"

/* Fills `order` with the rows' indexes, in order. Keys name columns of `vectors`. */
SPILL_NODISCARD spill_status sw_sort_permutation(spill_budget *budget, const spill_vector *vectors,
                                                 const sw_sort_key *keys, size_t key_count,
                                                 size_t rows, uint32_t *order, spill_error *err);

#endif
