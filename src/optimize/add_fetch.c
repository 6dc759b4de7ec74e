#include "optimize/add_fetch.h"

typedef struct {
    sw_builder *builder;
    sw_query *query;
    size_t *renamed; /* By slot: 0 if it stays. */
} rewriter;

sw_node *sw_scan_below(sw_node *node)
{
    while (node->kind == SW_NODE_PROJECT || node->kind == SW_NODE_FILTER)
        node = node->inputs[0];
    return node->kind == SW_NODE_SCAN ? node : NULL;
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

static bool rewrite_scan(const rewriter *r, sw_node *source, sw_node *top)
{
    sw_node *number = scan_again(r, source);
    if (!number)
        return false;
    for (sw_node *node = top; node != source; node = node->inputs[0])
        rename_reads(r, node);
    return r->builder->status == SPILL_OK && sw_replace_node(source, number) &&
           sw_replace_node(top, fetch_above(r, top, source, number->made.items[0]));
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
    const sw_node *scan = sw_scan_below(wide->inputs[index]);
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
            *scan = sw_scan_below(wide->inputs[index]);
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

static bool rewrite_union(const rewriter *r, sw_node *wide, sw_node *top)
{
    sw_builder *b = r->builder;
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
    for (sw_node *node = wide->consumer; node != top->consumer; node = node->consumer) {
        for (size_t i = 0; i < node->made.count; i++)
            if (!sw_add_slot(b, &wide->made, node->made.items[i]))
                return false;
        node->made = new_names(r, node->made);
        rename_reads(r, node);
    }
    sw_node *results = sw_node_above(
        b, r->query, top, (sw_node){.kind = SW_NODE_CTE, .name = "the windows' results"});
    if (b->status != SPILL_OK || !sw_replace_node(wide, sw_node_create(b, r->query, narrow)) ||
        !sw_replace_node(top, wide))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!fetch_in_branch(r, wide, i, results, narrow.made.items + width))
            return false;
    return true;
}

bool sw_add_fetch(sw_builder *b, sw_query *query, size_t *renamed, sw_node *source, sw_node *top)
{
    rewriter r = {.builder = b, .query = query, .renamed = renamed};
    return (source->kind == SW_NODE_SCAN ? rewrite_scan : rewrite_union)(&r, source, top);
}
