/* The decoder and the encoders against the library's decoder. */
#include "format/parquet/snappy.h"
#include "format/parquet/snappy_stream.h"
#include "support/testing.h"

#include <fcntl.h>
#include <snappy-c.h>
#include <unistd.h>

enum { MOST = 5000 };

/* Literals, and matches of every length and distance. */
static size_t fill_with_repeats(char *text)
{
    size_t size = random_below(one_in(4) ? 20 : MOST);
    for (size_t at = 0; at < size;) {
        size_t distance = one_in(3) ? 0 : random_below(one_in(2) ? 20 : at + 1);
        for (size_t left = 1 + random_below(one_in(4) ? 300 : 12); left && at < size; left--, at++)
            text[at] = distance && distance <= at ? text[at - distance] : (char)random_bits();
    }
    return size;
}

/* Rising numbers of one width, with a jump now and then. */
static size_t fill_with_series(char *text)
{
    size_t size = random_below(MOST), width = 4 + random_below(14);
    uint64_t number[3] = {random_bits(), random_bits(), random_bits()};
    uint64_t step = UINT64_C(1) << random_below(30);
    for (size_t at = 0; at < size; at += width) {
        memcpy(text + at, number, spill_min(width, size - at));
        *number += one_in(100) ? random_bits() : step + 1;
    }
    return size;
}

/* The padding is what follows in `packed`, as in a file, and so may look like more elements. */
static void assert_decoders_agree(const char *packed, size_t packed_size, size_t size)
{
    size_t padded_size = packed_size + SPILL_PADDING;
    uint8_t *from = memcpy(must(malloc(padded_size)), packed, padded_size);
    uint8_t *ours = must(calloc(1, size + SPILL_PADDING));
    char theirs[MOST];
    size_t made = size;
    bool is_sound =
        snappy_uncompress(packed, packed_size, theirs, &made) == SNAPPY_OK && made == size;
    assert_int_equal(pq_snappy_decode(from, packed_size, ours, size), is_sound);
    assert_true(!is_sound || memcmp(ours, theirs, size) == 0);
    free(from);
    free(ours);
}

static void blocks_decode_or_fail_as_in_the_library(void **state)
{
    (void)state;
    char text[MOST], packed[2 * MOST] = {0};
    seed_random(3);
    for (size_t round = 0; round < 10000; round++) {
        size_t size = round % 2 ? fill_with_series(text) : fill_with_repeats(text);
        size_t packed_size = sizeof packed - SPILL_PADDING;
        assert_int_equal(snappy_compress(text, size, packed, &packed_size), SNAPPY_OK);
        for (size_t i = 0; i < SPILL_PADDING; i++)
            packed[packed_size + i] = (char)random_bits();
        assert_decoders_agree(packed, packed_size, size);
        assert_decoders_agree(packed, random_below(packed_size), size);
        packed[random_below(packed_size)] = (char)random_bits();
        assert_decoders_agree(packed, packed_size, size);
    }
}

static void assert_library_reads(const void *packed, size_t packed_size, const char *text,
                                 size_t size)
{
    size_t made = size;
    char *back = must(malloc(size + 1));
    assert_int_equal(snappy_uncompress(packed, packed_size, back, &made), SNAPPY_OK);
    assert_true(made == size && memcmp(back, text, size) == 0);
    free(back);
}

static void the_library_reads_a_stored_block(void **state)
{
    (void)state;
    char text[MOST];
    uint8_t stored[PQ_SNAPPY_HEADER_BYTES + MOST];
    for (size_t round = 0; round < 200; round++) {
        size_t size = fill_with_repeats(text), header = pq_snappy_begin(stored, size, size);
        memcpy(stored + header, text, size);
        assert_library_reads(stored, header + size, text, size);
    }
}

/* Stretches of repeats, of series and of noise, for longer than a match can reach. */
static size_t fill_with_stretches(char *text, size_t stretches)
{
    size_t size = 0;
    while (stretches--) {
        for (size_t noise = one_in(40) ? random_below(70000) : 0; noise; noise--)
            text[size++] = (char)random_bits();
        size += one_in(3) ? fill_with_series(text + size) : fill_with_repeats(text + size);
    }
    return size;
}

/* Reads the page in steps, with now and then one back. Returns whether it fell back on loading all
 * of it. `text` is NULL if it must fail. */
static bool read_as_stream(const char *packed, size_t packed_size, const char *text, size_t size,
                           bool goes_back)
{
    write_bytes("page", packed, packed_size);
    spill_budget *budget;
    assert_ok(spill_budget_create(32 * SPILL_MIB, NULL, &budget, &test_error));
    pq_page_budget page_budget;
    pq_page_budget_open(&page_budget, budget, &(sw_read_options){0}, 24 * SPILL_MIB, 1);
    pq_reader reader = {.page_budget = &page_budget, .file = "page", .err = &test_error};
    sw_storage storage = {0};
    sw_file stored;
    assert_ok(sw_file_open_path(&storage, "page", NULL, &stored, &test_error));
    pq_page page = {.plain_size = size,
                    .is_compressed = true,
                    .packed = {.file = &stored, .size = packed_size}};
    pq_body body;
    bool is_ok = pq_stream_snappy_page(&reader, &page, &body);
    static char step[400000];
    for (size_t at = 0, some; is_ok && at < size; at += some) {
        at -= goes_back && one_in(20) ? random_below(at + 1) : 0;
        some = spill_min(1 + random_below(one_in(9) ? sizeof step : 30000), size - at);
        is_ok = pq_read(&reader, body.extent, at, step, some);
        assert_true(!is_ok || !text || memcmp(step, text + at, some) == 0);
    }
    assert_int_equal(is_ok, text != NULL);
    bool is_whole = page_budget.held > PQ_SNAPPY_STREAM_BYTES;
    pq_body_release(&page_budget, &body);
    pq_page_budget_close(&page_budget);
    sw_file_close(&stored);
    assert_int_equal(spill_budget_used(budget) + page_budget.held, 0);
    spill_budget_destroy(budget);
    return is_whole;
}

static void a_streamed_page_reads_or_fails_as_in_the_library(void **state)
{
    (void)state;
    const size_t room = 8 * SPILL_MIB;
    char *text = must(malloc(2 * room)), *packed = text + room;
    for (size_t round = 0; round < 60; round++) {
        size_t size = fill_with_stretches(text, 2 + random_below(400)), packed_size = room,
               made = size;
        assert_int_equal(snappy_compress(text, size, packed, &packed_size), SNAPPY_OK);
        assert_false(read_as_stream(packed, packed_size, text, size, false));
        read_as_stream(packed, packed_size, text, size, true);
        read_as_stream(packed, packed_size - 1, NULL, size, false);
        packed[random_below(packed_size)] = (char)random_bits();
        bool is_sound =
            snappy_uncompress(packed, packed_size, text, &made) == SNAPPY_OK && made == size;
        read_as_stream(packed, packed_size, is_sound ? text : NULL, size, false);
    }
    free(text);
}

static void a_match_beyond_the_window_of_a_stream_is_still_found(void **state)
{
    (void)state;
    enum { LITERAL = 700000, MATCH = 64 };
    static char text[LITERAL + MATCH], packed[LITERAL + 2 * PQ_SNAPPY_HEADER_BYTES];
    for (size_t i = 0; i < LITERAL; i++)
        text[i] = (char)random_bits();
    memcpy(text + LITERAL, text, MATCH);
    char *end =
        mempcpy(packed + pq_snappy_begin((uint8_t *)packed, sizeof text, LITERAL), text, LITERAL);
    *end++ = (char)((MATCH - 1) << 2 | SNAPPY_FAR_MATCH);
    end = mempcpy(end, &(uint32_t){LITERAL}, sizeof(uint32_t));
    assert_true(read_as_stream(packed, (size_t)(end - packed), text, sizeof text, false));
}

/* Integers of a few magnitudes after some other bytes, for longer than a match can reach. */
static void the_library_reads_encoded_words(void **state)
{
    (void)state;
    enum { WORDS = 20000, ROOM = (WORDS + 2) * sizeof(uint64_t) };
    spill_bytes packed = {0};
    assert_ok(spill_budget_create(4 * SPILL_MIB, NULL, &packed.budget, &test_error));
    char *text = must(calloc(2, ROOM)), *back = text + ROOM;
    for (size_t round = 0; round < 200; round++) {
        size_t count = 1 + random_below(one_in(2) ? 5 : WORDS), size = random_below(16),
               made = ROOM;
        uint64_t base = random_bits(), shift = random_below(64);
        for (size_t i = 0; i < count; i++, size += sizeof base)
            memcpy(text + size, &(uint64_t){base + (random_bits() >> (one_in(50) ? 0 : shift))},
                   sizeof base);
        packed.size = 0;
        assert_ok(pq_snappy_encode(PQ_SNAPPY_INTEGERS, text, size, count, &packed, &test_error));
        assert_int_equal(snappy_uncompress(packed.buffer->data, packed.size, back, &made),
                         SNAPPY_OK);
        assert_true(made == size && memcmp(back, text, size) == 0);
        assert_true(count < 1000 || shift < 48 || packed.size < size * 3 / 4);
    }
    free(text);
    spill_buffer_release(packed.buffer);
    spill_budget_destroy(packed.budget);
}

/* Pieces that are new, or repeat earlier bytes from any distance and for any length. */
static void the_library_reads_sparsely_encoded_bytes(void **state)
{
    (void)state;
    enum { ROOM = 200000 };
    spill_bytes packed = {0};
    assert_ok(spill_budget_create(4 * SPILL_MIB, NULL, &packed.budget, &test_error));
    char *text = must(calloc(2, ROOM)), *back = text + ROOM;
    for (size_t round = 0; round < 300; round++) {
        size_t size = random_below(one_in(2) ? 200 : ROOM), made = ROOM;
        size_t longest = (size_t)2 << random_below(17), reach = (size_t)1 << random_below(18);
        for (size_t at = 0; at < size;) {
            size_t distance = at && !one_in(3) ? 1 + random_below(spill_min(at, reach)) : 0;
            for (size_t end = spill_min(at + 1 + random_below(longest), size); at < end; at++)
                text[at] = (char)(distance ? (uint8_t)text[at - distance] : random_bits());
        }
        packed.size = 0;
        assert_ok(pq_snappy_encode(PQ_SNAPPY_SPARSE, text, size, 0, &packed, &test_error));
        assert_int_equal(snappy_uncompress(packed.buffer->data, packed.size, back, &made),
                         SNAPPY_OK);
        assert_true(made == size && memcmp(back, text, size) == 0);
        assert_true(size < 50000 || longest != 256 || reach > 1024 || packed.size < size * 9 / 10);
    }
    free(text);
    spill_buffer_release(packed.buffer);
    spill_budget_destroy(packed.budget);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_decode_or_fail_as_in_the_library),
        cmocka_unit_test(the_library_reads_a_stored_block),

        in_scratch(a_streamed_page_reads_or_fails_as_in_the_library),
        in_scratch(a_match_beyond_the_window_of_a_stream_is_still_found),
        cmocka_unit_test(the_library_reads_encoded_words),
        cmocka_unit_test(the_library_reads_sparsely_encoded_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
