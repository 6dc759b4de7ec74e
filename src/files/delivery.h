/* files/delivery.h: one attempt to write a result: its rows go to a format's writer, and each
 * partition's to its folder. */
#ifndef SW_FILES_DELIVERY_H
#define SW_FILES_DELIVERY_H

#include "exec/result.h"
#include "files/folder.h"
#include "format/format.h"

typedef struct {
    const sw_format *format;
    const sw_write_options *options; /* Without columns. */
    sw_sink *sink;                   /* A folder's is only told what to expect. */
    sw_folder *folder;               /* NULL for one file. */
    bool clears_static_partition; /* All beneath the static keys goes, even where no row is written.
                                   */
} sw_target;

/* Writes all of the stream, and counts its rows in the job. */
SPILL_NODISCARD spill_status sw_deliver(const sw_target *target, sw_job *job,
                                        const sw_result *result, sw_stream *rows, spill_error *err);

#endif
