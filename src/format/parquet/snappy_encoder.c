/* Writes Snappy blocks, whose format snappy.c describes. */
#include "format/parquet/snappy.h"

#include "spill/hash.h"
#include "spill/packing.h"
#include "spill/simd.h"

#include <snappy-c.h>
#include <string.h>

/* It may write five bytes. */
static uint8_t *put_literal_tag(uint8_t *to, size_t length)
{
    size_t extra =
        length > SNAPPY_LONGEST_INLINE_LITERAL ? (spill_bit_width(length - 1) + 7) / 8 : 0;
    *to = (uint8_t)(((extra ? SNAPPY_LONGEST_INLINE_LITERAL + extra : length) - 1) << 2 |
                    SNAPPY_LITERAL);
    memcpy(to + 1, &(uint32_t){(uint32_t)length - 1}, sizeof(uint32_t));
    return to + 1 + extra;
}

size_t pq_snappy_begin(uint8_t *to, size_t size, size_t literal)
{
    uint8_t *end = spill_put_varint(to, size);
    return (size_t)((literal ? put_literal_tag(end, literal) : end) - to);
}

enum { WORD = 8, LEAST_MATCH = 4, LONGEST_MATCH = 64, LONGEST_NEAR_MATCH = 11 };
enum { NEAR_DISTANCE = 2048, HASH_BITS = 12, SPARSE_HASH_BITS = 14 };
enum { SHORT_LITERAL = 32 }; /* Up to this long, it is copied without a call. */

SPILL_INLINE uint64_t word_at(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Puts nothing if it is empty. */
SPILL_INLINE uint8_t *put_literal(uint8_t *to, const uint8_t *bytes, size_t length)
{
    if (__builtin_expect(length > SHORT_LITERAL, 0))
        return mempcpy(put_literal_tag(to, length), bytes, length);
    *to = (uint8_t)((length - 1) << 2 | SNAPPY_LITERAL);
    memcpy(to + 1, bytes, SHORT_LITERAL);
    return to + length + (length > 0);
}

/* Its form is unpredictable, so it takes no branch. */
SPILL_INLINE uint8_t *put_match(uint8_t *to, size_t length, size_t distance)
{
    size_t is_far = (distance >= NEAR_DISTANCE) | (length > LONGEST_NEAR_MATCH);
    size_t near = SNAPPY_NEAR_MATCH | (length - LEAST_MATCH) << 2 | distance >> 8 << 5;
    size_t far = SNAPPY_MATCH | (length - 1) << 2;
    uint32_t match = (uint32_t)((near ^ ((near ^ far) & -is_far)) | distance << 8);
    memcpy(to, &match, sizeof match);
    return to + 2 + is_far;
}

/* Puts the word's `low` bytes as a literal, and a match for the others. */
SPILL_INLINE uint8_t *put_word(uint8_t *to, uint64_t word, size_t low, size_t distance)
{
    memcpy(to, &(uint64_t){word << 8 | (uint8_t)((low - 1) << 2 | SNAPPY_LITERAL)}, WORD);
    to += low + (low > 0);
    return put_match(to, WORD - low, distance);
}

/* A word's high bytes match those of the word before, or else of the last word with the same six.
 * Whether there is such a word is unpredictable in shuffled numbers, so it takes no branch. */
static uint8_t *encode_integers(const uint8_t *words, size_t size, uint8_t *to)
{
    uint16_t last_seen[1 << HASH_BITS] = {0}; /* Positions, modulo the longest distance. */
    for (size_t at = WORD; at < size; at += WORD) {
        uint64_t word = word_at(words + at), change = word ^ word_at(words + at - WORD);
        if (change >> 16 == 0) {
            to = put_word(to, word, (size_t)(change > 0) + (change > UINT8_MAX), WORD);
            continue;
        }
        uint16_t *seen = &last_seen[(word >> 16) * SPILL_GOLDEN >> (64 - HASH_BITS)];
        size_t distance = (uint16_t)(at - *seen);
        *seen = (uint16_t)at;
        size_t is_seen =
            -(size_t)(((word ^ word_at(words + at - distance)) >> 16 | !distance) == 0);
        if ((change & ~is_seen) >> 8 * (WORD - LEAST_MATCH)) {
            *to = (WORD - 1) << 2 | SNAPPY_LITERAL;
            to = mempcpy(to + 1, &word, WORD);
        } else {
            to = put_word(to, word, 2 + ((1 + (size_t)(change >> 24 != 0)) & ~is_seen),
                          WORD ^ ((WORD ^ distance) & is_seen));
        }
    }
    return to;
}

/* The library's method, with fewer lookups. A match that is found late is extended backwards. */
static uint8_t *encode_sparsely(const uint8_t *bytes, size_t size, uint8_t *to)
{
    enum { KEY_BYTES = 5, STEP = 3, BYTES_PER_LONGER_STEP = 32 };
    uint16_t last_seen[1 << SPARSE_HASH_BITS] = {0};
    size_t done = 0;
    for (size_t at = WORD; at + LONGEST_MATCH <= size;) {
        uint64_t key = word_at(bytes + at) << 8 * (WORD - KEY_BYTES);
        uint16_t *seen = &last_seen[key * SPILL_GOLDEN >> (64 - SPARSE_HASH_BITS)];
        size_t distance = (uint16_t)(at - *seen);
        const uint8_t *earlier = bytes + at - distance;
        *seen = (uint16_t)at;
        if (word_at(earlier) << 8 * (WORD - KEY_BYTES) != key || !distance ||
            at - distance < WORD) {
            at += STEP + (at - done) / BYTES_PER_LONGER_STEP;
            continue;
        }
        size_t length = spill_shared_prefix(bytes + at, earlier);
        size_t before =
            (size_t)__builtin_clzll((word_at(bytes + at - WORD) ^ word_at(earlier - WORD)) | 1) / 8;
        before = spill_min(spill_min(before, at - done), LONGEST_MATCH - length);
        to =
            put_match(put_literal(to, bytes + done, at - before - done), before + length, distance);
        done = at += length;
    }
    return put_literal(to, bytes + done, size - done);
}

spill_status pq_snappy_encode(pq_snappy_method method, const void *data, size_t size, size_t words,
                              spill_bytes *out, spill_error *err)
{
    size_t capacity = snappy_max_compressed_length(size);
    uint8_t *start = (uint8_t *)spill_bytes_room(out, capacity, err), *end;
    if (!start)
        return SPILL_NO_MEMORY;
    if (method == PQ_SNAPPY_INTEGERS) {
        SW_ASSERT(words && words * WORD <= size);
        size_t first = size - words * WORD;
        end = mempcpy(start + pq_snappy_begin(start, size, first + WORD), data, first + WORD);
        end = encode_integers((const uint8_t *)data + first, words * WORD, end);
    } else if (method == PQ_SNAPPY_SPARSE) {
        end = encode_sparsely(data, size, spill_put_varint(start, size));
    } else { /* The library takes its working memory, under 200 KiB, from the C++ heap. */
        SW_CHECK(err, snappy_compress(data, size, (char *)start, &capacity) == SNAPPY_OK);
        end = start + capacity;
    }
    SW_ASSERT((size_t)(end - start) <= capacity);
    out->size += (size_t)(end - start);
    return SPILL_OK;
}
