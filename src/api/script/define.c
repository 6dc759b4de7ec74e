/* CREATE without a query, and DROP. */
#include "api/script/statements.h"

#include "files/listing.h"
#include "files/managed.h"
#include "files/overlap.h"

static const sw_definition *definition_of(const sw_script *s, sw_table_name name, bool is_temporary)
{
    const sw_definition *found =
        sw_find_named(s->query->environment->state.definitions,
                      is_temporary ? name.written : name.qualified, is_temporary);
    return found && found->kind != SW_DROPPED ? found : NULL;
}

static spill_status check_options(const sw_ast_storage *storage, spill_error *err)
{
    sw_input_options trial = {0};
    spill_status status = SPILL_OK;
    for (size_t i = 0; i < storage->option_count && status == SPILL_OK; i++)
        status =
            sw_set_table_option(&trial, storage->options[i].name, storage->options[i].value, err);
    sw_free_input_options(&trial);
    return status;
}

static spill_status place_temporary(sw_script *s, const sw_ast_output *output, sw_table_place *out)
{
    *out = (sw_table_place){.source = SW_AT_LOCATION,
                            .path = "a temporary table",
                            .definition = definition_of(s, output->table, true)};
    return sw_changes_files(s) && !s->query->tuning.refuses_paths
               ? sw_place_temporary_table(s->query, &out->path, s->execution.err)
               : SPILL_OK;
}

static spill_status place_table(sw_script *s, const sw_ast_output *output, sw_table_place *out)
{
    sw_execution *x = &s->execution;
    bool defines = x->statement->kind == SW_STATEMENT_CREATE_TABLE,
         is_temporary = x->statement->is_temporary;
    const char *name = output->table.written;
    if (is_temporary && !output->storage.location)
        return place_temporary(s, output, out);
    const sw_definition *found =
        sw_find_definition(s->query->environment->state.definitions, output->table);
    if (found && found->kind == SW_DEFINES_VIEW && !is_temporary)
        return spill_fail(x->err, SPILL_BAD_CALL, "%s is a view; name a table, or DROP VIEW first",
                          name);
    SPILL_TRY(sw_locate_table(s->query, &x->arena, output->table, defines ? &output->storage : NULL,
                              out, x->err));
    if (is_temporary)
        out->definition = definition_of(s, output->table, true);
    if (!out->source)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "the table %s has no place; pass --warehouse DIR, or --table %s=PATH",
                          name, name);
    return SPILL_OK;
}

static spill_status place_output(sw_script *s, const sw_ast_output *output, sw_table_place *out)
{
    spill_error *err = s->execution.err;
    SPILL_TRY(check_options(&output->storage, err));
    if (output->target == SW_TO_TABLE)
        SPILL_TRY(place_table(s, output, out));
    else
        *out = (sw_table_place){.source = SW_AT_LOCATION,
                                .path = sw_without_scheme(output->storage.location)};
    if ((out->path && !*out->path) ||
        (s->query->tuning.refuses_paths && out->source != SW_IN_WAREHOUSE))
        return spill_fail(err, SPILL_BAD_CALL, "this path is empty or not allowed; name another");
    return out->path ? sw_refuse_url(out->path, err) : SPILL_OK;
}

spill_status sw_place_output(sw_script *s, const sw_ast_output *output, sw_table_place *out)
{
    spill_status status = place_output(s, output, out);
    if (status != SPILL_OK) {
        sw_execution_locate(&s->execution, output->place, status);
        return status;
    }
    bool is_external = output->storage.is_external || output->storage.location;
    return s->is_checking && is_external && out->path && output->target == SW_TO_TABLE
               ? sw_names_add(&s->kept_places, &s->query->environment->arena, out->path,
                              s->execution.err)
               : SPILL_OK;
}

static bool holds_any(const char *folder, const sw_strings *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        if (sw_lies_within(sw_without_scheme(strchr(entries->items[i], '=') + 1), folder))
            return true;
    return false;
}

/* Scripts drop an external table before they declare it, and its files must survive that. No
 * metastore remembers that it is one, so the rest of the script tells. */
static bool owns_files(const sw_script *s, const sw_table_place *place, const sw_entry *entry)
{
    const spillway_query *query = s->query;
    const sw_definition *definition = place->definition;
    if (definition && definition->storage.is_external)
        return false;
    if (definition && definition->is_temporary)
        return true;
    if (place->source != SW_IN_WAREHOUSE || entry->kind != SW_FOLDER || entry->is_link ||
        !sw_lies_within(place->path, sw_without_scheme(query->warehouse)))
        return false;
    for (size_t i = 0; i < s->kept_places.count; i++)
        if (sw_lies_within(s->kept_places.items[i], place->path))
            return false;
    return !holds_any(place->path, &query->tables) && !holds_any(place->path, &query->table_paths);
}

/* Sets `*have_stayed` if there are files that are not the table's to delete. */
static spill_status delete_files(sw_script *s, const sw_table_place *place, const char *name,
                                 bool *have_stayed)
{
    sw_execution *x = &s->execution;
    bool is_missing = true;
    if (sw_changes_files(s) && place->path)
        SPILL_TRY(sw_is_missing(&x->storage, place->path, &is_missing, x->err));
    sw_entry entry;
    if (!is_missing)
        SPILL_TRY(sw_stat(&x->storage, place->path, &entry, x->err));
    if (is_missing || (*have_stayed = !owns_files(s, place, &entry)))
        return SPILL_OK;
    SPILL_TRY(sw_refuse_delta_output(&x->storage, place->path, x->err));
    sw_output_options options = sw_options_for_path(&x->outputs, place->path, SW_OVERWRITE).output;
    SPILL_TRY(sw_folder_remove(x->budget, &options, x->err));
    sw_note_change(s, name);
    return SPILL_OK;
}

static spill_status take_columns_of(sw_script *s, sw_table_name like, sw_definition *out)
{
    sw_execution *x = &s->execution;
    sw_table_place place;
    sw_table_description table = {0};
    SPILL_TRY(sw_locate_table(s->query, &x->arena, like, NULL, &place, x->err));
    const sw_ast_storage *storage =
        place.definition ? &place.definition->storage : &(sw_ast_storage){0};
    if (place.path && !place.is_dropped && !sw_output_is_stream(place.path))
        SPILL_TRY(sw_inputs_describe(&x->inputs, &place, storage, false, &table, x->err));
    if (!table.schema.count)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "%s is no table of files with known columns; list the columns instead",
                          like.written);
    out->schema = table.schema;
    if (!out->storage.option_count) {
        out->storage.options = storage->options;
        out->storage.option_count = storage->option_count;
    }
    return SPILL_OK;
}

static spill_status declare_table(sw_script *s, const sw_table_place *place)
{
    sw_execution *x = &s->execution;
    const sw_ast_statement *statement = x->statement;
    const sw_ast_output *table = statement->outputs;
    const char *name = table->table.written;
    if (place->definition && statement->is_conditional)
        return SPILL_OK;
    if (place->definition && !statement->replaces && !s->is_checking)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "the table %s exists already; write IF NOT EXISTS, or DROP it first",
                          name);
    sw_definition definition = {.kind = SW_DEFINES_TABLE,
                                .name = statement->is_temporary ? name : table->table.qualified,
                                .is_temporary = statement->is_temporary,
                                .schema = statement->schema,
                                .storage = table->storage};
    definition.storage.is_external |= table->storage.location != NULL;
    if (statement->is_temporary && !table->storage.location)
        definition.storage.location = place->path;
    if (statement->like.written && !s->is_checking)
        SPILL_TRY(take_columns_of(s, statement->like, &definition));
    SPILL_TRY(sw_define(s->query->environment, definition, x->err));
    bool have_stayed = false;
    if (statement->replaces && !statement->is_temporary)
        SPILL_TRY(delete_files(s, place, name, &have_stayed));
    return !have_stayed ? SPILL_OK
                        : spill_fail(x->err, SPILL_BAD_CALL,
                                     "replacing %s would delete %s, which is not its own; leave "
                                     "out OR REPLACE, or add a query",
                                     name, place->path);
}

spill_status sw_create_table(sw_script *s)
{
    const sw_ast_output *table = s->execution.statement->outputs;
    sw_table_place place;
    SPILL_TRY(sw_place_output(s, table, &place));
    return sw_execution_locate(&s->execution, table->place, declare_table(s, &place));
}

/* While the script is checked, any name with a place may be one. */
static spill_status find_table(sw_script *s, sw_table_name name, sw_table_place *place,
                               bool *exists)
{
    sw_execution *x = &s->execution;
    SPILL_TRY(sw_locate_table(s->query, &x->arena, name, NULL, place, x->err));
    bool is_missing = !place->source && !place->definition;
    if (place->path && !place->definition && place->source != SW_FROM_OPTION && !s->is_checking)
        SPILL_TRY(sw_is_missing(&x->storage, place->path, &is_missing, x->err));
    *exists = !place->is_dropped && !is_missing;
    return SPILL_OK;
}

static spill_status check_view_name(sw_script *s, const sw_definition *earlier)
{
    sw_execution *x = &s->execution;
    const sw_ast_statement *statement = x->statement;
    sw_table_name name = statement->outputs->table;
    sw_table_place place = {0};
    bool is_table = false;
    if (!statement->is_temporary && !earlier)
        SPILL_TRY(find_table(s, name, &place, &is_table));
    if (!statement->is_temporary && (is_table || (earlier && earlier->kind == SW_DEFINES_TABLE)))
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "%s is a table; give the view another name, or make it TEMPORARY",
                          name.written);
    if (earlier && !statement->replaces)
        return spill_fail(x->err, SPILL_BAD_CALL,
                          "the view %s exists already; write CREATE OR REPLACE", name.written);
    return SPILL_OK;
}

spill_status sw_create_view(sw_script *s)
{
    sw_execution *x = &s->execution;
    const sw_ast_statement *statement = x->statement;
    sw_table_name name = statement->outputs->table;
    const sw_definition *earlier = definition_of(s, name, statement->is_temporary);
    if (earlier && statement->is_conditional)
        return SPILL_OK;
    if (!s->is_checking) {
        SPILL_TRY(sw_execution_locate(x, statement->outputs->place, check_view_name(s, earlier)));
        SPILL_TRY(sw_execution_check(x));
    }
    return sw_define(
        s->query->environment,
        (sw_definition){.kind = SW_DEFINES_VIEW,
                        .name = statement->is_temporary ? name.written : name.qualified,
                        .is_temporary = statement->is_temporary,
                        .view = {.statement = statement->place, .settings = x->source.settings}},
        x->err);
}

spill_status sw_drop(sw_script *s)
{
    sw_execution *x = &s->execution;
    const sw_ast_statement *statement = x->statement;
    sw_table_name name = statement->outputs->table;
    const sw_definition *found = sw_find_definition(s->query->environment->state.definitions, name);
    bool is_view = found && found->kind == SW_DEFINES_VIEW,
         is_temporary = found && found->is_temporary;
    bool drops_view = statement->kind == SW_STATEMENT_DROP_VIEW;
    sw_table_place place = {0};
    bool is_table = false;
    if (!is_view)
        SPILL_TRY(find_table(s, name, &place, &is_table));
    if (!is_view && (!is_table || (drops_view && !is_temporary)))
        return statement->is_conditional || s->is_checking
                   ? SPILL_OK
                   : spill_fail(x->err, SPILL_BAD_CALL,
                                "there is no %s %s; correct the name, or write IF EXISTS",
                                drops_view ? "view" : "table", name.written);
    if (is_view && !drops_view && !is_temporary)
        return spill_fail(x->err, SPILL_BAD_CALL, "%s is a view; write DROP VIEW", name.written);
    SPILL_TRY(
        sw_define(s->query->environment,
                  (sw_definition){.kind = SW_DROPPED,
                                  .name = is_temporary ? name.written : name.qualified,
                                  .is_temporary = is_temporary,
                                  .hides_option = !is_temporary && place.source == SW_FROM_OPTION},
                  x->err));
    bool have_stayed = false;
    SPILL_TRY(delete_files(s, &place, name.written, &have_stayed));
    if (!s->is_checking && !drops_view && place.source == SW_FROM_OPTION) {
        spill_error warning;
        spill_error_set(
            &warning,
            "DROP TABLE forgets the place that --table gave %s, and deletes nothing there",
            name.written);
        sw_report_warning(&s->reporter, warning.message);
    }
    return SPILL_OK;
}
