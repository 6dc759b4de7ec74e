/* count(x) and count_if. Over a frame, count(*) needs no state: it is the frame's size. */
#include "aggregate/aggregate.h"
#include "aggregate/pair.h"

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
#define SW_FINISH(state, how, out, row) finish(state, out, row)
#include "aggregate/aggregate_template.h"

bool sw_choose_count(sw_builder *b, sw_aggregate_choice *choice)
{
    choice->aggregate = &count_values;
    choice->argument = sw_pack_keys(b, choice->args, choice->count);
    choice->result_type = sw_type_of(SW_BIGINT);
    return choice->argument;
}

bool sw_choose_count_if(sw_builder *b, sw_aggregate_choice *choice)
{
    choice->args[0] = sw_expr_only_if(b, choice->args[0], sw_expr_integer(b, SW_BOOLEAN, true));
    return sw_choose_count(b, choice);
}
