#include "spill/buffer.h"

#include <string.h>

spill_buffer *spill_buffer_create(spill_budget *budget, size_t size, spill_error *err)
{
    spill_buffer *buffer = spill_alloc(budget, sizeof *buffer + size + SPILL_PADDING, err);
    if (buffer) {
        atomic_init(&buffer->references, 1);
        buffer->size = size;
    }
    return buffer;
}

spill_buffer *spill_buffer_retain(spill_buffer *buffer)
{
    if (buffer)
        atomic_fetch_add_explicit(&buffer->references, 1, memory_order_relaxed);
    return buffer;
}

void spill_buffer_release(spill_buffer *buffer)
{
    if (buffer && atomic_fetch_sub(&buffer->references, 1) == 1)
        spill_free(buffer);
}

char *spill_bytes_room(spill_bytes *bytes, size_t more, spill_error *err)
{
    if (!bytes->buffer || bytes->size + more > bytes->buffer->size) {
        size_t capacity = bytes->size + spill_max(more, bytes->size / 2);
        spill_buffer *grown = spill_buffer_create(bytes->budget, capacity, err);
        if (!grown)
            return NULL;
        if (bytes->buffer)
            memcpy(grown->data, bytes->buffer->data, bytes->size);
        spill_buffer_release(bytes->buffer);
        bytes->buffer = grown;
    }
    return bytes->buffer->data + bytes->size;
}

spill_status spill_bytes_append(spill_bytes *bytes, const void *data, size_t size, spill_error *err)
{
    char *end = spill_bytes_room(bytes, size, err);
    if (!end)
        return SPILL_NO_MEMORY;
    memcpy(end, data, size);
    bytes->size += size;
    return SPILL_OK;
}
