#include "paged/value_table.h"

#include "spill/hash.h"

enum { LEAST_SLOTS = SW_PAGE / sizeof(sw_value_entry) };

bool sw_value_table_open(sw_value_table *table, sw_paged_values *values)
{
    sw_page_pool *pool = values->bytes.pool;
    *table =
        (sw_value_table){.values = values, .buffer = sw_packer_of(pool->job->budget, &pool->error)};
    return sw_paged_open(&table->slots, pool);
}

void sw_value_table_close(sw_value_table *table)
{
    sw_paged_close(&table->slots);
    spill_buffer_release(table->buffer.bytes.buffer);
}

static uint64_t start_of(const sw_value_table *table)
{
    return table->slots.size - table->capacity * sizeof(sw_value_entry);
}

static sw_value_entry *slot_at(sw_value_table *table, uint64_t start, size_t slot, bool writes)
{
    return (sw_value_entry *)(void *)sw_paged_at(&table->slots,
                                                 start + slot * sizeof(sw_value_entry), writes);
}

/* By the hash's top bits, so that a new table is filled from front to back. */
static size_t first_slot(const sw_value_table *table, uint64_t hash)
{
    return (size_t)((spill_uint128)hash * table->capacity >> 64);
}

/* Moves the entries that still count to a new table after the old one. */
static void rebuild(sw_value_table *table, int64_t floor)
{
    uint64_t old = start_of(table);
    size_t old_capacity = table->capacity;
    table->filled = 0;
    for (size_t slot = 0; slot < old_capacity; slot++) {
        const sw_value_entry *entry = slot_at(table, old, slot, false);
        table->filled += entry->hash && entry->number >= floor;
    }
    table->capacity = spill_round_up(4 * table->filled + 1, LEAST_SLOTS);
    sw_paged_append(&table->slots, NULL, table->capacity * sizeof(sw_value_entry));
    for (size_t from = 0; from < old_capacity; from++) {
        sw_value_entry entry = *slot_at(table, old, from, false);
        if (!entry.hash || entry.number < floor)
            continue;
        size_t slot = first_slot(table, entry.hash);
        while (slot_at(table, start_of(table), slot, false)->hash)
            slot = (slot + 1) % table->capacity;
        *slot_at(table, start_of(table), slot, true) = entry;
    }
    sw_paged_forget(&table->slots, start_of(table));
}

sw_value_entry *sw_find_value(sw_value_table *table, sw_text item, int64_t floor)
{
    if (2 * table->filled >= table->capacity)
        rebuild(table, floor);
    uint64_t hash = XXH3_64bits(item.at, sw_text_length(item)) | 1, start = start_of(table);
    size_t stale = SIZE_MAX; /* A slot with this hash that no longer counts. It is used again, so
                                that such do not pile up. */
    for (size_t slot = first_slot(table, hash);; slot = slot + 1 < table->capacity ? slot + 1 : 0) {
        sw_value_entry entry = *slot_at(table, start, slot, false);
        if (entry.hash == hash && entry.number < floor)
            stale = spill_min(stale, slot);
        bool is_free = !entry.hash || table->slots.pool->status != SPILL_OK;
        if (!is_free &&
            (entry.hash != hash || entry.number < floor ||
             !sw_text_equal(sw_read_value(table->values, entry.number, &table->buffer), item)))
            continue;
        sw_value_entry *found =
            slot_at(table, start, is_free && stale != SIZE_MAX ? stale : slot, true);
        table->filled += is_free && stale == SIZE_MAX;
        if (is_free)
            *found = (sw_value_entry){.hash = hash, .number = -1};
        return found;
    }
}
