/* relational/key_lookup.h: looks up each row's key in a hash table, on all cores.
 *
 * The table has *partitions*, by hash. Blocks go through in rounds, each in three steps of tasks:
 *
 *   1. One for each block hashes its keys, and orders them by partition.
 *   2. One for each partition finds its keys, block after block, and calls the owner's `visit`.
 *   3. One for each block divides its rows by what `visit` said of them.
 *
 * Three rounds are under way at once, one at each step. So every key sees its rows in their order,
 * from one task at a time, and nothing needs a lock. The driver only grants memory between rounds.
 */
#ifndef SW_KEY_LOOKUP_H
#define SW_KEY_LOOKUP_H

#include "exec/slicer.h"
#include "relational/key_table.h"

enum { SW_MOST_PARTITIONS = 64 };

/* What `visit` can say of a row instead of a value, which is not negative. */
enum { SW_ROW_DROPPED = -1, SW_ROW_LEFT_OVER = -2 };

/* Up to SW_KEY_BATCH rows of one block and one partition, in their order. */
typedef struct {
    const spill_block *block;
    const uint32_t *rows;
    size_t count, partition;
    uint64_t *
        *payloads; /* NULL for a key that the table has no room for. `visit` may change them. */
    const uint32_t *numbers; /* Of the keys, within their partition. */
    /* If set, each item is not a row but all the block's rows with one key, and these are the
     * payloads that an earlier visit made of them. */
    uint64_t *const *partials;
    int64_t *results;
} sw_key_batch;

typedef struct {
    const sw_sort_key *keys;
    size_t key_count, payload_words;
    /* On any thread. Returns the most rows that it knows one key to have, for statistics, or 0. */
    uint64_t (*visit)(const void *user, const sw_key_batch *batch);
    const void *user;

    size_t most_bytes;     /* Of the table; 0 for its share of the pinned memory. */
    size_t most_useful;    /* It stops growing early if there seem to be more keys than this. */
    bool takes_all_memory; /* No other holder pins any meanwhile. */
    bool may_index;        /* Keys then have no numbers, and their payloads cannot be listed. */

    /* A block with few keys is first reduced in a table of its own, so even one key uses all cores.
     * The result of a key's partial holds for all its rows, or with `keeps_first` for the first. */
    bool takes_partials, keeps_first;

    /* The columns of the rows that have a value; NULL for all. It may follow them. */
    const size_t *kept;
    size_t kept_count;
    bool adds_values;
} sw_lookup_options;

typedef struct sw_key_lookup sw_key_lookup;

/* Borrows what the options point to. */
SPILL_NODISCARD spill_status sw_key_lookup_create(sw_job *job, sw_lookup_options options,
                                                  sw_key_lookup **out, spill_error *err);
/* Accepts NULL. */
void sw_key_lookup_destroy(sw_key_lookup *lookup);

/* What became of one block. The caller releases both; each is NULL if it has no rows. */
typedef struct {
    spill_block *kept, *left_over;
    size_t rows; /* Of the block. 0 at the end. */
} sw_looked_up;

/* Blocks come in their order. At the input's end, or if that is NULL, it gives those that are
 * under way. It may then go on with another input. */
SPILL_NODISCARD spill_status sw_key_lookup_next(sw_key_lookup *lookup, sw_slicer *input,
                                                sw_looked_up *out, spill_error *err);

/* Whether some key has found no room. */
bool sw_key_lookup_is_full(const sw_key_lookup *lookup);

/* While no block is under way: the partitions' tables, of which there are a power of two. */
const sw_key_table *sw_key_lookup_tables(const sw_key_lookup *lookup, size_t *count);

/* With more keys, a lookup costs about as much as sorting the row. */
enum { SW_MOST_KEYS_WORTH_FINDING = 1 << 25 };

/* In morsels: what the rounds hold, and the write buffers of the owner's spool. */
static inline size_t sw_lookup_morsels(size_t depth)
{
    return depth + 1;
}
#endif
