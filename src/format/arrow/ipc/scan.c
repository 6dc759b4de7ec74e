/* The driver reads messages, and copies each morsel's rows out of the current batch. Workers then
 * convert those slices, so nothing that they hold depends on a file, a batch or a dictionary. */
#include "expr/evaluate.h"
#include "format/arrow/builder.h"
#include "format/arrow/import.h"
#include "format/arrow/ipc/slice.h"
#include "format/arrow/ipc/table.h"
#include "format/arrow/nested.h"

/* Where a requested column comes from, in the files of one layout. */
typedef struct {
    size_t stored;       /* SW_NO_COLUMN if they lack it. */
    const sw_expr *cast; /* To the table's type; or NULL. */
} column_plan;

typedef struct layout_plan {
    struct layout_plan *next;
    const ipc_layout *layout;
    column_plan *columns;
    bool *is_wanted; /* For each of the layout's columns. */
} layout_plan;

typedef struct {
    sw_source source;
    sw_job *job;
    ipc_table *table;
    const sw_scan_request *request;
    sw_arena arena;
    layout_plan *plans;
    size_t row_bytes; /* Of a row's slots in a block. */

    size_t next_file;
    const layout_plan *plan; /* Of the open file. */
    ipc_batch batch;         /* Its file is NULL between files. */
    uint64_t taken;          /* Of the batch's rows. */
    uint64_t file_rows;      /* Handed out so far. */
    size_t row_goal;         /* Where the search for a morsel's rows starts. */
} scan;

typedef struct {
    sw_work work;
    const scan *owner;
    const layout_plan *plan;
    const char *file;
    size_t rows;
    uint64_t first_row;
    struct ArrowArray slices[]; /* For each requested column. */
} morsel;

static spill_status convert(const morsel *self, size_t i, spill_vector *out, spill_error *err)
{
    const scan *s = self->owner;
    spill_budget *budget = s->job->budget;
    const sw_column *column = &s->table->table.columns[s->request->columns[i]];
    column_plan plan = self->plan->columns[i];
    if (plan.stored == SW_NO_COLUMN)
        return sw_vector_of_constant(budget, &(sw_value){.wide = 0, .is_null = true}, column->type,
                                     self->rows, out, err);
    ar_slice slice = {.first = {.field = &self->plan->layout->schema.plain[plan.stored],
                                .array = &self->slices[i]},
                      .rows = self->rows,
                      .table = self->file,
                      .column = column->name,
                      .first_row = self->first_row};
    SW_ASSERT(ar_is_well_formed(slice.first.field, slice.first.array, self->rows));
    if (!plan.cast)
        return ar_import(budget, &slice, out, err);
    spill_vector narrow = {0};
    spill_status status = ar_import(budget, &slice, &narrow, err);
    if (status == SPILL_OK)
        status = sw_widen_vector(budget, plan.cast, &narrow, self->rows, out, err);
    spill_vector_release(&narrow);
    return status;
}

static void release_slice(struct ArrowArray *slice)
{
    if (slice->release)
        slice->release(slice);
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    morsel *self = (morsel *)work;
    const scan *s = self->owner;
    if (!(*out = spill_block_create(s->job->budget, self->rows, s->request->count, err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < s->request->count; i++) {
        SPILL_TRY(convert(self, i, &(*out)->vectors[i], err));
        release_slice(&self->slices[i]);
    }
    return SPILL_OK;
}

static void release_slices(morsel *self)
{
    for (size_t i = 0; i < self->owner->request->count; i++)
        release_slice(&self->slices[i]);
}

static void destroy_morsel(sw_work *work)
{
    release_slices((morsel *)work);
    spill_free(work);
}

static spill_status find_plan(scan *s, const ipc_layout *layout, spill_error *err)
{
    for (s->plan = s->plans; s->plan; s->plan = s->plan->next)
        if (s->plan->layout == layout)
            return SPILL_OK;
    const ipc_schema *schema = &layout->schema;
    layout_plan *plan = SW_NEW(&s->arena, layout_plan, 1, err);
    if (!plan || !(plan->columns = SW_NEW(&s->arena, column_plan, s->request->count, err)) ||
        !(plan->is_wanted = SW_NEW(&s->arena, bool, schema->count, err)))
        return SPILL_NO_MEMORY;
    for (size_t i = 0; i < s->request->count; i++) {
        size_t c = s->request->columns[i], own = 0;
        while (own < schema->count && layout->places[own] != c)
            own++;
        bool has_values = own < schema->count && schema->columns[own].type.id != SW_NULL;
        plan->columns[i].stored = has_values ? own : SW_NO_COLUMN;
        if (!has_values)
            continue;
        plan->is_wanted[own] = true;
        SPILL_TRY(sw_plan_widening(&s->arena, schema->columns[own].type,
                                   s->table->table.columns[c].type, s->table->table.description,
                                   &plan->columns[i].cast, err));
    }
    plan->layout = layout;
    plan->next = s->plans;
    s->plan = s->plans = plan;
    return SPILL_OK;
}

static void close_file(scan *s)
{
    ipc_drop_dictionaries(&s->batch);
    ipc_file_close(s->batch.file);
    s->batch = (ipc_batch){0};
    s->taken = s->file_rows = 0;
}

static spill_status reopen_file(scan *s, size_t index, spill_error *err)
{
    const sw_read_options *options = &s->table->options;
    SPILL_TRY(sw_expect_files(options, index, s->request->skipped_files,
                              options->files->formats[index] != SW_ARROW_STREAM, err));
    SPILL_TRY(ipc_file_open(s->job->budget, options, index, &s->batch.file, err));
    ipc_file *file = s->batch.file;
    ipc_schema found;
    SPILL_TRY(ipc_read_schema(&file->reader, &file->schema.metadata, file->schema.header,
                              &file->message_arena, &found));
    return ipc_schemas_equal(&found, s->batch.schema) ? SPILL_OK
                                                      : sw_fail_changed(file->reader.name, err);
}

static spill_status open_file(scan *s, size_t index, spill_error *err)
{
    ipc_batch *batch = &s->batch;
    SPILL_TRY(find_plan(s, s->table->layout_of_file[index], err));
    *batch = (ipc_batch){.file = s->table->pipe,
                         .schema = &s->plan->layout->schema,
                         .is_wanted = s->plan->is_wanted};
    s->table->pipe = NULL;
    SW_CHECK(err, batch->file || !s->table->table.is_stream);
    if (!batch->file)
        SPILL_TRY(reopen_file(s, index, err));
    batch->file->reader.room = s->job->sizes.reading / 3 * 2; /* The rest is for the codecs. */
    batch->dictionaries =
        SW_NEW(&batch->file->arena, ipc_dictionary, batch->schema->encoding_count, err);
    for (size_t i = 0; batch->dictionaries && i < batch->schema->encoding_count; i++)
        batch->dictionaries[i].arena.budget = s->job->budget;
    return batch->dictionaries ? SPILL_OK : SPILL_NO_MEMORY;
}

/* Moves to a batch that has rows left. No file is open at the end. */
static spill_status find_rows(scan *s, spill_error *err)
{
    const bool *skipped = s->request->skipped_files;
    size_t file_count = s->table->options.files->count;
    while (s->taken == s->batch.rows) {
        SPILL_TRY(spill_context_poll(s->job->spill, err));
        if (!s->batch.file) {
            while (skipped && s->next_file < file_count && skipped[s->next_file])
                s->next_file++;
            if (s->next_file == file_count)
                return SPILL_OK;
            SPILL_TRY(open_file(s, s->next_file++, err));
        }
        s->batch.file->reader.err = err;
        s->taken = 0;
        SPILL_TRY(ipc_next_batch(&s->batch));
        if (!s->batch.columns)
            close_file(s);
    }
    return SPILL_OK;
}

static spill_status copy_slices(const scan *s, ipc_slicer *slicer, morsel *to)
{
    const ipc_schema *schema = s->batch.schema;
    ar_allocator memory = {.budget = s->job->budget, .err = slicer->reader->err};
    for (size_t i = 0; i < s->request->count; i++) {
        size_t c = s->plan->columns[i].stored;
        if (c == SW_NO_COLUMN)
            continue;
        slicer->reader->column = schema->columns[c].name;
        if (!ar_start_nested(memory, &schema->plain[c], &to->slices[i]))
            return SPILL_NO_MEMORY;
        SPILL_TRY(ipc_copy_rows(slicer, &s->batch.columns[c], s->taken, to->rows, &to->slices[i]));
    }
    return SPILL_OK;
}

/* Halves the morsel's rows until they fit. A slice and its vector exist together for a moment, so
 * each gets half of a morsel's bytes. */
static spill_status fill(scan *s, morsel *to, spill_error *err)
{
    size_t half = s->job->sizes.morsel_bytes / 2;
    ipc_slicer slicer = {.reader = &s->batch.file->reader};
    slicer.reader->err = err;
    for (;; s->row_goal = to->rows /= 2) {
        slicer.used = 0;
        slicer.limit = to->rows > 1 ? half : sw_longest_row(s->job->budget);
        spill_status status = copy_slices(s, &slicer, to);
        if (slicer.used <= slicer.limit) {
            to->work.bytes = slicer.used + to->rows * s->row_bytes;
            if (slicer.used < half / 2)
                s->row_goal = spill_min(2 * s->row_goal, s->job->sizes.block_rows);
            return status;
        }
        release_slices(to);
        if (to->rows == 1)
            break;
    }
    spill_error what;
    spill_error_set(&what, "%s: row %llu", to->file, (unsigned long long)to->first_row + 1);
    return sw_fail_long_row(&s->table->options, what.message, slicer.used, err);
}

static void report_progress(const scan *s)
{
    enum { STEPS_PER_FILE = 1000 };
    const ipc_file *file = s->batch.file;
    uint64_t start = file->reader.message_offset, rows = s->batch.rows;
    double done =
        (double)start + (double)(file->position - start) * (double)s->taken / (double)rows;
    sw_phase phase = {.name = "reading", .rows = s->job->counters.rows_in};
    if (!file->is_pipe) {
        phase.done = (s->next_file - 1) * STEPS_PER_FILE +
                     (uint64_t)(done / (double)file->whole.size * STEPS_PER_FILE);
        phase.total = s->table->options.files->count * STEPS_PER_FILE;
    }
    sw_job_set_phase(s->job, phase);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    scan *s = (scan *)source;
    SPILL_TRY(find_rows(s, err));
    if (!s->batch.file)
        return SPILL_OK;
    morsel *next =
        spill_zalloc(s->job->budget, sizeof *next + s->request->count * sizeof *next->slices, err);
    if (!next)
        return SPILL_NO_MEMORY;
    const sw_file_list *files = s->table->options.files;
    max_rows = spill_min(max_rows, s->job->sizes.morsel_bytes / 2 / s->row_bytes + 1);
    *next =
        (morsel){.work = {.produce = produce, .destroy = destroy_morsel},
                 .owner = s,
                 .plan = s->plan,
                 .file = files->count == 1 ? files->description : files->paths[s->next_file - 1],
                 .rows = spill_min(spill_min(max_rows, s->row_goal), s->batch.rows - s->taken),
                 .first_row = s->file_rows};
    SPILL_TRY(sw_work_if_prepared(&next->work, fill(s, next, err), out));
    s->taken += next->rows;
    s->file_rows += next->rows;
    s->job->counters.rows_in += next->rows;
    if (s->request->current_file)
        *s->request->current_file = s->next_file - 1;
    report_progress(s);
    return SPILL_OK;
}

static void destroy_scan(sw_source *source)
{
    scan *s = (scan *)source;
    close_file(s);
    sw_arena_clear(&s->arena);
    spill_free(s);
}

spill_status ipc_scan(sw_table *table, sw_job *job, const sw_scan_request *request, sw_source **out,
                      spill_error *err)
{
    ipc_table *self = (ipc_table *)table;
    size_t row_bytes = 1;
    SPILL_TRY(sw_check_files(self->options.files, request->skipped_files, self->failures, err));
    SPILL_TRY(sw_check_order(table, request, err));
    for (const size_t *c = request->columns; c < request->columns + request->count; c++) {
        if (self->type_sources[*c].conflict)
            return spill_fail(err, SPILL_BAD_DATA, "%s", self->type_sources[*c].conflict);
        row_bytes += spill_kind_width(sw_type_kind(table->columns[*c].type));
    }
    scan *s = spill_alloc(job->budget, sizeof *s, err);
    if (!s)
        return SPILL_NO_MEMORY;
    *s = (scan){.source = {.claim = claim, .destroy = destroy_scan},
                .job = job,
                .table = self,
                .request = request,
                .arena.budget = job->budget,
                .row_bytes = row_bytes,
                .row_goal = job->sizes.block_rows};
    *out = &s->source;
    return SPILL_OK;
}
