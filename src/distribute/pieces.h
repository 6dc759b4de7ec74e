/* distribute/pieces.h: a task's input as a table: the pieces that distribute/task_output.h
 * describes, and then the near rows of any edges. */
#ifndef SW_DISTRIBUTE_PIECES_H
#define SW_DISTRIBUTE_PIECES_H

#include "distribute/edge.h"

typedef struct {
    sw_table table; /* The pieces' columns, which end with the position; then each row's sides. */
    sw_arena *arena;
    struct ArrowArrayStream *stream; /* Borrowed. Its one column has the pieces. */
    const sw_message_header *instructions;
    sw_digest digest; /* Of the pieces so far. */

    /* For SW_RUN_RANGE. Keys are of the table's columns. */
    const sw_edge *edges;
    const size_t *edge_columns; /* Where an edge has each column of the pieces, or SW_NONE. */
    sw_keys partition_keys;
} sw_pieces;

/* Completes `pieces`, of which the members from `arena` to `instructions` are set. Returns a SCAN
 * that makes the slots and one more, and leaves it the query's only table. */
sw_node *sw_scan_pieces(sw_builder *b, sw_query *query, sw_slots slots, sw_pieces *pieces);

#endif
