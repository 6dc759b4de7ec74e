/* Spark's formats of numbers: [S|MI] [$] digits [. digits] [$] [S|MI|PR]. A digit is 9, or 0 where
 * zeros fill the place. G is a comma, and D the point. */
#include <ctype.h>

#include "column/decimal.h"
#include "column/print.h"
#include "expr/number_text.h"

enum { LONGEST = 100 };

/* One letter for each part: 9 0 , . $ S, M for MI, and < and > for PR. */
typedef struct {
    char parts[LONGEST + 2];
    int whole, places;
} number_format;

/* A run of digits is all of the kind of its first. */
static bool parse_format(sw_text text, number_format *out)
{
    char *to = out->parts, *first = to;
    bool has_point = false;
    if (sw_text_length(text) > LONGEST)
        return false;
    if (sw_text_length(text) > 2 && sw_text_is((sw_text){text.end - 2, text.end}, "PR"))
        *to++ = '<';
    for (; text.at < text.end; text.at++) {
        int c = toupper((unsigned char)*text.at),
            next = text.at + 1 < text.end ? toupper((unsigned char)text.at[1]) : 0;
        bool is_pair =
            (c == 'M' && next == 'I') || (c == 'P' && next == 'R' && text.at + 2 == text.end);
        if (!is_pair && (!c || !strchr("09,G.D$S", c)))
            return false;
        text.at += is_pair;
        c = c == 'G' ? ',' : c == 'D' ? '.' : c == 'P' ? '>' : c;
        has_point |= c == '.';
        if (isdigit(c))
            ++*(has_point ? &out->places : &out->whole);
        *to = (char)(isdigit(c) && to > first && isdigit((unsigned char)to[-1]) ? to[-1] : c);
        to++;
    }
    const char *at = first + (*first && strchr("SM<", *first));
    at += *at == '$';
    at += *at == ',' ? 0 : strspn(at, "09,");
    at += *at == '.' ? 1 + strspn(at + 1, "09") : 0;
    at += *at == '$';
    at += *at && strchr("SM>", *at);
    return !*at && out->whole + out->places > 0 && out->whole + out->places <= SW_MAX_DIGITS;
}

/* A sign stands before any spaces that end the text so far. */
static char *put_sign(char *start, char *to, char sign)
{
    char *at = to;
    while (at > start && at[-1] == ' ')
        at--;
    *to = ' ';
    *at = sign;
    return to + 1;
}

/* A leading sign moves along with the blanks, up to the first digit. */
static char *put_blank(const char *start, char *to)
{
    *to = ' ';
    if (to > start && strchr("+-<", to[-1])) {
        *to = to[-1];
        to[-1] = ' ';
    }
    return to + 1;
}

static spill_status print_number(sw_call *call, size_t row)
{
    const number_format *format = call->expr->data;
    sw_type type = call->expr->args[0]->type;
    sw_number number = sw_number_at(type, call->args, row),
              rounded = sw_round_number(number, format->places, false);
    bool fits = sw_whole_digits(&number) <= format->whole;
    for (int power = number.exponent; power < -format->places; power++)
        fits &= sw_digit_at(&number, power) == '0';
    char text[2 * LONGEST], *to = text;
    int power = format->whole - 1;
    for (const char *part = format->parts; *part; part++) {
        char last = (char)(to > text ? to[-1] : 0);
        if (sw_is_digit(*part)) {
            bool is_blank = power >= sw_whole_digits(&rounded) && power >= 0 && *part == '9';
            if (fits && is_blank)
                to = put_blank(text, to);
            else
                *to++ = (char)(fits ? sw_digit_at(&rounded, power) : '#');
            power--;
        } else if (*part == ',' && !sw_is_digit(last)) {
            to = put_blank(text, to);
        } else if (strchr(",.$", *part)) {
            if (*part == '.' && last == ' ')
                to[-1] = '0';
            *to++ = (char)(*part == '.' && !format->places ? ' ' : *part);
        } else if (*part == 'S' || number.negative) {
            to = put_sign(text, to,
                          (char)(*part == '<' || *part == '>' ? *part
                                 : number.negative            ? '-'
                                                              : '+'));
        } else if (*part != '<') {
            to = mempcpy(to, "  ", *part == '>' ? 2 : 1);
        }
    }
    return sw_return_copy(call, row, (sw_text){text, to});
}

static void skip_spaces(sw_text *text)
{
    while (text->at < text->end && isspace((unsigned char)*text->at))
        text->at++;
}

/* Matches the digits and commas before the point from the right, and moves `*part` to the last of
 * them. */
static bool take_whole(sw_text *text, const char **part, spill_int128 *value)
{
    sw_text digits = {text->at, text->at}, wanted = {*part, *part + strspn(*part, "09,")};
    while (digits.end < text->end && (sw_is_digit(*digits.end) || *digits.end == ','))
        digits.end++;
    *part = wanted.end - 1;
    text->at = digits.end;
    const char *at = digits.end;
    while (wanted.at < wanted.end) {
        char kind = *--wanted.end;
        bool is_met = at > digits.at && (kind == ',') == (at[-1] == ',');
        at -= is_met;
        if (!is_met && (kind == '0' || (kind == ',' && at > digits.at)))
            return false;
    }
    for (const char *digit = digits.at; at == digits.at && digit < digits.end; digit++)
        *value = *digit == ',' ? *value : 10 * *value + *digit - '0';
    return at == digits.at;
}

static spill_status read_number(sw_call *call, size_t row)
{
    const number_format *format = call->expr->data;
    sw_text text = sw_text_arg(call, 0, row);
    spill_int128 value = 0;
    int places = 0;
    bool matches = true, is_negative = false, has_digits = false;
    for (const char *at = text.at; at < text.end; at++)
        has_digits |= sw_is_digit(*at);
    for (const char *part = format->parts; *part && matches; part++) {
        skip_spaces(&text);
        if (sw_is_digit(*part)) {
            matches = take_whole(&text, &part, &value);
        } else if (*part == '.') {
            for (bool has_point = sw_text_take(&text, '.');
                 has_point && places < format->places && text.at < text.end &&
                 sw_is_digit(*text.at);
                 places++)
                value = 10 * value + *text.at++ - '0';
            part += format->places;
        } else if (*part == '$' || *part == '>') {
            matches = (*part == '>' && !is_negative) || sw_text_take(&text, *part);
        } else if (*part != 'S' || !sw_text_take(&text, '+')) {
            is_negative |= sw_text_take(&text, *part == '<' ? '<' : '-');
        }
    }
    skip_spaces(&text);
    if (!matches || !has_digits || text.at < text.end)
        return sw_call_fail(
            call, "'%s' does not match the format; use try_to_number to get NULL for such values",
            sw_excerpt_of_value(call->expr->args[0]->type, call->args, row).text);
    sw_exact_set(&call->out, row,
                 (is_negative ? -value : value) *
                     sw_power_of_ten((unsigned)(format->places - places)));
    return SPILL_OK;
}

static sw_expr *by_format(sw_builder *b, sw_row_kernel kernel, sw_expr *operand, sw_expr *written)
{
    number_format *format = sw_builder_array(b, 1, sizeof *format);
    if (!format)
        return NULL;
    if (!parse_format(sw_text_of(&written->value.string), format))
        return sw_builder_fail(b,
                               "this is not a format of a number; write one such as 'S999,990.00'");
    sw_type type =
        kernel == print_number
            ? sw_type_of(SW_VARCHAR)
            : sw_decimal_type((unsigned)(format->whole + format->places), (unsigned)format->places);
    sw_expr model = {.kind = SW_EXPR_CALL,
                     .type = type,
                     .kernel = sw_each_row,
                     .row_kernel = kernel,
                     .data = format};
    return sw_expr_finish(b, model, (sw_expr *[]){operand, written}, 2);
}

/* These are Spark's decimals for the floating types. */
sw_expr *sw_expr_number_to_text(sw_builder *b, sw_expr *number, sw_expr *format)
{
    if (number && sw_is_floating(number->type))
        number = sw_expr_cast(b, number,
                              number->type.id == SW_DOUBLE ? sw_decimal_type(30, 15)
                                                           : sw_decimal_type(14, 7),
                              SW_CAST);
    return by_format(b, print_number, number, format);
}

sw_expr *sw_expr_text_to_number(sw_builder *b, sw_expr *text, sw_expr *format)
{
    return by_format(b, read_number, text, format);
}
