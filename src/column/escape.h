/* column/escape.h: strings as the text formats spell them, both ways.
 * Each function that writes returns the end of what it wrote, or NULL if its input is invalid. */
#ifndef SW_ESCAPE_H
#define SW_ESCAPE_H

#include "column/utf8.h"

/* The top bit of each byte that is zero. Bytes above the lowest such may be set wrongly. */
static inline uint64_t sw_zero_bytes(uint64_t word)
{
    return (word - SPILL_EVERY_BYTE(1)) & ~word & SPILL_EVERY_BYTE(0x80);
}

/* Each takes up to twice the length, and two more. The second quotes only where it must. */
char *sw_put_quoted(char *to, sw_text text);
char *sw_put_csv_field(char *to, sw_text text, char delimiter);

/* The longest that a text becomes in JSON: \u0001 for each byte, and the quotes. */
static inline size_t sw_json_string_bound(size_t length)
{
    return 6 * length + 2;
}

/* With its quotes. */
char *sw_put_json_string(char *to, sw_text text);

/* Four bytes for every three that are begun. */
char *sw_put_base64(char *to, sw_text bytes);

/* These take what lies between any quotes, and never write more than that. The first is for a
 * quoted field, whose `escape` may be 0, and the second for a format without quotes. */
char *sw_undo_quoting(char *to, sw_text content, char quote, char escape);
char *sw_undo_bare_escapes(char *to, sw_text content, char escape);
char *sw_undo_json_escapes(char *to, sw_text content);
char *sw_undo_base64(char *to, sw_text content);

#define SW_ENCODING_ADVICE "name the file's encoding, as with --encoding windows-1252"

#endif
