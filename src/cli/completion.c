#include "cli/completion.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_TABLES = 20 }; /* Whose columns are offered while a statement names none. */

static const char keywords[] = "ALL ANALYZE AND ANTI AS ASC ASOF BETWEEN BIGINT BOOLEAN BY CASE "
                               "CAST CREATE CROSS CUBE CURRENT DATABASE DATABASES DATE DECIMAL "
                               "DESC DESCRIBE DIRECTORY DISTINCT DOUBLE DROP ELSE END EXCEPT "
                               "EXCLUDE EXISTS EXPLAIN EXTERNAL FALSE FILTER FIRST FOLLOWING FROM "
                               "FULL GROUP GROUPING GROUPS HAVING IGNORE IN INNER INSERT INTERSECT "
                               "INTERVAL INTO IS JOIN LAST LATERAL LEFT LIKE LIMIT LOCATION "
                               "NATURAL NOT NULL NULLS OFFSET ON OR ORDER OUTER OVER OVERWRITE "
                               "PARTITION PARTITIONED PIVOT PRECEDING QUALIFY RANGE REPLACE "
                               "RIGHT RLIKE ROLLUP ROW ROWS SELECT SEMI SET SHOW STORED STRING "
                               "TABLE TABLES TEMPORARY THEN TIMESTAMP TRUE UNBOUNDED UNION "
                               "UNPIVOT USE USING VALUES VIEW WHEN WHERE WINDOW WITH ";

static const char *const leaders[] = {"FROM", "JOIN", "INTO", "TABLE"}; /* Of a table's name. */

typedef struct {
    spillway_query *query;
    const char *word;
    int qualifier_length; /* Of the word, up to and with its last dot. */
    cli_words found;
} completer;

void cli_free_words(cli_words *words)
{
    while (words->count)
        free(words->items[--words->count]);
    free(words->items);
    words->items = NULL;
}

/* Takes over the word, which may be NULL. A shortage of memory only leaves it out. */
static void add_word(cli_words *words, char *word)
{
    bool is_new = word;
    for (size_t i = 0; is_new && i < words->count; i++)
        is_new = strcasecmp(words->items[i], word) != 0;
    char **items = is_new ? realloc(words->items, (words->count + 1) * sizeof *items) : NULL;
    if (!items) {
        free(word);
        return;
    }
    items[words->count++] = word;
    words->items = items;
}

/* What is typed keeps its letter case, and the rest of a keyword follows that. */
static void offer(completer *c, const char *name, size_t length, bool is_keyword)
{
    size_t typed = strlen(c->word + c->qualifier_length);
    char *word;
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)name[i]))
            return;
    if (length < typed || strncasecmp(name, c->word + c->qualifier_length, typed) != 0 ||
        asprintf(&word, "%s%.*s", c->word, (int)(length - typed), name + typed) < 0)
        return;
    for (char *at = word + typed; is_keyword && islower((unsigned char)*word) && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    add_word(&c->found, word);
}

/* The values in one column of what a statement such as SHOW gives. */
static cli_words ask(spillway_query *query, const char *statement, const char *subject,
                     size_t length, int column)
{
    cli_words values = {0};
    char *sql;
    struct ArrowArrayStream rows = {0};
    if (asprintf(&sql, "%s %.*s", statement, (int)length, subject) < 0)
        return values;
    spillway_query_stream(query, sql, &rows);
    free(sql);
    for (struct ArrowArray batch;
         rows.release && rows.get_next(&rows, &batch) == 0 && batch.release;
         batch.release(&batch)) {
        const int32_t *offsets = batch.children[column]->buffers[1];
        const char *text = batch.children[column]->buffers[2];
        for (int64_t row = 0; row < batch.length; row++)
            add_word(&values,
                     strndup(text + offsets[row], (size_t)(offsets[row + 1] - offsets[row])));
    }
    if (rows.release)
        rows.release(&rows);
    return values;
}

static void offer_all(completer *c, cli_words names)
{
    for (size_t i = 0; i < names.count; i++)
        offer(c, names.items[i], strlen(names.items[i]), false);
    cli_free_words(&names);
}

/* Opening the terminal as a table would wait for its rows. */
static void offer_columns(completer *c, const char *table, size_t length)
{
    if (length && strncasecmp(table, "stdin", length) != 0 && strncmp(table, "'-'", length) != 0)
        offer_all(c, ask(c->query, "DESCRIBE", table, length, 0));
}

/* Returns whether the statement names any. */
static bool offer_columns_of_named(completer *c, const char *statement)
{

    bool has_any = false;
    for (size_t i = 0; i < sizeof leaders / sizeof *leaders; i++) {
        for (const char *at = statement; (at = strcasestr(at, leaders[i]));) {
            at += strlen(leaders[i]);
            size_t blanks = strspn(at, " \t\n");
            at += blanks;
            size_t length = *at == '\'' ? strcspn(at + 1, "'") + 2 : strcspn(at, " \t\n,;()");
            if (blanks && length && length <= strlen(at)) {
                offer_columns(c, at, length);
                has_any = true;
            }
        }
    }
    return has_any;
}

static bool follows_leader(const char *statement, size_t end)
{
    while (end && isspace((unsigned char)statement[end - 1]))
        end--;
    size_t start = end;
    while (start && !isspace((unsigned char)statement[start - 1]))
        start--;
    for (size_t i = 0; i < sizeof leaders / sizeof *leaders; i++)
        if (end - start == strlen(leaders[i]) &&
            strncasecmp(statement + start, leaders[i], end - start) == 0)
            return true;
    return false;
}

cli_words cli_complete(spillway_query *query, const char *statement, size_t start, const char *word)
{
    bool wants_table = follows_leader(statement, start);
    const char *dot = strrchr(word, '.'), *name;
    completer c = {
        .query = query, .word = word, .qualifier_length = dot ? (int)(dot + 1 - word) : 0};
    cli_words tables =
        ask(query, dot ? "SHOW TABLES IN" : "SHOW TABLES", word, dot ? (size_t)(dot - word) : 0, 1);
    if (!wants_table && !offer_columns_of_named(&c, statement) && !dot)
        for (size_t i = 0; i < tables.count && i < MOST_TABLES; i++)
            offer_columns(&c, tables.items[i], strlen(tables.items[i]));
    offer_all(&c, tables);
    if (dot)
        return c.found;
    offer_all(&c, ask(query, "SHOW DATABASES", "", 0, 0));
    if (wants_table || !*word) /* Hundreds of words would hide those. */
        return c.found;
    for (size_t i = 0; (name = spillway_function_name(i)); i++)
        offer(&c, name, strlen(name), false);
    for (const char *at = keywords; *at; at += strcspn(at, " ") + 1)
        offer(&c, at, strcspn(at, " "), true);
    return c.found;
}
