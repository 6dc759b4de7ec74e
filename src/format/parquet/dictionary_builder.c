#include "format/parquet/dictionary_builder.h"

#include "spill/hash.h"
#include "spill/string_dictionary.h"

enum { FIRST_SLOTS = 64 };
enum { MOST_EXPECTED = 4096 }; /* The next rows may be few, so a larger table must be earned. */

spill_status pq_put_plain(const pq_element *element, const pq_entries *entries, size_t from,
                          size_t count, spill_bytes *out, spill_error *err)
{
    size_t width = pq_plain_width(element), size = count * (width ? width : sizeof(uint32_t));
    for (size_t i = from; !width && i < from + count; i++)
        size += entries->strings[i].length;
    char *to = spill_bytes_room(out, size, err);
    if (!to)
        return SPILL_NO_MEMORY;
    out->size += size;
    if (!pq_holds_strings(element)) {
        if (width == sizeof(int64_t))
            memcpy(to, entries->words + from, size);
        for (size_t i = 0; width == sizeof(int32_t) && i < count; i++)
            memcpy(to + i * sizeof(int32_t), &entries->words[from + i], sizeof(int32_t));
        return SPILL_OK;
    }
    for (const spill_string *s = entries->strings + from; s < entries->strings + from + count;
         s++) {
        if (!width)
            to = mempcpy(to, &s->length, sizeof s->length);
        to = spill_string_put(to, s);
    }
    return SPILL_OK;
}

static size_t key_words(const pq_dictionary_builder *builder)
{
    return pq_holds_strings(builder->element) ? 2 : 1;
}

/* The values that a table takes. In one that is a quarter full, nearly every value is in its first
 * slot. Strings fill half, or their longer keys would leave too little of the limit for values. */
static size_t capacity_of(const pq_dictionary_builder *builder, size_t slots)
{
    return slots / (pq_holds_strings(builder->element) ? 2 : 4);
}

static size_t table_bytes(const pq_dictionary_builder *builder, size_t slots)
{
    return slots ? slots * sizeof(uint32_t) +
                       capacity_of(builder, slots) *
                           (key_words(builder) * sizeof(uint64_t) + sizeof(uint32_t))
                 : 0;
}

size_t pq_dictionary_builder_bytes(const pq_dictionary_builder *builder)
{
    return (builder->page.buffer ? builder->page.buffer->size : 0) +
           table_bytes(builder, builder->slot_count);
}

void pq_dictionary_builder_freeze(pq_dictionary_builder *builder)
{
    spill_free(builder->slots);
    builder->slots = NULL;
    builder->slot_count = 0;
}

/* Here and below, `words` is a constant. Neighbouring integers seldom collide. */
SPILL_INLINE size_t first_slot(const uint64_t *key, size_t words, size_t slot_count)
{
    uint64_t word = words == 1 ? *key ^ *key >> 32 : spill_hash_word(key[0] * SPILL_GOLDEN, key[1]);
    return (size_t)(word * SPILL_GOLDEN >> (64 - __builtin_ctzll(slot_count)));
}

static spill_status grow(pq_dictionary_builder *builder, spill_error *err)
{
    size_t slot_count = spill_max(2 * builder->slot_count, FIRST_SLOTS);
    while (capacity_of(builder, slot_count) < spill_min(builder->expected, MOST_EXPECTED))
        slot_count *= 2;
    uint32_t *slots = spill_zalloc(builder->page.budget, table_bytes(builder, slot_count), err);
    if (!slots)
        return SPILL_NO_MEMORY;
    uint64_t *keys = (uint64_t *)(void *)(slots + slot_count);
    size_t words = key_words(builder);
    uint32_t *starts = (uint32_t *)(keys + capacity_of(builder, slot_count) * words);
    for (size_t i = 0; i < builder->count; i++) {
        memcpy(&keys[i * words], &builder->keys[i * words], words * sizeof *keys);
        starts[i] = builder->starts[i];
        size_t slot = first_slot(&keys[i * words], words, slot_count);
        while (slots[slot])
            slot = (slot + 1) & (slot_count - 1);
        slots[slot] = (uint32_t)i + 1;
    }
    spill_free(builder->slots);
    *builder = (pq_dictionary_builder){.element = builder->element,
                                       .page = builder->page,
                                       .count = builder->count,
                                       .slots = slots,
                                       .slot_count = slot_count,
                                       .keys = keys,
                                       .starts = starts};
    return SPILL_OK;
}

/* A string that is short, or in the job's string dictionary, is its own key. Any other has its hash
 * in place of its address, with the top bit set so that it is no address. */
#define HASHED (UINT64_C(1) << 63)

SPILL_INLINE bool holds(const pq_dictionary_builder *builder, size_t index,
                        const spill_string *string)
{
    size_t start =
        builder->starts[index] + (pq_plain_width(builder->element) ? 0 : sizeof(uint32_t));
    return memcmp(builder->page.buffer->data + start, string->pointer, string->length) == 0;
}

/* Encodes values from `from` on while each is its own key and is known. Returns where that ends. */
SPILL_INLINE size_t encode_known(const pq_dictionary_builder *builder, const uint64_t *values,
                                 size_t words, size_t from, size_t count,
                                 uint32_t *restrict indices)
{
    const uint32_t *slots = builder->slots;
    const uint64_t *keys = builder->keys;
    for (size_t slot_count = builder->slot_count; slot_count && from < count; from++) {
        const uint64_t *value = &values[from * words];
        size_t slot = first_slot(value, words, slot_count), found;
        while ((found = slots[slot]) && ((keys[found * words - words] ^ *value) |
                                         (keys[found * words - 1] ^ value[words - 1])))
            slot = (slot + 1) & (slot_count - 1);
        if (!found)
            break;
        indices[from] = (uint32_t)found - 1;
    }
    return from;
}

/* Past the limit, a value may still take room that the page and the table already have. */
static bool has_room(const pq_dictionary_builder *builder, size_t length, size_t limit)
{
    size_t most_plain = length + sizeof(uint64_t);
    return pq_dictionary_builder_bytes(builder) + length <= limit ||
           (builder->page.buffer && builder->page.size + most_plain <= builder->page.buffer->size &&
            builder->count + 1 < capacity_of(builder, builder->slot_count));
}

/* Finds or adds value number `i`. `*index` gets SIZE_MAX if it does not fit. */
SPILL_INLINE spill_status encode_one(pq_dictionary_builder *builder, const pq_entries *entries,
                                     size_t words, size_t i, bool is_hashed, size_t limit,
                                     size_t *index, spill_error *err)
{
    if (builder->count == capacity_of(builder, builder->slot_count))
        SPILL_TRY(grow(builder, err));
    const spill_string *string = words == 2 ? &entries->strings[i] : NULL;
    uint64_t key[2];
    memcpy(key, &entries->words[i * words], words * sizeof *key);
    if (is_hashed)
        key[1] = spill_hash_string(string) | HASHED;
    size_t slot = first_slot(key, words, builder->slot_count), found;
    while ((found = builder->slots[slot]) &&
           (memcmp(&builder->keys[(found - 1) * words], key, words * sizeof *key) != 0 ||
            (is_hashed && !holds(builder, found - 1, string))))
        slot = (slot + 1) & (builder->slot_count - 1);
    *index = found - 1;
    if (found || !has_room(builder, string ? string->length : 0, limit))
        return SPILL_OK;
    memcpy(&builder->keys[builder->count * words], key, words * sizeof *key);
    builder->starts[builder->count] = (uint32_t)builder->page.size;
    SPILL_TRY(pq_put_plain(builder->element, entries, i, 1, &builder->page, err));
    *index = builder->count++;
    builder->slots[slot] = (uint32_t)builder->count;
    return SPILL_OK;
}

SPILL_INLINE spill_status code(pq_dictionary_builder *builder, const pq_entries *entries,
                               size_t words, size_t limit, uint32_t *indices, bool *fits,
                               spill_error *err)
{
    const spill_string_dictionary *string_dictionary =
        spill_budget_string_dictionary(builder->page.budget);
    for (size_t i = 0, index = 0; i < entries->count && *fits; i++) {
        if (words == 1 || !spill_lies_in_heap(string_dictionary, &entries->strings[i]))
            i = encode_known(builder, (const uint64_t *)entries->words, words, i, entries->count,
                             indices);
        if (i == entries->count)
            break;
        bool is_hashed = words == 2 && spill_lies_in_heap(string_dictionary, &entries->strings[i]);
        if (is_hashed && i &&
            memcmp(&entries->strings[i], &entries->strings[i - 1], sizeof(spill_string)) == 0)
            index = indices[i - 1];
        else
            SPILL_TRY(encode_one(builder, entries, words, i, is_hashed, limit, &index, err));
        indices[i] = (uint32_t)index;
        *fits = index != SIZE_MAX;
    }
    return SPILL_OK;
}

spill_status pq_dictionary_encode(pq_dictionary_builder *builder, const pq_entries *entries,
                                  size_t limit, uint32_t *indices, bool *fits, spill_error *err)
{
    SW_ASSERT(builder->slots || !builder->count); /* It is not frozen. */
    *fits = true;
    return pq_holds_strings(builder->element)
               ? code(builder, entries, 2, limit, indices, fits, err)
               : code(builder, entries, 1, limit, indices, fits, err);
}
