/* The table of window functions and aggregates. */
#include "function/call.h"

#include <strings.h>

#define WHOLE_PARTITION (SW_NEEDS_PEERS | SW_NEEDS_PARTITION_END)
#define AGGREGATE(name, args, chooser, ...)                                                \
    {                                                                                      \
        name, SW_AGGREGATED, args, args, SW_EVAL_AGGREGATE, .choose = sw_choose_##chooser, \
                                                            __VA_ARGS__                    \
    }

static const sw_window_function functions[] = {
    {"row_number", SW_RANKING, 0, 0, SW_EVAL_ROW_NUMBER, .result = SW_BIGINT},
    {"rank", SW_RANKING, 0, SIZE_MAX, SW_EVAL_RANK, SW_NEEDS_PEERS, .result = SW_BIGINT},
    {"dense_rank", SW_RANKING, 0, SIZE_MAX, SW_EVAL_DENSE_RANK,
     SW_NEEDS_PEERS | SW_COUNTS_PEER_GROUPS, .result = SW_BIGINT},
    {"percent_rank", SW_RANKING, 0, SIZE_MAX, SW_EVAL_PERCENT_RANK, WHOLE_PARTITION,
     .result = SW_DOUBLE},
    {"cume_dist", SW_RANKING, 0, 0, SW_EVAL_CUME_DIST, WHOLE_PARTITION | SW_NEEDS_PEERS_END,
     .result = SW_DOUBLE},
    {"ntile", SW_RANKING, 1, 1, SW_EVAL_NTILE, SW_NEEDS_PARTITION_END, .result = SW_BIGINT},

    {"lag", SW_SHIFTED, 1, 3, SW_EVAL_SHIFTED_VALUE, .traits = SW_LOOKS_BACK},
    {"lead", SW_SHIFTED, 1, 3, .evaluator = SW_EVAL_SHIFTED_VALUE},
    {"nth_value", SW_FRAME_NTH, 2, 3, .evaluator = SW_EVAL_FRAME_VALUE},
    {"first_value", SW_FRAME_NTH, 1, 2, SW_EVAL_FRAME_VALUE, .choose = sw_choose_edge},
    {"first", SW_FRAME_NTH, 1, 2, SW_EVAL_FRAME_VALUE, .choose = sw_choose_edge},
    {"any_value", SW_FRAME_NTH, 1, 2, SW_EVAL_FRAME_VALUE, .choose = sw_choose_edge},
    {"last_value", SW_FRAME_LAST, 1, 2, SW_EVAL_FRAME_VALUE, .choose = sw_choose_edge,
     .variant = SW_LAST},
    {"last", SW_FRAME_LAST, 1, 2, SW_EVAL_FRAME_VALUE, .choose = sw_choose_edge,
     .variant = SW_LAST},

    {"count", SW_AGGREGATED, 1, SIZE_MAX, SW_EVAL_AGGREGATE, SW_TAKES_DISTINCT,
     .choose = sw_choose_count},
    {"approx_count_distinct", SW_AGGREGATED, 1, 2, SW_EVAL_AGGREGATE, SW_IMPLIES_DISTINCT,
     .choose = sw_choose_count},
    AGGREGATE("count_if", 1, count_if, .traits = 0),
    AGGREGATE("sum", 1, sum, .traits = SW_TAKES_DISTINCT),
    AGGREGATE("avg", 1, avg, .traits = SW_TAKES_DISTINCT),
    AGGREGATE("mean", 1, avg, .traits = SW_TAKES_DISTINCT),
    AGGREGATE("try_sum", 1, sum, .traits = SW_TAKES_DISTINCT | SW_TRIES),
    AGGREGATE("try_avg", 1, avg, .traits = SW_TAKES_DISTINCT | SW_TRIES),
    AGGREGATE("min", 1, min, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("max", 1, max, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("min_by", 2, extreme_by, .variant = SW_LEAST, .traits = SW_SEES_ORDER),
    AGGREGATE("max_by", 2, extreme_by, .variant = SW_GREATEST, .traits = SW_SEES_ORDER),
    AGGREGATE("bool_and", 1, boolean, .variant = SW_LEAST, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("every", 1, boolean, .variant = SW_LEAST, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("bool_or", 1, boolean, .variant = SW_GREATEST, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("any", 1, boolean, .variant = SW_GREATEST, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("some", 1, boolean, .variant = SW_GREATEST, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("bit_and", 1, bits, .variant = SW_BIT_AND, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("bit_or", 1, bits, .variant = SW_BIT_OR, .traits = SW_IGNORES_DISTINCT),
    AGGREGATE("bit_xor", 1, bits, .variant = SW_BIT_XOR),
    AGGREGATE("stddev", 1, variance, .variant = SW_OF_SAMPLE | SW_ROOT),
    AGGREGATE("std", 1, variance, .variant = SW_OF_SAMPLE | SW_ROOT),
    AGGREGATE("stddev_samp", 1, variance, .variant = SW_OF_SAMPLE | SW_ROOT),
    AGGREGATE("stddev_pop", 1, variance, .variant = SW_ROOT),
    AGGREGATE("variance", 1, variance, .variant = SW_OF_SAMPLE),
    AGGREGATE("var_samp", 1, variance, .variant = SW_OF_SAMPLE),
    AGGREGATE("var_pop", 1, variance, .variant = 0),
    AGGREGATE("skewness", 1, shape, .variant = SW_SKEWNESS),
    AGGREGATE("kurtosis", 1, shape, .variant = SW_KURTOSIS),
    AGGREGATE("ewma", 2, ewma, .traits = SW_SEES_ORDER | SW_DEFAULTS_TO_ROWS),
    AGGREGATE("covar_samp", 2, covariance, .variant = SW_OF_SAMPLE),
    AGGREGATE("covar_pop", 2, covariance, .variant = 0),
    AGGREGATE("corr", 2, covariance, .variant = SW_CORRELATION),
    AGGREGATE("regr_slope", 2, covariance, .variant = SW_SLOPE),
    AGGREGATE("regr_intercept", 2, covariance, .variant = SW_INTERCEPT),

    {"collect_list", SW_LISTED, 1, 1, .traits = SW_SEES_ORDER | SW_TAKES_DISTINCT},
    {"array_agg", SW_LISTED, 1, 1, .traits = SW_SEES_ORDER | SW_TAKES_DISTINCT},
    {"collect_set", SW_LISTED, 1, 1, .traits = SW_SEES_ORDER | SW_TAKES_DISTINCT,
     .variant = SW_EACH_ONCE},
    {"mode", SW_MODE, 0, 2, .variant = 0},

    {"median", SW_QUANTILE, 1, 1, .variant = 0},
    {"percentile", SW_QUANTILE, 2, 2, .variant = 0},
    {"percentile_cont", SW_QUANTILE, 1, 1, .traits = SW_WITHIN_GROUP},
    {"percentile_disc", SW_QUANTILE, 1, 1, .traits = SW_WITHIN_GROUP, .variant = SW_DISCRETE},
    {"percentile_approx", SW_QUANTILE, 2, 3, .variant = SW_DISCRETE | SW_KEEPS_TYPE},
    {"approx_percentile", SW_QUANTILE, 2, 3, .variant = SW_DISCRETE | SW_KEEPS_TYPE},
};

const sw_window_function sw_count_rows = {
    .name = "count", .method = SW_FRAME_SIZE, .evaluator = SW_EVAL_FRAME_SIZE, .result = SW_BIGINT};
const sw_window_function sw_occurrence = {.name = "occurrence",
                                          .method = SW_RANKING,
                                          .evaluator = SW_EVAL_ROW_NUMBER,
                                          .result = SW_BIGINT};
const sw_window_function sw_edge_value = AGGREGATE("first", 1, edge, .traits = SW_SEES_ORDER);
const sw_window_function sw_frame_start = {
    .name = "start", .method = SW_FRAME_SIZE, .evaluator = SW_EVAL_FRAME_EDGE, .result = SW_BIGINT};
const sw_window_function sw_frame_end = {
    .name = "end", .method = SW_FRAME_SIZE, .evaluator = SW_EVAL_FRAME_EDGE, .result = SW_BIGINT};

const sw_window_function *sw_window_function_at(size_t index)
{
    return index < SPILL_COUNT(functions) ? &functions[index] : NULL;
}

const sw_window_function *sw_window_function_named(const char *name)
{
    for (size_t i = 0; i < SPILL_COUNT(functions); i++)
        if (strcasecmp(name, functions[i].name) == 0)
            return &functions[i];
    return NULL;
}
