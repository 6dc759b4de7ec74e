/* The ranking functions: arithmetic on where partitions and peer groups begin and end. */
#include "window/morsel.h"

spill_status sw_row_number(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                           spill_error *err)
{
    const int64_t *starts = sw_morsel_group_starts(morsel, plan->partition, err);
    if (!starts)
        return SPILL_NO_MEMORY;
    int64_t *numbers = out->ints, after_first = morsel->first + 1;
    for (size_t i = 0, rows = morsel->rows; i < rows; i++)
        numbers[i] = after_first + (int64_t)i - starts[i];
    sw_count_outside(morsel, plan->call, SW_BEFORE, out->ints);
    return SPILL_OK;
}

spill_status sw_rank(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                     spill_error *err)
{
    const int64_t *starts = sw_morsel_group_starts(morsel, plan->partition, err);
    const int64_t *peers = sw_morsel_group_starts(morsel, plan->peers, err);
    if (!starts || !peers)
        return SPILL_NO_MEMORY;
    for (size_t i = 0, rows = morsel->rows; i < rows; i++)
        out->ints[i] = peers[i] - starts[i] + 1;
    sw_count_outside(morsel, plan->call, SW_BEFORE, out->ints);
    return SPILL_OK;
}

spill_status sw_dense_rank(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                           spill_error *err)
{
    const int64_t *starts = sw_morsel_group_starts(morsel, plan->partition, err);
    const int64_t *peers = sw_morsel_group_starts(morsel, plan->peers, err);
    if (!starts || !peers)
        return SPILL_NO_MEMORY;
    int64_t rank = morsel->carries[plan->index].peer_groups, position = morsel->first;
    for (size_t i = 0, rows = morsel->rows; i < rows; i++, position++)
        out->ints[i] = rank = rank * (starts[i] != position) + (peers[i] == position);
    sw_count_outside(morsel, plan->call, SW_BEFORE, out->ints);
    return SPILL_OK;
}

typedef struct {
    int64_t start, end;
} extent;

/* A row's partition, with the rows that other tasks have of it. */
static extent partition_of(const sw_window_call *call, const int64_t *sides, size_t row, extent own)
{
    const sw_outside *before = sw_outside_of(call, sides, row, SW_BEFORE),
                     *after = sw_outside_of(call, sides, row, SW_AFTER);
    return (extent){own.start - (before ? before->rows : 0), own.end + (after ? after->rows : 0)};
}

/* How far through its partition each mark lies, not counting `skipped` of the partition's rows. */
static spill_status proportion(sw_morsel *morsel, const sw_call_plan *plan, const int64_t *marks,
                               int64_t skipped, spill_vector *out, spill_error *err)
{
    const int64_t *starts = sw_morsel_group_starts(morsel, plan->partition, err);
    const int64_t *ends = sw_morsel_group_ends(morsel, plan->partition, err);
    if (!marks || !starts || !ends)
        return SPILL_NO_MEMORY;
    const int64_t *sides = sw_morsel_sides(morsel, plan->call);
    for (size_t i = 0; i < morsel->rows; i++) {
        extent whole = partition_of(plan->call, sides, i, (extent){starts[i], ends[i]});
        out->doubles[i] = (double)(marks[i] - whole.start) /
                          (double)sw_greatest(whole.end - whole.start - skipped, 1);
    }
    return SPILL_OK;
}

spill_status sw_percent_rank(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                             spill_error *err)
{
    return proportion(morsel, plan, sw_morsel_group_starts(morsel, plan->peers, err), 1, out, err);
}

spill_status sw_cume_dist(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                          spill_error *err)
{
    return proportion(morsel, plan, sw_morsel_group_ends(morsel, plan->peers, err), 0, out, err);
}

spill_status sw_ntile(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                      spill_error *err)
{
    const int64_t *starts = sw_morsel_group_starts(morsel, plan->partition, err);
    const int64_t *ends = sw_morsel_group_ends(morsel, plan->partition, err);
    if (!starts || !ends)
        return SPILL_NO_MEMORY;
    SW_ASSERT(plan->call->offset > 0);
    const int64_t *sides = sw_morsel_sides(morsel, plan->call);
    /* One bucket at a time. A partition's first `larger` buckets have one row more than `size`. */
    for (size_t i = 0; i < morsel->rows;) {
        extent whole = partition_of(plan->call, sides, i, (extent){starts[i], ends[i]});
        int64_t total = whole.end - whole.start, row = morsel->first + (int64_t)i - whole.start;
        int64_t size = total / plan->call->offset, larger = total % plan->call->offset;
        int64_t bucket =
            row < larger * (size + 1) ? row / (size + 1) : (row - larger) / sw_greatest(size, 1);
        int64_t bucket_end = (bucket + 1) * size + sw_least(bucket + 1, larger);
        bucket_end = sw_least(bucket_end, ends[i] - whole.start);
        for (; row < bucket_end && i < morsel->rows; row++)
            out->ints[i++] = bucket + 1;
    }
    return SPILL_OK;
}
