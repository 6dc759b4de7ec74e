/* cli/shell.h: statements typed at a terminal. */
#ifndef SW_CLI_SHELL_H
#define SW_CLI_SHELL_H

#include "cli/arguments.h"

/* Returns at the end of the input. */
spillway_status cli_shell(spillway_query *query, const cli_arguments *arguments);

#endif
