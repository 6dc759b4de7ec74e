#include "distribute/pieces.h"

#include "exec/slicer.h"
#include "format/arrow/arrow.h"

typedef struct {
    sw_source source;
    sw_job *job;
    sw_pieces *pieces;
    const sw_scan_request *request;
    spill_codec *codec;

    sw_table *arrow;
    sw_scan_request arrow_request;
    sw_slicer values; /* The stream's, one at a time. */
    sw_slicer rows;   /* Of the last piece. It has no stream. */

    spill_block *partitions[SW_SIDES]; /* A row of each edge, with the pieces' columns. */
    size_t side, near;                 /* The next block of an edge. */
} scan;

static size_t piece_columns(const sw_pieces *pieces)
{
    return pieces->table.column_count - 1;
}

static spill_kind kind_of(const sw_pieces *pieces, size_t column)
{
    return sw_type_kind(pieces->table.columns[column].type);
}

/* An edge has only the columns that the calls read. The others are NULL. */
static spill_status widen(const scan *s, const spill_block *near, spill_block **out,
                          spill_error *err)
{
    const sw_pieces *pieces = s->pieces;
    if (!(*out = spill_block_create(s->job->budget, near->rows, piece_columns(pieces), err)))
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < (*out)->columns; c++) {
        spill_vector *vector = &(*out)->vectors[c];
        if (pieces->edge_columns[c] != SW_NONE) {
            *vector = spill_vector_share(&near->vectors[pieces->edge_columns[c]]);
            continue;
        }
        SPILL_TRY(
            spill_vector_create(s->job->budget, kind_of(pieces, c), near->rows, true, vector, err));
        memset(vector->values, 0, near->rows * spill_kind_width(vector->kind));
        memset(vector->nulls, 1, near->rows);
    }
    return SPILL_OK;
}

static spill_status fail_misplaced(spill_error *err)
{
    return spill_fail(err, SPILL_BAD_CALL,
                      "a task got a piece that is not meant for it; give each task the last "
                      "round's pieces whose label, modulo the tasks, is its number");
}

static spill_status decode(scan *s, sw_text piece, spill_block **out, spill_error *err)
{
    sw_pieces *pieces = s->pieces;
    const sw_message_header *own = pieces->instructions;
    uint64_t label, sum;
    if (sw_text_length(piece) < sizeof label)
        return fail_misplaced(err);
    sw_take_data(&piece, &label, sizeof label);
    if (own->tasks && label % own->tasks != own->task)
        return fail_misplaced(err);
    spill_status status = sw_take_block(s->job->budget, s->codec, &piece, out, &sum, err);
    if (status == SPILL_IO)
        return spill_fail(err, status, "a piece of rows was damaged on its way between two tasks");
    SPILL_TRY(status);
    bool fits = (*out)->columns == piece_columns(pieces);
    for (size_t c = 0; fits && c < (*out)->columns; c++)
        fits = (*out)->vectors[c].kind == kind_of(pieces, c);
    sw_add_digest(&pieces->digest, (sw_digest){(*out)->rows, sum});
    s->job->counters.rows_in = pieces->digest.rows;
    return fits ? SPILL_OK : fail_misplaced(err);
}

/* Leaves `*out` NULL at the end. A host may send an empty value, to make sure that a task starts.
 */
static spill_status next_piece(scan *s, spill_block **out, spill_error *err)
{
    while (!*out) {
        spill_block *value;
        SPILL_TRY(sw_slicer_next(&s->values, 1, &value, err));
        if (!value)
            return SPILL_OK;
        const spill_string *piece = value->vectors->strings;
        spill_status status = piece->length ? decode(s, sw_text_of(piece), out, err) : SPILL_OK;
        spill_block_release(value);
        SPILL_TRY(status);
    }
    return SPILL_OK;
}

/* The edges are only right for the very rows that were summarized. */
static spill_status next_near_rows(scan *s, spill_block **out, spill_error *err)
{
    const sw_pieces *pieces = s->pieces;
    if (!sw_digests_equal(pieces->digest, pieces->instructions->digest))
        return sw_fail_changed_rows(err);
    for (; s->side < SW_SIDES; s->side++, s->near = 0)
        if (s->near < pieces->edges[s->side].count)
            return widen(s, pieces->edges[s->side].near[s->near++], out, err);
    return SPILL_OK;
}

static void find_sides(const scan *s, const spill_block *block, int64_t overlaps, int64_t *out)
{
    sw_keys keys = s->pieces->partition_keys;
    for (size_t row = 0; row < block->rows; row++)
        out[row] = overlaps;
    for (size_t side = 0; side < SW_SIDES; side++)
        for (size_t row = 0; s->partitions[side] && row < block->rows; row++)
            if (!sw_compare_rows(keys.items, keys.count, s->partitions[side]->vectors, 0,
                                 block->vectors, row))
                out[row] |= 1 << side;
}

static spill_status select_columns(const scan *s, const spill_block *block, int64_t overlaps,
                                   spill_block **out, spill_error *err)
{
    if (!(*out = spill_block_create(s->job->budget, block->rows, s->request->count, err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < s->request->count; i++) {
        spill_vector *vector = &(*out)->vectors[i];
        if (s->request->columns[i] < block->columns) {
            *vector = spill_vector_share(&block->vectors[s->request->columns[i]]);
            continue;
        }
        SPILL_TRY(
            spill_vector_create(s->job->budget, SPILL_INT64, block->rows, false, vector, err));
        find_sides(s, block, overlaps, vector->ints);
    }
    return SPILL_OK;
}

static spill_status refill(scan *s, spill_error *err)
{
    spill_block *block = NULL, *selected = NULL;
    spill_status status = next_piece(s, &block, err);
    int64_t overlaps = block ? 0 : SW_OVERLAPS;
    if (status == SPILL_OK && !block && s->pieces->edges)
        status = next_near_rows(s, &block, err);
    if (status == SPILL_OK && block)
        status = select_columns(s, block, overlaps, &selected, err);
    spill_block_release(block);
    s->rows = (sw_slicer){.budget = s->job->budget, .block = selected};
    return status;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    scan *s = (scan *)source;
    if (!s->rows.block)
        SPILL_TRY(refill(s, err));
    if (!s->rows.block)
        return SPILL_OK;
    const sw_sizes *sizes = &s->job->sizes;
    size_t rows =
        spill_block_rows_for(s->rows.block, s->rows.from, sizes->morsel_bytes, &(size_t){0});
    spill_block *block;
    SPILL_TRY(sw_slicer_next(&s->rows, spill_min(spill_min(max_rows, sizes->block_rows), rows),
                             &block, err));
    return sw_work_of_block(s->job->budget, block, out, err);
}

static void destroy_scan(sw_source *source)
{
    scan *s = (scan *)source;
    sw_slicer_close(&s->rows);
    sw_slicer_close(&s->values);
    if (s->arrow)
        s->arrow->destroy(s->arrow);
    for (size_t side = 0; side < SW_SIDES; side++)
        spill_block_release(s->partitions[side]);
    spill_codec_destroy(s->codec);
    spill_free(s);
}

static spill_status open_parts(scan *s, spill_error *err)
{
    static const size_t first_column = 0;
    static const sw_column_use plain_use = {0};
    const sw_pieces *pieces = s->pieces;
    SPILL_TRY(spill_codec_create(s->job->budget, &s->codec, err));
    for (size_t side = 0; pieces->edges && side < SW_SIDES; side++)
        if (pieces->edges[side].count)
            SPILL_TRY(widen(s, *pieces->edges[side].near, &s->partitions[side], err));
    if (pieces->stream->release)
        SPILL_TRY(sw_arrow_open(pieces->arena, "of pieces", pieces->stream, SW_UNNUMBERED,
                                &s->arrow, err));
    if (!s->arrow || s->arrow->column_count != 1 || s->arrow->columns->type.id != SW_BINARY)
        return spill_fail(err, SPILL_BAD_CALL,
                          "this task reads pieces, so it needs an unread stream whose one column "
                          "has their bytes");
    s->arrow_request = (sw_scan_request){.columns = &first_column, .count = 1, .uses = &plain_use};
    sw_source *values;
    SPILL_TRY(s->arrow->scan(s->arrow, s->job, &s->arrow_request, &values, err));
    return sw_stream_create(s->job, values, &s->values.input, err);
}

static spill_status start_scan(sw_table *table, sw_job *job, const sw_scan_request *request,
                               sw_source **out, spill_error *err)
{
    scan *s = spill_alloc(job->budget, sizeof *s, err);
    if (!s)
        return SPILL_NO_MEMORY;
    *s = (scan){.source = {claim, destroy_scan},
                .job = job,
                .pieces = (sw_pieces *)table,
                .request = request,
                .values.budget = job->budget};
    return sw_source_if_opened(&s->source, open_parts(s, err), out);
}

sw_node *sw_scan_pieces(sw_builder *b, sw_query *query, sw_slots slots, sw_pieces *pieces)
{
    sw_node node = {.kind = SW_NODE_SCAN, .scan.source = *query->tables};
    sw_column *columns = sw_builder_array(b, slots.count + 1, sizeof *columns);
    size_t sides = sw_query_add_slot(b, query, (sw_slot){"sides", .type = sw_type_of(SW_BIGINT)});
    for (size_t c = 0; c <= slots.count; c++) {
        size_t slot = c < slots.count ? slots.items[c] : sides;
        if (!columns || !sw_add_slot(b, &node.made, slot))
            return NULL;
        columns[c] = (sw_column){query->slots[slot].name, query->slots[slot].type};
    }
    pieces->table = (sw_table){.description = "pieces",
                               .columns = columns,
                               .column_count = slots.count + 1,
                               .has_positions = true,
                               .is_stream = true,
                               .is_read_once = true,
                               .memory_request.fixed = SPILL_CODEC_BYTES + 2 * SPILL_MIB,
                               .scan = start_scan};
    *node.scan.source = (sw_query_table){&pieces->table, .scan_count = 1};
    query->table_count = 1;
    return sw_node_create(b, query, node);
}
