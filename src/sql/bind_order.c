/* Where rows come from and the order they go in: the input functions, --sorted-by, --keep-order and
 * --partition-by. */
#include "column/print.h"
#include "expr/kernel.h"
#include "sql/binder.h"

#include <strings.h>

#define POSITION_FUNCTION "monotonically_increasing_id"

bool sw_is_input_function(const char *name)
{
    return strcasecmp(name, POSITION_FUNCTION) == 0 || strcasecmp(name, "input_file_name") == 0;
}

sw_expr *sw_file_name_of(sw_binder *b)
{
    sw_builder *builder = &b->sql->builder;
    return b->rows.file_name == SW_NONE
               ? sw_expr_text(builder, sw_text_from(""))
               : sw_expr_column(builder, b->rows.file_name, sw_type_of(SW_VARCHAR));
}

sw_expr *sw_bind_input_function(sw_binder *b, const sw_ast *call)
{
    if (!b->rows.node)
        return sw_sql_fail(b->sql, call->place, "%s describes a row, so it cannot stand in FROM",
                           call->name);
    sw_expr *expr = strcasecmp(call->name, POSITION_FUNCTION) == 0
                        ? sw_expr_column(&b->sql->builder, b->rows.position, sw_type_of(SW_BIGINT))
                        : sw_file_name_of(b);
    if (expr)
        sw_note_column(b, expr, call->name, call->place);
    return expr;
}

bool sw_number_rows(sw_binder *b)
{
    if (sw_add_early_subqueries(b) &&
        (b->rows.node = sw_number_create(&b->sql->builder, b->query, b->rows.node)))
        b->rows.position = b->rows.node->made.items[0];
    return b->rows.node;
}

enum { MOST_WINDOW_KEYS = 16 };

static void add_new_keys(sw_sort_key *keys, size_t *count, sw_keys more)
{
    for (size_t i = 0; i < more.count && *count < MOST_WINDOW_KEYS; i++) {
        size_t earlier = 0;
        while (earlier < *count && keys[earlier].column != more.items[i].column)
            earlier++;
        if (earlier == *count)
            keys[(*count)++] = more.items[i];
    }
}

bool sw_note_window_order(sw_binder *b, const sw_node *windows)
{
    sw_sort_key *keys = sw_sql_array(b->sql, MOST_WINDOW_KEYS, sizeof *keys);
    size_t count = 0;
    if (!keys)
        return false;
    for (size_t i = windows->made.count; i-- > 0;) {
        const sw_window_call *call = &windows->calls.items[i];
        add_new_keys(keys, &count, (sw_keys){call->keys, call->partition_keys + call->order_keys});
    }
    add_new_keys(keys, &count, b->rows.window_order);
    b->rows.window_order = (sw_keys){keys, count};
    return true;
}

bool sw_order_for_lists(sw_binder *b, const sw_node *next)
{
    bool has_list = false;
    for (size_t i = 0; i < next->made.count; i++)
        has_list |=
            next->calls.items[i].function->method == SW_LISTED && !next->calls.items[i].order_keys;
    sw_sort_node sort = {.keys = b->rows.window_order,
                         .limit = SW_NO_LIMIT,
                         .position = b->rows.position,
                         .serves_lists = true};
    return !has_list || !sort.keys.count ||
           (sw_add_node(b, (sw_node){.kind = SW_NODE_ORDER_BY, .sort = sort}) && sw_number_rows(b));
}

/* The place in the scope of the column that an option names, or SW_NONE. The exact spelling wins.
 */
static size_t find_column(const sw_scope *scope, const char *name)
{
    size_t found = SW_NONE;
    for (int exact = 0; exact <= 1; exact++)
        for (size_t i = scope->count; i-- > 0;)
            if ((exact ? strcmp : strcasecmp)(scope->items[i].name, name) == 0)
                found = i;
    return found;
}

static bool fail_missing(sw_binder *b, const char *option, const char *name, const char *owner)
{
    return sw_builder_fail(&b->sql->builder,
                           "%s names the column %s, which the %s lacks; correct it", option,
                           sw_excerpt_of(name, strlen(name)).text, owner);
}

static bool check_order(sw_binder *b, const char *option, const char *name, sw_type type)
{
    return type.id != SW_CARRIED ||
           sw_builder_fail(&b->sql->builder,
                           "%s names the column %s, whose type %s has no order; use another",
                           option, sw_excerpt_of(name, strlen(name)).text, sw_type_name(type).text);
}

/* The promise of --sorted-by is about each input that has all its columns, and some input must. */
bool sw_bind_input_order(sw_binder *b, const char *input, sw_ast_keys own)
{
    const sw_ast_keys *list = own.count ? &own : &b->catalog->sorted_by;
    if (!list->count)
        return true;
    sw_sort_key *keys = sw_sql_array(b->sql, list->count, sizeof *keys);
    sw_column *columns = keys ? sw_sql_array(b->sql, list->count, sizeof *columns) : NULL;
    for (size_t k = 0; columns && k < list->count; k++) {
        const char *name = list->items[k].expr->name;
        size_t found = find_column(&b->inputs, name);
        if (found == SW_NONE && own.count)
            return fail_missing(b, "the option sorted-by", name, "table");
        if (found == SW_NONE) {
            b->statement->missing_sort_key = name;
            return true;
        }
        const sw_binding *column = &b->inputs.items[found];
        if (!check_order(b, "--sorted-by", name, column->expr->type))
            return false;
        keys[k] = sw_sort_key_of(b, &list->items[k], column->expr->slot);
        columns[k] = (sw_column){column->name, column->expr->type};
    }
    b->statement->has_sorted_input = true;
    sw_order_node order = {.keys = {keys, list->count}, .input = input, .key_columns = columns};
    return columns && sw_add_node(b, (sw_node){.kind = SW_NODE_VERIFY_ORDER, .order = order});
}

static bool keep_order(sw_binder *b)
{
    const sw_node *last = b->rows.node;
    while (last->kind == SW_NODE_PROJECT || last->kind == SW_NODE_NUMBER)
        last = last->inputs[0];
    sw_sort_node logical = {.limit = SW_NO_LIMIT, .position = b->rows.position};
    return last->kind == SW_NODE_ORDER_BY ||
           sw_add_node(b, (sw_node){.kind = SW_NODE_ORDER_BY, .sort = logical});
}

bool sw_find_partition_by(sw_binder *b, sw_result *result)
{
    const sw_ast_keys *list = &b->catalog->partition_by;
    if (!(result->keys = sw_sql_array(b->sql, list->count, sizeof *result->keys)))
        return false;
    for (; result->key_count < list->count; result->key_count++) {
        const char *name = list->items[result->key_count].expr->name;
        size_t column = result->keys[result->key_count] = find_column(&b->outputs, name);
        if (column == SW_NONE)
            return fail_missing(b, "--partition-by", name, "result");
        if (sw_find_slot((sw_slots){result->keys, result->key_count}, column) != SW_NONE)
            return sw_builder_fail(&b->sql->builder, "--partition-by names %s twice; keep one",
                                   sw_excerpt_of(name, strlen(name)).text);
    }
    return true;
}

/* Keys that are constants keep no rows apart. */
static bool cluster(sw_binder *b, sw_slots outputs, const sw_result *result,
                    const char *partitioning)
{
    sw_sort_key *keys = sw_sql_array(b->sql, result->key_count, sizeof *keys);
    size_t count = 0;
    for (size_t k = 0; keys && k < result->key_count; k++) {
        const sw_binding *column = &b->outputs.items[result->keys[k]];
        sw_type type = column->expr->type;
        if (!check_order(b, partitioning, column->name, type))
            return false;
        if (type.id > SW_BINARY)
            return sw_builder_fail(
                &b->sql->builder,
                "%s names the column %s, whose type %s cannot name a folder; CAST it to STRING",
                partitioning, sw_excerpt_of(column->name, strlen(column->name)).text,
                sw_type_name(type).text);
        if (column->expr->kind != SW_EXPR_CONSTANT)
            keys[count++] =
                (sw_sort_key){.column = outputs.items[result->keys[k]], .nulls_first = true};
    }
    if (keys && result->key_count == outputs.count)
        return sw_builder_fail(
            &b->sql->builder,
            "%s names every column, which leaves none for the files; select one more",
            partitioning);
    return keys && (!count || sw_add_node(b, (sw_node){.kind = SW_NODE_CLUSTER,
                                                       .order.keys = {keys, count}}));
}

bool sw_bind_output_order(sw_binder *b, sw_slots outputs, const sw_result *result,
                          const char *partitioning)
{
    const sw_ast_keys *sorted_by = &b->catalog->sorted_by;
    const char *missing = b->statement->missing_sort_key;
    if (sorted_by->count && !b->statement->has_sorted_input && !b->catalog->is_lenient)
        return fail_missing(b, "--sorted-by", missing ? missing : sorted_by->items->expr->name,
                            "input");
    return (!b->catalog->keep_order || keep_order(b)) && cluster(b, outputs, result, partitioning);
}
