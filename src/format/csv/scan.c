/* Reading a CSV input on all cores: the driver splits it, and workers parse the chunks. */
#include "column/print.h"
#include "format/csv/convert.h"
#include "format/csv/table.h"

#include <ctype.h>
#include <pthread.h>

/* A chunk this size and its columns fit in cache together. */
#define CHUNK_BYTES (512 * SPILL_KIB)

typedef struct {
    sw_source source;
    sw_job *job;
    sw_csv_table *table;
    sw_csv_splitter splitter;
    const size_t *columns;
    size_t count;
    atomic_uint_fast64_t rows;
    sw_evidence *survey; /* If set, chunks are only observed. */
    pthread_mutex_t survey_lock;
} scan;

typedef struct {
    sw_work work;
    scan *owner;
    sw_csv_chunk chunk;
} part;

static const char *quote_for(const char *name)
{
    bool plain = !isdigit((unsigned char)*name);
    for (; *name; name++)
        plain &= isalnum((unsigned char)*name) || *name == '_';
    return plain ? "" : "`";
}

static spill_status fail_misfit(sw_csv_table *table, const sw_csv_chunk *chunk, sw_csv_field field,
                                size_t c, spill_error *err)
{
    const sw_column *column = &table->table.columns[c];
    sw_text value = sw_csv_content(chunk->text, field);
    sw_excerpt name = sw_excerpt_of(column->name, strlen(column->name));
    spill_error place;
    spill_error_set(&place, "%s: line %llu, column %zu (%s): '%s'", table->input.name,
                    (unsigned long long)sw_csv_line_at(chunk, field.offset), c + 1, name.text,
                    sw_excerpt_of(value.at, sw_text_length(value)).text);
    if (table->columns[c].declared)
        return spill_fail(
            err, SPILL_BAD_DATA,
            "%s does not fit %s; correct the value, or give the column a wider type in --schema",
            place.message, sw_type_name(column->type).text);
    table->misfit = true;
    sw_evidence wider = table->columns[c].evidence;
    sw_evidence_add(&wider, value);
    const char *quote = quote_for(column->name);
    return spill_fail(err, SPILL_BAD_DATA,
                      "%s is not like the first rows, which made the column %s, and %s; pass "
                      "--schema '%s%s%s %s'",
                      place.message, sw_type_name(column->type).text,
                      table->first_row.seekable ? "rows are already written"
                                                : "a pipe cannot be read again",
                      quote, column->name, quote, sw_type_name(sw_evidence_type(&wider)).text);
}

static spill_status parse_rows(const scan *s, sw_csv_tokenizer *t, spill_block *block,
                               sw_arena *strings, spill_error *err)
{
    const sw_column *columns = s->table->table.columns;
    for (size_t i = 0; i < s->count; i++)
        SPILL_TRY(spill_vector_create(s->job->budget, sw_type_kind(columns[s->columns[i]].type),
                                      t->chunk->lines, true, &block->vectors[i], err));
    for (;; block->rows += t->rows) {
        SPILL_TRY(sw_csv_tokenize(t, err));
        if (!t->rows)
            break;
        for (size_t i = 0; i < s->count; i++) {
            size_t c = s->columns[i], misfit = 0;
            spill_vector rest = spill_vector_view(&block->vectors[i], block->rows);
            spill_status status = sw_csv_convert(
                t, c, columns[c].type, s->table->columns[c].declared, &rest, strings, &misfit, err);
            if (status == SPILL_BAD_DATA)
                return fail_misfit(s->table, t->chunk, t->fields[misfit * t->columns + c], c, err);
            SPILL_TRY(status);
        }
    }
    for (size_t i = 0; i < s->count; i++)
        SPILL_TRY(spill_vector_seal(s->job->budget, &block->vectors[i], block->rows, err));
    return SPILL_OK;
}

static spill_status survey_chunk(scan *s, const sw_csv_chunk *chunk, spill_error *err)
{
    sw_evidence *found = spill_zalloc(s->job->budget, s->count * sizeof *found, err);
    spill_status status =
        found ? sw_csv_observe(s->table, chunk, s->columns, s->count, found, err) : SPILL_NO_MEMORY;
    pthread_mutex_lock(&s->survey_lock);
    for (size_t i = 0; i < s->count && status == SPILL_OK; i++)
        sw_evidence_merge(&s->survey[i], &found[i]);
    pthread_mutex_unlock(&s->survey_lock);
    spill_free(found);
    return status;
}

static spill_status produce(sw_work *work, spill_block **out, spill_error *err)
{
    part *self = (part *)work;
    scan *s = self->owner;
    *out = spill_block_create(s->job->budget, 0, s->count, err);
    if (!*out)
        return SPILL_NO_MEMORY;
    if (s->survey)
        return survey_chunk(s, &self->chunk, err);
    sw_arena strings = {.budget = s->job->budget};
    sw_csv_tokenizer t;
    spill_status status = sw_csv_tokenizer_open(&t, &s->table->first_row, &self->chunk,
                                                s->table->table.column_count, err);
    if (status == SPILL_OK)
        status = parse_rows(s, &t, *out, &strings, err);
    s->rows += (*out)->rows;
    spill_free(t.fields);
    sw_arena_clear(&strings);
    return status;
}

static void destroy_part(sw_work *work)
{
    spill_buffer_release(((part *)work)->chunk.buffer);
    spill_free(work);
}

/* A pipe's column that began empty was taken for text. Its first values must bear that out. */
static spill_status confirm_text(scan *s, const sw_csv_chunk *chunk, size_t c, spill_error *err)
{
    sw_csv_column *column = &s->table->columns[c];
    sw_evidence found = {0};
    SPILL_TRY(sw_csv_observe(s->table, chunk, &c, 1, &found, err));
    column->settled = sw_evidence_is_text(&found);
    if (column->settled || !sw_evidence_decides(&found))
        return SPILL_OK;
    sw_csv_tokenizer t;
    spill_status status =
        sw_csv_tokenizer_open(&t, &s->splitter, chunk, s->table->table.column_count, err);
    while (status == SPILL_OK && (status = sw_csv_tokenize(&t, err)) == SPILL_OK && t.rows)
        for (size_t row = 0; row < t.rows && status == SPILL_OK; row++)
            if (!sw_is_null_marker(sw_csv_content(chunk->text, t.fields[row * t.columns + c])))
                status = fail_misfit(s->table, chunk, t.fields[row * t.columns + c], c, err);
    spill_free(t.fields);
    return status;
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    scan *s = (scan *)source;
    const sw_sizes *sizes = &s->job->sizes;
    size_t lines = spill_min(spill_min(max_rows, sizes->block_rows),
                             sizes->piece_bytes / (12 * s->count + 1) + 1);
    sw_csv_chunk chunk;
    SPILL_TRY(
        sw_csv_split(&s->splitter, spill_min(sizes->piece_bytes, CHUNK_BYTES), lines, &chunk, err));
    if (!chunk.buffer)
        return SPILL_OK;
    spill_status status = SPILL_OK;
    for (size_t i = 0; i < s->count && status == SPILL_OK && !s->splitter.seekable; i++) {
        const sw_csv_column *column = &s->table->columns[s->columns[i]];
        if (!column->settled && !sw_evidence_decides(&column->evidence))
            status = confirm_text(s, &chunk, s->columns[i], err);
    }
    part *next = status == SPILL_OK ? spill_alloc(s->job->budget, sizeof *next, err) : NULL;
    if (!next) {
        spill_buffer_release(chunk.buffer);
        return status == SPILL_OK ? SPILL_NO_MEMORY : status;
    }
    *next = (part){{produce, destroy_part, chunk.size}, s, chunk};
    *out = &next->work;
    s->job->phase = (sw_phase){s->survey ? "finding types" : "reading", s->splitter.line - 1,
                               s->splitter.offset, s->splitter.size};
    return SPILL_OK;
}

static void destroy_scan(sw_source *source)
{
    scan *s = (scan *)source;
    s->job->counters.rows_in = s->rows;
    pthread_mutex_destroy(&s->survey_lock);
    spill_buffer_release(s->splitter.buffer);
    spill_free(s);
}

spill_status sw_csv_scan(sw_table *table, sw_job *job, const size_t *columns, size_t count,
                         sw_source **out, spill_error *err)
{
    sw_csv_table *self = (sw_csv_table *)table;
    scan *s = spill_alloc(job->budget, sizeof *s, err);
    if (!s)
        return SPILL_NO_MEMORY;
    *s = (scan){{claim, destroy_scan}, job, self, sw_csv_splitter_fork(&self->first_row), columns,
                .count = count};
    pthread_mutex_init(&s->survey_lock, NULL);
    *out = &s->source;
    return SPILL_OK;
}

spill_status sw_csv_survey(sw_csv_table *table, sw_job *job, const size_t *columns, size_t count,
                           sw_evidence *evidence, spill_error *err)
{
    sw_source *source;
    sw_stream *stream;
    SPILL_TRY(sw_csv_scan(&table->table, job, columns, count, &source, err));
    ((scan *)source)->survey = evidence;
    SPILL_TRY(sw_stream_create(job, source, &stream, err));
    spill_block *none; /* Its blocks have no rows, so one call runs it to the end. */
    spill_status status = sw_stream_next(stream, &none, err);
    sw_stream_destroy(stream);
    return status;
}
