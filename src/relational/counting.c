/* LIMIT and row numbering: both pass blocks on while the driver counts their rows. */
#include "relational/relational.h"

typedef struct {
    sw_source source;
    sw_job *job;
    sw_stream *input;
    uint64_t passed, limit;
    bool numbers;
    spill_block *block; /* What is left of the last one pulled. */
    size_t from;
} counter;

typedef struct {
    sw_work work;
    const counter *owner;
    spill_segment rows;
    uint64_t first;
} counted;

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    const counted *self = (counted *)work;
    spill_budget *budget = self->owner->job->budget;
    const spill_block *block = self->rows.block;
    size_t rows = self->rows.rows;
    *out = spill_block_create(budget, rows, block->columns + self->owner->numbers, err);
    if (!*out)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < block->columns; c++)
        (*out)->vectors[c] =
            spill_vector_slice(&block->vectors[c], block->rows, self->rows.from, rows);
    if (!self->owner->numbers)
        return SPILL_OK;
    spill_vector *numbers = &(*out)->vectors[block->columns];
    SPILL_TRY(spill_vector_create(budget, SPILL_INT64, rows, false, numbers, err));
    int64_t *values = numbers->ints, first = (int64_t)self->first;
    for (size_t i = 0; i < rows; i++)
        values[i] = first + (int64_t)i;
    return SPILL_OK;
}

static void destroy_work(sw_work *work)
{
    spill_block_release(((counted *)work)->rows.block);
    spill_free(work);
}

static void close_input(counter *self)
{
    spill_block_release(self->block);
    sw_stream_destroy(self->input);
    self->block = NULL;
    self->input = NULL;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    counter *self = (counter *)source;
    if (self->passed < self->limit && (!self->block || self->from == self->block->rows)) {
        spill_block_release(self->block);
        self->from = 0;
        SPILL_TRY(sw_stream_next(self->input, &self->block, err));
    }
    if (self->passed == self->limit || !self->block) {
        close_input(self);
        return SPILL_OK;
    }
    counted *next = spill_alloc(self->job->budget, sizeof *next, err);
    if (!next)
        return SPILL_NO_MEMORY;
    size_t rows =
        spill_min(spill_min(self->block->rows - self->from, max_rows), self->limit - self->passed);
    *next = (counted){
        {produce, destroy_work, spill_block_bytes(self->block) / self->block->rows * rows},
        self,
        {spill_block_retain(self->block), self->from, rows},
        self->job->sizes.first_position + self->passed};
    self->from += rows;
    self->passed += rows;
    *out = &next->work;
    return SPILL_OK;
}

static void destroy(sw_source *source)
{
    close_input((counter *)source);
    spill_free(source);
}

static spill_status create(sw_job *job, sw_stream *input, uint64_t limit, bool numbers,
                           sw_source **out, spill_error *err)
{
    counter *self = spill_alloc(job->budget, sizeof *self, err);
    if (!self) {
        sw_stream_destroy(input);
        return SPILL_NO_MEMORY;
    }
    *self = (counter){{claim, destroy}, job, input, .limit = limit, .numbers = numbers};
    *out = &self->source;
    return SPILL_OK;
}

spill_status sw_limit_create(sw_job *job, sw_stream *input, uint64_t limit, sw_source **out,
                             spill_error *err)
{
    return create(job, input, limit, false, out, err);
}

spill_status sw_numbering_create(sw_job *job, sw_stream *input, sw_source **out, spill_error *err)
{
    return create(job, input, UINT64_MAX, true, out, err);
}
