/* Late materialization: windows over a wide table sort only the columns that they read, with each
 * row's position. The results are then sorted by position, and the table is read again beside them.
 *
 *     scan(k, ts, 30 more) ─ window ─ result
 *
 * becomes
 *
 *     scan(k', ts') ─ number ─ window ─ fetch(k, ts, 30 more) ─ result
 *
 * The FETCH takes over the scan's slots, so nothing above it changes. The nodes between get new
 * ones. A table that is costly or impossible to read twice keeps the first plan.
 *
 * Over a union of such tables, the windows read a narrow copy of the union. Their results become a
 * CTE, from which each branch of the original takes its own rows and fetches the rest. */
#include "optimize/add_fetch.h"
#include "optimize/passes.h"
#include "optimize/row_order.h"
#include "optimize/top_n.h"

enum { LEAST_ROWS = 50000 }; /* Fewer are sorted in cache, however wide they are. */

/* What one more sort costs for each row beside its results, as bytes carried through a sort. */
enum { SORT_OVERHEAD = 48 };

/* Decoding a column again costs one part in this many of carrying it through a sort. */
enum { REREADING_PARTS = 2 };

enum { CALLS_COMPARED = 64 }; /* All would be quadratic in a select list of thousands. */

enum { MOST_BRANCHES = 8 }; /* Each reads all the results. */

/* The nodes from a scan or a union up to its last window, and the filters that follow that at once.
 */
typedef struct {
    sw_node *source, *top;
    const sw_node *last_window;
    size_t sorts;
    bool is_top_n;
} chain;

typedef struct {
    sw_query *query;
    size_t *last_reader; /* By slot: one more than the node's index, or 0. */
    bool *is_read_in_chain;
    size_t reader;
} slot_reads;

static void note_reader(void *user, size_t slot)
{
    slot_reads *r = user;
    r->last_reader[slot] = r->reader;
}

static void note_chain_read(void *user, size_t slot)
{
    ((slot_reads *)user)->is_read_in_chain[slot] = true;
}

static bool keeps_each_row(const sw_node *node)
{
    return node->kind == SW_NODE_PROJECT || node->kind == SW_NODE_NUMBER;
}

static sw_row_order order_of(const sw_window_call *call)
{
    return (sw_row_order){.keys = {call->keys, call->partition_keys + call->order_keys},
                          .ties_logical = true};
}

static bool shares_sort(const sw_window_call *a, const sw_window_call *b)
{
    sw_row_order first = order_of(a), second = order_of(b);
    return sw_serves(&first, b) || sw_serves(&second, a);
}

/* About how many sorts the window adds to rows in `*order`, which it leaves as the last. */
static size_t count_sorts(const sw_node *window, sw_row_order *order)
{
    size_t sorts = 0;
    for (size_t i = 0; i < window->made.count; i++) {
        const sw_window_call *call = &window->calls.items[i];
        size_t earlier = 0;
        while (earlier < spill_min(i, CALLS_COMPARED) &&
               !shares_sort(&window->calls.items[earlier], call))
            earlier++;
        if (sw_serves(order, call) || earlier < spill_min(i, CALLS_COMPARED))
            continue;
        *order = order_of(call);
        sorts++;
    }
    return sorts;
}

static chain find_chain(sw_node *source)
{
    chain found = {.source = source};
    sw_row_order order = {.logical = true};
    for (sw_node *node = source->consumer;; node = node->consumer) {
        if (node->kind == SW_NODE_WINDOW) {
            found.is_top_n |= !found.sorts && sw_find_top_n(node, &(sw_top_n_node){0});
            found.sorts += count_sorts(node, &order);
            found.last_window = found.top = node;
        } else if (node->kind == SW_NODE_FILTER) {
            found.top = node;
        } else if (!keeps_each_row(node)) {
            return found;
        }
    }
}

/* Whether the node could have used the order that the window leaves, which a FETCH undoes. */
static bool may_use_order(const sw_node *node, const sw_node *window)
{
    if (node->kind == SW_NODE_RESULT || node->kind == SW_NODE_UNION_ALL ||
        node->kind == SW_NODE_CTE)
        return false;
    if (node->kind != SW_NODE_ORDER_BY && node->kind != SW_NODE_CLUSTER)
        return true;
    sw_keys keys = node->kind == SW_NODE_CLUSTER ? node->order.keys : node->sort.keys;
    for (size_t i = 0; keys.count && i < window->made.count; i++) {
        const sw_window_call *call = &window->calls.items[i];
        if (call->partition_keys + call->order_keys && call->keys->column == keys.items->column)
            return true;
    }
    return false;
}

/* 0 unless all of them can be read again. */
static uint64_t rereadable_rows(const sw_node *source)
{
    if (source->kind == SW_NODE_SCAN)
        return source->scan.source->table->rereadable_rows;
    if (source->kind != SW_NODE_UNION_ALL || source->input_count > MOST_BRANCHES)
        return 0;
    uint64_t rows = 0;
    for (size_t i = 0; i < source->input_count; i++) {
        const sw_node *scan = sw_scan_below(source->inputs[i]);
        if (!scan || !scan->scan.source->table->rereadable_rows)
            return 0;
        rows += scan->scan.source->table->rereadable_rows;
    }
    return rows;
}

/* A union's first branch stands for all. */
static size_t text_bytes(const sw_node *source, size_t column)
{
    const sw_node *scan = source;
    if (source->kind == SW_NODE_UNION_ALL) {
        scan = sw_scan_below(source->inputs[0]);
        column = sw_find_slot(scan->made, source->copy.sources->items[column]);
    }
    const sw_table *table = scan->scan.source->table;
    return column == SW_NONE ? 0 : table->text_bytes(table, column);
}

static size_t width_of(const slot_reads *r, size_t slot)
{
    return spill_kind_width(sw_type_kind(r->query->slots[slot].type));
}

/* In bytes for each row. */
typedef struct {
    size_t carried; /* The table's columns that only later nodes read... */
    size_t shared;  /* ...and those that the chain reads too. */
    size_t results;
} widths;

static widths measure(const slot_reads *r, chain c)
{
    widths found = {0};
    size_t longest_text = 0, above = c.top->index + 1;
    for (size_t column = 0; column < c.source->made.count; column++) {
        size_t slot = c.source->made.items[column], text = text_bytes(c.source, column);
        if (r->is_read_in_chain[slot])
            longest_text = spill_max(longest_text, text);
        if (r->last_reader[slot] > above)
            *(r->is_read_in_chain[slot] ? &found.shared : &found.carried) +=
                width_of(r, slot) + text;
    }
    for (const sw_node *node = c.top; node != c.source; node = node->inputs[0]) {
        for (const size_t *slot = node->made.items; slot < node->made.items + node->made.count;
             slot++) {
            bool is_text = sw_type_kind(r->query->slots[*slot].type) == SPILL_STRING;
            if (r->last_reader[*slot] > above)
                found.results += width_of(r, *slot) + (is_text ? longest_text : 0);
        }
    }
    return found;
}

static bool pays(slot_reads *r, chain c)
{
    if (r->query->always_fetches)
        return true;
    const sw_node *next = c.top->consumer;
    while (keeps_each_row(next))
        next = next->consumer;
    if (rereadable_rows(c.source) < LEAST_ROWS || may_use_order(next, c.last_window))
        return false;
    for (const sw_node *node = c.top; node != c.source; node = node->inputs[0])
        sw_visit_reads(node, note_chain_read, r);
    widths bytes = measure(r, c);
    size_t saved = c.sorts * bytes.carried, added = bytes.shared / REREADING_PARTS + SORT_OVERHEAD;
    if (next->kind == SW_NODE_ORDER_BY &&
        !next->sort.keys.count) /* It sorts by position either way. */
        saved += bytes.carried + bytes.shared + SORT_OVERHEAD;
    else if (!c.is_top_n) /* Few rows are left of that. */
        added += bytes.results;
    return saved > added;
}

bool sw_materialize_late(sw_builder *b, sw_query *query)
{
    slot_reads r = {.query = query,
                    .last_reader = sw_builder_array(b, query->slot_count, sizeof(size_t)),
                    .is_read_in_chain = sw_builder_array(b, query->slot_count, sizeof(bool))};
    size_t *renamed = sw_builder_array(b, query->slot_count, sizeof *renamed);
    if (b->status != SPILL_OK)
        return false;
    for (r.reader = 1; r.reader <= query->node_count; r.reader++)
        sw_visit_reads(query->nodes[r.reader - 1], note_reader, &r);
    for (size_t i = 0; i < query->node_count; i++) {
        sw_node *node = query->nodes[i];
        if (!rereadable_rows(node))
            continue;
        chain found = find_chain(node);
        if (found.sorts && pays(&r, found) && !sw_add_fetch(b, query, renamed, node, found.top))
            return false;
    }
    return true;
}
