/* format/arrow/ipc/slice.h: some rows of a stored array, as a small array in memory that stands
 * alone. Dictionaries and runs are decoded, and every offset and index is checked on the way. */
#ifndef SW_IPC_SLICE_H
#define SW_IPC_SLICE_H

#include "format/arrow/ipc/batch.h"

typedef struct {
    ipc_reader *reader;
    uint64_t used, limit; /* In bytes. */
} ipc_slicer;

/* Appends to an array that `ar_start_nested` began. Rather than pass the limit, it fails with no
 * message, and leaves `used` above the limit. */
SPILL_NODISCARD spill_status ipc_copy_rows(ipc_slicer *slicer, const ipc_array *from,
                                           uint64_t first, uint64_t count, struct ArrowArray *to);

#endif
