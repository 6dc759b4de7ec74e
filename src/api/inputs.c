#include "api/input.h"

#include "column/print.h"
#include "delta/delta.h"
#include "files/input.h"
#include "files/overlap.h"

#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that is named by itself stays open, so that replacing it cannot disturb the run. Beyond
 * this many tables it is opened again for each scan, to stay within the limit on descriptors. */
enum { MOST_KEPT_OPEN = 16 };

/* `-` and /dev/stdin are one pipe. Opened twice, each table would get some of its rows. */
static struct stat pipe_at(const char *path)
{
    struct stat found;
    bool exists = (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &found) : stat(path, &found)) == 0;
    return exists && !S_ISREG(found.st_mode) && !S_ISDIR(found.st_mode) ? found : (struct stat){0};
}

static bool is_same(const sw_input *a, const sw_input *b)
{
    if (a->as_of.kind != b->as_of.kind || a->as_of.value != b->as_of.value)
        return false;
    if (a->place.stream || b->place.stream)
        return a->place.stream == b->place.stream;
    if (a->place.is_list || b->place.is_list)
        return a->place.path == b->place.path;
    return strcmp(a->place.path, b->place.path) == 0 ||
           (a->pipe.st_mode && a->pipe.st_dev == b->pipe.st_dev &&
            a->pipe.st_ino == b->pipe.st_ino);
}

static spill_status list_paths(sw_inputs *inputs, sw_input *input, spill_error *err)
{
    const spillway_query *query = inputs->query;
    const char *name = input->place.option_name;
    sw_names paths = {0};
    for (size_t i = 0; i < query->table_paths.count; i++) {
        const char *path = sw_path_if_named(query->table_paths.items[i], name, strlen(name));
        if (!path)
            continue;

        SPILL_TRY(sw_names_add(&paths, inputs->arena, sw_without_scheme(path), err));
    }
    return sw_list_paths(inputs->reading.storage, inputs->arena, paths, &input->listing, err);
}

spill_status sw_list_input(sw_inputs *inputs, sw_input *input, spill_error *err)
{
    const char *path = input->place.path;
    if (input->place.is_list)
        return list_paths(inputs, input, err);
    sw_storage *storage = inputs->reading.storage;
    if (*path == '@' && !sw_has_entry("", path))
        return sw_list_from_file(storage, inputs->arena, sw_without_scheme(path + 1),
                                 &input->listing, err);
    SPILL_TRY(sw_refuse_url(path, err));
    if (input->reading.declares_table)
        SPILL_TRY(sw_is_missing(storage, path, &input->is_missing, err));
    return input->is_missing ? SPILL_OK
                             : sw_list_files(storage, inputs->arena, path, &input->listing, err);
}

/* A later statement would find it empty, or half read. */
static spill_status claim_pipe(const sw_inputs *inputs, const sw_input *input, spill_error *err)
{
    sw_environment *environment = inputs->query->environment;
    char identity[48];
    snprintf(identity, sizeof identity, "%jx:%jx", (uintmax_t)input->pipe.st_dev,
             (uintmax_t)input->pipe.st_ino);
    if (sw_names_have(&environment->read_pipes, identity))
        return spill_fail(err, SPILL_BAD_CALL,
                          "an earlier statement has read this pipe; first store its rows with "
                          "CREATE TEMPORARY TABLE, and read that");
    SPILL_TRY(sw_names_add(&environment->read_pipes, &environment->arena, identity, err));
    sw_names_sort(&environment->read_pipes);
    return SPILL_OK;
}

static spill_status open_files(sw_inputs *inputs, sw_input *input, spill_error *err)
{
    const sw_table_place *place = &input->place;
    if (input->pipe.st_mode && !S_ISCHR(input->pipe.st_mode))
        SPILL_TRY(claim_pipe(inputs, input, err));
    SPILL_TRY(sw_outputs_check_input(inputs->outputs, place->path, err));
    SPILL_TRY(sw_list_input(inputs, input, err));
    SPILL_TRY(sw_outputs_check_files(inputs->outputs, &input->listing, err));
    if (place->definition && place->definition->storage.is_external && input->is_missing &&
        !inputs->spares_streams) {
        spill_error warning;
        spill_error_set(&warning, "%s does not exist, so the table %s is empty", place->path,
                        place->definition->name);
        input->reading.warn(input->reading.user, warning.message);
    }
    return sw_input_open(inputs->arena, place->is_list ? place->option_name : place->path,
                         &input->listing, input->reading, inputs->count <= MOST_KEPT_OPEN,
                         &input->table, err);
}

/* Sets `table` if the input is a Delta Lake table. */
static spill_status open_if_delta(sw_inputs *inputs, sw_input *input, spill_error *err)
{
    const spillway_query *query = inputs->query;
    const sw_read_options *reading = &input->reading;
    bool is_delta = false;
    if (input->place.path && !input->place.is_list && !input->pipe.st_mode) {
        /* Any other table is listed next, which starts with that request. */
        SPILL_TRY(sw_expect_stat(reading->storage, input->place.path, err));
        SPILL_TRY(sw_is_delta_table(reading->storage, input->place.path, &is_delta, err));
    }
    if (!is_delta)
        return SPILL_OK;
    sw_delta_options options = {
        .reading = *reading,
        .as_of = input->as_of,
        .spilling = {.disk = {.folders = (const char *const *)query->spill_folders.items,
                              .folder_count = query->spill_folders.count,
                              .mode = SPILL_IO_SYNC,
                              .scratch = reading->scratch},
                     .faults = query->tuning.faults,
                     .keep_going = reading->storage->on_stall,
                     .user = reading->storage->user},
        .stays_inside = query->tuning.refuses_paths};
    return sw_delta_open(inputs->arena, input->place.path, &options, &input->table, err);
}

static spill_status open_stream(sw_inputs *inputs, sw_named_stream *named, sw_table **out,
                                spill_error *err)
{
    int error =
        named->open && !named->stream.release ? named->open(named->user, &named->stream) : 0;
    if (error)
        return spill_fail(err, SPILL_IO, "cannot open the stream of table %s: %s", named->name,
                          strerror(error));
    if (!named->stream.release)
        return spill_fail(err, SPILL_BAD_CALL,
                          "an earlier run has read the stream of table %s; add a new one, or in a "
                          "script first store its rows with CREATE TEMPORARY TABLE",
                          named->name);
    return sw_arrow_open(inputs->arena, named->name, &named->stream, inputs->numbering, out, err);
}

static spill_status locate(const sw_inputs *inputs, const sw_ast_from *from, sw_table_place *out,
                           spill_error *err)
{
    const spillway_query *query = inputs->query;
    const char *name = from->name;
    if (from->kind == SW_FROM_PATH)
        *out = (sw_table_place){.path = sw_without_scheme(name)};
    else
        SPILL_TRY(sw_locate_table(query, inputs->arena, (sw_table_name){name, from->qualified},
                                  NULL, out, err));
    bool is_absent = false;
    if (out->source == SW_IN_WAREHOUSE && !out->definition)
        SPILL_TRY(sw_is_missing(inputs->reading.storage, out->path, &is_absent, err));
    if (from->kind == SW_FROM_NAME && (is_absent || !out->source) && strcasecmp(name, "stdin") == 0)
        *out = (sw_table_place){.path = "-", .name.written = name};
    else if (out->is_dropped)
        return spill_fail(err, SPILL_BAD_CALL,
                          "unknown table %s, since it was dropped; create it again", name);
    else if (is_absent)
        return spill_fail(err, SPILL_BAD_CALL,
                          "unknown table %s, since there is no %s; correct its name or "
                          "--warehouse, or pass --table %s=PATH",
                          name, out->path, name);
    bool is_refused = query->tuning.refuses_paths && out->source != SW_FROM_OPTION &&
                      out->source != SW_IN_WAREHOUSE;
    if (is_refused || (!out->path && !out->stream))
        return spill_fail(
            err, SPILL_BAD_CALL,
            "unknown table %s; pass --table %s=PATH, or write a path in single quotes", name, name);
    return SPILL_OK;
}

static sw_opened_table opened(const sw_input *input)
{
    const sw_definition *definition = input->place.definition;
    return (sw_opened_table){input->table, input->sorted_by,
                             definition ? definition->schema : (sw_table_schema){0}};
}

static spill_status open_input(sw_inputs *inputs, const sw_ast_from *from, sw_input *input,
                               spill_error *err)
{
    SPILL_TRY(open_if_delta(inputs, input, err));
    if (input->table)
        return sw_outputs_check_input(inputs->outputs, input->place.path, err);
    const sw_definition *definition = input->place.definition;
    if (input->as_of.kind || from->is_delta || (definition && definition->storage.is_delta))
        return spill_fail(
            err, SPILL_BAD_CALL,
            "%s is no Delta Lake table, since it has no _delta_log; correct its path, or "
            "remove %s",
            from->name, input->as_of.kind ? "AS OF" : "the word DELTA");
    return input->place.stream ? open_stream(inputs, input->place.stream, &input->table, err)
                               : open_files(inputs, input, err);
}

spill_status sw_inputs_open(sw_inputs *inputs, const sw_ast_from *from, sw_as_of as_of,
                            sw_opened_table *out, spill_error *err)
{
    sw_input wanted = {.as_of = as_of};
    SPILL_TRY(locate(inputs, from, &wanted.place, err));
    const sw_definition *definition = wanted.place.definition;
    const void *own_option = sw_first_option_of(inputs->query, wanted.place.name);
    wanted.first_option = definition ? definition : own_option ? own_option : from->options;
    if (wanted.place.path)
        wanted.pipe = pipe_at(wanted.place.path);
    if (inputs->spares_streams && (wanted.place.stream || wanted.pipe.st_mode))
        return SPILL_CANCELLED;
    for (size_t i = 0; i < inputs->count; i++) {
        const sw_input *known = inputs->items[i];
        if (!known->table || !is_same(known, &wanted))
            continue;
        *out = opened(known);
        if (known->first_option == wanted.first_option)
            return SPILL_OK;
        if (known->table->is_stream || strcmp(known->place.path, "-") == 0)
            return spill_fail(err, SPILL_BAD_CALL,
                              "%s can be read only once, and so in only one way; read it in a "
                              "WITH, and use that twice",
                              known->table->description);
    }
    sw_input *input = SW_NEW(inputs->arena, sw_input, 1, err);
    sw_input **added = input ? SW_PUSH(inputs->arena, inputs->items, inputs->count, err) : NULL;
    if (!added)
        return SPILL_NO_MEMORY;
    *(*added = input) = wanted;
    SPILL_TRY(definition
                  ? sw_settle_options(inputs, definition->storage.options,
                                      definition->storage.option_count, input, err)
                  : sw_settle_options(inputs, from->options, from->option_count, input, err));
    SPILL_TRY(open_input(inputs, from, input, err));
    *out = opened(input);
    return SPILL_OK;
}

size_t sw_inputs_stream_number(const sw_inputs *inputs, const sw_table *table)
{
    size_t i = 0;
    while (inputs->items[i]->table != table)
        i++;
    return (size_t)(inputs->items[i]->place.stream - inputs->query->streams);
}

void sw_inputs_close(sw_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i]->table)
            inputs->items[i]->table->destroy(inputs->items[i]->table);
        sw_free_input_options(&inputs->items[i]->options);
    }
    inputs->count = 0;
}

spill_status sw_inputs_expect(sw_inputs *inputs, sw_unknown_column column, bool *added,
                              spill_error *err)
{
    *added = false;
    for (size_t i = 0; i < inputs->count; i++) {
        sw_table *table = inputs->items[i]->table;
        bool expects = false;
        if (table && table->expect && (!column.table || column.table == table))
            SPILL_TRY(table->expect(table, column.name, &expects, err));
        *added |= expects;
    }
    return SPILL_OK;
}
