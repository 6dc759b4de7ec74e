/* column/print.h: values as text. Each function returns the end of what it wrote, and may touch
 * up to SW_MAX_PRINTED bytes. Do not count on a terminator. */
#ifndef SW_PRINT_H
#define SW_PRINT_H

#include "column/type.h"

enum { SW_MAX_PRINTED = 64 };

typedef enum {
    SW_FLOATS_FOR_OUTPUT, /* 1500000000.0, 1e+20 */
    SW_FLOATS_FOR_CAST,   /* 1.5E9, 1.0E20: as Spark's CAST to a string. */
} sw_float_style;

char *sw_print_integer(char *to, int64_t value);
char *sw_print_decimal(char *to, spill_int128 unscaled, unsigned scale);
char *sw_print_float(char *to, double value, bool single, sw_float_style style);
char *sw_print_timestamp(char *to, int64_t micros);

/* Any value that is not NULL, text, binary, nested or carried. */
char *sw_print_value(char *to, sw_type type, const spill_vector *vector, size_t row,
                     sw_float_style style);

enum { SW_EXCERPT_BYTES = 40 };

typedef struct {
    char text[4 * SW_EXCERPT_BYTES + 8]; /* Each byte may become \xNN, and "..." may follow. */
} sw_excerpt;

/* The start of some input, terminated and safe to show in a message. */
sw_excerpt sw_excerpt_of(const char *text, size_t length);

/* The same for any value that is not NULL. */
sw_excerpt sw_excerpt_of_value(sw_type type, const spill_vector *vector, size_t row);

#endif
