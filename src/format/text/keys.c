/* The keys of JSON Lines, which become columns as they turn up. */
#include "format/text/convert.h"
#include "format/text/table.h"

enum { MAX_KEYS = 10000 };

typedef struct {
    sw_tokenizer tokenizer;
    sw_text_table *table;
} key_finder;

/* The line is then parsed again, as a wider row. */
static spill_status add_key(sw_tokenizer *t, sw_text key, size_t offset)
{
    sw_text_table *table = ((key_finder *)t)->table;
    if (table->table.column_count >= MAX_KEYS) {
        t->is_fatal = true;
        return sw_fail_at(
            t, offset,
            "the objects have more than %d different keys; nest the varying ones under one key",
            MAX_KEYS);
    }
    SPILL_TRY(sw_text_add_column(table, key, t->err));
    return SPILL_BAD_CALL;
}

/* A marker of NULL says nothing of its column. */
static spill_status observe_row(sw_text_table *table, const sw_tokenizer *t)
{
    for (size_t c = 0; t->rows && c < t->width; c++) {
        sw_field field = t->fields[c];
        sw_text_column *column = &table->columns[c];
        if (field.length && !column->conversion.is_declared && !sw_is_marked_null(t, field))
            SPILL_TRY(sw_observe_json(table->arena, &column->json,
                                      sw_field_content(t->chunk->text, field, 0), t->err));
    }
    return SPILL_OK;
}

/* A line that will be rejected adds none. */
spill_status sw_text_add_keys(sw_text_table *table, const sw_layout *layout, const sw_chunk *chunk,
                              spill_error *err)
{
    key_finder finder = {.table = table};
    sw_tokenizer *t = &finder.tokenizer;
    spill_status status = sw_tokenizer_open(t, table->arena->budget, layout, chunk, err);
    size_t capacity = t->capacity * t->width, known = table->table.column_count;
    t->table = &table->table;
    t->on_unknown_key = add_key;
    t->wants_every_key = true;
    while (status == SPILL_OK && t->at < chunk->size) {
        t->width = table->table.column_count;
        t->rows = 0;
        status = spill_reserve(table->arena->budget, &t->fields, &capacity, t->width,
                               sizeof *t->fields, err);
        if (status == SPILL_OK)
            status = sw_tokenize_json(t, 1);
        if (status == SPILL_OK)
            status = observe_row(table, t);
        if (status == SPILL_BAD_DATA && table->options.rejects && !t->is_fatal) {
            table->table.column_count = known;
            sw_pass_record(t);
            status = SPILL_OK;
        }
        known = status == SPILL_OK ? table->table.column_count : known;
        status = status == SPILL_BAD_CALL ? SPILL_OK : status;
    }
    spill_free(t->fields);
    return status;
}

spill_status sw_text_type_nested(sw_text_table *table, spill_error *err)
{
    for (size_t c = 0; c < table->table.column_count; c++) {
        sw_text_column *column = &table->columns[c];
        if (column->conversion.is_declared ||
            !(column->json.has_objects || column->json.has_arrays))
            continue;
        sw_type *type = &table->table.columns[c].type;
        SPILL_TRY(sw_json_shape_type(table->arena, &column->json,
                                     table->knows_all_keys || table->is_pipe, type, err));
        column->conversion = (sw_conversion){.type = *type};
        column->type_is_final = true;
        column->is_ambiguous = false;
    }
    return SPILL_OK;
}
