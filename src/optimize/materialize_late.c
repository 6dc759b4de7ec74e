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
    sw_builder *builder;
    sw_query *query;
    size_t *last_reader; /* By slot: one more than the node's index, or 0. */
    size_t *renamed;     /* By slot: 0 if it stays. A chain reads only its own scan's. */
    bool *is_read_in_chain;
    size_t reader;
} rewriter;

static void note_reader(void *user, size_t slot)
{
    rewriter *r = user;
    r->last_reader[slot] = r->reader;
}

static void note_chain_read(void *user, size_t slot)
{
    ((rewriter *)user)->is_read_in_chain[slot] = true;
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

/* The node's own scan, if only expressions and filters lie between; otherwise NULL. */
static sw_node *scan_below(sw_node *node)
{
    while (node->kind == SW_NODE_PROJECT || node->kind == SW_NODE_FILTER)
        node = node->inputs[0];
    return node->kind == SW_NODE_SCAN ? node : NULL;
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
        const sw_node *scan = scan_below(source->inputs[i]);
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
        scan = scan_below(source->inputs[0]);
        column = sw_find_slot(scan->made, source->copy.sources->items[column]);
    }
    const sw_table *table = scan->scan.source->table;
    return column == SW_NONE ? 0 : table->text_bytes(table, column);
}

static size_t width_of(const rewriter *r, size_t slot)
{
    return spill_kind_width(sw_type_kind(r->query->slots[slot].type));
}

/* In bytes for each row. */
typedef struct {
    size_t carried; /* The table's columns that only later nodes read... */
    size_t shared;  /* ...and those that the chain reads too. */
    size_t results;
} widths;

static widths measure(const rewriter *r, chain c)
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

static bool pays(rewriter *r, chain c)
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

static size_t rename_slot(const rewriter *r, size_t slot)
{
    return slot != SW_NONE && r->renamed[slot] ? r->renamed[slot] : slot;
}

/* Expressions and keys may be shared with later nodes, so these two make copies. */
static sw_expr *rename_expr(const rewriter *r, sw_expr *expr)
{
    if (expr->kind != SW_EXPR_COLUMN && !expr->arg_count)
        return expr;
    sw_expr *copy = sw_builder_array(r->builder, 1, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *expr;
    copy->slot = expr->kind == SW_EXPR_COLUMN ? rename_slot(r, expr->slot) : expr->slot;
    copy->args = sw_builder_array(r->builder, expr->arg_count, sizeof(sw_expr *));
    for (size_t i = 0; copy->args && i < expr->arg_count; i++)
        copy->args[i] = rename_expr(r, expr->args[i]);
    return copy;
}

static void rename_call(const rewriter *r, sw_window_call *call)
{
    size_t count = call->partition_keys + call->order_keys;
    sw_sort_key *keys = sw_builder_array(r->builder, count, sizeof *keys);
    for (size_t k = 0; keys && k < count; k++) {
        keys[k] = call->keys[k];
        keys[k].column = rename_slot(r, keys[k].column);
    }
    call->keys = keys;
    for (size_t i = 0; i < SW_CALL_COLUMNS; i++)
        call->columns[i] = rename_slot(r, call->columns[i]);
}

static void rename_reads(const rewriter *r, sw_node *node)
{
    if (node->kind == SW_NODE_FILTER)
        node->condition = rename_expr(r, node->condition);
    for (size_t i = 0; i < node->made.count; i++) {
        if (node->kind == SW_NODE_PROJECT)
            node->exprs[i] = rename_expr(r, node->exprs[i]);
        else if (node->kind == SW_NODE_WINDOW)
            rename_call(r, &node->calls.items[i]);
    }
}

/* A second scan of the same rows, numbered. Its slots are the new names of the first one's. */
static sw_node *scan_again(const rewriter *r, const sw_node *scan)
{
    sw_node *narrow = sw_scan_create(r->builder, r->query, scan->scan.source->table);
    if (!narrow)
        return NULL;
    narrow->scan = scan->scan;
    for (size_t column = 0; column < narrow->made.count; column++)
        r->renamed[scan->made.items[column]] = narrow->made.items[column];
    return sw_number_create(r->builder, r->query, narrow);
}

static sw_node *fetch_above(const rewriter *r, sw_node *input, const sw_node *scan, size_t position)
{
    sw_node fetch = {.kind = SW_NODE_FETCH, .made = scan->made, .scan = scan->scan};
    fetch.scan.position = position;
    return sw_node_above(r->builder, r->query, input, fetch);
}

static bool rewrite_scan(const rewriter *r, chain c)
{
    sw_node *number = scan_again(r, c.source);
    if (!number)
        return false;
    for (sw_node *node = c.top; node != c.source; node = node->inputs[0])
        rename_reads(r, node);
    return r->builder->status == SPILL_OK && sw_replace_node(c.source, number) &&
           sw_replace_node(c.top, fetch_above(r, c.top, c.source, number->made.items[0]));
}

/* Unions *************************************************************************************** */

static size_t add_counter(const rewriter *r, const char *name)
{
    return sw_query_add_slot(r->builder, r->query,
                             (sw_slot){.name = name, .type = sw_type_of(SW_BIGINT)});
}

static sw_slots new_names(const rewriter *r, sw_slots slots)
{
    sw_slots names = {0};
    for (const size_t *slot = slots.items; slot < slots.items + slots.count; slot++) {
        r->renamed[*slot] = sw_query_add_slot(r->builder, r->query, r->query->slots[*slot]);
        if (!sw_add_slot(r->builder, &names, r->renamed[*slot]))
            break;
    }
    return names;
}

/* Gives `narrow` a copy of the union's branch. Its last two columns are the branch's number and the
 * row's in it. */
static bool copy_branch(const rewriter *r, const sw_node *wide, size_t index, sw_node *narrow)
{
    sw_builder *b = r->builder;
    const sw_node *scan = scan_below(wide->inputs[index]);
    sw_node *number = scan_again(r, scan), *top = number;
    for (const sw_node *node = scan->consumer; top && node != wide; node = node->consumer) {
        sw_node copy = {.kind = node->kind};
        sw_slots names = new_names(r, node->made);
        for (size_t i = 0; b->status == SPILL_OK && i < names.count; i++)
            sw_add_expr(b, &copy, rename_expr(r, node->exprs[i]), names.items[i]);
        if (node->kind == SW_NODE_FILTER) {
            copy.condition = rename_expr(r, node->condition);
            copy.is_lenient = node->is_lenient;
        }
        top = b->status == SPILL_OK ? sw_node_above(b, r->query, top, copy) : NULL;
    }
    sw_node tag = {.kind = SW_NODE_PROJECT};
    sw_slots *sources = &narrow->copy.sources[index];
    for (size_t i = 0; top && i < wide->made.count; i++)
        if (!sw_add_slot(b, sources, rename_slot(r, wide->copy.sources[index].items[i])))
            return false;
    return top &&
           sw_add_expr(b, &tag, sw_expr_integer(b, SW_BIGINT, (int64_t)index),
                       add_counter(r, "branch")) &&
           sw_add_slot(b, sources, tag.made.items[0]) &&
           sw_add_slot(b, sources, number->made.items[0]) &&
           (narrow->inputs[index] = sw_node_above(b, r->query, top, tag));
}

/* Has the branch fetch the rows of `results` that are its own, and give the union their values. */
static bool fetch_in_branch(const rewriter *r, sw_node *wide, size_t index, sw_node *results,
                            const size_t *tags)
{
    sw_builder *b = r->builder;
    sw_node *reader = sw_cte_scan_create(b, r->query, results),
            *scan = scan_below(wide->inputs[index]);
    if (!reader)
        return false;
    sw_slots *sources = &wide->copy.sources[index];
    while (sources->count < wide->made.count)
        if (!sw_add_slot(b, sources,
                         sw_cte_scan_slot(b, r->query, reader,
                                          r->renamed[wide->made.items[sources->count]])))
            return false;
    size_t branch = sw_cte_scan_slot(b, r->query, reader, tags[0]),
           position = sw_cte_scan_slot(b, r->query, reader, tags[1]);
    sw_expr *is_own = sw_expr_compare(b, SW_EQUAL, sw_expr_column(b, branch, sw_type_of(SW_BIGINT)),
                                      sw_expr_integer(b, SW_BIGINT, (int64_t)index));
    if (is_own)
        is_own->sql = "those of this branch";
    sw_node *own =
        sw_node_above(b, r->query, reader, (sw_node){.kind = SW_NODE_FILTER, .condition = is_own});
    return b->status == SPILL_OK && sw_replace_node(scan, fetch_above(r, own, scan, position));
}

static bool rewrite_union(const rewriter *r, chain c)
{
    sw_builder *b = r->builder;
    sw_node *wide = c.source;
    size_t count = wide->input_count, width = wide->made.count;
    sw_node narrow = {.kind = SW_NODE_UNION_ALL,
                      .inputs = sw_builder_array(b, count, sizeof(sw_node *)),
                      .input_count = count,
                      .made = new_names(r, wide->made),
                      .copy = {sw_builder_array(b, count, sizeof(sw_slots)), .position = SW_NONE}};
    if (b->status != SPILL_OK || !sw_add_slot(b, &narrow.made, add_counter(r, "branch")) ||
        !sw_add_slot(b, &narrow.made, add_counter(r, "position in the branch")))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!copy_branch(r, wide, i, &narrow))
            return false;
    /* The original union takes over the slots that the chain made. */
    for (sw_node *node = wide->consumer; node != c.top->consumer; node = node->consumer) {
        for (size_t i = 0; i < node->made.count; i++)
            if (!sw_add_slot(b, &wide->made, node->made.items[i]))
                return false;
        node->made = new_names(r, node->made);
        rename_reads(r, node);
    }
    sw_node *results = sw_node_above(
        b, r->query, c.top, (sw_node){.kind = SW_NODE_CTE, .name = "the windows' results"});
    if (b->status != SPILL_OK || !sw_replace_node(wide, sw_node_create(b, r->query, narrow)) ||
        !sw_replace_node(c.top, wide))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!fetch_in_branch(r, wide, i, results, narrow.made.items + width))
            return false;
    return true;
}

bool sw_materialize_late(sw_builder *b, sw_query *query)
{
    rewriter r = {.builder = b,
                  .query = query,
                  .last_reader = sw_builder_array(b, query->slot_count, sizeof(size_t)),
                  .renamed = sw_builder_array(b, query->slot_count, sizeof(size_t)),
                  .is_read_in_chain = sw_builder_array(b, query->slot_count, sizeof(bool))};
    if (b->status != SPILL_OK)
        return false;
    for (r.reader = 1; r.reader <= query->node_count; r.reader++)
        sw_visit_reads(query->nodes[r.reader - 1], note_reader, &r);
    for (size_t i = 0; i < query->node_count; i++) {
        sw_node *node = query->nodes[i];
        if (!rereadable_rows(node))
            continue;
        chain found = find_chain(node);
        if (found.sorts && pays(&r, found) &&
            !(node->kind == SW_NODE_SCAN ? rewrite_scan : rewrite_union)(&r, found))
            return false;
    }
    return true;
}
