#include "window/window.h"

#include "window/middle.h"
#include "window/morsel.h"

typedef struct {
    sw_middle middles[SW_MOST_PARTS];
    int64_t peer_groups;
} call_state;

typedef struct {
    sw_source source;
    sw_job *job;
    sw_arena arena;
    sw_program program;
    sw_feed feed;
    sw_frames frames;
    call_state calls[];
} window;

static void count_peer_groups(const sw_frames *frames, const sw_call_plan *plan, int64_t *count)
{
    int64_t partition = sw_group_start(&frames->groups, plan->partition, frames->end - 1);
    if (partition >= frames->first)
        *count = 0;
    *count += sw_groups_begun(&frames->groups, plan->peers, sw_greatest(partition, frames->first),
                              frames->end);
}

static spill_status fill_morsel(window *self, sw_morsel *morsel, spill_error *err)
{
    const sw_program *program = &self->program;
    const sw_frames *frames = &self->frames;
    const sw_groups *groups = &frames->groups;
    morsel->block = spill_block_retain(groups->block);
    morsel->first = frames->first;
    morsel->from = (size_t)(frames->first - groups->first);
    morsel->rows = (size_t)(frames->end - frames->first);
    morsel->work.bytes = spill_block_bytes(groups->block);
    for (size_t i = 0; i < program->level_count; i++) {
        morsel->levels[i].first_start = sw_group_start(groups, i, frames->first);
        morsel->levels[i].last_end = sw_group_known_end(groups, i, frames->end - 1);
    }
    for (size_t i = 0; i < program->cursor_count; i++) {
        const sw_span *span = &frames->cursors[i].span;
        morsel->spans[i] = sw_span_share(span);
        morsel->work.bytes += span->count ? span->blocks[0]->vectors[0].long_bytes : 0;
    }
    for (size_t i = 0; i < program->spec->call_count; i++) {
        const sw_call_plan *plan = &program->call_plans[i];
        morsel->carries[i].peer_groups = self->calls[i].peer_groups;
        if (plan->call->function->traits & SW_COUNTS_PEER_GROUPS)
            count_peer_groups(frames, plan, &self->calls[i].peer_groups);
        for (size_t part = 0; self->calls[i].middles->plan && part < plan->part_count; part++)
            SPILL_TRY(sw_middle_advance(&self->calls[i].middles[part], frames,
                                        &morsel->carries[i].middles[part], err));
    }
    return SPILL_OK;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    window *self = (window *)source;
    const sw_sizes *sizes = &self->job->sizes;
    self->feed.max_rows = spill_clamp(sizes->morsel_bytes / self->program.row_bytes, 1,
                                      spill_min(max_rows, sizes->block_rows));
    SPILL_TRY(sw_frames_advance(&self->frames, err));
    if (self->frames.first == self->frames.end)
        return SPILL_OK;
    sw_morsel *morsel = sw_morsel_create(self->job->budget, &self->program, err);
    if (!morsel)
        return SPILL_NO_MEMORY;
    SPILL_TRY(sw_work_if_prepared(&morsel->work, fill_morsel(self, morsel, err), out));
    sw_phase *phase = &self->job->phase;
    if (!self->feed.input) { /* What is left comes from the store alone. */
        uint64_t done = (uint64_t)self->frames.end - sizes->first_position;
        *phase = (sw_phase){.name = "windows",
                            .rows = done,
                            .done = done,
                            .total = (uint64_t)sw_feed_end(&self->feed) - sizes->first_position};
    }
    return SPILL_OK;
}

static void destroy(sw_source *source)
{
    window *self = (window *)source;
    for (size_t i = 0; i < self->program.spec->call_count; i++)
        for (size_t part = 0; part < SW_MOST_PARTS; part++)
            sw_middle_close(&self->calls[i].middles[part]);
    sw_frames_close(&self->frames);
    sw_feed_close(&self->feed);
    sw_arena_clear(&self->arena);
    spill_free(self);
}

static spill_status open_parts(window *self, sw_stream *input, const sw_window_spec *spec,
                               spill_error *err)
{
    self->feed.input = input; /* So that `destroy` finds it, whatever fails. */
    SPILL_TRY(sw_program_build(&self->arena, spec, &self->program, err));
    SPILL_TRY(sw_feed_open(&self->feed, self->job, &self->program, input, err));
    SPILL_TRY(sw_frames_open(&self->frames, &self->feed, &self->arena, err));
    for (const sw_call_plan *plan = self->program.call_plans;
         plan < self->program.call_plans + spec->call_count; plan++)
        for (size_t part = 0;
             plan->call->function->method == SW_AGGREGATED && part < plan->part_count; part++)
            SPILL_TRY(sw_middle_open(&self->calls[plan->index].middles[part], &self->feed, plan,
                                     part, err));
    return SPILL_OK;
}

spill_status sw_window_create(sw_job *job, sw_stream *input, const sw_window_spec *spec,
                              sw_source **out, spill_error *err)
{
    window *self =
        spill_zalloc(job->budget, sizeof *self + spec->call_count * sizeof(call_state), err);
    if (!self) {
        sw_stream_destroy(input);
        return SPILL_NO_MEMORY;
    }
    *self = (window){
        .source = {.claim = claim, .destroy = destroy}, .job = job, .arena.budget = job->budget};
    return sw_source_if_opened(&self->source, open_parts(self, input, spec, err), out);
}
