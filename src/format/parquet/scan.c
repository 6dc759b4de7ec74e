/* Reading a Parquet table: file after file, with as many row groups under way as memory allows. */
#include "format/parquet/mapping.h"

enum { MOST_OPEN_GROUPS = 16, MOST_WAITING_COLUMNS = 512 };

typedef struct {
    size_t
        holders; /* Its row-group readers, and the scan until it has parsed the last row group. */
    size_t index;
    void *user;         /* The feed's. */
    uint64_t rows_seen; /* In the row groups that were parsed. */
    pq_file file;
    pq_source_column columns[];
} shared_file;

typedef struct {
    pq_row_group_reader *reader;
    shared_file *file;
    uint64_t end_row; /* In the file. */
} group;

typedef struct {
    sw_source source;
    const sw_table *table;
    pq_table *listed; /* The files come from one of these two. */
    pq_feed *feed;
    size_t leaves;
    const sw_scan_request *request;
    pq_scan_settings settings;
    size_t most_open_groups;
    sw_bounds *bounds; /* For each of the table's columns. */

    size_t next_file;
    shared_file *file;
    group groups[MOST_OPEN_GROUPS + 1]; /* Those that have started, then any that wait. */
    size_t count, started, started_bytes;
    uint64_t rows_passed, total_rows, groups_seen;
} scan;

static void release_file(shared_file *file)
{
    if (!file || --file->holders)
        return;
    pq_file_close(&file->file);
    spill_free(file);
}

static spill_status begin_file(scan *s, spill_error *err)
{
    spill_budget *budget = s->settings.page_budget.budget;
    release_file(s->file);
    s->file =
        spill_zalloc(budget, sizeof *s->file + s->request->count * sizeof(pq_source_column), err);
    if (!s->file)
        return SPILL_NO_MEMORY;
    s->file->holders = 1;
    s->file->file.arena.budget = budget;
    return SPILL_OK;
}

static spill_status open_listed_file(scan *s, bool *found, spill_error *err)
{
    const sw_read_options *options = &s->listed->options;
    while (s->next_file < options->files->count && s->request->skipped_files[s->next_file])
        s->next_file++;
    if (!(*found = s->next_file < options->files->count))
        return SPILL_OK;
    SPILL_TRY(sw_expect_files(options, s->next_file, s->request->skipped_files, true, err));
    SPILL_TRY(begin_file(s, err));
    s->file->index = s->next_file++;
    SPILL_TRY(pq_file_open(s->listed, &s->settings.page_budget, s->file->index, NULL,
                           &s->file->file, err));
    return pq_match_columns(s->table, s->request, &s->file->file, s->file->columns, err);
}

static spill_status open_fed_file(scan *s, bool *found, spill_error *err)
{
    SPILL_TRY(begin_file(s, err));
    pq_file *file = &s->file->file;
    pq_fed_file fed = {0};
    SPILL_TRY(s->feed->next(s->feed, &file->arena, &fed, err));
    if (!(*found = fed.path != NULL))
        return SPILL_OK;
    s->file->user = fed.user;
    sw_storage *storage = s->feed->options->storage;
    spill_status status = sw_file_open_path(storage, fed.path, &fed.stamp, &file->file, err);
    if (status == SPILL_OK)
        status =
            file->file.seekable
                ? pq_file_read_footer(file, NULL, &s->settings.page_budget, NULL, err)
                : spill_fail(err, SPILL_BAD_DATA, "%s is not a regular file; restore it", fed.path);
    sw_entry entry;
    if (status == SPILL_IO && s->feed->fail_missing &&
        sw_stat(storage, fed.path, &entry, &(spill_error){""}) == SPILL_OK && !entry.kind)
        return s->feed->fail_missing(fed.path, err);
    SPILL_TRY(status);
    return pq_map_columns(s->feed, s->request, file, s->file->columns, err);
}

static spill_status is_wanted(scan *s, const pq_row_group_reader *reader, bool *out,
                              spill_error *err)
{
    const sw_scan_request *request = s->request;
    *out = pq_row_group_reader_rows(reader) > 0;
    if (!*out || !request->condition_count)
        return SPILL_OK;
    for (size_t i = 0; i < request->count; i++)
        s->bounds[request->columns[i]] = pq_row_group_reader_bounds(reader, i);
    return sw_conditions_may_hold(s->settings.page_budget.budget, request->conditions,
                                  request->condition_count, s->bounds, s->table->column_count, out,
                                  err);
}

/* Adds the next row group that must be read, if there is one. */
static spill_status find_group(scan *s, spill_error *err)
{
    for (bool wanted = false; !wanted;) {
        SPILL_TRY(spill_context_poll(s->settings.job->spill, err));
        if (!s->file || !s->file->file.footer.groups_left) {
            bool found;
            SPILL_TRY((s->feed ? open_fed_file : open_listed_file)(s, &found, err));
            if (!found)
                return SPILL_OK;
            continue;
        }
        pq_row_group_reader *reader;
        spill_status status = pq_row_group_reader_create(&s->settings, &s->file->file,
                                                         s->file->columns, &reader, err);
        s->groups_seen++;
        if (status == SPILL_OK) {
            s->file->rows_seen += pq_row_group_reader_rows(reader);
            status = is_wanted(s, reader, &wanted, err);
        }
        if (status == SPILL_OK && wanted) {
            SW_ASSERT(s->count < SPILL_COUNT(s->groups));
            s->groups[s->count++] = (group){reader, s->file, s->file->rows_seen};
            s->file->holders++;
        } else {
            s->rows_passed += status == SPILL_OK ? pq_row_group_reader_rows(reader) : 0;
            pq_row_group_reader_destroy(reader);
        }
        SPILL_TRY(status);
    }
    return SPILL_OK;
}

/* A remote file's row groups are fetched well before they start. Each that waits has a reader for
 * each column, so fewer wait where those are many. */
static spill_status fetch_groups(scan *s, spill_error *err)
{
    size_t most = spill_clamp(MOST_WAITING_COLUMNS / (s->leaves + 1), 1, MOST_OPEN_GROUPS);
    uint64_t bytes = 0, ahead = sw_bytes_ahead(s->settings.page_budget.options->storage);
    for (size_t i = 0; i < most && bytes < ahead; i++) {
        if (i == s->count)
            SPILL_TRY(find_group(s, err));
        if (i == s->count || !s->groups[i].file->file.file.is_remote)
            break;
        SPILL_TRY(pq_row_group_reader_fetch(s->groups[i].reader, &bytes, err));
    }
    return SPILL_OK;
}

/* A later row group starts only if the pages of all are sure to fit. */
static spill_status start_groups(scan *s, spill_error *err)
{
    if (s->file && s->file->file.file.is_remote)
        SPILL_TRY(fetch_groups(s, err));
    while (s->started < s->most_open_groups) {
        if (s->count == s->started)
            SPILL_TRY(find_group(s, err));
        if (s->count == s->started)
            break;
        pq_row_group_reader *reader = s->groups[s->started].reader;
        if (s->started && s->started_bytes + pq_row_group_reader_bytes(reader) >
                              s->settings.page_budget.allowance)
            break;
        if (s->groups[s->started].file->file.file.is_remote)
            SPILL_TRY(pq_row_group_reader_fetch(reader, &(uint64_t){0}, err));
        pq_row_group_reader_start(reader);
        s->started_bytes += pq_row_group_reader_bytes(reader);
        s->started++;
    }
    return SPILL_OK;
}

static void drop_first_group(scan *s)
{
    if (s->started) {
        s->started_bytes -= pq_row_group_reader_bytes(s->groups->reader);
        s->started--;
    }
    pq_row_group_reader_destroy(s->groups->reader);
    release_file(s->groups->file);
    memmove(s->groups, s->groups + 1, --s->count * sizeof *s->groups);
}

/* Sizes the vectors so that a block is about one morsel, and so that what all column readers decode
 * ahead fits the pipeline memory. With strings, two thirds of a morsel are left for their bytes. */
static void choose_settings(scan *s, size_t max_rows)
{
    const sw_sizes *sizes = &s->settings.job->sizes;
    size_t row_bytes = 1, strings = 0;
    for (size_t i = 0; i < s->request->count; i++) {
        spill_kind kind = sw_type_kind(s->table->columns[s->request->columns[i]].type);
        row_bytes += spill_kind_width(kind) + 1;
        strings += kind == SPILL_STRING;
    }
    size_t fixed_bytes = strings ? sizes->morsel_bytes / 3 : sizes->morsel_bytes;
    s->settings.block_rows = spill_clamp(spill_rows_without_waste(fixed_bytes / row_bytes), 1,
                                         spill_min(max_rows, sizes->block_rows));
    size_t block_bytes = s->settings.block_rows * row_bytes;
    size_t long_bytes = spill_min(sizes->morsel_bytes - spill_min(block_bytes, sizes->morsel_bytes),
                                  strings * SPILL_MIB);
    s->settings.vector_bytes = long_bytes / spill_max(strings, 1);
    s->most_open_groups = spill_min(sizes->threads == 1 ? 1 : sizes->threads + 1, MOST_OPEN_GROUPS);
    size_t bytes_per_group = sizes->depth * sizes->morsel_bytes / (s->most_open_groups + 1);
    s->settings.vectors_ahead =
        spill_max(bytes_per_group / spill_max(block_bytes + long_bytes, 1), 1);
}

/* Drops the row groups, or the rest of one, that end before the wanted row. */
static spill_status skip_groups(scan *s, sw_row_span *span, spill_error *err)
{
    for (;; drop_first_group(s)) {
        if (!s->count)
            SPILL_TRY(find_group(s, err));
        uint64_t rows = s->count ? pq_row_group_reader_rows_left(s->groups->reader) : 0;
        if (!s->count || span->end + rows > span->wanted)
            return SPILL_OK;
        span->end += rows;
        s->rows_passed += rows;
    }
}

/* Columns from two readings make one row, so both must have seen the same bytes. */
static spill_status check_unchanged(const scan *s, spill_error *err)
{
    const shared_file *file = s->groups->file;
    return sw_file_version(&file->file.file) == s->listed->file_versions[file->index]
               ? SPILL_OK
               : sw_fail_changed(file->file.file.name, err);
}

static spill_status claim(sw_source *source, size_t max_rows, sw_work **out, spill_error *err)
{
    scan *s = (scan *)source;
    sw_job *job = s->settings.job;
    if (!s->most_open_groups)
        choose_settings(s, max_rows);
    sw_row_span *span = s->request->span;
    if (span)
        SPILL_TRY(skip_groups(s, span, err));
    spill_block *block = NULL;
    while (!block) {
        SPILL_TRY(start_groups(s, err));
        if (!s->count)
            return SPILL_OK;
        SPILL_TRY(pq_row_group_reader_next(s->groups->reader, &block, err));
        if (!block)
            drop_first_group(s);
    }
    s->rows_passed += block->rows;
    if (span) {
        span->first = span->end;
        span->end += block->rows;
    } else {
        job->counters.rows_in += block->rows;
    }
    sw_job_set_phase(job, (sw_phase){.name = span ? "reading again" : "reading",
                                     .rows = span ? span->end : job->counters.rows_in,
                                     .done = s->feed ? s->feed->done : s->rows_passed,
                                     .total = s->feed ? s->feed->total : s->total_rows});
    const group *first = s->groups;
    if (s->feed && s->feed->deliver)
        return s->feed->deliver(s->feed, first->file->user,
                                first->end_row - pq_row_group_reader_rows_left(first->reader) -
                                    block->rows,
                                block, out, err);
    if (s->listed)
        *s->request->current_file = first->file->index;
    return sw_work_if_filled(job->budget, block, span ? check_unchanged(s, err) : SPILL_OK, out,
                             err);
}

static void destroy(sw_source *source)
{
    scan *s = (scan *)source;
    while (s->count)
        drop_first_group(s);
    release_file(s->file);
    pq_page_budget_close(&s->settings.page_budget);
    spill_free(s->bounds);
    spill_free(s);
}

/* Reports the errors that the footers already showed, before any row is written. */
static spill_status check_files(scan *s, spill_error *err)
{
    const pq_table *table = s->listed;
    for (size_t i = 0; i < s->request->count; i++) {
        const char *conflict = table->origins[s->request->columns[i]].source.conflict;
        if (conflict)
            return spill_fail(err, SPILL_BAD_DATA, "%s", conflict);
    }
    SPILL_TRY(sw_check_order(&table->table, s->request, err));
    const sw_file_list *files = table->options.files;
    for (size_t i = 0; i < files->count; i++)
        s->total_rows += s->request->skipped_files[i] ? 0 : table->file_rows[i];
    return sw_check_files(files, s->request->skipped_files, table->failures, err);
}

/* `model` says where the files come from. */
static spill_status open_scan(const scan *model, const sw_read_options *options, sw_job *job,
                              sw_source **out, spill_error *err)
{
    scan *s = spill_alloc(job->budget, sizeof *s, err);
    if (!s)
        return SPILL_NO_MEMORY;
    *s = *model;
    s->source = (sw_source){.claim = claim, .destroy = destroy};
    s->settings = (pq_scan_settings){.job = job, .count = s->request->count};
    s->bounds = spill_zalloc(job->budget, s->table->column_count * sizeof(sw_bounds), err);
    pq_page_budget_open(&s->settings.page_budget, job->budget, options, job->sizes.reading,
                        s->leaves);
    spill_status status = !s->bounds ? SPILL_NO_MEMORY : s->listed ? check_files(s, err) : SPILL_OK;
    return sw_source_if_opened(&s->source, status, out);
}

spill_status pq_scan(sw_table *table, sw_job *job, const sw_scan_request *request, sw_source **out,
                     spill_error *err)
{
    pq_table *self = (pq_table *)table;
    return open_scan(&(scan){.table = table,
                             .listed = self,
                             .leaves = request->count + self->most_leaves,
                             .request = request},
                     &self->options, job, out, err);
}

spill_status pq_scan_feed(pq_feed *feed, sw_job *job, const sw_scan_request *request,
                          sw_source **out, spill_error *err)
{
    SW_ASSERT(feed->options->has_stored_types && !request->span);
    return open_scan(
        &(scan){.table = feed->table, .feed = feed, .leaves = feed->leaves, .request = request},
        feed->options, job, out, err);
}

/* Takes over the scan. */
static spill_status count_groups(sw_source *source, sw_scan_extent *out, spill_error *err)
{
    scan *s = (scan *)source;
    spill_status status;
    while ((status = find_group(s, err)) == SPILL_OK && s->count) {
        out->row_groups_read++;
        drop_first_group(s);
    }
    out->row_groups += s->groups_seen;
    destroy(source);
    return status;
}

spill_status pq_measure(sw_table *table, sw_job *job, const sw_scan_request *request,
                        sw_scan_extent *out, spill_error *err)
{
    sw_source *source;
    SPILL_TRY(pq_scan(table, job, request, &source, err));
    return count_groups(source, out, err);
}

spill_status pq_measure_feed(pq_feed *feed, sw_job *job, const sw_scan_request *request,
                             sw_scan_extent *out, spill_error *err)
{
    sw_source *source;
    SPILL_TRY(pq_scan_feed(feed, job, request, &source, err));
    return count_groups(source, out, err);
}
