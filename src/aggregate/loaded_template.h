/* aggregate/loaded_template.h: define SW_NAME and SW_STATE, then include, for one size of state. */
#define SW_ADD_FOR(aggregate, state, values, row) add(aggregate, (heading *)(state), values, row)
#define SW_COMBINE(state, later) \
    combine((heading *)(state), (const heading *)(later), sizeof *(state))
#define SW_FINISH(state, how, out, row) finish((const heading *)(state), how, out, row)
#include "aggregate/aggregate_template.h"
