#include "function/call.h"

sw_window_call sw_call_of(const sw_window_function *function, sw_type type)
{
    sw_window_call call = {.function = function,
                           .variant = function->variant,
                           .type = type,
                           .default_value = {.wide = 0, .is_null = true},
                           .frame.unit = SW_RANGE};
    for (size_t i = 0; i < SW_CALL_COLUMNS; i++)
        call.columns[i] = SW_NONE;
    return call;
}

void sw_call_take_choice(sw_window_call *call, const sw_aggregate_choice *choice)
{
    call->aggregate = choice->aggregate;
    call->variant = choice->variant;
    call->argument_type = choice->argument->type;
    call->type = choice->result_type;
}

bool sw_type_quantile(sw_window_call *call, sw_type values)
{
    bool keeps_type =
        (call->variant & SW_KEEPS_TYPE && (sw_is_numeric(values) || sw_is_interval(values))) ||
        (call->variant & SW_DISCRETE && sw_is_datetime(values));
    call->argument_type = call->type =
        keeps_type ? values : sw_type_of(sw_is_interval(values) ? values.id : SW_DOUBLE);
    return keeps_type || sw_is_interval(values) || sw_acts_as_real(values);
}

static bool bounds_equal(const sw_frame_bound *a, const sw_frame_bound *b)
{
    return a->kind == b->kind && a->delta == b->delta && a->real_delta == b->real_delta &&
           a->months == b->months && a->days == b->days && a->varies == b->varies;
}

bool sw_calls_equal(const sw_window_call *a, const sw_window_call *b)
{
    sw_expr x = {.kind = SW_EXPR_CONSTANT, .type = a->type, .value = a->default_value};
    sw_expr y = {.kind = SW_EXPR_CONSTANT, .type = b->type, .value = b->default_value};
    return a->function == b->function && a->variant == b->variant && a->offset == b->offset &&
           a->fraction == b->fraction && a->is_distinct == b->is_distinct &&
           a->ignores_nulls == b->ignores_nulls &&
           memcmp(a->columns, b->columns, sizeof a->columns) == 0 && sw_expr_equal(&x, &y) &&
           a->frame.unit == b->frame.unit && a->frame.exclusion == b->frame.exclusion &&
           bounds_equal(&a->frame.start, &b->frame.start) &&
           bounds_equal(&a->frame.end, &b->frame.end) && a->partition_keys == b->partition_keys &&
           a->order_keys == b->order_keys &&
           sw_keys_equal(a->keys, b->keys, a->partition_keys + a->order_keys);
}

bool sw_call_sees_ties(const sw_window_call *call)
{
    sw_window_method method = call->function->method;
    if (method == SW_RANKING)
        return !(call->function->traits & SW_NEEDS_PEERS) && call->function != &sw_occurrence;
    if (method < SW_FRAME_SIZE || call->function->traits & SW_SEES_ORDER)
        return true;
    const sw_frame *frame = &call->frame;
    return frame->unit == SW_ROWS &&
           (frame->start.kind != SW_UNBOUNDED || frame->end.kind != SW_UNBOUNDED);
}

const char *sw_call_strategy(const sw_window_call *call)
{
    switch (call->function->method) {
    case SW_RANKING:
        return "counters";
    case SW_FRAME_SIZE:
        return "frame bounds";
    case SW_AGGREGATED:
        return call->aggregate->subtract ? "the difference of two running totals"
                                         : "two stacks and block summaries";
    default:
        return "a cursor at the target row";
    }
}

const char *sw_call_holding(const sw_window_call *call)
{
    const sw_frame *frame = &call->frame;
    sw_window_method method = call->function->method;
    if (method == SW_RANKING)
        return call->function->traits & SW_NEEDS_PARTITION_END ? "holds each partition, may spill"
                                                               : "streams";
    if (method == SW_SHIFTED)
        return "streams, spills only if the offset outgrows memory";
    if (frame->end.kind == SW_UNBOUNDED)
        return frame->start.kind == SW_UNBOUNDED ? "holds each partition, may spill"
                                                 : "holds the rest of each partition, may spill";
    if (frame->start.kind == SW_OFFSET || frame->end.kind == SW_OFFSET)
        return "streams, spills only if the frame outgrows memory";
    return frame->unit == SW_ROWS ? "streams"
                                  : "streams, spills only if a row's peers outgrow memory";
}
