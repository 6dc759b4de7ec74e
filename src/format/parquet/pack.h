/* format/parquet/pack.h: encoders for what bits.h decodes. Each returns the end of what it wrote,
 * and may touch SPILL_PADDING bytes past its bound. */
#ifndef SW_PARQUET_PACK_H
#define SW_PARQUET_PACK_H

#include "spill/base.h"

size_t pq_runs_bound(size_t count, unsigned width);
uint8_t *pq_put_runs(uint8_t *to, const uint32_t *values, size_t count, unsigned width);

/* One run. */
uint8_t *pq_put_repeats(uint8_t *to, uint32_t value, size_t count, unsigned width);

/* Differences wrap at 32 bits if `is_narrow`. */
size_t pq_deltas_bound(size_t count);
uint8_t *pq_put_deltas(uint8_t *to, const int64_t *values, size_t count, bool is_narrow);

#endif
