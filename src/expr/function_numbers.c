#include "column/decimal.h"
#include "column/float_text.h"
#include "column/print.h"
#include "expr/function.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { SIGN, ROOT, EXPONENTIAL, LOGARITHM, POWER };
enum { HALF_UP, DOWN, UP };

/* More places than any double has, on either side of the point. */
enum { MOST_PLACES = 400 };

static spill_status real_function(sw_call *call, size_t row)
{
    double x = call->args->doubles[row], *out = &call->out.doubles[row];
    switch (call->expr->variant) {
    case SIGN:
        *out = x > 0 ? 1 : x < 0 ? -1 : x;
        return SPILL_OK;
    case ROOT:
        *out = sqrt(x);
        return SPILL_OK;
    case EXPONENTIAL:
        *out = exp(x);
        return SPILL_OK;
    case LOGARITHM:
        *out = log(x);
        return x <= 0 ? sw_return_null(call, row) : SPILL_OK;
    default: { /* Java gives NaN where C gives 1. */
        double y = call->args[1].doubles[row];
        *out = fabs(x) == 1 && !isfinite(y) ? NAN : pow(x, y);
        return SPILL_OK;
    }
    }
}

static spill_status absolute_value(sw_call *call, size_t row)
{
    if (call->out.kind == SPILL_DOUBLE) {
        call->out.doubles[row] = fabs(call->args->doubles[row]);
        return SPILL_OK;
    }
    spill_int128 size = (spill_int128)sw_magnitude(sw_exact_at(call->args, row));
    if (call->expr->type.id != SW_DECIMAL)
        return sw_return_integer(call, row, size);
    sw_exact_set(&call->out, row, size);
    return SPILL_OK;
}

static sw_expr *as_number(sw_builder *b, const sw_scalar_function *function, sw_expr *operand)
{
    return sw_is_numeric(operand->type) ? operand : sw_as_argument(b, function, 'r', operand);
}

static sw_expr *absolute(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                         size_t count)
{
    if (!sw_is_interval(args[0]->type) && !(args[0] = as_number(b, function, args[0])))
        return NULL;
    return sw_call_by_rows(b, function, args[0]->type, args, count);
}

/* Drops the last `digits` of a value. */
static sw_big shorten(spill_int128 value, int digits, int mode)
{
    if (digits > SW_MAX_DIGITS)
        return sw_big_of(mode == UP ? value > 0 : mode == DOWN ? -(value < 0) : 0);
    spill_int128 unit = sw_power_of_ten((unsigned)digits), kept = value / unit,
                 rest = value - kept * unit;
    if (mode == HALF_UP)
        return sw_big_of(kept + (rest >= unit - rest) - (-rest >= unit + rest));
    return sw_big_of(kept + (mode == UP && rest > 0) - (mode == DOWN && rest < 0));
}

static int places_of(const sw_call *call, size_t row)
{
    int64_t places = sw_integer_arg(call, 1, row, 0);
    return places > MOST_PLACES ? MOST_PLACES : places < -MOST_PLACES ? -MOST_PLACES : (int)places;
}

/* As Spark does, it rounds the digits that the value prints with: 2.675 becomes 2.68. */
static double round_real(double value, int places)
{
    /* Scaling in binary is safe where the scaled value is small enough that its rounding error is
     * far below a thousandth, and lies more than a thousandth from a half. */
    if (places >= 0 && places <= DBL_DIG) {
        double unit = (double)(int64_t)sw_power_of_ten((unsigned)places), scaled = value * unit;
        if (fabs(scaled) < 1e11 && fabs(scaled - rint(scaled)) < 0.499)
            return rint(scaled) / unit + 0.0;
    }
    sw_number number =
        isfinite(value) ? sw_number_of_double(value) : (sw_number){.exponent = MOST_PLACES};
    if (number.exponent >= -places)
        return value + 0.0;
    char text[SW_MAX_PRINTED];
    int64_t digits = (int64_t)shorten(number.digits, -places - number.exponent, HALF_UP).low;
    int length = snprintf(text, sizeof text, "%llde%d", (long long)digits, -places);
    double size = INFINITY;
    sw_float_parse(text, (size_t)length, false, &size);
    return copysign(size, value) + 0.0;
}

/* As Java converts a double. */
static int64_t nearest_integer(double whole)
{
    return isnan(whole)       ? 0
           : whole >= 0x1p63  ? INT64_MAX
           : whole <= -0x1p63 ? INT64_MIN
                              : (int64_t)whole;
}

static spill_status round_value(sw_call *call, size_t row)
{
    sw_type from = call->expr->args[0]->type, to = call->expr->type;
    int mode = call->expr->variant, places = places_of(call, row);
    if (call->out.kind == SPILL_DOUBLE) {
        double rounded = round_real(call->args->doubles[row], places);
        call->out.doubles[row] = to.id == SW_FLOAT ? (float)rounded : rounded;
        return SPILL_OK;
    }
    if (sw_is_floating(from)) {
        call->out.ints[row] =
            nearest_integer((mode == UP ? ceil : floor)(call->args->doubles[row]));
        return SPILL_OK;
    }
    places = places < from.scale ? places : from.scale;
    sw_big kept = shorten(sw_exact_at(call->args, row), from.scale - places, mode);
    return sw_big_store(sw_big_shift(kept, to.scale - places), to, &call->out, row)
               ? SPILL_OK
               : sw_call_overflow(call, row);
}

static sw_type rounded_decimal(sw_type type, int64_t places)
{
    size_t whole = type.precision - type.scale + 1U;
    if (places < 0)
        return sw_decimal_type((unsigned)spill_max(whole, places < -SW_MAX_DIGITS
                                                              ? SW_MAX_DIGITS
                                                              : (size_t)(1 - places)),
                               0);
    size_t scale = spill_min(type.scale, (size_t)places);
    return sw_decimal_type((unsigned)(whole + scale), (unsigned)scale);
}

static sw_expr *rounding(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                         size_t count)
{
    if (!(args[0] = as_number(b, function, args[0])) ||
        (count > 1 && !(args[1] = sw_as_argument(b, function, 'i', args[1]))))
        return NULL;
    if (count > 1 && args[1]->kind != SW_EXPR_CONSTANT)
        return sw_builder_fail(b,
                               "the number of places must be a constant, not depend on a column");
    sw_type type = args[0]->type;
    if (function->variant != HALF_UP && count > 1) {
        /* With places, floor and ceil take decimals. These are Spark's for the floating types. */
        type = type.id == SW_DOUBLE  ? sw_decimal_type(30, 15)
               : type.id == SW_FLOAT ? sw_decimal_type(14, 7)
                                     : sw_decimal_for(type);
        args[0] = sw_expr_cast(b, args[0], type, SW_CAST);
    } else if (function->variant != HALF_UP && !type.scale) {
        return sw_call_by_rows(b, function, type.id == SW_DECIMAL ? type : sw_type_of(SW_BIGINT),
                               args, count);
    }
    if (type.id == SW_DECIMAL)
        type = rounded_decimal(type, count > 1 ? args[1]->value.integer : 0);
    return sw_call_by_rows(b, function, type, args, count);
}

/* The remainder, with the divisor added where that makes it positive. */
static sw_expr *positive_remainder(sw_builder *b, const sw_scalar_function *function,
                                   sw_expr **args, size_t count)
{
    (void)function, (void)count;
    sw_expr *rest = sw_expr_arithmetic(b, SW_MODULO, args[0], args[1]),
            *zero = sw_expr_integer(b, SW_TINYINT, 0);
    sw_expr *tests[] = {sw_expr_compare(b, SW_LESS, rest, zero),
                        sw_expr_compare(b, SW_GREATER, args[1], zero)};
    sw_expr *raised =
        sw_expr_arithmetic(b, SW_MODULO, sw_expr_arithmetic(b, SW_ADD, rest, args[1]), args[1]);
    return rest ? sw_expr_if(b, sw_expr_logic(b, SW_EXPR_AND, tests, 2),
                             sw_expr_cast(b, raised, rest->type, SW_CAST), rest)
                : NULL;
}

const sw_scalar_function sw_number_functions[] = {
    {"abs", 1, 1, absolute_value, .role = SW_TAKES_MAGNITUDE, .build = absolute},
    {"sign", 1, 1, real_function, "r", SW_DOUBLE, .variant = SIGN},
    {"sqrt", 1, 1, real_function, "r", SW_DOUBLE, .variant = ROOT},
    {"exp", 1, 1, real_function, "r", SW_DOUBLE, .variant = EXPONENTIAL},
    {"ln", 1, 1, real_function, "r", SW_DOUBLE, .variant = LOGARITHM},
    {"power", 2, 2, real_function, "r", SW_DOUBLE, .variant = POWER},
    {"pow", 2, 2, real_function, "r", SW_DOUBLE, .variant = POWER},
    {"round", 1, 2, round_value, .variant = HALF_UP, .build = rounding},
    {"floor", 1, 2, round_value, .variant = DOWN, .build = rounding},
    {"ceil", 1, 2, round_value, .variant = UP, .build = rounding},
    {"ceiling", 1, 2, round_value, .variant = UP, .build = rounding},
    {"pmod", 2, 2, .build = positive_remainder},
    {0},
};
