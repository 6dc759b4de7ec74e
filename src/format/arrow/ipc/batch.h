/* format/arrow/ipc/batch.h: where the arrays of a record batch and its dictionaries lie.
 * Only the wanted columns are decompressed. Their values are checked as slice.c copies them. */
#ifndef SW_IPC_BATCH_H
#define SW_IPC_BATCH_H

#include "format/arrow/ipc/messages.h"
#include "format/arrow/ipc/schema.h"

typedef struct ipc_array {
    const ar_field *field;
    uint64_t length;
    bool has_nulls;
    ipc_extent *buffers; /* As in the C interface, but a view has no buffer of sizes. */
    size_t buffer_count;
    struct ipc_array *children;
    const struct ipc_dictionary *dictionary;
} ipc_array;

typedef struct {
    uint64_t first; /* The index of its first value. */
    ipc_array values;
} ipc_dictionary_part;

/* A batch of values, and the deltas since. */
typedef struct ipc_dictionary {
    sw_arena arena;
    ipc_dictionary_part *parts;
    size_t count;
    uint64_t length;
} ipc_dictionary;

/* Set the first four members, and zero the rest. */
typedef struct {
    ipc_file *file;
    const ipc_schema *schema;
    const bool *is_wanted;        /* For each column. */
    ipc_dictionary *dictionaries; /* For each encoding. They start with only their budgets. */

    uint64_t rows;
    ipc_array *columns; /* NULL after the last batch. */
} ipc_batch;

/* Moves to the next record batch, through any dictionaries before it. */
SPILL_NODISCARD spill_status ipc_next_batch(ipc_batch *batch);

/* Call it before the file is closed. */
void ipc_drop_dictionaries(ipc_batch *batch);

#endif
