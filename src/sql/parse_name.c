/* The names of tables and databases, and the WITH or the view that a name may stand for. */
#include "sql/parser.h"

#include <strings.h>

/* A view is parsed once for each statement, and is then like a WITH. */
typedef struct sw_parsed_view {
    struct sw_parsed_view *next;
    const sw_view *view;
    sw_named_query named;
} sw_parsed_view;

/* Either part may be NULL. Returns NULL only if both are, or on failure. */
static char *join(sw_parser *p, const char *first, const char *separator, const char *second)
{
    size_t size = (first ? strlen(first) : 0) + strlen(separator) + (second ? strlen(second) : 0);
    char *joined = first || second ? sw_sql_array(p->sql, size + 1, 1) : NULL;
    if (joined)
        stpcpy(stpcpy(stpcpy(joined, first ? first : ""), first && second ? separator : ""),
               second ? second : "");
    return joined;
}

const char *sw_parse_identifier(sw_parser *p)
{
    char *name = NULL;
    do {
        const char *part = sw_parse_string(p, "a string");
        if (!part || !(name = join(p, name, "", part)))
            return NULL;
    } while (sw_accept(p, "||") || p->token->kind == SW_TOKEN_STRING);
    char *to = name;
    for (const char *at = name; *at; at++)
        if (*at != '`')
            *to++ = *at;
    *to = '\0';
    return sw_expect(p, ")") ? name : NULL;
}

const char *sw_parse_dotted_name(sw_parser *p, const char *wanted)
{
    const char *name =
        sw_accept(p, "IDENTIFIER (") ? sw_parse_identifier(p) : sw_parse_name(p, wanted);
    while (name && sw_accept(p, ".")) {
        const char *part = sw_parse_name(p, "a table's name");
        name = part ? join(p, name, ".", part) : NULL;
    }
    return name;
}

static char *in_lower_case(char *name)
{
    for (char *at = name; at && *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    return name;
}

static const char *without_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

static bool qualify(sw_parser *p, const char *written, sw_table_name *out)
{
    const sw_sql_settings *settings = &p->sql->settings;
    const char *dot = strchr(written, '.');
    const char *database =
        settings->database || !settings->catalog ? settings->database : "default";
    const char *name = dot ? written : join(p, database, ".", written);
    bool has_catalog = dot != strrchr(written, '.');
    name = name ? in_lower_case(join(p, has_catalog ? NULL : settings->catalog, ".", name)) : NULL;
    if (!name)
        return false;
    name = without_prefix(name, "spark_catalog.");
    bool has_two_parts = strchr(name, '.') == strrchr(name, '.');
    *out = (sw_table_name){written, has_two_parts ? without_prefix(name, "default.") : name};
    return true;
}

static bool list_table(sw_parser *p, sw_table_name name)
{
    sw_script_context *context = p->context;
    if (!context || !context->lists_names)
        return true;
    sw_table_name *added = SW_SQL_PUSH(p->sql, context->tables, context->table_count);
    if (added)
        *added = name;
    return added;
}

bool sw_parse_table_name(sw_parser *p, const char *wanted, sw_table_name *out)
{
    const char *written = sw_parse_dotted_name(p, wanted);
    if (written && strncasecmp(written, "delta.", strlen("delta.")) == 0 && strchr(written, '/')) {
        sw_sql_fail(p->sql, p->token[-1].place,
                    "a Delta Lake table is only read, so its path can stand only after FROM; write "
                    "to a table of Parquet files");
        return false;
    }
    return written && qualify(p, written, out) && list_table(p, *out);
}

bool sw_parse_database_name(sw_parser *p, const char **catalog, const char **database)
{
    bool is_catalog = sw_sees(p, "CATALOG") && !sw_token_is(p->token + 1, ".") &&
                      p->token[1].kind != SW_TOKEN_END;
    p->token += is_catalog;
    const char *written = sw_parse_dotted_name(p, "a database's name");
    char *name =
        written ? in_lower_case(join(p, written, ".", is_catalog ? "default" : NULL)) : NULL;
    if (!name)
        return false;
    char *dot = strchr(name, '.');
    if (dot)
        *dot = '\0';
    *catalog = !dot ? p->sql->settings.catalog : strcmp(name, "spark_catalog") == 0 ? NULL : name;
    name = dot ? dot + 1 : name;
    *database = strcmp(name, "default") == 0 ? NULL : name;
    return true;
}

bool sw_sees_table_variable(sw_parser *p)
{
    sw_table_name name;
    return p->token->variable && p->context && qualify(p, p->token->text, &name) &&
           p->context->names_table(p->context->user, name);
}

/* Its text means what it meant where the view was defined. */
static sw_named_query *parse_view(sw_parser *p, const sw_view *view)
{
    for (sw_parsed_view *known = p->context->views; known; known = known->next)
        if (known->view == view)
            return &known->named;
    sw_parsed_view *parsed = sw_descend(p) ? SW_SQL_NEW(p->sql, sw_parsed_view) : NULL;
    sw_parser own = {.sql = p->sql, .nesting = p->nesting--, .context = p->context, .view = view};
    sw_sql_settings outer = p->sql->settings;
    sw_ast_statement statement = {0};
    p->sql->settings = view->settings;
    bool is_parsed = parsed && (own.token = sw_tokenize(p->sql, view->statement)) &&
                     sw_parse_statement_body(&own, &statement);
    p->sql->settings = outer;
    p->is_too_deep |= own.is_too_deep;
    if (!is_parsed)
        return NULL;
    *parsed = (sw_parsed_view){.next = p->context->views,
                               .view = view,
                               .named = {.name = view->name,
                                         .column_aliases = statement.outputs->column_names,
                                         .select = statement.outputs->select}};
    p->context->views = parsed;
    return &parsed->named;
}

bool sw_refuse_own_use(sw_parser *p, const char *view, sw_place place)
{
    for (const sw_parsed_view *known = p->context->views; known && !p->view; known = known->next)
        if (strcasecmp(known->view->name, view) == 0)
            return sw_sql_fail(p->sql, place, "the view %s would use itself; give it a new name",
                               view);
    return true;
}

bool sw_parse_named_input(sw_parser *p, sw_named_query *known, sw_ast_from *out)
{
    sw_table_name name;
    if (!sw_parse_table_name(p, "a table's name, a quoted path or a subquery", &name))
        return false;
    const char *dot = strrchr(name.written, '.');
    bool is_one_quoted_name = p->token[-1].place.start == out->place.start &&
                              strchr("`\"", p->sql->text[out->place.start]);
    out->kind = SW_FROM_NAME;
    out->name = name.written;
    out->qualified = name.qualified;
    out->alias = dot && !is_one_quoted_name ? dot + 1 : name.written;
    while (known && strcasecmp(known->name, name.written) != 0)
        known = known->earlier;
    const sw_view *view =
        known || !p->context ? NULL : p->context->find_view(p->context->user, name, p->view);
    if (view && !(known = parse_view(p, view)))
        return false;
    if (known) {
        out->kind = SW_FROM_SUBQUERY;
        out->subquery = known->select;
        out->named = known;
        known->uses++;
        out->column_aliases = known->column_aliases;
    }
    return true;
}
