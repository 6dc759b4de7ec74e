/* column/arena.h: many small allocations that are freed together. One thread at a time. */
#ifndef SW_ARENA_H
#define SW_ARENA_H

#include "spill/budget.h"

/* Start with only `budget` set. */
typedef struct {
    spill_budget *budget;
    void *chunks;
    char *next;
    size_t remaining;
    struct sw_arena_cleanup *cleanups;
} sw_arena;

/* All of these return NULL, with `err` set, when memory is short. */

/* Unaligned and not cleared. */
char *sw_arena_bytes(sw_arena *arena, size_t size, spill_error *err);

/* Aligned and zeroed. */
void *sw_arena_array(sw_arena *arena, size_t count, size_t item_size, spill_error *err);

/* A terminated copy. */
char *sw_arena_text(sw_arena *arena, const char *text, size_t length, spill_error *err);

/* Adds a zeroed item to the array whose address is `array_at`, and returns it. The array must
 * have been built by this function alone, and may move. */
void *sw_arena_push(sw_arena *arena, void *array_at, size_t *count, size_t item_size,
                    spill_error *err);
#define SW_PUSH(arena, array, count, err) \
    sw_arena_push(arena, &(array), &(count), sizeof(__typeof__(*(array))), err)
#define SW_NEW(arena, type, count, err) ((type *)sw_arena_array(arena, count, sizeof(type), err))

/* Has `release(item)` called when the arena is cleared, or at once on failure. */
SPILL_NODISCARD spill_status sw_arena_own(sw_arena *arena, void *item, void (*release)(void *),
                                          spill_error *err);

/* The arena can be used again afterwards. */
void sw_arena_clear(sw_arena *arena);

#endif
