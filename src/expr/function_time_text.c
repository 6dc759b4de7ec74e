/* Timestamps to and from text and seconds. */
#include "column/calendar.h"
#include "column/print.h"
#include "column/time_pattern.h"
#include "expr/function.h"

#define USUAL_PATTERN "yyyy-MM-dd HH:mm:ss"

spill_status sw_check_pattern(sw_text pattern, bool is_for_parsing, spill_error *err)
{
    const char *problem = sw_pattern_problem(pattern, is_for_parsing);
    return problem ? spill_fail(err, SPILL_BAD_DATA, "the pattern '%s' %s",
                                sw_excerpt_of(pattern.at, sw_text_length(pattern)).text, problem)
                   : SPILL_OK;
}

static spill_status pattern_of(sw_call *call, size_t row, bool is_for_parsing, sw_text *out)
{
    *out = sw_text_arg(call, 1, row);
    return call->expr->args[1]->kind == SW_EXPR_CONSTANT
               ? SPILL_OK
               : sw_check_pattern(*out, is_for_parsing, call->err);
}

/* The variant is the cast's mode. */
static spill_status parse_moment(sw_call *call, size_t row)
{
    sw_text text = sw_text_arg(call, 0, row), pattern;
    SPILL_TRY(pattern_of(call, row, true, &pattern));
    if (sw_parse_by_pattern(text, pattern, call->expr->type, &call->out.ints[row]))
        return SPILL_OK;
    if (call->expr->variant == SW_TRY_CAST)
        return sw_return_null(call, row);
    return sw_call_fail(call,
                        "'%s' is not a valid moment of the form '%s'; correct the pattern, or use "
                        "try_to_timestamp to get NULL for such values",
                        sw_excerpt_of(text.at, sw_text_length(text)).text,
                        sw_excerpt_of(pattern.at, sw_text_length(pattern)).text);
}

static spill_status print_moment(sw_call *call, size_t row)
{
    sw_text pattern;
    SPILL_TRY(pattern_of(call, row, false, &pattern));
    char few[64 * SW_PATTERN_GROWTH], *start = few, *kept;
    if (sw_text_length(pattern) * SW_PATTERN_GROWTH >= sizeof few)
        SPILL_TRY(sw_call_alloc(call, (sw_text_length(pattern) + 1) * SW_PATTERN_GROWTH, &start));
    size_t size = (size_t)(sw_print_by_pattern(start, pattern, call->expr->args[0]->type,
                                               call->args->ints[row]) -
                           start);
    SPILL_TRY(sw_call_alloc(call, size, &kept));
    return sw_return_text(call, row, (sw_text){kept, mempcpy(kept, start, size)});
}

static sw_type type_of_moment(const sw_scalar_function *function)
{
    return sw_letter_of(function->signature, 0) == 'w' ? sw_type_of(SW_TIMESTAMP)
                                                       : sw_instant_type();
}

/* Parses the operand if it is text, and else prints it. */
static sw_expr *by_pattern(sw_builder *b, const sw_scalar_function *function, sw_expr *operand,
                           sw_expr **args, size_t count)
{
    sw_expr *pattern = count > 1 ? sw_as_argument(b, function, 's', args[1])
                                 : sw_expr_text(b, sw_text_from(USUAL_PATTERN));
    if (!operand || !pattern)
        return NULL;
    bool parses = operand->type.id == SW_VARCHAR;
    if (pattern->kind == SW_EXPR_CONSTANT &&
        !sw_builder_check(b, sw_check_pattern(sw_text_of(&pattern->value.string), parses, b->err)))
        return NULL;
    sw_scalar_function chosen = {.row_kernel = parses ? parse_moment : print_moment,
                                 .variant = function->variant};
    return sw_call_by_rows(b, &chosen, parses ? type_of_moment(function) : sw_type_of(SW_VARCHAR),
                           (sw_expr *[]){operand, pattern}, 2);
}

/* Towards 1970, where a cast goes down. */
static spill_status whole_seconds(sw_call *call, size_t row)
{
    return sw_return_integer(call, row, call->args->ints[row] / SW_MICROS_PER_SECOND);
}

/* A pattern applies only to text. A number with one is text too, as 20240131 in a CSV file is. */
static sw_expr *to_moment(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                          size_t count)
{
    sw_expr *moment = count ? args[0] : sw_call_named(b, "current_timestamp", args, 0);
    bool counts_seconds = function->result == SW_BIGINT;
    if (moment && !sw_is_datetime(moment->type) && (count > 1 || counts_seconds))
        moment = by_pattern(b, function, sw_as_argument(b, function, 's', moment), args, count);
    if (function->result != SW_DATE)
        moment = sw_expr_cast(b, moment, type_of_moment(function), (sw_cast_mode)function->variant);
    if (counts_seconds)
        return sw_call_by_rows(b, function, sw_type_of(SW_BIGINT), &moment, 1);
    return function->result == SW_TIMESTAMP
               ? moment
               : sw_expr_cast(b, moment, sw_type_of(SW_DATE), (sw_cast_mode)function->variant);
}

static sw_expr *to_text(sw_builder *b, const sw_scalar_function *function, sw_expr **args,
                        size_t count)
{
    sw_expr *moment = sw_as_argument(b, function, *function->signature, args[0]);
    if (moment && moment->type.id != SW_TIMESTAMP)
        moment = sw_expr_cast(b, moment, sw_instant_type(), SW_CAST);
    return by_pattern(b, function, moment, args, count);
}

const sw_scalar_function sw_time_text_functions[] = {
    {"to_date", 1, 2, .result = SW_DATE, .build = to_moment},
    {"date", 1, 1, .result = SW_DATE, .build = to_moment},
    {"try_to_date", 1, 2, .result = SW_DATE, .variant = SW_TRY_CAST, .build = to_moment},
    {"to_timestamp", 1, 2, .result = SW_TIMESTAMP, .build = to_moment},
    {"to_timestamp_ntz", 1, 2, NULL, "w", SW_TIMESTAMP, .build = to_moment},
    {"timestamp", 1, 1, .result = SW_TIMESTAMP, .build = to_moment},
    {"try_to_timestamp", 1, 2, .result = SW_TIMESTAMP, .variant = SW_TRY_CAST, .build = to_moment},
    {"unix_timestamp", 0, 2, whole_seconds, .result = SW_BIGINT, .build = to_moment},
    {"from_unixtime", 1, 2, NULL, "i", .build = to_text},
    {"date_format", 2, 2, NULL, "n", .build = to_text},
    {0},
};
