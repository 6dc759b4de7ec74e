#include "column/print.h"

#include "column/calendar.h"
#include "column/decimal.h"
#include "column/float_text.h"
#include "column/utf8.h"
#include "column/zone.h"

#include <math.h>
#include <stdio.h>

#define ASCII_ZEROS UINT64_C(0x3030303030303030)
enum { E8 = 100000000 };

static char *put_two(char *to, unsigned value)
{
    to[0] = (char)('0' + value / 10);
    to[1] = (char)('0' + value % 10);
    return to + 2;
}

/* Eight digits, one to a byte with the first lowest. It splits them three times within one
 * register: 12345678 becomes 1234 5678, then 12 34 56 78, then single digits. In these ranges x *
 * 10486 >> 20 is x / 100, and x * 103 >> 10 is x / 10. */
static uint64_t eight_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return tens | (twos - 10 * tens) << 8;
}

/* The last `width` of eight digits. */
static char *put_padded(char *to, uint32_t value, unsigned width)
{
    memcpy(to, &(uint64_t){(eight_digits(value) + ASCII_ZEROS) >> (64 - 8 * width)}, 8);
    return to + width;
}

static char *put_leading(char *to, uint32_t value)
{
    uint64_t digits = eight_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    memcpy(to, &(uint64_t){(digits + ASCII_ZEROS) >> 8 * zeros}, 8);
    return to + 8 - zeros;
}

static char *put_unsigned(char *to, uint64_t value)
{
    if (value < E8)
        return put_leading(to, (uint32_t)value);
    uint64_t upper = value / E8;
    if (upper < E8)
        to = put_leading(to, (uint32_t)upper);
    else
        to = put_padded(put_leading(to, (uint32_t)(upper / E8)), upper % E8, 8);
    return put_padded(to, value % E8, 8);
}

char *sw_print_integer(char *to, int64_t value)
{
    *to = '-';
    return put_unsigned(to + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

static char *put_wide(char *to, spill_uint128 value)
{
    if (value <= UINT64_MAX)
        return put_unsigned(to, (uint64_t)value);
    return put_padded(put_wide(to, value / E8), (uint32_t)(value % E8), 8);
}

/* Digits with a point after the first `whole`, which may be none or fewer. */
static char *put_pointed(char *to, const char *digits, int count, int whole)
{
    if (whole <= 0) {
        *to++ = '0';
        *to++ = '.';
        for (; whole < 0; whole++)
            *to++ = '0';
    } else {
        to = (char *)memcpy(to, digits, (size_t)whole) + whole;
        *to++ = '.';
    }
    return (char *)memcpy(to, digits + whole, (size_t)(count - whole)) + count - whole;
}

char *sw_print_decimal(char *to, spill_int128 unscaled, unsigned scale)
{
    *to = '-';
    to += unscaled < 0;
    if (!scale)
        return put_wide(to, sw_magnitude(unscaled));
    char digits[SW_MAX_PRINTED];
    int count = (int)(put_wide(digits, sw_magnitude(unscaled)) - digits);
    return put_pointed(to, digits, count, count - (int)scale);
}

/* Up to six places, without their trailing zeros; at least `kept` of them. */
static char *put_millionths(char *to, uint32_t millionths, unsigned kept)
{
    if (!millionths && !kept)
        return to;
    *to++ = '.';
    uint64_t digits = eight_digits(millionths * 100);
    memcpy(to, &(uint64_t){digits + ASCII_ZEROS}, 8);
    return to + 8 - __builtin_clzll(digits | 1) / 8;
}

static char *put_scientific(char *to, sw_float_digits *number, sw_float_style style)
{
    if (style == SW_FLOATS_FOR_CAST && number->count == 1)
        number->digits[number->count++] = '0';
    to = put_pointed(to, number->digits, number->count, 1) - (number->count == 1);
    if (style == SW_FLOATS_FOR_CAST)
        return sw_print_integer(stpcpy(to, "E"), number->exponent);
    unsigned size = (unsigned)(number->exponent < 0 ? -number->exponent : number->exponent);
    return put_padded(stpcpy(to, number->exponent < 0 ? "e-" : "e+"), size, size < 100 ? 2 : 3);
}

char *sw_print_float(char *to, double value, bool single, sw_float_style style)
{
    if (isnan(value))
        return stpcpy(to, "NaN");
    *to = '-';
    to += signbit(value) != 0;
    value = fabs(value);
    if (isinf(value))
        return stpcpy(to, "Infinity");

    /* A decimal of at most 15 digits that reads back as the value is its shortest form. */
    if (!single && style == SW_FLOATS_FOR_OUTPUT && value >= 1e-4 && value < 1e9) {
        int64_t millionths = (int64_t)(value * 1e6 + 0.5);
        if ((double)millionths / 1e6 == value)
            return put_millionths(put_unsigned(to, (uint64_t)millionths / 1000000),
                                  (uint32_t)((uint64_t)millionths % 1000000), 1);
    }
    sw_float_digits number;
    sw_float_shortest(value, single, &number);
    /* Where Java and Python, respectively, print no exponent. */
    bool plain = style == SW_FLOATS_FOR_CAST ? number.exponent >= -3 && number.exponent < 7
                                             : number.exponent >= -4 && number.exponent < 16;
    if (!plain)
        return put_scientific(to, &number, style);
    while (number.count < number.exponent + 2)
        number.digits[number.count++] = '0';
    return put_pointed(to, number.digits, number.count, number.exponent + 1);
}

static char *put_date(char *to, int64_t days)
{
    sw_civil_date date = sw_civil_from_days(days);
    if (date.year < 0 || date.year > 9999)
        *to++ = date.year < 0 ? '-' : '+';
    uint32_t year = (uint32_t)(date.year < 0 ? -date.year : date.year);
    to = year > 9999 ? put_leading(to, year) : put_padded(to, year, 4);
    *to++ = '-';
    to = put_two(to, date.month);
    *to++ = '-';
    return put_two(to, date.day);
}

static char *put_time(char *to, uint64_t micros)
{
    unsigned seconds = (unsigned)(micros / SW_MICROS_PER_SECOND);
    to = put_two(to, seconds / 3600);
    *to++ = ':';
    to = put_two(to, seconds / 60 % 60);
    *to++ = ':';
    return put_millionths(put_two(to, seconds % 60), (uint32_t)(micros % SW_MICROS_PER_SECOND), 0);
}

char *sw_print_timestamp(char *to, int64_t micros)
{
    to = put_date(to, sw_floor_divide(micros, SW_MICROS_PER_DAY));
    *to++ = ' ';
    return put_time(to, (uint64_t)sw_floor_modulo(micros, SW_MICROS_PER_DAY));
}

static char *put_billionths(char *to, int64_t nanos)
{
    uint32_t fraction = (uint32_t)sw_floor_modulo(nanos, 1000000000);
    if (!fraction)
        return to;
    *to++ = '.';
    to = put_padded(put_padded(to, fraction / 10, 8), fraction % 10, 1);
    while (to[-1] == '0')
        to--;
    return to;
}

static char *put_nanos(char *to, int64_t nanos)
{
    return put_billionths(
        sw_print_timestamp(to, sw_floor_divide(nanos, 1000000000) * SW_MICROS_PER_SECOND), nanos);
}

/* A file may hold a TIME that is no time of day. That is shown as its number. */
static char *put_time_of_day(char *to, int64_t value, unsigned scale)
{
    int64_t second = (int64_t)sw_power_of_ten(scale);
    if (value < 0 || value > SW_SECONDS_PER_DAY * second)
        return sw_print_decimal(to, value, scale);
    return put_billionths(put_time(to, (uint64_t)(value / second * SW_MICROS_PER_SECOND)),
                          value % second * (1000000000 / second));
}

static char *put_uuid(char *to, const char *bytes)
{
    for (size_t i = 0; i < SW_UUID_BYTES; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *to++ = '-';
        *to++ = "0123456789abcdef"[(uint8_t)bytes[i] >> 4];
        *to++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return to;
}

/* As in Spark, the first field holds all that is coarser, and a clock's fields have two digits. */
static char *put_interval(char *to, sw_type type, int64_t value)
{
    uint64_t rest = (uint64_t)sw_magnitude(value);
    to = stpcpy(to, value < 0 ? "INTERVAL '-" : "INTERVAL '");
    for (int first = sw_first_field(type), field = first; field >= type.unit; field--) {
        uint64_t size = (uint64_t)sw_interval_field_size(type, (uint8_t)field);
        if (field < first)
            to = stpcpy(to, type.id == SW_MONTHS ? "-" : field == SW_HOURS ? " " : ":");
        if (type.id == SW_INTERVAL && field != SW_DAYS && rest / size < 10)
            *to++ = '0';
        to = put_unsigned(to, rest / size);
        rest %= size;
    }
    if (type.id == SW_INTERVAL && type.unit == SW_SECONDS)
        to = put_millionths(to, (uint32_t)rest, 0);
    return stpcpy(stpcpy(to, "' "), sw_interval_fields(type));
}

char *sw_print_value(char *to, sw_type type, const spill_vector *vector, size_t row,
                     sw_float_style style)
{
    switch (type.id) {
    case SW_BOOLEAN:
        return stpcpy(to, vector->ints[row] ? "true" : "false");
    case SW_DECIMAL:
        return sw_print_decimal(to, sw_exact_at(vector, row), type.scale);
    case SW_FLOAT:
    case SW_DOUBLE:
        return sw_print_float(to, vector->doubles[row], type.id == SW_FLOAT, style);
    case SW_DATE:
        return put_date(to, vector->ints[row]);
    case SW_TIMESTAMP:
        return (sw_counts_nanos(type) ? put_nanos : sw_print_timestamp)(
            to, sw_zone_of(type) ? sw_saturate(sw_to_clock(type, vector->ints[row]))
                                 : vector->ints[row]);
    case SW_INTERVAL:
    case SW_MONTHS:
        return put_interval(to, type, vector->ints[row]);
    case SW_TIME:
        return put_time_of_day(to, vector->ints[row], type.scale);
    case SW_UUID:
        return put_uuid(to, spill_string_data(&vector->strings[row]));
    default:
        return sw_print_integer(to, vector->ints[row]);
    }
}

sw_excerpt sw_excerpt_of(const char *text, size_t length)
{
    sw_excerpt excerpt;
    size_t shown = spill_min(length, SW_EXCERPT_BYTES);
    while (shown && shown < length &&
           sw_continues_character(text[shown])) /* Keep characters whole. */
        shown--;
    char *to = excerpt.text;
    bool is_utf8 = sw_is_utf8((sw_text){text, text + shown});
    for (size_t i = 0; i < shown; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < ' ' || byte == 0x7F || (byte > 0x7F && !is_utf8))
            to += snprintf(to, 5, "\\x%02X", byte);
        else
            *to++ = (char)byte;
    }
    stpcpy(to, shown < length ? "..." : "");
    return excerpt;
}

sw_excerpt sw_excerpt_of_value(sw_type type, const spill_vector *vector, size_t row)
{
    if (sw_is_nested(type))
        return (sw_excerpt){"..."};
    if (vector->kind == SPILL_STRING && type.id != SW_UUID)
        return sw_excerpt_of(spill_string_data(&vector->strings[row]), vector->strings[row].length);
    sw_excerpt excerpt;
    *sw_print_value(excerpt.text, type, vector, row, SW_FLOATS_FOR_OUTPUT) = '\0';
    return excerpt;
}
