/* The external sort of sort/sort.h. */
#include "physical/shared_parts.h"

#include <inttypes.h>

typedef struct {
    sw_operator op;
    sw_sort_spec spec;
} sort;

bool sw_plan_sort(sw_planner *planner, const sw_operator *op, sw_keys keys, uint64_t limit,
                  sw_sort_spec *out)
{
    sw_slots columns = op->inputs[0]->columns;

    *out = (sw_sort_spec){.ordering = {.keys = sw_columns_of_keys(planner, keys),
                                       .key_count = keys.count,
                                       .limit = limit},
                          .columns = columns.count,
                          .plain_widths = sw_plain_widths_of(planner, columns)};
    return planner->builder.status == SPILL_OK;
}

static bool plan(sw_operator *op, sw_planner *planner)
{
    return sw_plan_sort(planner, op, op->node->sort.keys, op->node->sort.limit,
                        &((sort *)op)->spec) &&
           sw_give_all(planner, op);
}

/* While it takes rows it has a stream of chunks, and half as much and two records for a run. */
static sw_memory_need need(const sw_operator *op, size_t threads)
{
    (void)op;
    size_t depth = sw_stream_depth(threads);
    return (sw_memory_need){
        .taking.morsels = depth + depth / 2 + 2, .giving.morsels = depth, .is_blocking = true};
}

void sw_explain_sort(sw_printer *p, sw_keys keys, uint64_t limit)
{
    sw_print_label(p, "sort");
    sw_print_keys(p, keys);
    if (limit != SW_NO_LIMIT)
        sw_print(p, ", keeping the first %" PRIu64 " rows", limit);
    sw_print(p, "; may spill");
}

static void explain(const sw_operator *op, sw_printer *p)
{
    sw_explain_sort(p, op->node->sort.keys, op->node->sort.limit);
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    sw_stream *input;
    sw_source *source;
    SPILL_TRY(sw_operator_open(op->inputs[0], job, &input, err));
    SPILL_TRY(sw_sort_create(job, input, &((sort *)op)->spec, &source, err));
    return sw_stream_create(job, source, out, err);
}

const sw_operator_class sw_sort_operator = {.name = "sort",
                                            .size = sizeof(sort),
                                            .plan = plan,
                                            .need = need,
                                            .explain = explain,
                                            .open = open};
