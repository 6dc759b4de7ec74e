/* Lists, modes and offsets from a column, as the derivations of paged/frames.h. Each row's frame
 * becomes positions first. */
#include "expr/function.h"
#include "holistic/holistic.h"
#include "optimize/lowering.h"

/* The slots of the positions that bound a frame. No later row's frame starts before `floor`. */
typedef struct {
    size_t floor, bounds[SW_MOST_BOUNDS];
} placed_frame;

static const sw_frame whole_partition = {.unit = SW_ROWS};

static sw_expr *edge(sw_lowering *l, const sw_window_call *call, const sw_frame *frame, bool is_end)
{
    return sw_lowered_column(l, sw_edge_of(l, call, frame, is_end));
}

static sw_expr *of_two(sw_lowering *l, const char *function, sw_expr *a, sw_expr *b)
{
    return sw_call_named(l->builder, function, (sw_expr *[]){a, b}, 2);
}

static sw_expr *derive(sw_lowering *l, sw_derivation_id id, const sw_window_call *call,
                       const placed_frame *frame)
{
    size_t inputs[2 + SW_MOST_BOUNDS + 2] = {call->argument, frame->floor}, count = 2;
    for (size_t i = 0; i < sw_bound_count(call); i++)
        inputs[count++] = frame->bounds[i];
    if (call->offset_column != SW_NONE)
        inputs[count++] = call->offset_column;
    if (call->mask != SW_NONE)
        inputs[count++] = call->mask;
    return sw_lowered_column(
        l, sw_lower_derivation(l, id, call, inputs, count, 1, call->type, call->type));
}

/* A row whose key is NULL has its peers as that bound. */
static sw_expr *search_for_bound(sw_lowering *l, const sw_window_call *call, bool is_end)
{
    sw_window_call search =
        sw_auxiliary(call, is_end ? &sw_frame_end : &sw_frame_start, &whole_partition);
    search.argument = call->measure;
    search.offset_column = call->origins[is_end];
    search.variant = call->frame.unit == SW_RANGE && call->keys[call->partition_keys].descending
                         ? SW_DESCENDING
                         : 0;
    if (call->frame.unit == SW_GROUPS) {
        search.argument = sw_lower_call(
            l, sw_auxiliary(call, sw_window_function_named("dense_rank"), &sw_peers), SW_NONE);
        search.offset_column = sw_lower_expr(
            l,
            sw_expr_arithmetic(l->builder, SW_ADD, sw_lowered_column(l, search.argument),
                               sw_lowered_column(l, search.offset_column)),
            SW_NONE);
    }
    size_t start = sw_edge_of(l, call, &sw_rows_so_far, false);
    placed_frame partition = {start, {start, sw_edge_of(l, call, &whole_partition, true)}};
    return of_two(l, "coalesce", derive(l, SW_DERIVE_BOUND, &search, &partition),
                  edge(l, call, &sw_peers, is_end));
}

static sw_expr *varying_bound(sw_lowering *l, const sw_window_call *call, bool is_end)
{
    sw_frame_bound_kind kind = is_end ? call->frame.end.kind : call->frame.start.kind;
    bool counts_rows = call->frame.unit == SW_ROWS;
    if (kind != SW_OFFSET)
        return edge(l, call,
                    kind == SW_CURRENT_ROW ? (counts_rows ? &sw_own_row : &sw_peers)
                    : is_end               ? &whole_partition
                                           : &sw_rows_so_far,
                    is_end);
    if (!counts_rows)
        return search_for_bound(l, call, is_end);
    sw_expr *moved = sw_expr_arithmetic(l->builder, SW_ADD, edge(l, call, &sw_own_row, is_end),
                                        sw_lowered_column(l, call->origins[is_end]));
    return of_two(l, "least", of_two(l, "greatest", moved, edge(l, call, &sw_rows_so_far, false)),
                  edge(l, call, &whole_partition, true));
}

static placed_frame place_frame(sw_lowering *l, const sw_window_call *call)
{
    placed_frame frame = {0};
    bool varies = sw_frame_varies(&call->frame);
    for (size_t i = 0; i < sw_bound_count(call); i++)
        frame.bounds[i] = varies && i < SW_PLAIN_BOUNDS
                              ? sw_lower_expr(l, varying_bound(l, call, i), SW_NONE)
                              : sw_bound_of(l, call, i);
    frame.floor = call->frame.start.varies || call->function->method == SW_MODE
                      ? sw_edge_of(l, call, &sw_rows_so_far, false)
                      : frame.bounds[SW_START];
    return frame;
}

/* lag and lead take a row counted back from the end of the rows before, or on from the start of
 * those after. */
static sw_expr *lower_shift(sw_lowering *l, sw_window_call call)
{
    sw_builder *b = l->builder;
    sw_expr *offset = sw_lowered_column(l, call.offset_column),
            *zero = sw_expr_integer(b, SW_BIGINT, 0);
    sw_expr *looks_back = sw_expr_compare(b, SW_LESS, offset, zero),
            *own = edge(l, &call, &sw_own_row, false);
    placed_frame frame = {.floor = sw_edge_of(l, &call, &sw_rows_so_far, false)};
    sw_expr *first = sw_lowered_column(l, frame.floor),
            *last = edge(l, &call, &whole_partition, true),
            *after = edge(l, &call, &sw_own_row, true);
    sw_expr *looks_ahead = sw_expr_compare(b, SW_GREATER, offset, zero);
    frame.bounds[SW_START] = sw_lower_expr(
        l, sw_expr_case(b, (sw_expr *[]){looks_back, first, looks_ahead, after, own}, 5), SW_NONE);
    frame.bounds[SW_END] = sw_lower_expr(
        l, sw_expr_case(b, (sw_expr *[]){looks_back, own, looks_ahead, last, after}, 5), SW_NONE);
    call.offset_column = sw_lower_expr(
        l,
        sw_expr_if(b, looks_ahead,
                   sw_expr_arithmetic(b, SW_SUBTRACT, offset, sw_expr_integer(b, SW_BIGINT, 1)),
                   offset),
        SW_NONE);
    sw_expr *found = derive(l, SW_DERIVE_PICK, &call, &frame),
            *target = sw_expr_arithmetic(b, SW_ADD, own, offset);
    sw_expr *misses[] = {sw_expr_compare(b, SW_LESS, target, first),
                         sw_expr_compare(b, SW_GREATER | SW_EQUAL, target, last),
                         sw_expr_only_if(b, sw_expr_compare(b, SW_LESS | SW_GREATER, offset, zero),
                                         sw_expr_is_null(b, found))};
    sw_expr *fallback = call.default_column == SW_NONE
                            ? sw_expr_constant(b, call.type, call.default_value)
                            : sw_lowered_column(l, call.default_column);
    return sw_expr_if(b, sw_expr_logic(b, SW_EXPR_OR, misses, 2 + call.ignores_nulls), fallback,
                      found);
}

sw_expr *sw_lower_paged(sw_lowering *l, const sw_window_call *given)
{
    sw_builder *b = l->builder;
    sw_window_call call = *given;
    sw_window_method method = call.function->method;
    if (method == SW_SHIFTED)
        return lower_shift(l, call);
    placed_frame frame = place_frame(l, &call);
    if (method < SW_FRAME_SIZE && call.offset_column == SW_NONE)
        call.offset_column = sw_lower_expr(
            l, sw_expr_integer(b, SW_BIGINT, method == SW_FRAME_LAST ? -1 : call.offset), SW_NONE);
    if (method == SW_LISTED && call.variant & SW_FOR_FIRST_ROW)
        call.mask = sw_lower_expr(l,
                                  sw_expr_compare(b, SW_EQUAL, edge(l, &call, &sw_own_row, false),
                                                  sw_lowered_column(l, frame.floor)),
                                  SW_NONE);
    if (method == SW_FRAME_SIZE)
        call.argument = sw_lower_expr(l, sw_expr_null(b, call.type), SW_NONE);
    return derive(l,
                  method == SW_LISTED      ? SW_DERIVE_LIST
                  : method == SW_MODE      ? SW_DERIVE_MODE
                  : method < SW_FRAME_SIZE ? SW_DERIVE_PICK
                                           : SW_DERIVE_TOTAL,
                  &call, &frame);
}
