/* The exponentially weighted mean, as pandas' ewm(...).mean() gives it. A value's weight falls with
 * its distance from the last value, in rows or in time. A state's weight is always relative to its
 * own last value, so it lies between 1 and the number of values and nothing overflows. */
#include <math.h>

#include "aggregate/aggregate.h"
#include "column/calendar.h"
#include "expr/function.h"

/* One row, as the bytes of a BINARY. It is never NULL, since a row without a value still counts as
 * distance. */
typedef struct {
    double value; /* NaN if it has none. */
    double rate;  /* Weights halve this often for each row or tick. It is negative for rows. */
    int64_t time;
} sample;

typedef struct {
    double weight, mean, rate;
    int64_t last; /* The last value's time; or its row, counted from 1 among the state's. */
    int64_t rows;
} weighted;

SPILL_INLINE void combine(weighted *state, const weighted *later)
{
    int64_t rows = state->rows;
    if (later->weight) {
        int64_t last = later->last + (signbit(later->rate) ? rows : 0);
        double distance = (double)(last > state->last ? (uint64_t)last - (uint64_t)state->last
                                                      : (uint64_t)state->last - (uint64_t)last);
        double earlier = state->weight ? state->weight * exp2(-fabs(later->rate) * distance) : 0,
               weight = earlier + later->weight;
        double mean = state->mean == later->mean
                          ? later->mean
                          : earlier / weight * state->mean + later->weight / weight * later->mean;
        *state = (weighted){.weight = weight, .mean = mean, .rate = later->rate, .last = last};
    }
    state->rows = rows + later->rows;
}

SPILL_INLINE void add(weighted *state, const spill_string *packed)
{
    sample s;
    memcpy(&s, packed->pointer, sizeof s);
    combine(state, &(weighted){.weight = isfinite(s.value) ? 1 : 0,
                               .mean = s.value,
                               .rate = s.rate,
                               .last = s.time,
                               .rows = 1});
}

SPILL_INLINE bool finish(const weighted *state, spill_vector *out, size_t row)
{
    out->doubles[row] = state->mean;
    out->nulls[row] = !state->weight;
    return true;
}

#define SW_NAME ewma
#define SW_STATE weighted
#define SW_ADD(state, values, row) add(state, &(values)->strings[row])
#define SW_COMBINE(state, later) combine(state, later)
#define SW_FINISH(state, how, out, row) finish(state, out, row)
#include "aggregate/aggregate_template.h"

static spill_status pack(sw_call *call, size_t row)
{
    bool is_missing = spill_is_null(&call->args[0], row) || spill_is_null(&call->args[2], row);
    sample s = {is_missing ? NAN : call->args[0].doubles[row], call->args[1].doubles[row],
                call->args[2].ints[row]};
    return sw_return_copy(call, row, (sw_text){(const char *)&s, (const char *)(&s + 1)});
}

static bool find_rate(sw_builder *b, const sw_aggregate_choice *choice, double *out)
{
    const sw_expr *given = choice->args[1];
    if (choice->count == 3) {
        sw_type times = choice->args[2]->type;
        double per_micro =
            times.id == SW_DATE ? 1.0 / SW_MICROS_PER_DAY : (double)sw_ticks_per_micro(times);
        *out = 1 / ((double)given->value.integer * per_micro);
        return given->value.integer > 0 || sw_builder_fail(b, "the half-life must be above 0");
    }
    given = sw_is_numeric(given->type)
                ? sw_expr_cast(b, choice->args[1], sw_type_of(SW_DOUBLE), SW_CAST)
                : NULL;
    double alpha = given ? given->value.real : 0;
    *out = copysign(log1p(-alpha) / M_LN2, -1);
    return (alpha > 0 && alpha <= 1) ||
           (b->status == SPILL_OK && sw_builder_fail(b, "ewma takes an alpha above 0 and up to 1, "
                                                        "or a half-life in days or shorter units"));
}

bool sw_choose_ewma(sw_builder *b, sw_aggregate_choice *choice)
{
    sw_type real = sw_type_of(SW_DOUBLE);
    double rate;
    if (!sw_acts_as_real(choice->args[0]->type) || !find_rate(b, choice, &rate) ||
        !sw_choose(b, choice, &ewma, real, real))
        return false;
    sw_expr *args[] = {choice->argument, sw_expr_constant(b, real, (sw_value){.real = rate}),
                       choice->count == 3 ? choice->args[2] : sw_expr_integer(b, SW_BIGINT, 1)};
    choice->argument =
        sw_call_by_rows(b, &(sw_scalar_function){.row_kernel = pack, .sees_nulls = true},
                        sw_type_of(SW_BINARY), args, 3);
    return choice->argument;
}
