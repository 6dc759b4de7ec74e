/* sort/chunker.h: the sort's first step, which turns consecutive input into sorted chunks. */
#ifndef SW_CHUNKER_H
#define SW_CHUNKER_H

#include "sort/slice.h"

/* Takes over `input`, even on failure. */
SPILL_NODISCARD spill_status sw_chunker_create(sw_job *job, sw_stream *input,
                                               const sw_ordering *ordering, size_t columns,
                                               sw_stream **out, spill_error *err);

#endif
