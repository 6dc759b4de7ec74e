/* paged/values.h: a column's values in paged arrays, each as an item of column/packed.h. So a range
 * of them is a list already. Values that are not NULL are *numbered* from 0, and NULLs are not
 * stored: a run of them costs nothing to pass. */
#ifndef SW_PAGED_VALUES_H
#define SW_PAGED_VALUES_H

#include "column/packed.h"
#include "paged/array.h"

#define SW_LIST_TOO_LONG "a list would take more than 2 GiB; collect fewer or shorter values"

typedef struct {
    int64_t start, end;
} sw_extent;

/* Close it even after a failure. */
typedef struct {
    sw_paged numbers; /* For each row, and after the last: how many values come before it. */
    sw_paged offsets; /* For each value, and after the last: where its bytes begin. */
    sw_paged bytes;
    int64_t first_row, end_row, count;
    int64_t floor; /* The values before this number are forgotten. */
} sw_paged_values;

bool sw_paged_values_open(sw_paged_values *values, sw_page_pool *pool, int64_t first_row);
void sw_paged_values_close(sw_paged_values *values);

/* An empty item is a row without a value. */
SPILL_INLINE void sw_append_row(sw_paged_values *values, sw_text item)
{
    if (item.at != item.end) {
        sw_paged_append(&values->bytes, item.at, sw_text_length(item));
        sw_append_word(&values->offsets, (int64_t)values->bytes.size);
        values->count++;
    }
    sw_append_word(&values->numbers, values->count);
    values->end_row++;
}

/* The number of the row's value, or of the next that there is. */
SPILL_INLINE int64_t sw_number_of_row(sw_paged_values *values, int64_t row)
{
    SW_ASSERT(row <= values->end_row);
    return sw_word_at(&values->numbers, row - values->first_row);
}

/* Appends the items with these numbers. The packer's failure is the pool's too. */
void sw_put_values(sw_paged_values *values, sw_extent numbers, sw_packer *out);

/* Those items alone in the packer; empty after a failure. */
sw_text sw_read_values(sw_paged_values *values, sw_extent numbers, sw_packer *buffer);

static inline sw_text sw_read_value(sw_paged_values *values, int64_t number, sw_packer *buffer)
{
    return sw_read_values(values, (sw_extent){number, number + 1}, buffer);
}

/* Promises that no earlier row will be read. */
void sw_forget_rows(sw_paged_values *values, int64_t row);

#endif
