#include "column/calendar.h"
#include "column/decimal.h"
#include "column/parse.h"
#include "column/print.h"
#include "support/testing.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

static const char *printed(sw_type type, const sw_value *value)
{
    static char text[SW_MAX_PRINTED + 1];
    spill_vector vector = sw_value_view(value, type);
    *sw_print_value(text, type, &vector, 0, SW_FLOATS_FOR_OUTPUT) = '\0';
    return text;
}

static sw_value parsed(sw_type type, const char *text)
{
    sw_value value = {.wide = 0};
    spill_vector vector = sw_value_view(&value, type);
    if (!sw_parse_value((sw_text){text, text + strlen(text)}, type, SW_REFUSE_LOSS, &vector, 0))
        fail_msg("%s does not parse", text);
    return value;
}

static void integers_print_as_printf_does_and_read_back(void **state)
{
    (void)state;
    seed_random(1);
    for (size_t i = 0; i < 100000; i++) {
        sw_value value = {.integer = i < 2 ? INT64_MIN + (int64_t)i
                                           : (int64_t)random_bits() >> random_below(64)};
        char expected[32];
        snprintf(expected, sizeof expected, "%" PRId64, value.integer);
        assert_string_equal(printed(sw_type_of(SW_BIGINT), &value), expected);
        assert_int_equal(parsed(sw_type_of(SW_BIGINT), expected).integer, value.integer);
    }
}

static int significant_digits(const char *text)
{
    sw_number number;
    assert_true(sw_parse_number((sw_text){text, text + strlen(text)}, &number));
    return number.significant;
}

static void doubles_print_in_the_fewest_digits_that_read_back(void **state)
{
    (void)state;
    seed_random(2);
    for (size_t i = 0; i < 60000; i++) {
        sw_value value = {.integer = (int64_t)random_bits()};
        if (i % 2)
            value.real =
                (double)(value.integer >> random_below(64)) / pow(10, (double)random_below(12));
        if (!isfinite(value.real))
            continue;
        const char *text = printed(sw_type_of(SW_DOUBLE), &value);
        assert_true(strtod(text, NULL) == value.real);
        assert_true(parsed(sw_type_of(SW_DOUBLE), text).real == value.real);
        char shorter[400];
        snprintf(shorter, sizeof shorter, "%.*g", significant_digits(text) - 1, value.real);
        assert_true(significant_digits(text) <= 1 || strtod(shorter, NULL) != value.real);
    }
}

static void timestamps_agree_with_the_c_library_and_read_back(void **state)
{
    (void)state;
    seed_random(3);
    for (size_t i = 0; i < 100000; i++) {
        time_t seconds =
            (time_t)random_below(UINT64_C(283000000000)) - 30000000000; /* Years 1019 to 9987. */
        struct tm fields;
        char expected[40];
        strftime(expected, sizeof expected, "%F %T", gmtime_r(&seconds, &fields));
        sw_value value = {.integer = seconds * SW_MICROS_PER_SECOND};
        assert_string_equal(printed(sw_type_of(SW_TIMESTAMP), &value), expected);
        value.integer = (int64_t)random_bits() / 2;
        assert_int_equal(
            parsed(sw_type_of(SW_TIMESTAMP), printed(sw_type_of(SW_TIMESTAMP), &value)).integer,
            value.integer);
    }
}

static spill_int128 random_digits(size_t most)
{
    spill_uint128 bits = (spill_uint128)random_bits() << 64 | random_bits();
    return (spill_int128)(bits % (spill_uint128)sw_power_of_ten(1 + (unsigned)random_below(most))) *
           (one_in(2) ? -1 : 1);
}

static void decimals_of_every_scale_read_back(void **state)
{
    (void)state;
    seed_random(4);
    for (size_t i = 0; i < 50000; i++) {
        sw_type type = sw_decimal_type(38, (unsigned)random_below(39));
        sw_value value = {.wide = random_digits(38)};
        assert_true(parsed(type, printed(type, &value)).wide == value.wide);
    }
}

static void wide_division_undoes_wide_multiplication(void **state)
{
    (void)state;
    seed_random(5);
    for (size_t i = 0; i < 20000; i++) {
        spill_int128 a = random_digits(38), b = random_digits(38) | 1, quotient, rest;
        spill_int128 extra = (spill_int128)(sw_magnitude(random_digits(38)) % sw_magnitude(b)) *
                             ((a < 0) != (b < 0) ? -1 : 1);
        sw_big remainder, dividend = sw_big_add(sw_big_multiply(sw_big_of(a), b), sw_big_of(extra));
        assert_true(
            sw_big_narrow(sw_big_divide(dividend, sw_big_of(b), &remainder), 38, &quotient));
        assert_true(sw_big_narrow(remainder, 38, &rest));
        assert_true(quotient == a && rest == extra);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_print_as_printf_does_and_read_back),
        cmocka_unit_test(doubles_print_in_the_fewest_digits_that_read_back),
        cmocka_unit_test(timestamps_agree_with_the_c_library_and_read_back),
        cmocka_unit_test(decimals_of_every_scale_read_back),
        cmocka_unit_test(wide_division_undoes_wide_multiplication),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
