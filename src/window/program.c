#include "window/program.h"

/* The most that one call can add. Levels: its partition and its peers. Bounds: two each for the
 * frame, the current row and its peers, and four that clip the parts of EXCLUDE TIES to the frame.
 * Cursors: two for the keys of a RANGE frame, and two for each part. */
enum { LEVELS_PER_CALL = 2, BOUNDS_PER_CALL = 10, CURSORS_PER_CALL = 2 + 2 * SW_MOST_PARTS };

static size_t add_level(sw_program *p, size_t keys)
{
    for (size_t i = 0; i < p->level_count; i++)
        if (p->levels[i].keys == keys)
            return i;
    p->levels[p->level_count] =
        (sw_level){.keys = keys, .flags = keys ? p->store_columns++ : SW_NONE};
    return p->level_count++;
}

static size_t add_cursor(sw_program *p, sw_bound_cursor cursor)
{
    for (size_t i = 0; i < p->cursor_count; i++) {
        const sw_bound_cursor *other = &p->cursors[i];
        if (other->column == cursor.column && other->bound == cursor.bound &&
            other->cap == cursor.cap && other->shift == cursor.shift &&
            other->reads_keys == cursor.reads_keys)
            return i;
    }
    p->cursors[p->cursor_count] = cursor;
    return p->cursor_count++;
}

static size_t add_bound(sw_program *p, sw_bound bound)
{
    for (size_t i = 0; i < p->bound_count; i++) {
        const sw_bound *other = &p->bounds[i];
        if (other->kind == bound.kind && other->level == bound.level && other->rows == bound.rows &&
            other->range.delta == bound.range.delta &&
            other->range.real_delta == bound.range.real_delta &&
            other->range.is_end == bound.range.is_end &&
            other->range.origin == bound.range.origin &&
            other->range.key.column == bound.range.key.column &&
            memcmp(other->operands, bound.operands, sizeof bound.operands) == 0)
            return i;
    }
    if (bound.kind == SW_KEY_OFFSET)
        bound.key_cursor = add_cursor(p, (sw_bound_cursor){.column = bound.range.key.column,
                                                           .bound = p->bound_count,
                                                           .cap = SW_NONE,
                                                           .reads_keys = true});
    p->bounds[p->bound_count] = bound;
    return p->bound_count++;
}

static size_t add_group_bound(sw_program *p, size_t level, bool is_end)
{
    return add_bound(p, (sw_bound){.kind = is_end ? SW_GROUP_END : SW_GROUP_START, .level = level});
}

static size_t add_row_bound(sw_program *p, size_t level, int64_t rows)
{
    return add_bound(p, (sw_bound){.kind = SW_ROW_OFFSET, .level = level, .rows = rows});
}

static size_t add_frame_bound(sw_program *p, const sw_call_plan *plan, bool is_end)
{
    const sw_window_call *call = plan->call;
    const sw_frame_bound *bound = is_end ? &call->frame.end : &call->frame.start;
    if (bound->kind == SW_UNBOUNDED)
        return add_group_bound(p, plan->partition, is_end);
    if (call->frame.unit == SW_ROWS)
        return add_row_bound(p, plan->partition, (int64_t)bound->delta + is_end);
    if (bound->kind == SW_CURRENT_ROW)
        return add_group_bound(p, add_level(p, call->partition_keys + call->order_keys), is_end);
    sw_sort_key key = call->measure == SW_NONE ? call->keys[call->partition_keys]
                                               : (sw_sort_key){.column = call->measure};
    sw_range range = {.key = key,
                      .origin =
                          call->origins[is_end] == SW_NONE ? key.column : call->origins[is_end],
                      .delta = bound->delta,
                      .real_delta = bound->real_delta,
                      .is_end = is_end,
                      .is_single = call->range_key_type.id == SW_FLOAT};
    return add_bound(p,
                     (sw_bound){.kind = SW_KEY_OFFSET, .level = plan->partition, .range = range});
}

static size_t add_value_cursor(sw_program *p, const sw_call_plan *plan, size_t bound, int64_t shift)
{
    return add_cursor(p, (sw_bound_cursor){.column = plan->call->argument,
                                           .bound = bound,
                                           .cap = shift > 0 ? plan->end : SW_NONE,
                                           .shift = shift});
}

static void add_part(sw_program *p, sw_call_plan *plan, size_t start, size_t end)
{
    SW_ASSERT(plan->part_count < SW_MOST_PARTS);
    sw_part *part = &plan->parts[plan->part_count++];
    *part = (sw_part){.start = start, .end = end, .start_cursor = SW_NONE, .end_cursor = SW_NONE};
    if (plan->call->function->method == SW_AGGREGATED) {
        part->start_cursor = add_value_cursor(p, plan, start, 0);
        part->end_cursor = add_value_cursor(p, plan, end, -1);
    }
}

static size_t not_before_frame(sw_program *p, const sw_call_plan *plan, size_t bound)
{
    return add_bound(p, (sw_bound){.kind = SW_LATER, .operands = {plan->start, bound}});
}

static size_t not_after_frame(sw_program *p, const sw_call_plan *plan, size_t bound)
{
    return add_bound(p, (sw_bound){.kind = SW_EARLIER, .operands = {plan->end, bound}});
}

static void add_parts(sw_program *p, sw_call_plan *plan)
{
    const sw_window_call *call = plan->call;
    sw_exclusion exclusion = call->frame.exclusion;
    if (!exclusion) {
        add_part(p, plan, plan->start, plan->end);
        return;
    }
    size_t row[2], hole[2];
    for (size_t is_end = 0; is_end < 2; is_end++) {
        hole[is_end] = row[is_end] = add_row_bound(p, plan->partition, (int64_t)is_end);
        if (exclusion != SW_EXCLUDE_ROW)
            hole[is_end] =
                add_group_bound(p, add_level(p, call->partition_keys + call->order_keys), is_end);
    }
    add_part(p, plan, plan->start, not_after_frame(p, plan, hole[0]));
    if (exclusion == SW_EXCLUDE_TIES) {
        size_t start = not_before_frame(p, plan, row[0]);
        add_part(p, plan, start, not_after_frame(p, plan, row[1]));
    }
    add_part(p, plan, not_before_frame(p, plan, hole[1]), plan->end);
}

static void add_ranking(sw_program *p, sw_call_plan *plan)
{
    const sw_window_call *call = plan->call;
    if (call->function->traits & SW_NEEDS_PEERS)
        plan->peers = add_level(p, call->partition_keys + call->order_keys);
    if (call->function->traits & SW_NEEDS_PEERS_END)
        add_group_bound(p, plan->peers, true);
    if (call->function->traits & SW_NEEDS_PARTITION_END)
        add_group_bound(p, plan->partition, true);
}

static void add_call_plan(sw_program *p, sw_call_plan *plan)
{
    const sw_window_call *call = plan->call;
    sw_window_method method = call->function->method;
    plan->partition = add_level(p, call->partition_keys);
    if (method == SW_RANKING) {
        add_ranking(p, plan);
        return;
    }
    if (method == SW_SHIFTED) {
        /* A bound is clamped to its partition's end, which is one past the last row. So lead's
         * bound is one past its target: it is then clamped exactly when the target is missing. */
        bool ahead = call->offset > 0;
        plan->start = add_row_bound(p, plan->partition, call->offset + ahead);
        plan->cursor = add_value_cursor(p, plan, plan->start, -(int64_t)ahead);
        return;
    }
    plan->start = add_frame_bound(p, plan, false);
    plan->end = add_frame_bound(p, plan, true);
    if (method == SW_FRAME_NTH)
        plan->cursor = add_value_cursor(p, plan, plan->start, call->offset);
    if (method == SW_FRAME_LAST)
        plan->cursor = add_value_cursor(p, plan, plan->end, -1);
    if (method >= SW_FRAME_SIZE)
        add_parts(p, plan);
}

static void list_current_columns(sw_program *p)
{
    const sw_window_spec *spec = p->spec;
    size_t *wanted = p->current_index;
    for (size_t i = 0; i < spec->kept_count; i++)
        wanted[spec->kept[i]] = true;
    for (const sw_window_call *call = spec->calls; call < spec->calls + spec->call_count; call++) {
        if (call->default_column != SW_NONE)
            wanted[call->default_column] = true;
        if (call->mask != SW_NONE)
            wanted[call->mask] = true;
        if (call->sides != SW_NONE)
            wanted[call->sides] = true;
    }
    for (size_t i = 0; i < p->bound_count; i++)
        if (p->bounds[i].kind == SW_KEY_OFFSET)
            wanted[p->bounds[i].range.origin] = true;
    for (size_t c = 0; c < p->store_columns; c++) {
        if (wanted[c] || c >= spec->columns) {
            p->current_index[c] = p->current_count;
            p->current[p->current_count++] = c;
        }
    }
}

static size_t cursors_on(const sw_program *p, size_t column)
{
    size_t count = 0;
    for (size_t i = 0; i < p->cursor_count; i++)
        count += p->cursors[i].column == column;
    return count;
}

static size_t width_of(sw_type type)
{
    return spill_kind_width(sw_type_kind(type));
}

static void estimate_row_bytes(sw_program *p)
{
    const sw_window_spec *spec = p->spec;
    p->row_bytes = (p->bound_count + 1) * sizeof(int64_t);
    for (size_t c = 0; c < spec->columns; c++) {
        p->plain_widths[c] = sw_type_plain_width(spec->types[c]);
        p->row_bytes += width_of(spec->types[c]);
    }
    size_t state_bytes = 0;
    for (const sw_window_call *call = spec->calls; call < spec->calls + spec->call_count; call++) {
        p->row_bytes += width_of(call->type);
        size_t states = call->frame.exclusion || call->sides != SW_NONE ? 2 : 1;
        state_bytes =
            spill_max(state_bytes, call->aggregate ? states * call->aggregate->state_bytes : 0);
    }
    p->row_bytes += state_bytes;
    for (size_t i = 0; i < p->cursor_count; i++) {
        sw_type type = spec->types[p->cursors[i].column];
        p->row_bytes += width_of(type);
        if (sw_type_kind(type) == SPILL_STRING)
            p->string_cursors = spill_max(p->string_cursors, cursors_on(p, p->cursors[i].column));
    }
}

spill_status sw_program_build(sw_arena *arena, const sw_window_spec *spec, sw_program *out,
                              spill_error *err)
{
    size_t calls = spec->call_count, most_columns = spec->columns + LEVELS_PER_CALL * calls;
    *out = (sw_program){
        .spec = spec,
        .levels = SW_NEW(arena, sw_level, LEVELS_PER_CALL * calls, err),
        .bounds = SW_NEW(arena, sw_bound, BOUNDS_PER_CALL * calls, err),
        .cursors = SW_NEW(arena, sw_bound_cursor, CURSORS_PER_CALL * calls, err),
        .call_plans = SW_NEW(arena, sw_call_plan, calls, err),
        .store_columns = spec->columns,
        .plain_widths = SW_NEW(arena, uint8_t, most_columns, err),
        .current = SW_NEW(arena, size_t, most_columns, err),
        .current_index = SW_NEW(arena, size_t, most_columns, err),
    };
    if (!out->levels || !out->bounds || !out->cursors || !out->call_plans || !out->plain_widths ||
        !out->current || !out->current_index)
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < calls; i++) {
        out->call_plans[i] = (sw_call_plan){.call = &spec->calls[i], .index = i};
        add_call_plan(out, &out->call_plans[i]);
    }
    SW_ASSERT(out->level_count <= LEVELS_PER_CALL * calls);
    SW_ASSERT(out->bound_count <= BOUNDS_PER_CALL * calls);
    SW_ASSERT(out->cursor_count <= CURSORS_PER_CALL * calls);
    list_current_columns(out);
    estimate_row_bytes(out);
    return SPILL_OK;
}
