/* UNION ALL. It opens one branch at a time and passes its rows on, so a hundred branches need the
 * memory of one, and a LIMIT above leaves later ones unread.
 *
 * If a later sort needs the logical order, each branch brings its own positions, and they are
 * raised to follow those of the branches before. Positions 0 2 1, then 1 0, become 0 2 1, then 4 3.
 */
#include "exec/slicer.h"
#include "physical/columns.h"

typedef struct {
    sw_operator op;
    sw_source source;
    sw_job *job;
    size_t position_column; /* SW_NONE if there is none. */
    sw_slicer branch;
    size_t branches_done;
    uint64_t offset, end; /* What this branch's positions are raised by, and one past all so far. */
} union_all;

/* Replaces the block, which may be shared. */
static spill_status raise_positions(union_all *self, spill_block **block, spill_error *err)
{
    spill_budget *budget = self->job->budget;
    spill_block *given = *block;
    spill_vector raised = {0};
    spill_status status =
        spill_vector_create(budget, SPILL_INT64, given->rows, false, &raised, err);
    if (status == SPILL_OK && !(*block = spill_block_extend(budget, given, 0, err))) {
        *block = given;
        status = SPILL_NO_MEMORY;
    }
    if (status != SPILL_OK) {
        spill_vector_release(&raised);
        return status;
    }
    spill_vector *positions = &(*block)->vectors[self->position_column];
    uint64_t greatest = 0;
    for (size_t i = 0; i < given->rows; i++) {
        greatest = spill_max(greatest, (uint64_t)positions->ints[i]);
        raised.ints[i] = (int64_t)((uint64_t)positions->ints[i] + self->offset);
    }
    spill_vector_release(positions);
    *positions = raised;
    spill_block_release(given);
    if (greatest >= (uint64_t)INT64_MAX - self->offset) /* Only a caller's own can be so. */
        return spill_fail(err, SPILL_BAD_DATA,
                          "the positions of numbered-input are negative or too large for UNION "
                          "ALL; number the rows from 0");
    self->end = spill_max(self->end, self->offset + greatest + 1);
    return SPILL_OK;
}

/* A later branch may sort for hours before its first row. So it starts only once the rows so far
 * have been delivered, and more are wanted. */
static spill_status end_branch(union_all *self, sw_work **out, spill_error *err)
{
    sw_operator_close(self->op.inputs[self->branches_done++]);
    return sw_work_of_barrier(self->job->budget, out, err);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    union_all *self = SW_OWNER_OF(union_all, source, source);
    if (self->branches_done == self->op.node->input_count)
        return SPILL_OK;
    if (!self->branch.input) {
        self->offset = self->end;
        self->branch.budget = self->job->budget;
        SPILL_TRY(sw_operator_open(self->op.inputs[self->branches_done], self->job,
                                   &self->branch.input, err));
    }
    spill_block *block;
    SPILL_TRY(sw_slicer_next(&self->branch, max_rows, &block, err));
    if (!block)
        return end_branch(self, out, err);
    spill_status status =
        self->position_column == SW_NONE ? SPILL_OK : raise_positions(self, &block, err);
    return sw_work_if_filled(self->job->budget, block, status, out, err);
}

static void destroy(sw_source *source)
{
    sw_slicer_close(&SW_OWNER_OF(union_all, source, source)->branch);
}

static bool plan(sw_operator *op, sw_planner *planner)
{
    const sw_node *node = op->node;
    op->columns = node->made;
    ((union_all *)op)->position_column = sw_find_slot(node->made, node->copy.position);
    for (size_t i = 0; i < node->input_count; i++)
        if (!sw_select_columns(planner, op->inputs[i], node->copy.sources[i]))
            return false;
    return true;
}

static void explain(const sw_operator *op, sw_printer *p)
{
    sw_print_label(p, "union");
    sw_print(p, "all of %zu branches, one after another: ", op->node->input_count);
    sw_print_slots(p, op->node->made);
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    union_all *self = (union_all *)op;
    self->source = (sw_source){.claim = claim, .destroy = destroy};
    self->job = job;
    return sw_stream_create(job, &self->source, out, err);
}

const sw_operator_class sw_union_all_operator = {
    .name = "union", .size = sizeof(union_all), .plan = plan, .explain = explain, .open = open};
