/* format/arrow/builder.h: arrays that are ours until they are handed over.
 * Functions return false or NULL if memory is short. */
#ifndef SW_ARROW_BUILDER_H
#define SW_ARROW_BUILDER_H

#include "spill/budget.h"

#include <spillway.h>

enum { AR_MOST_BUFFERS = 4 };

/* Zeroed, it is malloc, for what a caller takes and may keep beyond the budget's life. */
typedef struct {
    spill_budget *budget;
    spill_error *err; /* Gets the budget's refusals, so it must last while an array grows. */
} ar_allocator;

/* The memory is zeroed. */
void *ar_allocate(ar_allocator memory, size_t size);

/* The children start released. After a failure so is the array. */
bool ar_array_init(ar_allocator memory, struct ArrowArray *array, size_t buffers, size_t children);

/* Lengthens a buffer, and returns the new bytes, which are unset. SPILL_PADDING more may be
 * written after them. */
void *ar_extend(struct ArrowArray *array, size_t buffer, size_t bytes);
size_t ar_buffer_size(const struct ArrowArray *array, size_t buffer);

/* What an array and its children take. Accepts one that is released. */
size_t ar_array_footprint(const struct ArrowArray *array);

/* Adds a bit to a buffer for each of the next `count` rows: `set`, or the opposite where the row's
 * flag is 1. `flags` may be NULL. */
bool ar_add_bits(struct ArrowArray *array, size_t buffer, bool set, const uint8_t *flags,
                 size_t count);

/* Ends rows whose values were added: notes those that are NULL, and adds them to the length. */
bool ar_end_rows(struct ArrowArray *array, const uint8_t *nulls, size_t count);

#endif
