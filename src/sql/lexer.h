/* sql/lexer.h: a query as tokens. Comments and hints are dropped. */
#ifndef SW_SQL_LEXER_H
#define SW_SQL_LEXER_H

#include "sql/variable.h"

typedef enum {
    SW_TOKEN_END,
    SW_TOKEN_WORD,
    SW_TOKEN_QUOTED_NAME,
    SW_TOKEN_STRING,
    SW_TOKEN_HEX_STRING,
    SW_TOKEN_NUMBER, /* With any suffix. */
    SW_TOKEN_SYMBOL,
    SW_TOKEN_LIST, /* A variable that is one. */
} sw_token_kind;

typedef struct {
    sw_token_kind kind;
    uint32_t length;
    const char *text; /* Terminated, without quotes, and with escapes undone. */
    sw_place place;
    const sw_variable *variable; /* Of a token that stood as ${NAME}, without quotes. */

    /* Of a string in double quotes that its place may yet make a name: that name. */
    const char *as_name;
} sw_token;

/* The tokens that start within the place, and then SW_TOKEN_END. */
const sw_token *sw_tokenize(sw_sql *sql, sw_place place);

/* The text at a place with its variables filled in, as inside a raw string. NULL on failure. */
const char *sw_fill_variables(sw_sql *sql, sw_place place);

/* Past spaces and comments, up to any comment that is never closed. */
const char *sw_skip_blanks(const char *at);

/* Whether the text begins with SET or ADD, whose rest is not made of tokens. */
bool sw_is_raw_statement(const char *start);

/* The first statement from `from` on, without its semicolon. It is empty if there is none. */
sw_place sw_find_statement(const char *text, size_t from, sw_double_quotes double_quotes);

#endif
