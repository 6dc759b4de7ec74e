/* window/call.h: one window function over one window, as the binder and planner describe it. */
#ifndef SW_WINDOW_CALL_H
#define SW_WINDOW_CALL_H

#include "aggregate/aggregate.h"
#include "column/order.h"

#define SW_NONE SIZE_MAX

/* No partition is this long, so larger offsets in rows are cut to it and sums cannot overflow. */
#define SW_FAR (INT64_C(1) << 61)

typedef enum { SW_ROWS, SW_RANGE } sw_frame_unit;
typedef enum { SW_UNBOUNDED, SW_CURRENT_ROW, SW_OFFSET } sw_frame_bound_kind;

typedef struct {
    sw_frame_bound_kind kind;
    spill_int128 delta; /* In rows or the key's stored units; negative for PRECEDING. */
    double real_delta;  /* Instead, for a floating key. */
} sw_frame_bound;

typedef struct {
    sw_frame_unit unit;
    sw_frame_bound start, end;
} sw_frame;

/* What a function reads. */
typedef enum {
    SW_RANKING,    /* Only where partitions and peer groups begin and end. */
    SW_SHIFTED,    /* The row some way from the current one. */
    SW_FRAME_NTH,  /* A row counted from the frame's start. */
    SW_FRAME_LAST, /* The frame's last row. */
    SW_FRAME_SIZE, /* Only the frame's bounds. */
    SW_AGGREGATED, /* The whole frame. */
} sw_window_method;

typedef enum {
    SW_NEEDS_PEERS = 1,
    SW_NEEDS_PEERS_END = 2,
    SW_NEEDS_PARTITION_END = 4,
    SW_COUNTS_PEER_GROUPS = 8,
    SW_LOOKS_BACK = 16, /* Its offset counts backwards. */
} sw_window_trait;

typedef struct sw_piece sw_piece;
typedef struct sw_task sw_task;

typedef struct {
    const char *name;
    sw_window_method method;
    size_t min_args, max_args;

    /* Fills `out`, which has NULL flags unless the function is a ranking or a frame's size. */
    spill_status (*evaluate)(sw_piece *piece, const sw_task *task, spill_vector *out,
                             spill_error *err);
    unsigned traits;
    sw_type_id result; /* SW_NULL: it follows from the argument. */
    sw_aggregate_chooser choose;
} sw_window_function;

typedef struct {
    const sw_window_function *function;
    const sw_aggregate *aggregate;
    sw_type argument_type, type;
    size_t argument;       /* A column, or SW_NONE. */
    int64_t offset;        /* lag and lead: signed distance. nth_value: n - 1. ntile: buckets. */
    size_t default_column; /* Or SW_NONE for `default_value`. */
    sw_value default_value;

    const sw_sort_key *keys; /* Of the partition, then of the order. */
    size_t partition_keys, order_keys;
    sw_type range_key_type;
    sw_frame frame;
    const char *sql;
} sw_window_call;

/* In any letter case; NULL if there is none. */
const sw_window_function *sw_window_function_named(const char *name);

/* count(*), which is not found by name. */
extern const sw_window_function sw_count_rows;

/* Whether the order among peers can change the call's results. */
bool sw_call_sees_ties(const sw_window_call *call);

/* How the call is computed and what it holds, for the plan. */
const char *sw_call_strategy(const sw_window_call *call);
const char *sw_call_holding(const sw_window_call *call);

#endif
