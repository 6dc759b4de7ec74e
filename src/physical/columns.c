#include "physical/columns.h"

void sw_locate_columns(sw_planner *planner, sw_slots columns)
{
    for (size_t c = 0; c < columns.count; c++)
        planner->column_of[columns.items[c]] = c;
    planner->most_columns = spill_max(planner->most_columns, columns.count);
}

size_t *sw_columns_of(sw_planner *planner, sw_slots slots)
{
    size_t *columns = sw_builder_array(&planner->builder, slots.count, sizeof *columns);
    for (size_t i = 0; columns && i < slots.count; i++)
        columns[i] = planner->column_of[slots.items[i]];
    return columns;
}

sw_sort_key *sw_columns_of_keys(sw_planner *planner, sw_keys keys)
{
    sw_sort_key *placed = sw_builder_array(&planner->builder, keys.count, sizeof *placed);
    for (size_t k = 0; placed && k < keys.count; k++) {
        placed[k] = keys.items[k];
        placed[k].column = planner->column_of[keys.items[k].column];
    }
    return placed;
}

sw_window_call *sw_columns_of_calls(sw_planner *planner, const sw_node *node,
                                    const sw_sort_key *keys)
{
    sw_window_call *calls = sw_builder_array(&planner->builder, node->made.count, sizeof *calls);
    for (size_t i = 0; calls && i < node->made.count; i++) {
        calls[i] = node->calls.items[i];
        calls[i].keys = keys;
        for (size_t *column = calls[i].columns; column < calls[i].columns + SW_CALL_COLUMNS;
             column++)
            *column = *column == SW_NONE ? SW_NONE : planner->column_of[*column];
    }
    return calls;
}

sw_type *sw_types_of(sw_planner *planner, sw_slots slots)
{
    sw_type *types = sw_builder_array(&planner->builder, slots.count, sizeof *types);
    for (size_t i = 0; types && i < slots.count; i++)
        types[i] = planner->query->slots[slots.items[i]].type;
    return types;
}

uint8_t *sw_plain_widths_of(sw_planner *planner, sw_slots slots)
{
    uint8_t *widths = sw_builder_array(&planner->builder, slots.count, sizeof *widths);
    for (size_t i = 0; widths && i < slots.count; i++)
        widths[i] = sw_type_plain_width(planner->query->slots[slots.items[i]].type);
    return widths;
}

static bool give(sw_planner *planner, sw_operator *op, bool only_needed)
{
    sw_slots input = op->inputs[0]->columns, made = op->node->made;
    size_t *slots = sw_builder_array(&planner->builder, input.count + made.count, sizeof *slots),
           count = 0;
    for (size_t c = 0; slots && c < input.count; c++)
        if (!only_needed || sw_is_read_after(planner->query, op->node, input.items[c]))
            slots[count++] = input.items[c];
    for (size_t i = 0; slots && i < made.count; i++)
        slots[count++] = made.items[i];
    op->columns = (sw_slots){slots, count};
    return slots;
}

bool sw_give_all(sw_planner *planner, sw_operator *op)
{
    op->columns = op->inputs[0]->columns;
    return !op->node->made.count || give(planner, op, false);
}

size_t *sw_give_needed(sw_planner *planner, sw_operator *op, size_t *kept_count)
{
    if (!give(planner, op, true))
        return NULL;
    *kept_count = op->columns.count - op->node->made.count;
    return sw_columns_of(planner, (sw_slots){op->columns.items, *kept_count});
}

bool sw_select_columns(sw_planner *planner, sw_operator *op, sw_slots wanted)
{
    if (wanted.count == op->columns.count &&
        (!wanted.count ||
         memcmp(wanted.items, op->columns.items, wanted.count * sizeof(size_t)) == 0))
        return true;
    sw_locate_columns(planner, op->columns);
    size_t *kept = sw_columns_of(planner, wanted);
    for (size_t c = 0; kept && op->selection && c < wanted.count; c++)
        kept[c] = op->selection->kept[kept[c]];
    if (!kept || (!op->selection &&
                  !(op->selection = sw_builder_array(&planner->builder, 1, sizeof *op->selection))))
        return false;
    *op->selection = sw_projection_of(planner->builder.arena->budget);
    op->selection->kept = kept;
    op->selection->kept_count = wanted.count;
    op->columns = wanted;
    return true;
}

bool sw_drop_unneeded(sw_planner *planner, sw_operator *op)
{
    size_t count = 0;
    for (size_t c = 0; c < op->columns.count; c++)
        count += sw_is_read_after(planner->query, op->node, op->columns.items[c]);
    if (count == op->columns.count)
        return true;
    sw_slots needed = {.items = sw_builder_array(&planner->builder, count, sizeof(size_t))};
    for (size_t c = 0; needed.items && c < op->columns.count; c++)
        if (sw_is_read_after(planner->query, op->node, op->columns.items[c]))
            needed.items[needed.count++] = op->columns.items[c];
    return needed.items && sw_select_columns(planner, op, needed);
}
