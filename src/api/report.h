/* api/report.h: what a run tells its caller: progress while it lasts, and figures at the end. */
#ifndef SW_API_REPORT_H
#define SW_API_REPORT_H

#include "api/query.h"

typedef struct {
    spillway_query *query;
    const sw_job *job;
    double started;
    double reported, phase_started;
    sw_phase phase; /* As last seen. */
    uint64_t output_bytes;
    bool warned_of_disk, warned_of_order; /* A restart must not repeat them. */
} sw_reporter;

/* These two are the spill library's callbacks; `reporter` is an sw_reporter. */
bool sw_report_progress(void *reporter);
void sw_report_warning(void *reporter, const char *message);

/* Warns if the query, not yet planned, orders by a column that its table has doubts about. */
void sw_report_doubtful_order(sw_reporter *reporter, const sw_query *bound);

/* Call it before writing that many bytes of output. */
void sw_report_output(sw_reporter *reporter, size_t bytes);

/* Fills in the query's `stats`. */
void sw_report_stats(const sw_reporter *reporter);

#endif
