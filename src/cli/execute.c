#include "cli/execute.h"

#include "cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static spillway_query *running;
static volatile sig_atomic_t caught;

static void cancel(int signal_number)
{
    caught = signal_number;
    spillway_query_cancel(running);
}

/* The first signal lets the run clean up; a second one ends the process at once, unless it is a
 * shell's Ctrl-C. */
static void catch_signals(spillway_query *query, bool is_shell)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    running = query;
    caught = 0;
    for (size_t i = 0; i < sizeof endings / sizeof endings[0]; i++) {
        struct sigaction before;
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(endings[i],
                      &(struct sigaction){
                          .sa_handler = cancel,
                          .sa_flags = is_shell && endings[i] == SIGINT ? 0 : (int)SA_RESETHAND},
                      NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* A file size limit then fails a write, with a message. */
    signal(SIGPIPE, SIG_DFL); /* `| head` ends the run quietly, even if the parent ignores it. */
}

spillway_status cli_print(const char *text)
{
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
        return SPILLWAY_OK;
    fprintf(stderr, "spillway: cannot write standard output: %s\n", strerror(errno));
    return SPILLWAY_FAILED;
}

spillway_status cli_execute(spillway_query *query, const cli_arguments *arguments, const char *sql)
{
    cli_progress display = {.on_terminal = isatty(STDERR_FILENO)};
    display.shares_terminal =
        display.on_terminal && arguments->prints_rows && isatty(STDOUT_FILENO);
    spillway_query_on_warning(query, cli_show_warning, &display);
    if (arguments->shows_progress)
        spillway_query_on_progress(query, cli_show_progress, &display);
    bool is_shell = arguments->action == CLI_SHELL;
    catch_signals(query, is_shell);
    const char *plan = NULL;
    spillway_status status =
        arguments->action == CLI_EXPLAIN   ? spillway_query_explain(query, sql, &plan)
        : arguments->action == CLI_ANALYZE ? spillway_query_analyze(query, sql, &plan)
                                           : spillway_query_run(query, sql);
    cli_clear_progress(&display);
    spillway_query_on_warning(query, NULL, NULL);
    spillway_query_on_progress(query, NULL, NULL);
    if (caught && (is_shell ? caught != SIGINT : status != SPILLWAY_OK)) {
        if (strchr(spillway_query_error(query), '\n')) /* It says how far a script has come. */
            fprintf(stderr, "spillway: %s\n", spillway_query_error(query));
        raise(caught); /* So that the caller sees how the job ended. */
    }
    if (status != SPILLWAY_OK)
        fprintf(stderr, "%sspillway: %s\n", caught ? "\r\033[K" : "", spillway_query_error(query));
    else if (arguments->shows_progress)
        cli_show_summary(spillway_query_stats(query));
    if (plan && arguments->action == CLI_ANALYZE && arguments->prints_rows) {
        fputs(plan, stderr); /* Standard output has the rows. */
        return status;
    }
    return plan ? cli_print(plan) : status;
}
