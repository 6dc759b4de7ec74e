/* exec/tape.h: a store that fills from a stream as far as it is read, and heads that read it.
 * Operators that go over rows several times are made of these. Only the driver uses them. */
#ifndef SW_TAPE_H
#define SW_TAPE_H

#include "exec/stream.h"
#include "spill/store.h"

/* Zeroed, each of these two is closed. */
typedef struct {
    sw_job *job;
    sw_stream *input; /* NULL once it has ended, or if rows are appended by hand. */
    spill_store *store;
    double fraction; /* Of the job's allowance. */
} sw_tape;

/* It moves forwards. A tape keeps the rows that any of its heads has yet to pass. */
typedef struct {
    sw_tape *tape;
    spill_cursor *cursor;
    spill_block *block; /* The last one read. */
    int64_t first, end;
} sw_head;

/* Takes over `input`, which may be NULL. Close the tape even after a failure, and its heads first.
 */
SPILL_NODISCARD spill_status sw_tape_open(sw_tape *tape, sw_job *job, sw_stream *input,
                                          size_t columns, int64_t first, double fraction,
                                          spill_error *err);
void sw_tape_close(sw_tape *tape);

SPILL_NODISCARD spill_status sw_tape_append(sw_tape *tape, const spill_block *block,
                                            spill_error *err);

/* Pulls input until the tape holds `position`, or the input ends. */
SPILL_NODISCARD spill_status sw_tape_reach(sw_tape *tape, int64_t position, spill_error *err);

static inline int64_t sw_tape_end(const sw_tape *tape)
{
    return (int64_t)spill_store_end(tape->store);
}

/* At the tape's end, on `count` columns from `column` on. */
SPILL_NODISCARD spill_status sw_head_open(sw_head *head, sw_tape *tape, size_t column, size_t count,
                                          spill_error *err);

/* Another head like `anchor`, which must only have been moved by `sw_head_pass`. */
SPILL_NODISCARD spill_status sw_head_fork(sw_head *head, const sw_head *anchor, spill_error *err);
void sw_head_close(sw_head *head);

SPILL_NODISCARD spill_status sw_head_read(sw_head *head, int64_t position, spill_error *err);

/* Makes `block` the one that holds `position`; NULL if there is no such row. */
static inline spill_status sw_head_seek(sw_head *head, int64_t position, spill_error *err)
{
    return position < head->end ? SPILL_OK : sw_head_read(head, position, err);
}

/* Promises that nothing before `position` will be sought. */
static inline void sw_head_pass(sw_head *head, int64_t position)
{
    spill_cursor_advance(head->cursor, (uint64_t)position);
}

/* The block's values of an integer column, from `position` on. */
static inline const int64_t *sw_head_ints(const sw_head *head, size_t column, int64_t position)
{
    return head->block->vectors[column].ints + (position - head->first);
}

/* The rows from `first` up to `end`, read by a fork of `anchor`, perhaps with their positions last.
 */
SPILL_NODISCARD spill_status sw_replay(const sw_head *anchor, int64_t first, int64_t end,
                                       bool adds_positions, sw_stream **out, spill_error *err);

/* Each of the stream's rows after the columns of a head's, from `first` on. Takes over both, even
 * on failure, and leaves the head closed. */
SPILL_NODISCARD spill_status sw_zip(sw_head *head, int64_t first, sw_stream *stream,
                                    sw_source **out, spill_error *err);

#endif
