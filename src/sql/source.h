/* sql/source.h: the text of a query, and errors that point into it. */
#ifndef SW_SQL_SOURCE_H
#define SW_SQL_SOURCE_H

#include "expr/expr.h"

/* Offsets into the text. */
typedef struct {
    size_t start, end;
} sw_place;

/* What "x" means, by --double-quotes. */
typedef enum { SW_QUOTES_AUTO, SW_QUOTES_STRINGS, SW_QUOTES_NAMES } sw_double_quotes;

/* What gives a statement's text its meaning. SET and USE change it. */
typedef struct {
    char *const *variables; /* See sql/variable.h. The last with a name counts. */
    size_t variable_count;
    sw_double_quotes double_quotes;
    const char *catalog, *database; /* NULL for the default. */
} sw_sql_settings;

/* The lexer, parser and binder return NULL or false on failure, and leave the cause here. */
typedef struct {
    sw_builder builder;
    const char *text; /* It may hold several scripts, each with its terminator. */
    sw_sql_settings settings;
    bool keeps_variables; /* ${NAME} stays as it is written. */
    bool placed;          /* The error already points at its place. */
} sw_sql;

/* Records a mistake with a caret under its place, unless a failure is already recorded.
 * Returns NULL. */
void *sw_sql_fail(sw_sql *sql, sw_place place, const char *format, ...) SPILL_PRINTF(3, 4);

/* Puts a caret under the place of a failure that the builder has recorded. Returns NULL. */
void *sw_sql_locate(sw_sql *sql, sw_place place);

/* For text that is not the query's own: puts `context` before its failure, and passes that on to
 * `outer`, which may be the same. Returns NULL. */
void *sw_sql_fail_within(sw_sql *outer, const sw_sql *inner, const char *context, ...)
    SPILL_PRINTF(3, 4);

/* These record a shortage of memory, and then return NULL. */
void *sw_sql_array(sw_sql *sql, size_t count, size_t item_size);
#define SW_SQL_NEW(sql, type) ((type *)sw_sql_array(sql, 1, sizeof(type)))
#define SW_SQL_PUSH(sql, array, count) SW_BUILDER_PUSH(&(sql)->builder, array, count)

/* The text at a place on one line, cut with "..." beyond `most` bytes. */
const char *sw_sql_quote(sw_sql *sql, sw_place place, size_t most);

#endif
