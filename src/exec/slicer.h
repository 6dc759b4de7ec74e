/* exec/slicer.h: pulls a stream's blocks, and hands their rows on in slices no longer than the
 * next stream wants. Slices share their block's vectors. Only the driver uses it. */
#ifndef SW_SLICER_H
#define SW_SLICER_H

#include "exec/stream.h"

/* Start with the first two members set; it takes over the stream. Zeroed, it is closed. */
typedef struct {
    spill_budget *budget;
    sw_stream *input;
    spill_block *block; /* The last one pulled, while any of it is left. */
    size_t from;
} sw_slicer;

/* The caller releases `*out`. It is NULL at the end, and the slicer is then closed. */
SPILL_NODISCARD spill_status sw_slicer_next(sw_slicer *slicer, size_t max_rows, spill_block **out,
                                            spill_error *err);

/* Takes over a block, which may be NULL, to hand on before any of the stream's. None may be left.
 */
void sw_slicer_put(sw_slicer *slicer, spill_block *block);
void sw_slicer_close(sw_slicer *slicer);

#endif
