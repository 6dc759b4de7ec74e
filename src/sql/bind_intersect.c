/* INTERSECT and EXCEPT are a semi and an anti join on all columns, where NULL equals NULL. With
 * ALL, each side numbers its equal rows, and the number is one more key. So three copies less one
 * leave the second and the third. */
#include "sql/binder.h"

sw_expr *sw_number_within(sw_binder *b, const sw_window_function *function, sw_keys keys,
                          size_t partition_keys)
{
    sw_window_call call = sw_call_of(function, sw_type_of(SW_BIGINT));
    call.keys = keys.items;
    call.partition_keys = partition_keys;
    call.order_keys = keys.count - partition_keys;
    call.sql = "the number of a row among its like";
    call.skips_statistics = true;
    size_t slot = sw_add_window_node(b, &call, 1);
    return slot == SW_NONE ? NULL : sw_expr_column(&b->sql->builder, slot, call.type);
}

static sw_expr *number_copies(sw_binder *b, const sw_window_function *function)
{
    sw_sort_key *keys = sw_sql_array(b->sql, b->outputs.count, sizeof *keys);
    sw_slots seen = {0};
    for (size_t c = 0; keys && c < b->outputs.count; c++) {
        size_t slot = b->outputs.items[c].expr->slot;
        if (sw_find_slot(seen, slot) != SW_NONE)
            continue;
        keys[seen.count] = sw_sort_key_of(b, &(sw_ast_key){0}, slot);
        if (!sw_add_slot(&b->sql->builder, &seen, slot))
            return NULL;
    }
    return keys ? sw_number_within(b, function, (sw_keys){keys, seen.count}, seen.count) : NULL;
}

bool sw_bind_intersect_or_except(sw_binder *b, const sw_ast_from *from, sw_binder *left,
                                 sw_binder *right)
{
    sw_builder *builder = &b->sql->builder;
    size_t width = left->outputs.count;
    sw_expr **equalities = sw_sql_array(b->sql, width + 1, sizeof(sw_expr *));
    for (size_t c = 0; equalities && c < width; c++) {
        sw_expr **own = &left->outputs.items[c].expr, **other = &right->outputs.items[c].expr;
        *own = sw_column_of(left, *own);
        *other = sw_column_of(right, *other);
        if (!(equalities[c] = sw_expr_compare(builder, SW_EQUAL | SW_NULL_SAFE, *own, *other)))
            return sw_sql_locate(b->sql, from->place);
        sw_label(equalities[c], left->outputs.items[c].name);
    }
    if (!equalities)
        return false;
    if (from->keeps_copies) {
        sw_expr *number = number_copies(left, sw_window_function_named("row_number"));
        if (!(equalities[width] =
                  sw_expr_compare(builder, SW_EQUAL, number, number_copies(right, &sw_occurrence))))
            return false;
        sw_label(equalities[width], "the copy's number");
    }
    sw_join_node join = {.kind = from->operation == SW_INTERSECT ? SW_SEMI_JOIN : SW_ANTI_JOIN,
                         .condition = sw_all_of(builder, equalities, width + from->keeps_copies)};
    return join.condition && sw_add_join(left, right->rows.node, join) && sw_take_outputs(b, left);
}
