/* optimize/add_fetch.h: the rewrite that materialize_late.c chooses and describes. */
#ifndef SW_OPTIMIZE_ADD_FETCH_H
#define SW_OPTIMIZE_ADD_FETCH_H

#include "logical/query.h"

/* The node's own scan, if only expressions and filters lie between; otherwise NULL. */
sw_node *sw_scan_below(sw_node *node);

/* Has the nodes up to `top` read a copy of `source`, which is a scan or a union of such branches,
 * and fetches its columns above them. `renamed` is by slot and starts zeroed; one array serves all
 * of a query's rewrites, since each reads only its own source's slots. */
bool sw_add_fetch(sw_builder *b, sw_query *query, size_t *renamed, sw_node *source, sw_node *top);

#endif
