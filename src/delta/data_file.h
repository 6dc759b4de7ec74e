/* delta/data_file.h: one live file, as a scan sees it. */
#ifndef SW_DELTA_DATA_FILE_H
#define SW_DELTA_DATA_FILE_H

#include "delta/table.h"

typedef struct {
    sw_arena arena; /* It holds all the rest. */
    sw_text add;    /* The fields of its action. */
    const char *path;
    uint64_t size;
    uint64_t list_offset; /* For progress. */
    sw_value constants[]; /* One for each requested column, and set for those that are constant. */
} dl_data_file;

/* Reads the file at the cursor. The caller frees `*out`, even after a failure. */
SPILL_NODISCARD spill_status dl_next_data_file(const dl_table *table,
                                               const sw_scan_request *request,
                                               dl_record_cursor *cursor, dl_data_file **out,
                                               spill_error *err);

/* Takes a `dl_data_file`, or NULL. */
void dl_free_data_file(void *file);

#endif
