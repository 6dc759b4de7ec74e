/* Set operations. Each column of the result takes the type that its branches have in common,
 * widened from left to right as in Spark: INT, then DECIMAL(3,1), then DOUBLE give DECIMAL(11,1),
 * then DOUBLE. */
#include "column/print.h"
#include "expr/function.h"
#include "expr/kernel.h"
#include "sql/binder.h"

#include <strings.h>

typedef struct {
    const char *name;
    sw_expr **exprs; /* One for each branch. */
} union_column;

typedef struct {
    sw_binder *outer;
    const sw_ast_from *from;
    sw_binder *branches;
    union_column *columns;
    size_t column_count;
} union_binder;

static const char *name_of(const union_binder *u)
{
    static const char *const names[][2] = {
        {"UNION", "UNION ALL"}, {"INTERSECT", "INTERSECT ALL"}, {"EXCEPT", "EXCEPT ALL"}};
    return names[u->from->operation][u->from->keeps_copies];
}

/* In the branches before, it is NULL. */
static union_column *add_column(union_binder *u, const char *name)
{
    sw_sql *sql = u->outer->sql;
    sw_expr **exprs = sw_sql_array(sql, u->from->branch_count, sizeof(sw_expr *));
    union_column *added = exprs ? SW_SQL_PUSH(sql, u->columns, u->column_count) : NULL;
    if (added)
        *added = (union_column){.name = name, .exprs = exprs};
    return added;
}

static union_column *column_named(union_binder *u, const char *name)
{
    for (size_t c = 0; c < u->column_count; c++)
        if (strcasecmp(u->columns[c].name, name) == 0)
            return &u->columns[c];
    return add_column(u, name);
}

static bool match_columns(union_binder *u, size_t branch)
{
    sw_sql *sql = u->outer->sql;
    sw_place place = u->from->branches[branch].place;
    const sw_scope *outputs = &u->branches[branch].outputs;
    if (branch && !u->from->by_name && outputs->count != u->column_count)
        return sw_sql_fail(
            sql, place,
            "this branch of %s has %zu column%s, and the first has %zu; select as many%s",
            name_of(u), outputs->count, outputs->count == 1 ? "" : "s", u->column_count,
            u->from->operation == SW_UNION ? ", or write UNION ALL BY NAME" : "");
    for (size_t i = 0; i < outputs->count; i++) {
        const char *name = outputs->items[i].name;
        union_column *column = u->from->by_name ? column_named(u, name)
                               : branch         ? &u->columns[i]
                                                : add_column(u, name);
        if (!column)
            return false;
        if (column->exprs[branch])
            return sw_sql_fail(sql, place,
                               "this branch of %s BY NAME has two columns named %s; rename one",
                               name_of(u), sw_excerpt_of(name, strlen(name)).text);
        column->exprs[branch] = outputs->items[i].expr;
    }
    return true;
}

/* Carried types that two tables describe alike are one type. */
static sw_expr *as_same_shape(sw_binder *branch, sw_expr *expr, sw_type type)
{
    if (type.id != SW_CARRIED || expr->type.shape == type.shape ||
        !sw_shapes_equal(expr->type.shape, type.shape))
        return expr;
    size_t slot = sw_slot_of(branch, expr);
    return slot == SW_NONE ? NULL : sw_expr_column(&branch->sql->builder, slot, type);
}

static bool fail_types(union_binder *u, const union_column *column, size_t branch)
{
    sw_type so_far = column->exprs[0]->type, own = column->exprs[branch]->type;
    bool are_nested = so_far.id == SW_CARRIED && own.id == SW_CARRIED;
    return sw_sql_fail(u->outer->sql, u->from->branches[branch].place,
                       "column %s is %s%s in this branch of %s, but %s before it; %s",
                       sw_excerpt_of(column->name, strlen(column->name)).text,
                       are_nested ? "another " : "", sw_type_name(own).text, name_of(u),
                       sw_type_name(so_far).text,
                       are_nested ? "such columns must have the same parts and come from the same "
                                    "format, so convert one table first"
                                  : "CAST one of them, or check the order of the columns");
}

static bool is_detected(const union_binder *u, const sw_expr *expr)
{
    return expr->kind == SW_EXPR_COLUMN && u->outer->query->slots[expr->slot].is_detected;
}

static spill_status to_exact_double(sw_call *call, size_t row)
{
    int64_t value = call->args[0].ints[row];
    if ((spill_int128)(call->out.doubles[row] = (double)value) == value)
        return SPILL_OK;
    return sw_call_fail(
        call, "%lld would lose digits as a DOUBLE; CAST it, or the other branches to DECIMAL",
        (long long)value);
}

/* Detection loses nothing: it keeps `01234` as text, and a long id exact. Widening must not undo
 * that because another table happens to hold other values. */
static bool protect_detected(union_binder *u, const union_column *column, size_t branch,
                             sw_type common)
{
    for (size_t i = 0; i <= branch; i++) {
        sw_expr **expr = &column->exprs[i];
        sw_type own = (*expr)->type;
        bool may_lose = own.id == SW_VARCHAR
                            ? common.id != SW_VARCHAR
                            : own.id != SW_NULL && !sw_is_floating(own) && sw_is_floating(common);
        if (!may_lose || !is_detected(u, *expr))
            continue;
        const char *name = u->outer->query->slots[(*expr)->slot].name;
        sw_excerpt shown = sw_excerpt_of(name, strlen(name));
        if (own.id != SW_BIGINT)
            return sw_sql_fail(u->outer->sql, u->from->branches[i].place,
                               "column %s was detected as %s in this branch of %s, but the "
                               "others make it %s, which could change its values; "
                               "CAST it or them, or if all are text files pass --schema '`%s` %s'",
                               shown.text, own.id == SW_VARCHAR ? "text" : sw_type_name(own).text,
                               name_of(u), sw_type_name(common).text, shown.text,
                               sw_type_name(own).text);
        if (!(*expr = sw_call_by_rows(&u->outer->sql->builder,
                                      &(sw_scalar_function){.row_kernel = to_exact_double}, common,
                                      expr, 1)))
            return false;
    }
    return true;
}

/* So that a value that does not convert is reported with its column. */
static bool label_casts(union_binder *u, const union_column *column)
{
    static const char prefix[] = "the union's column ";
    char *label = NULL;
    for (size_t i = 0; i < u->from->branch_count; i++) {
        if (column->exprs[i]->kind != SW_EXPR_CALL || column->exprs[i]->sql)
            continue;
        if (!label &&
            !(label = sw_sql_array(u->outer->sql, sizeof prefix + strlen(column->name), 1)))
            return false;
        stpcpy(stpcpy(label, prefix), column->name);
        sw_label(column->exprs[i], label);
    }
    return true;
}

static bool widen(union_binder *u, union_column *column)
{
    sw_sql *sql = u->outer->sql;
    sw_expr **exprs = column->exprs;
    for (size_t i = 0; i < u->from->branch_count; i++) {
        exprs[i] = exprs[i] ? exprs[i] : sw_expr_null(&sql->builder, sw_type_of(SW_NULL));
        if (!exprs[i] || !(exprs[i] = as_same_shape(&u->branches[i], exprs[i], exprs[0]->type)))
            return false;
        sw_type so_far = exprs[0]->type, own = exprs[i]->type, common;
        if (sw_type_equal(so_far, own))
            continue;
        if (!sw_common_nested(&sql->builder, so_far, own,
                              u->from->by_name ? SW_BY_NAME : SW_SAME_NAMES, &common))
            return fail_types(u, column, i);
        for (size_t k = 0; u->from->by_name && sw_is_nested(common) && k <= i; k++)
            exprs[k] = sw_expr_cast(&sql->builder, exprs[k], common, SW_CAST_BY_NAME);
        if (sql->builder.status != SPILL_OK)
            return false;
        if (!protect_detected(u, column, i, common))
            return false;
        if (!sw_unify(&sql->builder, exprs, i + 1))
            return sw_sql_locate(sql, u->from->branches[i].place);
    }
    return label_casts(u, column);
}

/* Returns the union's slot. */
static size_t copy_column(union_binder *u, sw_node *node, const union_column *column)
{
    sw_builder *builder = &u->outer->sql->builder;
    sw_type type = column->exprs[0]->type;
    bool any_detected = false;
    for (size_t i = 0; i < node->input_count; i++) {
        sw_expr *expr = column->exprs[i];
        if (!sw_add_slot(builder, &node->copy.sources[i], sw_slot_of(&u->branches[i], expr)))
            return SW_NONE;
        any_detected |= is_detected(u, expr);
        /* A CHAR(n) or a collation in any branch must still stop a comparison that would mislead.
         */
        if (!type.origin || sw_origin_of(expr->type).char_length)
            type.origin = expr->type.origin;
    }
    size_t slot = sw_new_slot(u->outer, column->name, type);
    if (!sw_add_slot(builder, &node->made, slot))
        return SW_NONE;
    u->outer->query->slots[slot].is_detected = any_detected;
    return slot;
}

/* It is pruned again unless the query calls input_file_name(). */
static size_t copy_file_names(union_binder *u, sw_node *node)
{
    sw_builder *builder = &u->outer->sql->builder;
    union_column column = {.name = "input_file_name()",
                           .exprs =
                               sw_builder_array(builder, node->input_count, sizeof(sw_expr *))};
    for (size_t i = 0; column.exprs && i < node->input_count; i++)
        if (!(column.exprs[i] = sw_file_name_of(&u->branches[i])))
            return SW_NONE;
    return column.exprs ? copy_column(u, node, &column) : SW_NONE;
}

static bool add_union(union_binder *u)
{
    sw_binder *b = u->outer;
    size_t count = u->from->branch_count;
    sw_node node = {
        .kind = SW_NODE_UNION_ALL,
        .inputs = sw_sql_array(b->sql, count, sizeof(sw_node *)),
        .input_count = count,
        .copy = {.sources = sw_sql_array(b->sql, count, sizeof(sw_slots)), .position = SW_NONE}};
    if (!node.inputs || !node.copy.sources)
        return false;
    for (const union_column *column = u->columns; column < u->columns + u->column_count; column++)
        if (!sw_add_input(b, column->name, copy_column(u, &node, column)))
            return false;
    b->rows = (sw_relation){.file_name = copy_file_names(u, &node)};
    for (size_t i = 0; i < count; i++)
        node.inputs[i] = u->branches[i].rows.node;
    return b->rows.file_name != SW_NONE &&
           (b->rows.node = sw_node_create(&b->sql->builder, b->query, node));
}

static bool add_comparison(union_binder *u)
{
    for (size_t c = 0; c < u->column_count; c++)
        for (size_t i = 0; i < 2; i++)
            u->branches[i].outputs.items[c].expr = u->columns[c].exprs[i];
    return sw_bind_intersect_or_except(u->outer, u->from, &u->branches[0], &u->branches[1]);
}

bool sw_bind_set_operation(sw_binder *b, const sw_ast_from *from)
{
    union_binder u = {.outer = b,
                      .from = from,
                      .branches = sw_sql_array(b->sql, from->branch_count, sizeof(sw_binder))};
    if (!u.branches)
        return false;
    for (size_t i = 0; i < from->branch_count; i++) {
        u.branches[i] = sw_inner_binder(b, from->branches[i].select);
        if (!sw_bind_select(&u.branches[i]) || !match_columns(&u, i))
            return false;
    }
    for (union_column *column = u.columns; column < u.columns + u.column_count; column++)
        if (!widen(&u, column))
            return false;
    return (from->operation == SW_UNION ? add_union : add_comparison)(&u) && sw_number_rows(b) &&
           (from->keeps_copies || sw_drop_copies(b, from->place));
}
