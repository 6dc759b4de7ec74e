#include "format/csv/detect.h"

#include "column/parse_time.h"

#include <ctype.h>

enum {
    MARKER = 1 << 0,
    TEXT = 1 << 1,
    BOOLEAN = 1 << 2,
    DATE = 1 << 3,
    TIMESTAMP = 1 << 4,
    INTEGER = 1 << 5,
    FRACTION = 1 << 6,   /* Any finite number that a BIGINT would not give back. */
    SPECIAL = 1 << 7,    /* NaN or an infinity. */
    LOSSY = 1 << 8,      /* A number that a double would not give back. */
    OTHER_DATE = 1 << 9, /* Text such as 01/02/2024, whose day and month cannot be told apart. */
};

/* A DECIMAL gets more whole digits than were seen, so that a later, larger value seldom misfits. */
enum { SPARE_DIGITS = 4 };

bool sw_is_null_marker(sw_text value)
{
    value = sw_text_trim(value);
    size_t length = sw_text_length(value);
    return !length || sw_text_is(value, "null") ||
           (length == 2 && (memcmp(value.at, "NA", 2) == 0 || memcmp(value.at, "\\N", 2) == 0));
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static unsigned add_number(sw_evidence *evidence, const sw_number *number, sw_text value)
{
    if (number->padded)
        return TEXT;
    evidence->whole_digits = larger(evidence->whole_digits, number->significant + number->exponent);
    evidence->scale = larger(evidence->scale, number->scale);
    unsigned lossy = sw_number_fits_double(number, value) ? 0 : LOSSY;
    if (!number->is_whole)
        return FRACTION | lossy;
    int64_t integer;
    spill_vector slot = {.kind = SPILL_INT64, .ints = &integer};
    bool fits = number->significant + number->exponent <= SW_MAX_NARROW_DIGITS ||
                sw_parse_value(value, sw_type_of(SW_BIGINT), SW_REFUSE_LOSS, &slot, 0);
    return fits ? INTEGER | lossy : FRACTION | LOSSY; /* A long id is never a double. */
}

/* Three short fields with a year at either end, and then perhaps a time. */
static bool looks_like_date(sw_text value)
{
    size_t digits[3] = {0};
    for (size_t field = 0; field < 3; field++) {
        const char *start = value.at;
        for (; value.at < value.end && isalnum((unsigned char)*value.at); value.at++)
            digits[field] += sw_is_digit(*value.at);
        size_t length = (size_t)(value.at - start);
        bool is_month_name = !digits[field] && length == 3 && field < 2;
        if (!is_month_name && (digits[field] != length || length == 0 || length == 3 || length > 4))
            return false;
        if (field < 2 && !sw_text_take(&value, '/') && !sw_text_take(&value, '.') &&
            !sw_text_take(&value, '-') && !sw_text_take(&value, ' '))
            return false;
    }
    return (digits[0] == 4) != (digits[2] == 4) && digits[1] != 4 && (digits[0] || digits[1]) &&
           (value.at == value.end || *value.at == ' ');
}

void sw_evidence_add(sw_evidence *evidence, sw_text value)
{
    if (evidence->forms & TEXT)
        return;
    value = sw_text_trim(value);
    sw_number number;
    sw_moment moment;
    double special;
    if (sw_parse_number(value, &number))
        evidence->forms |= add_number(evidence, &number, value);
    else if (sw_parse_moment(value, &moment))
        evidence->forms |= moment.loose && looks_like_date(value) ? OTHER_DATE
                           : moment.loose || moment.truncated     ? TEXT
                           : moment.has_time                      ? TIMESTAMP
                                                                  : DATE;
    else if (sw_text_is(value, "true") || sw_text_is(value, "false"))
        evidence->forms |= BOOLEAN;
    else if (sw_parse_special_float(value, &special))
        evidence->forms |= SPECIAL;
    else if (looks_like_date(value))
        evidence->forms |= OTHER_DATE;
    else
        evidence->forms |= sw_is_null_marker(value) ? MARKER : TEXT;
}

void sw_evidence_merge(sw_evidence *evidence, const sw_evidence *more)
{
    evidence->forms |= more->forms;
    evidence->whole_digits = larger(evidence->whole_digits, more->whole_digits);
    evidence->scale = larger(evidence->scale, more->scale);
}

bool sw_evidence_decides(const sw_evidence *evidence)
{
    return evidence->forms & ~(unsigned)MARKER;
}

bool sw_evidence_is_text(const sw_evidence *evidence)
{
    return sw_evidence_decides(evidence) && sw_evidence_type(evidence).id == SW_VARCHAR;
}

bool sw_evidence_suggests_dates(const sw_evidence *evidence)
{
    return (evidence->forms & ~(unsigned)(MARKER | DATE | TIMESTAMP)) == OTHER_DATE;
}

bool sw_evidence_fits(const sw_evidence *evidence, sw_type type)
{
    static const unsigned held[SW_VARCHAR] = {
        [SW_BOOLEAN] = BOOLEAN,
        [SW_BIGINT] = INTEGER | LOSSY,
        [SW_DOUBLE] = INTEGER | FRACTION | SPECIAL,
        [SW_DECIMAL] = INTEGER | FRACTION | LOSSY,
        [SW_DATE] = DATE,
        [SW_TIMESTAMP] = DATE | TIMESTAMP,
    };
    if (evidence->forms & ~(held[type.id] | (type.id == SW_NULL ? 0 : MARKER)))
        return false;
    return type.id != SW_DECIMAL ||
           (evidence->scale <= type.scale && evidence->whole_digits <= type.precision - type.scale);
}

sw_type sw_evidence_type(const sw_evidence *evidence)
{
    unsigned scale = (unsigned)evidence->scale;
    unsigned digits =
        scale ? (unsigned)evidence->whole_digits + scale + SPARE_DIGITS : SW_MAX_DIGITS;
    const sw_type candidates[] = {{.id = SW_BOOLEAN}, {.id = SW_BIGINT},
                                  {.id = SW_DOUBLE},  sw_decimal_type(digits, scale),
                                  {.id = SW_DATE},    {.id = SW_TIMESTAMP}};
    for (size_t i = 0; sw_evidence_decides(evidence) && i < SPILL_COUNT(candidates); i++)
        if (sw_evidence_fits(evidence, candidates[i]))
            return candidates[i];
    return sw_type_of(evidence->forms ? SW_VARCHAR : SW_NULL);
}
