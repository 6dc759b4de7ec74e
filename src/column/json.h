/* column/json.h: a JSON scanner that allocates nothing, for JSON Lines, metadata and functions.
 * The text is one line. It must end with a line feed, which stops every loop here, and
 * SPILL_PADDING more bytes must be readable after that. */
#ifndef SW_JSON_H
#define SW_JSON_H

#include "column/escape.h"

enum { SW_MAX_JSON_DEPTH = 200 };

static inline const char *sw_json_skip_spaces(const char *at)
{
    while (*at == ' ' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

/* The end of the value that begins at `at`, inside `depth` arrays and objects; NULL if invalid. */
const char *sw_json_skip_value(const char *at, size_t depth);

/* Passes a key and its colon, and returns the start of the value; NULL if they are invalid. `key`
 * gets what lies between the quotes, escapes included. */
const char *sw_json_skip_key(const char *at, sw_text *key);

/* Makes one line of `size` bytes, with a line feed in the spare byte after them, and gives the
 * value that they begin with. Its `end` is NULL if that is invalid. */
sw_text sw_json_document(char *text, size_t size);

/* Copies a text to where it has a byte to spare, and padding. Returns whether it is one value, and
 * nothing more. */
bool sw_copy_if_json(char *to, sw_text text);

/* The functions below take values that `sw_json_skip_value` has accepted. A value is its text as
 * written: `sw_undo_json_escapes` decodes what lies between a string's quotes. */

/* Steps through an array or an object. `*item` starts zeroed, and gets each element or member's
 * value in turn. `key` may be NULL. False at the end, and for any other kind of value. */
bool sw_json_next(sw_text container, sw_text *key, sw_text *item);

/* The value of the member whose key is written as `name`; zeroed if there is none. */
sw_text sw_json_member(sw_text object, const char *name);

/* What lies between a string's quotes; empty for any other kind of value. */
static inline sw_text sw_json_content(sw_text value)
{
    return value.at && *value.at == '"' ? (sw_text){value.at + 1, value.end - 1} : sw_text_from("");
}

#endif
