/* Reads the property `pandas`, which is all that fastparquet says of its columns. It is JSON, and
 * each of its "columns" has a "name" and may have "metadata". */
#include "column/json.h"
#include "format/parquet/embedded.h"

static void read_column(pq_reader *reader, sw_arena *arena, sw_text metadata, pq_schema *schema,
                        const pq_field *column)
{
    sw_text ordered = sw_json_member(metadata, "ordered");
    bool is_ordered = ordered.at && sw_text_is(ordered, "true");
    sw_text zone = sw_json_content(sw_json_member(metadata, "timezone"));
    if (column->leaf_count != 1 || (!is_ordered && zone.at == zone.end))
        return;
    pq_type_hint *hint = pq_hint_of(reader, arena, schema, column->first_leaf);
    if (!hint)
        return;
    hint->origin.has_own_order = is_ordered;
    /* Other names, such as UTC+05:30, are Python's own. */
    if (hint->type.is_instant && memchr(zone.at, '/', sw_text_length(zone))) {
        hint->origin.zone = sw_arena_text(arena, zone.at, sw_text_length(zone), reader->err);
        pq_check(reader, hint->origin.zone ? SPILL_OK : SPILL_NO_MEMORY);
    }
}

bool pq_read_pandas_schema(pq_reader *reader, sw_arena *arena, spill_buffer *value,
                           pq_schema *schema)
{
    sw_text columns = sw_json_member(sw_json_document(value->data, value->size - 1), "columns");
    size_t next = 0;
    for (sw_text field = {0}; sw_json_next(columns, NULL, &field);) {
        sw_text name = pq_json_name(reader, arena, field);
        const pq_field *column = pq_find_field(schema, name, &next);
        if (column)
            read_column(reader, arena, sw_json_member(field, "metadata"), schema, column);
    }
    return reader->status == SPILL_OK;
}
