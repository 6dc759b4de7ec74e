/* Filter pushdown at a join. A condition on one side goes below it, unless that would change which
 * rows get NULLs for a partner. One on both sides becomes a key, a bound or the residual condition.
 *
 * A condition that can fail must not meet the rows that the join removes. So it stays, and a
 * *lenient* copy goes below, which passes any block on which it fails. */
#include "expr/kernel.h"
#include "optimize/join_keys.h"
#include "optimize/pushdown.h"

/* The left side is built only if it is this much smaller, since that loses the order of the rows.
 */
enum { SWAP_TIMES = 2 };

/* A table is likely to fit if its files take one part in this many of the cap. */
enum { LIKELY_PARTS = 32 };

typedef struct {
    sw_rewriter *rewriter;
    sw_builder *builder;
    sw_node *node;
    sw_conjuncts below[2], own; /* First to last. */
    sw_conjuncts *stopped;
} divider;

/* Whether it is NULL wherever all the side's columns are. */
static bool follows_nulls(const divider *d, const sw_expr *expr, unsigned side)
{
    if (expr->kind == SW_EXPR_COLUMN)
        return sw_sides_read(d->rewriter, d->node, expr) == side;
    bool is_strict =
        expr->kind == SW_EXPR_RETYPE || (expr->kind == SW_EXPR_CALL && !expr->sees_nulls);
    for (size_t i = 0; is_strict && i < expr->arg_count; i++)
        if (follows_nulls(d, expr->args[i], side))
            return true;
    return false;
}

/* Whether it is never true there. */
static bool rejects_nulls(const divider *d, const sw_expr *expr, unsigned side)
{
    if (expr->kind == SW_EXPR_AND || expr->kind == SW_EXPR_OR) {
        size_t rejecting = 0;
        for (size_t i = 0; i < expr->arg_count; i++)
            rejecting += rejects_nulls(d, expr->args[i], side);
        return expr->kind == SW_EXPR_AND ? rejecting > 0 : rejecting == expr->arg_count;
    }
    if (expr->role == SW_NEGATES && expr->args[0]->role == SW_TESTS_NULL)
        expr = expr->args[0]->args[0];
    return follows_nulls(d, expr, side);
}

/* Drops the rows from the join that the conjunct would remove anyway. Returns whether that leaves
 * the conjunct nothing to do. */
static bool narrow_kind(const divider *d, const sw_expr *expr)
{
    sw_join_kind *kind = &d->node->join.kind;
    const sw_expr *tested = expr->role == SW_NEGATES ? expr->args[0] : expr;
    if (*kind == SW_MARK_JOIN && tested->kind == SW_EXPR_COLUMN &&
        sw_sides_read(d->rewriter, d->node, tested) == SW_READS_MARK) {
        *kind = tested == expr ? SW_SEMI_JOIN : SW_ANTI_JOIN;
        return true;
    }
    if ((*kind == SW_LEFT_JOIN || *kind == SW_FULL_JOIN) && rejects_nulls(d, expr, SW_READS_RIGHT))
        *kind = *kind == SW_LEFT_JOIN ? SW_INNER_JOIN : SW_RIGHT_JOIN;
    if ((*kind == SW_RIGHT_JOIN || *kind == SW_FULL_JOIN) && rejects_nulls(d, expr, SW_READS_LEFT))
        *kind = *kind == SW_RIGHT_JOIN ? SW_INNER_JOIN : SW_LEFT_JOIN;
    return false;
}

static bool is_plain_inner(const sw_join_node *join)
{
    return join->kind == SW_INNER_JOIN && !join->is_asof;
}

/* The side that it reads alone, if `may_go` there; otherwise SW_NONE. */
static size_t side_for(const divider *d, const sw_expr *expr, const bool may_go[2])
{
    unsigned read = sw_sides_read(d->rewriter, d->node, expr);
    return !(read & ~SW_READS_LEFT) && may_go[0]    ? 0
           : !(read & ~SW_READS_RIGHT) && may_go[1] ? 1
                                                    : SW_NONE;
}

/* Sends it below if it can go there as it is, and otherwise leaves it in `staying`. */
static bool send(divider *d, sw_conjunct item, size_t side, bool may_fail_below,
                 sw_conjuncts *staying)
{
    bool stays = side == SW_NONE || (!item.is_lenient && !may_fail_below && sw_can_fail(item.expr));
    if (stays && item.filter && !sw_add_conjunct(d->builder, staying, item))
        return false;
    item.is_lenient |= stays;
    return side == SW_NONE || sw_add_conjunct(d->builder, &d->below[side], item);
}

static bool divide_own(divider *d, sw_conjunct item)
{
    sw_join_node *join = &d->node->join;
    const sw_value *constant = item.expr->kind == SW_EXPR_CONSTANT ? &item.expr->value : NULL;
    if (constant && !constant->is_null && constant->integer)
        return true;
    size_t side = side_for(d, item.expr,
                           (bool[]){!sw_keeps_unmatched(join, 0), !sw_keeps_unmatched(join, 1)});
    size_t kept_side = side_for(d, item.expr, (bool[]){true, true});
    if (side == SW_NONE && kept_side != SW_NONE && (join->is_asof || !sw_can_fail(item.expr)))
        return sw_add_condition_key(d->builder, join, kept_side, item.expr);
    return send(d, item, side, join->is_asof, &d->own);
}

static bool divide_arriving(divider *d, sw_conjunct item)
{
    const sw_join_node *join = &d->node->join;
    bool may_go[] = {!sw_keeps_unmatched(join, 1),
                     is_plain_inner(join) || join->kind == SW_RIGHT_JOIN};
    size_t side = side_for(d, item.expr, may_go);
    bool keeps_rows =
        side != SW_NONE && sw_keeps_unmatched(join, side) && join->kind != SW_ANTI_JOIN;
    return send(d, item, side, keeps_rows && !d->stopped->count,
                is_plain_inner(join) ? &d->own : d->stopped);
}

/* A BETWEEN on both sides holds two bounds. */
static bool list_parts(divider *d, sw_conjunct item, sw_conjuncts *out)
{
    if (item.expr->kind != SW_EXPR_AND ||
        sw_sides_read(d->rewriter, d->node, item.expr) != SW_READS_BOTH)
        return sw_add_conjunct(d->builder, out, item);
    const sw_expr *both = item.expr;
    for (size_t i = 0; i < both->arg_count; i++) {
        item.expr = both->args[i];
        if (!list_parts(d, item, out))
            return false;
    }
    return true;
}

static bool divide_all(divider *d, sw_conjuncts list, bool (*divide)(divider *, sw_conjunct))
{
    sw_conjuncts parts = {0};
    for (size_t i = list.count; i-- > 0;)
        if (list.items[i].expr && !list_parts(d, list.items[i], &parts))
            return false;
    for (size_t i = 0; i < parts.count; i++)
        if (!divide(d, parts.items[i]))
            return false;
    return true;
}

static bool settle_condition(divider *d)
{
    sw_expr **exprs = sw_builder_array(d->builder, d->own.count, sizeof(sw_expr *));
    for (size_t i = 0; exprs && i < d->own.count; i++)
        exprs[i] = d->own.items[i].expr;
    if (!exprs || !sw_find_join_keys(d->rewriter, d->node, exprs, d->own.count))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < d->own.count; i++) {
        if (exprs[i] && !d->own.items[i].is_lenient)
            exprs[count++] = exprs[i];
        else if (exprs[i] && !sw_add_conjunct(d->builder, d->stopped, d->own.items[i]))
            return false;
    }
    d->node->join.condition = sw_all_of(d->builder, exprs, count);
    return d->builder->status == SPILL_OK;
}

static sw_expr *compare_with(sw_builder *b, const sw_join_key *key, size_t side, int comparison,
                             sw_expr *limit)
{
    sw_expr model = *key->source;
    model.variant = comparison | SW_EQUAL;
    model.depth = 0;
    return sw_expr_finish(b, model, (sw_expr *[]){key->sides[side], limit}, 2);
}

/* The hint is `unknown OR key BETWEEN least AND greatest`. */
static bool hint_at_range(divider *d, sw_join_key *key, size_t probe)
{
    sw_builder *b = d->builder;
    if (key->is_null_safe || key->source->role != SW_COMPARES ||
        key->sides[!probe]->kind == SW_EXPR_CONSTANT || key->sides[probe]->kind == SW_EXPR_CONSTANT)
        return true;
    sw_type type = key->sides[probe]->type;
    key->range = (sw_key_range){.is_unknown = sw_expr_integer(b, SW_BOOLEAN, true),
                                .least = sw_expr_null(b, type),
                                .greatest = sw_expr_null(b, type)};
    sw_expr *ends[] = {compare_with(b, key, probe, SW_GREATER, key->range.least),
                       compare_with(b, key, probe, SW_LESS, key->range.greatest)};
    sw_expr *hint = sw_expr_logic(
        b, SW_EXPR_OR, (sw_expr *[]){key->range.is_unknown, sw_expr_logic(b, SW_EXPR_AND, ends, 2)},
        2);
    return hint &&
           sw_add_conjunct(b, &d->below[probe], (sw_conjunct){.expr = hint, .is_set_late = true});
}

static bool choose_build_side(divider *d, const uint64_t *sizes)
{
    sw_join_node *join = &d->node->join;
    uint64_t left = sizes[d->node->inputs[0]->index], right = sizes[d->node->inputs[1]->index];
    /* A left row that needs only one match can stop at it only if it is the one that probes. */
    bool is_by_keys = join->key_count && !sw_has_bounds(join) && !join->condition;
    bool may_swap = !join->is_asof && (sw_gives_pairs(join) || is_by_keys);
    join->build = !may_swap || left >= right / SWAP_TIMES;
    join->likely_fits = (join->build ? right : left) <=
                        spill_budget_limit(d->builder->arena->budget) / LIKELY_PARTS;
    for (size_t k = 0; k < join->key_count && !sw_keeps_unmatched(join, !join->build); k++)
        if (!hint_at_range(d, &join->keys[k], !join->build))
            return false;
    return true;
}

/* Whether it matters only that the right side has a row, as in an uncorrelated EXISTS. */
static bool needs_one_row(const divider *d)
{
    const sw_join_node *join = &d->node->join;
    for (size_t k = 0; k < join->key_count; k++)
        if (join->keys[k].sides[1]->kind != SW_EXPR_CONSTANT)
            return false;
    return !sw_gives_pairs(join) && !sw_has_bounds(join) &&
           (!join->condition ||
            !(sw_sides_read(d->rewriter, d->node, join->condition) & SW_READS_RIGHT));
}

static bool limit_right_side(const divider *d, sw_query *query)
{
    sw_node *right = d->node->inputs[1];
    sw_node *limit = sw_node_above(
        d->builder, query, right,
        (sw_node){.kind = SW_NODE_ORDER_BY, .sort = {.limit = 1, .position = SW_NONE}});
    d->node->join.build = d->node->join.likely_fits = true;
    return sw_replace_node(right, limit) && (right->consumer = limit);
}

bool sw_push_into_join(sw_rewriter *r, sw_query *query, sw_node *node, const uint64_t *sizes,
                       sw_conjuncts arriving, sw_conjuncts *inputs[2], sw_conjuncts *stopped)
{
    divider d = {.rewriter = r, .builder = r->builder, .node = node, .stopped = stopped};
    for (sw_conjunct *item = arriving.items; item < arriving.items + arriving.count; item++)
        if (item->filter && narrow_kind(&d, item->expr))
            item->expr = NULL;
    sw_conjuncts own = {0};
    if ((node->join.condition &&
         !sw_split_conjuncts(d.builder, node, node->join.condition, &own)) ||
        !divide_all(&d, own, divide_own) || !divide_all(&d, arriving, divide_arriving) ||
        !settle_condition(&d) ||
        !(needs_one_row(&d) ? limit_right_side(&d, query) : choose_build_side(&d, sizes)))
        return false;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = d.below[side].count; i-- > 0;)
            if (!sw_add_conjunct(d.builder, inputs[side], d.below[side].items[i]))
                return false;
    return true;
}
