/* format/text/detect.h: the narrowest type that holds some texts without changing any of them, and
 * the convention by which they are written. */
#ifndef SW_TEXT_DETECT_H
#define SW_TEXT_DETECT_H

#include "format/text/spelling.h"

/* A column's values as one convention would have them. */
typedef struct {
    unsigned forms;
    int whole_digits, scale; /* The most that any number needs. */
} sw_reading;

typedef struct {
    char text[32];
} sw_example;

/* What has been seen of a column. Zeroed, it is nothing. */
typedef struct {
    sw_reading readings[SW_CONVENTIONS];
    uint64_t figures, words; /* Values that some convention makes a number or a date, and others. */
    sw_example first_word;
    sw_example first_doubt; /* A value whose meaning depends on the convention; empty if none. */
} sw_evidence;

/* What a value's quotes say of it. */
typedef enum { SW_ANY_VALUE, SW_JSON_STRING } sw_value_kind;

/* Without a notation, only SQL's own spellings count. */
void sw_evidence_add(sw_evidence *evidence, sw_text value, const sw_notation *notation,
                     sw_value_kind kind);
void sw_evidence_merge(sw_evidence *evidence, const sw_evidence *more);

/* Whether more values could teach nothing. */
bool sw_evidence_is_plain_text(const sw_evidence *evidence);

/* Whether any value so far tells what the column is. */
bool sw_evidence_decides(const sw_evidence *evidence);

/* Whether some value makes sense under this convention alone. */
bool sw_evidence_needs(const sw_evidence *evidence, sw_convention convention);

bool sw_reading_has_numbers(const sw_reading *reading);
bool sw_reading_has_groups(const sw_reading *reading);
bool sw_reading_guesses_century(const sw_reading *reading);
bool sw_reading_has_offsets(const sw_reading *reading);
sw_type sw_reading_type(const sw_reading *reading);

/* Whether a column detected as `type`, which is not VARCHAR, holds all that the reading shows. */
bool sw_reading_fits(const sw_reading *reading, sw_type type);

/* Blank, `NULL`, `NA` or `\N`: NULL in a column that is not text. */
bool sw_is_null_marker(sw_text value);

#endif
