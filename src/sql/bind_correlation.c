/* Takes the correlation out of a subquery's WHERE, and has the rest of the subquery respect it. In
 *
 *     (SELECT max(u.x) FROM u WHERE u.k = t.k)
 *
 * u is grouped by k, and then joined. With `u.ts < t.ts` too, no grouping of u can serve. Then the
 * join comes first, and its rows are grouped by the outer row that they came from. */
#include "expr/function.h"
#include "sql/subquery.h"

static sw_slot_range slots_read(const sw_expr *expr)
{
    sw_slot_range range = SW_NO_SLOTS;
    sw_visit_expr_reads(expr, sw_widen_slot_range, &range);
    return range;
}

static bool reads_outer(const sw_correlation *c, const sw_expr *expr)
{
    return slots_read(expr).least < c->first_slot;
}

static bool reads_inner(const sw_correlation *c, const sw_expr *expr)
{
    return slots_read(expr).greatest >= c->first_slot && slots_read(expr).least != SW_NONE;
}

static bool is_random(const sw_expr *expr)
{
    bool found = expr->role == SW_IS_RANDOM;
    for (size_t i = 0; !found && i < expr->arg_count; i++)
        found = is_random(expr->args[i]);
    return found;
}

static bool divide(sw_binder *b, sw_expr *condition, sw_expr ***local, size_t *local_count)
{
    sw_correlation *c = b->correlation;
    bool is_correlated = reads_outer(c, condition);
    if (is_correlated && condition->kind == SW_EXPR_AND) {
        for (size_t i = 0; i < condition->arg_count; i++)
            if (!divide(b, condition->args[i], local, local_count))
                return false;
        return true;
    }
    /* One draw would serve all the outer rows. */
    if (is_correlated && (c->has_folded_random || is_random(condition)))
        return sw_sql_fail(b->sql, c->node->place,
                           "a random value cannot stand in a condition on the outer row; compute "
                           "it in a subquery of one side");
    sw_expr **added = is_correlated ? SW_SQL_PUSH(b->sql, c->conditions, c->condition_count)
                                    : SW_SQL_PUSH(b->sql, *local, *local_count);
    if (added)
        *added = condition;
    return added;
}

/* In an equality of an inner and an outer value, the index of the inner one; otherwise SW_NONE. */
static size_t inner_operand(const sw_correlation *c, const sw_expr *condition)
{
    if (condition->role != SW_COMPARES || (condition->variant & ~SW_NULL_SAFE) != SW_EQUAL)
        return SW_NONE;
    size_t inner = reads_outer(c, condition->args[0]);
    return reads_outer(c, condition->args[inner]) || reads_inner(c, condition->args[!inner])
               ? SW_NONE
               : inner;
}

static bool take_keys(sw_binder *b)
{
    sw_correlation *c = b->correlation;
    for (sw_expr **condition = c->conditions; condition < c->conditions + c->condition_count;
         condition++) {
        if (!reads_inner(c, *condition))
            continue;
        sw_expr *args[] = {(*condition)->args[0], (*condition)->args[1]};
        size_t inner = inner_operand(c, *condition);
        SW_ASSERT(inner < 2);
        if (!(args[inner] = sw_column_of(b, args[inner])) ||
            !(*condition = sw_expr_finish(&b->sql->builder, **condition, args, 2)))
            return false;
        if (sw_find_slot(c->keys, args[inner]->slot) == SW_NONE &&
            !sw_add_slot(&b->sql->builder, &c->keys, args[inner]->slot))
            return false;
    }
    return true;
}

bool sw_join_to_outer_rows(sw_binder *b)
{
    sw_builder *builder = &b->sql->builder;
    sw_correlation *c = b->correlation;
    sw_join_node join = {.kind = SW_LEFT_JOIN,
                         .condition = sw_all_of(builder, c->conditions, c->condition_count)};
    if (!join.condition ||
        !(b->aggregate_filter = sw_column_of(b, sw_expr_integer(builder, SW_BOOLEAN, true))) ||
        !(c->bottom =
              sw_number_create(builder, b->query, b->rows.node))) /* Its input is replaced. */
        return false;
    c->method = SW_BY_OUTER_ROW;
    b->computed.count = 0;
    return sw_add_slot(builder, &c->keys, *c->bottom->made.items) &&
           (b->rows.node = sw_join_node_create(builder, b->query, c->bottom, b->rows.node, join));
}

static bool refuse(sw_binder *b, const char *what, const char *advice)
{
    return sw_sql_fail(b->sql, b->correlation->node->place,
                       "a correlated subquery with %s is not supported; %s", what, advice);
}

static bool choose_method(sw_binder *b)
{
    sw_correlation *c = b->correlation;
    const sw_ast_select *select = b->select;
    bool are_keys = true, aggregates = select->having;
    for (size_t i = 0; i < c->condition_count; i++)
        are_keys &=
            !reads_inner(c, c->conditions[i]) || inner_operand(c, c->conditions[i]) != SW_NONE;
    for (size_t i = 0; i < select->item_count; i++)
        aggregates |= sw_has_aggregate(b, select->items[i].expr);
    for (size_t i = 0; i < select->order_by.count; i++)
        aggregates |= sw_has_aggregate(b, select->order_by.items[i].expr);
    c->has_one_row = aggregates && sw_has_no_group_keys(b) && !select->sets.count;
    if (select->sets.count)
        return refuse(b, "grouping sets", "group it in FROM, and join that");
    if (are_keys) {
        c->method = SW_BY_KEYS;
        return take_keys(b);
    }
    if (c->has_one_row)
        return sw_join_to_outer_rows(b);
    c->method = SW_BY_ROWS;
    if (select->limit || select->offset)
        return refuse(b, "LIMIT and a condition other than = on the outer row",
                      "use an ASOF JOIN, or max_by or min_by");
    return !(select->is_grouped || (select->is_distinct && c->node->kind == SW_AST_SUBQUERY)) ||
           refuse(b, "GROUP BY or DISTINCT and a condition other than = on the outer row",
                  "write it as a join");
}

bool sw_take_correlation(sw_binder *b, sw_expr *where)
{
    sw_expr **local = NULL;
    size_t count = 0;
    if (!divide(b, where, &local, &count) ||
        !sw_add_filter(b, sw_all_of(&b->sql->builder, local, count)) || !sw_add_early_subqueries(b))
        return false;
    return b->sql->builder.status == SPILL_OK &&
           (!b->correlation->condition_count || choose_method(b));
}

bool sw_is_correlated(const sw_binder *b)
{
    return b->correlation && b->correlation->method != SW_UNCORRELATED;
}

bool sw_add_correlation_keys(sw_binder *b, sw_node *aggregate)
{
    sw_slots keys = b->correlation ? b->correlation->keys : (sw_slots){0};
    for (const size_t *slot = keys.items; slot < keys.items + keys.count; slot++)
        if (!sw_add_group_key(b, aggregate,
                              sw_expr_column(&b->sql->builder, *slot, b->query->slots[*slot].type),
                              b->correlation->node->place))
            return false;
    aggregate->calls.always_has_row &= !keys.count;
    return true;
}

/* LIMIT and OFFSET count each key's rows. */
static bool limit_each_key(sw_binder *b, sw_sort_node sort)
{
    sw_builder *builder = &b->sql->builder;
    sw_slots partition = b->correlation->keys;
    sw_sort_key *keys = sw_sql_array(b->sql, partition.count + sort.keys.count, sizeof *keys);
    if (!keys)
        return false;
    size_t count = 0;
    for (; count < partition.count; count++)
        keys[count] = sw_sort_key_of(b, &(sw_ast_key){0}, partition.items[count]);
    for (size_t k = 0; k < sort.keys.count; k++)
        if (sw_find_slot(partition, sort.keys.items[k].column) == SW_NONE)
            keys[count++] = sort.keys.items[k];
    sw_expr *number = sw_number_within(b, sw_window_function_named("row_number"),
                                       (sw_keys){keys, count}, partition.count);
    int64_t last = sw_saturate((spill_int128)sort.offset + sort.limit);
    sw_expr *range[] = {sw_expr_compare(builder, SW_GREATER, number,
                                        sw_expr_integer(builder, SW_BIGINT, (int64_t)sort.offset)),
                        sw_expr_compare(builder, SW_LESS | SW_EQUAL, number,
                                        sw_expr_integer(builder, SW_BIGINT, last))};
    sw_expr *condition = sort.offset ? sw_all_of(builder, range, 2) : range[1];
    if (condition)
        sw_label(condition, "the subquery's LIMIT");
    return condition && sw_add_filter(b, condition);
}

bool sw_end_correlated(sw_binder *b, sw_expr *having, sw_expr **order_keys, size_t count)
{
    sw_correlation *c = b->correlation;
    if (b->windows.made.count || b->select->qualify)
        return refuse(b, "a window function",
                      "compute that in FROM, and correlate a query around it");
    if (c->has_one_row && b->late_subqueries.count)
        return refuse(b, "a subquery beside its aggregates", "move that one out of it");
    sw_sort_node sort;
    if (!sw_add_group_nodes(b))
        return false;
    if (c->has_one_row) {
        if (!sw_bind_ordering(b, order_keys, 0, &sort))
            return false;
        c->having = sort.offset || !sort.limit
                        ? sw_expr_integer(&b->sql->builder, SW_BOOLEAN, false)
                        : having;
        return b->sql->builder.status == SPILL_OK;
    }
    bool needs_distinct = b->select->is_distinct && c->method == SW_BY_KEYS;
    if (!sw_add_filter(b, having) ||
        (needs_distinct && !sw_add_distinct_node(b, order_keys, count)) ||
        !sw_bind_ordering(b, order_keys, count, &sort))
        return false;
    return (sort.limit == SW_NO_LIMIT && !sort.offset) || limit_each_key(b, sort);
}
