/* INSERT and CREATE TABLE AS. Each target becomes a destination, in the mode that the command's own
 * options would give it. All are written before any is committed. */
#include "api/script/statements.h"

#include "column/print.h"
#include "files/formats.h"
#include "files/listing.h"
#include "files/output.h"
#include "files/overlap.h"

#include <strings.h>

typedef struct {
    const sw_ast_output *output;
    const char *name; /* For messages. */
    sw_table_place place;
    sw_table_description table;
    bool is_parquet_folder; /* For want of any other format. */
} target;

static bool creates(const sw_execution *x)
{
    return x->statement->kind == SW_STATEMENT_CREATE_TABLE;
}

static const sw_ast_storage *storage_of(const sw_execution *x, const target *t)
{
    return t->place.definition && !creates(x) ? &t->place.definition->storage : &t->output->storage;
}

static bool has_static_value(const sw_ast_output *output, const char *key)
{
    for (size_t k = 0; k < output->partition_count; k++)
        if (output->partitions[k].value && strcasecmp(output->partitions[k].name, key) == 0)
            return true;
    return false;
}

static spill_status choose_mode(const sw_execution *x, const target *t, sw_destination_options *out)
{
    const sw_ast_output *output = t->output;
    sw_table_schema schema = t->table.schema;
    size_t keys = schema.count ? schema.partition_count : output->partition_count, fixed = 0,
           leading = 0;
    for (size_t k = 0; k < keys; k++) {
        fixed +=
            has_static_value(output, schema.count ? schema.columns[schema.count - keys + k].name
                                                  : output->partitions[k].name);
        leading += fixed == k + 1;
    }
    bool clears = fixed == keys || x->query->environment->state.overwrites_statically;
    out->is_partitioned = keys;
    out->output.mode = !output->overwrites                ? SW_APPEND
                       : creates(x) || (clears && !fixed) ? SW_OVERWRITE
                                                          : SW_OVERWRITE_PARTITIONS;
    out->clears_static_partition = out->output.mode == SW_OVERWRITE_PARTITIONS && clears;
    if (out->clears_static_partition && leading < fixed)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "a static partition of %s lies beneath a dynamic one; give that a value "
                          "too, or SET the overwrite mode to dynamic",
                          t->name);
    return SPILL_OK;
}

static spill_status add_destination(sw_execution *x, target *t)
{
    const char *path = t->place.path;
    const sw_write_options *stored = &t->table.writing;
    sw_destination_options options = sw_options_for_path(&x->outputs, path, SW_CREATE);
    SPILL_TRY(choose_mode(x, t, &options));
    sw_entry old;
    SPILL_TRY(sw_refuse_output_url(path, x->err));
    SPILL_TRY(sw_stat(&x->storage, path, &old, x->err));
    options.output.existing = &old;
    bool exists = old.kind, has_ending = sw_ending_of(path).format || sw_ending_of(path).foreign;
    options.is_table = t->output->target == SW_TO_TABLE;
    options.is_folder =
        !options.is_table || options.is_partitioned ||
        (exists ? old.kind == SW_FOLDER : !has_ending || path[strlen(path) - 1] == '/');
    if (exists && old.kind != SW_FOLDER && (options.is_folder || options.output.mode == SW_APPEND))
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "%s is one file, so it can only be overwritten whole; give %s a folder",
                          path, t->name);
    /* Another run may make it meanwhile. */
    if (!exists && ((creates(x) && !x->statement->replaces) || !options.is_folder))
        options.output.mode = SW_CREATE;
    t->is_parquet_folder = options.is_folder && !has_ending && !stored->format;
    options.writing.takes_table_zone = true;
    options.writing.format = stored->format;
    options.writing.delimiter = stored->delimiter;
    options.writing.escape = stored->escape;
    options.writing.null_text = stored->null_text;
    options.writing.no_header = stored->no_header;
    options.writing.max_file_size *= options.is_folder;
    if (stored->format && stored->format != SW_PARQUET && options.writing.compression == SW_SNAPPY)
        options.names_compression = false; /* It was meant for the script's other tables. */
    if (!options.names_compression && stored->compression && stored->format != SW_PARQUET) {
        options.writing.compression = stored->compression;
        options.names_compression = true;
    }
    return sw_outputs_add(&x->outputs, &options, x->err);
}

static spill_status check_writable(const sw_execution *x, const target *t,
                                   const char *read_only_because)
{
    const sw_table_place *place = &t->place;
    if (!place->path || place->is_list || sw_output_is_stream(place->path) ||
        (place->source == SW_FROM_OPTION && strpbrk(place->path, "*?{")))
        read_only_because = "it is not one file or folder";
    return read_only_because ? spill_fail(x->err, SPILL_BAD_CALL, "%s cannot be written, since %s",
                                          t->name, read_only_because)
                             : SPILL_OK;
}

/* Sets `*is_skipped` for IF NOT EXISTS. */
static spill_status prepare(sw_script *s, target *t, bool *is_skipped)
{
    sw_execution *x = &s->execution;
    const sw_ast_storage *storage = storage_of(x, t);
    SPILL_TRY(check_writable(x, t, storage->read_only_because));
    if (s->is_checking)
        return SPILL_OK;
    bool is_replaced = creates(x) || t->output->target == SW_TO_DIRECTORY;
    SPILL_TRY(sw_inputs_describe(&x->inputs, &t->place, storage, is_replaced, &t->table, x->err));
    bool exists = t->table.exists && (sw_changes_files(s) || !t->place.is_dropped);
    if (creates(x) && exists && !x->statement->replaces) {
        *is_skipped = x->statement->is_conditional;
        return *is_skipped ? SPILL_OK
                           : spill_fail(x->err, SPILL_BAD_CALL,
                                        "the table %s exists already, in %s; write CREATE OR "
                                        "REPLACE TABLE, or IF NOT EXISTS",
                                        t->name, t->place.path);
    }
    SPILL_TRY(check_writable(x, t, t->table.read_only_because));
    return add_destination(x, t);
}

static bool differ_in_static_key(const sw_result *a, const sw_result *b)
{
    for (size_t k = 0; k < spill_min(a->static_count, b->static_count); k++) {
        sw_excerpt shown[2] = {{""}, {""}};
        for (size_t side = 0; side < 2; side++) {
            const sw_result *result = side ? b : a;
            sw_type type = result->columns[result->keys[k]].type;
            sw_value key = result->static_values[k];
            if (sw_is_floating(type))
                key.real += 0.0; /* Both zeros share a folder. */
            spill_vector value = sw_value_view(&key, type);
            if (!key.is_null)
                shown[side] = sw_excerpt_of_value(type, &value, 0);
        }
        if (strcmp(shown[0].text, shown[1].text) != 0)
            return true;
    }
    return false;
}

static spill_status check_result(const sw_execution *x, const target *targets, size_t index)
{
    const target *t = &targets[index];
    const sw_result *results = x->plan.query->results;
    for (size_t c = 0; c < results[index].count; c++)
        if (storage_of(x, t)->has_own_separators && sw_is_nested(results[index].columns[c].type))
            return spill_fail(x->err, SPILL_BAD_CALL,
                              "nested values with separators other than Hive's defaults are not "
                              "supported; use concat_ws");
    for (size_t i = 0; i < index; i++)
        if ((t->output->overwrites || targets[i].output->overwrites) &&
            sw_overlap(targets[i].place.path, t->place.path) &&
            !differ_in_static_key(&results[i], &results[index]))
            return spill_fail(x->err, SPILL_BAD_CALL,
                              "this statement writes %s twice, so one write could replace the "
                              "other; use UNION ALL, or give them different static partitions",
                              t->name);
    return SPILL_OK;
}

static spill_status check_and_write(sw_execution *x, void *measures)
{
    const target *targets = x->targets;
    for (size_t i = 0; i < x->statement->output_count; i++)
        SPILL_TRY(sw_execution_locate(x, targets[i].output->place, check_result(x, targets, i)));
    return sw_execution_write(x, measures);
}

/* The rest of the script then knows what the files may not tell: the names in text without a
 * header, the types of partition columns, and the columns of a table without rows. */
static spill_status define_table(sw_script *s, const target *t, const sw_result *result)
{
    static sw_ast_option parquet = {"format", "parquet"};
    sw_execution *x = &s->execution;
    bool is_temporary = x->statement->is_temporary;
    sw_definition definition = {.kind = SW_DEFINES_TABLE,
                                .name = is_temporary ? t->name : t->output->table.qualified,
                                .is_temporary = is_temporary,
                                .storage = *storage_of(x, t)};
    definition.storage.is_external |= t->output->storage.location != NULL;
    if (is_temporary && !definition.storage.location)
        definition.storage.location = t->place.path;
    if (t->is_parquet_folder) {
        definition.storage.options = &parquet;
        definition.storage.option_count = 1;
    }
    if (result)
        definition.schema = (sw_table_schema){result->columns, result->count, result->key_count};
    return sw_define(s->query->environment, definition, x->err);
}

static spill_status run_targets(sw_script *s, target *targets)
{
    sw_execution *x = &s->execution;
    size_t count = x->statement->output_count;
    bool is_explained = x->statement->explanation == SW_EXPLAINED, has_run;
    for (size_t i = 0; i < count && sw_changes_files(s) && !is_explained; i++)
        SPILL_TRY(sw_make_parents(targets[i].place.path, x->err));
    x->targets = targets;
    SPILL_TRY(sw_script_execute(s, check_and_write, &has_run));
    for (size_t i = 0; i < count && !is_explained; i++) {
        const target *t = &targets[i];
        bool is_new = !t->table.schema.count;
        if (t->output->target == SW_TO_TABLE && (is_new || t->place.is_dropped))
            SPILL_TRY(define_table(s, t, is_new ? &x->plan.query->results[i] : NULL));
    }
    spill_status status = has_run ? sw_execution_commit(x) : SPILL_OK;
    for (size_t i = 0; i < x->outputs.committed; i++)
        sw_note_change(s, targets[i].name);
    return status;
}

spill_status sw_perform_writes(sw_script *s)
{
    sw_execution *x = &s->execution;
    size_t count = x->statement->output_count;
    target *targets = SW_NEW(&x->arena, target, count, x->err);
    sw_table_schema *schemas = targets ? SW_NEW(&x->arena, sw_table_schema, count, x->err) : NULL;
    if (!(x->catalog.targets = schemas))
        return SPILL_NO_MEMORY;
    bool is_skipped = false;
    for (size_t i = 0; i < count; i++) {
        const sw_ast_output *output = &x->statement->outputs[i];
        target *t = &targets[i];
        *t = (target){.output = output,
                      .name = output->target == SW_TO_TABLE ? output->table.written
                                                            : output->storage.location};
        SPILL_TRY(sw_place_output(s, output, &t->place));
        SPILL_TRY(sw_execution_locate(x, output->place, prepare(s, t, &is_skipped)));
        schemas[i] = t->table.schema;
    }
    if (!s->is_checking && !is_skipped)
        return run_targets(s, targets);
    bool defines = creates(x) && (!targets->place.definition || x->statement->replaces) &&
                   x->statement->explanation != SW_EXPLAINED;
    if (is_skipped && x->statement->explanation)
        SPILL_TRY(sw_answer_plan(s, sw_text_from("nothing, since the table exists\n")));
    return defines ? define_table(s, targets, NULL) : SPILL_OK;
}
