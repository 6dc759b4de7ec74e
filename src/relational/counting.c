/* LIMIT, row numbering and the check of --sorted-by: each passes blocks on while the driver counts
 * their rows. */
#include "column/print.h"
#include "relational/relational.h"

typedef struct {
    sw_source source;
    sw_job *job;
    sw_stream *input;
    uint64_t passed, limit;
    bool numbers;
    const sw_promised_order *order;
    spill_block *block; /* What is left of the last one pulled. */
    spill_block *previous;
    size_t from;
} counter;

typedef struct {
    sw_work work;
    const counter *owner;
    spill_segment rows;
    uint64_t first;
    spill_block *previous; /* The block before, if the rows begin theirs and their order matters. */
} counted;

static sw_excerpt key_text(sw_type type, const spill_vector *vector, size_t row)
{
    return spill_is_null(vector, row) ? (sw_excerpt){"NULL"}
                                      : sw_excerpt_of_value(type, vector, row);
}

static spill_status check_order(const counted *self, spill_error *err)
{
    const sw_promised_order *order = self->owner->order;
    const spill_block *block = self->rows.block;
    size_t skipped = !self->rows.from && !self->previous; /* The very first row. */
    for (size_t i = skipped, row = self->rows.from + i; i < self->rows.rows; i++, row++) {
        const spill_block *before = row ? block : self->previous;
        size_t last = (row ? row : before->rows) - 1, k = 0;
        if (sw_compare_rows(order->keys, order->key_count, before->vectors, last, block->vectors,
                            row) <= 0)
            continue;
        while (!sw_compare_rows(&order->keys[k], 1, before->vectors, last, block->vectors, row))
            k++;
        size_t c = order->keys[k].column;
        const sw_column *key = &order->columns[k];
        return spill_fail(
            err, SPILL_BAD_DATA,
            "%s is not in the order that --sorted-by promises: in row %llu of those read, %s is "
            "'%s' after '%s'; correct the option, with DESC or NULLS LAST if need be, or remove it",
            order->input,
            (unsigned long long)(self->first - self->owner->job->sizes.first_position) + i + 1,
            sw_excerpt_of(key->name, strlen(key->name)).text,
            key_text(key->type, &block->vectors[c], row).text,
            key_text(key->type, &before->vectors[c], last).text);
    }
    return SPILL_OK;
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    const counted *self = (counted *)work;
    spill_budget *budget = self->owner->job->budget;
    const spill_block *block = self->rows.block;
    size_t rows = self->rows.rows;
    if (self->owner->order)
        SPILL_TRY(check_order(self, err));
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
    spill_block_release(((counted *)work)->previous);
    spill_free(work);
}

static void close_input(counter *self)
{
    spill_block_release(self->block);
    spill_block_release(self->previous);
    sw_stream_destroy(self->input);
    self->block = self->previous = NULL;
    self->input = NULL;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    counter *self = (counter *)source;
    if (self->passed < self->limit && (!self->block || self->from == self->block->rows)) {
        self->previous = self->order ? spill_block_retain(self->block) : NULL;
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
        self->job->sizes.first_position + self->passed,
        self->previous};
    self->previous = NULL;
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

static spill_status create(sw_job *job, sw_stream *input, counter model, sw_source **out,
                           spill_error *err)
{
    counter *self = spill_alloc(job->budget, sizeof *self, err);
    if (!self) {
        sw_stream_destroy(input);
        return SPILL_NO_MEMORY;
    }
    *self = model;
    self->source = (sw_source){claim, destroy};
    self->job = job;
    self->input = input;
    *out = &self->source;
    return SPILL_OK;
}

spill_status sw_limit_create(sw_job *job, sw_stream *input, uint64_t limit, sw_source **out,
                             spill_error *err)
{
    return create(job, input, (counter){.limit = limit}, out, err);
}

spill_status sw_numbering_create(sw_job *job, sw_stream *input, sw_source **out, spill_error *err)
{
    return create(job, input, (counter){.limit = UINT64_MAX, .numbers = true}, out, err);
}

spill_status sw_order_check_create(sw_job *job, sw_stream *input, const sw_promised_order *order,
                                   sw_source **out, spill_error *err)
{
    return create(job, input, (counter){.limit = UINT64_MAX, .order = order}, out, err);
}
