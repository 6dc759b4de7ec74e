/* optimize/passes.h: the optimizer's passes, in the order in which they run.
 * Each finds the nodes listed, and returns false with the cause in the builder. */
#ifndef SW_OPTIMIZE_PASSES_H
#define SW_OPTIMIZE_PASSES_H

#include "logical/query.h"

typedef bool sw_pass(sw_builder *b, sw_query *query);

/* Runs a pass, lists the nodes again and, in a test build, verifies the tree. */
bool sw_run_pass(sw_builder *b, sw_query *query, sw_pass *pass);

/* Makes a CTE of each table that can be read only once but has several scans. */
sw_pass sw_share_scans;

/* Removes the nodes, calls and expressions whose results nothing reads. */
sw_pass sw_prune;

/* Finds which of each table's columns the query orders or prints. */
sw_pass sw_find_column_uses;

/* Adds to those uses which parts of nested columns it reads. */
sw_pass sw_find_used_parts;

/* Reorders inner joins that would make a needless cross product. */
sw_pass sw_order_joins;

/* Moves conditions towards the scans, and tells each scan of those that let it skip rows. Gives
 * each join its keys, its bounds and its build side. */
sw_pass sw_push_filters;

/* Leaves a wide table's other columns out of its windows' sorts, and reads them afterwards. */
sw_pass sw_materialize_late;

/* Adds the sorts that windows, groups and ORDER BY need, shared where possible. */
sw_pass sw_place_sorts;

/* Rewrites the window calls that need more than the window operator. */
sw_pass sw_lower;

/* Sets the query's `read_until`, and the columns that each scan and each table must give. */
sw_pass sw_find_readers;

#endif
