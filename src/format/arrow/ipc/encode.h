/* format/arrow/ipc/encode.h: the bytes of messages and of a footer. Thread-safe.
 * Each function appends to bytes that start empty, and that the caller releases even after a
 * failure. */
#ifndef SW_IPC_ENCODE_H
#define SW_IPC_ENCODE_H

#include "format/arrow/field.h"
#include "format/compression.h"

typedef struct {
    spill_bytes metadata; /* With its prefix. */
    spill_bytes body;
} ipc_encoded;

SPILL_NODISCARD spill_status ipc_encode_schema(const struct ArrowSchema *schema, spill_bytes *out,
                                               spill_error *err);

/* The batch is from format/arrow/export.h, and `fields` are its exporter's. */
SPILL_NODISCARD spill_status ipc_encode_batch(const struct ArrowArray *batch,
                                              const ar_field *fields, sw_compression compression,
                                              sw_deflater **deflater, ipc_encoded *out,
                                              spill_error *err);

/* All of a footer but the `ipc_block` of each batch, which must follow at once. */
SPILL_NODISCARD spill_status ipc_encode_footer(const struct ArrowSchema *schema, size_t batches,
                                               spill_bytes *out, spill_error *err);

#endif
