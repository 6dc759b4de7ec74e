/* aggregate/aggregate_template.h: define these, then include, to get a static `sw_aggregate`.
 *
 *   SW_NAME                              the name of the result
 *   SW_STATE                             the state's type
 *   SW_ADD(state, values, row)           adds a value that is not NULL
 *   SW_ADD_FOR(aggregate, state, ...)    instead, where that depends on which `sw_aggregate` it is
 *   SW_COMBINE(state, later)             adds the state of the rows that follow
 *   SW_FINISH(state, how, out, row)      writes the value and its NULL flag; false on overflow
 *   SW_SUBTRACT(state, earlier)          optional, and only if it undoes SW_COMBINE exactly
 *   SW_QUICK_SLIDE(slide, out)           optional; false if the general method must be used
 *   SW_HOLDS_STRING                      optional
 *
 * Without SW_SUBTRACT nothing is ever subtracted, so a value leaves no trace once it has left. */
#include "aggregate/aggregate.h"

#ifndef SW_PART
#define SW_PASTE(name, part) name##_##part
#define SW_JOIN(name, part) SW_PASTE(name, part)
#define SW_PART(part) SW_JOIN(SW_NAME, part)
#endif

#ifndef SW_ADD_FOR
#define SW_ADD_FOR(aggregate, state, values, row) ((void)(aggregate), SW_ADD(state, values, row))
#endif

_Static_assert(sizeof(SW_STATE) <= sizeof(sw_state), "raise the size of sw_state");

SPILL_INLINE void SW_PART(add)(const sw_aggregate *self, SW_STATE *state,
                               const spill_vector *values, size_t row)
{
    if (!spill_is_null(values, row))
        SW_ADD_FOR(self, state, values, row);
}

SPILL_VECTORIZED static void SW_PART(fold)(const sw_aggregate *self, sw_state *stored,
                                           const spill_vector *values, size_t count)
{
    SW_STATE state;
    memcpy(&state, stored, sizeof state);
    const spill_vector view = *values;
    for (size_t row = 0; row < count; row++)
        SW_PART(add)(self, &state, &view, row);
    memcpy(stored, &state, sizeof state);
}

static void SW_PART(scatter)(const sw_aggregate *self, uint64_t *const *entries, size_t offset,
                             const spill_vector *values, size_t count)
{
    const spill_vector view = *values;
    for (size_t row = 0; row < count; row++) {
        void *stored = entries[row] + offset;
        if (_Alignof(SW_STATE) <= _Alignof(uint64_t)) {
            SW_PART(add)(self, stored, &view, row);
            continue;
        }
        SW_STATE state;
        memcpy(&state, stored, sizeof state);
        SW_PART(add)(self, &state, &view, row);
        memcpy(stored, &state, sizeof state);
    }
}

static void SW_PART(combine)(sw_state *stored, const sw_state *later)
{
    SW_STATE left, right;
    memcpy(&left, stored, sizeof left);
    memcpy(&right, later, sizeof right);
    SW_COMBINE(&left, &right);
    memcpy(stored, &left, sizeof left);
}

SPILL_INLINE bool SW_PART(conclude)(const SW_STATE *state, const sw_finishing *how,
                                    spill_vector *out, size_t row)
{
    if (SW_FINISH(state, how, out, row))
        return true;
    out->nulls[row] = how->is_lenient ? 1 : SW_OVERFLOWED;
    sw_store_value(out, row, &(sw_value){.wide = 0});
    return how->is_lenient;
}

static bool SW_PART(finish)(const void *states, size_t count, const sw_finishing *how,
                            spill_vector *out)
{
    bool fits = true;
    for (size_t i = 0; i < count; i++)
        fits &= SW_PART(conclude)((const SW_STATE *)states + i, how, out, i);
    return fits;
}

static bool SW_PART(reduce)(const spill_vector *values, const uint32_t *starts, size_t groups,
                            const sw_finishing *how, spill_vector *out)
{
    const spill_vector view = *values;
    bool fits = true;
    for (size_t i = 0; i < groups; i++) {
        SW_STATE state = {0};
        for (size_t row = starts[i]; row < starts[i + 1]; row++)
            SW_PART(add)(how->aggregate, &state, &view, row);
        fits &= SW_PART(conclude)(&state, how, out, i);
    }
    return fits;
}

SPILL_INLINE bool SW_PART(deliver)(const SW_STATE *state, const sw_slide *slide, spill_vector *out,
                                   size_t row)
{
    if (!slide->states)
        return SW_PART(conclude)(state, &slide->how, out, row);
    SW_COMBINE((SW_STATE *)slide->states + row, state);
    return true;
}

#ifdef SW_SUBTRACT

static void SW_PART(subtract)(sw_state *state, const sw_state *earlier)
{
    SW_SUBTRACT((SW_STATE *)(void *)state, (const SW_STATE *)(const void *)earlier);
}

/* Gives each position of the stretch, its end included, `total` plus the values before it. */
SPILL_INLINE void SW_PART(accumulate)(const sw_aggregate *self, const sw_stretch *stretch,
                                      SW_STATE total, SW_STATE *totals)
{
    const spill_vector values = stretch->values;
    size_t count = (size_t)(stretch->end - stretch->first);
    for (size_t row = 0; row < count; row++) {
        totals[row] = total;
        SW_PART(add)(self, &total, &values, row);
    }
    totals[count] = total;
}

/* A frame is the difference of two running totals. */
static bool SW_PART(slide)(const sw_slide *shared, spill_vector *result)
{
    const sw_slide slide = *shared; /* Copies that no store can alias. */
    spill_vector out = *result;
#ifdef SW_QUICK_SLIDE
    if (SW_QUICK_SLIDE(&slide, &out))
        return true;
#endif
    const SW_STATE empty = {0};
    SW_STATE *at_starts = slide.scratch, *at_ends = at_starts;
    SW_PART(accumulate)(slide.how.aggregate, &slide.leaving, empty, at_starts);
    if (slide.core) {
        at_ends += slide.leaving.end - slide.leaving.first + 1;
        SW_STATE core, total = at_ends[-1];
        memcpy(&core, slide.core, sizeof core);
        SW_COMBINE(&total, &core);
        SW_PART(accumulate)(slide.how.aggregate, &slide.entering, total, at_ends);
    }
    bool fits = true;
    for (size_t i = 0; i < slide.rows; i++) {
        SW_STATE state = empty;
        if (slide.starts[i] < slide.ends[i]) {
            state = at_ends[slide.ends[i] - slide.entering.first];
            SW_SUBTRACT(&state, &at_starts[slide.starts[i] - slide.leaving.first]);
        }
        fits &= SW_PART(deliver)(&state, &slide, &out, i);
    }
    return fits;
}

#else

/* Gives each row from `low` up to `pivot` the state of itself and the rows after it. */
SPILL_INLINE void SW_PART(stack)(const sw_slide *slide, int64_t low, int64_t pivot)
{
    SW_STATE after = {0}, *suffixes = slide->scratch;
    for (int64_t position = pivot - 1; position >= low; position--) {
        size_t row = (size_t)(position - slide->leaving.first);
        SW_STATE state = {0};
        SW_PART(add)(slide->how.aggregate, &state, &slide->leaving.values, row);
        SW_COMBINE(&state, &after);
        suffixes[row] = after = state;
    }
}

/* Two stacks: a frame is a stored suffix that ends at the pivot, and a running state after it.
 * window/aggregated.c has an example. */
static bool SW_PART(slide)(const sw_slide *shared, spill_vector *result)
{
    const sw_slide slide = *shared; /* Copies that no store can alias. */
    spill_vector out = *result;
    const SW_STATE empty = {0}, *suffixes = slide.scratch;
    SW_STATE running = empty; /* Of the rows from `pivot` up to `high`. */
    int64_t pivot = slide.leaving.first, high = slide.entering.first;
    if (slide.core) {
        memcpy(&running, slide.core, sizeof running);
        pivot = slide.leaving.end;
        SW_PART(stack)(&slide, slide.leaving.first, pivot);
    }
    bool fits = true;
    for (size_t i = 0; i < slide.rows; i++) {
        int64_t start = slide.starts[i], end = slide.ends[i];
        if (start >= high || end <= start) {
            running = empty;
            pivot = high = start;
        } else if (start > pivot) {
            SW_PART(stack)(&slide, start, high);
            running = empty;
            pivot = high;
        }
        for (; high < end; high++) {
            size_t row = (size_t)(high - slide.entering.first);
            SW_PART(add)(slide.how.aggregate, &running, &slide.entering.values, row);
        }
        SW_STATE state = running;
        if (start < pivot) {
            state = suffixes[start - slide.leaving.first];
            SW_COMBINE(&state, &running);
        }
        fits &= SW_PART(deliver)(&state, &slide, &out, i);
    }
    return fits;
}

#endif

static const sw_aggregate SW_NAME = {
    .state_bytes = sizeof(SW_STATE),
#ifdef SW_HOLDS_STRING
    .holds_string = true,
#endif
#ifdef SW_SUBTRACT
    .subtract = SW_PART(subtract),
#endif
    .fold = SW_PART(fold),
    .scatter = SW_PART(scatter),
    .combine = SW_PART(combine),
    .slide = SW_PART(slide),
    .finish = SW_PART(finish),
    .reduce = SW_PART(reduce),
};

#undef SW_NAME
#undef SW_STATE
#undef SW_ADD
#undef SW_ADD_FOR
#undef SW_COMBINE
#undef SW_FINISH
#undef SW_SUBTRACT
#undef SW_QUICK_SLIDE
#undef SW_HOLDS_STRING
