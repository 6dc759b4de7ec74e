/* The join of join/join.h. Each input gives its keys first, then its bounds and its other columns.
 */
#include "join/join.h"
#include "physical/shared_parts.h"

typedef struct {
    sw_operator op;
    sw_join_spec spec;
} join;

/* Collects the slots that an expression reads. */
typedef struct {
    sw_builder *builder;
    sw_slots slots;
} slot_set;

static void add_to_set(void *user, size_t slot)
{
    slot_set *set = user;
    if (sw_find_slot(set->slots, slot) == SW_NONE)
        sw_add_slot(set->builder, &set->slots, slot);
}

static bool select_input(sw_planner *planner, sw_operator *op, size_t side, sw_slots operands)
{
    const sw_join_node *node = &op->node->join;
    slot_set wanted = {.builder = &planner->builder};
    for (size_t k = 0; k < node->key_count; k++)
        sw_add_slot(wanted.builder, &wanted.slots, node->keys[k].sides[side]->slot);
    if (node->bounds[side].low)
        add_to_set(&wanted, node->bounds[side].low->slot);
    if (node->bounds[!side].high)
        add_to_set(&wanted, node->bounds[!side].high->slot);
    sw_slots given = op->inputs[side]->columns, leading = wanted.slots;
    for (const size_t *slot = given.items; slot < given.items + given.count; slot++) {
        bool goes_on = sw_is_read_after(planner->query, op->node, *slot);
        if (goes_on)
            sw_add_slot(wanted.builder, &op->columns, *slot);
        if ((goes_on || sw_find_slot(operands, *slot) != SW_NONE) &&
            sw_find_slot(leading, *slot) == SW_NONE)
            sw_add_slot(wanted.builder, &wanted.slots, *slot);
    }
    return planner->builder.status == SPILL_OK &&
           sw_select_columns(planner, op->inputs[side], wanted.slots);
}

static sw_join_side side_of(const sw_operator *op, size_t side)
{
    const sw_join_node *node = &op->node->join;
    sw_slots columns = op->inputs[side]->columns;
    const sw_expr *low = node->bounds[side].low, *high = node->bounds[!side].high;
    bool gives_matched = !side && (node->kind == SW_SEMI_JOIN || node->kind == SW_MARK_JOIN);
    return (sw_join_side){.columns = columns.count,
                          .low = low ? sw_find_slot(columns, low->slot) : SW_NO_BOUND,
                          .high = high ? sw_find_slot(columns, high->slot) : SW_NO_BOUND,
                          .is_strict = node->bounds[side].is_strict,
                          .alone = (gives_matched ? SW_GIVES_MATCHED : 0) |
                                   (sw_keeps_unmatched(node, side) ? SW_GIVES_UNMATCHED : 0)};
}

static bool plan_sort(sw_planner *planner, const sw_operator *op, size_t side, sw_sort_spec *out)
{
    const sw_join_node *node = &op->node->join;
    sw_sort_key *keys = sw_builder_array(&planner->builder, node->key_count + 1, sizeof *keys);
    if (!keys)
        return false;
    for (size_t k = 0; k < node->key_count; k++) {
        keys[k] = node->merge_order ? node->merge_order[k] : (sw_sort_key){0};
        keys[k].column = k;
    }
    sw_join_side columns = side_of(op, side);
    keys[node->key_count] =
        (sw_sort_key){.column = sw_order_column(&columns), .descending = node->descends};
    *out = (sw_sort_spec){.ordering = {.keys = keys,
                                       .key_count = node->key_count + sw_has_bounds(node),
                                       .limit = SW_NO_LIMIT},
                          .columns = columns.columns,
                          .plain_widths = sw_plain_widths_of(planner, op->inputs[side]->columns)};
    return out->plain_widths;
}

static sw_join_column *locate(sw_planner *planner, const sw_operator *op, sw_slots slots,
                              size_t build)
{
    sw_join_column *columns = sw_builder_array(&planner->builder, slots.count, sizeof *columns);
    for (size_t side = 0; columns && side < 2; side++) {
        sw_slots given = op->inputs[side]->columns;
        sw_locate_columns(planner, given);
        for (size_t i = 0; i < slots.count; i++) {
            size_t slot = slots.items[i], column = planner->column_of[slot];
            if (column < given.count && given.items[column] == slot)
                columns[i] =
                    (sw_join_column){.is_probe = side != build,
                                     .column = column,
                                     .kind = sw_type_kind(planner->query->slots[slot].type)};
        }
    }
    return columns;
}

/* Completes `model` for that build side. */
static sw_probe_spec orient(sw_planner *planner, const sw_operator *op, sw_probe_spec model,
                            sw_slots operands, size_t build)
{
    model.probe = side_of(op, !build);
    model.build = side_of(op, build);
    model.operands = locate(planner, op, operands, build);
    model.outputs = locate(planner, op, (sw_slots){op->columns.items, model.output_count}, build);
    return model;
}

static bool describe(sw_planner *planner, join *self, sw_slots operands, sw_probe_spec *out)
{
    const sw_join_node *node = &self->op.node->join;
    sw_slot_range range = SW_NO_SLOTS;
    for (size_t i = 0; i < operands.count; i++)
        sw_widen_slot_range(&range, operands.items[i]);
    bool *null_safe = sw_builder_array(&planner->builder, node->key_count, sizeof *null_safe);
    size_t *map = sw_builder_array(
        &planner->builder, operands.count ? range.greatest - range.least + 1 : 0, sizeof *map);
    if (!null_safe || !map)
        return false;
    for (size_t k = 0; k < node->key_count; k++)
        null_safe[k] = node->keys[k].is_null_safe;
    for (size_t i = 0; i < operands.count; i++)
        map[operands.items[i] - range.least] = i;
    *out = (sw_probe_spec){.keys = self->spec.sorts->ordering.keys,
                           .null_safe = null_safe,
                           .key_count = node->key_count,
                           .is_asof = node->is_asof,
                           .descends = node->descends,
                           .residual = node->condition,
                           .operand_of_slot = map,
                           .operand_count = operands.count,
                           .first_slot = range.least,
                           .gives_pairs = sw_gives_pairs(node),
                           .output_count = self->op.columns.count,
                           .has_mark = self->op.node->made.count};
    return !out->has_mark ||
           sw_add_slot(&planner->builder, &self->op.columns, *self->op.node->made.items);
}

static spill_status open_input(void *user, size_t input, sw_job *job, sw_stream **out,
                               spill_error *err)
{
    return sw_operator_open(((sw_operator *)user)->inputs[input], job, out, err);
}

static void set_range(sw_key_range range, const spill_vector *keys, size_t rows)
{
    size_t least = SW_NONE, greatest = SW_NONE;
    for (size_t row = 0; row < rows; row++) {
        if (spill_is_null(keys, row))
            continue;
        least = least == SW_NONE || sw_compare_values(keys, row, keys, least) < 0 ? row : least;
        greatest = greatest == SW_NONE || sw_compare_values(keys, row, keys, greatest) > 0
                       ? row
                       : greatest;
    }
    range.is_unknown->value.integer = false;
    if (least == SW_NONE)
        return;
    size_t width = spill_kind_width(keys->kind);
    range.least->value.is_null = range.greatest->value.is_null = false;
    memcpy(&range.least->value, keys->bytes + least * width, width);
    memcpy(&range.greatest->value, keys->bytes + greatest * width, width);
}

static void on_decision(void *user, const spill_block *build_rows)
{
    const sw_join_node *node = &((sw_operator *)user)->node->join;
    if (!build_rows && node->is_disordered)
        *node->is_disordered = true;
    for (size_t k = 0; build_rows && k < node->key_count; k++)
        if (node->keys[k].range.is_unknown)
            set_range(node->keys[k].range, &build_rows->vectors[k], build_rows->rows);
}

/* The hints may be read again, to settle a text file's types, and the table is gone by then. */
static void close_join(sw_operator *op)
{
    const sw_join_node *node = &op->node->join;
    for (const sw_join_key *key = node->keys; key < node->keys + node->key_count; key++) {
        if (!key->range.is_unknown)
            continue;
        key->range.is_unknown->value.integer = true;
        key->range.least->value = key->range.greatest->value =
            (sw_value){.wide = 0, .is_null = true};
    }
    sw_operator_close(op->inputs[0]);
    sw_operator_close(op->inputs[1]);
}

static bool plan(sw_operator *op, sw_planner *planner)
{
    join *self = (join *)op;
    const sw_join_node *node = &op->node->join;
    slot_set operands = {.builder = &planner->builder};
    if (node->condition)
        sw_visit_expr_reads(node->condition, add_to_set, &operands);
    sw_join_spec *spec = &self->spec;
    *spec = (sw_join_spec){.is_sorted = node->merge_order,
                           .hashed_input = node->merge_order || node->build,
                           .merged_input = node->kind != SW_RIGHT_JOIN,
                           .merge_count = 1 + (node->kind == SW_FULL_JOIN),
                           .open_input = open_input,
                           .on_decision = on_decision,
                           .user = op};
    for (size_t side = 0; side < 2; side++)
        if (!select_input(planner, op, side, operands.slots) ||
            !plan_sort(planner, op, side, &spec->sorts[side]))
            return false;
    sw_probe_spec model;
    if (!describe(planner, self, operands.slots, &model))
        return false;
    spec->hash = orient(planner, op, model, operands.slots, spec->hashed_input);
    for (size_t pass = 0; pass < spec->merge_count; pass++) {
        spec->merges[pass] = orient(planner, op, model, operands.slots, spec->merged_input ^ pass);
        spec->merges[pass].build.alone = 0;
        spec->merges[pass].gives_pairs &= !pass;
    }
    return planner->builder.status == SPILL_OK;
}

/* It gives rows through its stream and as many lookups. A merge adds a stream for each sort, and
 * its tables and cursors; but its inputs' own operators have ended by then, unless they came
 * sorted. */
static sw_memory_need need(const sw_operator *op, size_t threads)
{
    size_t depth = sw_stream_depth(threads),
           merging = SW_CURSOR_MORSELS * ((const join *)op)->spec.merge_count;
    if (op->node->join.merge_order)
        return (sw_memory_need){.giving.morsels = depth + threads + merging,
                                .pulls_all_inputs = true};
    sw_memory_need sort = sw_sort_operator.need(op, threads);
    return (sw_memory_need){.giving.morsels = depth + threads,
                            .taking.morsels = sort.taking.morsels + depth,
                            .least_giving.morsels = 3 * depth + threads + merging};
}

static void print_conditions(sw_printer *p, const sw_join_node *node)
{
    for (size_t k = 0; k < node->key_count; k++) {
        sw_print(p, k ? ", " : " on ");
        sw_print_expr(p, node->keys[k].source);
    }
    for (size_t side = 2, shown = 0; side-- > 0;) {
        const sw_expr *source = node->bounds[side].source;
        if (!source || (shown && source->sql == node->bounds[1].source->sql))
            continue;
        sw_print(p, shown++ ? " and " : node->is_asof ? ", nearest by " : ", within ");
        sw_print_expr(p, source);
    }
    if (node->condition) {
        sw_print(p, ", where ");
        sw_print_expr(p, node->condition);
    }
}

static void explain(const sw_operator *op, sw_printer *p)
{
    static const char *const kinds[] = {"inner", "left", "right", "full", "semi", "anti", "mark"};
    const sw_join_node *node = &op->node->join;
    bool is_cross = node->kind == SW_INNER_JOIN && !node->key_count && !sw_has_bounds(node);
    sw_print_label(p, "join");
    sw_print(p, "%s%s", node->is_asof ? "asof " : "", is_cross ? "cross" : kinds[node->kind]);
    print_conditions(p, node);
    sw_print_detail(p);
    if (node->merge_order) {
        sw_print(p, "by merging, in the left side's order; may spill");
        return;
    }
    bool skips = false;
    for (size_t k = 0; k < node->key_count; k++)
        skips |= node->keys[k].range.is_unknown != NULL;
    sw_print(p, "by a table of the %s side%s, or by merging if that does not fit; may spill",
             node->build ? "right" : "left", skips ? ", whose keys skip files and row groups" : "");
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    sw_source *source;
    SPILL_TRY(sw_join_create(job, &((join *)op)->spec, &source, err));
    return sw_stream_create(job, source, out, err);
}

const sw_operator_class sw_join_operator = {.name = "join",
                                            .size = sizeof(join),
                                            .plan = plan,
                                            .need = need,
                                            .explain = explain,
                                            .open = open,
                                            .close = close_join};
