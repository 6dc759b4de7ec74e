/* join/merge.h: a merge join. Both sides come sorted by their keys, and then by a bound. */
#ifndef SW_JOIN_MERGE_H
#define SW_JOIN_MERGE_H

#include "join/prober.h"

/* Takes over both streams, even on failure. With `builds_first` it pulls that side at once;
 * otherwise the probe side is the first to be pulled. */
SPILL_NODISCARD spill_status sw_merge_join_create(sw_job *job, const sw_probe_spec *spec,
                                                  sw_stream *probe, sw_stream *build,
                                                  bool builds_first, sw_source **out,
                                                  spill_error *err);

#endif
