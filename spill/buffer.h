/* spill/buffer.h: bytes that several owners share, and bytes that grow. */
#ifndef SPILL_BUFFER_H
#define SPILL_BUFFER_H

#include "spill/budget.h"

/* Kernels may load or store this many bytes past the end of a buffer's data. */
enum { SPILL_PADDING = 64 };

/* Reference-counted; any thread may retain or release it. */
typedef struct {
    atomic_size_t references;
    size_t size;
    _Alignas(16) char data[];
} spill_buffer;

/* NULL with `err` set when memory is short. */
spill_buffer *spill_buffer_create(spill_budget *budget, size_t size, spill_error *err);

/* Both accept NULL. */
spill_buffer *spill_buffer_retain(spill_buffer *buffer);
void spill_buffer_release(spill_buffer *buffer);

/* Bytes being appended to. Start with only `budget` set; release `buffer` when done. */
typedef struct {
    spill_budget *budget;
    spill_buffer *buffer;
    size_t size;
} spill_bytes;

/* Makes room for `more` bytes and returns the end of those present. The caller adds what it
 * writes to `size`. NULL with `err` set when memory is short. */
char *spill_bytes_room(spill_bytes *bytes, size_t more, spill_error *err);

SPILL_NODISCARD spill_status spill_bytes_append(spill_bytes *bytes, const void *data, size_t size,
                                                spill_error *err);

#endif
