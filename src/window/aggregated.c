/* Aggregates over the frames of one morsel. EXCLUDE cuts a frame into up to three parts, which are
 * aggregated one after another and combined.
 *
 * Wide frames. If the last row's frame starts before the first row's ends, the rows between are in
 * every frame: they are the core. In the example of frames.c the frames are 10..20 up to 13..23:
 *
 *     leaving 10..12 | core 13..20 | entering 21..23
 *
 * The core is folded into one state: 13..15 from the start bound's span, 16..19 as the state that
 * the driver keeps (middle.h), and 20 from the end bound's span. So a morsel's cost does not grow
 * with the width of its frames. Without a core, the two spans touch and hold every frame.
 *
 * Sliding (`slide` in aggregate/aggregate_template.h). Counts and exact sums take each frame as the
 * difference of two running totals. Other aggregates cannot subtract, and use two stacks: a frame
 * is split at a pivot, each row before the pivot stores the state from itself up to the pivot, and
 * one running state covers the rest. When a frame starts after the pivot, the pivot moves to the
 * previous frame's end and the stored states are rebuilt. Each value is thus added at most twice.
 * For max over three rows of 5 1 4 2 3 0:
 *
 *     frame   pivot   stored              running        result
 *     0..2    0                           max(5, 1, 4)   5
 *     1..3    3       [1] = 4, [2] = 4    max(2)         4
 *     2..4    3       [2] = 4             max(2, 3)      4
 *     3..5    3                           max(2, 3, 0)   3
 */
#include "window/morsel.h"

spill_status sw_frame_size(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                           spill_error *err)
{
    int64_t *sizes = memset(out->ints, 0, morsel->rows * sizeof *sizes);
    for (const sw_part *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        const int64_t *starts = sw_morsel_bound(morsel, part->start, err),
                      *ends = sw_morsel_bound(morsel, part->end, err);
        if (!starts || !ends)
            return SPILL_NO_MEMORY;
        for (size_t i = 0, rows = morsel->rows; i < rows; i++) {
            int64_t size = ends[i] - starts[i];
            sizes[i] += size & ~(size >> 63); /* max(size, 0), without a branch. */
        }
    }
    for (size_t side = 0; side < SW_SIDES; side++)
        sw_count_outside(morsel, plan->call, side, sizes);
    return SPILL_OK;
}

spill_status sw_frame_edge(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                           spill_error *err)
{
    const int64_t *starts = sw_morsel_bound(morsel, plan->start, err);
    const int64_t *edges = sw_morsel_bound(
        morsel, plan->call->function == &sw_frame_end ? plan->end : plan->start, err);
    if (!starts || !edges)
        return SPILL_NO_MEMORY;
    for (size_t i = 0, rows = morsel->rows; i < rows; i++)
        out->ints[i] = sw_greatest(starts[i], edges[i]);
    return SPILL_OK;
}

static void fold_rows(const sw_aggregate *aggregate, const sw_stretch *block, int64_t first,
                      int64_t end, sw_state *state)
{
    if (first >= end)
        return;
    spill_vector values = spill_vector_view(&block->values, (size_t)(first - block->first));
    SW_ASSERT(block->first <= first && end <= block->end);
    aggregate->fold(aggregate, state, &values, (size_t)(end - first));
}

static sw_state fold_core(const sw_morsel *morsel, const sw_call_plan *plan, size_t part,
                          int64_t first, int64_t end)
{
    const sw_aggregate *aggregate = plan->call->aggregate;
    sw_stretch head = sw_span_block_at(&morsel->spans[plan->parts[part].start_cursor], first);
    sw_stretch tail = sw_span_block_at(&morsel->spans[plan->parts[part].end_cursor], end - 1);
    sw_state core = {0};
    fold_rows(aggregate, &head, first, sw_least(head.end, end), &core);
    const spill_buffer *kept = morsel->carries[plan->index].middles[part];
    if (kept) {
        sw_state middle = sw_state_restore(aggregate, kept->data);
        aggregate->combine(&core, &middle);
    }
    fold_rows(aggregate, &tail, sw_greatest(tail.first, head.end), end, &core);
    return core;
}

static spill_status gather_inputs(sw_morsel *morsel, const sw_call_plan *plan, size_t part,
                                  sw_slide *slide, sw_state *core, spill_error *err)
{
    const sw_span *at_starts = &morsel->spans[plan->parts[part].start_cursor],
                  *at_ends = &morsel->spans[plan->parts[part].end_cursor];
    int64_t first_start = slide->starts[0], last_start = slide->starts[morsel->rows - 1];
    int64_t first_end = slide->ends[0], last_end = slide->ends[morsel->rows - 1];
    SW_ASSERT(first_start <= last_start && first_end <= last_end);
    if (last_start < first_end) {
        *core = fold_core(morsel, plan, part, last_start, first_end);
        slide->core = core;
        SPILL_TRY(sw_span_join(morsel->budget, at_starts, NULL, first_start, last_start,
                               &slide->leaving, err));
        SPILL_TRY(sw_span_join(morsel->budget, at_ends, NULL, first_end, last_end, &slide->entering,
                               err));
    } else {
        SPILL_TRY(sw_span_join(morsel->budget, at_starts, at_ends, first_start, last_end,
                               &slide->leaving, err));
        slide->entering = slide->leaving;
        slide->entering.values.storage = NULL; /* Only `leaving` owns the values. */
    }
    /* A state for each position of a stretch, and one for its end. */
    size_t states = (size_t)(slide->leaving.end - slide->leaving.first) + 1;
    if (slide->core)
        states += (size_t)(slide->entering.end - slide->entering.first) + 1;
    slide->scratch = spill_alloc(morsel->budget, states * plan->call->aggregate->state_bytes, err);
    return slide->scratch ? SPILL_OK : SPILL_NO_MEMORY;
}

static spill_status slide_part(sw_morsel *morsel, const sw_call_plan *plan, size_t part,
                               void *states, spill_vector *out, bool *fits, spill_error *err)
{
    sw_slide slide = {.starts = sw_morsel_bound(morsel, plan->parts[part].start, err),
                      .ends = sw_morsel_bound(morsel, plan->parts[part].end, err),
                      .rows = morsel->rows,
                      .states = states,
                      .how = sw_finishing_of(plan->call)};
    if (!slide.starts || !slide.ends)
        return SPILL_NO_MEMORY;
    sw_state core;
    spill_status status = gather_inputs(morsel, plan, part, &slide, &core, err);
    if (status == SPILL_OK)
        *fits = plan->call->aggregate->slide(&slide, out);
    spill_free(slide.scratch);
    spill_vector_release(&slide.leaving.values);
    spill_vector_release(&slide.entering.values);
    return status;
}

/* Adds to each row's state that of the rows which other tasks have on one side. */
static void add_outside(const sw_morsel *morsel, const sw_window_call *call, size_t side,
                        char *states)
{
    const int64_t *sides = sw_morsel_sides(morsel, call);
    for (size_t i = 0; call->outside[side] && i < morsel->rows; i++)
        if (sw_outside_of(call, sides, i, side))
            call->aggregate->combine(
                (sw_state *)(void *)(states + i * call->aggregate->state_bytes),
                &call->outside[side]->state);
}

static spill_status slide_parts(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                                bool *fits, spill_error *err)
{
    const sw_window_call *call = plan->call;
    if (plan->part_count == 1 && !call->outside[SW_BEFORE] && !call->outside[SW_AFTER])
        return slide_part(morsel, plan, 0, NULL, out, fits, err);
    const sw_aggregate *aggregate = call->aggregate;
    void *states = spill_zalloc(morsel->budget, morsel->rows * aggregate->state_bytes, err);
    if (!states)
        return SPILL_NO_MEMORY;
    add_outside(morsel, call, SW_BEFORE, states);
    spill_status status = SPILL_OK;
    for (size_t part = 0; part < plan->part_count && status == SPILL_OK; part++)
        status = slide_part(morsel, plan, part, states, out, fits, err);
    add_outside(morsel, call, SW_AFTER, states);
    sw_finishing how = sw_finishing_of(call);
    if (status == SPILL_OK)
        *fits = aggregate->finish(states, morsel->rows, &how, out);
    spill_free(states);
    return status;
}

spill_status sw_aggregated(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                           spill_error *err)
{
    const sw_window_call *call = plan->call;
    const int64_t *wanted =
        call->mask == SW_NONE ? NULL : sw_morsel_column(morsel, call->mask).ints;
    if (wanted && !memchr(wanted, 1, morsel->rows * sizeof *wanted)) {
        memset(out->values, 0, morsel->rows * spill_kind_width(out->kind));
        memset(out->nulls, 1, morsel->rows);
        return SPILL_OK;
    }
    bool fits = true;
    SPILL_TRY(slide_parts(morsel, plan, out, &fits, err));
    const int64_t *sides = sw_morsel_sides(morsel, call);
    for (size_t i = 0; !fits && i < morsel->rows; i++) {
        bool is_read = (!wanted || wanted[i]) && !(sides && sides[i] & SW_OVERLAPS);
        if (out->nulls[i] == SW_OVERFLOWED && is_read)
            return sw_fail_aggregate(call->sql, call->type, err);
        out->nulls[i] &= ~SW_OVERFLOWED; /* An overflow in a row that nobody reads is no error. */
    }
    return SPILL_OK;
}
