/* Skewness and kurtosis, from the central moments up to the fourth, which are kept as variance.c
 * keeps the second. */
#include <math.h>

#include "aggregate/aggregate.h"

typedef struct {
    double count, origin, mean;
    double second, third, fourth; /* Sums of those powers of the distances from the mean. */
} moments;

SPILL_INLINE void combine(moments *state, const moments *other)
{
    if (!state->count) {
        *state = *other;
    } else if (other->count) {
        double n = state->count, m = other->count,
               gap = (other->origin - state->origin) + (other->mean - state->mean),
               step = gap / (n + m);
        double between = gap * step * n * m;
        state->fourth += other->fourth + between * step * step * (n * n - n * m + m * m) +
                         6 * step * step * (n * n * other->second + m * m * state->second) +
                         4 * step * (n * other->third - m * state->third);
        state->third += other->third + between * step * (n - m) +
                        3 * step * (n * other->second - m * state->second);
        state->second += other->second + between;
        state->mean += step * m;
        state->count += m;
    }
}

SPILL_INLINE void add(moments *state, double value)
{
    double zero = value * 0; /* NaN unless it is finite. */
    combine(
        state,
        &(moments){
            .count = 1, .origin = value, .mean = 0, .second = zero, .third = zero, .fourth = zero});
}

static bool finish(const moments *state, int variant, spill_vector *out, size_t row)
{
    double second = state->second;
    out->nulls[row] = second == 0;
    out->doubles[row] = second == 0 ? 0
                        : variant == SW_SKEWNESS
                            ? sqrt(state->count) * (state->third / second) / sqrt(second)
                            : state->count * (state->fourth / second) / second - 3;
    return true;
}

#define SW_NAME shape
#define SW_STATE moments
#define SW_ADD(state, values, row) add(state, (values)->doubles[row])
#define SW_COMBINE(state, later) combine(state, later)
#define SW_FINISH(state, how, out, row) finish(state, (how)->variant, out, row)
#include "aggregate/aggregate_template.h"

bool sw_choose_shape(sw_builder *b, sw_aggregate_choice *choice)
{
    sw_type real = sw_type_of(SW_DOUBLE);
    return sw_acts_as_real(choice->args[0]->type) && sw_choose(b, choice, &shape, real, real);
}
