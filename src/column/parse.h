/* column/parse.h: text as values. Every function takes the whole text or fails. */
#ifndef SW_PARSE_H
#define SW_PARSE_H

#include "column/type.h"

typedef struct {
    const char *at, *end;
} sw_text;

/* A number as written: `digits` times ten to the `exponent`. */
typedef struct {
    spill_int128 digits; /* Not negative, and without trailing zeros. */
    int exponent;
    int significant; /* How many there are. Past 38, `digits` holds the first 38. */
    int scale;       /* Places after the point, trailing zeros included. */
    bool negative;
    bool is_whole; /* It has neither a point nor an exponent. */
    bool padded;   /* It starts with a plus sign or a needless zero, as codes do. */
} sw_number;

/* What to do with digits that the type has no place for. */
typedef enum { SW_REFUSE_LOSS, SW_ALLOW_LOSS } sw_loss;

static inline bool sw_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline size_t sw_text_length(sw_text text)
{
    return (size_t)(text.end - text.at);
}

static inline sw_text sw_text_of(const spill_string *string)
{
    const char *data = spill_string_data(string);
    return (sw_text){data, data + string->length};
}

static inline sw_text sw_text_from(const char *terminated)
{
    return (sw_text){terminated, terminated + strlen(terminated)};
}

static inline bool sw_text_equal(sw_text a, sw_text b)
{
    return sw_text_length(a) == sw_text_length(b) && memcmp(a.at, b.at, sw_text_length(a)) == 0;
}

/* -1 if it is not one. */
static inline int sw_hex_digit(char c)
{
    return sw_is_digit(c) ? c - '0' : (unsigned)((c | 32) - 'a') < 6 ? (c | 32) - 'a' + 10 : -1;
}

/* Consumes `c` if it comes next. */
static inline bool sw_text_take(sw_text *text, char c)
{
    bool found = text->at < text->end && *text->at == c;
    text->at += found;
    return found;
}

/* Takes up to `most`, and returns how many. */
static inline int sw_take_digits(sw_text *text, int most, unsigned *out)
{
    int count = 0;
    for (*out = 0; count < most && text->at < text->end && sw_is_digit(*text->at); count++)
        *out = 10 * *out + (unsigned)(*text->at++ - '0');
    return count;
}

sw_text sw_text_trim(sw_text text);

/* In any letter case. */
bool sw_text_is(sw_text text, const char *word);

bool sw_parse_number(sw_text text, sw_number *out);

/* Scales the number for a DECIMAL. False if it does not fit. */
bool sw_number_to_decimal(const sw_number *number, sw_type type, sw_loss loss, spill_int128 *out);

/* The digits and exponent that a finite double prints with. */
sw_number sw_number_of_double(double value);

/* How the nearest double prints as the same number, if it does. */
typedef enum {
    SW_NO_DOUBLE,
    SW_SHORTEST_DOUBLE, /* With the fewest digits, as 0.1. */
    SW_LONG_DOUBLE,     /* With more than it needs, as 0.10000000000000001. */
} sw_double_fit;

sw_double_fit sw_number_as_double(const sw_number *number, sw_text text);

/* NaN and the infinities. */
bool sw_parse_special_float(sw_text text, double *out);

/* 32 hexadecimal digits, with or without the usual dashes. */
bool sw_parse_uuid(sw_text text, char bytes[SW_UUID_BYTES]);

/* Reads any type but a string into `out` at `row`. */
bool sw_parse_value(sw_text text, sw_type type, sw_loss loss, spill_vector *out, size_t row);

#endif
