/* The share and the time left of a whole job. They are guesses, but neither ever goes back. */
#include "api/report.h"

#include <math.h>

/* A statement's rate means little before it has run this long, and this far. */
#define SETTLING_SECONDS 1.0
#define SETTLING_SHARE 0.02

/* A time left that proves this many times too short is no longer shown, until it is true again. */
#define MOST_ERROR 2.0
#define SMALL_ERROR_SECONDS 5.0

void sw_report_statement(sw_reporter *reporter)
{
    sw_estimate *estimate = &reporter->estimate;
    reporter->statement = spill_min(reporter->statement + 1, reporter->statements);
    estimate->plan_share = estimate->statement_share = 0;
    estimate->step = 1;
    estimate->statement_started = spill_seconds();
}

/* Where the plan's share falls, as after a restart, the work that is left spreads over the rest. */
static void follow_plan(sw_estimate *estimate, double share)
{
    if (share > estimate->plan_share)
        estimate->statement_share += (1 - estimate->statement_share) *
                                     (share - estimate->plan_share) / (1 - estimate->plan_share);
    estimate->plan_share = share;
}

/* Statements that are still to come count as long as the others are on average. */
static double seconds_left(sw_reporter *reporter, double now)
{
    sw_estimate *estimate = &reporter->estimate;
    double spent = now - estimate->statement_started, share = estimate->statement_share;
    if (spent < SETTLING_SECONDS || share < SETTLING_SHARE)
        return -1;
    double own = spent * (1 - share) / share;
    double each = (now - reporter->started + own) / (double)reporter->statement;
    double left = own + each * (double)(reporter->statements - reporter->statement);
    estimate->seconds_left = estimate->has_time ? fmin(estimate->seconds_left, left) : left;
    estimate->has_time = true;
    return left > MOST_ERROR * estimate->seconds_left + SMALL_ERROR_SECONDS
               ? -1
               : estimate->seconds_left;
}

void sw_estimate_job(sw_reporter *reporter, double now, spillway_progress *out)
{
    sw_estimate *estimate = &reporter->estimate;
    sw_plan_progress plan = sw_progress_of(reporter->plan);
    out->statements = spill_max(reporter->statements, 1);
    out->statement = spill_max(reporter->statement, 1);
    out->steps = spill_max(plan.steps, 1);
    out->step = estimate->step =
        spill_min(spill_max(estimate->step, plan.steps_done + 1), out->steps);
    out->job_fraction = out->seconds_left = -1;
    if (plan.share < 0 || !reporter->statement)
        return;
    follow_plan(estimate, plan.share);
    out->job_fraction =
        ((double)out->statement - 1 + estimate->statement_share) / (double)out->statements;
    out->seconds_left = seconds_left(reporter, now);
}
