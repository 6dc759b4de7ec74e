/* What stands after FROM, and aliases. */
#include "sql/function_names.h"
#include "sql/parser.h"

#include <strings.h>

const char *const sw_set_operations[] = {"UNION", "INTERSECT", "EXCEPT", "MINUS", NULL};
static const char *const pivots[] = {"PIVOT (", "UNPIVOT (", "UNPIVOT INCLUDE", "UNPIVOT EXCLUDE",
                                     NULL};
static const char *const clauses[] = {
    "FROM",          "WHERE",       "WINDOW",           "QUALIFY",     "ORDER",   "LIMIT",
    "OFFSET",        "SORT BY",     "DISTRIBUTE BY",    "CLUSTER BY",  "ON",      "OVER",
    "GROUP BY",      "HAVING",      "PARTITION BY",     "WITH SINGLE", "LATERAL", "USING (",
    "TABLESAMPLE (", "INSERT INTO", "INSERT OVERWRITE", "SELECT",      NULL};

bool sw_parse_alias(sw_parser *p, const char **out)
{
    if (sw_accept(p, "AS"))
        return (*out = sw_parse_name(p, "a name")) != NULL;
    if (sw_sees_name(p) && !sw_sees_any(p, clauses) && !sw_sees_join(p) &&
        !sw_sees_any(p, sw_set_operations) && !sw_sees_any(p, pivots))
        *out = sw_name_in(p->token++);
    return true;
}

sw_ast *sw_require_names(sw_parser *p, sw_ast *node)
{
    for (size_t i = 0; node && i < node->arg_count; i++) {
        sw_prefer_name(node->args[i]);
        if (node->args[i]->kind != SW_AST_NAME)
            return sw_sql_fail(p->sql, node->args[i]->place, "expected a column's name");
    }
    return node;
}

sw_ast *sw_parse_names(sw_parser *p, sw_ast *node)
{
    return node ? sw_require_names(p, sw_parse_arguments(p, node)) : NULL;
}

bool sw_parse_column_aliases(sw_parser *p, sw_ast **out)
{
    size_t start = p->token->place.start;
    return !sw_accept(p, "(") ||
           (*out = sw_parse_names(p, sw_ast_make(p, SW_AST_STAR, start))) != NULL;
}

/* A table may be named `values` too. */
bool sw_sees_values(const sw_parser *p)
{
    sw_parser ahead = *p;
    return sw_accept(&ahead, "VALUES") && (sw_sees(&ahead, "(") || sw_sees_literal(&ahead));
}

static bool parse_values(sw_parser *p, sw_ast_from *out)
{
    out->kind = SW_FROM_VALUES;
    do {
        sw_ast *row = sw_ast_make(p, SW_AST_STAR, p->token->place.start);
        row = !row                                         ? NULL
              : sw_sees_list(p, NULL) && sw_accept(p, "(") ? sw_parse_arguments(p, row)
                                                           : sw_ast_add(p, row, sw_parse_expr(p));
        sw_ast **added = row ? SW_SQL_PUSH(p->sql, out->rows, out->row_count) : NULL;
        if (!added)
            return false;
        *added = row;
    } while (sw_accept(p, ","));
    return true;
}

/* From after the opening parenthesis: `'path' [, name => value]...)`. */
static bool parse_read_files(sw_parser *p, sw_ast_from *out)
{
    out->kind = SW_FROM_PATH;
    if (!(out->name = sw_parse_string(p, "a path in quotes")))
        return false;
    while (sw_accept(p, ",")) {
        sw_ast_option *option = SW_SQL_PUSH(p->sql, out->options, out->option_count);
        if (!option || !(option->name = sw_parse_name(p, "an option's name")) ||
            !sw_expect(p, "= >"))
            return false;
        if (p->token->kind != SW_TOKEN_STRING && p->token->kind != SW_TOKEN_NUMBER &&
            !sw_sees(p, "TRUE") && !sw_sees(p, "FALSE"))
            return sw_unexpected(p, "a string, a number, true or false");
        option->value = p->token++->text;
    }
    return sw_expect(p, ")");
}

/* From after the opening parenthesis. */
static bool parse_nested_joins(sw_parser *p, sw_named_query *known, sw_ast_from *out)
{
    bool is_parsed = sw_descend(p) && sw_parse_from(p, known, out);
    p->nesting--;
    return is_parsed && sw_expect(p, ")");
}

/* [FOR] VERSION AS OF n, or [FOR] TIMESTAMP AS OF t, after a table's name or path. */
static bool parse_as_of(sw_parser *p, sw_ast_from *out)
{
    sw_parser ahead = *p;
    sw_accept(&ahead, "FOR");
    bool is_version =
        sw_accept(&ahead, "VERSION AS OF") || sw_accept(&ahead, "SYSTEM_VERSION AS OF");
    if (!is_version && !sw_accept(&ahead, "TIMESTAMP AS OF") &&
        !sw_accept(&ahead, "SYSTEM_TIME AS OF"))
        return true;
    if (out->kind == SW_FROM_SUBQUERY)
        return sw_sql_fail(
            p->sql, p->token->place,
            "a view or a WITH has no versions; put AS OF after the table that it reads");
    p->token = ahead.token;
    return is_version ? (out->version = sw_parse_primary(p)) != NULL
                      : (out->timestamp = sw_parse_comparison(p)) != NULL;
}

bool sw_parse_input(sw_parser *p, sw_named_query *known, sw_ast_from *out)
{
    static const char *const formats[] = {"parquet .", "csv .", "json .", "delta .", NULL};
    out->place = p->token->place;
    if (sw_sees_values(p) && sw_accept(p, "VALUES"))
        return parse_values(p, out);
    bool is_sparks_path = sw_sees_any(p, formats) &&
                          strchr("`\"", p->sql->text[p->token[2].place.start]) &&
                          sw_name_in(p->token + 2);
    out->is_delta = is_sparks_path && sw_sees(p, "delta");
    p->token += is_sparks_path ? 2 : 0;
    if (sw_accept(p, "read_files ("))
        return parse_read_files(p, out) && parse_as_of(p, out);
    if (!sw_sees_subquery(p) && sw_accept(p, "("))
        return parse_nested_joins(p, known, out);
    if (sw_accept(p, "(")) {
        out->kind = SW_FROM_SUBQUERY;
        return (out->subquery = sw_parse_subquery(p, known)) != NULL;
    }
    if ((p->token->kind == SW_TOKEN_STRING && !sw_sees_name(p) && !sw_sees_table_variable(p)) ||
        is_sparks_path) {
        out->kind = SW_FROM_PATH;
        out->name = is_sparks_path ? sw_name_in(p->token++) : p->token++->text;
        return parse_as_of(p, out);
    }
    if (sw_sees(p, "range (")) {
        out->kind = SW_FROM_RANGE;
        return (out->call = sw_parse_primary(p)) != NULL;
    }
    if (sw_sees_generator(p))
        return (out->input = SW_SQL_NEW(p->sql, sw_ast_from)) && sw_parse_generator(p, out);
    if (p->token->kind == SW_TOKEN_WORD && sw_token_is(p->token + 1, "(") &&
        !sw_sees(p, "IDENTIFIER"))
        return sw_parse_table_function(p, known, out);
    return sw_parse_named_input(p, known, out) && parse_as_of(p, out);
}

static bool parse_aliases(sw_parser *p, sw_ast_from *out)
{
    return sw_parse_alias(p, &out->alias) && sw_parse_column_aliases(p, &out->column_aliases);
}

/* A loaded table function may have a generator's name, and is told by its table. */
bool sw_sees_generator(const sw_parser *p)
{
    sw_parser ahead = *p;
    sw_accept(&ahead, "LATERAL");
    if (ahead.token->kind != SW_TOKEN_WORD || !sw_generator_named(ahead.token->text))
        return false;
    ahead.token++;
    return sw_accept(&ahead, "(") && !sw_sees(&ahead, "TABLE") && !sw_sees(&ahead, "ON");
}

bool sw_parse_generator(sw_parser *p, sw_ast_from *out)
{
    sw_accept(p, "LATERAL");
    out->kind = SW_FROM_GENERATOR;
    return (out->call = sw_parse_primary(p)) != NULL &&
           (out->call->kind == SW_AST_CALL ||
            sw_sql_fail(p->sql, out->call->place, "expected a generator's call alone"));
}

/* From after LATERAL VIEW: [OUTER] generator(...) [table] [[AS] column, ...] */
static bool parse_lateral_view(sw_parser *p, sw_ast_from *out)
{
    out->is_outer = sw_accept(p, "OUTER");
    if (!sw_sees_generator(p))
        return sw_unexpected(p, "explode, posexplode, inline, stack or json_tuple");
    const char *name = NULL;
    if (!sw_parse_generator(p, out) || (!sw_sees(p, "AS") && !sw_parse_alias(p, &out->alias)) ||
        !sw_parse_alias(p, &name))
        return false;
    out->column_aliases = name ? sw_ast_make(p, SW_AST_STAR, p->token[-1].place.start) : NULL;
    while (name) {
        sw_ast *column = sw_ast_make(p, SW_AST_NAME, p->token[-1].place.start);
        if (!sw_ast_add(p, out->column_aliases, column))
            return false;
        column->name = name;
        name = sw_accept(p, ",") ? sw_parse_name(p, "a column's name") : NULL;
    }
    return p->sql->builder.status == SPILL_OK;
}

bool sw_parse_aliased_input(sw_parser *p, sw_named_query *known, sw_ast_from *out)
{
    return sw_parse_input(p, known, out) && parse_aliases(p, out);
}

bool sw_parse_from(sw_parser *p, sw_named_query *known, sw_ast_from *out)
{
    return sw_parse_aliased_input(p, known, out) && sw_parse_from_rest(p, known, out);
}

bool sw_parse_from_rest(sw_parser *p, sw_named_query *known, sw_ast_from *out)
{
    while (sw_sees(p, ",") || sw_sees(p, "LATERAL VIEW") || sw_sees_join(p) ||
           sw_sees_any(p, pivots)) {
        sw_ast_from *input = SW_SQL_NEW(p->sql, sw_ast_from);
        if (!input)
            return false;
        *input = *out;
        *out = (sw_ast_from){.place = p->token->place, .input = input};
        if (!(sw_accept(p, "LATERAL VIEW") ? parse_lateral_view(p, out)
              : sw_sees_any(p, pivots)     ? sw_parse_pivot(p, out) && parse_aliases(p, out)
                                           : sw_parse_join(p, known, out)))
            return false;
    }
    return sw_refuse(p, (const char *[]){"TABLESAMPLE (", NULL}, "use WHERE");
}
