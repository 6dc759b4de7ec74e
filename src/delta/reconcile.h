/* delta/reconcile.h: from a log's adds and removes to the files that are live, in any amount of
 * memory. */
#ifndef SW_DELTA_RECONCILE_H
#define SW_DELTA_RECONCILE_H

#include "delta/actions.h"
#include "delta/location.h"
#include "delta/records.h"

typedef struct {
    dl_records adds; /* The fields of each file's action, in the order in which they were added. */
    uint64_t count, bytes;
} dl_file_list;

/* Appends an add or a remove to `changes`. Those of commits must come in the log's order, and those
 * of the checkpoint may come at any time. */
SPILL_NODISCARD spill_status dl_note_change(dl_records *changes, dl_action_kind kind,
                                            bool is_from_checkpoint, sw_text fields,
                                            spill_error *err);

/* Appends the live files to `out`. */
SPILL_NODISCARD spill_status dl_reconcile(const dl_source *source, sw_job *job,
                                          const dl_records *changes, dl_file_list *out,
                                          spill_error *err);

#endif
