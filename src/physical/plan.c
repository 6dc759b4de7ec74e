#include "physical/plan.h"

#include "physical/columns.h"

/* Each kind of node that is left after optimizing, and the class in its operator's file. */
#define OPERATORS(X)                                        \
    X(SW_NODE_SCAN, sw_scan_operator)                       \
    X(SW_NODE_FETCH, sw_fetch_operator)                     \
    X(SW_NODE_RANGE, sw_range_operator)                     \
    X(SW_NODE_VALUES, sw_values_operator)                   \
    X(SW_NODE_PROJECT, sw_project_operator)                 \
    X(SW_NODE_FILTER, sw_filter_operator)                   \
    X(SW_NODE_WINDOW, sw_window_operator)                   \
    X(SW_NODE_AGGREGATE, sw_aggregate_operator)             \
    X(SW_NODE_HASH_AGGREGATE, sw_hash_aggregate_operator)   \
    X(SW_NODE_HASH_NUMBERING, sw_hash_numbering_operator)   \
    X(SW_NODE_NUMBER, sw_number_operator)                   \
    X(SW_NODE_VERIFY_ORDER, sw_verify_order_operator)       \
    X(SW_NODE_DERIVE, sw_derive_operator)                   \
    X(SW_NODE_EXPLODE, sw_explode_operator)                 \
    X(SW_NODE_TABLE_FUNCTION, sw_table_function_operator)   \
    X(SW_NODE_UNION_ALL, sw_union_all_operator)             \
    X(SW_NODE_CTE, sw_cte_operator)                         \
    X(SW_NODE_CTE_SCAN, sw_cte_scan_operator)               \
    X(SW_NODE_SORT, sw_sort_operator)                       \
    X(SW_NODE_JOIN, sw_join_operator)                       \
    X(SW_NODE_RESTORE_ORDER, sw_restore_order_operator)     \
    X(SW_NODE_CLUSTER, sw_cluster_operator)                 \
    X(SW_NODE_LIMIT, sw_limit_operator)                     \
    X(SW_NODE_TOP_N_PREFILTER, sw_top_n_prefilter_operator) \
    X(SW_NODE_RESULTS, sw_results_operator)                 \
    X(SW_NODE_RESULT, sw_result_operator)

#define DECLARE(kind, class) extern const sw_operator_class class;
#define LIST(kind, class) [kind] = &(class),
OPERATORS(DECLARE)
static const sw_operator_class *const classes[] = {OPERATORS(LIST)};

static bool add_operator(sw_plan *plan, sw_planner *planner, const sw_node *node)
{
    const sw_operator_class *class = classes[node->kind];
    sw_operator *op = plan->operators[node->index] =
        sw_builder_array(&planner->builder, 1, class->size);
    sw_operator **inputs =
        sw_builder_array(&planner->builder, node->input_count, sizeof(sw_operator *));
    if (!op || !inputs)
        return false;
    op->class = class;
    op->node = node;
    op->inputs = inputs;
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = plan->operators[node->inputs[i]->index];
    if (node->input_count)
        sw_locate_columns(planner, inputs[0]->columns);
    if (!class->plan(op, planner))
        return false;
    planner->most_columns = spill_max(planner->most_columns, op->columns.count);
    return node->kind == SW_NODE_RESULT || sw_drop_unneeded(planner, op);
}

spill_status sw_plan_create(sw_arena *arena, const sw_query *query, const sw_resources *resources,
                            sw_plan *out, spill_error *err)
{
    *out = (sw_plan){0};
    sw_planner planner = {.builder = {.arena = arena, .session = query->session, .err = err},
                          .query = query,
                          .column_of = SW_NEW(arena, size_t, query->slot_count, err)};
    sw_plan plan = {.query = query,
                    .operators = SW_NEW(arena, sw_operator *, query->node_count, err)};
    if (!planner.column_of || !plan.operators)
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < query->node_count; i++) {
        const sw_node *node = query->nodes[i];
        SW_CHECK(err, node->kind < SPILL_COUNT(classes) && classes[node->kind]);
        if (!add_operator(&plan, &planner, node))
            return planner.builder.status;
    }
    plan.most_columns = planner.most_columns;
    *out = plan;
    SPILL_TRY(sw_row_size_estimate_open(arena, query, out->operators, &out->row_size, err));
    return sw_choose_sizes(out, resources, &out->sizes, err);
}

spill_status sw_plan_measure(sw_plan *plan, sw_job *job, spill_error *err)
{
    for (size_t i = 0; i < plan->query->node_count; i++) {
        sw_operator *op = plan->operators[i];
        if (op->class->measure)
            SPILL_TRY(op->class->measure(op, job, err));
    }
    return SPILL_OK;
}

static void close_result(sw_plan *plan)
{
    sw_stream_destroy(plan->rows);
    plan->rows = NULL;
    if (!plan->result)
        return;
    sw_operator_close(plan->result);
    plan->result->profile.rows = plan->job->counters.rows_out - plan->earlier_rows;
    plan->earlier_rows = plan->job->counters.rows_out;
}

spill_status sw_plan_open(sw_plan *plan, sw_job *job, size_t result, spill_error *err)
{
    SW_ASSERT(result < plan->query->result_count);
    close_result(plan);
    sw_operator *root = plan->operators[plan->query->root->index];
    plan->result = root->node->kind == SW_NODE_RESULTS ? root->inputs[result] : root;
    plan->job = job;
    job->open_folders = 0;
    sw_job_enter(job, &plan->result->profile); /* Whatever the caller does with the rows. */
    return sw_operator_open(plan->result, job, &plan->rows, err);
}

void sw_plan_close(sw_plan *plan)
{
    if (!plan->job)
        return;
    close_result(plan);
    sw_operator_close(plan->operators[plan->query->root->index]);
    sw_job_enter(plan->job, NULL);
    plan->result = NULL;
    plan->job = NULL;
}
