/* The partition store alone: 160 MB of rows go through a budget of 16 MiB, and come back. */
#include <spill/store.h>
#include <stdio.h>

enum { ROWS = 20000000, BLOCK_ROWS = 10000 };

static int64_t value_at(uint64_t position)
{
    return (int64_t)(position * position % 1000003);
}

static spill_status append_block(spill_budget *budget, spill_store *store, spill_error *err)
{
    spill_block *block = spill_block_create(budget, BLOCK_ROWS, 1, err);
    if (!block)
        return SPILL_NO_MEMORY;
    spill_status status =
        spill_vector_create(budget, SPILL_INT64, BLOCK_ROWS, false, block->vectors, err);
    for (size_t row = 0; status == SPILL_OK && row < BLOCK_ROWS; row++)
        block->vectors[0].ints[row] = value_at(spill_store_end(store) + row);
    if (status == SPILL_OK)
        status = spill_store_append(store, block, err);
    spill_block_release(block);
    return status;
}

static spill_status round_trip(spill_context *context, spill_store *store, spill_error *err)
{
    spill_cursor *cursor;
    SPILL_TRY(spill_cursor_open(store, (size_t[]){0}, 1, &cursor, err));
    while (spill_store_end(store) < ROWS)
        SPILL_TRY(append_block(context->budget, store, err));
    long long same = 0;
    while (spill_cursor_mark(cursor) < ROWS) {
        spill_block *block;
        uint64_t first;
        SPILL_TRY(spill_cursor_read(cursor, spill_cursor_mark(cursor), &block, &first, err));
        for (size_t row = 0; row < block->rows; row++)
            same += block->vectors[0].ints[row] == value_at(first + row);
        spill_block_release(block);
    }
    printf("%lld rows came back; %s went to disk\n", same,
           spill_describe_size(spill_disk_statistics(context->disk)->bytes_written).text);
    return SPILL_OK;
}

int main(void)
{
    spill_error err;
    spill_budget *budget = NULL;
    spill_context *context = NULL;
    spill_store *store = NULL;
    spill_store_options options = {
        .columns = 1, .memory = 8 * SPILL_MIB, .buffer_bytes = 256 * SPILL_KIB};
    bool failed = spill_budget_create(16 * SPILL_MIB, NULL, &budget, &err) ||
                  spill_context_create(budget, &(spill_options){.threads = 2}, &context, &err) ||
                  spill_store_create(context, &options, &store, &err) ||
                  round_trip(context, store, &err);
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    spill_store_destroy(store);
    spill_context_destroy(context);
    spill_budget_destroy(budget);
    return failed;
}
