/* delta/protocol.h: what a table demands of its readers. */
#ifndef SW_DELTA_PROTOCOL_H
#define SW_DELTA_PROTOCOL_H

#include "delta/actions.h"

typedef enum { DL_UNMAPPED, DL_MAPPED_BY_NAME, DL_MAPPED_BY_ID } dl_mapping_mode;

/* Takes the fields of the two actions, and refuses by name whatever is not supported. */
SPILL_NODISCARD spill_status dl_check_protocol(sw_arena *arena, const char *table, sw_text protocol,
                                               sw_text metadata, dl_mapping_mode *out,
                                               spill_error *err);

#endif
