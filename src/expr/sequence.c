/* The length and the elements of `sequence`. Each element is so many steps from the start, so
 * months do not drift from the 31st to the 28th. */
#include "column/calendar.h"

#include "column/zone.h"
#include "expr/nested.h"

enum { START, STEP, STOP_OR_INDEX };

static spill_int128 element_at(const sw_call *call, size_t row, int64_t index)
{
    sw_type type = call->expr->args[START]->type;
    int64_t start = call->args[START].ints[row];
    spill_int128 distance = (spill_int128)call->args[STEP].ints[row] * index;
    if (sw_is_integer(type))
        return start + distance;
    if (call->expr->args[STEP]->type.id == SW_MONTHS)
        return sw_move_in_calendar(type, start, (int64_t)distance, 0);
    return sw_move_in_calendar(type, start, 0, (int64_t)(distance / SW_MICROS_PER_DAY)) +
           distance % SW_MICROS_PER_DAY * sw_ticks_per_micro(type);
}

static spill_status element(sw_call *call, size_t row)
{
    return sw_return_integer(call, row, element_at(call, row, call->args[STOP_OR_INDEX].ints[row]));
}

/* A step's usual size, in the units of the values. */
static spill_int128 usual_step(const sw_call *call, size_t row)
{
    enum { SECONDS_PER_MONTH = 2629746 }; /* On average. */
    sw_type type = call->expr->args[START]->type;
    spill_int128 step = call->args[STEP].ints[row];
    if (sw_is_integer(type))
        return step;
    step *=
        call->expr->args[STEP]->type.id == SW_MONTHS ? SECONDS_PER_MONTH * SW_MICROS_PER_SECOND : 1;
    return type.id == SW_DATE ? step / SW_MICROS_PER_DAY : step * sw_ticks_per_micro(type);
}

static spill_status length(sw_call *call, size_t row)
{
    int64_t stop = call->args[STOP_OR_INDEX].ints[row], given = call->args[STEP].ints[row];
    spill_int128 span = (spill_int128)stop - call->args[START].ints[row],
                 step = usual_step(call, row);
    if (call->expr->args[START]->type.id == SW_DATE &&
        call->expr->args[STEP]->type.id == SW_INTERVAL && given % SW_MICROS_PER_DAY)
        return sw_call_fail(call, "dates step by whole days or months; CAST them to TIMESTAMP");
    if (span && (!step || (span < 0) != (step < 0)))
        return sw_call_fail(call, "the step does not lead from the start to the end; change its "
                                  "sign, or filter such rows out");
    if (span && span / step >= INT64_MAX)
        return sw_call_overflow(call, row);
    int64_t last = span ? (int64_t)(span / step) : 0, sign = step < 0 ? -1 : 1;
    while (last && sign * (element_at(call, row, last) - stop) > 0)
        last--;
    while (span && sign * (element_at(call, row, last + 1) - stop) <= 0)
        last++;
    return sw_return_integer(call, row, (spill_int128)last + 1);
}

sw_expr *sw_sequence_length(sw_builder *b, sw_expr *args[3], size_t count)
{
    static const sw_scalar_function function = {"sequence", .row_kernel = length};
    if (!sw_unify(b, args, 2))
        return NULL;
    bool is_time = sw_is_datetime(args[0]->type) || (count > 2 && sw_is_interval(args[2]->type));
    for (size_t i = 0; i < (is_time ? 2 : count); i++)
        if (!(is_time && args[i]->type.id == SW_DATE) &&
            !(args[i] = !is_time ? sw_as_argument(b, &function, 'k', args[i])
                                 : sw_as_argument(b, &function,
                                                  args[i]->type.id == SW_TIMESTAMP &&
                                                          !args[i]->type.is_instant
                                                      ? 'w'
                                                      : 'n',
                                                  args[i])))
            return NULL;
    if (!is_time && !sw_unify(b, args, count))
        return NULL;
    if (count == 2) {
        sw_type_id id = is_time ? SW_INTERVAL : SW_INT;
        int64_t one = is_time ? SW_MICROS_PER_DAY : 1;
        args[2] = sw_expr_if(b, sw_expr_compare(b, SW_GREATER, args[0], args[1]),
                             sw_expr_integer(b, id, -one), sw_expr_integer(b, id, one));
    } else if (is_time && !sw_is_interval(args[2]->type)) {
        return sw_builder_fail(b,
                               "the step of a sequence of dates or timestamps must be an INTERVAL");
    }
    return sw_call_by_rows(b, &function, sw_type_of(SW_BIGINT),
                           (sw_expr *[]){args[0], args[2], args[1]}, 3);
}

sw_expr *sw_sequence_element(sw_builder *b, sw_expr *const args[3], sw_expr *index)
{
    return sw_call_by_rows(b, &(sw_scalar_function){.row_kernel = element}, args[0]->type,
                           (sw_expr *[]){args[0], args[2], index}, 3);
}
