/* The spillway command. It sees only the public header. */
#include "cli/arguments.h"
#include "cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SQL_BYTES = 4 << 20 };

static spillway_query *running;
static volatile sig_atomic_t caught;

static void cancel(int signal_number)
{
    caught = signal_number;
    spillway_query_cancel(running);
}

/* The first signal lets the run clean up; a second one ends the process at once. */
static void catch_signals(spillway_query *query)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    running = query;
    for (size_t i = 0; i < sizeof endings / sizeof endings[0]; i++) {
        struct sigaction before;
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i],
                      &(struct sigaction){.sa_handler = cancel, .sa_flags = (int)SA_RESETHAND},
                      NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* A file size limit then fails a write, with a message. */
    signal(SIGPIPE, SIG_DFL); /* `| head` ends the run quietly, even if the parent ignores it. */
}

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

static spillway_status print(const char *text)
{
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
        return SPILLWAY_OK;
    fprintf(stderr, "spillway: cannot write standard output: %s\n", strerror(errno));
    return SPILLWAY_FAILED;
}

static spillway_status execute(spillway_query *query, const cli_arguments *arguments,
                               const char *sql)
{
    cli_progress display = {.on_terminal = isatty(STDERR_FILENO)};
    display.shares_terminal =
        display.on_terminal && arguments->prints_rows && isatty(STDOUT_FILENO);
    spillway_query_on_warning(query, cli_show_warning, &display);
    if (arguments->shows_progress)
        spillway_query_on_progress(query, cli_show_progress, &display);
    catch_signals(query);
    const char *plan = NULL;
    spillway_status status =
        arguments->action == CLI_EXPLAIN   ? spillway_query_explain(query, sql, &plan)
        : arguments->action == CLI_ANALYZE ? spillway_query_analyze(query, sql, &plan)
                                           : spillway_query_run(query, sql);
    cli_clear_progress(&display);
    if (caught && status != SPILLWAY_OK)
        raise(caught); /* So that the shell sees how the job ended. */
    if (status != SPILLWAY_OK)
        fprintf(stderr, "spillway: %s\n", spillway_query_error(query));
    if (plan && arguments->action == CLI_ANALYZE && arguments->prints_rows) {
        fputs(plan, stderr); /* Standard output has the rows. */
        return status;
    }
    return plan ? print(plan) : status;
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
        return print("\n");
    }
    if (arguments.action == CLI_VERSION) {
        printf("spillway %s", spillway_version());
        return print("\n");
    }
    if (arguments.sql)
        return execute(query, &arguments, arguments.sql);
    char *sql = read_query(arguments.sql_path);
    status = sql ? execute(query, &arguments, sql) : SPILLWAY_INVALID;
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
