/* format/parquet/input.h: bytes to parse, in memory or in a file.
 * Every decoder reads through a window, so a footer or a page of any size takes constant memory.
 * Functions here and above return false or NULL on failure, and leave the first cause in the
 * reader.
 */
#ifndef SW_PARQUET_INPUT_H
#define SW_PARQUET_INPUT_H

#include "format/parquet/parquet.h"

#include <pthread.h>
#include <semaphore.h>

/* The memory for pages and dictionaries that a scan's readers share, on any threads. What does not
 * fit goes to a scratch file. */
typedef struct {
    spill_budget *budget;
    const sw_read_options *options;
    size_t window_bytes, allowance;
    size_t leaf_share; /* Of the allowance. */
    atomic_size_t held;
    sem_t inflating; /* Limits how many streaming decompressors run, since each keeps a history. */
    pthread_mutex_t opening;
    spill_scratch scratch;
} pq_page_budget;

typedef struct {
    pq_page_budget *page_budget;
    const char *file, *column; /* For messages. `column` may be NULL. */
    spill_status status;
    spill_error *err;
} pq_reader;

/* Bytes that are made as they are read. Embed it as the first member. */
typedef struct pq_source {
    bool (*read)(struct pq_source *source, pq_reader *reader, uint64_t from, void *to, size_t size);
    void (*destroy)(struct pq_source *source, pq_page_budget *page_budget);
} pq_source;

typedef struct {
    const uint8_t *memory; /* Padded. If NULL, the bytes are in one of the next three. */
    pq_source *source;
    const sw_file *file;
    const spill_scratch *scratch;
    uint64_t offset, size;
} pq_extent;

/* Zeroed, it is closed. SPILL_PADDING bytes can be read past `end`. */
typedef struct {
    const uint8_t *at, *end;
    pq_reader *reader;
    pq_extent extent;
    uint64_t next; /* The position of `end` in the extent. */
    size_t step;   /* How much to read at once. */
    spill_buffer *window;
} pq_input;

/* Bytes that were produced while reading: a decompressed page, or a dictionary's index. */
typedef struct {
    pq_extent extent;
    spill_buffer *buffer;
    size_t charged;
    bool is_in_scratch;
} pq_body;

void pq_page_budget_open(pq_page_budget *page_budget, spill_budget *budget,
                         const sw_read_options *options, size_t allowance, size_t leaves);
void pq_page_budget_close(pq_page_budget *page_budget);

/* Takes part of the allowance if it is free. Nothing up to a window's size is refused. */
bool pq_page_budget_take(pq_page_budget *page_budget, size_t size);
void pq_page_budget_give(pq_page_budget *page_budget, size_t size);

/* These record a failure, unless there is one already. The first three return false. */
bool pq_refuse(pq_reader *reader, const char *problem_and_advice);
bool pq_damaged(pq_reader *reader, const char *cause, ...) SPILL_PRINTF(2, 3);
bool pq_unsupported(pq_reader *reader, const char *what, ...) SPILL_PRINTF(2, 3);
bool pq_check(pq_reader *reader, spill_status status);

/* Each records a shortage of memory. */
spill_buffer *pq_buffer(pq_reader *reader, size_t size);
uint8_t *pq_bytes_room(pq_reader *reader, spill_bytes *bytes, size_t more);

/* False if a value or row of this size is too long for the cap. */
bool pq_check_length(pq_reader *reader, size_t size);

/* An empty extent, and a failure, if the part does not lie within. */
pq_extent pq_part(pq_reader *reader, pq_extent extent, uint64_t from, uint64_t size);
bool pq_read(pq_reader *reader, pq_extent extent, uint64_t from, void *to, size_t size);

/* An input that is open already keeps its window. */
void pq_input_open(pq_input *input, pq_reader *reader, pq_extent extent);
void pq_input_close(pq_input *input);

static inline size_t pq_buffered(const pq_input *input)
{
    return (size_t)(input->end - input->at);
}

static inline uint64_t pq_tell(const pq_input *input)
{
    return input->next - pq_buffered(input);
}

static inline uint64_t pq_left(const pq_input *input)
{
    return input->extent.size - pq_tell(input);
}

bool pq_seek(pq_input *input, uint64_t position);
bool pq_skip(pq_input *input, uint64_t size);
bool pq_refill(pq_input *input, size_t size);

/* Buffers at least `size` bytes from `at` on. Earlier pointers into the input may then be stale. */
static inline bool pq_need(pq_input *input, size_t size)
{
    return pq_buffered(input) >= size || pq_refill(input, size);
}

static inline const uint8_t *pq_take(pq_input *input, size_t size)
{
    if (!pq_need(input, size))
        return NULL;
    input->at += size;
    return input->at - size;
}

/* Takes bytes without widening the window. */
bool pq_copy(pq_input *input, void *to, size_t size);

/* These give 0 on failure. */
uint64_t pq_take_varint(pq_input *input);
uint32_t pq_take_u32(pq_input *input);

static inline int64_t pq_take_zigzag(pq_input *input)
{
    uint64_t value = pq_take_varint(input);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

/* In memory if the allowance has room for it and for `spare` bytes more, which the caller then
 * gives back. */
bool pq_body_create(pq_reader *reader, pq_body *body, size_t size, size_t spare);
bool pq_body_write(pq_reader *reader, pq_body *body, uint64_t at, const void *data, size_t size);

/* Leaves the body empty. */
void pq_body_release(pq_page_budget *page_budget, pq_body *body);

#endif
