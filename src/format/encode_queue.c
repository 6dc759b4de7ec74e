#include "format/encode_queue.h"

#include <string.h>

static sw_encoded_part *part_at(const sw_encode_queue *q, size_t index)
{
    return (sw_encoded_part *)(void *)((char *)q->parts + index % q->capacity * q->part_size);
}

static void drop_oldest(sw_encode_queue *q)
{
    sw_encoded_part *oldest = part_at(q, q->head++);
    q->input_bytes -= oldest->input_bytes;
    q->release(oldest);
}

static spill_status write_oldest(sw_encode_queue *q, spill_error *err)
{
    sw_encoded_part *oldest = part_at(q, q->head);
    spill_pool_wait(q->pool, &oldest->task);
    if (oldest->status != SPILL_OK) {
        *err = oldest->err;
        return oldest->status;
    }
    SPILL_TRY(q->write(oldest, err));
    drop_oldest(q);
    return SPILL_OK;
}

spill_status sw_encode_queue_make_room(sw_encode_queue *q, size_t input_bytes, spill_error *err)
{
    while (q->head < q->tail &&
           (q->tail - q->head == q->capacity || q->input_bytes + input_bytes > q->most_bytes ||
            spill_task_is_done(&part_at(q, q->head)->task)))
        SPILL_TRY(write_oldest(q, err));
    return SPILL_OK;
}

void sw_encode_queue_submit(sw_encode_queue *q, const sw_encoded_part *part)
{
    SW_ASSERT(q->tail - q->head < q->capacity);
    sw_encoded_part *next = memcpy(part_at(q, q->tail++), part, q->part_size);
    q->input_bytes += next->input_bytes;
    spill_pool_submit(q->pool, &next->task);
}

spill_status sw_encode_queue_drain(sw_encode_queue *q, spill_error *err)
{
    while (q->head < q->tail)
        SPILL_TRY(write_oldest(q, err));
    return SPILL_OK;
}

void sw_encode_queue_close(sw_encode_queue *q)
{
    while (q->head < q->tail) {
        spill_pool_abandon(q->pool, &part_at(q, q->head)->task);
        drop_oldest(q);
    }
}
