/* cli/arguments.h: the command line, as options on a query. */
#ifndef SW_CLI_ARGUMENTS_H
#define SW_CLI_ARGUMENTS_H

#include <spillway.h>

#include <stdbool.h>

typedef struct {
    enum { CLI_RUN, CLI_EXPLAIN, CLI_ANALYZE, CLI_SHELL, CLI_HELP, CLI_VERSION } action;
    const char *sql, *sql_path;
    bool shows_progress;
    bool prints_rows; /* On standard output. */
} cli_arguments;

/* To standard output, without the last line break. */
void cli_print_help(void);

/* Prints any error itself. */
spillway_status cli_parse_arguments(int argc, char **argv, spillway_query *query,
                                    cli_arguments *out);

#endif
