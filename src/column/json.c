#include "column/json.h"

static const char *skip_digits(const char *at)
{
    const char *start = at;
    while (sw_is_digit(*at))
        at++;
    return at > start ? at : NULL;
}

/* These give the end of what begins at `at`, or NULL if it is invalid. */

static const char *skip_string(const char *at)
{
    for (at++;; at++) {
        for (uint64_t word, stops = 0; !stops;
             at += stops ? (size_t)__builtin_ctzll(stops) / 8 : 8) {
            memcpy(&word, at, sizeof word);
            stops = sw_zero_bytes(word ^ SPILL_EVERY_BYTE('"')) |
                    sw_zero_bytes(word ^ SPILL_EVERY_BYTE('\\')) |
                    sw_zero_bytes(word ^ SPILL_EVERY_BYTE('\n'));
        }
        if (*at == '"')
            return at + 1;
        if (*at == '\n' || *++at == '\n')
            return NULL;
    }
}

/* Python writes the last three, though JSON has no such words. */
static const char *skip_scalar(const char *at)
{
    static const char *const words[] = {"null", "true", "false", "NaN", "Infinity", "-Infinity"};
    const char *end = skip_digits(at + (*at == '-'));
    for (size_t i = 0; !end && i < SPILL_COUNT(words); i++)
        if (strncmp(at, words[i], strlen(words[i])) == 0)
            return at + strlen(words[i]);
    if (end && *end == '.')
        end = skip_digits(end + 1);
    if (end && (*end | 32) == 'e')
        end = skip_digits(end + 1 + (end[1] == '+' || end[1] == '-'));
    return end;
}

const char *sw_json_skip_key(const char *at, sw_text *key)
{
    const char *end = *at == '"' ? skip_string(at) : NULL;
    if (!end)
        return NULL;
    *key = (sw_text){at + 1, end - 1};
    end = sw_json_skip_spaces(end);
    return *end == ':' ? sw_json_skip_spaces(end + 1) : NULL;
}

const char *sw_json_skip_value(const char *at, size_t depth)
{
    if (*at != '{' && *at != '[')
        return *at == '"' ? skip_string(at) : skip_scalar(at);
    char closer = *at == '{' ? '}' : ']';
    at = sw_json_skip_spaces(at + 1);
    for (bool more = *at != closer; more; at = sw_json_skip_spaces(at + more)) {
        sw_text key;
        if (depth == SW_MAX_JSON_DEPTH || (closer == '}' && !(at = sw_json_skip_key(at, &key))) ||
            !(at = sw_json_skip_value(at, depth + 1)))
            return NULL;
        at = sw_json_skip_spaces(at);
        more = *at == ',';
    }
    return *at == closer ? at + 1 : NULL;
}

sw_text sw_json_document(char *text, size_t size)
{
    char *end = text + size;
    for (char *at = text; (at = memchr(at, '\n', (size_t)(end - at))) != NULL;)
        *at = ' ';
    *end = '\n';
    const char *start = sw_json_skip_spaces(text);
    return (sw_text){start, sw_json_skip_value(start, 0)};
}

bool sw_copy_if_json(char *to, sw_text text)
{
    char *end = mempcpy(to, text.at, sw_text_length(text));
    *end = '\n';
    return sw_json_skip_value(to, 0) == end;
}

bool sw_json_next(sw_text container, sw_text *key, sw_text *item)
{
    if (!container.end || (*container.at != '{' && *container.at != '['))
        return false;
    /* It is the opening bracket, a comma or the closing bracket. */
    const char *at = item->at ? sw_json_skip_spaces(item->end) : container.at;
    if (at + 1 == container.end || (at = sw_json_skip_spaces(at + 1)) + 1 == container.end)
        return false;
    sw_text unwanted;
    if (*container.at == '{')
        at = sw_json_skip_key(at, key ? key : &unwanted);
    *item = (sw_text){at, at ? sw_json_skip_value(at, 0) : NULL};
    return item->end;
}

sw_text sw_json_member(sw_text object, const char *name)
{
    sw_text key = sw_text_from(""), value = {0};
    while (sw_json_next(object, &key, &value))
        if (*object.at == '{' && sw_text_equal(key, sw_text_from(name)))
            return value;
    return (sw_text){0};
}
