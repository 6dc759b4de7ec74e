/* The table of window functions. */
#include "window/piece.h"

#include <strings.h>

#define WHOLE_PARTITION (SW_NEEDS_PEERS | SW_NEEDS_PARTITION_END)

static const sw_window_function functions[] = {
    {"row_number", SW_RANKING, 0, 0, sw_row_number, .result = SW_BIGINT},
    {"rank", SW_RANKING, 0, 0, sw_rank, SW_NEEDS_PEERS, .result = SW_BIGINT},
    {"dense_rank", SW_RANKING, 0, 0, sw_dense_rank, SW_NEEDS_PEERS | SW_COUNTS_PEER_GROUPS,
     .result = SW_BIGINT},
    {"percent_rank", SW_RANKING, 0, 0, sw_percent_rank, WHOLE_PARTITION, .result = SW_DOUBLE},
    {"cume_dist", SW_RANKING, 0, 0, sw_cume_dist, WHOLE_PARTITION | SW_NEEDS_PEERS_END,
     .result = SW_DOUBLE},
    {"ntile", SW_RANKING, 1, 1, sw_ntile, SW_NEEDS_PARTITION_END, .result = SW_BIGINT},
    {"lag", SW_SHIFTED, 1, 3, sw_shifted_value, .traits = SW_LOOKS_BACK},
    {"lead", SW_SHIFTED, 1, 3, .evaluate = sw_shifted_value},
    {"first_value", SW_FRAME_NTH, 1, 1, .evaluate = sw_frame_value},
    {"first", SW_FRAME_NTH, 1, 1, .evaluate = sw_frame_value},
    {"nth_value", SW_FRAME_NTH, 2, 2, .evaluate = sw_frame_value},
    {"last_value", SW_FRAME_LAST, 1, 1, .evaluate = sw_frame_value},
    {"last", SW_FRAME_LAST, 1, 1, .evaluate = sw_frame_value},
    {"count", SW_AGGREGATED, 1, 1, sw_aggregated, .choose = sw_choose_count},
    {"sum", SW_AGGREGATED, 1, 1, sw_aggregated, .choose = sw_choose_sum},
    {"avg", SW_AGGREGATED, 1, 1, sw_aggregated, .choose = sw_choose_avg},
    {"min", SW_AGGREGATED, 1, 1, sw_aggregated, .choose = sw_choose_min},
    {"max", SW_AGGREGATED, 1, 1, sw_aggregated, .choose = sw_choose_max},
};

const sw_window_function sw_count_rows = {"count", SW_FRAME_SIZE, 0,
                                          0,       sw_frame_size, .result = SW_BIGINT};

const sw_window_function *sw_window_function_named(const char *name)
{
    for (size_t i = 0; i < SPILL_COUNT(functions); i++)
        if (strcasecmp(name, functions[i].name) == 0)
            return &functions[i];
    return NULL;
}

bool sw_call_sees_ties(const sw_window_call *call)
{
    sw_window_method method = call->function->method;
    if (method == SW_RANKING)
        return !(call->function->traits & SW_NEEDS_PEERS);
    if (method != SW_AGGREGATED && method != SW_FRAME_SIZE)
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
        return call->aggregate->subtracts ? "the difference of two running totals"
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
