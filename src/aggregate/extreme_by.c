/* min_by and max_by: the pair with the best key. The earlier wins a tie. */
#include "aggregate/aggregate.h"
#include "aggregate/pair.h"

/* No pair is empty, so an empty string stands for none. */
SPILL_INLINE void keep_better(spill_string *best, const spill_string *pair, int sign)
{
    if (!best->length) {
        *best = *pair;
    } else if (pair->length) {
        sw_text key = sw_key_of_pair(pair), best_key = sw_key_of_pair(best);
        int order =
            memcmp(key.at, best_key.at, spill_min(sw_text_length(key), sw_text_length(best_key)));
        int64_t comparison = order ? order : (key.end - key.at) - (best_key.end - best_key.at);
        if (sign * comparison > 0)
            *best = *pair;
    }
}

SPILL_INLINE bool finish(const spill_string *best, spill_vector *out, size_t row)
{
    out->strings[row] = *best;
    out->nulls[row] = !best->length;
    return true;
}

#define SW_NAME least_pair
#define SW_STATE spill_string
#define SW_HOLDS_STRING
#define SW_ADD(state, values, row) keep_better(state, &(values)->strings[row], SW_LEAST)
#define SW_COMBINE(state, later) keep_better(state, later, SW_LEAST)
#define SW_FINISH(state, how, out, row) finish(state, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME greatest_pair
#define SW_STATE spill_string
#define SW_HOLDS_STRING
#define SW_ADD(state, values, row) keep_better(state, &(values)->strings[row], SW_GREATEST)
#define SW_COMBINE(state, later) keep_better(state, later, SW_GREATEST)
#define SW_FINISH(state, how, out, row) finish(state, out, row)
#include "aggregate/aggregate_template.h"

bool sw_choose_extreme_by(sw_builder *b, sw_aggregate_choice *choice)
{
    choice->aggregate = choice->variant == SW_LEAST ? &least_pair : &greatest_pair;
    sw_expr *key = sw_expr_comparable(b, choice->args[1]);
    choice->argument = key ? sw_pack_pair(b, key, choice->args[0]) : NULL;
    choice->result_type = sw_type_of(SW_BINARY);
    choice->is_packed = true;
    return choice->argument;
}
