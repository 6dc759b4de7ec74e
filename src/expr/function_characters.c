/* Functions that go through a text character by character. */
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

#include "column/utf8.h"
#include "expr/function.h"

/* What is not UTF-8 is U+FFFD. */
static ucs4_t take(sw_text *text)
{
    ucs4_t code;
    text->at += u8_mbtouc(&code, (const uint8_t *)text->at, sw_text_length(*text));
    return code;
}

static void put(sw_packer *out, ucs4_t code)
{
    uint8_t bytes[4];
    sw_put_bytes(out, (sw_text){(const char *)bytes,
                                (const char *)bytes + u8_uctomb(bytes, code, sizeof bytes)});
}

static spill_status code_of_first(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    return sw_return_integer(call, row, text.at < text.end ? take(&text) : 0);
}

static spill_status character_of_code(sw_call *call, size_t row)
{
    sw_packer *out = sw_begin_result(call);
    if (call->args->ints[row] >= 0)
        put(out, (uint8_t)call->args->ints[row]);
    return sw_return_result(call, row);
}

static spill_status reverse(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    size_t size = sw_text_length(text);
    char *start;
    SPILL_TRY(sw_call_alloc(call, size, &start));
    for (sw_text next; text.at < text.end; text.at = next.end) {
        next = sw_first_character(text);
        memcpy(start + (text.end - next.end), next.at, sw_text_length(next));
    }
    return sw_return_text(call, row, (sw_text){start, start + size});
}

static sw_expr *reversal(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                         size_t count)
{
    if (args[0]->type.id == SW_ARRAY)
        return sw_call_named(b, "_reverse_array", args, count);
    return sw_take_signature(b, function, args, count)
               ? sw_call_by_rows(b, function, args[0]->type, args, count)
               : NULL;
}

/* The text is in lower case already. Only a space ends a word. */
static spill_status capitalize(sw_call *call, size_t row)
{
    sw_packer *out = sw_begin_result(call);
    sw_text text = sw_text_arg(call, 0, row);
    for (bool begins_word = true; text.at < text.end;) {
        sw_text next = sw_first_character(text);
        uint8_t title[16];
        size_t size = sizeof title;
        text.at = next.end;
        if (begins_word && (signed char)*next.at >= 0)
            sw_put_byte(out, (int)uc_totitle((ucs4_t)*next.at));
        else if (begins_word && u8_totitle((const uint8_t *)next.at, sw_text_length(next), NULL,
                                           NULL, title, &size))
            sw_put_bytes(out, (sw_text){(char *)title, (char *)title + size});
        else
            sw_put_bytes(out, next);
        begins_word = *next.at == ' ';
    }
    return sw_return_result(call, row);
}

static spill_status translate(sw_call *call, size_t row)
{
    sw_packer *out = sw_begin_result(call);
    for (sw_text text = sw_text_arg(call, 0, row); text.at < text.end;
         text.at = sw_first_character(text).end) {
        sw_text own = sw_first_character(text), from = sw_text_arg(call, 1, row),
                to = sw_text_arg(call, 2, row);
        for (; from.at < from.end && !sw_text_equal(sw_first_character(from), own);
             from.at = sw_first_character(from).end)
            to.at = sw_skip_characters(to, 1);
        sw_put_bytes(out, from.at == from.end ? own : (sw_text){to.at, sw_skip_characters(to, 1)});
    }
    return sw_return_result(call, row);
}

/* The operands after the text stand for upper case, lower case, digits and the rest. NULL keeps the
 * character. */
static spill_status mask(sw_call *call, size_t row)
{
    static const char *const usual[] = {"X", "x", "n", NULL};
    if (spill_is_null(call->args, row))
        return sw_return_null(call, row);
    for (size_t i = 1; i < call->expr->arg_count; i++)
        if (!spill_is_null(&call->args[i], row) &&
            sw_count_characters(sw_text_arg(call, i, row)) != 1)
            return sw_call_fail(call, "each mask must be one character, or NULL");
    sw_packer *out = sw_begin_result(call);
    for (sw_text text = sw_text_arg(call, 0, row); text.at < text.end;) {
        const char *start = text.at;
        ucs4_t code = take(&text);
        size_t kind = uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Lu)   ? 0
                      : uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Ll) ? 1
                      : uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Nd) ? 2
                                                                                    : 3;
        bool is_given = kind + 1 < call->expr->arg_count,
             keeps = is_given ? spill_is_null(&call->args[kind + 1], row) : !usual[kind];
        sw_put_bytes(out, keeps      ? (sw_text){start, text.at}
                          : is_given ? sw_text_arg(call, kind + 1, row)
                                     : sw_text_from(usual[kind]));
    }
    return sw_return_result(call, row);
}

/* The American code. A vowel parts equal sounds, and H or W does not. */
static spill_status soundex(sw_call *call, size_t row)
{
    static const char sounds[] = "01230127022455012623017202";
    sw_text text = sw_text_arg(call, 0, row);
    char code[] = "0000", last = 0;
    size_t length = 0;
    for (const char *at = text.at; at < text.end && length < 4; at++) {
        unsigned letter = (unsigned)((*at | 32) - 'a');
        char sound = (char)(letter < 26 ? sounds[letter] : '0');
        if (!length && letter >= 26)
            break;
        if (!length)
            code[length++] = (char)('A' + letter);
        else if (sound != '0' && sound != '7' && sound != last)
            code[length++] = sound;
        last = (char)(sound == '7' && last ? last : sound);
    }
    return sw_return_text(call, row, length ? sw_text_from(code) : text);
}

static spill_status passes_luhn(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row);
    size_t sum = 0;
    for (const char *at = text.at; at < text.end; at++) {
        if (!sw_is_digit(*at))
            return SPILL_OK;
        size_t digit = (size_t)(*at - '0') * ((text.end - at) % 2 ? 1 : 2);
        sum += digit / 10 + digit % 10;
    }
    return sw_return_integer(call, row, text.at < text.end && sum % 10 == 0);
}

static spill_status is_valid(sw_call *call, size_t row)
{
    return sw_return_integer(call, row, sw_is_utf8(sw_text_arg(call, 0, row)));
}

static spill_status make_valid(sw_call *call, size_t row)
{
    sw_packer *out = sw_begin_result(call);
    for (sw_text text = sw_text_arg(call, 0, row); text.at < text.end;)
        put(out, take(&text));
    return sw_return_result(call, row);
}

const sw_scalar_function sw_character_functions[] = {
    {"ascii", 1, 1, code_of_first, "s", .result = SW_INT},
    {"chr", 1, 1, character_of_code, "i", .result = SW_VARCHAR},
    {"reverse", 1, 1, reverse, "s", .build = reversal},
    {"_capitalize", 1, 1, capitalize, .signature = "s"},
    {"translate", 3, 3, translate, .signature = "s"},
    {"mask", 1, 5, mask, "s", .sees_nulls = true},
    {"soundex", 1, 1, soundex, .signature = "s"},
    {"luhn_check", 1, 1, passes_luhn, "s", .result = SW_BOOLEAN},
    {"is_valid_utf8", 1, 1, is_valid, "s", .result = SW_BOOLEAN},
    {"make_valid_utf8", 1, 1, make_valid, .signature = "s"},
    {0},
};
