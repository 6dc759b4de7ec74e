#include "cli/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

static amount as_count(double value)
{
    return scaled(value, 1000, (const char *const[]){"", "k", "M", "G", "T"});
}

static amount as_size(double value)
{
    return scaled(value, 1024, (const char *const[]){" B", " KiB", " MiB", " GiB", " TiB"});
}

/* A line that wraps could not be redrawn. */
static int room_on_terminal(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_col ? size.ws_col - 1 : -1;
}

void cli_show_progress(void *display, const spillway_progress *progress)
{
    cli_progress *self = display;
    if (self->shares_terminal && progress->output_bytes) {
        cli_clear_progress(self);
        return;
    }
    if (self->reports++ % REPORTS_PER_LOG_LINE && !self->on_terminal)
        return;
    char statement[64] = "", share[16] = "", left[48] = "", line[320];
    if (progress->statements > 1)
        snprintf(statement, sizeof statement, "query %zu/%zu, ", progress->statement,
                 progress->statements);
    if (progress->job_fraction >= 0)
        snprintf(share, sizeof share, ", %d%%", (int)(100 * progress->job_fraction));
    long seconds = (long)(progress->seconds_left + 0.5);
    if (progress->seconds_left >= 0)
        snprintf(left, sizeof left, ", %ld:%02ld left", seconds / 60, seconds % 60);
    double rate = progress->seconds > 0 ? (double)progress->rows / progress->seconds : 0;
    snprintf(line, sizeof line, "%sstep %zu/%zu%s%s; %s: %s rows, %s rows/s, %s spilled", statement,
             progress->step, progress->steps, share, left, progress->phase,
             as_count((double)progress->rows).text, as_count(rate).text,
             as_size((double)progress->spilled_bytes).text);
    fprintf(stderr, "%.*s%s", self->on_terminal ? room_on_terminal() : -1, line,
            self->on_terminal ? "\033[K\r" : "\n");
    self->line_is_open = self->on_terminal;
}

/* `key` has its quotes and its colon. */
static const char *figure(const char *stats, const char *key)
{
    const char *found = strstr(stats, key);
    return found ? found + strlen(key) : "0";
}

void cli_show_summary(const char *stats)
{
    if (!strtoull(figure(stats, "\"outputs_written\":"), NULL, 10))
        return;
    unsigned long long rows = strtoull(figure(stats, "\"rows_written\":"), NULL, 10);
    fprintf(stderr, "%llu row%s written in %.2f s; peak memory %s, %s spilled\n", rows,
            rows == 1 ? "" : "s", strtod(figure(stats, "\"seconds\":"), NULL),
            as_size(strtod(figure(stats, "\"peak_memory_bytes\":"), NULL)).text,
            as_size(strtod(figure(stats, "\"spill_bytes_written\":"), NULL)).text);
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
