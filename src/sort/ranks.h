/* sort/ranks.h: strings that repeat, as small numbers that compare as they do. */
#ifndef SW_RANKS_H
#define SW_RANKS_H

#include "spill/vector.h"

/* Gives `*out` the strings' ranks, and borrows their NULL flags. Leaves it empty if too many of
 * them differ for that to pay. The caller releases it, even after a failure. */
SPILL_NODISCARD spill_status sw_rank_strings(spill_budget *budget, const spill_vector *strings,
                                             size_t rows, spill_vector *out, spill_error *err);

#endif
