/* count(x). count(*) needs no state: it is the frame's size. */
#include "aggregate/aggregate.h"

SPILL_INLINE bool finish(const int64_t *count, spill_vector *out, size_t row)
{
    out->ints[row] = *count;
    out->nulls[row] = 0;
    return true;
}

#define SW_NAME count_values
#define SW_STATE int64_t
#define SW_ADD(state, values, row) (++*(state))
#define SW_SUBTRACT(state, earlier) (*(state) -= *(earlier))
#define SW_COMBINE(state, later) (*(state) += *(later))
#define SW_FINISH(state, slide, out, row) finish(state, out, row)
#include "aggregate/aggregate_template.h"

bool sw_choose_count(sw_type argument, sw_aggregate_choice *out)
{
    *out = (sw_aggregate_choice){&count_values, argument, sw_type_of(SW_BIGINT)};
    return true;
}
