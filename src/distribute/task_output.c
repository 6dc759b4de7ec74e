#include "distribute/task_output.h"

#include "distribute/labels.h"

/* Of a piece's rows, before they are encoded. */
#define PIECE_BYTES (512 * SPILL_KIB)

enum { HASHES_AT_ONCE = 512 };

const sw_result sw_task_output_columns = {
    .columns = (sw_column[]){{"label", {.id = SW_INT}}, {"bytes", {.id = SW_BINARY}}}, .count = 2};

typedef struct {
    sw_source source;
    sw_job *job;
    const sw_task_output_spec *spec;
    sw_stream *input; /* NULL once it has ended. */
    spill_codec *codec;
    spill_block *block; /* Its rows from `from` on are yet to be given. */
    size_t from;
    sw_digest digest;
    sw_sample sample;
    sw_edge_spec edge_spec;
    sw_edge edges[SW_SIDES];
} output;

/* Releases the packer's bytes. */
static spill_status give(output *self, int64_t label, sw_packer *p, spill_status status,
                         sw_work **out)
{
    spill_budget *budget = self->job->budget;
    spill_block *row = NULL;
    if (status == SPILL_OK && p->bytes.size > SPILL_MAX_STRING)
        status = spill_fail(p->err, SPILL_BAD_DATA, "a row of about 2 GiB cannot go to a task");
    if (status == SPILL_OK && !(row = spill_block_create(budget, 1, 2, p->err)))
        status = SPILL_NO_MEMORY;
    for (size_t c = 0; status == SPILL_OK && c < row->columns; c++)
        status = spill_vector_create(budget, c ? SPILL_STRING : SPILL_INT64, 1, false,
                                     &row->vectors[c], p->err);
    if (status == SPILL_OK) {
        *row->vectors[0].ints = label;
        *row->vectors[1].strings = (spill_string){.length = (uint32_t)p->bytes.size};
        sw_point_into_packer(&row->vectors[1], 1, p);
    }
    spill_buffer_release(p->bytes.buffer);
    return sw_work_if_filled(budget, row, status, out, p->err);
}

static uint64_t sum_of_hashes(spill_segment rows)
{
    uint64_t sum = 0;
    for (size_t done = 0; done < rows.rows; done += HASHES_AT_ONCE) {
        uint64_t hashes[HASHES_AT_ONCE] = {0};
        size_t count = spill_min(rows.rows - done, HASHES_AT_ONCE);
        for (size_t c = 0; c < rows.block->columns; c++) {
            spill_vector values = spill_vector_view(&rows.block->vectors[c], rows.from + done);
            sw_mix_column(&values, count, hashes);
        }
        for (size_t i = 0; i < count; i++)
            sum += hashes[i];
    }
    return sum;
}

static spill_status give_piece(output *self, sw_work **out, spill_error *err)
{
    spill_block *block = self->block;
    sw_sort_key label_key = {.column = block->columns - 1};
    int64_t label = block->vectors[label_key.column].ints[self->from];
    size_t most = spill_block_rows_for(block, self->from, PIECE_BYTES, &(size_t){0});
    size_t end = sw_end_of_run(&label_key, 1, block->vectors, self->from, self->from + most);
    spill_block *unlabelled = spill_block_extend(self->job->budget, block, 0, err);
    if (!unlabelled)
        return SPILL_NO_MEMORY;
    spill_vector_release(&unlabelled->vectors[--unlabelled->columns]);

    spill_record_source record = {.rows = {unlabelled, self->from, end - self->from}};
    record.position = sum_of_hashes(record.rows);
    sw_add_digest(&self->digest, (sw_digest){record.rows.rows, record.position});
    sw_packer p = sw_packer_of(self->job->budget, err);
    spill_status status = spill_bytes_append(&p.bytes, &label, sizeof label, err);
    if (status == SPILL_OK)
        status = spill_encode(self->codec, &record, &p.bytes, &(uint64_t){0}, err);
    spill_block_release(unlabelled);
    self->from = end;
    return give(self, label, &p, status, out);
}

static spill_status give_report(output *self, sw_work **out, spill_error *err)
{
    const sw_task_output_spec *spec = self->spec;
    sw_message_header header = spec->instructions;
    header.is_report = true;
    header.digest = spec->edges ? *spec->rows_read : self->digest;
    sw_packer p = sw_packer_of(self->job->budget, err);
    sw_begin_message(&p, &header);
    for (size_t side = 0; spec->edges && side < SW_SIDES; side++)
        sw_put_edge(&p, self->codec, &self->edges[side]);
    if (spec->sampled)
        sw_put_sample(&p, &self->sample);
    return give(self, SW_REPORT_LABEL, &p, sw_seal_message(&p, spec->seed), out);
}

static spill_status take_block(output *self, spill_error *err)
{
    spill_block_release(self->block);
    self->block = NULL;
    SPILL_TRY(sw_stream_next(self->input, &self->block, err));
    if (!self->block) {
        sw_stream_destroy(self->input);
        self->input = NULL;
        return SPILL_OK;
    }
    self->from = self->spec->edges ? self->block->rows : 0;
    for (size_t side = 0; self->spec->edges && side < SW_SIDES; side++)
        SPILL_TRY((self->edge_spec.needs_order ? sw_edge_add : sw_edge_add_unsorted)(
            &self->edges[side], self->block, err));
    self->sample.entries.err = err;
    if (self->spec->sampled)
        sw_sample_rows(&self->sample, self->spec->sampled, self->block);
    return self->sample.entries.has_failed ? SPILL_NO_MEMORY : SPILL_OK;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    (void)max_rows;
    output *self = (output *)source;
    if (!self->input)
        return SPILL_OK;
    while (self->input && (!self->block || self->from == self->block->rows))
        SPILL_TRY(take_block(self, err));
    if (self->input)
        return give_piece(self, out, err);
    return self->spec->edges || self->spec->sampled ? give_report(self, out, err) : SPILL_OK;
}

static void destroy(sw_source *source)
{
    output *self = (output *)source;
    for (size_t side = 0; side < SW_SIDES; side++)
        sw_edge_clear(&self->edges[side]);
    spill_buffer_release(self->sample.entries.bytes.buffer);
    spill_block_release(self->block);
    spill_codec_destroy(self->codec);
    sw_stream_destroy(self->input);
    spill_free(self);
}

spill_status sw_task_output_open(sw_job *job, sw_stream *rows, const sw_task_output_spec *spec,
                                 sw_stream **out, spill_error *err)
{
    output *self = spill_alloc(job->budget, sizeof *self, err);
    if (!self) {
        sw_stream_destroy(rows);
        return SPILL_NO_MEMORY;
    }
    *self = (output){
        .source = {claim, destroy},
        .job = job,
        .spec = spec,
        .input = rows,
        .sample = {sw_packer_of(job->budget, err), spec->instructions.sample_rows,
                   .most_bytes = SW_SAMPLE_BYTES / 2}, /* Its buffer grows by doubling. */
        .edges = {{&self->edge_spec, .side = SW_BEFORE}, {&self->edge_spec, .side = SW_AFTER}}};
    if (spec->edges) {
        self->edge_spec = *spec->edges;
        self->edge_spec.most_bytes =
            spill_min(spec->edges->most_bytes, job->sizes.writing / SW_EDGES_HELD);
    }
    sw_source *source;
    SPILL_TRY(sw_source_if_opened(&self->source, spill_codec_create(job->budget, &self->codec, err),
                                  &source));
    return sw_stream_create(job, source, out, err);
}
