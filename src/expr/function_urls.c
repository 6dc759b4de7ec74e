/* The parts of a URL, as java.net.URI finds them, and the encoding of HTML forms. */
#include <ctype.h>

#include "column/print.h"
#include "column/utf8.h"
#include "expr/function.h"

enum { PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, REF, FILE_PART, PART_COUNT };

static const char *find_any(sw_text text, const char *marks)
{
    while (text.at < text.end && !(*text.at && strchr(marks, *text.at)))
        text.at++;
    return text.at;
}

static bool is_alphanumeric(char c)
{
    return (signed char)c > 0 && isalnum((unsigned char)c);
}

static bool has_escape(sw_text text)
{
    return sw_text_length(text) > 2 && sw_hex_digit(text.at[1]) >= 0 &&
           sw_hex_digit(text.at[2]) >= 0;
}

/* Characters beyond ASCII are allowed, but for controls and the no-break space. */
static bool is_made_of(sw_text text, const char *marks)
{
    while (text.at < text.end) {
        if (*text.at == '%' && !has_escape(text))
            return false;
        int32_t code = sw_take_character(&text);
        if (code > 0xA0 || code < 0)
            continue;
        if (!code || code > 0x7F ||
            !(isalnum(code) || strchr("%_-!.~'()*;:@&=+$,", code) || strchr(marks, code)))
            return false;
    }
    return true;
}

/* Labels of letters, digits and inner dashes. The last begins with a letter, unless it is alone or
 * all four are numbers. */
static bool is_host(sw_text host)
{
    if (sw_text_length(host) > 2 && *host.at == '[' && host.end[-1] == ']')
        return true;
    size_t labels = 0, numbers = 0;
    sw_text label = {0};
    for (; host.at < host.end; labels++) {
        sw_take_part(&host, sw_text_from("."), &label);
        if (label.at == label.end || *label.at == '-' || label.end[-1] == '-')
            return false;
        for (const char *at = label.at; at < label.end; at++)
            if (!is_alphanumeric(*at) && *at != '-')
                return false;
        sw_text digits = label;
        unsigned number;
        numbers += sw_take_digits(&digits, 3, &number) && digits.at == digits.end && number < 256;
    }
    return labels == 1 || (labels && !sw_is_digit(*label.at)) || (labels == 4 && numbers == 4);
}

/* An authority that is not [user@]host[:port] has neither of the two. */
static void split_authority(sw_text authority, sw_text *parts)
{
    const char *sign = find_any(authority, "@");
    sw_text host = {sign < authority.end ? sign + 1 : authority.at, authority.end},
            port = {host.end, host.end};
    while (port.at > host.at && sw_is_digit(port.at[-1]))
        port.at--;
    host.end = port.at > host.at && port.at[-1] == ':' ? port.at - 1 : host.end;
    if (!is_host(host))
        return;
    parts[HOST] = host;
    parts[USERINFO] = sign < authority.end ? (sw_text){authority.at, sign} : (sw_text){0};
}

/* The parts that it lacks stay zeroed. False if it is no URL. */
static bool split_url(sw_text url, sw_text *parts)
{
    const char *mark = find_any(url, "#");
    if (mark < url.end && !is_made_of(parts[REF] = (sw_text){mark + 1, url.end}, "/?[]"))
        return false;
    url.end = mark;
    if ((mark = find_any(url, ":/?")) < url.end && *mark == ':') {
        parts[PROTOCOL] = (sw_text){url.at, mark};
        for (const char *at = url.at; at < mark; at++)
            if (!is_alphanumeric(*at) && (at == url.at || !strchr("+-.", *at)))
                return false;
        if (mark == url.at || sw_is_digit(*url.at) || (url.at = mark + 1) == url.end)
            return false;
        if (*url.at != '/')
            return is_made_of(url, "/?[]"); /* As in mailto:someone. */
    }
    if (sw_text_length(url) >= 2 && memcmp(url.at, "//", 2) == 0) {
        sw_text authority = {url.at + 2, find_any((sw_text){url.at + 2, url.end}, "/?")};
        split_authority(authority, parts);
        if (authority.at < authority.end)
            parts[AUTHORITY] = authority;
        else if (authority.end == url.end && !parts[REF].at)
            return false;
        if (!is_made_of(authority, parts[HOST].at ? "[]" : ""))
            return false;
        url.at = authority.end;
    }
    parts[FILE_PART] = url;
    parts[PATH] = (sw_text){url.at, find_any(url, "?")};
    if (parts[PATH].end < url.end)
        parts[QUERY] = (sw_text){parts[PATH].end + 1, url.end};
    return is_made_of(parts[PATH], "/") && is_made_of(parts[QUERY], "/?[]");
}

/* Zeroed if the query has no such key. */
static sw_text value_of(sw_text query, sw_text key)
{
    for (sw_text pair; query.at < query.end;) {
        sw_take_part(&query, sw_text_from("&"), &pair);
        size_t length = sw_text_length(key);
        if (sw_text_length(pair) > length && pair.at[length] == '=' &&
            memcmp(pair.at, key.at, length) == 0)
            return (sw_text){pair.at + length + 1, pair.end};
    }
    return (sw_text){0};
}

static spill_status parse_url(sw_call *call, size_t row)
{
    static const char *const names[] = {"PROTOCOL", "AUTHORITY", "USERINFO", "HOST",
                                        "PATH",     "QUERY",     "REF",      "FILE"};
    sw_text url = sw_text_arg(call, 0, row), parts[PART_COUNT + 1] = {0};
    size_t wanted = 0;
    while (wanted < PART_COUNT &&
           !sw_text_equal(sw_text_arg(call, 1, row), sw_text_from(names[wanted])))
        wanted++;
    if (call->expr->arg_count > 2 && wanted != QUERY)
        return sw_return_null(call, row);
    if (!split_url(url, parts))
        return sw_call_fail(
            call, "'%s' is not a valid URL; use try_parse_url to get NULL for such values",
            sw_excerpt_of(url.at, sw_text_length(url)).text);
    sw_text found = call->expr->arg_count > 2 ? value_of(parts[QUERY], sw_text_arg(call, 2, row))
                                              : parts[wanted];
    return found.at ? sw_return_text(call, row, found) : sw_return_null(call, row);
}

static spill_status encode(sw_call *call, size_t row)
{
    sw_packer *out = sw_begin_result(call);
    for (sw_text text = sw_text_arg(call, 0, row); text.at < text.end; text.at++) {
        uint8_t byte = (uint8_t)*text.at;
        char escape[] = {'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
        if (is_alphanumeric(*text.at) || (byte && strchr(" .-*_", byte)))
            sw_put_byte(out, byte == ' ' ? '+' : byte);
        else
            sw_put_bytes(out, (sw_text){escape, escape + sizeof escape});
    }
    return sw_return_result(call, row);
}

static spill_status decode(sw_call *call, size_t row)
{
    sw_packer *out = sw_begin_result(call);
    for (sw_text text = sw_text_arg(call, 0, row); text.at < text.end;
         text.at += *text.at == '%' ? 3 : 1) {
        if (*text.at == '%' && !has_escape(text))
            return sw_call_fail(call,
                                "'%s' has a %% without two hexadecimal digits; use try_url_decode "
                                "to get NULL for such values",
                                sw_excerpt_of_value(call->expr->type, call->args, row).text);
        sw_put_byte(out, *text.at == '%' ? 16 * sw_hex_digit(text.at[1]) + sw_hex_digit(text.at[2])
                         : *text.at == '+' ? ' '
                                           : *text.at);
    }
    return sw_return_result(call, row);
}

const sw_scalar_function sw_url_functions[] = {
    {"parse_url", 2, 3, parse_url, .signature = "s"},
    {"url_encode", 1, 1, encode, .signature = "s"},
    {"_url_decode", 1, 1, decode, .signature = "s"},
    {0},
};
