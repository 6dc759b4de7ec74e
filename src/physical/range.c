/* range(start, end, step), and the one row of a SELECT without FROM. */
#include "column/decimal.h"
#include "physical/columns.h"

typedef struct {
    sw_operator op;
    sw_source source;
    sw_job *job;
    uint64_t rows, done;
} range;

typedef struct {
    sw_work work;
    const range *owner;
    uint64_t first;
    size_t rows;
} range_morsel;

/* Unsigned, so that stepping wraps and cannot overflow. */
SPILL_VECTORIZED static void count_up(int64_t *out, size_t rows, uint64_t value, uint64_t step)
{
    for (size_t i = 0; i < rows; i++, value += step)
        out[i] = (int64_t)value;
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    const range_morsel *morsel = (range_morsel *)work;
    const sw_node *node = morsel->owner->op.node;
    spill_budget *budget = morsel->owner->job->budget;
    *out = spill_block_create(budget, morsel->rows, node->made.count, err);
    if (!*out || !node->made.count)
        return *out ? SPILL_OK : SPILL_NO_MEMORY;
    SPILL_TRY(spill_vector_create(budget, SPILL_INT64, morsel->rows, false, (*out)->vectors, err));
    uint64_t step = (uint64_t)node->range.step;
    count_up((*out)->vectors->ints, morsel->rows,
             (uint64_t)node->range.start + morsel->first * step, step);
    return SPILL_OK;
}

static void destroy_morsel(sw_work *work)
{
    spill_free(work);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    range *self = SW_OWNER_OF(range, source, source);
    sw_job *job = self->job;
    max_rows = spill_min(
        max_rows, spill_min(job->sizes.block_rows, job->sizes.morsel_bytes / sizeof(int64_t) + 1));
    size_t rows = spill_min(self->rows - self->done, max_rows);
    if (!rows)
        return SPILL_OK;
    range_morsel *morsel = spill_alloc(job->budget, sizeof *morsel, err);
    if (!morsel)
        return SPILL_NO_MEMORY;
    *morsel = (range_morsel){
        .work = {.produce = produce, .destroy = destroy_morsel, .bytes = rows * sizeof(int64_t)},
        .owner = self,
        .first = self->done,
        .rows = rows};
    self->done += rows;
    job->counters.rows_in += rows;
    sw_job_set_phase(
        job,
        (sw_phase){.name = "reading", .rows = self->done, .done = self->done, .total = self->rows});
    *out = &morsel->work;
    return SPILL_OK;
}

static bool plan(sw_operator *op, sw_planner *planner)
{
    (void)planner;
    sw_range_node spec = op->node->range;
    SW_ASSERT(spec.step != 0);
    spill_int128 distance =
        spec.step > 0 ? (spill_int128)spec.end - spec.start : (spill_int128)spec.start - spec.end;
    ((range *)op)->rows =
        distance > 0 ? (uint64_t)((spill_uint128)(distance - 1) / sw_magnitude(spec.step) + 1) : 0;
    op->columns = op->node->made;
    return true;
}

static void explain(const sw_operator *op, sw_printer *p)
{
    sw_print_label(p, "read");
    sw_print(p, "range: ");
    sw_print_slots(p, op->node->made);
}

static spill_status open(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err)
{
    range *self = (range *)op;
    self->source = (sw_source){.claim = claim, .destroy = sw_keep_source};
    self->job = job;
    return sw_stream_create(job, &self->source, out, err);
}

const sw_operator_class sw_range_operator = {
    .name = "range", .size = sizeof(range), .plan = plan, .explain = explain, .open = open};
