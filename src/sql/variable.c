#include "sql/variable.h"

#include <ctype.h>

size_t sw_variable_name_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && text[length] && strchr("0123456789.-", text[length])))
        length++;
    return length;
}

/* A terminated copy of the text up to one of `stops`, with each %XX undone. */
static bool take_decoded(sw_sql *sql, const char **at, const char *stops, sw_text *out)
{
    const char *from = *at, *end = from + strcspn(from, stops);
    char *to = sw_sql_array(sql, (size_t)(end - from) + 1, 1);
    if (!to)
        return false;
    for (out->at = to; from < end; from++) {
        if (*from != '%') {
            *to++ = *from;
            continue;
        }
        int high = sw_hex_digit(from[1]), low = high < 0 ? -1 : sw_hex_digit(from[2]);
        if (high < 0 || low < 0)
            return false;
        *to++ = (char)(high << 4 | low);
        from += 2;
    }
    out->end = to;
    *at = end;
    return true;
}

static bool take_typed_value(sw_sql *sql, const char **at, sw_variable *variable)
{
    sw_variable_value *value = SW_SQL_PUSH(sql, variable->values, variable->count);
    sw_text type;
    return value && take_decoded(sql, at, "=", &type) && sw_type_named(type.at, &value->type) &&
           *(*at)++ == '=' && take_decoded(sql, at, ",)", &value->text);
}

/* `at` is what follows the name. False if it is malformed, or memory is short. */
static bool decode(sw_sql *sql, const char *at, sw_variable *out)
{
    out->looks_like_sql = *at == '~';
    if (*at++ != ':') {
        sw_variable_value *value = SW_SQL_PUSH(sql, out->values, out->count);
        if (value)
            value->text = sw_text_from(at);
        return value;
    }
    out->is_list = *at == '(';
    if (!out->is_list)
        return take_typed_value(sql, &at, out) && !*at;
    if (strcmp(at, "()") == 0)
        return true;
    do {
        at++;
        if (!take_typed_value(sql, &at, out))
            return false;
    } while (*at == ',');
    return strcmp(at, ")") == 0;
}

size_t sw_namespace_length(const char *text)
{
    static const char *const prefixes[] = {
        "hivevar:", "hiveconf:", "sparkconf:", "spark:", "env:", "system:"};
    for (size_t i = 0; i < SPILL_COUNT(prefixes); i++)
        if (strncmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            return strlen(prefixes[i]);
    return 0;
}

static const char *find_setting(const sw_sql *sql, const char *name, size_t length)
{
    for (size_t i = sql->settings.variable_count; i-- > 0;) {
        const char *setting = sql->settings.variables[i];
        if (sw_variable_name_length(setting) == length && memcmp(setting, name, length) == 0)
            return setting;
    }
    return NULL;
}

static sw_variable *decode_setting(sw_sql *sql, const char *setting, sw_place place)
{
    size_t length = sw_variable_name_length(setting);
    sw_variable *variable = SW_SQL_NEW(sql, sw_variable);
    if (variable && decode(sql, setting + length, variable))
        return variable;
    return sw_sql_fail(sql, place,
                       "the typed-var %.*s is malformed; set it as NAME:TYPE=VALUE or "
                       "NAME:(TYPE=VALUE,...)",
                       (int)length, setting);
}

bool sw_take_variable(sw_sql *sql, const char **at, const sw_variable **out)
{
    *out = NULL;
    if (sql->keeps_variables || strncmp(*at, "${", 2) != 0)
        return true;
    const char *name = *at + 2 + sw_namespace_length(*at + 2);
    size_t length = sw_variable_name_length(name);
    if (!length || name[length] != '}')
        return true;
    const char *setting = find_setting(sql, name, length);
    sw_place place = {.start = (size_t)(*at - sql->text)};
    if (!setting)
        return sw_sql_fail(
            sql, place,
            "%.*s has no value; pass --var %.*s=VALUE, or write '$' || '{' for those signs",
            (int)length, name, (int)length, name);
    *at = name + length + 1;
    return (*out = decode_setting(sql, setting, place)) != NULL;
}

bool sw_take_parameter(sw_sql *sql, const char **at, const sw_variable **out)
{
    *out = NULL;
    /* Right after a name, a colon comes before its type. */
    if (**at != ':' || (*at > sql->text && (sw_is_word_byte((*at)[-1]) || (*at)[-1] == '`')))
        return true;
    const char *name = *at + 1, *end = name;
    while (sw_is_word_byte(*end))
        end++;
    const char *setting = find_setting(sql, name, (size_t)(end - name));
    if (!setting)
        return true;
    sw_variable *variable =
        decode_setting(sql, setting, (sw_place){.start = (size_t)(*at - sql->text)});
    if (variable)
        variable->is_parameter = true;
    *at = end;
    return (*out = variable) != NULL;
}
