#include "aggregate/aggregate.h"

spill_status sw_fail_aggregate(const char *sql, sw_type type, spill_error *err)
{
    return spill_fail(
        err, SPILL_BAD_DATA,
        "in %s: a result overflows %s; CAST the argument to a wider DECIMAL or to DOUBLE", sql,
        sw_type_name(type).text);
}

bool sw_choose(sw_builder *b, sw_aggregate_choice *choice, const sw_aggregate *aggregate,
               sw_type argument_type, sw_type result_type)
{
    choice->aggregate = aggregate;
    choice->argument = sw_expr_cast(b, choice->args[0], argument_type, SW_CAST);
    choice->result_type = result_type;
    return choice->argument;
}

spill_buffer *sw_state_keep(spill_budget *budget, const sw_aggregate *aggregate,
                            const sw_state *state, spill_error *err)
{
    spill_string string = {0};
    if (aggregate->holds_string)
        memcpy(&string, state, sizeof string);
    size_t extra = spill_string_is_long(&string) ? string.length : 0;
    spill_buffer *kept = spill_buffer_create(budget, aggregate->state_bytes + extra, err);
    if (kept) {
        memcpy(kept->data, state, aggregate->state_bytes);
        memcpy(kept->data + aggregate->state_bytes, spill_string_data(&string), extra);
    }
    return kept;
}

sw_state sw_state_restore(const sw_aggregate *aggregate, const char *kept)
{
    sw_state state = {0};
    memcpy(&state, kept, aggregate->state_bytes);
    spill_string string;
    memcpy(&string, &state, sizeof string);
    if (aggregate->holds_string && spill_string_is_long(&string)) {
        string.pointer = kept + aggregate->state_bytes;
        memcpy(&state, &string, sizeof string);
    }
    return state;
}
