#include "api/report.h"

#include "api/machine.h"
#include "column/utf8.h"

#include <inttypes.h>
#include <stdlib.h>

#define REPORT_SECONDS 0.1

bool sw_report_progress(void *reporter)
{
    sw_reporter *self = reporter;
    spillway_query *query = self->query;
    const sw_phase *phase = &self->job->phase;
    if (query->should_cancel && query->should_cancel(query->cancel_user))
        query->cancelled = true;
    if (!query->on_progress || !phase->name)
        return !query->cancelled;
    double now = spill_seconds();
    if (phase->name != self->phase.name || phase->done < self->phase.done)
        self->phase_started = now;
    self->phase = *phase;
    if (now - self->reported >= REPORT_SECONDS) {
        self->reported = now;
        spillway_progress progress = {
            .phase = phase->name,
            .rows = phase->rows,
            .fraction = phase->total
                            ? (double)spill_min(phase->done, phase->total) / (double)phase->total
                            : -1,
            .seconds = now - self->phase_started,
            .spilled_bytes = self->totals.disk.bytes_written +
                             spill_disk_statistics(self->job->spill->disk)->bytes_written,
            .output_bytes = self->output_bytes};
        sw_estimate_job(self, now, &progress);
        query->on_progress(query->progress_user, &progress);
    }
    return !query->cancelled;
}

void sw_report_output(void *self, size_t bytes)
{
    sw_reporter *reporter = self;
    bool is_first = !reporter->output_bytes;
    reporter->output_bytes += bytes;
    if (is_first) {
        reporter->reported = 0;
        sw_report_progress(reporter);
    }
}

void sw_report_warning(void *reporter, const char *message)
{
    const spillway_query *query = ((sw_reporter *)reporter)->query;
    spill_error shown;
    sw_copy_harmless(shown.message, sizeof shown.message, sw_text_from(message));
    if (query->on_warning)
        query->on_warning(query->warning_user, shown.message);
}

void sw_report_disk_warning(void *reporter, const char *message)
{
    sw_reporter *self = reporter;
    if (!self->warned_of_disk)
        sw_report_warning(reporter, message);
    self->warned_of_disk = true;
}

void sw_report_entry(sw_reporter *reporter)
{
    reporter->driver_clock = spill_thread_nanoseconds();
}

void sw_report_exit(sw_reporter *reporter)
{
    reporter->driver_cpu += spill_thread_nanoseconds() - reporter->driver_clock;
}

void sw_report_context(sw_reporter *reporter, const spill_context *context)
{
    if (!context)
        return;
    spill_pool_cpu used = spill_pool_cpu_time(context->pool);
    reporter->driver_cpu -= used.driver;
    reporter->task_cpu += used.driver + used.helpers;
}

static void print_times(sw_printer *p, const sw_reporter *reporter)
{
    sw_print(p, ", \"seconds\": ");
    sw_print_seconds(p, (uint64_t)((spill_seconds() - reporter->started) * 1e9));
    sw_print(p, ", \"cpu_seconds\": ");
    sw_print_seconds(p, reporter->driver_cpu + reporter->task_cpu);
    sw_print(p, ", \"driver_seconds\": ");
    sw_print_seconds(p, reporter->driver_cpu);
}

static void add_to_totals(sw_reporter *reporter, const spill_scratch_space *scratch,
                          uint64_t rejected)
{
    const sw_job *job = reporter->job;
    const spill_disk_stats *disk = spill_disk_statistics(job->spill->disk);
    sw_totals *all = &reporter->totals;
    all->counted.rows_in += job->counters.rows_in;
    all->counted.rows_out += job->counters.rows_out;
    all->counted.sorts += job->counters.sorts;
    all->counted.merge_passes += job->counters.merge_passes;
    all->counted.largest_partition_rows =
        spill_max(all->counted.largest_partition_rows, job->counters.largest_partition_rows);
    all->disk.uses_ring = disk->uses_ring;
    all->disk.runs += disk->runs;
    all->disk.bytes_plain += disk->bytes_plain;
    all->disk.bytes_written += disk->bytes_written + scratch->written;
    all->disk.bytes_read += disk->bytes_read;
    uint64_t peak = reporter->query->whole_process ? sw_process_bytes("VmHWM") : 0;
    all->peak_memory = spill_max(all->peak_memory, peak ? peak : spill_budget_peak(job->budget));
    all->peak_spill = spill_max(all->peak_spill, (uint64_t)scratch->peak);
    all->rows_rejected += rejected;
}

static void print_totals(sw_printer *p, const sw_reporter *reporter)
{
    const sw_totals *all = &reporter->totals;
    const sw_counters *counted = &all->counted;
    const spill_disk_stats *disk = &all->disk;
    sw_print(p, "\"rows_in\": %" PRIu64 ", \"rows_out\": %" PRIu64, counted->rows_in,
             counted->rows_out);
    print_times(p, reporter);
    sw_print(p,
             ", \"peak_memory_bytes\": %" PRIu64 ", \"sorts\": %" PRIu64
             ", \"merge_passes\": %" PRIu64 ", \"largest_partition_rows\": %" PRIu64
             ", \"spill_io\": \"%s\", \"spill_runs\": %" PRIu64 ", \"spill_bytes_raw\": %" PRIu64
             ", \"spill_bytes_written\": %" PRIu64 ", \"spill_bytes_read\": %" PRIu64
             ", \"spill_bytes_peak\": %" PRIu64 ", \"rows_rejected\": %" PRIu64,
             all->peak_memory, counted->sorts, counted->merge_passes,
             counted->largest_partition_rows, disk->uses_ring ? "uring" : "sync", disk->runs,
             disk->bytes_plain, disk->bytes_written, disk->bytes_read, all->peak_spill,
             all->rows_rejected);
    sw_print(p, ", \"outputs_written\": %" PRIu64 ", \"rows_written\": %" PRIu64,
             all->outputs_written, all->rows_written);
}

spill_status sw_report_stats(sw_reporter *reporter, const spill_scratch_space *scratch,
                             uint64_t rejected, spill_error *err)
{
    sw_report_exit(reporter);
    sw_report_context(reporter, reporter->job->spill);
    spill_bytes text = {.budget = reporter->job->budget};
    sw_printer p = {.out = &text, .err = err};
    sw_print(&p, "{");
    add_to_totals(reporter, scratch, rejected);
    print_totals(&p, reporter);
    sw_print(&p, ", \"operators\": ");
    if (p.status == SPILL_OK)
        p.status = sw_plan_statistics(reporter->plan, &text, err);
    sw_print(&p, "}\n");
    char *stats = p.status == SPILL_OK ? strndup(text.buffer->data, text.size) : NULL;
    spill_buffer_release(text.buffer);
    if (!stats)
        return p.status == SPILL_OK ? spill_fail_system_memory(err) : p.status;
    free(reporter->query->stats);
    reporter->query->stats = stats;
    reporter->has_stats = true;
    return SPILL_OK;
}
