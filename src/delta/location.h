/* delta/location.h: where the files lie that a log names. */
#ifndef SW_DELTA_LOCATION_H
#define SW_DELTA_LOCATION_H

#include "column/parse.h"
#include "delta/delta.h"

#define DL_LOG_FOLDER "_delta_log"

/* What every part of the reader is given. */
typedef struct {
    const char *root; /* The table's folder. */
    sw_delta_options options;
} dl_source;

/* The path of a URI that is absolute, or relative to `folder`. Spellings of one URI give one path.
 */
SPILL_NODISCARD spill_status dl_resolve(sw_arena *arena, const dl_source *source,
                                        const char *folder, sw_text uri, const char **out,
                                        spill_error *err);

/* Fails unless a resolved path can be read. A file that was removed need not pass this. */
SPILL_NODISCARD spill_status dl_check_location(const dl_source *source, const char *path,
                                               spill_error *err);

/* For a file that the log names, and that is not there. */
spill_status dl_fail_missing(const char *path, spill_error *err);

#endif
