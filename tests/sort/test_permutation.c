#include "sort/permutation.h"
#include "support/blocks.h"

static void any_keys_come_out_in_order_with_ties_in_input_order(void **state)
{
    (void)state;
    enum { KEYS = 4 };
    spill_context *context = open_context((spill_options){0});
    for (uint64_t seed = 0; seed < 1500; seed++) {
        seed_random(seed);
        size_t rows = 1 + random_below(one_in(30)  ? 40000
                                       : one_in(2) ? 1500
                                                   : 40),
               key_count = 1 + random_below(KEYS);
        spill_vector vectors[KEYS];
        sw_sort_key keys[KEYS];
        for (size_t k = 0; k < key_count; k++) {
            vectors[k] =
                random_vector(context->budget, (spill_kind)(SPILL_INT64 + random_below(4)), rows);
            keys[k] = (sw_sort_key){k, one_in(2), one_in(2)};
        }
        uint32_t *order = must(calloc(rows, sizeof *order));
        assert_ok(sw_sort_permutation(context->budget, vectors, keys, key_count, rows, order,
                                      &test_error));
        for (size_t i = 1; i < rows; i++) { /* Strictly rising, so it is also a permutation. */
            assert_true(order[i] < rows);
            int sign = sw_compare_rows(keys, key_count, vectors, order[i - 1], vectors, order[i]);
            if (sign > 0 || (sign == 0 && order[i - 1] >= order[i]))
                fail_msg("seed %llu: row %zu of %zu is out of order", (unsigned long long)seed, i,
                         rows);
        }
        free(order);
        for (size_t k = 0; k < key_count; k++)
            spill_vector_release(&vectors[k]);
    }
    close_context(context);
}

static void strings_that_each_extend_the_last_do_not_exhaust_the_stack(void **state)
{
    (void)state;
    enum { ROWS = 3000, STEP = 8 };
    static char text[ROWS * STEP];
    static uint32_t order[ROWS];
    memset(text, 'x', sizeof text);
    spill_context *context = open_context((spill_options){0});
    spill_vector vector;
    assert_ok(
        spill_vector_create(context->budget, SPILL_STRING, ROWS, false, &vector, &test_error));
    for (size_t row = 0; row < ROWS; row++)
        vector.strings[row] = spill_string_make(text, (ROWS - 1 - row) * STEP);
    assert_ok(sw_sort_permutation(context->budget, &vector, &(sw_sort_key){0}, 1, ROWS, order,
                                  &test_error));
    for (size_t i = 0; i < ROWS; i++)
        assert_int_equal(order[i], ROWS - 1 - i);
    spill_vector_release(&vector);
    close_context(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(any_keys_come_out_in_order_with_ties_in_input_order),
        in_scratch(strings_that_each_extend_the_last_do_not_exhaust_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
