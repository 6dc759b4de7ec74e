#include "holistic/total.h"

spill_status sw_total_store_sum(sw_total *total, bool is_wanted, spill_vector *out, size_t row,
                                spill_error *err)
{
    const sw_window_call *call = total->call;
    if (sw_is_floating(call->argument_type)) {
        double divisor = call->variant == SW_AVERAGE && total->count ? (double)total->count : 1;
        out->doubles[row] = sw_exact_sum_value(&total->real) / divisor;
        out->nulls[row] = !total->count;
        return SPILL_OK;
    }
    sw_state state;
    memcpy(&state, is_wanted ? &total->joined : &total->left, call->aggregate->state_bytes);
    call->aggregate->subtract(&state, &total->left);
    sw_finishing how = sw_finishing_of(call);
    spill_vector slot = spill_vector_view(out, row);
    return call->aggregate->finish(&state, 1, &how, &slot)
               ? SPILL_OK
               : sw_fail_aggregate(call->sql, call->type, err);
}
