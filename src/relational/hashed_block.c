#include "relational/hashed_block.h"

/* Partials pay if each key has this many of the block's rows, on average. */
enum { ROWS_PER_PARTIAL = 8 };

static spill_status allocate_items(sw_hashed_block *self, size_t count, spill_error *err)
{
    size_t partitions = (size_t)1 << self->layout->partition_bits;
    self->keys = spill_alloc(
        self->budget,
        count * sw_hashed_row_bytes(self->layout) + (partitions + 1) * sizeof *self->starts, err);
    if (!self->keys)
        return SPILL_NO_MEMORY;
    self->results = (int64_t *)(self->keys + count * self->layout->words);
    self->origins = (uint32_t *)(self->results + count);
    self->places = self->origins + count;
    self->starts = self->places + count;
    return SPILL_OK;
}

/* With both counts in registers, no row waits for the one before to store its count. */
static void order_in_two(sw_hashed_block *self, const uint64_t *restrict headers, uint32_t count)
{
    uint32_t *restrict places = self->places, *restrict origins = self->origins;
    uint32_t mask = self->layout->partition_bits, in_first = count;
    for (uint32_t i = 0; i < count; i++)
        in_first -= (uint32_t)(headers[i] >> 32) & mask;
    for (uint32_t i = 0, seconds = 0; i < count; i++) {
        uint32_t is_second = (uint32_t)(headers[i] >> 32) & mask, as_first = i - seconds;
        origins[places[i] = as_first ^ ((as_first ^ (in_first + seconds)) & -is_second)] = i;
        seconds += is_second;
    }
    self->starts[0] = 0;
    self->starts[1] = in_first;
    self->starts[1 + mask] = count;
}

/* A stable counting sort. */
static void order_by_partition(sw_hashed_block *self, const uint64_t *restrict headers,
                               uint32_t count)
{
    const sw_key_layout layout = *self->layout;
    if (layout.partition_bits <= 1) {
        order_in_two(self, headers, count);
        return;
    }
    size_t partitions = (size_t)1 << layout.partition_bits;
    uint32_t *restrict next = memset(self->starts, 0, (partitions + 1) * sizeof *next);
    uint32_t *restrict places = self->places, *restrict origins = self->origins;
    for (uint32_t i = 0; i < count; i++)
        places[i] = next[sw_partition_of(&layout, headers[i]) + 1]++;
    for (size_t p = 0; p < partitions; p++)
        next[p + 1] += next[p];
    for (uint32_t i = 0; i < count; i++)
        origins[places[i] += next[sw_partition_of(&layout, headers[i])]] = i;
}

static spill_status list_rows(sw_hashed_block *self, spill_error *err)
{
    spill_segment rows = {.block = self->block, .rows = self->block->rows};
    SPILL_TRY(allocate_items(self, rows.rows, err));
    uint64_t *headers = (uint64_t *)self->results;
    sw_hash_keys(self->layout, rows, headers);
    order_by_partition(self, headers, (uint32_t)rows.rows);
    for (size_t end = rows.rows; rows.from < end;
         rows.from += rows.rows) { /* Each stays in cache. */
        rows.rows = spill_min(end - rows.from, SW_KEY_BATCH);
        sw_store_keys(self->layout, rows, headers + rows.from, self->places + rows.from,
                      self->keys);
    }
    return SPILL_OK;
}

static spill_status list_partials(sw_hashed_block *self, spill_error *err)
{
    size_t count = self->partials.count, words = self->layout->words;
    SPILL_TRY(allocate_items(self, count, err));
    uint64_t *headers = (uint64_t *)self->results;
    for (size_t i = 0; i < count; i++)
        headers[i] = *sw_key_entry(&self->partials, i);
    order_by_partition(self, headers, (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        memcpy(self->keys + self->places[i] * words, sw_key_entry(&self->partials, i),
               words * sizeof *self->keys);
    return SPILL_OK;
}

/* `keys` has room for a batch. */
static spill_status reduce(sw_hashed_block *self, uint64_t *keys, spill_error *err)
{
    uint64_t headers[SW_KEY_BATCH], *payloads[SW_KEY_BATCH];
    uint32_t in_place[SW_KEY_BATCH], row_list[SW_KEY_BATCH];
    int64_t unused[SW_KEY_BATCH];
    for (uint32_t i = 0; i < SW_KEY_BATCH; i++)
        in_place[i] = i;
    sw_key_table *table = &self->partials;
    for (spill_segment rows = {.block = self->block}; rows.from < self->block->rows;
         rows.from += rows.rows) {
        rows.rows = spill_min(self->block->rows - rows.from, SW_KEY_BATCH);
        sw_hash_keys(self->layout, rows, headers);
        sw_store_keys(self->layout, rows, headers, in_place, keys);
        SPILL_TRY(sw_find_keys(table, keys, rows.rows, payloads, self->numbers + rows.from, err));
        self->has_partials =
            !table->is_full && table->count <= self->block->rows / ROWS_PER_PARTIAL;
        if (!self->has_partials)
            break;
        for (uint32_t i = 0; i < SW_KEY_BATCH; i++)
            row_list[i] = (uint32_t)rows.from + i;
        sw_key_batch batch = {.block = self->block,
                              .rows = row_list,
                              .count = rows.rows,
                              .payloads = payloads,
                              .numbers = self->numbers + rows.from,
                              .results = unused};
        self->options->visit(self->options->user, &batch);
    }
    return SPILL_OK;
}

static void drop_partials(sw_hashed_block *self)
{
    spill_free(self->numbers);
    self->numbers = NULL;
    sw_key_table_clear(&self->partials);
}

spill_status sw_hash_block(sw_hashed_block *self, spill_error *err)
{
    if (!self->has_partials)
        return list_rows(self, err);
    size_t rows = self->block->rows;
    sw_key_table_open(&self->partials, self->budget, self->layout, self->options->payload_words);
    self->partials.limit = rows * sw_hashed_row_bytes(self->layout);
    self->numbers = spill_alloc(self->budget, rows * sizeof *self->numbers, err);
    uint64_t *keys =
        self->numbers
            ? spill_alloc(self->budget,
                          spill_min(rows, SW_KEY_BATCH) * self->layout->words * sizeof *keys, err)
            : NULL;
    spill_status status = keys ? reduce(self, keys, err) : SPILL_NO_MEMORY;
    spill_free(keys);
    SPILL_TRY(status);
    if (self->has_partials)
        return list_partials(self, err);
    drop_partials(self);
    return list_rows(self, err);
}

spill_status sw_probe_block(const sw_hashed_block *self, size_t partition, sw_key_table *table,
                            uint64_t *most_rows, spill_error *err)
{
    uint64_t *payloads[SW_KEY_BATCH], *partials[SW_KEY_BATCH];
    uint32_t numbers[SW_KEY_BATCH];
    size_t words = self->layout->words;
    for (size_t at = self->starts[partition], end = self->starts[partition + 1]; at < end;
         at += SW_KEY_BATCH) {
        sw_key_batch batch = {.block = self->block,
                              .rows = self->has_partials ? NULL : self->origins + at,
                              .count = spill_min(end - at, SW_KEY_BATCH),
                              .partition = partition,
                              .payloads = payloads,
                              .numbers = numbers,
                              .partials = self->has_partials ? partials : NULL,
                              .results = self->results + at};
        SPILL_TRY(
            sw_find_keys(table, self->keys + at * words, batch.count, payloads, numbers, err));
        for (size_t i = 0; self->has_partials && i < batch.count; i++)
            partials[i] = sw_key_entry(&self->partials, self->origins[at + i]) + words;
        *most_rows = spill_max(*most_rows, self->options->visit(self->options->user, &batch));
    }
    return SPILL_OK;
}

/* Gives each row its item's result. */
static void spread_results(const sw_hashed_block *self, int64_t *restrict values)
{
    int64_t *restrict results = self->results;
    const uint32_t *restrict places = self->places, *restrict numbers = self->numbers;
    size_t rows = self->block->rows;
    if (!self->has_partials) {
        for (size_t row = 0; row < rows; row++)
            values[row] = results[places[row]];
        return;
    }
    bool keeps_first = self->options->keeps_first;
    for (size_t row = 0; row < rows; row++) {
        int64_t *result = &results[places[numbers[row]]];
        values[row] = *result;
        if (keeps_first && *result >= 0)
            *result = SW_ROW_DROPPED;
    }
}

/* Flags the values outside the range, and returns how many those are. */
SPILL_VECTORIZED static size_t flag_outside(const int64_t *restrict values, size_t count,
                                            int64_t least, int64_t most, uint8_t *restrict flags)
{
    size_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside += flags[i] = (values[i] < least) | (values[i] > most);
    return outside;
}

SPILL_VECTORIZED static int64_t least_of(const int64_t *values, size_t count)
{
    int64_t least = 0;
    for (size_t i = 0; i < count; i++)
        least = values[i] < least ? values[i] : least;
    return least;
}

/* Replaces the block with its rows whose value lies from `least` to `most`, or NULL if none does.
 */
static spill_status keep_between(spill_budget *budget, const int64_t *restrict values,
                                 int64_t least, int64_t most, spill_block **block, spill_error *err)
{
    spill_block *all = *block;
    size_t rows = all->rows;
    *block = NULL;
    uint8_t *restrict flags = spill_alloc(budget, rows, err);
    spill_status status = flags ? SPILL_OK : SPILL_NO_MEMORY;
    if (flags && flag_outside(values, rows, least, most, flags) < rows)
        status = spill_block_without(budget, all, flags, block, err);
    spill_free(flags);
    spill_block_release(all);
    return status;
}

static spill_status divide(sw_hashed_block *self, const spill_vector *values, spill_error *err)
{
    const sw_lookup_options *options = self->options;
    const spill_block *block = self->block;
    size_t columns = options->kept ? options->kept_count : block->columns;
    spill_block *kept = self->outcome.kept =
        spill_block_create(self->budget, block->rows, columns + options->adds_values, err);
    if (!kept)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < columns; c++)
        kept->vectors[c] =
            spill_vector_share(&block->vectors[options->kept ? options->kept[c] : c]);
    if (options->adds_values)
        kept->vectors[columns] = spill_vector_share(values);
    int64_t least = least_of(values->ints, block->rows);
    if (least < 0)
        SPILL_TRY(keep_between(self->budget, values->ints, 0, INT64_MAX, &self->outcome.kept, err));
    if (least != SW_ROW_LEFT_OVER)
        return SPILL_OK;
    self->outcome.left_over = spill_block_retain(self->block);
    return keep_between(self->budget, values->ints, SW_ROW_LEFT_OVER, SW_ROW_LEFT_OVER,
                        &self->outcome.left_over, err);
}

spill_status sw_divide_block(sw_hashed_block *self, spill_error *err)
{
    spill_vector values;
    self->outcome.rows = self->block->rows;
    SPILL_TRY(
        spill_vector_create(self->budget, SPILL_INT64, self->block->rows, false, &values, err));
    spread_results(self, values.ints);
    spill_status status = divide(self, &values, err);
    spill_vector_release(&values);
    sw_hashed_block_clear(self);
    return status;
}

void sw_hashed_block_clear(sw_hashed_block *self)
{
    drop_partials(self);
    spill_free(self->keys);
    spill_block_release(self->block);
    self->keys = NULL;
    self->block = NULL;
}
