/* Open addressing with linear probing. A batch goes through in three passes, so that the cache
 * misses of each overlap: fetch the slots, fetch the entries whose hashes match, compare the keys.
 */
#include "relational/key_table.h"

#include "spill/string_dictionary.h"

enum {
    FIRST_CHUNK_BITS = 4,
    FIRST_SLOT_BITS = 6,
    MOST_SLOT_BITS = 31,

    /* The estimate of the number of keys holds only while at most one row in this many repeats. */
    REPEAT_PARTS = 8,

    /* A range is indexed once this many keys have shown it, if it seems to have a key for one value
     * in SPARSE_PARTS. It is not if there seem to be WIDER_TIMES more keys than values, since most
     * would fall outside it. */
    TELLING_KEYS = 1000,
    SPARSE_PARTS = 8,
    WIDER_TIMES = 4,
};

void sw_key_table_open(sw_key_table *table, spill_budget *budget, const sw_key_layout *layout,
                       size_t payload_words)
{
    *table = (sw_key_table){.layout = layout,
                            .payload_words = payload_words,
                            .strings.budget = budget,
                            .least = INT64_MAX,
                            .greatest = INT64_MIN};
}

void sw_key_table_clear(sw_key_table *table)
{
    spill_free(table->slots);
    for (size_t i = 0; i < SW_KEY_CHUNKS; i++)
        spill_free(table->chunks[i]);
    spill_free(table->indexed);
    sw_arena_clear(&table->strings);
    sw_key_table_open(table, table->strings.budget, table->layout, table->payload_words);
    table->is_full = true;
}

static size_t entry_words(const sw_key_table *t)
{
    return t->layout->words + t->payload_words;
}

/* With 16 added, the numbers in chunk 0 have 5 bits, those in chunk 1 have 6, and so on. */
SPILL_INLINE uint64_t *entry_at(const sw_key_table *t, size_t number, size_t stride)
{
    number += 1 << FIRST_CHUNK_BITS;
    unsigned top = 63 - (unsigned)__builtin_clzll(number);
    return t->chunks[top - FIRST_CHUNK_BITS] + (number ^ (size_t)1 << top) * stride;
}

uint64_t *sw_key_entry(const sw_key_table *table, size_t number)
{
    SW_ASSERT(number < table->count);
    return entry_at(table, number, entry_words(table));
}

static size_t slot_count(const sw_key_table *t)
{
    return t->slots ? (size_t)1 << t->slot_bits : 0;
}

size_t sw_key_table_demand(const sw_key_table *t, size_t keys)
{
    if (t->is_full)
        return t->bytes;
    size_t room = t->entry_room, slots = spill_max(slot_count(t), 1 << FIRST_SLOT_BITS);
    while (room < t->count + keys)
        room += room + (1 << FIRST_CHUNK_BITS);
    while (slots / 2 < t->count + keys)
        slots *= 2;
    size_t slot_words = slots > slot_count(t) ? slots + slots / 2 - slot_count(t) : 0;
    return t->bytes + ((room - t->entry_room) * entry_words(t) + slot_words) * sizeof(uint64_t);
}

static size_t spare_bytes(const sw_key_table *t)
{
    return t->limit - spill_min(t->bytes, t->limit);
}

/* Doubles the slots, if the old and the new fit the limit together. */
static spill_status add_slots(sw_key_table *t, spill_error *err)
{
    unsigned bits = t->slots ? t->slot_bits + 1 : FIRST_SLOT_BITS;
    size_t count = (size_t)1 << bits;
    if (bits > MOST_SLOT_BITS || count * sizeof *t->slots > spare_bytes(t))
        return SPILL_OK;
    uint64_t *slots = spill_zalloc(t->strings.budget, count * sizeof *slots, err);
    if (!slots)
        return SPILL_NO_MEMORY;
    for (size_t i = 0, old_count = slot_count(t); i < old_count; i++) {
        if (!t->slots[i])
            continue;
        size_t slot = t->slots[i] >> (64 - bits);
        while (slots[slot])
            slot = (slot + 1) & (count - 1);
        slots[slot] = t->slots[i];
    }
    t->bytes += (count - slot_count(t)) * sizeof *slots;
    spill_free(t->slots);
    t->slots = slots;
    t->slot_bits = bits;
    return SPILL_OK;
}

/* A chunk that is cut short by the limit is the last. */
static spill_status add_chunk(sw_key_table *t, spill_error *err)
{
    size_t entry_bytes = entry_words(t) * sizeof(uint64_t),
           whole = t->entry_room + (1 << FIRST_CHUNK_BITS);
    size_t entries = spill_min(whole, spare_bytes(t) / entry_bytes);
    if (!entries || whole & (whole - 1))
        return SPILL_OK;
    uint64_t **chunk = &t->chunks[__builtin_ctzll(whole) - FIRST_CHUNK_BITS];
    if (!(*chunk = spill_alloc(t->strings.budget, entries * entry_bytes, err)))
        return SPILL_NO_MEMORY;
    t->entry_room += entries;
    t->bytes += entries * entry_bytes;
    return SPILL_OK;
}

/* Slots double at half full. If they cannot, they take keys until three quarters are. */
static spill_status make_room(sw_key_table *t, spill_error *err)
{
    if (t->count >= slot_count(t) / 2)
        SPILL_TRY(add_slots(t, err));
    if (t->count == t->entry_room && t->count < slot_count(t) / 4 * 3)
        SPILL_TRY(add_chunk(t, err));
    t->is_full = t->count >= spill_min(slot_count(t) / 4 * 3, t->entry_room);
    return SPILL_OK;
}

static spill_status keep_strings(sw_key_table *t, uint64_t *entry, spill_error *err)
{
    const spill_string_dictionary *dictionary = spill_budget_string_dictionary(t->strings.budget);
    for (uint64_t words = t->layout->string_words; words && !t->is_full; words &= words - 1) {
        spill_string *string = (void *)&entry[1 + __builtin_ctzll(words)];
        if (!spill_lies_in_heap(dictionary, string) ||
            (t->is_full = string->length > spare_bytes(t)))
            continue;
        char *copy = sw_arena_bytes(&t->strings, string->length, err);
        if (!copy)
            return SPILL_NO_MEMORY;
        spill_copy_long(copy, string->pointer, string->length);
        string->pointer = copy;
        t->bytes += string->length;
    }
    return SPILL_OK;
}

/* Adds a key that is not there, unless the table turns out to be full. */
SPILL_INLINE spill_status add(sw_key_table *t, const uint64_t *key, size_t words, spill_error *err)
{
    if (t->count >= spill_min(slot_count(t) / 2, t->entry_room))
        SPILL_TRY(make_room(t, err));
    if (t->is_full)
        return SPILL_OK;
    uint64_t *entry = entry_at(t, t->count, words + t->payload_words);
    memset(mempcpy(entry, key, words * sizeof *key), 0, t->payload_words * sizeof *entry);
    if (words > 2)
        SPILL_TRY(keep_strings(t, entry, err));
    if (t->is_full)
        return SPILL_OK;
    if (words == 2 && !(uint32_t)*key) {
        t->least = (int64_t)key[1] < t->least ? (int64_t)key[1] : t->least;
        t->greatest = (int64_t)key[1] > t->greatest ? (int64_t)key[1] : t->greatest;
    }
    SW_ASSERT(t->slots);

    size_t slot = *key >> (64 - t->slot_bits);
    while (t->slots[slot])
        slot = (slot + 1) & (slot_count(t) - 1);
    t->slots[slot] = (*key >> 32 << 32) | ++t->count;
    return SPILL_OK;
}

static bool has_equal_strings(const sw_key_layout *layout, const uint64_t *entry,
                              const uint64_t *key)
{
    if (*entry != *key)
        return false;
    for (size_t w = 1; w < layout->words; w++) {
        if (layout->string_words >> (w - 1) & 1) {
            if (!spill_string_equal((const void *)&entry[w], (const void *)&key[w]))
                return false;
            w++;
        } else if (entry[w] != key[w]) {
            return false;
        }
    }
    return true;
}

/* Here and below, `words` is a constant for the commonest keys. Strings that are short, or in the
 * string dictionary, are equal word for word, so their text is never read. */
SPILL_INLINE bool has_key(const sw_key_table *t, const uint64_t *entry, const uint64_t *key,
                          size_t words)
{
    uint64_t differences = 0;
    for (size_t w = 0; w < words; w++)
        differences |= entry[w] ^ key[w];
    return !differences || (words > 2 && has_equal_strings(t->layout, entry, key));
}

/* The next slot from `slot` on that is free or has the key's hash. */
SPILL_INLINE size_t probe(const uint64_t *slots, size_t mask, size_t slot, uint64_t header)
{
    while ((slots[slot] != 0) & ((slots[slot] ^ header) >> 32 != 0))
        slot = (slot + 1) & mask;
    return slot;
}

SPILL_INLINE spill_status find_one(sw_key_table *t, const uint64_t *key, size_t words,
                                   uint64_t **payload, uint32_t *number, spill_error *err)
{
    size_t stride = words + t->payload_words, mask = slot_count(t) - 1;
    for (size_t slot = t->slots ? *key >> (64 - t->slot_bits) : 0; t->slots;
         slot = (slot + 1) & mask) {
        slot = probe(t->slots, mask, slot, *key);
        if (!t->slots[slot])
            break;
        uint64_t *entry = entry_at(t, *number = (uint32_t)t->slots[slot] - 1, stride);
        if (has_key(t, entry, key, words)) {
            *payload = entry + words;
            return SPILL_OK;
        }
    }
    *number = (uint32_t)t->count;
    if (!t->is_full)
        SPILL_TRY(add(t, key, words, err));
    *payload = t->is_full ? NULL : entry_at(t, *number, stride) + words;
    return SPILL_OK;
}

/* Both ends, since a UUID lies across two cache lines more often than not. */
SPILL_INLINE void prefetch_text(const spill_string *string)
{
    const char *text = spill_string_data(string);
    __builtin_prefetch(text);
    __builtin_prefetch(text + string->length);
}

/* Gives each key the first entry with its hash, or NULL. */
SPILL_INLINE void find_candidates(const sw_key_table *t, const uint64_t *keys, size_t count,
                                  size_t words, uint64_t **restrict entries,
                                  uint32_t *restrict numbers)
{
    const uint64_t *slots = t->slots;
    size_t stride = words + t->payload_words, mask = slot_count(t) - 1, shift = 64 - t->slot_bits;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&slots[keys[i * words] >> shift], 0, 2);
    for (size_t i = 0; i < count; i++) {
        uint64_t found = slots[probe(slots, mask, keys[i * words] >> shift, keys[i * words])];
        numbers[i] = (uint32_t)found - 1;
        entries[i] = found ? entry_at(t, numbers[i], stride) : NULL;
        if (found) {
            __builtin_prefetch(entries[i], 1, 2);
            __builtin_prefetch(entries[i] + stride - 1, 1, 2);
        }
    }
    for (uint64_t strings = words > 2 && t->strings.chunks ? t->layout->string_words : 0; strings;
         strings &= strings - 1)
        for (size_t i = 0, w = 1 + (size_t)__builtin_ctzll(strings); i < count; i++)
            if (entries[i])
                prefetch_text((const void *)&entries[i][w]);
}

SPILL_INLINE spill_status find(sw_key_table *t, const uint64_t *keys, size_t count, size_t words,
                               uint64_t **payloads, uint32_t *numbers, spill_error *err)
{
    bool was_full = t->is_full;
    if (t->slots)
        find_candidates(t, keys, count, words, payloads, numbers);
    else
        memset(payloads, 0, count * sizeof *payloads);
    for (size_t i = 0; i < count; i++, keys += words) {
        if (payloads[i] && has_key(t, payloads[i], keys, words))
            payloads[i] += words;
        else if (payloads[i] || !was_full) /* It may have come earlier in this batch. */
            SPILL_TRY(find_one(t, keys, words, &payloads[i], &numbers[i], err));
    }
    return SPILL_OK;
}

/* Keys outside the indexed range, and NULL, are hashed as before. */
static spill_status find_indexed(sw_key_table *t, const uint64_t *keys, size_t count,
                                 uint64_t **payloads, spill_error *err)
{
    uint64_t others[2 * SW_KEY_BATCH], *found[SW_KEY_BATCH], *indexed = t->indexed;
    uint32_t places[SW_KEY_BATCH], numbers[SW_KEY_BATCH];
    size_t other_count = 0, first = t->first_indexed, end = t->indexed_count,
           stride = t->payload_words;
    for (size_t i = 0; i < count; i++) {
        uint64_t index = keys[2 * i + 1] - first;
        if (index < end && !(uint32_t)keys[2 * i]) {
            __builtin_prefetch(payloads[i] = indexed + index * stride, 1, 2);
        } else {
            memcpy(&others[2 * other_count], &keys[2 * i], 2 * sizeof *keys);
            places[other_count++] = (uint32_t)i;
        }
    }
    SPILL_TRY(find(t, others, other_count, 2, found, numbers, err));
    for (size_t i = 0; i < other_count; i++)
        payloads[places[i]] = found[i];
    return SPILL_OK;
}

spill_status sw_find_keys(sw_key_table *table, const uint64_t *keys, size_t count,
                          uint64_t **payloads, uint32_t *numbers, spill_error *err)
{
    SW_ASSERT(count <= SW_KEY_BATCH);
    table->rows += count;
    if (table->indexed)
        return find_indexed(table, keys, count, payloads, err);
    switch (table->layout->words) { /* Comparing keys is far faster in a loop of known length. */
    case 2:
        return find(table, keys, count, 2, payloads, numbers, err);
    case 3:
        return find(table, keys, count, 3, payloads, numbers, err);
    case 4:
        return find(table, keys, count, 4, payloads, numbers, err);
    case 5:
        return find(table, keys, count, 5, payloads, numbers, err);
    case 6:
        return find(table, keys, count, 6, payloads, numbers, err);
    case 7:
        return find(table, keys, count, 7, payloads, numbers, err);
    case 8:
        return find(table, keys, count, 8, payloads, numbers, err);
    default:
        return find(table, keys, count, table->layout->words, payloads, numbers, err);
    }
}

/* Of n rows among k keys, about n * n / 2k repeat one. */
bool sw_seems_to_exceed(uint64_t rows, size_t distinct, double keys, double doubt)
{
    double n = (double)rows, repeats = n - (double)distinct;
    return (repeats + doubt) * 2 * keys < n * n && repeats < n / REPEAT_PARTS;
}

size_t sw_key_table_index_bytes(const sw_key_table *t)
{
    if (!t->layout->is_integer || t->is_full || t->indexed || t->count < TELLING_KEYS)
        return 0;
    uint64_t span = (uint64_t)t->greatest - (uint64_t)t->least;
    bool is_sparse = span / SPARSE_PARTS > t->count &&
                     !sw_seems_to_exceed(t->rows, t->count, (double)span / SPARSE_PARTS, 0);
    if (span > UINT32_MAX || is_sparse ||
        sw_seems_to_exceed(t->rows, t->count, WIDER_TIMES * (double)span, 0))
        return 0;
    return (span + 1) * t->payload_words * sizeof *t->indexed;
}

spill_status sw_key_table_index(sw_key_table *t, spill_error *err)
{
    size_t bytes = sw_key_table_index_bytes(t),
           payload_bytes = t->payload_words * sizeof *t->indexed;
    SW_ASSERT(bytes && bytes <= spare_bytes(t));
    if (!(t->indexed = spill_zalloc(t->strings.budget, bytes, err)))
        return SPILL_NO_MEMORY;
    t->bytes += bytes;
    t->first_indexed = (uint64_t)t->least;
    t->indexed_count = bytes / payload_bytes;
    for (size_t number = 0; number < t->count; number++) {
        const uint64_t *entry = sw_key_entry(t, number);
        if (!(uint32_t)*entry)
            memcpy(t->indexed + (entry[1] - t->first_indexed) * t->payload_words, entry + 2,
                   payload_bytes);
    }
    return SPILL_OK;
}
