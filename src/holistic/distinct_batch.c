/* Each different value of the batch gets a number, and a frame counts how often it holds each. */
#include "holistic/solver.h"
#include "holistic/total.h"

#define NO_NUMBER UINT32_MAX

static void number_values(const sw_batch *b, uint32_t *numbers)
{
    for (uint32_t i = 0, number = 0; i < b->count; i++) {
        number += i && sw_compare_values(&b->values, b->order[i], &b->values, b->order[i - 1]) != 0;
        numbers[b->order[i]] = spill_is_null(&b->values, b->order[i]) ? NO_NUMBER : number;
    }
}

/* Between two frames a count may dip below 0, which changes nothing once all bounds have moved. */
SPILL_INLINE spill_status answer(sw_batch b, const uint32_t *numbers, int32_t *counts,
                                 size_t bounds, spill_error *err)
{
    sw_total total;
    sw_total_start(&total, b.call);
    int64_t at[SW_MOST_BOUNDS], next[SW_MOST_BOUNDS];
    for (size_t j = 0; j < bounds; j++)
        at[j] = b.first;
    for (size_t row = b.from; row < b.to; row++) {
        sw_bounds_of(b.queries, row, bounds, next);
        for (size_t j = 0; j < bounds; j++) {
            for (; at[j] < next[j]; at[j]++) {
                size_t i = (size_t)(at[j] - b.first);
                if (numbers[i] == NO_NUMBER)
                    continue;
                int32_t before = counts[numbers[i]],
                        after = counts[numbers[i]] = before + sw_sign_of_bound(j);
                if (total.is_count)
                    total.count += !before - !after;
                else if (!before || !after)
                    sw_total_change(&total, &b.values, i, before ? -1 : 1);
            }
        }
        SPILL_TRY(sw_total_store(&total, &b.queries[bounds], row, b.answers, row, err));
    }
    return SPILL_OK;
}

spill_status sw_deduplicate_batch(const sw_batch *batch, spill_error *err)
{
    uint32_t *numbers = spill_zalloc(batch->budget, 2 * batch->count * sizeof *numbers, err);
    if (!numbers)
        return SPILL_NO_MEMORY;
    number_values(batch, numbers);
    int32_t *counts = (int32_t *)(numbers + batch->count);
    size_t bounds = sw_bound_count(batch->call);
    spill_status status = bounds == 2 ? answer(*batch, numbers, counts, 2, err)
                                      : answer(*batch, numbers, counts, bounds, err);
    spill_free(numbers);
    return status;
}
