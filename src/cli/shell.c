#include "cli/shell.h"

#include "cli/completion.h"
#include "cli/execute.h"

#include <editline/readline.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HISTORY_ENTRIES = 1000 };

/* libedit's callbacks take no argument of ours. */
static spillway_query *session;
static char *pending; /* The lines of a statement that has not ended; NULL if there are none. */
static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    is_interrupted = true;
}

static size_t word_start; /* In the line, in bytes. */

static char *next_match(const char *word, int index)
{
    static cli_words matches;
    if (!index) {
        char *statement;
        cli_free_words(&matches);
        if (asprintf(&statement, "%s%s", pending ? pending : "", rl_line_buffer) < 0)
            return NULL;
        matches =
            cli_complete(session, statement, (pending ? strlen(pending) : 0) + word_start, word);
        free(statement);
    }
    return (size_t)index < matches.count ? strdup(matches.items[index]) : NULL;
}

/* Within quotes, libedit completes the names of files. */
static char **complete(const char *word, int start, int end)
{
    (void)end;
    word_start = 0;
    for (int bytes; start-- > 0 && (bytes = mblen(rl_line_buffer + word_start, MB_CUR_MAX)) >
                                       0;) /* libedit counts characters. */
        word_start += (size_t)bytes;
    rl_attempted_completion_over = !word_start || rl_line_buffer[word_start - 1] != '\'';
    return rl_attempted_completion_over ? rl_completion_matches(word, next_match) : NULL;
}

/* The engine needs the C locale, and the editor the user's. NULL after Ctrl-C, and at the end. */
static char *read_line(void)
{
    is_interrupted = false;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, NULL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    setlocale(LC_CTYPE, "");
    char *line = readline(pending ? "       -> " : "spillway> ");
    setlocale(LC_CTYPE, "C");
    return line;
}

static bool is_word(const char *line, const char *word)
{
    line += strspn(line, " \t.\\");
    size_t length = strlen(word);
    return strncasecmp(line, word, length) == 0 && !line[length + strspn(line + length, " \t;")];
}

static void remember(const char *history, char *statement)
{
    statement[strlen(statement) - 1] = '\0';
    setlocale(LC_CTYPE, "");
    add_history(statement);
    if (*history)
        write_history(history);
    setlocale(LC_CTYPE, "C");
}

static void forget_pending(void)
{
    free(pending);
    pending = NULL;
}

static void take_line(const char *line, const char *history, const cli_arguments *arguments)
{
    char *longer;
    if (asprintf(&longer, "%s%s\n", pending ? pending : "", line) < 0)
        return;
    free(pending);
    pending = longer;
    spillway_sql_state state = spillway_sql_state_of(pending);
    if (state == SPILLWAY_SQL_UNFINISHED)
        return;
    if (state == SPILLWAY_SQL_COMPLETE) {
        remember(history, pending);
        cli_execute(session, arguments, pending);
    }
    forget_pending();
}

spillway_status cli_shell(spillway_query *query, const cli_arguments *arguments)
{
    session = query;
    spillway_query_set(query, "keep-session", "true");
    char history[PATH_MAX] = "";
    if (getenv("HOME"))
        snprintf(history, sizeof history, "%s/.spillway_history", getenv("HOME"));
    rl_readline_name = "spillway";
    rl_attempted_completion_function = complete;
    rl_basic_word_break_characters = rl_completer_word_break_characters =
        " \t\n\"'`()<>=!+*%|&,;[]";
    setlocale(LC_CTYPE, "");
    using_history();
    stifle_history(HISTORY_ENTRIES);
    if (*history)
        read_history(history);
    printf("spillway %s. End a statement with a semicolon. Tab completes, help lists the SQL, and "
           "Ctrl-D leaves.\n",
           spillway_version());
    for (bool goes_on = true; goes_on;) {
        char *line = read_line();
        goes_on = line ? pending ||
                             !(is_word(line, "exit") || is_word(line, "quit") || is_word(line, "q"))
                       : is_interrupted;
        if (!line) {
            forget_pending();
            putchar('\n');
        } else if (!pending && is_word(line, "help")) {
            cli_print_help();
            putchar('\n');
        } else if (goes_on) {
            take_line(line, history, arguments);
        }
        free(line);
    }
    return SPILLWAY_OK;
}
