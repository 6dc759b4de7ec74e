/* A window's keys and frame. */
#include "column/calendar.h"
#include "column/print.h"
#include "expr/range_offset.h"
#include "sql/binder.h"

#include <strings.h>

/* Adds to `window` what it inherits from the named windows it extends. */
static bool inherit(sw_binder *b, sw_ast_window *window)
{
    const sw_ast_select *select = b->select;
    for (size_t hops = 0; window->base; hops++) {
        const sw_ast_window *base = NULL;
        for (size_t i = 0; i < select->window_count; i++) {
            if (strcasecmp(select->windows[i].name, window->base) != 0)
                continue;
            if (base)
                return sw_sql_fail(b->sql, select->windows[i].place,
                                   "the window %s is defined twice; rename one", window->base);
            base = &select->windows[i];
        }
        if (!base)
            return sw_sql_fail(b->sql, window->place,
                               "unknown window %s; define it in a WINDOW clause", window->base);
        if (hops == select->window_count)
            return sw_sql_fail(b->sql, base->place, "the window %s extends itself", window->base);
        if (window->partition_by.count || (window->order_by.count && base->order_by.count) ||
            (window->has_frame && base->has_frame))
            return sw_sql_fail(
                b->sql, window->place,
                "a window that extends %s may only add an ORDER BY or a frame that it lacks",
                window->base);
        sw_ast_window merged = window->has_frame ? *window : *base;
        merged.place = window->place;
        merged.base = base->base;
        merged.partition_by = base->partition_by;
        merged.order_by = window->order_by.count ? window->order_by : base->order_by;
        *window = merged;
    }
    return true;
}

static bool measures_keys(const sw_ast_window *window)
{
    return window->has_frame && window->unit == SW_RANGE &&
           (window->start.offset || window->end.offset);
}

/* Keys that cannot tell rows apart, being constant or repeated, are left out. */
static bool bind_keys(sw_binder *b, const sw_ast_keys *list, bool keep_all, sw_sort_key *keys,
                      size_t *count, sw_type *last_type)
{
    for (const sw_ast_key *item = list->items; item < list->items + list->count; item++) {
        sw_expr *expr = sw_bind_comparable(b, item->expr);
        if (!expr)
            return false;
        *last_type = expr->type;
        if (expr->kind == SW_EXPR_CONSTANT && !keep_all)
            continue;
        size_t slot = sw_slot_of(b, expr), earlier = 0;
        if (slot == SW_NONE)
            return false;
        while (earlier < *count && keys[earlier].column != slot)
            earlier++;
        if (earlier == *count || keep_all)
            keys[(*count)++] = sw_sort_key_of(b, item, slot);
    }
    return true;
}

/* Keys of 38 digits may lie further apart than a delta reaches. Such a bound is computed for each
 * row, unless it lies beyond them all. */
static void set_delta(sw_frame_bound *out, sw_range_offset offset, sw_type key, bool is_end)
{
    sw_big whole = sw_whole_units(offset, is_end);
    spill_uint128 size = whole.overflowed || whole.high ? ~(spill_uint128)0 : whole.low;
    bool fits = size < (spill_uint128)SW_BEYOND_KEYS;
    out->delta = (fits ? (spill_int128)size : SW_BEYOND_KEYS) * (offset.amount.negative ? -1 : 1);
    if (!fits && size < 2 * (spill_uint128)sw_power_of_ten(SW_MAX_DIGITS))
        out->varies = key.id == SW_DECIMAL && key.precision == SW_MAX_DIGITS;
}

static bool bind_numeric_offset(sw_binder *b, const sw_ast_bound *bound, sw_expr *offset,
                                sw_type key, bool is_end, sw_frame_bound *out)
{
    if (offset->type.id == SW_FLOAT && key.id == SW_DOUBLE &&
        !(offset = sw_expr_cast(&b->sql->builder, offset, key, SW_CAST)))
        return false;
    spill_vector value = sw_value_view(&offset->value, offset->type);
    char digits[SW_MAX_PRINTED];
    sw_text text = {digits, sw_print_value(digits, offset->type, &value, 0, SW_FLOATS_FOR_OUTPUT)};
    sw_number number;
    if (!sw_parse_number(text, &number))
        return sw_sql_fail(b->sql, bound->offset->place,
                           "the offset must be finite; write UNBOUNDED");
    if (sw_is_floating(key)) {
        spill_vector real = {.kind = SPILL_DOUBLE, .doubles = &out->real_delta};
        if (!sw_parse_value(text, key, SW_REFUSE_LOSS, &real, 0)) /* Beyond a FLOAT. */
            sw_parse_value(text, sw_type_of(SW_DOUBLE), SW_ALLOW_LOSS, &real, 0);
        out->real_delta *= bound->preceding ? -1 : 1;
        return true;
    }
    sw_range_offset exact = sw_range_offset_of(number, key.scale, bound->preceding);
    set_delta(out, exact, key, is_end);
    /* Spark casts the offset to the key's type, which may take in rows that lie outside it. */
    sw_big rest, cast = key.id == SW_DECIMAL ? sw_big_divide_rounded(exact.amount, exact.unit)
                                             : sw_big_divide(exact.amount, exact.unit, &rest);
    return number.exponent + key.scale >= 0 || sw_big_compare(cast, sw_big_of(out->delta)) == 0 ||
           sw_sql_fail(b->sql, bound->offset->place,
                       "this offset is finer than the key's type %s, and Spark would round it to "
                       "another frame; write it with the key's places, or CAST the key to a finer "
                       "type",
                       sw_type_name(key).text);
}

void *sw_fail_range_offset(sw_binder *b, const sw_ast_bound *bound, sw_type key, sw_type offset)
{
    return sw_sql_fail(b->sql, bound->offset->place,
                       "RANGE cannot measure a key of type %s by %s; use a number for numbers, an "
                       "INTERVAL for dates and timestamps, or ROWS",
                       sw_type_name(key).text, sw_type_name(offset).text);
}

static bool bind_range_offset(sw_binder *b, const sw_ast_bound *bound, sw_type key, bool is_end,
                              sw_frame_bound *out)
{
    sw_expr *offset = sw_bind_constant(b, bound->offset, "a frame's offset");
    if (!offset)
        return false;
    sw_type by = offset->type;
    if (key.id == SW_NULL) /* Every row is a peer of every other, whatever the offset. */
        return true;
    if (sw_is_numeric(by) && (sw_is_numeric(key) || key.id == SW_DATE))
        return bind_numeric_offset(b, bound, offset, key, is_end, out);
    int64_t sign = bound->preceding ? -1 : 1, length = offset->value.integer;
    if (by.id == SW_MONTHS && sw_is_datetime(key)) {
        out->months = sign * length;
        return true;
    }
    if (!sw_is_interval(by) || (by.id != key.id && !sw_is_datetime(key)))
        return sw_fail_range_offset(b, bound, key, by);
    if (sw_zone_changes(sw_zone_of(key))) { /* Whole days are the calendar's, as in a sum. */
        out->days = sign * (length / SW_MICROS_PER_DAY);
        length %= SW_MICROS_PER_DAY;
    }
    sw_big amount = sw_big_multiply(sw_big_of(length), sign * sw_ticks_per_micro(key));
    sw_big unit = sw_big_of(key.id == SW_DATE ? SW_MICROS_PER_DAY : 1);
    set_delta(out, (sw_range_offset){amount, unit}, key, is_end);
    return true;
}

static bool bind_bound(sw_binder *b, const sw_ast_window *window, bool is_end, sw_window_call *call)
{
    const sw_ast_bound *bound = is_end ? &window->end : &window->start;
    sw_frame_bound *out = is_end ? &call->frame.end : &call->frame.start;
    *out = (sw_frame_bound){.kind = bound->kind};
    if (bound->kind != SW_OFFSET)
        return true;
    SW_ASSERT(bound->offset);
    if (window->unit == SW_RANGE)
        return bind_range_offset(b, bound, call->range_key_type, is_end, out);
    int64_t rows;
    if (!sw_bind_integer(b, bound->offset,
                         window->unit == SW_ROWS ? "a ROWS offset" : "a GROUPS offset", INT64_MIN,
                         &rows))
        return false;
    out->delta = bound->preceding ? -(spill_int128)rows : rows;
    if (sw_magnitude(out->delta) < SW_FAR)
        return true;
    if ((out->delta > 0) == is_end)
        *out = (sw_frame_bound){.kind = SW_UNBOUNDED};
    else
        out->delta = is_end ? -SW_FAR : SW_FAR;
    return true;
}

bool sw_bind_frame(sw_binder *b, const sw_ast_window *window, sw_window_call *call)
{
    call->frame =
        (sw_frame){.unit = window->has_frame                              ? window->unit
                           : call->function->traits & SW_DEFAULTS_TO_ROWS ? SW_ROWS
                                                                          : SW_RANGE,
                   .end.kind = SW_CURRENT_ROW,
                   .exclusion = window->has_frame ? window->exclusion : SW_EXCLUDE_NOTHING};
    for (size_t is_end = 0; window->has_frame && is_end < 2; is_end++) {
        const sw_ast *offset = is_end ? window->end.offset : window->start.offset;
        bool varies = false;
        if (offset && !sw_offset_varies(b, offset, &varies))
            return false;
        if (varies)
            return sw_bind_varying_frame(b, window, call);
    }
    if (window->has_frame &&
        !(bind_bound(b, window, false, call) && bind_bound(b, window, true, call)))
        return false;
    if (sw_frame_varies(&call->frame))
        return sw_bind_varying_frame(b, window, call);
    if (call->frame.unit == SW_RANGE && !call->order_keys) /* All rows are peers. */
        call->frame = (sw_frame){SW_RANGE, .exclusion = call->frame.exclusion};
    return true;
}

bool sw_bind_window(sw_binder *b, const sw_ast_window *over, sw_window_call *call)
{
    sw_ast_window window = *over;
    if (!inherit(b, &window))
        return false;
    if (call->function->method == SW_RANKING || call->function->method == SW_SHIFTED)
        window.has_frame = false;
    if (measures_keys(&window) && window.order_by.count != 1)
        return sw_sql_fail(
            b->sql, window.place,
            "RANGE with an offset needs exactly one ORDER BY key; add one, or use ROWS");

    size_t count = 0;
    sw_sort_key *keys =
        sw_sql_array(b->sql, window.partition_by.count + window.order_by.count, sizeof *keys);
    if (!keys || !bind_keys(b, &window.partition_by, false, keys, &count, &call->range_key_type))
        return false;
    call->keys = keys;
    call->partition_keys = count;
    /* A half-life is measured on it too. */
    bool needs_first_key = measures_keys(&window) || call->function->choose == sw_choose_ewma;
    if (!bind_keys(b, &window.order_by, needs_first_key, keys, &count, &call->range_key_type))
        return false;
    call->order_keys = count - call->partition_keys;

    return sw_bind_frame(b, &window, call);
}
