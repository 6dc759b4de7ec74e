/* distribute/message.h: the bytes that go between the coordinator and its tasks.
 * A checksum covers each message, the library's version and the query's shape. A message that
 * passes it was made by this code for this query, so its contents are not checked again. */
#ifndef SW_DISTRIBUTE_MESSAGE_H
#define SW_DISTRIBUTE_MESSAGE_H

#include "column/packed.h"
#include "logical/query.h"
#include "spill/codec.h"

/* The same for the same rows, whatever their order. */
typedef struct {
    uint64_t rows, sum;
} sw_digest;

static inline void sw_add_digest(sw_digest *digest, sw_digest more)
{
    digest->rows += more.rows;
    digest->sum += more.sum;
}

static inline bool sw_digests_equal(sw_digest a, sw_digest b)
{
    return a.rows == b.rows && a.sum == b.sum;
}

spill_status sw_fail_changed_rows(spill_error *err);

/* What a round's tasks do. Those that run a stage then deal its rows by the next stage's hash, and
 * report a sample of them; or they give the result. */
typedef enum {
    SW_RUN_TABLE, /* What comes before the first step. */
    SW_RUN_HASHED,
    SW_RUN_RANGE, /* One step. The two edges that it continues follow the header. */
    SW_DEAL_BY_HASH,
    SW_DEAL_BY_RANGE, /* The boundaries follow the header. */
    SW_SUMMARIZE,     /* It reports its range's two edges. */
} sw_round_kind;

/* Each message begins with it. A report repeats that of the task's instructions. */
typedef struct {
    uint64_t is_report, kind;
    uint64_t round, step;
    uint64_t task, tasks; /* If its rows are dealt to it. */
    uint64_t labels;      /* Among which it deals. */
    uint64_t sample_rows, overlap_rows, overlap_bytes;
    sw_digest digest; /* Of the rows that it is to get, or in a report of those that it had. */
} sw_message_header;

/* What tells this query's messages from another's. Call it before the query is changed. */
uint64_t sw_message_seed(const char *sql, const sw_query *query);

/* A message is begun, filled and sealed. Failures stay in the packer until the last of those. */
void sw_begin_message(sw_packer *p, const sw_message_header *header);
SPILL_NODISCARD spill_status sw_seal_message(sw_packer *p, uint64_t seed);

void sw_put_data(sw_packer *p, const void *data, size_t size);
void sw_put_block(sw_packer *p, spill_codec *codec, spill_block *block);

SPILL_NODISCARD spill_status sw_open_message(sw_text message, uint64_t seed, bool is_report,
                                             sw_message_header *header, sw_text *body,
                                             spill_error *err);

void sw_take_data(sw_text *body, void *out, size_t size);

/* Fails for a damaged record, so it also serves outside a message. `*stamp` gets the record's
 * `position`. */
SPILL_NODISCARD spill_status sw_take_block(spill_budget *budget, spill_codec *codec, sw_text *body,
                                           spill_block **out, uint64_t *stamp, spill_error *err);

#endif
