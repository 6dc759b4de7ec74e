#include "distribute/edge.h"

void sw_edge_clear(sw_edge *edge)
{
    while (edge->count)
        spill_block_release(edge->near[--edge->count]);
    for (size_t i = 0; edge->states && i < edge->spec->call_count; i++)
        spill_buffer_release(edge->states[i]);
    spill_free(edge->near);
    spill_free(edge->states);
    *edge = (sw_edge){.spec = edge->spec, .side = edge->side};
}

static bool differ(const sw_edge *edge, size_t keys, const spill_block *a, size_t i,
                   const spill_block *b, size_t j)
{
    return sw_compare_rows(edge->spec->keys, keys, a->vectors, i, b->vectors, j) != 0;
}

static bool is_own_partition(const sw_edge *edge, const spill_block *block, size_t row)
{
    return edge->count && !differ(edge, edge->spec->partition_keys, *edge->near, 0, block, row);
}

bool sw_edges_share_partition(const sw_edge *a, const sw_edge *b)
{
    return b->count && is_own_partition(a, *b->near, 0);
}

/* Whether a group of peers ends between two neighbours. It is not known unless a call needs it. */
static bool ends_group(const sw_edge *edge, const spill_block *a, size_t i, const spill_block *b,
                       size_t j)
{
    return edge->spec->counts_peer_groups && differ(edge, edge->spec->key_count, a, i, b, j);
}

static sw_state state_of(const sw_edge *edge, size_t call)
{
    const spill_buffer *kept = edge->states ? edge->states[call] : NULL;
    const sw_aggregate *aggregate = edge->spec->calls[call].aggregate;
    sw_state state = kept ? sw_state_restore(aggregate, kept->data) : (sw_state){0};
    if (kept && aggregate->adopt)
        aggregate->adopt(aggregate, &state);
    return state;
}

sw_outside sw_outside_of_edge(const sw_edge *edge, size_t call)
{
    return (sw_outside){edge->far.rows, edge->far.peer_groups, state_of(edge, call)};
}

static spill_status make_states(sw_edge *edge, spill_error *err)
{
    if (!edge->states)
        edge->states =
            spill_zalloc(edge->spec->budget, edge->spec->call_count * sizeof(spill_buffer *), err);
    return edge->states ? SPILL_OK : SPILL_NO_MEMORY;
}

/* Adds to the far rows either some rows, or the far rows of another edge. */
static spill_status add_far(sw_edge *edge, spill_segment rows, const sw_edge *other,
                            spill_error *err)
{
    if (!(other ? other->far.rows : (int64_t)rows.rows))
        return SPILL_OK;
    SPILL_TRY(make_states(edge, err));
    for (size_t i = 0; i < edge->spec->call_count; i++) {
        const sw_window_call *call = &edge->spec->calls[i];
        if (call->function->method != SW_AGGREGATED || !sw_is_unbounded(call, edge->side))
            continue;
        sw_state state = state_of(edge, i);
        if (other) {
            sw_state later = state_of(other, i);
            call->aggregate->combine(&state, &later);
        } else {
            spill_vector values =
                spill_vector_view(&rows.block->vectors[call->argument], rows.from);
            call->aggregate->fold(call->aggregate, &state, &values, rows.rows);
        }
        spill_buffer *kept = sw_state_keep(edge->spec->budget, call->aggregate, &state, err);
        if (!kept)
            return SPILL_NO_MEMORY;
        spill_buffer_release(edge->states[i]);
        edge->states[i] = kept;
    }
    edge->far.rows += other ? other->far.rows : (int64_t)rows.rows;
    edge->far.peer_groups += other ? other->far.peer_groups : 0;
    return SPILL_OK;
}

/* Takes over the block, which is NULL after a failure. */
static spill_status add_near(sw_edge *edge, spill_block *block, spill_error *err)
{
    spill_status status = block ? spill_reserve(edge->spec->budget, &edge->near, &edge->capacity,
                                                edge->count + 1, sizeof(spill_block *), err)
                                : SPILL_NO_MEMORY;
    if (status != SPILL_OK) {
        spill_block_release(block);
        return status;
    }
    edge->near[edge->count++] = block;
    edge->rows += block->rows;
    edge->bytes += spill_block_bytes(block);
    return SPILL_OK;
}

/* Whether a group ends before the row, which is to follow the near rows. */
static bool begins_group(const sw_edge *edge, const spill_block *block, size_t row, size_t from)
{
    if (row > from)
        return ends_group(edge, block, row - 1, block, row);
    const spill_block *last = edge->count ? edge->near[edge->count - 1] : NULL;
    return last && ends_group(edge, last, last->rows - 1, block, row);
}

/* How far the frames of other tasks' rows can reach, given the outermost row of this edge. */
typedef struct {
    const sw_reach *reach;
    bool has_range; /* No offset leads from a key to NULL. */
    spill_int128 target;
} limit;

static limit limit_from(const sw_edge *edge, const spill_block *block, size_t row)
{
    const sw_reach *reach = &edge->spec->reaches[edge->side];
    const spill_vector *keys = reach->range_call ? &block->vectors[reach->range.key.column] : NULL;
    bool has_range = keys && !spill_is_null(keys, row);
    return (limit){reach, has_range, has_range ? sw_range_target(&reach->range, keys, row) : 0};
}

/* `rows` and `groups` lie between the row and the other tasks'. */
static bool is_reached(const limit *l, const spill_block *block, size_t row, size_t rows,
                       int64_t groups)
{
    const sw_range *range = &l->reach->range;
    return (int64_t)rows < l->reach->rows || groups < l->reach->peer_groups ||
           (l->has_range && (sw_range_ordinal(range, &block->vectors[range->key.column], row) <
                             l->target) == range->is_end);
}

/* Makes the first rows of the first block far. */
static spill_status give_up_rows(sw_edge *edge, size_t rows, spill_error *err)
{
    spill_block *block = *edge->near, *rest = NULL;
    SPILL_TRY(add_far(edge, (spill_segment){block, 0, rows}, NULL, err));
    if (rows < block->rows &&
        !(rest = spill_block_slice(edge->spec->budget, block, rows, block->rows - rows, err)))
        return SPILL_NO_MEMORY;
    edge->rows -= rows;
    edge->bytes = edge->bytes - spill_block_bytes(block) + (rest ? spill_block_bytes(rest) : 0);
    spill_block_release(block);
    if (!(*edge->near = rest))
        memmove(edge->near, edge->near + 1, --edge->count * sizeof(spill_block *));
    return SPILL_OK;
}

/* For an edge before: gives up the rows that are out of reach, or that there is no room for. */
static spill_status trim(sw_edge *edge, spill_error *err)
{
    const spill_block *last = edge->near[edge->count - 1];
    limit l = limit_from(edge, last, last->rows - 1);
    for (bool goes_on = true; goes_on;) {
        const spill_block *block = *edge->near;
        bool lacks_room =
            edge->count > 1 && edge->bytes - spill_block_bytes(block) > edge->spec->most_bytes;
        size_t row = edge->spec->needs_order ? 0 : spill_min(block->rows, edge->rows - 1);
        for (; row < block->rows && row + 1 < edge->rows; row++) {
            size_t later_rows = edge->rows - row - 1;
            bool is_needed = is_reached(&l, block, row, later_rows, edge->peer_groups);
            if (is_needed && !lacks_room && later_rows < edge->spec->most_rows)
                break;
            edge->far.is_reached = is_needed;
            bool ends = row + 1 < block->rows ? ends_group(edge, block, row, block, row + 1)
                                              : ends_group(edge, block, row, edge->near[1], 0);
            edge->peer_groups -= ends;
            edge->far.peer_groups += ends;
        }
        goes_on = row == block->rows;
        if (row)
            SPILL_TRY(give_up_rows(edge, row, err));
    }
    return SPILL_OK;
}

static spill_status add_before(sw_edge *edge, const spill_block *block, spill_error *err)
{
    size_t last = block->rows - 1, from = 0;
    if (!is_own_partition(edge, block, last))
        sw_edge_clear(edge);
    for (size_t high = last; from < high;) { /* The first row of the last partition. */
        size_t middle = (from + high) / 2;
        if (differ(edge, edge->spec->partition_keys, block, middle, block, last))
            from = middle + 1;
        else
            high = middle;
    }
    for (size_t row = from; edge->spec->counts_peer_groups && row <= last; row++)
        edge->peer_groups += begins_group(edge, block, row, from);
    SPILL_TRY(add_near(
        edge, spill_block_slice(edge->spec->budget, block, from, block->rows - from, err), err));
    return trim(edge, err);
}

static spill_status add_after(sw_edge *edge, const spill_block *block, spill_error *err)
{
    const sw_edge_spec *spec = edge->spec;
    if (edge->count && !is_own_partition(edge, block, 0))
        return SPILL_OK;
    size_t end = sw_end_of_run(spec->keys, spec->partition_keys, block->vectors, 0, block->rows);
    limit l = limit_from(edge, edge->count ? *edge->near : block, 0);
    size_t row = 0;
    for (; row < end && !edge->far.rows; row++) {
        size_t earlier_rows = edge->rows + row;
        int64_t groups = edge->peer_groups + begins_group(edge, block, row, 0);
        if (earlier_rows && !is_reached(&l, block, row, earlier_rows, groups))
            break;
        if ((edge->far.is_reached |=
             earlier_rows >= spec->most_rows || edge->bytes > spec->most_bytes))
            break;
        edge->peer_groups = groups;
    }
    if (row)
        SPILL_TRY(add_near(edge, spill_block_slice(spec->budget, block, 0, row, err), err));
    return add_far(edge, (spill_segment){(spill_block *)block, row, end - row}, NULL, err);
}

spill_status sw_edge_add(sw_edge *edge, const spill_block *rows, spill_error *err)
{
    SW_ASSERT(rows->rows);
    return (edge->side == SW_BEFORE ? add_before : add_after)(edge, rows, err);
}

/* Whether a row's partition lies further towards the edge's end of the range than another's. */
static bool lies_beyond(const sw_edge *edge, const spill_block *a, size_t i, const spill_block *b,
                        size_t j)
{
    int order =
        sw_compare_rows(edge->spec->keys, edge->spec->partition_keys, a->vectors, i, b->vectors, j);
    return edge->side == SW_BEFORE ? order > 0 : order < 0;
}

spill_status sw_edge_add_unsorted(sw_edge *edge, const spill_block *rows, spill_error *err)
{
    const sw_edge_spec *spec = edge->spec;
    SW_ASSERT(!spec->needs_order);
    if (!spec->partition_keys)
        return sw_edge_add(edge, rows, err);
    size_t outermost = 0;
    for (size_t row = 1; row < rows->rows; row++)
        outermost = lies_beyond(edge, rows, row, rows, outermost) ? row : outermost;
    if (edge->count && lies_beyond(edge, *edge->near, 0, rows, outermost))
        return SPILL_OK;
    if (!is_own_partition(edge, rows, outermost))
        sw_edge_clear(edge);
    uint8_t *is_other = spill_alloc(spec->budget, rows->rows, err);
    if (!is_other)
        return SPILL_NO_MEMORY;
    for (size_t row = 0; row < rows->rows; row++)
        is_other[row] = differ(edge, spec->partition_keys, rows, row, rows, outermost);
    spill_block *own = NULL;
    spill_status status = spill_block_without(spec->budget, rows, is_other, &own, err);
    if (status == SPILL_OK)
        status = sw_edge_add(edge, own, err);
    spill_block_release(own);
    spill_free(is_other);
    return status;
}

/* No frame reaches over another edge's far rows, and no group of peers lies in two ranges. */
static spill_status give_up_all(sw_edge *edge, spill_error *err)
{
    edge->far.peer_groups += edge->peer_groups + (edge->count > 0);
    edge->peer_groups = 0;
    while (edge->count)
        SPILL_TRY(give_up_rows(edge, (*edge->near)->rows, err));
    return SPILL_OK;
}

spill_status sw_edge_append(sw_edge *edge, const sw_edge *later, spill_error *err)
{
    bool is_before = edge->side == SW_BEFORE,
         is_other = edge->count && !sw_edges_share_partition(edge, later);
    if (!later->count || (is_other && !is_before))
        return SPILL_OK;
    if (is_other)
        sw_edge_clear(edge);
    size_t block = 0;
    if (is_before && later->far.rows) {
        SPILL_TRY(give_up_all(edge, err));
        SPILL_TRY(add_far(edge, (spill_segment){0}, later, err));
        edge->far.is_reached = later->far.is_reached;
        edge->peer_groups = later->peer_groups;
        for (; block < later->count; block++)
            SPILL_TRY(add_near(edge, spill_block_retain(later->near[block]), err));
    }
    for (; block < later->count; block++)
        SPILL_TRY(sw_edge_add(edge, later->near[block], err));
    if (is_before)
        return SPILL_OK;
    edge->far.is_reached |= !edge->far.rows && later->far.is_reached;
    return add_far(edge, (spill_segment){0}, later, err);
}

const char *sw_edge_failing_call(const sw_edge *edge)
{
    const sw_reach *reach = &edge->spec->reaches[edge->side];
    if (!edge->far.is_reached)
        return NULL;
    if (reach->rows_call &&
        (reach->rows > (int64_t)edge->rows || !(reach->range_call || reach->peer_groups_call)))
        return reach->rows_call;
    return reach->peer_groups > edge->peer_groups || !reach->range_call ? reach->peer_groups_call
                                                                        : reach->range_call;
}

typedef struct {
    int64_t blocks, peer_groups, far_rows, far_peer_groups, is_reached;
} edge_header;

void sw_put_edge(sw_packer *p, spill_codec *codec, const sw_edge *edge)
{
    edge_header header = {(int64_t)edge->count, edge->peer_groups, edge->far.rows,
                          edge->far.peer_groups, edge->far.is_reached};
    sw_put_data(p, &header, sizeof header);
    for (size_t i = 0; i < edge->count; i++)
        sw_put_block(p, codec, edge->near[i]);
    for (size_t i = 0; edge->far.rows && i < edge->spec->call_count; i++) {
        uint64_t size = edge->states[i] ? edge->states[i]->size : 0;
        sw_put_data(p, &size, sizeof size);
        if (size)
            sw_put_data(p, edge->states[i]->data, size);
    }
}

spill_status sw_take_edge(sw_text *body, spill_codec *codec, sw_edge *edge, spill_error *err)
{
    SW_ASSERT(!edge->count);
    spill_budget *budget = edge->spec->budget;
    edge_header header;
    sw_take_data(body, &header, sizeof header);
    edge->peer_groups = header.peer_groups;
    edge->far.rows = header.far_rows;
    edge->far.peer_groups = header.far_peer_groups;
    edge->far.is_reached = header.is_reached;
    for (int64_t i = 0; i < header.blocks; i++) {
        spill_block *block;
        SPILL_TRY(sw_take_block(budget, codec, body, &block, &(uint64_t){0}, err));
        SPILL_TRY(add_near(edge, block, err));
    }
    for (size_t i = 0; edge->far.rows && i < edge->spec->call_count; i++) {
        SPILL_TRY(make_states(edge, err));
        uint64_t size;
        sw_take_data(body, &size, sizeof size);
        if (size && !(edge->states[i] = spill_buffer_create(budget, size, err)))
            return SPILL_NO_MEMORY;
        if (size)
            sw_take_data(body, edge->states[i]->data, size);
    }
    return SPILL_OK;
}
