#include "cli/progress.h"

#include <stdio.h>

enum { REPORTS_PER_LOG_LINE = 20 };

typedef struct {
    char text[32];
} amount;

static amount scaled(double value, double step, const char *const units[5])
{
    size_t unit = 0;
    for (; value >= step && unit < 4; unit++)
        value /= step;
    amount result;
    snprintf(result.text, sizeof result.text, "%.*f%s", unit > 0, value, units[unit]);
    return result;
}

void cli_show_progress(void *display, const spillway_progress *progress)
{
    static const char *const counts[] = {"", "k", "M", "G", "T"}, *const sizes[] = {" B", " KiB",
                                                                                    " MiB", " GiB",
                                                                                    " TiB"};
    cli_progress *self = display;
    if (self->shares_terminal && progress->output_bytes) {
        cli_clear_progress(self);
        return;
    }
    if (self->reports++ % REPORTS_PER_LOG_LINE && !self->on_terminal)
        return;
    char left[64] = "";
    if (progress->fraction > 0 && progress->seconds > 0) {
        long seconds =
            (long)(progress->seconds * (1 - progress->fraction) / progress->fraction + 0.5);
        snprintf(left, sizeof left, ", %.0f%%, %ld:%02ld left", 100 * progress->fraction,
                 seconds / 60, seconds % 60);
    }
    double rate = progress->seconds > 0 ? (double)progress->rows / progress->seconds : 0;
    fprintf(stderr, "%s: %s rows, %s rows/s, %s spilled%s%s", progress->phase,
            scaled((double)progress->rows, 1000, counts).text, scaled(rate, 1000, counts).text,
            scaled((double)progress->spilled_bytes, 1024, sizes).text, left,
            self->on_terminal ? "\033[K\r" : "\n");
    self->line_is_open = self->on_terminal;
}

void cli_clear_progress(cli_progress *display)
{
    if (display->line_is_open)
        fputs("\033[K", stderr);
    display->line_is_open = false;
}

void cli_show_warning(void *display, const char *message)
{
    cli_clear_progress(display);
    fprintf(stderr, "spillway: warning: %s\n", message);
}
