#include "api/outputs.h"

#include "files/managed.h"
#include "files/overlap.h"

#include <fcntl.h>
#include <stdio.h>

static sw_output_options options_for(const sw_outputs *outputs, const char *path,
                                     sw_write_mode mode)
{
    const spillway_query *query = outputs->reporter->query;
    return (sw_output_options){.path = path,
                               .mode = mode,
                               .sync = !query->no_sync,
                               .storage = outputs->storage,
                               .faults = query->tuning.faults,
                               .cancelled = &query->cancelled};
}

static sw_write_mode mode_of(const spillway_query *query)
{
    return query->append                 ? SW_APPEND
           : query->overwrite_partitions ? SW_OVERWRITE_PARTITIONS
           : query->overwrite            ? SW_OVERWRITE
                                         : SW_CREATE;
}

static spill_status write_rejects(sw_sink *sink, const void *data, size_t size, spill_error *err)
{
    return sw_output_write(((sw_outputs *)sink)->rejects_file, data, size, err);
}

void sw_outputs_create(sw_outputs *outputs, spill_budget *budget, sw_reporter *reporter,
                       sw_storage *storage)
{
    *outputs = (sw_outputs){{.write = write_rejects},
                            budget,
                            reporter,
                            storage,
                            .rejects = {budget, .sink = &outputs->rejects_sink}};
}

sw_destination_options sw_options_for_path(const sw_outputs *outputs, const char *path,
                                           sw_write_mode mode)
{
    const spillway_query *query = outputs->reporter->query;
    return (sw_destination_options){.output = options_for(outputs, path, mode),
                                    .writing = {.compression = query->writing.compression,
                                                .max_file_size = query->writing.max_file_size,
                                                .parquet_version = query->writing.parquet_version,
                                                .scratch = outputs->storage->scratch},
                                    .names_compression = query->names_compression,
                                    .may_read_output = query->stream_count,

                                    .user = outputs->reporter};
}

spill_status sw_outputs_add(sw_outputs *outputs, const sw_destination_options *options,
                            spill_error *err)
{
    SPILL_TRY(sw_refuse_output_url(options->output.path, err));
    SPILL_TRY(spill_reserve(outputs->budget, &outputs->destinations, &outputs->capacity,
                            outputs->count + 1, sizeof(sw_destination *), err));
    if (!sw_output_is_stream(options->output.path)) {
        if (!options->output.existing)
            SPILL_TRY(sw_expect_stat(outputs->storage, options->output.path, err));
        SPILL_TRY(sw_refuse_delta_output(outputs->storage, options->output.path, err));
    }
    outputs->writes_tables |= options->is_table;
    return sw_destination_create(outputs->budget, options, &outputs->destinations[outputs->count++],
                                 err);
}

spill_status sw_outputs_add_own(sw_outputs *outputs, sw_format_id format, spill_error *err)
{
    const spillway_query *query = outputs->reporter->query;
    if (query->append && (query->overwrite || query->overwrite_partitions))
        return spill_fail(err, SPILL_BAD_CALL,
                          "--append keeps the rows that --overwrite%s would replace; pass only one",
                          query->overwrite ? "" : "-partitions");
    sw_destination_options options = sw_options_for_path(outputs, query->output, mode_of(query));
    options.writing = query->writing;
    options.writing.scratch = outputs->storage->scratch;
    options.is_partitioned = query->partition_by;
    options.before_write = sw_report_output;
    if (!options.writing.format && sw_output_is_stream(query->output))
        options.writing.format = format;
    return sw_outputs_add(outputs, &options, err);
}

spill_status sw_outputs_check_input(sw_outputs *outputs, const char *input, spill_error *err)
{
    const spillway_query *query = outputs->reporter->query;
    for (size_t i = 0; i < outputs->count; i++)
        SPILL_TRY(sw_destination_check_input(outputs->destinations[i], input, err));
    SPILL_TRY(sw_refuse_overlap(input, query->rejects_path, err));
    return sw_refuse_overlap(input, query->stats_path, err);
}

spill_status sw_outputs_check_files(sw_outputs *outputs, const sw_listing *input, spill_error *err)
{
    for (size_t i = 0; i < input->count && !input->is_single; i++)
        SPILL_TRY(sw_outputs_check_input(outputs, input->paths[i], err));
    for (size_t i = 0; i < outputs->count; i++)
        SPILL_TRY(sw_destination_check_files(outputs->destinations[i], input, err));
    return SPILL_OK;
}

static spill_status keep_apart(const char *option, const char *path, const char *other_option,
                               const char *other, spill_error *err)
{
    if (!path || !other || sw_output_is_stream(other) ||
        (strcmp(path, other) != 0 && !sw_is_same_file(other, path) &&
         (sw_output_is_stream(path) || !sw_lies_within(path, other))))
        return SPILL_OK;
    return spill_fail(err, SPILL_BAD_CALL, "%s and %s both write to %s; give them different places",
                      option, other_option, other);
}

/* An empty file, which says that the run that wrote these rejected rows did not finish. */
static sw_path unfinished_marker(const char *rejects)
{
    sw_path path;
    const char *name = basename(rejects);
    snprintf(path.text, sizeof path.text, "%.*s.%.200s.unfinished", (int)(name - rejects), rejects,
             name);
    return path;
}

/* Rejected rows are replaced only together with the rows that they were rejected from, or by the
 * retry of a run that did not finish. */
static spill_status open_rejects(sw_outputs *outputs, spill_error *err)
{
    const spillway_query *query = outputs->reporter->query;
    const char *path = query->rejects_path;
    bool replaces = query->overwrite || query->overwrite_partitions ||
                    sw_has_entry("", unfinished_marker(path).text);
    if (!replaces && query->append && !sw_output_is_stream(path) && sw_has_entry("", path))
        return spill_fail(err, SPILL_BAD_CALL,
                          "%s exists already, and --append replaces nothing; give --rejects a new "
                          "name for each run",
                          path);
    sw_output_options options = options_for(outputs, path, replaces ? SW_OVERWRITE : SW_CREATE);
    return sw_output_open(outputs->budget, &options, &outputs->rejects_file, err);
}

spill_status sw_outputs_open(sw_outputs *outputs, spill_error *err)
{
    const spillway_query *query = outputs->reporter->query;
    /* A table that a statement writes may well have a name from the options. */
    for (size_t i = 0; i < query->tables.count && !outputs->writes_tables; i++)
        SPILL_TRY(sw_outputs_check_input(outputs, strchr(query->tables.items[i], '=') + 1, err));
    SPILL_TRY(keep_apart("--stats", query->stats_path, "--output", query->output, err));
    SPILL_TRY(keep_apart("--rejects", query->rejects_path, "--output", query->output, err));
    SPILL_TRY(keep_apart("--stats", query->stats_path, "--rejects", query->rejects_path, err));
    for (size_t i = 0; i < outputs->count; i++)
        SPILL_TRY(sw_destination_open(outputs->destinations[i], err));
    SPILL_TRY(sw_refuse_output_url(query->rejects_path ? query->rejects_path : "", err));
    SPILL_TRY(sw_refuse_output_url(query->stats_path ? query->stats_path : "", err));
    if (query->rejects_path)
        SPILL_TRY(open_rejects(outputs, err));
    if (!query->stats_path)
        return SPILL_OK;
    return sw_output_open(outputs->budget,
                          &(sw_output_options){.path = query->stats_path,
                                               .storage = outputs->storage,
                                               .mode = SW_OVERWRITE},
                          &outputs->stats_file, err);
}

void sw_outputs_close(sw_outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        sw_destination_destroy(outputs->destinations[i]);
    spill_free(outputs->destinations);
    sw_rejects_clear(&outputs->rejects);
    sw_output_close(outputs->rejects_file);
    sw_output_close(outputs->stats_file);
}

sw_memory_request sw_outputs_memory_request(const sw_outputs *outputs)
{
    sw_memory_request most = {0};
    for (size_t i = 0; i < outputs->count; i++)
        most = sw_larger_request(most, sw_destination_memory_request(outputs->destinations[i]));
    return most;
}

bool sw_outputs_rewind(sw_outputs *outputs)
{
    sw_rejects_clear(&outputs->rejects);
    for (size_t i = 0; i < outputs->count; i++)
        if (!sw_destination_rewind(outputs->destinations[i]))
            return false;
    return !outputs->rejects_file || sw_output_rewind(outputs->rejects_file);
}

spill_status sw_outputs_flush(sw_outputs *outputs, spill_error *err)
{
    if (outputs->rejects_file) {
        SPILL_TRY(sw_rejects_flush(&outputs->rejects, err));
        SPILL_TRY(sw_output_flush(outputs->rejects_file, err));
    }
    for (size_t i = 0; i < outputs->count; i++)
        SPILL_TRY(sw_destination_flush(outputs->destinations[i], err));
    return SPILL_OK;
}

static spill_status commit_rows(sw_outputs *outputs, spill_error *err)
{
    for (; outputs->committed < outputs->count; outputs->committed++)
        SPILL_TRY(sw_destination_commit(outputs->destinations[outputs->committed], err));
    return SPILL_OK;
}

/* The rejected rows appear first, so that there is never a result without them. */
static spill_status commit_with_rejects(sw_outputs *outputs, spill_error *err)
{
    const spillway_query *query = outputs->reporter->query;
    const char *path = query->rejects_path;
    sw_path marker = unfinished_marker(path);
    bool is_file = !sw_output_is_stream(path);
    bool has_marked = is_file && !query->overwrite && !query->overwrite_partitions &&
                      !sw_has_entry("", path) &&
                      sw_make_empty_file(NULL, AT_FDCWD, marker.text) == 0;
    spill_status status = sw_output_commit(outputs->rejects_file, err);
    if (status == SPILL_OK)
        SPILL_TRY(commit_rows(outputs, err));
    if (has_marked || (is_file && status == SPILL_OK))
        sw_remove_file(NULL, AT_FDCWD, marker.text);
    return status;
}

spill_status sw_outputs_commit(sw_outputs *outputs, spill_error *err)
{
    const spillway_query *query = outputs->reporter->query;
    if (outputs->stats_file) {
        SPILL_TRY(sw_output_write(outputs->stats_file, query->stats, strlen(query->stats), err));
        SPILL_TRY(sw_output_flush(outputs->stats_file, err));
    }
    SPILL_TRY((outputs->rejects_file ? commit_with_rejects : commit_rows)(outputs, err));
    if (outputs->rejects.rows) {
        spill_error warning;
        spill_error_set(&warning, "%llu row%s rejected; see %s",
                        (unsigned long long)outputs->rejects.rows,
                        outputs->rejects.rows == 1 ? " was" : "s were", query->rejects_path);
        sw_report_warning(outputs->reporter, warning.message);
    }
    return outputs->stats_file ? sw_output_commit(outputs->stats_file, err) : SPILL_OK;
}
