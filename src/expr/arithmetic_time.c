/* Arithmetic on dates, timestamps and intervals. */
#include "column/calendar.h"
#include "column/decimal.h"
#include "expr/function.h"
#include "expr/nanos.h"

#include <math.h>

/* An interval's whole days are those of the calendar, however long they last, as in Spark. */
static spill_status move_in_calendar(sw_call *call, size_t row)
{
    sw_type type = call->expr->type;
    int64_t sign = call->expr->variant == SW_SUBTRACT ? -1 : 1;
    int64_t value = call->args[0].ints[row], amount = call->args[1].ints[row];
    if (call->expr->args[1]->type.id == SW_MONTHS)
        return sw_return_integer(call, row, sw_move_in_calendar(type, value, sign * amount, 0));
    return sw_return_integer(
        call, row,
        sw_move_in_calendar(type, value, 0, sign * (amount / SW_MICROS_PER_DAY)) +
            sign * (amount % SW_MICROS_PER_DAY) * sw_ticks_per_micro(type));
}

/* The divisor is not 0. False if the result is too large to tell. */
static bool scale_one(const sw_call *call, size_t row, spill_int128 *out)
{
    int64_t interval = call->args[0].ints[row];
    bool divide = call->expr->variant == SW_DIVIDE;
    if (call->args[1].kind == SPILL_DOUBLE) {
        double factor = call->args[1].doubles[row];
        double result = round(divide ? (double)interval / factor : (double)interval * factor);
        const double beyond_64_bits = 1e19;
        *out = fabs(result) < beyond_64_bits ? (spill_int128)result : 0;
        return fabs(result) < beyond_64_bits;
    }
    spill_int128 factor = sw_exact_at(&call->args[1], row),
                 one = sw_power_of_ten(call->expr->args[1]->type.scale);
    sw_big product = sw_big_multiply(sw_big_of(interval), divide ? one : factor);
    return sw_big_narrow(sw_big_divide_rounded(product, sw_big_of(divide ? factor : one)),
                         SW_MAX_DIGITS, out);
}

static spill_status scale_interval(sw_call *call)
{
    const spill_vector *factors = &call->args[1];
    int64_t max = sw_type_max(call->expr->type);
    for (size_t i = 0; i < call->rows; i++) {
        spill_int128 result = 0;
        bool zero =
            factors->kind == SPILL_DOUBLE ? factors->doubles[i] == 0 : sw_exact_at(factors, i) == 0;
        if (zero && call->expr->variant == SW_DIVIDE)
            sw_call_set_null(call, i);
        else if (!scale_one(call, i, &result) || result > max || result < ~max)
            SPILL_TRY(sw_call_overflow(call, i));
        call->out.ints[i] = (int64_t)result;
    }
    return SPILL_OK;
}

/* The stored number, as a BIGINT. */
static sw_expr *raw(sw_builder *b, sw_expr *operand)
{
    return sw_expr_retype(b, operand, sw_type_of(SW_BIGINT));
}

/* A moment moved by an interval, or a DATE by a number of days. */
static sw_expr *shift(sw_builder *b, sw_arithmetic op, sw_expr *moment, sw_expr *amount)
{
    sw_type by = amount->type;
    if (moment->type.id == SW_DATE && by.id == SW_INTERVAL && by.unit == SW_DAYS)
        amount = sw_expr_cast(b, amount, by = sw_type_of(SW_BIGINT), SW_CAST);
    else if (by.id == SW_INTERVAL && !sw_counts_nanos(moment->type))
        moment = sw_expr_cast(
            b, moment,
            (sw_type){.id = SW_TIMESTAMP,
                      .is_instant = moment->type.id == SW_DATE || moment->type.is_instant},
            SW_CAST);
    else if (!sw_is_interval(by) && (moment->type.id != SW_DATE || !sw_is_integer(by)))
        return NULL;
    if (!moment || !amount)
        return NULL;
    if (by.id != SW_MONTHS && !sw_counts_nanos(moment->type) &&
        !sw_zone_changes(sw_zone_of(moment->type)))
        return sw_expr_checked_integers(b, op, moment->type, moment, amount);
    sw_scalar_function move = {.row_kernel = move_in_calendar, .variant = (int)op};
    return sw_call_by_rows(b, &move, moment->type, (sw_expr *[]){moment, amount}, 2);
}

/* An INTERVAL keeps the whole microseconds. */
static sw_expr *difference_of_nanos(sw_builder *b, sw_expr *left, sw_expr *right)
{
    sw_type reading = {.id = SW_TIMESTAMP, .unit = SW_NANOS};
    bool are_alike = sw_counts_nanos(left->type) && sw_counts_nanos(right->type);
    sw_expr *args[] = {left, right};
    for (size_t i = 0; i < 2; i++)
        if (!(args[i] = are_alike ? raw(b, sw_expr_cast(b, args[i], reading, SW_CAST))
                                  : sw_expr_wide_nanos(b, args[i], reading)))
            return NULL;
    sw_expr *nanos = sw_expr_arithmetic(b, SW_SUBTRACT, args[0], args[1]);
    sw_expr *micros =
        sw_expr_arithmetic(b, SW_DIV, nanos, sw_expr_integer(b, SW_BIGINT, SW_NANOS_PER_MICRO));
    return sw_expr_retype(b, micros, sw_type_of(SW_INTERVAL));
}

static sw_expr *difference(sw_builder *b, sw_expr *left, sw_expr *right)
{
    if (sw_counts_nanos(left->type) || sw_counts_nanos(right->type))
        return difference_of_nanos(b, left, right);
    sw_expr *args[] = {left, right};
    if (!sw_unify(b, args, 2))
        return NULL;
    for (size_t i = 0; i < 2; i++) { /* As in Spark, it is the clock's readings that differ. */
        sw_type reading = args[i]->type;
        reading.is_instant = false;
        if (!(args[i] = sw_expr_cast(b, args[i], reading, SW_CAST)))
            return NULL;
    }
    if (args[0]->type.id == SW_TIMESTAMP)
        return sw_expr_checked_integers(b, SW_SUBTRACT, sw_type_of(SW_INTERVAL), args[0], args[1]);
    sw_expr *days =
        sw_expr_checked_integers(b, SW_SUBTRACT, sw_type_of(SW_BIGINT), args[0], args[1]);
    return sw_expr_cast(b, days, (sw_type){.id = SW_INTERVAL, .unit = SW_DAYS}, SW_CAST);
}

static sw_expr *on_interval(sw_builder *b, sw_arithmetic op, sw_expr *interval, sw_expr *other)
{
    if (sw_is_numeric(other->type) && (op == SW_MULTIPLY || op == SW_DIVIDE))
        return sw_expr_binary(b, scale_interval, (int)op, sw_type_of(interval->type.id), interval,
                              other);
    sw_type type;
    if (other->type.id != interval->type.id || !sw_common_type(interval->type, other->type, &type))
        return NULL;
    if (op == SW_ADD || op == SW_SUBTRACT)
        return sw_expr_checked_integers(b, op, type, interval, other);
    if (op == SW_DIVIDE || op == SW_DIV)
        return sw_expr_arithmetic(b, op, raw(b, interval), raw(b, other));
    return NULL;
}

/* What a NULL or a string stands for beside a date, timestamp or interval. */
static sw_expr *resolve_untyped(sw_builder *b, sw_arithmetic op, sw_expr *operand, sw_type other)
{
    if (operand->type.id != SW_NULL && operand->type.id != SW_VARCHAR)
        return operand;
    sw_type type = other;
    if (op >= SW_MULTIPLY)
        type = sw_type_of(SW_DOUBLE);
    else if (sw_is_interval(other))
        type = operand->type.id == SW_NULL ? other : sw_instant_type();
    else if (op == SW_ADD)
        type = sw_type_of(other.id == SW_DATE ? SW_INT : SW_INTERVAL);
    return sw_expr_cast(b, operand, type, SW_CAST);
}

sw_expr *sw_expr_time_arithmetic(sw_builder *b, sw_arithmetic op, sw_expr *left, sw_expr *right)
{
    left = resolve_untyped(b, op, left, right->type);
    right = left ? resolve_untyped(b, op, right, left->type) : NULL;
    if (!right)
        return NULL;
    bool swap = op == SW_ADD ? sw_is_datetime(right->type)
                             : op == SW_MULTIPLY && sw_is_interval(right->type);
    sw_expr *first = swap ? right : left, *second = swap ? left : right;
    if (sw_is_interval(first->type))
        return on_interval(b, op, first, second);
    if (!sw_is_datetime(first->type) || op > SW_SUBTRACT)
        return NULL;
    if (sw_is_datetime(second->type))
        return op == SW_SUBTRACT ? difference(b, first, second) : NULL;
    return shift(b, op, first, second);
}
