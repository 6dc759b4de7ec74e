/* The bits of integers, and integers in other bases. */
#include "expr/function.h"

enum { AND, OR, XOR };
enum { LEFT, RIGHT, RIGHT_UNSIGNED };

static spill_status combine(sw_call *call)
{
    const int64_t *a = call->args[0].ints, *b = call->args[1].ints;
    int64_t *out = call->out.ints;
    int operation = call->expr->variant;
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        out[i] = operation == AND ? a[i] & b[i] : operation == OR ? a[i] | b[i] : a[i] ^ b[i];
    return SPILL_OK;
}

/* With one operand it is the complement. */
static sw_expr *combination(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                            size_t count)
{
    sw_expr *both[] = {args[0], count > 1 ? args[1] : sw_expr_integer(b, SW_TINYINT, -1)};
    return sw_take_signature(b, function, both, 2) && sw_unify(b, both, 2)
               ? sw_expr_binary(b, combine, function->variant, both[0]->type, both[0], both[1])
               : NULL;
}

/* As in Java, only the low bits of the distance count. */
static spill_status shift(sw_call *call)
{
    bool is_long = call->expr->type.id == SW_BIGINT;
    for (size_t i = 0; i < call->rows; i++) {
        int64_t value = call->args[0].ints[i];
        unsigned distance = (unsigned)call->args[1].ints[i] & (is_long ? 63 : 31);
        uint64_t bits = is_long ? (uint64_t)value : (uint32_t)value;
        bits = call->expr->variant == LEFT    ? bits << distance
               : call->expr->variant == RIGHT ? (uint64_t)(value >> distance)
                                              : bits >> distance;
        call->out.ints[i] = is_long ? (int64_t)bits : (int32_t)bits;
    }
    return SPILL_OK;
}

static sw_expr *shifting(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                         size_t count)
{
    return sw_take_signature(b, function, args, count)
               ? sw_expr_binary(b, shift, function->variant,
                                sw_type_of(args[0]->type.id == SW_BIGINT ? SW_BIGINT : SW_INT),
                                args[0], args[1])
               : NULL;
}

static spill_status count_bits(sw_call *call, size_t row)
{
    return sw_return_integer(call, row, __builtin_popcountll((uint64_t)call->args->ints[row]));
}

static sw_expr *counting(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                         size_t count)
{
    return args[0]->type.id == SW_BOOLEAN || sw_take_signature(b, function, args, count)
               ? sw_call_by_rows(b, function, sw_type_of(SW_INT), args, count)
               : NULL;
}

static spill_status take_bit(sw_call *call, size_t row)
{
    int64_t place = call->args[1].ints[row],
            width = 8 * (int64_t)sw_type_plain_width(call->expr->args[0]->type);
    if (place < 0 || place >= width)
        return sw_call_fail(call, "there is no bit %lld; they count from 0 to %lld",
                            (long long)place, (long long)width - 1);
    return sw_return_integer(call, row, call->args[0].ints[row] >> place & 1);
}

static int digit_of(char c)
{
    return sw_is_digit(c)                    ? c - '0'
           : (unsigned)((c | 32) - 'a') < 26 ? (c | 32) - 'a' + 10
                                             : INT32_MAX;
}

/* It reads the digits up to the first that the base lacks. The number has no sign unless the second
 * base is negative. */
static spill_status convert_base(sw_call *call, size_t row)
{
    enum { MOST_BASE = 36 };
    sw_text text = sw_text_arg(call, 0, row);
    int64_t from = call->args[1].ints[row], to = call->args[2].ints[row];
    while (text.at < text.end && *text.at == ' ')
        text.at++;
    if (text.at == text.end || from < 2 || from > MOST_BASE || to < -MOST_BASE || to > MOST_BASE ||
        to * to < 4)
        return sw_return_null(call, row);
    bool is_negative = sw_text_take(&text, '-');
    uint64_t value = 0, base = (uint64_t)(to < 0 ? -to : to);
    for (; text.at < text.end && digit_of(*text.at) < from; text.at++)
        if (__builtin_mul_overflow(value, from, &value) ||
            __builtin_add_overflow(value, digit_of(*text.at), &value))
            return sw_call_overflow(call, row);
    if (is_negative && to > 0)
        value = value > INT64_MAX ? UINT64_MAX : -value;
    if (to < 0 && value > INT64_MAX) {
        value = -value;
        is_negative = true;
    }
    char digits[65], *end = digits + sizeof digits, *at = end;
    do
        *--at = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[value % base];
    while (value /= base);
    if (is_negative && to < 0)
        *--at = '-';
    return sw_return_copy(call, row, (sw_text){at, end});
}

const sw_scalar_function sw_bit_functions[] = {
    {"&", 2, 2, NULL, "k", .variant = AND, .build = combination},
    {"|", 2, 2, NULL, "k", .variant = OR, .build = combination},
    {"^", 2, 2, NULL, "k", .variant = XOR, .build = combination},
    {"~", 1, 1, NULL, "k", .variant = XOR, .build = combination},
    {"shiftleft", 2, 2, NULL, "ki", .variant = LEFT, .build = shifting},
    {"shiftright", 2, 2, NULL, "ki", .variant = RIGHT, .build = shifting},
    {"shiftrightunsigned", 2, 2, NULL, "ki", .variant = RIGHT_UNSIGNED, .build = shifting},
    {"bit_count", 1, 1, count_bits, "k", .build = counting},
    {"bit_get", 2, 2, take_bit, "ki", .result = SW_TINYINT},
    {"conv", 3, 3, convert_base, "si", .result = SW_VARCHAR},
    {0},
};
