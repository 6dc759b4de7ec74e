/* sort/radix.h: sorting 64-bit words that fit in cache. */
#ifndef SW_RADIX_H
#define SW_RADIX_H

#include "spill/base.h"

/* Sorts by the bits from `low_bit` up. The bits below must already ascend, so that the result is
 * both stable and sorted as whole words. `spare` has room for `count` words. */
void sw_radix_sort(uint64_t *words, uint64_t *spare, size_t count, unsigned low_bit);

#endif
