/* distribute/sample.h: a sample of the rows' keys, to find a hot key and to choose ranges.
 * It holds the rows whose position has a hash that begins with `level` zero bits, and raises the
 * level whenever it is full. So it does not depend on the rows' order, and samples can be joined.
 */
#ifndef SW_DISTRIBUTE_SAMPLE_H
#define SW_DISTRIBUTE_SAMPLE_H

#include "distribute/message.h"

/* Start with the first three members set, and release `entries.bytes.buffer` when done. */
typedef struct {
    sw_packer entries;
    size_t most_rows, most_bytes;
    size_t rows;
    uint64_t level;
} sw_sample;

/* Which of a block's columns are sampled. */
typedef struct {
    sw_slots hashed; /* The keys by which rows are dealt unless one is hot. */
    sw_slots keys;   /* Those by which they are dealt otherwise. */
    size_t position;
} sw_sampled_columns;

/* As with a packer, a failure of these two is kept in `entries`. */
void sw_sample_rows(sw_sample *sample, const sw_sampled_columns *columns, const spill_block *block);
void sw_take_sample(sw_sample *sample, sw_text *body);

void sw_put_sample(sw_packer *p, const sw_sample *sample);

/* How many of the sample's rows have the most frequent value of the hashed keys. */
SPILL_NODISCARD spill_status sw_count_commonest(const sw_sample *sample, size_t *out);

/* The rows of keys that cut the sample into `ranges` equal parts. Key k is column k. The caller
 * releases `*out`, even after a failure. */
SPILL_NODISCARD spill_status sw_choose_boundaries(const sw_sample *sample, const sw_query *query,
                                                  sw_keys keys, size_t ranges, spill_block **out);

#endif
