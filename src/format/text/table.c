/* The table has every column of every file, in the order in which they first appear. Their types
 * are guessed from a sample, and revised if that proves wrong. */
#include "format/text/table.h"

#include <strings.h>

/* Fixed, so that types never depend on the memory cap. */
#define SAMPLE_BYTES SPILL_MIB

/* Beyond that, of each file of JSON Lines, which has no header to name its columns. */
#define KEY_SAMPLE_BYTES (4 * SPILL_KIB)

/* zstd's usual windows, and more. */
#define INFLATER_BYTES (4 * SPILL_MIB)
#define EARLY_FILE_BYTES (16 * SPILL_MIB) /* Of text, inflated before its turn: see scan.c. */

spill_status sw_text_add_column(sw_text_table *self, sw_text name, spill_error *err)
{
    size_t count = self->table.column_count;
    const char *copy = sw_arena_text(self->arena, name.at, sw_text_length(name), err);
    sw_text_column *state = copy ? SW_PUSH(self->arena, self->columns, count, err) : NULL;
    sw_column *column =
        state ? SW_PUSH(self->arena, self->table.columns, self->table.column_count, err) : NULL;
    if (!column)
        return SPILL_NO_MEMORY;
    *state = (sw_text_column){0};
    *column = (sw_column){.name = copy};
    return SPILL_OK;
}

static spill_status add_names(sw_text_table *self, const sw_dialect *dialect, const char *file,
                              sw_arena *temporary, spill_error *err)
{
    size_t *places = SW_NEW(temporary, size_t, dialect->count, err), shared = 0;
    if (!places)
        return SPILL_NO_MEMORY;
    SPILL_TRY(sw_match_columns(temporary->budget, &self->table, dialect->columns, dialect->count,
                               places, err));
    for (size_t i = 0; i < dialect->count; i++)
        shared += places[i] != SW_NO_COLUMN;
    bool adds = self->table.column_count && shared < dialect->count;
    const sw_text_options *text = &self->options.text;
    bool may_be_row = dialect->may_lack_header && !dialect->header.is_certain && !text->has_header;
    if (adds && dialect->header.length &&
        (may_be_row || (!shared && !text->allows_missing_columns)))
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s: its first line does not name the columns that the files before it "
                          "have; pass --no-header if the files have none, --header and "
                          "--allow-missing-columns if their columns differ, or move this one away",
                          file);
    for (size_t i = 0; i < dialect->count; i++)
        if (places[i] == SW_NO_COLUMN)
            SPILL_TRY(sw_text_add_column(self, sw_text_from(dialect->columns[i].name), err));
    return SPILL_OK;
}

/* The exact spelling wins over another letter case. Returns how many columns have the name. */
static size_t declare(sw_text_table *self, const sw_column *declared)
{
    size_t found = 0;
    for (int exact = 1; exact >= 0 && !found; exact--) {
        for (size_t c = 0; c < self->table.column_count; c++) {
            sw_text_column *column = &self->columns[c];
            if ((exact ? strcmp : strcasecmp)(self->table.columns[c].name, declared->name) != 0)
                continue;
            found++;
            column->conversion = (sw_conversion){.type = declared->type, .is_declared = true};
            column->may_be_instant = declared->type.is_instant;
            column->type_is_final =
                !sw_is_numeric(declared->type) && !sw_is_datetime(declared->type);
            self->table.columns[c].type = declared->type;
        }
    }
    return found;
}

/* Where rows name their own columns, or there are none, --schema may add some. */
static spill_status declare_all(sw_text_table *self, bool may_add, spill_error *err)
{
    for (size_t i = 0; i < self->options.declared_count; i++) {
        const sw_column *declared = &self->options.declared[i];
        if (declare(self, declared) || !may_add)
            continue;
        SPILL_TRY(sw_text_add_column(self, sw_text_from(declared->name), err));
        declare(self, declared);
    }
    return SPILL_OK;
}

static size_t *list_columns(sw_text_table *self, sw_arena *arena, spill_error *err)
{
    size_t *all = SW_NEW(arena, size_t, self->table.column_count, err);
    for (size_t c = 0; all && c < self->table.column_count; c++)
        all[c] = c;
    return all;
}

typedef struct {
    size_t file, sampled;
    bool is_complete, has_title;
} progress;

/* A row of nothing but delimiters may be a spreadsheet's spacer if some column has a value in every
 * other row. Folders and headerless files are written by programs, whose rows all count. */
static bool suggests_spacers(const sw_text_table *self, const sw_layout *layout,
                             const sw_column_sample *sample)
{
    return self->options.text.empty_rows == SW_EMPTY_ROWS_AUTO && layout->header.length &&
           self->options.files->kept.class && !sample->has_gaps && sample->shapes.widths.has_any;
}

/* The chunk has no buffer if the file is beyond the sample. */
static spill_status observe_sample(sw_text_table *self, const sw_layout *layout, size_t file,
                                   const sw_chunk *chunk, sw_arena *temporary, spill_error *err)
{
    size_t count = self->table.column_count;
    size_t *all = list_columns(self, temporary, err);
    sw_type_statistics *statistics = SW_NEW(temporary, sw_type_statistics, count, err);
    sw_column_sample *samples = SW_NEW(temporary, sw_column_sample, count, err);
    if (!all || !statistics || !samples)
        return SPILL_NO_MEMORY;
    if (chunk->buffer)
        SPILL_TRY(sw_text_observe(
            &(sw_text_morsel){
                .table = self, .layout = layout, .chunk = chunk, .columns = all, .count = count},
            statistics, samples, err));
    for (size_t c = 0; c < count; c++) {
        sw_type_statistics_merge(&self->columns[c].statistics, &statistics[c]);
        sw_merge_shape_counts(&self->columns[c].shapes, &samples[c].shapes);
        self->refuses_empty_rows |= suggests_spacers(self, layout, &samples[c]);
        if (layout->syntax.format != SW_JSONL)
            samples[c].is_present = layout->fields[c] != SW_NO_COLUMN;
    }
    return sw_text_note_columns(self, file, samples, err);
}

/* The sample stays in the splitter, to be read again. */
static spill_status sample_file(sw_text_table *self, const sw_dialect *dialect,
                                sw_text_reader *reader, sw_arena *temporary, progress *so_far,
                                spill_error *err)
{
    sw_splitter *splitter = &reader->splitter;
    bool is_json = dialect->syntax.format == SW_JSONL;
    size_t bytes = spill_max(SAMPLE_BYTES - spill_min(so_far->sampled, SAMPLE_BYTES),
                             is_json ? KEY_SAMPLE_BYTES : 0);
    bool has_rows = !splitter->ended || splitter->start < splitter->end;
    sw_chunk chunk = {0};
    if (bytes)
        SPILL_TRY(sw_split(splitter, bytes, SIZE_MAX, &chunk, err));
    so_far->sampled += chunk.size;
    so_far->is_complete &= splitter->ended && splitter->start == splitter->end;
    sw_unsplit(splitter, &chunk);
    spill_status status = sw_text_make_layout(self, dialect, reader, temporary, err);
    if (status == SPILL_OK && is_json && chunk.buffer)
        status = sw_text_add_keys(self, sw_layout_in(reader->layout), &chunk, err);
    if (status == SPILL_OK)
        status = declare_all(self, is_json, err);
    if (status == SPILL_OK && is_json)
        status = sw_text_make_layout(self, dialect, reader, temporary, err);
    if (status == SPILL_OK && has_rows)
        status = observe_sample(self, sw_layout_in(reader->layout), so_far->file, &chunk, temporary,
                                err);
    spill_buffer_release(chunk.buffer);
    return status;
}

static void report_title(const sw_text_table *self, const sw_dialect *dialect, const char *file)
{
    spill_error warning;
    spill_error_set(&warning, "%s: the header is line %llu; the title above it was skipped", file,
                    (unsigned long long)dialect->header_line);
    self->options.warn(self->options.user, warning.message);
}

static void note_dialect(sw_file_list *files, size_t file, const sw_dialect *dialect)
{
    bool is_json = dialect->syntax.format == SW_JSONL;
    files->written_as.format = files->formats[file] == SW_TSV ? SW_TSV : dialect->syntax.format;
    files->written_as.delimiter = dialect->syntax.delimiter;
    files->written_as.escape = (char)(is_json ? 0 : dialect->syntax.escape);
    files->written_as.has_header = dialect->header.length;
}

static spill_status describe_file(sw_text_table *self, sw_text_reader *reader, sw_arena *temporary,
                                  progress *so_far, spill_error *err)
{
    sw_dialect dialect;
    SPILL_TRY(sw_text_open_file(self, so_far->file, reader, temporary, &dialect, err));
    const sw_text_source *source = &reader->splitter.source;
    self->is_pipe = !source->file.seekable;
    self->file_sizes[so_far->file] = source->file.size;
    self->has_json |= dialect.syntax.format == SW_JSONL;
    if (dialect.count || self->has_json)
        note_dialect(self->options.files, so_far->file, &dialect);
    self->has_semicolons |= dialect.syntax.delimiter == ';';
    self->has_rare_delimiter |= !strchr(",;", dialect.syntax.delimiter);
    if (source->inflater && !self->is_pipe)
        self->table.memory_request = (sw_memory_request){
            .fixed = INFLATER_BYTES, .per_thread = so_far->file ? EARLY_FILE_BYTES : 0};
    SPILL_TRY(add_names(self, &dialect, source->file.name, temporary, err));
    if (dialect.header_line && !so_far->has_title)
        report_title(self, &dialect, source->file.name);
    so_far->has_title |= dialect.header_line;
    return sample_file(self, &dialect, reader, temporary, so_far, err);
}

static spill_status add_file(sw_text_table *self, progress *so_far, spill_error *err)
{
    sw_arena temporary = {.budget = self->arena->budget};
    spill_status status = describe_file(self, &self->pipe, &temporary, so_far, err);
    sw_arena_clear(&temporary);
    if (!self->is_pipe)
        sw_text_reader_close(&self->pipe);
    so_far->is_complete &= status == SPILL_OK;
    return sw_defer_failure(self->options.files, self->arena, status, &self->failures[so_far->file],
                            err);
}

static spill_status describe(sw_text_table *self, spill_error *err)
{
    size_t files = self->options.files->count;
    self->failures = SW_NEW(self->arena, sw_failure, files, err);
    self->file_sizes = SW_NEW(self->arena, uint64_t, files, err);
    self->set_of_file = SW_NEW(self->arena, sw_column_set *, files, err);
    if (!self->failures || !self->file_sizes || !self->set_of_file)
        return SPILL_NO_MEMORY;
    progress so_far = {.is_complete = true};
    for (; so_far.file < files; so_far.file++)
        SPILL_TRY(add_file(self, &so_far, err));
    if (!self->table.column_count) {
        SPILL_TRY(sw_check_files(self->options.files, NULL, self->failures, err));
        SPILL_TRY(declare_all(self, true, err));
    }
    if (!self->table.column_count)
        return spill_fail(err, SPILL_BAD_DATA,
                          "%s is empty, so its columns are unknown; give it a header line, or name "
                          "them with --schema",
                          self->table.description);
    if (self->is_pipe && sw_layout_in(self->pipe.layout)->count == 0)
        sw_text_reader_close(&self->pipe);
    size_t *all = list_columns(self, self->arena, err);
    if (!all)
        return SPILL_NO_MEMORY;
    sw_text_choose_types(self, all, self->table.column_count, so_far.is_complete);
    self->table.is_stream = self->is_pipe;
    /* A second scan would report the rejected rows again. */
    self->table.is_read_once = self->is_pipe || self->options.rejects;
    self->knows_all_keys = so_far.is_complete || !self->has_json;
    return sw_text_type_nested(self, err);
}

static spill_status expect(sw_table *table, const char *name, bool *added, spill_error *err)
{
    sw_text_table *self = (sw_text_table *)table;
    *added = !self->knows_all_keys && !self->is_pipe && !self->expected;
    self->expected += *added;
    return *added ? sw_text_add_column(self, sw_text_from(name), err) : SPILL_OK;
}

static spill_status find_keys(sw_text_table *self, sw_job *job, const sw_scan_request *request,
                              spill_error *err)
{
    self->table.column_count -= self->expected;
    self->expected = 0;
    self->knows_all_keys = true;
    SPILL_TRY(sw_text_find_keys(self, job, request, err));
    return sw_text_type_nested(self, err);
}

/* Whether a requested column holds arrays or objects, of which the sample had none. */
static bool proved_nested(const sw_text_table *self, const sw_scan_request *request)
{
    for (size_t i = 0; !self->knows_all_keys && i < request->count; i++) {
        const sw_text_column *column = &self->columns[request->columns[i]];
        char first = *column->statistics.first_word.text;
        if ((first == '{' || first == '[') && !column->json.has_objects &&
            !column->json.has_arrays && !column->json.has_strings)
            return true;
    }
    return false;
}

/* Late rows could change its type. */
static bool reads_detected_nested(const sw_text_table *self, const sw_scan_request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        const sw_conversion *conversion = &self->columns[request->columns[i]].conversion;
        if (sw_is_nested(conversion->type) && !conversion->is_declared)
            return true;
    }
    return false;
}

static spill_status revise(sw_table *table, sw_job *job, const sw_scan_request *request,
                           bool *revised, spill_error *err)
{
    sw_text_table *self = (sw_text_table *)table;
    bool has_mismatch = atomic_exchange(&self->has_mismatch, false);
    bool needs_keys =
        self->expected || (request->is_last_attempt &&
                           (request->wants_every_column || reads_detected_nested(self, request)) &&
                           !self->knows_all_keys);
    *revised = !self->is_pipe && (atomic_exchange(&self->has_late_key, false) || needs_keys);
    if (*revised)
        return find_keys(self, job, request, err);
    if ((*revised = sw_text_keep_markers(self, request)))
        return SPILL_OK;
    for (size_t i = 0; i < request->count && !self->is_pipe; i++) {
        const sw_text_column *column = &self->columns[request->columns[i]];
        bool is_unknown =
            !column->conversion.is_declared &&
            (request->is_last_attempt || sw_text_unfit_for(request, request->columns[i]) ||
             !sw_type_statistics_has_values(&column->statistics));
        *revised |= !column->type_is_final && (has_mismatch || is_unknown || column->is_ambiguous);
    }
    if (!*revised)
        return has_mismatch ? SPILL_OK : sw_text_check_columns(self, request, err);
    SPILL_TRY(sw_text_infer_types(self, job, request, err));
    sw_text_choose_types(self, request->columns, request->count, true);
    return proved_nested(self, request) ? find_keys(self, job, request, err) : SPILL_OK;
}

static bool is_detected(const sw_table *table, size_t c, const char **figure)
{
    const sw_text_column *column = &((const sw_text_table *)table)->columns[c];
    bool has_figures =
        column->conversion.type.id == SW_VARCHAR && column->shapes.figures > column->shapes.words;
    *figure = has_figures && !column->conversion.is_declared ? column->shapes.figure.text : NULL;
    return !column->conversion.is_declared;
}

static void destroy(sw_table *table)
{
    sw_text_reader_close(&((sw_text_table *)table)->pipe);
}

spill_status sw_open_text_table(sw_arena *arena, const sw_read_options *options, sw_table **out,
                                spill_error *err)
{
    *out = NULL;
    const sw_text_options *text = &options->text;
    if (text->has_header && text->no_header)
        return spill_fail(err, SPILL_BAD_CALL, "--header contradicts --no-header; keep one");
    if (text->delimiter &&
        (text->delimiter == sw_quote_of(text) || text->delimiter == text->escape))
        return spill_fail(err, SPILL_BAD_CALL,
                          "--delimiter is also the quote or the escape; choose another");
    sw_text_table *self = SW_NEW(arena, sw_text_table, 1, err);
    if (!self)
        return SPILL_NO_MEMORY;
    self->table = (sw_table){.description = options->files->description,
                             .scan = sw_text_scan,
                             .revise = revise,
                             .is_detected = is_detected,
                             .expect = expect,
                             .destroy = destroy};
    self->arena = arena;
    self->options = *options;
    spill_status status = describe(self, err);
    if (status == SPILL_OK)
        *out = &self->table;
    else
        destroy(&self->table);
    return status;
}
