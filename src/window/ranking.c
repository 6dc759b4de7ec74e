/* The ranking functions: arithmetic on where partitions and peer groups begin and end. */
#include "window/piece.h"

spill_status sw_row_number(sw_piece *piece, const sw_task *task, spill_vector *out,
                           spill_error *err)
{
    const int64_t *starts = sw_piece_group_starts(piece, task->partition, err);
    if (!starts)
        return SPILL_NO_MEMORY;
    int64_t *numbers = out->ints, after_first = piece->first + 1;
    for (size_t i = 0, rows = piece->rows; i < rows; i++)
        numbers[i] = after_first + (int64_t)i - starts[i];
    return SPILL_OK;
}

spill_status sw_rank(sw_piece *piece, const sw_task *task, spill_vector *out, spill_error *err)
{
    const int64_t *starts = sw_piece_group_starts(piece, task->partition, err);
    const int64_t *peers = sw_piece_group_starts(piece, task->peers, err);
    if (!starts || !peers)
        return SPILL_NO_MEMORY;
    for (size_t i = 0, rows = piece->rows; i < rows; i++)
        out->ints[i] = peers[i] - starts[i] + 1;
    return SPILL_OK;
}

spill_status sw_dense_rank(sw_piece *piece, const sw_task *task, spill_vector *out,
                           spill_error *err)
{
    const int64_t *starts = sw_piece_group_starts(piece, task->partition, err);
    const int64_t *peers = sw_piece_group_starts(piece, task->peers, err);
    if (!starts || !peers)
        return SPILL_NO_MEMORY;
    int64_t rank = piece->carries[task->index].peer_groups, position = piece->first;
    for (size_t i = 0, rows = piece->rows; i < rows; i++, position++)
        out->ints[i] = rank = rank * (starts[i] != position) + (peers[i] == position);
    return SPILL_OK;
}

/* How far through its partition each mark lies, not counting `skipped` of the partition's rows. */
static spill_status proportion(sw_piece *piece, const sw_task *task, const int64_t *marks,
                               int64_t skipped, spill_vector *out, spill_error *err)
{
    const int64_t *starts = sw_piece_group_starts(piece, task->partition, err);
    const int64_t *ends = sw_piece_group_ends(piece, task->partition, err);
    if (!marks || !starts || !ends)
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < piece->rows; i++)
        out->doubles[i] =
            (double)(marks[i] - starts[i]) / (double)sw_greatest(ends[i] - starts[i] - skipped, 1);
    return SPILL_OK;
}

spill_status sw_percent_rank(sw_piece *piece, const sw_task *task, spill_vector *out,
                             spill_error *err)
{
    return proportion(piece, task, sw_piece_group_starts(piece, task->peers, err), 1, out, err);
}

spill_status sw_cume_dist(sw_piece *piece, const sw_task *task, spill_vector *out, spill_error *err)
{
    return proportion(piece, task, sw_piece_group_ends(piece, task->peers, err), 0, out, err);
}

spill_status sw_ntile(sw_piece *piece, const sw_task *task, spill_vector *out, spill_error *err)
{
    const int64_t *starts = sw_piece_group_starts(piece, task->partition, err);
    const int64_t *ends = sw_piece_group_ends(piece, task->partition, err);
    if (!starts || !ends)
        return SPILL_NO_MEMORY;
    for (size_t i = 0;
         i < piece->rows;) { /* A bucket at a time. The first `larger` have a row more. */
        int64_t total = ends[i] - starts[i], row = piece->first + (int64_t)i - starts[i];
        int64_t size = total / task->call->offset, larger = total % task->call->offset;
        int64_t bucket =
            row < larger * (size + 1) ? row / (size + 1) : (row - larger) / sw_greatest(size, 1);
        int64_t bucket_end = (bucket + 1) * size + sw_least(bucket + 1, larger);
        for (; row < bucket_end && i < piece->rows; row++)
            out->ints[i++] = bucket + 1;
    }
    return SPILL_OK;
}
