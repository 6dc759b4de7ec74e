/* Finds how the query uses each input column, so that a reader can refuse a use that would mislead,
 * such as sorting prices that are text.
 *
 * The tree is walked from the root down. A sort key, `<` or `max` marks its operand, and the mark
 * passes to wherever that value came from: through CASE, `lag`, `trim` and their like, but not
 * through a CAST, by which the query chooses an order. Slots whose values meet on the way are
 * joined in a group, by union-find. So in `WHERE coalesce(a, b) < '5'`, a, b and '5' share a group.
 */
#include "aggregate/aggregate.h"
#include "expr/function.h"
#include "optimize/passes.h"

/* Marks. Only a pair, from aggregate/pair.h, has a key. */
enum { ORDERED = 1, KEY_ORDERED = 2, PRINTED = 4, MEETS_UNFIT_TEXT = 8 };

typedef struct {
    sw_builder *builder;
    uint8_t *marks;
    size_t *parents; /* A group's root is its own parent. */
    sw_met_text *texts;
    size_t text_count;
} walker;

static size_t group_of(const walker *w, size_t slot)
{
    while (w->parents[slot] != slot)
        slot = w->parents[slot] = w->parents[w->parents[slot]];
    return slot;
}

/* `*group` is SW_NONE until it has a slot. */
static void mark_slot(walker *w, size_t slot, unsigned marks, size_t *group)
{
    if (slot == SW_NONE || !marks)
        return;
    w->marks[slot] |= marks;
    *group = *group == SW_NONE ? slot : *group;
    w->parents[group_of(w, slot)] = group_of(w, *group);
}

/* A constant that cannot be converted stays a call, as 'C17' does in `id = 'C17'`. */
static bool is_unfit_text(const sw_expr *expr)
{
    return expr->kind == SW_EXPR_CALL && expr->arg_count == 1 && expr->type.id != SW_NULL &&
           sw_is_constant_text(expr->args[0]);
}

static bool orders_operands(const sw_expr *expr)
{
    return expr->role == SW_PICKS_EXTREME ||
           (expr->role == SW_COMPARES &&
            !(expr->variant & SW_LESS) != !(expr->variant & SW_GREATER));
}

/* Whether the operand's value may become the result, or is compared with the other operands'. */
static bool is_peer(const sw_expr *expr, size_t index)
{
    if (expr->kind == SW_EXPR_CASE)
        return index % 2 || index + 1 == expr->arg_count;
    if (expr->role == SW_PACKS_PAIR)
        return index >= (size_t)expr->variant;
    return expr->role == SW_COMPARES || expr->role == SW_PICKS_EXTREME ||
           expr->role == SW_PASSES_VALUE || expr->role == SW_KEEPS_ORDER;
}

static unsigned marks_of_peers(const sw_expr *expr, unsigned marks)
{
    marks &= expr->role == SW_COMPARES      ? 0
             : expr->role == SW_KEEPS_ORDER ? MEETS_UNFIT_TEXT
                                            : ~KEY_ORDERED;
    for (size_t i = 0; i < expr->arg_count; i++)
        marks |= is_peer(expr, i) && is_unfit_text(expr->args[i]) ? MEETS_UNFIT_TEXT : 0;
    return marks | (orders_operands(expr) ? ORDERED : 0);
}

/* Text that is cut from other text or joined to it holds the same figures, unless that gives it one
 * width, as lpad and substr(x, 1, 4) do. */
static unsigned marks_of_other(const sw_expr *expr, const sw_expr *operand, unsigned marks)
{
    if (expr->role == SW_PACKS_PAIR)
        return marks & KEY_ORDERED ? ORDERED : 0;
    if (expr->role == SW_PRINTS)
        return PRINTED;
    if (sw_is_nested(operand->type))
        return marks & ORDERED;
    bool fixes_width =
        expr->role == SW_FIXES_WIDTH || (expr->role == SW_CUTS && expr->arg_count == 3);
    return expr->kind == SW_EXPR_CALL && operand->type.id == SW_VARCHAR &&
                   expr->type.id == SW_VARCHAR && !fixes_width
               ? marks & ORDERED
               : 0;
}

static void add_texts(walker *w, const sw_expr *expr, size_t group)
{
    for (size_t i = 0; i < expr->arg_count && group != SW_NONE; i++) {
        const sw_expr *operand = expr->args[i];
        bool is_unfit = is_peer(expr, i) && is_unfit_text(operand);
        if (!is_unfit && !(orders_operands(expr) && sw_is_constant_text(operand)))
            continue;
        sw_met_text *text = SW_BUILDER_PUSH(w->builder, w->texts, w->text_count);
        if (text)
            *text = (sw_met_text){group, &(is_unfit ? operand->args[0] : operand)->value.string,
                                  is_unfit};
    }
}

static void mark_expr(walker *w, const sw_expr *expr, unsigned marks, size_t *group)
{
    if (expr->kind == SW_EXPR_COLUMN)
        mark_slot(w, expr->slot, marks, group);
    size_t own_group = SW_NONE, *peers = expr->role == SW_COMPARES || !marks ? &own_group : group;
    unsigned peer_marks = marks_of_peers(expr, marks);
    for (size_t i = 0; i < expr->arg_count; i++) {
        const sw_expr *operand = expr->args[i];
        if (is_peer(expr, i))
            mark_expr(w, operand, peer_marks, peers);
        else
            mark_expr(w, operand, marks_of_other(expr, operand, marks), &(size_t){SW_NONE});
    }
    add_texts(w, expr, *peers);
}

static void mark_keys(walker *w, sw_keys keys, size_t from)
{
    for (size_t k = from; k < keys.count; k++)
        w->marks[keys.items[k].column] |= ORDERED;
}

static void mark_call(walker *w, const sw_window_call *call, size_t result)
{
    const sw_window_function *function = call->function;
    unsigned marks = w->marks[result];
    mark_keys(w, (sw_keys){call->keys, call->partition_keys + call->order_keys},
              call->partition_keys);
    if (function->choose == sw_choose_extreme_by)
        marks |= KEY_ORDERED;
    else if (function->choose == sw_choose_min || function->choose == sw_choose_max)
        marks |= ORDERED;
    else if (function->method == SW_QUANTILE || function->method == SW_LISTED ||
             (function->method == SW_AGGREGATED && function->choose != sw_choose_edge))
        marks = 0;
    mark_slot(w, call->argument, marks, &result);
    mark_slot(w, call->default_column, marks, &result);
}

/* `from` is where the value of `slot` came from. */
static void pass_marks(walker *w, size_t slot, size_t from)
{
    mark_slot(w, from, w->marks[slot], &slot);
}

static void mark_made(walker *w, const sw_node *node, size_t index)
{
    size_t slot = node->made.items[index];
    if (node->kind == SW_NODE_PROJECT)
        mark_expr(w, node->exprs[index], w->marks[slot], &slot);
    if (sw_has_calls(node))
        mark_call(w, &node->calls.items[index], slot);
    for (size_t i = 0; sw_copies_slots(node) && i < node->input_count; i++)
        pass_marks(w, slot, node->copy.sources[i].items[index]);
}

static void mark_node(walker *w, const sw_node *node)
{
    if (node->kind == SW_NODE_FILTER)
        mark_expr(w, node->condition, 0, &(size_t){SW_NONE});
    if (node->kind == SW_NODE_JOIN && node->join.condition)
        mark_expr(w, node->join.condition, 0, &(size_t){SW_NONE});
    if (node->kind == SW_NODE_EXPLODE && node->explode.list != SW_NONE)
        w->marks[node->explode.list] |= w->marks[node->made.items[1]] & ORDERED;
    if (node->kind == SW_NODE_ORDER_BY)
        mark_keys(w, node->sort.keys, 0);
    if (node->kind == SW_NODE_PARTITION)
        mark_keys(w, node->order.keys, node->order.partition_keys);
    for (size_t i = 0, output = 0; node->kind == SW_NODE_DERIVE && i < node->derive.count; i++) {
        const sw_derived *item = &node->derive.items[i];
        if (item->id == SW_DERIVE_VALUE)
            pass_marks(w, node->made.items[output], item->inputs.items[0]);
        output += item->output_count;
    }
    for (size_t i = node->made.count; i-- > 0;)
        mark_made(w, node, i);
}

/* A column has one type for all the table's scans, so their marks are joined in the first scan. */
static const sw_node *join_scans(walker *w, const sw_query *query, const sw_query_table *source)
{
    const sw_node *first = NULL;
    for (size_t i = 0; i < query->node_count; i++) {
        const sw_node *node = query->nodes[i];
        if (node->kind != SW_NODE_SCAN || node->scan.source != source)
            continue;
        first = first ? first : node;
        for (size_t c = 0; c < node->made.count; c++)
            pass_marks(w, node->made.items[c], first->made.items[c]);
    }
    SW_ASSERT(first);
    return first;
}

/* `$9` in one table and `$10` in another are each of one width, but not when ordered together. So a
 * figure of each is a text that the others meet. */
static void add_figures(walker *w, const sw_node *scan)
{
    const sw_table *table = scan->scan.source->table;
    for (size_t c = 0; table->is_detected && c < scan->made.count; c++) {
        const char *figure;
        if (!(w->marks[scan->made.items[c]] & ORDERED) || !table->is_detected(table, c, &figure) ||
            !figure)
            continue;
        const sw_expr *text = sw_expr_text(w->builder, sw_text_from(figure));
        sw_met_text *added = text ? SW_BUILDER_PUSH(w->builder, w->texts, w->text_count) : NULL;
        if (added)
            *added = (sw_met_text){.group = scan->made.items[c], .text = &text->value.string};
    }
}

static bool list_uses(walker *w, const sw_node *scan)
{
    sw_column_use *uses = sw_builder_array(w->builder, scan->made.count, sizeof *uses);
    for (size_t c = 0; uses && c < scan->made.count; c++) {
        size_t slot = scan->made.items[c];
        uses[c] = (sw_column_use){.relies_on_order = w->marks[slot] & ORDERED,
                                  .is_printed = w->marks[slot] & PRINTED,
                                  .group = group_of(w, slot)};
    }
    scan->scan.source->request =
        (sw_scan_request){.uses = uses, .texts = w->texts, .text_count = w->text_count};
    return uses;
}

bool sw_find_column_uses(sw_builder *b, sw_query *query)
{
    walker w = {.builder = b,
                .marks = sw_builder_array(b, query->slot_count, sizeof *w.marks),
                .parents = sw_builder_array(b, query->slot_count, sizeof *w.parents)};
    const sw_node **scans = sw_builder_array(b, query->table_count, sizeof(sw_node *));
    if (!w.marks || !w.parents || !scans)
        return false;
    for (size_t slot = 0; slot < query->slot_count; slot++)
        w.parents[slot] = slot;
    for (size_t i = query->node_count; i-- > 0;)
        mark_node(&w, query->nodes[i]);
    for (size_t t = 0; t < query->table_count; t++)
        scans[t] = join_scans(&w, query, query->tables[t]);
    for (size_t t = 0; query->table_count > 1 && t < query->table_count; t++)
        add_figures(&w, scans[t]);
    for (size_t i = 0; i < w.text_count; i++)
        w.texts[i].group = group_of(&w, w.texts[i].group);
    for (size_t t = 0; t < query->table_count; t++)
        if (!list_uses(&w, scans[t]))
            return false;
    return b->status == SPILL_OK;
}
