/* PROJECT and FILTER. Both are a projection: a stage that runs on the workers of its input's
 * stream, while each morsel is in cache. */
#include "physical/columns.h"

/* Stands for a long string, where the width of a row has to be guessed. */
enum { GUESSED_STRING_BYTES = 32 };

typedef struct {
    sw_operator op;
    sw_projection projection;
} project;

/* Only for the slots between the least and the greatest that are read, which in a union of many
 * branches are a small part of the query's. */
static bool map_slots(sw_planner *planner, const sw_node *node, sw_projection *out)
{
    sw_slot_range range = SW_NO_SLOTS;
    sw_visit_reads(node, sw_widen_slot_range, &range);
    size_t count = range.least == SW_NONE ? 0 : range.greatest - range.least + 1;
    size_t *map = sw_builder_array(&planner->builder, count, sizeof *map);
    for (size_t i = 0; map && i < count; i++)
        map[i] = planner->column_of[range.least + i];
    out->vector_of_slot = map;
    out->first_slot = range.least;
    return map;
}

static size_t row_bytes(const sw_query *query, sw_slots columns)
{
    size_t bytes = 0;
    for (size_t c = 0; c < columns.count; c++) {
        spill_kind kind = sw_type_kind(query->slots[columns.items[c]].type);
        bytes += spill_kind_width(kind) + (kind == SPILL_STRING ? GUESSED_STRING_BYTES : 0);
    }
    return bytes;
}

static bool plan(sw_operator *op, sw_planner *planner)
{
    const sw_node *node = op->node;
    sw_projection *p = &((project *)op)->projection;
    *p = sw_projection_of(planner->builder.arena->budget);
    if (node->kind == SW_NODE_FILTER) {
        p->condition = node->condition;
        p->is_lenient = node->is_lenient;
    } else {
        p->computed = node->exprs;
    }
    p->computed_count = node->made.count;
    if (!sw_give_all(planner, op))
        return false;
    sw_locate_columns(planner, op->columns);
    p->stage.row_bytes = row_bytes(planner->query, op->columns);
    p->stage.profile = &op->profile;
    if (!map_slots(planner, node, p) || !sw_drop_unneeded(planner, op))
        return false;
    /* It makes that selection itself, so that a filter gathers only the columns that go on. */
    p->kept = op->selection ? op->selection->kept : sw_columns_of(planner, op->columns);
    p->kept_count = op->columns.count;
    op->selection = NULL;
    return p->kept;
}

static void explain_project(const sw_operator *op, sw_printer *p)
{
    for (size_t i = 0; i < op->node->made.count; i++) {
        const sw_expr *expr = op->node->exprs[i];
        if (!expr->sql) /* It only serves a window function or a union. */
            continue;
        sw_print_label(p, "compute");
        sw_print_expr(p, expr);
        sw_print(p, ": %s", sw_type_name(expr->type).text);
    }
}

static void explain_filter(const sw_operator *op, sw_printer *p)
{
    sw_print_label(p, "filter");
    sw_print_expr(p, op->node->condition);
    if (op->node->is_lenient)
        sw_print(p, ", early; it fails only after the join");
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    SPILL_TRY(sw_operator_open(op->inputs[0], job, out, err));
    sw_stream_add(*out, &((project *)op)->projection.stage);
    return SPILL_OK;
}

const sw_operator_class sw_project_operator = {.name = "compute",
                                               .size = sizeof(project),
                                               .is_stage = true,
                                               .plan = plan,
                                               .explain = explain_project,
                                               .open = open};
const sw_operator_class sw_filter_operator = {.name = "filter",
                                              .size = sizeof(project),
                                              .is_stage = true,
                                              .plan = plan,
                                              .explain = explain_filter,
                                              .open = open};
