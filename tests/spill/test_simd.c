/* Each vector kernel against its plain twin. */
#include "spill/buffer.h"
#include "spill/simd.h"
#include "support/testing.h"

static void bits_of_every_width_and_count_unpack_alike(void **state)
{
    (void)state;
    enum { MOST = 70 };
    uint8_t bits[8 * MOST + SPILL_PADDING];
    seed_random(1);
    for (unsigned width = 1; width <= 56; width++) {
        for (size_t count = 0; count < MOST; count++) {
            for (size_t i = 0; i < sizeof bits; i++)
                bits[i] = (uint8_t)random_bits();
            int64_t vector[MOST] = {0}, plain[MOST] = {0};
            uint64_t base = random_bits();
            spill_unpack_bits(bits + count % 8, width, base, vector, count);
            spill_unpack_bits_plainly(bits + count % 8, width, base, plain, count);
            assert_memory_equal(vector, plain, sizeof plain);
        }
    }
}

static void separators_are_found_alike(void **state)
{
    (void)state;
    static const char alphabet[] = ",\n;a\"\x80\xFF";
    char text[80];
    seed_random(2);
    for (size_t round = 0; round < 1000; round++) {
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = RANDOM_OF(alphabet);
        char delimiter = RANDOM_OF(alphabet);
        assert_int_equal(spill_find_either(text + round % 16, delimiter, '\n'),
                         spill_find_either_plainly(text + round % 16, delimiter, '\n'));
    }
}

static void shared_prefixes_are_measured_alike(void **state)
{
    (void)state;
    uint8_t a[65] = {0}, b[65];
    for (size_t shared = 0; shared <= 64; shared++) {
        memset(b, 0, sizeof b);
        b[shared] = b[shared + (64 - shared) / 2] = 0x80;
        assert_int_equal(spill_shared_prefix(a, b), shared);
        assert_int_equal(spill_shared_prefix_plainly(a, b), shared);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(bits_of_every_width_and_count_unpack_alike),
                                       cmocka_unit_test(separators_are_found_alike),
                                       cmocka_unit_test(shared_prefixes_are_measured_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
