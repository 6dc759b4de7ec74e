#include "paged/array.h"

/* Disk space is given back in steps of this size. */
#define DISCARD_BYTES SPILL_MIB

bool sw_paged_open(sw_paged *array, sw_page_pool *pool)
{
    *array =
        (sw_paged){.pool = pool,
                   .frames = spill_zalloc(pool->job->budget, SW_LEAST_PAGES * sizeof(sw_page_frame),
                                          &pool->error)};
    array->frame_count = array->frames ? SW_LEAST_PAGES : 0;
    return sw_pool_check(pool, array->frames ? SPILL_OK : SPILL_NO_MEMORY);
}

void sw_paged_close(sw_paged *array)
{
    for (size_t i = 0; i < array->frame_count; i++)
        spill_free_pages(array->pool->job->budget, array->frames[i].bytes, SW_PAGE);
    spill_free(array->frames);
    spill_scratch_close(&array->file);
}

static bool is_live(const sw_paged *array, const sw_page_frame *frame)
{
    return frame->after * SW_PAGE > array->floor;
}

/* Doubles the frames if the pool may have that much more. It leaves a quarter of its share to the
 * rows that wait on spools. */
static bool grow(sw_paged *array)
{
    sw_page_pool *pool = array->pool;
    size_t count = array->frame_count,
           wanted = pool->reservation.held + count * (SW_PAGE + sizeof(sw_page_frame));
    if (wanted > spill_reservation_share(&pool->reservation) / 4 * 3 ||
        !sw_pool_check(pool, spill_reservation_resize(&pool->reservation, wanted, &pool->error)))
        return false;
    sw_page_frame *frames =
        spill_zalloc(pool->job->budget, 2 * count * sizeof *frames, &pool->error);
    if (!frames)
        return sw_pool_check(pool, SPILL_NO_MEMORY);
    for (size_t i = 0; i < count; i++)
        frames[array->frames[i].after ? (array->frames[i].after - 1) & (2 * count - 1) : i] =
            array->frames[i];
    spill_free(array->frames);
    array->frames = frames;
    array->frame_count = 2 * count;
    return true;
}

static spill_status write_out(sw_paged *array, const sw_page_frame *frame, spill_error *err)
{
    if (!array->file.space) {
        array->file_start = array->file_floor = array->floor / SW_PAGE * SW_PAGE;
        SPILL_TRY(spill_scratch_open(spill_disk_scratch(array->pool->job->spill->disk),
                                     &array->file, err));
    }
    uint64_t end = frame->after * SW_PAGE - array->file_start, unused;
    if (end > array->file.end)
        SPILL_TRY(spill_scratch_reserve(&array->file, end - array->file.end, &unused, err));
    spill_account *account = array->pool->reservation.account;
    if (account)
        account->spilled += SW_PAGE;
    return spill_scratch_write(&array->file, end - SW_PAGE, frame->bytes, SW_PAGE, err);
}

static spill_status replace(sw_paged *array, sw_page_frame *frame, uint64_t page, spill_error *err)
{
    if (frame->is_dirty && is_live(array, frame))
        SPILL_TRY(write_out(array, frame, err));
    if (!frame->bytes &&
        !(frame->bytes = spill_alloc_pages(array->pool->job->budget, SW_PAGE, err)))
        return SPILL_NO_MEMORY;
    frame->after = page + 1;
    frame->is_dirty = false;
    bool is_stored = page * SW_PAGE < array->size && is_live(array, frame);
    return is_stored ? spill_scratch_read(&array->file, page * SW_PAGE - array->file_start,
                                          frame->bytes, SW_PAGE, err)
                     : SPILL_OK;
}

char *sw_page_in(sw_paged *array, uint64_t offset, bool writes)
{
    sw_page_pool *pool = array->pool;
    uint64_t page = offset / SW_PAGE;
    sw_page_frame *frame;
    do
        frame = &array->frames[page & (array->frame_count - 1)];
    while (pool->status == SPILL_OK && is_live(array, frame) && grow(array));
    if (pool->status != SPILL_OK ||
        !sw_pool_check(pool, replace(array, frame, page, &pool->error))) {
        frame->after = 0;
        return memset(pool->spare, 0, SW_PAGE);
    }
    frame->is_dirty = writes;
    return frame->bytes + offset % SW_PAGE;
}

void sw_paged_read(sw_paged *array, uint64_t offset, void *to, size_t size)
{
    for (size_t some; size; size -= some, offset += some) {
        some = spill_min(size, SW_PAGE - offset % SW_PAGE);
        to = mempcpy(to, sw_paged_at(array, offset, false), some);
    }
}

void sw_paged_append(sw_paged *array, const void *from, size_t size)
{
    for (size_t done = 0, some; done < size; done += some, array->size += some) {
        some = spill_min(size - done, SW_PAGE - array->size % SW_PAGE);
        char *to = sw_paged_at(array, array->size, true);
        if (from)
            memcpy(to, (const char *)from + done, some);
        else
            memset(to, 0, some);
    }
}

void sw_paged_forget(sw_paged *array, uint64_t offset)
{
    array->floor = spill_max(array->floor, offset);
    uint64_t dead = array->floor / SW_PAGE * SW_PAGE;
    if (!array->file.space)
        return;
    if (dead >= array->file_start + array->file.end) {
        spill_scratch_close(&array->file);
    } else if (dead >= array->file_floor + DISCARD_BYTES) {
        spill_scratch_discard(&array->file, array->file_floor - array->file_start,
                              dead - array->file_floor);
        array->file_floor = dead;
    }
}
