/* cli/completion.h: the words that the shell offers: keywords, functions, tables and columns. */
#ifndef SW_CLI_COMPLETION_H
#define SW_CLI_COMPLETION_H

#include <spillway.h>

typedef struct {
    char **items;
    size_t count;
} cli_words;

/* Those that begin as `word` does, in any letter case. It stands at `start` in `statement`, whose
 * tables give the columns. */
cli_words cli_complete(spillway_query *query, const char *statement, size_t start,
                       const char *word);

void cli_free_words(cli_words *words);

#endif
