#include "distribute/coordinator.h"

#include "distribute/ranges.h"
#include "distribute/sample.h"
#include "distribute/task.h"

enum {
    ROWS_PER_TASK = 1 << 20, /* Fewer are not worth a task, unless cores would be idle. */

    /* The sampled rows that each range should have, and the limits for one task's sample. */
    SAMPLED_PER_RANGE = 256,
    LEAST_SAMPLED = 64,
    MOST_SAMPLED = 8192,

    LEAST_HOT_SAMPLED = 16,   /* Fewer sampled rows of a key may be chance. */
    LEAST_WARNED_ROWS = 1000, /* A key with fewer is no burden on a task. */
    LEAST_OVERLAP_ROWS = 100, /* A frame may always reach this far, however small the ranges. */

    /* The coordinator holds this many edges for each task, in half of its budget. */
    EDGES_PER_TASK = 6,
};

typedef struct {
    sw_builder *builder;
    const sw_steps *steps;
    sw_coordinator *state;
    const spillway_text *reports;
    size_t report_count;

    spill_codec *codec;
    sw_packer message;
    sw_sample sample;
    spill_block *boundaries;
    spillway_text *instructions;
    sw_planned_round *out;
} planner;

static const sw_step *step_of(const planner *p)
{
    return &p->steps->items[p->state->round.step];
}

static spill_status begin_round(planner *p, sw_round_kind kind)
{
    sw_coordinator *state = p->state;
    bool is_dealt = kind == SW_RUN_HASHED || kind == SW_RUN_RANGE || kind == SW_SUMMARIZE;
    size_t tasks = is_dealt ? state->tasks : 0, most = state->limits.most_tasks;
    size_t senders = spill_max(kind == SW_RUN_TABLE ? state->limits.table_parts : tasks, 1);
    size_t held = EDGES_PER_TASK * spill_max(tasks, 1);
    state->round = (sw_message_header){
        .kind = kind,
        .round = state->round.round + 1,
        .step = state->round.step,
        .tasks = tasks,
        .labels = most,
        .sample_rows =
            spill_clamp(2 * most * SAMPLED_PER_RANGE / senders, LEAST_SAMPLED, MOST_SAMPLED),
        .overlap_rows = spill_max(state->digest.rows / spill_max(tasks, 1), LEAST_OVERLAP_ROWS),
        .overlap_bytes = spill_budget_limit(p->builder->arena->budget) / 2 / held};
    size_t next = sw_next_step(p->builder, p->steps, &state->round);
    p->instructions = sw_builder_array(p->builder, spill_max(tasks, 1), sizeof *p->instructions);
    state->is_last = next == p->steps->count;
    p->out->round = (spillway_round){.input = is_dealt               ? SPILLWAY_DEALT_PIECES
                                              : kind == SW_RUN_TABLE ? SPILLWAY_TABLE
                                                                     : SPILLWAY_ANY_PIECES,
                                     .tasks = spill_max(tasks, 1),
                                     .instructions = p->instructions,
                                     .gives_result = state->is_last,
                                     .gives_pieces = !state->is_last && kind != SW_SUMMARIZE,
                                     .gives_reports = !state->is_last && kind != SW_DEAL_BY_HASH &&
                                                      kind != SW_DEAL_BY_RANGE};
    return p->builder->status;
}

static void begin_instructions(planner *p, size_t task, sw_digest expected)
{
    sw_message_header header = p->state->round;
    header.task = task;
    header.digest = expected;
    sw_begin_message(&p->message, &header);
}

static spill_status end_instructions(planner *p, size_t task)
{
    SPILL_TRY(sw_seal_message(&p->message, p->state->seed));
    const char *copy = sw_builder_text(p->builder, sw_packed_from(&p->message, 0));
    p->instructions[task] = (spillway_text){copy, p->message.bytes.size};
    return p->builder->status;
}

/* For a round whose tasks need no edges. */
static spill_status instruct(planner *p, sw_round_kind kind)
{
    SPILL_TRY(begin_round(p, kind));
    for (size_t task = 0; task < p->out->round.tasks; task++) {
        begin_instructions(p, task, (sw_digest){0});
        if (kind == SW_DEAL_BY_RANGE)
            sw_put_block(&p->message, p->codec, p->boundaries);
        SPILL_TRY(end_instructions(p, task));
    }
    return SPILL_OK;
}

static spill_status open_report(const planner *p, size_t index, sw_message_header *header,
                                sw_text *body)
{
    spillway_text report = p->reports[index];
    spill_error *err = p->builder->err;
    SPILL_TRY(sw_open_message((sw_text){report.data, report.data + report.length}, p->state->seed,
                              true, header, body, err));
    const sw_message_header *round = &p->state->round;
    if (header->round != round->round || header->kind != round->kind ||
        header->step != round->step || header->tasks != round->tasks)
        return spill_fail(err, SPILL_BAD_CALL,
                          "a report is of another round; pass only those of the last one");
    return SPILL_OK;
}

static spill_status warn(const planner *p, const char *name, const char *cause)
{
    spill_error text;
    spill_error_set(&text, "one task runs %s for all the rows%s, since %s", name,
                    step_of(p)->partition_keys ? " of a frequent key" : "", cause);
    p->out->warning = sw_builder_text(p->builder, sw_text_from(text.message));
    return p->builder->status;
}

static spill_status read_samples(planner *p)
{
    sw_coordinator *state = p->state;
    state->digest = (sw_digest){0};
    for (size_t i = 0; i < p->report_count; i++) {
        sw_message_header header;
        sw_text body;
        SPILL_TRY(open_report(p, i, &header, &body));
        sw_add_digest(&state->digest, header.digest);
        sw_take_sample(&p->sample, &body);
    }
    return p->sample.entries.has_failed ? SPILL_NO_MEMORY : SPILL_OK;
}

/* Each task gets about as many labels as the next. */
static size_t tasks_for(const spillway_round_limits *limits, uint64_t rows)
{
    size_t labels = limits->most_tasks;
    size_t each = labels / spill_clamp(rows / ROWS_PER_TASK, limits->least_tasks, labels);
    return (labels + each - 1) / each;
}

/* A key is hot if it has twice a task's share of the rows, or most of them. */
static spill_status begin_step(planner *p)
{
    sw_coordinator *state = p->state;
    SPILL_TRY(read_samples(p));
    if ((state->round.step = sw_next_step(p->builder, p->steps, &state->round)) == SW_NONE)
        return p->builder->status;
    const sw_step *step = step_of(p);
    state->tasks = tasks_for(&state->limits, state->digest.rows);
    size_t sampled = p->sample.rows, commonest;
    SPILL_TRY(sw_count_commonest(&p->sample, &commonest));
    bool has_keys = step->partition_keys > 0,
         is_hot = commonest >= (has_keys ? LEAST_HOT_SAMPLED : 1) && state->tasks > 1 &&
                  (commonest * state->tasks > 2 * sampled || 4 * commonest > 3 * sampled);
    if (is_hot && !step->obstacle) {
        sw_keys keys;
        if (!sw_cut_keys(p->builder, step, &keys))
            return p->builder->status;
        SPILL_TRY(
            sw_choose_boundaries(&p->sample, p->steps->query, keys, state->tasks, &p->boundaries));
        return instruct(p, SW_DEAL_BY_RANGE);
    }
    bool is_burden = !has_keys || (is_hot && commonest << p->sample.level > LEAST_WARNED_ROWS);
    if (is_burden && step->obstacle && step->name)
        SPILL_TRY(warn(p, step->name, step->obstacle));
    state->tasks = has_keys ? state->tasks : 1;
    return instruct(p, SW_RUN_HASHED);
}

typedef struct {
    bool is_reported;
    sw_digest digest;
    sw_edge *own;    /* Those that it gives to others. */
    sw_edge *others; /* Those that it gets. */
} range;

/* A task that ran twice may have reported twice. One without rows need not have run. */
static spill_status read_summaries(const planner *p, range *ranges)
{
    spill_error *err = p->builder->err;
    sw_digest total = {0};
    for (size_t i = 0; i < p->report_count; i++) {
        sw_message_header header;
        sw_text body;
        SPILL_TRY(open_report(p, i, &header, &body));
        range *r = &ranges[header.task];
        if (r->is_reported)
            continue;
        r->is_reported = true;
        sw_add_digest(&total, r->digest = header.digest);
        for (size_t side = 0; side < SW_SIDES; side++)
            SPILL_TRY(sw_take_edge(&body, p->codec, &r->own[side], err));
    }
    return sw_digests_equal(total, p->state->digest) ? SPILL_OK : sw_fail_changed_rows(err);
}

static spill_status combine(range *ranges, size_t count, spill_error *err)
{
    for (size_t r = 1; r < count; r++) {
        sw_edge *before = &ranges[r].others[SW_BEFORE];
        SPILL_TRY(sw_edge_append(before, &ranges[r - 1].others[SW_BEFORE], err));
        SPILL_TRY(sw_edge_append(before, &ranges[r - 1].own[SW_BEFORE], err));
    }
    for (size_t r = count - 1; r > 0; r--) {
        sw_edge *after = &ranges[r - 1].others[SW_AFTER];
        SPILL_TRY(sw_edge_append(after, &ranges[r].own[SW_AFTER], err));
        SPILL_TRY(sw_edge_append(after, &ranges[r].others[SW_AFTER], err));
    }
    return SPILL_OK;
}

/* Clears the edges that are of another partition than their range's first or last. Returns a call
 * for which one of the others lacks rows, or NULL. */
static const char *keep_continued(range *ranges, size_t count)
{
    const char *lacking = NULL;
    for (range *r = ranges; r < ranges + count; r++) {
        for (size_t side = 0; side < SW_SIDES; side++) {
            if (!sw_edges_share_partition(&r->others[side], &r->own[!side]))
                sw_edge_clear(&r->others[side]);
            lacking = lacking ? lacking : sw_edge_failing_call(&r->others[side]);
        }
    }
    return lacking;
}

static spill_status run_ranges(planner *p)
{
    sw_builder *b = p->builder;
    size_t count = p->state->tasks;
    const sw_ranged_step *ranged = sw_plan_ranges(b, p->steps, &p->state->round);
    range *ranges = ranged ? sw_builder_array(b, count, sizeof *ranges) : NULL;
    if (!ranges)
        return b->status;
    for (range *r = ranges; r < ranges + count; r++)
        if (!(r->own = sw_new_edges(b, ranged)) || !(r->others = sw_new_edges(b, ranged)))
            return b->status;
    SPILL_TRY(read_summaries(p, ranges));
    SPILL_TRY(combine(ranges, count, b->err));
    const char *lacking = keep_continued(ranges, count);
    if (lacking) {
        SPILL_TRY(
            warn(p, lacking, "it reaches over more rows than a range has, or than memory holds"));
        return instruct(p, SW_DEAL_BY_HASH);
    }
    SPILL_TRY(begin_round(p, SW_RUN_RANGE));
    for (size_t r = 0; r < count; r++) {
        begin_instructions(p, r, ranges[r].digest);
        for (size_t side = 0; side < SW_SIDES; side++)
            sw_put_edge(&p->message, p->codec, &ranges[r].others[side]);
        SPILL_TRY(end_instructions(p, r));
    }
    return SPILL_OK;
}

static spill_status plan(planner *p)
{
    sw_coordinator *state = p->state;
    SPILL_TRY(spill_codec_create(p->builder->arena->budget, &p->codec, p->builder->err));
    if (!state->round.round)
        return instruct(p, SW_RUN_TABLE);
    switch (state->round.kind) {
    case SW_DEAL_BY_RANGE:
        return instruct(p, SW_SUMMARIZE);
    case SW_SUMMARIZE:
        return run_ranges(p);
    case SW_DEAL_BY_HASH:
        state->tasks = step_of(p)->partition_keys ? state->tasks : 1;
        return instruct(p, SW_RUN_HASHED);
    default:
        return begin_step(p);
    }
}

spill_status sw_plan_round(sw_builder *b, const sw_steps *steps, sw_coordinator *coordinator,
                           const spillway_text *reports, size_t report_count, sw_planned_round *out)
{
    spill_budget *budget = b->arena->budget;
    *out = (sw_planned_round){0};
    planner p = {b,
                 steps,
                 coordinator,
                 reports,
                 report_count,
                 .message = sw_packer_of(budget, b->err),
                 .sample = {sw_packer_of(budget, b->err), UINT32_MAX,
                            .most_bytes = spill_budget_limit(budget) / 16},
                 .out = out};
    spill_status status = plan(&p);
    spill_codec_destroy(p.codec);
    spill_buffer_release(p.message.bytes.buffer);
    spill_buffer_release(p.sample.entries.bytes.buffer);
    spill_block_release(p.boundaries);
    return status;
}
