/* format/arrow/ipc/table.h: Arrow files and streams as one table, shared by table.c, which finds
 * its columns, and scan.c, which reads it. */
#ifndef SW_IPC_TABLE_H
#define SW_IPC_TABLE_H

#include "format/arrow/ipc/batch.h"

/* One for each different schema among the files. */
typedef struct ipc_layout {
    struct ipc_layout *next;
    ipc_schema schema;
    size_t *places; /* Of its columns in the table. */
} ipc_layout;

typedef struct {
    sw_table table;
    sw_read_options options;
    sw_type_source *type_sources;
    ipc_layout *layouts;
    const ipc_layout **layout_of_file;
    sw_failure *failures;
    ipc_file *pipe; /* Read as far as its schema. The one scan takes it over. */
} ipc_table;

SPILL_NODISCARD spill_status ipc_open_table(sw_arena *arena, const sw_read_options *options,
                                            sw_table **out, spill_error *err);
SPILL_NODISCARD spill_status ipc_scan(sw_table *table, sw_job *job, const sw_scan_request *request,
                                      sw_source **out, spill_error *err);

#endif
