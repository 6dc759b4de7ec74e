/* collect_list and collect_set, in time that follows their results. A list is a range of the stored
 * values.
 *
 * For a set, each value notes the number of its previous occurrence. It is the first of its kind in
 * a range if that lies before the range, and a tree of the least of those numbers leads to just
 * such values. Where frames start with the partition, repeats are simply not stored. */
#include "column/item_set.h"
#include "paged/method.h"
#include "paged/tree.h"
#include "paged/value_table.h"

typedef struct {
    sw_paged_source base;
    bool is_set, drops_repeats;
    sw_value_table table;
    int64_t partition_row,
        partition_number;     /* Where the last value's partition starts, if repeats are dropped. */
    sw_paged previous, least; /* A word for each value, and for each node. */
    int64_t least_in_leaf;
} lister;

static void note_previous(lister *l, int64_t number, int64_t previous)
{
    sw_append_word(&l->previous, previous);
    l->least_in_leaf = number % SW_LEAF ? sw_least(l->least_in_leaf, previous) : previous;
    if ((number + 1) % SW_LEAF)
        return;
    int64_t leaves = (number + 1) / SW_LEAF, least = l->least_in_leaf;
    sw_append_word(&l->least, least);
    for (unsigned height = 1; height <= sw_height_at(leaves); height++) {
        int64_t first = leaves - (INT64_C(1) << height);
        least = first * SW_LEAF < l->base.values.floor
                    ? -1
                    : sw_least(least, sw_word_at(&l->least, sw_node_at(first, height - 1)));
        sw_append_word(&l->least, least);
    }
}

static bool admit(sw_paged_source *self, sw_text item, int64_t floor)
{
    lister *l = (lister *)self;
    int64_t number = self->values.count;
    if (!l->is_set)
        return true;
    if (l->drops_repeats && floor != l->partition_row) {
        l->partition_row = floor;
        l->partition_number = number;
    }
    sw_value_entry *entry =
        sw_find_value(&l->table, item, l->drops_repeats ? l->partition_number : self->values.floor);
    int64_t previous = entry->number;
    if (l->drops_repeats && previous >= 0)
        return false;
    entry->number = number;
    if (!l->drops_repeats)
        note_previous(l, number, previous);
    return true;
}

/* The search of one piece of a frame. */
typedef struct {
    lister *owner;
    int64_t start;
} piece_search;

static void scan(const piece_search *s, sw_extent numbers)
{
    sw_paged_source *self = &s->owner->base;
    for (int64_t number = numbers.start; number < numbers.end && self->pool.status == SPILL_OK;
         number++) {
        if (sw_word_at(&s->owner->previous, number) >= s->start)
            continue;
        sw_put_values(&self->values, (sw_extent){number, number + 1}, &self->buffer);
    }
}

static void descend(const piece_search *s, int64_t leaf, unsigned height)
{
    if (sw_word_at(&s->owner->least, sw_node_at(leaf, height)) >= s->start ||
        s->owner->base.pool.status != SPILL_OK)
        return;
    if (!height) {
        scan(s, (sw_extent){leaf * SW_LEAF, (leaf + 1) * SW_LEAF});
        return;
    }
    descend(s, leaf, height - 1);
    descend(s, leaf + (INT64_C(1) << (height - 1)), height - 1);
}

static void put_firsts(lister *l, sw_extent numbers)
{
    piece_search s = {.owner = l, .start = numbers.start};
    int64_t leaf = (numbers.start + SW_LEAF - 1) / SW_LEAF,
            end = sw_greatest(numbers.end / SW_LEAF, leaf);
    scan(&s, (sw_extent){numbers.start, sw_least(leaf * SW_LEAF, numbers.end)});
    for (unsigned height; leaf < end; leaf += INT64_C(1) << height)
        descend(&s, leaf, height = sw_tallest_from(leaf, end));
    scan(&s, (sw_extent){end * SW_LEAF, numbers.end});
}

/* With EXCLUDE, a value may be the first in several pieces. */
static void drop_repeats(sw_paged_source *self)
{
    sw_text list = sw_packed_from(&self->buffer, 0);
    self->item.bytes.size = 0;
    sw_numbered_item *items =
        (sw_numbered_item *)(void *)sw_packer_room(&self->item, sw_count_items(list) * SW_SET_ROOM);
    if (!sw_pool_check(&self->pool, items ? SPILL_OK : SPILL_NO_MEMORY) || list.at == list.end)
        return;
    self->buffer.bytes.size =
        sw_keep_firsts(list, (sw_text){0}, false, items, self->buffer.bytes.buffer->data);
}

static void solve(sw_paged_source *self, const sw_paged_frame *frame, sw_value *out)
{
    lister *l = (lister *)self;
    self->buffer.bytes.size = 0;
    for (size_t i = 0; i < frame->count; i++)
        if (l->is_set && !l->drops_repeats)
            put_firsts(l, frame->numbers[i]);
        else
            sw_put_values(&self->values, frame->numbers[i], &self->buffer);
    if (l->is_set && frame->count > 1 && self->pool.status == SPILL_OK)
        drop_repeats(self);
    sw_text list = sw_packed_from(&self->buffer, 0);
    if (sw_text_length(list) > SPILL_MAX_STRING)
        sw_pool_check(&self->pool, spill_fail(&self->pool.error, SPILL_BAD_DATA, SW_LIST_TOO_LONG));
    *out = (sw_value){.string = spill_string_make(list.at, sw_text_length(list))};
}

static void forget(sw_paged_source *self)
{
    lister *l = (lister *)self;
    sw_paged_forget(&l->previous, (uint64_t)self->values.floor * sizeof(int64_t));
    sw_paged_forget(&l->least,
                    (uint64_t)sw_nodes_within(self->values.floor / SW_LEAF) * sizeof(int64_t));
}

static bool open(sw_paged_source *self)
{
    lister *l = (lister *)self;
    const sw_frame *frame = &self->call->frame;
    self->buffer.limit = SPILL_MAX_STRING;
    l->is_set = self->call->variant & SW_EACH_ONCE;
    l->drops_repeats = frame->start.kind == SW_UNBOUNDED && !frame->exclusion;
    l->partition_row = -1;
    return !l->is_set ||
           (sw_value_table_open(&l->table, &self->values) &&
            sw_paged_open(&l->previous, &self->pool) && sw_paged_open(&l->least, &self->pool));
}

static void close(sw_paged_source *self)
{
    lister *l = (lister *)self;
    sw_value_table_close(&l->table);
    sw_paged_close(&l->previous);
    sw_paged_close(&l->least);
}

static const sw_paged_method method = {.size = sizeof(lister),
                                       .open = open,
                                       .close = close,
                                       .admit = admit,
                                       .solve = solve,
                                       .forget = forget};
SW_PAGED_KIND(sw_listing_values, method, "a range of paged values",
              "holds the frame, may spill; each list must fit in a row");
