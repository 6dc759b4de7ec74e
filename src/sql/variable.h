/* sql/variable.h: the values that fill ${NAME}. A variable is held as the text that set it:
 *
 *     NAME=VALUE                    from --var; its type follows from its text and its place
 *     NAME~VALUE                     from SET, where it looks like SQL; it cannot stand as a value
 *     NAME:TYPE=VALUE               from typed-var
 *     NAME:(TYPE=VALUE,TYPE=VALUE)  a list from typed-var, which may be empty
 *
 * TYPE is a type's name without sizes. In a typed VALUE any byte may be written as %XX, and
 * a percent sign, a comma and a closing parenthesis must be. */
#ifndef SW_SQL_VARIABLE_H
#define SW_SQL_VARIABLE_H

#include "sql/source.h"

#include <ctype.h>

typedef struct {
    sw_type type; /* SW_NULL for a value from --var. */
    sw_text text; /* Terminated. */
} sw_variable_value;

typedef struct {
    sw_variable_value *values; /* One, unless it is a list. */
    size_t count;
    bool is_list, looks_like_sql;
    bool is_parameter; /* It stood as :NAME, which no engine pastes in as SQL. */
} sw_variable;

/* The length of the name of a variable that starts the text; 0 if none does. */
size_t sw_variable_name_length(const char *text);

/* If ${NAME} is at `*at`, moves past it and gives its variable. Otherwise `*out` is NULL. */
bool sw_take_variable(sw_sql *sql, const char **at, const sw_variable **out);

/* The same for :NAME, but only if there is such a variable. */
bool sw_take_parameter(sw_sql *sql, const char **at, const sw_variable **out);

/* A letter, a digit, _ or a byte of a character beyond ASCII. */
static inline bool sw_is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

/* The length of a prefix such as `hivevar:`, or 0. All share one set of names. */
size_t sw_namespace_length(const char *text);

#endif
