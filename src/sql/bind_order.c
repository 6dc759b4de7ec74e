/* Where rows come from and the order they go in: the input functions, --sorted-by, --keep-order and
 * --partition-by. */
#include "column/print.h"
#include "expr/kernel.h"
#include "sql/binder.h"

#include <strings.h>

const char *const sw_input_functions[] = {"monotonically_increasing_id", "input_file_name", NULL};

bool sw_is_input_function(const char *name)
{
    return strcasecmp(name, sw_input_functions[0]) == 0 ||
           strcasecmp(name, sw_input_functions[1]) == 0;
}

sw_expr *sw_bind_input_function(sw_binder *b, const sw_ast *call)
{
    sw_builder *builder = &b->sql->builder;
    const sw_table *table = b->query->table;
    if (!table)
        return sw_sql_fail(b->sql, call->place, "%s describes a row, so it cannot stand in FROM",
                           call->name);
    sw_expr *expr = strcasecmp(call->name, sw_input_functions[0]) == 0
                        ? sw_expr_column(builder, b->query->position_slot, sw_type_of(SW_BIGINT))
                    : table->has_file_names
                        ? sw_expr_column(builder, table->column_count - 1, sw_type_of(SW_VARCHAR))
                        : sw_expr_text(builder, sw_text_from(""));
    if (expr)
        sw_note_column(b, expr, call->name, call->place);
    return expr;
}

bool sw_number_rows(sw_binder *b)
{
    size_t slot = b->query->position_slot = sw_new_slot(b, "input position", sw_type_of(SW_BIGINT));
    return slot != SW_NONE && sw_add_step(b, (sw_step){SW_STEP_NUMBER, .slot = slot});
}

/* The place in the scope of the column that an option names. The exact spelling wins. */
static size_t find_column(sw_binder *b, const sw_scope *scope, const char *option, const char *name)
{
    size_t found = SW_NONE;
    for (int exact = 0; exact <= 1; exact++)
        for (size_t i = scope->count; i-- > 0;)
            if ((exact ? strcmp : strcasecmp)(scope->items[i].name, name) == 0)
                found = i;
    sw_excerpt shown = sw_excerpt_of(name, strlen(name));
    if (found == SW_NONE) {
        sw_builder_fail(&b->sql->builder, "%s names the column %s, which the %s lacks; correct it",
                        option, shown.text, scope == &b->inputs ? "input" : "result");
    } else if (scope->items[found].expr->type.id == SW_CARRIED) {
        sw_builder_fail(&b->sql->builder,
                        "%s names the column %s, whose type %s has no order; use another", option,
                        shown.text, sw_type_name(scope->items[found].expr->type).text);
        found = SW_NONE;
    }
    return found;
}

bool sw_bind_input_order(sw_binder *b)
{
    const sw_ast_keys *list = &b->catalog->sorted_by;
    sw_sort_key *keys = sw_sql_array(b->sql, list->count, sizeof *keys);
    for (size_t k = 0; keys && k < list->count; k++) {
        size_t column = find_column(b, &b->inputs, "--sorted-by", list->items[k].expr->name);
        if (column == SW_NONE)
            return false;
        keys[k] = sw_sort_key_of(b, &list->items[k], b->inputs.items[column].expr->slot);
    }
    return keys && (!list->count || sw_add_step(b, (sw_step){SW_STEP_VERIFY, .keys = keys,
                                                             .key_count = list->count}));
}

bool sw_bind_output_order(sw_binder *b)
{
    const sw_step *last = b->query->steps + b->query->step_count;
    while (last > b->query->steps &&
           (last[-1].kind == SW_STEP_COMPUTE || last[-1].kind == SW_STEP_NUMBER))
        last--;
    bool is_ordered =
        last > b->query->steps && (last[-1].kind == SW_STEP_SORT || last[-1].kind == SW_STEP_LIMIT);
    if (b->catalog->keep_order && !is_ordered &&
        !sw_add_step(
            b, (sw_step){SW_STEP_LIMIT, .slot = b->query->position_slot, .limit = UINT64_MAX}))
        return false;
    const sw_ast_keys *list = &b->catalog->partition_by;
    sw_query *query = b->query;
    query->partition_columns = sw_sql_array(b->sql, list->count, sizeof(size_t));
    sw_sort_key *keys = sw_sql_array(b->sql, list->count, sizeof *keys);
    if (!query->partition_columns || !keys)
        return false;
    for (size_t k = 0; k < list->count; k++) {
        const char *name = list->items[k].expr->name;
        size_t column = query->partition_columns[k] =
            find_column(b, &b->outputs, "--partition-by", name);
        if (column == SW_NONE)
            return false;
        for (size_t earlier = 0; earlier < k; earlier++)
            if (query->partition_columns[earlier] == column)
                return sw_builder_fail(&b->sql->builder, "--partition-by names %s twice; keep one",
                                       sw_excerpt_of(name, strlen(name)).text);
        keys[k] = (sw_sort_key){query->output_slots[column], .nulls_first = true};
    }
    if (list->count == query->output_count)
        return sw_builder_fail(&b->sql->builder, "--partition-by names every column, which leaves "
                                                 "none for the files; select one more");
    return !list->count ||
           sw_add_step(b, (sw_step){SW_STEP_CLUSTER, .keys = keys, .key_count = list->count});
}
