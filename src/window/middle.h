/* window/middle.h: the state of the whole blocks between an aggregate's two probes.
 * It is all that a piece needs to know of a frame wider than memory. Kept by the driver. */
#ifndef SW_WINDOW_MIDDLE_H
#define SW_WINDOW_MIDDLE_H

#include "window/contenders.h"
#include "window/frames.h"
#include "window/summaries.h"

typedef struct {
    sw_feed *feed;
    const sw_task *task;
    const sw_part *part;
    spill_cursor *cursor; /* Its mark is the end of what has been summarised. */
    sw_summaries *summaries;
    sw_contenders contenders; /* Instead, if the states hold strings. */

    /* A frame from the partition's start never loses a block, so one total replaces the queue. */
    spill_buffer *total;
    int64_t total_first;
} sw_middle;

SPILL_NODISCARD spill_status sw_middle_open(sw_middle *middle, sw_feed *feed, const sw_task *task,
                                            size_t part, spill_error *err);

/* Accepts one that is zeroed. */
void sw_middle_close(sw_middle *middle);

/* Moves to the current piece. `*out` gets a kept state, or NULL if no block lies between. */
SPILL_NODISCARD spill_status sw_middle_advance(sw_middle *middle, const sw_frames *frames,
                                               spill_buffer **out, spill_error *err);

#endif
