#include "expr/kernel.h"

#include "column/print.h"

#include <stdarg.h>
#include <stdio.h>

spill_status sw_call_alloc(sw_call *call, size_t size, char **out)
{
    if (size > SPILL_MAX_STRING)
        return sw_call_fail(call, "a string would be longer than 2 GiB");
    *call->room_left -= spill_min(size, *call->room_left);
    *out = *call->room_left ? sw_arena_bytes(call->strings, size, call->err) : NULL;
    return *out ? SPILL_OK : SPILL_NO_MEMORY;
}

spill_status sw_return_result(sw_call *call, size_t row)
{
    sw_text text = sw_packed_from(call->result, 0);
    size_t length = sw_text_length(text);
    char *kept = (char *)text.at;
    if (call->result->has_failed && !call->result->is_too_long)
        return SPILL_NO_MEMORY;
    if (call->result->is_too_long || length > SPILL_SHORT_STRING) {
        /* More than the limit fails as any such string would. */
        SPILL_TRY(sw_call_alloc(call, call->result->is_too_long ? call->result->limit + 1 : length,
                                &kept));
        memcpy(kept, text.at, length);
    }
    call->out.strings[row] = spill_string_make(kept, length);
    return SPILL_OK;
}

/* A block has few dates, so a function of one alone copies its earlier results. */
static spill_status each_date(sw_call *call)
{
    enum { DAYS = 2048 };
    uint32_t after_last[DAYS] = {
        0}; /* By the date's low bits: one more than a row with a result. */
    const int64_t *dates = call->args->ints;
    int64_t *results = call->out.ints;
    for (size_t row = 0, rows = call->rows; row < rows; row++) {
        uint32_t *known = &after_last[(uint64_t)dates[row] % DAYS];
        if (*known && dates[*known - 1] == dates[row] && !spill_is_null(&call->out, row)) {
            results[row] = results[*known - 1];
        } else if (sw_call_wants(call, row)) {
            SPILL_TRY(call->expr->row_kernel(call, row));
            *known = spill_is_null(&call->out, row) ? 0 : (uint32_t)row + 1;
        }
    }
    return SPILL_OK;
}

spill_status sw_each_row(sw_call *call)
{
    const sw_expr *expr = call->expr;
    memset(call->out.values, 0, call->rows * spill_kind_width(call->out.kind));
    if (expr->arg_count == 1 && expr->args[0]->type.id == SW_DATE &&
        call->out.kind == SPILL_INT64 && !expr->sees_nulls)
        return each_date(call);
    for (size_t row = 0; row < call->rows; row++)
        if (sw_call_wants(call, row))
            SPILL_TRY(call->expr->row_kernel(call, row));
    return SPILL_OK;
}

spill_status sw_call_fail(const sw_call *call, const char *cause, ...)
{
    char text[sizeof(spill_error) / 2];
    va_list arguments;
    va_start(arguments, cause);
    vsnprintf(text, sizeof text, cause, arguments);
    va_end(arguments);
    if (!call->expr->sql)
        return spill_fail(call->err, SPILL_BAD_DATA, "%s", text);
    return spill_fail(call->err, SPILL_BAD_DATA, "in %s: %s", call->expr->sql, text);
}

spill_status sw_call_overflow(const sw_call *call, size_t row)
{
    if (!sw_call_wants(call, row))
        return SPILL_OK;
    const sw_expr *expr = call->expr;
    sw_excerpt operands[2] = {0};
    for (size_t i = 0; i < spill_min(expr->arg_count, 2); i++)
        operands[i] = sw_excerpt_of_value(expr->args[i]->type, &call->args[i], row);
    return sw_call_fail(
        call,
        "the result for %s%s%s overflows %s; CAST to a wider type first, or filter such rows out",
        operands[0].text, expr->arg_count > 1 ? " and " : "", operands[1].text,
        sw_type_name(expr->type).text);
}
