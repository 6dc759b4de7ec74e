/* What a plan needs at the worst moment of its run. Operators that pass rows to each other are at
 * work together, so their needs add up. A blocking operator, such as a sort, ends one such
 * *pipeline* before the next begins, and a union opens one branch at a time, so there only the
 * largest counts. A CTE may wait half read while other branches run, so it counts from its first
 * scan to its last. */
#include "physical/plan.h"

/* In morsels: a running task's own memory. */
enum { TASK_MORSELS = 5 };

/* What an operator needs together with all those below it. */
typedef struct {
    sw_memory_use giving; /* While it gives rows. */
    sw_memory_use peak;   /* At any time. */
} subtree;

typedef struct {
    size_t threads;
    sw_memory_use waiting, most_waiting; /* Of the CTEs that have scans to come. */
    sw_memory_use brief;
} totals;

static sw_memory_use sum_of(sw_memory_use a, sw_memory_use b)
{
    return (sw_memory_use){.morsels = a.morsels + b.morsels,
                           .bytes = a.bytes + b.bytes,
                           .readers = a.readers + b.readers};
}

static sw_memory_use without(sw_memory_use a, sw_memory_use b)
{
    SW_ASSERT(a.morsels >= b.morsels && a.bytes >= b.bytes && a.readers >= b.readers);
    return (sw_memory_use){.morsels = a.morsels - b.morsels,
                           .bytes = a.bytes - b.bytes,
                           .readers = a.readers - b.readers};
}

static sw_memory_use most_of(sw_memory_use a, sw_memory_use b)
{
    return (sw_memory_use){.morsels = spill_max(a.morsels, b.morsels),
                           .bytes = spill_max(a.bytes, b.bytes),
                           .readers = spill_max(a.readers, b.readers)};
}

static sw_memory_need need_of(const sw_operator *op, size_t threads)
{
    if (op->class->need)
        return op->class->need(op, threads);
    return (sw_memory_need){.giving.morsels = op->class->is_stage ? 0 : sw_stream_depth(threads)};
}

static subtree add_up(sw_operator *op, totals *all);

/* While one of its scans runs, a CTE is part of that scan's pipeline, and does not wait. */
static subtree add_up_cte(sw_operator *cte, const sw_node *scan, totals *all)
{
    subtree body = {.giving = cte->waiting, .peak = cte->waiting};
    if (scan == cte->node->consumer)
        body = add_up(cte, all);
    else
        all->waiting = without(all->waiting, cte->waiting);
    cte->waiting = body.giving;
    all->most_waiting = most_of(all->most_waiting, all->waiting);
    if (scan != cte->node->last_consumer)
        all->waiting = sum_of(all->waiting, cte->waiting);
    return body;
}

static subtree add_up(sw_operator *op, totals *all)
{
    const sw_node *node = op->node;
    sw_memory_need need = need_of(op, all->threads);
    subtree below = {0};
    if (!node->input_count)
        all->most_waiting = most_of(all->most_waiting, all->waiting);
    for (size_t i = 0; i < node->input_count; i++) {
        subtree input = node->kind == SW_NODE_CTE_SCAN ? add_up_cte(op->inputs[i], node, all)
                                                       : add_up(op->inputs[i], all);
        if (need.pulls_all_inputs) { /* Either may do its work while the other is giving rows. */
            below.peak =
                most_of(sum_of(below.peak, input.giving), sum_of(below.giving, input.peak));
            below.giving = sum_of(below.giving, input.giving);
            continue;
        }
        below.peak = most_of(below.peak, input.peak);
        /* A later branch does all its work while the union is giving rows. */
        below.giving = most_of(
            below.giving, i && (node->kind == SW_NODE_UNION_ALL || node->kind == SW_NODE_RESULTS)
                              ? input.peak
                              : input.giving);
    }
    all->brief = most_of(all->brief, need.brief);
    subtree own = {.giving = need.is_blocking ? need.giving : sum_of(below.giving, need.giving)};
    own.giving = most_of(own.giving, need.least_giving);
    own.peak = most_of(most_of(below.peak, own.giving), sum_of(below.giving, need.taking));
    return own;
}

static void add_table(sw_demand *demand, const sw_query_table *source)
{
    demand->reader = sw_larger_request(demand->reader, source->table->memory_request);
    demand->read_columns = spill_max(demand->read_columns, source->request.count);
    for (size_t i = 0; i < source->request.count; i++)
        demand->reads_strings |=
            sw_type_kind(source->table->columns[source->request.columns[i]].type) == SPILL_STRING;
}

sw_demand sw_demand_of(const sw_plan *plan, sw_memory_request writer, size_t threads)
{
    const sw_query *query = plan->query;
    totals all = {.threads = threads};
    subtree root = add_up(plan->operators[query->root->index], &all);
    sw_memory_use worst = sum_of(sum_of(root.peak, all.most_waiting), all.brief);
    sw_demand demand = {.morsels = worst.morsels + threads * TASK_MORSELS,
                        .fixed_bytes = worst.bytes,
                        .most_columns = plan->most_columns,
                        .operators = query->node_count,
                        .readers = spill_max(worst.readers, 1),

                        .reads_while_writing = root.giving.readers + all.most_waiting.readers > 0};
    size_t most_leaves = 0;
    for (const sw_result *result = query->results; result < query->results + query->result_count;
         result++) {
        size_t leaves = 0;
        for (size_t c = 0; c < result->count; c++)
            leaves += sw_leaves_of(result->columns[c].type);
        most_leaves = spill_max(most_leaves, leaves);
        demand.written_columns = spill_max(demand.written_columns, result->count);
    }
    demand.fixed_bytes += most_leaves * writer.least_per_leaf;
    for (size_t t = 0; t < query->table_count; t++)
        add_table(&demand, query->tables[t]);
    return demand;
}
