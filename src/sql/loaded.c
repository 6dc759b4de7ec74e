#include "sql/loaded.h"

#include "aggregate/loaded.h"
#include "expr/kernel.h"
#include "sql/ast.h"

#include <strings.h>

static const sw_window_function *find_aggregate(const sw_loaded_functions *loaded, const char *name)
{
    for (size_t i = 0; i < loaded->aggregate_count; i++)
        if (strcasecmp(loaded->aggregates[i].name, name) == 0)
            return &loaded->aggregates[i];
    return NULL;
}

const sw_window_function *sw_find_window_function(const sw_loaded_functions *loaded,
                                                  const char *name)
{
    const sw_window_function *found = find_aggregate(loaded, name);
    return found ? found : sw_window_function_named(name);
}

const sw_table_function *sw_find_table_function(const sw_loaded_functions *loaded, const char *name)
{
    for (size_t i = 0; i < loaded->table_function_count; i++)
        if (strcasecmp(loaded->table_functions[i].name, name) == 0)
            return &loaded->table_functions[i];
    return NULL;
}

static bool require(sw_sql *sql, bool holds, const char *demand)
{
    return holds || sw_builder_fail(&sql->builder, "it must %s; correct the extension", demand);
}

/* Whether there is a signature to parse. */
static bool begin_text(sw_sql *sql, const char *text)
{
    sql->text = text;
    return text && *text;
}

static bool require_public(sw_sql *sql, sw_type type)
{
    return require(sql, type.id <= SW_BINARY && type.id != SW_TIME,
                   "use no TIME, UUID or nested type");
}

static bool declare_arguments(sw_sql *sql, const char *text, const sw_type **out, size_t *count)
{
    sw_type *types = NULL;
    bool is_sound = !begin_text(sql, text) || sw_parse_types(sql, &types, count);
    *out = types;
    for (size_t i = 0; is_sound && types && i < *count; i++)
        is_sound = require_public(sql, types[i]);
    return is_sound && require(sql, *count <= SPILLWAY_MAX_ARGUMENTS,
                               "take at most SPILLWAY_MAX_ARGUMENTS arguments");
}

static bool declare_aggregate(sw_sql *sql, const spillway_aggregate *source,
                              sw_loaded_functions *loaded)
{
    sw_loaded_aggregate *own = SW_SQL_NEW(sql, sw_loaded_aggregate);
    const sw_type *result = NULL;
    size_t results = 0;
    if (!own ||
        !require(sql, source->name && !find_aggregate(loaded, source->name),
                 "have a name that no other loaded aggregate has") ||
        !require(sql, source->add && source->combine && source->finish,
                 "have add, combine and finish") ||
        !require(sql, source->state_size <= SPILLWAY_MAX_AGGREGATE_STATE,
                 "keep its state within SPILLWAY_MAX_AGGREGATE_STATE bytes") ||
        !declare_arguments(sql, source->arguments, &own->argument_types, &own->argument_count) ||
        !require(sql, own->argument_count, "take an argument") ||
        !declare_arguments(sql, source->result, &result, &results) ||
        !require(sql, results == 1 && sw_type_kind(*result) != SPILL_STRING,
                 "have one result, of a type other than VARCHAR and BINARY") ||
        !result)
        return false;
    own->source = source;
    own->result_type = *result;
    sw_fit_loaded(own);
    sw_window_function *function = SW_SQL_PUSH(sql, loaded->aggregates, loaded->aggregate_count);
    if (function)
        *function = (sw_window_function){source->name,
                                         SW_AGGREGATED,
                                         own->argument_count,
                                         own->argument_count,
                                         SW_EVAL_AGGREGATE,
                                         SW_SEES_ORDER,
                                         .choose = sw_choose_loaded,
                                         .loaded = &own->aggregate};
    return function;
}

static bool declare_table_function(sw_sql *sql, const spillway_table_function *source,
                                   sw_loaded_functions *loaded)
{
    if (!require(sql, source->name && !sw_find_table_function(loaded, source->name),
                 "have a name that no other loaded table function has") ||
        !require(sql, source->batch || source->finish, "have batch or finish") ||
        !require(sql, source->state_size <= SPILL_MIB, "keep its state within 1 MiB"))
        return false;
    sw_table_function *function =
        SW_SQL_PUSH(sql, loaded->table_functions, loaded->table_function_count);
    if (!function)
        return false;
    *function = (sw_table_function){.name = source->name,
                                    .kind = SW_LOADED,
                                    .source = source,
                                    .keeps_columns = source->keeps_columns,
                                    .keeps_order = source->keeps_order};
    sw_column *added = NULL;
    bool is_sound =
        declare_arguments(sql, source->arguments, &function->argument_types,
                          &function->argument_count) &&
        (!begin_text(sql, source->columns) || sw_parse_schema(sql, &added, &function->added_count));
    for (size_t i = 0; is_sound && added && i < function->added_count; i++)
        is_sound = require_public(sql, added[i].type);
    function->added = added;
    return is_sound && require(sql, added || source->keeps_columns, "add or keep some columns");
}

static bool fail_in(sw_sql *sql, const char *kind, const char *name)
{
    return sw_sql_fail_within(sql, sql, "the loaded %s %s", kind, name ? name : "without a name");
}

bool sw_declare_extension(sw_sql *sql, const spillway_extension *extension,
                          sw_loaded_functions *loaded)
{
    for (size_t i = 0; i < extension->aggregate_count; i++)
        if (!declare_aggregate(sql, &extension->aggregates[i], loaded))
            return fail_in(sql, "aggregate", extension->aggregates[i].name);
    for (size_t i = 0; i < extension->table_function_count; i++)
        if (!declare_table_function(sql, &extension->table_functions[i], loaded))
            return fail_in(sql, "table function", extension->table_functions[i].name);
    return true;
}
