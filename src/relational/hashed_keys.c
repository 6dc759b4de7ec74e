#include "relational/hashed_keys.h"

#include "spill/hash.h"

sw_key_layout sw_key_layout_of(const spill_block *block, const sw_sort_key *keys, size_t key_count,
                               unsigned partition_bits)
{
    SW_ASSERT(key_count <= SW_MOST_HASHED_KEYS);
    sw_key_layout layout = {
        .keys = keys, .key_count = key_count, .words = 1, .partition_bits = partition_bits};
    for (size_t k = 0; k < key_count; k++) {
        spill_kind kind = block->vectors[keys[k].column].kind;
        layout.is_integer = key_count == 1 && kind == SPILL_INT64;
        layout.string_words |= (uint64_t)(kind == SPILL_STRING) << (layout.words - 1);
        layout.words += spill_kind_width(kind) / sizeof(uint64_t);
    }
    return layout;
}

static spill_vector column_of(const sw_key_layout *layout, spill_segment rows, size_t key)
{
    return spill_vector_view(&rows.block->vectors[layout->keys[key].column], rows.from);
}

/* Cheaper than `spill_hash_word`, and enough, since only the top bits of a last product are used.
 */
SPILL_INLINE uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * SPILL_GOLDEN;
    return hash ^ hash >> 32;
}

/* Rows that came from one dictionary entry, Parquet's or the job's, point to the same text. So the
 * address serves as a code, and recent codes keep their hashes. */
static void mix_strings(const spill_string *strings, size_t count, uint64_t *restrict hashes)
{
    enum { RECENT_BITS = 8 };
    struct {
        const spill_string *string;
        uint64_t hash;
    } recent[1 << RECENT_BITS] = {0}, *known;
    for (const spill_string *s = strings; s < strings + count; s++, hashes++) {
        if (!spill_string_is_long(s)) {
            *hashes = mix(mix(*hashes, s->head), s->tail);
            continue;
        }
        known = &recent[s->tail * SPILL_GOLDEN >> (64 - RECENT_BITS)];
        if (!known->string || known->string->tail != s->tail || known->string->head != s->head) {
            known->string = s;
            known->hash = spill_hash_string(s);
        }
        *hashes = mix(*hashes, known->hash);
    }
}

static void mix_column(const spill_vector key, size_t count, uint64_t *restrict hashes)
{
    if (key.kind == SPILL_INT64) {
        for (size_t i = 0; i < count; i++)
            hashes[i] = mix(hashes[i], (uint64_t)key.ints[i]);
    } else if (key.kind == SPILL_DOUBLE) {
        for (size_t i = 0; i < count; i++)
            hashes[i] = mix(hashes[i], (uint64_t)sw_double_ordinal(key.doubles[i]));
    } else if (key.kind == SPILL_STRING) {
        mix_strings(key.strings, count, hashes);
    } else {
        for (size_t i = 0; i < count; i++)
            hashes[i] = mix(mix(hashes[i], (uint64_t)key.wides[i]), (uint64_t)(key.wides[i] >> 64));
    }
}

/* The partition depends on the high bits too, so that multiples of 64 do not all share one. */
static void hash_integers(const int64_t *restrict keys, size_t count, unsigned bits,
                          uint64_t *restrict headers)
{
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t high = (uint64_t)(keys[i] >> bits),
                 hash = (high ^ high >> 29) * SPILL_GOLDEN >> 32;
        headers[i] = (hash ^ ((uint64_t)keys[i] & mask)) << 32;
    }
}

void sw_hash_keys(const sw_key_layout *layout, spill_segment rows, uint64_t *restrict headers)
{
    if (layout->is_integer) {
        hash_integers(column_of(layout, rows, 0).ints, rows.rows, layout->partition_bits, headers);
    } else {
        memset(headers, 0, rows.rows * sizeof *headers);
        for (size_t k = 0; k < layout->key_count; k++)
            mix_column(column_of(layout, rows, k), rows.rows, headers);
        for (size_t i = 0; i < rows.rows; i++)
            headers[i] = headers[i] * SPILL_GOLDEN >> 32 << 32;
    }
    for (size_t k = 0; k < layout->key_count; k++) {
        const uint8_t *restrict nulls = column_of(layout, rows, k).nulls;
        for (size_t i = 0; nulls && i < rows.rows; i++)
            headers[i] |= (uint64_t)nulls[i] << k;
    }
}

void sw_store_keys(const sw_key_layout *layout, spill_segment rows,
                   const uint64_t *restrict headers, const uint32_t *restrict places,
                   uint64_t *restrict out)
{
    size_t words = layout->words;
    if (layout->is_integer) {
        const int64_t *restrict keys = column_of(layout, rows, 0).ints;
        for (size_t i = 0, bits = layout->partition_bits; i < rows.rows; i++) {
            out[2 * (size_t)places[i]] = headers[i];
            out[2 * (size_t)places[i] + 1] = (uint64_t)(keys[i] >> bits);
        }
        return;
    }
    for (size_t i = 0; i < rows.rows; i++)
        out[places[i] * words] = headers[i];
    out++;
    for (size_t k = 0; k < layout->key_count; k++) {
        const spill_vector key = column_of(layout, rows, k);
        if (key.kind >= SPILL_INT128)
            for (size_t i = 0; i < rows.rows; i++)
                memcpy(&out[places[i] * words], &key.wides[i], sizeof *key.wides);
        else
            for (size_t i = 0; i < rows.rows; i++)
                out[places[i] * words] =
                    (uint64_t)(key.kind == SPILL_DOUBLE ? sw_double_ordinal(key.doubles[i])
                                                        : key.ints[i]);
        out += spill_kind_width(key.kind) / sizeof *out;
    }
}
