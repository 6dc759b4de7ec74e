#include "column/escape.h"

#include <nettle/base64.h>
#include <stdio.h>

static const char json_letters[] = "\"\\/bfnrt", json_meanings[] = "\"\\/\b\f\n\r\t";

char *sw_put_quoted(char *to, sw_text text)
{
    *to++ = '"';
    for (const char *at = text.at; at < text.end; at++) {
        *to++ = *at;
        *to = '"';
        to += *at == '"';
    }
    *to++ = '"';
    return to;
}

char *sw_put_csv_field(char *to, sw_text text, char delimiter)
{
    bool quoted = text.at == text.end;
    for (const char *at = text.at; at < text.end; at++)
        quoted |= (*at == delimiter) | (*at == '"') | (*at == '\n') | (*at == '\r');
    return quoted ? sw_put_quoted(to, text) : mempcpy(to, text.at, sw_text_length(text));
}

char *sw_put_json_string(char *to, sw_text text)
{
    *to++ = '"';
    while (text.at < text.end) {
        const char *start = text.at;
        char c = *start;
        if ((signed char)c >= ' ' && c != '"' && c != '\\') {
            *to++ = *text.at++;
        } else if (sw_take_character(&text) < 0) {
            return NULL;
        } else if ((signed char)c < 0) {
            to = mempcpy(to, start, (size_t)(text.at - start));
        } else {
            const char *short_form = c ? strchr(json_meanings, c) : NULL;
            to += short_form ? snprintf(to, 3, "\\%c", json_letters[short_form - json_meanings])
                             : snprintf(to, 7, "\\u%04x", (unsigned char)c);
        }
    }
    *to++ = '"';
    return to;
}

char *sw_put_base64(char *to, sw_text bytes)
{
    base64_encode_raw(to, sw_text_length(bytes), (const uint8_t *)bytes.at);
    return to + BASE64_ENCODE_RAW_LENGTH(sw_text_length(bytes));
}

char *sw_undo_quoting(char *to, sw_text content, char quote, char escape)
{
    for (const char *at = content.at; at < content.end; at++) {
        bool is_escape = escape && *at == escape;
        at += at + 1 < content.end &&
              (*at == quote || (is_escape && (at[1] == quote || at[1] == escape)));
        *to++ = *at;
    }
    return to;
}

char *sw_undo_bare_escapes(char *to, sw_text content, char escape)
{
    static const char letters[] = "nrt", meanings[] = "\n\r\t";
    for (const char *at = content.at; at < content.end; at++) {
        bool is_escape = *at == escape && at + 1 < content.end;
        const char *letter = is_escape && *++at ? strchr(letters, *at) : NULL;
        *to++ = *(letter ? &meanings[letter - letters] : at);
    }
    return to;
}

/* The four digits after \u; -1 if they are not there. */
static int32_t take_code_unit(sw_text *text)
{
    int32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = text->at < text->end ? sw_hex_digit(*text->at++) : -1;
        if (digit < 0)
            return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

/* UTF-16 writes a character above U+FFFF as a high and a low surrogate, of ten bits each. */
enum { HIGH_SURROGATE = 0xD800, LOW_SURROGATE = 0xDC00, SURROGATES = 1 << 10 };

static bool is_surrogate(int32_t unit, int32_t first)
{
    return unit >= first && unit < first + SURROGATES;
}

/* Decodes what follows \u into UTF-8. */
static char *put_escaped_character(char *to, sw_text *text)
{
    int32_t code = take_code_unit(text);
    if (is_surrogate(code, HIGH_SURROGATE) && sw_text_take(text, '\\') && sw_text_take(text, 'u')) {
        int32_t low = take_code_unit(text);
        if (!is_surrogate(low, LOW_SURROGATE))
            return NULL;
        code = 0x10000 + (code - HIGH_SURROGATE) * SURROGATES + (low - LOW_SURROGATE);
    }
    if (code < 0 || is_surrogate(code, HIGH_SURROGATE) || is_surrogate(code, LOW_SURROGATE))
        return NULL;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000); /* Bytes of six bits each. */
    *to++ = (char)(more ? 0xFF80 >> more | code >> 6 * more : code);
    while (more--)
        *to++ = (char)(0x80 | (code >> 6 * more & 63));
    return to;
}

char *sw_undo_json_escapes(char *to, sw_text content)
{
    while (to && content.at < content.end) {
        const char *letter;
        if (!sw_text_take(&content, '\\'))
            *to++ = *content.at++;
        else if (sw_text_take(&content, 'u'))
            to = put_escaped_character(to, &content);
        else if (content.at < content.end && *content.at &&
                 (letter = strchr(json_letters, *content.at++)))
            *to++ = json_meanings[letter - json_letters];
        else
            to = NULL;
    }
    return to;
}

char *sw_undo_base64(char *to, sw_text content)
{
    while (content.at < content.end && content.end[-1] == '=')
        content.end--;
    struct base64_decode_ctx state;
    size_t size;
    base64_decode_init(&state);
    return base64_decode_update(&state, &size, (uint8_t *)to, sw_text_length(content),
                                content.at) &&
                   state.bits < 6
               ? to + size
               : NULL;
}
