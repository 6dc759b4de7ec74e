/* A call: which function it names, its lambdas, and the functions that are defined in SQL. */
#include <stdio.h>
#include <strings.h>

#include "expr/nested.h"
#include "spill/hash.h"
#include "sql/function_names.h"
#include "sql/subquery.h"
#include "sql/suggest.h"

/* A lambda, with the parameters that were in scope where it was written. */
typedef struct {
    sw_lambda lambda;
    sw_binder *binder;
    const sw_ast *node;
    const sw_parameter *scope;
} closure;

static bool is(const char *name, const char *other)
{
    return strcasecmp(name, other) == 0;
}

static sw_expr *apply(const sw_lambda *lambda, sw_expr *const *values, size_t count)
{
    const closure *c = (const closure *)lambda;
    sw_binder *b = c->binder;
    const sw_parameter *before = b->parameters;
    sw_parameter *own = sw_sql_array(b->sql, count, sizeof *own);
    if (!own)
        return NULL;
    for (size_t i = 0; i < count; i++)
        own[i] = (sw_parameter){i ? &own[i - 1] : c->scope,
                                i < lambda->arity ? c->node->args[i]->name : NULL, values[i]};
    b->parameters = &own[count - 1];
    sw_expr *body = sw_bind_expr(b, c->node->args[lambda->arity]);
    b->parameters = before;
    return body;
}

static sw_expr *bind_lambda(sw_binder *b, const sw_ast *node)
{
    closure *c = SW_SQL_NEW(b->sql, closure);
    sw_expr *expr = c ? sw_expr_null(&b->sql->builder, sw_type_of(SW_NULL)) : NULL;
    if (!expr)
        return NULL;
    *c = (closure){{node->arg_count - 1, apply}, b, node, b->parameters};
    expr->role = SW_IS_LAMBDA;
    expr->data = c;
    return expr;
}

bool sw_bind_named(sw_binder *b, const sw_ast *node, const char *signature, sw_scope *out)
{
    for (size_t i = 0; i < node->arg_count; i++) {
        const sw_ast *arg = node->args[i];
        if (arg->kind == SW_AST_STAR) {
            if (!sw_bind_star(b, arg, out))
                return false;
            continue;
        }
        sw_expr *expr = arg->kind == SW_AST_LAMBDA && signature && *signature &&
                                sw_letter_of(signature, out->count) == 'l'
                            ? bind_lambda(b, arg)
                            : sw_bind_expr(b, arg);
        sw_binding *added = expr ? SW_SQL_PUSH(b->sql, out->items, out->count) : NULL;
        if (!added)
            return false;
        *added =
            (sw_binding){.name = arg->alias ? arg->alias
                                 : arg->kind == SW_AST_NAME || arg->kind == SW_AST_FIELD ? arg->name
                                                                                         : NULL,
                         .expr = expr};
    }
    return true;
}

sw_ast *sw_bound_node(sw_binder *b, sw_expr *expr, sw_place place)
{
    sw_ast *node = expr ? SW_SQL_NEW(b->sql, sw_ast) : NULL;
    if (node)
        *node = (sw_ast){.kind = SW_AST_BOUND, .place = place, .bound = expr};
    return node;
}

bool sw_is_aggregate_name(const sw_binder *b, const char *name)
{
    const sw_defined_function *defined = sw_defined_function_named(name);
    return sw_find_window_function(&b->catalog->loaded, name) || sw_makes_list(name) ||
           (defined && *defined->signature == '*');
}

/* Every part of the body takes the call's place, so that messages point there. */
static sw_ast *substitute(sw_binder *b, sw_ast *node, const sw_ast *call, sw_ast *const *args,
                          size_t count)
{
    bool is_named =
        (node->kind == SW_AST_NAME || node->kind == SW_AST_CALL) && !node->name[1] && !node->path;
    size_t index = is_named ? (size_t)(*node->name - 'a') : count;
    if (index < count && node->kind == SW_AST_NAME)
        return args[index];
    node->place = call->place;
    node->is_of_definition = true;
    if (index < count) {
        node->kind = SW_AST_BOUND;
        node->bound = args[index]->bound;
    } else if (node->kind == SW_AST_CALL && sw_is_aggregate_name(b, node->name)) {
        node->over = call->over;
        node->filter = call->filter;
        node->is_distinct = call->is_distinct;
    }
    for (size_t i = 0; i < node->arg_count; i++)
        node->args[i] = substitute(b, node->args[i], call, args, count);
    return node;
}

sw_expr *sw_bind_body(sw_binder *b, const sw_ast *call, const char *body, sw_ast *const *args,
                      size_t count)
{
    sw_sql own = {.builder = b->sql->builder, .text = body};
    sw_ast *tree = (sw_ast *)sw_parse_lone_expr(&own);
    b->sql->builder.status = own.builder.status;
    return tree ? sw_bind_expr(b, substitute(b, tree, call, args, count)) : NULL;
}

/* The definition for the call's number of arguments. */
static const sw_defined_function *choose_definition(sw_binder *b, const sw_ast *node,
                                                    const sw_defined_function *first)
{
    const sw_defined_function *last = first;
    while (strlen(last->signature) < node->arg_count && last[1].name &&
           is(last[1].name, first->name))
        last++;
    if (strlen(last->signature) == node->arg_count)
        return last;
    bool has_more = last[1].name && is(last[1].name, first->name);
    if (sw_check_arity(b, node, strlen(first->signature),
                       has_more ? SIZE_MAX : strlen(last->signature)))
        sw_sql_fail(b->sql, node->place, "%s does not take %zu arguments", node->name,
                    node->arg_count);
    return NULL;
}

static sw_expr *call_defined(sw_binder *b, const sw_ast *node, const sw_defined_function *function,
                             sw_expr **args)
{
    sw_ast **nodes = sw_sql_array(b->sql, node->arg_count, sizeof(sw_ast *));
    sw_scalar_function taker = {.name = node->name, .signature = function->signature};
    if (!nodes || !sw_take_signature(&b->sql->builder, &taker, args, node->arg_count))
        return NULL;
    for (size_t i = 0; i < node->arg_count; i++)
        if (!(nodes[i] = sw_bound_node(b, args[i], node->place)))
            return NULL;
    return sw_bind_body(b, node, function->body, nodes, node->arg_count);
}

static bool contains(const sw_expr *whole, const sw_expr *part)
{
    for (size_t i = 0; i < whole->arg_count; i++)
        if (contains(whole->args[i], part))
            return true;
    return sw_expr_equal(whole, part);
}

static bool is_in_set_key(const sw_binder *b, const sw_expr *expr)
{
    for (size_t k = 0; k < b->set_key_count; k++)
        if (contains(b->set_keys[k].written, expr))
            return true;
    return false;
}

/* A row's number follows from its position, so it is the same at any cap and on any number of
 * threads. */
static sw_expr *bind_random(sw_binder *b, const sw_ast *node, const char *name)
{
    sw_builder *builder = &b->sql->builder;
    if (b->context.is_join_condition) /* A pair of rows has no position yet. */
        return sw_sql_fail(b->sql, node->place,
                           "a random value cannot stand in a join's ON; compute it in a subquery "
                           "of one side, or use WHERE");
    int64_t seed = (int64_t)spill_hash_word(builder->session->random[0], node->place.start);
    if (!sw_check_arity(b, node, 0, 1) ||
        (node->arg_count && !sw_bind_integer(b, node->args[0], "the seed", INT64_MIN, &seed)))
        return NULL;
    size_t count = 5; /* Three constants, the position and the grouping set. */
    for (const sw_parameter *p = b->parameters; p; p = p->outer)
        count++;
    sw_expr **seeds = sw_sql_array(b->sql, count, sizeof(sw_expr *));
    if (!seeds)
        return NULL;
    seeds[0] = sw_expr_integer(builder, SW_BIGINT, seed);
    seeds[1] = sw_expr_integer(builder, SW_BIGINT,
                               node->arg_count ? 0 : (int64_t)builder->session->random[1]);
    seeds[2] = sw_expr_integer(builder, SW_BOOLEAN, *name == '_');
    count = 3;
    if (b->rows.node)
        seeds[count++] = sw_expr_column(builder, b->rows.position, sw_type_of(SW_BIGINT));
    else if (b->correlation)
        b->correlation->has_folded_random = true;
    for (const sw_parameter *p = b->parameters; p;
         p = p->outer) /* Among them are the elements' indexes. */
        if (sw_is_integer(p->value->type))
            seeds[count++] = p->value;
    sw_expr *random = sw_expr_random(builder, is(name, "uuid"), seeds, count);
    if (!random || !b->context.follows_groups || !b->select->sets.count || is_in_set_key(b, random))
        return random;
    /* The groups of several sets can share a first row. Their last key is the set. */
    seeds[count++] = b->keys[b->key_count - 1].expr;
    return sw_expr_random(builder, is(name, "uuid"), seeds, count);
}

/* The fields are named for the arguments, or else numbered. */
static sw_expr *bind_zip(sw_binder *b, const sw_ast *node)
{
    sw_scope arrays = {0};
    sw_expr **args = sw_check_arity(b, node, 1, SIZE_MAX) && sw_bind_named(b, node, NULL, &arrays)
                         ? sw_sql_array(b->sql, 2 * arrays.count, sizeof(sw_expr *))
                         : NULL;
    for (size_t i = 0; args && i < arrays.count; i++) {
        const char *name = arrays.items[i].name ? arrays.items[i].name
                                                : sw_builder_numbered(&b->sql->builder, "", i);
        if (!name)
            return NULL;
        args[2 * i] = sw_expr_text(&b->sql->builder, sw_text_from(name));
        args[2 * i + 1] = arrays.items[i].expr;
    }
    return args ? sw_call_named(&b->sql->builder, "_zip", args, 2 * arrays.count) : NULL;
}

/* A NULL of the type that a constant string names. */
static sw_expr *as_type(sw_binder *b, const sw_expr *text)
{
    if (!sw_is_constant_text(text))
        return sw_builder_fail(
            &b->sql->builder,
            "the type must be a constant string, such as 'a INT, b ARRAY<STRING>'");
    const char *copy = sw_builder_text(&b->sql->builder, sw_text_of(&text->value.string));
    if (!copy)
        return NULL;
    sw_sql own = {.builder = b->sql->builder, .text = copy, .keeps_variables = true};
    sw_type type;
    return sw_parse_type_or_schema(&own, &type)
               ? sw_expr_null(&b->sql->builder, type)
               : sw_sql_fail_within(b->sql, &own, "in the type of from_json");
}

static sw_expr *fail_unknown(sw_sql *sql, const sw_loaded_functions *loaded, const sw_ast *node)
{
    if (sw_generator_named(node->name))
        return sw_sql_fail(sql, node->place,
                           "%s makes rows, so it must be a whole item of the select list, or stand "
                           "in FROM or LATERAL VIEW",
                           node->name);
    if (sw_is_missing_function(node->name))
        return sw_sql_fail(
            sql, node->place,
            "Spark's function %s is missing from Spillway; spillway --help lists those that it has",
            node->name);
    sw_suggestion near = {.wanted = node->name};
    for (size_t i = 0; sw_window_function_at(i); i++)
        sw_consider(&near, sw_window_function_at(i)->name);
    for (size_t i = 0; i < loaded->aggregate_count; i++)
        sw_consider(&near, loaded->aggregates[i].name);
    const char *name;
    for (size_t i = 0; !node->over && (name = sw_function_name_at(i)); i++)
        sw_consider(&near, name);
    if (near.best)
        return sw_sql_fail(
            sql, node->place,
            "unknown function %s; did you mean %s? spillway --help lists the functions", node->name,
            near.best);
    return sw_sql_fail(sql, node->place, "unknown function %s; spillway --help lists the functions",
                       node->name);
}

bool sw_check_function_name(sw_sql *sql, const sw_loaded_functions *loaded, const sw_ast *call)
{
    const char *name = call->name;
    return sw_is_function_name(name) || sw_find_window_function(loaded, name) ||
           is(name, "range") || fail_unknown(sql, loaded, call);
}

static bool check_plain(sw_binder *b, const sw_ast *node)
{
    if (node->over)
        return sw_sql_fail(b->sql, node->over->place, "%s is not a window function; remove OVER",
                           node->name);
    return !(node->is_distinct || node->ignores_nulls || node->filter || node->within.count) ||
           sw_sql_fail(b->sql, node->place, "%s is not an aggregate; give it only its arguments",
                       node->name);
}

static sw_expr *bind_scalar(sw_binder *b, const sw_ast *node, const char *name, bool tries)
{
    const sw_scalar_function *function = sw_scalar_function_named(name);
    const sw_defined_function *defined = sw_defined_function_named(name);
    if (!function && !defined)
        return fail_unknown(b->sql, &b->catalog->loaded, node);
    sw_scope given = {0};
    if (!check_plain(b, node) || (defined && !(defined = choose_definition(b, node, defined))) ||
        !sw_bind_named(b, node, defined ? defined->signature : function->signature, &given))
        return NULL;
    sw_ast expanded = *node;
    size_t count = expanded.arg_count = given.count;
    sw_expr **args = sw_sql_array(b->sql, 2 * count, sizeof(sw_expr *)), **operands = args + count;
    if (!args || !sw_check_arity(b, &expanded, defined ? node->arg_count : function->min_args,
                                 defined ? node->arg_count : function->max_args))
        return NULL;
    for (size_t i = 0; i < count; i++)
        args[i] = operands[i] = given.items[i].expr;
    if (is(name, "from_json") && !(args[1] = as_type(b, args[1])))
        return NULL;
    sw_expr *result = defined ? call_defined(b, node, defined, args)
                              : sw_expr_call(&b->sql->builder, function, args, count);
    return tries ? sw_expr_try(&b->sql->builder, result, operands, count) : result;
}

static bool is_plain_list(const sw_binder *b, const sw_ast *node)
{
    const sw_window_function *function =
        node->kind == SW_AST_CALL ? sw_find_window_function(&b->catalog->loaded, node->name) : NULL;
    return function && function->method == SW_LISTED;
}

/* For an aggregate that is made of others, which never see these clauses. */
static bool check_composed(sw_binder *b, const sw_ast *node, bool takes_within)
{
    const char *refused = node->within.count && !takes_within ? "WITHIN GROUP"
                          : node->ignores_nulls               ? "IGNORE NULLS"
                                                              : NULL;
    return !refused || sw_refuse_modifier(b, node, refused);
}

/* No parameter of a lambda is in scope within it. */
static sw_expr *bind_aggregate(sw_binder *b, const sw_ast *node)
{
    const sw_window_function *function = sw_find_window_function(&b->catalog->loaded, node->name);
    const sw_defined_function *defined = function ? NULL : sw_defined_function_named(node->name);
    bool is_list = !defined && (!function || (function->method == SW_LISTED && node->within.count));
    if (((defined || is_list) && !check_composed(b, node, is_list)) ||
        (defined && !choose_definition(b, node, defined)))
        return NULL;
    const sw_parameter *parameters = b->parameters;
    b->parameters = NULL;
    sw_expr *result = defined   ? sw_bind_body(b, node, defined->body, node->args, node->arg_count)
                      : is_list ? sw_bind_list(b, node)
                                : sw_bind_window_call(b, node, function);
    b->parameters = parameters;
    return result;
}

sw_expr *sw_bind_call(sw_binder *b, const sw_ast *node)
{
    if (sw_is_grouping_function(node->name))
        return sw_bind_grouping_function(b, node);
    if (sw_is_aggregate_name(b, node->name))
        return bind_aggregate(b, node);
    const sw_function_alias *alias = sw_function_alias_named(node->name);
    const char *name = alias ? alias->target : node->name;
    bool is_size = is(name, "size") && node->arg_count == 1 && !node->over;
    if (is_size && !check_plain(b, node))
        return NULL;
    if (is_size && is_plain_list(b, node->args[0]) && !b->parameters)
        return sw_bind_collection_size(b, node);
    if (is_size && sw_is_path(b, node->args[0]))
        return sw_expr_column(&b->sql->builder, b->path->size, sw_type_of(SW_BIGINT));
    if (sw_is_input_function(name))
        return check_plain(b, node) && sw_check_arity(b, node, 0, 0)
                   ? sw_bind_input_function(b, node)
                   : NULL;
    if (is(name, "rand") || is(name, "_other_rand") || is(name, "uuid"))
        return check_plain(b, node) ? bind_random(b, node, name) : NULL;
    if (is(name, "struct") || is(name, "arrays_zip"))
        return check_plain(b, node) ? (is(name, "struct") ? sw_bind_struct : bind_zip)(b, node)
                                    : NULL;
    return bind_scalar(b, node, name, alias && alias->tries);
}
