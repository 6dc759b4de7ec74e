/* Opening one file of a text table, and finding where its fields belong. */
#include "format/text/table.h"

static sw_notation notation_for(const sw_text_options *options, sw_syntax syntax)
{
    bool is_for_people = syntax.format == SW_CSV;
    char mark = syntax.format == SW_JSONL ? '.' : options->decimal_mark;
    if (!mark && (!is_for_people || syntax.delimiter == ','))
        mark = '.';
    return (sw_notation){.decimal_marks = {mark ? mark : '.', mark ? mark : ','},
                         .has_plain_numbers = !is_for_people,
                         .date_format = options->date_format,
                         .nulls = options->nulls,
                         .null_count = options->null_count};
}

spill_status sw_text_make_layout(sw_text_table *self, const sw_dialect *dialect,
                                 sw_text_reader *reader, sw_arena *temporary, spill_error *err)
{
    size_t count = self->table.column_count;
    size_t *places = SW_NEW(temporary, size_t, dialect->count, err);
    spill_buffer_release(reader->layout);
    reader->layout = places ? spill_buffer_create(temporary->budget,
                                                  sizeof(sw_layout) + count * sizeof(size_t), err)
                            : NULL;
    if (!reader->layout)
        return SPILL_NO_MEMORY;
    SPILL_TRY(sw_match_columns(temporary->budget, &self->table, dialect->columns, dialect->count,
                               places, err));
    bool is_json = dialect->syntax.format == SW_JSONL;
    /* Tabs in a pipe come from Hive's TRANSFORM, where only a line break in a value cuts a row. */
    bool is_transform = self->is_pipe && dialect->syntax.delimiter == '\t';
    sw_layout *layout = (sw_layout *)(void *)reader->layout->data;
    *layout = (sw_layout){.name = reader->splitter.source.file.name,
                          .syntax = dialect->syntax,
                          .notation = notation_for(&self->options.text, dialect->syntax),
                          .header = dialect->header,
                          .width = is_json ? count : dialect->width,
                          .count = is_json ? count : dialect->count,
                          .fills_short_rows = dialect->syntax.format == SW_HIVE && !is_transform,
                          .skips_empty_rows =
                              self->options.text.empty_rows == SW_SKIP_EMPTY_ROWS ||
                              (reader->splitter.doubles_line_ends && dialect->width == 1)};
    for (size_t c = 0; c < count; c++)
        layout->fields[c] = is_json ? c : SW_NO_COLUMN;
    for (size_t i = 0; i < dialect->count; i++) {
        if (places[i] == SW_NO_COLUMN)
            return sw_fail_changed(layout->name, err);
        layout->fields[places[i]] = i;
    }
    return SPILL_OK;
}

spill_status sw_text_open_file(sw_text_table *self, size_t index, sw_text_reader *reader,
                               sw_arena *names, sw_dialect *dialect, spill_error *err)
{
    SPILL_TRY(sw_splitter_open(&reader->splitter, names->budget, &self->options, index, err));
    return sw_find_dialect(&reader->splitter, self->options.files->formats[index], names, dialect,
                           err);
}

spill_status sw_text_reader_open(sw_text_table *table, size_t index, sw_text_reader *out,
                                 spill_error *err)
{
    *out = table->pipe;
    table->pipe = (sw_text_reader){0};
    if (table->is_pipe)
        return SPILL_OK;
    sw_arena names = {.budget = table->arena->budget};
    sw_dialect dialect;
    spill_status status = sw_text_open_file(table, index, out, &names, &dialect, err);
    if (status == SPILL_OK)
        status = sw_text_make_layout(table, &dialect, out, &names, err);
    sw_arena_clear(&names);
    return status;
}

void sw_text_reader_close(sw_text_reader *reader)
{
    sw_splitter_close(&reader->splitter);
    spill_buffer_release(reader->layout);
    reader->layout = NULL;
}
