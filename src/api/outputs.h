/* api/outputs.h: all that a run writes: its rows, the rejected ones, and its figures. */
#ifndef SW_API_OUTPUTS_H
#define SW_API_OUTPUTS_H

#include "api/report.h"
#include "files/destination.h"
#include "format/rejects.h"

/* Zeroed, it is closed. */
typedef struct {
    sw_sink rejects_sink;
    spill_budget *budget;
    sw_reporter *reporter;
    sw_storage *storage;
    sw_destination **destinations; /* One for each of the query's results, or none. */
    size_t count, capacity, committed;
    bool writes_tables;
    sw_rejects rejects;
    sw_output *rejects_file, *stats_file;
} sw_outputs;

/* It must then stay where it is. */
void sw_outputs_create(sw_outputs *outputs, spill_budget *budget, sw_reporter *reporter,
                       sw_storage *storage);

/* What the query's options say of any destination at that path. */
sw_destination_options sw_options_for_path(const sw_outputs *outputs, const char *path,
                                           sw_write_mode mode);

/* These check a destination's options, and touch nothing yet. The second adds that of the option
 * `output`, in `format` if that is a stream for which no other is named. */
SPILL_NODISCARD spill_status sw_outputs_add(sw_outputs *outputs,
                                            const sw_destination_options *options,
                                            spill_error *err);
SPILL_NODISCARD spill_status sw_outputs_add_own(sw_outputs *outputs, sw_format_id format,
                                                spill_error *err);

SPILL_NODISCARD spill_status sw_outputs_open(sw_outputs *outputs, spill_error *err);

/* Discards what was not committed. */
void sw_outputs_close(sw_outputs *outputs);

/* Fails if any of them would change the input. */
SPILL_NODISCARD spill_status sw_outputs_check_input(sw_outputs *outputs, const char *input,
                                                    spill_error *err);

SPILL_NODISCARD spill_status sw_outputs_check_files(sw_outputs *outputs, const sw_listing *input,
                                                    spill_error *err);

sw_memory_request sw_outputs_memory_request(const sw_outputs *outputs);

/* As an output's. The figures are written at the commit. */
bool sw_outputs_rewind(sw_outputs *outputs);
SPILL_NODISCARD spill_status sw_outputs_flush(sw_outputs *outputs, spill_error *err);
SPILL_NODISCARD spill_status sw_outputs_commit(sw_outputs *outputs, spill_error *err);

#endif
