#include "column/arena.h"

#include <string.h>

enum { ALIGNMENT = 16 };
enum {
    CHUNK_BYTES = 16 * 1024 - 128
}; /* With the link and the allocator's header, within 16 KiB. */
_Static_assert(CHUNK_BYTES % ALIGNMENT == 0, "chunks must end on an aligned address");

/* Chunks are linked through their first bytes. */
static char *add_chunk(sw_arena *arena, size_t size, spill_error *err)
{
    void **chunk = spill_alloc(arena->budget, ALIGNMENT + size, err);
    if (!chunk)
        return NULL;
    *chunk = arena->chunks;
    arena->chunks = chunk;
    return (char *)chunk + ALIGNMENT;
}

char *sw_arena_bytes(sw_arena *arena, size_t size, spill_error *err)
{
    if (size > CHUNK_BYTES / 4)
        return add_chunk(arena, size, err);
    if (!arena->next || size > arena->remaining) {
        arena->next = add_chunk(arena, CHUNK_BYTES, err);
        if (!arena->next)
            return NULL;
        arena->remaining = CHUNK_BYTES;
    }
    arena->next += size;
    arena->remaining -= size;
    return arena->next - size;
}

void *sw_arena_array(sw_arena *arena, size_t count, size_t item_size, spill_error *err)
{
    size_t padding = arena->remaining % ALIGNMENT; /* Chunks end on an aligned address. */
    if (arena->next) {
        arena->next += padding;
        arena->remaining -= padding;
    }
    char *array = sw_arena_bytes(arena, count * item_size, err);
    return array ? memset(array, 0, count * item_size) : NULL;
}

char *sw_arena_text(sw_arena *arena, const char *text, size_t length, spill_error *err)
{
    char *copy = sw_arena_bytes(arena, length + 1, err);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

void *sw_arena_push(sw_arena *arena, void *array_at, size_t *count, size_t item_size,
                    spill_error *err)
{
    char *array;
    memcpy(&array, array_at, sizeof array);
    if ((*count & (*count - 1)) == 0) { /* The capacity is the next power of two. */
        char *grown = sw_arena_array(arena, spill_max(2 * *count, 1), item_size, err);
        if (!grown)
            return NULL;
        if (*count)
            memcpy(grown, array, *count * item_size);
        array = grown;
        memcpy(array_at, &array, sizeof array);
    }
    return array + (*count)++ * item_size;
}

typedef struct sw_arena_cleanup {
    struct sw_arena_cleanup *next;
    void (*release)(void *);
    void *item;
} cleanup;

spill_status sw_arena_own(sw_arena *arena, void *item, void (*release)(void *), spill_error *err)
{
    cleanup *added = SW_NEW(arena, cleanup, 1, err);
    if (!added) {
        release(item);
        return SPILL_NO_MEMORY;
    }
    *added = (cleanup){.next = arena->cleanups, .release = release, .item = item};
    arena->cleanups = added;
    return SPILL_OK;
}

void sw_arena_clear(sw_arena *arena)
{
    for (const cleanup *c = arena->cleanups; c; c = c->next)
        c->release(c->item);
    while (arena->chunks) {
        void **chunk = arena->chunks;
        arena->chunks = *chunk;
        spill_free(chunk);
    }
    *arena = (sw_arena){.budget = arena->budget};
}
