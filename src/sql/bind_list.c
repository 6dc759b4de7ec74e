/* listagg, and lists with an order of their own. Each value is collected with its keys, and the
 * list is then sorted by those. */
#include <strings.h>

#include "expr/nested.h"
#include "sql/binder.h"

/* A struct of the keys and then the value, and for each key its letter for _sort_by_keys. */
static sw_ast *with_keys(sw_binder *b, const sw_ast *node, char **letters)
{
    size_t count = node->within.count;
    sw_ast *row = SW_SQL_NEW(b->sql, sw_ast),
           **fields = sw_sql_array(b->sql, count + 1, sizeof(sw_ast *));
    if (!row || !fields || !(*letters = sw_sql_array(b->sql, count + 1, 1)))
        return NULL;
    for (size_t k = 0; k < count; k++) {
        sw_sort_key key = sw_sort_key_of(b, &node->within.items[k], 0);
        (*letters)[k] = "ADad"[key.descending + 2 * key.nulls_first];
        fields[k] = node->within.items[k].expr;
    }
    fields[count] = node->args[0];
    *row =
        (sw_ast){.kind = SW_AST_ROW, .place = node->place, .args = fields, .arg_count = count + 1};
    return row;
}

static sw_expr *sorted_values(sw_binder *b, const sw_ast *node, sw_expr *list, const char *letters)
{
    sw_builder *builder = &b->sql->builder;
    sw_expr *each = sw_expr_parameter(builder, sw_part_type(list->type, 0));
    sw_expr *sorted =
        sw_call_named(builder, "_sort_by_keys",
                      (sw_expr *[]){list, sw_expr_text(builder, sw_text_from(letters))}, 2);
    sw_expr *values =
        sw_expr_transform(builder, sorted, each, sw_expr_field(builder, each, node->within.count));
    return node->is_distinct ? sw_call_named(builder, "array_distinct", &values, 1) : values;
}

/* NULL for no values, and BINARY for those. */
static sw_expr *joined(sw_binder *b, const sw_ast *node, sw_expr *list, sw_expr *values)
{
    sw_builder *builder = &b->sql->builder;
    sw_expr *none = sw_expr_text(builder, sw_text_from(""));
    sw_expr *separator =
        node->arg_count > 1
            ? sw_expr_cast(builder, sw_bind_value(b, node->args[1], "the separator"),
                           sw_type_of(SW_VARCHAR), SW_CAST)
            : none;
    sw_expr *text =
        sw_call_named(builder, "array_join",
                      (sw_expr *[]){values, sw_call_named(builder, "coalesce",
                                                          (sw_expr *[]){separator, none}, 2)},
                      2);
    if (text && sw_part_type(values->type, 0).id == SW_BINARY)
        text = sw_expr_cast(builder, text, sw_type_of(SW_BINARY), SW_CAST);
    return sw_expr_only_if(builder,
                           sw_expr_compare(builder, SW_GREATER,
                                           sw_call_named(builder, "size", &list, 1),
                                           sw_expr_integer(builder, SW_BIGINT, 0)),
                           text);
}

sw_expr *sw_bind_list(sw_binder *b, const sw_ast *written)
{
    const sw_window_function *function = sw_window_function_named(written->name);
    sw_ast node = *written;
    node.is_distinct |= function && function->variant & SW_EACH_ONCE;
    char *letters = NULL;
    if (!sw_check_arity(b, &node, 1, function ? 1 : 2))
        return NULL;
    sw_ast *args[] = {node.args[0],
                      node.within.count ? with_keys(b, &node, &letters) : node.args[0]};
    sw_expr *list =
        args[1] ? sw_bind_body(b, &node,
                               letters ? "collect_list(if(a IS NULL, NULL, b))" : "collect_list(a)",
                               args, 2)
                : NULL;
    if (!list || list->type.id != SW_ARRAY)
        return list ? sw_builder_fail(&b->sql->builder,
                                      "%s needs collect_list, which an extension has replaced",
                                      node.name)
                    : NULL;
    sw_expr *values = letters ? sorted_values(b, &node, list, letters) : list;
    return function || !values ? values : joined(b, &node, list, values);
}
