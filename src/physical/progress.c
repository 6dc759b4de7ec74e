/* An estimate of how much of a plan's work is done. Each operator that handles every row weighs as
 * much as the inputs beneath it have bytes. So a scan that is done, below a sort and a window that
 * have given half their rows, makes (1 + 0.5 + 0.5) / 3. */
#include "physical/plan.h"

#include <math.h>

/* It gives one row for each that it takes. */
static bool keeps_rows(const sw_node *node)
{
    return node->kind == SW_NODE_SORT || node->kind == SW_NODE_WINDOW ||
           node->kind == SW_NODE_FETCH || node->kind == SW_NODE_CLUSTER ||
           (node->kind == SW_NODE_HASH_AGGREGATE && node->calls.keeps_every_row);
}

/* It has all its input before it gives a row. */
static bool is_blocking(const sw_node *node)
{
    return node->kind == SW_NODE_SORT || node->kind == SW_NODE_HASH_AGGREGATE;
}

static double weight_of_leaf(const sw_node *node)
{
    if (node->kind == SW_NODE_RANGE)
        return fabs(((double)node->range.end - (double)node->range.start) /
                    (double)node->range.step) *
               sizeof(int64_t);
    return node->kind == SW_NODE_SCAN ? (double)node->scan.source->table->stored_bytes + 1 : 1;
}

/* A scan that skips rows, or is cut short, never reports its end. What reads it tells. */
static void mark_done(const sw_plan *plan)
{
    for (size_t i = plan->query->node_count; i-- > 0;) {
        sw_operator *op = plan->operators[i];
        const sw_node *above = op->node->consumer_count == 1 ? op->node->consumer : NULL;
        const sw_operator *consumer = above ? plan->operators[above->index] : NULL;
        op->progress.is_done =
            op->is_closed || (consumer && (consumer->progress.is_done ||
                                           (is_blocking(above) && consumer->profile.rows)));
    }
}

static void estimate(sw_operator *op)
{
    const sw_node *node = op->node;
    double weight = node->input_count ? 0 : weight_of_leaf(node), done = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        weight += op->inputs[i]->progress.weight;
        done += op->inputs[i]->progress.weight * op->inputs[i]->progress.share;
    }
    double share = done / fmax(weight, 1);
    if (keeps_rows(node))
        share *= fmin((double)op->profile.rows / fmax((double)op->inputs[0]->profile.rows, 1), 1);
    else if (!node->input_count || (node->kind == SW_NODE_JOIN && op->profile.share > 0))
        share = op->profile.share; /* A join reports only if it merges. */
    op->progress.weight = weight;
    op->progress.share = op->progress.is_done ? 1 : share;
}

sw_plan_progress sw_progress_of(const sw_plan *plan)
{
    sw_plan_progress out = {0};
    if (!plan->operators)
        return out;
    mark_done(plan);
    double total = 0, done = 0;
    bool is_known = true;
    for (size_t i = 0; i < plan->query->node_count; i++) {
        sw_operator *op = plan->operators[i];
        const sw_node *node = op->node;
        estimate(op);
        bool is_step = node->kind == SW_NODE_SCAN || node->kind == SW_NODE_RANGE ||
                       (is_blocking(node) && keeps_rows(node));
        out.steps += is_step;
        out.steps_done += is_step && op->progress.share >= 1;
        is_known &= node->kind != SW_NODE_SCAN || !node->scan.source->table->is_stream ||
                    op->progress.is_done;
        if (is_step || keeps_rows(node) || node->kind == SW_NODE_JOIN) {
            total += op->progress.weight;
            done += op->progress.weight * op->progress.share;
        }
    }
    out.share = is_known ? done / fmax(total, 1) : -1;
    return out;
}
