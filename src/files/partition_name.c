#include "files/partition_name.h"

#include "column/print.h"
#include "format/text/detect.h"

#include <stdio.h>

static bool ends_with(sw_text text, const char *ending)
{
    size_t length = strlen(ending);
    return sw_text_length(text) >= length && memcmp(text.end - length, ending, length) == 0;
}

/* Hadoop's marks of a file that is being copied, and of an object that stands for a folder. */
static bool has_hidden_ending(sw_text name)
{
    return ends_with(name, "._COPYING_") || ends_with(name, "_$folder$");
}

/* Beyond Hive's rule, the first character is escaped where the value would otherwise read as NULL,
 * and the last where it would hide the folder. */
char *sw_escape_name(char *to, sw_text text)
{
    bool misleads = sw_text_equal(text, sw_text_from(SW_DEFAULT_PARTITION));
    bool hides = has_hidden_ending(text);
    for (const char *at = text.at; at < text.end; at++) {
        unsigned char c = (unsigned char)*at;
        if (c < ' ' || strchr("\"#%'*/:=?\\{[]^\x7F", c) || (at == text.at && misleads) ||
            (at + 1 == text.end && hides))
            to += snprintf(to, 4, "%%%02X", c);
        else
            *to++ = *at;
    }
    return to;
}

sw_text sw_unescape_name(char *to, sw_text text)
{
    sw_text plain = {to, to};
    for (; text.at < text.end; text.at++, plain.end++) {
        bool is_escape = *text.at == '%' && sw_text_length(text) >= 3 &&
                         sw_hex_digit(text.at[1]) >= 0 && sw_hex_digit(text.at[2]) >= 0;
        *to++ =
            (char)(is_escape ? 16 * sw_hex_digit(text.at[1]) + sw_hex_digit(text.at[2]) : *text.at);
        text.at += is_escape ? 2 : 0;
    }
    return plain;
}

char *sw_print_partition_value(char *to, sw_type type, const spill_vector *values, size_t row)
{
    bool is_zero = values->kind == SPILL_DOUBLE && values->doubles[row] == 0;
    return is_zero ? stpcpy(to, "0.0") : sw_print_value(to, type, values, row, SW_FLOATS_FOR_CAST);
}

/* As the type prints it, and empty for NULL. Text that is no value of the type stays as it is. */
static sw_text reprint(char *to, sw_type type, sw_text text)
{
    if (type.id == SW_NULL || sw_type_kind(type) == SPILL_STRING)
        return text;
    if (sw_is_null_marker(text))
        return (sw_text){to, to};
    sw_value value = {.wide = 0};
    spill_vector view = sw_value_view(&value, type);
    return sw_parse_value(text, type, SW_REFUSE_LOSS, &view, 0)
               ? (sw_text){to, sw_print_partition_value(to, type, &view, 0)}
               : text;
}

sw_path sw_own_spelling(const sw_column *key, const char *name)
{
    SW_ASSERT(strlen(name) <= SW_LONGEST_FOLDER_NAME);
    sw_path own = sw_join("", name);
    size_t prefix = strlen(key->name);
    if (strncmp(name, key->name, prefix) != 0 || strcmp(name + prefix, SW_DEFAULT_PARTITION) == 0)
        return own;
    char plain[SW_LONGEST_FOLDER_NAME + 1], printed[SW_MAX_PRINTED];
    sw_text value = sw_unescape_name(plain, sw_text_from(name + prefix));
    value = reprint(printed, key->type, value);
    char *end = sw_text_length(value) ? sw_escape_name(own.text + prefix, value)
                                      : stpcpy(own.text + prefix, SW_DEFAULT_PARTITION);
    *end = '\0';
    return own;
}

bool sw_is_hidden_name(const char *name)
{
    return *name == '.' || (*name == '_' && !strchr(name, '=')) ||
           strcmp(name, SW_LOST_AND_FOUND) == 0 || has_hidden_ending(sw_text_from(name));
}
