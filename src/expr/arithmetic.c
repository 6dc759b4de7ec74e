/* + - * / % DIV on integers and floating point, and the choice among all their kinds. */
#include "expr/kernel.h"
#include "spill/simd.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* libdivide would print and exit on a divisor below 2, which it is never given. */
#define fprintf(...) ((void)0)
#define exit(status) __builtin_trap()
#include <libdivide.h>
#undef fprintf
#undef exit

static bool overflows(sw_arithmetic op, int64_t a, int64_t b, int64_t max)
{
    spill_int128 wide = op == SW_ADD        ? (spill_int128)a + b
                        : op == SW_SUBTRACT ? (spill_int128)a - b
                                            : (spill_int128)a * b;
    return wide > max || wide < ~max;
}

SPILL_INLINE uint64_t any_bits(const int64_t *values, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)values[i];
    return bits;
}

/* Wraps, and returns whether any row may have overflowed. */
SPILL_VECTORIZED static bool wrap_integers(sw_arithmetic op, const int64_t *restrict a,
                                           const int64_t *restrict b, int64_t *restrict out,
                                           size_t rows, int64_t max)
{
    int64_t signs = 0;
    if (op == SW_ADD) {
        for (size_t i = 0; i < rows; i++) {
            out[i] = (int64_t)((uint64_t)a[i] + (uint64_t)b[i]);
            signs |= (a[i] ^ out[i]) & (b[i] ^ out[i]);
        }
    } else if (op == SW_SUBTRACT) {
        for (size_t i = 0; i < rows; i++) {
            out[i] = (int64_t)((uint64_t)a[i] - (uint64_t)b[i]);
            signs |= (a[i] ^ b[i]) & (a[i] ^ out[i]);
        }
    } else if (!(any_bits(a, rows) >> 31) && !(any_bits(b, rows) >> 31)) {
        /* Operands below 2^31 cannot overflow, and AVX2 can multiply them. */
        for (size_t i = 0; i < rows; i++)
            out[i] = (int64_t)((uint64_t)(uint32_t)a[i] * (uint32_t)b[i]);
    } else {
        for (size_t i = 0; i < rows; i++) {
            int64_t product;
            signs |= -(int64_t)__builtin_mul_overflow(a[i], b[i], &product);
            out[i] = product;
        }
    }
    for (size_t i = 0; max != INT64_MAX && i < rows; i++)
        signs |= -(int64_t)(out[i] > max || out[i] < ~max);
    return signs < 0;
}

static spill_status checked_integers(sw_call *call)
{
    sw_arithmetic op = (sw_arithmetic)call->expr->variant;
    const int64_t *a = call->args[0].ints, *b = call->args[1].ints;
    int64_t max = sw_type_max(call->expr->type);
    if (!wrap_integers(op, a, b, call->out.ints, call->rows, max))
        return SPILL_OK;
    for (size_t i = 0; i < call->rows; i++) {
        if (overflows(op, a[i], b[i], max)) {
            SPILL_TRY(sw_call_overflow(call, i));
            call->out.ints[i] = 0;
        }
    }
    return SPILL_OK;
}

static spill_status divide_integers(sw_call *call)
{
    bool remainder = call->expr->variant == SW_MODULO;
    const int64_t *a = call->args[0].ints, *b = call->args[1].ints;
    for (size_t i = 0; i < call->rows; i++) {
        call->out.ints[i] = 0;
        if (b[i] == 0)
            sw_call_set_null(call, i);
        else if (b[i] != -1 || a[i] != INT64_MIN)
            call->out.ints[i] = remainder ? a[i] % b[i] : a[i] / b[i];
        else if (!remainder)
            SPILL_TRY(sw_call_overflow(call, i));
    }
    return SPILL_OK;
}

/* For operands from 0 to 2^50, which doubles hold exactly. The rounded quotient is the true one or
 * the next, and the remainder's sign tells which. */
SPILL_INLINE void divide_as_doubles(const int64_t *restrict a, int64_t divisor,
                                    bool wants_remainder, int64_t *restrict out, size_t rows)
{
    double by = (double)divisor, reciprocal = 1 / by;
    for (size_t i = 0; i < rows; i++) {
        double value = spill_small_to_double(a[i]),
               quotient = spill_round_small(value * reciprocal);
        int64_t rest = spill_small_to_integer(value - quotient * by),
                is_over = -(int64_t)(rest < 0);
        out[i] = wants_remainder ? rest + (divisor & is_over)
                                 : spill_small_to_integer(quotient) + is_over;
    }
}

/* The divisor is above 1. Multiplying by its reciprocal is several times faster than dividing. */
SPILL_VECTORIZED static spill_status divide_by_constant(sw_call *call)
{
    SW_ASSERT(call->expr->args[1]->value.integer > 1);
    const int64_t *restrict a = call->args[0].ints, divisor = call->args[1].ints[0];
    int64_t *restrict out = call->out.ints;
    size_t rows = call->rows;
    uint64_t bits = any_bits(a, rows) | (uint64_t)divisor;
    if (bits >> 63)
        return divide_integers(call);
    if (!(bits >> 50)) {
        divide_as_doubles(a, divisor, call->expr->variant == SW_MODULO, out, rows);
        return SPILL_OK;
    }
    struct libdivide_u64_branchfree_t divider = libdivide_u64_branchfree_gen((uint64_t)divisor);
    if (call->expr->variant == SW_MODULO)
        for (size_t i = 0; i < rows; i++)
            out[i] =
                a[i] - divisor * (int64_t)libdivide_u64_branchfree_do((uint64_t)a[i], &divider);
    else
        for (size_t i = 0; i < rows; i++)
            out[i] = (int64_t)libdivide_u64_branchfree_do((uint64_t)a[i], &divider);
    return SPILL_OK;
}

static spill_status floating(sw_call *call)
{
    const double *restrict a = call->args[0].doubles, *restrict b = call->args[1].doubles;
    double *restrict out = call->out.doubles;
    size_t rows = call->rows;
    sw_arithmetic op = (sw_arithmetic)call->expr->variant;
    for (size_t i = 0; op == SW_ADD && i < rows; i++)
        out[i] = a[i] + b[i];
    for (size_t i = 0; op == SW_SUBTRACT && i < rows; i++)
        out[i] = a[i] - b[i];
    for (size_t i = 0; op == SW_MULTIPLY && i < rows; i++)
        out[i] = a[i] * b[i];
    for (size_t i = 0; op == SW_DIVIDE && i < rows; i++)
        out[i] = a[i] / b[i];
    for (size_t i = 0; op == SW_MODULO && i < rows; i++)
        out[i] = fmod(a[i], b[i]);
    for (size_t i = 0; op >= SW_DIVIDE && i < rows; i++)
        if (b[i] == 0)
            sw_call_set_null(call, i);
    for (size_t i = 0; call->expr->type.id == SW_FLOAT && i < rows; i++)
        out[i] = (float)out[i];
    return SPILL_OK;
}

sw_expr *sw_expr_checked_integers(sw_builder *b, sw_arithmetic op, sw_type type, sw_expr *left,
                                  sw_expr *right)
{
    return sw_expr_binary(b, checked_integers, (int)op, type, left, right);
}

static sw_expr *integer_arithmetic(sw_builder *b, sw_arithmetic op, sw_type type, sw_expr *left,
                                   sw_expr *right)
{
    if (op < SW_DIVIDE)
        return sw_expr_checked_integers(b, op, type, left, right);
    bool fixed = right->kind == SW_EXPR_CONSTANT && right->value.integer > 1;
    return sw_expr_binary(b, fixed ? divide_by_constant : divide_integers, (int)op,
                          op == SW_DIV ? sw_type_of(SW_BIGINT) : type, left, right);
}

static bool acts_as_number(sw_type type)
{
    return sw_is_numeric(type) || type.id == SW_NULL || type.id == SW_VARCHAR;
}

static sw_expr *numeric_arithmetic(sw_builder *b, sw_arithmetic op, sw_expr *left, sw_expr *right)
{
    sw_type type;
    sw_common_type(left->type, right->type, &type);
    if (type.id == SW_NULL || type.id == SW_VARCHAR)
        type = sw_type_of(op == SW_DIV ? SW_BIGINT : SW_DOUBLE);
    if (op == SW_DIVIDE && type.id != SW_DECIMAL)
        type = sw_type_of(SW_DOUBLE);
    if (type.id != SW_DECIMAL || left->type.id == SW_NULL)
        left = sw_expr_cast(b, left, type, SW_CAST);
    if (type.id != SW_DECIMAL || right->type.id == SW_NULL)
        right = sw_expr_cast(b, right, type, SW_CAST);
    if (!left || !right)
        return NULL;
    if (type.id == SW_DECIMAL)
        return sw_expr_decimal_arithmetic(b, op, left, right);
    if (sw_is_integer(type))
        return integer_arithmetic(b, op, type, left, right);
    if (op == SW_DIV)
        return sw_builder_fail(
            b, "DIV takes integers or decimals, not %s; CAST the operands, or use /",
            sw_type_name(type).text);
    return sw_expr_binary(b, floating, (int)op, type, left, right);
}

static sw_expr *build(sw_builder *b, sw_arithmetic op, sw_expr *left, sw_expr *right)
{
    static const char *const symbols[] = {"+", "-", "*", "/", "%", "DIV"};
    if (!left || !right)
        return NULL;
    if (acts_as_number(left->type) && acts_as_number(right->type))
        return numeric_arithmetic(b, op, left, right);
    sw_expr *result = sw_expr_time_arithmetic(b, op, left, right);
    if (result || b->status != SPILL_OK)
        return result;
    return sw_builder_fail(b, "there is no operator %s %s %s; CAST one of the operands",
                           sw_type_name(left->type).text, symbols[op],
                           sw_type_name(right->type).text);
}

static spill_status negate(sw_call *call)
{
    const spill_vector *in = call->args;
    bool is_decimal = call->expr->type.id == SW_DECIMAL;
    int64_t least = ~sw_type_max(call->expr->type);
    for (size_t i = 0; i < call->rows; i++) {
        if (in->kind == SPILL_DOUBLE) {
            call->out.doubles[i] = -in->doubles[i];
            continue;
        }
        sw_exact_set(&call->out, i, -sw_exact_at(in, i));
        if (!is_decimal && in->ints[i] == least)
            SPILL_TRY(sw_call_overflow(call, i));
    }
    return SPILL_OK;
}

sw_expr *sw_expr_negate(sw_builder *b, sw_expr *operand)
{
    if (operand && (operand->type.id == SW_VARCHAR || operand->type.id == SW_NULL))
        operand = sw_expr_cast(b, operand, sw_type_of(SW_DOUBLE), SW_CAST);
    if (!operand)
        return NULL;
    if (!sw_is_numeric(operand->type) && !sw_is_interval(operand->type))
        return sw_builder_fail(b, "%s has no sign; CAST it to a number",
                               sw_type_name(operand->type).text);
    return sw_expr_unary(b, negate, 0, operand->type, operand);
}

sw_expr *sw_expr_plus(sw_builder *b, sw_expr *operand)
{
    if (!operand || sw_is_numeric(operand->type) || sw_is_interval(operand->type))
        return operand;
    if (operand->type.id != SW_VARCHAR && operand->type.id != SW_NULL)
        return sw_builder_fail(b, "%s takes no sign; remove it", sw_type_name(operand->type).text);
    return sw_expr_cast(b, operand, sw_type_of(SW_DOUBLE), SW_CAST);
}

/* A FLOAT rounds much, and so may a DECIMAL that has run out of digits. */
static bool is_plain_difference(const sw_expr *expr)
{
    return expr->kind == SW_EXPR_CALL && expr->arg_count == 2 &&
           (sw_is_numeric(expr->type) || sw_is_interval(expr->type)) && expr->type.id != SW_FLOAT &&
           (expr->type.id != SW_DECIMAL || expr->type.precision < SW_MAX_DIGITS);
}

sw_expr *sw_expr_arithmetic(sw_builder *b, sw_arithmetic op, sw_expr *left, sw_expr *right)
{
    sw_expr *result = build(b, op, left, right);
    if (result && op == SW_SUBTRACT && is_plain_difference(result))
        result->role = SW_SUBTRACTS;
    return result;
}
