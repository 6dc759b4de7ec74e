#include "relational/projection.h"

#include "expr/evaluate.h"

static spill_status keep_rows(const sw_projection *self, const spill_block *block,
                              const uint32_t *rows, size_t count, spill_block **out,
                              spill_error *err)
{
    if (count == block->rows) {
        *out = spill_block_select(self->budget, block, self->kept, self->kept_count, err);
        return *out ? SPILL_OK : SPILL_NO_MEMORY;
    }
    *out = spill_block_create(self->budget, count, self->kept_count, err);
    if (!*out)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; count && c < self->kept_count; c++)
        SPILL_TRY(spill_vector_gather(self->budget, &block->vectors[self->kept[c]], rows, count,
                                      &(*out)->vectors[c], err));
    return SPILL_OK;
}

static spill_status project(const sw_projection *self, spill_block *wide, size_t *room_left,
                            spill_block **out, spill_error *err)
{
    sw_rows input = {.vectors = wide->vectors,
                     .vector_of_slot = self->vector_of_slot,
                     .count = wide->rows,
                     .room_left = room_left,
                     .first_slot = self->first_slot};
    spill_vector *computed = wide->vectors + wide->columns - self->computed_count;
    for (size_t i = 0; i < self->computed_count; i++) {
        const sw_expr *expr = self->computed[i];
        if (expr->kind == SW_EXPR_COLUMN)
            computed[i] = spill_vector_share(
                &wide->vectors[self->vector_of_slot[expr->slot - self->first_slot]]);
        else
            SPILL_TRY(sw_evaluate(self->budget, expr, &input, &computed[i], err));
    }
    if (!self->condition)
        return keep_rows(self, wide, NULL, wide->rows, out, err);
    uint32_t *rows = spill_alloc(self->budget, wide->rows * sizeof *rows, err);
    if (!rows)
        return SPILL_NO_MEMORY;
    size_t count;
    spill_status status = sw_select(self->budget, self->condition, &input, rows, &count, err);
    if (status == SPILL_BAD_DATA && self->is_lenient)
        status = keep_rows(self, wide, NULL, wide->rows, out, err);
    else if (status == SPILL_OK)
        status = keep_rows(self, wide, rows, count, out, err);
    spill_free(rows);
    return status;
}

static spill_status project_within(const sw_stage *stage, spill_block *block, size_t room_left,
                                   spill_block **out, spill_error *err)
{
    const sw_projection *self = (const sw_projection *)stage;
    spill_block *wide = spill_block_extend(self->budget, block, self->computed_count, err);
    spill_status status = wide ? project(self, wide, &room_left, out, err) : SPILL_NO_MEMORY;
    spill_block_release(wide);
    return room_left ? status : SPILL_OK;
}

static spill_status apply(const sw_stage *stage, spill_block *block, size_t worker,
                          spill_block **out, spill_error *err)
{
    (void)worker;
    return project_within(stage, block, 3 * stage->morsel_bytes, out, err);
}

static spill_status apply_to_row(const sw_stage *stage, spill_block *row, spill_block **out,
                                 spill_error *err)
{
    return project_within(stage, row, SIZE_MAX, out, err);
}

sw_projection sw_projection_of(spill_budget *budget)
{
    return (sw_projection){{apply, .apply_to_row = apply_to_row}, .budget = budget};
}
