/* api/actions.h: what the public calls that take SQL share. */
#ifndef SW_API_ACTIONS_H
#define SW_API_ACTIONS_H

#include "api/script/script.h"

/* The whole of one call. `action` gets each statement that gives rows. */
spillway_status sw_perform(spillway_query *query, const char *sql, sw_purpose purpose,
                           spill_status (*action)(sw_script *script, void *out), void *out);

/* Fails for a script, which cannot be divided among tasks. */
SPILL_NODISCARD spill_status sw_check_single_query(const sw_script *script);

#endif
