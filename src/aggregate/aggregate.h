/* aggregate/aggregate.h: aggregates as states that can be added to and combined.
 * A state of all zero bytes is the empty one. Each aggregate supplies add, combine and finish to
 * aggregate_template.h, which builds the loops below, and so gets every frame and GROUP BY.
 * An aggregate reads one column and passes over its NULLs: a FILTER makes more of them, and several
 * arguments are packed into one. */
#ifndef SW_AGGREGATE_H
#define SW_AGGREGATE_H

#include "expr/expr.h"

#include <spillway.h>

typedef struct sw_aggregate sw_aggregate;

/* Large enough for any state: an extension's largest, behind a header of 16 bytes. */
typedef struct {
    _Alignas(16) unsigned char bytes[16 + SPILLWAY_MAX_AGGREGATE_STATE];
} sw_state;

/* Consecutive values, addressed by position. */
typedef struct {
    spill_vector values;
    int64_t first, end;
} sw_stretch;

/* What turns a state into a result. */
typedef struct {
    sw_type argument_type, result_type;
    int variant;     /* Among functions that share a state. */
    bool is_lenient; /* A result that does not fit is NULL. */
    const sw_aggregate *aggregate;
} sw_finishing;

/* The frames of consecutive rows. Neither their starts nor their ends ever go back. */
typedef struct {
    const int64_t *starts, *ends;
    size_t rows;

    /* Without a core, both stretches are the same and cover every frame. With one, each frame is
     * some end of `leaving`, then the core, then some beginning of `entering`. */
    sw_stretch leaving, entering;
    const sw_state *core;

    void *scratch; /* Two states, and one for each value of each distinct stretch. */
    void *states;  /* If set, each frame is added to its row's state here, and not finished. */
    sw_finishing how;
} sw_slide;

/* Where results are written, `out` has NULL flags. A result that does not fit its type makes the
 * function return false, and gets the flag SW_OVERFLOWED. */
struct sw_aggregate {
    size_t state_bytes;
    bool holds_string; /* The state begins with one of the values, a string that it borrows. */
    void (*fold)(const sw_aggregate *self, sw_state *state, const spill_vector *values,
                 size_t count);
    /* Adds each value to the state that lies `offset` words into its row's entry. */
    void (*scatter)(const sw_aggregate *self, uint64_t *const *entries, size_t offset,
                    const spill_vector *values, size_t count);
    void (*combine)(sw_state *state, const sw_state *later);
    void (*subtract)(sw_state *state, const sw_state *earlier); /* Only exact aggregates have it. */
    /* Mends a state that another process made, if states point to anything else. May be NULL. */
    void (*adopt)(const sw_aggregate *self, sw_state *state);
    bool (*slide)(const sw_slide *slide, spill_vector *out);

    /* The states lie `state_bytes` apart. */
    bool (*finish)(const void *states, size_t count, const sw_finishing *how, spill_vector *out);

    /* Group `i` is the values from `starts[i]` up to `starts[i + 1]`. */
    bool (*reduce)(const spill_vector *values, const uint32_t *starts, size_t groups,
                   const sw_finishing *how, spill_vector *out);
};

enum { SW_OVERFLOWED = 2 };

spill_status sw_fail_aggregate(const char *sql, sw_type type, spill_error *err);

/* A copy of the state that owns its string; NULL with `err` set when memory is short. */
spill_buffer *sw_state_keep(spill_budget *budget, const sw_aggregate *aggregate,
                            const sw_state *state, spill_error *err);

/* Reads a kept state from its bytes, wherever they have been copied to. It borrows from them. */
sw_state sw_state_restore(const sw_aggregate *aggregate, const char *kept);

/* How an aggregate applies to some arguments. The caller sets the first three members. */
typedef struct {
    sw_expr **args;
    size_t count;
    int variant;

    const sw_aggregate *aggregate;
    sw_expr *argument;
    sw_type result_type;
    bool is_packed; /* The result is a pair from `sw_pack_pair`, whose value is of `args[0]`'s type.
                     */
} sw_aggregate_choice;

/* False if the aggregate does not take the types, or if the builder failed. */
typedef bool sw_aggregate_chooser(sw_builder *b, sw_aggregate_choice *choice);

sw_aggregate_chooser sw_choose_count, sw_choose_count_if, sw_choose_sum, sw_choose_avg,
    sw_choose_min, sw_choose_max, sw_choose_boolean, sw_choose_extreme_by, sw_choose_bits,
    sw_choose_variance, sw_choose_covariance, sw_choose_edge, sw_choose_shape;

/* Its arguments are the values, and then alpha, or a half-life and the times. */
sw_aggregate_chooser sw_choose_ewma;

/* Their variants. */
enum { SW_AVERAGE = 1 };
enum { SW_LEAST = -1, SW_GREATEST = 1 };
enum { SW_BIT_AND, SW_BIT_OR, SW_BIT_XOR };
enum { SW_OF_SAMPLE = 1, SW_ROOT = 2, SW_CORRELATION, SW_SLOPE, SW_INTERCEPT };
enum { SW_SKEWNESS, SW_KURTOSIS };
enum { SW_LAST = 1, SW_KEEPS_NULLS = 2 };

/* Fills in the choice, with the first argument converted to `argument_type`. */
bool sw_choose(sw_builder *b, sw_aggregate_choice *choice, const sw_aggregate *aggregate,
               sw_type argument_type, sw_type result_type);

/* Whether Spark would take it for a DOUBLE. */
static inline bool sw_acts_as_real(sw_type type)
{
    return sw_is_numeric(type) || type.id == SW_VARCHAR || type.id == SW_NULL;
}

#endif
