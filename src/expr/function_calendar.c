/* The fields of dates and timestamps, and moves in their calendar. */
#include "column/calendar.h"
#include "column/print.h"
#include "column/zone.h"
#include "expr/function.h"

#include <math.h>
#include <strings.h>

/* Those up to MICROSECOND are units too, from the longest to the shortest. */
typedef enum {
    YEAR,
    QUARTER,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    MILLISECOND,
    MICROSECOND,
    YEAR_OF_WEEK,
    DAY_FROM_SUNDAY,
    DAY_FROM_MONDAY,
    DAY_OF_YEAR,
    EXACT_SECOND,
    NO_FIELD
} field;

static const int64_t micros_in[] = {[DAY] = SW_MICROS_PER_DAY,
                                    [HOUR] = 3600 * SW_MICROS_PER_SECOND,
                                    [MINUTE] = 60 * SW_MICROS_PER_SECOND,
                                    [SECOND] = SW_MICROS_PER_SECOND,
                                    [MILLISECOND] = SW_MICROS_PER_MILLI,
                                    [MICROSECOND] = 1};

/* For each field, its spellings. */
static const char *const unit_names[] = {
    "year yyyy yy", "quarter", "month mon mm", "week",        "day dd", "hour",
    "minute",       "second",  "millisecond",  "microsecond", NULL};
static const char *const field_names[] = {"year y years yr yrs",
                                          "quarter qtr",
                                          "month mon mons months",
                                          "week w weeks",
                                          "day d days",
                                          "hour h hours hr hrs",
                                          "minute m min mins minutes",
                                          "",
                                          "",
                                          "",
                                          "yearofweek",
                                          "dayofweek dow",
                                          "dayofweek_iso dow_iso",
                                          "doy",
                                          "second s sec seconds secs",
                                          NULL};

static field field_named(const char *const *names, sw_text name)
{
    for (field f = 0; names[f]; f++) {
        for (const char *at = names[f]; *at; at += *at == ' ') {
            size_t length = strcspn(at, " ");
            if (length == sw_text_length(name) && strncasecmp(at, name.at, length) == 0)
                return f;
            at += length;
        }
    }
    return NO_FIELD;
}

static int64_t first_of_year(int64_t year)
{
    return sw_days_from_civil((sw_civil_date){year, 1, 1});
}

static int64_t field_of_date(field wanted, int64_t days)
{
    if (wanted == DAY_FROM_SUNDAY || wanted == DAY_FROM_MONDAY)
        return (sw_weekday(days) + (wanted == DAY_FROM_SUNDAY)) % 7 + 1;
    if (wanted == WEEK || wanted == YEAR_OF_WEEK) /* A week belongs to the year of its Thursday. */
        days += 3 - sw_weekday(days);
    sw_civil_date date = sw_civil_from_days(days);
    switch (wanted) {
    case QUARTER:
        return (date.month + 2) / 3;
    case MONTH:
        return date.month;
    case WEEK:
        return (days - first_of_year(date.year)) / 7 + 1;
    case DAY:
        return date.day;
    case DAY_OF_YEAR:
        return days - first_of_year(date.year) + 1;
    default:
        return date.year;
    }
}

static spill_status take_field(sw_call *call, size_t row)
{
    field wanted = (field)call->expr->variant;
    int64_t value = call->args->ints[row], *out = &call->out.ints[row];
    sw_type_id from = call->expr->args[0]->type.id;
    if (from == SW_DATE)
        *out = field_of_date(wanted, value);
    else if (from == SW_MONTHS)
        *out = wanted == YEAR ? value / 12 : value % 12;
    else if (wanted == DAY)
        *out = value / SW_MICROS_PER_DAY;
    else if (sw_counts_nanos(call->expr->args[0]->type)) {
        SW_ASSERT(wanted == EXACT_SECOND);
        *out = sw_floor_modulo(value, micros_in[MINUTE] * SW_NANOS_PER_MICRO);
    } else {
        value = from == SW_INTERVAL ? value : sw_floor_modulo(value, SW_MICROS_PER_DAY);
        *out = wanted == EXACT_SECOND ? value % micros_in[MINUTE]
                                      : value % micros_in[wanted - 1] / micros_in[wanted];
    }
    return SPILL_OK;
}

static sw_expr *extract(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                        size_t count)
{
    (void)count;
    bool is_named = args[0]->kind == SW_EXPR_CONSTANT && args[0]->type.id == SW_VARCHAR;
    field wanted =
        is_named ? field_named(field_names, sw_text_of(&args[0]->value.string)) : NO_FIELD;
    bool is_of_clock = wanted == HOUR || wanted == MINUTE || wanted == EXACT_SECOND;
    sw_type from = args[1]->type;
    if (wanted == NO_FIELD || (from.id == SW_MONTHS && wanted != YEAR && wanted != MONTH) ||
        (from.id == SW_INTERVAL && wanted != DAY && !is_of_clock))
        return sw_builder_fail(b,
                               "%s has no such field; use YEAR, QUARTER, MONTH, WEEK, DAY, DOW, "
                               "DOY, HOUR, MINUTE or SECOND",
                               sw_type_name(from).text);
    sw_scalar_function chosen = {
        .name = function->name, .row_kernel = take_field, .variant = (int)wanted};
    if (wanted == EXACT_SECOND && sw_counts_nanos(from)) {
        sw_expr *reading =
            sw_expr_cast(b, args[1], (sw_type){.id = SW_TIMESTAMP, .unit = SW_NANOS}, SW_CAST);
        return sw_call_by_rows(b, &chosen, sw_decimal_type(11, 9), &reading, 1);
    }
    sw_expr *source = sw_is_interval(from)
                          ? args[1]
                          : sw_as_argument(b, function, is_of_clock ? 'w' : 'd', args[1]);
    bool is_small = sw_is_interval(from) && wanted != YEAR && wanted != DAY;
    sw_type type =
        wanted == EXACT_SECOND ? sw_decimal_type(8, 6) : sw_type_of(is_small ? SW_TINYINT : SW_INT);
    return sw_call_by_rows(b, &chosen, type, &source, 1);
}

static int64_t truncate_date(field unit, int64_t days)
{
    if (unit >= WEEK)
        return days - (unit == WEEK ? sw_weekday(days) : 0);
    sw_civil_date date = sw_civil_from_days(days);
    unsigned months = unit == YEAR ? 12 : unit == QUARTER ? 3 : 1;
    return sw_days_from_civil(
        (sw_civil_date){date.year, (date.month - 1) / months * months + 1, 1});
}

/* A constant unit is looked up once, and becomes the variant. */
static field unit_of(const sw_call *call, size_t index, size_t row)
{
    return call->expr->variant != NO_FIELD ? (field)call->expr->variant
                                           : field_named(unit_names, sw_text_arg(call, index, row));
}

static spill_status truncate_day(sw_call *call, size_t row)
{
    field unit = unit_of(call, 1, row);
    return unit > WEEK ? sw_return_null(call, row)
                       : sw_return_integer(call, row, truncate_date(unit, call->args->ints[row]));
}

static spill_status truncate_moment(sw_call *call, size_t row)
{
    field unit = unit_of(call, 0, row);
    if (unit == NO_FIELD)
        return sw_return_null(call, row);
    sw_type type = call->expr->type;
    int64_t value = call->args[1].ints[row], reading = sw_saturate(sw_to_clock(type, value));
    if (unit >= DAY)
        return sw_return_integer(
            call, row,
            sw_from_clock_near(
                type, (spill_int128)reading - sw_floor_modulo(reading, micros_in[unit]), value));
    spill_int128 day = truncate_date(unit, sw_floor_divide(reading, SW_MICROS_PER_DAY));
    return sw_return_integer(call, row, sw_from_clock(type, day * SW_MICROS_PER_DAY));
}

static sw_expr *truncation(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                           size_t count)
{
    if (!sw_take_signature(b, function, args, count))
        return NULL;
    bool of_date = function->result == SW_DATE;
    sw_scalar_function chosen = *function;
    chosen.variant = (int)(args[of_date]->kind == SW_EXPR_CONSTANT
                               ? field_named(unit_names, sw_text_of(&args[of_date]->value.string))
                               : NO_FIELD);
    return sw_call_by_rows(b, &chosen, args[!of_date]->type, args, count);
}

/* The variant is the second operand's sign. */
static spill_status add_days(sw_call *call, size_t row)
{
    return sw_return_integer(call, row,
                             call->args[0].ints[row] +
                                 (spill_int128)call->expr->variant * call->args[1].ints[row]);
}

static spill_status add_months(sw_call *call, size_t row)
{
    int64_t months = call->args[1].ints[row];
    return months == (int32_t)months
               ? sw_return_integer(call, row, sw_add_months(call->args->ints[row], months))
               : sw_call_overflow(call, row);
}

static spill_status last_day(sw_call *call, size_t row)
{
    sw_civil_date date = sw_civil_from_days(call->args->ints[row]);
    return sw_return_integer(
        call, row, call->args->ints[row] + sw_days_in_month(date.year, date.month) - date.day);
}

/* Whole if both days have the same number, or both end their months. Otherwise months have 31
 * days. As in Spark, the result is rounded to eight places unless the third operand is false. */
static spill_status months_between(sw_call *call, size_t row)
{
    sw_type type = call->expr->args[0]->type;
    sw_civil_date dates[2];
    int64_t months = 0, seconds = 0;
    bool both_last = true;
    for (size_t i = 2; i-- > 0;) {
        int64_t value = call->args[i].ints[row],
                days = sw_floor_divide(sw_saturate(sw_to_clock(type, value)), SW_MICROS_PER_DAY);
        sw_civil_date date = dates[i] = sw_civil_from_days(days);
        int64_t since_midnight =
            (int64_t)(value - sw_from_clock(type, (spill_int128)days * SW_MICROS_PER_DAY));
        months = date.year * 12 + date.month - months;
        seconds = date.day * (int64_t)SW_SECONDS_PER_DAY + since_midnight / SW_MICROS_PER_SECOND -
                  seconds;
        both_last &= date.day == sw_days_in_month(date.year, date.month);
    }
    double result = (double)months + (both_last || dates[0].day == dates[1].day
                                          ? 0
                                          : (double)seconds / (31 * SW_SECONDS_PER_DAY));
    call->out.doubles[row] =
        sw_integer_arg(call, 2, row, true) ? floor(result * 1e8 + 0.5) / 1e8 : result;
    return SPILL_OK;
}

/* The variant tells whether it goes to UTC. Neighbouring rows mostly name one zone. */
static spill_status shift_zones(sw_call *call)
{
    sw_session *session = (sw_session *)call->expr->data;
    sw_type named = call->expr->type;
    const spill_string *names = call->args[1].strings, *known = NULL;
    for (size_t row = 0; row < call->rows; row++) {
        call->out.ints[row] = 0;
        if (!sw_call_wants(call, row))
            continue;
        if (!known || !spill_string_equal(known, &names[row]))
            SPILL_TRY(sw_find_zone(&session->zones, sw_text_of(known = &names[row]), &named.zone,
                                   call->err));
        int64_t value = call->args->ints[row];
        SPILL_TRY(sw_return_integer(call, row,
                                    call->expr->variant ? sw_from_clock(named, value)
                                                        : sw_to_clock(named, value)));
    }
    return SPILL_OK;
}

/* As in Hive, an integer counts milliseconds, and a fraction seconds. */
static sw_expr *zone_shift(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                           size_t count)
{
    if (sw_is_numeric(args[0]->type))
        args[0] = sw_is_integer(args[0]->type)
                      ? sw_call_named(b, "timestamp_millis", args, 1)
                      : sw_expr_cast(b, args[0], sw_instant_type(), SW_CAST);
    if (!sw_take_signature(b, function, args, count))
        return NULL;
    const sw_zone *zone;
    if (args[1]->kind == SW_EXPR_CONSTANT && !args[1]->value.is_null &&
        !sw_builder_check(
            b, sw_find_zone(&b->session->zones, sw_text_of(&args[1]->value.string), &zone, b->err)))
        return NULL;
    sw_expr model = {.kind = SW_EXPR_CALL,
                     .type = args[0]->type,
                     .kernel = shift_zones,
                     .variant = function->variant,
                     .data = b->session};
    return sw_expr_finish(b, model, args, count);
}

static sw_expr *current_zone(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                             size_t count)
{
    (void)function, (void)args, (void)count;
    return sw_expr_text(b, sw_text_from(b->session->zone ? b->session->zone->name : "UTC"));
}

static sw_expr *current(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                        size_t count)
{
    (void)args, (void)count;
    sw_expr *now = sw_expr_constant(b, sw_instant_type(), (sw_value){.integer = b->session->now});
    return sw_as_argument(b, function, *function->signature, now);
}

const sw_scalar_function sw_calendar_functions[] = {
    {"year", 1, 1, take_field, "d", SW_INT, .variant = YEAR},
    {"quarter", 1, 1, take_field, "d", SW_INT, .variant = QUARTER},
    {"month", 1, 1, take_field, "d", SW_INT, .variant = MONTH},
    {"weekofyear", 1, 1, take_field, "d", SW_INT, .variant = WEEK},
    {"day", 1, 1, take_field, "d", SW_INT, .variant = DAY},

    {"dayofweek", 1, 1, take_field, "d", SW_INT, .variant = DAY_FROM_SUNDAY},
    {"dayofyear", 1, 1, take_field, "d", SW_INT, .variant = DAY_OF_YEAR},
    {"hour", 1, 1, take_field, "w", SW_INT, .variant = HOUR},
    {"minute", 1, 1, take_field, "w", SW_INT, .variant = MINUTE},
    {"second", 1, 1, take_field, "w", SW_INT, .variant = SECOND},
    {"extract", 2, 2, .build = extract},

    {"trunc", 2, 2, truncate_day, "ds", SW_DATE, .build = truncation},
    {"date_trunc", 2, 2, truncate_moment, "st", SW_TIMESTAMP, .build = truncation},
    {"datediff", 2, 2, add_days, "d", SW_INT, .variant = -1, .role = SW_SUBTRACTS},
    {"date_add", 2, 2, add_days, "di", .variant = 1},
    {"date_sub", 2, 2, add_days, "di", .variant = -1},
    {"add_months", 2, 2, add_months, .signature = "di"},
    {"last_day", 1, 1, last_day, .signature = "d"},
    {"months_between", 2, 3, months_between, "ttc", .result = SW_DOUBLE},
    {"from_utc_timestamp", 2, 2, NULL, "ns", .variant = false, .build = zone_shift},
    {"to_utc_timestamp", 2, 2, NULL, "ns", .variant = true, .build = zone_shift},
    {"current_date", 0, 0, NULL, "d", .build = current},
    {"current_timestamp", 0, 0, NULL, "t", .build = current},
    {"localtimestamp", 0, 0, NULL, "w", .build = current},
    {"current_timezone", 0, 0, .build = current_zone},
    {0},
};
