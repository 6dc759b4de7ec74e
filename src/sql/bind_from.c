/* What stands after FROM: it gives a SELECT its inputs. */
#include "relational/relational.h"
#include "sql/binder.h"

enum { MAX_NESTING = 1001 };

static sw_table *bind_range(sw_binder *b, const sw_ast *call)
{
    int64_t values[] = {0, 1, 1}; /* Without a call, one row. */
    if (call && !sw_check_arity(b, call, 1, 3))
        return NULL;
    for (size_t i = 0; call && i < call->arg_count; i++)
        if (!sw_bind_integer(b, call->args[i], "an argument of range", INT64_MIN,
                             &values[i + (call->arg_count == 1)]))
            return NULL;
    if (call && !values[2])
        return sw_sql_fail(b->sql, call->args[2]->place, "the step of range must not be 0");
    sw_builder *builder = &b->sql->builder;
    sw_table *table = sw_range_table(builder->arena, values[0], values[1], values[2], builder->err);
    if (!table)
        builder->status = SPILL_NO_MEMORY;
    return table;
}

static bool bind_table(sw_binder *b, const sw_ast_from *from)
{
    sw_builder *builder = &b->sql->builder;
    sw_table *table = NULL;
    if (!from->name) {
        table = bind_range(b, from->call);
    } else {
        builder->status = b->catalog->open(b->catalog->user, from->name, from->kind == SW_FROM_PATH,
                                           &table, builder->err);
        if (builder->status == SPILL_BAD_CALL)
            sw_sql_locate(b->sql, from->place);
    }
    if (!table || builder->status != SPILL_OK)
        return false;
    b->query->table = table;
    for (const sw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        size_t slot = sw_new_slot(b, column->name, column->type);
        if (slot == SW_NONE)
            return false;
        bool is_hidden = slot + table->has_file_names + table->has_positions >= table->column_count;
        if (from->kind != SW_FROM_NOTHING && !is_hidden &&
            !sw_add_binding(b, &b->inputs, column->name,
                            sw_expr_column(builder, slot, column->type)))
            return false;
    }
    b->query->position_slot = table->column_count - 2;
    return sw_bind_input_order(b) && (table->has_positions || sw_number_rows(b));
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
    return true;
}

static bool bind_subquery(sw_binder *b, const sw_ast_from *from)
{
    sw_binder inner = {.sql = b->sql,
                       .catalog = b->catalog,
                       .query = b->query,
                       .select = from->subquery,
                       .nesting = b->nesting};
    bool is_bound = sw_bind_select(&inner) && sw_take_outputs(b, &inner);
    b->first_step = b->query->step_count;
    return is_bound;
}

bool sw_bind_from(sw_binder *b, const sw_ast_from *from)
{
    if (++b->nesting > MAX_NESTING)
        return sw_sql_fail(b->sql, from->place,
                           "the query has more than %d subqueries and table functions; split it",
                           MAX_NESTING - 1);
    if (!(from->kind == SW_FROM_SUBQUERY   ? bind_subquery
          : from->kind == SW_FROM_FUNCTION ? sw_bind_table_function
                                           : bind_table)(b, from))
        return false;
    const sw_ast *renamed = from->column_aliases;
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
