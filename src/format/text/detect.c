#include "format/text/detect.h"

#include "column/parse_time.h"

enum {
    MARKER = 1 << 0,
    TEXT = 1 << 1,
    BOOLEAN = 1 << 2,
    DATE = 1 << 3,
    TIMESTAMP = 1 << 4,
    INTEGER = 1 << 5,
    FRACTION = 1 << 6,    /* Any finite number that a BIGINT would not give back. */
    SPECIAL = 1 << 7,     /* NaN or an infinity. */
    LOSSY = 1 << 8,       /* A number that a double would not give back. */
    CODE = 1 << 9,        /* Text such as 007, which would lose something as a number or a date. */
    DIGIT_DATE = 1 << 10, /* An integer that --date-format also reads as a date. */

    /* These only describe the others. */
    GROUPED = 1 << 11,
    SHORT_YEAR = 1 << 12,
    OFFSET = 1 << 13,
    ONLY_HERE = 1 << 14, /* The other convention makes text of some value. */
    REMARKS = GROUPED | SHORT_YEAR | OFFSET | ONLY_HERE,
};

/* After this many words, a column is no longer one of figures with a few strays. */
enum { MANY_WORDS = 16 };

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

static unsigned add_number(sw_reading *reading, const sw_number *number, sw_text value)
{
    if (number->padded)
        return CODE;
    reading->whole_digits = larger(reading->whole_digits, number->significant + number->exponent);
    reading->scale = larger(reading->scale, number->scale);
    unsigned lossy = sw_number_fits_double(number, value) ? 0 : LOSSY;
    if (!number->is_whole)
        return FRACTION | lossy;
    int64_t integer;
    spill_vector slot = {.kind = SPILL_INT64, .ints = &integer};
    bool fits = number->significant + number->exponent <= SW_MAX_NARROW_DIGITS ||
                sw_parse_value(value, sw_type_of(SW_BIGINT), SW_REFUSE_LOSS, &slot, 0);
    return fits ? INTEGER | lossy : FRACTION | LOSSY; /* A long id is never a double. */
}

static unsigned date_form(sw_text value, const sw_notation *notation, sw_convention convention,
                          sw_spelling *spelling)
{
    sw_moment moment;
    if ((notation && !sw_respell_date(value, notation, convention, spelling)) ||
        !sw_parse_moment(spelling->text, &moment) || moment.loose)
        return 0;
    return (moment.truncated  ? CODE
            : moment.has_time ? TIMESTAMP
                              : DATE) |
           (moment.has_offset ? OFFSET : 0) | (spelling->guesses_century ? SHORT_YEAR : 0);
}

/* The reading of one value. */
static sw_reading read_value(sw_text value, const sw_notation *notation, sw_convention convention,
                             sw_value_kind kind, sw_spelling *spelling)
{
    sw_reading reading = {0};
    sw_number number;
    double special;
    spelling->text = value;
    spelling->has_groups = spelling->guesses_century = false;
    if (kind == SW_ANY_VALUE &&
        (!notation || sw_respell_number(value, notation, convention, spelling)) &&
        sw_parse_number(spelling->text, &number)) {
        reading.forms =
            add_number(&reading, &number, spelling->text) | (spelling->has_groups ? GROUPED : 0);
        sw_spelling other;
        unsigned date =
            notation && notation->date_format ? date_form(value, notation, convention, &other) : 0;
        if (date)
            reading.forms = date == DATE && reading.forms == INTEGER ? DIGIT_DATE : date;
    } else if (!(reading.forms = date_form(value, notation, convention, spelling))) {
        spelling->text = value;
        reading.forms = sw_parse_special_float(value, &special)                   ? SPECIAL
                        : kind == SW_JSON_STRING                                  ? TEXT
                        : sw_text_is(value, "true") || sw_text_is(value, "false") ? BOOLEAN
                        : sw_is_null_marker(value)                                ? MARKER
                                                                                  : TEXT;
    }
    return reading;
}

static void merge_reading(sw_reading *reading, const sw_reading *more)
{
    reading->forms |= more->forms;
    reading->whole_digits = larger(reading->whole_digits, more->whole_digits);
    reading->scale = larger(reading->scale, more->scale);
}

static void keep_first(sw_example *example, sw_text value)
{
    size_t length = spill_min(sw_text_length(value), sizeof example->text - 1);
    while (length && length < sw_text_length(value) && (value.at[length] & 0xC0) == 0x80)
        length--;
    if (!*example->text)
        memcpy(example->text, value.at, length);
}

void sw_evidence_add(sw_evidence *evidence, sw_text value, const sw_notation *notation,
                     sw_value_kind kind)
{
    value = sw_text_trim(value);
    sw_spelling spellings[SW_CONVENTIONS];
    sw_reading first = read_value(value, notation, SW_POINT_OR_MONTH_FIRST, kind, &spellings[0]);
    sw_reading second = first;
    bool is_universal =
        !notation || (first.forms & INTEGER && !(first.forms & GROUPED)) ||
        (first.forms & (DATE | TIMESTAMP) && spellings[0].text.at == value.at) ||
        (first.forms & FRACTION && notation->decimal_marks[0] == notation->decimal_marks[1]);
    if (!is_universal) {
        second = read_value(value, notation, SW_COMMA_OR_DAY_FIRST, kind, &spellings[1]);
        if ((first.forms ^ second.forms) & TEXT)
            (first.forms & TEXT ? &second : &first)->forms |= ONLY_HERE;
        if ((first.forms | second.forms) & SHORT_YEAR ||
            (!((first.forms | second.forms) & TEXT) &&
             !sw_text_equal(spellings[0].text, spellings[1].text)))
            keep_first(&evidence->first_doubt, value);
    }
    if (first.forms & second.forms & (TEXT | CODE)) {
        evidence->words++;
        keep_first(&evidence->first_word, value);
    } else {
        evidence->figures += !(first.forms & (MARKER | BOOLEAN));
    }
    merge_reading(&evidence->readings[0], &first);
    merge_reading(&evidence->readings[1], &second);
}

void sw_evidence_merge(sw_evidence *evidence, const sw_evidence *more)
{
    for (size_t i = 0; i < SW_CONVENTIONS; i++)
        merge_reading(&evidence->readings[i], &more->readings[i]);
    evidence->figures += more->figures;
    evidence->words += more->words;
    keep_first(&evidence->first_word, sw_text_from(more->first_word.text));
    keep_first(&evidence->first_doubt, sw_text_from(more->first_doubt.text));
}

bool sw_evidence_is_plain_text(const sw_evidence *evidence)
{
    return evidence->words >= MANY_WORDS ||
           evidence->readings[0].forms & evidence->readings[1].forms & CODE;
}

bool sw_evidence_decides(const sw_evidence *evidence)
{
    return evidence->readings[0].forms & ~(unsigned)MARKER;
}

bool sw_evidence_needs(const sw_evidence *evidence, sw_convention convention)
{
    return evidence->readings[convention].forms & ONLY_HERE;
}

bool sw_reading_has_numbers(const sw_reading *reading)
{
    return reading->forms & (INTEGER | FRACTION);
}

bool sw_reading_has_groups(const sw_reading *reading)
{
    return reading->forms & GROUPED;
}

bool sw_reading_guesses_century(const sw_reading *reading)
{
    return reading->forms & SHORT_YEAR;
}

bool sw_reading_has_offsets(const sw_reading *reading)
{
    return reading->forms & OFFSET;
}

bool sw_reading_fits(const sw_reading *reading, sw_type type)
{
    static const unsigned held[SW_VARCHAR] = {
        [SW_BOOLEAN] = BOOLEAN,
        [SW_BIGINT] = INTEGER | DIGIT_DATE | LOSSY,
        [SW_DOUBLE] = INTEGER | DIGIT_DATE | FRACTION | SPECIAL,
        [SW_DECIMAL] = INTEGER | DIGIT_DATE | FRACTION | LOSSY,
        [SW_DATE] = DATE | DIGIT_DATE,
        [SW_TIMESTAMP] = DATE | DIGIT_DATE | TIMESTAMP,
    };
    if (reading->forms & ~(held[type.id] | (type.id == SW_NULL ? 0 : MARKER | REMARKS)))
        return false;
    return type.id != SW_DECIMAL ||
           (reading->scale <= type.scale && reading->whole_digits <= type.precision - type.scale);
}

sw_type sw_reading_type(const sw_reading *reading)
{
    unsigned scale = (unsigned)reading->scale;
    unsigned digits =
        scale ? (unsigned)reading->whole_digits + scale + SPARE_DIGITS : SW_MAX_DIGITS;
    const sw_type candidates[] = {{.id = SW_BOOLEAN},
                                  {.id = SW_DATE},
                                  {.id = SW_BIGINT},
                                  {.id = SW_DOUBLE},
                                  sw_decimal_type(digits, scale),
                                  {SW_TIMESTAMP, .is_instant = sw_reading_has_offsets(reading)}};
    for (size_t i = 0; reading->forms & ~(unsigned)MARKER && i < SPILL_COUNT(candidates); i++)
        if (sw_reading_fits(reading, candidates[i]))
            return candidates[i];
    return sw_type_of(reading->forms ? SW_VARCHAR : SW_NULL);
}
