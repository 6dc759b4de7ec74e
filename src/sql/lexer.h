/* sql/lexer.h: a query as tokens. Comments and hints are dropped. */
#ifndef SW_SQL_LEXER_H
#define SW_SQL_LEXER_H

#include "sql/source.h"

typedef enum {
    SW_TOKEN_END,
    SW_TOKEN_WORD,
    SW_TOKEN_QUOTED_NAME,
    SW_TOKEN_STRING,
    SW_TOKEN_HEX_STRING,
    SW_TOKEN_NUMBER, /* With any suffix. */
    SW_TOKEN_SYMBOL,
} sw_token_kind;

typedef struct {
    sw_token_kind kind;
    uint32_t length;
    const char *text; /* Terminated, without quotes, and with escapes undone. */
    sw_place place;
    bool is_variable; /* A string that stood as ${NAME}, without quotes. */
} sw_token;

/* The last token is SW_TOKEN_END. */
const sw_token *sw_tokenize(sw_sql *sql);

#endif
