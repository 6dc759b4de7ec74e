/* Aggregates over frames that jump about. A frame is a few values at each end, and between them
 * some nodes of a tree of states. */
#include "paged/method.h"
#include "paged/tree.h"

typedef struct {
    sw_paged_source base;
    sw_paged nodes; /* Each is a state, and then the number of the string that it holds. */
    int64_t leaves; /* That have their nodes. */
} totaller;

typedef struct {
    sw_state state;
    int64_t held; /* -1 for none. */
} summary;

static size_t node_bytes(const totaller *t)
{
    return t->base.call->aggregate->state_bytes + sizeof(int64_t);
}

static spill_string string_in(const summary *s)
{
    spill_string string;
    memcpy(&string, &s->state, sizeof string);
    return string;
}

static bool is_same_string(spill_string a, spill_string b)
{
    return a.head == b.head && a.tail == b.tail;
}

/* A state may keep one of the strings, so they must outlast the buffer. */
static sw_text read_values(totaller *t, sw_extent numbers)
{
    sw_paged_source *self = &t->base;
    sw_text items = sw_read_values(&self->values, numbers, &self->buffer);
    if (!self->call->aggregate->holds_string)
        return items;
    const char *copy =
        sw_arena_text(&self->strings, items.at, sw_text_length(items), &self->pool.error);
    return sw_pool_check(&self->pool, copy ? SPILL_OK : SPILL_NO_MEMORY)
               ? (sw_text){copy, copy + sw_text_length(items)}
               : (sw_text){0};
}

/* A few at a time, since each may be long. */
static void add_values(totaller *t, summary *s, sw_extent numbers)
{
    const sw_aggregate *aggregate = t->base.call->aggregate;
    spill_int128 slots[SW_LEAF];
    spill_vector values = {.kind = sw_type_kind(t->base.call->argument_type), .wides = slots};
    for (; numbers.start < numbers.end; numbers.start += SW_LEAF) {
        size_t count = 0;
        sw_text items = read_values(
            t, (sw_extent){numbers.start, sw_least(numbers.start + SW_LEAF, numbers.end)});
        for (sw_text item; sw_take_item(&items, &item); count++) {
            sw_value value;
            sw_unpack_paged(&t->base, item, &value);
            sw_store_value(&values, count, &value);
        }
        if (t->base.pool.status != SPILL_OK)
            return;
        aggregate->fold(aggregate, &s->state, &values, count);
        for (size_t i = 0; aggregate->holds_string && i < count; i++)
            if (is_same_string(values.strings[i], string_in(s)))
                s->held = numbers.start + (int64_t)i;
    }
}

static void add_node(totaller *t, summary *s, int64_t node)
{
    const sw_aggregate *aggregate = t->base.call->aggregate;
    summary later;
    uint64_t offset = (uint64_t)node * node_bytes(t);
    sw_paged_read(&t->nodes, offset, &later.state, aggregate->state_bytes);
    if (aggregate->holds_string) {
        sw_value value = {.wide = 0};
        sw_paged_read(&t->nodes, offset + aggregate->state_bytes, &later.held, sizeof later.held);
        if (later.held >= 0)
            sw_unpack_paged(&t->base, read_values(t, (sw_extent){later.held, later.held + 1}),
                            &value);
        memcpy(&later.state, &value.string, sizeof value.string);
    }
    if (t->base.pool.status != SPILL_OK)
        return;
    aggregate->combine(&s->state, &later.state);
    if (aggregate->holds_string && later.held >= 0 &&
        is_same_string(string_in(s), string_in(&later)))
        s->held = later.held;
}

/* A node that begins among forgotten values is never used, and stays empty. */
static void grow_tree(totaller *t, int64_t leaves)
{
    for (; t->leaves < leaves && t->base.pool.status == SPILL_OK; t->leaves++) {
        for (unsigned height = 0; height <= sw_height_at(t->leaves + 1); height++) {
            int64_t width = INT64_C(1) << height, first = t->leaves + 1 - width;
            summary s = {.held = -1};
            if (first * SW_LEAF >= t->base.values.floor && !height) {
                add_values(t, &s, (sw_extent){first * SW_LEAF, (first + 1) * SW_LEAF});
            } else if (first * SW_LEAF >= t->base.values.floor) {
                add_node(t, &s, sw_node_at(first, height - 1));
                add_node(t, &s, sw_node_at(first + width / 2, height - 1));
            }
            sw_paged_append(&t->nodes, &s.state, t->base.call->aggregate->state_bytes);
            sw_paged_append(&t->nodes, &s.held, sizeof s.held);
        }
        sw_tidy_strings(&t->base);
    }
}

static void add_piece(totaller *t, summary *s, sw_extent numbers)
{
    int64_t leaf = (numbers.start + SW_LEAF - 1) / SW_LEAF, end = numbers.end / SW_LEAF;
    if (leaf >= end) {
        add_values(t, s, numbers);
        return;
    }
    add_values(t, s, (sw_extent){numbers.start, leaf * SW_LEAF});
    for (unsigned height; leaf < end; leaf += INT64_C(1) << height)
        add_node(t, s, sw_node_at(leaf, height = sw_tallest_from(leaf, end)));
    add_values(t, s, (sw_extent){end * SW_LEAF, numbers.end});
}

static void solve(sw_paged_source *self, const sw_paged_frame *frame, sw_value *out)
{
    const sw_window_call *call = self->call;
    out->is_null = false;
    if (call->function == &sw_count_rows) {
        for (size_t i = 0; i < frame->count; i++)
            out->integer += frame->rows[i].end - frame->rows[i].start;
        return;
    }
    totaller *t = (totaller *)self;
    summary s = {.held = -1};
    grow_tree(t, frame->numbers[frame->count - 1].end / SW_LEAF);
    for (size_t i = 0; i < frame->count; i++)
        add_piece(t, &s, frame->numbers[i]);
    sw_finishing how = sw_finishing_of(call);
    uint8_t is_null = 0;
    spill_vector result = {.kind = sw_type_kind(call->type), .values = out, .nulls = &is_null};
    if (self->pool.status == SPILL_OK && !call->aggregate->finish(&s.state, 1, &how, &result))
        sw_pool_check(&self->pool, sw_fail_aggregate(call->sql, call->type, &self->pool.error));
    out->is_null = is_null;
}

static void forget(sw_paged_source *self)
{
    totaller *t = (totaller *)self;
    if (self->call->function != &sw_count_rows)
        sw_paged_forget(&t->nodes,
                        (uint64_t)sw_nodes_within(self->values.floor / SW_LEAF) * node_bytes(t));
}

static bool open(sw_paged_source *self)
{
    return sw_paged_open(&((totaller *)self)->nodes, &self->pool);
}

static void close(sw_paged_source *self)
{
    sw_paged_close(&((totaller *)self)->nodes);
}

static const sw_paged_method method = {
    .size = sizeof(totaller), .open = open, .close = close, .solve = solve, .forget = forget};
SW_PAGED_KIND(sw_totalling, method, "a tree of states in pages", "holds each partition, may spill");
