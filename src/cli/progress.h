/* cli/progress.h: progress and warnings on standard error. */
#ifndef SW_CLI_PROGRESS_H
#define SW_CLI_PROGRESS_H

#include <spillway.h>

#include <stdbool.h>

/* Start with only `on_terminal` set. A terminal has one line, redrawn; a log gets one now and then.
 */
typedef struct {
    bool on_terminal, line_is_open;
    unsigned reports;
} cli_progress;

void cli_show_progress(void *display, const spillway_progress *progress);
void cli_show_warning(void *display, const char *message);
void cli_clear_progress(cli_progress *display);

#endif
