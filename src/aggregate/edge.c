/* The first or last value that is not NULL. To take NULLs too, it reads pairs, which never are. */
#include "aggregate/aggregate.h"
#include "aggregate/pair.h"

typedef struct {
    union {
        spill_string string;
        int64_t word;
    };
    bool present;
} edge;

SPILL_INLINE void combine(edge *state, const edge *later, bool is_last)
{
    if (later->present && (is_last || !state->present))
        *state = *later;
}

SPILL_INLINE void add(edge *state, const spill_vector *values, size_t row, bool is_last)
{
    edge value = {.string = {.head = 0}, .present = true};
    if (spill_kind_width(values->kind) == sizeof value.word)
        value.word = values->ints[row];
    else
        value.string = values->strings[row];
    combine(state, &value, is_last);
}

SPILL_INLINE bool finish(const edge *state, spill_vector *out, size_t row)
{
    if (spill_kind_width(out->kind) == sizeof state->word)
        out->ints[row] = state->word;
    else
        out->strings[row] = state->string;
    out->nulls[row] = !state->present;
    return true;
}

#define SW_NAME first
#define SW_STATE edge
#define SW_ADD(state, values, row) add(state, values, row, false)
#define SW_COMBINE(state, later) combine(state, later, false)
#define SW_FINISH(state, how, out, row) finish(state, out, row)
#include "aggregate/aggregate_template.h"

#define SW_NAME last
#define SW_STATE edge
#define SW_ADD(state, values, row) add(state, values, row, true)
#define SW_COMBINE(state, later) combine(state, later, true)
#define SW_FINISH(state, how, out, row) finish(state, out, row)
#include "aggregate/aggregate_template.h"

bool sw_choose_edge(sw_builder *b, sw_aggregate_choice *choice)
{
    choice->is_packed = choice->variant & SW_KEEPS_NULLS;
    choice->argument = choice->is_packed ? sw_pack_pair(b, NULL, choice->args[0]) : choice->args[0];
    sw_aggregate *chosen = choice->argument ? sw_builder_array(b, 1, sizeof *chosen) : NULL;
    if (!chosen)
        return false;
    *chosen = choice->variant & SW_LAST ? last : first;
    choice->result_type = choice->argument->type;
    chosen->holds_string = sw_type_kind(choice->result_type) == SPILL_STRING;
    choice->aggregate = chosen;
    return true;
}
