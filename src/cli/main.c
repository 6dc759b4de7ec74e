/* The spillway command. It sees only the public header. */
#include "cli/arguments.h"
#include "cli/execute.h"
#include "cli/shell.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SQL_BYTES = 4 << 20 };

/* The caller frees it. NULL after printing why. */
static char *read_query(const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    FILE *file = is_stdin ? stdin : fopen(path, "re");
    char *text = file ? malloc(MAX_SQL_BYTES + 1) : NULL;
    size_t size = text ? fread(text, 1, MAX_SQL_BYTES + 1, file) : 0;
    const char *problem = !text || ferror(file)      ? strerror(errno)
                          : size > MAX_SQL_BYTES     ? "it is longer than 4 MiB"
                          : memchr(text, '\0', size) ? "it is not text in UTF-8"
                                                     : NULL;
    if (file && !is_stdin)
        fclose(file);
    if (text && !problem) {
        text[size] = '\0';
        return text;
    }
    fprintf(stderr, "spillway: cannot read the query from %s: %s\n", path, problem);
    free(text);
    return NULL;
}

static spillway_status obey(spillway_query *query, int argc, char **argv)
{
    cli_arguments arguments;
    spillway_query_set(query, "whole-process", "true");
    spillway_query_set(query, "output", "-");
    spillway_status status = cli_parse_arguments(argc, argv, query, &arguments);
    if (status != SPILLWAY_OK)
        return status;
    if (arguments.action == CLI_HELP) {
        cli_print_help();
        return cli_print("\n");
    }
    if (arguments.action == CLI_VERSION) {
        printf("spillway %s", spillway_version());
        return cli_print("\n");
    }
    if (arguments.action == CLI_SHELL)
        return cli_shell(query, &arguments);
    if (arguments.sql)
        return cli_execute(query, &arguments, arguments.sql);
    char *sql = read_query(arguments.sql_path);
    status = sql ? cli_execute(query, &arguments, sql) : SPILLWAY_INVALID;
    free(sql);
    return status;
}

int main(int argc, char **argv)
{
    spillway_query *query = spillway_query_create();
    if (!query) {
        fputs("spillway: the system has no memory left\n", stderr);
        return SPILLWAY_FAILED;
    }
    spillway_status status = obey(query, argc, argv);
    sigset_t all; /* No handler may see the query once it is gone. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    spillway_query_destroy(query);
    return (int)status;
}
