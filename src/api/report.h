/* api/report.h: what a run tells its caller: progress while it lasts, and figures at the end. */
#ifndef SW_API_REPORT_H
#define SW_API_REPORT_H

#include "api/query.h"
#include "physical/plan.h"

/* The figures of the statements that have ended. */
typedef struct {
    sw_counters counted;
    spill_disk_stats disk;
    uint64_t peak_memory, peak_spill, rows_rejected, rows_written, outputs_written;
} sw_totals;

/* The estimates for the whole job, as they were last reported. */
typedef struct {
    double seconds_left;
    bool has_time;
    double plan_share;      /* Of the current statement, as its plan tells it... */
    double statement_share; /* ...and as it is shown. */
    double statement_started;
    size_t step;
} sw_estimate;

/* One serves all the statements of a script. */
typedef struct {
    spillway_query *query;
    const sw_job *job;
    const sw_plan *plan;
    double started;
    size_t statement, statements; /* Of those that read rows. The first counts from 1. */

    /* CPU nanoseconds: of the driver, of all threads in tasks, and the driver's clock when it was
     * last read. The pool of the present attempt has yet to add its own. */
    uint64_t driver_cpu, task_cpu, driver_clock;
    double reported, phase_started;
    sw_phase phase; /* As last seen. */
    sw_estimate estimate;
    sw_totals totals;
    bool has_stats;
    uint64_t output_bytes; /* That the current statement has sent to the option `output`. */

    bool warned_of_disk; /* A restart must not repeat it. */
} sw_reporter;

/* Call it as each statement that reads rows begins. */
void sw_report_statement(sw_reporter *reporter);

/* Fills in the members about the whole job. */
void sw_estimate_job(sw_reporter *reporter, double now, spillway_progress *out);

/* These are callbacks, for which `reporter` is an sw_reporter. */
bool sw_report_progress(void *reporter);
void sw_report_warning(void *reporter, const char *message);
void sw_report_disk_warning(void *reporter, const char *message);

/* Call it before writing that many bytes of output. */
void sw_report_output(void *reporter, size_t bytes);

/* The calling thread becomes the driver, or goes back to the host's own work. */
void sw_report_entry(sw_reporter *reporter);
void sw_report_exit(sw_reporter *reporter);

/* Call it once for each attempt's context, when that has no more to do. Accepts NULL. */
void sw_report_context(sw_reporter *reporter, const spill_context *context);

/* Adds the statement's figures to the totals, and fills in the query's `stats`. */
SPILL_NODISCARD spill_status sw_report_stats(sw_reporter *reporter,
                                             const spill_scratch_space *scratch, uint64_t rejected,
                                             spill_error *err);

#endif
