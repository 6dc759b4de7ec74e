/* delta/deletion_vector.h: the rows of a data file that were deleted without rewriting it. */
#ifndef SW_DELTA_DELETION_VECTOR_H
#define SW_DELTA_DELETION_VECTOR_H

#include "delta/bitmap.h"
#include "delta/location.h"
#include "files/paths.h"

/* One file holds the vectors of many data files, so the last stays open. Start with `source` set,
 * and close `file` when done. */
typedef struct {
    const dl_source *source;
    sw_file file;
    sw_path path;
} dl_vector_reader;

/* Takes the fields of a descriptor. The bitmap goes in the arena. */
SPILL_NODISCARD spill_status dl_read_vector(dl_vector_reader *reader, sw_arena *arena,
                                            const char *data_file, sw_text descriptor,
                                            dl_bitmap *out, spill_error *err);

#endif
