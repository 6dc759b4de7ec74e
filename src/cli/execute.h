/* cli/execute.h: one call of the library, with its progress, signals and messages. */
#ifndef SW_CLI_EXECUTE_H
#define SW_CLI_EXECUTE_H

#include "cli/arguments.h"

/* In a shell, Ctrl-C ends only this call. Any other signal, once the run has cleaned up, ends the
 * process. */
spillway_status cli_execute(spillway_query *query, const cli_arguments *arguments, const char *sql);

/* To standard output. Prints any error itself. */
spillway_status cli_print(const char *text);

#endif
