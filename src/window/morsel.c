#include "window/morsel.h"

static sw_evaluator *const evaluators[] = {
    [SW_EVAL_ROW_NUMBER] = sw_row_number,       [SW_EVAL_RANK] = sw_rank,
    [SW_EVAL_DENSE_RANK] = sw_dense_rank,       [SW_EVAL_PERCENT_RANK] = sw_percent_rank,
    [SW_EVAL_CUME_DIST] = sw_cume_dist,         [SW_EVAL_NTILE] = sw_ntile,
    [SW_EVAL_SHIFTED_VALUE] = sw_shifted_value, [SW_EVAL_FRAME_VALUE] = sw_frame_value,
    [SW_EVAL_FRAME_SIZE] = sw_frame_size,       [SW_EVAL_FRAME_EDGE] = sw_frame_edge,
    [SW_EVAL_AGGREGATE] = sw_aggregated,
};

void sw_count_outside(const sw_morsel *morsel, const sw_window_call *call, size_t side,
                      int64_t *counts)
{
    const sw_outside *outside = call->outside[side];
    if (!outside)
        return;
    const int64_t *sides = sw_morsel_sides(morsel, call);
    int64_t more =
        call->function->traits & SW_COUNTS_PEER_GROUPS ? outside->peer_groups : outside->rows;
    for (size_t i = 0, rows = morsel->rows; i < rows; i++)
        counts[i] += sides[i] >> side & 1 ? more : 0;
}

static spill_status evaluate_call(sw_morsel *morsel, const sw_call_plan *plan, spill_vector *out,
                                  spill_error *err)
{
    const sw_window_function *function = plan->call->function;
    SW_ASSERT(function->evaluator != SW_EVAL_NONE);
    bool nullable = function->result == SW_NULL;
    SPILL_TRY(spill_vector_create(morsel->budget, sw_type_kind(plan->call->type), morsel->rows,
                                  nullable, out, err));
    SPILL_TRY(evaluators[function->evaluator](morsel, plan, out, err));
    return spill_vector_seal(morsel->budget, out, morsel->rows, err);
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    sw_morsel *morsel = (sw_morsel *)work;
    const sw_program *program = morsel->program;
    const sw_window_spec *spec = program->spec;
    *out =
        spill_block_create(morsel->budget, morsel->rows, spec->kept_count + spec->call_count, err);
    if (!*out)
        return SPILL_NO_MEMORY;
    spill_vector *vector = (*out)->vectors;
    for (size_t i = 0; i < spec->kept_count; i++)
        *vector++ =
            spill_vector_slice(&morsel->block->vectors[program->current_index[spec->kept[i]]],
                               morsel->block->rows, morsel->from, morsel->rows);
    for (size_t i = 0; i < spec->call_count; i++)
        SPILL_TRY(evaluate_call(morsel, &program->call_plans[i], vector++, err));
    return SPILL_OK;
}

static void destroy(sw_work *work)
{
    sw_morsel *morsel = (sw_morsel *)work;
    const sw_program *program = morsel->program;
    for (size_t i = 0; i < program->level_count; i++) {
        spill_free(morsel->levels[i].starts);
        spill_free(morsel->levels[i].ends);
    }
    for (size_t i = 0; i < program->cursor_count; i++)
        sw_span_drop_before(&morsel->spans[i], INT64_MAX);
    for (size_t i = 0; i < program->spec->call_count; i++)
        for (size_t part = 0; part < SW_MOST_PARTS; part++)
            spill_buffer_release(morsel->carries[i].middles[part]);
    for (size_t i = 0; i < program->bound_count; i++)
        spill_free(morsel->bounds[i]);
    spill_block_release(morsel->block);
    spill_free(morsel);
}

sw_morsel *sw_morsel_create(spill_budget *budget, const sw_program *program, spill_error *err)
{
    size_t calls = program->spec->call_count;
    size_t size = sizeof(sw_morsel) + program->level_count * sizeof(sw_morsel_level) +
                  program->cursor_count * sizeof(sw_span) + calls * sizeof(sw_carry) +
                  program->bound_count * sizeof(int64_t *);
    sw_morsel *morsel = spill_zalloc(budget, size, err);
    if (!morsel)
        return NULL;
    *morsel = (sw_morsel){
        .work = {.produce = produce, .destroy = destroy}, .budget = budget, .program = program};
    morsel->levels = (sw_morsel_level *)(morsel + 1);
    morsel->spans = (sw_span *)(morsel->levels + program->level_count);
    morsel->carries = (sw_carry *)(morsel->spans + program->cursor_count);
    morsel->bounds = (int64_t **)(morsel->carries + calls);
    return morsel;
}
