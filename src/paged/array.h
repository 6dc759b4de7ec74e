/* paged/array.h: bytes that grow at their end and can be read anywhere, with as many of their pages
 * in memory as there is room for. The others go to a scratch file. Only the driver uses them. The
 * first failure sticks in the pool, and reads then give zeroes, so callers check once. */
#ifndef SW_PAGED_ARRAY_H
#define SW_PAGED_ARRAY_H

#include "exec/job.h"
#include "spill/scratch.h"

enum { SW_PAGE = 4096, SW_LEAST_PAGES = 2 };

/* The memory of some arrays. It must not move. */
typedef struct {
    sw_job *job;
    spill_reservation reservation;
    spill_status status;
    spill_error error;
    _Alignas(16) char spare[SW_PAGE]; /* Stands in for a page after a failure. */
} sw_page_pool;

typedef struct {
    char *bytes;
    uint64_t after; /* One more than its page's number; 0 for none. */
    bool is_dirty;
} sw_page_frame;

/* Page n can only be in frame n modulo their number. Close it even after a failure. */
typedef struct {
    sw_page_pool *pool;
    sw_page_frame *frames;
    size_t frame_count; /* A power of two. */
    uint64_t size, floor;
    spill_scratch file;
    uint64_t file_start,
        file_floor; /* The offsets of its first byte, and of the first that it still holds. */
} sw_paged;

/* Records a status, whose message is in the pool already. Returns whether all is well. */
static inline bool sw_pool_check(sw_page_pool *pool, spill_status status)
{
    pool->status = pool->status == SPILL_OK ? status : pool->status;
    return pool->status == SPILL_OK;
}

bool sw_paged_open(sw_paged *array, sw_page_pool *pool);
void sw_paged_close(sw_paged *array);

char *sw_page_in(sw_paged *array, uint64_t offset, bool writes);

/* The bytes from there to the end of their page. They stay until the array is next used. */
SPILL_INLINE char *sw_paged_at(sw_paged *array, uint64_t offset, bool writes)
{
    sw_page_frame *frame = &array->frames[offset / SW_PAGE & (array->frame_count - 1)];
    if (frame->after != offset / SW_PAGE + 1)
        return sw_page_in(array, offset, writes);
    frame->is_dirty |= writes;
    return frame->bytes + offset % SW_PAGE;
}

void sw_paged_read(sw_paged *array, uint64_t offset, void *to, size_t size);

/* Zeroes if `from` is NULL. */
void sw_paged_append(sw_paged *array, const void *from, size_t size);

/* Promises that nothing before the offset will be read. That may lie beyond the end. */
void sw_paged_forget(sw_paged *array, uint64_t offset);

/* For an array of 64-bit words. */
SPILL_INLINE int64_t sw_word_at(sw_paged *array, int64_t index)
{
    return *(int64_t *)(void *)sw_paged_at(array, (uint64_t)index * sizeof(int64_t), false);
}

SPILL_INLINE void sw_append_word(sw_paged *array, int64_t word)
{
    *(int64_t *)(void *)sw_paged_at(array, array->size, true) = word;
    array->size += sizeof word;
}

#endif
