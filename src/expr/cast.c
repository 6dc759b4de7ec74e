/* CAST and TRY_CAST, as in Spark's ANSI mode. */
#include "column/calendar.h"
#include "column/decimal.h"
#include "column/print.h"
#include "expr/cast_text.h"
#include "expr/function.h"
#include "expr/nested.h"

#include <float.h>
#include <math.h>

/* One row; false if the value has no counterpart. */
typedef bool (*converter)(const spill_vector *in, sw_type from, spill_vector *out, sw_type to,
                          size_t row);

/* As numbers, timestamps count seconds and intervals their finest field. This is how many stored
 * units make one. */
static spill_int128 units_per_one(sw_type type)
{
    if (type.id == SW_TIMESTAMP)
        return SW_MICROS_PER_SECOND * sw_ticks_per_micro(type);
    if (sw_is_interval(type))
        return sw_interval_field_size(type, type.unit);
    return sw_power_of_ten(type.scale);
}

static bool exact_to_exact(const spill_vector *in, sw_type from, spill_vector *out, sw_type to,
                           size_t row)
{
    if (from.id == SW_TIMESTAMP && sw_is_integer(to))
        return sw_big_store(sw_big_of(sw_floor_divide(in->ints[row], (int64_t)units_per_one(from))),
                            to, out, row);
    sw_big value = sw_big_multiply(sw_big_of(sw_exact_at(in, row)), units_per_one(to)), rest;
    sw_big divisor = sw_big_of(units_per_one(from));
    if (divisor.low > 1)
        value = to.id == SW_DECIMAL || sw_is_interval(to) ? sw_big_divide_rounded(value, divisor)
                                                          : sw_big_divide(value, divisor, &rest);
    return sw_big_store(value, to, out, row);
}

static bool number_to_floating(const spill_vector *in, sw_type from, spill_vector *out, sw_type to,
                               size_t row)
{
    double value;
    if (in->kind == SPILL_DOUBLE)
        value = in->doubles[row];
    else if (from.id == SW_DECIMAL || from.id == SW_TIMESTAMP)
        value = sw_decimal_to_double(sw_exact_at(in, row), from.id == SW_DECIMAL   ? from.scale
                                                           : sw_counts_nanos(from) ? 9
                                                                                   : 6);
    else
        value = to.id == SW_FLOAT ? (float)in->ints[row] : (double)in->ints[row];
    out->doubles[row] = to.id == SW_FLOAT ? (float)value : value;
    return true;
}

/* A DECIMAL takes the digits that the value prints with, not its binary expansion. */
static bool floating_to_exact(const spill_vector *in, sw_type from, spill_vector *out, sw_type to,
                              size_t row)
{
    (void)from;
    double value = in->doubles[row];
    if (!isfinite(value))
        return false;
    if (to.id != SW_DECIMAL) {
        value *= (double)units_per_one(to);
        return value >= -0x1p63 && value < 0x1p63 &&
               sw_big_store(sw_big_of((int64_t)value), to, out, row);
    }
    sw_number number = sw_number_of_double(value);
    spill_int128 scaled;
    bool fits = sw_number_to_decimal(&number, to, SW_ALLOW_LOSS, &scaled);
    sw_exact_set(out, row, scaled);
    return fits;
}

static bool number_to_boolean(const spill_vector *in, sw_type from, spill_vector *out, sw_type to,
                              size_t row)
{
    (void)from, (void)to;
    out->ints[row] = in->kind == SPILL_DOUBLE ? in->doubles[row] != 0 : sw_exact_at(in, row) != 0;
    return true;
}

static bool time_to_time(const spill_vector *in, sw_type from, spill_vector *out, sw_type to,
                         size_t row)
{
    int64_t value = in->ints[row];
    if (sw_is_interval(to)) {
        out->ints[row] = value - sw_beyond_fields(to, value);
        return true;
    }
    if (!to.is_instant)
        value = sw_saturate(sw_to_clock(from, value));
    int64_t from_ticks = sw_ticks_per_day(from), to_ticks = sw_ticks_per_day(to);
    spill_int128 result = from_ticks < to_ticks ? (spill_int128)value * (to_ticks / from_ticks)
                                                : sw_floor_divide(value, from_ticks / to_ticks);
    if (!from.is_instant)
        result = sw_from_clock(to, result);
    out->ints[row] =
        (int64_t)result -
        (sw_timestamp_step(to) > 1 ? sw_floor_modulo((int64_t)result, sw_timestamp_step(to)) : 0);
    return result == (int64_t)result;
}

static bool text_to_value(const spill_vector *in, sw_type from, spill_vector *out, sw_type to,
                          size_t row)
{
    (void)from;
    return sw_parse_value(sw_text_of(&in->strings[row]), to, SW_ALLOW_LOSS, out, row);
}

/* A whole date may be followed by anything, after a space or a T. */
static bool text_to_date(const spill_vector *in, sw_type from, spill_vector *out, sw_type to,
                         size_t row)
{
    (void)from;
    sw_text text = sw_text_trim(sw_text_of(&in->strings[row])), date = {text.at, text.at};
    size_t dashes = 0;
    for (; date.end < text.end && *date.end != ' ' && *date.end != 'T'; date.end++)
        dashes += *date.end == '-' && date.end > date.at;
    return sw_parse_value(dashes == 2 ? date : text, to, SW_ALLOW_LOSS, out, row);
}

static bool counts_in_units(sw_type type, sw_type other)
{
    return sw_is_numeric(type) || (type.id == SW_BOOLEAN && sw_is_numeric(other)) ||
           (type.id == SW_TIMESTAMP && sw_is_numeric(other)) ||
           (sw_is_interval(type) && sw_is_numeric(other) && !sw_is_floating(other));
}

static converter converter_for(sw_type from, sw_type to)
{
    if (from.id == SW_TIME && to.id == SW_TIME)
        return exact_to_exact;
    if (from.id == SW_VARCHAR)
        return to.id == SW_NULL || sw_is_nested(to) ? NULL
               : to.id == SW_DATE                   ? text_to_date
                                                    : text_to_value;
    if ((sw_is_datetime(from) && sw_is_datetime(to)) || (sw_is_interval(from) && from.id == to.id))
        return time_to_time;
    if (!counts_in_units(from, to) || !counts_in_units(to, from))
        return NULL;
    if (to.id == SW_BOOLEAN)
        return number_to_boolean;
    if (sw_is_floating(to))
        return number_to_floating;
    return sw_is_floating(from) ? floating_to_exact : exact_to_exact;
}

static spill_status fail_value(sw_call *call, size_t row)
{
    sw_type from = call->expr->args[0]->type, to = call->expr->type;
    const char *advice = sw_counts_nanos(to)
                             ? "that reaches only from 1678 to 2261, so for other years CAST the "
                               "column that has nanoseconds to TIMESTAMP; if only some of its "
                               "files have them, declare it so with --schema"
                             : "use TRY_CAST to get NULL for such values";
    return sw_call_fail(call, "the %s value '%s' is not a valid %s; %s", sw_type_name(from).text,
                        sw_excerpt_of_value(from, call->args, row).text, sw_type_name(to).text,
                        advice);
}

static spill_status convert(sw_call *call)
{
    sw_type from = call->expr->args[0]->type, to = call->expr->type;
    converter convert_row = converter_for(from, to);
    memset(call->out.values, 0, call->rows * spill_kind_width(call->out.kind));
    for (size_t i = 0; i < call->rows; i++) {
        if (!sw_call_wants(call, i) || convert_row(call->args, from, &call->out, to, i))
            continue;
        bool is_read = false;
        if (from.id == SW_VARCHAR)
            SPILL_TRY(sw_cast_rare_text(call, i, &is_read));
        if (is_read)
            continue;
        if (call->expr->variant != SW_TRY_CAST)
            return fail_value(call, i);
        sw_call_set_null(call, i);
    }
    return SPILL_OK;
}

static spill_status integer_to_double(sw_call *call)
{
    for (size_t i = 0; i < call->rows; i++)
        call->out.doubles[i] = (double)call->args->ints[i];
    return SPILL_OK;
}

/* Both numbers are exact as doubles, so the division rounds only once. */
static spill_status short_decimal_to_double(sw_call *call)
{
    const int64_t *restrict values = call->args->ints;
    double *restrict results = call->out.doubles,
                     unit = (double)sw_power_of_ten(call->expr->args[0]->type.scale);
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        results[i] = (double)values[i] / unit;
    return SPILL_OK;
}

static spill_status value_to_text(sw_call *call)
{
    for (size_t i = 0; i < call->rows; i++) {
        char printed[SW_MAX_PRINTED];
        const char *end = printed;
        if (sw_call_wants(call, i))
            end = sw_print_value(printed, call->expr->args[0]->type, call->args, i,
                                 SW_FLOATS_FOR_CAST);
        size_t length = (size_t)(end - printed);
        char *text = printed;
        if (length > SPILL_SHORT_STRING) {
            SPILL_TRY(sw_call_alloc(call, length, &text));
            memcpy(text, printed, length);
        }
        call->out.strings[i] = spill_string_make(text, length);
    }
    return SPILL_OK;
}

/* From its text, or from its bytes. */
static spill_status to_uuid(sw_call *call, size_t row)
{
    sw_text given = sw_text_arg(call, 0, row);
    char bytes[SW_UUID_BYTES];
    bool is_text = call->expr->args[0]->type.id == SW_VARCHAR;
    if (is_text ? sw_parse_uuid(given, bytes) : sw_text_length(given) == sizeof bytes)
        return sw_return_copy(call, row, is_text ? (sw_text){bytes, bytes + sizeof bytes} : given);
    return call->expr->variant == SW_TRY_CAST ? sw_return_null(call, row) : fail_value(call, row);
}

bool sw_cast_keeps_values(sw_type from, sw_type to)
{
    if (sw_type_kind(from) != sw_type_kind(to))
        return false;
    if (sw_is_integer(to))
        return from.id >= SW_BOOLEAN && from.id <= to.id;
    if (from.id == SW_DECIMAL && to.id == SW_DECIMAL)
        return from.scale == to.scale && from.precision <= to.precision;
    if (sw_is_interval(from) && from.id == to.id)
        return to.unit <= from.unit;
    if (from.id == SW_TIMESTAMP && to.id == SW_TIMESTAMP)
        return sw_zone_of(from) == sw_zone_of(to) &&
               (from.unit == to.unit || (from.unit != SW_NANOS && to.unit == SW_MICROS));
    if (from.id == SW_TIME && to.id == SW_TIME)
        return from.scale == to.scale;
    return to.id == SW_DOUBLE || (to.id == SW_BINARY && from.id <= SW_UUID) ||
           (to.id == SW_VARCHAR && from.id <= SW_BINARY);
}

static sw_expr *call_converter(sw_builder *b, sw_expr *operand, sw_type type, sw_cast_mode mode)
{
    sw_type from = operand->type;
    if (!converter_for(from, type))
        return sw_builder_fail(
            b, "%s cannot be cast to %s%s", sw_type_name(from).text, sw_type_name(type).text,
            from.id == SW_VARCHAR && sw_is_nested(type) ? "; use from_json or split" : "");
    if (operand->kind == SW_EXPR_CONSTANT && from.id == SW_VARCHAR && sw_is_datetime(type) &&
        sw_is_special_moment(sw_text_of(&operand->value.string)))
        return sw_builder_fail(b, "words such as 'today' and 'epoch' are not supported as moments; "
                                  "use current_date, current_timestamp or a date");
    bool keeps_order =
        (sw_is_numeric(from) && sw_is_numeric(type)) ||
        (sw_is_datetime(from) && sw_is_datetime(type) && !sw_zone_changes(type.zone));
    sw_expr model = {.kind = SW_EXPR_CALL,
                     .type = type,
                     .kernel = type.id != SW_DOUBLE  ? convert
                               : sw_is_integer(from) ? integer_to_double
                               : from.id == SW_DECIMAL && from.precision <= DBL_DIG
                                   ? short_decimal_to_double
                                   : convert,
                     .role = keeps_order ? SW_KEEPS_ORDER : SW_NO_ROLE,
                     .variant = (int)mode,
                     .data = b->session};
    sw_expr *cast = sw_expr_finish(b, model, &operand, 1);
    if (cast && cast->kind == SW_EXPR_CONSTANT && sw_counts_nanos(type))
        cast->value.integer = sw_saturate((spill_int128)cast->value.integer + operand->nanos);
    return cast;
}

sw_expr *sw_expr_cast(sw_builder *b, sw_expr *operand, sw_type type, sw_cast_mode mode)
{
    if (!operand || sw_type_equal(operand->type, type))
        return operand;
    if (operand->as_text && !sw_is_numeric(type) && !sw_is_interval(type))
        return sw_expr_cast(b, operand->as_text, type, mode);
    type.zone = b->session ? b->session->zone : NULL;
    sw_type from = operand->type;
    if (from.id == SW_TIMESTAMP && !from.is_instant && type.zone && sw_is_numeric(type)) {
        from.is_instant = true; /* Its seconds since 1970 depend on the zone. */
        return sw_expr_cast(b, sw_expr_cast(b, operand, from, mode), type, mode);
    }
    if (from.id == SW_NULL && operand->kind == SW_EXPR_CONSTANT)
        return sw_expr_null(b, type);
    if (from.id == SW_NULL) { /* The column stays in use, so that its type is checked in the end. */
        sw_expr *null = sw_expr_null(b, type);
        sw_expr *args[] = {sw_expr_is_null(b, operand), null, null};
        return sw_expr_finish(b, (sw_expr){.kind = SW_EXPR_CASE, .type = type}, args, 3);
    }
    if (!sw_expr_usable(b, operand))
        return NULL;
    if (type.id == SW_CARRIED)
        return sw_builder_fail(b, "only NULL can be cast to %s", sw_type_name(type).text);
    if (sw_is_nested(from))
        return sw_expr_cast_nested(b, operand, type, mode);
    if (type.id == SW_UUID && (from.id == SW_VARCHAR || from.id == SW_BINARY))
        return sw_call_by_rows(b,
                               &(sw_scalar_function){.row_kernel = to_uuid, .variant = (int)mode},
                               type, &operand, 1);
    if (sw_cast_keeps_values(from, type))
        return sw_expr_retype(b, operand, type);
    sw_expr printing = {
        .kind = SW_EXPR_CALL, .type = type, .kernel = value_to_text, .role = SW_PRINTS};
    if (type.id == SW_VARCHAR)
        return sw_expr_finish(b, printing, &operand, 1);
    return call_converter(b, operand, type, mode);
}

sw_expr *sw_expr_written_cast(sw_builder *b, sw_expr *operand, sw_type type, sw_cast_mode mode)
{
    if (operand && operand->kind != SW_EXPR_CONSTANT &&
        sw_without_collation(operand->type).id == SW_VARCHAR && type.id == SW_VARCHAR)
        return sw_expr_retype(b, operand, type);
    return sw_expr_cast(b, operand, type, mode);
}
