/* format/parquet/chunk_writer.h: the pages of one leaf in the row group being written. They wait in
 * memory, encoded and compressed, until the group ends. */
#ifndef SW_PARQUET_CHUNK_WRITER_H
#define SW_PARQUET_CHUNK_WRITER_H

#include "format/parquet/page_writer.h"
#include "format/parquet/statistics.h"

/* What a task brings to the chunks that it works on. */
typedef struct {
    spill_budget *budget;
    sw_compression compression;
    sw_deflater **deflaters; /* One for each worker. */
    size_t dictionary_limit;
    bool allows_deltas; /* Which some readers refuse, and some misread. */
    bool defers_pages;  /* Large ones are left for `pq_compress_pages`. */
    spill_error *err;
} pq_encoder;

/* What a leaf's earlier pages have shown. It lasts from one row group to the next. */
typedef struct {
    unsigned pages_to_skip;   /* Still to go uncompressed. */
    unsigned groups_to_skip;  /* Still to go without trying a dictionary. */
    size_t dictionary_values; /* In the last dictionary. */
} pq_leaf_history;

/* Set the first two members, and zero the rest. */
typedef struct {
    pq_leaf leaf;
    bool has_statistics;

    enum { PQ_UNDECIDED, PQ_WITH_DICTIONARY, PQ_WITHOUT_DICTIONARY } state;
    int encoding; /* Where the dictionary is not used. 0 is PLAIN. */
    bool encoding_is_chosen;
    unsigned encodings; /* A bit for each that was used. */
    pq_leaf_history history;
    pq_snappy_method method; /* For pages without the dictionary. */
    pq_dictionary_builder dictionary;
    pq_statistics statistics;

    sw_write_item *pages, *last_page; /* The dictionary's comes first, once the chunk has ended. */
    pq_page_writer *pending, *last_pending; /* Not yet among those. */
    pq_page_writer *unstarted;              /* The last of them, if it needs a task. */
    size_t pending_count;
    size_t dictionary_size;
    uint64_t entries, values, plain_size, packed_size;
    size_t held;
} pq_chunk_writer;

SPILL_NODISCARD spill_status pq_add_page(pq_chunk_writer *chunk, const pq_entries *entries,
                                         const pq_encoder *encoder);

/* On the driver, after each page: starts a task for it if it was deferred, and waits until at most
 * `most` are pending. A chunk is ended or reset only when none is, or after `pq_abandon_pages`. */
SPILL_NODISCARD spill_status pq_compress_pages(pq_chunk_writer *chunk, spill_pool *pool,
                                               size_t most, spill_error *err);
void pq_abandon_pages(pq_chunk_writer *chunk, spill_pool *pool);

SPILL_NODISCARD spill_status pq_end_chunk(pq_chunk_writer *chunk, const pq_encoder *encoder);

/* What the chunk takes in memory, and at most in the file. */
size_t pq_chunk_held(const pq_chunk_writer *chunk);
uint64_t pq_chunk_size(const pq_chunk_writer *chunk);

/* Frees everything, and makes it ready for another row group. */
void pq_chunk_reset(pq_chunk_writer *chunk);

#endif
