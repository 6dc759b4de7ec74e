/* What stands after FROM: it gives a SELECT its inputs. */
#include "sql/binder.h"

#include <strings.h>

enum { MAX_NESTING = 1001 };

bool sw_check_nesting(sw_binder *b, size_t nesting, sw_place place)
{
    b->statement->deepest = spill_max(b->statement->deepest, nesting);
    return nesting <= MAX_NESTING ||
           sw_sql_fail(b->sql, place,
                       "the query has more than %d subqueries, joins and table functions; split it",
                       MAX_NESTING - 1);
}

bool sw_add_input(sw_binder *b, const char *name, size_t slot)
{
    return slot != SW_NONE &&
           sw_add_binding(b, &b->inputs, name,
                          sw_expr_column(&b->sql->builder, slot, b->query->slots[slot].type));
}

/* Without a call it is the one row of a SELECT that has no FROM. */
static bool bind_range(sw_binder *b, const sw_ast_from *from)
{
    const sw_ast *call = from->call;
    int64_t values[] = {0, 1, 1};
    if (call && !sw_check_arity(b, call, 1, 3))
        return false;
    for (size_t i = 0; call && i < call->arg_count; i++)
        if (!sw_bind_integer(b, call->args[i], "an argument of range", INT64_MIN,
                             &values[i + (call->arg_count == 1)]))
            return false;
    if (call && !values[2])
        return sw_sql_fail(b->sql, call->args[2]->place, "the step of range must not be 0");
    sw_node range = {.kind = SW_NODE_RANGE,
                     .range = {.start = values[0], .end = values[1], .step = values[2]}};
    if (call &&
        !(sw_add_slot(&b->sql->builder, &range.made, sw_new_slot(b, "id", sw_type_of(SW_BIGINT))) &&
          sw_add_input(b, "id", range.made.items[0])))
        return false;
    b->rows = (sw_relation){.node = sw_node_create(&b->sql->builder, b->query, range),
                            .file_name = SW_NONE};
    return b->rows.node && sw_bind_input_order(b, "range", (sw_ast_keys){0}) && sw_number_rows(b);
}

static sw_expr *stored_column(const sw_scope *stored, const char *name)
{
    for (size_t i = 0; i < stored->count; i++)
        if (strcasecmp(stored->items[i].name, name) == 0)
            return stored->items[i].expr;
    return NULL;
}

/* The files' columns are found by name, and one that they lack is NULL, as in Spark. */
static bool apply_declaration(sw_binder *b, const sw_ast_from *from, sw_table_schema declared)
{
    sw_builder *builder = &b->sql->builder;
    sw_scope stored = b->inputs;
    size_t found = 0, first_key = declared.count - declared.partition_count;
    b->inputs = (sw_scope){0};
    for (size_t c = 0; c < declared.count; c++) {
        const sw_column *column = &declared.columns[c];
        sw_expr *expr = stored_column(&stored, column->name);
        found += expr != NULL;
        if (c >= first_key ? !expr : c + 1 == first_key && !found)
            return sw_sql_fail(b->sql, from->place,
                               "%s has no %s %s%s; correct the table's declaration or its place",
                               b->rows.table->description,
                               c >= first_key ? "folders for" : "column", column->name,
                               c >= first_key ? "" : ", nor any other that is declared");
        if (!expr)
            expr = sw_expr_null(builder, column->type);
        else if (column->type.id != SW_NULL && expr->type.id != SW_CARRIED &&
                 !sw_type_equal(expr->type, column->type)) {
            if ((expr = sw_expr_cast(builder, expr, column->type, SW_CAST_BY_NAME)))
                sw_label(expr, column->name);
            expr = sw_column_of(b, expr);
        }
        if (!sw_add_binding(b, &b->inputs, column->name, expr))
            return sw_sql_locate(b->sql, from->place);
    }
    return true;
}

/* As in Spark, either may be given as text. */
static bool bind_as_of(sw_binder *b, const sw_ast_from *from, sw_as_of *out)
{
    sw_builder *builder = &b->sql->builder;
    const sw_ast *node = from->version ? from->version : from->timestamp;
    const char *what = from->version ? "the version" : "the timestamp";
    *out = (sw_as_of){0};
    if (!node)
        return true;
    sw_expr *given = sw_bind_value(b, node, what);
    if (!given)
        return false;
    bool is_fit = given->type.id == SW_VARCHAR ||
                  (from->version ? sw_is_integer : sw_is_datetime)(given->type);
    sw_type type = from->version ? sw_type_of(SW_BIGINT) : sw_instant_type();
    sw_expr *value =
        is_fit ? sw_expr_evaluate_now(builder, sw_expr_cast(builder, given, type, SW_TRY_CAST))
               : NULL;
    if (!value || value->value.is_null || (from->version && value->value.integer < 0))
        return sw_sql_fail(b->sql, node->place, "%s must be %s", what,
                           from->version ? "a whole number, from 0 on"
                                         : "a date or a time, such as '2024-01-31 12:00:00'");
    *out = (sw_as_of){from->version ? SW_AS_OF_VERSION : SW_AS_OF_TIMESTAMP, value->value.integer};
    return true;
}

static bool bind_table(sw_binder *b, const sw_ast_from *from)
{
    sw_builder *builder = &b->sql->builder;
    sw_opened_table opened = {0};
    sw_as_of as_of;
    if (!bind_as_of(b, from, &as_of))
        return false;
    builder->status = b->catalog->open(b->catalog->user, from, as_of, &opened, builder->err);
    sw_table *table = opened.table;
    if (builder->status == SPILL_BAD_CALL)
        sw_sql_locate(b->sql, from->place);
    sw_node *scan = builder->status == SPILL_OK && sw_check_slot_count(b, table->column_count)
                        ? sw_scan_create(builder, b->query, table)
                        : NULL;
    if (!scan)
        return false;
    const size_t *slots = scan->made.items;
    b->rows = (sw_relation){
        .node = scan,
        .position = table->has_positions ? slots[sw_position_column(table)] : SW_NONE,
        .file_name = table->has_file_names ? slots[sw_file_name_column(table)] : SW_NONE,
        .table = table};
    for (size_t c = 0; c + table->has_file_names + table->has_positions < table->column_count; c++)
        if (!sw_add_input(b, table->columns[c].name, slots[c]))
            return false;
    return sw_bind_input_order(b, table->description, opened.sorted_by) &&
           (table->has_positions || sw_number_rows(b)) &&
           (!opened.declared.count || apply_declaration(b, from, opened.declared));
}

bool sw_take_outputs(sw_binder *b, sw_binder *inner)
{
    b->inputs = (sw_scope){0};
    for (const sw_binding *output = inner->outputs.items;
         output < inner->outputs.items + inner->outputs.count; output++) {
        sw_expr *expr = output->expr;
        if (expr->kind != SW_EXPR_CONSTANT) {
            size_t slot = sw_slot_of(inner, expr);
            if (slot == SW_NONE)
                return false;
            b->query->slots[slot].name = output->name;
            expr = sw_expr_column(&b->sql->builder, slot, expr->type);
        }
        if (!sw_add_binding(b, &b->inputs, output->name, expr))
            return false;
    }
    b->rows = inner->rows;
    return true;
}

static bool bind_subquery(sw_binder *b, const sw_ast_from *from)
{
    sw_binder *inner = SW_SQL_NEW(b->sql, sw_binder); /* Too large for a stack of a thousand. */
    if (inner)
        *inner = sw_inner_binder(b, from->subquery);
    return inner && sw_bind_select(inner) && sw_take_outputs(b, inner);
}

/* Hive's FROM before several INSERTs. Its columns keep their tables' names. */
static bool bind_common_from(sw_binder *b, const sw_ast_from *from)
{
    if (!sw_bind_from(b, &from->subquery->from))
        return false;
    for (sw_binding *input = b->inputs.items; input < b->inputs.items + b->inputs.count; input++)
        if (input->expr->kind != SW_EXPR_CONSTANT && !(input->expr = sw_column_of(b, input->expr)))
            return false;
    b->computed.count = 0;
    return true;
}

static bool bind_body(sw_binder *b, const sw_ast_from *from)
{
    return (from->named && from->named->is_common_from ? bind_common_from : bind_subquery)(b, from);
}

static const sw_bound_cte *find_or_bind_cte(sw_binder *b, const sw_ast_from *from)
{
    sw_statement *statement = b->statement;
    for (size_t i = 0; i < statement->cte_count; i++)
        if (statement->ctes[i].named == from->named)
            return &statement->ctes[i];
    size_t deepest_before = statement->deepest;
    statement->deepest = b->nesting;
    if (!bind_body(b, from) ||
        !sw_add_node(b, (sw_node){.kind = SW_NODE_CTE, .name = from->named->name}))
        return NULL;
    sw_bound_cte *added = SW_SQL_PUSH(b->sql, statement->ctes, statement->cte_count);
    if (added)
        *added = (sw_bound_cte){.named = from->named,
                                .rows = b->rows,
                                .columns = b->inputs,
                                .nesting = statement->deepest - b->nesting};
    statement->deepest = deepest_before;
    return added;
}

/* A WITH that is used once is a subquery. Each use of any other is a scan of one CTE. */
static bool bind_shared(sw_binder *b, const sw_ast_from *from)
{
    sw_builder *builder = &b->sql->builder;
    const sw_bound_cte *cte = find_or_bind_cte(b, from);
    sw_node *scan = cte && sw_check_nesting(b, b->nesting + cte->nesting, from->place) &&
                            sw_check_slot_count(b, cte->columns.count)
                        ? sw_cte_scan_create(builder, b->query, cte->rows.node)
                        : NULL;
    if (!scan)
        return false;
    b->inputs = (sw_scope){0};
    for (const sw_binding *column = cte->columns.items;
         column < cte->columns.items + cte->columns.count; column++)
        if (!(column->expr->kind == SW_EXPR_CONSTANT
                  ? sw_add_binding(b, &b->inputs, column->name, column->expr)
                  : sw_add_input(b, column->name,
                                 sw_cte_scan_slot(builder, b->query, scan, column->expr->slot))))
            return false;
    for (size_t i = 0; i < b->inputs.count; i++) {
        b->inputs.items[i].qualifier = cte->columns.items[i].qualifier;
        b->inputs.items[i].needs_qualifier = cte->columns.items[i].needs_qualifier;
    }
    b->rows = cte->rows;
    b->rows.node = scan;
    b->rows.position = sw_cte_scan_slot(builder, b->query, scan, b->rows.position);
    if (b->rows.file_name != SW_NONE)
        b->rows.file_name = sw_cte_scan_slot(builder, b->query, scan, b->rows.file_name);
    sw_keys order = b->rows.window_order;
    sw_sort_key *keys = sw_sql_array(b->sql, order.count, sizeof *keys);
    for (size_t k = 0; keys && k < order.count; k++) {
        keys[k] = order.items[k];
        keys[k].column = sw_cte_scan_slot(builder, b->query, scan, keys[k].column);
    }
    b->rows.window_order.items = keys;
    return builder->status == SPILL_OK;
}

static bool bind_input(sw_binder *b, const sw_ast_from *from)
{
    switch (from->kind) {
    case SW_FROM_NOTHING:
    case SW_FROM_RANGE:
        return bind_range(b, from);
    case SW_FROM_SUBQUERY:
        return (from->named && from->named->uses > 1 ? bind_shared : bind_body)(b, from);
    case SW_FROM_FUNCTION:
        return sw_bind_table_function(b, from);
    case SW_FROM_SET_OPERATION:
        return sw_bind_set_operation(b, from);
    case SW_FROM_JOIN:
        return sw_bind_join(b, from);
    case SW_FROM_PIVOT:
        return sw_bind_pivot(b, from);
    case SW_FROM_UNPIVOT:
        return sw_bind_unpivot(b, from);
    case SW_FROM_GENERATOR:
        return sw_bind_generator_input(b, from);
    case SW_FROM_VALUES:
        return sw_bind_values(b, from);
    case SW_FROM_NAME:
    case SW_FROM_PATH:
        break;
    }
    return bind_table(b, from);
}

bool sw_bind_from(sw_binder *b, const sw_ast_from *from)
{
    if (!sw_check_nesting(b, ++b->nesting, from->place) || !bind_input(b, from))
        return false;
    const sw_ast *renamed = from->column_aliases;
    if (from->kind == SW_FROM_GENERATOR || (from->named && from->named->is_common_from) ||
        (from->kind == SW_FROM_JOIN && !from->alias && !renamed))
        return true;
    size_t kept = 0;
    for (size_t i = 0; i < b->inputs.count; i++)
        if (!b->inputs.items[i].needs_qualifier)
            b->inputs.items[kept++] = b->inputs.items[i];
    b->inputs.count = kept;
    if (renamed && renamed->arg_count != b->inputs.count)
        return sw_sql_fail(b->sql, renamed->place, "these are %zu names for %zu columns",
                           renamed->arg_count, b->inputs.count);
    for (size_t i = 0; i < b->inputs.count; i++) {
        b->inputs.items[i].qualifier = from->alias;
        if (renamed)
            b->inputs.items[i].name = renamed->args[i]->name;
    }
    return true;
}
