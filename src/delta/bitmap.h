/* delta/bitmap.h: a serialized Roaring bitmap of row numbers, read where it lies.
 * CRoaring 0.2 would copy it into memory outside the budget, and trusts what it is given. */
#ifndef SW_DELTA_BITMAP_H
#define SW_DELTA_BITMAP_H

#include "column/arena.h"
#include "column/parse.h"

/* The rows that share all but their lowest 16 bits. */
typedef struct {
    uint64_t first_row;
    const char *data;
    uint32_t count; /* Of an array's values, or of the runs. */
    enum { DL_ARRAY, DL_BITS, DL_RUNS } kind;
} dl_container;

typedef struct {
    dl_container *containers; /* They ascend. */
    size_t count;
    uint64_t rows; /* That are set. */
} dl_bitmap;

/* The bitmap borrows the bytes. SPILL_BAD_DATA, with no message, if they are not a valid one. */
SPILL_NODISCARD spill_status dl_parse_bitmap(sw_arena *arena, sw_text bytes, dl_bitmap *out,
                                             spill_error *err);

/* Sets the flag of each row from `first` on that the bitmap holds, and leaves the other flags.
 * Returns whether it has set any. */
bool dl_mark_rows(const dl_bitmap *bitmap, uint64_t first, size_t count, uint8_t *flags);

#endif
