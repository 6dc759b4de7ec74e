/* column/json_value.h: JSON as values of a type. It takes what column/json.h has accepted. */
#ifndef SW_COLUMN_JSON_VALUE_H
#define SW_COLUMN_JSON_VALUE_H

#include "column/json.h"
#include "column/packed.h"

enum { SW_MAX_JSON_KEY = 4096 };

typedef struct {
    enum {
        SW_JSON_DECLARED, /* Any spelling that CAST takes will do, if no digit is lost. */
        SW_JSON_DETECTED, /* Nothing may be lost, so a key that a struct lacks does not fit either.
                           */
        SW_JSON_STRICT,   /* As from_json reads in FAILFAST mode. */
        SW_JSON_PERMISSIVE, /* The same, but a struct's field that does not fit is NULL. */
    } mode;
    const sw_zone *zone;
    sw_text date_pattern, timestamp_pattern; /* Either may be empty. */
} sw_json_rules;

/* Packs one item. The parts that are not used become NULL. SPILL_BAD_DATA, with no message, if the
 * value does not fit. */
SPILL_NODISCARD spill_status sw_pack_json(sw_packer *out, sw_type type, const sw_used_parts *use,
                                          sw_text json, const sw_json_rules *rules);

/* Gives each field the object's last member of its name, or zeroes. With `in_any_case`, a field
 * that has none takes a member in another letter case. Returns the first key that no field has
 * taken, or zeroes, and tells whether one was taken twice. */
sw_text sw_match_members(sw_text object, const sw_column *fields, size_t count, bool in_any_case,
                         sw_text *values, bool *has_repeats);

/* Appends a value without blanks, and with its numbers and escapes as Spark rewrites them. */
void sw_put_compact_json(sw_packer *out, sw_text json);

/* Packs a string's content, or any other value's compact JSON. `text` is scratch. */
void sw_pack_json_as_text(sw_packer *out, sw_packer *text, sw_text json);

/* Appends what a string stands for. An escape that is invalid stays as it is written, and makes it
 * return false. */
bool sw_put_json_content(sw_packer *out, sw_text string);

#endif
