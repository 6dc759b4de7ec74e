/* Dates and timestamps from numbers and as numbers, and their distances in a unit. */
#include "column/calendar.h"
#include "column/zone.h"
#include "expr/function.h"

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND };

static const struct {
    const char *name;
    sw_type_id id;
    int64_t size;
} units[] = {
    {"YEAR", SW_MONTHS, 12},
    {"QUARTER", SW_MONTHS, 3},
    {"MONTH", SW_MONTHS, 1},
    {"WEEK", SW_INTERVAL, 7 * SW_MICROS_PER_DAY},
    {"DAY", SW_INTERVAL, SW_MICROS_PER_DAY},
    {"DAYOFYEAR", SW_INTERVAL, SW_MICROS_PER_DAY},
    {"HOUR", SW_INTERVAL, 3600 * SW_MICROS_PER_SECOND},
    {"MINUTE", SW_INTERVAL, 60 * SW_MICROS_PER_SECOND},
    {"SECOND", SW_INTERVAL, SW_MICROS_PER_SECOND},
    {"MILLISECOND", SW_INTERVAL, SW_MICROS_PER_MILLI},
    {"MICROSECOND", SW_INTERVAL, 1},
};

/* The seconds are in microseconds, and may be 60. */
static spill_status from_fields(sw_call *call, size_t row)
{
    int64_t f[SECOND + 1], minute = 60 * SW_MICROS_PER_SECOND;
    for (size_t i = YEAR; i <= SECOND; i++)
        f[i] = sw_integer_arg(call, i, row, 0);
    if (f[YEAR] != (int32_t)f[YEAR] || f[MONTH] < 1 || f[MONTH] > 12 || f[DAY] < 1 ||
        f[DAY] > sw_days_in_month(f[YEAR], (unsigned)f[MONTH]) || (uint64_t)f[HOUR] > 23 ||
        (uint64_t)f[MINUTE] > 59 || f[SECOND] < 0 || f[SECOND] > minute)
        return sw_call_fail(call,
                            "the fields of %lld-%02lld-%02lld make no valid %s; use "
                            "try_make_timestamp to get NULL for such rows",
                            (long long)f[YEAR], (long long)f[MONTH], (long long)f[DAY],
                            sw_type_name(call->expr->type).text);
    spill_int128 days =
        sw_days_from_civil((sw_civil_date){f[YEAR], (unsigned)f[MONTH], (unsigned)f[DAY]});
    return sw_return_integer(call, row,
                             days * sw_ticks_per_day(call->expr->type) +
                                 (60 * f[HOUR] + f[MINUTE]) * minute + f[SECOND]);
}

static sw_expr *making(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                       size_t count)
{
    if (!sw_take_signature(b, function, args, count))
        return NULL;
    if (count > SECOND)
        args[SECOND] = sw_expr_cast(b, args[SECOND], sw_decimal_type(16, 6), SW_CAST);
    return sw_call_by_rows(b, function, sw_type_of(function->result), args, count);
}

/* The variant is the microseconds of one. */
static spill_status count_units(sw_call *call, size_t row)
{
    return sw_return_integer(call, row,
                             sw_floor_divide(call->args->ints[row], call->expr->variant));
}

static spill_status from_units(sw_call *call, size_t row)
{
    return sw_return_integer(call, row, (spill_int128)call->args->ints[row] * call->expr->variant);
}

/* An instant as the clock in UTC reads it, or the reverse. */
static sw_expr *reinterpret(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                            size_t count)
{
    return sw_take_signature(b, function, args, count)
               ? sw_expr_retype(b, args[0],
                                (sw_type){.id = SW_TIMESTAMP, .is_instant = function->variant})
               : NULL;
}

/* Whole units between two readings of the clock. A month is whole once its day and time come again.
 */
static spill_status distance(sw_call *call, size_t row)
{
    int64_t from = call->args[0].ints[row], to = call->args[1].ints[row],
            size = units[call->expr->variant].size;
    if (units[call->expr->variant].id == SW_INTERVAL)
        return sw_return_integer(call, row, ((spill_int128)to - from) / size);
    int64_t first = sw_floor_divide(from, SW_MICROS_PER_DAY),
            last = sw_floor_divide(to, SW_MICROS_PER_DAY);
    int64_t later =
        sw_floor_modulo(to, SW_MICROS_PER_DAY) - sw_floor_modulo(from, SW_MICROS_PER_DAY);
    last += last > first && later < 0 ? -1 : last < first && later > 0;
    sw_civil_date a = sw_civil_from_days(first), b = sw_civil_from_days(last);
    int64_t months = 12 * (b.year - a.year) + b.month - a.month;
    return sw_return_integer(call, row, (32 * months + b.day - a.day) / 32 / size);
}

static sw_expr *in_unit(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                        size_t count)
{
    size_t unit = 0;
    while (unit < SPILL_COUNT(units) &&
           !(sw_is_constant_text(args[0]) &&
             sw_text_is(sw_text_of(&args[0]->value.string), units[unit].name)))
        unit++;
    if (unit == SPILL_COUNT(units))
        return sw_builder_fail(b, "the unit must be YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, "
                                  "SECOND, MILLISECOND or MICROSECOND");
    sw_scalar_function chosen = *function;
    chosen.variant = (int)unit;
    if (function->row_kernel)
        return sw_take_signature(b, &chosen, args, count)
                   ? sw_call_by_rows(b, &chosen, sw_type_of(SW_BIGINT), args + 1, 2)
                   : NULL;
    sw_expr *amount =
        sw_expr_arithmetic(b, SW_MULTIPLY, sw_expr_integer(b, units[unit].id, units[unit].size),
                           sw_as_argument(b, function, 'i', args[1]));
    sw_expr *moment =
        args[2]->type.id == SW_TIMESTAMP ? args[2] : sw_as_argument(b, function, 't', args[2]);
    if (!moment || !moment->type.is_instant || units[unit].id == SW_MONTHS ||
        units[unit].size >= SW_MICROS_PER_DAY)
        return sw_expr_arithmetic(b, SW_ADD, moment, amount);
    /* Hours elapse, however many they are. A sum would take each 24 for a day of the calendar. */
    moment = sw_expr_arithmetic(b, SW_ADD, sw_call_named(b, "_read_in_utc", &moment, 1), amount);
    return sw_call_named(b, "_as_if_utc", &moment, 1);
}

const sw_scalar_function sw_moment_functions[] = {
    {"make_date", 3, 3, from_fields, "i", SW_DATE, .build = making},
    {"make_timestamp_ntz", 6, 6, from_fields, "iiiiix", SW_TIMESTAMP, .build = making},
    {"unix_seconds", 1, 1, count_units, "t", SW_BIGINT, .variant = SW_MICROS_PER_SECOND},
    {"unix_millis", 1, 1, count_units, "t", SW_BIGINT, .variant = SW_MICROS_PER_MILLI},
    {"unix_micros", 1, 1, count_units, "t", SW_BIGINT, .variant = 1},
    {"timestamp_millis", 1, 1, from_units, "k", SW_TIMESTAMP, .variant = SW_MICROS_PER_MILLI},
    {"timestamp_micros", 1, 1, from_units, "k", SW_TIMESTAMP, .variant = 1},
    {"_as_if_utc", 1, 1, NULL, "w", .variant = true, .build = reinterpret},
    {"_read_in_utc", 1, 1, NULL, "t", .variant = false, .build = reinterpret},
    {"timestampdiff", 3, 3, distance, "sw", .build = in_unit},
    {"timestampadd", 3, 3, .build = in_unit},
    {0},
};
