/* sql/parser.h: what the parts of the recursive-descent parser share. */
#ifndef SW_SQL_PARSER_H
#define SW_SQL_PARSER_H

#include "sql/lexer.h"
#include "sql/statement.h"

enum { SW_MAX_LIST = 2000 }; /* Of keys, and of named windows. */

typedef struct {
    sw_sql *sql;
    const sw_token *token; /* The next one. */
    size_t nesting;
    sw_named_query *known;      /* The last WITH that is in scope. */
    bool is_too_deep;           /* It failed at a limit on depth. */
    sw_script_context *context; /* NULL outside a statement. */
    const sw_view *view;        /* That is being parsed, if any. */
} sw_parser;

/* `text` is a keyword, in any letter case, or a symbol. */
bool sw_token_is(const sw_token *token, const char *text);

/* `phrase` is keywords or symbols with spaces between. These match all of it or nothing. */
bool sw_sees(const sw_parser *p, const char *phrase);
bool sw_accept(sw_parser *p, const char *phrase);
bool sw_expect(sw_parser *p, const char *phrase);

/* Whether one of the phrases, which a NULL ends, comes next; if so, which. */
const char *sw_sees_any(const sw_parser *p, const char *const *phrases);

/* Whether a parenthesis comes next that holds a comma of its own, unlike that of `(a + b) * 2`. If
 * it holds none, `*after`, which may be NULL, stands behind it. */
bool sw_sees_list(const sw_parser *p, sw_parser *after);

/* Fails at the next token, saying what should have stood there. Returns NULL. */
void *sw_unexpected(sw_parser *p, const char *wanted);

/* Fails if one of the phrases comes next: they begin SQL that is valid elsewhere. */
bool sw_refuse(sw_parser *p, const char *const *phrases, const char *advice);

/* The name that a token spells where only a name can stand; NULL if it spells none. */
const char *sw_name_in(const sw_token *token);
bool sw_sees_name(const sw_parser *p);
const char *sw_parse_name(sw_parser *p, const char *wanted);

/* For an expression that is a whole key, or a whole item of a list of names: makes "x" a name. */
void sw_prefer_name(sw_ast *node);

/* Guards a recursion; leave with `p->nesting--`. */
bool sw_descend(sw_parser *p);

/* A node that runs from `start` to the last token taken. These two pass on NULL operands. */
sw_ast *sw_ast_make(sw_parser *p, sw_ast_kind kind, size_t start);
sw_ast *sw_ast_add(sw_parser *p, sw_ast *node, sw_ast *operand);

sw_ast *sw_parse_expr(sw_parser *p);
sw_ast *sw_parse_primary(sw_parser *p);

/* An expression that ends before IN, LIKE and their kin. */
sw_ast *sw_parse_comparison(sw_parser *p);

/* A call of a function, which the query has spelled otherwise, on one operand. */
sw_ast *sw_ast_call(sw_parser *p, const char *name, size_t start, sw_ast *operand);

/* Adds expressions, with commas between, to the node and takes the closing parenthesis. */
sw_ast *sw_parse_arguments(sw_parser *p, sw_ast *node);

/* From after the opening parenthesis. */
sw_ast *sw_parse_call(sw_parser *p, sw_ast *name);

bool sw_sees_literal(const sw_parser *p);
sw_ast *sw_parse_literal(sw_parser *p);

/* Adds to the node the values of the list variable that comes next. */
sw_ast *sw_parse_list_variable(sw_parser *p, sw_ast *node);

/* Whether it is DAY, HOURS or the like. */
bool sw_is_unit(const sw_token *token);

/* As `sw_type_named`, with the query's zone. */
bool sw_name_type(const sw_parser *p, const char *name, sw_type *out);
bool sw_parse_type(sw_parser *p, sw_type *out);

/* `name type`, with commas between. */
bool sw_parse_fields(sw_parser *p, sw_column **columns, size_t *count);

/* With directions only if `ordered`. */
bool sw_parse_key(sw_parser *p, bool ordered, sw_ast_keys *out);
bool sw_parse_keys(sw_parser *p, bool ordered, sw_ast_keys *out);

/* PARTITION BY, or one of Hive's spellings of it. */
bool sw_accept_partitioning(sw_parser *p);

/* A window's name, or its definition in parentheses. */
bool sw_parse_window(sw_parser *p, sw_ast_window *out);

/* Leaves `*out` as it is if none follows. */
bool sw_parse_alias(sw_parser *p, const char **out);
bool sw_parse_column_aliases(sw_parser *p, sw_ast **out);

/* Adds names, with commas between, to the node and takes the closing parenthesis. */
sw_ast *sw_parse_names(sw_parser *p, sw_ast *node);

/* Fails unless each of the node's operands is a name. Passes on NULL. */
sw_ast *sw_require_names(sw_parser *p, sw_ast *node);

extern const char *const sw_set_operations[];

/* Whether a parenthesis comes next that holds a query, unlike those of `((SELECT 1) + 2)`. */
bool sw_sees_subquery(const sw_parser *p);

/* From after the opening parenthesis. */
const sw_ast_select *sw_parse_subquery(sw_parser *p, sw_named_query *known);

/* The same with that parenthesis, as a part of an expression. */
sw_ast *sw_parse_subquery_node(sw_parser *p, sw_ast_kind kind, size_t start);

/* From SELECT up to where UNION or ORDER BY may follow. `out` has its `from` if that came first. */
bool sw_parse_select(sw_parser *p, sw_named_query *known, sw_ast_select *out);
bool sw_parse_select_items(sw_parser *p, sw_ast_select *select);
bool sw_parse_named_windows(sw_parser *p, sw_ast_select *select);

/* From after GROUP BY. */
bool sw_parse_group_by(sw_parser *p, sw_ast_select *select);

/* A whole query: WITH, branches joined by set operations, ORDER BY, LIMIT and OFFSET. */
const sw_ast_select *sw_parse_query_body(sw_parser *p, sw_named_query *known);

/* Two of its parts, for a statement that has INSERT between them. */
bool sw_parse_with(sw_parser *p, sw_named_query **known);
bool sw_parse_query_end(sw_parser *p, sw_ast_select *select);

bool sw_sees_values(const sw_parser *p);

/* All that follows FROM; one input of that, with its aliases; and one without. */
bool sw_parse_from(sw_parser *p, sw_named_query *known, sw_ast_from *out);
bool sw_parse_aliased_input(sw_parser *p, sw_named_query *known, sw_ast_from *out);
bool sw_parse_input(sw_parser *p, sw_named_query *known, sw_ast_from *out);

/* The joins, lateral views and pivots that follow the input in `out`. */
bool sw_parse_from_rest(sw_parser *p, sw_named_query *known, sw_ast_from *out);

/* These two find the `input` of `out` set. */
bool sw_sees_join(const sw_parser *p);
bool sw_parse_join(sw_parser *p, sw_named_query *known, sw_ast_from *out);
bool sw_parse_pivot(sw_parser *p, sw_ast_from *out);

/* Whether a generator's call comes next, perhaps after LATERAL. */
bool sw_sees_generator(const sw_parser *p);
bool sw_parse_generator(sw_parser *p, sw_ast_from *out);

bool sw_parse_table_function(sw_parser *p, sw_named_query *known, sw_ast_from *out);

/* Strings, perhaps joined by ||, and the closing parenthesis of IDENTIFIER. */
const char *sw_parse_identifier(sw_parser *p);

/* Names with dots between, or IDENTIFIER(...). */
const char *sw_parse_dotted_name(sw_parser *p, const char *wanted);
bool sw_parse_table_name(sw_parser *p, const char *wanted, sw_table_name *out);

/* A database, as settings hold it. */
bool sw_parse_database_name(sw_parser *p, const char **catalog, const char **database);

/* Whether a variable comes next that names a table. */
bool sw_sees_table_variable(sw_parser *p);

/* An input that is the name of a WITH, a view or a table. */
bool sw_parse_named_input(sw_parser *p, sw_named_query *known, sw_ast_from *out);

/* Fails if the statement so far has used the view of that name. */
bool sw_refuse_own_use(sw_parser *p, const char *view, sw_place place);

/* All of a statement's tokens. */
bool sw_parse_statement_body(sw_parser *p, sw_ast_statement *out);

/* SET or ADD, at the statement's place. */
bool sw_parse_setting(sw_sql *sql, sw_ast_statement *out);

/* Adds an output whose target comes next. */
sw_ast_output *sw_add_output(sw_parser *p, sw_ast_statement *statement);

/* From after CREATE, and from after CACHE TABLE. */
bool sw_parse_create(sw_parser *p, sw_ast_statement *out);
bool sw_parse_cached_view(sw_parser *p, sw_ast_statement *out);

/* Takes USING, STORED AS, LOCATION or one of their kin, if that comes next, and sets `*found`. */
bool sw_parse_storage_clause(sw_parser *p, sw_ast_storage *out, bool *found);
bool sw_add_storage_option(sw_parser *p, sw_ast_storage *storage, const char *name,
                           const char *value);

const char *sw_parse_string(sw_parser *p, const char *wanted);

#endif
