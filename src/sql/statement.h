/* sql/statement.h: the syntax tree of one statement of a script. */
#ifndef SW_SQL_STATEMENT_H
#define SW_SQL_STATEMENT_H

#include "sql/ast.h"

/* How and where a table's files are stored, as far as the statement says. */
typedef struct {
    sw_ast_option *options; /* As read_files takes them. The last with a name counts. */
    size_t option_count;
    const char *location;
    bool is_delta;
    const char *read_only_because; /* Completes "it cannot be written, since". May be NULL. */
    bool is_external;
    bool has_own_separators; /* For the items of nested values. */
} sw_ast_storage;

typedef struct {
    const char *name;
    sw_place place;
    sw_ast *value; /* NULL if the rows give it. */
} sw_ast_partition;

/* A query, and where its rows go. */
typedef struct {
    enum { SW_TO_CALLER, SW_TO_TABLE, SW_TO_DIRECTORY } target;
    sw_place place; /* Of the target. */
    sw_table_name table;
    sw_ast_storage storage;
    sw_ast_partition *partitions;
    size_t partition_count;
    sw_ast *column_names; /* May be NULL. */
    bool overwrites, by_name;
    const sw_ast_select *select;
} sw_ast_output;

/* A table's columns. Those of its partitions come last. One of the type SW_NULL takes any values.
 */
typedef struct {
    sw_column *columns;
    size_t count, partition_count;
} sw_table_schema;

typedef enum {
    SW_STATEMENT_QUERY,
    SW_STATEMENT_INSERT,
    SW_STATEMENT_CREATE_TABLE,
    SW_STATEMENT_CREATE_VIEW,
    SW_STATEMENT_CREATE_DATABASE,
    SW_STATEMENT_DROP_TABLE,
    SW_STATEMENT_DROP_VIEW,
    SW_STATEMENT_USE,
    SW_STATEMENT_SET,
    SW_STATEMENT_DESCRIBE,
    SW_STATEMENT_SHOW_TABLES,
    SW_STATEMENT_SHOW_DATABASES,
    SW_STATEMENT_IGNORED,
} sw_statement_kind;

typedef struct {
    sw_statement_kind kind;
    sw_place place;
    enum { SW_NOT_EXPLAINED, SW_EXPLAINED, SW_ANALYZED } explanation;

    /* Only Hive's FROM gives several. Every CREATE and DROP has one, which names its subject and
     * may lack a query. */
    sw_ast_output *outputs;
    size_t output_count;

    bool replaces, is_temporary;
    bool is_conditional; /* IF EXISTS or IF NOT EXISTS. */
    sw_table_schema schema;
    sw_table_name like;

    const char *catalog, *database; /* Of USE and SHOW, as settings hold them. */
    const char *key, *value;        /* Of SET; the second is also the pattern of SHOW. */
    bool is_string;                 /* The value stood in quotes. */
} sw_ast_statement;

typedef struct {
    const char *name;
    sw_place statement; /* That defined it. */
    sw_sql_settings settings;
} sw_view;

/* What the parser asks about earlier statements, and what it notes for their checks. */
typedef struct {
    /* `within` is the view in which the name stands, or NULL. */
    const sw_view *(*find_view)(void *user, sw_table_name name, const sw_view *within);

    /* Whether a variable with this value stands for a table in FROM, and not for a path. */
    bool (*names_table)(void *user, sw_table_name name);
    void *user;

    bool lists_names;     /* Of functions and tables, as far as the parser got. */
    const sw_ast **calls; /* Those outside views. */
    sw_table_name *tables;
    size_t call_count, table_count;
    struct sw_parsed_view *views; /* The parser's own. */
} sw_script_context;

const sw_ast_statement *sw_parse_statement(sw_sql *sql, sw_place place, sw_script_context *context);

#endif
