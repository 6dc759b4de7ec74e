/* Bytes as hexadecimal digits, in Base64 and in other character sets. */
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <nettle/base16.h>
#include <stdio.h>

#include "column/escape.h"
#include "column/print.h"
#include "column/utf8.h"
#include "expr/function.h"

enum { DECODE, ENCODE };

static spill_status to_hex(sw_call *call, size_t row)
{
    sw_text bytes = sw_text_arg(call, 0, row);
    size_t size = 2 * sw_text_length(bytes);
    char *digits;
    SPILL_TRY(sw_call_alloc(call, size, &digits));
    base16_encode_update(digits, size / 2, (const uint8_t *)bytes.at);
    for (size_t i = 0; i < size; i++)
        digits[i] = (char)(digits[i] >= 'a' ? digits[i] - 'a' + 'A' : digits[i]);
    return sw_return_text(call, row, (sw_text){digits, digits + size});
}

static spill_status integer_to_hex(sw_call *call, size_t row)
{
    char digits[SW_MAX_PRINTED];
    int length = snprintf(digits, sizeof digits, "%" PRIX64, (uint64_t)call->args->ints[row]);
    return sw_return_copy(call, row, (sw_text){digits, digits + length});
}

static sw_expr *hex(sw_builder *b, const sw_scalar_function *function, sw_expr **args, size_t count)
{
    if (sw_is_numeric(args[0]->type))
        return sw_call_by_rows(b, &(sw_scalar_function){.row_kernel = integer_to_hex},
                               sw_type_of(SW_VARCHAR),
                               (sw_expr *[]){sw_as_argument(b, function, 'i', args[0])}, 1);
    return sw_take_signature(b, function, args, count)
               ? sw_call_by_rows(b, function, sw_type_of(SW_VARCHAR), args, count)
               : NULL;
}

/* An odd number of digits has a zero before it. */
static spill_status from_hex(sw_call *call, size_t row)
{
    sw_text digits = sw_text_arg(call, 0, row);
    sw_packer *out = sw_begin_result(call);
    for (int high = 0; digits.at < digits.end; digits.at++) {
        int digit = sw_hex_digit(*digits.at);
        if (digit < 0)
            return sw_return_null(call, row);
        if (sw_text_length(digits) % 2)
            sw_put_byte(out, 16 * high + digit);
        high = digit;
    }
    return sw_return_result(call, row);
}

/* As in MIME, a line has 76 characters. */
static spill_status to_base64(sw_call *call, size_t row)
{
    enum { BYTES_PER_LINE = 57 };
    sw_packer *out = sw_begin_result(call);
    for (sw_text rest = sw_text_arg(call, 0, row); rest.at < rest.end;) {
        char line[2 * BYTES_PER_LINE];
        sw_text bytes = {rest.at, rest.at + spill_min(sw_text_length(rest), BYTES_PER_LINE)};
        rest.at = bytes.end;
        sw_put_bytes(out, (sw_text){line, mempcpy(sw_put_base64(line, bytes), "\r\n",
                                                  rest.at < rest.end ? 2 : 0)});
    }
    return sw_return_result(call, row);
}

/* As in MIME, other characters are passed over, unless the variant forbids them. */
static spill_status from_base64(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    char *digits, *end;
    SPILL_TRY(sw_call_alloc(call, sw_text_length(text), &digits));
    bool is_valid = true;
    for (end = digits; text.at < text.end; text.at++) {
        char c = *text.at;
        bool is_digit =
            sw_is_digit(c) || (unsigned)((c | 32) - 'a') < 26 || c == '+' || c == '/' || c == '=';
        is_valid &=
            is_digit || !call->expr->variant || c == ' ' || c == '\r' || c == '\n' || c == '\t';
        *end = c;
        end += is_digit;
    }
    end = is_valid ? sw_undo_base64(digits, (sw_text){digits, end}) : NULL;
    return end ? sw_return_text(call, row, (sw_text){digits, end})
               : sw_call_fail(
                     call, "the text is not Base64; use try_to_binary to get NULL for such values");
}

/* Java writes UTF-16 and UTF-32 with the high byte first, and UTF-16 after a byte order mark. */
static const char *charset_of(const sw_call *call, size_t row, sw_text *text, sw_packer *out)
{
    static const char *const names[] = {"UTF-8", "US-ASCII", "ISO-8859-1", "UTF-16BE", "UTF-16LE"};
    sw_text name = sw_text_arg(call, 1, row);
    for (size_t i = 0; i < SPILL_COUNT(names); i++)
        if (sw_text_is(name, names[i]))
            return names[i];
    if (!sw_text_is(name, "UTF-16"))
        return sw_text_is(name, "UTF-32") ? "UTF-32BE" : NULL;
    if (call->expr->variant == ENCODE)
        sw_put_bytes(out, sw_text_from(text->at < text->end ? "\xFE\xFF" : ""));
    else if (sw_text_length(*text) >= 2 &&
             (memcmp(text->at, "\xFE\xFF", 2) == 0 || memcmp(text->at, "\xFF\xFE", 2) == 0))
        return "UTF-16";
    return "UTF-16BE";
}

static spill_status recode(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    sw_packer *out = sw_begin_result(call);
    const char *charset = charset_of(call, row, &text, out);
    if (!charset)
        return sw_call_fail(call, "the character set must be UTF-8, UTF-16, UTF-16BE, UTF-16LE, "
                                  "UTF-32, ISO-8859-1 or US-ASCII");
    if (strcmp(charset, "UTF-8") == 0 && sw_is_utf8(text))
        return sw_return_text(call, row, text);
    size_t left = sw_text_length(text), room = 4 * left;
    char *to = sw_packer_room(out, room), *from = (char *)text.at;
    if (!to)
        return sw_return_result(call, row);
    iconv_t converter =
        call->expr->variant == ENCODE ? iconv_open(charset, "UTF-8") : iconv_open("UTF-8", charset);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? spill_fail_system_memory(call->err)
                               : sw_call_fail(call, "this system cannot convert %s", charset);
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    out->bytes.size = (size_t)(to - out->bytes.buffer->data);
    return left ? sw_call_fail(call, "'%s' is not valid in %s; choose another character set",
                               sw_excerpt_of(text.at, sw_text_length(text)).text, charset)
                : sw_return_result(call, row);
}

const sw_scalar_function sw_encoding_functions[] = {
    {"hex", 1, 1, to_hex, "y", .build = hex},
    {"unhex", 1, 1, from_hex, "s", .result = SW_BINARY},
    {"base64", 1, 1, to_base64, "y", .result = SW_VARCHAR},
    {"unbase64", 1, 1, from_base64, "s", .result = SW_BINARY},
    {"_strict_unbase64", 1, 1, from_base64, "s", SW_BINARY, .variant = true},
    {"encode", 2, 2, recode, "s", SW_BINARY, .variant = ENCODE},
    {"_decode", 2, 2, recode, "ys", SW_VARCHAR, .variant = DECODE},
    {0},
};
