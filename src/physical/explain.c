/* The plan as text and its figures as JSON. Operators come in the order in which rows flow, and the
 * sides of a join, the branches of a union and the body of a CTE are indented. */
#include "physical/plan.h"

#include <inttypes.h>

static void print_figures(sw_printer *p, const sw_profile *profile)
{
    uint64_t rows = profile->rows;
    sw_print_detail(p);
    sw_print(p, "-> %" PRIu64 " row%s, ", rows, rows == 1 ? "" : "s");
    sw_print_seconds(p, profile->nanoseconds);
    sw_print(p, " s, %s peak memory, %s spilled", spill_describe_size(profile->account.peak).text,
             spill_describe_size(profile->account.spilled).text);
}

static void print_tree(sw_printer *p, const sw_operator *op, bool has_run)
{
    const sw_node *node = op->node;
    for (size_t i = 0; i < node->input_count; i++) {
        const sw_node *input = node->inputs[i];
        if (input->consumer != node) /* An earlier scan has printed this CTE. */
            continue;
        bool is_indented = node->input_count > 1 || input->kind == SW_NODE_CTE;
        if (node->kind == SW_NODE_JOIN) {
            sw_print_label(p, i ? "right" : "left");
            sw_print(p, "side");
        } else if (is_indented) {
            sw_print_label(p, node->input_count > 1 ? "branch" : "with");
            if (node->input_count > 1)
                sw_print(p, "%zu", i + 1);
            else
                sw_print(p, "%s", input->name);
        }
        p->depth += is_indented;
        print_tree(p, op->inputs[i], has_run);
        p->depth -= is_indented;
    }
    size_t before = p->out->size;
    op->class->explain(op, p);
    if (has_run && p->out->size == before) {
        sw_print_label(p, op->class->name);
        sw_print(p, "columns that only later operators use");
    }
    if (has_run)
        print_figures(p, &op->profile);
}

spill_status sw_plan_explain(const sw_plan *plan, bool has_run, spill_bytes *out, spill_error *err)
{
    sw_printer p = {.query = plan->query, .out = out, .err = err};
    print_tree(&p, plan->operators[plan->query->root->index], has_run);
    sw_print_label(&p, "memory");
    sw_print(&p, "%s for held rows; morsels of up to %s on %zu thread%s",
             spill_describe_size(plan->sizes.operator_memory).text,
             spill_describe_size(plan->sizes.morsel_bytes).text, plan->sizes.threads,
             plan->sizes.threads == 1 ? "" : "s");
    sw_print_end_line(&p);
    return p.status;
}

spill_status sw_plan_statistics(const sw_plan *plan, spill_bytes *out, spill_error *err)
{
    sw_printer p = {.query = plan->query, .out = out, .err = err};
    for (size_t i = 0; i < plan->query->node_count; i++) {
        const sw_operator *op = plan->operators[i];
        sw_print(&p, "%s{\"name\": \"%s\", \"inputs\": [", i ? ", " : "[", op->class->name);
        for (size_t k = 0; k < op->node->input_count; k++)
            sw_print(&p, "%s%zu", k ? ", " : "", op->node->inputs[k]->index);
        sw_print(&p, "], \"rows\": %" PRIu64 ", \"busy_seconds\": ", (uint64_t)op->profile.rows);
        sw_print_seconds(&p, op->profile.nanoseconds);
        sw_print(&p, ", \"memory_bytes_peak\": %zu, \"spilled_bytes\": %" PRIu64 "}",
                 op->profile.account.peak, op->profile.account.spilled);
    }
    sw_print(&p, "]");
    return p.status;
}
