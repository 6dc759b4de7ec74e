/* aggregate/aggregate.h: aggregates as states that can be added to and combined.
 * A state of all zero bytes is the empty one. Each aggregate supplies add, combine and finish to
 * aggregate_template.h, which builds the loops below, and so gets every frame. */
#ifndef SW_AGGREGATE_H
#define SW_AGGREGATE_H

#include "column/type.h"

/* Room for any state. */
typedef struct {
    _Alignas(16) unsigned char bytes[64];
} sw_state;

/* Consecutive values, addressed by position. */
typedef struct {
    spill_vector values;
    int64_t first, end;
} sw_stretch;

/* The frames of consecutive rows. Neither their starts nor their ends ever go back. */
typedef struct {
    const int64_t *starts, *ends;
    size_t rows;

    /* Without a core, both stretches are the same and cover every frame. With one, each frame is
     * some end of `leaving`, then the core, then some beginning of `entering`. */
    sw_stretch leaving, entering;
    const sw_state *core;

    void *scratch; /* Two states, and one for each value of each distinct stretch. */
    sw_type argument_type, result_type;
} sw_slide;

typedef struct {
    size_t state_bytes;
    bool holds_string; /* The state begins with a string, which borrows from the values. */
    bool subtracts;    /* Only exact aggregates may. */
    void (*fold)(sw_state *state, const spill_vector *values, size_t count);
    void (*combine)(sw_state *state, const sw_state *later);

    /* `out` has NULL flags. False if a result does not fit its type. */
    bool (*slide)(const sw_slide *slide, spill_vector *out);
} sw_aggregate;

/* How an aggregate applies to an argument of some type. */
typedef struct {
    const sw_aggregate *aggregate;
    sw_type argument_type; /* Convert the argument to this first. */
    sw_type result_type;
} sw_aggregate_choice;

/* False if the aggregate does not take the type. */
typedef bool (*sw_aggregate_chooser)(sw_type argument, sw_aggregate_choice *out);

bool sw_choose_count(sw_type argument, sw_aggregate_choice *out);
bool sw_choose_sum(sw_type argument, sw_aggregate_choice *out);
bool sw_choose_avg(sw_type argument, sw_aggregate_choice *out);
bool sw_choose_min(sw_type argument, sw_aggregate_choice *out);
bool sw_choose_max(sw_type argument, sw_aggregate_choice *out);

#endif
