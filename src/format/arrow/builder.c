#include "format/arrow/builder.h"

#include "spill/buffer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ar_allocator memory;
    const void *buffers[AR_MOST_BUFFERS];
    size_t sizes[AR_MOST_BUFFERS], capacities[AR_MOST_BUFFERS];
    struct ArrowArray children[]; /* Then a pointer to each. */
} owned_buffers;

void *ar_allocate(ar_allocator memory, size_t size)
{
    return memory.budget ? spill_zalloc(memory.budget, size, memory.err) : calloc(1, size);
}

static void *reallocate(ar_allocator memory, void *old, size_t used, size_t capacity)
{
    if (!memory.budget)
        return realloc(old, capacity);
    void *moved = spill_alloc(memory.budget, capacity, memory.err);
    if (moved && old) {
        memcpy(moved, old, used);
        spill_free(old);
    }
    return moved;
}

static void release(struct ArrowArray *array)
{
    owned_buffers *held = array->private_data;
    for (struct ArrowArray *child = held->children; child < held->children + array->n_children;
         child++)
        if (child->release)
            child->release(child);
    void (*give_back)(void *) = held->memory.budget ? spill_free : free;
    for (size_t i = 0; i < AR_MOST_BUFFERS; i++)
        give_back((void *)held->buffers[i]);
    give_back(held);
    array->release = NULL;
}

bool ar_array_init(ar_allocator memory, struct ArrowArray *array, size_t buffers, size_t children)
{
    *array = (struct ArrowArray){0};
    owned_buffers *held =
        ar_allocate(memory, sizeof *held + children * (sizeof *array + sizeof(void *)));
    if (!held)
        return false;
    held->memory = memory;
    struct ArrowArray **pointers = (struct ArrowArray **)(held->children + children);
    for (size_t i = 0; i < children; i++)
        pointers[i] = &held->children[i];
    *array = (struct ArrowArray){.n_buffers = (int64_t)buffers,
                                 .n_children = (int64_t)children,
                                 .buffers = held->buffers,
                                 .children = pointers,
                                 .release = release,
                                 .private_data = held};
    /* Some readers refuse a missing buffer, even an empty one. */
    for (size_t i = 1; i < buffers; i++)
        if (!ar_extend(array, i, 0)) {
            release(array);
            return false;
        }
    return true;
}

void *ar_extend(struct ArrowArray *array, size_t buffer, size_t bytes)
{
    owned_buffers *held = array->private_data;
    SW_ASSERT(buffer < (size_t)array->n_buffers);
    size_t size = held->sizes[buffer], needed = size + bytes + SPILL_PADDING;
    if (needed > held->capacities[buffer]) {
        size_t capacity = spill_max(needed, 2 * held->capacities[buffer]);
        void *moved = reallocate(held->memory, (void *)held->buffers[buffer], size, capacity);
        if (!moved)
            return NULL;
        held->buffers[buffer] = moved;
        held->capacities[buffer] = capacity;
    }
    held->sizes[buffer] += bytes;
    return (char *)held->buffers[buffer] + size;
}

size_t ar_buffer_size(const struct ArrowArray *array, size_t buffer)
{
    return ((const owned_buffers *)array->private_data)->sizes[buffer];
}

size_t ar_array_footprint(const struct ArrowArray *array)
{
    if (!array->release)
        return 0;
    const owned_buffers *held = array->private_data;
    size_t bytes = sizeof *held + sizeof *array;
    for (size_t i = 0; i < AR_MOST_BUFFERS; i++)
        bytes += held->capacities[i];
    for (int64_t i = 0; i < array->n_children; i++)
        bytes += ar_array_footprint(array->children[i]);
    return bytes;
}

/* Bits that no row has taken yet are all `set`, so only the exceptions are written. */
bool ar_add_bits(struct ArrowArray *array, size_t buffer, bool set, const uint8_t *flags,
                 size_t count)
{
    size_t first = (size_t)array->length;
    size_t more = (first + count + 7) / 8 - ar_buffer_size(array, buffer);
    void *added = ar_extend(array, buffer, more);
    if (!added)
        return false;
    memset(added, set ? 0xFF : 0, more);
    uint8_t *bits = (uint8_t *)array->buffers[buffer];
    for (size_t i = 0; flags && i < count; i++)
        bits[(first + i) / 8] ^= (uint8_t)(flags[i] << (first + i) % 8);
    return true;
}

bool ar_end_rows(struct ArrowArray *array, const uint8_t *nulls, size_t count)
{
    for (size_t i = 0; nulls && i < count; i++)
        array->null_count += nulls[i];
    bool is_added = !array->null_count || ar_add_bits(array, 0, true, nulls, count);
    array->length += (int64_t)count;
    return is_added;
}
