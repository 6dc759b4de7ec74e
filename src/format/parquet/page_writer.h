/* format/parquet/page_writer.h: compresses one encoded page, and puts its header in front.
 * That needs nothing of the page's chunk, so it can be a task of its own. */
#ifndef SW_PARQUET_PAGE_WRITER_H
#define SW_PARQUET_PAGE_WRITER_H

#include "format/parquet/snappy.h"
#include "format/write_queue.h"

typedef struct pq_page_writer {
    spill_task task;
    struct pq_page_writer *next;

    spill_bytes plain; /* It is released once the page is stored, but for its size. */
    size_t entries;
    size_t words; /* The plain 64-bit integers that it ends with. */
    int encoding;
    bool is_dictionary, is_text;
    sw_compression compression;
    sw_deflater **deflaters;
    bool skips_snappy;
    pq_snappy_method method; /* If it was unchosen and Snappy pays, this page chooses it. */

    sw_write_item *stored;
    size_t header_size;
    bool snappy_saved_little;
    spill_status status;
    spill_error err;
} pq_page_writer;

/* The task's function. */
void pq_store_page(spill_task *task, size_t worker);
#endif
