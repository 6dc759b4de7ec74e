#include "join/pairs.h"

#include "expr/evaluate.h"

/* The rows that the pairs take from one side. */
typedef struct {
    const spill_block *block;
    const uint32_t *rows;
    size_t count, missing;
    bool is_slice;
} selection;

spill_status sw_pairs_open(sw_pairs *pairs, size_t room, spill_error *err)
{
    pairs->count = 0;
    if (!(pairs->probes = spill_alloc(pairs->job->budget, 2 * room * sizeof *pairs->probes, err)))
        return SPILL_NO_MEMORY;
    pairs->builds = pairs->probes + room;
    return SPILL_OK;
}

void sw_pairs_close(sw_pairs *pairs)
{
    spill_free(pairs->probes);
}

/* Long strings of the output are shared, but the residual condition may compute on its own. */
size_t sw_most_pairs(const sw_pairs *pairs)
{
    const sw_probe_spec *spec = pairs->spec;
    size_t bytes = 4 * sizeof(uint32_t);
    for (size_t c = 0; c < spec->output_count; c++)
        bytes += spill_kind_width(spec->outputs[c].kind) + 1;
    for (const sw_join_column *c = spec->operands; c < spec->operands + spec->operand_count; c++) {
        const spill_block *block = c->is_probe ? pairs->probe_block : pairs->build_block;
        bytes += spill_kind_width(c->kind) + (block ? block->vectors[c->column].longest : 0);
    }
    return spill_clamp(pairs->job->sizes.morsel_bytes / bytes, 1, pairs->job->sizes.block_rows);
}

SPILL_VECTORIZED static selection selection_of(const spill_block *block, const uint32_t *rows,
                                               size_t count)
{
    uint32_t missing = 0, moved = 0;
    for (uint32_t i = 0; i < (uint32_t)count; i++) {
        missing += rows[i] == SW_NO_ROW;
        moved |= (rows[i] - i) ^ *rows;
    }
    return (selection){.block = block,
                       .rows = rows,
                       .count = count,
                       .missing = missing,
                       .is_slice = !missing && !moved};
}

SPILL_INLINE void gather_or_null(spill_vector to, const spill_vector *from, size_t width,
                                 selection rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        to.nulls[i] = row == SW_NO_ROW || spill_is_null(from, row);
        if (row == SW_NO_ROW)
            memset(to.bytes + i * width, 0, width);
        else
            memcpy(to.bytes + i * width, from->bytes + row * width, width);
    }
}

/* Long strings stay where they are. */
static spill_status gather(spill_budget *budget, sw_join_column column, selection rows,
                           spill_vector *out, spill_error *err)
{
    static const spill_vector nothing;
    const spill_vector *from =
        rows.missing == rows.count ? &nothing : &rows.block->vectors[column.column];
    if (!rows.missing) {
        SPILL_TRY(spill_vector_gather_borrowing(budget, from, rows.rows, rows.count, out, err));
    } else {
        SPILL_TRY(spill_vector_create(budget, column.kind, rows.count, true, out, err));
        if (spill_kind_width(column.kind) == sizeof(int64_t))
            gather_or_null(*out, from, sizeof(int64_t), rows);
        else
            gather_or_null(*out, from, sizeof(spill_string), rows);
    }
    if (from->long_bytes) {
        spill_vector_measure(out, rows.count);
        out->heap = spill_buffer_retain(from->heap);
    }
    return SPILL_OK;
}

/* Text that is small gets a copy, so that a few rows do not keep a whole table's text alive. */
static spill_status settle_text(const sw_job *job, size_t columns, spill_vector *vector,
                                size_t rows, spill_error *err)
{
    if (vector->heap && vector->long_bytes > job->sizes.morsel_bytes / columns) {
        vector->footprint += spill_min(spill_charged(vector->heap),
                                       spill_max(vector->long_bytes, job->sizes.morsel_bytes));
        return SPILL_OK;
    }
    spill_buffer *source = vector->heap;
    vector->heap = NULL;
    spill_status status = spill_vector_seal(job->budget, vector, rows, err);
    spill_buffer_release(source);
    return status;
}

static spill_status select_passing(sw_pairs *pairs, spill_block *operands, uint32_t *passing,
                                   spill_error *err)
{
    const sw_probe_spec *spec = pairs->spec;
    spill_budget *budget = pairs->job->budget;
    selection probes = {.block = pairs->probe_block, .rows = pairs->probes, .count = pairs->count};
    selection builds = {.block = pairs->build_block, .rows = pairs->builds, .count = pairs->count};
    for (size_t c = 0; c < spec->operand_count; c++)
        SPILL_TRY(gather(budget, spec->operands[c], spec->operands[c].is_probe ? probes : builds,
                         &operands->vectors[c], err));
    sw_rows rows = {.vectors = operands->vectors,
                    .vector_of_slot = spec->operand_of_slot,
                    .count = pairs->count,
                    .first_slot = spec->first_slot};
    size_t count;
    SPILL_TRY(sw_select(budget, spec->residual, &rows, passing, &count, err));
    pairs->count = 0;
    for (size_t i = 0; i < count; i++)
        sw_add_pair(pairs, pairs->probes[passing[i]], pairs->builds[passing[i]]);
    return SPILL_OK;
}

spill_status sw_filter_pairs(sw_pairs *pairs, spill_error *err)
{
    if (!pairs->spec->residual || !pairs->count)
        return SPILL_OK;
    spill_budget *budget = pairs->job->budget;
    spill_block *operands =
        spill_block_create(budget, pairs->count, pairs->spec->operand_count, err);
    uint32_t *passing = operands ? spill_alloc(budget, pairs->count * sizeof *passing, err) : NULL;
    spill_status status = passing ? select_passing(pairs, operands, passing, err) : SPILL_NO_MEMORY;
    spill_free(passing);
    spill_block_release(operands);
    return status;
}

spill_status sw_block_of_pairs(const sw_pairs *pairs, spill_block **out, spill_error *err)
{
    const sw_probe_spec *spec = pairs->spec;
    spill_budget *budget = pairs->job->budget;
    size_t count = pairs->count;
    if (!(*out = spill_block_create(budget, count, spec->output_count + spec->has_mark, err)))
        return SPILL_NO_MEMORY;
    if (!count)
        return SPILL_OK;
    selection probes = selection_of(pairs->probe_block, pairs->probes, count);
    selection builds = selection_of(pairs->build_block, pairs->builds, count);
    spill_vector *vector = (*out)->vectors;
    for (const sw_join_column *c = spec->outputs; c < spec->outputs + spec->output_count;
         c++, vector++) {
        if (c->is_probe && probes.is_slice) {
            *vector = spill_vector_slice(&probes.block->vectors[c->column], probes.block->rows,
                                         *probes.rows, count);
        } else {
            SPILL_TRY(gather(budget, *c, c->is_probe ? probes : builds, vector, err));
            SPILL_TRY(settle_text(pairs->job, spec->output_count, vector, count, err));
        }
    }
    if (!spec->has_mark)
        return SPILL_OK;
    SPILL_TRY(spill_vector_create(budget, SPILL_INT64, count, false, vector, err));
    for (size_t i = 0; i < count; i++)
        vector->ints[i] = pairs->probes[i] != SW_NO_ROW && pairs->builds[i] != SW_NO_ROW;
    return SPILL_OK;
}
