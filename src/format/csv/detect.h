/* format/csv/detect.h: the narrowest type that holds some texts without changing any of them. */
#ifndef SW_CSV_DETECT_H
#define SW_CSV_DETECT_H

#include "column/parse.h"

/* What has been seen of a column. Zeroed, it is nothing. */
typedef struct {
    unsigned forms;
    int whole_digits, scale; /* The most that any number needs. */
} sw_evidence;

void sw_evidence_add(sw_evidence *evidence, sw_text value);
void sw_evidence_merge(sw_evidence *evidence, const sw_evidence *more);

/* Whether any value so far tells what the column is. */
bool sw_evidence_decides(const sw_evidence *evidence);
bool sw_evidence_is_text(const sw_evidence *evidence);

/* Whether the values are text only because of how their dates are spelled. */
bool sw_evidence_suggests_dates(const sw_evidence *evidence);

sw_type sw_evidence_type(const sw_evidence *evidence);

/* Whether a column detected as `type`, which is not VARCHAR, holds all that the evidence shows. */
bool sw_evidence_fits(const sw_evidence *evidence, sw_type type);

/* Blank, `NULL`, `NA` or `\N`: NULL in a column that is not text. */
bool sw_is_null_marker(sw_text value);

#endif
