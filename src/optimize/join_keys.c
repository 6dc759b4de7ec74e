/* An equality between the two sides is a key, and an inequality a bound. Some other conditions
 * imply one, which then narrows the pairs that the condition itself must check:
 *
 *     (a.k = b.k AND x) OR (a.k = b.k AND y)      the key a.k = b.k
 *     abs(a.t - b.t) < 5                          the bounds a.t <= b.t + 5 and b.t <= a.t + 5 */
#include "optimize/join_keys.h"

#include "expr/kernel.h"

#include <math.h>

typedef struct {
    const sw_rewriter *rewriter;
    const sw_node *join;
    unsigned sides;
} reader;

static void note_side(void *user, size_t slot)
{
    reader *r = user;
    size_t index = r->rewriter->makers[slot]->index;
    r->sides |= index == r->join->index              ? SW_READS_MARK
                : index <= r->join->inputs[0]->index ? SW_READS_LEFT
                                                     : SW_READS_RIGHT;
}

unsigned sw_sides_read(const sw_rewriter *rewriter, const sw_node *join, const sw_expr *expr)
{
    reader r = {.rewriter = rewriter, .join = join};
    sw_visit_expr_reads(expr, note_side, &r);
    return r.sides;
}

typedef struct {
    sw_join_bound bound;
    size_t side;      /* Of the low. */
    size_t condition; /* The index of the one that it says in full, or SW_NONE. */
} candidate;

typedef struct {
    const sw_rewriter *rewriter;
    sw_builder *builder;
    sw_node *node;
    candidate *bounds;
    size_t bound_count;
} finder;

/* If the two read one side each: the side of the first. Otherwise SW_NONE. */
static size_t side_of_first(const finder *f, sw_expr *const *operands)
{
    unsigned first = sw_sides_read(f->rewriter, f->node, operands[0]),
             second = sw_sides_read(f->rewriter, f->node, operands[1]);
    return (first ^ second) == SW_READS_BOTH && first && second ? first == SW_READS_RIGHT : SW_NONE;
}

static bool add_key(sw_builder *b, sw_join_node *join, sw_join_key key)
{
    sw_join_key *added =
        key.sides[0] && key.sides[1] ? SW_BUILDER_PUSH(b, join->keys, join->key_count) : NULL;
    if (added)
        *added = key;
    return added;
}

bool sw_add_condition_key(sw_builder *b, sw_join_node *join, size_t side, sw_expr *condition)
{
    sw_join_key key = {.source = condition};
    key.sides[side] = condition;
    key.sides[!side] = sw_expr_integer(b, SW_BOOLEAN, true);
    return add_key(b, join, key);
}

/* Decimals that no type can hold together are compared as they are. */
static bool are_stored_alike(sw_expr *const *operands)
{
    return sw_type_kind(operands[0]->type) == sw_type_kind(operands[1]->type) &&
           operands[0]->type.scale == operands[1]->type.scale;
}

/* A date or a time becomes the number that stores it. */
static sw_expr *as_double(sw_builder *b, sw_expr *value)
{
    if (!sw_is_numeric(value->type))
        value = sw_expr_finish(b, (sw_expr){.kind = SW_EXPR_RETYPE, .type = sw_type_of(SW_BIGINT)},
                               &value, 1);
    return sw_expr_cast(b, value, sw_type_of(SW_DOUBLE), SW_CAST);
}

static void add_bound(finder *f, candidate found)
{
    candidate *added = found.bound.low && found.bound.high
                           ? SW_BUILDER_PUSH(f->builder, f->bounds, f->bound_count)
                           : NULL;
    if (added)
        *added = found;
}

/* Returns whether it is a key that says it in full. `index` is SW_NONE for a mere implication. */
static bool take_comparison(finder *f, sw_expr *expr, size_t index)
{
    size_t first = side_of_first(f, expr->args);
    if (first == SW_NONE)
        return false;
    bool is_exact = are_stored_alike(expr->args);
    sw_expr *args[2];
    for (size_t i = 0; i < 2; i++)
        args[i] = is_exact ? expr->args[i] : as_double(f->builder, expr->args[i]);
    if ((expr->variant & ~SW_NULL_SAFE) == SW_EQUAL)
        return add_key(f->builder, &f->node->join,
                       (sw_join_key){.sides = {args[first], args[!first]},
                                     .is_null_safe = expr->sees_nulls,
                                     .source = expr}) &&
               is_exact;
    int order = expr->variant & ~SW_EQUAL;
    size_t low = order == SW_GREATER;
    if (order == SW_LESS || order == SW_GREATER)
        add_bound(f, (candidate){.bound = {.low = args[low],
                                           .high = args[!low],
                                           .is_strict = is_exact && !(expr->variant & SW_EQUAL),
                                           .source = expr},
                                 .side = first ^ low,
                                 .condition = is_exact ? index : SW_NONE});
    return false;
}

/* Its result is no less than the sum, whatever rounding the operands have been through. */
static spill_status add_generously(sw_call *call)
{
    const double *a = call->args[0].doubles, *b = call->args[1].doubles;
    for (size_t i = 0; i < call->rows; i++)
        call->out.doubles[i] = a[i] + b[i] + (fabs(a[i]) + fabs(b[i])) * 0x1p-48;
    return SPILL_OK;
}

/* For operands[first] - operands[!first] <= most. */
static void add_band_edge(finder *f, const sw_expr *source, sw_expr *const *operands, size_t first,
                          sw_expr *most)
{
    sw_builder *b = f->builder;
    sw_expr *high = sw_expr_binary(b, add_generously, 0, sw_type_of(SW_DOUBLE),
                                   as_double(b, operands[!first]), most);
    add_bound(
        f,
        (candidate){.bound = {.low = as_double(b, operands[first]), .high = high, .source = source},
                    .side = side_of_first(f, operands) ^ first,
                    .condition = SW_NONE});
}

static const sw_expr *without_widening(const sw_expr *expr)
{
    while (expr->kind == SW_EXPR_RETYPE ||
           (expr->role == SW_KEEPS_ORDER && sw_is_numeric(expr->type) &&
            (expr->type.id == SW_DOUBLE ||
             (expr->type.id == SW_DECIMAL && !sw_is_floating(expr->args[0]->type) &&
              expr->type.scale >= expr->args[0]->type.scale))))
        expr = expr->args[0];
    return expr;
}

/* A difference, or its magnitude, beside a constant. */
static void take_band(finder *f, const sw_expr *expr)
{
    size_t at = expr->args[0]->kind == SW_EXPR_CONSTANT;
    const sw_expr *value = without_widening(expr->args[at]);
    bool is_magnitude = value->role == SW_TAKES_MAGNITUDE;
    value = is_magnitude ? without_widening(value->args[0]) : value;
    if (expr->args[!at]->kind != SW_EXPR_CONSTANT || expr->sees_nulls ||
        value->role != SW_SUBTRACTS || side_of_first(f, value->args) == SW_NONE)
        return;
    sw_expr *limit = as_double(f->builder, expr->args[!at]);
    if (!limit || !isfinite(limit->value.real))
        return;
    bool has_most = !(expr->variant & (at ? SW_LESS : SW_GREATER)),
         has_least = !(expr->variant & (at ? SW_GREATER : SW_LESS));
    if (has_most)
        add_band_edge(f, expr, value->args, 0, limit);
    if (is_magnitude && has_most)
        add_band_edge(f, expr, value->args, 1, limit);
    else if (!is_magnitude && has_least &&
             (has_most || !sw_is_floating(value->type))) /* NaN passes any least. */
        add_band_edge(f, expr, value->args, 1, sw_expr_negate(f->builder, limit));
}

static bool tests_null(const sw_expr *test, const sw_expr *value)
{
    while (value->kind == SW_EXPR_RETYPE || value->role == SW_KEEPS_ORDER)
        value = value->args[0];
    return test->role == SW_TESTS_NULL && sw_expr_equal(test->args[0], value);
}

/* `a = b OR (a IS NULL AND b IS NULL)` implies `a <=> b`. */
static void take_null_safe(finder *f, const sw_expr *either)
{
    for (size_t i = 0; either->arg_count == 2 && i < 2; i++) {
        const sw_expr *equal = either->args[i], *nulls = either->args[!i];
        if (equal->role != SW_COMPARES || equal->variant != SW_EQUAL || nulls->kind != SW_EXPR_AND)
            continue;
        size_t swap = tests_null(nulls->args[0], equal->args[1]);
        if (!tests_null(nulls->args[swap], equal->args[0]) ||
            !tests_null(nulls->args[!swap], equal->args[1]))
            continue;
        size_t before = f->node->join.key_count;
        take_comparison(f, either->args[i], SW_NONE);
        if (f->node->join.key_count > before) {
            f->node->join.keys[before].is_null_safe = true;
            f->node->join.keys[before].source = either;
        }
    }
}

static bool implies(const sw_expr *whole, const sw_expr *part)
{
    bool by_any = false, by_all = true;
    for (size_t i = 0;
         (whole->kind == SW_EXPR_AND || whole->kind == SW_EXPR_OR) && i < whole->arg_count; i++) {
        bool by_this = implies(whole->args[i], part);
        by_any |= by_this;
        by_all &= by_this;
    }
    return whole->kind == SW_EXPR_AND  ? by_any
           : whole->kind == SW_EXPR_OR ? by_all
                                       : sw_expr_equal(whole, part);
}

/* Takes the comparisons of one branch that every branch has. */
static void take_common(finder *f, const sw_expr *either, sw_expr *branch)
{
    for (size_t i = 0; branch->kind == SW_EXPR_AND && i < branch->arg_count; i++)
        take_common(f, either, branch->args[i]);
    if (branch->role == SW_COMPARES && !sw_can_fail(branch) && implies(either, branch))
        take_comparison(f, branch, SW_NONE);
}

/* Two bounds that share an operand, as those of a BETWEEN do, leave the fewest pairs. */
static size_t worth_of(const candidate *left, const candidate *right)
{
    if (!left || !right)
        return left || right;
    return 2 + (sw_expr_equal(left->bound.low, right->bound.high) ||
                sw_expr_equal(left->bound.high, right->bound.low));
}

static void choose_bounds(const finder *f, sw_expr **conditions)
{
    enum { MOST_TRIED = 32 };
    const candidate *best[2] = {0};
    size_t count = spill_min(f->bound_count, MOST_TRIED);
    for (const candidate *a = f->bounds; a < f->bounds + count; a++) {
        for (const candidate *b = a; b < f->bounds + count; b++) {
            const candidate *pair[2] = {0};
            pair[b->side] = b;
            pair[a->side] = a;
            if (worth_of(pair[0], pair[1]) > worth_of(best[0], best[1]))
                memcpy(best, pair, sizeof best);
        }
    }
    for (size_t side = 0; side < 2; side++) {
        if (!best[side])
            continue;
        f->node->join.bounds[side] = best[side]->bound;
        if (best[side]->condition != SW_NONE)
            conditions[best[side]->condition] = NULL;
    }
}

/* The right side's value is always the low. Where it is to be the greater, the order is reversed.
 */
static bool settle_asof(const finder *f, sw_expr **conditions, size_t count)
{
    sw_join_node *join = &f->node->join;
    for (size_t i = 0; i < count; i++)
        if (conditions[i])
            return sw_builder_fail(f->builder,
                                   "an ASOF JOIN takes equalities and one comparison between its "
                                   "sides, and %s is neither; move it to WHERE",
                                   conditions[i]->sql ? conditions[i]->sql : "a condition");
    if (f->bound_count != 1)
        return sw_builder_fail(f->builder,
                               "an ASOF JOIN needs exactly one of <, <=, > and >= between its "
                               "sides, as in ON l.k = r.k AND l.ts >= r.ts");
    sw_join_bound reversed = join->bounds[0];
    if ((join->descends = reversed.low != NULL)) {
        join->bounds[1] = (sw_join_bound){.low = reversed.high,
                                          .high = reversed.low,
                                          .is_strict = reversed.is_strict,
                                          .source = reversed.source};
        join->bounds[0] = (sw_join_bound){0};
    }
    return true;
}

bool sw_find_join_keys(const sw_rewriter *r, sw_node *join, sw_expr **conditions, size_t count)
{
    finder f = {.rewriter = r, .builder = r->builder, .node = join};
    for (size_t i = 0; i < count; i++) {
        sw_expr *expr = conditions[i];
        if (expr->role == SW_COMPARES) {
            take_band(&f, expr);
            conditions[i] = take_comparison(&f, expr, i) ? NULL : expr;
        } else if (expr->kind == SW_EXPR_OR) {
            take_null_safe(&f, expr);
            take_common(&f, expr, expr->args[0]);
        }
    }
    choose_bounds(&f, conditions);
    return r->builder->status == SPILL_OK &&
           (!join->join.is_asof || settle_asof(&f, conditions, count));
}
