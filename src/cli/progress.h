/* cli/progress.h: progress and warnings on standard error. */
#ifndef SW_CLI_PROGRESS_H
#define SW_CLI_PROGRESS_H

#include <spillway.h>

#include <stdbool.h>

/* A terminal has one line, redrawn; a log gets a line now and then. */
typedef struct {
    bool on_terminal;
    bool shares_terminal; /* With the rows, so progress ends where they begin. */
    bool line_is_open;
    unsigned reports;
} cli_progress;

void cli_show_progress(void *display, const spillway_progress *progress);
void cli_show_warning(void *display, const char *message);
void cli_clear_progress(cli_progress *display);

/* One line, if the run wrote any file. */
void cli_show_summary(const char *stats);

#endif
