/* The parser's entry points: a statement, and the short texts that options and extensions hold.
 */
#include "column/nested_type.h"
#include "sql/parser.h"

static bool ends(sw_parser *p, const char *wanted)
{
    return p->token->kind == SW_TOKEN_END || sw_unexpected(p, wanted);
}

static bool start(sw_parser *p, sw_sql *sql)
{
    *p = (sw_parser){.sql = sql, .token = sw_tokenize(sql, (sw_place){0, SIZE_MAX})};
    return p->token;
}

/* The tokens of a vast query may not fit the cap, and more memory would not help if it also nests
 * too deep. So ever longer prefixes are parsed first, for that mistake alone. */
static bool check_depth(sw_sql *sql, sw_place place, const sw_script_context *context)
{
    enum { FIRST_PREFIX = 16 * 1024, GROWTH = 4 };
    for (size_t length = FIRST_PREFIX; length < place.end - place.start; length *= GROWTH) {
        sw_arena scratch = {.budget = sql->builder.arena->budget};
        sw_sql prefix = *sql;
        prefix.builder.arena = &scratch;
        sw_script_context own = *context;
        sw_parser p = {.sql = &prefix,
                       .token = sw_tokenize(&prefix, (sw_place){place.start, place.start + length}),
                       .context = &own};
        if (p.token)
            sw_parse_statement_body(&p, &(sw_ast_statement){0});
        sw_arena_clear(&scratch);
        if (p.is_too_deep || prefix.builder.status == SPILL_NO_MEMORY) {
            sql->builder.status = prefix.builder.status;
            return false;
        }
    }
    return true;
}

const sw_ast_statement *sw_parse_statement(sw_sql *sql, sw_place place, sw_script_context *context)
{
    sw_ast_statement *statement = SW_SQL_NEW(sql, sw_ast_statement);
    if (!statement)
        return NULL;
    statement->place = place;
    if (sw_is_raw_statement(sql->text + place.start))
        return sw_parse_setting(sql, statement) ? statement : NULL;
    sw_parser p = {.sql = sql, .context = context};
    return check_depth(sql, place, context) && (p.token = sw_tokenize(sql, place)) &&
                   sw_parse_statement_body(&p, statement)
               ? statement
               : NULL;
}

const sw_ast_select *sw_parse_select_list(sw_sql *sql)
{
    sw_parser p;
    sw_ast_select *select = start(&p, sql) ? SW_SQL_NEW(sql, sw_ast_select) : NULL;
    if (select)
        sw_accept(&p, "SELECT");
    return select && sw_parse_select_items(&p, select) && ends(&p, "a comma") ? select : NULL;
}

const sw_ast *sw_parse_lone_expr(sw_sql *sql)
{
    sw_parser p;
    const sw_ast *node = start(&p, sql) ? sw_parse_expr(&p) : NULL;
    return node && ends(&p, "the end of the expression") ? node : NULL;
}

bool sw_parse_types(sw_sql *sql, sw_type **types, size_t *count)
{
    sw_parser p;
    if (!start(&p, sql))
        return false;
    do {
        sw_type *type = SW_SQL_PUSH(sql, *types, *count);
        if (!type || !sw_parse_type(&p, type))
            return false;
    } while (sw_accept(&p, ","));
    return ends(&p, "a comma");
}

bool sw_parse_schema(sw_sql *sql, sw_column **columns, size_t *count)
{
    sw_parser p;
    return start(&p, sql) && sw_parse_fields(&p, columns, count) && ends(&p, "a comma");
}

bool sw_parse_type_or_schema(sw_sql *sql, sw_type *out)
{
    sw_parser p;
    sw_column *fields = NULL;
    size_t count = 0;
    if (!start(&p, sql))
        return false;
    if (p.token->kind != SW_TOKEN_END && sw_token_is(p.token + 1, "<"))
        return sw_parse_type(&p, out) && ends(&p, "the end of the type");
    return sw_parse_fields(&p, &fields, &count) && ends(&p, "a comma") &&
           sw_builder_check(&sql->builder, sw_struct_type(sql->builder.arena, fields, count, out,
                                                          sql->builder.err));
}

bool sw_parse_columns(sw_sql *sql, bool ordered, sw_ast_keys *out)
{
    sw_parser p;
    if (!start(&p, sql) || !sw_parse_keys(&p, ordered, out))
        return false;
    for (const sw_ast_key *key = out->items; key < out->items + out->count; key++)
        if (key->expr->kind != SW_AST_NAME)
            return sw_sql_fail(sql, key->expr->place,
                               "expected a column's name; put an unusual one in backticks");
    return ends(&p, "a comma");
}
