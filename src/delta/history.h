/* delta/history.h: which version a table had at a time. */
#ifndef SW_DELTA_HISTORY_H
#define SW_DELTA_HISTORY_H

#include "delta/listing.h"

/* The last commit up to an instant, in microseconds. As in Spark, it is an error if the instant
 * lies before the first commit or after the latest. */
SPILL_NODISCARD spill_status dl_version_at(dl_listing *listing, sw_job *job, int64_t instant,
                                           int64_t *out, spill_error *err);

#endif
