/* The header, and the columns' types: guessed from a sample, and revised if that proves wrong. */
#include "format/csv/table.h"

#include "column/print.h"
#include "format/csv/csv.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

/* Fixed, so that types never depend on the memory cap. */
#define SAMPLE_BYTES SPILL_MIB

const sw_format sw_csv_format = {".csv", sw_csv_open, sw_csv_encoder};

spill_status sw_csv_observe(const sw_csv_table *table, const sw_csv_chunk *chunk,
                            const size_t *columns, size_t count, sw_evidence *evidence,
                            spill_error *err)
{
    sw_csv_tokenizer t;
    spill_status status =
        sw_csv_tokenizer_open(&t, &table->first_row, chunk, table->table.column_count, err);
    while (status == SPILL_OK && (status = sw_csv_tokenize(&t, err)) == SPILL_OK && t.rows) {
        for (size_t i = 0; i < count; i++) {
            if (table->columns[columns[i]].settled)
                continue;
            for (size_t row = 0; row < t.rows; row++) {
                sw_csv_field field = t.fields[row * t.columns + columns[i]];
                if (field.length)
                    sw_evidence_add(&evidence[i], sw_csv_content(chunk->text, field));
            }
        }
    }
    spill_free(t.fields);
    return status;
}

static spill_status name_columns(sw_arena *arena, sw_csv_table *self,
                                 const sw_csv_tokenizer *header, spill_error *err)
{
    for (size_t c = 0; c < header->columns; c++) {
        sw_text content = sw_csv_content(header->chunk->text, header->fields[c]);
        size_t length = sw_text_length(content), room = length + sizeof "_c18446744073709551615";
        char *name = SW_NEW(arena, char, room, err);
        if (!name)
            return SPILL_NO_MEMORY;
        if (!length)
            snprintf(name, room, "_c%zu", c);
        else if (length < header->fields[c].length)
            sw_csv_unescape(content, name);
        else
            memcpy(name, content.at, length);
        self->table.columns[c].name = name;
    }
    return SPILL_OK;
}

static spill_status make_columns(sw_arena *arena, sw_csv_table *self, size_t count,
                                 spill_error *err)
{
    self->table.column_count = count;
    self->table.columns = SW_NEW(arena, sw_column, count, err);
    self->columns = SW_NEW(arena, sw_csv_column, count, err);
    return self->table.columns && self->columns ? SPILL_OK : SPILL_NO_MEMORY;
}

/* Read with commas, such a file would quietly become one column of text. */
static spill_status check_delimiter(const sw_csv_table *self, const sw_csv_chunk *header,
                                    spill_error *err)
{
    static const char others[] = ";\t|\x01";
    static const char *const names[] = {"semicolons", "tabs", "pipes", "\\x01"};
    if (memchr(header->text, '\0', header->size))
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s: line %llu holds zero bytes, so it is not CSV in UTF-8; if it is "
                          "UTF-16, convert it with iconv",
                          self->input.name, (unsigned long long)header->first_line);
    for (size_t i = 0; self->table.column_count == 1 && others[i]; i++)
        if (sw_csv_count_fields(header, 0, others[i]) > 1)
            return spill_fail(err, SPILL_BAD_DATA,
                              "%s: line %llu separates its fields with %s; convert the file to "
                              "commas, or quote the header if it is one name",
                              self->input.name, (unsigned long long)header->first_line, names[i]);
    return SPILL_OK;
}

static spill_status parse_header(sw_arena *arena, sw_csv_table *self, const sw_csv_chunk *header,
                                 spill_error *err)
{
    SPILL_TRY(
        make_columns(arena, self, sw_csv_count_fields(header, 0, self->first_row.delimiter), err));
    SPILL_TRY(check_delimiter(self, header, err));
    sw_csv_tokenizer t;
    spill_status status =
        sw_csv_tokenizer_open(&t, &self->first_row, header, self->table.column_count, err);
    if (status == SPILL_OK)
        status = sw_csv_tokenize(&t, err);
    if (status == SPILL_OK)
        status = name_columns(arena, self, &t, err);
    spill_free(t.fields);
    return status;
}

static spill_status read_header(sw_arena *arena, sw_csv_table *self, spill_error *err)
{
    for (;;) {
        sw_csv_chunk line;
        SPILL_TRY(sw_csv_split(&self->first_row, 1, 1, &line, err));
        if (!line.buffer)
            break;
        bool empty = line.text[line.text[0] == '\r'] == '\n';
        spill_status status = empty ? SPILL_OK : parse_header(arena, self, &line, err);
        spill_buffer_release(line.buffer);
        if (!empty)
            return status;
    }
    if (!self->input.declared_count)
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s is empty, so its columns are unknown; give it a header line, or name "
                          "them with --schema",
                          self->input.name);
    SPILL_TRY(make_columns(arena, self, self->input.declared_count, err));
    memcpy(self->table.columns, self->input.declared,
           self->input.declared_count * sizeof(sw_column));
    return SPILL_OK;
}

/* The exact spelling wins over another letter case. */
static spill_status declare(sw_csv_table *self, const sw_column *declared, spill_error *err)
{
    bool found = false;
    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (size_t c = 0; c < self->table.column_count; c++) {
            if ((exact ? strcmp : strcasecmp)(self->table.columns[c].name, declared->name) != 0)
                continue;
            self->table.columns[c].type = declared->type;
            self->columns[c].declared = self->columns[c].settled = found = true;
        }
    }
    if (found)
        return SPILL_OK;
    return spill_fail(
        err, SPILL_BAD_CALL,
        "--schema names the column %s, which the header of %s lacks; correct or remove it",
        sw_excerpt_of(declared->name, strlen(declared->name)).text, self->input.name);
}

static void adopt(sw_csv_table *self, size_t c, const sw_evidence *evidence, bool complete)
{
    sw_csv_column *column = &self->columns[c];
    if (column->settled)
        return;
    column->evidence = *evidence;
    column->settled = complete || sw_evidence_is_text(evidence);
    sw_type type = sw_evidence_type(evidence);
    /* A pipe cannot be read twice, so an empty column is taken for text until it proves otherwise.
     */
    if (!column->settled && !sw_evidence_decides(evidence))
        type = sw_type_of(self->first_row.seekable ? SW_NULL : SW_VARCHAR);
    self->table.columns[c].type = type;
}

static spill_status sample(sw_arena *arena, sw_csv_table *self, spill_error *err)
{
    size_t count = self->table.column_count;
    size_t *all = SW_NEW(arena, size_t, count, err);
    sw_evidence *evidence = SW_NEW(arena, sw_evidence, count, err);
    if (!all || !evidence)
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < count; c++)
        all[c] = c;
    sw_csv_splitter *splitter = &self->first_row;
    sw_csv_chunk chunk;
    SPILL_TRY(sw_csv_split(splitter, SAMPLE_BYTES, SIZE_MAX, &chunk, err));
    bool complete = splitter->ended && splitter->start == splitter->end;
    splitter->start -= chunk.size; /* The sample is still in the buffer, and is read again. */
    splitter->line -= chunk.lines;
    spill_status status =
        chunk.buffer ? sw_csv_observe(self, &chunk, all, count, evidence, err) : SPILL_OK;
    spill_buffer_release(chunk.buffer);
    for (size_t c = 0; c < count; c++)
        adopt(self, c, &evidence[c], complete);
    return status;
}

static spill_status revise(sw_table *table, sw_job *job, const size_t *columns, size_t count,
                           bool *revised, spill_error *err)
{
    sw_csv_table *self = (sw_csv_table *)table;
    bool misfit = atomic_exchange(&self->misfit, false);
    *revised = false;
    for (size_t i = 0; i < count && self->first_row.seekable; i++) {
        const sw_csv_column *column = &self->columns[columns[i]];
        *revised |= !column->settled && (misfit || !sw_evidence_decides(&column->evidence));
    }
    if (!*revised)
        return SPILL_OK;
    sw_evidence *evidence = spill_zalloc(job->budget, count * sizeof *evidence, err);
    spill_status status =
        evidence ? sw_csv_survey(self, job, columns, count, evidence, err) : SPILL_NO_MEMORY;
    for (size_t i = 0; i < count && status == SPILL_OK; i++)
        adopt(self, columns[i], &evidence[i], true);
    spill_free(evidence);
    return status;
}

static const char *order_caution(const sw_table *table, size_t column)
{
    if (!sw_evidence_suggests_dates(&((const sw_csv_table *)table)->columns[column].evidence))
        return NULL;
    return "holds dates that are not written YYYY-MM-DD, so it is ordered as text; rewrite them in "
           "that form, or declare it VARCHAR in --schema";
}

static void destroy(sw_table *table)
{
    sw_csv_table *self = (sw_csv_table *)table;
    spill_buffer_release(self->first_row.buffer);
    close(self->input.descriptor);
}

static spill_status describe(sw_arena *arena, sw_csv_table *self, spill_error *err)
{
    SPILL_TRY(sw_csv_splitter_open(&self->first_row, arena->budget, &self->input,
                                   SAMPLE_BYTES + SAMPLE_BYTES / 32, err));
    SPILL_TRY(read_header(arena, self, err));
    for (size_t i = 0; i < self->input.declared_count; i++)
        SPILL_TRY(declare(self, &self->input.declared[i], err));
    return sample(arena, self, err);
}

spill_status sw_csv_open(sw_arena *arena, const sw_read_options *options, sw_table **out,
                         spill_error *err)
{
    *out = NULL;
    sw_csv_table *self = SW_NEW(arena, sw_csv_table, 1, err);
    if (!self) {
        close(options->descriptor);
        return SPILL_NO_MEMORY;
    }
    self->table = (sw_table){.description = options->name,
                             .scan = sw_csv_scan,
                             .revise = revise,
                             .order_caution = order_caution,
                             .destroy = destroy};
    self->input = *options;
    spill_status status = describe(arena, self, err);
    if (status == SPILL_OK)
        *out = &self->table;
    else
        destroy(&self->table);
    return status;
}
