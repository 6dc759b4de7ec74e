/* Loads the values and goes through the rows, on the driver. A method computes each row's result.
 */
#include "holistic/holistic.h"
#include "paged/method.h"

/* The columns of the two cursors. */
enum { VALUE, VALUE_FLOOR };
enum { FLOOR, BOUNDS };

/* Loads whole blocks, up to a row at least. */
static spill_status load(sw_paged_source *self, int64_t end, spill_error *err)
{
    bool is_nested = sw_is_nested(self->call->argument_type);
    while (self->values.end_row < end && self->pool.status == SPILL_OK) {
        SPILL_TRY(sw_cursor_seek(&self->loader, self->values.end_row, err));
        const spill_block *block = self->loader.block;
        SW_CHECK(err, block);
        const spill_vector *column = &block->vectors[VALUE];
        for (size_t row = (size_t)(self->values.end_row - self->loader.first);
             row < block->rows && self->pool.status == SPILL_OK; row++) {
            self->item.bytes.size = 0;
            if (!spill_is_null(column, row))
                sw_pack_value(&self->item, is_nested, column, row);
            sw_text item = sw_packed_from(&self->item, 0);
            if (self->item.has_failed)
                sw_pool_check(&self->pool, SPILL_NO_MEMORY);
            else if (item.at != item.end && self->method->admit &&
                     !self->method->admit(self, item, block->vectors[VALUE_FLOOR].ints[row]))
                item.end = item.at;
            sw_append_row(&self->values, item);
        }
    }
    return SPILL_OK;
}

static sw_extent within(sw_extent frame, int64_t start, int64_t end)
{
    start = sw_least(sw_greatest(start, frame.start), frame.end);
    return (sw_extent){start, sw_greatest(sw_least(end, frame.end), start)};
}

static void find_pieces(const sw_window_call *call, const spill_vector *bounds, size_t at,
                        sw_paged_frame *out)
{
    sw_extent whole = {bounds[SW_START].ints[at],
                       sw_greatest(bounds[SW_START].ints[at], bounds[SW_END].ints[at])};
    out->count = 0;
    out->rows[out->count++] =
        call->frame.exclusion ? within(whole, whole.start, bounds[SW_HOLE_START].ints[at]) : whole;
    if (call->frame.exclusion == SW_EXCLUDE_TIES)
        out->rows[out->count++] =
            within(whole, bounds[SW_KEPT_START].ints[at], bounds[SW_KEPT_END].ints[at]);
    if (call->frame.exclusion)
        out->rows[out->count++] = within(whole, bounds[SW_HOLE_END].ints[at], whole.end);
}

/* Solves one row. Its string, if it is long, is copied to `kept`. */
static spill_status solve(sw_paged_source *self, sw_paged_frame *frame, sw_arena *kept,
                          sw_value *out, spill_error *err)
{
    SPILL_TRY(load(self, frame->rows[frame->count - 1].end, err));
    *out = (sw_value){.wide = 0, .is_null = true};
    for (size_t i = 0; i < frame->count && self->pool.status == SPILL_OK; i++)
        frame->numbers[i] = (sw_extent){sw_number_of_row(&self->values, frame->rows[i].start),
                                        sw_number_of_row(&self->values, frame->rows[i].end)};
    if (self->pool.status == SPILL_OK)
        self->method->solve(self, frame, out);
    if (self->pool.status != SPILL_OK)
        return SPILL_OK;
    if (sw_type_kind(self->call->type) == SPILL_STRING && spill_string_is_long(&out->string) &&
        !(out->string.pointer = sw_arena_text(kept, out->string.pointer, out->string.length, err)))
        return SPILL_NO_MEMORY;
    sw_tidy_strings(self);
    return SPILL_OK;
}

/* Solves rows of the requests' block until their strings fill a morsel. Neighbours with one frame
 * share a result. */
static spill_status solve_rows(sw_paged_source *self, sw_arena *kept, spill_block *out,
                               spill_error *err)
{
    const sw_window_call *call = self->call;
    const spill_block *requests = self->requests.block;
    const spill_vector *offsets = &requests->vectors[BOUNDS + sw_bound_count(call)],
                       *mask = &requests->vectors[requests->columns - 1];
    size_t at = (size_t)(self->row - self->requests.first),
           room = self->pool.job->sizes.morsel_bytes / self->sharers;
    spill_vector *results = out->vectors;
    SPILL_TRY(spill_vector_create(kept->budget, sw_type_kind(call->type), requests->rows - at, true,
                                  results, err));
    sw_paged_frame frame = {0}, solved = {0};
    sw_value value = {.wide = 0};
    for (size_t bytes = 0; at < requests->rows && bytes <= room && self->pool.status == SPILL_OK;
         at++, self->row++, out->rows++) {
        bool is_wanted = call->mask == SW_NONE || mask->ints[at];
        if (is_wanted)
            find_pieces(call, &requests->vectors[BOUNDS], at, &frame);
        if (is_wanted && (call->offset_column != SW_NONE || !solved.count ||
                          memcmp(frame.rows, solved.rows, frame.count * sizeof *frame.rows) != 0)) {
            spill_vector offset =
                call->offset_column != SW_NONE ? spill_vector_view(offsets, at) : (spill_vector){0};
            solved = frame;
            solved.row = self->row;
            solved.floor = requests->vectors[FLOOR].ints[at];
            solved.offset = &offset;
            SPILL_TRY(solve(self, &solved, kept, &value, err));
            bytes += results->kind == SPILL_STRING ? value.string.length : 0;
        }
        sw_store_value(results, out->rows, is_wanted ? &value : &(sw_value){.wide = 0});
        results->nulls[out->rows] = !is_wanted || value.is_null;
    }
    /* The loader must not lag, and hold rows on the spool. */
    SPILL_TRY(load(self, self->row, err));
    if (self->pool.status == SPILL_OK && out->rows)
        sw_forget_rows(&self->values,
                       sw_least(requests->vectors[FLOOR].ints[at - 1], self->values.end_row));
    if (self->pool.status == SPILL_OK && self->method->forget)
        self->method->forget(self);
    if (self->pool.status != SPILL_OK)
        *err = self->pool.error;
    SPILL_TRY(self->pool.status);
    return spill_vector_seal(kept->budget, results, out->rows, err);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    (void)max_rows;
    sw_paged_source *self = (sw_paged_source *)source;
    SPILL_TRY(sw_cursor_seek(&self->requests, self->row, err));
    if (!self->requests.block)
        return SPILL_OK;
    sw_arena kept = {.budget = self->pool.job->budget};
    spill_block *block = spill_block_create(kept.budget, 0, 1, err);
    spill_status status = block ? solve_rows(self, &kept, block, err) : SPILL_NO_MEMORY;
    sw_arena_clear(&kept);
    return sw_work_if_filled(kept.budget, block, status, out, err);
}

static void destroy(sw_source *source)
{
    sw_paged_source *self = (sw_paged_source *)source;
    if (self->method->close)
        self->method->close(self);
    sw_cursor_close(&self->loader);
    sw_cursor_close(&self->requests);
    sw_paged_values_close(&self->values);
    spill_buffer_release(self->buffer.bytes.buffer);
    spill_buffer_release(self->item.bytes.buffer);
    sw_arena_clear(&self->strings);
    spill_reservation_close(&self->pool.reservation);
    spill_free(self);
}

static spill_status open_parts(sw_paged_source *self, const sw_derivation *d, sw_spool *spool,
                               spill_error *err)
{
    SPILL_TRY(sw_cursor_open_on(&self->loader, spool, d->inputs, 2, err));
    SPILL_TRY(sw_cursor_open_on(&self->requests, spool, d->inputs + 1, d->input_count - 1, err));
    if (!sw_paged_values_open(&self->values, &self->pool, self->row) ||
        (self->method->open && !self->method->open(self)))
        *err = self->pool.error;
    return self->pool.status;
}

spill_status sw_open_paged(const sw_paged_method *method, const sw_derivation *derivation,
                           sw_spool *spool, size_t sharers, sw_source **out, spill_error *err)
{
    sw_job *job = spool->job;
    sw_paged_source *self = spill_zalloc(job->budget, method->size, err);
    if (!self)
        return SPILL_NO_MEMORY;
    self->source = (sw_source){.claim = claim, .destroy = destroy};
    self->method = method;
    self->call = derivation->call;
    self->pool.job = job;
    self->buffer = self->item = sw_packer_of(job->budget, &self->pool.error);
    self->strings.budget = job->budget;
    self->sharers = sharers;
    self->row = sw_spool_end(spool);
    spill_reservation_open_pinned(&self->pool.reservation, job->spill);
    return sw_source_if_opened(&self->source, open_parts(self, derivation, spool, err), out);
}
