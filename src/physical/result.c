/* A result: puts the columns in the result's order. Its profile also pays for writing them. */
#include "physical/columns.h"

static bool plan(sw_operator *op, sw_planner *planner)
{
    op->columns = op->node->result;
    return sw_select_columns(planner, op->inputs[0], op->columns);
}

/* The rows are in flight once more as the output's bytes. */
static sw_memory_need need(const sw_operator *op, size_t threads)
{
    (void)op;
    return (sw_memory_need){.giving.morsels = sw_stream_depth(threads)};
}

static void explain(const sw_operator *op, sw_printer *p)
{
    sw_print_label(p, "write");
    for (size_t i = 0; i < op->node->output->count; i++) {
        const sw_column *column = &op->node->output->columns[i];
        sw_print(p, "%s%s %s", i ? ", " : "", column->name, sw_type_name(column->type).text);
    }
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    return sw_operator_open(op->inputs[0], job, out, err);
}

const sw_operator_class sw_result_operator = {.name = "write",
                                              .size = sizeof(sw_operator),
                                              .is_stage = true,
                                              .plan = plan,
                                              .need = need,
                                              .explain = explain,
                                              .open = open};

static bool plan_several(sw_operator *op, sw_planner *planner)
{
    (void)op, (void)planner;
    return true;
}

static void explain_several(const sw_operator *op, sw_printer *p)
{
    sw_print_label(p, "commit");
    sw_print(p, "all %zu branches, once each is written", op->node->input_count);
}

/* It has no stream: the plan opens each of its inputs in turn. */
const sw_operator_class sw_results_operator = {.name = "commit",
                                               .size = sizeof(sw_operator),
                                               .is_stage = true,
                                               .plan = plan_several,
                                               .explain = explain_several};
