/* Finds which parts of each nested column the query reads, so that a scan can leave the others out.
 * The tree is walked from the root down. `s.a.b` reads only what its own readers want of that
 * field, and `s IS NULL` or `size(a)` no part at all. Anything else reads a value whole. */
#include "optimize/passes.h"

typedef struct {
    sw_builder *builder;
    const sw_query *query;
    sw_used_parts *uses; /* By slot. */
} walker;

static const sw_used_parts whole = {.is_used = true, .is_whole = true},
                           presence = {.is_used = true};

/* A use on its way down an expression: some steps into a value, the outermost first, and then what
 * is read there. */
typedef struct step {
    size_t index;
    const struct step *next;
} step;

static void add_use(walker *w, sw_used_parts *to, sw_type type, const step *path,
                    const sw_used_parts *end)
{
    to->is_used = true;
    to->is_whole |= !type.parts || (!path && end->is_whole);
    if (!type.parts || to->is_whole || (!path && !end->parts))
        return;
    if (!to->parts &&
        !(to->parts = sw_builder_array(w->builder, type.parts->count, sizeof *to->parts)))
        return;
    if (path)
        add_use(w, &to->parts[path->index], sw_part_type(type, path->index), path->next, end);
    for (size_t i = 0; !path && i < type.parts->count; i++)
        if (end->parts[i].is_used)
            add_use(w, &to->parts[i], sw_part_type(type, i), NULL, &end->parts[i]);
}

static void use_slot(walker *w, size_t slot, const step *path, const sw_used_parts *end)
{
    add_use(w, &w->uses[slot], w->query->slots[slot].type, path, end);
}

static void use_expr(walker *w, const sw_expr *expr, const step *path, const sw_used_parts *end)
{
    if (expr->kind == SW_EXPR_COLUMN)
        use_slot(w, expr->slot, path, end);
    for (size_t i = 0; i < expr->arg_count; i++) {
        const sw_expr *operand = expr->args[i];
        if (!i && (expr->role == SW_TAKES_FIELD || expr->role == SW_TAKES_ELEMENT))
            use_expr(w, operand,
                     &(step){expr->role == SW_TAKES_FIELD ? (size_t)expr->variant : 0, path}, end);
        else if (!i && expr->role == SW_TAKES_EACH_FIELD)
            use_expr(w, operand, &(step){0, &(step){expr->slot, NULL}}, &whole);
        else if (expr->kind == SW_EXPR_RETYPE && expr->type.parts)
            use_expr(w, operand, path, end);
        else
            use_expr(w, operand, NULL,
                     expr->role == SW_TESTS_NULL || expr->role == SW_COUNTS_ITEMS ? &presence
                                                                                  : &whole);
    }
}

static void use_whole(void *user, size_t slot)
{
    use_slot(user, slot, NULL, &whole);
}

static void use_node(walker *w, const sw_node *node)
{
    const size_t *made = node->made.items;
    if (node->kind == SW_NODE_PROJECT) {
        for (size_t i = node->made.count; i-- > 0;)
            use_expr(w, node->exprs[i], NULL, &w->uses[made[i]]);
    } else if (node->kind == SW_NODE_FILTER ||
               (node->kind == SW_NODE_JOIN && node->join.condition && !node->join.key_count)) {
        use_expr(w, node->kind == SW_NODE_FILTER ? node->condition : node->join.condition, NULL,
                 &whole);
    } else if (node->kind == SW_NODE_EXPLODE && node->explode.list != SW_NONE) {
        use_slot(w, node->explode.list, &(step){0}, &w->uses[made[1]]);
    } else if (sw_copies_slots(node)) {
        for (size_t k = 0; k < node->input_count; k++)
            for (size_t i = 0; i < node->made.count; i++)
                use_slot(w, node->copy.sources[k].items[i], NULL, &w->uses[made[i]]);
    } else {
        sw_visit_reads(node, use_whole, w);
    }
}

bool sw_find_used_parts(sw_builder *b, sw_query *query)
{
    walker w = {.builder = b,
                .query = query,
                .uses = sw_builder_array(b, query->slot_count, sizeof *w.uses)};
    for (size_t i = query->node_count; w.uses && i-- > 0;)
        use_node(&w, query->nodes[i]);
    /* A table's scans all read what any of them needs. */
    for (size_t i = 0; w.uses && i < query->node_count; i++) {
        const sw_node *scan = query->nodes[i];
        for (size_t c = 0; scan->kind == SW_NODE_SCAN && c < scan->made.count; c++) {
            sw_column_use *use = (sw_column_use *)&scan->scan.source->request.uses[c];
            size_t slot = scan->made.items[c];
            if (!query->slots[slot].type.parts)
                continue;
            if (use->parts)
                use_slot(&w, slot, NULL, use->parts);
            use->parts = &w.uses[slot];
        }
    }
    return b->status == SPILL_OK;
}
