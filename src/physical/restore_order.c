/* Puts the rows of joins in their logical order. Hash joins keep that, and each has chosen its
 * method before it gives a row. So this looks at the first block, and sorts only if it must. */
#include "exec/slicer.h"
#include "physical/shared_parts.h"

typedef struct {
    sw_operator op;
    sw_sort_spec spec;
    sw_source source, unsorted;
    sw_job *job;
    sw_slicer input;
    sw_source *chosen; /* `unsorted`, or a sort of that. */
} restore_order;

static spill_status claim_unsorted(sw_source *source, size_t max_rows, sw_work **out,
                                   spill_error *err)
{
    restore_order *self = SW_OWNER_OF(restore_order, unsorted, source);
    spill_block *block;
    SPILL_TRY(sw_slicer_next(&self->input, max_rows, &block, err));
    return block ? sw_work_of_block(self->job->budget, block, out, err) : SPILL_OK;
}

static spill_status choose(restore_order *self, spill_error *err)
{
    spill_block *first;
    SPILL_TRY(sw_slicer_next(&self->input, SIZE_MAX, &first, err));
    sw_slicer_put(&self->input, first);
    const bool *is_disordered = self->op.node->sort.is_disordered;
    if (is_disordered && !*is_disordered) {
        self->chosen = &self->unsorted;
        return SPILL_OK;
    }
    sw_stream *rows;
    SPILL_TRY(sw_stream_create(self->job, &self->unsorted, &rows, err));
    return sw_sort_create(self->job, rows, &self->spec, &self->chosen, err);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    restore_order *self = SW_OWNER_OF(restore_order, source, source);
    if (!self->chosen)
        SPILL_TRY(choose(self, err));
    return self->chosen->claim(self->chosen, max_rows, out, err);
}

static void destroy(sw_source *source)
{
    restore_order *self = SW_OWNER_OF(restore_order, source, source);
    if (self->chosen)
        self->chosen->destroy(self->chosen);
    sw_slicer_close(&self->input);
}

static bool plan(sw_operator *op, sw_planner *planner)
{
    return sw_plan_sort(planner, op, op->node->sort.keys, op->node->sort.limit,
                        &((restore_order *)op)->spec) &&
           sw_give_all(planner, op);
}

static sw_memory_need need(const sw_operator *op, size_t threads)
{
    sw_memory_need own = sw_sort_operator.need(op, threads);
    own.is_blocking = !op->node->sort.is_disordered;
    return own;
}

static void explain(const sw_operator *op, sw_printer *p)
{
    if (op->node->sort.is_disordered) {
        sw_print_label(p, "order");
        sw_print(p,
                 "the rows as their inputs were, by a sort only if a join has merged; may spill");
    } else {
        sw_explain_sort(p, op->node->sort.keys, op->node->sort.limit);
    }
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    restore_order *self = (restore_order *)op;
    self->source = (sw_source){.claim = claim, .destroy = destroy};
    self->unsorted = (sw_source){.claim = claim_unsorted, .destroy = sw_keep_source};
    self->job = job;
    self->input.budget = job->budget;
    SPILL_TRY(sw_operator_open(op->inputs[0], job, &self->input.input, err));
    return sw_stream_create(job, &self->source, out, err);
}

const sw_operator_class sw_restore_order_operator = {.name = "order",
                                                     .size = sizeof(restore_order),
                                                     .plan = plan,
                                                     .need = need,
                                                     .explain = explain,
                                                     .open = open};
