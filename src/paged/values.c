#include "paged/values.h"

bool sw_paged_values_open(sw_paged_values *values, sw_page_pool *pool, int64_t first_row)
{
    *values = (sw_paged_values){.first_row = first_row, .end_row = first_row};
    if (!sw_paged_open(&values->numbers, pool) || !sw_paged_open(&values->offsets, pool) ||
        !sw_paged_open(&values->bytes, pool))
        return false;
    sw_append_word(&values->numbers, 0);
    sw_append_word(&values->offsets, 0);
    return pool->status == SPILL_OK;
}

void sw_paged_values_close(sw_paged_values *values)
{
    sw_paged_close(&values->numbers);
    sw_paged_close(&values->offsets);
    sw_paged_close(&values->bytes);
}

void sw_put_values(sw_paged_values *values, sw_extent numbers, sw_packer *out)
{
    sw_page_pool *pool = values->bytes.pool;
    if (numbers.start >= numbers.end || pool->status != SPILL_OK)
        return;
    SW_ASSERT(values->floor <= numbers.start && numbers.end <= values->count);
    int64_t start = sw_word_at(&values->offsets, numbers.start);
    size_t size = (size_t)(sw_word_at(&values->offsets, numbers.end) - start);
    char *to = pool->status == SPILL_OK ? sw_packer_room(out, size) : NULL;
    if (to) {
        sw_paged_read(&values->bytes, (uint64_t)start, to, size);
        out->bytes.size += size;
    }
    sw_pool_check(pool, to ? SPILL_OK
                        : out->is_too_long
                            ? spill_fail(&pool->error, SPILL_BAD_DATA, SW_LIST_TOO_LONG)
                            : SPILL_NO_MEMORY);
}

sw_text sw_read_values(sw_paged_values *values, sw_extent numbers, sw_packer *buffer)
{
    buffer->bytes.size = 0;
    sw_put_values(values, numbers, buffer);
    return sw_packed_from(buffer, values->bytes.pool->status == SPILL_OK ? 0 : buffer->bytes.size);
}

void sw_forget_rows(sw_paged_values *values, int64_t row)
{
    if ((uint64_t)(row - values->first_row) * sizeof(int64_t) <= values->numbers.floor)
        return;
    values->floor = sw_number_of_row(values, row);
    sw_paged_forget(&values->bytes, (uint64_t)sw_word_at(&values->offsets, values->floor));
    sw_paged_forget(&values->offsets, (uint64_t)values->floor * sizeof(int64_t));
    sw_paged_forget(&values->numbers, (uint64_t)(row - values->first_row) * sizeof(int64_t));
}
