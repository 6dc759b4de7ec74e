#include "files/partition_name.h"

#include <stdio.h>

/* Beyond Hive's rule, the first character is escaped where the value would otherwise read as NULL.
 */
char *sw_escape_name(char *to, sw_text text)
{
    bool misleads = sw_text_equal(text, sw_text_from(SW_DEFAULT_PARTITION));
    for (const char *at = text.at; at < text.end; at++) {
        unsigned char c = (unsigned char)*at;
        if (c < ' ' || strchr("\"#%'*/:=?\\{[]^\x7F", c) || (at == text.at && misleads))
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

bool sw_is_hidden_name(const char *name)
{
    static const char unfinished[] = "._COPYING_", folder_marker[] = "_$folder$";
    const char *end = name + strlen(name);
    return *name == '.' || (*name == '_' && !strchr(name, '=')) ||
           (strlen(name) >= strlen(unfinished) &&
            strcmp(end - strlen(unfinished), unfinished) == 0) ||
           (strlen(name) >= strlen(folder_marker) &&
            strcmp(end - strlen(folder_marker), folder_marker) == 0);
}
