/* paged/frames.h: the window functions that need to reach any row of a frame. The values go into
 * paged arrays as far as a row's frame needs them, and are forgotten once no frame can reach back
 * to them. So frames may jump about, and be of any size.
 *
 * Each derivation reads: the value; a position that no later frame starts before; the bounds of
 * holistic/holistic.h; the call's offset column and its mask, if it has those. */
#ifndef SW_PAGED_FRAMES_H
#define SW_PAGED_FRAMES_H

#include "window/derivation.h"

extern const sw_derivation_kind sw_listing_values; /* collect_list and collect_set. */
extern const sw_derivation_kind sw_finding_modes;  /* The position must be the partition's start. */
extern const sw_derivation_kind sw_totalling;      /* Any aggregate, or count(*). */

/* The value that the offset counts to in the frame: from 0 at its start, or from -1 at its end. */
extern const sw_derivation_kind sw_picking;

/* The values are keys in the frame's order. Gives the position of the first that is not before the
 * offset column's; for `sw_frame_end`, that is after it. */
extern const sw_derivation_kind sw_finding_bounds;

#endif
