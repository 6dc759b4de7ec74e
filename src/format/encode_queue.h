/* format/encode_queue.h: the parts of an output that workers are encoding. They are written in the
 * order in which they were submitted. Only the driver calls. */
#ifndef SW_ENCODE_QUEUE_H
#define SW_ENCODE_QUEUE_H

#include "format/format.h"

/* The first member of a writer's own part. Its task sets `status` and `err`. */
typedef struct {
    spill_task task;
    size_t input_bytes;
    spill_status status;
    spill_error err;
} sw_encoded_part;

/* Set the members up to `release`, and zero the rest. */
typedef struct {
    spill_pool *pool;
    void *parts; /* A ring, which is borrowed. */
    size_t part_size, capacity;
    size_t most_bytes; /* Of input in flight, unless one part has more. */
    spill_status (*write)(sw_encoded_part *part, spill_error *err);
    void (*release)(sw_encoded_part *part); /* Whether or not its task has run. */

    size_t head, tail, input_bytes; /* Of the parts in flight. */
} sw_encode_queue;

/* Writes the oldest parts that are done, and waits for more until one of `input_bytes` fits. */
SPILL_NODISCARD spill_status sw_encode_queue_make_room(sw_encode_queue *queue, size_t input_bytes,
                                                       spill_error *err);

/* Copies the part, for which there must be room, and starts its task. */
void sw_encode_queue_submit(sw_encode_queue *queue, const sw_encoded_part *part);

/* Writes all the parts. */
SPILL_NODISCARD spill_status sw_encode_queue_drain(sw_encode_queue *queue, spill_error *err);

/* Drops what is not yet written. */
void sw_encode_queue_close(sw_encode_queue *queue);
#endif
