#include "relational/hash_numbering.h"

#include "exec/spool.h"
#include "relational/key_lookup.h"

typedef struct {
    sw_source source;
    sw_job *job;
    const sw_hash_numbering *spec;
    sw_slicer input;
    sw_key_lookup *lookup; /* NULL once the input has ended. */
    sw_spool left_over;
    sw_cursor cursor;
    sw_slicer output; /* Cuts each block from the table, and then pulls the others. */
} numberer;

/* A key's payload is its number of rows. */
static uint64_t visit(const void *user, const sw_key_batch *shared)
{
    (void)user;
    const sw_key_batch batch = *shared;
    for (size_t i = 0; i < batch.count; i++)
        batch.results[i] = batch.payloads[i] ? (int64_t)++ * batch.payloads[i] : SW_ROW_LEFT_OVER;
    return 0;
}

static spill_status start_others(numberer *n, spill_error *err)
{
    sw_key_lookup_destroy(n->lookup);
    n->lookup = NULL;
    if (!sw_spool_end(&n->left_over))
        return SPILL_OK;
    sw_stream *rows;
    SPILL_TRY(sw_replay(&n->cursor, 0, sw_spool_end(&n->left_over), false, &rows, err));
    sw_cursor_close(&n->cursor);
    return n->spec->number_others(n->spec->user, n->job, rows, &n->output.input, err);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    numberer *n = (numberer *)source;
    while (n->lookup && !n->output.block) {
        sw_looked_up next;
        SPILL_TRY(sw_key_lookup_next(n->lookup, &n->input, &next, err));
        sw_slicer_put(&n->output, next.kept);
        spill_status status = !next.rows       ? start_others(n, err)
                              : next.left_over ? sw_spool_append(&n->left_over, next.left_over, err)
                                               : SPILL_OK;
        spill_block_release(next.left_over);
        SPILL_TRY(status);
    }
    spill_block *block;
    SPILL_TRY(sw_slicer_next(&n->output, max_rows, &block, err));
    return block ? sw_work_of_block(n->job->budget, block, out, err) : SPILL_OK;
}

static void destroy(sw_source *source)
{
    numberer *n = (numberer *)source;
    sw_key_lookup_destroy(n->lookup);
    sw_slicer_close(&n->output);
    sw_cursor_close(&n->cursor);
    sw_spool_close(&n->left_over);
    sw_slicer_close(&n->input);
    spill_free(n);
}

spill_status sw_hash_numbering_create(sw_job *job, sw_stream *input,
                                      const sw_hash_numbering *numbering, sw_source **out,
                                      spill_error *err)
{
    numberer *n = spill_alloc(job->budget, sizeof *n, err);
    if (!n) {
        sw_stream_destroy(input);
        return SPILL_NO_MEMORY;
    }
    *n = (numberer){.source = {.claim = claim, .destroy = destroy},
                    .job = job,
                    .spec = numbering,
                    .input = {.budget = job->budget, .input = input},
                    .output.budget = job->budget};
    sw_lookup_options options = {.keys = numbering->keys,
                                 .key_count = numbering->key_count,
                                 .payload_words = 1,
                                 .visit = visit,
                                 .most_useful = SW_MOST_KEYS_WORTH_FINDING,
                                 .may_index = true,
                                 .kept = numbering->kept,
                                 .kept_count = numbering->kept_count,
                                 .adds_values = true};
    spill_status status = sw_key_lookup_create(job, options, &n->lookup, err);
    if (status == SPILL_OK)
        status = sw_spool_open_buffer(&n->left_over, &n->cursor, job, numbering->columns, err);
    return sw_source_if_opened(&n->source, status, out);
}
