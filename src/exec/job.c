#include "exec/job.h"

/* However long the rows, the reservations keep one part in this many of their planned limit. */
enum { KEPT_PARTS = 4 };

/* It stands still while the driver waits for tasks or runs them, since tasks are timed apart. */
static uint64_t driver_clock(const sw_job *job)
{
    return spill_nanoseconds() - spill_pool_waited(job->spill->pool);
}

sw_profile *sw_job_enter(sw_job *job, sw_profile *profile)
{
    sw_profile *previous = job->profile;
    if (profile == previous)
        return previous;
    uint64_t now = driver_clock(job);
    if (previous)
        previous->nanoseconds += now - job->entered_at;
    job->entered_at = now;
    job->profile = profile;
    job->spill->account = profile ? &profile->account : NULL;
    spill_pool_set_meter(job->spill->pool, profile ? &profile->nanoseconds : NULL);
    return previous;
}

void sw_job_set_phase(sw_job *job, sw_phase phase)
{
    job->phase = phase;
    double share =
        phase.total ? (double)spill_min(phase.done, phase.total) / (double)phase.total : 0;
    if (job->profile && share > job->profile->share)
        job->profile->share = share;
}

void sw_job_note_long_row(sw_job *job, size_t bytes)
{
    job->largest_row = spill_max(job->largest_row, bytes);
    size_t planned = job->sizes.operator_memory;
    job->spill->memory.limit =
        planned - spill_min(job->largest_row * SW_ROWS_IN_FLIGHT, planned - planned / KEPT_PARTS);
}
