/* A table that is about to be written: its columns, and how its files are written. */
#include "api/input.h"

#include "files/formats.h"
#include "files/input.h"

#include <strings.h>

static const char *why_read_only(const sw_text_options *text)
{
    if (text->skipped_lines)
        return "its readers skip each file's first lines";
    if (text->no_quote || sw_quote_of(text) != '"' || text->decimal_mark == ',' ||
        text->date_format)
        return "it has quotes, numbers or dates of its own";
    return text->encoding && strcasecmp(text->encoding, "UTF-8") != 0 ? "it is not in UTF-8" : NULL;
}

static spill_status take_options(sw_arena *arena, const sw_input_options *options,
                                 sw_table_description *out, spill_error *err)
{
    const sw_text_options *text = &options->text;
    sw_write_options *writing = &out->writing;
    writing->format = options->format;
    if (options->format >= SW_JSONL)
        return SPILL_OK;
    writing->delimiter = text->delimiter;
    writing->escape = (char)(text->escape == '"' ? 0 : text->escape);
    writing->no_header = text->no_header;
    out->read_only_because = out->read_only_because ? out->read_only_because : why_read_only(text);
    if (text->null_count &&
        !(writing->null_text = sw_arena_text(arena, *text->nulls, strlen(*text->nulls), err)))
        return SPILL_NO_MEMORY;
    return SPILL_OK;
}

static void take_dialect(const sw_file_list *files, sw_write_options *writing)
{
    writing->format = files->written_as.format;
    writing->compression = sw_ending_of(files->paths[files->count - 1]).compression;
    if (writing->format >= SW_JSONL)
        return;
    writing->delimiter = files->written_as.delimiter;
    writing->escape = files->written_as.escape;
    writing->no_header = !files->written_as.has_header;
}

/* A type that was only detected, from text or from the names of folders, is no promise. Casting to
 * it could lose a value, as `007` would become 7. So such a column takes any. */
static spill_status take_columns(sw_arena *arena, const sw_input *input, sw_table_schema *out,
                                 spill_error *err)
{
    const sw_table *table = input->table;
    sw_input_layout layout = sw_layout_of_input(table);
    if (!(out->columns = SW_NEW(arena, sw_column, table->column_count, err)))
        return SPILL_NO_MEMORY;
    for (size_t c = 0; c < sw_file_name_column(table); c++) {
        size_t k = 0;
        while (k < layout.key_count && strcasecmp(layout.keys[k].name, table->columns[c].name) != 0)
            k++;
        bool is_detected =
            table->is_detected && table->is_detected(table, c, &(const char *){NULL});
        if (k == layout.key_count)
            out->columns[out->count++] = (sw_column){
                table->columns[c].name, is_detected ? sw_type_of(SW_NULL) : table->columns[c].type};
    }
    for (size_t k = 0; k < layout.key_count; k++) {
        sw_column *key = &out->columns[out->count++];
        key->name = layout.keys[k].name;
        for (size_t i = 0; i < input->reading.declared_count; i++)
            if (strcasecmp(input->reading.declared[i].name, key->name) == 0)
                key->type = layout.keys[k].type;
    }
    out->partition_count = layout.key_count;
    return SPILL_OK;
}

static spill_status describe(sw_inputs *inputs, sw_input *input, const sw_ast_storage *storage,
                             bool replaced, sw_table_description *out, spill_error *err)
{
    SPILL_TRY(sw_settle_options(inputs, storage->options, storage->option_count, input, err));
    if (storage->option_count || sw_first_option_of(inputs->query, input->place.name))
        SPILL_TRY(take_options(inputs->arena, &input->options, out, err));
    if (input->place.definition && !replaced)
        out->schema = input->place.definition->schema;
    out->exists = input->place.definition;
    if (out->schema.count && out->writing.format)
        return SPILL_OK;
    SPILL_TRY(sw_is_missing(inputs->reading.storage, input->place.path, &input->is_missing, err));
    if (input->is_missing)
        return SPILL_OK;
    SPILL_TRY(sw_list_input(inputs, input, err));
    out->exists |= input->listing.bytes > 0;
    if (!input->listing.bytes || replaced)
        return SPILL_OK;
    input->reading.rejects = NULL;
    SPILL_TRY(sw_input_open(inputs->arena, input->place.path, &input->listing, input->reading,
                            false, &input->table, err));
    SPILL_TRY(
        take_options(inputs->arena,
                     &(sw_input_options){sw_layout_of_input(input->table).files->written_as.format,
                                         .text = input->reading.text},
                     out, err));
    take_dialect(sw_layout_of_input(input->table).files, &out->writing);
    return out->schema.count ? SPILL_OK : take_columns(inputs->arena, input, &out->schema, err);
}

spill_status sw_inputs_describe(sw_inputs *inputs, const sw_table_place *place,
                                const sw_ast_storage *storage, bool replaced,
                                sw_table_description *out, spill_error *err)
{
    *out = (sw_table_description){.read_only_because = storage->read_only_because};
    sw_input input = {.place = *place};
    spill_status status = describe(inputs, &input, storage, replaced, out, err);
    if (input.table)
        input.table->destroy(input.table);
    sw_free_input_options(&input.options);
    return status;
}
