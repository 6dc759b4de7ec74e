/* sql/bind.h: from a syntax tree to a logical tree: finds the tables and columns that names stand
 * for, and gives every expression its type. */
#ifndef SW_SQL_BIND_H
#define SW_SQL_BIND_H

#include "logical/query.h"
#include "sql/loaded.h"
#include "sql/statement.h"

typedef enum {
    SW_NULLS_SMALLEST,
    SW_NULLS_LARGEST,
    SW_NULLS_ALWAYS_FIRST,
    SW_NULLS_ALWAYS_LAST
} sw_null_order;

/* A name that a binding looked for in vain. */
typedef struct {
    const char *name;
    sw_table *table; /* Where it was looked for; NULL if in several. */
} sw_unknown_column;

typedef struct {
    sw_table *table;          /* It stays the catalog's. */
    sw_ast_keys sorted_by;    /* Its own such option. */
    sw_table_schema declared; /* By CREATE TABLE. If it has columns, the query sees just those. */
} sw_opened_table;

typedef struct {
    /* For a name or a path. SPILL_BAD_CALL gets a caret. */
    spill_status (*open)(void *user, const sw_ast_from *from, sw_as_of as_of, sw_opened_table *out,
                         spill_error *err);
    void *user;
    sw_null_order null_order;
    sw_ast_keys sorted_by, partition_by; /* Names. */
    const sw_table_schema *targets; /* One for each output of a statement that writes tables. A new
                                       table has no columns. */
    bool is_lenient; /* `sorted_by` may be meant for the inputs of other statements. */
    bool keep_order;
    sw_loaded_functions loaded;
    bool (*keep_going)(void *user); /* Asked now and then, since a vast query binds slowly. */
    sw_unknown_column *unknown_column;
} sw_catalog;

/* NULL on failure, with the cause in `sql`. */
sw_query *sw_bind(sw_sql *sql, const sw_ast_statement *statement, const sw_catalog *catalog);

/* Fails, as binding it would, if no function has the call's name. */
bool sw_check_function_name(sw_sql *sql, const sw_loaded_functions *loaded, const sw_ast *call);

#endif
