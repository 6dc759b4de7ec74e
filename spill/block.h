/* spill/block.h: some rows, as one vector for each column.
 * Reference-counted, and immutable once shared. */
#ifndef SPILL_BLOCK_H
#define SPILL_BLOCK_H

#include "spill/vector.h"

typedef struct {
    atomic_size_t references;
    size_t rows;
    size_t columns;
    spill_vector vectors[];
} spill_block;

/* Consecutive rows of a block. */
typedef struct {
    spill_block *block;
    size_t from;
    size_t rows;
} spill_segment;

/* Functions that return a block return NULL, with `err` set, when memory is short. */

/* The vectors start empty; the block releases whatever is put there. */
spill_block *spill_block_create(spill_budget *budget, size_t rows, size_t columns,
                                spill_error *err);

/* Both accept NULL. */
spill_block *spill_block_retain(spill_block *block);
void spill_block_release(spill_block *block);

/* Shares some rows. */
spill_block *spill_block_slice(spill_budget *budget, const spill_block *block, size_t from,
                               size_t rows, spill_error *err);

/* Shares the listed columns. */
spill_block *spill_block_select(spill_budget *budget, const spill_block *block,
                                const size_t *columns, size_t count, spill_error *err);

/* Shares every column, and adds `more` empty ones. */
spill_block *spill_block_extend(spill_budget *budget, const spill_block *block, size_t more,
                                spill_error *err);

/* The rows whose flag is 0; all of them if `flags` is NULL. The caller releases `*out`, even after
 * a failure. */
SPILL_NODISCARD spill_status spill_block_without(spill_budget *budget, const spill_block *block,
                                                 const uint8_t *flags, spill_block **out,
                                                 spill_error *err);

/* One column of bytes, which takes over the buffer even on failure. */
spill_block *spill_block_from_bytes(spill_bytes *bytes, spill_error *err);

/* The size of the rows if nothing were shared: what working on them takes. */
size_t spill_block_bytes(const spill_block *block);

/* No row is larger. */
size_t spill_block_longest_row(const spill_block *block);

/* What holding the block costs the budget. */
size_t spill_block_footprint(const spill_block *block);

/* The rows from `from` up to and including the one that brings them to `bytes`, or to the end.
 * Where rows are of similar size it goes by their average. `*taken` gets their size. */
size_t spill_block_rows_for(const spill_block *block, size_t from, size_t bytes, size_t *taken);

/* One column of the segments, joined. The result borrows from them, so it must not outlive them. */
SPILL_NODISCARD spill_status spill_segments_join(spill_budget *budget,
                                                 const spill_segment *segments, size_t count,
                                                 size_t column, spill_vector *out,
                                                 spill_error *err);

#endif
