/* function/call.h: one window function over one window, as the binder and planner describe it.
 * An aggregate of GROUP BY is a call too, without keys or a frame. */
#ifndef SW_FUNCTION_CALL_H
#define SW_FUNCTION_CALL_H

#include "aggregate/aggregate.h"
#include "column/order.h"

#define SW_NONE SIZE_MAX

/* No partition is this long, so larger offsets in rows are cut to it and sums cannot overflow. */
#define SW_FAR (INT64_C(1) << 61)

static inline int64_t sw_least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t sw_greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

typedef enum { SW_ROWS, SW_RANGE, SW_GROUPS } sw_frame_unit;
typedef enum { SW_UNBOUNDED, SW_CURRENT_ROW, SW_OFFSET } sw_frame_bound_kind;
typedef enum { SW_EXCLUDE_NOTHING, SW_EXCLUDE_ROW, SW_EXCLUDE_GROUP, SW_EXCLUDE_TIES } sw_exclusion;

/* As a delta in RANGE, it reaches past every key. */
#define SW_BEYOND_KEYS ((spill_int128)(~(spill_uint128)0 >> 1))

/* Offsets are negative for PRECEDING. */
typedef struct {
    sw_frame_bound_kind kind;
    spill_int128 delta;   /* In rows, groups or the key's stored units. */
    double real_delta;    /* Instead, for a floating key. */
    int64_t months, days; /* Of the key's calendar, before the delta. */
    bool varies; /* Instead, the call's origin for this bound has each row's delta; in RANGE, its
                    key plus that. */
} sw_frame_bound;

typedef struct {
    sw_frame_unit unit;
    sw_frame_bound start, end;
    sw_exclusion exclusion;
} sw_frame;

/* What a function reads. */
typedef enum {
    SW_RANKING,    /* Only where partitions and peer groups begin and end. */
    SW_SHIFTED,    /* The row some way from the current one. */
    SW_FRAME_NTH,  /* A row counted from the frame's start. */
    SW_FRAME_LAST, /* The frame's last row. */
    SW_FRAME_SIZE, /* Only the frame's bounds. */
    SW_AGGREGATED, /* The whole frame. */
    SW_QUANTILE,   /* The whole frame, in the order of its values. */
    SW_LISTED,     /* The whole frame, as an array. */
    SW_MODE,       /* The whole frame, for its most frequent value. */
} sw_window_method;

typedef enum {
    SW_NEEDS_PEERS = 1 << 0,
    SW_NEEDS_PEERS_END = 1 << 1,
    SW_NEEDS_PARTITION_END = 1 << 2,
    SW_COUNTS_PEER_GROUPS = 1 << 3,
    SW_LOOKS_BACK = 1 << 4, /* Its offset counts backwards. */
    SW_SEES_ORDER = 1 << 5, /* An aggregate that depends on the order of the rows. */
    SW_TAKES_DISTINCT = 1 << 6,
    SW_IGNORES_DISTINCT = 1 << 7,
    SW_IMPLIES_DISTINCT = 1 << 8,
    SW_WITHIN_GROUP = 1 << 9, /* Its values are named there. */
    SW_TRIES = 1 << 10,       /* It is NULL where it would overflow. */
    SW_DEFAULTS_TO_ROWS =
        1 << 11, /* Without a frame, it takes the rows so far and not their peers. */
} sw_window_trait;

/* The variants of a quantile. The last is also a mode's. */
enum { SW_DISCRETE = 1, SW_KEEPS_TYPE = 2, SW_DESCENDING = 4 };

/* Those of a list. With the second, only a frame's first row gets it. */
enum { SW_EACH_ONCE = 1, SW_FOR_FIRST_ROW = 2 };

/* Which of the window operator's evaluators computes a function; see window/morsel.c. */
typedef enum {
    SW_EVAL_NONE, /* The optimizer rewrites every call of it. */
    SW_EVAL_ROW_NUMBER,
    SW_EVAL_RANK,
    SW_EVAL_DENSE_RANK,
    SW_EVAL_PERCENT_RANK,
    SW_EVAL_CUME_DIST,
    SW_EVAL_NTILE,
    SW_EVAL_SHIFTED_VALUE,
    SW_EVAL_FRAME_VALUE,
    SW_EVAL_FRAME_SIZE,
    SW_EVAL_FRAME_EDGE,
    SW_EVAL_AGGREGATE,
} sw_evaluator_id;

typedef struct {
    const char *name;
    sw_window_method method;
    size_t min_args, max_args;
    sw_evaluator_id evaluator;
    unsigned traits;
    sw_type_id result; /* SW_NULL: it follows from the argument. */
    sw_aggregate_chooser *choose;
    int variant;
    const sw_aggregate *loaded; /* An extension's. */
} sw_window_function;

/* The rows of a partition that an operator does not get, since other tasks have them: those before
 * its first row, or those after its last. See distribute/edge.h. */
typedef struct {
    int64_t rows;
    int64_t peer_groups; /* That end among them. */
    sw_state state;
} sw_outside;

/* The two sides of a task's rows. */
enum { SW_BEFORE, SW_AFTER, SW_SIDES };

/* The bits of a row's `sides`: 1 << side if its partition goes on at that side, and this one if the
 * row is another task's, which only fills frames here. */
enum { SW_OVERLAPS = 1 << SW_SIDES };

enum { SW_CALL_COLUMNS = 8 };

typedef struct {
    const sw_window_function *function;
    const sw_aggregate *aggregate;
    int variant;
    sw_type argument_type, type;
    int64_t offset;  /* lag and lead: signed distance. nth_value: n - 1. ntile: buckets. */
    double fraction; /* Of a quantile. */
    sw_value default_value;

    /* What it reads beside its keys. Each may be SW_NONE. */
    union {
        struct {
            size_t argument;
            size_t default_column; /* In place of `default_value`. */
            size_t offset_column;  /* In place of `offset`. */
            size_t mask;           /* Only the rows where it is true need a result. */
            size_t measure;        /* What RANGE measures in place of the key. It ascends. */
            size_t origins[2]; /* What the start's and the end's offsets count from, if not that. */
            size_t sides;      /* Where a partition is split among tasks: see SW_OVERLAPS. */
        };
        size_t columns[SW_CALL_COLUMNS];
    };

    const sw_sort_key *keys; /* Of the partition, then of the order. */
    size_t partition_keys, order_keys;
    sw_type range_key_type;
    sw_frame frame;
    const sw_outside *outside[SW_SIDES]; /* NULL unless its results depend on that side. */

    /* The window operator knows neither these two, nor quantiles, GROUPS, offsets in a calendar or
     * nth_value with EXCLUDE: optimize/lower.c rewrites such calls. */
    bool is_distinct, ignores_nulls;

    bool is_auxiliary;     /* It only serves another, so the plan does not show it. */
    bool skips_statistics; /* Its partitions are not the user's. */
    const char *sql;
} sw_window_call;

/* A call that reads nothing, over all rows. */
sw_window_call sw_call_of(const sw_window_function *function, sw_type type);

void sw_call_take_choice(sw_window_call *call, const sw_aggregate_choice *choice);

/* Sets the call's types for values of a type. False if it has no quantiles. */
bool sw_type_quantile(sw_window_call *call, sw_type values);

bool sw_calls_equal(const sw_window_call *a, const sw_window_call *b);

static inline sw_finishing sw_finishing_of(const sw_window_call *call)
{
    return (sw_finishing){.argument_type = call->argument_type,
                          .result_type = call->type,
                          .variant = call->variant,
                          .aggregate = call->aggregate,
                          .is_lenient = call->function->traits & SW_TRIES};
}

static inline bool sw_is_in_calendar(const sw_frame_bound *bound)
{
    return bound->months || bound->days;
}

static inline bool sw_frame_varies(const sw_frame *frame)
{
    return frame->start.varies || frame->end.varies;
}

/* In any letter case, or by counting from 0. NULL if there is none. */
const sw_window_function *sw_window_function_named(const char *name);
const sw_window_function *sw_window_function_at(size_t index);

/* Those that are not found by name: count(*), first and last as aggregates, and the positions in
 * the whole input of a frame's first row and of the row after its last, which is never the earlier.
 */
extern const sw_window_function sw_count_rows, sw_edge_value, sw_frame_start, sw_frame_end;

/* A row_number that may take a partition's rows in any order. */
extern const sw_window_function sw_occurrence;

/* Whether the order among peers can change the call's results. */
bool sw_call_sees_ties(const sw_window_call *call);

/* How the call is computed and what it holds, for the plan. */
const char *sw_call_strategy(const sw_window_call *call);
const char *sw_call_holding(const sw_window_call *call);

#endif
