/* exec/spool.h: a store that fills from a stream as far as it is read, and cursors that read it.
 * Operators that go over rows several times are made of these. Only the driver uses them. */
#ifndef SW_SPOOL_H
#define SW_SPOOL_H

#include "exec/stream.h"
#include "spill/store.h"

/* A cursor on spilled rows reads the bytes of all their store's columns. If many cursors each read
 * a few columns, that would grow with the square of the columns, so such a spool divides them among
 * several stores. Each store has its own buffers, which is why there are no more. */
enum { SW_MOST_STORES = 16 };

/* Zeroed, each of these two is closed. */
typedef struct {
    sw_job *job;
    sw_stream *input; /* NULL once it has ended, or if rows are appended by hand. */
    spill_store *stores[SW_MOST_STORES];
    size_t store_count, store_columns; /* The last store may have fewer columns. */
    size_t block_rows;                 /* The most in one of its blocks. */
    spill_status status; /* A failure to fill it, which every cursor that gets that far must see. */
    spill_error error;
} sw_spool;

/* It moves forwards. A spool keeps the rows that any of its cursors has yet to pass. */
typedef struct {
    sw_spool *spool;
    struct sw_cursor_parts *parts;
    spill_block *block; /* The last one read. */
    int64_t first, end;
} sw_cursor;

/* Takes over `input`, which may be NULL. A failure leaves the spool closed. Close its cursors
 * first. */
SPILL_NODISCARD spill_status sw_spool_open(sw_spool *spool, sw_job *job, sw_stream *input,
                                           size_t columns, int64_t first, spill_error *err);

/* The same, for a spool that many cursors read at once. */
typedef struct {
    size_t columns;
    int64_t first;
    size_t block_rows;   /* If not 0, a limit on the rows of a block. */
    size_t stores;       /* If not 0, the columns are divided among up to this many. */
    size_t readers;      /* About how many. The more, the smaller the buffers of each. */
    size_t buffer_bytes; /* If not 0, a limit on each buffer in place of that from `readers`. */
    const uint8_t *plain_widths; /* Borrowed, for statistics; may be NULL. */
} sw_spool_options;

SPILL_NODISCARD spill_status sw_spool_open_with(sw_spool *spool, sw_job *job, sw_stream *input,
                                                sw_spool_options options, spill_error *err);

void sw_spool_close(sw_spool *spool);

SPILL_NODISCARD spill_status sw_spool_append(sw_spool *spool, const spill_block *block,
                                             spill_error *err);

/* Appends some rows as one block, whatever their size. */
SPILL_NODISCARD spill_status sw_spool_append_rows(sw_spool *spool, const spill_block *block,
                                                  size_t from, size_t rows, spill_error *err);

/* Pulls input until the spool holds `position`, or the input ends. */
SPILL_NODISCARD spill_status sw_spool_reach(sw_spool *spool, int64_t position, spill_error *err);

/* The last store is filled last, so all have these rows even after a failure. */
static inline int64_t sw_spool_end(const sw_spool *spool)
{
    return (int64_t)spill_store_end(spool->stores[spool->store_count - 1]);
}

/* At the spool's end, on `count` columns from `column` on. */
SPILL_NODISCARD spill_status sw_cursor_open(sw_cursor *cursor, sw_spool *spool, size_t column,
                                            size_t count, spill_error *err);

/* Opens a spool that is filled by hand and then read once, and its cursor on all columns. It moves
 * bytes in requests as large as a sort's. */
SPILL_NODISCARD spill_status sw_spool_open_buffer(sw_spool *spool, sw_cursor *cursor, sw_job *job,
                                                  size_t columns, spill_error *err);

/* Like `sw_cursor_open`, on the listed columns in any order. */
SPILL_NODISCARD spill_status sw_cursor_open_on(sw_cursor *cursor, sw_spool *spool,
                                               const size_t *columns, size_t count,
                                               spill_error *err);

/* A fork of `anchor` with only some of its columns, given by their indexes among those. */
SPILL_NODISCARD spill_status sw_cursor_fork_some(sw_cursor *cursor, const sw_cursor *anchor,
                                                 const size_t *indexes, size_t count,
                                                 spill_error *err);

/* Another cursor like `anchor`, which must only have been moved by `sw_cursor_pass`. */
SPILL_NODISCARD spill_status sw_cursor_fork(sw_cursor *cursor, const sw_cursor *anchor,
                                            spill_error *err);
void sw_cursor_close(sw_cursor *cursor);

SPILL_NODISCARD spill_status sw_cursor_read(sw_cursor *cursor, int64_t position, spill_error *err);

/* Makes `block` the one that holds `position`; NULL if there is no such row. */
static inline spill_status sw_cursor_seek(sw_cursor *cursor, int64_t position, spill_error *err)
{
    return position < cursor->end ? SPILL_OK : sw_cursor_read(cursor, position, err);
}

/* Promises that nothing before `position` will be sought. */
void sw_cursor_pass(sw_cursor *cursor, int64_t position);

/* The least position that the cursor may still read: past its last block and all that it passed. */
int64_t sw_cursor_mark(const sw_cursor *cursor);

/* The block's values of an integer column, from `position` on. */
static inline const int64_t *sw_cursor_ints(const sw_cursor *cursor, size_t column,
                                            int64_t position)
{
    return cursor->block->vectors[column].ints + (position - cursor->first);
}

/* The rows from `first` up to `end`, read by a fork of `anchor`, perhaps with their positions last.
 */
SPILL_NODISCARD spill_status sw_replay(const sw_cursor *anchor, int64_t first, int64_t end,
                                       bool adds_positions, sw_stream **out, spill_error *err);

/* Each of the stream's rows after the columns of a cursor's, from `first` on. Takes over both, even
 * on failure, and leaves the cursor closed. */
SPILL_NODISCARD spill_status sw_zip(sw_cursor *cursor, int64_t first, sw_stream *stream,
                                    sw_source **out, spill_error *err);

#endif
