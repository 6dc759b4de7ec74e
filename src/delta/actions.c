#include "delta/actions.h"

#include "column/nested_type.h"

#include <stdarg.h>
#include <stdio.h>

/* An ARRAY or a MAP holds strings. A STRUCT's fields end with one that has no name, and the field
 * without a type is the statistics. */
typedef struct field {
    const char *name;
    sw_type_id type;
    const struct field *fields;
} field;

static const field vector[] = {
    {"storageType", .type = SW_VARCHAR}, {"pathOrInlineDv", .type = SW_VARCHAR},
    {"offset", .type = SW_BIGINT},       {"sizeInBytes", .type = SW_BIGINT},
    {"cardinality", .type = SW_BIGINT},  {0}};
static const field add[] = {{"path", .type = SW_VARCHAR},
                            {"deletionVector", SW_STRUCT, vector},
                            {"partitionValues", .type = SW_MAP},
                            {"size", .type = SW_BIGINT},
                            {"modificationTime", .type = SW_BIGINT},
                            {"stats", .type = SW_VARCHAR},
                            {"stats_parsed", .type = SW_NULL},
                            {0}};
static const field removal[] = {
    {"path", .type = SW_VARCHAR}, {"deletionVector", SW_STRUCT, vector}, {0}};
static const field file_format[] = {{"provider", .type = SW_VARCHAR}, {0}};
static const field metadata[] = {{"schemaString", .type = SW_VARCHAR},
                                 {"partitionColumns", .type = SW_ARRAY},
                                 {"configuration", .type = SW_MAP},
                                 {"format", SW_STRUCT, file_format},
                                 {0}};
static const field protocol[] = {
    {"minReaderVersion", .type = SW_BIGINT}, {"readerFeatures", .type = SW_ARRAY}, {0}};
static const field sidecar[] = {
    {"path", .type = SW_VARCHAR}, {"sizeInBytes", .type = SW_BIGINT}, {0}};
static const field actions[] = {
    {"add", SW_STRUCT, add},           {"remove", SW_STRUCT, removal},
    {"metaData", SW_STRUCT, metadata}, {"protocol", SW_STRUCT, protocol},
    {"sidecar", SW_STRUCT, sidecar},   {0}};

static spill_status type_of(sw_arena *arena, const field *described, sw_type stats, sw_type *out,
                            spill_error *err)
{
    sw_type text = sw_type_of(SW_VARCHAR);
    if (described->type == SW_ARRAY)
        return sw_array_type(arena, text, out, err);
    if (described->type == SW_MAP)
        return sw_map_type(arena, text, text, out, err);
    if (described->type != SW_STRUCT) {
        *out = described->type == SW_NULL ? stats : sw_type_of(described->type);
        return SPILL_OK;
    }
    sw_column columns[DL_ADD_FIELDS];
    size_t count = 0;
    for (const field *inner = described->fields; inner->name; inner++) {
        SW_ASSERT(count < SPILL_COUNT(columns));
        columns[count].name = inner->name;
        SPILL_TRY(type_of(arena, inner, stats, &columns[count++].type, err));
    }
    return sw_struct_type(arena, columns, count, out, err);
}

spill_status dl_actions_type(sw_arena *arena, sw_type stats, sw_type *out, spill_error *err)
{
    return type_of(arena, &(field){"", SW_STRUCT, actions}, stats, out, err);
}

sw_text dl_field(sw_text fields, size_t index)
{
    if (!fields.at)
        return (sw_text){0};
    sw_text item = sw_item_at(fields, index);
    return item.at == item.end || sw_is_null_item(item) ? (sw_text){0} : item;
}

sw_text dl_nested_field(sw_text fields, size_t index)
{
    sw_text item = dl_field(fields, index);
    return item.at ? sw_items_in(item) : item;
}

int64_t dl_integer_field(sw_text fields, size_t index, int64_t if_null)
{
    sw_text item = dl_field(fields, index);
    sw_value value;
    return item.at && sw_unpack(item, NULL, &value, NULL) ? value.integer : if_null;
}

sw_text dl_vector_of(sw_text fields)
{
    /* Some checkpoints have a descriptor of NULLs or of empty values in place of none. */
    sw_text vector = dl_nested_field(fields, DL_VECTOR);
    bool has_storage = sw_text_length(dl_field(vector, DL_VECTOR_STORAGE)) > 2; /* Its two tags. */
    return has_storage || dl_integer_field(vector, DL_VECTOR_ROWS, 0) > 0 ? vector : (sw_text){0};
}

spill_status dl_text(sw_arena *arena, sw_text item, sw_text *out, spill_error *err)
{
    *out = (sw_text){0};
    if (!item.at || sw_is_null_item(item))
        return SPILL_OK;
    sw_value value;
    const char *copy =
        sw_unpack(item, arena, &value, err)
            ? sw_arena_text(arena, spill_string_data(&value.string), value.string.length, err)
            : NULL;
    if (!copy)
        return SPILL_NO_MEMORY;
    *out = (sw_text){copy, copy + value.string.length};
    return SPILL_OK;
}

spill_status dl_look_up(sw_arena *arena, sw_text entries, const char *key, sw_text *out,
                        spill_error *err)
{
    sw_text found = {0};
    for (sw_text entry; sw_take_item(&entries, &entry);) {
        sw_text name;
        SPILL_TRY(dl_text(arena, dl_field(sw_items_in(entry), 0), &name, err));
        if (name.at && sw_text_equal(name, sw_text_from(key)))
            return dl_text(arena, dl_field(sw_items_in(entry), 1), out, err);
        if (name.at && sw_text_is(name, key))
            found = dl_field(sw_items_in(entry), 1);
    }
    return dl_text(arena, found, out, err);
}

spill_status dl_fail_damaged(const char *where, spill_error *err, const char *format, ...)
{
    spill_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    return spill_fail(err, SPILL_BAD_DATA,
                      "%s is damaged: %s; restore it, or read the Delta Lake table at another "
                      "version with VERSION AS OF",
                      where, cause.message);
}
