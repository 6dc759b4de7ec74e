/* Aggregates over a piece's frames.
 * If the last row's frame starts before the first row's ends, all frames share the rows between:
 * the core. It is folded once, from the two probes' blocks and the driver's middle, however wide it
 * is. Otherwise the two probes' spans touch, and hold every frame between them. */
#include "window/piece.h"
#include "window/summaries.h"

spill_status sw_frame_size(sw_piece *piece, const sw_task *task, spill_vector *out,
                           spill_error *err)
{
    const int64_t *starts = sw_piece_bound(piece, task->start, err),
                  *ends = sw_piece_bound(piece, task->end, err);
    if (!starts || !ends)
        return SPILL_NO_MEMORY;
    int64_t *sizes = out->ints;
    for (size_t i = 0, rows = piece->rows; i < rows; i++) {
        int64_t size = ends[i] - starts[i];
        sizes[i] = size & ~(size >> 63);
    }
    return SPILL_OK;
}

static void fold_rows(const sw_aggregate *aggregate, const sw_stretch *block, int64_t first,
                      int64_t end, sw_state *state)
{
    if (first >= end)
        return;
    spill_vector values = spill_vector_view(&block->values, (size_t)(first - block->first));
    aggregate->fold(state, &values, (size_t)(end - first));
}

static sw_state fold_core(const sw_piece *piece, const sw_task *task, int64_t first, int64_t end)
{
    const sw_aggregate *aggregate = task->call->aggregate;
    sw_stretch head = sw_span_block_at(&piece->spans[task->probe], first);
    sw_stretch tail = sw_span_block_at(&piece->spans[task->end_probe], end - 1);
    sw_state core = {0};
    fold_rows(aggregate, &head, first, sw_least(head.end, end), &core);
    const spill_buffer *kept = piece->carries[task->index].middle;
    if (kept) {
        sw_state middle = sw_state_restore(aggregate, kept->data);
        aggregate->combine(&core, &middle);
    }
    fold_rows(aggregate, &tail, sw_greatest(tail.first, head.end), end, &core);
    return core;
}

static spill_status gather_inputs(sw_piece *piece, const sw_task *task, sw_slide *slide,
                                  sw_state *core, spill_error *err)
{
    const sw_span *at_starts = &piece->spans[task->probe],
                  *at_ends = &piece->spans[task->end_probe];
    int64_t first_start = slide->starts[0], last_start = slide->starts[piece->rows - 1];
    int64_t first_end = slide->ends[0], last_end = slide->ends[piece->rows - 1];
    if (last_start < first_end) {
        *core = fold_core(piece, task, last_start, first_end);
        slide->core = core;
        SPILL_TRY(sw_span_join(piece->budget, at_starts, NULL, first_start, last_start,
                               &slide->leaving, err));
        SPILL_TRY(
            sw_span_join(piece->budget, at_ends, NULL, first_end, last_end, &slide->entering, err));
    } else {
        SPILL_TRY(sw_span_join(piece->budget, at_starts, at_ends, first_start, last_end,
                               &slide->leaving, err));
        slide->entering = slide->leaving;
        slide->entering.values.storage = NULL; /* Only `leaving` owns the values. */
    }
    const sw_aggregate *aggregate = task->call->aggregate;
    size_t states = 2 + (size_t)(slide->leaving.end - slide->leaving.first);
    if (slide->core)
        states += (size_t)(slide->entering.end - slide->entering.first);
    slide->scratch = spill_alloc(piece->budget, states * aggregate->state_bytes, err);
    return slide->scratch ? SPILL_OK : SPILL_NO_MEMORY;
}

spill_status sw_aggregated(sw_piece *piece, const sw_task *task, spill_vector *out,
                           spill_error *err)
{
    const sw_window_call *call = task->call;
    sw_slide slide = {.starts = sw_piece_bound(piece, task->start, err),
                      .ends = sw_piece_bound(piece, task->end, err),
                      .rows = piece->rows,
                      .argument_type = call->argument_type,
                      .result_type = call->type};
    if (!slide.starts || !slide.ends)
        return SPILL_NO_MEMORY;
    sw_state core;
    spill_status status = gather_inputs(piece, task, &slide, &core, err);
    if (status == SPILL_OK && !call->aggregate->slide(&slide, out))
        status = spill_fail(
            err, SPILL_BAD_DATA,
            "in %s: a result overflows %s; CAST the argument to a wider DECIMAL or to DOUBLE",
            call->sql, sw_type_name(call->type).text);
    spill_free(slide.scratch);
    spill_vector_release(&slide.leaving.values);
    spill_vector_release(&slide.entering.values);
    return status;
}
