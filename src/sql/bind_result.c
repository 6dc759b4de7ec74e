/* A statement's results: each query's columns, fitted to the table that takes them. */
#include "column/nested_type.h"
#include "column/print.h"
#include "expr/kernel.h"
#include "sql/binder.h"

#include <stdio.h>
#include <strings.h>

/* The columns of one INSERT, while they are matched with its table's. */
typedef struct {
    sw_binder *b;
    const sw_ast_output *output;
    const char *name; /* The table's. */
    sw_table_schema table;
    sw_expr **values; /* One for each of its columns. */
} insertion;

static size_t find_column(const sw_table_schema *table, const char *name)
{
    for (size_t c = 0; c < table->count; c++)
        if (strcasecmp(table->columns[c].name, name) == 0)
            return c;
    return SW_NONE;
}

static bool is_partition(const sw_ast_output *output, const char *name)
{
    for (size_t k = 0; k < output->partition_count; k++)
        if (strcasecmp(output->partitions[k].name, name) == 0)
            return true;
    return false;
}

/* The name under which the query's column goes in. NULL if it goes by its position. */
static const char *given_name(const insertion *in, size_t index)
{
    const sw_ast *names = in->output->column_names;
    if (names)
        return index < names->arg_count ? names->args[index]->name : NULL;
    return in->output->by_name ? in->b->outputs.items[index].name : NULL;
}

static bool add_column(insertion *in, const char *name)
{
    SW_ASSERT(name);
    if (find_column(&in->table, name) != SW_NONE)
        return sw_sql_fail(in->b->sql, in->output->place,
                           "%s would have two columns named %s; give one an alias, or leave it out",
                           in->name, sw_excerpt_of(name, strlen(name)).text);
    sw_column *column = SW_SQL_PUSH(in->b->sql, in->table.columns, in->table.count);
    if (column)
        column->name = name;
    return column;
}

/* A new table has the query's columns, and then those of PARTITION. */
static bool name_new_columns(insertion *in)
{
    const sw_ast_output *output = in->output;
    size_t count = in->b->outputs.count, dynamic = 0;
    for (size_t k = 0; k < output->partition_count; k++)
        dynamic += !output->partitions[k].value;
    for (size_t i = 0; i < count; i++) {
        const char *name = given_name(in, i);
        if (name ? is_partition(output, name) : i + dynamic >= count)
            continue;
        if (!add_column(in, name ? name : in->b->outputs.items[i].name))
            return false;
    }
    for (size_t k = 0; k < output->partition_count; k++)
        if (!add_column(in, output->partitions[k].name))
            return false;
    in->table.partition_count = output->partition_count;
    return true;
}

/* Such as "a, b, ..." for the columns that have no value yet, from `first` on. */
static spill_error list_open_columns(const insertion *in, size_t first)
{
    enum { MOST_BYTES = 200 };
    spill_error list = {""};
    size_t length = 0, c = first;
    for (; c < in->table.count && length < MOST_BYTES; c++) {
        const char *name = in->table.columns[c].name;
        if (!in->values[c])
            length += (size_t)snprintf(list.message + length, sizeof list.message - length, "%s%s",
                                       length ? ", " : "", sw_excerpt_of(name, strlen(name)).text);
    }
    snprintf(list.message + length, sizeof list.message - length, "%s",
             !length               ? "none"
             : c < in->table.count ? ", ..."
                                   : "");
    return list;
}

static bool take_static_values(insertion *in)
{
    sw_binder *b = in->b;
    size_t first_key = in->table.count - in->table.partition_count;
    b->context = (sw_context){.forbids_windows = "PARTITION", .forbids_aggregates = "PARTITION"};
    for (size_t k = 0; k < in->output->partition_count; k++) {
        const sw_ast_partition *key = &in->output->partitions[k];
        size_t c = find_column(&in->table, key->name);
        if (c == SW_NONE || c < first_key || in->values[c])
            return sw_sql_fail(b->sql, key->place,
                               "%s is not among the partition columns of %s, which are: %s",
                               key->name, in->name, list_open_columns(in, first_key).message);
        if (key->value && !(in->values[c] = sw_bind_value(b, key->value, "a partition's value")))
            return false;
    }
    return true;
}

static bool fail_count(const insertion *in)
{
    size_t count = in->b->outputs.count;
    const sw_ast *names = in->output->column_names;
    if (names)
        return sw_sql_fail(in->b->sql, names->place, "these are %zu names for %zu columns",
                           names->arg_count, count);
    size_t open = 0;
    for (size_t c = 0; c < in->table.count; c++)
        open += !in->values[c];
    return sw_sql_fail(
        in->b->sql, in->output->place,
        "%s takes %zu column%s (%s), and the query gives %zu; select as many, or write BY NAME",
        in->name, open, open == 1 ? "" : "s", list_open_columns(in, 0).message, count);
}

static bool take_named_value(insertion *in, const char *name, sw_expr *value)
{
    size_t c = find_column(&in->table, name);
    if (c != SW_NONE && !in->values[c])
        return (in->values[c] = value) != NULL;
    sw_excerpt shown = sw_excerpt_of(name, strlen(name));
    if (c != SW_NONE)
        return sw_sql_fail(in->b->sql, in->output->place,
                           "the column %s of %s gets two values; leave one out", shown.text,
                           in->name);
    return sw_sql_fail(in->b->sql, in->output->place,
                       "%s has no column %s; rename it or leave it out. Still without a value: %s",
                       in->name, shown.text, list_open_columns(in, 0).message);
}

/* After a list of names, Hive lets the values of dynamic partitions follow unnamed. */
static bool take_values(insertion *in)
{
    const sw_scope *given = &in->b->outputs;
    const sw_ast *names = in->output->column_names;
    size_t i = 0, open = 0;
    for (; i < given->count && given_name(in, i); i++)
        if (!take_named_value(in, given_name(in, i), given->items[i].expr))
            return false;
    size_t first = i ? in->table.count - in->table.partition_count : 0;
    for (size_t c = first; c < in->table.count; c++)
        open += !in->values[c];
    if (names ? i < names->arg_count || (i < given->count && i + open != given->count)
              : !i && open != given->count)
        return fail_count(in);
    for (size_t c = first; i < given->count; c++)
        if (!in->values[c])
            in->values[c] = given->items[i++].expr;
    return true;
}

/* A field that casting by name would drop, or NULL. */
static const char *unknown_field(sw_type from, sw_type to)
{
    for (size_t i = 0; sw_is_nested(from) && from.id == to.id && i < from.parts->count; i++) {
        const sw_column *part = &from.parts->items[i];
        size_t place = from.id == SW_STRUCT ? sw_find_field(to, part->name) : i;
        const char *name =
            place == SIZE_MAX ? part->name : unknown_field(part->type, sw_part_type(to, place));
        if (name)
            return name;
    }
    return NULL;
}

static sw_expr *convert(const insertion *in, const sw_column *column, sw_expr *value)
{
    sw_sql *sql = in->b->sql;
    sw_type type = sw_without_collation(column->type);
    if (!value)
        return sw_expr_null(&sql->builder, type);
    if (type.id == SW_NULL ||
        (value->type.id == SW_CARRIED && sw_shapes_equal(value->type.shape, column->type.shape)))
        return value;
    sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
    const char *field = in->output->by_name ? unknown_field(value->type, type) : NULL;
    if (field)
        return sw_sql_fail(sql, in->output->place,
                           "the column %s of %s has no field %s; leave that out", name.text,
                           in->name, field);
    sw_expr *stored = sw_column_of(in->b, value->kind == SW_EXPR_CONSTANT ? NULL : value);
    sw_expr *cast = sw_expr_written_cast(&sql->builder, stored ? stored : value, type,
                                         in->output->by_name ? SW_CAST_BY_NAME : SW_CAST);
    spill_error label;
    spill_error_set(&label, "the column %s of %s", name.text, in->name);
    if (cast && cast->kind == SW_EXPR_CALL && cast != value)
        sw_label(cast, sw_builder_text(&sql->builder, sw_text_from(label.message)));
    if (!cast && sql->builder.status == SPILL_BAD_CALL) {
        spill_error cause = *sql->builder.err;
        spill_error_set(sql->builder.err, "%s: %s", label.message, cause.message);
    }
    return cast ? cast : sw_sql_locate(sql, in->output->place);
}

/* The leading partition columns that PARTITION gives values, which are constants by now. */
static bool note_static_values(const insertion *in, sw_result *out)
{
    sw_binder *b = in->b;
    for (size_t c = in->table.count - in->table.partition_count; c < in->table.count; c++) {
        const sw_ast_partition *key = in->output->partitions,
                               *end = key + in->output->partition_count;
        while (key < end && strcasecmp(key->name, in->table.columns[c].name) != 0)
            key++;
        if (key == end || !key->value)
            break;
        sw_expr *value = b->outputs.items[c].expr;
        if (value->kind != SW_EXPR_CONSTANT &&
            !(value = sw_expr_evaluate_now(&b->sql->builder, value)))
            return sw_sql_locate(b->sql, key->value->place);
        sw_value *added = SW_SQL_PUSH(b->sql, out->static_values, out->static_count);
        if (!added)
            return false;
        *added = value->value;
    }
    return true;
}

/* Makes the binder's outputs the table's columns. */
static bool fit_to_table(sw_binder *b, const sw_ast_output *output, sw_table_schema table,
                         sw_result *out)
{
    insertion in = {.b = b, .output = output, .name = output->table.written, .table = table};
    if ((!table.count && !name_new_columns(&in)) ||
        !(in.values = sw_sql_array(b->sql, in.table.count, sizeof(sw_expr *))) ||
        !take_static_values(&in) || !take_values(&in))
        return false;
    sw_scope fitted = {0};
    for (size_t c = 0; c < in.table.count; c++) {
        const sw_column *column = &in.table.columns[c];
        bool is_key = c >= in.table.count - in.table.partition_count;
        if (is_key && !in.values[c] && !table.count)
            return sw_sql_fail(b->sql, output->place,
                               "the query has no column %s to partition by; select it",
                               column->name);
        size_t *key = is_key ? SW_SQL_PUSH(b->sql, out->keys, out->key_count) : NULL;
        if (key)
            *key = c;
        if (is_key != (key != NULL) ||
            !sw_add_binding(b, &fitted, column->name, convert(&in, column, in.values[c])))
            return false;
    }
    b->outputs = fitted;
    return note_static_values(&in, out);
}

/* A column takes what the table's files say beyond its type, such as a zone, so that all stay
 * alike. */
static sw_type type_of_output(const sw_binder *b, size_t c, size_t slot, sw_table_schema table)
{
    sw_type type = sw_result_type(b->outputs.items[c].expr->type, b->query->slots[slot].is_input);
    if (table.count && table.columns[c].type.origin &&
        sw_type_equal(type, sw_without_collation(table.columns[c].type)) &&
        !sw_origin_of(table.columns[c].type).ticks) {
        type.origin = table.columns[c].type.origin;
        type.is_unchanged = true;
    }
    return type;
}

static sw_node *bind_result(sw_binder *b, const sw_ast_output *output, sw_table_schema table,
                            sw_result *out)
{
    sw_builder *builder = &b->sql->builder;
    if (!sw_bind_select(b) || !(output->target == SW_TO_TABLE ? fit_to_table(b, output, table, out)
                                                              : output->target == SW_TO_DIRECTORY ||
                                                                    sw_find_partition_by(b, out)))
        return NULL;
    sw_slots slots = {0};
    for (size_t c = 0; c < b->outputs.count; c++)
        if (!sw_add_slot(builder, &slots, sw_slot_of(b, b->outputs.items[c].expr)))
            return NULL;
    if (!sw_bind_output_order(b, slots, out,
                              output->target == SW_TO_TABLE ? "PARTITION" : "--partition-by") ||
        !sw_add_node(b, (sw_node){.kind = SW_NODE_RESULT, .output = out}))
        return NULL;
    for (size_t c = 0; c < slots.count; c++) {
        sw_column column = {b->outputs.items[c].name, type_of_output(b, c, slots.items[c], table)};
        if (!sw_result_add_column(builder, b->rows.node, column, slots.items[c]))
            return NULL;
    }
    return b->rows.node;
}

/* A new table that a statement writes twice takes its columns from the first time. */
static sw_table_schema table_of(const sw_ast_statement *statement, const sw_catalog *catalog,
                                const sw_query *query, size_t index)
{
    const char *name = statement->outputs[index].table.qualified;
    if (statement->outputs[index].target != SW_TO_TABLE)
        return (sw_table_schema){0};
    for (size_t i = 0; i < index && !catalog->targets[index].count; i++) {
        const sw_result *first = &query->results[i];
        if (statement->outputs[i].target == SW_TO_TABLE &&
            strcmp(statement->outputs[i].table.qualified, name) == 0)
            return (sw_table_schema){first->columns, first->count, first->key_count};
    }
    return catalog->targets[index];
}

sw_query *sw_bind(sw_sql *sql, const sw_ast_statement *statement, const sw_catalog *catalog)
{
    size_t count = statement->output_count;
    sw_query *query = SW_SQL_NEW(sql, sw_query);
    sw_node **nodes = query ? sw_sql_array(sql, count, sizeof(sw_node *)) : NULL;
    if (!nodes || !(query->results = sw_sql_array(sql, count, sizeof *query->results)))
        return NULL;
    query->result_count = count;
    query->session = sql->builder.session;
    sw_statement shared = {0};
    for (size_t i = 0; i < count; i++) {
        const sw_ast_output *output = &statement->outputs[i];
        sw_binder b = sw_inner_binder(
            &(sw_binder){.sql = sql, .catalog = catalog, .query = query, .statement = &shared},
            output->select);
        sw_table_schema table = table_of(statement, catalog, query, i);
        if (!(nodes[i] = bind_result(&b, output, table, &query->results[i])))
            return NULL;
    }
    query->root =
        count == 1 ? *nodes
                   : sw_node_create(
                         &sql->builder, query,
                         (sw_node){.kind = SW_NODE_RESULTS, .inputs = nodes, .input_count = count});
    return query->root && sw_list_nodes(&sql->builder, query) ? query : NULL;
}
