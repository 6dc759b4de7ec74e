/* optimize/shard.h: dividing a query with branches among several runs. Each stream is either
 * *sharded*, so that each row goes to one run, or *replicated*, so that every run gets all of it.
 */
#ifndef SW_OPTIMIZE_SHARD_H
#define SW_OPTIMIZE_SHARD_H

#include "optimize/split.h"

/* Sets each source's `keys` and `is_replicated`, and the split's `ordering`; or else its obstacle.
 * The joins must have their keys. */
bool sw_find_shards(sw_builder *b, const sw_query *query, sw_split *split);

#endif
