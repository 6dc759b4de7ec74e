/* Reading text on all cores: the driver splits file after file, and workers read ahead and parse
 * the chunks. The next few gzip files are begun early, so that several inflate at once. */
#include "format/text/table.h"

#include <pthread.h>

/* A chunk this size and its columns fit in cache together. */
#define CHUNK_BYTES (512 * SPILL_KIB)

enum { MOST_EARLY_FILES = 7 };

typedef struct open_file {
    struct open_file *next;
    size_t index;
    sw_text_reader reader;
} open_file;

typedef struct {
    sw_source source;
    sw_job *job;
    sw_text_table *table;
    const sw_scan_request *request;
    const char *phase;
    size_t most_early_files;
    open_file *files; /* The current one, and those begun early. */
    size_t open_count, next_file;
    uint64_t lines_passed, bytes_passed, total_bytes; /* The first two are of earlier files. */
    atomic_uint_fast64_t rows;
    sw_type_statistics *inferred; /* Set in an inference pass, which produces no rows. */

    /* One for each requested column, if the order of any that is text matters. The sample may have
     * been unlike the rest, so those columns are checked again once every row has been seen. */
    sw_shape_counts *shapes;
    atomic_size_t unfinished; /* Parts that were claimed, and one more until the last has been. */

    pthread_mutex_t lock; /* For `inferred` and `shapes`. */
} scan;

typedef struct {
    sw_work work;
    scan *owner;
    spill_buffer *layout;
    sw_chunk chunk;
    sw_text_morsel morsel;
} part;

static spill_status infer_morsel(scan *s, const sw_text_morsel *morsel, spill_error *err)
{
    sw_type_statistics *found = spill_zalloc(s->job->budget, morsel->count * sizeof *found, err);
    spill_status status = found ? sw_text_observe(morsel, found, NULL, err) : SPILL_NO_MEMORY;
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; i < morsel->count && status == SPILL_OK; i++)
        sw_type_statistics_merge(&s->inferred[i], &found[i]);
    pthread_mutex_unlock(&s->lock);
    spill_free(found);
    return status;
}

static void count_shapes(scan *s, const spill_block *block)
{
    for (size_t i = 0; i < block->columns; i++) {
        if (!sw_text_is_ordered(s->table, s->request, s->request->columns[i]))
            continue;
        SW_ASSERT(s->shapes && block->vectors[i].kind == SPILL_STRING);
        sw_shape_counts found = {0};
        for (size_t row = 0; row < block->rows; row++)
            if (!spill_is_null(&block->vectors[i], row))
                sw_count_shape(&found, sw_text_of(&block->vectors[i].strings[row]));
        pthread_mutex_lock(&s->lock);
        sw_merge_shape_counts(&s->shapes[i], &found);
        pthread_mutex_unlock(&s->lock);
    }
}

/* The thread that finishes last checks the order, so the stream cannot end without it. */
static spill_status finish_counting(scan *s, spill_error *err)
{
    if (!s->shapes || --s->unfinished)
        return SPILL_OK;
    for (size_t i = 0; i < s->request->count; i++)
        if (sw_text_is_ordered(s->table, s->request, s->request->columns[i]))
            SPILL_TRY(sw_text_check_order(s->table, s->request, s->request->columns[i],
                                          &s->shapes[i], err));
    return SPILL_OK;
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    part *self = (part *)work;
    scan *s = self->owner;
    *out = spill_block_create(s->job->budget, 0, self->morsel.count, err);
    if (!*out)
        return SPILL_NO_MEMORY;
    if (s->inferred)
        return infer_morsel(s, &self->morsel, err);
    SPILL_TRY(sw_text_parse(&self->morsel, *out, err));
    s->rows += (*out)->rows;
    count_shapes(s, *out);
    return finish_counting(s, err);
}

static void destroy_part(sw_work *work)
{
    part *self = (part *)work;
    if (self->morsel.rejects)
        self->morsel.rejects->is_done = true;
    spill_buffer_release(self->chunk.buffer);
    spill_buffer_release(self->layout);
    spill_free(work);
}

/* A pipe's column that began empty was taken for text. Its first values must be text. */
static spill_status confirm_text(sw_text_morsel morsel, size_t c, spill_error *err)
{
    sw_text_column *column = &morsel.table->columns[c];
    if (column->type_is_final || column->conversion.is_declared ||
        sw_type_statistics_has_values(&column->statistics))
        return SPILL_OK;
    sw_type_statistics found = {0};
    morsel = (sw_text_morsel){.table = morsel.table,
                              .layout = morsel.layout,
                              .chunk = morsel.chunk,
                              .columns = &c,
                              .count = 1};
    SPILL_TRY(sw_text_observe(&morsel, &found, NULL, err));
    if (!sw_type_statistics_has_values(&found))
        return SPILL_OK;
    column->type_is_final = sw_reading_type(&found.readings[0]).id == SW_VARCHAR &&
                            sw_reading_type(&found.readings[1]).id == SW_VARCHAR;
    return column->type_is_final ? SPILL_OK : sw_text_fail_first_value(&morsel, err);
}

static spill_status open_next_file(scan *s, size_t first_bytes, size_t bytes, spill_error *err)
{
    open_file *file = spill_zalloc(s->job->budget, sizeof *file, err), **link = &s->files;
    if (!file)
        return SPILL_NO_MEMORY;
    spill_status status = sw_text_reader_open(s->table, s->next_file, &file->reader, err);
    if (status != SPILL_OK) {
        sw_text_reader_close(&file->reader);
        spill_free(file);
        return status;
    }
    sw_splitter_read_ahead(&file->reader.splitter, s->job->spill->pool, first_bytes, bytes);
    file->index = s->next_file++;
    while (*link)
        link = &(*link)->next;
    *link = file;
    s->open_count++;
    return SPILL_OK;
}

/* A zstd file is not begun early, since its window may take much of the cap. One that fails to open
 * early is tried again in its turn. */
static spill_status open_files(scan *s, size_t bytes, spill_error *err)
{
    const sw_file_list *files = s->table->options.files;
    while (s->open_count <= s->most_early_files && s->next_file < files->count) {
        const char *ending = strrchr(files->paths[s->next_file], '.');
        if (s->request->skipped_files[s->next_file])
            s->next_file++;
        else if (!s->open_count)
            SPILL_TRY(open_next_file(s, bytes, bytes, err));
        else if (!ending || strcmp(ending, ".gz") != 0)
            break;
        else if (open_next_file(s, s->job->sizes.reading / (s->most_early_files + 2), bytes,
                                &(spill_error){0}) != SPILL_OK)
            s->most_early_files = 0;
    }
    return SPILL_OK;
}

static void close_first_file(scan *s)
{
    open_file *file = s->files;
    s->files = file->next;
    s->open_count--;
    sw_text_reader_close(&file->reader);
    spill_free(file);
}

/* The chunk has no buffer at the end of the last file. */
static spill_status next_chunk(scan *s, size_t bytes, size_t lines, sw_chunk *out, spill_error *err)
{
    for (*out = (sw_chunk){0};; close_first_file(s)) {
        SPILL_TRY(open_files(s, bytes, err));
        open_file *file = s->files;
        if (!file)
            return SPILL_OK;

        sw_splitter *splitter = &file->reader.splitter;
        SPILL_TRY(sw_split(splitter, bytes, lines, out, err));
        if (out->buffer) {
            *s->request->current_file = file->index;
            sw_job_set_phase(s->job, (sw_phase){.name = s->phase,
                                                .rows = s->lines_passed + splitter->line - 1,
                                                .done = s->bytes_passed + splitter->file_offset,
                                                .total = s->total_bytes});
            return SPILL_OK;
        }
        s->lines_passed += splitter->line - 1;
        s->bytes_passed += splitter->source.file.size;
    }
}

static spill_status prepare_part(scan *s, part *next, spill_error *err)
{
    const sw_scan_request *request = s->request;
    sw_text_table *table = s->table;
    next->morsel = (sw_text_morsel){.table = table,
                                    .layout = sw_layout_in(next->layout),
                                    .chunk = &next->chunk,
                                    .columns = request->columns,
                                    .count = request->count,
                                    .wants_every_column = request->wants_every_column,
                                    .uses = request->uses};
    for (size_t i = 0; i < request->count && table->is_pipe; i++)
        SPILL_TRY(confirm_text(next->morsel, request->columns[i], err));
    return table->options.rejects && !s->inferred
               ? sw_rejects_add_list(table->options.rejects, &next->morsel.rejects, err)
               : SPILL_OK;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    scan *s = (scan *)source;
    const sw_sizes *sizes = &s->job->sizes;
    enum { VALUE_BYTES = 12 }; /* On average: a number takes 8 in a vector, and a string 16. */
    size_t lines = spill_min(spill_min(max_rows, sizes->block_rows),
                             sizes->morsel_bytes / (VALUE_BYTES * s->request->count + 1) + 1);
    sw_chunk chunk;
    SPILL_TRY(next_chunk(s, spill_min(sizes->morsel_bytes, CHUNK_BYTES), lines, &chunk, err));
    if (!chunk.buffer)
        return finish_counting(s, err);
    SW_ASSERT(chunk.size && chunk.text[chunk.size - 1] == '\n');
    s->unfinished++;
    part *next = spill_alloc(s->job->budget, sizeof *next, err);
    if (!next) {
        spill_buffer_release(chunk.buffer);
        return SPILL_NO_MEMORY;
    }
    *next = (part){.work = {.produce = produce, .destroy = destroy_part, .bytes = chunk.size},
                   .owner = s,
                   .layout = spill_buffer_retain(s->files->reader.layout),
                   .chunk = chunk};
    spill_status status = prepare_part(s, next, err);
    if (status == SPILL_OK)
        *out = &next->work;
    else
        destroy_part(&next->work);
    return status;
}

static void destroy_scan(sw_source *source)
{
    scan *s = (scan *)source;
    s->job->counters.rows_in += s->rows;
    pthread_mutex_destroy(&s->lock);
    while (s->files)
        close_first_file(s);
    spill_free(s->shapes);
    spill_free(s);
}

static spill_status open_scan(sw_text_table *table, sw_job *job, const sw_scan_request *request,
                              const char *phase, scan **out, spill_error *err)
{
    const sw_file_list *files = table->options.files;
    SPILL_TRY(sw_check_files(files, request->skipped_files, table->failures, err));
    scan *s = *out = spill_alloc(job->budget, sizeof *s, err);
    if (!s)
        return SPILL_NO_MEMORY;
    *s = (scan){.source = {.claim = claim, .destroy = destroy_scan},
                .job = job,
                .table = table,
                .request = request,
                .phase = phase,
                .most_early_files = spill_min(spill_min(job->sizes.threads - 1, MOST_EARLY_FILES),
                                              job->sizes.reading / (4 * CHUNK_BYTES)),
                .unfinished = 1};
    for (size_t i = 0; i < files->count; i++)
        s->total_bytes += request->skipped_files[i] ? 0 : table->file_sizes[i];
    pthread_mutex_init(&s->lock, NULL);
    return SPILL_OK;
}

spill_status sw_text_scan(sw_table *table, sw_job *job, const sw_scan_request *request,
                          sw_source **out, spill_error *err)
{
    scan *s;
    SPILL_TRY(open_scan((sw_text_table *)table, job, request, "reading", &s, err));
    bool orders_text = false;
    for (size_t i = 0; i < request->count; i++)
        orders_text |= sw_text_is_ordered(s->table, request, request->columns[i]);
    if (orders_text)
        s->shapes = spill_zalloc(job->budget, request->count * sizeof *s->shapes, err);
    return sw_source_if_opened(&s->source, orders_text && !s->shapes ? SPILL_NO_MEMORY : SPILL_OK,
                               out);
}

static spill_status run_inference_pass(sw_text_table *table, sw_job *job,
                                       const sw_scan_request *request,
                                       sw_type_statistics *statistics, spill_error *err)
{
    scan *s;
    sw_stream *stream;
    SPILL_TRY(open_scan(table, job, request, "finding types", &s, err));
    s->inferred = statistics;
    SPILL_TRY(sw_stream_create(job, &s->source, &stream, err));
    spill_block *none; /* Its blocks have no rows, so one call runs it to the end. */
    spill_status status = sw_stream_next(stream, &none, err);
    sw_stream_destroy(stream);
    return status;
}

spill_status sw_text_infer_types(sw_text_table *table, sw_job *job, const sw_scan_request *request,
                                 spill_error *err)
{
    sw_type_statistics *statistics =
        spill_zalloc(job->budget, request->count * sizeof *statistics, err);
    spill_status status =
        statistics ? run_inference_pass(table, job, request, statistics, err) : SPILL_NO_MEMORY;
    for (size_t i = 0; i < request->count && status == SPILL_OK; i++)
        sw_type_statistics_merge(&table->columns[request->columns[i]].statistics, &statistics[i]);
    spill_free(statistics);
    return status;
}

/* On the driver alone, since it changes the columns. */
spill_status sw_text_find_keys(sw_text_table *table, sw_job *job, const sw_scan_request *request,
                               spill_error *err)
{
    scan *s;
    SPILL_TRY(open_scan(table, job, request, "finding columns", &s, err));
    s->most_early_files = 0; /* A file's layout depends on the columns that those before it add. */
    spill_status status = SPILL_OK;
    for (bool more = true; more && status == SPILL_OK;) {
        sw_chunk chunk;
        status = next_chunk(s, CHUNK_BYTES, SIZE_MAX, &chunk, err);
        more = chunk.buffer;
        if (more && s->files->reader.splitter.syntax.format == SW_JSONL)
            status = sw_text_add_keys(table, sw_layout_in(s->files->reader.layout), &chunk, err);
        spill_buffer_release(chunk.buffer);
        if (status == SPILL_OK)
            status = spill_context_poll(job->spill, err);
    }
    destroy_scan(&s->source);
    return status;
}
