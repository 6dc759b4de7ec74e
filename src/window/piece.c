#include "window/piece.h"

static spill_status evaluate_call(sw_piece *piece, const sw_task *task, spill_vector *out,
                                  spill_error *err)
{
    const sw_window_function *function = task->call->function;
    bool nullable = function->result == SW_NULL;
    SPILL_TRY(spill_vector_create(piece->budget, sw_type_kind(task->call->type), piece->rows,
                                  nullable, out, err));
    SPILL_TRY(function->evaluate(piece, task, out, err));
    return spill_vector_seal(piece->budget, out, piece->rows, err);
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    sw_piece *piece = (sw_piece *)work;
    const sw_program *program = piece->program;
    const sw_window_spec *spec = program->spec;
    *out = spill_block_create(piece->budget, piece->rows, spec->kept_count + spec->call_count, err);
    if (!*out)
        return SPILL_NO_MEMORY;
    spill_vector *vector = (*out)->vectors;
    for (size_t i = 0; i < spec->kept_count; i++)
        *vector++ =
            spill_vector_slice(&piece->block->vectors[program->current_index[spec->kept[i]]],
                               piece->block->rows, piece->from, piece->rows);
    for (size_t i = 0; i < spec->call_count; i++)
        SPILL_TRY(evaluate_call(piece, &program->tasks[i], vector++, err));
    return SPILL_OK;
}

static void destroy(sw_work *work)
{
    sw_piece *piece = (sw_piece *)work;
    const sw_program *program = piece->program;
    for (size_t i = 0; i < program->level_count; i++) {
        spill_free(piece->levels[i].starts);
        spill_free(piece->levels[i].ends);
    }
    for (size_t i = 0; i < program->probe_count; i++)
        sw_span_drop_before(&piece->spans[i], INT64_MAX);
    for (size_t i = 0; i < program->spec->call_count; i++)
        for (size_t part = 0; part < SW_MOST_PARTS; part++)
            spill_buffer_release(piece->carries[i].middles[part]);
    for (size_t i = 0; i < program->bound_count; i++)
        spill_free(piece->bounds[i]);
    spill_block_release(piece->block);
    spill_free(piece);
}

sw_piece *sw_piece_create(spill_budget *budget, const sw_program *program, spill_error *err)
{
    size_t calls = program->spec->call_count;
    size_t size = sizeof(sw_piece) + program->level_count * sizeof(sw_piece_level) +
                  program->probe_count * sizeof(sw_span) + calls * sizeof(sw_carry) +
                  program->bound_count * sizeof(int64_t *);
    sw_piece *piece = spill_zalloc(budget, size, err);
    if (!piece)
        return NULL;
    *piece = (sw_piece){.work = {produce, destroy, 0}, .budget = budget, .program = program};
    piece->levels = (sw_piece_level *)(piece + 1);
    piece->spans = (sw_span *)(piece->levels + program->level_count);
    piece->carries = (sw_carry *)(piece->spans + program->probe_count);
    piece->bounds = (int64_t **)(piece->carries + calls);
    return piece;
}
